//! Why an audit cannot be made.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read {path}")]
    Read { path: PathBuf, source: io::Error },
    #[error("{root} has no C++ under {folder}; give --ort-root the top folder of an ONNX Runtime checkout")]
    NoOptimizers { root: PathBuf, folder: &'static str },
    #[error("{path} is absent or declares no operator; give --onnx-root the top folder of an ONNX checkout")]
    NoSchemas { path: PathBuf },
    #[error("there are no ONNX headers, and {path} names no ONNX release; give --onnx-root an ONNX checkout")]
    NoRelease { path: PathBuf },
    #[error("there are no ONNX headers, and zooscan has no catalog for ONNX {release}; give --onnx-root its checkout")]
    UnknownRelease { release: String },
    #[error("{path}:{line}: `{text}` is no accepted finding; write FILE[:LINE] OPERATOR, or copy a line of the report")]
    BadEntry { path: PathBuf, line: usize, text: String },
}
