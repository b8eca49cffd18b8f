//! Conditions that a run must meet. Each check returns its faults in words, one for each model at fault.

use std::fmt;
use std::path::PathBuf;

use super::compare::Comparison;
use super::globs::Selection;
use super::{ModelRecord, Run};
use crate::config::Coverage;
use crate::provider::{Assessment, Verdict, View};
use crate::text::counted;

#[derive(Debug)]
pub(crate) struct Gate {
    pub(crate) rule: Rule,
    /// The models that it applies to, in words and as globs. `None` is all.
    pub(crate) scope: Option<(String, Selection)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    NoUnreadable,
    NoWorseThan(Baseline),
    /// A build from this config file loads every model.
    Covered(PathBuf),
    LeastVerdict {
        provider: String,
        least: Verdict,
        view: View,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Baseline {
    Previous,
    Labelled(String),
}

/// How a run fared at one gate.
pub(crate) struct Outcome {
    /// The gate, in words.
    pub(crate) gate: String,
    /// `None` if there is no earlier run to compare with.
    pub(crate) faults: Option<Vec<String>>,
}

impl Outcome {
    pub(crate) fn passed(&self) -> bool {
        self.faults.as_ref().is_none_or(Vec::is_empty)
    }
}

impl Gate {
    pub(super) fn new(rule: Rule) -> Self {
        Self { rule, scope: None }
    }

    pub(crate) fn covers(&self, model: &str) -> bool {
        self.scope.as_ref().is_none_or(|(_, selection)| selection.takes(model))
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::NoUnreadable => f.write_str("no unreadable model"),
            Rule::NoWorseThan(Baseline::Previous) => f.write_str("no verdict worse than in the previous run"),
            Rule::NoWorseThan(Baseline::Labelled(label)) => write!(f, "no verdict worse than in \"{label}\""),
            Rule::Covered(config) => write!(f, "covered by {}", config.display()),
            Rule::LeastVerdict { provider, least, view } => write!(f, "at least {least} on {provider} {}", view.name()),
        }?;
        self.scope.as_ref().map_or(Ok(()), |(models, _)| write!(f, ", for {models}"))
    }
}

pub(crate) fn unreadable(run: &Run) -> Vec<String> {
    run.failures().map(|(path, cause)| format!("{path}: {cause}")).collect()
}

/// A model that can no longer be read has lost all its verdicts, so it counts too.
pub(crate) fn regressions(comparison: &Comparison) -> Vec<String> {
    let broken = comparison.broken.iter().filter(|file| file.was_readable);
    let worse = comparison.verdicts.iter().filter(|change| change.is_worse()).map(ToString::to_string);
    worse.chain(broken.map(|file| format!("{} is no longer readable: {}", file.path, file.error))).collect()
}

pub(crate) fn uncovered<'r>(models: impl Iterator<Item = &'r ModelRecord>, build: &Coverage) -> Vec<String> {
    let fault = |model: &ModelRecord| {
        let Some(analysis) = &model.analysis else { return Some(cannot_tell(model)) };
        let lacks: Vec<_> = build.lacks(&analysis.needs).iter().map(ToString::to_string).collect();
        (!lacks.is_empty()).then(|| format!("{} needs {}", model.path, lacks.join(", ")))
    };
    models.filter_map(fault).collect()
}

/// Every scanned release with facts on the provider must give the least verdict, and there must be one.
pub(crate) fn below<'r>(
    models: impl Iterator<Item = &'r ModelRecord>,
    provider: &str,
    least: Verdict,
    view: View,
) -> Vec<String> {
    let fault = |model: &ModelRecord| {
        let Some(analysis) = &model.analysis else { return Some(cannot_tell(model)) };
        let known =
            analysis.assessments.iter().rev().filter(|each| *each.provider == *provider && each.as_is.is_some());
        match known.min_by_key(|assessment| assessment.verdict(view)) {
            Some(worst) if worst.verdict(view) >= least => None,
            Some(worst) => Some(format!("{} is {}", model.path, explain(worst, view)?)),
            None => {
                Some(format!("{} is UNKNOWN: there are no facts on {provider} in the scanned releases", model.path))
            }
        }
    };
    models.filter_map(fault).collect()
}

fn explain(assessment: &Assessment, view: View) -> Option<String> {
    let placement = assessment.placement(view)?;
    let blocker = placement.blockers.first().map(|blocker| format!("; top blocker \"{}\"", blocker.cause));
    Some(format!(
        "{} under {}: {}/{} nodes in {}{}",
        placement.verdict,
        assessment.ort_version,
        placement.supported_nodes,
        placement.nodes,
        counted(placement.partition_sizes.len(), "partition"),
        blocker.unwrap_or_default()
    ))
}

fn cannot_tell(model: &ModelRecord) -> String {
    format!("{} cannot be checked: {}", model.path, model.error().unwrap_or("it has no analysis"))
}
