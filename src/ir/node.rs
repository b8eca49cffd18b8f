//! Nodes, their operators, and the look-up of their attributes.

use std::ops::Range;

use super::{Attr, AttrValue, GraphId, Name, Tensor, ValueId};
use crate::catalog::{Op, Schema};

/// See [`Node::is_wide`].
const MAX_EDITED_OUTPUTS: usize = 1024;

/// An operator at one version, resolved once for all of a model's nodes that use it.
#[derive(Debug)]
pub(crate) struct Operator<'a> {
    /// Dense within the model, for tables of per-operator results; see [`super::Model::operators`].
    pub index: usize,
    pub op: Op,
    /// The default domain is always spelt `ai.onnx`.
    pub domain: Name<'a>,
    pub op_type: Name<'a>,
    /// The version of the domain that the model imports or, failing that, that the runtime assumes.
    pub opset: u32,
    /// The opset that last changed the operator; `opset` for one that the catalog does not know.
    pub since: u32,
    pub schema: Option<&'static Schema>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<'a> {
    pub op: Op,
    pub operator: &'a Operator<'a>,
    pub name: Name<'a>,
    /// A Constant node has none: its value is on its output.
    pub attrs: &'a [Attr<'a>],
    /// An omitted output is `None`.
    pub outputs: &'a [Option<ValueId>],
    pub graph: GraphId,
    /// For a call of a function, the function's nodes, reading the call's inputs as outer values.
    pub body: Option<GraphId>,
    /// Its index among its graph's nodes in the file; 0 for a node that a rewrite made.
    pub position: u32,
    pub alive: bool,
    /// Whether something that its outputs' types depend on has changed since they were inferred.
    pub stale: bool,
    /// Whether it has a `body` or an attribute that is a graph.
    pub nests: bool,
    pub(super) first_input: u32,
    pub(super) input_count: u32,
    pub(super) visit: u32,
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
    /// The version of its operator.
    pub(crate) fn since(&self) -> u32 {
        self.operator.since
    }

    pub(crate) fn output(&self, index: usize) -> Option<ValueId> {
        *self.outputs.get(index)?
    }

    /// Whether it has so many outputs that an edit, or a look at them all, for each one would take quadratic time.
    pub(crate) fn is_wide(&self) -> bool {
        self.outputs.len() > MAX_EDITED_OUTPUTS
    }

    /// The outputs that are not omitted.
    pub(crate) fn results(&self) -> impl Iterator<Item = ValueId> + use<'a> {
        self.outputs.iter().flatten().copied()
    }

    /// The graphs in its attributes: the branches of an If, the body of a Loop.
    pub(crate) fn subgraphs(&self) -> impl Iterator<Item = GraphId> + use<'a> {
        let attrs = if self.nests { self.attrs } else { &[] };
        attrs.iter().flat_map(|attr| attr.value.graphs()).copied()
    }

    /// Its subgraphs, and the body of the function that it calls.
    pub(crate) fn nested(&self) -> impl Iterator<Item = GraphId> + use<'a> {
        self.subgraphs().chain(self.body)
    }

    #[inline]
    pub(crate) fn attr(&self, name: &str) -> Option<AttrValue<'a>> {
        // Names of one length seldom end alike, and looking at the last byte spares a call that compares them all.
        let is_named = |own: &[u8]| own.last() == name.as_bytes().last() && own == name.as_bytes();
        self.attrs.iter().find(|attr| is_named(attr.name.0)).map(|attr| attr.value)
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
