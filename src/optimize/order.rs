//! The order in which the runtime visits nodes.
