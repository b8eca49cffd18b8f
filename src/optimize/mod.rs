//! The graph as ONNX Runtime holds it, predicted without weights.
//!
//! Providers partition, and builds must serve, the graph after the runtime's rewrites. The aim here is that graph and
//! not a better one: a rewrite declines wherever the runtime's does, and knows only the shapes that the runtime knows.

mod bodies;
mod casts;
mod constants;
mod edit;
mod fixed;
mod fold;
#[cfg(test)]
mod hostile;
mod inline;
mod order;
#[cfg(test)]
mod properties;
mod qdq;
mod rules;
mod subexpressions;
#[cfg(test)]
mod tests;
mod transpose;

pub(crate) use fixed::with_fixed_inputs;
pub(crate) use inline::{expand, expandable, prepare, prepare_for};

use crate::catalog::{Op, Registry};
use crate::infer::{self, InferenceMode};
use crate::ir::{Format, GraphId, Model, NodeId};

/// The runtime repeats its passes until nothing changes, but no more often than this.
const MAX_STEPS: usize = 10;
/// A decision looks at no more readers of one value, side by side or in a row, so that it takes constant time.
const MAX_READERS: usize = 64;

/// One of the runtime's graph transformers.
enum Pass {
    /// Tried on each node in turn.
    Rules(&'static [rules::Rule]),
    Fold,
    EachGraph(GraphPass),
    MainGraph(GraphPass),
    /// On each graph, in the first step only.
    FirstStep(GraphPass),
    /// On the main graph as exported, so not again once the inputs are fixed.
    Once(GraphPass),
}

type GraphPass = fn(&mut Model, GraphId, &mut Trace);

/// The BASIC level, in the runtime's order.
const PASSES: &[Pass] = &[
    Pass::Rules(rules::LOCAL),
    Pass::MainGraph(qdq::remove_double_pairs),
    Pass::Once(constants::share),
    Pass::EachGraph(subexpressions::share),
    Pass::Fold,
    Pass::Rules(&[rules::MATMUL_ADD]),
    Pass::Rules(&[rules::RESHAPE]),
    Pass::Rules(&[rules::SPACE_TO_DEPTH]),
    Pass::Rules(&[rules::GELU]),
    Pass::Rules(&[rules::LAYER_NORM]),
    Pass::EachGraph(qdq::propagate),
    Pass::EachGraph(qdq::quantize_weights),
    Pass::EachGraph(qdq::unique_dequantize),
    Pass::EachGraph(qdq::dequantize_where),
    Pass::FirstStep(transpose::push),
];

/// What the rewrites did to a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    /// By the runtime's name for each rewrite, in the order in which they first fired.
    pub fired: Vec<(&'static str, usize)>,
    /// Each operator that a rewrite put into the graph, with that rewrite's name, once.
    pub created: Vec<(Op, &'static str)>,
    changes: usize,
    latest: &'static str,
    /// Nodes from this index on are not yet credited to a rewrite.
    credited: usize,
}

impl Trace {
    /// Records one change. A pass that changes the graph must call this.
    fn fire(&mut self, rewrite: &'static str) {
        (self.changes, self.latest) = (self.changes + 1, rewrite);
        match self.fired.iter_mut().find(|(name, _)| *name == rewrite) {
            Some((_, count)) => *count += 1,
            None => self.fired.push((rewrite, 1)),
        }
    }

    /// Puts the nodes made since the last call down to the rewrite that fired last.
    fn credit_new_nodes(&mut self, model: &Model) {
        for index in self.credited..model.node_limit() {
            let creation = (model[NodeId::at(index)].op, self.latest);
            if !self.created.contains(&creation) {
                self.created.push(creation);
            }
        }
        self.credited = model.node_limit();
    }
}

/// Applies the BASIC level to a model that has been through [`prepare`]. An ORT-format model is optimised already.
pub(crate) fn basic(model: &mut Model) -> Trace {
    basic_for(model, Registry::DEFAULT)
}

/// [`basic`], for a build with other kernels. They decide what is folded, and what runs as its function body.
pub(crate) fn basic_for(model: &mut Model, registry: Registry) -> Trace {
    match model.format {
        Format::Onnx => run_steps(model, InferenceMode::Runtime, registry),
        Format::Ort => Trace::default(),
    }
}

fn run_steps(model: &mut Model, knowledge: InferenceMode, registry: Registry) -> Trace {
    let trace = Trace { credited: model.node_limit(), ..Trace::default() };
    let mut driver = Driver { graphs: model.graphs(), model, knowledge, registry, trace };
    driver.run(&Pass::EachGraph(qdq::unique_dequantize), 0);
    // Once every pass has had a turn without a change, the rest of the step would change nothing either.
    let mut idle = 0;
    for (step, pass) in (0..MAX_STEPS).flat_map(|step| PASSES.iter().map(move |pass| (step, pass))) {
        idle = if driver.run(pass, step) { 0 } else { idle + 1 };
        if idle == PASSES.len() {
            break;
        }
    }
    expand(driver.model, knowledge, registry);
    (driver.graphs, driver.trace.credited) = (driver.model.graphs(), driver.model.node_limit());
    driver.run(&Pass::EachGraph(casts::shorten_runs), 0);
    driver.trace
}

struct Driver<'m, 'a> {
    model: &'m mut Model<'a>,
    graphs: Vec<GraphId>,
    knowledge: InferenceMode,
    registry: Registry,
    trace: Trace,
}

impl Driver<'_, '_> {
    /// Returns whether the pass changed anything. Either way, the model is left in order and inferred.
    fn run(&mut self, pass: &Pass, step: usize) -> bool {
        let Self { model, graphs, knowledge, registry, trace } = self;
        let before = trace.changes;
        match *pass {
            Pass::Rules(rules) => graphs.iter().for_each(|&graph| rules::run(rules, model, graph, *knowledge, trace)),
            Pass::Fold => fold::run(model, GraphId::MAIN, *knowledge, *registry, trace),
            Pass::EachGraph(pass) => graphs.iter().rev().for_each(|&graph| pass(model, graph, trace)),
            Pass::MainGraph(pass) => pass(model, GraphId::MAIN, trace),
            Pass::FirstStep(pass) if step == 0 => graphs.iter().for_each(|&graph| pass(model, graph, trace)),
            Pass::Once(pass) if step == 0 && *knowledge == InferenceMode::Runtime => pass(model, GraphId::MAIN, trace),
            Pass::FirstStep(_) | Pass::Once(_) => {}
        }
        if trace.changes == before {
            return false;
        }
        trace.credit_new_nodes(model);
        model.settle_all();
        infer::run(model, *knowledge);
        *graphs = model.graphs();
        true
    }
}
