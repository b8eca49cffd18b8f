//! The conditions for those of the releases' own faults that need a quantised graph.

use super::scene::Scene;
use crate::catalog::Op::*;
use crate::catalog::{Architecture, Releases};
use crate::ir::ElemType::{Float, Int8, Uint8};
use crate::ir::{Model, NodeId, ValueId};
use crate::optimize::followed_by;
use crate::optimize::history::{NEW_QUANTIZE_NAMES_TYPE, WEIGHT_BIAS_QUANTIZATION};

/// How many nodes after a DequantizeLinear, and how many readers of each, are looked at.
const MAX_MOVES: usize = 8;
const FIRST_QUANTIZED_OPSET: u32 = 10;
/// It gave QuantizeLinear the attribute `output_dtype`, and QLinearMatMul a new version.
const TYPED_OPSET: u32 = 21;

/// A Transpose of a quantised weight that has a scale for each channel.
pub(super) fn transposed_weight(&Scene { model, .. }: &Scene, node: NodeId) -> Option<Releases> {
    let transpose =
        followed_by(model, node, Transpose).filter(|_| model[node].int("axis").is_some_and(|axis| axis < 0))?;
    model[transpose].ints("perm").filter(|perm| !perm.is_sorted())?;
    let is_per_channel = model[model.input(node, 1)?].ty.element_count()? > 1;
    (is_per_channel && model.operands(node).all(|input| model[input].constant)).then_some(Releases::between(17, 19))
}

/// The optimizer quantises the result of a Transpose, or of an Unsqueeze that it adds, as the DequantizeLinear before it
/// was. Without a zero point the new node makes `uint8`, whatever was meant.
pub(super) fn transposed_without_zero_point(scene: &Scene, node: NodeId) -> Option<Releases> {
    let model = scene.model;
    let is_bare = model.input(node, 2).is_none() && model.elem(model.input(node, 0)?) == Some(Int8);
    (is_bare && model.may_have(&[Transpose])).then_some(())?;
    let first_new = model.node_limit();
    Some(scene.after_basic((Releases::between(17, 19), Architecture::X86), |model| {
        let widening = || followed_by(model, node, Unsqueeze).filter(|added| added.index() >= first_new);
        let transpose = model[node].alive.then(|| followed_by(model, node, Transpose).or_else(widening))??;
        let is_open = model[model[transpose].output(0)?].use_count() <= 1;
        (is_open && followed_by(model, transpose, QuantizeLinear).is_none()).then_some(Releases::ALL)
    }))
}

/// The zero point of a QuantizeLinear or DequantizeLinear, if it is one constant `int8`.
fn signed_zero_point(model: &Model, node: NodeId) -> Option<f64> {
    model.scalar(model.input(node, 2).filter(|&zero| model[zero].constant && model.elem(zero) == Some(Int8))?)
}

/// Whether x86-64 changes this QuantizeLinear, and the DequantizeLinear after it, from `int8` to `uint8`.
fn becomes_unsigned(model: &Model, quantize: NodeId) -> bool {
    let zero_points = || {
        Some((
            signed_zero_point(model, quantize)?,
            signed_zero_point(model, followed_by(model, quantize, DequantizeLinear)?)?,
        ))
    };
    model[quantize].alive
        && model[quantize].op == QuantizeLinear
        && zero_points().is_some_and(|(own, next)| own == next)
}

/// The change to `uint8` leaves the attribute `output_dtype` as it is.
pub(super) fn names_signed_type(scene: &Scene, quantize: NodeId) -> Option<Releases> {
    let model = scene.model;
    (model[quantize].since() >= TYPED_OPSET && scene.architectures.contains(&Architecture::X86)).then_some(())?;
    (model[quantize].int("output_dtype")? == Int8 as i64 && becomes_unsigned(model, quantize)).then_some(())?;
    let failing = |model: &Model| becomes_unsigned(model, quantize).then_some(Releases::ALL);
    Some(scene.after_basic((Releases::ALL, Architecture::X86), failing))
}

/// The same for the QuantizeLinear that the runtime itself adds, after a node that only moves dequantised numbers.
pub(super) fn propagates_signed_type(scene: &Scene, dequantize: NodeId) -> Option<Releases> {
    let model = scene.model;
    (model[dequantize].since() >= TYPED_OPSET && scene.architectures.contains(&Architecture::X86)).then_some(())?;
    let (data, scale) = (model.input(dequantize, 0)?, model.input(dequantize, 1)?);
    (model[scale].constant && !model[data].constant).then_some(())?;
    let moved = moved_without_quantize(model, model[dequantize].output(0)?);
    moved.first().and_then(|_| signed_zero_point(model, dequantize))?;
    let first_new = model.node_limit();
    Some(scene.after_basic((NEW_QUANTIZE_NAMES_TYPE, Architecture::X86), |model| {
        let added = moved.iter().filter_map(|&value| model[value].producer);
        let added = added.filter(|&added| model[added].alive && model[added].op == DequantizeLinear);
        let mut quantizers = added.filter_map(|added| model.source(added, 0));
        quantizers.any(|it| it.index() >= first_new && becomes_unsigned(model, it)).then_some(Releases::ALL)
    }))
}

/// The first few values that are made of `value` by only moving its numbers, and are not quantised straight away.
fn moved_without_quantize(model: &Model, mut value: ValueId) -> Vec<ValueId> {
    let moves = |&node: &NodeId| {
        matches!(model[node].op, MaxPool | Reshape | Slice | Squeeze | Transpose | Unsqueeze)
            && followed_by(model, node, QuantizeLinear).is_none()
    };
    let mut found = Vec::new();
    for index in 0..MAX_MOVES {
        let movers = model.uses(value).take(MAX_MOVES).map(|at| at.node).filter(moves);
        found.extend(movers.filter_map(|mover| model[mover].output(0)));
        let Some(&later) = found.get(index) else { break };
        value = later;
    }
    found
}

/// Quantising a float bias takes a Round, which opset 10 lacks.
pub(super) fn rounded_bias(scene: &Scene, node: NodeId) -> Option<Releases> {
    let model = scene.model;
    (model.opset() == FIRST_QUANTIZED_OPSET && model[model.source(node, 0)?].op == DequantizeLinear).then_some(())?;
    model.input(node, 2).filter(|&bias| model[bias].constant)?;
    Some(scene.after_basic((WEIGHT_BIAS_QUANTIZATION, Architecture::X86), |model| {
        (model[node].alive && model[model.source(node, 2)?].op == DequantizeLinear).then_some(Releases::ALL)
    }))
}

/// The optimizer that quantises a Where's scalar reads the zero point of the other operand, which may have none.
pub(super) fn where_without_zero_point(scene: &Scene, node: NodeId) -> Option<Releases> {
    let is_bare = |model: &Model, quantized, scalar| {
        let source = model.source(node, quantized).filter(|&source| model[source].op == DequantizeLinear);
        let scalar =
            model.input(node, scalar).filter(|&scalar| model[scalar].constant && model.shape(scalar) == Some(&[]));
        scalar.and(source).is_some_and(|source| model.inputs(source).len() == 2)
    };
    let failing = |model: &Model| {
        (model[node].alive && (is_bare(model, 1, 2) || is_bare(model, 2, 1))).then_some(Releases::between(24, 29))
    };
    Some(scene.after_basic((failing(scene.model)?, Architecture::X86), failing))
}

/// A MatMul between 8-bit values becomes a QLinearMatMul, whose version 21 got its kernel two releases late.
pub(super) fn quantized_matmul(scene: &Scene, matmul: NodeId) -> Option<Releases> {
    let model = scene.model;
    let quantize = (model.opset() == TYPED_OPSET).then(|| followed_by(model, matmul, QuantizeLinear))??;
    let operand = |index| {
        let source = model.source(matmul, index).filter(|&source| model[source].op == DequantizeLinear)?;
        Some((source, model.elem(model.input(source, 0)?)?)).filter(|_| model[source].graph == model[matmul].graph)
    };
    let ((first, data), (_, weights)) = (operand(0)?, operand(1)?);
    let result = model.elem(model[quantize].output(0)?)?;
    let is_fused = |architecture| {
        let in_effect = |elem, quantize: Option<NodeId>| match quantize {
            Some(quantize) if architecture == Architecture::X86 && becomes_unsigned(model, quantize) => Uint8,
            _ => elem,
        };
        match (in_effect(data, model.source(first, 0)), weights, in_effect(result, Some(quantize))) {
            (Uint8, Uint8 | Int8, Uint8) => true,
            (Int8, Int8, Int8) => architecture == Architecture::Arm,
            _ => false,
        }
    };
    let is_float = model.elem(model.input(matmul, 0)?) == Some(Float);
    (is_float && scene.architectures.iter().copied().any(is_fused)).then_some(Releases::between(18, 19))
}
