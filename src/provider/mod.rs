//! Which nodes an execution provider takes, how they fall into partitions, and whether that is worth having.
//!
//! What a provider accepts is data: a [`profile`] of [`condition`]s. A [`ProviderSet`] compiles the profiles once, and then
//! takes each model through the same steps for every provider:
//!
//! 1. [`layout`] flattens the graphs and notes what conditions ask about each operand, once for all providers;
//! 2. [`screen`] finds every cause for which a node is refused;
//! 3. [`partition`] groups the other nodes, and at the same time works out what removing each cause would do;
//! 4. [`placed`] drives the last two steps, and puts their results into words and figures.

mod assessment;
mod blockers;
mod condition;
mod evaluate;
mod judge;
mod layout;
mod markdown;
mod operator_name;
mod partition;
mod placed;
mod predicates;
mod profile;
mod ruleset;
mod screen;
mod selection;
#[cfg(test)]
mod tests;
mod units;
mod usability;
mod wording;

pub use assessment::Verdict;
pub(crate) use assessment::{Assessment, Blocker, CauseKind, Outcome, Placement, Refusals, Unchecked, View};
pub(crate) use blockers::{ZooBlocker, rank_blockers};
pub(crate) use judge::{IfFixed, ProviderRelease, ProviderSet};
pub(crate) use placed::NodeAssignment;
pub(crate) use profile::ProviderError;
pub(crate) use selection::{ProviderChoice, Rules, parse_releases};
pub(crate) use usability::{Division, NamedType, ProviderAdvice, Usability};
