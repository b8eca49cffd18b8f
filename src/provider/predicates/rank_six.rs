//! Three nodes with six axes between them, which QNN rewrites with fewer although it has no tensors of rank 6.

use super::logic::letters_in_order;
use crate::catalog::Op;
use crate::ir::{Dim, Model, NodeId, ValueId};
use crate::provider::site::Site;

const RANK: usize = 6;

/// The value that a QuantizeLinear and DequantizeLinear make of `value`, or else the value itself.
fn requantised(model: &Model, value: ValueId) -> ValueId {
    let through = |value, op| model[model.sole_use(value).filter(|only| model[only.node].op == op)?.node].output(0);
    through(value, Op::QuantizeLinear).and_then(|value| through(value, Op::DequantizeLinear)).unwrap_or(value)
}

fn next(model: &Model, node: NodeId) -> Option<NodeId> {
    Some(model.sole_use(requantised(model, model[node].output(0)?))?.node)
}

fn previous(model: &Model, node: NodeId) -> Option<NodeId> {
    let source = model.source(node, 0)?;
    if model[source].op == Op::DequantizeLinear { model.source(model.source(source, 0)?, 0) } else { Some(source) }
}

fn result<'a>(model: &Model<'a>, node: NodeId) -> Option<&'a [Dim]> {
    model.shape(model[node].output(0)?)
}

/// Whether the node is one of three in a row that `fit`, of which the last is a Reshape to fewer than six axes.
fn in_row(site: &Site, fit: fn(&Model, [NodeId; 3]) -> Option<bool>) -> Option<bool> {
    let model = site.model;
    let fits_from = |first: NodeId| {
        let middle = next(model, first)?;
        let last = next(model, middle)?;
        let ranks = [model.shape(model.input(first, 0)?), result(model, first), result(model, last)];
        let [before, between, after] = ranks.map(|shape| shape.map_or(usize::MAX, <[Dim]>::len));
        (model[last].op == Op::Reshape && between == RANK && before.max(after) < RANK)
            .then(|| fit(model, [first, middle, last]))?
    };
    let firsts = std::iter::successors(Some(site.id), |&node| previous(model, node));
    Some(firsts.take(3).any(|first| fits_from(first) == Some(true)))
}

/// Reshape, Transpose, Reshape, where the first axis that has the size 1 on both sides of the Transpose stays in place.
pub(super) fn drops_an_axis(site: &Site) -> Option<bool> {
    in_row(site, keeps_unit_axis)
}

fn keeps_unit_axis(model: &Model, [first, middle, _]: [NodeId; 3]) -> Option<bool> {
    let is_unit = |sizes: (&Dim, &Dim)| sizes == (&Dim::Known(1), &Dim::Known(1));
    let axis = result(model, first)?.iter().zip(result(model, middle)?).position(is_unit)?;
    Some(model[first].op == Op::Reshape && *permutation(model, middle)?.get(axis)? == axis as i64)
}

fn permutation<'a>(model: &Model<'a>, node: NodeId) -> Option<&'a [i64]> {
    model[node].ints("perm").filter(|_| model[node].op == Op::Transpose)
}

/// [`drops_an_axis`], or a row that amounts to SpaceToDepth, to DepthToSpace, or to splitting the last axis in two.
pub(super) fn folds(site: &Site) -> Option<bool> {
    in_row(site, |model, row @ [first, middle, last]| {
        let before = model.shape(model.input(first, 0)?)?;
        let is_image = result(model, last)?.len() == 4;
        Some(match (model[first].op, model[middle].op) {
            (Op::Reshape, Op::Transpose) => {
                let moves_blocks = matches!(permutation(model, middle)?, [0, 1, 3, 5, 2, 4] | [0, 3, 5, 1, 2, 4]);
                (moves_blocks && is_image && before.len() == 4) || keeps_unit_axis(model, row)?
            }
            (Op::Reshape, Op::Einsum) => {
                is_image && letters_in_order(model[middle].string("equation")?) == b"abcdef->afbdce"
            }
            (Op::Gather, Op::Transpose) => {
                permutation(model, middle)?.starts_with(&[0, 1, 2])
                    && before.len() == 5
                    && splits_last_axis(model, first, before[4])?
            }
            _ => false,
        })
    })
}

/// Whether a Gather's indices are a table of all places along its last axis, by rows or by columns.
fn splits_last_axis(model: &Model, gather: NodeId, size: Dim) -> Option<bool> {
    let indices = model.input(gather, 1).filter(|&indices| model[indices].constant)?;
    let &[Dim::Known(rows), Dim::Known(columns)] = model.shape(indices)? else { return None };
    let table = model.ints(indices)?;
    let is = |place: &dyn Fn(i64) -> i64| (0..).zip(&table).all(|(at, &index)| index == place(at));
    let is_whole = matches!(model[gather].int("axis")?, 4 | -1) && size == Dim::Known(table.len() as i64);
    Some(is_whole && (is(&|at| at) || is(&|at| at % columns * rows + at / columns)))
}
