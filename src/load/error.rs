//! Why a file could not be read as a model. The caller adds the file's name.

use std::io;

use crate::ir::{Cycle, Model, Name, NodeId};
use crate::source::SourceError;
use crate::wire::WireError;
use crate::wire::message::MAX_DEPTH;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error("Git LFS pointer, not the model itself; run `git lfs pull`")]
    LfsPointer,
    #[error("empty file, not a model")]
    Empty,
    #[error("truncated: the file ends before the model does; copy or download it again")]
    Truncated,
    #[error("not a model: the content is neither ONNX nor the ORT format")]
    NotAModel,
    #[error("not a model: it is not a regular file")]
    NotAFile,
    #[error("no permission to read the file")]
    NoPermission,
    #[error("broken link: its target is missing")]
    BrokenLink,
    #[error("the file changed while it was being read; try again once it is complete")]
    Changed,
    /// The encoding is damaged.
    #[error("corrupt: {0}")]
    Corrupt(String),
    /// The encoding is sound, but no runtime would accept the graph.
    #[error("invalid model: {0}")]
    Invalid(String),
    #[error("subgraphs, function calls or types nest more than {MAX_DEPTH} deep, which is zooscan's limit")]
    TooDeep,
    #[error("function calls expand to more than {limit} {unit}, which is zooscan's limit")]
    ExpandsTooFar { limit: usize, unit: &'static str },
    #[error("cannot read the file: {0}")]
    Io(io::Error),
}

/// The faults that a graph can have in either format.
impl LoadError {
    pub(super) fn cycle(model: &Model, Cycle(node): Cycle) -> Self {
        Self::Invalid(format!("{} is part of a cycle", model.describe(node)))
    }

    pub(super) fn defined_twice(name: Name) -> Self {
        Self::Invalid(format!("the value \"{name}\" is defined twice"))
    }

    pub(super) fn undefined_input(model: &Model, node: NodeId, name: Name) -> Self {
        Self::Invalid(format!("{} reads \"{name}\", which nothing defines", model.describe(node)))
    }

    pub(super) fn undefined_output(name: Name) -> Self {
        Self::Invalid(format!("nothing computes the output \"{name}\""))
    }
}

impl From<WireError> for LoadError {
    fn from(error: WireError) -> Self {
        Self::Corrupt(error.to_string())
    }
}

impl From<SourceError> for LoadError {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::NotAFile => Self::NotAFile,
            SourceError::Empty => Self::Empty,
            SourceError::BrokenLink => Self::BrokenLink,
            SourceError::Changed => Self::Changed,
            SourceError::Damaged(error) => error.into(),
            SourceError::Io(error) => error.into(),
        }
    }
}

impl From<io::Error> for LoadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::PermissionDenied { Self::NoPermission } else { Self::Io(error) }
    }
}
