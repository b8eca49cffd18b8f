//! The result of a scan as it is stored, and what follows from it alone: its summary, and how it differs from another.
//!
//! A run holds records, never graphs, sorted by path. Every report, comparison and gate is a view of it, so neither the
//! number of threads, nor sharding, nor reuse from a history can show in an output.

mod build;
pub(crate) mod compare;
mod gate_outcome;
mod overview;
mod part;
mod record;
mod stored;
mod summary;

pub(crate) use gate_outcome::{Finding, GateOutcome};
pub(crate) use overview::Overview;
pub(crate) use part::{Fingerprint, Part, Shard};
pub use record::ModelRecord;
pub use stored::Run;
pub(crate) use stored::{FILE_NAME, FORMAT_VERSION, Header};
pub(crate) use summary::{ProviderSummary, Summary, Totals};
