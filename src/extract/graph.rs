//! The main graph of a part's model: what it takes from the whole, and in which order.

use rustc_hash::FxHashSet;

use super::error::Fault;
use super::names::listed;
use super::part::{Part, distinct};
use crate::ir::{Model, Role, ValueId};
use crate::sorting;
use crate::wire::field::graph;
use crate::write::{Original, PLAIN_INITIALIZERS_SINCE, Rope, Splicer};

pub(super) fn of_part<'a>(
    part: &Part,
    model: &Model<'a>,
    original: &Original<'a>,
    splicer: &mut Splicer<'_, 'a>,
) -> Result<Rope<'a>, Fault> {
    let mut nodes: Vec<_> = part.nodes.iter().copied().collect();
    sorting::sort_by_key(&mut nodes, |node| original.nodes[node.index()].0);
    let computed = nodes.iter().flat_map(|&node| model[node].results());
    let mut stored: Vec<_> = part.stored.iter().copied().collect();
    sorting::sort(&mut stored);
    let values = distinct(part.inputs.iter().copied().chain(stored).chain(computed));
    let annotations = || values.iter().flat_map(|&value| &original.value(value).annotations);
    let parameters = annotations().flat_map(|(_, parameters)| parameters);
    let is_stored = |&value: &ValueId| original.value(value).initializer.is_some();
    let stored = distinct(values.iter().chain(parameters).copied().filter(is_stored));

    let mut rope = Rope::default();
    let inputs: FxHashSet<_> = part.inputs.iter().copied().collect();
    for node in nodes {
        rope.push_field(graph::NODE, splicer.node(node, &inputs)?);
    }
    original.graph_fields.iter().for_each(|&field| rope.push(field));
    stored.iter().try_for_each(|&value| splicer.push_initializer(value, &mut rope))?;
    rope.append(declarations(part, model, splicer, &stored, &values)?);
    annotations().for_each(|(field, _)| rope.push(field.whole));
    Ok(rope)
}

/// The inputs, the outputs, and what the whole model declares about the other `values`.
fn declarations<'a>(
    part: &Part,
    model: &Model<'a>,
    splicer: &Splicer<'_, 'a>,
    stored: &[ValueId],
    values: &[ValueId],
) -> Result<Rope<'a>, Fault> {
    let is_input =
        |value: &&ValueId| model.ir_version < PLAIN_INITIALIZERS_SINCE || model[**value].role == Role::DefaultedInput;
    let inputs = distinct(part.inputs.iter().chain(stored.iter().filter(is_input)).copied());
    let (mut rope, mut untyped) = (Rope::default(), Vec::new());
    for (number, boundary) in [(graph::INPUT, &inputs), (graph::OUTPUT, &part.outputs)] {
        for &value in boundary {
            match splicer.boundary(value) {
                Some(info) => rope.push_field(number, info),
                None => untyped.push(value),
            }
        }
    }
    if !untyped.is_empty() {
        return Err(Fault::UnknownTypes(listed(model, distinct(untyped.into_iter()))));
    }
    let boundary: FxHashSet<_> = inputs.iter().chain(&part.outputs).collect();
    let inner = values.iter().filter(|value| !boundary.contains(value));
    inner.filter_map(|&value| splicer.inner(value)).for_each(|info| rope.push_field(graph::VALUE_INFO, info));
    Ok(rope)
}
