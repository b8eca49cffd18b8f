//! Grouping supported nodes into partitions, for several choices of supported nodes at once.
//!
//! The runtime grows a partition until only unsupported nodes are left to run, runs those, and starts the next. So in
//! topological order a node's *stage* is the highest of its producers', raised by one if that has the wrong parity:
//! supported nodes have odd stages, the others even ones, and the nodes of one odd stage are a partition.

use super::flat_graph::Links;
use super::ties::{Dropped, Tally, Ties};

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

#[inline(always)]
fn differing_lanes(a: &Lanes, b: &Lanes) -> u8 {
    (0..LANES).fold(0, |lanes, lane| lanes | u8::from(a[lane] != b[lane]) << lane)
}

#[cold]
fn add_row(tallies: &mut Vec<[Tally; LANES]>, row: usize) -> &mut [Tally; LANES] {
    tallies.resize(row + 1, [Tally::EMPTY; LANES]);
    &mut tallies[row]
}

/// The lanes whose bits are set in a mask.
#[inline]
pub(super) fn lanes_of(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The stages of all nodes, with a lane for each choice.
pub(super) struct Stages<'l> {
    links: &'l Links,
    stages: Vec<Lanes>,
    /// By position: the lanes that support the node.
    masks: Vec<u8>,
    /// The partitions of each graph in running order, dropped ones included. A lane may have fewer than there are rows.
    tallies: Vec<[Tally; LANES]>,
    /// By graph: its first row in `tallies`.
    first_rows: Vec<usize>,
}

/// The partitions of one choice.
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

impl<'l> Stages<'l> {
    pub(super) fn new(links: &'l Links, mut masks: Vec<u8>, ties: &Ties) -> Self {
        let mut stages = Vec::<Lanes>::with_capacity(masks.len());
        for (producers, &mask) in links.all_producers().zip(&masks) {
            let (mut stage, others) = match producers {
                [first, others @ ..] => (stages[*first as usize], others),
                none => ([0; LANES], none),
            };
            for &producer in others {
                raise(&mut stage, &stages[producer as usize]);
            }
            let supported = &SPREAD[usize::from(mask)];
            stages.push(std::array::from_fn(|lane| stage[lane] + ((stage[lane] ^ supported[lane]) & 1)));
        }
        for &(member, middle) in &ties.dequantisers {
            stages[member as usize] = stages[middle as usize];
            masks[member as usize] = masks[middle as usize];
        }
        Self::tallied(links, stages, masks, ties)
    }

    /// Has these stages in lane 0, and no node in the others.
    pub(super) fn given(links: &'l Links, stages: &[u32], ties: &Ties) -> Self {
        let masks = stages.iter().map(|stage| (stage % 2) as u8).collect();
        Self::tallied(links, stages.iter().map(|stage| [stage.cast_signed(); LANES]).collect(), masks, ties)
    }

    fn tallied(links: &'l Links, stages: Vec<Lanes>, masks: Vec<u8>, ties: &Ties) -> Self {
        let (mut tallies, mut first_rows) =
            (Vec::<[Tally; LANES]>::with_capacity(32), Vec::with_capacity(links.graphs.len()));
        for graph in &links.graphs {
            let first_row = tallies.len();
            let mut add = |stages: &Lanes, lanes: u8, tally: Tally| {
                let mut add_to = |lane: usize| {
                    let row = first_row + (stages[lane] >> 1) as usize;
                    match tallies.get_mut(row) {
                        Some(row) => row[lane].add(tally),
                        None => add_row(&mut tallies, row)[lane] = tally,
                    }
                };
                if lanes == u8::MAX { (0..LANES).for_each(&mut add_to) } else { lanes_of(lanes).for_each(add_to) }
            };
            // The nodes that every lane supports mostly follow one with the same stages, and are added up first.
            let (mut run_stages, mut run) = (&[0; LANES], Tally::EMPTY);
            let nodes = masks[graph.clone()].iter().zip(&stages[graph.clone()]).zip(graph.clone());
            for ((&mask, own_stages), position) in nodes.filter(|node| *node.0.0 != 0) {
                let own = Tally { nodes: 1, droppable: ties.droppable.get(position).copied().unwrap_or(0) };
                if own.droppable & Dropped::Constant.bit() != 0 {
                    // What the CPU computes from constants is no constant.
                    let differing = |&producer: &u32| differing_lanes(own_stages, &stages[producer as usize]);
                    let fed = links.producers(position).iter().map(differing).fold(0, |all, lanes| all | lanes);
                    add(own_stages, mask & !fed, own);
                    add(own_stages, mask & fed, Tally { droppable: own.droppable & !Dropped::Constant.bit(), ..own });
                } else if mask != u8::MAX {
                    add(own_stages, mask, own);
                } else if own_stages == run_stages {
                    run.add(own);
                } else {
                    add(run_stages, u8::MAX, run);
                    (run_stages, run) = (own_stages, own);
                }
            }
            add(run_stages, u8::MAX, run);
            first_rows.push(first_row);
        }
        Self { links, stages, masks, tallies, first_rows }
    }

    /// The partitions that a lane keeps, and their nodes.
    pub(super) fn figures(&self, lane: usize) -> Figures {
        let kept = self.tallies.iter().map(|row| row[lane]).filter(|tally| tally.is_kept());
        kept.fold(Figures::default(), |figures, tally| figures.plus(tally.nodes, 1))
    }

    /// By position: the lanes in which the node is in a partition that is kept.
    pub(super) fn into_taken(mut self, ties: &Ties) -> Vec<u8> {
        let lanes_dropping = |row: &[Tally; LANES]| {
            row.iter().rev().fold(0_u8, |lanes, tally| lanes << 1 | u8::from(tally.dropped().is_some()))
        };
        if ties.droppable.is_empty() {
            return self.masks;
        }
        let dropping: Vec<_> = self.tallies.iter().map(lanes_dropping).collect();
        let any = dropping.iter().fold(0, |all, lanes| all | lanes);
        for (graph, &first_row) in self.links.graphs.iter().zip(&self.first_rows).take_while(|_| any != 0) {
            for position in graph.clone().filter(|&position| ties.droppable[position] != 0) {
                let (mask, stages) = (&mut self.masks[position], &self.stages[position]);
                lanes_of(*mask & any)
                    .for_each(|lane| *mask &= !(dropping[first_row + (stages[lane] >> 1) as usize] & 1 << lane));
            }
        }
        self.masks
    }

    /// Those of lane 0.
    pub(super) fn partitions(&self) -> Partitions {
        let mut found = Partitions { slots: Vec::with_capacity(self.masks.len()), ..Partitions::default() };
        let mut slot_of = |[tally, ..]: &[Tally; LANES]| {
            tally.dropped().inspect(|&why| found.dropped_counts[why as usize] += 1);
            found.sizes.extend(tally.is_kept().then_some(tally.nodes));
            if tally.is_kept() { found.sizes.len() as u32 - 1 } else { ON_CPU }
        };
        let slots: Vec<_> = self.tallies.iter().map(&mut slot_of).collect();
        for (graph, &first_row) in self.links.graphs.iter().zip(&self.first_rows) {
            let row = |position: usize| first_row + (self.stages[position][0] >> 1) as usize;
            let nodes = graph.clone().zip(&self.masks[graph.clone()]);
            found.slots.extend(
                nodes.clone().map(|(position, mask)| if mask & 1 == 1 { slots[row(position)] } else { ON_CPU }),
            );
            if found.dropped_counts != [0; 3] {
                let given_up = nodes.filter(|&(position, mask)| mask & 1 == 1 && found.slots[position] == ON_CPU);
                let why = |(position, _)| Some((position as u32, self.tallies[row(position)][0].dropped()?));
                found.dropped.extend(given_up.filter_map(why));
            }
        }
        found
    }

    /// Each node's stage in lane 0.
    pub(super) fn in_first_lane(&self) -> Vec<u32> {
        self.stages.iter().map(|stages| stages[0].cast_unsigned()).collect()
    }
}

impl Partitions {
    pub(super) fn figures(&self) -> Figures {
        Figures { supported_nodes: self.sizes.iter().sum(), partitions: self.sizes.len() as u32 }
    }
}
