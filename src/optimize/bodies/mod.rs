//! The bodies passes.
