//! Topological order of a graph's nodes.

use super::{GraphId, Model, NodeId, ValueId};

/// A node that depends on its own output.
#[derive(Debug)]
pub(crate) struct Cycle(pub NodeId);

impl Model<'_> {
    /// After edits: drops the graph's dead nodes and puts the rest in order again.
    pub(crate) fn settle(&mut self, graph: GraphId) {
        let sorted = self.sort(graph);
        debug_assert!(sorted.is_ok(), "an edit made a cycle: {sorted:?}");
    }

    /// Settles every graph.
    pub(crate) fn settle_all(&mut self) {
        (0..self.graphs.len()).for_each(|index| self.settle(GraphId::at(index)));
    }

    /// For a loader that has seen for itself that the nodes it added are in order.
    pub(crate) fn assume_sorted(&mut self, graph: GraphId) {
        self[graph].unsorted = false;
    }

    /// Sorts stably: a node moves only to get ahead of one that needs it. No node is lost, even to a cycle.
    pub(crate) fn sort(&mut self, graph: GraphId) -> Result<(), Cycle> {
        let mut nodes = std::mem::take(&mut self[graph].order);
        if std::mem::take(&mut self[graph].has_dead_nodes) {
            nodes.retain(|&node| self[node].alive);
        }
        if !std::mem::take(&mut self[graph].unsorted) {
            self[graph].order = nodes;
            return Ok(());
        }
        self.visits += 2;
        let (open, placed) = (self.visits - 1, self.visits);
        let mut order = Vec::with_capacity(nodes.len());
        let mut pending = Vec::new();
        let mut outcome = Ok(());
        for root in nodes {
            // Most nodes are in order already.
            let is_placed = |value: ValueId| self[value].producer.is_none_or(|producer| self[producer].visit == placed);
            if self[root].visit < open && !self[root].nests && self.operands(root).all(is_placed) {
                self[root].visit = placed;
                order.push(root);
                continue;
            }
            pending.push(root);
            while let Some(&node) = pending.last() {
                if self[node].visit < open {
                    self[node].visit = open;
                    let waiting = pending.len();
                    let mut need = |value: &ValueId| match self[*value].producer.filter(|&p| self[p].graph == graph) {
                        Some(producer) if self[producer].visit < open => pending.push(producer),
                        Some(producer) if self[producer].visit == open => outcome = Err(Cycle(producer)),
                        _ => {}
                    };
                    if self[node].nests {
                        self.captures(node).iter().for_each(&mut need);
                    }
                    self.inputs(node).iter().rev().flatten().for_each(need);
                    if pending.len() > waiting {
                        continue;
                    }
                }
                pending.pop();
                if self[node].visit == open {
                    self[node].visit = placed;
                    order.push(node);
                }
            }
        }
        self[graph].order = order;
        outcome
    }
}
