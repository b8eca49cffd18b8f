//! What removing each cause of fallback, by itself, would do to the partitions.

use std::cmp::Reverse;

use super::Outcome;
use super::flat_graph::FlatGraph;
use super::partition::{LANES, Partitions, Stages};
use super::screen::Screening;

/// The effect of removing a cause is worked out for at most this many, so that time stays linear in a model's size.
const MAX_WHAT_IFS: usize = 255;

/// Partitions once for each of `removed`, as if that cause, if any, were gone.
pub(super) fn stages<'l>(flat: &'l FlatGraph, screening: &Screening, removed: &[Option<u32>]) -> Stages<'l> {
    let mut frees = vec![0_u8; screening.causes.len()];
    for (lane, cause) in removed.iter().enumerate() {
        cause.inspect(|&cause| frees[cause as usize] |= 1 << lane);
    }
    // A node is supported in a lane if that lane removes every cause it has.
    let mask = |causes: &[u32]| causes.iter().fold(u8::MAX, |mask, &cause| mask & frees[cause as usize]);
    let masks: Vec<_> = (0..flat.nodes.len()).map(|position| mask(screening.of(position))).collect();
    Stages::new(&flat.links, &masks)
}

/// The partitions as they are, and the outcome without each cause. `outcome` judges supported nodes and partitions.
pub(super) fn effects(
    flat: &FlatGraph,
    screening: &Screening,
    outcome: impl Fn(u32, u32) -> Outcome,
) -> (Partitions, Vec<Option<Outcome>>) {
    let mut sole_cause_of = vec![0_u32; screening.causes.len()];
    for position in 0..flat.nodes.len() {
        if let [cause] = screening.of(position) {
            sole_cause_of[*cause as usize] += 1;
        }
    }
    let mut freeing: Vec<u32> = (0..).zip(&sole_cause_of).filter(|pair| *pair.1 > 0).map(|pair| pair.0).collect();
    freeing.sort_by_key(|&cause| Reverse(sole_cause_of[cause as usize]));
    // The first lane of the first pass removes nothing, and so gives the partitions as they are.
    let trials: Vec<_> = [None].into_iter().chain(freeing.into_iter().take(MAX_WHAT_IFS).map(Some)).collect();

    let never_alone = &screening.never_alone;
    let mut lanes = stages(flat, screening, &trials[..trials.len().min(LANES)]);
    let partitions = lanes.partitions(0, never_alone);
    let accepted = partitions.kept().sum::<u32>() + partitions.dropped.len() as u32;
    let in_lane = |lanes: &Stages, lane, freed| {
        let (partitions, dropped) = lanes.count(lane, never_alone);
        outcome(accepted + freed - dropped, partitions)
    };
    let now = in_lane(&lanes, 0, 0);
    let mut effects: Vec<_> = sole_cause_of.iter().map(|&nodes| (nodes == 0).then_some(now)).collect();
    for (pass, removed) in trials.chunks(LANES).enumerate() {
        if pass > 0 {
            lanes = stages(flat, screening, removed);
        }
        for (lane, cause) in removed.iter().enumerate().filter_map(|(lane, cause)| Some((lane, (*cause)?))) {
            effects[cause as usize] = Some(in_lane(&lanes, lane, sole_cause_of[cause as usize]));
        }
    }
    (partitions, effects)
}
