//! Whether a provider is worth trying, from the estimated gain, or as the checker has it from counts of nodes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::device::{Decimal, Gain};

/// A smaller gain is within the error of the estimate.
pub(super) const MAYBE_FROM: Gain = Decimal(130);
/// From here on, some gain is left even if the estimate is out by a half.
const YES_FROM: Gain = Decimal(180);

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

    /// A model that is taken whole is YES at any size.
    pub(super) fn by_gain(nodes: u32, supported_nodes: u32, gain: Gain) -> Self {
        match supported_nodes {
            0 => Self::No,
            _ if supported_nodes >= nodes || gain >= YES_FROM => Self::Yes,
            _ if gain >= MAYBE_FROM => Self::Maybe,
            _ => Self::No,
        }
    }

    /// The checker's rule. Each partition costs copies to the device and back, unless the provider `runs_on_cpu`.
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
    fn verdicts_follow_the_gain_unless_the_model_is_taken_whole() {
        let verdict = |supported, gain| Verdict::by_gain(10, supported, super::Gain::of(gain));
        assert_eq!([1.29, 1.3, 1.79, 1.8].map(|gain| verdict(9, gain)), [No, Maybe, Maybe, Yes]);
        assert_eq!([verdict(10, 0.5), Verdict::by_gain(0, 0, super::Gain::of(1.0))], [Yes, No]);
    }

    #[test]
    fn a_provider_on_the_cpu_goes_by_share_alone() {
        assert_eq!([76, 51, 50].map(|supported| Verdict::of(100, supported, 20, true)), [Yes, Maybe, No]);
        assert_eq!(Verdict::of(0, 0, 0, true), No);
    }
}
