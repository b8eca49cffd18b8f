//! The state of one sweep over a graph, which each part of the optimizer works on.

use smallvec::SmallVec;

use super::perm::Perm;
use crate::ir::{Data, GraphId, Model, NodeId, ValueId};
use crate::optimize::pattern::MAX_READERS;

pub(super) struct Pass<'m, 'a> {
    pub model: &'m mut Model<'a>,
    pub graph: GraphId,
    pub opset: u32,
    /// The nodes that give a re-laid constant back to its other readers, each with the elements that it gives.
    pub stand_ins: Vec<(NodeId, Data<'a>)>,
}

/// A Transpose, and a node that reads it.
pub(super) struct Meeting {
    pub transpose: NodeId,
    pub perm: Perm,
    pub node: NodeId,
}

/// The nodes of one graph that read a value.
pub(super) struct Readers {
    pub nodes: SmallVec<[NodeId; 4]>,
    /// Whether they are all that need it: it is no graph output, and no subgraph reads it.
    pub complete: bool,
}

impl Pass<'_, '_> {
    pub(super) fn readers(&self, value: ValueId) -> Readers {
        let mut nodes: SmallVec<_> = self.model.uses(value).take(MAX_READERS).map(|at| at.node).collect();
        let seen = nodes.len();
        nodes.retain(|node: &mut NodeId| self.model[*node].graph == self.graph);
        let complete = nodes.len() == seen && !self.model[value].is_graph_output();
        nodes.sort_unstable();
        nodes.dedup();
        Readers { nodes, complete }
    }

    pub(super) fn remove_if_unused(&mut self, node: NodeId) {
        if self.model[node].results().all(|output| !self.model[output].is_used()) {
            self.model.remove_node(node);
        }
    }
}
