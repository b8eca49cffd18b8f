//! The transpose passes.
