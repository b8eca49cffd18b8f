//! One model, from its file to its record: map, decode, infer, optimise, place.

use std::path::Path;

use bumpalo::Bump;

use super::digest::Digest;
use super::discover::ModelPath;
use super::error::Cause;
use super::record::Port;
use super::{Analysis, Options, Settings, structure};
use crate::config::{self, Needs, Survey};
use crate::infer::{self, Knowledge};
use crate::ir::{Binding, Format, GraphId, Model, Role, SizeError, ValueId};
use crate::load::{self, LoadError};
use crate::optimize;
use crate::provider::{IfFixed, Judge};
use crate::runtime::{self, Runtime};

/// Why one model has no analysis.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Size(#[from] SizeError),
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    #[error("{0}")]
    Other(String),
}

impl Failure {
    pub(super) fn misfit_input(self) -> Option<String> {
        if let Self::Size(SizeError::Misfit { input, .. }) = self { Some(input) } else { None }
    }
}

/// What every model of a scan is analysed with.
pub(crate) struct Analyser {
    pub(super) settings: Settings,
    judge: Judge,
    pub(super) runtime: Option<Runtime>,
}

impl Analyser {
    pub(crate) fn new(options: &Options, judge: Judge, runtime: Option<Runtime>) -> Self {
        let settings = Settings {
            ort_versions: options.selection.sorted_releases(),
            rules: options.selection.rules,
            skip_optimize: options.skip_optimize,
            sizes: options.sizes.clone(),
            level: options.level,
            target_platform: options.platform,
            type_reduction: options.types,
            runtime: runtime.is_some(),
            targets: judge.targets().to_vec(),
            profiles: Digest(judge.fingerprint()),
        };
        Self { settings, judge, runtime }
    }

    pub(super) fn analyse(&self, file: &ModelPath) -> Result<Analysis, Failure> {
        let mut analysis = with_model(&file.path, |model| self.analyse_model(model, |_| {}))?;
        match (&self.runtime, analysis.format) {
            (Some(runtime), Format::Onnx) => analysis.needs = self.converted_needs(runtime, file)?,
            (None, Format::Onnx) if self.settings.type_reduction => {
                return Err(Failure::Other(Cause::TypesNeedRuntime("this file".to_owned()).to_string()));
            }
            _ => {}
        }
        analysis.kernels = analysis.needs.kernels(self.settings.release()).len();
        Ok(analysis)
    }

    /// Takes a freshly decoded model through the stages, and tells `done` of each as it ends.
    pub(crate) fn analyse_model(
        &self,
        mut model: Model,
        mut done: impl FnMut(&'static str),
    ) -> Result<Analysis, Failure> {
        const SURVEY: &str = "predict kernels";
        let (settings, build) = (&self.settings, self.settings.build());
        let mut analysis = as_written(&model);
        done("describe");

        // A build must load the file as it is, so where the verdicts are for another graph, the needs go their own way.
        let apart =
            (settings.skip_optimize || !settings.sizes.is_empty()).then(|| config::needs_of(model.clone(), &build));
        let mut survey = Survey::new(&build);
        survey.written(&model);
        done(SURVEY);
        analysis.bound = model.bind(&settings.sizes)?;

        analysis.assessments = if settings.skip_optimize {
            infer::run(&mut model, Knowledge::Full);
            done("infer");
            self.judge.assess(&model, IfFixed::IgnoreShapes)
        } else {
            optimize::prepare(&mut model);
            done("inline and infer");
            survey.prepared(&model);
            done(SURVEY);
            let trace = optimize::basic(&mut model);
            done("optimise");
            survey.optimized(&model, &trace);
            done(SURVEY);
            let fixed = optimize::with_fixed_inputs(&model);
            done("optimise with fixed inputs");
            self.judge.assess(&model, IfFixed::Optimised(fixed.as_ref()))
        };
        done("place");
        analysis.needs = apart.unwrap_or_else(|| survey.finish());
        done(SURVEY);
        analysis.warnings = model.warnings().to_vec();
        Ok(analysis)
    }

    /// The exact needs, read from what the real runtime makes of the model.
    fn converted_needs(&self, runtime: &Runtime, file: &ModelPath) -> Result<Needs, Failure> {
        let build = self.settings.build();
        let converted = runtime.convert(&file.path, Path::new(&file.name), build.level, build.platform)?;
        with_model(converted.path(), |model| Ok(config::needs_of(model, &build)))
    }
}

/// A file that changed while `work` read it voids the result, and explains any error.
fn with_model<T>(path: &Path, work: impl FnOnce(Model) -> Result<T, Failure>) -> Result<T, Failure> {
    let file = load::open(path)?;
    let result = load::decode(&file, &Bump::new()).map_err(Failure::from).and_then(work);
    file.verify()?;
    result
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
