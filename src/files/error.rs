//! Why an output is not written.

use std::io;
use std::path::{Path, PathBuf};

/// An output that is not written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to {}: {fault}", crate::address::shown(path))]
pub(crate) struct WriteError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("it is an input of this command; write to another path")]
    Input,
    #[error("it is a URL, and zooscan writes only to a disk")]
    Url,
    #[error("it exists and is no regular file; write to another path")]
    NoFile,
    #[error("{} exists and is no folder; write to another path", .0.display())]
    NoFolder(PathBuf),
    #[error("{0}; free some space there, or write to another path")]
    Full(io::Error),
    #[error("{0}")]
    Io(io::Error),
}

impl WriteError {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        |cause| match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Fault::Full(cause).at(path),
            _ => Fault::Io(cause).at(path),
        }
    }
}

impl Fault {
    pub(super) fn at(self, path: &Path) -> WriteError {
        WriteError { path: path.to_owned(), fault: self }
    }
}
