//! Building shapes, and finding places in them.

use smallvec::SmallVec;

use crate::ir::Dim;

/// A shape being built.
pub(crate) type Dims = SmallVec<[Dim; 6]>;

/// The place in a list of this length that an index means, counting from the end if it is negative.
pub(crate) fn position(index: i64, length: usize) -> Option<usize> {
    let from_start = if index < 0 { index + length as i64 } else { index };
    usize::try_from(from_start).ok().filter(|&position| position < length)
}

/// A shape of which only the rank is known.
pub(crate) fn unknowns(rank: usize) -> Dims {
    Dims::from_elem(Dim::Unknown, rank)
}

/// The shape with one size replaced.
pub(crate) fn with_size(shape: &[Dim], axis: usize, size: Dim) -> Dims {
    let mut shape = Dims::from_slice(shape);
    shape[axis] = size;
    shape
}

/// The parts, one after another.
pub(crate) fn joined(parts: &[&[Dim]]) -> Dims {
    let mut shape = Dims::new();
    parts.iter().for_each(|part| shape.extend(part.iter().copied()));
    shape
}
