//! Grouping supported nodes into partitions.
//!
//! The runtime grows a partition until only unsupported nodes are left to run, runs those, and starts the next. So in
//! topological order a node's *stage* is the highest of its producers', raised by one if that has the wrong parity:
//! supported nodes have odd stages, the others even ones, and the nodes of one odd stage are a partition.
//! [`super::lanes`] works the stages out.

use smallvec::SmallVec;

use super::flat_graph::Links;
use super::ties::{Dropped, Fate, Ties};

/// The slot of a node that is in no partition.
pub(super) const ON_CPU: u32 = u32::MAX;

/// The partitions of one choice of supported nodes.
#[derive(Default)]
pub(super) struct Partitions {
    /// By slot: the partitions of each graph in running order, but for those that were dropped.
    pub sizes: Vec<u32>,
    /// By position: the slot of the node's partition, or [`ON_CPU`].
    pub slots: Vec<u32>,
    /// The positions of the nodes whose partitions were dropped.
    pub dropped: Vec<(u32, Dropped)>,
    /// By [`Dropped`]: how many partitions that was.
    pub dropped_counts: [u32; 3],
}

/// What a verdict needs to know of the partitions.
#[derive(Clone, Copy, Default)]
pub(super) struct Figures {
    pub supported_nodes: u32,
    pub partitions: u32,
}

impl Figures {
    pub(super) fn plus(self, nodes: u32, partitions: u32) -> Self {
        Self { supported_nodes: self.supported_nodes + nodes, partitions: self.partitions + partitions }
    }

    /// These figures of a first round, with what later rounds add to make `all` out of `first`.
    pub(super) fn with_later_rounds(self, all: Self, first: Self) -> Self {
        let figure = |of: fn(Self) -> u32| of(self) + of(all).saturating_sub(of(first));
        Self { supported_nodes: figure(|it| it.supported_nodes), partitions: figure(|it| it.partitions) }
    }
}

/// The nodes of one graph that have the same stage.
#[derive(Clone, Copy)]
struct Stage {
    nodes: u32,
    fate: Fate,
    slot: u32,
}

impl Partitions {
    /// `stages` is by position.
    pub(super) fn of(links: &Links, stages: &[u32], ties: &Ties) -> Self {
        let mut found = Self { slots: Vec::with_capacity(stages.len()), ..Self::default() };
        for graph in &links.graphs {
            let own = &stages[graph.clone()];
            let count = own.iter().fold(0, |last, &stage| stage.max(last)) as usize + 1;
            let mut table =
                SmallVec::<[_; 64]>::from_elem(Stage { nodes: 0, fate: Fate::NO_NODES, slot: ON_CPU }, count);
            let table = &mut table[..];
            own.iter().for_each(|&stage| table[stage as usize].nodes += 1);
            for (position, &stage) in graph.clone().zip(own).take_while(|_| !ties.droppable.is_empty()) {
                let is_fed = || links.producers(position).iter().any(|&producer| stages[producer as usize] != stage);
                table[stage as usize].fate.add(ties.droppable_as(position, is_fed));
            }
            let dropped_before = found.dropped_counts;
            found.sizes.reserve(count / 2);
            for partition in table.iter_mut().skip(1).step_by(2).filter(|partition| partition.nodes > 0) {
                if let Some(why) = partition.fate.dropped() {
                    found.dropped_counts[why as usize] += 1;
                } else {
                    partition.slot = found.sizes.len() as u32;
                    found.sizes.push(partition.nodes);
                }
            }
            found.slots.extend(own.iter().map(|&stage| table[stage as usize].slot));
            if found.dropped_counts != dropped_before {
                let supported = (graph.start as u32..).zip(own).filter(|&(_, stage)| stage % 2 == 1);
                let why = |(position, &stage): (u32, &u32)| Some((position, table[stage as usize].fate.dropped()?));
                found.dropped.extend(supported.filter_map(why));
            }
        }
        found
    }

    pub(super) fn figures(&self) -> Figures {
        Figures { supported_nodes: self.sizes.iter().sum(), partitions: self.sizes.len() as u32 }
    }
}
