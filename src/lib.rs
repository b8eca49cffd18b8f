//! Scan a zoo of ONNX models for ONNX Runtime without reading their weights.
//!
//! | Module | For |
//! |---|---|
//! | [`scan`] | Scanning a zoo; checking a config against it; reading, comparing and writing runs |
//! | [`config`] | Reading, merging and writing reduced-build configs |
//! | [`extract`] | Cutting a part out of a model |
//! | [`fix`] | Writing an equivalent model that suits a provider or a release |
//!
//! ```
//! use zooscan::scan::{Options, scan};
//!
//! let run = scan(&Options::new(["tests/zoo/vision"]))?;
//! let config = run.config().to_string();
//! assert!(config.contains("FusedConv"));
//! # Ok::<(), zooscan::scan::Error>(())
//! ```

mod address;
mod audit;
mod catalog;
#[doc(hidden)]
pub mod cli;
pub mod config;
mod cost;
mod diagnostic;
mod digest;
mod error;
pub mod extract;
mod files;
pub mod fix;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod fuzzing;
mod history;
mod infer;
mod ir;
mod load;
mod loadable;
mod model;
mod needs;
mod nightly;
mod optimize;
mod provider;
mod report;
mod run;
mod runtime;
pub mod scan;
mod sorting;
mod source;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod stages;
#[cfg(test)]
mod testing;
mod text;
mod threads;
mod wire;
mod write;

pub use error::{Error, ErrorKind};
