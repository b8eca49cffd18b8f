//! Why a scan could not run, or a run could not be read.

use std::path::PathBuf;

use super::discover::DiscoverError;
use super::workers::ThreadError;
use crate::ir::SizeError;
use crate::{model, provider};

/// A scan that could not run, or a run that could not be read. Its text names the cause and what to do.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Cause>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Discover(#[from] DiscoverError),
    #[error(transparent)]
    Threads(#[from] ThreadError),
    #[error(transparent)]
    Size(#[from] SizeError),
    #[error(transparent)]
    Provider(#[from] provider::ProviderError),
    #[error(transparent)]
    Runtime(#[from] model::SetupError),
    #[error("{0}")]
    Option(String),
    #[error(
        "type reduction (-t) needs the types that the real runtime ends up with, and {0} is not in the ORT format; \
         give --runtime PATH to convert the ONNX models"
    )]
    TypesNeedRuntime(String),
    #[error("cannot read the run {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn new(cause: impl Into<Cause>) -> Self {
        Self(Box::new(cause.into()))
    }
}
