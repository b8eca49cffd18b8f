//! Parts of a graph that are cast to `float16` and back, but run in `float`.
//!
//! The runtime puts Casts around each `float16` node that has no CPU kernel. Where the model's own Casts enclose a group
//! of such nodes, the two kinds cancel, and the group is left in `float`. Any other group is left as it is here.

use rustc_hash::FxHashSet;

use super::Trace;
use super::casts::NAME;
use crate::catalog::{Architecture, Op};
use crate::ir::{ElemType, Model, NodeId, Type, Use, ValueId};

pub(super) fn is_narrowing(model: &Model, node: NodeId) -> bool {
    model[node].op == Op::Cast
        && model[node].output(0).is_some_and(|output| is_half(model, output))
        && model.input(node, 0).and_then(|input| model.elem(input)) == Some(ElemType::Float)
}

pub(super) fn widen_enclosed(model: &mut Model, architecture: Architecture, trace: &mut Trace) {
    let casts = model.all_nodes().filter(|&node| is_narrowing(model, node));
    let entries: Vec<_> = casts.flat_map(|cast| model[cast].results()).flat_map(|value| model.uses(value)).collect();
    let mut seen = FxHashSet::default();
    for entry in entries {
        if model[entry.node].alive
            && lacks_kernel(model, entry.node, architecture)
            && seen.insert(entry.node)
            && let Some(group) = enclosed_group(model, entry.node, architecture, &mut seen)
        {
            group.into_iter().for_each(|node| widen(model, node));
            trace.fire(NAME);
        }
    }
}

fn is_half(model: &Model, value: ValueId) -> bool {
    model.elem(value) == Some(ElemType::Float16)
}

fn lacks_kernel(model: &Model, node: NodeId, architecture: Architecture) -> bool {
    !matches!(model[node].op, Op::Cast | Op::Custom)
        && !model[node].nests
        && !model.is_loaded_by(model.releases_with_kernel(node, architecture))
}

/// The nodes that give a node its `float16` inputs or take its `float16` outputs. `None` stands for any other source, and
/// for a use outside its graph.
fn neighbours(model: &Model, node: NodeId) -> impl Iterator<Item = Option<NodeId>> {
    let is_here = move |&other: &NodeId| model[other].graph == model[node].graph;
    let sources = model.operands(node).filter(|&value| is_half(model, value)).map(|value| model[value].producer);
    let readers = model[node].results().filter(|&value| is_half(model, value)).flat_map(|value| {
        model.uses(value).map(|at| Some(at.node)).chain(model[value].is_graph_output().then_some(None))
    });
    sources.chain(readers).map(move |other| other.filter(is_here))
}

/// The nodes that run in `float` along with `first`, if only Casts from `float` feed them and only Casts read them.
fn enclosed_group(
    model: &Model,
    first: NodeId,
    architecture: Architecture,
    seen: &mut FxHashSet<NodeId>,
) -> Option<Vec<NodeId>> {
    let lacks = |node: NodeId| lacks_kernel(model, node, architecture);
    // A lone node that has a kernel is not worth two Casts.
    let is_lone = |node: NodeId| neighbours(model, node).all(|other| other.is_some_and(lacks));
    let (mut group, mut next, mut is_enclosed) = (vec![first], 0, true);
    while let Some(&node) = group.get(next) {
        next += 1;
        for other in neighbours(model, node) {
            match other {
                Some(cast) if model[cast].op == Op::Cast => {
                    is_enclosed &= is_narrowing(model, cast) || model.source(cast, 0) == Some(node);
                }
                Some(other) if seen.contains(&other) => {}
                Some(other) if lacks(other) || is_lone(other) => {
                    seen.insert(other);
                    group.push(other);
                }
                _ => is_enclosed = false,
            }
        }
    }
    is_enclosed.then_some(group)
}

fn widen(model: &mut Model, node: NodeId) {
    for index in 0..model.inputs(node).len() {
        if let Some(cast) = model.source(node, index).filter(|&source| is_narrowing(model, source))
            && let Some(wide) = model.input(cast, 0)
        {
            model.set_input(node, index, wide);
            if !model[cast].results().any(|value| model[value].is_used()) {
                model.remove_node(cast);
            }
        }
    }
    for value in model[node].results().filter(|&value| is_half(model, value)).collect::<Vec<_>>() {
        model.set_type(value, Type::Tensor(Some(ElemType::Float), model.shape(value)));
        for Use { node: cast, .. } in model.uses(value).filter(|at| model[at.node].op == Op::Cast).collect::<Vec<_>>() {
            let is_redundant =
                |&result: &ValueId| model.elem(result) == Some(ElemType::Float) && !model[result].is_graph_output();
            if let Some(result) = model[cast].output(0).filter(is_redundant) {
                model.remove_node(cast);
                model.replace_uses(result, value);
            }
        }
    }
}
