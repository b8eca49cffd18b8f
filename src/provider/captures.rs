//! Partitions that cannot be made, because the provider miscounts what an If, Loop or Scan waits for.
//!
//! It counts the node's own inputs, but also ticks off the values that its subgraphs read. So the node is scheduled as soon
//! as enough of either are there, and what follows it may join a partition that it depends on.

use super::flat_graph::FlatGraph;
use crate::ir::NodeId;

/// A node's stage, in the terms of [`super::partition`].
#[derive(Clone, Copy, Default)]
struct Stage {
    /// As the provider works it out.
    assumed: u32,
    real: u32,
    /// Where the two differ, the If, Loop or Scan at which that began.
    holder: Option<NodeId>,
}

/// A node of the main graph because of which a supported node lands in too early a partition.
pub(super) fn overlooked(flat: &FlatGraph, is_supported: &dyn Fn(usize) -> bool) -> Option<NodeId> {
    let model = flat.model;
    let (mut stages, mut arrivals) = (Vec::<Stage>::with_capacity(flat.main_nodes()), Vec::new());
    for (position, &node) in flat.nodes[..flat.main_nodes()].iter().enumerate() {
        let with_parity = |stage: u32| stage + ((stage ^ u32::from(is_supported(position))) & 1);
        let producers = flat.links.producers(position).iter().map(|&producer| stages[producer as usize]);
        arrivals.clear();
        arrivals.extend(producers.clone().map(|stage| stage.assumed));
        arrivals.sort_unstable();
        arrivals.truncate(model.operands(node).filter(|&value| model[value].producer.is_some()).count());
        // A node that waits for nothing comes up just after the first nodes, and is put off if it reads from a supported one.
        let is_first =
            |&producer: &u32| is_supported(producer as usize) && flat.links.producers(producer as usize).is_empty();
        if arrivals.is_empty() && flat.links.producers(position).iter().any(is_first) {
            arrivals.push(1);
        }
        let latest = producers.max_by_key(|stage| stage.real).unwrap_or_default();
        let (assumed, real) = (with_parity(arrivals.last().copied().unwrap_or(0)), with_parity(latest.real));
        let holder = latest.holder.or(Some(node)).filter(|_| real > assumed);
        if holder.is_some() && is_supported(position) {
            return holder;
        }
        stages.push(Stage { assumed, real, holder });
    }
    None
}
