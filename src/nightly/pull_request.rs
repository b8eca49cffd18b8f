//! A pull request's check: some models of a pipeline, held against an earlier run. It writes and stores nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::armed::{ArmedGates, Context};
use super::pipeline::Pipeline;
use crate::error::{Error, ErrorKind};
use crate::history::{self, History};
use crate::run::compare::Comparison;
use crate::run::{GateOutcome, ModelRecord, Run};
use crate::scan::discover::{ModelPath, is_model_name};
use crate::scan::{Options, Plan};

pub(crate) struct PullRequest {
    /// How many models were judged.
    pub(crate) models: usize,
    pub(crate) changes: Comparison,
    pub(crate) gates: Vec<GateOutcome>,
}

impl PullRequest {
    /// Judges the models among the paths `only`, or else all. `file` is where `pipeline` was read from.
    ///
    /// The other models count towards the build. Their results are the baseline's, so their files may be mere pointers.
    pub(crate) fn check(
        pipeline: &Pipeline,
        file: &Path,
        only: Option<&[PathBuf]>,
        baseline: &str,
    ) -> Result<Self, Error> {
        let (in_file, listener) = (|error: Error| error.about(file), pipeline.options.listener);
        let (gates, earlier) = (ArmedGates::new(pipeline).map_err(in_file)?, find_baseline(pipeline, baseline)?);
        let label = Some("this change".to_owned());
        let plan = Plan::new(&Options { label, saves_nothing: true, ..gates.options(&pipeline.options) })?;
        let subjects = match only {
            Some(paths) => subjects(&plan, &earlier, paths)?,
            None => plan.names().map(str::to_owned).collect(),
        };
        let is_subject = |path: &str| subjects.contains(path);
        let context = Context { earlier: Some(&earlier), baseline: None, accepts: false, is_subject: &is_subject };
        gates.rehearse(&plan, context).map_err(in_file)?;

        let is_reusable = plan.would_repeat(&earlier.header);
        let unknown = plan.names().filter(|path| !is_subject(path) && record(&earlier, path).is_none()).count();
        if !is_reusable && only.is_some() {
            listener.warn("the baseline was made with other options or by another zooscan, so every model is read");
        } else if unknown > 0 {
            listener
                .warn(format_args!("{unknown} more of the zoo's models are not in the baseline, so they are read too"));
        }
        let recall = |file: &ModelPath| {
            record(&earlier, &file.name)?.analysis.clone().filter(|_| is_reusable && !is_subject(&file.name))
        };
        let run = plan.run(recall)?.run;
        let mut changes = earlier.compare(&run);
        changes.keep_only(is_subject);
        Ok(Self { models: subjects.len(), changes, gates: gates.check(&run, context)? })
    }
}

fn record<'r>(run: &'r Run, path: &str) -> Option<&'r ModelRecord> {
    run.models.binary_search_by(|model| model.path().cmp(path)).ok().map(|at| &run.models[at])
}

/// `name` is a label in the pipeline's history, `previous` as in its gates, or a `scan.json`.
fn find_baseline(pipeline: &Pipeline, name: &str) -> Result<Run, Error> {
    let file = pipeline.history.as_ref().map(|history| &history.file).filter(|file| file.exists());
    let history = file.map(|file| History::open(file)).transpose()?;
    let Some(history) = history else {
        let absent = format!("there is no file {name}, and the pipeline has no history with such a run");
        return if Path::new(name).exists() {
            history::find_run(name, None, pipeline.options.listener)
        } else {
            Err(ErrorKind::Run.says(absent))
        };
    };
    let stored = history.list()?;
    let previous = history::baseline(&stored).filter(|_| name == "previous");
    history::find_run(previous.unwrap_or(name), Some(&history), pipeline.options.listener)
}

/// The names of the models that `paths` lead to, hold, name in the zoo, or are a side file of.
fn subjects(plan: &Plan, earlier: &Run, paths: &[PathBuf]) -> Result<BTreeSet<String>, Error> {
    let files_of = |model: &ModelPath| {
        let known = record(earlier, &model.name).and_then(|record| record.analysis.as_deref());
        let side_files = known.into_iter().flat_map(|analysis| &analysis.side_files);
        let all = side_files.map(|name| model.location.side_file(name)).chain([model.location.clone()]);
        all.filter_map(|location| place(location.disk_file()?)).collect::<Vec<_>>()
    };
    let models: Vec<_> = plan.files().iter().map(|model| (&model.name, files_of(model))).collect();
    let sources: Vec<_> = plan.options().search.paths.iter().filter_map(|source| place(source)).collect();
    let (mut subjects, mut is_in_zoo) = (BTreeSet::new(), paths.is_empty());
    for path in paths {
        let found = place(path);
        let is_meant = |(name, files): &&(&String, Vec<PathBuf>)| match &found {
            Some(found) if path.exists() => files.iter().any(|file| file.starts_with(found)),
            _ => Path::new(name).starts_with(path) || found.as_ref().is_some_and(|found| files.contains(found)),
        };
        let meant: Vec<_> = models.iter().filter(is_meant).map(|(name, _)| name.to_string()).collect();
        let was_model = earlier.models.iter().any(|model| path.ends_with(&model.path));
        match (meant.is_empty() && is_model_name(path), path.exists()) {
            (true, false) if !was_model => {
                let absent = format!("{} is neither a file nor a model of the baseline", path.display());
                return Err(ErrorKind::Unreachable.says(absent));
            }
            (true, true) => plan.options().listener.warn(format_args!("the pipeline does not take {}", path.display())),
            _ => {}
        }
        let is_under_source = found.is_some_and(|found| sources.iter().any(|source| found.starts_with(source)));
        is_in_zoo |= !meant.is_empty() || was_model && !path.exists() || is_under_source;
        subjects.extend(meant);
    }
    match is_in_zoo {
        true => Ok(subjects),
        false => Err(ErrorKind::NoModels.says("none of the paths after --only is among the pipeline's sources")),
    }
}

/// Where a path leads. A file that is a link stays itself, since many models may link to one blob.
fn place(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return path.canonicalize().ok();
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Some(folder.canonicalize().ok()?.join(path.file_name()?))
}
