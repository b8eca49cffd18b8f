//! Partitions that cannot be made, because the provider overlooked what the graphs of an If, Loop or Scan read.

use super::flat_graph::FlatGraph;
use crate::ir::NodeId;

/// A node of the main graph whose subgraphs read from a partition that would also need its result, were its own inputs
/// all that it depended on. Stages are those of [`super::partition`].
pub(super) fn overlooked(flat: &FlatGraph, is_supported: &dyn Fn(usize) -> bool) -> Option<NodeId> {
    let model = flat.model;
    // By position: the stage by inputs alone, the true stage, and the node that makes the two differ.
    let mut stages: Vec<(u32, u32, Option<NodeId>)> = Vec::with_capacity(flat.main_nodes());
    for (position, &node) in flat.nodes[..flat.main_nodes()].iter().enumerate() {
        let with_parity = |stage: u32| stage + ((stage ^ u32::from(is_supported(position))) & 1);
        let sources = model.operands(node).filter_map(|value| model[value].producer);
        let assumed = with_parity(sources.map(|source| stages[flat.position(source)].0).max().unwrap_or(0));
        let latest = flat.links.producers(position).iter().map(|&from| stages[from as usize]).max_by_key(|it| it.1);
        let (_, real, holder) = latest.unwrap_or_default();
        let real = with_parity(real);
        let holder = holder.or(Some(node)).filter(|_| real > assumed);
        if holder.is_some() && is_supported(position) {
            return holder;
        }
        stages.push((assumed, real, holder));
    }
    None
}
