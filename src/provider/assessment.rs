//! What is found about one model and one provider: small, owned, and stored in a run.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalog::Release;
use crate::text::counted;

/// Whether a provider is worth trying for a model. Verdicts order from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Verdict {
    /// There are no facts about the provider in that runtime release.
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

/// The two ways in which every model is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum View {
    AsIs,
    /// With its input shapes fixed.
    IfFixed,
}

impl View {
    pub(crate) const BOTH: [Self; 2] = [Self::AsIs, Self::IfFixed];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::AsIs => "as is",
            Self::IfFixed => "if fixed",
        }
    }
}

/// One model under one provider in one runtime release.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Assessment {
    pub provider: Arc<str>,
    pub ort_version: Release,
    /// `None` where there are no facts about the provider in that release.
    pub as_is: Option<Arc<Placement>>,
    /// `None` also where fixing the inputs changes nothing; see [`Self::placement`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub if_fixed: Option<Arc<Placement>>,
}

impl Assessment {
    pub(crate) fn placement(&self, view: View) -> Option<&Placement> {
        self.if_fixed.as_deref().filter(|_| view == View::IfFixed).or(self.as_is.as_deref())
    }

    pub(crate) fn verdict(&self, view: View) -> Verdict {
        self.placement(view).map_or(Verdict::Unknown, |placement| placement.verdict)
    }
}

/// How the nodes of a model divide between a provider and the CPU.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Placement {
    pub verdict: Verdict,
    /// Those of subgraphs included.
    pub nodes: u32,
    pub supported_nodes: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub subgraph_nodes: u32,
    /// In running order, the main graph's first.
    pub partition_sizes: Vec<u32>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub refused: Refusals,
    /// Every cause of fallback, the one whose removal gains most first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<Blocker>,
    /// Conditions that could not be decided for nodes that count as supported.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Unchecked>,
}

impl Placement {
    pub(crate) fn partitions(&self) -> u32 {
        self.partition_sizes.len() as u32
    }
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Refused nodes by kind of cause. A node with causes of two kinds counts under both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Refusals {
    pub operator: u32,
    pub dynamic_shape: u32,
    pub rank: u32,
    pub other: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CauseKind {
    /// The provider has no such operator.
    Operator,
    DynamicShape,
    Rank,
    /// An element type, an attribute, an input that must be constant, a subgraph, and so on.
    Other,
}

impl CauseKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::DynamicShape => "dynamic_shape",
            Self::Rank => "rank",
            Self::Other => "other",
        }
    }
}

/// One cause of fallback in one model.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Blocker {
    /// In words; it may quote the model, so it is untrusted text.
    pub cause: Arc<str>,
    pub kind: CauseKind,
    /// The nodes that have this cause, alone or among others.
    pub nodes: u32,
    /// What removing this cause alone would give. `None` only for the lesser of hundreds of causes.
    pub without: Option<Outcome>,
}

/// The figures that decide a verdict, and the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub supported_nodes: u32,
    pub partitions: u32,
    pub verdict: Verdict,
}

impl Outcome {
    /// `95 nodes in 1 partition, YES`.
    pub(crate) fn summary(self) -> String {
        let (nodes, partitions) = (self.supported_nodes as usize, self.partitions as usize);
        format!("{} in {}, {}", counted(nodes, "node"), counted(partitions, "partition"), self.verdict)
    }
}

/// A condition that was not tested, in words, and the nodes that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Unchecked {
    pub condition: Arc<str>,
    pub nodes: u32,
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
