//! The order of the stages, which is the runtime's when it loads a model. No other place spells it out.

use crate::catalog::{Release, Releases};
use crate::infer::{self, InferenceMode};
use crate::ir::{Binding, Format, Model, SizeError, Sizes};
use crate::loadable::LoadCheck;
use crate::needs::{BuildTarget, Level, Needs, NeedsCollector};
use crate::optimize::{self, Trace};
use crate::provider::{IfFixed, Rules};

/// The name under which the benchmark sums up the collector's time.
pub(super) const PREDICT: &str = "predict kernels";
const CHECK_LOADING: &str = "check loading";

/// How far a model is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Decoded,
    /// The graph as written, with every shape that can be worked out. No later stage passes through this one.
    Inferred,
    /// Functions are inlined, and shapes known as far as the runtime knows them.
    Prepared,
    /// After the BASIC rewrites.
    Optimised,
    /// The same, beside a copy that is optimised again with its input shapes fixed.
    Fixed,
    /// As providers are offered it: after the BASIC rewrites, but before nodes without a CPU kernel are inlined.
    Offered,
    /// The same, beside a copy that is rewritten again with its input shapes fixed.
    OfferedAndFixed,
}

impl Stage {
    /// What verdicts need, as is and if fixed. The checker judges the graph that the CPU provider ends up with.
    pub(super) fn for_verdicts(skip_optimize: bool, rules: Rules) -> Self {
        match rules {
            _ if skip_optimize => Self::Inferred,
            Rules::Provider => Self::OfferedAndFixed,
            Rules::Checker => Self::Fixed,
        }
    }
}

/// A model that has reached its stage.
pub(crate) struct Staged<'a> {
    pub(crate) model: Model<'a>,
    stage: Stage,
    /// From [`Stage::Optimised`] on.
    pub(super) trace: Option<Trace>,
    /// At the stages that have such a copy, unless the inputs are fixed already.
    fixed: Option<Model<'a>>,
}

impl<'a> Staged<'a> {
    pub(crate) fn if_fixed(&self) -> IfFixed<'_, 'a> {
        if matches!(self.stage, Stage::Fixed | Stage::OfferedAndFixed) {
            IfFixed::Optimised(self.fixed.as_ref())
        } else {
            IfFixed::IgnoreShapes
        }
    }
}

/// Watches a model go through the stages, to learn what a build needs for it and which releases load it.
pub(crate) struct Watcher {
    needs: NeedsCollector,
    loading: LoadCheck,
    format: Format,
}

impl Watcher {
    pub(super) fn new(target: &BuildTarget, format: Format) -> Self {
        Self { needs: NeedsCollector::new(target), loading: LoadCheck::new(target.level, target.platform), format }
    }

    pub(super) fn finish(self) -> Needs {
        let mut needs = self.needs.finish();
        needs.loading = Some(self.loading.finish());
        needs.is_for_full_build = self.format == Format::Onnx;
        needs
    }
}

/// Takes a freshly decoded model to `stage`. `watcher` sees it on the way, and `done` is told of each step as it ends.
pub(crate) fn advance<'a>(
    mut model: Model<'a>,
    stage: Stage,
    mut watcher: Option<&mut Watcher>,
    mut done: impl FnMut(&'static str),
) -> Staged<'a> {
    let is_watched = watcher.is_some();
    let mut after = |step, show: &dyn Fn(&mut NeedsCollector), check: &dyn Fn(&mut LoadCheck)| {
        done(step);
        if let Some(Watcher { needs, loading, .. }) = watcher.as_deref_mut() {
            show(needs);
            done(PREDICT);
            check(loading);
            done(CHECK_LOADING);
        }
    };
    if stage == Stage::Inferred {
        infer_as_written(&mut model);
    }
    after("describe", &|needs| needs.written(&model), &|loading| loading.written(&model));
    if stage >= Stage::Prepared {
        optimize::prepare(&mut model);
        let samples = if is_watched { model.samples() } else { Vec::new() };
        after("inline and infer", &|needs| needs.prepared(&model, &samples), &|loading| {
            loading.prepared(&model, &samples)
        });
    }
    let optimise = if stage >= Stage::Offered { optimize::rewrite } else { optimize::basic };
    let trace = (stage >= Stage::Optimised).then(|| optimise(&mut model));
    if let Some(trace) = &trace {
        // A build serves the graph that the CPU provider ends up with.
        let finished = (stage >= Stage::Offered && is_watched && optimize::is_unfinished(&model)).then(|| {
            let (mut model, mut trace) = (model.clone(), trace.clone());
            optimize::finish(&mut model, InferenceMode::Runtime, &mut trace);
            (model, trace)
        });
        let (model, trace) = finished.as_ref().map_or((&model, trace), |(model, trace)| (model, trace));
        after("optimise", &|needs| needs.optimized(model, trace), &|loading| loading.optimized(model));
    }
    let fixed = match stage {
        Stage::Fixed => optimize::with_fixed_inputs(&model),
        Stage::OfferedAndFixed => optimize::rewritten_with_fixed_inputs(&model),
        _ => None,
    };
    done("optimise with fixed inputs");
    Staged { model, stage, trace, fixed }
}

/// The step to [`Stage::Inferred`], for a caller that gives values their types and takes it again.
pub(crate) fn infer_as_written(model: &mut Model) {
    infer::run(model, InferenceMode::Full);
}

/// The needs of a freshly decoded model of either format, which is taken no further than they depend on.
pub(crate) fn needs_of(mut model: Model, target: &BuildTarget) -> Needs {
    let stage = match (model.format, target.level) {
        (Format::Onnx, Level::Written) if target.types => Stage::Inferred,
        (Format::Ort, _) | (_, Level::Written) => Stage::Decoded,
        (_, Level::None) => Stage::Prepared,
        (_, Level::Basic | Level::Extended | Level::All) => Stage::Optimised,
    };
    model.load_with(target.release);
    let mut watcher = Watcher::new(target, model.format);
    advance(model, stage, Some(&mut watcher), |_| {});
    watcher.finish()
}

/// Takes a freshly decoded model through `trip` for `first`, and again for each group of `releases` that would give it
/// another graph. `trip` returns the releases that it has dealt with.
pub(super) fn for_each_group<'a>(
    model: Model<'a>,
    (first, releases): (Release, Releases),
    mut trip: impl FnMut(Model<'a>, Releases) -> Releases,
) {
    let (mut next, mut left, mut model) = (Some(first), releases, Some(model));
    while let Some(release) = next {
        let is_last = left == release.into();
        let Some(mut copy) = (if is_last { model.take() } else { model.clone() }) else { break };
        copy.load_with(release);
        // No stage then searches for what only the other releases would do.
        copy.is_loaded_by(left | release.into());
        left = left - trip(copy, left) - release.into();
        next = left.newest();
    }
}

/// Gives a freshly decoded model the sizes that a verdict is to be for, unless it cannot run with them.
pub(super) fn give_sizes(model: &mut Model, sizes: &Sizes) -> Result<Binding, SizeError> {
    if model.binding(sizes).is_empty() {
        return Ok(Binding::default());
    }
    let without_sizes = model.clone();
    let bound = model.bind(sizes)?;
    let first = infer::new_contradictions(without_sizes, model.clone()).into_iter().next();
    first.map_or(Ok(bound), |(_, fault)| Err(SizeError::Contradicted(fault)))
}
