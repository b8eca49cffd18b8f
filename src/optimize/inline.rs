//! What the runtime does to a model at every level: Constant nodes become initializers, and functions are inlined.

use super::bodies;
use crate::catalog::{Op, Registry};
use crate::infer::{self, InferenceMode};
use crate::ir::{Format, GraphId, Model, NodeId};
use crate::load::{MAX_DEPTH, MAX_INLINED_NODES};

/// Gives the graph that the runtime's rewrites start from, with the shapes that it knows.
///
/// Only in a model with functions of its own does the runtime [`expand`] operators this early.
pub(crate) fn prepare(model: &mut Model) {
    prepare_for(model, Registry::x86(model.release()));
}

/// [`prepare`], for a build with other kernels.
pub(crate) fn prepare_for(model: &mut Model, registry: Registry) {
    let calls_functions = flatten(model, GraphId::MAIN);
    model.settle_all();
    infer::run(model, InferenceMode::Runtime);
    if calls_functions {
        expand(model, InferenceMode::Runtime, registry);
    }
}

/// Replaces each node that has no CPU kernel by its operator's function body, if there is one.
///
/// The runtime does this after the BASIC rewrites, and before it tries casting a `float16` node to `float`. The model
/// must be settled and inferred, and is left so. A node that was replaced is dead, and keeps its `body`.
pub(crate) fn expand(model: &mut Model, mode: InferenceMode, registry: Registry) {
    let size_limit = model.node_limit() + MAX_INLINED_NODES;
    let mut checked = 0;
    // A body may hold operators that have no kernel either.
    for _ in 0..MAX_DEPTH {
        let candidates: Vec<NodeId> = expandable(model, registry).filter(|node| node.index() >= checked).collect();
        checked = model.node_limit();
        if inline(model, &candidates, mode, size_limit).is_empty() {
            break;
        }
    }
}

/// One round of [`expand`], for these nodes, while the model is below `size_limit`.
///
/// Returns each node that was replaced, with the index of its body's first node. A body's nodes follow one another.
pub(crate) fn inline(
    model: &mut Model,
    nodes: &[NodeId],
    mode: InferenceMode,
    size_limit: usize,
) -> Vec<(NodeId, usize)> {
    let mut replaced = Vec::new();
    for &node in nodes {
        let first = model.node_limit();
        if first < size_limit && bodies::attach(model, node) {
            replaced.push((node, first));
        }
    }
    if !replaced.is_empty() {
        flatten(model, GraphId::MAIN);
        model.settle_all();
        infer::run(model, mode);
    }
    replaced
}

/// The nodes that [`expand`] tries to replace. An ORT-format model has none.
pub(crate) fn expandable(model: &Model, registry: Registry) -> impl Iterator<Item = NodeId> {
    let has_body: Vec<_> = model.operators().iter().map(|operator| bodies::exists(operator)).collect();
    let nodes = (model.format == Format::Onnx && has_body.contains(&true)).then(|| model.all_nodes());
    let lacks_kernel =
        move |&node: &NodeId| !model.is_loaded_by(model.releases_with_kernel(node, registry.architecture));
    let mut found = Vec::new();
    nodes.into_iter().flatten().for_each(|node| found.extend(has_body[model[node].operator.index].then_some(node)));
    found.into_iter().filter(lacks_kernel)
}

/// Removes the Constant nodes of a graph and of all that it nests, and splices in each function body.
/// Returns whether there was any body.
fn flatten(model: &mut Model, graph: GraphId) -> bool {
    let mut spliced = false;
    // Splicing appends to the graph's nodes, so a body's own calls and constants get their turn.
    let mut next = 0;
    while let Some(&id) = model[graph].nodes().get(next) {
        next += 1;
        let node = &model[id];
        if !node.alive {
            continue;
        } else if let Some(body) = node.body {
            model.splice(id, body);
            spliced = true;
        } else if node.nests {
            node.subgraphs().for_each(|subgraph| spliced |= flatten(model, subgraph));
        } else if let (Op::Constant, Some(output)) = (node.op, node.output(0))
            && let Some(data) = model[output].data
        {
            model.remove_node(id);
            model.make_constant(output, data);
        }
    }
    spliced
}
