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

pub(crate) mod analyse;
pub(crate) mod discover;
pub(crate) mod error;
mod fingerprint;
pub(crate) mod globs;
mod options;
mod plan;
pub(crate) mod shard;
mod stamp;
pub(crate) mod workers;

pub use error::Error;
pub use options::Options;
pub(crate) use plan::Plan;

pub use crate::provider::Verdict;
pub use crate::run::{ModelRecord, Run};

/// Analyses every model that `options` select. A file that cannot be read is a record with an error, not a failure.
///
/// # Errors
/// If no model is found, a path or an option is invalid, or a size names nothing in any model.
pub fn scan(options: &Options) -> Result<Run, Error> {
    Ok(Plan::new(options)?.run(|_| None, || {})?.run)
}
