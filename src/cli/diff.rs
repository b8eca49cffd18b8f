//! `zooscan diff`.

use std::path::PathBuf;

use super::{Status, console, progress};
use crate::history::{History, find_run};
use crate::report::changes;

/// Show what changed between two runs: models, verdicts and kernels
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan diff v1 v2 --history zoo.db
  zooscan diff old/scan.json new/scan.json --markdown >> \"$GITHUB_STEP_SUMMARY\"")]
pub(super) struct Args {
    /// The earlier run: a label in the history, or a scan.json or its folder
    old: String,
    /// The later run
    new: String,
    /// The history that holds the labels
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a CI summary
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let history = args.history.as_deref().map(History::open).transpose()?;
    let find = |name| find_run(name, history.as_ref(), progress::LISTENER);
    let comparison = find(&args.old)?.compare(&find(&args.new)?);
    if args.json {
        console::print_json(&comparison)?;
    } else {
        console::print(&changes::outline(&comparison).spelt(args.markdown))?;
    }
    Ok(Status::Clean)
}
