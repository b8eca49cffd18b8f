//! Normalisations, in means and arithmetic. float16 is normalised in float, as the runtime does, or squares would overflow.

use crate::catalog::Op::*;
use crate::fix::site::{Found, MALFORMED, Plan, Site, Term, Why, float, int, require};
use crate::ir::{Dim, ElemType};

const LAYER_NORM_SINCE: u32 = 17;

/// `x` over its deviation along `axes`, after taking away its mean if it is to be `centred`.
fn normalised(at: &Site, x: Term, axes: &[i64], centred: bool, default_epsilon: f32) -> Result<Term, Why> {
    let elem = at.float_type()?;
    require(at.node.int("stash_type").is_none_or(|stash| stash == ElemType::Float as i64), "stash_type is not float")?;
    let wide = if elem == ElemType::Float16 { ElemType::Float } else { elem };
    let x = at.cast(x, elem, wide);
    let x = if centred { at.op(Sub, &[x, at.reduce(ReduceMean, x, axes, true)]) } else { x };
    // With Pow for the square, the runtime would fuse the parts again.
    let variance = at.reduce(ReduceMean, at.op(Mul, &[x, x]), axes, true);
    let deviation = at.op(Sqrt, &[at.by(Add, variance, wide, at.node.float("epsilon").unwrap_or(default_epsilon))]);
    Ok(at.cast(at.op(Div, &[x, deviation]), wide, elem))
}

/// A scale or a bias of the input's type. The runtime also takes one of any shape that has the right number of elements.
fn parameter(at: &Site, input: usize, axes: usize) -> Result<Term, Why> {
    let (own, data) = (at.shape(input)?, at.shape(0).unwrap_or_default());
    let fits = |(own, data): (&Dim, &Dim)| own == data || *own == Dim::Known(1);
    let broadcasts = own.len() <= data.len() && own.iter().rev().zip(data.iter().rev()).all(fits);
    require(broadcasts || (own.len() == 1 && axes == 1), "its scale or bias does not broadcast")?;
    require(at.elem(input)? == at.elem(0)?, "its inputs differ in type")?;
    at.input(input)
}

/// LayerNormalization, and the two spellings of RMSNormalization.
pub(super) fn layer(at: &Site) -> Found {
    let axes: Vec<i64> = match at.shape(0) {
        Ok(shape) => (at.axis(-1, shape.len())? as i64..shape.len() as i64).collect(),
        Err(_) if at.opset >= 11 && at.node.int("axis").is_none_or(|axis| axis == -1) => vec![-1],
        Err(why) => return Err(why),
    };
    let x = normalised(at, at.input(0)?, &axes, at.node.op == LayerNormalization, 1e-5)?;
    let bias = at.optional(2).map(|_| parameter(at, 2, axes.len())).transpose()?;
    at.give(at.plus(at.op(Mul, &[x, parameter(at, 1, axes.len())?]), bias))
}

/// The runtime's SkipLayerNormalization and SkipSimplifiedLayerNormalization, whose last output is the sum.
pub(super) fn skip_layer(at: &Site) -> Found {
    const EPSILON: f32 = 1e-12;
    let centred = at.node.op == MsSkipLayerNormalization;
    let (shift, bias) = if centred { (at.optional(3), at.optional(4)) } else { (None, at.optional(3)) };
    let sum = at.plus(at.op(Add, &[at.input(0)?, at.input(1)?]), bias);
    let scale = parameter(at, 2, 1)?;
    let result = if centred && at.opset >= LAYER_NORM_SINCE {
        let attrs = [int("axis", -1), float("epsilon", at.node.float("epsilon").unwrap_or(EPSILON))];
        at.with(LayerNormalization, &[sum, scale].into_iter().chain(shift).collect::<Vec<_>>(), &attrs)
    } else {
        let last = at.shape(0).map_or(-1, |shape| shape.len() as i64 - 1);
        require(last >= 0 || at.opset >= 11, "its rank is not known")?;
        at.plus(at.op(Mul, &[normalised(at, sum, &[last], centred, EPSILON)?, scale]), shift)
    };
    Ok(Plan::Replace(vec![result, Term::Absent, Term::Absent, sum]))
}

/// Applies inputs 1 and 2, a scale and a bias for each channel.
fn by_channel(at: &Site, x: Term, rank: usize) -> Found {
    let shape = [&[-1][..], &vec![1; rank - 2]].concat();
    let (scale, bias) = (at.reshape(at.input(1)?, &shape), at.reshape(at.input(2)?, &shape));
    at.give(at.op(Add, &[at.op(Mul, &[x, scale]), bias]))
}

pub(super) fn instance(at: &Site) -> Found {
    let rank = at.shape(0)?.len();
    require(rank >= 3, MALFORMED)?;
    by_channel(at, normalised(at, at.input(0)?, &Vec::from_iter(2..rank as i64), true, 1e-5)?, rank)
}

pub(super) fn group(at: &Site) -> Found {
    require(at.node.since() >= 21, "before opset 21 its scale is for each group")?;
    let (shape, x) = (at.shape(0)?, at.input(0)?);
    let groups = at.node.int("num_groups").filter(|&groups| groups > 0 && shape.len() >= 2).ok_or(MALFORMED)?;
    let grouped = normalised(at, at.reshape(x, &[0, groups, -1]), &[2], true, 1e-5)?;
    let whole = at.dims(0).map_or_else(|_| at.op(Shape, &[x]), |dims| at.ints(&dims));
    by_channel(at, at.op(Reshape, &[grouped, whole]), shape.len())
}
