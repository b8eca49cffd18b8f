//! The kernels and types that a build needs for a model.
//!
//! That is more than the operators in the file: loading a model inlines functions, inserts casts and runs optimizers,
//! and each node made on the way needs a kernel.

mod called;
mod collect;
mod kernel;
pub(crate) mod names;
mod predict;
mod record;
mod serves;
mod target;
pub(crate) mod type_usage;
pub(crate) mod types;

pub(crate) use called::Call;
pub(crate) use collect::NeedsCollector;
pub(crate) use kernel::{Kernel, costs};
pub(crate) use record::{Need, Needs, Origin};
pub(crate) use serves::Serves;
pub(crate) use target::BuildTarget;
pub(crate) use types::TypeFilter;

pub(crate) use crate::catalog::{Level, Platform};
