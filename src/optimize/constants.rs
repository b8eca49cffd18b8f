//! Equal small constants become one, so that computations on them can be shared too.

use rustc_hash::FxHashMap;

use super::{Trace, fold, history, subexpressions};
use crate::ir::{Data, Dim, ElemType, GraphId, Model, Type, ValueId};

/// The runtime compares constants up to this many elements.
pub(crate) const MAX_SHARED_ELEMENTS: usize = 8;

pub(super) fn share(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    for (value, first) in duplicates(model, graph) {
        model.replace_uses(value, first);
        trace.fire("ConstantSharing");
    }
}

/// [`share`], for the results of folding. It matters only if nodes then become equal.
pub(super) fn share_again(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    if history::is_in_question(model, history::CONSTANTS_SHARED_IN_EVERY_STEP)
        && trace.has_fired(fold::NAME)
        && let equals = duplicates(model, graph)
        && subexpressions::would_have_twins(model, graph, equals)
        && model.is_loaded_by(history::CONSTANTS_SHARED_IN_EVERY_STEP)
    {
        share(model, graph, trace);
    }
}

/// Each constant that equals an earlier one, with the first such.
fn duplicates(model: &mut Model, graph: GraphId) -> Vec<(ValueId, ValueId)> {
    let initializers = model[graph].initializers.clone();
    let mut first_of = FxHashMap::with_capacity_and_hasher(initializers.len() / 8, <_>::default());
    let with_first = |value| Some((value, *first_of.entry(sharing_key(model, value)?).or_insert(value)));
    initializers.into_iter().filter_map(with_first).filter(|(value, first)| value != first).collect()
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
