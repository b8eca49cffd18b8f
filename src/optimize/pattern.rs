//! The questions that rewrites ask about a node's neighbours and constants.

use crate::catalog::Op;
use crate::ir::{Data, Model, NodeId, Tensor, ValueId};

/// A decision looks at no more readers of one value, side by side or in a row, so that it takes constant time.
pub(crate) const MAX_READERS: usize = 64;

/// The one node that reads a node's first output, if that is no graph output.
pub(super) fn sole_reader(model: &Model, node: NodeId) -> Option<NodeId> {
    model.sole_use(model[node].output(0)?).map(|only| only.node)
}

/// [`sole_reader`], if it reads the output as its first input. No two nodes have the same one, so chains never join.
pub(super) fn data_reader(model: &Model, node: NodeId) -> Option<NodeId> {
    model.sole_use(model[node].output(0)?).filter(|only| only.input == 0).map(|only| only.node)
}

/// [`sole_reader`], if it is an `op`.
pub(crate) fn followed_by(model: &Model, node: NodeId, op: Op) -> Option<NodeId> {
    sole_reader(model, node).filter(|&reader| model[reader].op == op)
}

/// The `op` node of the same graph that computes an input.
pub(super) fn fed_by(model: &Model, node: NodeId, input: usize, op: Op) -> Option<NodeId> {
    model.source(node, input).filter(|&source| model[source].op == op)
}

/// Whether every node that reads a value is an `op`.
pub(super) fn feeds_only(model: &Model, value: ValueId, op: Op) -> bool {
    model.uses(value).take(MAX_READERS).all(|reader| model[reader.node].op == op)
}

/// The input of a binary `node` that does not come from `source`.
pub(super) fn other_input(model: &Model, node: NodeId, source: NodeId) -> Option<ValueId> {
    let &[Some(a), Some(b)] = model.inputs(node) else { return None };
    Some(if model[a].producer == Some(source) { b } else { a })
}

pub(super) fn constant_input(model: &Model, node: NodeId, index: usize) -> Option<ValueId> {
    model.input(node, index).filter(|&input| model[input].constant)
}

/// The number in a constant of one element.
pub(super) fn constant_scalar(model: &Model, value: ValueId) -> Option<f64> {
    model[value].constant.then(|| model.scalar(value))?
}

/// A constant like `value` with other elements, which are never computed.
pub(super) fn derived_like<'a>(model: &Model<'a>, value: ValueId) -> Tensor<'a> {
    Tensor { ty: model[value].ty, data: Data::Derived }
}

/// Turns a condition into an early exit with `?`.
pub(super) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
