//! The shapes that a model declares, brought into line with its inputs.
//!
//! People make a size dynamic by editing only the input, which leaves the traced size in every other declaration, and
//! the runtime believes those. So once one declaration proves stale, only the sizes that can be derived are kept.

use bumpalo::Bump;

use super::draft::Draft;
use crate::ir::{Dim, GraphId, Role, Type, ValueId};
use crate::write::reshaped;

#[derive(Clone, Copy, Default)]
pub(super) struct Mended {
    /// Whether a declaration contradicted what follows from the inputs.
    pub was_stale: bool,
    /// How many declarations changed.
    pub count: usize,
}

/// With `fills`, a declaration also gains the sizes that it left open and that can now be derived.
pub(super) fn mend(draft: &mut Draft, fills: bool) -> Mended {
    let derived = draft.derived(true);
    let model = &mut draft.model;
    let is_open = |&id: &ValueId| match model[id].role {
        Role::Computed => !model[id].constant && model[id].producer.is_some(),
        role => role == Role::Input && model[id].graph != GraphId::MAIN,
    };
    let candidates = (0..model.value_limit()).map(ValueId::at).filter(is_open);
    let values: Vec<_> =
        candidates.filter(|&id| model[id].ty != Type::UNKNOWN || model[id].is_graph_output()).collect();
    let in_main = |id: ValueId| derived[id].graph == GraphId::MAIN;
    let was_stale = values.iter().any(|&id| contradicts(model[id].ty, derived[id].ty, in_main(id)));
    let mut mended = Mended { was_stale, count: 0 };
    for id in values.into_iter().filter(|_| fills || was_stale) {
        let ty = reconciled(model.arena, model[id].ty, derived[id].ty, was_stale, in_main(id));
        mended.count += usize::from(std::mem::replace(&mut model[id].ty, ty) != ty);
    }
    mended
}

fn contradicts(declared: Type, derived: Type, in_main: bool) -> bool {
    let differ = |pair| match pair {
        (&Dim::Known(declared), &Dim::Known(derived)) => declared != derived,
        // A branch may be taken only when the size is that number.
        (Dim::Known(_), Dim::Named(_)) => in_main,
        _ => false,
    };
    let shapes = declared.shape().zip(derived.shape());
    shapes
        .is_some_and(|(declared, derived)| declared.len() != derived.len() || declared.iter().zip(derived).any(differ))
}

/// A subgraph gains nothing: it may never run with these sizes, and then what was derived for it means nothing.
fn reconciled<'a>(arena: &'a Bump, declared: Type<'a>, derived: Type<'a>, is_stale: bool, gains: bool) -> Type<'a> {
    let size = |declared: Dim, derived: Dim| match (declared, derived) {
        (_, Dim::Known(_)) if gains || declared == derived => derived,
        (Dim::Known(_), Dim::Named(_)) if gains && is_stale => derived,
        (Dim::Known(_), _) if is_stale => Dim::Unknown,
        _ => declared,
    };
    match (declared, derived.shape()) {
        (Type::Tensor(elem, Some(old)), Some(new)) if old.len() == new.len() => {
            let sizes = old.iter().zip(new).map(|(&old, &new)| size(old, new));
            Type::Tensor(elem, Some(arena.alloc_slice_fill_iter(sizes)))
        }
        (Type::Tensor(elem, _), Some(new)) if gains => {
            let sizes = new.iter().map(|&new| if new.is_static() { size(Dim::Unknown, new) } else { new });
            Type::Tensor(elem.or(derived.elem()), Some(arena.alloc_slice_fill_iter(sizes)))
        }
        (Type::Tensor(elem, _), Some(_)) => Type::Tensor(elem, None),
        _ => reshaped(arena, declared, &|old| {
            Some(arena.alloc_slice_fill_iter(old.iter().map(|&old| size(old, Dim::Unknown))))
        }),
    }
}
