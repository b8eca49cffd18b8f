//! Nodes that change nothing, and so are bypassed.

use crate::catalog::Op;
use crate::ir::{Dim, ElemType, Model, NodeId, Tensor, Type};
use crate::optimize::edit::Edit;
use crate::optimize::history::{self, given};
use crate::optimize::pattern::{constant_input, constant_scalar, require};

/// The runtime bypasses a node that computes no graph output and has one clear input: its only one, or the only
/// one that another node computes. So `x + 0` stays where `x` is a graph input.
pub(super) fn can_bypass(model: &Model, node: NodeId) -> bool {
    let inputs = model.inputs(node).len();
    !model[node].results().any(|output| model[output].is_graph_output())
        && (inputs == 1 || (0..inputs).filter(|&input| model.source(node, input).is_some()).count() == 1)
}

fn bypass<'a>(model: &Model, node: NodeId, input: usize) -> Option<Edit<'a>> {
    require(can_bypass(model, node) && (model.inputs(node).len() == 1 || model.source(node, input).is_some()))?;
    Some(Edit::bypass(node, model.input(node, input)?))
}

/// An Identity goes even before a graph output, if nothing else reads that.
pub(super) fn identity<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    let output = &model[model[node].output(0)?];
    require(!output.is_graph_output() || output.use_count() == 0)?;
    Some(Edit::bypass(node, model.input(node, 0)?))
}

/// A slice from 0 to the largest integer, in steps of 1.
pub(super) fn slice<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    let all_are = |name, index, wanted: i64| match model[node].ints(name) {
        Some(numbers) => Some(numbers.iter().all(|&number| number == wanted)),
        None => Some(model.int_elements(constant_input(model, node, index)?)?.iter().all(|&n| n == Dim::Known(wanted))),
    };
    require(all_are("ends", 2, i64::MAX)? && all_are("starts", 1, 0)?)?;
    require(model.input(node, 3).is_none_or(|axes| model[axes].constant))?;
    require(model.input(node, 4).is_none() || all_are("steps", 4, 1)?)?;
    bypass(model, node, 0)
}

/// Only where the axes are an attribute, before opset 13. Later ones are left to constant folding.
pub(super) fn unsqueeze_of_constant<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    let (input, output) = (constant_input(model, node, 0)?, &model[model[node].output(0)?]);
    require(model[node].attr("axes").is_some() && !output.is_graph_output() && output.ty.is_static())?;
    Some(Edit::constant(node, Tensor { ty: output.ty, data: model[input].data? }))
}

pub(super) fn dropout<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    bypass(model, node, 0)
}

pub(super) fn expand<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    let target = model.int_elements(constant_input(model, node, 1)?)?;
    let shape = model.shape(model.input(node, 0)?)?;
    let keeps = |(size, wanted): (&Dim, &Dim)| wanted.same_as(*size) || matches!(wanted, Dim::Known(..=1));
    require((1..=shape.len()).contains(&target.len()) && shape.iter().rev().zip(target.iter().rev()).all(keeps))?;
    bypass(model, node, 0)
}

pub(super) fn cast<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    require(model.elem(model.input(node, 0)?)? == ElemType::from_number(model[node].int("to")?)?)?;
    bypass(model, node, 0)
}

/// A Cast whose result matters only for its shape.
pub(super) fn cast_before_shape<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    let output = model[node].output(0)?;
    let is_shape = |reader: NodeId| model[reader].op == Op::Shape && model[reader].since() >= 13;
    require(model[output].use_count() > 0 && model.uses(output).all(|reader| is_shape(reader.node)))?;
    require(!model.is_captured(output))?;
    bypass(model, node, 0)
}

/// `x + 0`, `0 + x`, `x - 0`, `x * 1`, `1 * x` and `x / 1`.
pub(super) fn arithmetic<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    use ElemType::{Double, Float, Float16, Int32, Int64};
    let &[Some(a), Some(b)] = model.inputs(node) else { return None };
    let op = model[node].op;
    let (kept, variable, constant) = match (model[a].constant, model[b].constant) {
        (false, true) => (0, a, b),
        (true, false) if matches!(op, Op::Add | Op::Mul) => (1, b, a),
        _ => return None,
    };
    let Type::Tensor(Some(Float | Float16 | Double | Int32 | Int64), Some(shape)) = model[constant].ty else {
        return None;
    };
    let neutral = if matches!(op, Op::Add | Op::Sub) { 0.0 } else { 1.0 };
    let is_empty = shape.contains(&Dim::Known(0));
    require(shape.len() <= model[variable].ty.rank()? && (is_empty || constant_scalar(model, constant)? == neutral))?;
    Some(bypass(model, node, kept)?.only_in(given(is_empty, history::EMPTY_OPERAND_IS_NEUTRAL)))
}
