//! What removing each cause of fallback, by itself, would do to the partitions.
//!
//! Only the first round of partitioning is done again. The nodes of a function body count there as the node that they
//! replaced, so removing its cause frees the whole body, and the partitions that later rounds made of it go.

use std::cmp::Reverse;

use super::flat_graph::FlatGraph;
use super::partition::{Figures, LANES, ON_CPU, Partitions, Stages};
use super::screen::{Cause, Screening};

/// The effect of removing a cause is worked out for at most this many, so that time stays linear in a model's size.
const MAX_WHAT_IFS: usize = 255;

/// By position: the lanes that support the node, where each lane is as if its cause in `removed`, if any, were gone.
pub(super) fn masks(flat: &FlatGraph, screening: &Screening, removed: &[Option<u32>]) -> Vec<u8> {
    // Each lane finds out for itself which partitions are dropped.
    let lanes_without = |cause: &Cause| if matches!(cause, Cause::Dropped(_)) { u8::MAX } else { 0 };
    let mut frees: Vec<_> = screening.causes.iter().map(lanes_without).collect();
    for (lane, cause) in removed.iter().enumerate() {
        cause.inspect(|&cause| frees[cause as usize] |= 1 << lane);
    }
    // A node is supported in a lane if that lane removes every cause it has.
    let mask = |causes: &[u32]| causes.iter().fold(u8::MAX, |mask, &cause| mask & frees[cause as usize]);
    (0..flat.nodes.len()).map(|position| mask(screening.blamed(position))).collect()
}

/// The first round, as if the causes in `removed` were gone.
pub(super) fn stages<'l>(flat: &'l FlatGraph, screening: &Screening, removed: &[Option<u32>]) -> Stages<'l> {
    Stages::new(&flat.links, &masks(flat, screening, removed), &screening.ties)
}

/// The partitions as they are, and the figures without each cause. `settled` is the former, if it took several rounds.
pub(super) fn effects(
    flat: &FlatGraph,
    screening: &Screening,
    settled: Option<Partitions>,
) -> (Partitions, Vec<Option<Figures>>) {
    let mut sole_cause_of = vec![0_u32; screening.causes.len()];
    for position in 0..flat.nodes.len() {
        if let [cause] = screening.blamed(position) {
            sole_cause_of[*cause as usize] += 1;
        }
    }
    let mut freeing: Vec<u32> = (0..).zip(&sole_cause_of).filter(|pair| *pair.1 > 0).map(|pair| pair.0).collect();
    freeing.sort_by_key(|&cause| Reverse(sole_cause_of[cause as usize]));
    // The first lane of the first pass removes nothing, and so gives the first round as it is.
    let trials: Vec<_> = [None].into_iter().chain(freeing.into_iter().take(MAX_WHAT_IFS).map(Some)).collect();

    let mut lanes = stages(flat, screening, &trials[..trials.len().min(LANES)]);
    let first_round = lanes.partitions(0, &screening.ties);
    let before = first_round.figures(&flat.links);
    let accepted = before.supported_nodes + first_round.dropped.len() as u32;
    let spared = settled.as_ref().map(|partitions| later_rounds_spared(screening, partitions)).unwrap_or_default();
    let partitions = settled.unwrap_or(first_round);
    let now = partitions.figures(&flat.links);
    let mut effects: Vec<_> = sole_cause_of.iter().map(|&nodes| (nodes == 0).then_some(now)).collect();
    for (pass, removed) in trials.chunks(LANES).enumerate() {
        if pass > 0 {
            lanes = stages(flat, screening, removed);
        }
        for (lane, cause) in removed.iter().enumerate().filter_map(|(lane, cause)| Some((lane, (*cause)? as usize))) {
            let then = lanes.figures(lane, accepted + sole_cause_of[cause], &screening.ties);
            // What later rounds added stays, but for what the first round now takes instead.
            let (nodes, partitions) = spared.get(cause).copied().unwrap_or_default();
            effects[cause] = Some(then.with_later_rounds(now, before.plus(nodes, partitions)));
        }
    }
    (partitions, effects)
}

/// By cause: the nodes and partitions that were taken in a later round for that cause alone.
fn later_rounds_spared(screening: &Screening, partitions: &Partitions) -> Vec<(u32, u32)> {
    let mut spared = vec![(0, 0); screening.causes.len()];
    // By slot: the sole cause of its first node, and how many of its nodes have it.
    let mut shares = vec![None; partitions.sizes.len()];
    for (position, &slot) in partitions.slots.iter().enumerate().filter(|node| *node.1 != ON_CPU) {
        if let &[cause] = screening.blamed(position) {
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
