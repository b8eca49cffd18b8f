//! What can go wrong with the real runtime.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::catalog::Release;

/// Why the runtime cannot be used, or cannot convert one model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot open the runtime {}: {cause}", path.display())]
    Missing { path: PathBuf, cause: io::Error },
    #[error(
        "{} holds no ONNX Runtime library; name the library file, or a Python environment with onnxruntime 1.19 or later",
        .0.display()
    )]
    NoLibrary(PathBuf),
    #[error("{} holds ONNX Runtime for several versions of Python; name the interpreter or the library", .0.display())]
    SeveralLibraries(PathBuf),
    #[error("{} is ONNX Runtime {version}, but this zooscan has facts only up to {}", library.display(), Release::NEWEST)]
    UnknownRelease { library: PathBuf, version: String },
    #[error("{} is not a usable ONNX Runtime library (1.17 or later): {cause}", library.display())]
    Unusable { library: PathBuf, cause: Box<Error> },
    #[error("cannot write to {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot run a process for ONNX Runtime: {0}")]
    Process(io::Error),
    /// The worker's own words.
    #[error("{0}")]
    Refused(String),
    #[error("ONNX Runtime crashed ({0})")]
    Crashed(String),
    #[error("ONNX Runtime did not finish within {} s; raise --runtime-timeout", .0.as_secs_f64())]
    TimedOut(Duration),
}
