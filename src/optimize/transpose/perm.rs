//! Permutations of axes.

use bumpalo::Bump;
use smallvec::{SmallVec, smallvec};

use crate::catalog::Op;
use crate::infer::position;
use crate::ir::{Attr, AttrValue, MAX_RANK, Node, Type};

/// Axes counted from the front.
pub(super) type Axes = SmallVec<[usize; 8]>;

/// Counts axes from the front. `None` if one is out of range or repeats.
pub(super) fn normalise(axes: &[i64], rank: usize) -> Option<Axes> {
    let mut seen: SmallVec<[bool; 8]> = smallvec![false; rank];
    let each = axes.iter().map(|&axis| {
        let axis = position(axis, rank)?;
        (!std::mem::replace(&mut seen[axis], true)).then_some(axis)
    });
    each.collect()
}

pub(super) fn ints_attr<'a>(arena: &'a Bump, name: &'a str, axes: &[usize]) -> Attr<'a> {
    Attr::new(name, AttrValue::Ints(arena.alloc_slice_fill_iter(axes.iter().map(|&axis| axis as i64))))
}

/// As in Transpose: axis `i` of the result is axis `self[i]` of the input. The default has no axes and moves nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Perm(Axes);

impl std::ops::Deref for Perm {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl FromIterator<usize> for Perm {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> Self {
        Self(axes.into_iter().collect())
    }
}

impl Perm {
    /// Of a Transpose that spells a valid one out. The runtime moves no other.
    pub(super) fn of(node: &Node) -> Option<Self> {
        let axes = (node.op == Op::Transpose).then(|| node.ints("perm"))?.filter(|axes| axes.len() <= MAX_RANK)?;
        normalise(axes, axes.len()).filter(|_| axes.iter().all(|&axis| axis >= 0)).map(Self)
    }

    pub(super) fn attr<'a>(&self, arena: &'a Bump) -> Attr<'a> {
        ints_attr(arena, "perm", self)
    }

    pub(super) fn is_identity(&self) -> bool {
        self.iter().copied().eq(0..self.len())
    }

    pub(super) fn inverse(&self) -> Self {
        let mut inverse = self.clone();
        self.iter().enumerate().for_each(|(to, &from)| inverse.0[from] = to);
        inverse
    }

    /// Both in one. `None` if their ranks differ.
    pub(super) fn then(&self, next: &Self) -> Option<Self> {
        Some(next.pick(self)?.collect())
    }

    /// One item per axis, in the order of the result.
    pub(super) fn pick<T: Copy>(&self, items: &[T]) -> Option<impl ExactSizeIterator<Item = T>> {
        (items.len() == self.len()).then(|| self.iter().map(|&axis| items[axis]))
    }

    /// The type of the result; of unknown shape if the ranks differ.
    pub(super) fn apply<'a>(&self, arena: &'a Bump, ty: Type<'a>) -> Type<'a> {
        let shape = ty.shape().and_then(|shape| self.pick(shape));
        Type::Tensor(ty.elem(), shape.map(|dims| &*arena.alloc_slice_fill_iter(dims)))
    }

    /// What is left once these axes of the input are gone.
    pub(super) fn without(&self, gone: &[usize]) -> Self {
        let kept = self.iter().filter(|axis| !gone.contains(axis));
        kept.map(|&axis| axis - gone.iter().filter(|&&other| other < axis).count()).collect()
    }

    /// With new axes at these places of the input and the result alike.
    pub(super) fn with(&self, added: &[usize]) -> Self {
        let rank = self.len() + added.len();
        let places: Axes = (0..rank).filter(|axis| !added.contains(axis)).collect();
        let mut wider: Self = (0..rank).collect();
        places.iter().zip(self.iter()).for_each(|(&place, &from)| wider.0[place] = places[from]);
        wider
    }

    /// For a list that has every axis's start, then every axis's end.
    pub(super) fn twice(&self) -> Self {
        self.iter().copied().chain(self.iter().map(|axis| axis + self.len())).collect()
    }
}
