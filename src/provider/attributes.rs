//! A node's attributes, as far as a condition can tell them apart.

use std::hash::{Hash, Hasher};

use crate::ir::{Attr, AttrValue};

/// No condition looks into a tensor, a graph, a type or a very long list, so those count by their names alone.
#[derive(Clone, Copy)]
pub(super) struct Attributes<'a>(pub &'a [Attr<'a>]);

fn is_same<'a>(own: AttrValue<'a>, other: AttrValue<'a>) -> bool {
    use AttrValue::*;
    let is_readable = |value| matches!(value, Int(_) | Float(_) | String(_) | Ints(_) | Floats(_) | Strings(_));
    match (own, other) {
        (Float(own), Float(other)) => own.to_bits() == other.to_bits(),
        (Floats(own), Floats(other)) => own.iter().map(|it| it.to_bits()).eq(other.iter().map(|it| it.to_bits())),
        _ => !(is_readable(own) || is_readable(other)) || own == other,
    }
}

impl<'a> PartialEq for Attributes<'a> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // The loader gives equal lists one address.
        let are_alike =
            |(own, other): (&Attr<'a>, &Attr<'a>)| own.name == other.name && is_same(own.value, other.value);
        self.0.len() == other.0.len() && (std::ptr::eq(self.0, other.0) || self.0.iter().zip(other.0).all(are_alike))
    }
}

impl Eq for Attributes<'_> {}

impl Hash for Attributes<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|attr| attr.hash_plain(state));
    }
}
