//! The flags that say where a run goes, and what is printed once it is there.

use std::path::PathBuf;

use super::console;
use crate::scan::{Destination, Written};

#[derive(clap::Args)]
pub(super) struct DestinationArgs {
    /// The folder for the config and the reports
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Store the run in this SQLite file, and compare it with the one before; a scan also reuses its results
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The run's name, such as the zoo's release [default: the time]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub label: Option<String>,
    /// Replace the stored run that has this label
    #[arg(long, requires = "history", requires = "label")]
    replace: bool,
    /// Exit with 0 although some models cannot be read
    #[arg(long)]
    pub allow_failures: bool,
}

impl DestinationArgs {
    pub fn destination(&self) -> Destination {
        self.history.iter().fold(Destination::new(&self.out).replace(self.replace), Destination::history)
    }
}

/// Returns whether the command may end cleanly.
pub(super) fn print(written: &Written, allow_failures: bool) -> anyhow::Result<bool> {
    if written.is_kept_for_reuse {
        console::note("the history keeps a shard's results for reuse only; `zooscan merge --history` stores the run");
    }
    written.warnings.iter().for_each(console::warn);
    let is_clean = console::failures(&written.failures, allow_failures);
    console::print(&written.to_string()).map(|()| is_clean)
}
