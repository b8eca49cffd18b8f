//! Why a model could not be written. The caller adds the original's name.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::ErrorKind;
use crate::files::WriteError;
use crate::load::LoadError;
use crate::wire::WireError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SpliceError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(
        "the external location \"{0}\" is absolute or outside the model's folder, so it is not read; \
         keep the weights beside the model, under a relative location"
    )]
    EscapingLocation(String),
    #[error(
        "the side file {path} is linked to {target}, outside the model's folder, where the runtime would not read it \
         either; move or copy the weights beside the model"
    )]
    EscapingLink { path: PathBuf, target: PathBuf },
    #[error("cannot copy the weights in {path}: {cause}; put the model's side file there")]
    SideFile { path: PathBuf, cause: String },
    #[error("the new model would pass protobuf's limit of 2 GB; export it with its weights in a side file")]
    TooLong,
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl SpliceError {
    /// The kind of any but [`Self::Load`].
    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Write(_) => ErrorKind::Write,
            Self::TooLong => ErrorKind::OverLimit,
            _ => ErrorKind::Unreachable,
        }
    }

    pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| WriteError::at(path)(cause).into()
    }
}

impl From<WireError> for SpliceError {
    fn from(error: WireError) -> Self {
        Self::Load(error.into())
    }
}
