//! Activations and reductions, in simpler operators.

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI, SQRT_2};

use crate::catalog::Op::{self, *};
use crate::fix::site::{Found, MALFORMED, Site, Term, Why, float, require};
use crate::infer::position;
use crate::ir::ElemType;
use crate::sorting;

/// The weight of the cube in the tanh form of Gelu.
const GELU_CUBE: f64 = 0.044715;

pub(super) fn hard_sigmoid(at: &Site) -> Found {
    let (elem, x) = (at.float_type()?, at.input(0)?);
    let (alpha, beta) = (at.node.float("alpha").unwrap_or(0.2), at.node.float("beta").unwrap_or(0.5));
    at.give(at.clip(at.by(Add, at.by(Mul, x, elem, alpha), elem, beta), elem, [0.0, 1.0]))
}

pub(super) fn hard_swish(at: &Site) -> Found {
    let x = at.input(0)?;
    at.give(at.op(Mul, &[x, at.with(HardSigmoid, &[x], &[float("alpha", 1.0 / 6.0), float("beta", 0.5)])]))
}

pub(super) fn clip(at: &Site) -> Found {
    let (elem, mut x) = (at.float_type()?, at.input(0)?);
    let bound = |name, input| match at.value(input) {
        Ok(value) => at.model.scalar(value),
        Err(_) => at.node.float(name).map(f64::from),
    };
    // Every provider takes these two, and some lack Min. The other way round, the runtime would fuse them again.
    if (bound("min", 1), bound("max", 2)) == (Some(0.0), Some(1.0)) {
        return at.give(at.op(Relu, &[at.clip(x, elem, [-1.0, 1.0])]));
    }
    require(at.opset >= 8, "Max and Min do not broadcast before opset 8")?;
    // Without a bound, Clip still makes an infinity finite.
    let largest = match elem {
        ElemType::Double if at.node.since() >= 11 => f64::MAX,
        ElemType::Float16 => half::f16::MAX.into(),
        _ => f32::MAX.into(),
    };
    for (op, name, input, default) in [(Max, "min", 1, -largest), (Min, "max", 2, largest)] {
        // A bound of shape [1] would raise the rank of a scalar.
        require(at.optional(input).is_none() || at.shape(input)?.is_empty(), "a bound is not a scalar")?;
        let stated = || at.scalar(elem, at.node.float(name).map_or(default, f64::from));
        x = at.op(op, &[x, at.optional(input).unwrap_or_else(stated)]);
    }
    at.give(x)
}

/// Swish, and the runtime's QuickGelu, which differ only in the default.
pub(super) fn swish(at: &Site) -> Found {
    let (elem, x) = (at.float_type()?, at.input(0)?);
    let alpha = at.node.float("alpha").unwrap_or(if at.node.op == Swish { 1.0 } else { 1.702 });
    let scaled = if alpha == 1.0 { x } else { at.by(Mul, x, elem, alpha) };
    at.give(at.op(Mul, &[x, at.op(Sigmoid, &[scaled])]))
}

/// `tanh(x * (linear + cubic * x * x))`. In float16 the square may overflow, and the result is still right.
fn tanh_of_cubic(at: &Site, x: Term, elem: ElemType, linear: f64, cubic: f64) -> Term {
    let factor = at.by(Add, at.by(Mul, at.op(Mul, &[x, x]), elem, cubic), elem, linear);
    at.op(Tanh, &[at.op(Mul, &[x, factor])])
}

pub(super) fn gelu(at: &Site) -> Found {
    let elem = at.float_type()?;
    let x = at.plus(at.input(0)?, at.optional(1));
    let curve = match (at.node.op, at.text("approximate", "none")) {
        (MsFastGelu, _) | (Gelu, b"tanh") => tanh_of_cubic(at, x, elem, FRAC_2_PI.sqrt(), FRAC_2_PI.sqrt() * GELU_CUBE),
        (_, b"none") => at.op(Erf, &[at.by(Div, x, elem, SQRT_2)]),
        _ => return Err(MALFORMED),
    };
    at.give(at.op(Mul, &[at.by(Mul, x, elem, 0.5), at.by(Add, curve, elem, 1.0)]))
}

/// The curve that makes Gelu its tanh form. It is within 0.0004 of Erf.
pub(super) fn erf_as_tanh(at: &Site) -> Found {
    at.give(tanh_of_cubic(at, at.input(0)?, at.float_type()?, FRAC_2_SQRT_PI, 2.0 * GELU_CUBE * FRAC_2_SQRT_PI))
}

pub(super) fn negation(at: &Site) -> Found {
    at.give(at.by(Mul, at.input(0)?, at.float_type()?, -1.0))
}

pub(super) fn reciprocal(at: &Site) -> Found {
    at.give(at.op(Div, &[at.scalar(at.float_type()?, 1.0), at.input(0)?]))
}

/// Sum, Max and Min, two inputs at a time.
pub(super) fn pairs(at: &Site) -> Found {
    let (op, inputs) = (if at.node.op == Sum { Add } else { at.node.op }, at.inputs());
    require(inputs.len() > if op == Add { 1 } else { 2 }, "it has too few inputs")?;
    at.give(inputs[1..].iter().fold(inputs[0], |result, &input| at.op(op, &[result, input])))
}

/// The axes that a reduction reduces, counted from the start.
fn reduced_axes(at: &Site) -> Result<Vec<i64>, Why> {
    let rank = at.shape(0)?.len();
    let mut axes = at.list("axes", 1)?.unwrap_or_default();
    if axes.is_empty() && !at.node.flag("noop_with_empty_axes") {
        axes.extend(0..rank as i64);
    }
    let axes: Option<Vec<_>> = axes.iter().map(|&axis| Some(position(axis, rank)? as i64)).collect();
    let mut axes = axes.ok_or(MALFORMED)?;
    sorting::sort(&mut axes);
    axes.dedup();
    require(!axes.is_empty(), "it reduces no axis").map(|()| axes)
}

fn reduced(at: &Site, op: Op, x: Term) -> Result<Term, Why> {
    Ok(at.reduce(op, x, &reduced_axes(at)?, at.node.int("keepdims") != Some(0)))
}

pub(super) fn sum_of_squares(at: &Site) -> Found {
    require(at.float_type()? != ElemType::Float16, "the squares could overflow float16")?;
    let x = at.input(0)?;
    let sum = reduced(at, ReduceSum, at.op(Mul, &[x, x]))?;
    at.give(if at.node.op == ReduceL2 { at.op(Sqrt, &[sum]) } else { sum })
}

pub(super) fn sum_as_mean(at: &Site) -> Found {
    let (elem, dims) = (at.float_type()?, at.dims(0)?);
    require(elem != ElemType::Float16, "the count could overflow float16")?;
    let count: i64 = reduced_axes(at)?.iter().map(|&axis| dims[axis as usize]).product();
    at.give(at.by(Mul, reduced(at, ReduceMean, at.input(0)?)?, elem, count as f64))
}
