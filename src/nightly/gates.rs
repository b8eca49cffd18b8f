//! Conditions that a run must meet. Each check returns its faults in words, one for each model at fault.

use std::fmt;
use std::path::PathBuf;

use crate::catalog::Release;
use crate::config::{Coverage, REFERENCE_BUILD};
use crate::loadable::Loading;
use crate::provider::{Assessment, Verdict, View};
use crate::run::{ModelRecord, Overview, Run};
use crate::scan::Failing;
use crate::scan::globs::PathFilter;
use crate::text::{counted, in_thousands, shell_word};

/// How many percent of the baseline's models may be gone, unless the pipeline says otherwise.
pub(super) const MOST_GONE_PERCENT: u8 = 20;

pub(crate) struct Gate {
    pub(crate) rule: Rule,
    /// The models that it applies to, in words and as globs. `None` is all.
    pub(crate) scope: Option<(String, PathFilter)>,
    /// The scan's other build that it judges them for, if not the main one.
    pub(crate) build: Option<String>,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Rule {
    NoUnreadable,
    Loads,
    SameSignature,
    NoWorseThan {
        baseline: Baseline,
        most_gone_percent: u8,
    },
    /// A build from this config file loads every model.
    Covered {
        path: PathBuf,
        /// As the pipeline file has it, which is what reports say.
        name: PathBuf,
        /// The release that it was built from, if not the scan's.
        release: Option<Release>,
    },
    Size {
        most_bytes: u64,
    },
    LeastVerdict {
        provider: String,
        least: Verdict,
        view: View,
    },
}

#[derive(PartialEq, Eq)]
pub(crate) enum Baseline {
    /// The last run that passed.
    Previous,
    Labelled(String),
}

impl Baseline {
    /// The flags of `zooscan run` that move the baseline to that run.
    pub(super) fn accepting_flags(&self) -> String {
        match self {
            Self::Previous => "--accept".to_owned(),
            Self::Labelled(label) => format!("--label={} --replace", shell_word(label)),
        }
    }
}

impl Gate {
    pub(super) fn new(rule: Rule) -> Self {
        Self { rule, scope: None, build: None }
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
            Rule::Loads => f.write_str("every model loads"),
            Rule::SameSignature => f.write_str("the same inputs and outputs as in the baseline"),
            Rule::Covered { name, release: None, .. } => write!(f, "covered by {}", name.display()),
            Rule::Covered { name, release: Some(release), .. } => {
                write!(f, "covered by {} on {release}", name.display())
            }
            Rule::Size { most_bytes } => write!(f, "a build of at most {} bytes", in_thousands(*most_bytes)),
            Rule::LeastVerdict { provider, least, view } => write!(f, "at least {least} on {provider} {}", view.name()),
        }?;
        self.scope.as_ref().map_or(Ok(()), |(models, _)| write!(f, ", for {models}"))
    }
}

pub(super) fn unreadable(run: &Run) -> Vec<String> {
    run.failures().map(|(path, cause)| format!("{path}: {cause}")).collect()
}

/// The models that a scanned release refuses, or that of one of their apps.
pub(super) fn refused(run: &Run) -> Vec<String> {
    let mut faults: Vec<_> = run.models.iter().filter(|model| model.needs().is_none()).map(cannot_tell).collect();
    for (app, run) in std::iter::once((None, run.clone())).chain(run.apps().map(|(name, run)| (Some(name), run))) {
        let (scanned, whose) =
            (run.header.settings.releases(), app.map(|name| format!(", for group {name}")).unwrap_or_default());
        let judged = scanned & Loading::default().loads_on();
        faults.extend(judged.is_empty().then(|| format!("zooscan does not know what {scanned} loads{whose}")));
        faults.extend(run.models.iter().filter_map(|model| {
            let loading = model.needs()?.loading.as_ref()?;
            let refusing = judged - loading.loads_on();
            Some(format!("{} does not load on {refusing}{whose}: {}", model.path, loading.refusal(refusing.newest()?)?))
        }));
    }
    faults
}

/// `changed` tells the models that are likely to be the cause.
pub(super) fn too_large(run: &Run, most_bytes: u64, changed: impl Fn(&str) -> bool) -> Vec<String> {
    let unknown = run.models.iter().filter(|model| model.needs().is_none()).map(cannot_tell);
    let Overview { summary, own_bytes, .. } = Overview::of(run, true);
    let excess = summary.build_bytes.filter(|&bytes| bytes > most_bytes).map(|bytes| {
        let costs = run.models.iter().zip(own_bytes).filter(|(model, bytes)| *bytes > 0 && changed(&model.path));
        let dearest = costs.rev().max_by_key(|&(_, bytes)| bytes).map(|(model, bytes)| {
            format!("; {} are for {} alone", in_thousands(bytes), model.path)
        });
        let (all, over) = (in_thousands(bytes), in_thousands(bytes - most_bytes));
        let dearest = dearest.unwrap_or_default();
        format!("it has {all} bytes {REFERENCE_BUILD}, which is {over} too many{dearest}; `zooscan config plan` lists savings")
    });
    excess.into_iter().chain(unknown).collect()
}

pub(super) fn uncovered(run: &Run, build: &Coverage) -> Vec<String> {
    let fault = |model: &ModelRecord| {
        let Some(needs) = model.needs() else { return Some(cannot_tell(model)) };
        Failing::of(&model.path, needs, build).map(|failing| failing.to_string())
    };
    run.models.iter().filter_map(fault).collect()
}

/// Every scanned release with facts on the provider must give the least verdict, and there must be one.
pub(super) fn below(run: &Run, provider: &str, least: Verdict, view: View) -> Vec<String> {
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
    run.models.iter().filter_map(fault).collect()
}

fn explain(assessment: &Assessment, view: View) -> Option<String> {
    let placement = assessment.placement(view)?;
    if let Some(failure) = placement.failure() {
        return Some(format!("{} under {}: {failure}", placement.verdict, assessment.ort_version));
    }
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

pub(super) fn cannot_tell(model: &ModelRecord) -> String {
    format!("{} cannot be checked: {}", model.path, model.error().unwrap_or("it has no analysis"))
}
