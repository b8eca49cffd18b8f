//! Saved runtime optimisations: rewrites that the converter has found, but left for the device to make.
//!
//! A build must have kernels for their results, which no stored node shows. Most create operators, and say which. One
//! that only drops the quantisation nodes around its target creates none, but makes the target run on 8-bit values.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::{Result, missing};
use super::schema::{GraphRef, GroupRef};
use super::source::Source;
use crate::ir::{Model, Name, NodeId, Operator};
use crate::load::LoadError;

/// Adds to `Model::deferred_operators`. The graph's nodes were added in their stored order, from `first` on.
pub(super) fn read<'a>(model: &mut Model<'a>, source: &Source<'a>, graph: GraphRef<'a>, first: NodeId) -> Result<()> {
    let Some(saved) = graph.saved_optimizations()? else { return Ok(()) };
    let mut operators = FxHashMap::default();
    for (index, node) in (first.index()..).zip(source.list(graph.nodes()?)?) {
        operators.insert(node?.index()?, model[NodeId::at(index)].operator);
    }
    for optimizer in source.list(saved.optimizers()?)? {
        for rewrite in source.list(optimizer?.rewrites()?)? {
            let rewrite = rewrite?;
            let before = model.deferred_operators.len();
            for id in source.names(rewrite.created()?)? {
                let created = operator_with_id(model, id?)?;
                model.deferred_operators.push(created);
            }
            if model.deferred_operators.len() == before {
                let target = target(rewrite.group()?)?.and_then(|index| operators.get(&index));
                model.deferred_operators.push(target.ok_or_else(|| missing("the node of a saved optimisation"))?);
            }
        }
    }
    Ok(())
}

fn operator_with_id<'a>(model: &mut Model<'a>, id: Name<'a>) -> Result<&'a Operator<'a>> {
    let parts: SmallVec<[&[u8]; 3]> = id.0.splitn(3, |&byte| byte == b':').collect();
    if let [domain, op_type, since] = parts[..]
        && let Ok(since) = Name(since).text().parse()
    {
        return Ok(model.operator(domain, op_type, since));
    }
    Err(LoadError::Corrupt(format!("a saved optimisation creates \"{id}\", which names no operator")))
}

/// The stored index of the node that a rewrite is about.
fn target(group: Option<GroupRef>) -> Result<Option<u32>> {
    let Some(group) = group else { return Ok(None) };
    let repeats = if group.has_variadic_input()? { group.variadic_inputs()?.saturating_sub(1) } else { 0 };
    let feeders = group.inputs()?.saturating_add(repeats);
    Ok(group.nodes()?.and_then(|nodes| nodes.get(feeders as usize)))
}
