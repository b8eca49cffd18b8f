//! Tests of usability.
