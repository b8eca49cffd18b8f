//! Finds a model's obstacles, for all releases at once, by watching it go through the stages of loading.

use super::findings::Findings;
use super::loading::Loading;
use super::operators::Operators;
use super::scene::Scene;
use super::{bounds, demands, faults, float16, inference, kernels, nodes, structure, table, types, versions, weights};
use crate::catalog::{Architecture, Level, Platform, Release, Releases};
use crate::ir::{Format, Model, NodeId};
use crate::optimize;

/// Is shown a model after each of its stages.
pub(crate) struct LoadCheck {
    level: Level,
    architectures: &'static [Architecture],
    operators: Operators,
    findings: Findings,
    has_checked_types: bool,
}

impl LoadCheck {
    /// For the CPU provider at `level`. Without a platform, a model must load on both.
    pub(crate) fn new(level: Level, platform: Option<Platform>) -> Self {
        let architectures: &[_] = match platform {
            Some(Platform::Amd64) => &[Architecture::X86],
            Some(Platform::Arm) => &[Architecture::Arm],
            None => &[Architecture::X86, Architecture::Arm],
        };
        Self { level, architectures, operators: <_>::default(), findings: <_>::default(), has_checked_types: false }
    }

    /// Takes the model right after decoding. A file in the ORT format may be shown no further.
    pub(crate) fn written(&mut self, model: &Model) {
        if let Some((releases, other)) = &model.other_reading {
            self.has_checked_types = true;
            self.check_apart(model, model, !*releases);
            return self.check_apart(other, model, *releases);
        }
        self.operators.update(model);
        versions::check(model, &mut self.findings);
        if model.format == Format::Onnx {
            structure::check(model, &mut self.findings);
            weights::check(model, &mut self.findings);
        }
        let has_calls = nodes::check(model, &self.operators, &mut self.findings);
        if model.format == Format::Ort {
            self.prepared(model, &model.samples());
        } else if has_calls || self.level == Level::Written {
            // The caller's model will not do: it has its calls inlined in one release's way, or is never prepared.
            self.prepare_copy(model.clone());
        }
    }

    fn prepare_copy(&mut self, mut copy: Model) {
        copy.load_with(Release::NEWEST);
        optimize::prepare(&mut copy);
        self.prepared(&copy, &copy.samples());
    }

    /// Checks one `reading` of `model`, for the releases that read it so.
    fn check_apart<'a>(&mut self, reading: &Model<'a>, model: &Model<'a>, releases: Releases) {
        let mut check = Self { architectures: self.architectures, ..Self::new(self.level, None) };
        let mut copy = reading.clone();
        copy.other_reading = None;
        copy.remarks.side_file_bytes.clone_from(&model.remarks.side_file_bytes);
        copy.remarks.returning_paths.clone_from(&model.remarks.returning_paths);
        check.written(&copy);
        check.prepare_copy(copy);
        self.findings.adopt(check.finish(), releases);
    }

    /// Takes the model once its functions are inlined and its types inferred, with its [`Model::samples`].
    pub(crate) fn prepared(&mut self, model: &Model, samples: &[NodeId]) {
        if std::mem::replace(&mut self.has_checked_types, true) {
            return;
        }
        let Self { level, architectures, ref mut operators, ref mut findings, .. } = *self;
        operators.update(model);
        types::check(model, samples, operators, findings);
        if model.format == Format::Onnx {
            inference::check(model, findings);
        }
        kernels::check(model, samples, operators, (level, architectures), findings);
        let scene = Scene::new(model, architectures);
        table::apply(demands::ROWS, &scene, level, findings);
        if model.format == Format::Onnx {
            bounds::check(&scene, level, findings);
            table::apply(faults::ROWS, &scene, level, findings);
            if level == Level::All {
                float16::check_defaulted_inputs(&scene, findings);
            }
        }
    }

    /// Takes the model after the BASIC rewrites. They are one release's, but all releases try to fold the same nodes.
    pub(crate) fn optimized(&mut self, model: &Model) {
        if self.level >= Level::Basic && model.format == Format::Onnx {
            faults::check_folding(model, &mut self.findings);
        }
    }

    pub(crate) fn finish(self) -> Loading {
        self.findings.finish()
    }
}
