//! A scan that is ready to start: its options are checked, its profiles compiled and its files listed.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::analyse::{Analyser, Failure};
use super::discover::ModelPath;
use super::error::{Cause, Error};
use super::stamp::Stamp;
use super::{Options, workers};
use crate::catalog::kernels;
use crate::digest::Digest;
use crate::files::{Batch, Inputs};
use crate::model::{Analysis, Converter, Settings};
use crate::provider::ProviderSet;
use crate::run::{Fingerprint, Header, ModelRecord, Part, Run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Tells apart builds that have one version number, and survives a reinstallation.
const SOURCE_DIGEST: &str = env!("ZOOSCAN_SOURCE_DIGEST");

pub(crate) struct Plan {
    analyser: Analyser,
    files: Vec<ModelPath>,
    /// The profiles and the runtime library that it reads.
    other_inputs: Vec<PathBuf>,
    shard: Option<Part>,
    label: Option<String>,
    began: Instant,
    started: jiff::Timestamp,
    jobs: Option<NonZeroUsize>,
    /// What the user should know before the scan starts.
    pub(crate) warnings: Vec<String>,
}

/// What carrying out a plan gives.
pub(crate) struct Scanned {
    pub(crate) run: Run,
    /// How many results were recalled.
    pub(crate) reused: usize,
    /// The files of `--save-ort`, which are not in their places yet.
    pub(crate) saved: Option<Batch>,
    pub(crate) side_files: Vec<PathBuf>,
}

impl Plan {
    pub(crate) fn new(options: &Options) -> Result<Self, Error> {
        let (began, started) = (Instant::now(), jiff::Timestamp::now());
        let (found, judge) = crate::threads::both(
            options.one_thread(),
            || options.search.find(),
            || ProviderSet::new(&options.selection),
        );
        let (mut judge, mut found) = (judge.map_err(Error::new)?, found.map_err(Error::new)?);
        if options.types && options.runtime.is_none() {
            check_all_converted(&found.files)?;
        }
        let open = |runtime| Converter::open(runtime, &options.selection.releases, &options.search, &found.files);
        let mut converter = options.runtime.as_ref().map(open).transpose().map_err(Error::new)?;
        let mut options = options.clone();
        if let Some(converter) = converter.as_ref().filter(|_| options.selection.releases.is_empty()) {
            options.selection.releases.push(converter.runtime().release());
            judge = ProviderSet::new(&options.selection).map_err(Error::new)?;
        }
        let mut shard = None;
        if let Some(wanted) = options.shard {
            let contents = Fingerprint::of(&found.files, options.jobs).map_err(Error::new)?;
            let others = found.files.iter().filter(|file| !wanted.has(file));
            if let Some(converter) = &mut converter {
                converter.leave_to_others(others.map(|file| file.name.as_str()));
            }
            shard = Some(Part { contents: Some(contents), ..wanted.select(&mut found.files) });
        }
        let library = converter.as_ref().map(|converter| converter.runtime().library().to_owned());
        let other_inputs = options.selection.providers.iter().map(PathBuf::from).chain(library).collect();
        let (analyser, label) = (Analyser::new(&options, judge, converter), options.label.clone());
        let mut warnings = found.warnings();
        warnings.extend(kernels::caveat(analyser.settings.release()));
        Ok(Self {
            analyser,
            files: found.files,
            other_inputs,
            shard,
            label,
            began,
            started,
            jobs: options.jobs,
            warnings,
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.analyser.settings
    }

    /// The names of the files to analyse.
    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// The files that the scan reads, but for side files, which only it can tell.
    pub(crate) fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::of(&self.other_inputs);
        self.files.iter().for_each(|file| inputs.add_sized(&file.path, file.bytes()));
        inputs
    }

    /// Covers all that a result depends on besides its file: the settings, the runtime, and the analysis itself.
    pub(crate) fn options_digest(&self) -> Digest {
        let runtime = self.analyser.converter.as_ref().and_then(|converter| Stamp::of(converter.runtime().library()));
        let analysis = format!("{VERSION} {SOURCE_DIGEST} {:?}", self.settings());
        Digest::of(analysis.as_bytes()).number(runtime.map_or(0, |library| library.digest.0))
    }

    /// Analyses each file for which `recall` has no result, and calls `tick` for each that is done.
    pub(crate) fn run(
        self,
        recall: impl Fn(&ModelPath) -> Option<Arc<Analysis>> + Sync,
        mut tick: impl FnMut(),
    ) -> Result<Scanned, Error> {
        let work = |file: &ModelPath| {
            let recalled = recall(file);
            let is_reused = recalled.is_some();
            Ok((record(file, recalled.map_or_else(|| self.analyser.analyse(file).map(Arc::new), Ok)), is_reused))
        };
        let mut reused = 0;
        let models = workers::map(&self.files, self.jobs, work, |file, outcome| {
            let (record, is_reused) = outcome.unwrap_or_else(|cause| (record(file, Err(Failure::new(cause))), false));
            reused += usize::from(is_reused);
            tick();
            record
        });
        let run = Run { models: models.map_err(Error::new)?, header: self.header() };
        let saved = self.analyser.converter.map(Converter::finish).transpose().map_err(Error::new)?.flatten();
        // A shard may well lack a name that another has; the merge checks them all.
        if self.shard.is_none() {
            run.check_sizes_used().map_err(Error::new)?;
        }
        let side_files = self.files.iter().zip(&run.models).flat_map(|(file, model)| {
            model.analysis.iter().flat_map(|analysis| &analysis.side_files).map(|name| file.path.with_file_name(name))
        });
        Ok(Scanned { side_files: side_files.collect(), run, reused, saved })
    }

    fn header(&self) -> Header {
        Header {
            label: self.label.clone(),
            started: format!("{:.0}", self.started),
            seconds: self.began.elapsed().as_millis() as f64 / 1e3,
            zooscan: VERSION.to_owned(),
            settings: self.settings().clone(),
            shard: self.shard,
        }
    }
}

fn check_all_converted(files: &[ModelPath]) -> Result<(), Error> {
    let is_onnx = |file: &&ModelPath| file.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("onnx"));
    files.iter().find(is_onnx).map_or(Ok(()), |file| Err(Error::new(Cause::TypesNeedRuntime(file.name.clone()))))
}

fn record(file: &ModelPath, result: Result<Arc<Analysis>, Box<Failure>>) -> ModelRecord {
    let found = ModelRecord { path: file.name.clone(), bytes: file.bytes(), ..ModelRecord::default() };
    match result {
        Ok(analysis) => {
            let stamp = file.stamp.map(|stamp| stamp.with_side_files(&file.path, &analysis.side_files));
            ModelRecord { analysis: Some(analysis), stamp, ..found }
        }
        Err(failure) => {
            let Failure { cause, misfit_input, bound, needs } = *failure;
            ModelRecord { error: Some(cause), misfit_input, bound, needs, ..found }
        }
    }
}
