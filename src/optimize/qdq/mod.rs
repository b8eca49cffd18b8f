//! The runtime's BASIC passes over quantised graphs.
//!
//! Providers take a quantised operator as one *unit*: a DequantizeLinear (DQ) on each input, the float operator, and a
//! QuantizeLinear (Q) on its output. These passes complete such units, so they mostly add nodes.

mod double_pairs;
mod propagate;
mod scheme;
#[cfg(test)]
mod tests;
mod unique;
mod weights;
mod where_constant;

pub(super) use double_pairs::{limits, remove_double_pairs};
pub(super) use propagate::propagate;
pub(super) use scheme::{Granularity, Scheme};
pub(super) use unique::unique_dequantize;
pub(super) use weights::quantize_weights;
pub(super) use where_constant::dequantize_where;

use crate::catalog::Op;
use crate::ir::{GraphId, Model, NodeId, ValueId};

const QUANTIZE: [Op; 2] = [Op::QuantizeLinear, Op::MsQuantizeLinear];
pub(super) const DEQUANTIZE: [Op; 2] = [Op::DequantizeLinear, Op::MsDequantizeLinear];

pub(super) fn is_quantize(op: Op) -> bool {
    QUANTIZE.contains(&op)
}

pub(super) fn is_dequantize(op: Op) -> bool {
    DEQUANTIZE.contains(&op)
}

/// The DQ node that computes one of a node's inputs.
pub(super) fn dequantize_before(model: &Model, node: NodeId, input: usize) -> Option<NodeId> {
    model.source(node, input).filter(|&source| is_dequantize(model[source].op))
}

/// The graph's nodes of the wanted operators. None, and at no cost, in a model that is not quantised.
fn nodes_of(model: &Model, graph: GraphId, wanted: impl Fn(Op) -> bool) -> Vec<NodeId> {
    if !model.may_have(&QUANTIZE) && !model.may_have(&DEQUANTIZE) {
        return Vec::new();
    }
    model[graph].nodes().iter().copied().filter(|&node| wanted(model[node].op)).collect()
}

/// The one node that reads a node's first output, which may be a graph output as well.
fn only_reader(model: &Model, node: NodeId) -> Option<NodeId> {
    let output = model[node].output(0).filter(|&output| model[output].use_count() == 1)?;
    model.uses(output).map(|only| only.node).find(|&reader| model[reader].graph == model[node].graph)
}

/// Whether a value has no axes, or one of size 1.
fn is_single(model: &Model, value: ValueId) -> bool {
    model[value].ty.rank().is_some_and(|rank| rank <= 1) && model[value].ty.element_count() == Some(1)
}
