//! Completes the unit `Where(condition, DQ, scalar) → Q` by writing the scalar as a DQ of constants.

use super::{Scheme, dequantize_before, is_quantize, nodes_of, only_reader};
use crate::catalog::Op;
use crate::ir::{Data, ElemType, GraphId, Model, Name, NodeId, Tensor, Type, ValueId};
use crate::optimize::Trace;
use crate::optimize::history::{self, given};
use crate::optimize::pattern::require;

pub(in crate::optimize) fn dequantize_where(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    for node in nodes_of(model, graph, |op| op == Op::Where) {
        if complete(model, node, 1, 2).or_else(|| complete(model, node, 2, 1)).is_some() {
            trace.fire("WhereDummyDq");
        }
    }
}

fn complete(model: &mut Model, node: NodeId, quantised_input: usize, scalar_input: usize) -> Option<()> {
    use ElemType::{Float, Int8, Int16, Uint8, Uint16};
    let (graph, float) = (model[node].graph, Type::tensor(Float, &[]));
    let dequantize = dequantize_before(model, node, quantised_input)?;
    let scalar =
        model.input(node, scalar_input).filter(|&scalar| model[scalar].is_stored() && model[scalar].ty == float)?;
    let quantize = only_reader(model, node).filter(|&reader| is_quantize(model[reader].op));

    let (before, after) = (Scheme::of(model, dequantize)?, quantize.and_then(|quantize| Scheme::of(model, quantize)));
    let stored = before.stored.filter(|stored| matches!(stored, Int8 | Uint8 | Int16 | Uint16))?;
    let is_stored_here = |value: ValueId| model[value].graph == graph && model[value].is_stored();
    let is_plain = is_stored_here(before.scale) && is_stored_here(before.zero_point?);
    require(is_plain && model.elem(before.scale) == Some(Float))?;
    let is_open = !model[scalar].constant || after.is_none_or(|after| after.stored != before.stored);
    require(model.is_loaded_by(history::WHERE_DUMMY_DQ & given(is_open, history::WHERE_OF_OPEN_UNITS)))?;
    let inputs = [stored, Float, stored].map(|elem| {
        model.add_constant(graph, Name::default(), Tensor { ty: Type::tensor(elem, &[]), data: Data::Derived })
    });
    let scalar = model.compute(graph, model[dequantize].op, &inputs, &[], float);
    model.set_input(node, scalar_input, scalar);
    Some(())
}
