//! A Relu or Clip before a QuantizeLinear goes if the integers' own range clips as much.

use super::noop::can_bypass;
use crate::ir::{Model, NodeId};
use crate::optimize::edit::Edit;
use crate::optimize::pattern::{constant_scalar, require, sole_reader};
use crate::optimize::qdq::{is_quantize, limits};

pub(super) fn relu<'a>(model: &Model<'a>, relu: NodeId) -> Option<Edit<'a>> {
    let (_, least, _) = range_after(model, relu)?;
    require(least == 0.0 && can_bypass(model, relu))?;
    Some(Edit::bypass(relu, model.input(relu, 0)?))
}

pub(super) fn clip<'a>(model: &Model<'a>, clip: NodeId) -> Option<Edit<'a>> {
    let (quantize, least, most) = range_after(model, clip)?;
    let is_scalar = |input| model.input(quantize, input).is_some_and(|value| model[value].ty.rank() == Some(0));
    let scale = constant_scalar(model, model.input(quantize, 1)?)? as f32;
    let bound = |name, input, default| match model.input(clip, input) {
        Some(value) => constant_scalar(model, value).map(|number| number as f32),
        None => Some(model[clip].float(name).unwrap_or(default)),
    };
    let (low, high) = (bound("min", 1, f32::MIN)?, bound("max", 2, f32::MAX)?);
    require(low - scale * least <= f32::EPSILON && scale * most - high <= f32::EPSILON)?;
    require(is_scalar(1) && is_scalar(2) && can_bypass(model, clip))?;
    Some(Edit::bypass(clip, model.input(clip, 0)?))
}

/// The QuantizeLinear that alone reads the node, and its least and greatest integer, counted from its zero point.
fn range_after(model: &Model, node: NodeId) -> Option<(NodeId, f32, f32)> {
    let quantize = sole_reader(model, node).filter(|&reader| is_quantize(model[reader].op))?;
    let zero_point = model.input(quantize, 2)?;
    let ((least, most), zero) = (limits(model.elem(zero_point)?)?, constant_scalar(model, zero_point)? as f32);
    Some((quantize, least - zero, most - zero))
}
