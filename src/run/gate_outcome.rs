//! What the reports say of a gate.

/// How a run fared at one gate.
pub(crate) struct GateOutcome {
    /// The gate, in words.
    pub(crate) gate: String,
    pub(crate) finding: Finding,
    /// What is wrong, or was accepted.
    pub(crate) faults: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finding {
    Passed,
    Failed,
    /// The user made this run the baseline.
    Accepted,
    /// This is the first run, so there is none to compare it with.
    Skipped,
}

impl GateOutcome {
    pub(crate) fn of(gate: impl ToString, faults: Vec<String>) -> Self {
        let finding = if faults.is_empty() { Finding::Passed } else { Finding::Failed };
        Self { gate: gate.to_string(), finding, faults }
    }

    pub(crate) fn failed(&self) -> bool {
        self.finding == Finding::Failed
    }
}
