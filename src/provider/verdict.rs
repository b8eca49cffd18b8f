//! Whether a provider is worth trying, from its share of the nodes and the number of partitions.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whether a provider is worth trying for a model. Verdicts order from worst to best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Verdict {
    /// There are no facts about the provider in that runtime release.
    #[default]
    Unknown,
    /// The CPU alone is likely to be faster.
    No,
    /// Only a measurement can tell.
    Maybe,
    /// The provider should speed the model up.
    Yes,
}

impl Verdict {
    /// The verdict as reports spell it, such as `MAYBE`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "UNKNOWN",
            Self::No => "NO",
            Self::Maybe => "MAYBE",
            Self::Yes => "YES",
        }
    }

    /// Each partition costs copies to the device and back, unless the provider `runs_on_cpu`.
    pub(super) fn of(nodes: u32, supported_nodes: u32, partitions: u32, runs_on_cpu: bool) -> Self {
        const MOST: u64 = 75;
        const HALF: u64 = 50;
        let over = |percent: u64| u64::from(supported_nodes) * 100 > u64::from(nodes) * percent;
        match if runs_on_cpu { 1 } else { partitions } {
            1 if over(MOST) => Self::Yes,
            1 if over(HALF) => Self::Maybe,
            2 if over(MOST) => Self::Maybe,
            _ => Self::No,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{self, *};

    #[test]
    fn verdicts_change_just_above_their_thresholds() {
        let cases =
            [(76, 1, Yes), (75, 1, Maybe), (51, 1, Maybe), (50, 1, No), (76, 2, Maybe), (75, 2, No), (99, 3, No)];
        for (supported, partitions, verdict) in cases {
            assert_eq!(Verdict::of(100, supported, partitions, false), verdict, "{supported} in {partitions}");
        }
    }

    #[test]
    fn a_provider_on_the_cpu_goes_by_share_alone() {
        assert_eq!([76, 51, 50].map(|supported| Verdict::of(100, supported, 20, true)), [Yes, Maybe, No]);
        assert_eq!(Verdict::of(0, 0, 0, true), No);
    }
}
