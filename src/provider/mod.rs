//! Which nodes an execution provider takes, how they fall into partitions, and whether that is worth having.
//!
//! What a provider accepts is data: a [`profile`] of [`condition`]s. A [`ProviderSet`] compiles the profiles once, and then
//! takes each model through the same steps for every provider:
//!
//! 1. [`flat_graph`] flattens the graphs and notes what conditions ask about each operand, once for all providers;
//! 2. [`screen`] finds every cause for which a node is refused, and keeps them as a [`screening`];
//! 3. [`partition`] groups the other nodes, and [`what_if`] works out in [`lanes`] what removing each cause would do;
//! 4. [`foresee`] finds the nodes at which the provider would fail;
//! 5. [`workload`] divides the work and finds the values that cross, of which the [`device`] makes a gain;
//! 6. [`explain`] gives each cause its id and its sentence.
//!
//! [`rounds`] repeats the first three steps for the bodies of functions that the provider leaves. The [`partitioner`]
//! sums all up as a [`Placement`].

mod advice;
mod assessment;
mod attributes;
mod blockers;
mod captures;
mod choice;
mod clause;
mod condition;
mod device;
mod evaluate;
mod explain;
mod flat_graph;
mod foresee;
mod hazard;
mod interner;
mod lanes;
mod markdown;
mod marks;
mod node_assignment;
mod operands;
mod operator_name;
mod partition;
mod partitioner;
mod placement;
mod placer;
mod predicates;
mod profile;
mod provenance;
mod provider_set;
mod reason;
mod rounds;
mod rows;
mod ruleset;
mod screen;
mod screening;
mod site;
#[cfg(test)]
mod tests;
mod ties;
mod treatment;
mod units;
mod usability;
mod verdict;
mod what_if;
mod wording;
mod work;
mod workload;

pub(crate) use assessment::Assessment;
pub use assessment::View;
pub(crate) use blockers::{ZooBlocker, rank_blockers};
pub(crate) use choice::{ProviderChoice, Rules, parse_releases};
pub(crate) use device::{Gain, Percent};
pub(crate) use interner::Interner;
pub(crate) use node_assignment::NodeAssignment;
pub use placement::{Blocker, Placement};
pub(crate) use placement::{Outcome, Refusals, Unchecked};
pub(crate) use profile::{ProviderError, id_for};
pub(crate) use provenance::ProviderRelease;
pub(crate) use provider_set::{IfFixed, ProviderSet};
pub(crate) use reason::Reason;
pub use reason::{CauseId, CauseKind};
pub(crate) use usability::{NamedType, ProviderAdvice, Usability};
pub use verdict::Verdict;
pub(crate) use work::Work;
