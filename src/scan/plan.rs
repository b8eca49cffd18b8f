//! The one scanner. A plan is a scan that is ready to start: its options are checked, and its files listed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::analysers::{self, Analysers, Saved};
use super::discover::ModelPath;
use super::options::Options;
use super::saved::{self, SOURCE_DIGEST};
use super::workers;
use crate::catalog::kernels;
use crate::diagnostic::{Warning, WarningId};
use crate::digest::Digest;
use crate::error::Error;
use crate::files::Inputs;
use crate::model::{self, Analysis, Failure, Settings};
use crate::run::{Header, ModelRecord, Part, Run};
use crate::source::Stamp;
use crate::{address, threads};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) struct Plan {
    options: Options,
    analysers: Analysers,
    files: Vec<ModelPath>,
    shard: Option<Part>,
    began: Instant,
    started: jiff::Timestamp,
    warnings: Vec<Warning>,
}

/// What carrying out a plan gives.
pub(crate) struct Scanned {
    pub(crate) run: Run,
    /// How many results were recalled.
    pub(crate) reused: usize,
    pub(crate) saved: Saved,
    pub(crate) side_files: Vec<PathBuf>,
}

impl Plan {
    pub(crate) fn new(options: &Options) -> Result<Self, Error> {
        let (began, started, options) = (Instant::now(), jiff::Timestamp::now(), options.clone());
        let one_thread = options.one_thread() || options.needs_only;
        analysers::check_weights_at_hand(&options, options.search.paths.iter().find(|path| address::is_url(path)))?;
        // To save files, a shard must know that their names do not clash with those of any other.
        let only = options.shard.filter(|_| options.runtime.as_ref().is_none_or(|runtime| runtime.save_to.is_none()));
        let (found, chosen) =
            threads::both(one_thread, || options.search.find_for(only), || analysers::providers(&options));
        let (chosen, mut found) = (chosen?, found?);
        saved::drop_apps_models(&options, &mut found.files);
        let analysers = Analysers::new(&options, chosen, &found.files)?;
        let shard = options.shard.map(|shard| Part::select(shard, &mut found));
        let mut warnings = found.warnings();
        warnings
            .extend(kernels::caveat(analysers.main.settings.release()).map(|text| WarningId::NoKernelFacts.says(text)));
        warnings.iter().for_each(|warning| options.listener.warn(warning));
        Ok(Self { options, analysers, files: found.files, shard, began, started, warnings })
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.analysers.main.settings
    }

    /// The names of the files to analyse.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.files.iter().map(|file| file.name.as_str())
    }

    pub(crate) fn files(&self) -> &[ModelPath] {
        &self.files
    }

    /// Whether the run with this header has the results that this scan would give for the same files.
    pub(crate) fn would_repeat(&self, earlier: &Header) -> bool {
        earlier.zooscan == VERSION && earlier.settings == *self.settings()
    }

    /// Adds the files that the scan reads, but for side files.
    pub(crate) fn add_inputs(&self, inputs: &mut Inputs) {
        inputs.extend(&self.options.providers.providers);
        inputs.extend(self.options.other_builds.iter().flat_map(|build| &build.settings.providers.providers));
        inputs.extend(self.analysers.libraries());
        self.files.iter().for_each(|file| file.add_to(inputs));
    }

    /// Takes a pass over the models of its own. A full scan finds their side files on its way.
    pub(super) fn side_files(&self) -> Result<Vec<PathBuf>, Error> {
        let known = |file: &ModelPath| file.location.path().is_none().then(Vec::new);
        let find = |file: &ModelPath| Ok(model::side_files(&file.location));
        let found = workers::map(&self.files, self.options.jobs, known, find, &|| {})?;
        Ok(found.into_iter().flatten().flatten().collect())
    }

    /// Covers all that a result depends on besides its file: the settings, the runtime, and the analysis itself.
    pub(crate) fn options_digest(&self) -> Digest {
        let libraries = self.analysers.libraries().filter_map(Stamp::of);
        let analysis = format!("{VERSION} {SOURCE_DIGEST} {:?}", self.settings());
        Digest::of(analysis.as_bytes()).numbers(libraries.filter_map(|library| Some(library.digest?.0)))
    }

    /// Analyses each file for which `recall` has no result.
    pub(crate) fn run(self, recall: impl Fn(&ModelPath) -> Option<Arc<Analysis>> + Sync) -> Result<Scanned, Error> {
        let known = |file: &ModelPath| {
            let recalled = recall(file).filter(|_| self.options.saves_nothing || self.analysers.keep_saved(file));
            recalled.map(|analysis| (record(file, Ok(analysis)), true))
        };
        let work = |file: &ModelPath| Ok((self.examine(file), false));
        let outcomes = workers::map(
            &self.files,
            self.options.jobs,
            known,
            work,
            &self.options.listener.progress(self.files.len()),
        )?;
        let reused = outcomes.iter().filter(|outcome| matches!(outcome, Ok((_, true)))).count();
        let models = self.files.iter().zip(outcomes).map(|(file, outcome)| match outcome {
            Ok((record, _)) => record,
            Err(error) => record(file, Err(error.into())),
        });
        let run = Run { models: models.collect(), header: self.header(), warnings: self.warnings };
        // A shard may well lack a name that another has; the merge checks them all.
        let sizes_used = if self.shard.is_none() { self.analysers.check_sizes_used(&run) } else { Ok(()) };
        let saved = self.analysers.finish().and_then(|saved| sizes_used.map(|()| saved))?;
        let side_files = self.files.iter().zip(&run.models).flat_map(|(file, model)| {
            let names = model.analysis.iter().flat_map(|analysis| &analysis.side_files);
            names.filter_map(|name| file.location.side_file(name).path().map(PathBuf::from))
        });
        Ok(Scanned { side_files: side_files.collect(), run, reused, saved })
    }

    fn examine(&self, file: &ModelPath) -> ModelRecord {
        if !self.options.needs_only {
            return record(file, self.analysers.analyse(file).map(Arc::new));
        }
        match self.analysers.needs(file) {
            Ok(needs) => ModelRecord { needs: Some(needs), ..found(file) },
            Err(error) => record(file, Err(error.into())),
        }
    }

    fn header(&self) -> Header {
        Header {
            label: self.options.label.clone(),
            started: format!("{:.0}", self.started),
            seconds: self.began.elapsed().as_millis() as f64 / 1e3,
            zooscan: VERSION.to_owned(),
            settings: self.settings().clone(),
            shard: self.shard,
        }
    }
}

fn found(file: &ModelPath) -> ModelRecord {
    ModelRecord { path: file.name.clone(), bytes: file.bytes(), ..ModelRecord::default() }
}

fn record(file: &ModelPath, result: Result<Arc<Analysis>, Box<Failure>>) -> ModelRecord {
    match result {
        Ok(analysis) => {
            let stamp = file.version(&analysis.side_files);
            ModelRecord { analysis: Some(analysis), stamp, ..found(file) }
        }
        Err(failure) => {
            let Failure { error, misfit_input, bound, needs } = *failure;
            let (error, error_id) = (Some(error.to_string()), Some(error.kind()));
            ModelRecord { error, error_id, misfit_input, bound, needs, ..found(file) }
        }
    }
}
