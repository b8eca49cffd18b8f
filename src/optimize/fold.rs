//! Constant folding. Small results are evaluated; any other becomes a constant of known type whose bytes are never made.

use smallvec::SmallVec;

use super::Trace;
use super::edit::remove_with_dead_sources;
use super::history::{self, given};
use super::pattern::{require, sole_reader};
use super::qdq::{is_dequantize, is_quantize};
use crate::catalog::{Domain, Op, Registry, Releases};
use crate::infer::{self, InferenceMode};
use crate::ir::{Data, Dim, GraphId, Ints, Model, NodeId, Tensor, Type};

pub(super) const NAME: &str = "ConstantFolding";
/// The runtime leaves a node whose result would be larger, but see [`history::FOLDS_ANY_SIZE`].
const MAX_RESULT_BYTES: usize = 1 << 30;

/// Infers each node as it comes to it, so that one pass carries a constant through the whole graph.
pub(super) fn run(model: &mut Model, graph: GraphId, mode: InferenceMode, registry: Registry, trace: &mut Trace) {
    for index in 0..model[graph].nodes().len() {
        let node = model[graph].nodes()[index];
        if !model[node].alive {
            continue;
        }
        let folded = if model[node].nests {
            fold_nested(model, node, mode, registry, trace)
        } else if model[node].op == Op::Shape {
            fold_shape(model, node)
        } else {
            is_foldable(model, node) && fold(model, node, registry)
        };
        if folded {
            trace.fire(NAME);
        } else if model[node].stale {
            infer::node(model, node, mode);
        }
    }
}

/// The releases that trust the operator to give equal results for equal inputs.
pub(super) fn trusting(op: Op) -> Releases {
    use Op::*;
    match op {
        RandomUniform | RandomNormal | RandomUniformLike | RandomNormalLike | Multinomial => Releases::NONE,
        Dropout => history::DROPOUT_IS_DETERMINISTIC,
        MsQuantizeLinear | MsDequantizeLinear => Releases::ALL,
        _ => given(op.domain() != Some(Domain::Onnx), Releases::NONE),
    }
}

fn is_foldable(model: &Model, node: NodeId) -> bool {
    model.operands(node).all(|input| model[input].constant)
        && (!is_dequantize(model[node].op) || opens_foldable_unit(model, node))
        && is_bound_to_fail(model, node) != Some(true)
        && model
            .is_loaded_by(trusting(model[node].op) & given(!is_size_foreseeable(model, node), history::FOLDS_ANY_SIZE))
}

/// Faults that shape inference lets pass. The kernel reports them, and the node stays.
pub(crate) fn is_bound_to_fail(model: &Model, node: NodeId) -> Option<bool> {
    let data = model[model.input(node, 0)?].ty;
    match model[node].op {
        Op::Gather => {
            let size = data.shape()?[infer::position(model[node].int("axis").unwrap_or(0), data.rank()?)?].known()?;
            let indices = model.int_elements(model.input(node, 1)?)?;
            Some(indices.iter().filter_map(|index| index.known()).any(|index| index >= size || index < -size))
        }
        Op::Reshape => {
            let sizes = model.int_elements(model.input(node, 1)?)?;
            let times = |count: usize, size: &Dim| count.checked_mul(size.known().filter(|&size| size > 0)? as usize);
            Some(sizes.iter().try_fold(1, times)? != data.element_count()?)
        }
        _ => None,
    }
}

/// Whether the runtime can tell the result's size beforehand.
///
/// A size that is unknown here may only hang on elements that were not evaluated, so the operator decides.
fn is_size_foreseeable(model: &Model, node: NodeId) -> bool {
    match model[node].op {
        Op::NonZero | Op::Compress | Op::NonMaxSuppression | Op::StringSplit => false,
        // ONNX gave these no shape inference at first, so only a shape that the file declares will do.
        Op::GreaterOrEqual | Op::LessOrEqual if model[node].since() < 16 => {
            model[node].results().all(|value| model[value].ty.is_static())
        }
        _ => true,
    }
}

/// Quantised weights stay quantised, except in DequantizeLinear, a unary operator, QuantizeLinear: that folds whole.
fn opens_foldable_unit(model: &Model, dequantize: NodeId) -> bool {
    let is_unary = |&node: &NodeId| model.inputs(node).len() == 1 && model[node].outputs.len() == 1;
    let middle = sole_reader(model, dequantize).filter(is_unary);
    let is_quantised = |&node: &NodeId| sole_reader(model, node).is_some_and(|last| is_quantize(model[last].op));
    middle.filter(is_quantised).is_some_and(|node| model.is_loaded_by(trusting(model[node].op)))
}

fn fold(model: &mut Model, node: NodeId, registry: Registry) -> bool {
    let earlier: SmallVec<[Type; 2]> = model[node].results().map(|value| model[value].ty).collect();
    // The runtime really runs the node, so it learns whatever there is to know of the results.
    infer::node(model, node, InferenceMode::Full);
    let holding = |value| {
        let Some(bits) = model.elem(value).map(|elem| elem.bits().unwrap_or(0)) else { return Releases::NONE };
        let bytes = model[value].ty.element_count().unwrap_or(0).saturating_mul(bits) / 8;
        given(bytes > MAX_RESULT_BYTES, history::FOLDS_ANY_SIZE)
    };
    let running = model.releases_with_kernel(node, registry.architecture);
    if !model.is_loaded_by(model[node].results().map(holding).fold(running, |all, each| all & each)) {
        // It does not run the node after all, so it learns nothing.
        for (value, ty) in model[node].results().zip(earlier) {
            model[value].data = None;
            model.set_type(value, ty);
        }
        model.mark_stale(node);
        return false;
    }
    model.remove_node(node);
    for value in model[node].results() {
        // A constant's sizes never vary, even those that only its unread elements would tell.
        infer::fix_sizes(model, value);
        model.make_constant(value, model[value].data.unwrap_or(Data::Derived));
    }
    true
}

/// Shape needs no constant input, only one of static shape; all of it, even if it asks for a part.
fn fold_shape(model: &mut Model, node: NodeId) -> bool {
    let input = model.input(node, 0).filter(|&input| model[input].ty.is_static());
    let (Some(shape), Some(output)) = (input.and_then(|input| model.shape(input)), model[node].output(0)) else {
        return false;
    };
    let tensor = Tensor::of_ints(model.arena, shape[model[node].shape_range(shape.len())].iter().copied());
    remove_with_dead_sources(model, node);
    model.set_type(output, tensor.ty);
    model.make_constant(output, tensor.data);
    true
}

/// Folds inside the subgraphs, and replaces an If whose condition is constant by the branch that it takes.
fn fold_nested(model: &mut Model, node: NodeId, mode: InferenceMode, registry: Registry, trace: &mut Trace) -> bool {
    let Some(branch) = taken_branch(model, node) else {
        if model[node].stale {
            infer::node(model, node, mode);
        }
        for subgraph in model[node].subgraphs() {
            run(model, subgraph, mode, registry, trace);
            model.settle(subgraph);
        }
        return false;
    };
    run(model, branch, mode, registry, trace);
    // What was inferred for the If had to suit both branches.
    for (output, result) in model[node].outputs.iter().zip(model[branch].outputs().to_vec()) {
        if let Some(output) = output.filter(|_| model.shape(result).is_some()) {
            model.set_type(output, model[result].ty);
        }
    }
    model.splice(node, branch);
    true
}

fn taken_branch(model: &Model, node: NodeId) -> Option<GraphId> {
    let condition = model.input(node, 0).filter(|&input| model[node].op == Op::If && model[input].constant)?;
    let (then, otherwise) = (model[node].subgraph("then_branch")?, model[node].subgraph("else_branch")?);
    Some(match model.int_elements(condition) {
        _ if squeezes_unnamed_size(model, then, otherwise) == Some(true) => then,
        Some([Dim::Known(0)]) => otherwise,
        Some([Dim::Known(_)]) => then,
        // It hangs on a weight or on a size that nobody has named. The larger branch is the cautious guess.
        _ => std::cmp::max_by_key(otherwise, then, |&branch| model[branch].nodes().len()),
    })
}

/// PyTorch exports `squeeze(axis)` as "if the size is 1, Squeeze, else Identity". Its author expected a 1.
fn squeezes_unnamed_size(model: &Model, then: GraphId, otherwise: GraphId) -> Option<bool> {
    let (&[squeeze], &[identity]) = (model[then].nodes(), model[otherwise].nodes()) else { return None };
    require(model[squeeze].op == Op::Squeeze && model[identity].op == Op::Identity)?;
    let axes = model[squeeze].ints("axes").map(Ints::from).or_else(|| model.ints(model.input(squeeze, 1)?))?;
    let shape = model.shape(model.input(squeeze, 0)?)?;
    Some(matches!(shape[infer::position(*axes.first()?, shape.len())?], Dim::StaticUnknown(_)))
}
