//! Graphs, nodes and values: the plain data that a [`super::Model`] holds.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

use super::{Attr, Data, Tensor, Type};
use crate::catalog::{Op, Schema};
use crate::text;

/// See [`Node::is_wide`].
const MAX_EDITED_OUTPUTS: usize = 1024;

macro_rules! ids {
    ($($id:ident)*) => {$(
        /// An index into one of a model's arenas, stored plus one so that an `Option` of it takes no more room.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $id(NonZeroU32);

        impl $id {
            pub(crate) const fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            pub(crate) const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

ids!(GraphId NodeId ValueId);

impl GraphId {
    pub(crate) const MAIN: Self = Self::at(0);
}

/// A name as the file has it, which need not be UTF-8.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name<'a>(pub &'a [u8]);

impl<'a> Name<'a> {
    pub(crate) fn text(self) -> Cow<'a, str> {
        text::from_bytes(self.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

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
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    /// An input with an initializer, which a caller may override; so it is no constant.
    DefaultedInput,
    Initializer,
    /// A node's output.
    Computed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value<'a> {
    /// Empty for a value that a rewrite made; see [`super::Model::value_name`].
    pub name: Name<'a>,
    /// What the file declares, until inference adds to it.
    pub ty: Type<'a>,
    /// Always there for a constant. Full inference also records here what it knows of a computed value.
    pub data: Option<Data<'a>>,
    /// An initializer that cannot be overridden, the output of a Constant node, or the result of folding.
    pub constant: bool,
    pub role: Role,
    pub producer: Option<NodeId>,
    pub graph: GraphId,
    /// How many times graphs list it among their outputs.
    pub(super) exposures: u32,
    pub(super) use_count: u32,
    pub(super) first_use: u32,
}

impl<'a> Value<'a> {
    /// Whether it is an output of its own graph, or of a graph nested in that.
    pub(crate) fn is_graph_output(&self) -> bool {
        self.exposures > 0
    }

    /// How many node inputs read it, in nested graphs too.
    pub(crate) fn use_count(&self) -> usize {
        self.use_count as usize
    }

    /// Whether any node or graph output needs it.
    pub(crate) fn is_used(&self) -> bool {
        self.use_count > 0 || self.is_graph_output()
    }

    /// Whether it is an initializer, even one that a caller may override.
    pub(crate) fn is_stored(&self) -> bool {
        matches!(self.role, Role::Initializer | Role::DefaultedInput)
    }

    pub(crate) fn tensor(&self) -> Option<Tensor<'a>> {
        self.data.map(|data| Tensor { ty: self.ty, data })
    }
}

/// One input of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub node: NodeId,
    pub input: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    /// The node that holds it; `None` for the main graph.
    pub parent: Option<NodeId>,
    /// Those with [`Role::Input`] or [`Role::DefaultedInput`].
    pub inputs: Vec<ValueId>,
    /// Those with [`Role::Initializer`]. After optimisation, many are unused.
    pub initializers: Vec<ValueId>,
    pub(super) outputs: Vec<ValueId>,
    pub(super) order: Vec<NodeId>,
    pub(super) has_dead_nodes: bool,
    pub(super) unsorted: bool,
}

impl Graph {
    pub(crate) fn outputs(&self) -> &[ValueId] {
        &self.outputs
    }

    /// Its nodes: all alive and in topological order, unless it was edited since [`super::Model::settle`].
    pub(crate) fn nodes(&self) -> &[NodeId] {
        &self.order
    }
}
