//! How a model divides between a provider and the CPU.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{CauseId, CauseKind, Gain, Reason, Verdict, Work};
use crate::text::counted;

/// How the nodes of a model divide between a provider and the CPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    pub(crate) verdict: Verdict,
    /// Why making or running a session would fail. The verdict is then NO.
    pub(crate) failure: Option<Reason>,
    /// Risks that depend on the data or the device, and leave the verdict alone.
    pub(crate) cautions: Box<[Reason]>,
    pub(crate) nodes: u32,
    pub(crate) supported_nodes: u32,
    pub(crate) subgraph_nodes: u32,
    pub(crate) partition_sizes: Box<[u32]>,
    /// Runs of zooscan 0.1.0 have none, and nor has a model that does not load.
    pub(crate) work: Option<Work>,
    /// Where there is `work`: each partition's thousandths of the estimated CPU time.
    pub(crate) partition_work: Box<[u16]>,
    pub(crate) refused: Refusals,
    pub(crate) blockers: Box<[Blocker]>,
    /// Conditions that could not be decided for nodes that count as supported.
    pub(crate) unchecked: Box<[Unchecked]>,
}

impl Placement {
    /// Whether the provider is worth trying.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why making or running a session with the provider would fail. It may quote the model, so it is untrusted text.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_ref().map(Reason::sentence)
    }

    /// What to compare and group failures by.
    pub fn failure_id(&self) -> Option<CauseId<'_>> {
        self.failure.as_ref().map(Reason::id)
    }

    /// Risks that depend on the data or the device. They may quote the model, so they are untrusted text.
    pub fn cautions(&self) -> impl Iterator<Item = &str> {
        self.cautions.iter().map(Reason::sentence)
    }

    /// The nodes of the graph that was judged, those of subgraphs included.
    pub fn nodes(&self) -> u32 {
        self.nodes
    }

    /// The nodes that the provider takes.
    pub fn supported_nodes(&self) -> u32 {
        self.supported_nodes
    }

    /// The nodes in each of the provider's partitions, in running order, the main graph's first.
    pub fn partition_sizes(&self) -> &[u32] {
        &self.partition_sizes
    }

    /// The provider's share of the estimated CPU time, from 0 to 100. Runs of zooscan 0.1.0 have none.
    pub fn work_percent(&self) -> Option<f64> {
        self.work.map(|work| work.work_percent.get())
    }

    /// The estimated time on the CPU alone over that with the provider. It rests on assumptions, and is not measured.
    pub fn gain(&self) -> Option<f64> {
        self.work.map(|work| work.gain.get())
    }

    /// The verdict that counting nodes and partitions would give.
    pub(crate) fn verdict_by_nodes(&self, runs_on_cpu: bool) -> Verdict {
        let verdict = Verdict::of(self.nodes, self.supported_nodes, self.partitions(), runs_on_cpu);
        if self.failure.is_some() { Verdict::No } else { verdict }
    }

    /// Every cause of fallback, the one whose removal gains most first.
    pub fn blockers(&self) -> &[Blocker] {
        &self.blockers
    }

    pub(crate) fn partitions(&self) -> u32 {
        self.partition_sizes.len() as u32
    }

    /// The blockers that `other` does not have.
    ///
    /// A stand-in for an id tells only the operator. So where just one side has stand-ins, a blocker counts as the
    /// same as any of its operator and kind, and is never taken for a new one by mistake.
    pub(crate) fn blockers_beyond<'p>(&'p self, other: &'p Self) -> impl Iterator<Item = &'p Blocker> {
        let outline = |blocker: &'p Blocker| (blocker.id().operator(), blocker.kind);
        let ids: FxHashSet<_> = other.blockers.iter().map(Blocker::id).collect();
        let outlines: FxHashSet<_> = other.blockers.iter().map(|it| (outline(it), it.id().is_stand_in())).collect();
        self.blockers.iter().filter(move |blocker| {
            !ids.contains(&blocker.id()) && !outlines.contains(&(outline(blocker), !blocker.id().is_stand_in()))
        })
    }
}

/// Refused nodes by kind of cause. A node with causes of two kinds counts under both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Refusals {
    pub operator: u32,
    pub dynamic_shape: u32,
    pub rank: u32,
    pub other: u32,
}

/// One cause for which nodes of one model stay on the CPU.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Blocker {
    pub(crate) cause: Reason,
    pub(crate) kind: CauseKind,
    pub(crate) nodes: u32,
    /// What removing this cause alone would give. That is worked out for the 255 causes that free the most nodes.
    pub(crate) without: Option<Outcome>,
}

impl Blocker {
    /// What to compare and group blockers by.
    pub fn id(&self) -> CauseId<'_> {
        self.cause.id()
    }

    /// The cause in words, which later versions may change. It may quote the model, so it is untrusted text.
    pub fn cause(&self) -> &str {
        self.cause.sentence()
    }

    /// The broad kind of the cause.
    pub fn kind(&self) -> CauseKind {
        self.kind
    }

    /// The nodes that have this cause, alone or among others.
    pub fn nodes(&self) -> u32 {
        self.nodes
    }
}

/// The figures that decide a verdict, and the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Outcome {
    pub supported_nodes: u32,
    pub partitions: u32,
    pub verdict: Verdict,
    /// Runs of zooscan 0.1.0 have none.
    pub gain: Option<Gain>,
}

impl Outcome {
    /// `95 nodes in 1 partition, estimated gain 3.00, YES`.
    pub(crate) fn summary(self) -> String {
        let (nodes, partitions) = (self.supported_nodes as usize, self.partitions as usize);
        let gain = self.gain.map(|gain| format!("estimated gain {gain}, ")).unwrap_or_default();
        format!("{} in {}, {gain}{}", counted(nodes, "node"), counted(partitions, "partition"), self.verdict)
    }
}

/// A condition that was not tested, and the nodes that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unchecked {
    pub condition: Reason,
    pub nodes: u32,
}
