//! The optimizers' source files in a checkout, and which of them include which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Error, cpp};
use crate::text;

pub(super) const OPTIMIZERS: &str = "onnxruntime/core/optimizer";
const HEADER_EXTENSIONS: [&str; 3] = ["h", "hpp", "inc"];
const SOURCE_EXTENSIONS: [&str; 2] = ["cc", "cpp"];

/// The text of each file, by its path in the checkout with forward slashes.
pub(super) type Files = BTreeMap<String, String>;

pub(super) fn read(path: &Path) -> Result<String, Error> {
    text::read(path).map_err(|source| Error::Read { path: path.to_owned(), source })
}

pub(super) fn is_header(file: &str) -> bool {
    has_extension(Path::new(file), &HEADER_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

/// Every C++ file under the optimizer folder.
pub(super) fn read_optimizers(root: &Path) -> Result<Files, Error> {
    let mut files = BTreeMap::new();
    let folder = root.join(OPTIMIZERS);
    for entry in walkdir::WalkDir::new(&folder).into_iter().filter(|_| folder.is_dir()) {
        let path = entry.map_err(|error| Error::Read { path: folder.clone(), source: error.into() })?.into_path();
        if (has_extension(&path, &HEADER_EXTENSIONS) || has_extension(&path, &SOURCE_EXTENSIONS)) && path.is_file() {
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            files.insert(name, read(&path)?);
        }
    }
    if files.is_empty() { Err(Error::NoOptimizers { root: root.to_owned(), folder: OPTIMIZERS }) } else { Ok(files) }
}

/// The files of `files` that `file` includes, directly or not.
pub(super) fn included_by<'f>(file: &'f String, files: &'f Files) -> BTreeSet<&'f String> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![file]);
    while let Some(includer) = pending.pop() {
        let folder = includer.rsplit_once('/').map_or("", |(folder, _)| folder);
        for name in cpp::includes(&files[includer]) {
            let header = [folder, "onnxruntime"].iter().find_map(|base| files.get_key_value(&format!("{base}/{name}")));
            pending.extend(header.map(|(header, _)| header).filter(|&header| header != file && found.insert(header)));
        }
    }
    found
}
