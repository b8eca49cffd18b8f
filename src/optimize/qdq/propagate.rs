//! Carries quantisation across operators that only move or select numbers, making each a unit of its own.
//!
//! `Reshape → Q` becomes `Q → DQ → Reshape → Q`, and `DQ → Reshape` becomes `DQ → Reshape → Q → DQ`.

use super::unique::copy_for_readers;
use super::{Scheme, dequantize_before, is_dequantize, is_quantize, nodes_of};
use crate::catalog::{Op, Releases};
use crate::ir::{GraphId, Model, NodeId, Role, Use, ValueId};
use crate::optimize::history::{self, given};
use crate::optimize::{Trace, names};

pub(in crate::optimize) fn propagate(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    let nodes = nodes_of(model, graph, |op| is_quantize(op) || is_dequantize(op));
    for &node in &nodes {
        if is_quantize(model[node].op) {
            backward(model, node, trace);
        }
    }
    for &node in &nodes {
        if is_dequantize(model[node].op) {
            forward(model, node, trace);
        }
    }
}

fn keeps_numbers(model: &Model, node: NodeId) -> bool {
    match model[node].op {
        Op::MaxPool => model[node].since() >= 12,
        Op::Reshape => model[node].since() >= 5,
        op => matches!(op, Op::Transpose | Op::Squeeze | Op::Unsqueeze | Op::Slice),
    }
}

/// The releases that carry quantisation across a node that [`keeps_numbers`].
fn crossing(model: &Model, node: NodeId) -> Releases {
    match model[node].op {
        Op::Slice => history::PROPAGATION_WITH_FORKS,
        Op::MaxPool => history::listing(model, 21),
        _ => history::listing(model, 22) & given(model.opset() > 20, history::PROPAGATION_WITH_FORKS),
    }
}

/// A node's first input, if it is a graph input, or is computed for this node alone.
fn private_input(model: &Model, node: NodeId) -> Option<ValueId> {
    let value = model.input(node, 0).filter(|&value| model[value].graph == model[node].graph)?;
    let is_input = matches!(model[value].role, Role::Input | Role::DefaultedInput);
    (is_input || (model[value].producer.is_some() && model.sole_use(value).is_some())).then_some(value)
}

fn backward(model: &mut Model, quantize: NodeId, trace: &mut Trace) -> Option<()> {
    let mover = |model: &Model, value: ValueId| model[value].producer.filter(|&node| keeps_numbers(model, node));
    let mut node = mover(model, private_input(model, quantize)?)?;
    let scheme = Scheme::constant(model, quantize)?;
    while dequantize_before(model, node, 0).is_none() {
        let value = private_input(model, node).filter(|_| model.is_loaded_by(crossing(model, node)))?;
        scheme.insert_before(model, Use { node, input: 0 }, value);
        trace.fire(names::QDQ_PROPAGATION);
        node = mover(model, value)?;
    }
    Some(())
}

fn forward(model: &mut Model, dequantize: NodeId, trace: &mut Trace) -> Option<()> {
    let first = model.sole_use(model[dequantize].output(0)?).filter(|at| keeps_numbers(model, at.node))?;
    let scheme = Scheme::constant(model, dequantize)?;
    let by_source = given(model[model.input(dequantize, 0)?].constant, history::PROPAGATION_FROM_CONSTANTS);
    let (mut next, mut pending) = (Some(first.node), Vec::new());
    while let Some(node) = next {
        if let Some(value) = model[node].output(0).filter(|&value| lacks_quantize(model, value))
            && let forks = model[value].use_count() + usize::from(model[value].is_graph_output()) > 1
            && model.is_loaded_by(by_source & crossing(model, node) & given(forks, history::PROPAGATION_WITH_FORKS))
        {
            pending.extend(model.uses(value).map(|at| at.node).filter(|&reader| keeps_numbers(model, reader)));
            let added = scheme.insert_after(model, value)?;
            copy_for_readers(model, added);
            trace.fire(names::QDQ_PROPAGATION);
        }
        next = pending.pop();
    }
    Some(())
}

/// The runtime cannot load a model in which a subgraph reads such a value, so there is nothing to follow there.
fn lacks_quantize(model: &Model, value: ValueId) -> bool {
    model[value].is_used() && !model.is_captured(value) && !model.uses(value).any(|at| is_quantize(model[at.node].op))
}
