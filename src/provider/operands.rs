//! The inputs and outputs of every node, with the answers to the commonest questions about them.

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::marks::{self, Marks};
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
    /// By position.
    class_of: Vec<u32>,
    classes: Vec<Class>,
}

/// Nodes that have the same operator and attributes, and operands of the same types, ranks and states. A model has few
/// classes, and most conditions need to be decided only once for each.
#[derive(Clone)]
pub(super) struct Class {
    /// The position of its first node.
    pub first: usize,
    pub marks: Marks,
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
    /// It has at most two to the power of this many bytes, or any number if this is 63; 0 if that is not known.
    magnitude: u8,
}

impl OperandTable {
    pub(super) fn new(model: &Model, nodes: &[NodeId]) -> Self {
        let (mut operands, mut bounds) = (Vec::with_capacity(4 * nodes.len()), Vec::with_capacity(nodes.len()));
        // By value: where it first stands among the operands.
        let mut firsts = vec![u32::MAX; model.value_limit()];
        for &node in nodes {
            let (start, inputs) = (operands.len(), model.inputs(node));
            for values in [inputs, model[node].outputs] {
                for &value in values {
                    let operand = value.and_then(|value| {
                        let first = &mut firsts[value.index()];
                        operands.get(*first as usize).copied().unwrap_or_else(|| {
                            *first = operands.len() as u32;
                            Some(Operand::new(model, value, None))
                        })
                    });
                    operands.push(operand);
                }
            }
            bounds.push([start, start + inputs.len(), operands.len()].map(|bound| bound as u32));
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

    /// Numbers the classes, in order of appearance. It must follow any change of operands.
    pub(super) fn classified(mut self, model: &Model, nodes: &[NodeId]) -> Self {
        let traits: Vec<_> = self.operands.iter().map(|operand| operand.map_or(0, Operand::traits)).collect();
        let mut numbers = FxHashMap::with_capacity_and_hasher(nodes.len().min(100), <_>::default());
        let (mut classes, opset) = (Vec::<Class>::with_capacity(nodes.len().min(64)), model.opset());
        let key_at = |position: usize| {
            let ([start, outputs, end], node) = (self.bounds[position], &model[nodes[position]]);
            (node.operator.index, outputs - start, &traits[start as usize..end as usize], Attributes(node.attrs))
        };
        // Layers repeat, so a class is mostly followed by the one that followed it last time.
        let (mut keys, mut followers, mut previous) = (Vec::with_capacity(classes.capacity()), vec![0], 0);
        let class = |position: usize| {
            let (key, (tensors, inputs)) = (key_at(position), self.of(position));
            if keys.get(followers[previous]) != Some(&key) {
                followers[previous] = *numbers.entry(key).or_insert_with(|| {
                    let since = model[nodes[position]].since();
                    classes.push(Class { first: position, marks: marks_of(tensors, inputs, since, opset) });
                    keys.push(key);
                    classes.len() - 1
                });
                followers.resize(classes.len(), 0);
            }
            let number = followers[previous];
            previous = number;
            // The nodes of a class differ in their sizes.
            let bytes = tensors.iter().flatten().fold(0, |bits, operand| bits | 1 << operand.magnitude);
            classes[number].marks.0[marks::BYTES] |= bytes;
            number as u32
        };
        self.class_of = (0..nodes.len()).map(class).collect();
        Self { classes, ..self }
    }

    /// By position: the node's index in [`Self::classes`].
    pub(super) fn class_of(&self) -> &[u32] {
        &self.class_of
    }

    pub(super) fn classes(&self) -> &[Class] {
        &self.classes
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
    #[inline(always)]
    pub(super) fn new(model: &Model, id: ValueId, quantiser: Option<NodeId>) -> Self {
        let value = &model[id];
        let shape = value.ty.shape();
        let (mut count, mut is_known, mut fixed) = (1_u64, shape.is_some(), shape.is_some());
        for &size in shape.unwrap_or_default() {
            match size {
                Dim::Known(size) => count = count.saturating_mul(size.cast_unsigned()),
                _ => (is_known, fixed) = (false, fixed && size.is_static()),
            }
        }
        let (nonempty, elem) = (count > 0, value.ty.elem());
        let bytes = elem.and_then(ElemType::bits).map(|bits| count.saturating_mul(bits.div_ceil(8) as u64));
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
            elem,
            rank: shape.map_or(0, |shape| shape.len().try_into().unwrap_or(u8::MAX)),
            states,
            magnitude: bytes.filter(|_| is_known).map_or(0, |bytes| ((bytes.max(2) - 1).ilog2() as u8 + 1).min(63)),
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

/// The marks of a class, but for its sizes.
fn marks_of(tensors: &[Option<Operand>], inputs: usize, opset: u32, model_opset: u32) -> Marks {
    let is_quantised = tensors.iter().flatten().any(|operand| operand.quantiser.is_some());
    let form = if is_quantised { marks::QUANTISED } else { marks::FLOAT };
    let versions = marks::OPSETS.bit(opset) | marks::MODEL_OPSETS.bit(model_opset);
    let mut found = Marks::in_word(marks::NODE, marks::ANY | form | versions);
    for (index, operand) in tensors.iter().enumerate().filter_map(|(index, operand)| Some((index, (*operand)?))) {
        let rank = if operand.is(State::Ranked) { operand.rank.into() } else { u32::MAX };
        let elem = operand.elem.map_or(0, |elem| elem as u32);
        found.0[if index < inputs { index.min(marks::OTHER_INPUTS) } else { marks::OUTPUTS }] |=
            u64::from(!operand.states) | marks::TYPES.bit(elem) | marks::RANKS.bit(rank);
    }
    found
}

fn has_one_constant_scale(model: &Model, quantiser: NodeId) -> bool {
    let parameters = model.inputs(quantiser).iter().skip(1).flatten();
    parameters.map(|&value| &model[value]).all(|value| value.constant && value.ty.element_count() == Some(1))
}
