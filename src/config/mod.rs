//! Reduced-build configs: the files that tell ONNX Runtime's build which kernels to keep.
//!
//! A [`Config`] can be read, merged and written in a normal form that the runtime's own parser reads as it is meant.
//! The rest of the module works out what a config must hold. That is more than the operators in a model's file:
//! loading a model inlines functions, inserts casts and runs optimizers, and each node made on the way needs a kernel.

mod called;
mod coverage;
mod difference;
mod document;
mod kernel;
mod needs;
mod predict;
mod read;
mod survey;
mod target;
mod type_usage;
mod types;

pub(crate) use coverage::{Coverage, Lack};
pub(crate) use difference::{Allowed, Difference};
pub use document::{Config, Entry};
pub(crate) use kernel::{Kernel, costs};
use needs::Origin;
pub(crate) use needs::{Need, Needs};
pub(crate) use read::AsBuilt;
pub use read::{ParseError, ReadError, Warning};
pub(crate) use survey::{Survey, needs_of};
pub(crate) use target::{Level, Platform, Serves, Target};
pub(crate) use types::TypeFilter;
