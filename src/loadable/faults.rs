//! Releases' own faults: sound models on which an optimizer fails. Each row names the runtime's source file, under
//! `onnxruntime/core/optimizer`, and `tests/external/loading.py` holds it against the wheels at both ends of its range.

use super::demands::fills_kernel;
use super::findings::Findings;
use super::norms::{Norm, next};
use super::table::{Row, Scene};
use crate::catalog::Op::*;
use crate::catalog::{Level, Releases};
use crate::infer::describe_as_written;
use crate::ir::{ElemType, GraphId, Ints, Model, NodeId, ValueId};
use crate::optimize;

/// From this opset on, LayerNormalization is ONNX's own, and releases from 1.20 on fuse it at BASIC.
const LAYER_NORM_OPSET: u32 = 17;
/// The runtime makes one constant of equal ones up to this many elements.
const MAX_SHARED_ELEMENTS: usize = 8;
/// How many readers of one value are looked at.
const MAX_READERS: usize = 64;

pub(super) const ROWS: &[Row] = &[
    // matmul_bn_fusion.cc
    Row {
        id: "fusion_matmul_batch_norm",
        ops: &[BatchNormalization],
        level: Level::Basic,
        cause: "is fused with a MatMul whose input is no matrix into a Gemm, which fails",
        failing: batch_norm_after_matmul,
    },
    // pad_fusion.cc
    Row {
        id: "fusion_pad_pool",
        ops: &[Pad],
        level: Level::Basic,
        cause: "is fused into a pool whose kernel is no larger than the pads, which fails",
        failing: pad_before_pool,
    },
    // transpose_optimization/onnx_transpose_optimization.cc
    Row {
        id: "transpose_negative_axis",
        ops: &[DequantizeLinear],
        level: Level::Basic,
        cause: "has a negative axis, on which the transpose optimizer fails or crashes",
        failing: transposed_weight,
    },
    // layer_norm_fusion.cc, LayerNormFusion
    Row {
        id: "fusion_cast_layer_norm",
        ops: &[Pow],
        level: Level::Basic,
        cause: CAST_LAYER_NORM,
        failing: |scene, pow| {
            cast_before_layer_norm(scene, pow)
                .filter(|_| scene.model.opset() >= LAYER_NORM_OPSET)
                .map(|_| Releases::since(20))
        },
    },
    Row {
        id: "fusion_cast_layer_norm",
        ops: &[Pow],
        level: Level::Extended,
        cause: CAST_LAYER_NORM,
        // From 1.18 on the fused node runs in float, if its input is float16.
        failing: |scene, pow| match cast_before_layer_norm(scene, pow)? {
            ElemType::Float16 => Some(Releases::between(17, 17)),
            _ => Some(Releases::since(17)),
        },
    },
    // layer_norm_fusion.cc, SimplifiedLayerNormFusion, when it runs again after fuse_initializers_transformer.cc
    Row {
        id: "fusion_float16_norms",
        ops: &[Pow],
        level: Level::All,
        cause: "is in a float16 norm that shares its exponent with another, on which SimplifiedLayerNormFusion fails",
        failing: norms_share_exponent,
    },
];

const CAST_LAYER_NORM: &str =
    "is in a layer norm that is fused with the Cast before it into a node of mixed types, which fails";

/// constant_folding.cc: up to 1.26 a kernel that fails while it folds stops the loading. Later ones leave the node.
pub(super) fn check_folding(optimized: &Model, findings: &mut Findings) {
    let fails = |&node: &NodeId| {
        matches!(optimized[node].op, Gather | Reshape)
            && optimized.operands(node).all(|input| optimized[input].constant)
            && optimize::is_bound_to_fail(optimized, node) == Some(true)
    };
    if let Some(node) = optimized.all_nodes().find(fails) {
        findings.refuse(Releases::between(17, 26), "folding", &|| {
            let node = describe_as_written(optimized, node);
            format!("{node} has constant inputs that do not fit, so folding it fails, from level basic on")
        });
    }
}

fn batch_norm_after_matmul(scene: &Scene, norm: NodeId) -> Option<Releases> {
    let model = scene.model;
    let only_source =
        |node: NodeId| model.source(node, 0).filter(|&source| next(model, source, model[node].op).is_some());
    let mut source = only_source(norm)?;
    while matches!(model[source].op, Reshape | Transpose) && model.opset() <= 20 {
        source = only_source(source)?;
    }
    let weights = model.input(source, 1).filter(|&weights| model[source].op == MatMul && model[weights].constant)?;
    let &[_, columns] = model.shape(weights)? else { return None };
    let fits = |input: ValueId| model[input].constant && model.shape(input) == Some(&[columns]);
    let is_fused = model.operands(norm).skip(1).all(fits) && model[norm].results().count() == 1;
    let data = model.input(source, 0)?;
    (is_fused && !model[data].constant && scene.rank(data)? != 2).then_some(Releases::between(17, 20))
}

fn pad_before_pool(&Scene { model, .. }: &Scene, id: NodeId) -> Option<Releases> {
    let (pad, pool) = (&model[id], &model[next(model, id, MaxPool).or_else(|| next(model, id, AveragePool))?]);
    let constant = |index| model.input(id, index).filter(|&input| model[input].constant);
    let pads: Ints = pad.ints("pads").map(<_>::into).or_else(|| model.ints(constant(1)?))?;
    let is_zero = match model.inputs(id).len() {
        1 | 2 => pad.float("value").is_none_or(|value| value == 0.0),
        3 => model.scalar(constant(2)?)?.to_bits() == 0,
        _ => false,
    };
    let ([0, 0, starts @ ..], [0, 0, ends @ ..]) = pads.split_at(pads.len() / 2) else { return None };
    let own = pool.ints("pads");
    let is_fused = is_zero
        && constant(0).is_none()
        && pad.string("mode").is_none_or(|mode| mode == b"constant")
        && pads.iter().all(|&size| size >= 0)
        && pool.outputs.len() == 1
        && pool.string("auto_pad").is_none_or(|kind| kind == b"NOTSET")
        && (pool.op == MaxPool
            || pool.flag("count_include_pad")
            || own.unwrap_or_default().iter().all(|&size| size == 0));
    let own_or_zeros = own.unwrap_or_default().iter().copied().chain(std::iter::repeat(0));
    let joined = starts.iter().chain(ends).zip(own_or_zeros).map(|(added, own)| added.saturating_add(own));
    let first = match (pool.op, own) {
        _ if model.opset() >= 21 => 25,
        (_, None) => 20,
        (MaxPool, _) => 17,
        _ => 19,
    };
    (is_fused && fills_kernel(joined, pool.ints("kernel_shape")?)).then_some(Releases::between(first, 31))
}

/// A Transpose of a quantised weight that has a scale for each channel.
fn transposed_weight(&Scene { model, .. }: &Scene, node: NodeId) -> Option<Releases> {
    let transpose = next(model, node, Transpose).filter(|_| model[node].int("axis").is_some_and(|axis| axis < 0))?;
    model[transpose].ints("perm").filter(|perm| !perm.is_sorted())?;
    let is_per_channel = model[model.input(node, 1)?].ty.element_count()? > 1;
    (is_per_channel && model.operands(node).all(|input| model[input].constant)).then_some(Releases::between(17, 19))
}

/// The type that is cast to float for a layer norm alone.
fn cast_before_layer_norm(&Scene { model, .. }: &Scene, pow: NodeId) -> Option<ElemType> {
    let (input, reads) = Norm::at(model, pow)?.layer_input?;
    let cast =
        model[input].producer.filter(|&cast| model[cast].op == Cast && (9..=19).contains(&model[cast].since()))?;
    let source = model.input(cast, 0).filter(|&source| !model[source].constant)?;
    // An equal Cast would be merged with this one, which would then have other readers.
    let has_twin =
        model.uses(source).take(MAX_READERS).any(|reader| reader.node != cast && model[reader.node].op == Cast);
    let is_private = model[input].use_count() == reads && !model[input].is_graph_output() && !has_twin;
    let is_fused = is_private && model[cast].graph == model[pow].graph && model.elem(input) == Some(ElemType::Float);
    model
        .elem(source)
        .filter(|&elem| is_fused && (elem.is_integral() || matches!(elem, ElemType::Float16 | ElemType::Double)))
}

/// The runtime casts each float16 node to float, folds the Casts of weights that have one reader, and then fuses again.
/// The shared exponent keeps its Cast, which the fusion does not expect.
fn norms_share_exponent(scene: &Scene, pow: NodeId) -> Option<Releases> {
    let model = scene.model;
    let is_float16 = |node: NodeId| model.operands(node).all(|input| model.elem(input) == Some(ElemType::Float16));
    let norms = is_float16(pow).then(|| {
        scene.float16_norms.get_or_init(|| {
            let pows = model[GraphId::MAIN].nodes().iter().filter(|&&node| model[node].op == Pow && is_float16(node));
            let is_left = |norm: &Norm| model.opset() < LAYER_NORM_OPSET || !norm.may_be_layer_norm(model);
            pows.filter_map(|&pow| Norm::at(model, pow)).filter(is_left).take(2).collect()
        })
    })?;
    let [first, second] = norms.as_slice() else { return None };
    (first.pow == pow).then_some(())?;
    let are_equal =
        |one: ValueId, other: ValueId| model[one].ty == model[other].ty && model.floats(one) == model.floats(other);
    let is_small = model[first.scale].ty.element_count()? <= MAX_SHARED_ELEMENTS;
    let has_own_scale = model[first.scale].use_count() == 1 && !(is_small && are_equal(first.scale, second.scale));
    let in_float = |&architecture: &_| Releases::between(23, 27) - model.releases_with_kernel(first.add, architecture);
    let releases = scene.architectures.iter().map(in_float).fold(Releases::NONE, |all, more| all | more);
    (has_own_scale && are_equal(first.exponent, second.exponent)).then_some(releases)
}
