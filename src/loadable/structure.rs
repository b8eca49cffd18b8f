//! Faults in how graphs, nodes and names fit together, which every release refuses.
//!
//! The runtime gives each node of the main graph to ONNX's checker, and with it any subgraph. So a subgraph is held to
//! rules that the main graph is spared.

use rustc_hash::FxHashSet;

use super::findings::Findings;
use crate::catalog::{Op, Releases};
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};

/// How many outputs that hide an outer value are looked into. Each may cost a walk over the graph.
const MAX_HIDDEN_VALUES: usize = 16;

type Fault = (&'static str, String);

pub(super) fn check(model: &Model, findings: &mut Findings) {
    let noticed = model.remarks.flaw.map(|(id, cause)| (id, cause.to_owned()));
    let in_graph = |graph| repeated_node_name(model, graph).or_else(|| in_subgraph(model, graph));
    let hidden = || model.remarks.hidden_values.iter().take(MAX_HIDDEN_VALUES).find_map(|&pair| hiding(model, pair));
    if let Some((id, cause)) = noticed.or_else(|| model.graphs().into_iter().find_map(in_graph)).or_else(hidden) {
        findings.refuse(Releases::ALL, id, &|| cause.clone());
    }
}

/// Constant nodes have become initializers by the time that the runtime looks.
fn repeated_node_name(model: &Model, graph: GraphId) -> Option<Fault> {
    let nodes = model[graph].nodes();
    let mut names = FxHashSet::with_capacity_and_hasher(nodes.len(), <_>::default());
    let mut named =
        nodes.iter().map(|&node| &model[node]).filter(|node| node.op != Op::Constant && !node.name.is_empty());
    let second = named.find(|node| !names.insert(node.name))?;
    Some(("repeated_name", format!("two nodes are named \"{}\"", second.name)))
}

fn in_subgraph(model: &Model, graph: GraphId) -> Option<Fault> {
    // The runtime drops a node that has no inputs and no outputs.
    let holder =
        model[graph].parent.filter(|&node| !model[node].outputs.is_empty() || !model.inputs(node).is_empty())?;
    let subgraph = || format!("a subgraph of {}", model.describe(holder));
    if let Some(&outer) = model[graph].outputs().iter().find(|&&output| model[output].graph != graph) {
        let name = model[outer].name;
        return Some((
            "outer_output",
            format!("{} returns the outer value \"{name}\" with no Identity between", subgraph()),
        ));
    }
    let is_early = |&node: &NodeId| {
        let mut sources = (0..model.inputs(node).len()).filter_map(|input| model.source(node, input));
        sources.any(|source| model[source].position > model[node].position && model[source].op != Op::Constant)
    };
    if let Some(early) = model[graph].nodes().iter().copied().find(is_early) {
        let early = model.describe(early);
        return Some(("unsorted_subgraph", format!("in {}, {early} comes before the node that feeds it", subgraph())));
    }
    misfit_ports(model, holder, graph).map(|fault| ("subgraph_ports", format!("{} {fault}", subgraph())))
}

/// Holds the number of a subgraph's inputs and outputs against the node that runs it.
fn misfit_ports(model: &Model, holder: NodeId, graph: GraphId) -> Option<String> {
    let (inputs, outputs) = (model.inputs(holder).len(), model[holder].outputs.len());
    let (given, taken) = match model[holder].op {
        Op::If => (0, outputs),
        Op::Loop => (inputs.max(2), outputs + 1),
        Op::Scan => (inputs.saturating_sub(usize::from(model[holder].since() < 9)), outputs),
        _ => return None,
    };
    let (all, results) = (&model[graph].inputs, model[graph].outputs().len());
    let required = all.iter().filter(|&&input| model[input].role == Role::Input).count();
    if given != all.len() && given != required {
        return Some(format!("has {} inputs, but is given {given}", all.len()));
    }
    (results != taken).then(|| format!("has {results} outputs, but needs {taken}"))
}

/// A subgraph may not compute a name that an outer graph has defined by then.
fn hiding(model: &Model, (inner, outer): (ValueId, ValueId)) -> Option<Fault> {
    let node = model[inner].producer.filter(|&node| model[node].op != Op::Constant)?;
    let mut holders = std::iter::successors(Some(node), |&node| model[model[node].graph].parent);
    let holder = holders.find(|&holder| model[holder].graph == model[outer].graph)?;
    let is_defined = match model[outer].producer {
        None => true,
        Some(source) if model[outer].graph != GraphId::MAIN => model[source].position < model[holder].position,
        // The runtime orders the main graph itself, so only what the holder depends on is sure to come first.
        Some(source) => model[source].op == Op::Constant || depends_on(model, holder, source),
    };
    let (node, name) = (model.describe(node), model[inner].name);
    is_defined.then(|| ("repeated_name", format!("{node} is in a subgraph, and an outer graph defines \"{name}\" too")))
}

fn depends_on(model: &Model, node: NodeId, source: NodeId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![node]);
    while let Some(node) = pending.pop() {
        let captures = if model[node].nests { model.captures(node) } else { Vec::new() };
        let producers = model.operands(node).chain(captures).filter_map(|value| model[value].producer);
        pending.extend(producers.filter(|&producer| seen.insert(producer)));
    }
    seen.contains(&source)
}
