//! Reduced-build configs: the files that tell ONNX Runtime's build which kernels to keep.
//!
//! A [`Config`] can be read, merged and written in a normal form that the runtime's own parser reads as it is meant.

mod coverage;
mod difference;
mod document;
mod needs;
mod read;
mod size;

pub(crate) use coverage::{Coverage, Lack};
pub(crate) use difference::{Allowed, Difference};
pub use document::{Config, Entry};
pub(crate) use read::AsBuilt;
pub use read::{ParseError, ReadError, Warning, WarningId};
pub(crate) use size::{REFERENCE_BUILD, Size};
