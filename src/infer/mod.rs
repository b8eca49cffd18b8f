//! Types, shapes and small constants.

use crate::ir::{Data, Model, NodeId};

/// How much inference may work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Knowledge {
    /// All that can be known: the values of small tensors, and of shapes, flow through the graph.
    Full,
    /// What ONNX Runtime knows when it resolves a graph, and no more.
    Runtime,
    /// As `Runtime`, in a model whose inputs' sizes may be [`crate::ir::Dim::Fixed`].
    FixedInputs,
}

/// Infers every stale node, in order, nested graphs included. The graphs must be settled.
pub(crate) fn run(_: &mut Model, _: Knowledge) {}

/// Infers one node whose inputs are up to date, and clears its `stale` flag.
pub(crate) fn node(_: &mut Model, _: NodeId, _: Knowledge) {}

/// The elements of a node's only output, if it is small and enough is known of the inputs.
pub(crate) fn evaluate<'a>(_: &Model<'a>, _: NodeId) -> Option<Data<'a>> {
    None
}
