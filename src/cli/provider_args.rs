//! Shared by several commands.
