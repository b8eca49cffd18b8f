//! `zooscan trend`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::{Status, console, diff};
use crate::catalog::Release;
use crate::files::{Batch, Inputs, Role};
use crate::history::History;
use crate::provider::parse_releases;
use crate::report::trend::{PAGE, Trend};
use crate::run::{ModelRecord, Run, Summary};
use crate::text::{printable_lines, suggestions};

/// Follow verdicts, coverage, config size and failures over many runs and runtime releases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan trend --history zoo.db --out trend
  zooscan trend --history zoo.db --model vision/mobilenet_v2.onnx
  zooscan trend v1/scan.json v2/scan.json v3/scan.json > trend.csv")]
pub(super) struct Args {
    /// The runs, oldest first: labels in the history, or scan.json files or their folders [default: every stored run]
    #[arg(value_name = "RUN", required_unless_present = "history")]
    runs: Vec<String>,
    /// The history that holds the runs
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The folder for trend.html, trend.csv and model_trend.csv [default: print trend.csv]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Follow only this model, named as in the reports, and print its history
    #[arg(long, value_name = "PATH")]
    model: Option<String>,
    /// Take only the last N runs
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
    /// Show only these of the releases that the runs were scanned under, such as 1.18,1.22 [default: all]
    #[arg(long = "ort-version", value_name = "VERSIONS", value_parser = parse_releases)]
    // The full path keeps clap from reading the inner list as its own grouping of values.
    releases: Vec<std::vec::Vec<Release>>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let history = args.history.as_deref().map(History::open).transpose()?;
    let batch = args.out.as_deref().map(|out| Batch::for_folder(out, "trend", args.inputs())).transpose()?;
    let releases = args.releases.concat();
    let mut trend = Trend::of_releases(releases.clone());
    let known_paths = match &history {
        Some(history) if args.runs.is_empty() => add_stored(&mut trend, history, &args)?,
        history => add_named(&mut trend, history.as_ref(), &args)?,
    };
    check_releases(&trend, &releases)?;

    if let Some(model) = &args.model {
        if !trend.has_models() {
            let guess = likeliest(model, &known_paths).map(|path| format!("; did you mean {path}?"));
            bail!(
                "none of these runs has a model {model}{}",
                guess.as_deref().unwrap_or("; name it as models.csv does")
            );
        }
        console::print(&trend.stories())?;
    }
    if let Some(batch) = batch {
        let line = format!("Trend of {}: {}", trend.span(), batch.folder().join(PAGE).display());
        trend.write(&batch, Role::Plain)?;
        batch.commit()?;
        console::print(&printable_lines([line]))?;
    } else if args.model.is_none() {
        let mut csv = Vec::new();
        trend.write_runs(&mut csv)?;
        console::print(&String::from_utf8(csv)?)?;
    }
    Ok(Status::Clean)
}

/// Reads no more of the history than the outputs need. Returns paths that `--model` may have meant.
fn add_stored(trend: &mut Trend, history: &History, args: &Args) -> anyhow::Result<Vec<String>> {
    let summaries: Vec<_> = history.list()?.into_iter().map(|run| run.summary).collect();
    let Some(newest) = summaries.last() else {
        bail!("the history holds no run; `zooscan scan --history FILE` stores one")
    };
    if let Some(model) = &args.model {
        args.latest(&history.model(model)?).iter().for_each(|run| add(trend, run));
        return Ok(if trend.has_models() { Vec::new() } else { paths(&history.run(&newest.label)?) });
    }
    for summary in args.latest(&summaries) {
        match args.out {
            Some(_) => trend.add(&history.run(&summary.label)?, summary.clone()),
            None => trend.add_summary(summary.clone()),
        }
    }
    Ok(Vec::new())
}

/// Returns paths that `--model` may have meant.
fn add_named(trend: &mut Trend, history: Option<&History>, args: &Args) -> anyhow::Result<Vec<String>> {
    let mut known_paths = Vec::new();
    for name in args.latest(&args.runs) {
        let mut run = diff::find(name, history)?;
        if let Some(model) = &args.model {
            known_paths = paths(&run);
            run.models.retain(|record| record.path == *model);
        }
        add(trend, &run);
    }
    Ok(known_paths)
}

impl Args {
    fn inputs(&self) -> Inputs {
        Inputs::of(self.runs.iter().map(PathBuf::from).chain(self.history.clone()))
    }

    fn latest<'a, T>(&self, runs: &'a [T]) -> &'a [T] {
        &runs[self.last.map_or(0, |last| runs.len().saturating_sub(last.get()))..]
    }
}

fn add(trend: &mut Trend, run: &Run) {
    trend.add(run, Summary::of(run, &run.config()));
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
fn check_releases(trend: &Trend, wanted: &[Release]) -> anyhow::Result<()> {
    let found = trend.releases();
    let missing: Vec<_> = wanted.iter().filter(|release| !found.contains(release)).map(Release::to_string).collect();
    let message = format!("no run was scanned under {0}; give `zooscan scan` --ort-version {0}", missing.join(","));
    ensure!(missing.is_empty() || !found.is_empty(), message);
    if !missing.is_empty() {
        console::warn(message);
    }
    Ok(())
}
