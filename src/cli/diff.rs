//! `zooscan diff`.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::{Status, console};
use crate::history::History;
use crate::report::changes;
use crate::run::Run;
use crate::run::compare::Comparison;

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
    let (old, new) = (find(&args.old, history.as_ref())?, find(&args.new, history.as_ref())?);
    let comparison = Comparison::of(&old, &new);
    if args.json {
        console::print_json(&comparison)?;
    } else {
        let outline = changes::outline(&comparison);
        console::print(&if args.markdown { outline.markdown() } else { outline.text() })?;
    }
    Ok(Status::Clean)
}

/// A label wins over a path, since zoo folders are often named as their releases.
pub(super) fn find(name: &str, history: Option<&History>) -> anyhow::Result<Run> {
    let exists = Path::new(name).exists();
    if let Some(history) = history
        && (!exists || history.has(name)?)
    {
        return Ok(history.run(name)?);
    }
    ensure!(exists, "there is no file {name}; if it is a label, give --history FILE");
    let mut run = Run::read(name)?;
    run.header.label.get_or_insert_with(|| name.to_owned());
    if let Some(part) = run.header.shard {
        console::warn(format_args!("{name} is only shard {} of a scan; `zooscan merge` joins shards", part.shard));
    }
    Ok(run)
}
