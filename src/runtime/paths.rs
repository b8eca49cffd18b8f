//! Takes this machine's paths out of the runtime's messages, which end up in configs, reports and histories.

use std::cmp::Reverse;
use std::path::{MAIN_SEPARATOR, Path};

use crate::sorting;

/// Calls the file at `model` by its `name` in the zoo, and its neighbours likewise.
pub(super) fn relative(message: &str, model: &Path, name: &str) -> String {
    let folder_name = name.rsplit_once('/').map(|(folder, _)| folder);
    let absolute = std::path::absolute(model).ok();
    let resolved_folder = absolute.as_ref().and_then(|path| path.parent()?.canonicalize().ok());
    let files = [Some(model.to_owned()), absolute, model.canonicalize().ok()];
    let folders = files.iter().flatten().filter_map(|file| file.parent()).chain(resolved_folder.as_deref());

    let mut spellings: Vec<_> =
        files.iter().flatten().map(|file| (file.display().to_string(), name.to_owned())).collect();
    // A relative folder, or the root, is too short to be told from other words.
    for folder in folders.filter(|folder| folder.is_absolute() && folder.parent().is_some()) {
        let prefix = folder_name.map(|folder| format!("{folder}/")).unwrap_or_default();
        spellings.push((format!("{}{MAIN_SEPARATOR}", folder.display()), prefix));
        spellings.push((folder.display().to_string(), folder_name.unwrap_or(".").to_owned()));
    }
    sorting::sort_by_key(&mut spellings, |(spelling, _)| Reverse(spelling.len()));

    let (mut text, mut rest) = (String::new(), message);
    while let Some(next) = rest.chars().next() {
        let found = spellings.iter().find(|(spelling, _)| !spelling.is_empty() && rest.starts_with(spelling));
        let (length, said) = found.map_or((next.len_utf8(), &rest[..next.len_utf8()]), |(old, new)| (old.len(), new));
        text.push_str(said);
        rest = &rest[length..];
    }
    text.split('"').map(without_folders).collect::<Vec<_>>().join("\"")
}

/// The runtime also quotes paths outside the zoo, such as the target of a link. A node's name only looks like one.
fn without_folders(quoted: &str) -> String {
    let file = Some(Path::new(quoted)).filter(|path| path.is_absolute() && path.exists()).and_then(Path::file_name);
    file.map_or_else(|| quoted.to_owned(), |file| format!(".../{}", file.display()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_model_its_neighbours_and_its_folder_get_their_names_in_the_zoo() {
        let said = |name| relative("/z/v/m.onnx: no /z/v/w.bin in \"/z/v\"", Path::new("/z/v/m.onnx"), name);
        assert_eq!(said("v/m.onnx"), "v/m.onnx: no v/w.bin in \"v\"");
        assert_eq!(said("m.onnx"), "m.onnx: no w.bin in \".\"");
    }
}
