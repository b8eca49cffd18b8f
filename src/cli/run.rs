//! `zooscan run`.

use std::path::PathBuf;

use super::{Status, console, destination_args, progress};
use crate::nightly::gates::Rule;
use crate::nightly::pipeline::Pipeline;
use crate::nightly::{Flags, Night, PullRequest};
use crate::report::changes;
use crate::run::GateOutcome;
use crate::text::counted;

/// Run a scan that a TOML file describes, and check its gates
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan run pipelines/nightly.toml --label v2
  zooscan run pipelines/nightly.toml --only models/new.onnx --baseline previous --markdown")]
pub(super) struct Args {
    /// The pipeline file; paths in it are relative to it
    #[arg(value_name = "PIPELINE.toml")]
    pipeline: PathBuf,
    /// The run's name, instead of the file's `label` [default: the time]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// Replace the stored run that has this label
    #[arg(long)]
    replace: bool,
    /// Make this run the baseline of the gates that compare, whatever got worse
    #[arg(long)]
    accept: bool,
    /// Analyse every model again, even if the history has its result
    #[arg(long)]
    no_cache: bool,
    /// Check a change against this run, and write and store nothing: a label, `previous`, or a scan.json
    #[arg(long, value_name = "RUN", conflicts_with_all = ["label", "replace", "accept", "no_cache"])]
    baseline: Option<String>,
    /// Judge only the models among these files and folders, and those whose side files they are
    #[arg(long, value_name = "PATH", num_args = 0.., requires = "baseline")]
    only: Option<Vec<PathBuf>>,
    /// Print the check as Markdown, for a CI summary
    #[arg(long, requires = "baseline")]
    markdown: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let mut pipeline = Pipeline::read(&args.pipeline, args.baseline.is_some())?;
    pipeline.options.listener = progress::LISTENER;
    let gates = match &args.baseline {
        Some(baseline) => check_change(&pipeline, &args, baseline)?,
        None => run_night(&pipeline, args)?,
    };
    Ok(Status::clean_if(!gates.iter().any(GateOutcome::failed)))
}

fn run_night(pipeline: &Pipeline, args: Args) -> anyhow::Result<Vec<GateOutcome>> {
    let flags = Flags { label: args.label, replace: args.replace, accept: args.accept, reuse: !args.no_cache };
    let Night { written, groups, gates } = Night::run(pipeline, &args.pipeline, &flags)?;
    destination_args::print(&written, !pipeline.gates.iter().any(|gate| gate.rule == Rule::NoUnreadable))?;
    let outlines =
        [(!groups.is_empty()).then(|| changes::groups(&groups)), (!gates.is_empty()).then(|| changes::gates(&gates))];
    outlines.iter().flatten().try_for_each(|outline| console::print(&format!("\n{}", outline.text())))?;
    Ok(gates)
}

fn check_change(pipeline: &Pipeline, args: &Args, baseline: &str) -> anyhow::Result<Vec<GateOutcome>> {
    let check = PullRequest::check(pipeline, &args.pipeline, args.only.as_deref(), baseline)?;
    let [gates, changes] =
        [changes::gates(&check.gates), changes::outline(&check.changes)].map(|it| it.spelt(args.markdown));
    console::print(&format!("Checked {}.\n\n{gates}\n{changes}", counted(check.models, "model")))?;
    Ok(check.gates)
}
