//! Shortens `Q → DQ → Q → DQ` to one pair, whose range is what the two had in common.

use smallvec::SmallVec;

use super::{Scheme, is_dequantize, is_quantize, nodes_of};
use crate::ir::{Data, Dim, ElemType, GraphId, Model, Name, NodeId, Tensor, Type, ValueId};
use crate::optimize::pattern::{data_reader, require};
use crate::optimize::{Trace, history};

pub(in crate::optimize) fn remove_double_pairs(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    for quantize in nodes_of(model, graph, is_quantize) {
        if model[quantize].alive && shorten(model, quantize).is_some() {
            trace.fire("DoubleQDQPairsRemover");
        }
    }
}

fn shorten(model: &mut Model, quantize: NodeId) -> Option<()> {
    let inner_dequantize = data_reader(model, quantize).filter(|&node| is_dequantize(model[node].op))?;
    let inner_quantize = data_reader(model, inner_dequantize).filter(|&node| is_quantize(model[node].op))?;
    let (kept, dropped) = (model[quantize].output(0)?, model[inner_quantize].output(0)?);
    let last: SmallVec<[NodeId; 4]> = model.uses(dropped).map(|at| at.node).collect();

    let (first, second) = (complete_scheme(model, quantize)?, complete_scheme(model, inner_quantize)?);
    let undoes = |node: NodeId, scheme: &Scheme| {
        is_dequantize(model[node].op)
            && model[node].graph == model[quantize].graph
            && complete_scheme(model, node).is_some_and(|own| own.agrees_with(scheme, model))
    };
    let are_pairs = undoes(inner_dequantize, &first) && last.iter().all(|&node| undoes(node, &second));
    if !are_pairs || last.is_empty() || model[dropped].is_graph_output() || first.stored != second.stored {
        return None;
    }

    let limits = limits(first.stored?)?;
    require(last.len() == 1 || model.is_loaded_by(history::DOUBLE_PAIRS_WITH_FORKS))?;
    if (first.scale, first.zero_point) != (second.scale, second.zero_point) {
        if [first.scale, second.scale].iter().any(|&scale| model.elem(scale) != Some(ElemType::Float)) {
            return None;
        }
        if !first.agrees_with(&second, model) {
            let (scale, zero_point) =
                common_range(model, [first, second], limits).unwrap_or((Data::Derived, Data::Derived));
            for &node in [quantize].iter().chain(&last) {
                replace_constant(model, node, 1, scale);
                replace_constant(model, node, 2, zero_point);
            }
        }
    }
    model.remove_node(inner_quantize);
    model.remove_node(inner_dequantize);
    model.replace_uses(dropped, kept);
    Some(())
}

fn complete_scheme(model: &Model, node: NodeId) -> Option<Scheme> {
    Scheme::constant(model, node).filter(|scheme| scheme.zero_point.is_some())
}

/// The least and greatest integer of each type that the pass handles.
pub(in crate::optimize) fn limits(stored: ElemType) -> Option<(f32, f32)> {
    match stored {
        ElemType::Uint8 => Some((0.0, u8::MAX.into())),
        ElemType::Int8 => Some((i8::MIN.into(), i8::MAX.into())),
        ElemType::Uint16 => Some((0.0, u16::MAX.into())),
        ElemType::Int16 => Some((i16::MIN.into(), i16::MAX.into())),
        _ => None,
    }
}

/// The scale and zero point for the numbers that both schemes can hold, in the runtime's single precision.
fn common_range<'a>(
    model: &Model<'a>,
    schemes: [Scheme; 2],
    (least, most): (f32, f32),
) -> Option<(Data<'a>, Data<'a>)> {
    let (mut low, mut high) = (f32::NEG_INFINITY, f32::INFINITY);
    for scheme in schemes {
        let (scale, zero_point) = (model.scalar(scheme.scale)? as f32, model.scalar(scheme.zero_point?)? as f32);
        (low, high) = (low.max((least - zero_point) * scale), high.min((most - zero_point) * scale));
    }
    let scale = (high - low) / (most - least);
    let zero_point = Dim::Known((least - low / scale).round() as i64);
    Some((Data::Floats(model.arena.alloc([scale.into()])), Data::Ints(model.arena.alloc([zero_point]))))
}

fn replace_constant<'a>(model: &mut Model<'a>, node: NodeId, input: usize, data: Data<'a>) {
    let ty = model.input(node, input).map_or(Type::UNKNOWN, |old: ValueId| model[old].ty);
    let constant = model.add_constant(model[node].graph, Name::default(), Tensor { ty, data });
    model.set_input(node, input, constant);
}
