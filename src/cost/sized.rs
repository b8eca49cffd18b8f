//! A copy of a model in which every value has a size, for a model in which some do not.

use super::assumed::{self, Assumed};
use super::shapes::{count, guess, partial, whole};
use crate::catalog::Op;
use crate::infer::{self, InferenceMode};
use crate::ir::{Dim, GraphId, Model, NodeId, Type, ValueId};

pub(super) struct Sized<'a> {
    /// Its nodes and values have the ids that they have in the original.
    pub model: Model<'a>,
    pub assumed: Assumed,
    /// The values whose sizes depend on data, or on an operator that has no rule.
    pub guesses: u32,
}

impl<'a> Sized<'a> {
    /// Takes an inferred model. `None` if it has all its sizes, and nothing need be copied.
    pub(super) fn of(model: &Model<'a>) -> Option<Self> {
        let results = model.all_nodes().flat_map(|node| model[node].results());
        model[GraphId::MAIN].inputs.iter().copied().chain(results).find(|&value| lacks_size(model, value))?;
        let mut model = model.clone();
        let mut sized = Self { assumed: assumed::bind_inputs(&mut model), model, guesses: 0 };
        sized.graph(GraphId::MAIN);
        Some(sized)
    }

    /// Infers node by node, so that the nodes after a guess go on from it.
    fn graph(&mut self, graph: GraphId) {
        for position in 0..self.model[graph].nodes().len() {
            let id = self.model[graph].nodes()[position];
            let node = self.model[id];
            if node.stale || node.op == Op::Shape || node.results().any(|value| lacks_size(&self.model, value)) {
                infer::node(&mut self.model, id, InferenceMode::Full);
            }
            for nested in node.nested() {
                if node.op == Op::Loop {
                    self.start_loop(id, nested);
                }
                self.graph(nested);
            }
            for (index, output) in node.outputs.iter().enumerate() {
                if let Some(output) = output.filter(|&output| lacks_size(&self.model, output)) {
                    self.fill(id, index, output);
                }
            }
        }
    }

    /// A carried value whose shape changes from round to round counts with its first.
    fn start_loop(&mut self, node: NodeId, body: GraphId) {
        for (index, input) in self.model[body].inputs.clone().into_iter().enumerate() {
            if lacks_size(&self.model, input) {
                self.give(input, self.argument(node, index));
            }
        }
    }

    fn argument(&self, node: NodeId, index: usize) -> &'a [Dim] {
        self.model.input(node, index).and_then(|input| whole(&self.model, input)).unwrap_or_default()
    }

    fn fill(&mut self, node: NodeId, index: usize, output: ValueId) {
        let model = &self.model;
        let by_name = |&size: &Dim| match size {
            Dim::Named(symbol) => self.assumed.by_symbol.get(&symbol).map_or(size, |&size| Dim::Known(size)),
            _ => size,
        };
        let known = partial(model, output).map(|shape| &*model.arena.alloc_slice_fill_iter(shape.iter().map(by_name)));
        let returned = |graph: GraphId| whole(model, *model[graph].outputs().get(index)?);
        let branches = model[node].nested().filter(|_| model[node].op == Op::If || model[node].body.is_some());
        let larger = branches.filter_map(returned).max_by_key(|shape| count(shape));
        let shape = larger.unwrap_or_else(|| guess(model, node, known, &|index| self.argument(node, index)));
        self.guesses += u32::from(known != Some(shape));
        self.give(output, shape);
    }

    fn give(&mut self, value: ValueId, shape: &'a [Dim]) {
        self.model.set_type(value, Type::Tensor(self.model.elem(value), Some(shape)));
    }
}

#[inline]
fn lacks_size(model: &Model, value: ValueId) -> bool {
    matches!(model[value].ty, Type::Tensor(..)) && whole(model, value).is_none()
}
