//! Tests of ort_format.
