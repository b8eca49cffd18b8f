//! Why a part could not be extracted.

use std::path::{Path, PathBuf};

use crate::error::ErrorKind;
use crate::files::WriteError;
use crate::ir::SizeError;
use crate::load::LoadError;
use crate::model;
use crate::provider::ProviderError;
use crate::write::SpliceError;

/// Why nothing was written. Its message names the model, the cause and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{model}: {fault}")]
pub struct Error {
    model: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Size(#[from] SizeError),
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error("the ORT format cannot be cut; extract from the .onnx file that it was made from")]
    OrtFormat,
    #[error("no {what} is named \"{name}\"; {hint}")]
    UnknownName { what: &'static str, name: String, hint: String },
    #[error("\"{name}\" is inside {place}, and only the main graph can be cut; cut at that node's inputs or outputs")]
    InsideSubgraph { name: String, place: String },
    #[error("line {line} of the node list: {fault}")]
    OnLine { line: usize, fault: Box<Fault> },
    #[error("a node list needs at least two lines: the input tensor first, and the output tensor last")]
    ShortList,
    #[error("a node list starts with an input and ends with an output, and this model lacks one")]
    NoEnds,
    #[error("the part also needs {0}; add each as an --input")]
    MissingInputs(String),
    #[error("the listed nodes read {0}, which no listed node computes; add each name to the list")]
    MissingNodes(String),
    #[error("the type of {0} is unknown; give each one as in --type 'NAME=float[1,3,?]'")]
    UnknownTypes(String),
    #[error("`{0}` is no type; write one like float, int64[batch,3,?] or sequence<float>")]
    BadType(String),
    #[error("\"{name}\" is {known}, so it cannot be given the type {given}")]
    WrongType { name: String, known: String, given: String },
    #[error(transparent)]
    Splice(#[from] SpliceError),
    #[error("{0} exists and is no index of partitions; write to another path")]
    ForeignIndex(PathBuf),
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        match &self.fault {
            Fault::Load(error) => model::kind_of(error),
            Fault::Size(_) => ErrorKind::Sizes,
            Fault::Provider(_) => ErrorKind::Provider,
            Fault::Write(_) | Fault::ForeignIndex(_) => ErrorKind::Write,
            Fault::Splice(SpliceError::Load(error)) => model::kind_of(error),
            Fault::Splice(error) => error.kind(),
            _ => ErrorKind::InvalidOption,
        }
    }
}

impl Fault {
    pub(super) fn of(self, model: &Path) -> Error {
        Error { model: model.to_owned(), fault: self }
    }
}
