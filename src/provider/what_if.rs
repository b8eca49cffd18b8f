//! What removing each cause of fallback, by itself, would do to the partitions and to the work.
//!
//! Only the first round of partitioning is done again. The nodes of a function body count there as the node that they
//! replaced, so removing its cause frees the whole body, and the partitions that later rounds made of it go.

use std::cmp::Reverse;

use super::flat_graph::FlatGraph;
use super::partition::{Figures, LANES, ON_CPU, Partitions, Stages};
use super::screening::{Cause, Screening};
use super::workload::{Part, Workload};

/// The effect of removing a cause is worked out for at most this many, so that time stays linear in a model's size.
const MAX_WHAT_IFS: usize = 255;

/// By position: the lanes that support the node, where each lane is as if its cause in `removed`, if any, were gone.
pub(super) fn masks(screening: &Screening, removed: &[Option<u32>]) -> Vec<u8> {
    // Each lane finds out for itself which partitions are dropped.
    let lanes_without = |cause: &Cause| if matches!(cause, Cause::Dropped(_)) { u8::MAX } else { 0 };
    let mut frees: Vec<_> = screening.causes.iter().map(lanes_without).collect();
    for (lane, cause) in removed.iter().enumerate() {
        cause.inspect(|&cause| frees[cause as usize] |= 1 << lane);
    }
    // A node is supported in a lane if that lane removes every cause it has.
    let mask = |causes: &[u32]| causes.iter().fold(u8::MAX, |mask, &cause| mask & frees[cause as usize]);
    let by_set: Vec<_> = screening.sets().map(mask).collect();
    screening.blamed().iter().map(|&set| by_set[set as usize]).collect()
}

/// The first round as it is, in lane 0.
pub(super) fn first_round<'l>(flat: &'l FlatGraph, screening: &Screening) -> Stages<'l> {
    Stages::new(&flat.links, masks(screening, &[None]), &screening.ties)
}

/// The counts and the work that one choice of nodes comes to.
pub(super) type Effect = (Figures, Part);

/// The partitions and the effect as they are, and the effect without each cause.
///
/// `settled` is the partitions, if they took several rounds.
pub(super) fn effects(
    flat: &FlatGraph,
    workload: &Workload,
    screening: &Screening,
    settled: Option<Partitions>,
) -> (Partitions, Effect, Vec<Option<Effect>>) {
    let mut sole_cause_of = vec![0_u32; screening.causes.len()];
    for (causes, nodes) in screening.sets().zip(screening.nodes_by_set()) {
        if let [cause] = causes {
            sole_cause_of[*cause as usize] += nodes;
        }
    }
    let mut freeing: Vec<u32> = (0..).zip(&sole_cause_of).filter(|pair| *pair.1 > 0).map(|pair| pair.0).collect();
    freeing.sort_by_key(|&cause| Reverse(sole_cause_of[cause as usize]));
    // The first lane of the first pass removes nothing, and so gives the first round as it is.
    let trials: Vec<_> = [None].into_iter().chain(freeing.into_iter().take(MAX_WHAT_IFS).map(Some)).collect();

    let pass_over = |removed| Stages::new(&flat.links, masks(screening, removed), &screening.ties);
    let first_pass = pass_over(&trials[..trials.len().min(LANES)]);
    let before = first_pass.figures(0);
    let spared = settled.as_ref().map(|partitions| later_rounds_spared(screening, partitions)).unwrap_or_default();
    let partitions = settled.unwrap_or_else(|| first_pass.partitions());
    let mut now = (partitions.figures(), Part::default());
    let (mut effects, mut first_pass) = (vec![None; sole_cause_of.len()], Some(first_pass));
    for (pass, removed) in trials.chunks(LANES).enumerate() {
        let lanes = first_pass.take().unwrap_or_else(|| pass_over(removed));
        let mut figures = [now.0; LANES];
        let causes = || removed.iter().enumerate().filter_map(|(lane, cause)| Some((lane, (*cause)? as usize)));
        for (lane, cause) in causes() {
            let then = lanes.figures(lane);
            // What later rounds added stays, but for what the first round now takes instead.
            let (nodes, partitions) = spared.get(cause).copied().unwrap_or_default();
            figures[lane] = then.with_later_rounds(now.0, before.plus(nodes, partitions));
        }
        // A node that is taken now is taken in every lane, and the lane that removes nothing has no others.
        let (mut taken, others) = (lanes.into_taken(&screening.ties), if pass == 0 { !1 } else { u8::MAX });
        for (mask, &slot) in taken.iter_mut().zip(&partitions.slots) {
            *mask = if slot == ON_CPU { *mask & others } else { u8::MAX };
        }
        let parts = workload.divide(&taken);
        causes().for_each(|(lane, cause)| effects[cause] = Some((figures[lane], parts[lane])));
        if pass == 0 {
            now.1 = parts[0];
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
