//! Scans a zoo: finds the models, analyses each on its own, and joins the records into one [`Run`].
//!
//! ```
//! use zooscan::scan::{Destination, Options, Run, Verdict, check, scan};
//!
//! let options = Options::new(["tests/zoo"]).provider("xnnpack").exclude("drafts");
//! let run = scan(&options)?;
//! for model in run.models() {
//!     match model.error() {
//!         Some(cause) => eprintln!("{}: {cause}", model.path()),
//!         None if model.verdict("xnnpack") == Some(Verdict::Yes) => println!("{}", model.path()),
//!         None => {}
//!     }
//! }
//! assert!(run.config().entries().any(|entry| entry.operator == "Conv"));
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let report = scratch.path();
//! Destination::new(report).write(&run)?;
//! assert!(Run::read(report)?.compare(&run).is_empty());
//! assert!(check(report.join("required_operators.config"), &options)?.passed());
//! # Ok::<(), zooscan::scan::Error>(())
//! ```

mod analysers;
mod check;
pub(crate) mod discover;
mod fingerprint;
pub(crate) mod globs;
mod listener;
mod options;
mod plan;
mod room;
mod saved;
mod savings;
pub(crate) mod shard;
mod touched;
mod upgrade;
mod users;
mod waiting;
mod workers;
mod zoo_needs;

pub use check::{Check, check};
pub(crate) use check::{Failing, read_build};
pub(crate) use listener::{Listener, Tick};
pub use options::Options;
pub(crate) use plan::Plan;
pub(crate) use saved::OUTPUTS;
pub(crate) use savings::{Accuracy, Savings};
pub(crate) use touched::rank_findings;
pub(crate) use upgrade::Upgrade;
pub(crate) use users::User;
pub(crate) use zoo_needs::{Unreadable, ZooNeeds, create_config};

pub use crate::diagnostic::Warning;
pub use crate::error::Error;
pub use crate::loadable::Loads;
pub use crate::nightly::{Destination, Written};
pub use crate::provider::{Blocker, CauseId, CauseKind, Placement, Verdict, View};
pub use crate::run::compare::{Comparison, VerdictChange};
pub use crate::run::{ModelRecord, Run};

/// Analyses every model that `options` select. A file that cannot be read is a record with an error, not a failure.
///
/// # Errors
/// If no model is found, a path or an option is invalid, or a size names nothing in any model.
pub fn scan(options: &Options) -> Result<Run, Error> {
    Ok(Plan::new(options)?.run(|_| None)?.run)
}
