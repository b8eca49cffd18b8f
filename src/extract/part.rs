//! Which nodes and values make up a part. Each walk takes time in proportion to the part, not to the model.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::error::Fault;
use super::names::listed;
use super::node_list::NodeList;
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};
use crate::sorting;
use crate::text::counted;

#[derive(Default)]
pub(super) struct Part {
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    pub nodes: FxHashSet<NodeId>,
    /// The values that come with an initializer.
    pub stored: FxHashSet<ValueId>,
}

impl Part {
    /// The nodes that compute `outputs` from `inputs`. Where either is empty, the model's own stand in.
    pub fn between(model: &Model, inputs: &[ValueId], outputs: &[ValueId]) -> Result<Self, Fault> {
        let main = &model[GraphId::MAIN];
        let mut part = Self {
            inputs: distinct(inputs.iter().copied()),
            outputs: distinct(if outputs.is_empty() { main.outputs() } else { outputs }.iter().copied()),
            ..Self::default()
        };
        let missing = part.gather(model, part.outputs.clone(), |_| true);
        if inputs.is_empty() {
            let is_needed = |input: &ValueId| model[*input].role == Role::Input || part.stored.contains(input);
            part.inputs = main.inputs.iter().copied().filter(is_needed).collect();
        } else if !missing.is_empty() {
            return Err(Fault::MissingInputs(listed(model, missing)));
        }
        Ok(part)
    }

    /// The listed nodes, whether the output needs them or not.
    pub fn listed(model: &Model, list: NodeList) -> Result<Self, Fault> {
        let (mut part, missing) = Self::of_nodes(model, &list.nodes, vec![list.input], vec![list.output]);
        let (computed, inputs): (Vec<_>, Vec<_>) = missing.into_iter().partition(|&v| model[v].producer.is_some());
        if !computed.is_empty() {
            return Err(Fault::MissingNodes(listed(model, computed)));
        }
        part.inputs.extend(inputs);
        Ok(part)
    }

    /// Nodes of one graph, with whatever they take from and give to the rest of the model.
    pub fn partition(model: &Model, nodes: &[NodeId]) -> Self {
        let (mut part, missing) = Self::of_nodes(model, nodes, Vec::new(), Vec::new());
        let is_inside = |node: NodeId| {
            let mut holders = std::iter::successors(Some(node), |&node| model[model[node].graph].parent);
            holders.any(|holder| part.nodes.contains(&holder))
        };
        let leaves =
            |value: ValueId| model[value].is_graph_output() || model.uses(value).any(|reader| !is_inside(reader.node));
        let outputs_of = |&node: &NodeId| {
            // A node whose results nobody reads still has to run for the part to be timed.
            let is_idle = model[node].results().all(|result| !model[result].is_used());
            model[node].results().filter(move |&result| is_idle || leaves(result))
        };
        part.outputs = nodes.iter().flat_map(outputs_of).collect();
        part.inputs = missing;
        part
    }

    /// Constant nodes come along as initializers do, so nobody has to list them.
    fn of_nodes(model: &Model, nodes: &[NodeId], inputs: Vec<ValueId>, outputs: Vec<ValueId>) -> (Self, Vec<ValueId>) {
        let nodes = distinct(nodes.iter().copied());
        let needed = nodes.iter().flat_map(|&node| reads(model, node)).chain(outputs.iter().copied()).collect();
        let mut part = Self { inputs, outputs, nodes: nodes.into_iter().collect(), ..Self::default() };
        let missing = part.gather(model, needed, |value| model[value].constant);
        (part, missing)
    }

    /// Walks back from `needed` to the inputs, taking the producer of each value that `takes_producer` allows.
    /// Returns the values that remain without a source, in the model's order.
    fn gather(
        &mut self,
        model: &Model,
        mut needed: Vec<ValueId>,
        takes_producer: impl Fn(ValueId) -> bool,
    ) -> Vec<ValueId> {
        let is_stored = |value: ValueId| matches!(model[value].role, Role::Initializer | Role::DefaultedInput);
        self.stored.extend(self.inputs.iter().filter(|&&input| is_stored(input)));
        let mut seen: FxHashSet<ValueId> = self.inputs.iter().copied().collect();
        let mut missing = Vec::new();
        while let Some(value) = needed.pop() {
            match model[value].producer {
                _ if !seen.insert(value) => {}
                Some(node) if self.nodes.contains(&node) => {}
                Some(node) if takes_producer(value) => {
                    self.nodes.insert(node);
                    needed.extend(reads(model, node));
                }
                None if is_stored(value) => _ = self.stored.insert(value),
                _ => missing.push(value),
            }
        }
        sorting::sort(&mut missing);
        missing
    }

    /// Its inputs, and then its outputs.
    pub fn boundary(&self) -> impl Iterator<Item = ValueId> {
        self.inputs.iter().chain(&self.outputs).copied()
    }

    /// A warning if some nodes do not contribute to the outputs.
    pub fn idle_nodes(&self, model: &Model) -> Option<String> {
        let needed = Self::between(model, &self.inputs, &self.outputs).ok()?.nodes;
        let first = self.nodes.difference(&needed).min()?;
        let idle = counted(self.nodes.difference(&needed).count(), "listed node");
        Some(format!("the output does not depend on {idle}, such as {}; they are kept", model.describe(*first)))
    }
}

/// A node's inputs, and the outer values that its subgraphs capture.
fn reads(model: &Model, node: NodeId) -> impl Iterator<Item = ValueId> {
    model.operands(node).chain(if model[node].nests { model.captures(node) } else { Vec::new() })
}

/// The first occurrence of each item.
pub(super) fn distinct<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.filter(|&item| seen.insert(item)).collect()
}
