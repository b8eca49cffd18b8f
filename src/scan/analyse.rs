//! One model, from its file to its record: map, decode, infer, optimise, place.

use std::fmt::Display;

use super::Options;
use super::discover::ModelPath;
use super::error::Cause;
use crate::digest::Digest;
use crate::infer::{self, InferenceMode};
use crate::ir::{Binding, Format, GraphId, Model, Role, SizeError, ValueId};
use crate::model::{self, Analysis, Converter, Port, Settings, structure};
use crate::needs::{Needs, NeedsCollector};
use crate::optimize;
use crate::provider::{Assessment, IfFixed, ProviderSet};

const SURVEY: &str = "predict kernels";

/// Why one model has no analysis, and what is known of it all the same.
#[derive(Default)]
pub(super) struct Failure {
    pub(super) cause: String,
    pub(super) misfit_input: Option<String>,
    pub(super) bound: Binding,
    /// Set if only the given sizes are at fault.
    pub(super) needs: Option<Needs>,
}

impl Failure {
    pub(super) fn new(cause: impl Display) -> Box<Self> {
        Box::new(Self { cause: cause.to_string(), ..Self::default() })
    }

    fn of_sizes(error: SizeError, Analysis { needs, bound, .. }: Analysis) -> Box<Self> {
        let cause = error.to_string();
        let misfit_input = if let SizeError::Misfit { input, .. } = error { Some(input) } else { None };
        Box::new(Self { cause, misfit_input, bound, needs: Some(needs) })
    }
}

/// What every model of a scan is analysed with.
pub(crate) struct Analyser {
    pub(super) settings: Settings,
    judge: ProviderSet,
    pub(super) converter: Option<Converter>,
}

impl Analyser {
    pub(crate) fn new(options: &Options, judge: ProviderSet, converter: Option<Converter>) -> Self {
        let runtime = converter.as_ref().map(Converter::runtime);
        let settings = Settings {
            ort_versions: options.selection.sorted_releases(),
            rules: options.selection.rules,
            skip_optimize: options.skip_optimize,
            sizes: options.sizes.clone(),
            level: options.level,
            target_platform: options.platform,
            type_reduction: options.types,
            checks_types: options.checks_types,
            runtime: runtime.is_some(),
            runtime_release: runtime.map(|runtime| runtime.release()),
            save_ort: converter.as_ref().is_some_and(Converter::saves),
            targets: judge.targets().to_vec(),
            profiles: Digest(judge.fingerprint()),
        };
        Self { settings, judge, converter }
    }

    pub(super) fn analyse(&self, file: &ModelPath) -> Result<Analysis, Box<Failure>> {
        let (mut analysis, mut misfit) =
            model::read(&file.path, |model| self.stages(model, |_| {})).map_err(Failure::new)?;
        let bound = analysis.bound.clone();
        let failure = |cause: &dyn Display| Box::new(Failure { bound: bound.clone(), ..*Failure::new(cause) });
        match (&self.converter, analysis.format) {
            (Some(converter), Format::Onnx) => {
                let conversion = converter.convert(file, &self.settings.surveyed(), self.settings.serves());
                let conversion = conversion.map_err(|error| failure(&error))?;
                analysis.needs = conversion.needs;
                // The saved file is the one that ships, and its fused nodes are not those that a provider was offered.
                if let Some(saved) = conversion.saved.filter(|_| misfit.is_none()) {
                    let shipped = model::read(saved.path(), |model| self.stages(model, |_| {}));
                    (Analysis { assessments: analysis.assessments, .. }, misfit) =
                        shipped.map_err(|error| failure(&error))?;
                }
            }
            (None, Format::Onnx) if self.settings.type_reduction => {
                return Err(failure(&Cause::TypesNeedRuntime("this file".to_owned())));
            }
            _ => {}
        }
        if let Some(error) = misfit {
            return Err(Failure::of_sizes(error, analysis));
        }
        analysis.kernels = analysis.needs.kernels(self.settings.release()).len();
        Ok(analysis)
    }

    /// Takes a freshly decoded model through the stages, and tells `done` of each as it ends.
    #[cfg(feature = "internals")]
    pub(crate) fn analyse_model(&self, model: Model, done: impl FnMut(&'static str)) -> Result<Analysis, SizeError> {
        let (analysis, misfit) = self.stages(model, done);
        misfit.map_or(Ok(analysis), Err)
    }

    /// A model that cannot take the given sizes gets no assessments, but all the rest.
    fn stages(&self, mut model: Model, mut done: impl FnMut(&'static str)) -> (Analysis, Option<SizeError>) {
        let (settings, build) = (&self.settings, self.settings.surveyed());
        let mut analysis = as_written(&model);
        analysis.bound = model.binding(&settings.sizes);
        done("describe");

        // A build must load the file as it is, so where the verdicts are for another graph, a copy gives the needs.
        let apart = (settings.skip_optimize || !analysis.bound.is_empty())
            .then(|| crate::needs::needs_of(model.clone(), &build));
        let mut survey = NeedsCollector::new(&build);
        survey.written(&model);
        done(SURVEY);
        let misfit = model::give_sizes(&mut model, &settings.sizes).err();
        if misfit.is_none() {
            analysis.assessments = self.assess(&mut model, &mut survey, &mut done);
        }
        analysis.needs = apart.unwrap_or_else(|| survey.finish());
        done(SURVEY);
        analysis.warnings = model.warnings().to_vec();
        (analysis, misfit)
    }

    fn assess(
        &self,
        model: &mut Model,
        survey: &mut NeedsCollector,
        mut done: impl FnMut(&'static str),
    ) -> Vec<Assessment> {
        let assessments = if self.settings.skip_optimize {
            infer::run(model, InferenceMode::Full);
            done("infer");
            self.judge.assess(model, IfFixed::IgnoreShapes)
        } else {
            optimize::prepare(model);
            done("inline and infer");
            survey.prepared(model);
            done(SURVEY);
            let trace = optimize::basic(model);
            done("optimise");
            survey.optimized(model, &trace);
            done(SURVEY);
            let fixed = optimize::with_fixed_inputs(model);
            done("optimise with fixed inputs");
            self.judge.assess(model, IfFixed::Optimised(fixed.as_ref()))
        };
        done("place");
        assessments
    }
}

/// The part of an analysis that a freshly decoded model gives.
fn as_written(model: &Model) -> Analysis {
    let port =
        |&value: &ValueId| Port { name: model[value].name.text().into_owned(), ty: model.type_text(model[value].ty) };
    let main = &model[GraphId::MAIN];
    let operators = model.census();
    Analysis {
        format: model.format,
        producer: format!("{} {}", model.producer[0].text(), model.producer[1].text()).trim().to_owned(),
        ir_version: model.ir_version,
        opsets: model.opsets.iter().map(|(domain, version)| (domain.text().into_owned(), version)).collect(),
        structure: structure::digest(model),
        attributes: Some(structure::attributes::digest(model)),
        nodes: operators.iter().map(|entry| entry.nodes).sum(),
        inputs: main.inputs.iter().filter(|&&input| model[input].role == Role::Input).map(port).collect(),
        outputs: main.outputs().iter().map(port).collect(),
        operators,
        needs: Needs::default(),
        kernels: 0,
        assessments: Vec::new(),
        side_files: model.external_files.iter().map(|name| name.text().into_owned()).collect(),
        bound: Binding::default(),
        warnings: Vec::new(),
    }
}
