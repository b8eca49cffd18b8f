//! The standard's Attention and RotaryEmbedding, which came with opset 23. Only the heads need have fixed sizes.

use crate::catalog::Op::*;
use crate::fix::site::{Found, MALFORMED, Plan, Site, Term, Why, int, require};
use crate::ir::{Dim, ElemType};

const SWAP_HEADS_AND_TOKENS: [i64; 4] = [0, 2, 1, 3];
const MAX_HEADS: i64 = 1024;

/// An input as `[batch, heads, tokens, size]`, with the number of its heads and their size.
fn by_heads(at: &Site, input: usize, count_attr: &str) -> Result<(Term, i64, i64), Why> {
    let x = at.input(input)?;
    match (at.shape(input)?, at.node.int(count_attr)) {
        (&[_, Dim::Known(heads @ 1..=MAX_HEADS), _, Dim::Known(size @ 1..=0xff_ffff)], _) => Ok((x, heads, size)),
        (&[_, _, Dim::Known(width @ 1..=0xff_ffff)], Some(heads @ 1..=MAX_HEADS)) if width % heads == 0 => {
            let apart = at.reshape(x, &[0, 0, heads, width / heads]);
            Ok((at.transpose(apart, &SWAP_HEADS_AND_TOKENS), heads, width / heads))
        }
        _ => Err("the number or size of its heads is not fixed"),
    }
}

/// Undoes [`by_heads`] for input 0.
fn as_given(at: &Site, x: Term, width: i64) -> Result<Term, Why> {
    let is_joined = at.shape(0)?.len() == 3;
    Ok(if is_joined { at.reshape(at.transpose(x, &SWAP_HEADS_AND_TOKENS), &[0, 0, width]) } else { x })
}

/// From opset 24 on, a mask may be shorter than the keys.
pub(in crate::fix) fn mask_covers_keys(at: &Site) -> Result<(), Why> {
    let size = |input, from_end| at.shape(input).ok()?.iter().rev().nth(from_end)?.known();
    let past = at.optional(4).map_or(Some(0), |_| size(4, 1));
    let keys = size(1, 1).zip(past).and_then(|(new, past)| new.checked_add(past));
    let covers = at.node.since() < 24 || at.optional(3).is_none() || (keys.is_some() && size(3, 0) == keys);
    require(covers, "its mask may be shorter than its keys")
}

pub(super) fn attention(at: &Site) -> Found {
    let elem = ElemType::Float;
    require(at.elem(0)? == elem && at.elem(2)? == elem, "it is not in float")?;
    require(at.node.int("softmax_precision").is_none_or(|it| it == elem as i64), "it is not in float")?;
    let has_window = ["left_window_size", "right_window_size"].iter().any(|it| at.node.int(it).is_some_and(|n| n >= 0));
    require(!has_window && at.optional(6).is_none(), "it has a window, or lengths for its keys")?;
    require(at.node.float("softcap").is_none_or(|cap| cap == 0.0), "it caps its scores")?;
    mask_covers_keys(at)?;
    let (queries, heads, size) = by_heads(at, 0, "q_num_heads")?;
    let (keys, shared, _) = by_heads(at, 1, "kv_num_heads")?;
    let (values, _, value_size) = by_heads(at, 2, "kv_num_heads")?;
    require(heads % shared == 0, MALFORMED)?;
    let after_past = |new, past| at.optional(past).map_or(new, |past| at.with(Concat, &[past, new], &[int("axis", 2)]));
    let present = [after_past(keys, 4), after_past(values, 5)];
    let owners: Vec<_> = (0..heads).map(|head| head / (heads / shared)).collect();
    let [keys, values] =
        present.map(|x| if heads == shared { x } else { at.with(Gather, &[x, at.ints(&owners)], &[int("axis", 1)]) });

    let scale = at.node.float("scale").map_or((size as f64).sqrt().recip(), f64::from);
    require(scale > 0.0, "its scale is not positive")?;
    let scores = at.op(MatMul, &[at.by(Mul, queries, elem, scale), at.transpose(keys, &[0, 1, 3, 2])]);
    let weights = masked_softmax(at, scores)?;
    let result = as_given(at, at.op(MatMul, &[weights, values]), heads * value_size)?;
    Ok(Plan::Replace(vec![result, present[0], present[1]]))
}

fn masked_softmax(at: &Site, scores: Term) -> Result<Term, Why> {
    let [zero, never] = [0.0, f64::NEG_INFINITY].map(|number| at.scalar(ElemType::Float, number));
    let softmax = |bias| at.with(Softmax, &[at.plus(scores, bias)], &[int("axis", -1)]);
    let causal = at.node.flag("is_causal").then(|| {
        let past = at.optional(4).map(|past| at.with(Shape, &[past], &[int("start", 2), int("end", 3)]));
        let first_hidden = at.reshape(at.plus(at.ints(&[1]), past), &[]);
        at.op(Trilu, &[at.op(Expand, &[never, at.with(Shape, &[scores], &[int("start", 2)])]), first_hidden])
    });
    let Some(mask) = at.optional(3) else { return Ok(softmax(causal)) };
    let bias = match at.elem(3)? {
        ElemType::Bool => at.op(Where, &[mask, zero, never]),
        ElemType::Float => mask,
        _ => return Err("its mask is neither bool nor float"),
    };
    require(!at.shape(3)?.is_empty(), MALFORMED)?;
    // A query that may see no key gives zeros, where Softmax would give NaN.
    let bias = at.plus(bias, causal);
    let is_blind = at.op(Equal, &[at.reduce(ReduceMax, bias, &[-1], true), never]);
    Ok(at.op(Where, &[is_blind, zero, softmax(Some(bias))]))
}

pub(super) fn rotary(at: &Site) -> Found {
    at.float_type()?;
    let (x, heads, size) = by_heads(at, 0, "num_heads")?;
    let rotated = at.node.int("rotary_embedding_dim").filter(|&count| count != 0).unwrap_or(size);
    require((2..=size.min(MAX_HEADS)).contains(&rotated) && rotated % 2 == 0, MALFORMED)?;
    let half = rotated / 2;
    let table = |input| -> Result<Term, Why> {
        require(at.shape(input)?.last() == Some(&Dim::Known(half)), "its tables are not half as wide as the rotation")?;
        let all = at.input(input)?;
        let rows = at.optional(3).map_or(all, |places| at.op(Gather, &[all, places]));
        Ok(at.op(Unsqueeze, &[rows, at.ints(&[1])]))
    };
    let (cos, sin, last) = (table(1)?, table(2)?, [int("axis", 3)]);
    let pick =
        |x, indices: &mut dyn Iterator<Item = i64>| at.with(Gather, &[x, at.ints(&Vec::from_iter(indices))], &last);
    let is_interleaved = at.node.flag("interleaved");
    let [real, imaginary] = [0, 1].map(|part| match is_interleaved {
        true => pick(x, &mut (part..rotated).step_by(2)),
        false => at.slice(x, 3, part * half, (part + 1) * half),
    });
    let mixed = |op, first, second| at.op(op, &[at.op(Mul, &[first, real]), at.op(Mul, &[second, imaginary])]);
    let mut result = at.with(Concat, &[mixed(Sub, cos, sin), mixed(Add, sin, cos)], &last);
    if is_interleaved {
        result = pick(result, &mut (0..rotated).map(|index| index / 2 + index % 2 * half));
    }
    if rotated < size {
        result = at.with(Concat, &[result, at.slice(x, 3, rotated, size)], &last);
    }
    at.give(as_given(at, result, heads * size)?)
}
