//! Grouping supported nodes into partitions, for several choices of supported nodes at once.
//!
//! The runtime grows a partition until only unsupported nodes are left to run, runs those, and starts the next. So in
//! topological order a node's *stage* is the highest of its producers', raised by one if that has the wrong parity:
//! supported nodes have odd stages, the others even ones, and the nodes of one odd stage are a partition.

use super::flat_graph::Links;

/// How many choices share a pass. Bit N of a node's mask says whether choice N supports it.
pub(super) const LANES: usize = u8::BITS as usize;

type Lanes = [i32; LANES];

/// Each mask with its bits spread over the lanes.
static SPREAD: [Lanes; 1 << LANES] = {
    let mut table = [[0; LANES]; 1 << LANES];
    let mut cell = 0;
    while cell < LANES << LANES {
        table[cell / LANES][cell % LANES] = ((cell / LANES) >> (cell % LANES) & 1) as i32;
        cell += 1;
    }
    table
};

#[inline(always)]
fn raise(stage: &mut Lanes, other: &Lanes) {
    for lane in 0..LANES {
        stage[lane] = if other[lane] > stage[lane] { other[lane] } else { stage[lane] };
    }
}

pub(super) struct Stages<'l> {
    links: &'l Links,
    stages: Vec<Lanes>,
    /// The number of partitions, lone nodes included.
    counts: Lanes,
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
    pub(super) fn new(links: &'l Links, masks: &[u8]) -> Self {
        let (mut stages, mut counts) = (vec![[0; LANES]; masks.len()], [0; LANES]);
        for graph in &links.graphs {
            let mut highest = [0; LANES];
            for position in graph.clone() {
                let supported = &SPREAD[usize::from(masks[position])];
                let (mut stage, others) = match links.producers(position) {
                    [first, others @ ..] => (stages[*first as usize], others),
                    none => ([0; LANES], none),
                };
                for &producer in others {
                    raise(&mut stage, &stages[producer as usize]);
                }
                for lane in 0..LANES {
                    stage[lane] += (stage[lane] ^ supported[lane]) & 1;
                }
                raise(&mut highest, &stage);
                stages[position] = stage;
            }
            counts = std::array::from_fn(|lane| counts[lane] + (highest[lane] + 1) / 2);
        }
        Self { links, stages, counts }
    }

    /// How many partitions a lane keeps, and how many nodes it drops; see [`Self::partitions`].
    pub(super) fn count(&self, lane: usize, never_alone: &[u32]) -> (u32, u32) {
        let stage = |position: &u32| self.stages[*position as usize][lane];
        // Only a node that opens a partition can be alone in it, and without one the sizes are not needed.
        let opens_partition = |position: &u32| {
            stage(position) % 2 == 1
                && self.links.producers(*position as usize).iter().all(|p| stage(p) < stage(position))
        };
        let at_risk = never_alone.iter().any(opens_partition);
        let dropped = if at_risk { self.partitions(lane, never_alone).dropped.len() as u32 } else { 0 };
        (self.counts[lane].cast_unsigned() - dropped, dropped)
    }

    /// The partitions in one lane, less those whose only node is at one of the positions `never_alone`.
    pub(super) fn partitions(&self, lane: usize, never_alone: &[u32]) -> Partitions {
        let mut partitions = Partitions { sizes: Vec::new(), dropped: Vec::new(), firsts: Vec::new() };
        for graph in &self.links.graphs {
            let first = partitions.sizes.len();
            partitions.firsts.push(first);
            for stages in &self.stages[graph.clone()] {
                let stage = stages[lane] as usize;
                // A stage exceeds its producers' by at most one, so slots appear in order.
                match partitions.sizes.get_mut(first + stage / 2) {
                    Some(size) => *size += stage as u32 % 2,
                    None if stage % 2 == 1 => partitions.sizes.push(1),
                    None => {}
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
