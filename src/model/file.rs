//! From a location to a decoded model. A file that changed meanwhile voids the result, and explains any error.

use std::path::{Path, PathBuf};

use bumpalo::Bump;

use super::stages;
use crate::ir::{Format, Model};
use crate::load::{self, LoadError, ModelFile};
use crate::needs::{BuildTarget, Level, Needs};
use crate::source::{Location, Skeleton};

fn with_file<T>(location: Location, work: impl FnOnce(&ModelFile) -> Result<T, LoadError>) -> Result<T, LoadError> {
    let file = load::open(location)?;
    let result = work(&file);
    file.verify()?;
    result
}

/// Decodes the file at a path, a URL or a [`Location`] for `work`.
pub(crate) fn read<T>(location: impl Into<Location>, work: impl FnOnce(Model) -> T) -> Result<T, LoadError> {
    with_file(location.into(), |file| load::decode(file, &Bump::new()).map(work))
}

/// As [`read`], for splicing: the model is decoded from the file's skeleton. `None` for a file in the ORT format.
///
/// `work` must verify the file itself, before it keeps anything that it made.
pub(crate) fn read_skeleton<T, E: From<LoadError>>(
    path: &Path,
    work: impl for<'a> FnOnce(&'a ModelFile, &'a Skeleton, Model<'a>) -> Result<T, E>,
) -> Result<Option<T>, E> {
    let file = ModelFile::with_weights(path)?;
    let run = || {
        let skeleton = Skeleton::read(file.source.file(), file.bytes().len()).map_err(LoadError::from)?;
        work(&file, &skeleton, load::decode_bytes(skeleton.bytes(), &Bump::new())?)
    };
    let result = (file.format() == Format::Onnx).then(run).transpose();
    result.map_err(|fault| file.verify().map_or_else(E::from, |()| fault))
}

/// Whether the file can be opened, and is not in the ORT format.
pub(crate) fn is_onnx(location: &Location) -> bool {
    load::open(location).is_ok_and(|file| file.format() == Format::Onnx)
}

/// The paths of the side files of the model at `location`. One that cannot be read has none that are known.
pub(crate) fn side_files(location: &Location) -> Vec<PathBuf> {
    read(location, |model| side_files_of(&model, location)).unwrap_or_default()
}

pub(super) fn side_files_of(model: &Model, location: &Location) -> Vec<PathBuf> {
    model.external_files.iter().filter_map(|name| location.side_file(&name.text()).path().map(PathBuf::from)).collect()
}

/// What a build needs to load the file as it is: predicted for ONNX, and exact for the ORT format.
pub(super) fn needs(location: &Location, target: &BuildTarget) -> Result<Needs, LoadError> {
    with_file(location.clone(), |file| {
        if target.level == Level::Written
            && !target.types
            && let Some(census) = load::census(file.encoded())?
        {
            return Ok(Needs::from_census(&census));
        }
        // Not `load::decode`, which also looks for the weights' side files: they have no bearing on a config.
        load::decode_bytes(file.encoded(), &Bump::new()).map(|mut model| {
            file.note_returning_paths(&mut model);
            let on_loading = model.warnings().to_vec();
            stages::needs_of(model, target).with_warnings(on_loading)
        })
    })
}
