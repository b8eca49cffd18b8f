//! The order of the stages, which is the runtime's when it loads a model. No other place spells it out.

use crate::infer::{self, InferenceMode};
use crate::ir::{Binding, Format, Model, SizeError, Sizes};
use crate::needs::{BuildTarget, Level, Needs, NeedsCollector};
use crate::optimize::{self, Trace};
use crate::provider::IfFixed;

/// The name under which the benchmark sums up the collector's time.
pub(super) const PREDICT: &str = "predict kernels";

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
}

impl Stage {
    /// What verdicts need, as is and if fixed.
    pub(super) fn for_verdicts(skip_optimize: bool) -> Self {
        if skip_optimize { Self::Inferred } else { Self::Fixed }
    }
}

/// A model that has reached its stage.
pub(crate) struct Staged<'a> {
    pub(crate) model: Model<'a>,
    stage: Stage,
    /// From [`Stage::Optimised`] on.
    pub(super) trace: Option<Trace>,
    /// At [`Stage::Fixed`], unless the inputs are fixed already.
    fixed: Option<Model<'a>>,
}

impl<'a> Staged<'a> {
    pub(crate) fn if_fixed(&self) -> IfFixed<'_, 'a> {
        if self.stage == Stage::Fixed { IfFixed::Optimised(self.fixed.as_ref()) } else { IfFixed::IgnoreShapes }
    }
}

/// Takes a freshly decoded model to `stage`. `needs` sees it on the way, and `done` is told of each step as it ends.
pub(crate) fn advance<'a>(
    mut model: Model<'a>,
    stage: Stage,
    mut needs: Option<&mut NeedsCollector>,
    mut done: impl FnMut(&'static str),
) -> Staged<'a> {
    let mut after = |step, show: &dyn Fn(&mut NeedsCollector)| {
        done(step);
        needs.as_deref_mut().map(show);
        done(PREDICT);
    };
    if stage == Stage::Inferred {
        infer_as_written(&mut model);
    }
    after("describe", &|needs| needs.written(&model));
    if stage >= Stage::Prepared {
        optimize::prepare(&mut model);
        after("inline and infer", &|needs| needs.prepared(&model));
    }
    let trace = (stage >= Stage::Optimised).then(|| optimize::basic(&mut model));
    if let Some(trace) = &trace {
        after("optimise", &|needs| needs.optimized(&model, trace));
    }
    let fixed = (stage == Stage::Fixed).then(|| optimize::with_fixed_inputs(&model)).flatten();
    done("optimise with fixed inputs");
    Staged { model, stage, trace, fixed }
}

/// The step to [`Stage::Inferred`], for a caller that gives values their types and takes it again.
pub(crate) fn infer_as_written(model: &mut Model) {
    infer::run(model, InferenceMode::Full);
}

/// The needs of a freshly decoded model of either format, which is taken no further than they depend on.
pub(crate) fn needs_of(model: Model, target: &BuildTarget) -> Needs {
    let stage = match (model.format, target.level) {
        (Format::Onnx, Level::Written) if target.types => Stage::Inferred,
        (Format::Ort, _) | (_, Level::Written) => Stage::Decoded,
        (_, Level::None) => Stage::Prepared,
        (_, Level::Basic | Level::Extended | Level::All) => Stage::Optimised,
    };
    let mut needs = NeedsCollector::new(target);
    advance(model, stage, Some(&mut needs), |_| {});
    needs.finish()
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
