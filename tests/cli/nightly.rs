//! Tests of nightly.
