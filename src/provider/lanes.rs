//! Partitioning for several choices of supported nodes in one pass. Each choice has a *lane*, as in a vector register.

use std::array::from_fn;
use std::ops::{Add, BitAnd, BitXor, Range};

use smallvec::SmallVec;

use super::flat_graph::Links;
use super::partition::Figures;
use super::ties::{Fate, Ties};

/// Bit N stands for lane N.
pub(super) type Mask = u16;
pub(super) const LANES: usize = Mask::BITS as usize;

/// The bits of each byte, as numbers.
static BITS: [[i16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut cell = 0;
    while cell < 256 * 8 {
        table[cell / 8][cell % 8] = ((cell / 8) >> (cell % 8) & 1) as i16;
        cell += 1;
    }
    table
};

/// The lanes whose bits are set in a mask.
#[inline]
pub(super) fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// How the nodes divide between the provider and the CPU in each lane.
pub(super) struct Division {
    /// By lane: the partitions that are kept, and their nodes.
    pub figures: [Figures; LANES],
    /// By position: the lanes in which the node is in such a partition.
    pub taken: Vec<Mask>,
    /// By position: the node's [stage](super::partition) in lane 0.
    pub stages: Vec<u32>,
}

/// A stage or a count of nodes.
trait Number:
    Copy + Ord + From<i16> + Into<i32> + Add<Output = Self> + BitAnd<Output = Self> + BitXor<Output = Self>
{
    #[inline]
    fn index(self) -> usize {
        self.into() as usize
    }
}

impl Number for i16 {}
impl Number for i32 {}

impl Division {
    /// `masks` has the lanes that support each node, by position.
    pub(super) fn new(links: &Links, mut masks: Vec<Mask>, ties: &Ties) -> Self {
        // A DequantizeLinear goes with the middle of its unit.
        ties.dequantisers.iter().for_each(|&(member, middle)| masks[member as usize] = masks[middle as usize]);
        // No stage is above the number of nodes, and narrow numbers are twice as quick.
        if i16::try_from(masks.len()).is_ok() {
            Self::counting_in::<i16>(links, masks, ties)
        } else {
            Self::counting_in::<i32>(links, masks, ties)
        }
    }

    fn counting_in<N: Number>(links: &Links, masks: Vec<Mask>, ties: &Ties) -> Self {
        let mut stages = Vec::<[N; LANES]>::with_capacity(masks.len());
        let mut found = Self { figures: [Figures::default(); LANES], taken: masks, stages: Vec::new() };
        let add_graph = |graph: &Range<usize>| found.add_graph(links, graph.clone(), &mut stages);
        let last_stages: SmallVec<[_; 1]> = links.graphs.iter().map(add_graph).collect();
        for &(member, middle) in &ties.dequantisers {
            stages[member as usize] = stages[middle as usize];
        }
        for (graph, last_stage) in links.graphs.iter().zip(last_stages).filter(|_| !ties.droppable.is_empty()) {
            found.drop_partitions(links, ties, (graph.clone(), last_stage), &stages);
        }
        Self { stages: stages.iter().map(|stages| stages[0].index() as u32).collect(), ..found }
    }

    /// Appends the stages of a graph's nodes, and counts its partitions as kept. Returns the last stage in any lane.
    #[inline(never)]
    fn add_graph<N: Number>(&mut self, links: &Links, graph: Range<usize>, stages: &mut Vec<[N; LANES]>) -> usize {
        let higher = |a: [N; LANES], b: [N; LANES]| from_fn(|lane| a[lane].max(b[lane]));
        let zero = [N::from(0); LANES];
        let (mut last, mut nodes) = (zero, zero);
        for (producers, mask) in links.producers_of_each(graph.clone()).zip(&self.taken[graph]) {
            let before = producers.iter().fold(zero, |highest, &producer| higher(highest, stages[producer as usize]));
            let halves = mask.to_le_bytes().map(|byte| BITS[usize::from(byte)]);
            let supported: [N; LANES] = from_fn(|lane| halves[lane / 8][lane % 8].into());
            let own = from_fn(|lane| before[lane] + ((before[lane] ^ supported[lane]) & N::from(1)));
            (last, nodes) = (higher(last, own), from_fn(|lane| nodes[lane] + supported[lane]));
            stages.push(own);
        }
        // A stage is at most one above a producer's, so each odd one up to the last has nodes.
        for (lane, figures) in self.figures.iter_mut().enumerate() {
            *figures = figures.plus(nodes[lane].index() as u32, last[lane].index().div_ceil(2) as u32);
        }
        last.into_iter().fold(0, |highest, stage| stage.index().max(highest))
    }

    /// Takes out the partitions of a graph that the provider gives up.
    fn drop_partitions<N: Number>(
        &mut self,
        links: &Links,
        ties: &Ties,
        (graph, last_stage): (Range<usize>, usize),
        stages: &[[N; LANES]],
    ) {
        let mut fates = vec![[Fate::NO_NODES; LANES]; last_stage / 2 + 1];
        let (mut doubtful, mut last_kept) = (SmallVec::<[(usize, Mask); 128]>::new(), &[N::from(0); LANES]);
        for position in graph {
            let (own, mask) = (&stages[position], self.taken[position]);
            // Most nodes follow one with the same stages, which has settled the fate of their partitions.
            if mask == 0 || own == last_kept {
                continue;
            }
            if ties.droppable[position] == 0 {
                lanes_of(mask).for_each(|lane| fates[own[lane].index() / 2][lane] = Fate::KEPT);
                last_kept = own;
            } else {
                doubtful.push((position, mask));
            }
        }
        for (position, mask) in &mut doubtful {
            for lane in lanes_of(*mask) {
                let stage = stages[*position][lane];
                let is_fed = || links.producers(*position).iter().any(|&at| stages[at as usize][lane] != stage);
                let fate = &mut fates[stage.index() / 2][lane];
                fate.add(ties.droppable_as(*position, is_fed));
                *mask &= !(Mask::from(*fate == Fate::KEPT) << lane);
            }
        }
        for (position, mask) in doubtful {
            for lane in lanes_of(mask).filter(|&lane| fates[stages[position][lane].index() / 2][lane].is_dropped()) {
                self.taken[position] &= !(1 << lane);
                self.figures[lane].supported_nodes -= 1;
            }
        }
        let count = |counts: [u32; LANES], row: &[Fate; LANES]| {
            from_fn(|lane| counts[lane] + u32::from(row[lane].is_dropped()))
        };
        let dropped = fates.iter().fold([0; LANES], count);
        self.figures.iter_mut().zip(dropped).for_each(|(figures, dropped)| figures.partitions -= dropped);
    }
}
