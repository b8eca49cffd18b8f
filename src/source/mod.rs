//! Where a model's bytes come from, and how its weights stay on the disk.
//!
//! | The reader wants | It takes | Which costs |
//! |---|---|---|
//! | Slices of the model, soon | [`Source::bytes`], a mapping | A page fault for each tensor's header |
//! | One look at each node | [`Encoded::each_of`] | A positioned read for each, which is cheaper |
//! | Slices of the model, in little memory | A [`Skeleton`] | A copy of all but the weights |
//!
//! The last two are one walk, that of [`window::Window`], which asks only for [`read_at::ReadAt`]. So a new kind of
//! storage implements that trait, and its skeleton is then decoded as any bytes in memory are.

mod encoded;
mod error;
mod file;
#[cfg(unix)]
mod guard;
mod read_at;
mod skeleton;
mod window;

pub(crate) use encoded::Encoded;
pub(crate) use error::SourceError;
pub(crate) use file::Source;
pub(crate) use skeleton::{LEAST_HOLE_BYTES, Skeleton};
