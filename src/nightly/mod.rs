//! Pipeline files, gates, and the order in which a run is committed.

mod armed;
mod delivery;
pub(crate) mod gates;
mod night;
pub(crate) mod pipeline;
mod trend;

pub use delivery::{Destination, Written};
pub(crate) use night::{Flags, Night};
pub(crate) use trend::TrendRequest;
