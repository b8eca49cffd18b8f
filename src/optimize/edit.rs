//! What a rule asks to have done, and the one place that checks it and does it.
//!
//! A rule only matches a pattern. Whether a value inside the pattern is also read by another node, captured by a
//! subgraph or a graph output is checked here, so that no rule can forget to.

use smallvec::{SmallVec, smallvec};

use crate::catalog::{Op, Releases};
use crate::infer::{self, InferenceMode};
use crate::ir::{Attr, Model, Name, NodeId, Tensor, Type, ValueId};

pub(super) struct Edit<'a> {
    /// The nodes to go. The first output of the last one is the result, which `with` takes over.
    removed: SmallVec<[NodeId; 4]>,
    with: Replacement<'a>,
    /// Those that make the change.
    releases: Releases,
}

enum Replacement<'a> {
    /// The result's readers read this in its place.
    Value(ValueId),
    /// The result becomes an initializer.
    Constant(Tensor<'a>),
    /// Each node feeds the next, and the last computes the result.
    Chain(Vec<NewNode<'a>>),
}

pub(super) struct NewNode<'a> {
    pub op: Op,
    pub inputs: SmallVec<[Operand<'a>; 3]>,
    pub attrs: SmallVec<[Attr<'a>; 2]>,
}

#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Value(ValueId),
    Omitted,
    /// A new initializer.
    Constant(Tensor<'a>),
    /// The output of the node before this one in the chain.
    Previous,
}

impl<'a> NewNode<'a> {
    pub(super) fn new(op: Op, inputs: impl IntoIterator<Item = Operand<'a>>) -> Self {
        Self { op, inputs: inputs.into_iter().collect(), attrs: SmallVec::new() }
    }

    /// A copy of an existing node, to be adjusted.
    pub(super) fn like(model: &Model<'a>, node: NodeId) -> Self {
        let inputs = model.inputs(node).iter().map(|input| input.map_or(Operand::Omitted, Operand::Value));
        Self { attrs: model[node].attrs.into(), ..Self::new(model[node].op, inputs) }
    }

    pub(super) fn with_input(mut self, index: usize, input: Operand<'a>) -> Self {
        self.inputs.resize(self.inputs.len().max(index + 1), Operand::Omitted);
        self.inputs[index] = input;
        self
    }

    pub(super) fn with_attr(mut self, attr: Attr<'a>) -> Self {
        self.attrs.retain(|old| old.name != attr.name);
        self.attrs.push(attr);
        self
    }
}

impl<'a> Edit<'a> {
    pub(super) fn bypass(node: NodeId, with: ValueId) -> Self {
        Self { removed: smallvec![node], with: Replacement::Value(with), releases: Releases::ALL }
    }

    pub(super) fn constant(node: NodeId, with: Tensor<'a>) -> Self {
        Self { removed: smallvec![node], with: Replacement::Constant(with), releases: Releases::ALL }
    }

    pub(super) fn fuse(removed: &[NodeId], with: impl IntoIterator<Item = NewNode<'a>>) -> Self {
        Self { removed: removed.into(), with: Replacement::Chain(with.into_iter().collect()), releases: Releases::ALL }
    }

    pub(super) fn only_in(self, releases: Releases) -> Self {
        Self { releases: self.releases & releases, ..self }
    }

    /// Makes the change if it is safe and the model's release makes it, and returns the value that now holds the result.
    ///
    /// Nodes that computed inputs for the removed ones, and for nothing else, go too.
    pub(super) fn apply(self, model: &mut Model<'a>, mode: InferenceMode) -> Option<ValueId> {
        let mut result = model[*self.removed.last()?].output(0)?;
        if !self.is_safe(model, result) || !model.is_loaded_by(self.releases) {
            return None;
        }
        // The runtime overlooks a source that was read twice, and leaves it in the graph unused.
        let operands = self.removed.iter().flat_map(|&node| model.operands(node));
        let sources: SmallVec<[ValueId; 8]> = operands.filter(|&value| model[value].use_count() == 1).collect();
        let (name, was_used) = (model[self.removed[0]].name, model[result].is_used());
        self.removed.iter().for_each(|&node| model.remove_node(node));
        match self.with {
            Replacement::Value(value) if model[result].is_graph_output() => {
                model.take_over(model[value].producer?, value, result);
            }
            Replacement::Value(value) => model.replace_uses(std::mem::replace(&mut result, value), value),
            Replacement::Constant(tensor) => {
                model.set_type(result, tensor.ty);
                model.make_constant(result, tensor.data);
            }
            Replacement::Chain(nodes) => add_chain(model, nodes, name, result, mode),
        }
        if was_used {
            remove_dead_producers(model, sources);
        }
        Some(result)
    }

    fn is_safe(&self, model: &Model, result: ValueId) -> bool {
        let mut removed = self.removed.clone();
        removed.sort_unstable();
        let stays_inside = |value: ValueId| {
            !model[value].is_graph_output()
                && model.uses(value).all(|reader| removed.binary_search(&reader.node).is_ok())
        };
        let mut inner = self.removed.iter().flat_map(|&node| model[node].results()).filter(|&value| value != result);
        inner.all(stays_inside)
            && match self.with {
                // A graph output keeps its name, so the producer of `value` must be free to compute it.
                Replacement::Value(value) if model[result].is_graph_output() => {
                    model[value].producer.is_some_and(|producer| !model[producer].is_wide())
                        && model.sole_use(value).is_some()
                }
                _ => true,
            }
    }
}

fn add_chain<'a>(model: &mut Model<'a>, nodes: Vec<NewNode<'a>>, name: Name<'a>, result: ValueId, mode: InferenceMode) {
    let graph = model[result].graph;
    let mut previous = None;
    for (remaining, new) in (0..nodes.len()).rev().zip(nodes) {
        let connect = |operand| match operand {
            Operand::Value(value) => Some(value),
            Operand::Omitted => None,
            Operand::Constant(tensor) => Some(model.add_constant(graph, Name::default(), tensor)),
            Operand::Previous => previous,
        };
        let inputs: SmallVec<[_; 4]> = new.inputs.into_iter().map(connect).collect();
        let output = if remaining == 0 { result } else { model.add_value(graph, Name::default(), Type::UNKNOWN) };
        let node = model.add_node(new.op, &inputs, &new.attrs, output);
        model[node].name = if remaining == 0 { name } else { Name::default() };
        infer::node(model, node, mode);
        previous = Some(output);
    }
}

/// Removes a node, and with it every node that only fed it.
pub(super) fn remove_with_dead_sources(model: &mut Model, node: NodeId) {
    let graph = model[node].graph;
    let sources = model.operands(node).filter(|&value| model[value].graph == graph).collect();
    model.remove_node(node);
    remove_dead_producers(model, sources);
}

fn remove_dead_producers(model: &mut Model, mut values: SmallVec<[ValueId; 8]>) {
    while let Some(value) = values.pop() {
        let is_dead =
            |&node: &NodeId| !model[node].is_wide() && !model[node].results().any(|output| model[output].is_used());
        if let Some(producer) = model[value].producer.filter(is_dead) {
            values.extend(model.operands(producer));
            model.remove_node(producer);
        }
    }
}
