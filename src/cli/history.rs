//! `zooscan history`.

use std::path::PathBuf;

use super::{Status, console};
use crate::history::History;
use crate::report::terminal;
use crate::text::{counted, printable};

/// List and prune the runs in a history file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan history list --history zoo.db
  zooscan history prune --history zoo.db --keep 90")]
pub(super) struct Args {
    /// The history file
    #[arg(long, value_name = "FILE", global = true)]
    history: Option<PathBuf>,
    /// What to do [default: list]
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the stored runs, oldest first
    #[command(after_help = "Example:\n  zooscan history list --history zoo.db --json")]
    List {
        /// Print each run's summary as JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove runs, and the results that no other run uses
    #[command(after_help = "Example:\n  zooscan history prune --history zoo.db --label v1-rc1 --label v1-rc2")]
    Prune(Doomed),
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Doomed {
    /// Remove all but the newest N runs and the last that passed its gates
    #[arg(long, value_name = "N")]
    keep: Option<usize>,
    /// Remove the run with this label (may repeat)
    #[arg(long = "label", value_name = "NAME")]
    labels: Vec<String>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    // clap cannot require a flag that may stand before or after the subcommand.
    let path = args.history.ok_or_else(|| anyhow::anyhow!("name the history file with --history FILE"))?;
    let history = History::open(&path)?;
    match args.command {
        Some(Command::List { json: true }) => console::print_json(&history.list()?)?,
        Some(Command::List { json: false }) | None => console::print(&terminal::runs(&history.list()?))?,
        Some(Command::Prune(doomed)) => prune(history, doomed)?,
    }
    Ok(Status::Clean)
}

fn prune(history: History, doomed: Doomed) -> anyhow::Result<()> {
    let labels = history.prune(doomed.labels, doomed.keep)?;
    let listed: String = labels.iter().map(|label| format!("  {}\n", printable(label))).collect();
    console::print(&format!("Removed {}\n{listed}", counted(labels.len(), "run")))
}
