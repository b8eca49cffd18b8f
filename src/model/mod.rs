//! Takes one model from its file to what commands ask about it, so that every command gives the same answer.

mod analysis;
mod assessments;
mod convert;
mod forms;
mod saved;
mod settings;
pub(crate) mod structure;

use std::path::{Path, PathBuf};

pub(crate) use analysis::{Analysis, Port};
use bumpalo::Bump;
pub(crate) use convert::{Converter, SetupError};
pub(crate) use settings::Settings;

use crate::infer;
use crate::ir::{Binding, Format, Model, SizeError, Sizes};
use crate::load::{self, LoadError, ModelFile};
use crate::needs::{BuildTarget, Level, Needs};

/// Decodes the file at `path` for `work`. A file that changed meanwhile voids the result, and explains any error.
pub(crate) fn read<T>(path: &Path, work: impl FnOnce(Model) -> T) -> Result<T, LoadError> {
    let file = load::open(path)?;
    let result = load::decode(&file, &Bump::new()).map(work);
    file.verify()?;
    result
}

/// The paths of the side files of the model at `path`. One that cannot be read has none that are known.
pub(crate) fn side_files(path: &Path) -> Vec<PathBuf> {
    let paths = |model: Model| model.external_files.iter().map(|name| path.with_file_name(&*name.text())).collect();
    read(path, paths).unwrap_or_default()
}

/// What a build needs to load the file as it is: predicted for ONNX, and exact for the ORT format.
pub(crate) fn needs(file: &ModelFile, target: &BuildTarget) -> Result<Needs, LoadError> {
    let names_suffice = target.level == Level::Written && !target.types && file.format() == Format::Onnx;
    let needs = if names_suffice {
        load::census(file.encoded()).map(|census| Needs::from_census(&census))
    } else {
        // Not `load::decode`, which also looks for the weights' side files: they have no bearing on a config.
        load::decode_bytes(file.bytes(), &Bump::new()).map(|model| {
            let on_loading = model.warnings().to_vec();
            crate::needs::needs_of(model, target).with_warnings(on_loading)
        })
    };
    file.verify()?;
    needs
}

/// Gives a freshly decoded model the sizes that a verdict is to be for, unless it cannot run with them.
pub(crate) fn give_sizes(model: &mut Model, sizes: &Sizes) -> Result<Binding, SizeError> {
    if model.binding(sizes).is_empty() {
        return Ok(Binding::default());
    }
    let without_sizes = model.clone();
    let bound = model.bind(sizes)?;
    let first = infer::new_contradictions(without_sizes, model.clone()).into_iter().next();
    first.map_or(Ok(bound), |(_, fault)| Err(SizeError::Contradicted(fault)))
}
