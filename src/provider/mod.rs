//! The provider stage.
