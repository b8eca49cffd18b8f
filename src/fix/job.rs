//! From files to files: reads each model, takes it through the steps, and writes them all or none.

use std::path::{Path, PathBuf};

use super::report::Fixed;
use super::standing::Judge;
use super::steps::{Finished, Steps, has_dynamic_input};
use crate::catalog::Release;
use crate::config::{Config, Coverage};
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Inputs, Scratch, WriteError};
use crate::ir::{Binding, ElemType, Model, Sizes, ValueId};
use crate::model;
use crate::needs::BuildTarget;
use crate::provider::{ProviderChoice, ProviderSet, Verdict};
use crate::runtime::Runtime;
use crate::write::{Original, Retype, SpliceError, Splicer, beside, edited_graph, encode_type, without_declared_sizes};

/// How far an output may move, as a share of its largest element. With float16 anywhere, and for approximations, more.
const TOLERANCE: f64 = 1e-3;
const COARSE_TOLERANCE: f64 = 1e-2;

/// What is asked for all models.
#[derive(Default)]
pub(crate) struct Job {
    /// None at all if it is empty.
    pub providers: Vec<String>,
    /// Set if the model is to be lowered to it.
    pub release: Option<Release>,
    pub sizes: Sizes,
    pub approximates: bool,
    /// Its release is set from [`Self::release`].
    pub build: BuildTarget,
    /// The shipped build.
    pub config: Option<Config>,
    pub runtime: Option<Runtime>,
}

impl From<SpliceError> for Error {
    fn from(error: SpliceError) -> Self {
        match error {
            SpliceError::Load(error) => error.into(),
            other => other.kind().says(other),
        }
    }
}

impl Job {
    /// Fixes each model, and puts it into `batch` under the name beside it. Without a batch nothing is written.
    pub(crate) fn run(&self, models: &[(PathBuf, PathBuf)], batch: Option<Batch>) -> Result<Vec<Fixed>, Error> {
        let release = self.release.unwrap_or(Release::NEWEST);
        let choice = ProviderChoice { providers: self.providers.clone(), releases: vec![release], ..<_>::default() };
        let providers = (!self.providers.is_empty()).then(|| ProviderSet::new(&choice)).transpose()?;
        let targets = Vec::from_iter(0..providers.as_ref().map_or(0, |set| set.targets().len()));
        let coverage = self.config.as_ref().map(|config| Coverage::new(config, release));
        let build =
            BuildTarget { release, types: self.config.as_ref().is_some_and(Config::restricts_types), ..self.build };
        let judge =
            Judge { providers: providers.as_ref().map(|set| (set, &*targets)), build, coverage: coverage.as_ref() };
        let steps =
            Steps { judge, sizes: &self.sizes, lowers: self.release.is_some(), approximates: self.approximates };

        let (mut reports, mut bound, mut were_fixed) = (Vec::new(), Binding::default(), true);
        for (path, name) in models {
            reports.push(with_source(path, |decoded, original| {
                let mut finished = steps.take(decoded, original)?;
                were_fixed &= !has_dynamic_input(decoded);
                bound.dims.append(&mut finished.binding.dims);
                bound.inputs.append(&mut finished.binding.inputs);
                if models.len() == 1 {
                    self.check_names(&bound, were_fixed)?;
                }
                self.deliver(finished, decoded, original, batch.as_ref().map(|batch| (batch, &**name)))
            })?);
        }
        let idle = self.check_names(&bound, were_fixed)?;
        reports.iter_mut().take(1).for_each(|report| report.warnings.extend(idle.clone()));
        batch.map_or(Ok(()), Batch::commit)?;
        Ok(reports)
    }

    /// A name that binds nothing is most likely a slip. But a fixed model has lost the names of its sizes, and no size is
    /// left that another name could have meant, so there it only gets a warning.
    fn check_names(&self, bound: &Binding, were_fixed: bool) -> Result<Option<String>, Error> {
        let idle = self.sizes.dims.keys().find(|name| were_fixed && !bound.dims.contains(*name));
        let dims = if were_fixed { self.sizes.dims.keys().cloned().collect() } else { bound.dims.clone() };
        self.sizes.check_used(&Binding { dims, inputs: bound.inputs.clone() })?;
        Ok(idle.map(|name| format!("every size is fixed already, and none is named \"{name}\"")))
    }

    fn deliver<'a>(
        &self,
        finished: Finished<'a>,
        decoded: &Model<'a>,
        original: &Original<'a>,
        place: Option<(&Batch, &Path)>,
    ) -> Result<Fixed, Error> {
        let (path, mut report) = (&original.file.path, finished.report.clone());
        report.path = Some(path.clone());
        report.warnings.extend(decoded.warnings().iter().map(ToString::to_string));
        if original.has_training_info {
            report.warnings.push("the training information may not hold for the new graph, and is left out".to_owned());
        }
        if let Some(runtime) = &self.runtime {
            report.largest_difference = Some(compare(runtime, &finished, decoded, original)?);
        }
        if let Some((batch, name)) = place {
            let side_files = decoded.external_files.iter().filter_map(|location| beside(path, &location.text()));
            batch.inputs().extend(side_files.chain([path.clone()]));
            report.side_file = write(&finished, decoded, original, batch, name)?.map(|name| batch.folder().join(name));
            report.out = Some(batch.folder().join(name));
        }
        original.file.verify()?;
        Ok(report)
    }
}

/// For each of these targets alone, the verdict that `fix` would give the model with these sizes, if it would help.
pub(crate) fn foresee(
    path: &Path,
    sizes: &Sizes,
    providers: &ProviderSet,
    targets: &[usize],
) -> Result<Vec<Option<Verdict>>, Error> {
    with_source(path, |decoded, original| {
        let foresee = |target: &usize| {
            let build = BuildTarget { release: providers.targets()[*target].ort_version, ..BuildTarget::default() };
            let judge = Judge { providers: Some((providers, std::slice::from_ref(target))), build, coverage: None };
            Steps { judge, sizes, lowers: true, approximates: false }.foresee(decoded, original)
        };
        targets.iter().map(foresee).collect()
    })
}

/// Runs `work` on the model at `path`. An error names the file.
fn with_source<T>(
    path: &Path,
    work: impl for<'a> FnOnce(&Model<'a>, &Original<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    let done =
        model::read_skeleton(path, |file, skeleton, model| work(&model, &Original::index(file, skeleton, &model)));
    let is_ort =
        || ErrorKind::InvalidOption.says("the ORT format cannot be fixed; fix the .onnx file that it was made from");
    done.and_then(|done| done.ok_or_else(is_ort)).map_err(|error| error.about(path))
}

/// Adds the new model to `batch`, and returns the name of its side file if it has one.
fn write<'a>(
    finished: &Finished<'a>,
    decoded: &Model<'a>,
    original: &Original<'a>,
    batch: &Batch,
    name: &Path,
) -> Result<Option<PathBuf>, SpliceError> {
    let model = &finished.judged.draft.model;
    let retype: Retype = &|value, declared| match value {
        Some(value) if model[value].ty == decoded[value].ty => None,
        Some(value) => encode_type(model, model[value].ty).or_else(|| without_declared_sizes(declared)),
        None => finished.was_stale.then(|| without_declared_sizes(declared))?,
    };
    let mut splicer = Splicer::new(model, original, Some(retype), batch, name);
    let graph = edited_graph(&mut splicer, decoded)?;
    splicer.write(graph)
}

/// The largest difference between the outputs of the two models, unless it is too large.
fn compare<'a>(
    runtime: &Runtime,
    finished: &Finished<'a>,
    decoded: &Model<'a>,
    original: &Original<'a>,
) -> Result<f64, Error> {
    let parent = std::env::temp_dir();
    let scratch = Scratch::within(&parent).map_err(WriteError::at(&parent))?;
    let copy = scratch.path().join("fixed.onnx");
    let (batch, name) = Batch::for_file(&copy, Inputs::default())?;
    write(finished, decoded, original, &batch, name)?;
    batch.commit()?;
    let derived = finished.judged.derived();
    let is_half = |index| derived.elem(ValueId::at(index)) == Some(ElemType::Float16);
    let is_coarse = finished.report.changes.iter().any(|it| it.approximate) || (0..derived.value_limit()).any(is_half);
    Ok(runtime.compare(&original.file.path, &copy, if is_coarse { COARSE_TOLERANCE } else { TOLERANCE })?)
}
