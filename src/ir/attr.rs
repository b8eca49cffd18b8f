//! Attributes of nodes.

use std::hash::Hasher;

use bumpalo::Bump;

use super::{GraphId, Name, Tensor, Type};
use crate::wire::field::attribute;
use crate::wire::{Fields, Payload};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attr<'a> {
    pub name: Name<'a>,
    pub value: AttrValue<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AttrValue<'a> {
    Int(i64),
    Float(f32),
    String(&'a [u8]),
    Ints(&'a [i64]),
    Floats(&'a [f32]),
    Strings(&'a [&'a [u8]]),
    Tensor(&'a Tensor<'a>),
    Graph(GraphId),
    Graphs(&'a [GraphId]),
    Type(&'a Type<'a>),
    /// A very long list (a forest's thresholds, a vocabulary), left as an encoded `AttributeProto`.
    Long(ListKind, &'a [u8]),
    /// A list of tensors or types, which only custom operators take, left as an encoded `AttributeProto`.
    Messages(&'a [u8]),
    /// Of a kind that no analysis needs.
    Other,
}

/// The kinds of list, numbered as their fields in `AttributeProto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum ListKind {
    Floats = attribute::FLOATS,
    Ints = attribute::INTS,
    Strings = attribute::STRINGS,
}

impl<'a> Attr<'a> {
    pub(crate) const fn new(name: &'a str, value: AttrValue<'a>) -> Self {
        Self { name: Name(name.as_bytes()), value }
    }

    /// Hashes the name, and the value if it is a number, a string or a short list of those.
    #[inline]
    pub(crate) fn hash_plain(&self, state: &mut impl Hasher) {
        state.write(self.name.0);
        match self.value {
            AttrValue::Int(number) => state.write_i64(number),
            AttrValue::Float(number) => state.write_u32(number.to_bits()),
            AttrValue::String(text) => state.write(text),
            AttrValue::Ints(list) => list.iter().for_each(|&number| state.write_i64(number)),
            AttrValue::Floats(list) => list.iter().for_each(|number| state.write_u32(number.to_bits())),
            AttrValue::Strings(list) => list.iter().for_each(|text| state.write(text)),
            _ => {}
        }
    }
}

impl<'a> AttrValue<'a> {
    /// The same value, with a [`AttrValue::Long`] list read in.
    pub(crate) fn read(self, arena: &'a Bump) -> Self {
        let Self::Long(kind, encoded) = self else { return self };
        let items = Fields::of(encoded).flatten().filter(|field| field.0 == kind as u32).map(|field| field.1);
        let (mut ints, mut floats, mut strings) = (Vec::new(), Vec::new(), Vec::new());
        for item in items {
            let read = match (kind, item) {
                (ListKind::Strings, Payload::Bytes(text)) => {
                    strings.push(text);
                    Ok(())
                }
                (ListKind::Floats, _) => item.each_float(|number| floats.push(number)),
                _ => item.each_int(|number| ints.push(number)),
            };
            if read.is_err() {
                return Self::Other;
            }
        }
        match kind {
            ListKind::Floats => Self::Floats(arena.alloc_slice_copy(&floats)),
            ListKind::Ints => Self::Ints(arena.alloc_slice_copy(&ints)),
            ListKind::Strings => Self::Strings(arena.alloc_slice_copy(&strings)),
        }
    }

    /// The length of a list.
    pub(crate) fn list_len(self) -> Option<usize> {
        // A long list is read into an arena of its own, or the model's would grow each time that its node is inferred.
        match self.read(&Bump::new()) {
            AttrValue::Ints(list) => Some(list.len()),
            AttrValue::Floats(list) => Some(list.len()),
            AttrValue::Strings(list) => Some(list.len()),
            _ => None,
        }
    }

    pub(crate) fn graphs(&self) -> &[GraphId] {
        match self {
            Self::Graph(graph) => std::slice::from_ref(graph),
            Self::Graphs(graphs) => graphs,
            _ => &[],
        }
    }
}
