//! Why bytes could not be had. `LoadError` puts it in words.

use std::io;

use crate::wire::WireError;

#[derive(Debug)]
pub(crate) enum SourceError {
    NotAFile,
    Empty,
    BrokenLink,
    Changed,
    /// The walk met a field that it cannot step over.
    Damaged(WireError),
    Io(io::Error),
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
