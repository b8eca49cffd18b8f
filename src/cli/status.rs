//! Exit statuses.

use std::process::ExitCode;

/// The status of a command that could not run.
pub(super) const COULD_NOT_RUN: u8 = 2;

/// How a command that could run has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Clean,
    /// An unreadable model, a failed gate or check, an audit finding.
    Findings,
}

impl Status {
    pub(super) fn clean_if(is_clean: bool) -> Self {
        if is_clean { Self::Clean } else { Self::Findings }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(u8::from(status == Status::Findings))
    }
}
