//! The outputs of a run. Each is a view of one [`Report`], does no analysis of its own, and is streamed to its file.

pub(crate) mod build_config;
pub(crate) mod changes;
pub(crate) mod escape;
pub(crate) mod folder;
mod html;
mod json;
mod tables;
pub(crate) mod terminal;
pub(crate) mod trend;

use std::io::{self, Write};

use self::folder::{Folder, Output, Sink, WriteError};
use crate::scan::compare::Comparison;
use crate::scan::overview::Overview;
use crate::scan::{self, Summary};

/// The name of the HTML report.
const PAGE: &str = "index.html";

type Writer = fn(&Report, &mut Sink) -> io::Result<()>;

/// The files of every run, in two shares that take about equally long to write.
const FILES: [&[(&str, Writer)]; 2] = [
    &[(scan::FILE_NAME, json::write), ("models.csv", tables::models), ("operators.csv", tables::operators)],
    &[
        ("required_operators.config", |report, out| out.write_all(build_config::of_run(&report.overview).as_bytes())),
        ("providers.csv", tables::providers),
        ("blockers.csv", tables::blockers),
        (PAGE, html::write),
    ],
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
    /// Writes the files of the run, without putting them in their places yet.
    pub(crate) fn stage(&self, folder: &Folder, one_thread: bool) -> Result<Vec<Output>, WriteError> {
        let stage = |share: usize| -> Result<Vec<_>, _> {
            FILES[share].iter().map(|(name, write)| folder.stage(name, |out| write(self, out))).collect()
        };
        let (first, second) = scan::pipeline::both(one_thread, || stage(0), || stage(1));
        Ok(first?.into_iter().chain(second?).collect())
    }
}
