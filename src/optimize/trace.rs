//! The record of which rewrites fired, and which operators they created.

use crate::catalog::Op;
use crate::ir::{Model, NodeId};

/// What the rewrites did to a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    /// By the runtime's name for each rewrite, in the order in which they first fired.
    pub fired: Vec<(&'static str, usize)>,
    /// Each operator that a rewrite put into the graph, with that rewrite's name, once.
    pub created: Vec<(Op, &'static str)>,
    changes: usize,
    latest: &'static str,
    /// Nodes from this index on are not yet credited to a rewrite.
    credited: usize,
}

impl Trace {
    /// The nodes that the model has now are no rewrite's work.
    pub(super) fn ignore_present_nodes(&mut self, model: &Model) {
        self.credited = model.node_limit();
    }

    /// How many changes have been recorded.
    pub(super) fn changes(&self) -> usize {
        self.changes
    }

    pub(super) fn has_fired(&self, rewrite: &str) -> bool {
        self.fired.iter().any(|(name, _)| *name == rewrite)
    }

    /// Records one change. A pass that changes the graph must call this.
    pub(super) fn fire(&mut self, rewrite: &'static str) {
        (self.changes, self.latest) = (self.changes + 1, rewrite);
        match self.fired.iter_mut().find(|(name, _)| *name == rewrite) {
            Some((_, count)) => *count += 1,
            None => self.fired.push((rewrite, 1)),
        }
    }

    /// Puts the nodes made since the last call down to the rewrite that fired last.
    pub(super) fn credit_new_nodes(&mut self, model: &Model) {
        for index in self.credited..model.node_limit() {
            let creation = (model[NodeId::at(index)].op, self.latest);
            if !self.created.contains(&creation) {
                self.created.push(creation);
            }
        }
        self.credited = model.node_limit();
    }
}
