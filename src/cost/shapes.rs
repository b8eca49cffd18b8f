//! Shapes in which every size is a number, and the guess at one that inference leaves open.

use super::assumed::LENGTH;
use crate::catalog::Op;
use crate::ir::{Dim, ElemType, Model, NodeId, Type, ValueId};

/// What is known of the shape of a tensor, or of each tensor in a sequence.
pub(super) fn partial<'a>(model: &Model<'a>, value: ValueId) -> Option<&'a [Dim]> {
    match model[value].ty {
        Type::Sequence(item) | Type::Optional(item) => item.shape(),
        tensor => tensor.shape(),
    }
}

/// The same, if every size in it is a number.
#[inline]
pub(super) fn whole<'a>(model: &Model<'a>, value: ValueId) -> Option<&'a [Dim]> {
    partial(model, value).filter(|shape| shape.iter().all(|size| matches!(size, Dim::Known(_))))
}

/// One that is no number counts as 1.
#[inline]
pub(super) fn number(size: Dim) -> u64 {
    size.known().map_or(1, |size| size.max(0).cast_unsigned())
}

#[inline]
pub(super) fn count(shape: &[Dim]) -> u64 {
    shape.iter().fold(1, |count, &size| count.saturating_mul(number(size)))
}

/// Strings, and elements of an unknown type, count as 32 bits.
#[inline]
pub(super) fn bytes(elem: Option<ElemType>, count: u64) -> u64 {
    match elem.and_then(ElemType::bits).unwrap_or(32) as u64 {
        bits @ 8.. => count.saturating_mul(bits / 8),
        bits => count.saturating_mul(bits).div_ceil(8),
    }
}

/// Fills the gaps in the shape of one of a node's outputs. `input` gives the shape of the input at an index.
///
/// A node that selects is taken to select everything, and any other to give as much as it gets.
pub(super) fn guess<'a>(
    model: &Model<'a>,
    node: NodeId,
    partial: Option<&'a [Dim]>,
    input: &dyn Fn(usize) -> &'a [Dim],
) -> &'a [Dim] {
    use Op::*;
    let (op, mut source) = (model[node].op, input(0));
    if matches!(op, Add | Sub | Mul | Div | Min | Max | Where) {
        source =
            [input(2), input(1), source].into_iter().max_by_key(|shape| (count(shape), shape.len())).unwrap_or(source);
    }
    let Some(partial) = partial else { return source };
    let is_aligned = source.len() == partial.len() && !matches!(op, Reshape | Transpose);
    let mut left = match op {
        NonZero => count(source),
        NonMaxSuppression => count(input(1)),
        _ => count(source) / count(partial).max(1),
    };
    let fill = |(axis, &size): (usize, &Dim)| match op {
        _ if size.known().is_some() => size,
        Range | MsRange | ConstantOfShape => Dim::Known(if axis + 1 == partial.len() { LENGTH } else { 1 }),
        _ if is_aligned && op != NonZero => source[axis],
        _ => Dim::Known(std::mem::replace(&mut left, 1).clamp(1, i64::MAX.cast_unsigned()).cast_signed()),
    };
    model.arena.alloc_slice_fill_iter(partial.iter().enumerate().map(fill))
}
