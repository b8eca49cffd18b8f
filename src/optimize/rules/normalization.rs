//! Gelu and LayerNormalization written out in arithmetic, where the model's opset has the operator itself.

use smallvec::SmallVec;

use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, ElemType, Ints, Model, NodeId, ValueId};
use crate::optimize::edit::{Edit, NewNode, Operand};
use crate::optimize::history::{self, given};
use crate::optimize::pattern::{constant_input, constant_scalar, fed_by, followed_by, other_input, require};

const GELU_SINCE: u32 = 20;
const LAYER_NORM_SINCE: u32 = 17;
/// What the runtime puts in place of one that is not constant.
const DEFAULT_EPSILON: f64 = 1e-5;
/// See [`history::listing`].
const LAST_LISTED_CAST: u32 = 20;

/// Whether a constant scalar is `expected`, to within the rounding that exporters apply.
fn is_about(model: &Model, value: ValueId, expected: f64) -> bool {
    let tolerance = if model.elem(value) == Some(ElemType::Float16) { 5e-4 } else { 1.3e-5 };
    let is_close = |number: f64| (number - expected).abs() <= tolerance * expected;
    model[value].ty.rank().is_some_and(|rank| rank <= 1) && constant_scalar(model, value).is_some_and(is_close)
}

/// `(x * 0.5) * (erf(x / sqrt 2) + 1)`, or `x * (erf(x / sqrt 2) + 1) * 0.5`.
pub(super) fn gelu<'a>(model: &Model<'a>, div: NodeId) -> Option<Edit<'a>> {
    let erf = followed_by(model, div, Op::Erf).filter(|_| model.opset() >= GELU_SINCE)?;
    let add = followed_by(model, erf, Op::Add)?;
    let mul = followed_by(model, add, Op::Mul)?;
    let x = model.input(div, 0)?;
    require(is_about(model, model.input(div, 1)?, std::f64::consts::SQRT_2))?;
    require(is_about(model, other_input(model, add, erf)?, 1.0))?;
    let factor = other_input(model, mul, add)?;
    let removed = match model[factor].producer.filter(|&producer| model[producer].op == Op::Mul) {
        Some(halve) => {
            let &[Some(a), Some(b)] = model.inputs(halve) else { return None };
            require((a == x && is_about(model, b, 0.5)) || (b == x && is_about(model, a, 0.5)))?;
            [div, erf, add, halve, mul]
        }
        None => {
            let halve = followed_by(model, mul, Op::Mul).filter(|_| factor == x)?;
            require(is_about(model, other_input(model, halve, mul)?, 0.5))?;
            [div, erf, add, mul, halve]
        }
    };
    Some(Edit::fuse(&removed, [NewNode::new(Op::Gelu, [Operand::Value(x)])]))
}

/// `(x - mean) / sqrt(mean((x - mean)^2) + epsilon) * scale + bias` over the last axis, with or without Casts.
pub(super) fn layer_norm<'a>(model: &Model<'a>, mean: NodeId) -> Option<Edit<'a>> {
    let mut x = model.input(mean, 0).filter(|_| model.opset() >= LAYER_NORM_SINCE)?;
    let first_sub = model.uses(model[mean].output(0)?).next()?.node;
    let past_cast = |node| followed_by(model, node, Op::Cast).unwrap_or(node);
    let readers = |node: NodeId| model[node].results().flat_map(|value| model.uses(value)).map(|reader| reader.node);
    require(model[first_sub].op == Op::Sub && readers(mean).nth(2).is_none())?;
    let div = readers(mean).flat_map(|sub| readers(past_cast(sub))).find(|&node| model[node].op == Op::Div)?;
    let sqrt = fed_by(model, div, 1, Op::Sqrt)?;
    let shift = fed_by(model, sqrt, 0, Op::Add)?;
    let variance = fed_by(model, shift, 0, Op::ReduceMean).or(fed_by(model, shift, 1, Op::ReduceMean))?;
    let square = fed_by(model, variance, 0, Op::Pow)?;
    let mul = followed_by(model, past_cast(div), Op::Mul)?;
    let add = followed_by(model, mul, Op::Add)?;
    require(reduces_last_axis(model, mean)? && reduces_last_axis(model, variance)?)?;
    let (scale, bias) = (other_input(model, mul, past_cast(div))?, other_input(model, add, mul)?);
    require(model[scale].ty.rank() == Some(1) && model.shape(scale) == model.shape(bias))?;
    // The runtime takes the last operand of rank 1 for the parameter, so data of that rank must come first.
    let parameters_last = model.input(mul, 1) == Some(scale) && model.input(add, 1) == Some(bias);
    require(parameters_last || model[x].ty.rank() != Some(1))?;
    require(model.operands(square).all(|input| model.elem(input).is_some_and(ElemType::is_float)))?;

    let mut removed =
        SmallVec::<[NodeId; 16]>::from_slice(&[mul, mean, div, past_cast(div), sqrt, shift, variance, square]);
    // Old exporters compute the difference twice, once for the variance and once for the Div.
    for reader in [div, square] {
        let cast = fed_by(model, reader, 0, Op::Cast);
        let sub = fed_by(model, cast.unwrap_or(reader), 0, Op::Sub)?;
        require(model.input(sub, 0) == Some(x) && model.source(sub, 1) == Some(mean))?;
        removed.extend(cast.into_iter().chain([sub]));
    }
    if let Some(cast) = fed_by(model, mean, 0, Op::Cast)
        && !model[x].is_graph_output()
        && readers(cast).all(|node| removed.contains(&node))
        && model.is_loaded_by(history::listing(model, LAST_LISTED_CAST))
    {
        x = model.input(cast, 0)?;
    }
    removed.sort_unstable();
    removed.dedup();
    removed.push(add);
    let epsilon = constant_scalar(model, other_input(model, shift, variance)?);
    let fused = NewNode::new(Op::LayerNormalization, [x, scale, bias].map(Operand::Value))
        .with_attr(Attr::new("axis", AttrValue::Int(-1)))
        .with_attr(Attr::new("epsilon", AttrValue::Float(epsilon.unwrap_or(DEFAULT_EPSILON) as f32)));
    let has_casts = removed.iter().any(|&node| model[node].op == Op::Cast);
    let releases = given(has_casts, history::listing(model, LAST_LISTED_CAST))
        & given(epsilon.is_none(), history::LAYER_NORM_WITH_ANY_EPSILON);
    Some(Edit::fuse(&removed, [fused]).only_in(releases))
}

/// The runtime overlooks that axis 0 is the last one of a vector.
fn reduces_last_axis(model: &Model, mean: NodeId) -> Option<bool> {
    let axes = model[mean].ints("axes").map(Ints::from).or_else(|| model.ints(constant_input(model, mean, 1)?))?;
    let rank = model[model.input(mean, 0)?].ty.rank();
    Some(matches!(axes[..], [axis] if axis == -1 || rank.is_some_and(|rank| rank > 1 && axis == rank as i64 - 1)))
}
