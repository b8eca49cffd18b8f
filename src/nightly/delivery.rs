//! Where a run goes, and the order in which it gets there.
//!
//! Whatever would refuse the run is tried before the scan. Afterwards the history is locked, and the outputs are written
//! aside. Only then do the history, the saved models and the outputs take their places, and Ctrl-C waits for all three.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::Error;
use crate::files::{self, Batch, Inputs};
use crate::history::{self, Entry, History, Revision, Standing};
use crate::report::{self, Report, terminal};
use crate::run::{Overview, Run};
use crate::scan::{OUTPUTS, Options, Plan};

/// The places of a run: the folder for its config and reports, and perhaps a history.
#[derive(Clone, Debug)]
#[must_use]
pub struct Destination {
    folder: PathBuf,
    history: Option<PathBuf>,
    replace: bool,
    /// Files that the run was made from, and that a scan does not know of.
    inputs: Inputs,
}

/// A run that is in its places. It displays as the summary that `zooscan scan` prints.
#[derive(Debug)]
pub struct Written {
    summary: String,
    label: Option<String>,
    /// The first few warnings and unreadable models, in words.
    pub(crate) warnings: Vec<String>,
    pub(crate) failures: Vec<String>,
    /// Whether there is a history that keeps only the results, since the run is a shard.
    pub(crate) is_kept_for_reuse: bool,
}

impl Written {
    /// The run's label in the history, if it was stored in one.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

impl Destination {
    /// The files of `zooscan scan` go into this folder.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), history: None, replace: false, inputs: Inputs::default() }
    }

    /// Also stores the run in this file, and compares it with the one before.
    pub fn history(self, file: impl Into<PathBuf>) -> Self {
        Self { history: Some(file.into()), ..self }
    }

    /// Lets the run take the place of a stored one that has its label.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    pub(crate) fn sparing(mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    /// Writes a run that is already made.
    ///
    /// # Errors
    /// If the folder or the history cannot be written, or the run's label is taken. Then nothing is changed.
    pub fn write(&self, run: &Run) -> Result<Written, Error> {
        self.open(run.label(), None)?.deliver(run)
    }

    /// Scans and writes the run. With `reuse`, the history's results serve for the models that have not changed.
    pub(crate) fn scan(&self, options: &Options, reuse: bool) -> Result<(Run, Written), Error> {
        let plan = Plan::new(options)?;
        let mut opened = self.open(options.label.as_deref(), Some(&plan))?;
        let run = opened.scan(plan, reuse)?;
        opened.deliver(&run).map(|written| (run, written))
    }

    /// Fails now, before the slow work, if the run could not be written or stored.
    pub(super) fn open(&self, label: Option<&str>, plan: Option<&Plan>) -> Result<Opened<'_>, Error> {
        let mut inputs = self.inputs.clone();
        inputs.extend(&self.history);
        plan.inspect(|plan| plan.add_inputs(&mut inputs));
        let outputs = Batch::for_folder(&self.folder, OUTPUTS, inputs)?;
        report::file_names().try_for_each(|name| outputs.check(name))?;
        let history = self.history.as_deref().map(History::create).transpose()?;
        if let (Some(history), Some(label), false) = (&history, label, self.replace) {
            history.check_free(label)?;
        }
        Ok(Opened { destination: self, outputs, history, from_scan: FromScan::default() })
    }
}

/// The places for a run that is yet to be made.
pub(super) struct Opened<'d> {
    destination: &'d Destination,
    pub outputs: Batch,
    pub history: Option<History>,
    from_scan: FromScan,
}

/// What a scan has besides its run. A merged run has none of this.
#[derive(Default)]
struct FromScan {
    /// The digest under which its results may be reused.
    options: Option<Digest>,
    /// How many results it reused itself.
    reused: usize,
    one_thread: bool,
    /// The files of `--save-ort`.
    saved: Option<Batch>,
}

/// A finished run on its way. No other run changes the history meanwhile, and dropping this changes nothing.
pub(super) struct Delivery<'d> {
    destination: &'d Destination,
    from_scan: FromScan,
    pub report: Report<'d>,
    pub outputs: Batch,
    pub history: Option<Revision>,
    /// The run that the report's changes are against.
    pub previous: Option<Run>,
    /// Its label in the history, once it is stored.
    stored_as: Option<String>,
}

impl<'d> Opened<'d> {
    pub fn scan(&mut self, plan: Plan, reuse: bool) -> Result<Run, Error> {
        let (one_thread, options) = (plan.options().one_thread(), self.history.as_ref().map(|_| plan.options_digest()));
        let reusable = self.history.as_ref().zip(options).filter(|_| reuse);
        let cache = reusable.map(|(history, options)| history.cache(options)).transpose()?;
        let scanned = plan.run(|file| cache.as_ref()?.recall(file))?;
        self.outputs.inputs().extend(scanned.side_files);
        scanned.saved.with_outputs.into_iter().for_each(|models| self.outputs.absorb(models));
        self.from_scan = FromScan { options, reused: scanned.reused, one_thread, saved: scanned.saved.apart };
        Ok(scanned.run)
    }

    /// Works out what the outputs show. They are written last, so that a pipeline can add its gates and groups.
    pub fn receive(self, run: &'d Run) -> Result<Delivery<'d>, Error> {
        let Self { destination, outputs, history, from_scan } = self;
        let (mut report, mut previous) = (Report::of(Overview::of(run, from_scan.one_thread)), None);
        let history = history.map(History::revise).transpose()?;
        if let Some(history) = history.as_ref().filter(|_| run.header.shard.is_none()) {
            let stored = history.list()?;
            let (earlier, replaced) = history::split_at_label(&stored, run.label());
            previous = earlier.last().map(|last| history.run(&last.summary.label)).transpose()?;
            report.changes = previous.as_ref().map(|previous| previous.compare(run));
            report.history = stored.iter().map(|listed| listed.summary.clone()).collect();
            report.history.splice(earlier.len()..earlier.len() + replaced.len(), [report.overview.summary.clone()]);
        }
        Ok(Delivery { destination, from_scan, report, outputs, history, previous, stored_as: None })
    }

    /// All that a run without gates needs.
    fn deliver(self, run: &'d Run) -> Result<Written, Error> {
        let mut delivery = Delivery { previous: None, ..self.receive(run)? };
        delivery.store(run.label(), None)?;
        Ok(delivery.finish()?.0)
    }
}

impl<'d> Delivery<'d> {
    /// Adds the run to the history, if there is one. Without a label it goes by its time.
    pub fn store(&mut self, label: Option<&str>, gates: Option<Standing>) -> Result<(), Error> {
        let Overview { run, summary, .. } = &self.report.overview;
        let (replace, options) = (self.destination.replace, self.from_scan.options);
        let entry = Entry { run, summary, label, replace, gates, options };
        self.stored_as = self.history.as_ref().map(|history| history.store(&entry)).transpose()?.flatten();
        Ok(())
    }

    /// Writes the report and puts everything in its place. Returns the report too.
    pub fn finish(self) -> Result<(Written, Report<'d>), Error> {
        let Self { destination, from_scan, report, outputs, history, stored_as, .. } = self;
        report.write(&outputs, from_scan.one_thread)?;
        // With no config to go with them, the saved models that are there stay with theirs.
        let saved = from_scan.saved.filter(|_| !report.overview.config.is_empty());
        saved.iter().chain([&outputs]).try_for_each(Batch::verify)?;
        files::uninterrupted(|| -> Result<(), Error> {
            history.map(Revision::commit).transpose()?;
            outputs.inputs().extend(&destination.history);
            Ok(saved.into_iter().chain([outputs]).try_for_each(Batch::commit)?)
        })?;
        let (folder, reused) = (&destination.folder, from_scan.reused);
        let written = Written {
            summary: terminal::summary(&report, &terminal::Ending { folder, reused, label: stored_as.as_deref() }),
            warnings: terminal::warnings(&report.overview),
            failures: terminal::failures(report.overview.run),
            is_kept_for_reuse: destination.history.is_some() && stored_as.is_none(),
            label: stored_as,
        };
        Ok((written, report))
    }
}
