//! What removing each cause of fallback, by itself, would do to the partitions and to the work.
//!
//! Only the first round of partitioning is done again. The nodes of a function body count there as the node that they
//! replaced, so removing its cause frees the whole body, and the partitions that later rounds made of it go.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::flat_graph::FlatGraph;
use super::lanes::{Division, LANES, Mask};
use super::partition::{Figures, ON_CPU, Partitions};
use super::screening::{Cause, Screening};
use super::workload::{Part, Workload};

/// The effect of removing a cause is worked out for at most this many, so that time stays linear in a model's size.
const MAX_WHAT_IFS: usize = 255;

/// By position: the lanes that support the node. Lane 0 is as things are, and each next one is as if its cause in
/// `removed` were gone. Any further lane supports nothing.
pub(super) fn masks(screening: &Screening, removed: &[u32]) -> Vec<Mask> {
    let all = Mask::MAX >> (LANES - 1 - removed.len());
    // Each lane finds out for itself which partitions are dropped.
    let lanes_without = |cause: &Cause| if matches!(cause, Cause::Dropped(_)) { all } else { 0 };
    let mut frees: SmallVec<[_; 64]> = screening.causes.iter().map(lanes_without).collect();
    (1..).zip(removed).for_each(|(lane, &cause)| frees[cause as usize] |= 1 << lane);
    // A node is supported in a lane if that lane removes every cause it has.
    let mask = |causes: &[u32]| causes.iter().fold(all, |mask, &cause| mask & frees[cause as usize]);
    let by_set: SmallVec<[_; 256]> = screening.sets().map(mask).collect();
    let by_set = by_set.as_slice();
    screening.blamed().iter().map(|&set| by_set[set as usize]).collect()
}

/// By position: the stages of the first round as it is.
pub(super) fn first_round(flat: &FlatGraph, screening: &Screening) -> Vec<u32> {
    Division::new(&flat.links, masks(screening, &[]), &screening.ties).stages
}

/// The counts and the work that one choice of nodes comes to.
pub(super) type Effect = (Figures, Part);

/// The partitions and the effect as they are, and the effect without each cause.
///
/// `settled` is the partitions, if they took several rounds.
pub(super) fn effects(
    flat: &FlatGraph,
    workload: &Workload,
    (screening, nodes_by_set): (&Screening, &[u32]),
    settled: Option<Partitions>,
) -> (Partitions, Effect, Vec<Option<Effect>>) {
    let mut sole_cause_of = SmallVec::<[u32; 64]>::from_elem(0, screening.causes.len());
    for (causes, nodes) in screening.sets().zip(nodes_by_set) {
        if let [cause] = causes {
            sole_cause_of[*cause as usize] += nodes;
        }
    }
    let freeing = (0..).zip(&sole_cause_of).filter(|pair| *pair.1 > 0);
    let mut freeing: SmallVec<[u32; 64]> = freeing.map(|pair| pair.0).collect();
    if freeing.len() > MAX_WHAT_IFS {
        freeing.sort_unstable_by_key(|&cause| (Reverse(sole_cause_of[cause as usize]), cause));
        freeing.truncate(MAX_WHAT_IFS);
    }

    let pass = |removed| (removed, Division::new(&flat.links, masks(screening, removed), &screening.ties));
    let mut trials = freeing.chunks(LANES - 1);
    let first_pass = pass(trials.next().unwrap_or_default());
    let spared = settled.as_ref().map(|partitions| later_rounds_spared(screening, partitions)).unwrap_or_default();
    let partitions = settled.unwrap_or_else(|| Partitions::of(&flat.links, &first_pass.1.stages, &screening.ties));
    let (mut now, mut effects) = ((partitions.figures(), Part::default()), vec![None; sole_cause_of.len()]);
    for (removed, Division { figures, mut taken, .. }) in std::iter::once(first_pass).chain(trials.map(pass)) {
        // A node that is taken now is taken in every lane, and the lane that removes nothing has no others.
        for (mask, &slot) in taken.iter_mut().zip(&partitions.slots) {
            *mask = if slot == ON_CPU { *mask & !1 } else { Mask::MAX };
        }
        let parts = workload.divide(&taken);
        now.1 = parts[0];
        for (lane, &cause) in (1..).zip(removed) {
            // What later rounds added stays, but for what the first round now takes instead.
            let (nodes, partitions) = spared.get(cause as usize).copied().unwrap_or_default();
            let then = figures[lane].with_later_rounds(now.0, figures[0].plus(nodes, partitions));
            effects[cause as usize] = Some((then, parts[lane]));
        }
    }
    effects.iter_mut().zip(&sole_cause_of).filter(|cause| *cause.1 == 0).for_each(|(effect, _)| *effect = Some(now));
    (partitions, now, effects)
}

/// By cause: the nodes and partitions that were taken in a later round for that cause alone.
fn later_rounds_spared(screening: &Screening, partitions: &Partitions) -> Vec<(u32, u32)> {
    let mut spared = vec![(0, 0); screening.causes.len()];
    // By slot: the sole cause of its first node, and how many of its nodes have it.
    let mut shares = vec![None; partitions.sizes.len()];
    for (&set, &slot) in screening.blamed().iter().zip(&partitions.slots).filter(|node| *node.1 != ON_CPU) {
        if let &[cause] = screening.set(set) {
            spared[cause as usize].0 += 1;
            let (first, nodes) = shares[slot as usize].get_or_insert((cause, 0));
            *nodes += u32::from(*first == cause);
        }
    }
    for (share, &size) in shares.into_iter().zip(&partitions.sizes) {
        if let Some((cause, _)) = share.filter(|share| share.1 == size) {
            spared[cause as usize].1 += 1;
        }
    }
    spared
}
