//! Runs kept in one SQLite file, for comparisons, trends and incremental scans.
//!
//! A run is a list of references to files, and a file refers to its result, so a night in which nothing changed costs
//! a few bytes a model. Every change replaces the file as a whole, so it can be copied at any moment, and an open
//! [`History`] keeps seeing the runs that it had when it was opened.

mod cache;
mod file;
mod listing;
mod read;
mod revision;
mod write;

pub(crate) use self::file::History;
pub(crate) use self::listing::{Listed, Standing, baseline, older_than_last, split_at_label};
pub(crate) use self::read::find_run;
pub(crate) use self::revision::Revision;
pub(crate) use self::write::Entry;
