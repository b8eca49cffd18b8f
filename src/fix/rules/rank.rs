//! An operator at a rank that providers take, between Reshapes.

use super::layout::{split_bounds, target};
use crate::catalog::Op::*;
use crate::fix::site::{Found, MALFORMED, Site, Term, around, int, require};
use crate::infer::position;
use crate::sorting;

/// The rank that every provider takes.
const USUAL_RANK: usize = 4;
const LOW_ALREADY: &str = "its rank is low already";
/// How far back a run of Reshapes is followed.
const LONGEST_RUN: usize = 16;

/// Gives `x` the shape of the node's output.
fn restored(at: &Site, x: Term) -> Found {
    at.give(at.reshape(x, &at.output_dims()?))
}

/// A Reshape of a tensor of high rank reads what that was itself reshaped or split from. The other rewrites here leave
/// such pairs, so this is what makes the tensors between them go.
pub(super) fn reshape_from_source(at: &Site) -> Found {
    let model = at.model;
    let (mut reader, shape) = (at.id, target(at, at.output()?)?);
    require(at.shape(0)?.len() > USUAL_RANK, LOW_ALREADY)?;
    for _ in 0..LONGEST_RUN {
        let Some((source, read)) = model.source(reader, 0).zip(model.input(reader, 0)) else { break };
        let whole = model.input(source, 0).ok_or(MALFORMED)?;
        match model[source].op {
            Reshape | Squeeze | Unsqueeze | Flatten | Identity => match model[whole].ty.rank() {
                Some(1..=USUAL_RANK) => return at.give(at.reshape(Term::Value(whole), &shape)),
                _ => reader = source,
            },
            Split if !model[source].is_wide() => {
                let (dims, outputs) = (at.dims_of(whole)?, model[source].outputs);
                let axis = position(model[source].int("axis").unwrap_or(0), dims.len()).ok_or(MALFORMED)?;
                let part = outputs.iter().position(|&output| output == Some(read)).ok_or(MALFORMED)?;
                let [start, end] = split_bounds(at, outputs, axis)?[part];
                let low = at.reshape(Term::Value(whole), &around(&dims, axis));
                return at.give(at.reshape(at.slice(low, 1, start, end), &shape));
            }
            _ => break,
        }
    }
    Err("its input is computed at a high rank")
}

/// Axes of size 1 go, and neighbours that stay neighbours become one. If more than four are left, they move one by one.
pub(super) fn transpose(at: &Site) -> Found {
    let (dims, mut x) = (at.dims(0)?, at.input(0)?);
    require(dims.len() > USUAL_RANK, LOW_ALREADY)?;
    let every = || 0..dims.len() as i64;
    let perm = at.node.ints("perm").map_or_else(|| every().rev().collect(), <[i64]>::to_vec);
    require(perm.len() == dims.len() && every().all(|axis| perm.contains(&axis)), MALFORMED)?;
    // The first axis, the last axis and the size of each run, in the order of the output.
    let mut wanted: Vec<(usize, usize, i64)> = Vec::new();
    for axis in perm.iter().map(|&axis| axis as usize).filter(|&axis| dims[axis] > 1) {
        match wanted.last_mut() {
            Some(run) if run.1 < axis && dims[run.1 + 1..axis].iter().all(|&size| size == 1) => {
                *run = (run.0, axis, run.2 * dims[axis]);
            }
            _ => wanted.push((axis, axis, dims[axis])),
        }
    }
    let mut present = wanted.clone();
    sorting::sort(&mut present);
    let place = |runs: &[(usize, usize, i64)], run| runs.iter().take_while(|&&other| other != run).count();
    if (2..=USUAL_RANK).contains(&wanted.len()) {
        let perm: Vec<_> = wanted.iter().map(|&run| place(&present, run) as i64).collect();
        return restored(at, at.transpose(at.reshape(x, &Vec::from_iter(present.iter().map(|run| run.2))), &perm));
    }
    for (to, &run) in wanted.iter().enumerate() {
        let from = place(&present, run);
        if from > to {
            let blocks = [0..to, to..from, from..from + 1, from + 1..present.len()];
            let sizes = blocks.map(|block| present[block].iter().map(|run| run.2).product());
            x = at.transpose(at.reshape(x, &sizes), &[0, 2, 1, 3]);
            present[to..=from].rotate_right(1);
        }
    }
    restored(at, x)
}

pub(super) fn slice(at: &Site) -> Found {
    let (mut dims, sliced, mut x) = (at.dims(0)?, at.output_dims()?, at.input(0)?);
    require(dims.len() > USUAL_RANK && sliced.len() == dims.len(), LOW_ALREADY)?;
    let (starts, ends) = at.list("starts", 1)?.zip(at.list("ends", 2)?).ok_or(MALFORMED)?;
    let axes = at.list("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let steps = at.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    require([&ends, &axes, &steps].iter().all(|list| list.len() == starts.len()), MALFORMED)?;
    for (index, &axis) in axes.iter().enumerate() {
        let axis = position(axis, dims.len()).ok_or(MALFORMED)?;
        let low = at.reshape(x, &around(&dims, axis));
        x = match [starts[index], ends[index], 1, steps[index]] {
            [start, end, axis, 1] => at.slice(low, axis, start, end),
            numbers => at.op(Slice, &[&[low][..], &numbers.map(|number| at.ints(&[number]))].concat()),
        };
        require(sliced[axis] <= dims[axis], MALFORMED)?;
        dims[axis] = sliced[axis];
    }
    restored(at, x)
}

pub(super) fn gather(at: &Site) -> Found {
    let (dims, indices) = (at.dims(0)?, at.dims(1)?);
    require(indices.is_empty() || dims.len() + indices.len() - 1 > USUAL_RANK, LOW_ALREADY)?;
    let low = at.reshape(at.input(0)?, &around(&dims, at.axis(0, dims.len())?));
    restored(at, at.again(&[low, at.reshape(at.input(1)?, &[indices.iter().product()])], &[int("axis", 1)]))
}

/// Along the channels of a tensor of rank 4, which is all that CoreML's NeuralNetwork format joins.
pub(super) fn concat(at: &Site) -> Found {
    let rank = at.output_dims()?.len();
    let axis = at.axis(1, rank)?;
    require((rank, axis) != (USUAL_RANK, 1), "it joins channels already")?;
    let mut parts = Vec::new();
    for (index, part) in at.inputs().into_iter().enumerate() {
        let dims = at.dims(index)?;
        require(dims.len() == rank, MALFORMED)?;
        parts.push(at.reshape(part, &[&around(&dims, axis)[..], &[1]].concat()));
    }
    restored(at, at.again(&parts, &[int("axis", 1)]))
}

/// Neighbouring axes become one where each input either has both or is broadcast along both.
pub(super) fn elementwise(at: &Site) -> Found {
    let (whole, inputs) = (at.output_dims()?, at.inputs());
    require(whole.len() > USUAL_RANK, LOW_ALREADY)?;
    require(inputs.len() <= 2, "it has more than two inputs")?;
    let shapes = (0..inputs.len()).map(|input| at.dims(input)).collect::<Result<Vec<_>, _>>()?;
    let size = |shape: &[i64], axis: usize| (axis + shape.len()).checked_sub(whole.len()).map_or(1, |own| shape[own]);
    let (mut merged, mut last) = (vec![vec![1_i64]; inputs.len()], None);
    for axis in (0..whole.len()).filter(|&axis| whole[axis] > 1) {
        let spread: Vec<_> = shapes.iter().map(|shape| size(shape, axis) == 1).collect();
        let starts_axis = last.replace(spread.clone()).is_some_and(|last| last != spread);
        for (merged, shape) in merged.iter_mut().zip(&shapes) {
            let before = if starts_axis { 1 } else { merged.pop().unwrap_or(1) };
            merged.push(before * size(shape, axis));
        }
    }
    require(merged.iter().all(|shape| shape.len() < whole.len()), "its inputs are broadcast along too many axes")?;
    let low: Vec<_> = inputs.iter().zip(&merged).map(|(&input, shape)| at.reshape(input, shape)).collect();
    restored(at, at.again(&low, &[]))
}

/// A stack of matrices times one matrix, as one product of matrices.
pub(super) fn matmul(at: &Site) -> Found {
    let dims = at.dims(0)?;
    require(at.shape(1)?.len() == 2, "its second input is not one matrix")?;
    require(!matches!(dims.len(), 0 | 2), LOW_ALREADY)?;
    restored(at, at.again(&[at.reshape(at.input(0)?, &around(&dims, dims.len() - 1)[..2]), at.input(1)?], &[]))
}

/// An operator that treats all axes after the channels alike.
pub(super) fn per_channel(at: &Site) -> Found {
    let (dims, mut inputs) = (at.dims(0)?, at.inputs());
    require(dims.len() >= 2 && dims.len() != USUAL_RANK, "its rank is 4 already")?;
    require(at.node.int("spatial") != Some(0), "it has statistics for each place")?;
    require(!at.node.flag("training_mode") && at.node.outputs.len() == 1, "it is in training mode")?;
    inputs[0] = at.reshape(inputs[0], &[&around(&dims, 1)[..], &[1]].concat());
    restored(at, at.again(&inputs, &[]))
}

/// A window along one axis, as one over an image of one row.
pub(super) fn window(at: &Site) -> Found {
    require(at.shape(0)?.len() == 3, "it does not slide along one axis")?;
    let (mut inputs, mut attrs) = (at.inputs(), Vec::new());
    let raised = if matches!(at.node.op, Conv | ConvTranspose) { 2 } else { 1 };
    for (input, term) in inputs.iter_mut().enumerate().take(raised) {
        let &[first, second, length] = &at.dims(input)?[..] else { return Err(MALFORMED) };
        *term = at.reshape(*term, &[first, second, 1, length]);
    }
    require(at.node.attr("output_shape").is_none(), "it has an output_shape")?;
    for (name, neutral) in [("kernel_shape", 1), ("strides", 1), ("dilations", 1), ("pads", 0), ("output_padding", 0)] {
        let raised = |numbers: &[i64]| Vec::from_iter(numbers.iter().flat_map(|&number| [neutral, number]));
        attrs.extend(at.node.ints(name).map(|numbers| at.ints_attr(name, &raised(numbers))));
    }
    restored(at, at.again(&inputs, &attrs))
}

pub(super) fn slope(at: &Site) -> Found {
    let dims = at.dims(1)?;
    require(dims.len() == USUAL_RANK && dims[0] == 1, "its slope has no needless axis")?;
    at.give(at.again(&[at.input(0)?, at.reshape(at.input(1)?, &dims[1..])], &[]))
}
