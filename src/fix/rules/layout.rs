//! Operators that only move elements, as others that move them alike.

use crate::catalog::Op::*;
use crate::fix::site::{Found, MALFORMED, Plan, Site, Term, Why, int, require};
use crate::infer::position;
use crate::ir::{Dim, ValueId};

/// The longest list of indices that is written into a model.
const MAX_INDICES: i64 = 4096;

/// The second input of a Reshape that gives a value's shape.
pub(super) fn target(at: &Site, value: ValueId) -> Result<Vec<i64>, Why> {
    let shape = at.model.shape(value).ok_or("its rank is not known")?;
    let target: Vec<_> = shape.iter().map(|dim| dim.known().unwrap_or(-1)).collect();
    require(!target.contains(&0), "its result is empty")?;
    require(target.iter().filter(|&&size| size < 0).count() <= 1, "more than one size of its result is dynamic")?;
    Ok(target)
}

pub(super) fn as_reshape(at: &Site) -> Found {
    if at.node.op == Expand {
        let count = |dims: Vec<i64>| dims.iter().product::<i64>();
        require(count(at.dims(0)?) == count(at.output_dims()?), "it repeats its input")?;
    }
    at.give(at.reshape(at.input(0)?, &target(at, at.output()?)?))
}

/// A node whose result is its input.
pub(super) fn needless(at: &Site) -> Found {
    let is_needless = match at.node.op {
        Cast => at.node.int("to") == Some(at.elem(0)? as i64),
        Expand | Tile => at.dims(0)? == at.output_dims()?,
        _ => at.inputs().len() == 1,
    };
    require(is_needless, "the node is needed")?;
    at.give(at.input(0)?)
}

pub(super) fn cast_like(at: &Site) -> Found {
    at.give(at.with(Cast, &[at.input(0)?], &[&[int("to", at.elem(1)? as i64)], at.node.attrs].concat()))
}

/// The ones are themselves an Expand, of constants, which the runtime folds.
pub(super) fn expand_as_product(at: &Site) -> Found {
    let (elem, from, mut repeats) = (at.float_type()?, at.dims(0)?, at.output_dims()?);
    require(!at.model[at.value(0)?].constant, "its input is constant")?;
    repeats.iter_mut().rev().zip(from.iter().rev()).for_each(|(repeats, size)| *repeats /= size);
    at.give(at.op(Mul, &[at.input(0)?, at.op(Expand, &[at.scalar(elem, 1.0), at.ints(&repeats)])]))
}

/// Where each output of a Split starts and ends on its axis.
pub(super) fn split_bounds(at: &Site, outputs: &[Option<ValueId>], axis: usize) -> Result<Vec<[i64; 2]>, Why> {
    let mut end = 0_i64;
    let bounds = |output: &Option<ValueId>| {
        let size = output.and_then(|output| at.model.shape(output)?.get(axis)?.known());
        let start = end;
        end = size.and_then(|size| start.checked_add(size)).ok_or("the sizes of its parts are not known")?;
        Ok([start, end])
    };
    outputs.iter().map(bounds).collect()
}

pub(super) fn split_as_slices(at: &Site) -> Found {
    let (axis, x) = (at.axis(0, at.shape(0)?.len())?, at.input(0)?);
    let bounds = split_bounds(at, at.node.outputs, axis)?;
    let slice = |(output, [start, end]): (&Option<ValueId>, [i64; 2])| match output {
        Some(output) if at.model[*output].is_used() => at.slice(x, axis as i64, start, end),
        _ => Term::Absent,
    };
    Ok(Plan::Replace(at.node.outputs.iter().zip(bounds).map(slice).collect()))
}

pub(super) fn shape_to_end(at: &Site) -> Found {
    let rank = at.shape(0)?.len() as i64;
    require(at.node.int("end").is_some_and(|end| end >= rank), "it has no needless end")?;
    at.give(at.with(Shape, &[at.input(0)?], &at.attrs_without(&["end"])))
}

/// The padding before and after each axis.
fn pads_by_axis(at: &Site) -> Result<Vec<[i64; 2]>, Why> {
    let (rank, pads) = (at.shape(0)?.len(), at.list("pads", 1)?.ok_or(MALFORMED)?);
    let axes = at.list("axes", 3)?.unwrap_or_else(|| (0..rank as i64).collect());
    require(pads.len() == 2 * axes.len(), MALFORMED)?;
    let mut by_axis = vec![[0; 2]; rank];
    for (index, &axis) in axes.iter().enumerate() {
        by_axis[position(axis, rank).ok_or(MALFORMED)?] = [pads[index], pads[axes.len() + index]];
    }
    Ok(by_axis)
}

pub(super) fn plain_pad(at: &Site) -> Found {
    let lacks_value = at.optional(2).is_none() && at.text("mode", "constant") == b"constant";
    require(at.node.since() >= 11 && (lacks_value || at.inputs().len() > 3), "it is plain already")?;
    let pads = pads_by_axis(at)?;
    let pads = at.ints(&Vec::from_iter((0..2).flat_map(|side| pads.iter().map(move |pair| pair[side]))));
    let value = if lacks_value { Some(at.scalar(at.float_type()?, 0.0)) } else { at.optional(2) };
    at.give(at.again(&Vec::from_iter([at.input(0)?, pads].into_iter().chain(value)), &[]))
}

/// Padding that repeats elements of the input, as one Gather for each axis.
pub(super) fn pad_as_gather(at: &Site) -> Found {
    let (shape, mode, mut x) = (at.shape(0)?, at.text("mode", "constant"), at.input(0)?);
    require(matches!(mode, b"reflect" | b"edge" | b"wrap"), "it pads with a constant")?;
    for (axis, [before, after]) in pads_by_axis(at)?.into_iter().enumerate().filter(|(_, pads)| *pads != [0; 2]) {
        let Dim::Known(size @ 1..=MAX_INDICES) = shape[axis] else { return Err("a padded axis is dynamic or long") };
        let most = if mode == b"edge" { MAX_INDICES } else { size - 1 };
        require([before, after].iter().all(|pad| (0..=most).contains(pad)), "a pad is negative or too long")?;
        let source = |index: i64| match mode {
            b"edge" => index.clamp(0, size - 1),
            b"wrap" => index.rem_euclid(size),
            _ => size - 1 - (size - 1 - index.abs()).abs(),
        };
        let indices: Vec<_> = (-before..size + after).map(source).collect();
        x = at.with(Gather, &[x, at.ints(&indices)], &[int("axis", axis as i64)]);
    }
    at.give(x)
}
