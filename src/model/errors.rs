//! The kind of each error that the stages below can give.

use crate::error::{Error, ErrorKind};
use crate::ir::SizeError;
use crate::load::LoadError;
use crate::provider::ProviderError;
use crate::runtime;

pub(crate) fn kind_of(error: &LoadError) -> ErrorKind {
    match error {
        LoadError::Io(error) if error.kind() == std::io::ErrorKind::FileTooLarge => ErrorKind::OverLimit,
        LoadError::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => ErrorKind::Corrupt,
        LoadError::NoPermission | LoadError::BrokenLink | LoadError::Io(_) => ErrorKind::Unreachable,
        LoadError::Empty | LoadError::NotAModel | LoadError::NotAFile => ErrorKind::NotAModel,
        LoadError::LfsPointer => ErrorKind::LfsPointer,
        LoadError::Truncated | LoadError::Corrupt(_) => ErrorKind::Corrupt,
        LoadError::Invalid(_) => ErrorKind::InvalidModel,
        LoadError::TooDeep | LoadError::ExpandsTooFar { .. } => ErrorKind::OverLimit,
        LoadError::Changed => ErrorKind::Changed,
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        kind_of(&error).says(error)
    }
}

impl From<SizeError> for Error {
    fn from(error: SizeError) -> Self {
        ErrorKind::Sizes.says(error)
    }
}

impl From<ProviderError> for Error {
    fn from(error: ProviderError) -> Self {
        ErrorKind::Provider.says(error)
    }
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        if matches!(error, runtime::Error::Unwritable { .. }) { ErrorKind::Write } else { ErrorKind::Runtime }
            .says(error)
    }
}
