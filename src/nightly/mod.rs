//! Pipeline files, gates, and the order in which a run is committed.

mod armed;
mod delivery;
pub(crate) mod gates;
mod groups;
mod night;
pub(crate) mod pipeline;
mod pull_request;
mod since;
mod trend;

pub use delivery::{Destination, Written};
pub(crate) use night::{Flags, Night};
pub(crate) use pull_request::PullRequest;
pub(crate) use trend::TrendRequest;
