//! Points a warning's reader to a node by what the model's file has, also where a body or a rewrite made the node.

use std::iter::successors;

use crate::ir::{Model, NodeId, ValueId};
use crate::load::MAX_DEPTH;

/// How many values are followed in search of one that has a name.
const MAX_HOPS: usize = 256;

/// As [`Model::describe`], but never by a name that zooscan made up.
pub(crate) fn describe_as_written(model: &Model, node: NodeId) -> String {
    let output = model[node].results().next();
    let Some(output) = output.filter(|&output| model[node].name.is_empty() && model[output].name.is_empty()) else {
        return model.describe(node);
    };
    let op_type = model[node].operator.op_type;
    let origin = match outermost_call(model, node) {
        Some(call) if !model[call].name.is_empty() => {
            return format!("the {op_type} node in the body of {}", model.describe(call));
        }
        Some(call) => format!("in the body of {}", model[call].operator.op_type),
        None => "that an optimizer adds".to_owned(),
    };
    let place = next_named(model, output).map(|value| format!(" on the way to \"{}\"", model[value].name));
    format!("the {op_type} node {origin}{}", place.unwrap_or_default())
}

/// The node of the file whose body, or a body within that, brought `node` in.
fn outermost_call(model: &Model, node: NodeId) -> Option<NodeId> {
    // An inlined call stays in the arena, dead, and its body still lists the nodes that replaced it.
    let holder = |&inner: &NodeId| {
        let holds = |&call: &NodeId| model[call].body.is_some_and(|body| model[body].nodes().contains(&inner));
        (0..model.node_limit()).map(NodeId::at).find(holds).or(model[model[inner].graph].parent)
    };
    successors(holder(&node), holder).take(MAX_DEPTH).filter(|&holder| model[holder].body.is_some()).last()
}

/// A value with a name that is computed from `value`.
fn next_named(model: &Model, value: ValueId) -> Option<ValueId> {
    let next = |&value: &ValueId| {
        let reader = model.uses(value).next().map(|reader| reader.node).or(model[model[value].graph].parent)?;
        model[reader].results().next()
    };
    successors(Some(value), next).take(MAX_HOPS).find(|&value| !model[value].name.is_empty())
}
