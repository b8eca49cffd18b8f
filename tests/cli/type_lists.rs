//! Type lists, written and checked.
