//! One node and its operands, as conditions and predicates look at them.

use super::flat_graph::FlatGraph;
use super::operands::{Operand, OperandTable};
use crate::ir::{Dim, Model, Node, NodeId};

/// The version from which Resize has a `roi` input and its choice of coordinates.
pub(super) const RESIZE_REDESIGN: u32 = 11;

/// A node as a provider sees it.
pub(super) struct Site<'s, 'a> {
    pub model: &'s Model<'a>,
    pub id: NodeId,
    pub node: &'s Node<'a>,
    /// Whether it is the middle of a quantised unit.
    pub quantised: bool,
    pub flat: &'s FlatGraph<'s, 'a>,
    /// The inputs, followed by the outputs.
    pub tensors: &'s [Option<Operand>],
    input_count: usize,
}

impl<'s, 'a> Site<'s, 'a> {
    #[inline]
    pub(super) fn new(flat: &'s FlatGraph<'s, 'a>, table: &'s OperandTable, position: usize, quantised: bool) -> Self {
        let (model, id) = (flat.model, flat.nodes[position]);
        let (tensors, input_count) = table.of(position);
        Self { model, id, node: &model[id], quantised, flat, tensors, input_count }
    }

    pub(super) fn inputs(&self) -> &'s [Option<Operand>] {
        &self.tensors[..self.input_count]
    }

    pub(super) fn outputs(&self) -> &'s [Option<Operand>] {
        &self.tensors[self.input_count..]
    }

    pub(super) fn input(&self, index: usize) -> Option<Operand> {
        *self.inputs().get(index)?
    }

    pub(super) fn shape(&self, input: usize) -> Option<&'a [Dim]> {
        self.model.shape(self.input(input)?.value)
    }

    /// The elements of a small input, if they are known.
    pub(super) fn values(&self, input: usize) -> Option<&'a [f64]> {
        self.flat.numbers(self.input(input)?.value)
    }
}
