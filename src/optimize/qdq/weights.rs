//! Quantises the float weight and bias of a Conv, ConvTranspose or Gemm whose input and output are quantised.
//!
//! As in the runtime, this only adds the nodes that do the arithmetic; the next step folds all but each DQ.

use super::{Granularity, Scheme, dequantize_before, is_quantize, is_single, nodes_of, only_reader};
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, ElemType, GraphId, Model, Name, NodeId, Tensor, Type, ValueId};
use crate::optimize::history::{self, given};
use crate::optimize::pattern::{MAX_READERS, require};
use crate::optimize::{Trace, names};

const WEIGHT: usize = 1;
const BIAS: usize = 2;

pub(in crate::optimize) fn quantize_weights(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    for node in nodes_of(model, graph, |op| matches!(op, Op::Conv | Op::ConvTranspose | Op::Gemm)) {
        if quantize_parameters(model, node).is_some() {
            trace.fire(names::WEIGHT_BIAS_QUANTIZATION);
        }
    }
}

fn quantize_parameters(model: &mut Model, node: NodeId) -> Option<()> {
    let input_scale = model.input(dequantize_before(model, node, 0)?, 1).filter(|&scale| is_single(model, scale))?;
    let (weight, bias) = (model.input(node, WEIGHT)?, model.input(node, BIAS));
    require(bias.is_none_or(|bias| model[bias].is_stored() && model[bias].ty.rank() == Some(1)))?;
    let is_float = model[weight].is_stored() && model.elem(weight) == Some(ElemType::Float);
    let given_scale = match dequantize_before(model, node, WEIGHT) {
        Some(dequantize) => Some(scale_per_output(model, node, dequantize, bias?)?),
        None if is_float && model[weight].graph == model[node].graph => None,
        None => return None,
    };
    let releases = given(!ends_quantized(model, node), history::WEIGHTS_OF_OPEN_UNITS);
    require(model.is_loaded_by(history::WEIGHT_BIAS_QUANTIZATION & releases))?;
    let weight_scale = given_scale.unwrap_or_else(|| quantize_weight(model, node, weight));
    if let Some(bias) = bias {
        quantize_bias(model, node, bias, [input_scale, weight_scale]);
    }
    Some(())
}

/// Whether the node's result goes to a Q and to no other node, perhaps through Relu or Clip.
fn ends_quantized(model: &Model, node: NodeId) -> bool {
    let mut path =
        std::iter::successors(only_reader(model, node), |&reader| only_reader(model, reader)).take(MAX_READERS);
    path.find(|&reader| !matches!(model[reader].op, Op::Relu | Op::Clip)).is_some_and(|end| is_quantize(model[end].op))
}

/// The scale of a quantised weight, if it is one number or one for each output channel.
fn scale_per_output(model: &Model, node: NodeId, dequantize: NodeId, bias: ValueId) -> Option<ValueId> {
    let output_axis = || match model[node].op {
        Op::Gemm => usize::from(!model[node].flag("transB")),
        op => usize::from(op == Op::ConvTranspose && model.is_loaded_by(history::CONV_TRANSPOSE_CHANNEL_AXIS)),
    };
    let scheme = Scheme::of(model, dequantize)?;
    let fits = match scheme.granularity(model)? {
        Granularity::Tensor => true,
        Granularity::Axis(axis) => {
            model.shape(scheme.scale) == model.shape(bias)
                && axis == output_axis()
                && model.is_loaded_by(given(model[dequantize].since() >= 21, history::WEIGHTS_PER_AXIS_AT_OPSET_21))
        }
    };
    fits.then_some(scheme.scale)
}

/// To `int8`, with one scale, which it returns.
fn quantize_weight(model: &mut Model, node: NodeId, weight: ValueId) -> ValueId {
    let (graph, ty) = (model[node].graph, model[weight].ty);
    let [scale, zero_point] = [ElemType::Float, ElemType::Int8].map(|elem| {
        model.add_constant(graph, Name::default(), Tensor { ty: Type::tensor(elem, &[]), data: Data::Derived })
    });
    let stored = Type::Tensor(Some(ElemType::Int8), ty.shape());
    let quantised = model.compute(graph, Op::QuantizeLinear, &[weight, scale, zero_point], &[], stored);
    let restored = model.compute(graph, Op::DequantizeLinear, &[quantised, scale, zero_point], &[], ty);
    model.set_input(node, WEIGHT, restored);
    scale
}

/// To `int32`, scaled by the product of the input's and the weight's scales.
fn quantize_bias(model: &mut Model, node: NodeId, bias: ValueId, scales: [ValueId; 2]) {
    let (graph, ty) = (model[node].graph, model[bias].ty);
    let [input_scale, weight_scale] = scales.map(|scale| model[scale].ty);
    let scale_type = if weight_scale.rank() == Some(0) { input_scale } else { weight_scale };
    let scale = model.compute(graph, Op::Mul, &scales, &[], scale_type);
    let scaled = model.compute(graph, Op::Div, &[bias, scale], &[], ty);
    let rounded = model.compute(graph, Op::Round, &[scaled], &[], ty);
    let to = Attr::new("to", AttrValue::Int(ElemType::Int32 as i64));
    let quantised = model.compute(graph, Op::Cast, &[rounded], &[to], Type::Tensor(Some(ElemType::Int32), ty.shape()));
    let axis = (!is_single(model, scale)).then_some(Attr::new("axis", AttrValue::Int(0)));
    let restored = model.compute(graph, Op::DequantizeLinear, &[quantised, scale], axis.as_slice(), ty);
    model.set_input(node, BIAS, restored);
}
