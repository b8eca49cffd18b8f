//! Telling the runtime what it cannot work out: constants, shapes, and what is inside a function.

use crate::catalog::Op;
use crate::fix::site::{Found, Plan, Site, require};
use crate::ir::{Data, GraphId, Model, Role, Tensor, ValueId};
use crate::write::is_encodable;

/// How many values are visited in search of what an operand is made from.
const MAX_VISITS: usize = 64;

/// The inputs with defaults that alone keep a value from being constant.
fn defaults_behind(model: &Model, operand: ValueId) -> Option<Vec<ValueId>> {
    let (mut pending, mut found) = (vec![operand], Vec::new());
    for _ in 0..MAX_VISITS {
        let Some(id) = pending.pop() else { return Some(found) };
        let value = &model[id];
        match value.producer {
            _ if value.constant => {}
            Some(node) if !model[node].nests && model.inputs(node).len() <= MAX_VISITS => {
                pending.extend(model.operands(node));
            }
            None if value.role == Role::DefaultedInput && value.graph == GraphId::MAIN => found.push(id),
            _ => return None,
        }
    }
    None
}

pub(super) fn freeze(at: &Site) -> Found {
    let defaults: Vec<_> = at.model.operands(at.id).filter_map(|it| defaults_behind(at.model, it)).flatten().collect();
    require(!defaults.is_empty(), "").map(|()| Plan::Freeze(defaults))
}

/// A small tensor of sizes, indices or conditions that is the same in every run.
pub(super) fn fold(at: &Site) -> Found {
    let (model, output) = (at.model, at.output()?);
    require(at.node.graph == GraphId::MAIN && at.node.outputs.len() == 1 && !at.node.nests, "")?;
    require(at.node.op != Op::Constant && model.elem(output).is_some_and(|elem| elem.is_integral()), "")?;
    let elements = model.int_elements(output).filter(|elements| elements.iter().all(|it| it.known().is_some()));
    let elements = elements.filter(|elements| model[output].ty.element_count() == Some(elements.len())).ok_or("")?;
    at.give(at.constant(Tensor { ty: model[output].ty, data: Data::Ints(elements) }))
}

pub(super) fn declare(at: &Site) -> Found {
    let (model, optimised) = (at.model, at.optimised);
    let is_news = |&value: &ValueId| {
        let (derived, held) = (model[value].ty, optimised[value].ty);
        let is_computed = model[value].producer.is_some() && optimised[value].producer.is_some();
        let tells_more =
            (derived.is_static() && !held.is_static()) || (derived.rank().is_some() && held.rank().is_none());
        is_computed && tells_more && derived.elem().is_some() && model[value].graph == GraphId::MAIN
    };
    let values: Vec<_> = model.operands(at.id).chain(at.node.results()).filter(is_news).collect();
    require(!values.is_empty(), "").map(|()| Plan::Declare(values))
}

pub(in crate::fix) fn inline(at: &Site) -> Found {
    let body = at.node.body.ok_or("")?;
    require(is_encodable(at.model, body), "the function holds a tensor that is sparse or in a side file")?;
    Ok(Plan::Inline)
}
