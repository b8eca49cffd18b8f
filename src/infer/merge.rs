//! Combining two types: two accounts of one value, or two values either of which may turn up.

use bumpalo::Bump;

use super::size::{better, differ, function_of};
use crate::ir::{Dim, ElemType, MAX_RANK, Type};

/// Joins what was just derived of a value with what was known earlier. Where they conflict, the derived fact holds.
pub(super) struct Merger<'a> {
    pub arena: &'a Bump,
    /// The runtime prefers whatever was declared to a derived name.
    pub trusts_declarations: bool,
    pub conflict: bool,
    /// Whether the conflict goes beyond shapes, to the element type or the kind of value.
    pub types_conflict: bool,
}

impl<'a> Merger<'a> {
    pub(super) fn types(&mut self, derived: Type<'a>, earlier: Type<'a>) -> Type<'a> {
        match (derived, earlier) {
            (Type::Tensor(None, None), known) | (known, Type::Tensor(None, None)) => known,
            (Type::Tensor(elem, shape), Type::Tensor(earlier_elem, earlier_shape)) => {
                Type::Tensor(self.elems(elem, earlier_elem), self.shapes(shape, earlier_shape))
            }
            (Type::Sequence(new), Type::Sequence(old)) => Type::Sequence(self.contents(new, old)),
            (Type::Optional(new), Type::Optional(old)) => Type::Optional(self.contents(new, old)),
            (Type::Sparse(new), Type::Sparse(old)) => Type::Sparse(self.contents(new, old)),
            (Type::Map(key, new), Type::Map(old_key, old)) => {
                Type::Map(self.elems(key, old_key), self.contents(new, old))
            }
            _ => {
                (self.conflict, self.types_conflict) = (true, true);
                derived
            }
        }
    }

    fn contents(&mut self, derived: &Type<'a>, earlier: &Type<'a>) -> &'a Type<'a> {
        self.arena.alloc(self.types(*derived, *earlier))
    }

    fn elems(&mut self, derived: Option<ElemType>, earlier: Option<ElemType>) -> Option<ElemType> {
        if derived.is_some() && earlier.is_some() && derived != earlier {
            (self.conflict, self.types_conflict) = (true, true);
        }
        derived.or(earlier)
    }

    #[inline]
    fn shapes(&mut self, derived: Option<&'a [Dim]>, earlier: Option<&'a [Dim]>) -> Option<&'a [Dim]> {
        let (Some(new), Some(old)) = (derived, earlier) else { return derived.or(earlier) };
        if new.len() > MAX_RANK || new == old {
            return derived;
        }
        let pairs = || new.iter().copied().zip(old.iter().copied());
        // A declaration that is wrong in one size is not believed in the others.
        if new.len() != old.len() || pairs().any(|(new, old)| differ(new, old)) {
            self.conflict = true;
            return derived;
        }
        // People make a batch dynamic by editing only the input, and leave declarations that say 1.
        if !self.trusts_declarations && pairs().any(|pair| matches!(pair, (Dim::Named(_), Dim::Known(_)))) {
            return derived;
        }
        let merged = pairs().map(|pair| match pair {
            (Dim::Named(_), name @ Dim::Named(_)) if self.trusts_declarations => name,
            (new, old) => better(new, old),
        });
        let reused = [old, new].into_iter().find(|shape| merged.clone().eq(shape.iter().copied()));
        Some(reused.unwrap_or_else(|| self.arena.alloc_slice_fill_iter(merged)))
    }
}

/// What is true of a value that has either type.
pub(super) fn union<'a>(arena: &'a Bump, first: Type<'a>, second: Type<'a>) -> Type<'a> {
    let contents = |first: &Type<'a>, second: &Type<'a>| &*arena.alloc(union(arena, *first, *second));
    match (first, second) {
        (Type::Tensor(elem, first), Type::Tensor(other_elem, second)) => {
            let alike = first.zip(second).filter(|(one, other)| one.len() == other.len() && one.len() <= MAX_RANK);
            let shape = alike.map(|(first, second)| {
                &*arena.alloc_slice_fill_iter(first.iter().zip(second).map(|(&one, &other)| either(one, other)))
            });
            Type::Tensor(elem.or(other_elem), shape)
        }
        (Type::Sequence(first), Type::Sequence(second)) => Type::Sequence(contents(first, second)),
        (Type::Optional(first), Type::Optional(second)) => Type::Optional(contents(first, second)),
        (Type::Map(key, first), Type::Map(_, second)) => Type::Map(key, contents(first, second)),
        _ => Type::UNKNOWN,
    }
}

/// A static but unknown size is taken to equal the static size that it meets, so the result is static: they are most
/// likely one size, derived in two ways.
fn either(one: Dim, other: Dim) -> Dim {
    match (one, other) {
        _ if one == other => one,
        (Dim::Known(_), Dim::Known(_)) => Dim::Unknown,
        _ => function_of("either", &[one, other]),
    }
}

/// The same kind of value, of any shape.
pub(super) fn without_shape<'a>(arena: &'a Bump, ty: Type<'a>) -> Type<'a> {
    match ty {
        Type::Tensor(elem, _) => Type::Tensor(elem, None),
        Type::Sequence(contents) => Type::Sequence(arena.alloc(without_shape(arena, *contents))),
        Type::Optional(contents) => Type::Optional(arena.alloc(without_shape(arena, *contents))),
        Type::Sparse(_) | Type::Map(..) => ty,
    }
}
