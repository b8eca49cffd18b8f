//! Tests of the real binary, one module a command or topic.

mod audit;
mod config;
mod extract;
mod harness;
mod history;
mod hostile;
mod inspect;
mod nightly;
#[path = "../support/onnx_text.rs"]
mod onnx_text;
mod ort_format;
mod reference;
mod report;
mod scan;
mod usability;
