//! Pipeline files, gates, and the order in which a run is committed.

pub(crate) mod gates;
pub(crate) mod pipeline;
