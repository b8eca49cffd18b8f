//! Shape nodes on tensors whose sizes have the same names all read the first such tensor, and so can be shared.

use rustc_hash::FxHashMap;

use super::order::runtime_order;
use super::{Trace, history};
use crate::catalog::Op;
use crate::ir::{Dim, GraphId, Model, NodeId, ValueId};

pub(super) fn merge(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    // Which tensor is first depends on the runtime's order, which is worth working out only if any are merged.
    if history::is_in_question(model, history::SHAPE_INPUT_MERGE)
        && model.may_have(&[Op::Shape])
        && moves(model, model[graph].nodes()).any(|(node, first)| has_effect(model, node, first))
        && model.is_loaded_by(history::SHAPE_INPUT_MERGE)
    {
        for (node, first) in moves(model, &runtime_order(model, graph)).collect::<Vec<_>>() {
            model.set_input(node, 0, first);
            trace.fire("ShapeInputMerge");
        }
    }
}

/// Each Shape among `nodes` that can read another tensor, and that tensor.
fn moves(model: &Model, nodes: &[NodeId]) -> impl Iterator<Item = (NodeId, ValueId)> {
    let mut first_of = FxHashMap::default();
    nodes.iter().filter(|&&node| model[node].op == Op::Shape).filter_map(move |&node| {
        let input = model.input(node, 0)?;
        let shape = model.shape(input).filter(|shape| shape.iter().all(|&size| size != Dim::Unknown))?;
        let first = *first_of.entry(shape).or_insert(input);
        (first != input).then_some((node, first))
    })
}

/// A static shape is folded anyway. But a node that only the Shape read then stays in the graph, unused.
fn has_effect(model: &Model, shape: NodeId, first: ValueId) -> bool {
    let is_only_measured = |value: ValueId| model[value].producer.is_some() && model.sole_use(value).is_some();
    !model[first].ty.is_static() || model.operands(shape).chain([first]).any(is_only_measured)
}
