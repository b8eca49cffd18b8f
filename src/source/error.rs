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

/// How a read says that the file is no longer the version that was listed or opened.
#[derive(Debug, thiserror::Error)]
#[error("it changed while it was being read; try again once it is complete")]
struct Replaced;

pub(super) fn replaced() -> io::Error {
    io::Error::new(io::ErrorKind::StaleNetworkFileHandle, Replaced)
}

pub(super) fn over_limit(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("{what}, which is zooscan's limit"))
}

/// What the user gave cannot be right, whatever a server would say.
pub(super) fn invalid(what: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, what.into())
}

pub(super) fn damaged(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what.to_string())
}

/// Says that an archive is damaged, if that is what a decoder's error means.
pub(super) fn as_damage(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => damaged("the archive ends too soon; copy or download it again"),
        io::ErrorKind::InvalidInput => damaged(format_args!("the archive is damaged: {error}")),
        _ => error,
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        if error.get_ref().is_some_and(|cause| cause.is::<Replaced>()) { Self::Changed } else { Self::Io(error) }
    }
}
