//! Conditions that a run must meet. Each check returns its faults in words, one for each model at fault.

use std::fmt;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::config::Coverage;
use crate::provider::{Assessment, Verdict, View};
use crate::run::compare::{Cause, VerdictChange};
use crate::run::{ModelRecord, Run};
use crate::scan::globs::PathFilter;
use crate::text::counted;

/// How many percent of the baseline's models may be gone, unless the pipeline says otherwise.
pub(super) const MOST_GONE_PERCENT: u8 = 20;

#[derive(Debug)]
pub(crate) struct Gate {
    pub(crate) rule: Rule,
    /// The models that it applies to, in words and as globs. `None` is all.
    pub(crate) scope: Option<(String, PathFilter)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    NoUnreadable,
    NoWorseThan {
        baseline: Baseline,
        most_gone_percent: u8,
    },
    /// A build from this config file loads every model.
    Covered {
        path: PathBuf,
        /// As the pipeline file has it, which is what reports say.
        name: PathBuf,
    },
    LeastVerdict {
        provider: String,
        least: Verdict,
        view: View,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Baseline {
    /// The last run that passed.
    Previous,
    Labelled(String),
}

/// A comparison that would pass because it has nothing to compare.
#[derive(Debug, thiserror::Error)]
#[error("`no_worse_than` cannot compare this run with \"{baseline}\": {cause}")]
pub(crate) struct NothingToCompare {
    baseline: String,
    cause: String,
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
            Rule::NoWorseThan { baseline: Baseline::Previous, .. } => {
                f.write_str("no verdict worse than in the previous run that passed")
            }
            Rule::NoWorseThan { baseline: Baseline::Labelled(label), .. } => {
                write!(f, "no verdict worse than in \"{label}\"")
            }
            Rule::Covered { name, .. } => write!(f, "covered by {}", name.display()),
            Rule::LeastVerdict { provider, least, view } => write!(f, "at least {least} on {provider} {}", view.name()),
        }?;
        self.scope.as_ref().map_or(Ok(()), |(models, _)| write!(f, ", for {models}"))
    }
}

pub(crate) fn unreadable(run: &Run) -> Vec<String> {
    run.failures().map(|(path, cause)| format!("{path}: {cause}")).collect()
}

/// Fails unless one of the models named `paths` was readable in `baseline`.
pub(crate) fn check_paths_match<'p>(
    baseline: &Run,
    paths: impl Iterator<Item = &'p str>,
) -> Result<(), NothingToCompare> {
    let known: FxHashSet<_> = baseline.analyses().map(|(path, _)| path).collect();
    let mut paths = paths.peekable();
    let ours = paths.peek().copied().unwrap_or_default();
    if paths.any(|path| known.contains(path)) {
        return Ok(());
    }
    let cause = match baseline.analyses().next() {
        None => "it has no readable model".to_owned(),
        Some((theirs, _)) => format!(
            "no model has the same path in both (`{theirs}` there, `{ours}` here). Paths change when a source is \
             added or renamed, and each pipeline needs a history of its own"
        ),
    };
    Err(NothingToCompare { baseline: baseline.header.name().to_owned(), cause })
}

/// A model that can no longer be read has lost all its verdicts, so it counts too. So does a zoo that is half gone.
pub(crate) fn regressions(baseline: &Run, run: &Run, most_gone_percent: u8) -> Result<Vec<String>, NothingToCompare> {
    check_paths_match(baseline, run.models.iter().map(ModelRecord::path))?;
    let comparison = baseline.compare(run);
    let broken = comparison.broken.iter().filter(|file| file.was_readable);
    // A verdict that falls only because zooscan changed is shown among the changes, and is no fault of the zoo.
    let is_corrected = baseline.header.settings.is_corrected_by(&run.header.settings);
    let counts = |change: &&VerdictChange| match change.cause {
        Cause::Model | Cause::ModelAndRuntimeRelease => change.is_worse(),
        Cause::Zooscan => false,
        Cause::RuntimeRelease | Cause::Options | Cause::Profile => change.is_worse() && !is_corrected,
    };
    let worse = comparison.verdicts.iter().filter(counts).map(ToString::to_string);
    let faults: Vec<_> = gone(baseline, &comparison.removed, most_gone_percent)
        .into_iter()
        .chain(worse)
        .chain(broken.map(|file| format!("{} is no longer readable: {}", file.path, file.error)))
        .collect();
    if faults.is_empty() && !is_corrected && !shares_a_provider(baseline, run) {
        let cause = "no provider has verdicts in both, under one release or under the newest of each".to_owned();
        return Err(NothingToCompare { baseline: comparison.old, cause });
    }
    Ok(faults)
}

/// `removed` is sorted.
fn gone(baseline: &Run, removed: &[String], most_percent: u8) -> Option<String> {
    let is_removed = |path: &&str| removed.binary_search_by(|other| other.as_str().cmp(path)).is_ok();
    let gone: Vec<_> = baseline.analyses().map(|(path, _)| path).filter(is_removed).collect();
    let known = baseline.analyses().count();
    (gone.len() * 100 > known * usize::from(most_percent)).then(|| {
        let (count, models) = (gone.len(), counted(known, "model"));
        format!("{count} of its {models} went missing, such as {}; `most_gone_percent` allows {most_percent}%", gone[0])
    })
}

fn shares_a_provider(old: &Run, new: &Run) -> bool {
    let (old, new) = (&old.header.settings, &new.header.settings);
    old.targets.iter().filter(|before| before.known).any(|before| {
        new.targets.iter().filter(|after| after.known && after.provider == before.provider).any(|after| {
            let releases = (before.ort_version, after.ort_version);
            releases.0 == releases.1 || releases == (old.newest_release(), new.newest_release())
        })
    })
}

pub(crate) fn uncovered<'r>(models: impl Iterator<Item = &'r ModelRecord>, build: &Coverage) -> Vec<String> {
    let fault = |model: &ModelRecord| {
        let Some(needs) = model.needs() else { return Some(cannot_tell(model)) };
        let lacks: Vec<_> = build.lacks(needs).iter().map(ToString::to_string).collect();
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
