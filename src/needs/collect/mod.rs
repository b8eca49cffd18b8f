//! Works out a model's [`Needs`] by watching it go through the stages of loading.
//!
//! Up to the basic level zooscan makes the runtime's rewrites itself, so the needs are read off the graph. Beyond
//! that, and as a safety net below it, `predict` says what the optimizers may create.
//!
//! The stages use the kernels of x86-64. An Arm build needs what they need too, for processors without float16
//! arithmetic. Where its float16 kernels make another graph, a copy of the model goes through the stages with them.

mod arm;
mod created_types;
mod support;
#[cfg(test)]
mod tests;
mod type_record;

use rustc_hash::FxHashSet;

use self::type_record::TypeRecord;
use super::predict::{self, Evidence, OpSet};
use super::record::{NeedsBuilder, Text};
use super::{BuildTarget, Kernel, Level, Needs, Origin, Platform};
use crate::catalog::{Domain, Op, Registry, qualified};
use crate::infer::InferenceMode;
use crate::ir::{Format, Model, NodeId, Operator};
use crate::optimize::{self, Trace};

/// Is shown a model after each of its stages. A stage that the target does not need is ignored.
pub(crate) struct NeedsCollector {
    target: BuildTarget,
    needs: NeedsBuilder,
    /// Operators that are needed whatever the optimizers do.
    certain: OpSet,
    evidence: Evidence,
    /// The imports of a model that the runtime takes through the stages.
    opsets: Option<Vec<(Domain, u32)>>,
    types: TypeRecord,
    followed_arm: bool,
}

impl NeedsCollector {
    pub(crate) fn new(target: &BuildTarget) -> Self {
        Self {
            target: *target,
            needs: NeedsBuilder::default(),
            certain: OpSet::default(),
            evidence: Evidence::default(),
            opsets: None,
            types: TypeRecord::new(target),
            followed_arm: false,
        }
    }

    /// Takes the model right after decoding.
    pub(crate) fn written(&mut self, model: &Model) {
        if self.follows(model, Level::None) {
            let imports = model.opsets.iter().filter_map(|(name, opset)| Some((Domain::find(name.0)?, opset)));
            self.opsets = Some(imports.collect());
            // A call needs no kernel, only its body does.
            let calls_excepted = model.all_nodes().filter(|&node| model[node].body.is_none());
            let mut listed = vec![false; model.operators().len()];
            for operator in calls_excepted.map(|node| model[node].operator) {
                if !std::mem::replace(&mut listed[operator.index], true) {
                    self.add(operator, Origin::Written);
                }
            }
            if self.target.serves(Platform::Arm) && arm::may_be_prepared_differently(model) {
                let mut copy = model.clone();
                optimize::prepare_for(&mut copy, Registry::arm(self.target.release));
                self.on_arm(copy);
            }
            return;
        }
        self.needs.add_census(&model.census());
        self.types.add(model);
        for operator in &model.deferred_operators {
            self.add(operator, Origin::SavedOptimization);
            self.types.add_deferred(operator.op, operator.opset);
        }
    }

    /// Takes the model after [`optimize::prepare`], with its [`Model::samples`].
    pub(crate) fn prepared(&mut self, model: &Model, samples: &[NodeId]) {
        if !self.follows(model, Level::None) {
            return;
        }
        let without_kernel = support::without_kernel(model, samples, &self.target);
        let expanded = (!without_kernel.is_empty()).then(|| expanded(model, Registry::x86(self.target.release)));
        let warnings = match expanded.flatten() {
            Some(expanded) => {
                self.unoptimized(&expanded);
                let without_kernel = support::without_kernel(&expanded, &expanded.samples(), &self.target);
                support::warnings(&expanded, &without_kernel, &self.target)
            }
            None => {
                self.unoptimized(model);
                support::warnings(model, &without_kernel, &self.target)
            }
        };
        warnings.into_iter().for_each(|warning| self.needs.warn(warning));
        let may_differ = self.target.serves(Platform::Arm) && !without_kernel.is_empty() && !self.followed_arm;
        if may_differ && arm::may_be_optimized_differently(model, self.target.release) {
            self.on_arm(model.clone());
        }
    }

    /// Takes a prepared copy of the model through the remaining stages, with the kernels of Arm.
    fn on_arm(&mut self, mut model: Model) {
        let registry = Registry::arm(self.target.release);
        self.followed_arm = true;
        self.unoptimized(expanded(&model, registry).as_ref().unwrap_or(&model));
        if self.follows(&model, Level::Basic) {
            let trace = optimize::basic_for(&mut model, registry);
            self.optimized(&model, &trace);
        }
    }

    /// Takes the graph that the runtime executes at level none.
    fn unoptimized(&mut self, model: &Model) {
        self.add_function_bodies(model);
        if support::has_float16(model) {
            self.evidence.saw_float16();
            self.certain.insert(Op::Cast);
            self.add_created(Op::Cast, Origin::InsertedCast);
            self.types.add_inserted_casts();
        }
        self.types.add(model);
        if self.follows(model, Level::Basic) {
            self.evidence.gather(model);
        }
    }

    /// Takes the model after [`optimize::basic`].
    pub(crate) fn optimized(&mut self, model: &Model, trace: &Trace) {
        if !self.follows(model, Level::Basic) {
            return;
        }
        self.add_function_bodies(model);
        // Folding runs a node on its kernel, so one that was created and folded away counts too.
        for &(op, optimizer) in &trace.created {
            self.add_optimized(op, optimizer);
        }
        self.types.add(model);
        self.evidence.gather(model);
    }

    pub(crate) fn finish(mut self) -> Needs {
        for (op, optimizer) in predict::creations(&self.evidence, &self.target) {
            self.add_optimized(op, optimizer);
            if let Some(opset) = self.opset_of_new(op) {
                self.types.add_predicted(op, opset, optimizer);
            }
        }
        self.needs.finish(self.types.finish())
    }

    /// Whether the runtime takes this model through the stage of `level`. An `.ort` file has been through them all.
    fn follows(&self, model: &Model, level: Level) -> bool {
        model.format == Format::Onnx && self.target.level >= level
    }

    /// An inlined call stays in the arena, dead, and still points to the nodes that replaced it.
    fn add_function_bodies(&mut self, model: &Model) {
        let mut seen = FxHashSet::default();
        for call in (0..model.node_limit()).map(|index| &model[NodeId::at(index)]) {
            let mut graphs = Vec::from_iter(call.body);
            while let Some(graph) = graphs.pop() {
                for node in model[graph].nodes().iter().map(|&node| &model[node]).filter(|node| node.alive) {
                    graphs.extend(node.subgraphs());
                    if seen.insert((call.operator.index, node.operator.index)) {
                        let name = qualified(&call.operator.domain.text(), &call.operator.op_type.text());
                        self.add(node.operator, Origin::Function(name.into()));
                    }
                }
            }
        }
    }

    fn add(&mut self, operator: &Operator, origin: Origin) {
        let Operator { op, mut since, mut opset, .. } = *operator;
        if let Some(in_force) = op.domain().and_then(|domain| self.opset(domain)).filter(|&in_force| in_force != opset)
        {
            (since, opset) = (op.schema(in_force).map_or(in_force, |schema| schema.since), in_force);
        }
        let (domain, name): (Text, Text) = match op.domain() {
            Some(domain) => (domain.name().into(), op.name().into()),
            None => (operator.domain.to_string().into(), operator.op_type.to_string().into()),
        };
        // The runtime picks a kernel by the operator's own version, and a kernel's range may end before the opset.
        let outlived =
            Kernel::of(op, since, self.target.release).any(|kernel| kernel.last.is_some_and(|last| last < opset));
        self.certain.insert(op);
        self.types.mention(op);
        self.needs.add(origin, domain, name, if outlived { since } else { opset });
    }

    fn add_optimized(&mut self, op: Op, optimizer: &'static str) {
        if !self.certain.contains(op) {
            self.add_created(op, Origin::Optimizer(optimizer.into()));
        }
    }

    fn add_created(&mut self, op: Op, origin: Origin) {
        if let Some((domain, opset)) = op.domain().zip(self.opset_of_new(op)) {
            self.needs.add(origin, domain.name().into(), op.name().into(), opset);
            self.types.mention(op);
        }
    }

    /// An operator that has no kernel at the model's opset, or in this release, is one that the runtime does not make.
    fn opset_of_new(&self, op: Op) -> Option<u32> {
        self.opset(op.domain()?).filter(|&opset| Kernel::of(op, opset, self.target.release).next().is_some())
    }

    /// For a domain that the model does not import the runtime takes its newest, even if a function imports another.
    fn opset(&self, domain: Domain) -> Option<u32> {
        let imported = self.opsets.as_ref()?.iter().find(|(imported, _)| *imported == domain);
        Some(imported.map_or(self.target.release.newest_opset(domain), |&(_, opset)| opset))
    }
}

/// The model with each node that has no kernel replaced by its operator's body, if there is such a node.
///
/// The runtime does that only after the basic rewrites, hence the copy.
fn expanded<'a>(model: &Model<'a>, registry: Registry) -> Option<Model<'a>> {
    optimize::expandable(model, registry).next()?;
    let mut expanded = model.clone();
    optimize::expand(&mut expanded, InferenceMode::Runtime, registry);
    Some(expanded)
}
