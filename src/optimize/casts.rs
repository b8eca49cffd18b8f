//! Shortens runs of Casts. The runtime does this once, after BASIC, to tidy up around the Casts that it adds itself.

use smallvec::SmallVec;

use super::{Trace, history};
use crate::catalog::Op;
use crate::ir::{ElemType, GraphId, Model, NodeId};

pub(super) const NAME: &str = "RemoveDuplicateCastTransformer";

pub(super) fn shorten_runs(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    for index in 0..model[graph].nodes().len() {
        let node = model[graph].nodes()[index];
        if model[node].op == Op::Cast && model[node].alive && shorten(model, node) == Some(true) {
            trace.fire(NAME);
        }
    }
}

/// Drops each following Cast that only restores the input's type, and this one too if only Casts read it.
fn shorten(model: &mut Model, cast: NodeId) -> Option<bool> {
    let (input, output) = (model.input(cast, 0)?, model[cast].output(0)?);
    let (from, to) = (model.elem(input)?, model.elem(output)?);
    let is_cast_here = |&node: &NodeId| model[node].op == Op::Cast && model[node].graph == model[cast].graph;
    let casts = model.uses(output).map(|reader| reader.node).filter(is_cast_here);
    let followers: SmallVec<[_; 2]> = casts.map(|node| Some((node, model[node].output(0)?))).collect::<Option<_>>()?;
    let keeps_loss = |last: Option<ElemType>| {
        may_lose(from, to)
            && last.is_none_or(|last| {
                may_lose(last, to)
                    || (last == ElemType::Bool && !model.is_loaded_by(history::LOSSY_CAST_BEFORE_BOOL_GOES))
            })
    };
    if followers.is_empty() || followers.iter().any(|&(_, result)| keeps_loss(model.elem(result))) {
        return None;
    }
    let is_needed = model[output].is_graph_output() || followers.len() < model[output].use_count();
    let mut changed = !is_needed;
    for (follower, result) in followers {
        if model.elem(result) == Some(from) && !model[result].is_graph_output() {
            model.remove_node(follower);
            model.replace_uses(result, input);
            changed = true;
        }
    }
    if !is_needed {
        model.remove_node(cast);
        model.replace_uses(output, input);
    }
    Some(changed)
}

/// Each kind can hold the numbers of those before it, given enough bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

fn kind(elem: ElemType) -> Option<Kind> {
    match elem {
        ElemType::Bool => Some(Kind::Bool),
        ElemType::Uint8 | ElemType::Uint16 | ElemType::Uint32 | ElemType::Uint64 => Some(Kind::Unsigned),
        _ if elem.is_integral() => Some(Kind::Signed),
        _ => elem.is_float().then_some(Kind::Float),
    }
}

/// Whether a Cast may change a number, by the runtime's rough test.
fn may_lose(from: ElemType, to: ElemType) -> bool {
    match (kind(from), kind(to)) {
        (Some(Kind::Bool), Some(_)) => false,
        (Some(old), Some(new)) if old <= new => from != to && to.bits() <= from.bits(),
        _ => true,
    }
}
