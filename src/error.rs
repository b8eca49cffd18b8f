//! The error of the public API and of a model's row: a kind for programs, and a sentence for people.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::files::WriteError;

/// What could not be done. Its text names the cause and what to do, and may be reworded; go by [`Self::kind`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong. JSON spells it in snake case, as `error_id`, and a spelling never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a folder is absent, or cannot be opened or read.
    Unreachable,
    /// A file is empty, or no model of either format.
    NotAModel,
    /// A file is a Git LFS pointer.
    LfsPointer,
    /// A model is cut short, or its encoding is damaged.
    Corrupt,
    /// No runtime would accept a model's graph.
    InvalidModel,
    /// A model is beyond one of zooscan's limits.
    OverLimit,
    /// A model changed while it was being read.
    Changed,
    /// Given sizes fit no model, or do not fit this one.
    Sizes,
    /// The real runtime cannot be used, or cannot convert a model.
    Runtime,
    /// A search found no model.
    NoModels,
    /// An option, a glob, a name or a pipeline file is wrong.
    InvalidOption,
    /// A provider is unknown, or its profile cannot be used.
    Provider,
    /// A config cannot be read, or would list no operator.
    Config,
    /// A stored run cannot be read, or runs do not go together.
    Run,
    /// A history cannot be read or changed.
    History,
    /// `fix` finds no equivalent of a model that the release loads.
    Unfixable,
    /// An output cannot be written.
    Write,
    /// A fault of zooscan or of the system.
    Internal,
    /// From a run that another release stored.
    #[serde(other)]
    Other,
}

impl ErrorKind {
    pub(crate) fn says(self, message: impl Display) -> Error {
        Error { kind: self, message: message.to_string() }
    }
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Names the file that it is about.
    pub(crate) fn about(self, path: &std::path::Path) -> Self {
        self.kind.says(format_args!("{}: {}", crate::address::shown(path), self.message))
    }
}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        ErrorKind::Write.says(error)
    }
}
