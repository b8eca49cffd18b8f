//! The folder of `--save-ort`. Its files are replaced together, along with the config that is for them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::SetupError;
use crate::digest::Digest;
use crate::files::{Batch, Inputs, Ledger};
use crate::ir::Format;
use crate::scan::discover::{ModelPath, Search};
use crate::{load, runtime};

/// The batch for the converted forms of `files`, which `search` found. Fails if one of them could not be saved.
pub(super) fn batch(folder: &Path, search: &Search, files: &[ModelPath]) -> Result<Batch, SetupError> {
    // Several zoos, or parts of one, may be saved into one folder. Each removes only the files that it saved itself.
    let sources: Vec<_> = search.paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let name = format!("ort-{}", Digest::of(format!("{sources:?} {:?}", search.include).as_bytes()));
    let is_source = folder.canonicalize().is_ok_and(|folder| sources.iter().any(|source| source.starts_with(&folder)));
    let ledger = Ledger::read(folder, &name);

    let (mut inputs, mut destinations) = (Inputs::default(), BTreeMap::<PathBuf, &str>::new());
    for file in files {
        let is_onnx = load::open(&file.path).is_ok_and(|opened| opened.format() == Format::Onnx);
        if is_onnx && let Some(first) = destinations.insert(runtime::saved_name(&file.name), &file.name) {
            let saved = runtime::saved_name(&file.name);
            return Err(SetupError::OneDestination { first: first.to_owned(), second: file.name.clone(), saved });
        }
        // A search finds what was saved into its folders the night before. That is an output, not an input.
        if is_onnx || (is_source && !ledger.owns(Path::new(&file.name))) {
            inputs.add_sized(&file.path, file.bytes());
        }
    }
    let batch = Batch::for_folder(folder, &name, inputs)?;
    destinations.keys().try_for_each(|name| batch.check(name))?;
    Ok(batch)
}
