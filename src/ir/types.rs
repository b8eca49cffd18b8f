//! Types and shapes, any part of which may be unknown.

use super::ElemType;

/// A tensor of more axes is treated as one of unknown rank, which bounds the work for each node.
pub(crate) const MAX_RANK: usize = 64;

/// A size's name in the model; see [`super::Model::symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(pub(super) u32);

/// The size of one axis, or one element of a small integer tensor (which alone may be negative).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dim {
    Known(i64),
    /// Varies from run to run, under this name.
    Named(Symbol),
    /// The same in every run, but nobody has said what it is. Equal tokens stand for equal numbers.
    StaticUnknown(u64),
    Unknown,
}

impl Dim {
    /// A size as a file gives it: exporters write -1 for an unknown one.
    pub(crate) fn from_size(size: i64) -> Self {
        if size < 0 { Self::Unknown } else { Self::Known(size) }
    }

    pub(crate) fn known(self) -> Option<i64> {
        match self {
            Self::Known(size) => Some(size),
            _ => None,
        }
    }

    /// Whether it is the same in every run.
    pub(crate) fn is_static(self) -> bool {
        matches!(self, Self::Known(_) | Self::StaticUnknown(_))
    }

    /// Whether the two are certainly equal.
    pub(crate) fn same_as(self, other: Self) -> bool {
        self == other && self != Self::Unknown
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type<'a> {
    /// Element type and shape are unknown independently. With neither, it may be no tensor at all.
    Tensor(Option<ElemType>, Option<&'a [Dim]>),
    Sparse(&'a Type<'a>),
    Sequence(&'a Type<'a>),
    Optional(&'a Type<'a>),
    Map(Option<ElemType>, &'a Type<'a>),
}

impl<'a> Type<'a> {
    pub(crate) const UNKNOWN: Self = Self::Tensor(None, None);

    pub(crate) fn tensor(elem: ElemType, shape: &'a [Dim]) -> Self {
        Self::Tensor(Some(elem), Some(shape))
    }

    /// The element type, if this is a tensor.
    pub(crate) fn elem(self) -> Option<ElemType> {
        match self {
            Self::Tensor(elem, _) => elem,
            _ => None,
        }
    }

    /// The shape, if this is a tensor of known rank.
    pub(crate) fn shape(self) -> Option<&'a [Dim]> {
        match self {
            Self::Tensor(_, Some(shape)) if shape.len() <= MAX_RANK => Some(shape),
            _ => None,
        }
    }

    pub(crate) fn rank(self) -> Option<usize> {
        self.shape().map(<[Dim]>::len)
    }

    /// Whether this is a tensor whose shape is the same in every run.
    pub(crate) fn is_static(self) -> bool {
        self.shape().is_some_and(|shape| shape.iter().all(|dim| dim.is_static()))
    }

    /// How many bytes the elements take as raw data. Strings cannot be stored so.
    pub(crate) fn stored_bytes(self) -> Option<u64> {
        Some((self.element_count()? as u64).checked_mul(self.elem()?.bits()? as u64)?.div_ceil(8))
    }

    /// The number of elements, if every size is known and their product fits.
    pub(crate) fn element_count(self) -> Option<usize> {
        self.shape()?.iter().try_fold(1_usize, |count, dim| count.checked_mul(dim.known()?.try_into().ok()?))
    }
}
