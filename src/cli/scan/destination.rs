//! Where a run goes: the output folder, the history and the terminal.

use std::path::PathBuf;

use crate::cli::{Status, console};
use crate::history::{Entry, History};
use crate::report::folder::{Folder, Output};
use crate::report::{Report, terminal};
use crate::scan::Run;
use crate::scan::compare::Comparison;
use crate::scan::digest::Digest;
use crate::scan::overview::Overview;

#[derive(clap::Args)]
pub(in crate::cli) struct DestinationArgs {
    /// The folder for the config and the reports
    #[arg(short, long, value_name = "DIR")]
    pub out: PathBuf,
    /// Store the run in this SQLite file, and compare it with the one before; a scan also reuses its results
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
    /// The run's name, such as the zoo's release [default: the time]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub label: Option<String>,
    /// Replace the stored run that has this label
    #[arg(long, requires = "history", requires = "label")]
    pub replace: bool,
    /// Exit with 0 although some models cannot be read
    #[arg(long)]
    pub allow_failures: bool,
}

impl DestinationArgs {
    pub fn status(&self, run: &Run) -> Status {
        if self.allow_failures || run.failures().next().is_none() { Status::Clean } else { Status::Findings }
    }
}

pub(in crate::cli) struct Destination {
    pub folder: Folder,
    pub history: Option<History>,
    replace: bool,
    allow_failures: bool,
    /// Set by a scan: the digest under which its results may be reused, and how many it reused itself.
    pub options: Option<Digest>,
    pub reused: usize,
    pub one_thread: bool,
}

impl Destination {
    /// Fails now, before the slow work, if the run could not be written or stored.
    pub fn open(args: &DestinationArgs) -> anyhow::Result<Self> {
        let folder = Folder::create(&args.out)?;
        let history = args.history.as_deref().map(History::create).transpose()?;
        if let (Some(history), Some(label), false) = (&history, &args.label, args.replace) {
            history.check_free(label)?;
        }
        let (replace, allow_failures) = (args.replace, args.allow_failures);
        Ok(Self { folder, history, replace, allow_failures, options: None, reused: 0, one_thread: false })
    }

    /// Works out what the outputs show. A run that replaces another stands in its place in the history.
    pub fn report<'r>(&self, run: &'r Run) -> anyhow::Result<Report<'r>> {
        let mut report = Report { overview: Overview::of(run, self.one_thread), changes: None, history: Vec::new() };
        let Some(history) = self.history.as_ref().filter(|_| run.header.shard.is_none()) else { return Ok(report) };
        let mut stored = history.summaries()?;
        let place = stored.iter().position(|summary| Some(&summary.label) == run.header.label.as_ref());
        let replaced = place.map_or(stored.len()..stored.len(), |place| place..place + 1);
        if let Some(previous) = stored[..replaced.start].last() {
            report.changes = Some(Comparison::of(&history.run(&previous.label)?, run));
        }
        stored.splice(replaced, [report.overview.summary.clone()]);
        Ok(Report { history: stored, ..report })
    }

    /// Writes the outputs, stores the run, and only then puts the outputs, `extra` among them, in their places.
    pub fn publish(&self, report: &Report, extra: Vec<Output>) -> anyhow::Result<()> {
        let Overview { run, summary, .. } = &report.overview;
        let outputs = report.stage(&self.folder, self.one_thread)?;
        let entry = Entry { run, summary, replace: self.replace, options: self.options };
        let stored = self.history.as_ref().map(|history| history.store(&entry)).transpose()?;
        outputs.into_iter().chain(extra).try_for_each(Output::commit)?;

        if stored == Some(None) {
            console::note(
                "the history keeps a shard's results for reuse only; `zooscan merge --history` stores the run",
            );
        }
        terminal::warnings(&report.overview).iter().for_each(console::warn);
        for failure in terminal::failures(run) {
            if self.allow_failures { console::warn(failure) } else { console::error(failure) }
        }
        let stored_as = stored.flatten();
        let ending = terminal::Ending { folder: self.folder.path(), reused: self.reused, label: stored_as.as_deref() };
        console::print(&terminal::summary(report, &ending))
    }
}
