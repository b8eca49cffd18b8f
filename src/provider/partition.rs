//! Grouping supported nodes into partitions, for several choices of supported nodes at once.
//!
//! The runtime grows a partition until only unsupported nodes are left to run, runs those, and starts the next. So in
//! topological order a node's *stage* is the highest of its producers', raised by one if that has the wrong parity:
//! supported nodes have odd stages, the others even ones, and the nodes of one odd stage are a partition.

use super::layout::Links;

/// How many choices share a pass. Bit N of a node's mask says whether choice N supports it.
pub(super) const LANES: usize = u8::BITS as usize;

pub(super) struct Stages<'l> {
    links: &'l Links,
    stages: Vec<[i32; LANES]>,
}

/// The partitions of one choice.
pub(super) struct Partitions {
    /// By slot: the partitions of each graph in running order. One that was dropped has the size 0.
    pub sizes: Vec<u32>,
    /// The positions of the nodes that were dropped for being alone.
    pub dropped: Vec<u32>,
    /// The slot of each graph's first partition.
    firsts: Vec<usize>,
}

impl<'l> Stages<'l> {
    pub(super) fn new(links: &'l Links, masks: impl ExactSizeIterator<Item = u8>) -> Self {
        let mut stages: Vec<[i32; LANES]> = Vec::with_capacity(masks.len());
        for (position, mask) in masks.enumerate() {
            let mut stage = [0; LANES];
            for before in links.producers(position).iter().filter_map(|&producer| stages.get(producer as usize)) {
                stage = std::array::from_fn(|lane| stage[lane].max(before[lane]));
            }
            let supported: [i32; LANES] = std::array::from_fn(|lane| i32::from(mask & 1 << lane != 0));
            stages.push(std::array::from_fn(|lane| stage[lane] + ((stage[lane] ^ supported[lane]) & 1)));
        }
        Self { links, stages }
    }

    /// The partitions in one lane, less those whose only node is at one of the positions `never_alone`.
    pub(super) fn partitions(&self, lane: usize, never_alone: &[u32]) -> Partitions {
        let mut partitions = Partitions { sizes: Vec::new(), dropped: Vec::new(), firsts: Vec::new() };
        for graph in &self.links.graphs {
            let first = partitions.sizes.len();
            partitions.firsts.push(first);
            for stage in self.stages[graph.clone()].iter().map(|stage| stage[lane]).filter(|stage| stage % 2 == 1) {
                // A stage exceeds its producers' by at most one, so slots appear in order.
                match partitions.sizes.get_mut(first + stage as usize / 2) {
                    Some(size) => *size += 1,
                    None => partitions.sizes.push(1),
                }
            }
        }
        for &position in never_alone {
            if let Some(slot) =
                self.slot(&partitions, lane, position as usize).filter(|&slot| partitions.sizes[slot] == 1)
            {
                partitions.sizes[slot] = 0;
                partitions.dropped.push(position);
            }
        }
        partitions
    }

    /// The slot of a supported node's partition.
    pub(super) fn slot(&self, partitions: &Partitions, lane: usize, position: usize) -> Option<usize> {
        let stage = self.stages[position][lane];
        let graph = || self.links.graphs.partition_point(|graph| graph.end <= position);
        (stage % 2 == 1).then(|| partitions.firsts[graph()] + stage as usize / 2)
    }
}

impl Partitions {
    /// The sizes of those that remain.
    pub(super) fn kept(&self) -> impl Iterator<Item = u32> {
        self.sizes.iter().copied().filter(|&size| size > 0)
    }
}
