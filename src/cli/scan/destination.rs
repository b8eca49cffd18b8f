//! Where a run goes: the output folder, the history and the terminal.

use std::path::PathBuf;

use crate::cli::{Status, console};
use crate::digest::Digest;
use crate::files::{self, Batch, Inputs};
use crate::history::{Entry, History, Listed, Revision, Standing};
use crate::report::{self, Report, terminal};
use crate::run::compare::Comparison;
use crate::run::{Overview, Run};

#[derive(Clone, clap::Args)]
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

/// The places for a run that is yet to be made.
pub(in crate::cli) struct Destination {
    args: DestinationArgs,
    pub outputs: Batch,
    /// The files of `--save-ort`, once there are any.
    pub saved: Option<Batch>,
    pub history: Option<History>,
    pub provenance: Provenance,
}

/// How a scan went. A merged run has none of this.
#[derive(Clone, Copy, Default)]
pub(in crate::cli) struct Provenance {
    /// The digest under which its results may be reused.
    pub options: Option<Digest>,
    /// How many results it reused itself.
    pub reused: usize,
    pub one_thread: bool,
}

/// A finished run on its way there. No other run changes the history meanwhile, and dropping this changes nothing.
pub(in crate::cli) struct Delivery<'r> {
    args: DestinationArgs,
    provenance: Provenance,
    pub report: Report<'r>,
    pub outputs: Batch,
    saved: Option<Batch>,
    pub history: Option<Revision>,
    /// Its label in the history, once it is stored.
    stored_as: Option<String>,
}

impl Destination {
    /// Fails now, before the slow work, if the run could not be written or stored.
    pub fn open(args: &DestinationArgs, mut inputs: Inputs) -> anyhow::Result<Self> {
        inputs.extend(&args.history);
        let outputs = Batch::for_folder(&args.out, "scan", inputs)?;
        report::file_names().try_for_each(|name| outputs.check(name))?;
        let history = args.history.as_deref().map(History::create).transpose()?;
        if let (Some(history), Some(label), false) = (&history, &args.label, args.replace) {
            history.check_free(label)?;
        }
        Ok(Self { args: args.clone(), outputs, saved: None, history, provenance: Provenance::default() })
    }

    /// Works out what the outputs show, and writes them, though not yet in their places.
    pub fn receive(self, run: &Run) -> anyhow::Result<Delivery<'_>> {
        let Self { args, outputs, saved, history, provenance } = self;
        let overview = Overview::of(run, provenance.one_thread);
        let mut report = Report { overview, changes: None, history: Vec::new() };
        let history = history.map(History::revise).transpose()?;
        if let Some(history) = history.as_ref().filter(|_| run.header.shard.is_none()) {
            let stored = history.list()?;
            let (earlier, replaced) = split_at_label(&stored, run.label());
            if let Some(previous) = earlier.last() {
                report.changes = Some(Comparison::of(&history.run(&previous.summary.label)?, run));
            }
            report.history = stored.iter().map(|listed| listed.summary.clone()).collect();
            report.history.splice(earlier.len()..earlier.len() + replaced.len(), [report.overview.summary.clone()]);
        }
        report.write(&outputs, provenance.one_thread)?;
        Ok(Delivery { args, provenance, report, outputs, saved, history, stored_as: None })
    }

    /// All that a run without gates needs.
    pub fn deliver(self, run: &Run) -> anyhow::Result<()> {
        let mut delivery = self.receive(run)?;
        delivery.store(run.label(), None)?;
        delivery.finish()
    }
}

/// The runs before one with this label, and the one that it replaces if there is any: it takes that one's place.
pub(in crate::cli) fn split_at_label<'l>(stored: &'l [Listed], label: Option<&str>) -> (&'l [Listed], &'l [Listed]) {
    let place = stored.iter().position(|listed| Some(listed.summary.label.as_str()) == label);
    place.map_or((stored, &[]), |place| (&stored[..place], &stored[place..=place]))
}

impl Delivery<'_> {
    /// Adds the run to the history, if there is one. Without a label it goes by its time.
    pub fn store(&mut self, label: Option<&str>, gates: Option<Standing>) -> anyhow::Result<()> {
        let Overview { run, summary, .. } = &self.report.overview;
        let entry = Entry { run, summary, label, replace: self.args.replace, gates, options: self.provenance.options };
        self.stored_as = self.history.as_ref().map(|history| history.store(&entry)).transpose()?.flatten();
        Ok(())
    }

    /// Puts the history and then the outputs in their places, and tells the user of the run.
    pub fn finish(self) -> anyhow::Result<()> {
        let Self { args, provenance, report, outputs, saved, history, stored_as } = self;
        // With no config to go with them, the saved models that are there stay with theirs.
        let saved = saved.filter(|_| !report.overview.config.is_empty());
        saved.iter().chain([&outputs]).try_for_each(Batch::verify)?;
        files::uninterrupted(|| {
            history.map(Revision::commit).transpose()?;
            outputs.inputs().extend(&args.history);
            anyhow::Ok(saved.into_iter().chain([outputs]).try_for_each(Batch::commit)?)
        })?;

        if args.history.is_some() && stored_as.is_none() {
            console::note(
                "the history keeps a shard's results for reuse only; `zooscan merge --history` stores the run",
            );
        }
        terminal::warnings(&report.overview).iter().for_each(console::warn);
        for failure in terminal::failures(report.overview.run) {
            if args.allow_failures { console::warn(failure) } else { console::error(failure) }
        }
        let ending = terminal::Ending { folder: &args.out, reused: provenance.reused, label: stored_as.as_deref() };
        console::print(&terminal::summary(&report, &ending))
    }
}
