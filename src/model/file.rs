//! From a path to a decoded model. A file that changed meanwhile voids the result, and explains any error.

use std::path::{Path, PathBuf};

use bumpalo::Bump;

use super::stages;
use crate::ir::{Format, Model};
use crate::load::{self, LoadError, ModelFile};
use crate::needs::{BuildTarget, Level, Needs};

fn with_file<T>(path: &Path, work: impl FnOnce(&ModelFile) -> Result<T, LoadError>) -> Result<T, LoadError> {
    let file = load::open(path)?;
    let result = work(&file);
    file.verify()?;
    result
}

/// Decodes the file at `path` for `work`.
pub(crate) fn read<T>(path: &Path, work: impl FnOnce(Model) -> T) -> Result<T, LoadError> {
    with_file(path, |file| load::decode(file, &Bump::new()).map(work))
}

/// Whether the file can be opened, and is not in the ORT format.
pub(crate) fn is_onnx(path: &Path) -> bool {
    load::open(path).is_ok_and(|file| file.format() == Format::Onnx)
}

/// The paths of the side files of the model at `path`. One that cannot be read has none that are known.
pub(crate) fn side_files(path: &Path) -> Vec<PathBuf> {
    read(path, |model| side_files_of(&model, path).collect()).unwrap_or_default()
}

pub(super) fn side_files_of(model: &Model, path: &Path) -> impl Iterator<Item = PathBuf> {
    model.external_files.iter().map(|name| path.with_file_name(&*name.text()))
}

/// What a build needs to load the file as it is: predicted for ONNX, and exact for the ORT format.
pub(super) fn needs(path: &Path, target: &BuildTarget) -> Result<Needs, LoadError> {
    with_file(path, |file| {
        if target.level == Level::Written && !target.types && file.format() == Format::Onnx {
            return load::census(file.encoded()).map(|census| Needs::from_census(&census));
        }
        // Not `load::decode`, which also looks for the weights' side files: they have no bearing on a config.
        load::decode_bytes(file.bytes(), &Bump::new()).map(|model| {
            let on_loading = model.warnings().to_vec();
            stages::needs_of(model, target).with_warnings(on_loading)
        })
    })
}
