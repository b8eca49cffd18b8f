//! What the runtime does to a model at every level: Constant nodes become initializers, and functions are inlined.

use crate::catalog::{Op, Release, kernels};
use crate::infer::{self, Knowledge};
use crate::ir::{Format, GraphId, Model, NodeId};
use crate::load::{MAX_DEPTH, MAX_INLINED_NODES};

/// Gives the graph that the runtime holds with optimisation turned off, with the shapes that it knows.
pub(crate) fn prepare(model: &mut Model) {
    let size_limit = model.node_limit() + MAX_INLINED_NODES;
    let mut checked = 0;
    // A standard operator's body may hold others that have no kernel either.
    for _ in 0..MAX_DEPTH {
        flatten(model, GraphId::MAIN);
        model.settle_all();
        infer::run(model, Knowledge::Runtime);
        let lacks_kernel = |&node: &NodeId| node.index() >= checked && !kernels::fits(model, node, Release::NEWEST);
        let candidates: Vec<NodeId> = model.all_nodes().filter(lacks_kernel).collect();
        checked = model.node_limit();
        for node in candidates {
            if model.format == Format::Onnx && model.node_limit() < size_limit {
                let _ = node;
            }
        }
        if model.node_limit() == checked {
            break;
        }
    }
}

/// Removes the Constant nodes of a graph and of all that it nests, and splices in each function body.
fn flatten(model: &mut Model, graph: GraphId) {
    // Splicing appends to the graph's nodes, so a body's own calls and constants get their turn.
    let mut next = 0;
    while let Some(&id) = model[graph].nodes().get(next) {
        next += 1;
        let node = &model[id];
        if !node.alive {
            continue;
        } else if let Some(body) = node.body {
            model.splice(id, body);
        } else if node.nests {
            node.subgraphs().for_each(|subgraph| flatten(model, subgraph));
        } else if let (Op::Constant, Some(output)) = (node.op, node.output(0))
            && let Some(data) = model[output].data
        {
            model.remove_node(id);
            model.make_constant(output, data);
        }
    }
}
