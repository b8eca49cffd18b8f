//! A model flattened for judging: the work that every provider would otherwise repeat.
//!
//! Nodes are numbered by *position*: graph after graph, each in topological order.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::condition::State;
use super::units::Units;
use crate::ir::{Dim, ElemType, Model, NodeId, Role, ValueId};

pub(super) struct FlatGraph<'m, 'a> {
    pub model: &'m Model<'a>,
    pub nodes: Vec<NodeId>,
    pub links: Links,
    pub operands: OperandTable,
    /// By [`NodeId::index`].
    positions: Vec<u32>,
    units: OnceCell<Option<Units>>,
    numbers: RefCell<FxHashMap<ValueId, Option<&'a [f64]>>>,
}

/// Which nodes read from which.
pub(super) struct Links {
    /// The positions of each graph's nodes, the main graph's first.
    pub graphs: Vec<Range<usize>>,
    producers: Vec<u32>,
    /// Where each node's part of `producers` starts, and where the last one ends.
    starts: Vec<u32>,
}

/// The inputs and outputs of every node.
#[derive(Clone, Default)]
pub(super) struct OperandTable {
    operands: Vec<Option<Operand>>,
    /// For each node, where its inputs start, where its outputs start, and where they end.
    bounds: Vec<[u32; 3]>,
    classes: Vec<u32>,
}

/// A value, with the answers to the commonest questions about it.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: ValueId,
    /// In a quantised unit, the DequantizeLinear or QuantizeLinear node behind which `value` lies.
    pub quantiser: Option<NodeId>,
    pub elem: Option<ElemType>,
    /// Meaningful only in the state [`State::Ranked`]. It saturates.
    pub rank: u8,
    /// A bit for each [`State`] that holds. `Absent` and `Taken` are never set: they are not about a value.
    states: u16,
}

impl<'m, 'a> FlatGraph<'m, 'a> {
    pub(super) fn new(model: &'m Model<'a>) -> Self {
        let (mut nodes, mut graphs) = (Vec::new(), Vec::new());
        for graph in model.graphs() {
            let start = nodes.len();
            nodes.extend(model[graph].nodes().iter().filter(|&&node| model[node].alive));
            graphs.push(start..nodes.len());
        }
        let mut positions = vec![0; model.node_limit()];
        (0..).zip(&nodes).for_each(|(position, node): (u32, &NodeId)| positions[node.index()] = position);
        let (links, operands) = (Links::new(model, &nodes, &positions, graphs), OperandTable::new(model, &nodes));
        Self { model, nodes, links, operands, positions, units: OnceCell::new(), numbers: RefCell::default() }
    }

    pub(super) fn position(&self, node: NodeId) -> usize {
        self.positions[node.index()] as usize
    }

    pub(super) fn main_nodes(&self) -> usize {
        self.links.graphs[0].end
    }

    /// The elements of a small constant. Reading them takes room in the model's arena, so each is read only once.
    pub(super) fn numbers(&self, value: ValueId) -> Option<&'a [f64]> {
        *self.numbers.borrow_mut().entry(value).or_insert_with(|| self.model.floats(value))
    }

    /// The quantised units, if the model has any.
    pub(super) fn units(&self) -> Option<&Units> {
        self.units.get_or_init(|| Units::find(self)).as_ref()
    }
}

impl Links {
    fn new(model: &Model, nodes: &[NodeId], positions: &[u32], graphs: Vec<Range<usize>>) -> Self {
        let mut links = Self { graphs, producers: Vec::with_capacity(2 * nodes.len()), starts: vec![0] };
        for &node in nodes {
            let captures = if model[node].nests { model.captures(node) } else { Vec::new() };
            let producers = model.operands(node).chain(captures).filter_map(|value| model[value].producer);
            let local = producers.filter(|&producer| model[producer].graph == model[node].graph);
            links.producers.extend(local.map(|producer| positions[producer.index()]));
            links.starts.push(links.producers.len() as u32);
        }
        links
    }

    /// The positions of the nodes in the same graph that a node, or its subgraphs, read from.
    #[inline]
    pub(super) fn producers(&self, position: usize) -> &[u32] {
        &self.producers[self.starts[position] as usize..self.starts[position + 1] as usize]
    }
}

impl OperandTable {
    fn new(model: &Model, nodes: &[NodeId]) -> Self {
        let (mut operands, mut bounds) = (Vec::with_capacity(4 * nodes.len()), Vec::with_capacity(nodes.len()));
        let mut append = |values: &[Option<ValueId>]| {
            let start = operands.len() as u32;
            operands.extend(values.iter().map(|value| value.map(|value| Operand::new(model, value, None))));
            (start, operands.len() as u32)
        };
        for &node in nodes {
            let ((inputs, _), (outputs, end)) = (append(model.inputs(node)), append(model[node].outputs));
            bounds.push([inputs, outputs, end]);
        }
        Self { operands, bounds, classes: Vec::new() }.classified(model, nodes)
    }

    /// Numbers the classes. It must follow any change of operands.
    pub(super) fn classified(mut self, model: &Model, nodes: &[NodeId]) -> Self {
        let (mut numbers, mut key) = (FxHashMap::<Vec<u32>, u32>::default(), Vec::new());
        let class = |(position, &node): (usize, &NodeId)| {
            let (operands, inputs) = self.of(position);
            key.clear();
            key.extend([model[node].operator.index as u32, inputs as u32]);
            key.extend(operands.iter().map(|operand| operand.map_or(0, Operand::traits)));
            numbers.get(&key).copied().unwrap_or_else(|| {
                let number = numbers.len() as u32;
                numbers.insert(key.clone(), number);
                number
            })
        };
        self.classes = nodes.iter().enumerate().map(class).collect();
        self
    }

    /// Nodes of one class have the same operator, and operands of the same types, ranks and states. A model has few
    /// classes, and most conditions need to be decided only once for each. They are numbered in order of appearance.
    #[inline]
    pub(super) fn class(&self, position: usize) -> usize {
        self.classes[position] as usize
    }

    /// A node's inputs followed by its outputs, and how many of them are inputs.
    #[inline]
    pub(super) fn of(&self, position: usize) -> (&[Option<Operand>], usize) {
        let [inputs, outputs, end] = self.bounds[position].map(|bound| bound as usize);
        (&self.operands[inputs..end], outputs - inputs)
    }

    pub(super) fn of_mut(&mut self, position: usize) -> (&mut [Option<Operand>], &mut [Option<Operand>]) {
        let [inputs, outputs, end] = self.bounds[position].map(|bound| bound as usize);
        self.operands[inputs..end].split_at_mut(outputs - inputs)
    }
}

impl Operand {
    pub(super) fn new(model: &Model, id: ValueId, quantiser: Option<NodeId>) -> Self {
        let value = &model[id];
        let shape = value.ty.shape();
        let fixed = value.ty.is_static();
        let nonempty = !shape.is_some_and(|shape| shape.contains(&Dim::Known(0)));
        let bit = |state: State, holds: bool| u16::from(holds) << state as u16;
        let states = bit(State::Present, true)
            | bit(State::Constant, value.constant)
            | bit(State::Variable, !value.constant)
            | bit(State::Computed, value.producer.is_some())
            | bit(State::Internal, !value.is_graph_output())
            | bit(State::Ranked, shape.is_some())
            | bit(State::Fixed, fixed)
            | bit(State::Sized, value.role == Role::Initializer || (fixed && nonempty))
            | bit(State::Nonempty, nonempty)
            | bit(State::PerTensor, quantiser.is_none_or(|node| has_one_constant_scale(model, node)));
        Self {
            value: id,
            quantiser,
            elem: value.ty.elem(),
            rank: shape.map_or(0, |shape| shape.len().try_into().unwrap_or(u8::MAX)),
            states,
        }
    }

    /// All that a class knows of it, which is never 0.
    #[inline]
    fn traits(self) -> u32 {
        let [low, high] = self.states.to_le_bytes();
        let elem = self.elem.map_or(0, |elem| elem as u8) << 1 | u8::from(self.quantiser.is_some());
        u32::from_le_bytes([low, high, elem, self.rank])
    }

    #[inline]
    pub(super) fn is(self, state: State) -> bool {
        self.states >> state as u16 & 1 == 1
    }
}

fn has_one_constant_scale(model: &Model, quantiser: NodeId) -> bool {
    let parameters = model.inputs(quantiser).iter().skip(1).flatten();
    parameters.map(|&value| &model[value]).all(|value| value.constant && value.ty.element_count() == Some(1))
}
