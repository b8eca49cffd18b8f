//! The list of stored runs, and which of them later runs are held against.

use serde::Serialize;

use crate::run::Summary;

/// A stored run in brief.
#[derive(Serialize)]
pub(crate) struct Listed {
    #[serde(flatten)]
    pub(crate) summary: Summary,
    /// `None` for a run without gates.
    pub(crate) gates: Option<Standing>,
}

/// How a run fared at its gates.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Standing {
    Passed,
    Failed,
    /// Made the baseline with `run --accept`, whatever its gates said.
    Accepted,
}

impl Standing {
    pub(super) const ALL: [Self; 3] = [Self::Passed, Self::Failed, Self::Accepted];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Accepted => "accepted",
        }
    }
}

/// The label of the run that the next one must not be worse than: the last that passed its gates, or was accepted.
///
/// A run without gates has passed nothing, so a look at a broken zoo with `scan` does not move the baseline. Until
/// a run passes, it is the one before the first failure, or else that failure: trying again never moves it either.
pub(crate) fn baseline(runs: &[Listed]) -> Option<&str> {
    let runs: Vec<_> = runs.iter().filter(|run| run.summary.failures < run.summary.files).collect();
    let passed = runs.iter().rfind(|run| matches!(run.gates, Some(Standing::Passed | Standing::Accepted)));
    let first_failure = runs.iter().position(|run| run.gates == Some(Standing::Failed)).unwrap_or(runs.len());
    passed.or(runs.get(first_failure.saturating_sub(1))).map(|run| run.summary.label.as_str())
}

/// The runs before one with this label, and the one that it replaces if there is any: it takes that one's place.
pub(crate) fn split_at_label<'l>(stored: &'l [Listed], label: Option<&str>) -> (&'l [Listed], &'l [Listed]) {
    let place = stored.iter().position(|listed| Some(listed.summary.label.as_str()) == label);
    place.map_or((stored, &[]), |place| (&stored[..place], &stored[place..=place]))
}

/// The labels of all but the newest `keep` runs and their baseline, oldest first.
pub(crate) fn older_than_last(runs: &[Listed], keep: usize) -> Vec<String> {
    let baseline = baseline(runs).filter(|_| keep > 0);
    let old = runs[..runs.len().saturating_sub(keep)].iter().map(|run| &run.summary.label);
    old.filter(|&label| baseline != Some(label)).cloned().collect()
}
