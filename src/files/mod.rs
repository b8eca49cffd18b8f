//! The one writer that every output goes through.
//!
//! A [`Batch`] writes its files in full in a hidden folder beside their places, and then puts them all there. So a
//! failure, a full disk or Ctrl-C leaves the earlier files as they were. It refuses the path of an input, gives a new
//! file the mode of the one that it replaces, and replaces a link instead of writing through it.

mod batch;
mod error;
mod inputs;
mod ledger;
mod lock;
mod scratch;
mod system;

pub(crate) use self::batch::{Batch, Role, Sink, check, write};
pub(crate) use self::error::WriteError;
pub(crate) use self::inputs::Inputs;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::lock::LockFile;
#[cfg(unix)]
pub(crate) use self::scratch::remove_all_and_hold;
pub(crate) use self::scratch::{Scratch, uninterrupted};
pub(crate) use self::system::copy_access;
