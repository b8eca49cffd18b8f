//! `zooscan run`.

use std::path::PathBuf;

use super::{Status, console, convert_worker, destination_args, progress};
use crate::nightly::gates::Rule;
use crate::nightly::pipeline::Pipeline;
use crate::nightly::{Flags, Night};
use crate::report::changes;
use crate::run::GateOutcome;

/// Run a scan that a TOML file describes, and check its gates
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan run pipelines/nightly.toml --label v2")]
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
    /// Make this run the baseline of `no_worse_than`, whatever got worse
    #[arg(long)]
    accept: bool,
    /// Analyse every model again, even if the history has its result
    #[arg(long)]
    no_cache: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let mut pipeline = Pipeline::read(&args.pipeline, convert_worker::command())?;
    pipeline.options.listener = progress::LISTENER;
    let flags = Flags { label: args.label, replace: args.replace, accept: args.accept, reuse: !args.no_cache };
    let Night { written, gates } = Night::run(&pipeline, &args.pipeline, &flags)?;
    destination_args::print(&written, !pipeline.gates.iter().any(|gate| gate.rule == Rule::NoUnreadable))?;
    if !gates.is_empty() {
        console::print(&format!("\n{}", changes::gates(&gates).text()))?;
    }
    Ok(Status::clean_if(!gates.iter().any(GateOutcome::failed)))
}
