//! Finds a node that cannot run with the sizes that a user gave.
//!
//! Only what follows from the inputs and the constants counts. Declared shapes are set aside, because they are often
//! stale and the runtime runs the model all the same; and so is any graph that may never run.

use super::merge::without_shape;
use super::nested::certain_graph;
use super::pass::Pass;
use super::site::{Outputs, Site};
use super::{InferenceMode, table};
use crate::ir::{Dim, GraphId, Model, NodeId, ValueId};

/// How many of a node's inputs a message shows.
const LISTED_INPUTS: usize = 4;

/// The nodes with a fault that a model has `with` sizes and not `without`, each with the fault in words.
///
/// Both must be freshly decoded.
pub(crate) fn new_contradictions(mut without: Model, mut with: Model) -> Vec<(NodeId, String)> {
    derive(&mut with);
    let mut faults = Vec::new();
    collect_faults(&with, GraphId::MAIN, &mut faults);
    if faults.is_empty() {
        return Vec::new();
    }
    derive(&mut without);
    let mut own_faults = Vec::new();
    collect_faults(&without, GraphId::MAIN, &mut own_faults);
    own_faults.sort_unstable_by_key(|(node, _)| node.index());
    let is_new =
        |(node, _): &(NodeId, _)| own_faults.binary_search_by_key(&node.index(), |(own, _)| own.index()).is_err();
    let in_words = |(node, fault)| {
        let inputs: Vec<_> =
            with.operands(node).take(LISTED_INPUTS).map(|input| with.type_text(with[input].ty)).collect();
        let more = if with.operands(node).count() > LISTED_INPUTS { ", ..." } else { "" };
        (node, format!("{}: {fault} ({}{more})", with.describe(node), inputs.join(", ")))
    };
    faults.into_iter().filter(is_new).map(in_words).collect()
}

fn derive(model: &mut Model) {
    for id in (0..model.value_limit()).map(ValueId::at) {
        let value = &model[id];
        if value.data.is_none() && (value.producer.is_some() || value.graph != GraphId::MAIN) {
            model.set_type(id, without_shape(model.arena, value.ty));
        }
    }
    Pass::new(InferenceMode::Full).warning_if(false).graph(model, GraphId::MAIN);
}

fn collect_faults(model: &Model, graph: GraphId, faults: &mut Vec<(NodeId, &'static str)>) {
    let mut outputs = Outputs::new();
    // The runtime's kernels pass over an empty tensor without looking at its other sizes.
    let is_empty = |value: ValueId| model.shape(value).is_some_and(|shape| shape.contains(&Dim::Known(0)));
    for &node in model[graph].nodes() {
        if model[node].nests {
            if let Some(nested) = certain_graph(model, node) {
                collect_faults(model, nested, faults);
            }
        } else if !model.operands(node).any(|value| is_empty(value) && model[value].data.is_none()) {
            let mut site = Site::new(model, node, InferenceMode::Full, &mut outputs);
            table::apply(&mut site);
            faults.extend(site.fault.get().map(|fault| (node, fault)));
        }
    }
}
