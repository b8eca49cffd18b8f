//! Gathering the runs of a trend, from a history or from files.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::catalog::Release;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Inputs, Role};
use crate::history::{self, History};
use crate::report::trend::Trend;
use crate::run::{ModelRecord, Run, Summary};
use crate::scan::Listener;
use crate::text::suggestions;

/// Each field is the flag of `zooscan trend` with its name.
pub(crate) struct TrendRequest {
    pub(crate) runs: Vec<String>,
    pub(crate) history: Option<PathBuf>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) model: Option<String>,
    pub(crate) last: Option<NonZeroUsize>,
    pub(crate) releases: Vec<Release>,
    pub(crate) listener: Listener,
}

impl TrendRequest {
    /// Gathers the trend, and writes its files if there is a folder for them.
    pub(crate) fn carry_out(&self) -> Result<Trend, Error> {
        let history = self.history.as_deref().map(History::open).transpose()?;
        let inputs = Inputs::of(self.runs.iter().map(PathBuf::from).chain(self.history.clone()));
        let batch = self.out.as_deref().map(|out| Batch::for_folder(out, "trend", inputs)).transpose()?;
        let mut trend = Trend::of_releases(self.releases.clone());
        let known_paths = match &history {
            Some(history) if self.runs.is_empty() => add_stored(&mut trend, history, self)?,
            history => add_named(&mut trend, history.as_ref(), self)?,
        };
        check_releases(&trend, self)?;
        if let Some(model) = self.model.as_ref().filter(|_| !trend.has_models()) {
            let guess = likeliest(model, &known_paths).map(|path| format!("did you mean {path}?"));
            let advice = guess.as_deref().unwrap_or("name it as models.csv does");
            return Err(ErrorKind::NoModels.says(format!("none of these runs has a model {model}; {advice}")));
        }
        if let Some(batch) = batch {
            trend.write(&batch, Role::Plain, self.model.as_deref())?;
            batch.commit()?;
        }
        Ok(trend)
    }

    fn latest<'a, T>(&self, runs: &'a [T]) -> &'a [T] {
        &runs[self.last.map_or(0, |last| runs.len().saturating_sub(last.get()))..]
    }
}

/// Reads no more of the history than the outputs need. Returns paths that `--model` may have meant.
fn add_stored(trend: &mut Trend, history: &History, request: &TrendRequest) -> Result<Vec<String>, Error> {
    let summaries: Vec<_> = history.list()?.into_iter().map(|run| run.summary).collect();
    let Some(newest) = summaries.last() else {
        return Err(ErrorKind::Run.says("the history holds no run; `zooscan scan --history FILE` stores one"));
    };
    if let Some(model) = &request.model {
        request.latest(&history.model(model)?).iter().for_each(|run| add(trend, run));
        return Ok(if trend.has_models() { Vec::new() } else { paths(&history.run(&newest.label)?) });
    }
    for summary in request.latest(&summaries) {
        match request.out {
            Some(_) => trend.add(&history.run(&summary.label)?, summary.clone()),
            None => trend.add_summary(summary.clone()),
        }
    }
    Ok(Vec::new())
}

/// Returns paths that `--model` may have meant.
fn add_named(trend: &mut Trend, history: Option<&History>, request: &TrendRequest) -> Result<Vec<String>, Error> {
    let mut known_paths = Vec::new();
    for name in request.latest(&request.runs) {
        let mut run = history::find_run(name, history, request.listener)?;
        if let Some(model) = &request.model {
            known_paths = paths(&run);
            run.models.retain(|record| record.path == *model);
        }
        add(trend, &run);
    }
    Ok(known_paths)
}

fn add(trend: &mut Trend, run: &Run) {
    let config = run.config();
    trend.add(run, Summary::of(run, &config, config.size(run.header.settings.release())));
}

fn paths(run: &Run) -> Vec<String> {
    run.models.iter().map(ModelRecord::path).map(str::to_owned).collect()
}

/// People also name a model by its file alone, or with the zoo's folder in front.
fn likeliest<'p>(typed: &str, paths: &'p [String]) -> Option<&'p String> {
    let typed = typed.replace('\\', "/");
    let ends_alike = paths.iter().find(|path| path.ends_with(&typed) || typed.ends_with(path.as_str()));
    ends_alike.or_else(|| suggestions(&typed, paths).first().copied())
}

/// A trend judges nothing anew, so a release that no run was scanned under cannot be shown.
fn check_releases(trend: &Trend, request: &TrendRequest) -> Result<(), Error> {
    let found = trend.releases();
    let missing: Vec<_> =
        request.releases.iter().filter(|release| !found.contains(release)).map(Release::to_string).collect();
    let message = format!("no run was scanned under {0}; give `zooscan scan` --ort-version {0}", missing.join(","));
    match (missing.is_empty(), found.is_empty()) {
        (true, _) => {}
        (false, true) => return Err(ErrorKind::InvalidOption.says(message)),
        (false, false) => request.listener.warn(message),
    }
    Ok(())
}
