//! The outputs of a run. Each is a view of one [`Report`], does no analysis of its own, and is streamed to its file.

pub(crate) mod build_config;
pub(crate) mod changes;
mod csv_writer;
mod escape;
mod html;
mod json;
mod tables;
pub(crate) mod terminal;
pub(crate) mod trend;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::files::{Batch, Role, Sink, WriteError};
use crate::run::compare::Comparison;
use crate::run::{Overview, Summary};

/// The name of the HTML report.
const PAGE: &str = "index.html";
/// The name of the config for all models.
const CONFIG: &str = "required_operators.config";

type Writer = fn(&Report, &mut Sink) -> io::Result<()>;

/// The files of every run, the slowest to write first.
const FILES: [(&str, Writer); 6] = [
    (crate::run::FILE_NAME, json::write),
    (PAGE, html::write),
    ("providers.csv", tables::providers),
    ("blockers.csv", tables::blockers),
    ("models.csv", tables::models),
    ("operators.csv", tables::operators),
];

/// All that the outputs show.
pub(crate) struct Report<'r> {
    pub(crate) overview: Overview<'r>,
    /// Against the run before this one in the history, if there is one.
    pub(crate) changes: Option<Comparison>,
    /// The stored runs and this one, oldest first. Empty without a history.
    pub(crate) history: Vec<Summary>,
}

impl Report<'_> {
    /// The runs to chart, oldest first: those of the history, or else this one alone.
    fn runs(&self) -> &[Summary] {
        if self.history.is_empty() { std::slice::from_ref(&self.overview.summary) } else { &self.history }
    }

    /// Writes the files of the run. A config without an operator would give a build without kernels, and is left out.
    pub(crate) fn write(&self, batch: &Batch, one_thread: bool) -> Result<(), WriteError> {
        // Two threads each take the next file that is not begun.
        let taken = AtomicUsize::new(0);
        let take_turns = || {
            let mut mine = std::iter::from_fn(|| FILES.get(taken.fetch_add(1, Ordering::Relaxed)));
            mine.try_for_each(|(name, write)| batch.write(name, Role::Plain, |out| write(self, out)))
        };
        let (first, second) = crate::threads::both(one_thread, take_turns, take_turns);
        first.and(second)?;
        if self.overview.config.is_empty() {
            return Ok(());
        }
        batch.write(CONFIG, Role::Plain, |out| out.write_all(build_config::of_run(&self.overview).as_bytes()))
    }
}

/// The names of the files that every run writes.
pub(crate) fn file_names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name).chain([CONFIG])
}
