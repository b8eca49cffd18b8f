//! Products with more built in than a provider takes, in their parts.

use crate::catalog::Op::{self, *};
use crate::fix::site::{Found, MALFORMED, Site, Term, Why, float, require};

/// Applies the attribute `activation`, with up to two parameters.
fn activated(at: &Site, x: Term, parameters: &[f32]) -> Found {
    at.give(match (at.text("activation", ""), parameters) {
        (b"", _) => x,
        (b"Relu", _) => at.op(Relu, &[x]),
        (b"Sigmoid", _) => at.op(Sigmoid, &[x]),
        (b"Tanh", _) => at.op(Tanh, &[x]),
        (b"LeakyRelu", &[alpha]) => at.with(LeakyRelu, &[x], &[float("alpha", alpha)]),
        (b"HardSigmoid", &[alpha, beta]) => at.with(HardSigmoid, &[x], &[float("alpha", alpha), float("beta", beta)]),
        (b"Clip", &[min, max]) => at.clip(x, at.float_type()?, [min, max]),
        _ => return Err("its activation has no standard form here"),
    })
}

/// The first three inputs, under a standard operator with the attributes that it has too.
fn core(at: &Site, op: Op, own_attrs: &[&str]) -> Result<Term, Why> {
    let inputs: Vec<_> = [at.input(0)?, at.input(1)?].into_iter().chain(at.optional(2)).collect();
    Ok(at.with(op, &inputs, &at.attrs_without(own_attrs)))
}

pub(super) fn conv(at: &Site) -> Found {
    let sum = at.plus(core(at, Conv, &["activation", "activation_params"])?, at.optional(3));
    activated(at, sum, at.node.floats("activation_params").unwrap_or_default())
}

pub(super) fn gemm(at: &Site) -> Found {
    const OWN: [&str; 4] = ["activation", "activation_alpha", "activation_beta", "activation_gamma"];
    require(at.opset >= 11 || at.optional(2).is_some(), "Gemm needs a bias before opset 11")?;
    let parameters: Vec<_> = OWN[1..3].iter().map_while(|name| at.node.float(name)).collect();
    activated(at, core(at, Gemm, &OWN)?, &parameters)
}

pub(super) fn matmul(at: &Site) -> Found {
    require(!at.node.flag("transBatchA") && !at.node.flag("transBatchB"), "it transposes its batches")?;
    let operand = |input: usize, flag| {
        if !at.node.flag(flag) {
            return at.input(input);
        }
        let rank = at.shape(input)?.len() as i64;
        require(rank >= 2, MALFORMED)?;
        Ok(at.transpose(at.input(input)?, &Vec::from_iter((0..rank - 2).chain([rank - 1, rank - 2]))))
    };
    let product = at.op(MatMul, &[operand(0, "transA")?, operand(1, "transB")?]);
    match at.node.float("alpha").filter(|&alpha| alpha != 1.0) {
        Some(alpha) => at.give(at.by(Mul, product, at.float_type()?, alpha)),
        None => at.give(product),
    }
}

/// Moves `alpha` into the weight and `beta` into the bias, where the runtime folds them.
pub(super) fn gemm_factors(at: &Site) -> Found {
    let (elem, mut inputs) = (at.float_type()?, at.inputs());
    let factors = [(1, "alpha"), (2, "beta")].map(|(input, name)| (input, at.node.float(name).unwrap_or(1.0)));
    require(factors.iter().any(|&(_, factor)| factor != 1.0), "its factors are 1 already")?;
    for (input, factor) in factors.into_iter().filter(|&(input, factor)| factor != 1.0 && at.optional(input).is_some())
    {
        // With a `beta` of 0 the bias is not read, whatever it holds.
        require(factor != 0.0, "a factor is 0")?;
        inputs[input] = at.by(Mul, inputs[input], elem, factor);
    }
    at.give(at.with(Gemm, &inputs, &at.attrs_without(&["alpha", "beta"])))
}

pub(super) fn gemm_bias(at: &Site) -> Found {
    require(at.optional(2).is_none(), "it has a bias")?;
    let columns = *at.dims(1)?.get(usize::from(!at.node.flag("transB"))).ok_or(MALFORMED)?;
    let zeros = at.op(Expand, &[at.scalar(at.float_type()?, 0.0), at.ints(&[columns])]);
    at.give(at.with(Gemm, &[at.input(0)?, at.input(1)?, zeros], &at.attrs_without(&["beta"])))
}
