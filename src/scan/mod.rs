//! Scans a zoo: finds the models, analyses each on its own, and merges the records into one [`Run`].
//!
//! ```
//! use zooscan::scan::{Options, Verdict, scan};
//!
//! let run = scan(&Options::new(["tests/zoo"]).provider("xnnpack").exclude("drafts"))?;
//! for model in run.models() {
//!     match model.error() {
//!         Some(cause) => eprintln!("{}: {cause}", model.path()),
//!         None if model.verdict("xnnpack") == Some(Verdict::Yes) => println!("{}", model.path()),
//!         None => {}
//!     }
//! }
//! assert!(run.config().entries().any(|entry| entry.operator == "Conv"));
//! # Ok::<(), zooscan::scan::Error>(())
//! ```
//!
//! A run holds records, never graphs, sorted by path. Every report, comparison and gate is a view of it, so neither the
//! number of threads, nor sharding, nor reuse from a history can show in an output.

pub(crate) mod analyse;
pub(crate) mod compare;
pub(crate) mod digest;
pub(crate) mod discover;
mod error;
mod fingerprint;
pub(crate) mod gates;
pub(crate) mod globs;
mod options;
pub(crate) mod overview;
pub(crate) mod pipeline;
pub(crate) mod pipeline_file;
mod plan;
mod record;
mod run;
mod settings;
pub(crate) mod shard;
mod stamp;
mod structure;
mod summary;

pub use error::Error;
pub use options::Options;
pub(crate) use plan::Plan;
pub(crate) use record::Analysis;
pub use record::ModelRecord;
pub use run::Run;
pub(crate) use run::{FILE_NAME, FORMAT_VERSION, Header};
pub(crate) use settings::Settings;
pub(crate) use summary::{ProviderSummary, Summary, Totals};

pub use crate::provider::Verdict;

/// Analyses every model that `options` select. A file that cannot be read is a record with an error, not a failure.
///
/// # Errors
/// If no model is found, a path or an option is invalid, or a size names nothing in any model.
pub fn scan(options: &Options) -> Result<Run, Error> {
    Ok(Plan::new(options)?.run(|_| None, || {})?.run)
}
