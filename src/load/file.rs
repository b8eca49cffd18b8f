//! A model's file: its bytes, its format and its neighbours.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};

use super::error::LoadError;
use crate::address;
use crate::ir::{Format, Model, Name};
use crate::source::{self, Encoded, Location, Source, Structure};

pub(crate) struct ModelFile {
    pub source: Structure,
    /// As it was given, even if it is a link. It is empty unless the file is on a disk.
    pub path: PathBuf,
    location: Location,
    /// Why a server did not say whether it has a side file.
    unanswered: Cell<Option<io::Error>>,
}

/// Opens a model for its structure. Call [`ModelFile::verify`] before trusting what was made of it.
///
/// In a tensor's list of elements that is `LEAST_HOLE_BYTES` or longer, only the length is real.
pub(crate) fn open(location: impl Into<Location>) -> Result<ModelFile, LoadError> {
    let location = source::find_model(location.into())?;
    Ok(ModelFile::new(location.open()?, location))
}

/// Tells the format by content, so that a misnamed file is still read rightly.
pub(crate) fn format_of(bytes: &[u8]) -> Format {
    if source::is_ort(bytes) { Format::Ort } else { Format::Onnx }
}

impl ModelFile {
    fn new(source: Structure, location: Location) -> Self {
        Self {
            source,
            path: location.path().map(PathBuf::from).unwrap_or_default(),
            location,
            unanswered: Cell::default(),
        }
    }

    /// Finds the side files whose paths go up a folder, but end within that of the model.
    pub(crate) fn note_returning_paths(&self, model: &mut Model) {
        let folder_of = |name: &str| self.location.side_file(name).real_folder();
        let returns = |name: &&Name| {
            let folders = || folder_of(&name.text()).zip(folder_of("model"));
            name.0.windows(2).any(|pair| pair == b"..") && folders().is_some_and(|(own, home)| own.starts_with(home))
        };
        model.remarks.returning_paths = model.external_files.iter().filter(returns).copied().collect();
        model.remarks.returning_paths.sort_unstable();
    }

    /// Opens a model on a disk, of which every byte can be had.
    pub(crate) fn with_weights(path: &Path) -> Result<Self, LoadError> {
        if address::is_url(path) {
            let refusal = "this command needs the weights, which are not read from a URL; download the model first";
            return Err(LoadError::Io(io::Error::new(io::ErrorKind::Unsupported, refusal)));
        }
        Ok(Self::new(Structure::Whole(Source::open(path)?), path.into()))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.source {
            Structure::Whole(source) => source.bytes(),
            Structure::Sparse(skeleton) => skeleton.bytes(),
        }
    }

    pub(crate) fn encoded(&self) -> Encoded<'_> {
        match &self.source {
            Structure::Whole(source) => source.encoded(),
            Structure::Sparse(skeleton) => skeleton.bytes().into(),
        }
    }

    pub(crate) fn format(&self) -> Format {
        format_of(self.bytes())
    }

    /// Fails if the file has changed since it was opened, or could not be read after all. That voids any result, and
    /// explains any other error.
    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        if let Structure::Whole(source) = &self.source {
            source.verify()?;
        }
        self.unanswered.take().map_or(Ok(()), |error| Err(error.into()))
    }

    /// The size of a side file, if it is there.
    pub(super) fn neighbour_bytes(&self, name: &str) -> Option<u64> {
        let stamp = self.location.side_file(name).stamp().map_err(|error| self.unanswered.set(Some(error)));
        Some(stamp.ok()??.bytes)
    }
}
