//! The files of a run, and the order in which they are written.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{CONFIG, PAGE, Report, build_config, html, json, tables};
use crate::files::{Batch, Role, Sink, WriteError};

type Writer = fn(&Report, &mut Sink) -> io::Result<()>;

/// The files of every run, the slowest to write first.
const FILES: [(&str, Writer); 7] = [
    (crate::run::FILE_NAME, json::write),
    (PAGE, html::write),
    ("providers.csv", tables::providers),
    ("blockers.csv", tables::blockers),
    ("models.csv", tables::models),
    ("releases.csv", tables::releases),
    ("operators.csv", tables::operators),
];

impl Report<'_> {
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
        batch.write(CONFIG, Role::Plain, |out| {
            out.write_all(build_config::render(&self.overview, "", Vec::new()).as_bytes())
        })
    }

    /// Writes the tables and the page of a part of the zoo into a folder of its own.
    pub(crate) fn write_into(&self, batch: &Batch, folder: &Path) -> Result<(), WriteError> {
        FILES[1..]
            .iter()
            .try_for_each(|(name, write)| batch.write(folder.join(name), Role::Optional, |out| write(self, out)))
    }
}

/// The names of the files that every run writes.
pub(crate) fn file_names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name).chain([CONFIG])
}
