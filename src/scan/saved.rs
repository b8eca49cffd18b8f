//! Where converted models are saved. They are replaced together, along with the config that is for them.

use std::collections::BTreeMap;
use std::path::Path;

use super::discover::ModelPath;
use super::options::Options;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind};
use crate::files::{Batch, Inputs, Ledger};
use crate::fix::fix_sizes;
use crate::model::{self, SavedModels};
use crate::runtime;

/// The name of the batch that holds a run's outputs.
pub(crate) const OUTPUTS: &str = "scan";
/// Tells apart builds that have one version number, and survives a reinstallation.
pub(super) const SOURCE_DIGEST: &str = env!("ZOOSCAN_SOURCE_DIGEST");

/// The place for the converted forms of `files`, if those are kept. Fails if one of them could not be saved.
pub(super) fn models(options: &Options, files: &[ModelPath]) -> Result<Option<SavedModels>, Error> {
    let Some(folder) = options.runtime.as_ref().and_then(|runtime| runtime.save_to.as_deref()) else { return Ok(None) };
    let (search, within) = (&options.search, options.saves_within.clone().unwrap_or_default());
    // Several zoos, or parts of one, may be saved into one folder. Each removes only the files that it saved itself.
    let sources: Vec<_> = search.paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let name = format!("ort-{}", Digest::of(format!("{sources:?} {:?}", search.include).as_bytes()));
    let name = if options.saves_within.is_some() { OUTPUTS } else { &name };
    let is_source = folder.canonicalize().is_ok_and(|folder| sources.iter().any(|source| source.starts_with(&folder)));
    let ledger = Ledger::read(folder, name);

    let (mut inputs, mut destinations) = (Inputs::default(), BTreeMap::new());
    for file in files {
        let (is_onnx, saved) = (model::is_onnx(&file.location), within.join(runtime::saved_name(&file.name)));
        if is_onnx && let Some(first) = destinations.insert(saved.clone(), file) {
            let (first, second, saved) = (&first.name, &file.name, saved.display());
            let clash = format!("{first} and {second} would both be saved as {saved}; rename or exclude one of them");
            return Err(ErrorKind::Write.says(clash));
        }
        // A search finds what was saved into its folders the night before. That is an output, not an input.
        if is_onnx || (is_source && !ledger.owns(Path::new(&file.name))) {
            file.add_to(&mut inputs);
        }
    }
    let batch = Batch::for_folder(folder, name, inputs)?;
    for (saved, file) in destinations {
        if options.shard.is_none_or(|shard| file.is_in(shard)) { batch.check(saved)? } else { batch.spare(saved) }
    }
    Ok(Some(SavedModels { batch, within, maker: SOURCE_DIGEST.to_owned(), fix_sizes }))
}

/// An app's models of an earlier run are outputs, even where a search of the zoo finds them.
pub(super) fn drop_apps_models(options: &Options, files: &mut Vec<ModelPath>) {
    for app in options.other_builds.iter().map(|build| &build.settings) {
        let folder =
            app.runtime.as_ref().and_then(|runtime| Some(runtime.save_to.as_ref()?.join(app.saves_within.as_ref()?)));
        if let Some(folder) = folder.and_then(|folder| folder.canonicalize().ok()) {
            let is_saved = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&folder));
            files.retain(|file| !(file.name.ends_with(".ort") && file.location.path().is_some_and(is_saved)));
        }
    }
}
