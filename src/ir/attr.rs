//! Attributes of nodes.

use std::ops::Range;

use bumpalo::Bump;

use super::{GraphId, Name, Node, Tensor, Type};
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
pub(crate) enum ListKind {
    Floats = 7,
    Ints = 8,
    Strings = 9,
}

impl<'a> Attr<'a> {
    pub(crate) const fn new(name: &'a str, value: AttrValue<'a>) -> Self {
        Self { name: Name(name.as_bytes()), value }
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

macro_rules! typed_attrs {
    ($($getter:ident: $variant:ident -> $type:ty,)*) => {$(
        /// `None` if the attribute is absent, of another kind, or [`AttrValue::Long`].
        pub(crate) fn $getter(&self, name: &str) -> Option<$type> {
            match self.attr(name)? {
                AttrValue::$variant(value) => Some(value),
                _ => None,
            }
        }
    )*};
}

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn attr(&self, name: &str) -> Option<AttrValue<'a>> {
        self.attrs.iter().find(|attr| attr.name.0 == name.as_bytes()).map(|attr| attr.value)
    }

    typed_attrs! {
        int: Int -> i64,
        float: Float -> f32,
        string: String -> &'a [u8],
        ints: Ints -> &'a [i64],
        floats: Floats -> &'a [f32],
        tensor: Tensor -> &'a Tensor<'a>,
        subgraph: Graph -> GraphId,
    }

    /// Whether an integer attribute that defaults to 0 is set.
    pub(crate) fn flag(&self, name: &str) -> bool {
        self.int(name).is_some_and(|value| value != 0)
    }

    /// The axes whose sizes a Shape node reports, of an input of this rank.
    pub(crate) fn shape_range(&self, rank: usize) -> Range<usize> {
        let clamp = |bound: i64| (if bound < 0 { bound + rank as i64 } else { bound }).clamp(0, rank as i64) as usize;
        let start = self.int("start").map_or(0, clamp);
        start..self.int("end").map_or(rank, clamp).max(start)
    }
}
