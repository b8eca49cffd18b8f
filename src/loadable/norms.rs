//! Normalisations that are spelt out in single operators, in the plain form that the runtime's fusions all match.

use crate::catalog::Op;
use crate::ir::{Model, NodeId, ValueId};
use crate::optimize::followed_by;

/// From this opset on, LayerNormalization is ONNX's own, and releases from 1.20 on fuse it at BASIC.
pub(super) const LAYER_NORM_OPSET: u32 = 17;

/// `input / Sqrt(ReduceMean(Pow(input, exponent)) + epsilon) * scale`, along the last axis.
pub(super) struct Norm {
    pub pow: NodeId,
    /// The Add of epsilon.
    pub add: NodeId,
    pub exponent: ValueId,
    pub epsilon: ValueId,
    pub scale: ValueId,
    /// For a layer norm, which first subtracts the mean and ends by adding a bias: its input, and how often it reads it.
    pub layer_input: Option<(ValueId, usize)>,
}

impl Norm {
    pub(super) fn at(model: &Model, pow: NodeId) -> Option<Self> {
        let mean =
            followed_by(model, pow, Op::ReduceMean).filter(|&mean| reduces_last_axis(model, mean) == Some(true))?;
        let add = followed_by(model, mean, Op::Add)?;
        let div = followed_by(model, followed_by(model, add, Op::Sqrt)?, Op::Div)?;
        let mul = followed_by(model, div, Op::Mul)?;
        let (scale, exponent, epsilon) = (weights(model, mul, 1.0)?, model.input(pow, 1)?, model.input(add, 1)?);
        // Two Subs of the same values become one.
        let is_twin = |(one, other): (NodeId, NodeId)| {
            model[one].op == Op::Sub && model[other].op == Op::Sub && model.inputs(one) == model.inputs(other)
        };
        let is_shared = model.input(div, 0) == model.input(pow, 0);
        let is_whole = is_shared || model.source(div, 0).zip(model.source(pow, 0)).is_some_and(is_twin);
        (is_whole && model[exponent].constant && is_given(model, epsilon)).then_some(())?;
        let layer_input = || {
            weights(model, followed_by(model, mul, Op::Add)?, 0.0)
                .filter(|&bias| model.shape(bias) == model.shape(scale))?;
            let sub = model.source(pow, 0).filter(|&sub| model[sub].op == Op::Sub)?;
            let mean = model.source(sub, 1).filter(|&mean| model[mean].op == Op::ReduceMean)?;
            let subs = if is_shared { 1 } else { 2 };
            let is_private =
                model[model.input(sub, 1)?].use_count() == subs && model[model.input(pow, 0)?].use_count() == 3 - subs;
            let mut inner = [model.input(sub, 1), model.input(pow, 0), model.input(div, 0)].into_iter().flatten();
            let is_private = is_private && !inner.any(|value| model[value].is_graph_output());
            let is_plain = is_private && model.input(mean, 0) == model.input(sub, 0) && reduces_last_axis(model, mean)?;
            Some((model.input(sub, 0).filter(|_| is_plain)?, subs + 1))
        };
        Some(Self { pow, add, exponent, epsilon, scale, layer_input: layer_input() })
    }

    pub(super) fn has_constant_weights(&self, model: &Model) -> bool {
        model[self.epsilon].constant && model[self.scale].constant
    }

    /// Whether it starts with a Sub, and so may be a layer norm of some other form.
    pub(super) fn may_be_layer_norm(&self, model: &Model) -> bool {
        model.source(self.pow, 0).is_some_and(|source| model[source].op == Op::Sub)
    }
}

/// Whether the value is a constant or an input of its graph.
fn is_given(model: &Model, value: ValueId) -> bool {
    model[value].constant || model[value].producer.is_none()
}

/// A node's given input of one axis, unless it is the one `neutral` number, for which the runtime drops the node.
fn weights(model: &Model, node: NodeId, neutral: f64) -> Option<ValueId> {
    let is_vector = |&input: &ValueId| is_given(model, input) && model[input].ty.rank() == Some(1);
    let vector = model.operands(node).find(is_vector)?;
    let is_neutral = || model[vector].constant && model.scalar(vector).is_none_or(|number| number == neutral);
    (model[vector].ty.element_count()? > 1 || !is_neutral()).then_some(vector)
}

fn reduces_last_axis(model: &Model, mean: NodeId) -> Option<bool> {
    let axes = model[mean].ints("axes").map(<_>::into).or_else(|| model.ints(model.input(mean, 1)?))?;
    let last = || Some(model[model.input(mean, 0)?].ty.rank()? as i64 - 1);
    Some(model[mean].int("keepdims") != Some(0) && matches!(axes[..], [axis] if axis == -1 || Some(axis) == last()))
}
