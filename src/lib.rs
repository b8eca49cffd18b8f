//! Scan a zoo of ONNX models for ONNX Runtime without reading their weights.

mod audit;
mod catalog;
#[doc(hidden)]
pub mod cli;
pub mod config;
pub mod extract;
mod files;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod fuzzing;
mod history;
mod infer;
mod ir;
mod load;
mod optimize;
mod provider;
mod report;
mod runtime;
pub mod scan;
#[cfg(test)]
mod testing;
mod text;
mod wire;
