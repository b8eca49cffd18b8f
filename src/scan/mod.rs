//! The scan stage.
