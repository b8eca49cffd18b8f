//! Models that start or stop loading between two runs.

use std::fmt;

use serde::Serialize;

use super::verdicts::Cause;
use crate::catalog::Release;
use crate::loadable::Loads;
use crate::model::Analysis;

#[derive(Debug, Serialize)]
pub(crate) struct LoadChange {
    pub(crate) path: String,
    old_ort_version: Release,
    pub(crate) new_ort_version: Release,
    old_loads: Loads,
    new_loads: Loads,
    /// Why it does not load now, or did not before.
    cause: String,
    /// What differs between the runs.
    pub(crate) because: Cause,
}

impl LoadChange {
    /// `None` unless exactly one of the two is refused, and the other is known not to be.
    pub(super) fn of(
        path: &str,
        old: (&Analysis, Release),
        new: (&Analysis, Release),
        other_cause: Option<Cause>,
    ) -> Option<Self> {
        let (before, after) = (old.0.needs.loading.as_ref()?, new.0.needs.loading.as_ref()?);
        let (old_loads, new_loads) = (before.on(old.1), after.on(new.1));
        let cause = match (old_loads, new_loads) {
            (Loads::Unknown, _) | (_, Loads::Unknown) | (Loads::No, Loads::No) => None,
            _ => after.refusal(new.1).or_else(|| before.refusal(old.1)),
        }?;
        let because = match (old.0.graph_differs(new.0), old.1 != new.1) {
            (true, true) => Cause::ModelAndRuntimeRelease,
            (false, true) => Cause::RuntimeRelease,
            (true, false) => Cause::Model,
            (false, false) => other_cause.unwrap_or(Cause::Model),
        };
        Some(Self {
            path: path.to_owned(),
            old_ort_version: old.1,
            new_ort_version: new.1,
            old_loads,
            new_loads,
            cause,
            because,
        })
    }

    pub(crate) fn stops(&self) -> bool {
        self.new_loads == Loads::No
    }
}

impl fmt::Display for LoadChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, new_ort_version: release, cause, .. } = self;
        if self.stops() {
            write!(f, "{path} no longer loads on {release}: {cause}")
        } else {
            write!(f, "{path} now loads on {release}; before, {cause}")
        }
    }
}
