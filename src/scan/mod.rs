//! Scans a zoo: finds the models, analyses each on its own, and merges the records into one run.

pub(crate) mod discover;
pub(crate) mod globs;
pub(crate) mod pipeline;
pub(crate) mod stamp;
