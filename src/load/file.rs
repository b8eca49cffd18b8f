//! A model's file: its bytes, its format and its neighbours.

use std::path::{Path, PathBuf};

use super::error::LoadError;
use crate::ir::Format;
use crate::source::{Encoded, Source};

pub(crate) struct ModelFile {
    pub source: Source,
    /// As it was given, even if it is a link.
    pub path: PathBuf,
}

/// Opens a file that should hold a model. Call [`ModelFile::verify`] before trusting what was made of it.
pub(crate) fn open(path: &Path) -> Result<ModelFile, LoadError> {
    Ok(ModelFile { source: Source::open(path)?, path: path.to_owned() })
}

/// Tells the format by content, so that a misnamed file is still read rightly.
pub(crate) fn format_of(bytes: &[u8]) -> Format {
    if bytes.get(4..8) == Some(b"ORTM") { Format::Ort } else { Format::Onnx }
}

impl ModelFile {
    pub(crate) fn bytes(&self) -> &[u8] {
        self.source.bytes()
    }

    pub(crate) fn encoded(&self) -> Encoded<'_> {
        self.source.encoded()
    }

    pub(crate) fn format(&self) -> Format {
        format_of(self.bytes())
    }

    /// Fails if the file has changed since it was opened. That voids any result, and explains any other error.
    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        Ok(self.source.verify()?)
    }

    /// The size of a side file, if it is there.
    ///
    /// Looks beside the path as given, not beside a link's target: that is where a Hugging Face cache has it.
    pub(super) fn neighbour_bytes(&self, name: &str) -> Option<u64> {
        self.path.with_file_name(name).metadata().ok().map(|metadata| metadata.len())
    }
}
