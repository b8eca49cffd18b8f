//! Which of a node's inputs a Transpose is pushed through.

use smallvec::SmallVec;

use crate::ir::{Model, NodeId};

/// Which inputs hold the data whose axes move.
#[derive(Clone, Copy)]
pub(super) enum Inputs {
    First,
    All,
    /// All but scalars, which broadcast to any layout.
    Shaped,
    /// Two operands, each followed by its scale and zero point.
    QuantisedPair,
    /// The output's scale and zero point, then any number of operands with theirs.
    QuantisedList,
}

impl Inputs {
    pub(super) fn of(self, model: &Model, node: NodeId) -> SmallVec<[usize; 4]> {
        let holds_data = |&index: &usize| match (self, model.input(node, index)) {
            (_, None) => false,
            (Self::First, _) => index == 0,
            (Self::All, _) => true,
            (Self::Shaped, Some(value)) => model[value].ty.rank() != Some(0),
            (Self::QuantisedPair, _) => matches!(index, 0 | 3),
            (Self::QuantisedList, _) => index % 3 == 2,
        };
        (0..model.inputs(node).len()).filter(holds_data).collect()
    }
}
