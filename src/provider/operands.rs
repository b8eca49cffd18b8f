//! The inputs and outputs of every node, with the answers to the commonest questions about them.

use rustc_hash::FxHashMap;

use crate::catalog::Op;
use crate::ir::{Data, Dim, ElemType, Model, NodeId, Role, ValueId};

/// The operators whose results may be empty for some data.
const SIZED_BY_DATA: &[Op] = &[Op::Compress, Op::NonMaxSuppression, Op::NonZero];

/// What a condition can say of an operand with `is`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Present,
    Absent,
    /// It is given, or else the node's list ends before it.
    Named,
    Constant,
    Variable,
    /// An initializer, even one that a caller may override.
    Stored,
    /// Its data is in no side file.
    InFile,
    /// Some node computes it.
    Computed,
    /// The provider takes the node that computes it.
    Taken,
    /// It is no output of a graph.
    Internal,
    Ranked,
    Fixed,
    /// The usability checker's idea of fixed: an initializer, or all sizes above 0.
    Sized,
    Nonempty,
    PerTensor,
    /// Its sizes do not depend on the data, as those after NonMaxSuppression do.
    Steady,
}

/// The inputs and outputs of every node.
#[derive(Clone, Default)]
pub(super) struct OperandTable {
    operands: Vec<Option<Operand>>,
    /// For each node, where its inputs start, where its outputs start, and where they end.
    bounds: Vec<[u32; 3]>,
    classes: Vec<u32>,
    class_count: usize,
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
    /// A bit for each [`State`] that holds. `Absent`, `Named` and `Taken` are never set: they are not about a value.
    states: u16,
}

impl OperandTable {
    pub(super) fn new(model: &Model, nodes: &[NodeId]) -> Self {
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
        let mut table = Self { operands, bounds, ..Self::default() };
        if model.may_have(SIZED_BY_DATA) {
            table.mark_unsteady(model, nodes);
        }
        table.classified(model, nodes)
    }

    /// A dynamic result is taken to depend on the data if any input of its node does.
    fn mark_unsteady(&mut self, model: &Model, nodes: &[NodeId]) {
        let mut unsteady = vec![false; model.value_limit()];
        for &node in nodes {
            if SIZED_BY_DATA.contains(&model[node].op) || model.operands(node).any(|value| unsteady[value.index()]) {
                model[node].results().for_each(|value| unsteady[value.index()] = !model[value].ty.is_static());
            }
        }
        for operand in self.operands.iter_mut().flatten().filter(|operand| unsteady[operand.value.index()]) {
            operand.states &= !(1 << State::Steady as u16);
        }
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
        self.class_count = numbers.len();
        self
    }

    /// Nodes of one class have the same operator, and operands of the same types, ranks and states. A model has few
    /// classes, and most conditions need to be decided only once for each. They are numbered in order of appearance.
    #[inline]
    pub(super) fn class(&self, position: usize) -> usize {
        self.classes[position] as usize
    }

    /// How many classes there are.
    pub(super) fn classes(&self) -> usize {
        self.class_count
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
            | bit(State::Stored, value.constant || value.is_stored())
            | bit(State::InFile, !matches!(value.data, Some(Data::External)))
            | bit(State::Computed, value.producer.is_some())
            | bit(State::Internal, !value.is_graph_output())
            | bit(State::Ranked, shape.is_some())
            | bit(State::Fixed, fixed)
            | bit(State::Sized, value.role == Role::Initializer || (fixed && nonempty))
            | bit(State::Nonempty, nonempty)
            | bit(State::Steady, true)
            | bit(State::PerTensor, quantiser.is_none_or(|node| has_one_constant_scale(model, node)));
        Self {
            value: id,
            quantiser,
            elem: value.ty.elem(),
            rank: shape.map_or(0, |shape| shape.len().try_into().unwrap_or(u8::MAX)),
            states,
        }
    }

    /// Its states, type and rank as one number, by which nodes fall into classes. 0 is kept for an omitted operand.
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
