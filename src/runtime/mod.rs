//! The runtime stage.
