//! Graphs and values: with nodes, the plain data that a [`super::Model`] holds.

use super::{Data, GraphId, Name, NodeId, Tensor, Type, ValueId};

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
