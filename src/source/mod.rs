//! Where a model's bytes come from, and how its weights stay there.
//!
//! A [`Location`] is a file on a disk, or an entry in the listing of a bucket or an archive.
//!
//! | The reader wants | It takes | Which costs |
//! |---|---|---|
//! | Slices of a model on a quick disk | [`Source::bytes`], a mapping | A page fault for each tensor's header |
//! | One look at each node | [`Encoded::each_of`] | A positioned read for each, which is cheaper |
//! | Slices of a model, in little memory | A [`Skeleton`] | A copy of all but the weights |
//! | Slices of a model that is slow to read | [`Location::fetch`] | The same, in few and long reads |
//!
//! The last three are one walk, that of [`window::Window`], which asks only for [`read_at::ReadAt`]. So a new kind of
//! storage implements that trait, and what was read of it is then decoded as any bytes in memory are.

mod archive;
mod disk;
mod encoded;
mod error;
mod fetched;
mod file;
mod given;
#[cfg(unix)]
mod guard;
mod listing;
mod location;
mod onnx_walk;
mod ort_walk;
mod pieces;
mod read_at;
#[cfg(feature = "remote")]
mod remote;
mod skeleton;
mod stamp;
mod stream;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use archive::{is_archive, list_archive};
pub(crate) use disk::is_slow;
pub(crate) use encoded::{Encoded, Walk};
pub(crate) use error::SourceError;
pub(crate) use file::Source;
pub(crate) use given::{find_model, find_url};
pub(crate) use location::{Cursor, Location, Named, Structure};
pub(crate) use onnx_walk::LEAST_HOLE_BYTES;
pub(crate) use ort_walk::is_ort;
pub(crate) use skeleton::Skeleton;
pub(crate) use stamp::{Stamp, identity};
