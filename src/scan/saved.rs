//! The folder of `--save-ort`. Its files are replaced together, along with the config that is for them.

use std::collections::BTreeMap;
use std::path::Path;

use super::discover::{ModelPath, Search};
use crate::digest::Digest;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Inputs, Ledger};
use crate::run::Shard;
use crate::{model, runtime};

/// The batch for the converted forms of `files`, which `search` found. Fails if one of them could not be saved.
pub(super) fn batch(folder: &Path, search: &Search, files: &[ModelPath], shard: Option<Shard>) -> Result<Batch, Error> {
    // Several zoos, or parts of one, may be saved into one folder. Each removes only the files that it saved itself.
    let sources: Vec<_> = search.paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let name = format!("ort-{}", Digest::of(format!("{sources:?} {:?}", search.include).as_bytes()));
    let is_source = folder.canonicalize().is_ok_and(|folder| sources.iter().any(|source| source.starts_with(&folder)));
    let ledger = Ledger::read(folder, &name);

    let (mut inputs, mut destinations) = (Inputs::default(), BTreeMap::new());
    for file in files {
        let (is_onnx, saved) = (model::is_onnx(&file.path), runtime::saved_name(&file.name));
        if is_onnx && let Some(first) = destinations.insert(saved.clone(), file) {
            let (first, second, saved) = (&first.name, &file.name, saved.display());
            let clash = format!("{first} and {second} would both be saved as {saved}; rename or exclude one of them");
            return Err(ErrorKind::Write.says(clash));
        }
        // A search finds what was saved into its folders the night before. That is an output, not an input.
        if is_onnx || (is_source && !ledger.owns(Path::new(&file.name))) {
            inputs.add_sized(&file.path, file.bytes());
        }
    }
    let mut batch = Batch::for_folder(folder, &name, inputs)?;
    for (saved, file) in destinations {
        if shard.is_none_or(|shard| shard.has(file)) { batch.check(saved)? } else { batch.spare(saved) }
    }
    Ok(batch)
}
