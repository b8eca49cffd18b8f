//! Declared shapes that do not hold at the sizes that the user gives.
//!
//! People make a size dynamic by editing only the input, which leaves the traced size in every other declaration. So
//! once the given sizes contradict one, no declared size is believed: a part declares only what inference derives.

use super::names::listed;
use super::part::distinct;
use super::types;
use crate::catalog::Op;
use crate::ir::{Dim, GraphId, Model, Role, ValueId};
use crate::wire::onnx::TypeProto;
use crate::write::{encode_type, reshaped, without_declared_sizes};

/// A Loop's inputs, and its body's, start with a count and a condition.
const LOOP_CONTROLS: usize = 2;

/// Two other accounts of a model whose declared sizes are not believed.
pub(super) struct Stale<'a> {
    /// Inferred without what the user gives.
    pub unaided: Model<'a>,
    /// Inferred with it, and with the declared sizes filling the gaps.
    pub as_declared: Model<'a>,
}

impl Stale<'_> {
    /// What to write for the `declared` type of `value`, given in pieces; `None` if it can stay.
    ///
    /// A declaration in a function serves all calls, and is about no one value. It keeps only its rank.
    pub fn type_instead(&self, model: &Model, value: Option<ValueId>, declared: &[&[u8]]) -> Option<TypeProto> {
        if value.is_some_and(|value| model[value].ty == self.unaided[value].ty) {
            return None;
        }
        value.and_then(|value| encode_type(model, model[value].ty)).or_else(|| without_declared_sizes(declared))
    }
}

/// A warning if the given sizes, with which `aided` was inferred, contradict what `written` declares.
pub(super) fn contradiction(written: &Model, unaided: &Model, aided: &Model) -> Option<String> {
    let own = written.graphs().into_iter().flat_map(|graph| written.values_of(graph)).map(|value| (value, value));
    // Inference does not always tell a body the shapes that its first round starts with.
    let carried = written.all_nodes().filter(|&node| written[node].op == Op::Loop).flat_map(|node| {
        let inputs = written[node].subgraph("body").map_or(&[][..], |body| &written[body].inputs);
        inputs.iter().zip(written.inputs(node)).skip(LOOP_CONTROLS).filter_map(|(&input, &first)| Some((input, first?)))
    });
    let contradicted = own.chain(carried).filter(|&(declared, actual)| {
        aided[actual].ty != unaided[actual].ty && !types::agree(written[declared].ty, aided[actual].ty)
    });
    let values = distinct(contradicted.map(|(declared, _)| declared));
    (!values.is_empty()).then(|| {
        let values = listed(written, values);
        format!("the given sizes contradict the declared shape of {values}; only inferred sizes are written")
    })
}

/// Drops the numbers from the declared shapes of a freshly decoded model, except from those of its inputs.
pub(super) fn forget_sizes(model: &mut Model) {
    let (arena, blank) = (model.arena, |dim: &Dim| if dim.known().is_some() { Dim::Unknown } else { *dim });
    for id in (0..model.value_limit()).map(ValueId::at) {
        let value = model[id];
        let is_fed = value.role == Role::Input && value.graph != GraphId::MAIN;
        if is_fed || (value.role == Role::Computed && !value.constant) {
            model[id].ty =
                reshaped(arena, value.ty, &|shape| Some(arena.alloc_slice_fill_iter(shape.iter().map(blank))));
        }
    }
}
