//! The outputs of a run. Each is a view of one [`Report`], does no analysis of its own, and is streamed to its file.

pub(crate) mod build_config;
pub(crate) mod changes;
mod csv_writer;
mod escape;
pub(crate) mod folder;
mod html;
mod json;
mod tables;
pub(crate) mod terminal;
pub(crate) mod trend;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use self::folder::{Folder, Output, Sink, WriteError};
use crate::scan::compare::Comparison;
use crate::scan::overview::Overview;
use crate::scan::{self, Summary};

/// The name of the HTML report.
const PAGE: &str = "index.html";

type Writer = fn(&Report, &mut Sink) -> io::Result<()>;

/// The files of every run, the slowest to write first.
const FILES: [(&str, Writer); 7] = [
    (scan::FILE_NAME, json::write),
    (PAGE, html::write),
    ("providers.csv", tables::providers),
    ("blockers.csv", tables::blockers),
    ("models.csv", tables::models),
    ("operators.csv", tables::operators),
    ("required_operators.config", |report, out| out.write_all(build_config::of_run(&report.overview).as_bytes())),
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

    /// Writes the files of the run, without putting them in their places yet.
    pub(crate) fn stage(&self, folder: &Folder, one_thread: bool) -> Result<Vec<Output>, WriteError> {
        // Two threads each take the next file that is not begun.
        let taken = AtomicUsize::new(0);
        let take_turns = || -> Result<Vec<_>, _> {
            let mine = std::iter::from_fn(|| FILES.get(taken.fetch_add(1, Ordering::Relaxed)));
            mine.map(|(name, write)| folder.stage(name, |out| write(self, out))).collect()
        };
        let (first, second) = scan::pipeline::both(one_thread, take_turns, take_turns);
        Ok(first?.into_iter().chain(second?).collect())
    }
}
