//! Equal small constants become one, so that computations on them can be shared too.

use rustc_hash::FxHashMap;

use super::Trace;
use crate::ir::{Data, Dim, ElemType, GraphId, Model, Type, ValueId};

/// The runtime compares constants up to this many elements.
const MAX_SHARED_ELEMENTS: usize = 8;

pub(super) fn share(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    let mut first_of = FxHashMap::default();
    for value in model[graph].initializers.clone() {
        let Some(key) = sharing_key(model, value) else { continue };
        let first = *first_of.entry(key).or_insert(value);
        if first != value {
            model.replace_uses(value, first);
            trace.fire("ConstantSharing");
        }
    }
}

/// The type, and the elements as integers or bit patterns.
fn sharing_key<'a>(model: &mut Model<'a>, value: ValueId) -> Option<(Type<'a>, &'a [Dim])> {
    let ty = model[value].ty;
    let is_small = ty.element_count().is_some_and(|count| (1..=MAX_SHARED_ELEMENTS).contains(&count));
    if !is_small || model[value].use_count() == 0 || model[value].is_graph_output() || model.is_captured(value) {
        return None;
    }
    let elements = match ty.elem()? {
        ElemType::Int32 | ElemType::Int64 => {
            let elements = model.int_elements(value)?;
            // Later passes read the survivors many times.
            model[value].data = Some(Data::Ints(elements));
            elements
        }
        ElemType::Float | ElemType::Float16 | ElemType::Double => {
            let patterns = model.floats(value)?.iter().map(|number| Dim::Known(number.to_bits().cast_signed()));
            model.arena.alloc_slice_fill_iter(patterns)
        }
        _ => return None,
    };
    Some((ty, elements))
}
