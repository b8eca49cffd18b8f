//! Releases' own faults: sound models on which an optimizer fails. Each row names the runtime's source file, under
//! `onnxruntime/core/optimizer`, and `tests/external/loading.py` holds it against the wheels at both ends of its range.

use super::demands::fills_kernel;
use super::findings::Findings;
use super::norms::{LAYER_NORM_OPSET, Norm};
use super::scene::Scene;
use super::table::Row;
use super::weights::MAX_INLINE_BYTES;
use super::{float16, quantized};
use crate::catalog::Op::*;
use crate::catalog::{Architecture, Level, Releases};
use crate::infer::describe_as_written;
use crate::ir::{Data, ElemType, GraphId, Ints, Model, NodeId, Use, ValueId};
use crate::optimize::history::LAYER_NORM_WITH_ANY_EPSILON;
use crate::optimize::{self, MAX_READERS, followed_by};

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
    // constant_folding.cc, through InlineIfSubgraph in core/graph/graph.cc
    Row {
        id: "folding_branch_weight",
        ops: &[If],
        level: Level::Basic,
        cause: "is replaced by the branch that it takes, whose weights are lost on the way",
        failing: weight_in_folded_branch,
    },
    // transpose_optimization/onnx_transpose_optimization.cc
    Row {
        id: "transpose_negative_axis",
        ops: &[DequantizeLinear],
        level: Level::Basic,
        cause: "has a negative axis, on which the transpose optimizer fails or crashes",
        failing: quantized::transposed_weight,
    },
    Row {
        id: "transpose_without_zero_point",
        ops: &[DequantizeLinear],
        level: Level::Basic,
        cause: "takes int8 without a zero point and ends up before a Transpose, on which the transpose optimizer fails",
        failing: quantized::transposed_without_zero_point,
    },
    // qdq_transformer/weight_bias_quantization.cc
    Row {
        id: "quantize_bias",
        ops: &[Conv, ConvTranspose, Gemm],
        level: Level::Basic,
        cause: "has a float bias that is quantised with a Round, which opset 10 lacks",
        failing: quantized::rounded_bias,
    },
    // qdq_transformer/where_dummy_dq.cc
    Row {
        id: "quantize_where",
        ops: &[Where],
        level: Level::Basic,
        cause: "has a scalar beside a DequantizeLinear without a zero point, on which an optimizer crashes",
        failing: quantized::where_without_zero_point,
    },
    // qdq_transformer/qdq_s8_to_u8.cc
    Row {
        id: "quantize_output_dtype",
        ops: &[QuantizeLinear],
        level: Level::Extended,
        cause: "has the output_dtype int8 and a zero point that x86-64 changes to uint8, which fails",
        failing: quantized::names_signed_type,
    },
    // The same, after qdq_transformer/qdq_propagation.cc
    Row {
        id: "quantize_output_dtype",
        ops: &[DequantizeLinear],
        level: Level::Extended,
        cause: "has its int8 carried past the next node by a new QuantizeLinear, which x86-64 fails to change to uint8",
        failing: quantized::propagates_signed_type,
    },
    // qdq_transformer/selectors_actions/qdq_actions.cc
    Row {
        id: "fusion_quantized_matmul",
        ops: &[MatMul],
        level: Level::Extended,
        cause: "is fused into a QLinearMatMul, which has no kernel at opset 21",
        failing: quantized::quantized_matmul,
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
                .map(|(_, fusing)| fusing & Releases::since(20))
        },
    },
    Row {
        id: "fusion_cast_layer_norm",
        ops: &[Pow],
        level: Level::Extended,
        cause: CAST_LAYER_NORM,
        // From 1.18 on the fused node runs in float, if its input is float16.
        failing: |scene, pow| match cast_before_layer_norm(scene, pow)? {
            (ElemType::Float16, fusing) => Some(fusing & Releases::between(17, 17)),
            (_, fusing) => Some(fusing & Releases::since(17)),
        },
    },
    // layer_norm_fusion.cc, SimplifiedLayerNormFusion, when it runs again after fuse_initializers_transformer.cc
    Row {
        id: "fusion_float16_norms",
        ops: &[Pow],
        level: Level::All,
        cause: "is in a float16 norm that shares its exponent with another node, on which SimplifiedLayerNormFusion fails",
        failing: float16::norm_shares_exponent,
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

/// Whether a value follows from constants and shapes alone, within a few nodes.
fn may_be_folded(model: &Model, value: ValueId) -> bool {
    let mut pending = vec![value];
    for _ in 0..MAX_READERS {
        let Some(value) = pending.pop() else { return true };
        match model[value].producer {
            _ if model[value].constant => {}
            Some(node) if model[node].op == Shape => {}
            Some(node) => pending.extend(model.operands(node).take(MAX_READERS)),
            None => return false,
        }
    }
    false
}

fn weight_in_folded_branch(scene: &Scene, id: NodeId) -> Option<Releases> {
    let (model, node) = (scene.model, &scene.model[id]);
    let condition =
        model.input(id, 0).filter(|&condition| node.graph == GraphId::MAIN && may_be_folded(model, condition))?;
    let is_large = |&value: &ValueId| model[value].constant && model[value].ty.stored_bytes() > Some(MAX_INLINE_BYTES);
    let weights_of =
        |name| Vec::from_iter(node.subgraph(name).into_iter().flat_map(|it| model.values_of(it)).filter(is_large));
    let (then, otherwise) = (weights_of("then_branch"), weights_of("else_branch"));
    (!then.is_empty() || !otherwise.is_empty()).then_some(())?;
    Some(scene.after_basic((Releases::between(24, 27), Architecture::X86), |model| {
        let holds = model.scalar(condition).filter(|_| model[condition].constant && !model[id].alive)? != 0.0;
        // A later level may put other weights in the place of float16 ones, and of those that these operators read.
        let keeps = |at: Use| !matches!(model[at.node].op, BatchNormalization | Conv | DequantizeLinear);
        let is_lost = |&weight: &ValueId| {
            let is_plain = model[weight].data != Some(Data::External) && model.elem(weight) != Some(ElemType::Float16);
            is_plain && model.uses(weight).any(keeps)
        };
        (if holds { &then } else { &otherwise }).iter().any(is_lost).then_some(Releases::ALL)
    }))
}

fn batch_norm_after_matmul(scene: &Scene, norm: NodeId) -> Option<Releases> {
    let model = scene.model;
    let only_source =
        |node: NodeId| model.source(node, 0).filter(|&source| followed_by(model, source, model[node].op).is_some());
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
    let (pad, pool) =
        (&model[id], &model[followed_by(model, id, MaxPool).or_else(|| followed_by(model, id, AveragePool))?]);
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

/// Whether the next few nodes lead to a value of which only the shape is read. Folding that may drop them all.
fn may_end_in_shapes(model: &Model, node: NodeId) -> bool {
    let onward = |node: NodeId| {
        let readers = model[node].results().flat_map(|value| model.uses(value)).take(MAX_READERS);
        readers.map(|at| at.node).find(|&reader| model[reader].op != Shape)
    };
    let is_output = |node: NodeId| model[node].results().any(|value| model[value].is_graph_output());
    let path = std::iter::successors(Some(node), |&node| onward(node)).take(MAX_READERS);
    path.take_while(|&node| !is_output(node)).any(|node| onward(node).is_none())
}

/// The type that is cast to float for a layer norm alone, and the releases that fuse such a norm.
fn cast_before_layer_norm(&Scene { model, .. }: &Scene, pow: NodeId) -> Option<(ElemType, Releases)> {
    let norm = Norm::at(model, pow)?;
    let (input, reads) = norm.layer_input?;
    let cast = model[input].producer.filter(|&cast| model[cast].op == Cast && model[cast].since() >= 9)?;
    let source = model.input(cast, 0).filter(|&source| !model[source].constant)?;
    // An equal Cast would be merged with this one, which would then have other readers.
    let has_twin =
        model.uses(source).take(MAX_READERS).any(|reader| reader.node != cast && model[reader.node].op == Cast);
    let is_private = model[input].use_count() == reads && !model[input].is_graph_output() && !has_twin;
    let is_fused = is_private && model[cast].graph == model[pow].graph && model.elem(input) == Some(ElemType::Float);
    let elem = model.elem(source).filter(|_| is_fused && !may_end_in_shapes(model, pow))?;
    let by_epsilon = if model[norm.epsilon].constant { Releases::ALL } else { LAYER_NORM_WITH_ANY_EPSILON };
    // The fusion's list of Cast's versions was brought up to date in 1.25.
    let fusing = if model[cast].since() <= 19 { by_epsilon } else { by_epsilon & Releases::since(25) };
    (elem.is_integral() || matches!(elem, ElemType::Bool | ElemType::Float16 | ElemType::Double))
        .then_some((elem, fusing))
}
