//! The passes of the BASIC level, and the loop that runs them.

use super::inline::{expand, expandable};
use super::{Trace, casts, constants, float16, fold, qdq, rules, shape_inputs, subexpressions, transpose};
use crate::catalog::{Op, Registry};
use crate::infer::{self, InferenceMode};
use crate::ir::{Format, GraphId, Model, NodeId};

/// The runtime repeats its passes until nothing changes, but no more often than this.
const MAX_STEPS: usize = 10;

/// One of the runtime's graph transformers.
enum Pass {
    /// Tried on each node in turn.
    Rules(&'static [rules::Rule]),
    Fold,
    Widen,
    EachGraph(GraphPass),
    MainGraph(GraphPass),
    /// On each graph, in the first step only.
    FirstStep(GraphPass),
    /// On the main graph as exported, so not again once the inputs are fixed. Old releases share folded constants too.
    ShareConstants,
}

type GraphPass = fn(&mut Model, GraphId, &mut Trace);

/// The BASIC level, in the runtime's order.
const PASSES: &[Pass] = &[
    Pass::Rules(rules::LOCAL),
    Pass::MainGraph(qdq::remove_double_pairs),
    Pass::ShareConstants,
    Pass::EachGraph(shape_inputs::merge),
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

/// Applies the BASIC level to a model after [`super::prepare`]. An ORT-format model is optimised already.
pub(crate) fn basic(model: &mut Model) -> Trace {
    basic_for(model, Registry::x86(model.release()))
}

/// [`basic`], for a build with other kernels. They decide what is folded, and what runs as its function body.
pub(crate) fn basic_for(model: &mut Model, registry: Registry) -> Trace {
    let mut trace = rewrite_for(model, registry);
    finish_for(model, InferenceMode::Runtime, registry, &mut trace);
    trace
}

/// The first part of [`basic`]. It gives the graph that providers are offered.
pub(crate) fn rewrite(model: &mut Model) -> Trace {
    rewrite_for(model, Registry::x86(model.release()))
}

/// The rest of [`basic`]: what the runtime does while and after it leaves every node to the CPU.
pub(crate) fn finish(model: &mut Model, mode: InferenceMode, trace: &mut Trace) {
    finish_for(model, mode, Registry::x86(model.release()), trace);
}

/// Whether [`finish`] may change the model.
pub(crate) fn is_unfinished(model: &Model) -> bool {
    let is_cast = |node: NodeId| model[node].op == Op::Cast;
    let follows_cast = |node| model.input(node, 0).and_then(|x| model[x].producer).is_some_and(is_cast);
    model.all_nodes().any(|node| is_cast(node) && (follows_cast(node) || float16::is_narrowing(model, node)))
        || expandable(model, Registry::x86(model.release())).next().is_some()
}

fn rewrite_for(model: &mut Model, registry: Registry) -> Trace {
    match model.format {
        Format::Onnx => run_steps(model, InferenceMode::Runtime, registry),
        Format::Ort => Trace::default(),
    }
}

pub(super) fn run_steps(model: &mut Model, mode: InferenceMode, registry: Registry) -> Trace {
    let mut trace = Trace::default();
    trace.ignore_present_nodes(model);
    let mut driver = Driver { graphs: model.graphs(), model, mode, registry, trace };
    driver.run(&Pass::EachGraph(qdq::unique_dequantize), 0);
    // Once every pass has had a turn without a change, the rest of the step would change nothing either.
    let mut idle = 0;
    for (step, pass) in (0..MAX_STEPS).flat_map(|step| PASSES.iter().map(move |pass| (step, pass))) {
        idle = if driver.run(pass, step) { 0 } else { idle + 1 };
        if idle == PASSES.len() {
            break;
        }
    }
    driver.trace
}

fn finish_for(model: &mut Model, mode: InferenceMode, registry: Registry, trace: &mut Trace) {
    if model.format == Format::Onnx {
        expand(model, mode, registry);
        trace.ignore_present_nodes(model);
        let mut driver = Driver { graphs: model.graphs(), model, mode, registry, trace: std::mem::take(trace) };
        driver.run(&Pass::Widen, 0);
        driver.run(&Pass::EachGraph(casts::shorten_runs), 0);
        *trace = driver.trace;
    }
}

struct Driver<'m, 'a> {
    model: &'m mut Model<'a>,
    graphs: Vec<GraphId>,
    mode: InferenceMode,
    registry: Registry,
    trace: Trace,
}

impl Driver<'_, '_> {
    /// Returns whether the pass changed anything. Either way, the model is left in order and inferred.
    fn run(&mut self, pass: &Pass, step: usize) -> bool {
        let Self { model, graphs, mode, registry, trace } = self;
        let before = trace.changes();
        match *pass {
            Pass::Rules(rules) => graphs.iter().for_each(|&graph| rules::run(rules, model, graph, *mode, trace)),
            Pass::Fold => fold::run(model, GraphId::MAIN, *mode, *registry, trace),
            Pass::Widen => float16::widen_enclosed(model, registry.architecture, trace),
            Pass::EachGraph(pass) => graphs.iter().rev().for_each(|&graph| pass(model, graph, trace)),
            Pass::MainGraph(pass) => pass(model, GraphId::MAIN, trace),
            Pass::FirstStep(pass) if step == 0 => graphs.iter().for_each(|&graph| pass(model, graph, trace)),
            Pass::ShareConstants if step == 0 && *mode == InferenceMode::Runtime => {
                constants::share(model, GraphId::MAIN, trace);
            }
            Pass::ShareConstants => constants::share_again(model, GraphId::MAIN, trace),
            Pass::FirstStep(_) => {}
        }
        if trace.changes() == before {
            return false;
        }
        trace.credit_new_nodes(model);
        model.settle_all();
        infer::run(model, *mode);
        *graphs = model.graphs();
        true
    }
}
