//! Grouping supported nodes into partitions, for several choices of supported nodes at once.
//!
//! The runtime grows a partition until only unsupported nodes are left to run, runs those, and starts the next. So in
//! topological order a node's *stage* is the highest of its producers', raised by one if that has the wrong parity:
//! supported nodes have odd stages, the others even ones, and the nodes of one odd stage are a partition.

use super::flat_graph::Links;

/// How many choices share a pass. Bit N of a node's mask says whether choice N supports it.
pub(super) const LANES: usize = u8::BITS as usize;
/// The slot of a node that is in no partition.
pub(super) const ON_CPU: u32 = u32::MAX;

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

/// Why a provider gives a whole partition back to the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Dropped {
    /// Its only node is one of the profile's `never_alone`.
    Alone,
    /// All its nodes are among the profile's `trivial`.
    Trivial,
    /// All its inputs are constant.
    Constant,
}

impl Dropped {
    pub(super) const ALL: [Self; 3] = [Self::Alone, Self::Trivial, Self::Constant];
}

/// What bears on partitions besides which nodes are supported. Nodes are given by their positions.
#[derive(Default)]
pub(super) struct Ties {
    /// By [`Dropped`]: the nodes of which such a partition is made.
    pub droppable: [Vec<u32>; 3],
    /// Each DequantizeLinear of a quantised unit, with the operator whose partition it joins.
    pub dequantisers: Vec<(u32, u32)>,
}

pub(super) struct Stages<'l> {
    links: &'l Links,
    stages: Vec<Lanes>,
    /// By graph: the number of partitions, dropped ones included.
    counts: Vec<Lanes>,
}

/// The partitions of one choice.
#[derive(Default)]
pub(super) struct Partitions {
    /// By slot: the partitions of each graph in running order. One that was dropped has the size 0.
    pub sizes: Vec<u32>,
    /// By position: the slot of the node's partition, or [`ON_CPU`].
    pub slots: Vec<u32>,
    /// By graph: how many partitions are kept.
    pub counts: Vec<u32>,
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

impl<'l> Stages<'l> {
    pub(super) fn new(links: &'l Links, masks: &[u8], ties: &Ties) -> Self {
        let (mut stages, mut counts) = (vec![[0; LANES]; masks.len()], Vec::with_capacity(links.graphs.len()));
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
            counts.push(highest.map(|stage| (stage + 1) / 2));
        }
        for &(member, middle) in &ties.dequantisers {
            stages[member as usize] = stages[middle as usize];
        }
        Self { links, stages, counts }
    }

    /// The figures of a lane in which `accepted` nodes are supported, before any partition is dropped, and the nodes
    /// that are.
    pub(super) fn figures(&self, lane: usize, accepted: u32, ties: &Ties) -> (Figures, Vec<(u32, Dropped)>) {
        let stage = |position: usize| self.stages[position][lane];
        // A partition is dropped only if the node that opens it is droppable. Without one, the sizes are not needed.
        let opens_partition = |&position: &u32| {
            let own = stage(position as usize);
            own % 2 == 1 && self.links.producers(position as usize).iter().all(|&from| stage(from as usize) < own)
        };
        if ties.droppable.iter().flatten().any(opens_partition) {
            let partitions = self.partitions(lane, ties);
            return (partitions.figures(), partitions.dropped);
        }
        let partitions = self.counts.iter().map(|counts| counts[lane].cast_unsigned()).sum();
        (Figures { supported_nodes: accepted, partitions }, Vec::new())
    }

    pub(super) fn partitions(&self, lane: usize, ties: &Ties) -> Partitions {
        Partitions::new(self.links, self.in_lane(lane), ties)
    }

    /// Each node's stage in one lane.
    pub(super) fn in_lane(&self, lane: usize) -> Vec<u32> {
        self.stages.iter().map(|stages| stages[lane].cast_unsigned()).collect()
    }
}

impl Partitions {
    /// The partitions of the nodes with odd `stages`, less those that the provider drops.
    pub(super) fn new(links: &Links, stages: Vec<u32>, ties: &Ties) -> Self {
        let (mut slots, mut sizes, mut ends) = (stages, Vec::new(), Vec::with_capacity(links.graphs.len()));
        for graph in &links.graphs {
            let first = sizes.len() as u32;
            for slot in &mut slots[graph.clone()] {
                *slot = if *slot % 2 == 1 { first + *slot / 2 } else { ON_CPU };
                if *slot != ON_CPU {
                    if *slot as usize >= sizes.len() {
                        sizes.resize(*slot as usize + 1, 0);
                    }
                    sizes[*slot as usize] += 1;
                }
            }
            ends.push(sizes.len());
        }
        let mut partitions = Self { sizes, slots, ..Self::default() };
        for (why, positions) in Dropped::ALL.into_iter().zip(&ties.droppable).filter(|kind| !kind.1.is_empty()) {
            partitions.drop_those_of(links, positions, why);
        }
        let starts = [0].into_iter().chain(ends.iter().copied());
        let kept =
            |(start, &end): (usize, &usize)| partitions.sizes[start..end].iter().filter(|&&size| size > 0).count();
        partitions.counts = starts.zip(&ends).map(|graph| kept(graph) as u32).collect();
        partitions
    }

    /// Drops the partitions that have no nodes but those at `positions`.
    fn drop_those_of(&mut self, links: &Links, positions: &[u32], why: Dropped) {
        let mut others = self.sizes.clone();
        for &position in positions {
            let slot = self.slots[position as usize];
            let counts = || match why {
                Dropped::Alone => self.sizes[slot as usize] == 1,
                Dropped::Trivial => true,
                // What the CPU computes from constants is no constant.
                Dropped::Constant => links.producers(position as usize).iter().all(|&p| self.slots[p as usize] == slot),
            };
            if slot != ON_CPU && counts() {
                others[slot as usize] -= 1;
            }
        }
        for &position in positions {
            let slot = self.slots[position as usize] as usize;
            if others.get(slot) == Some(&0) {
                self.dropped_counts[why as usize] += u32::from(std::mem::take(&mut self.sizes[slot]) > 0);
                self.slots[position as usize] = ON_CPU;
                self.dropped.push((position, why));
            }
        }
    }

    /// The sizes of those that remain.
    pub(super) fn kept(&self) -> impl Iterator<Item = u32> {
        self.sizes.iter().copied().filter(|&size| size > 0)
    }

    pub(super) fn figures(&self) -> Figures {
        Figures { supported_nodes: self.sizes.iter().sum(), partitions: self.counts.iter().sum() }
    }
}
