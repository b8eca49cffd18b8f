//! The share of a model's work that a provider takes.

use std::fmt;

use serde::Serialize;

use super::device::{Gain, Percent};

/// The field names are those of `usability --json` and of `providers.csv`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Work {
    /// Of the estimated CPU time.
    pub work_percent: Percent,
    pub mac_percent: Percent,
    /// In one run, beyond the model's own inputs and outputs.
    pub copied_bytes: u64,
    pub gain: Gain,
}

/// The same in `scan.json`, where every byte is read again at each rescan.
pub(super) type WorkRow = (Percent, Percent, u64, Gain);

impl From<Work> for WorkRow {
    fn from(work: Work) -> Self {
        (work.work_percent, work.mac_percent, work.copied_bytes, work.gain)
    }
}

impl From<WorkRow> for Work {
    fn from((work_percent, mac_percent, copied_bytes, gain): WorkRow) -> Self {
        Self { work_percent, mac_percent, copied_bytes, gain }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}% of the work, estimated gain {}", self.work_percent, self.gain)
    }
}
