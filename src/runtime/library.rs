//! Finds the runtime's shared library from what a user has at hand: the file, an unpacked release, or Python.

use std::path::{Path, PathBuf};

use super::Error;
use crate::sorting;

/// Where a Python environment has the library, in order of preference: the folder that holds one folder for each
/// version of Python, and the place within that.
const PYTHON_PLACES: &[(&str, &str)] = &[
    ("lib", "site-packages/onnxruntime/capi"),
    ("lib64", "site-packages/onnxruntime/capi"),
    ("lib", "dist-packages/onnxruntime/capi"),
];

/// Where else it may lie below a folder that a user names, in order of preference.
const OTHER_PLACES: &[&str] = &[
    "Lib/site-packages/onnxruntime/capi", // a Python environment on Windows
    "onnxruntime/capi",                   // an environment's site-packages
    "capi",                               // the package
    "lib",                                // a release archive
    "lib64",
    "", // the library's own folder
];

/// The absolute path of the library that `given` names or holds.
pub(super) fn find(given: &Path) -> Result<PathBuf, Error> {
    let missing = |cause| Error::Missing { path: given.to_owned(), cause };
    // Links stay unresolved: a virtual environment's interpreter is a link that leads out of it.
    let path = std::path::absolute(given).map_err(missing)?;
    let mut found = if path.metadata().map_err(missing)?.is_dir() {
        search(&path, None)
    } else if name(&path).starts_with("python") {
        let version = versioned_name(&path);
        // An interpreter lies at the top of its environment, or in `bin` or `Scripts`.
        let mut roots = path.ancestors().skip(1).take(2);
        roots
            .find_map(|root| Some(search(root, version.as_deref())).filter(|found| !found.is_empty()))
            .unwrap_or_default()
    } else {
        Vec::from_iter(path.is_file().then_some(path))
    };
    // One version's folder may be a link to another's.
    found.dedup_by_key(|library| library.canonicalize().ok());
    match <[_; 1]>::try_from(found) {
        Ok([library]) => Ok(library),
        Err(found) if found.is_empty() => Err(Error::NoLibrary(given.to_owned())),
        Err(_) => Err(Error::SeveralLibraries(given.to_owned())),
    }
}

/// Such as `python3.12`: the interpreter's own name, or else that of the file that it links to.
fn versioned_name(interpreter: &Path) -> Option<String> {
    let names = [Some(interpreter.to_owned()), interpreter.canonicalize().ok()];
    names.iter().flatten().map(|path| name(path)).find(|name| is_versioned(name)).map(str::to_owned)
}

fn is_versioned(name: &str) -> bool {
    name.strip_prefix("python3.").is_some_and(|minor| minor.starts_with(|first: char| first.is_ascii_digit()))
}

/// The libraries in the first place that has any: one for each version of Python, or only that of `python` if given.
fn search(root: &Path, python: Option<&str>) -> Vec<PathBuf> {
    let is_wanted = |folder: &str| {
        folder.starts_with("python") && (!is_versioned(folder) || python.is_none_or(|python| python == folder))
    };
    let in_environment = PYTHON_PLACES.iter().map(|(parent, place)| {
        let versions = entries(&root.join(parent)).into_iter().filter(|folder| is_wanted(name(folder)));
        Vec::from_iter(versions.filter_map(|folder| library_in(&folder.join(place))))
    });
    let elsewhere = OTHER_PLACES.iter().map(|place| Vec::from_iter(library_in(&root.join(place))));
    in_environment.chain(elsewhere).find(|found| !found.is_empty()).unwrap_or_default()
}

fn library_in(folder: &Path) -> Option<PathBuf> {
    entries(folder).into_iter().find(|path| is_library(name(path)) && path.is_file())
}

/// Sorted, so that the same library is chosen every time. A folder that is absent has none.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    sorting::sort(&mut paths);
    paths
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_library(name: &str) -> bool {
    name.starts_with("libonnxruntime.so")
        || (name.starts_with("libonnxruntime.") && name.ends_with(".dylib"))
        || name == "onnxruntime.dll"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for file in files {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        root
    }

    #[test]
    fn the_library_is_found_from_every_usual_starting_point() {
        const WHEEL: &str = "env/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.32.0";
        const WINDOWS: &str = "win/Lib/site-packages/onnxruntime/capi/onnxruntime.dll";
        const ARCHIVE: &str = "mac/lib/libonnxruntime.1.20.1.dylib";
        let others = ["env/bin/python3", "env/lib/libonnxruntime.so", "win/python.exe", "renamed.so"];
        let root = tree(&[&[WHEEL, WINDOWS, ARCHIVE][..], &others].concat());
        for (given, library) in [
            ("env", WHEEL),
            ("env/bin/python3", WHEEL),
            ("env/lib/python3.11/site-packages", WHEEL),
            ("env/lib/python3.11/site-packages/onnxruntime", WHEEL),
            ("env/lib/python3.11/site-packages/onnxruntime/capi", WHEEL),
            ("win/python.exe", WINDOWS),
            ("mac", ARCHIVE),
            ("renamed.so", "renamed.so"),
        ] {
            assert_eq!(find(&root.path().join(given)).unwrap(), root.path().join(library), "{given}");
        }
    }

    #[test]
    fn a_wheel_without_the_library_and_an_absent_path_are_told_apart() {
        let root = tree(&["onnxruntime/capi/libonnxruntime_providers_shared.so"]);
        assert!(matches!(find(root.path()), Err(Error::NoLibrary(_))));
        assert!(matches!(find(&root.path().join("absent")), Err(Error::Missing { .. })));
    }
}
