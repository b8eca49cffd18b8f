//! Finds the model files under the paths that the user gave, and names them for the reports.
//!
//! The list is complete before analysis starts. That takes a few microseconds a file, and in return the progress bar
//! knows its total, big models start first, and an empty search is an error before anything is written.

mod names;
mod passed_over;
mod roots;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use self::names::joined;
pub(crate) use self::passed_over::PassedOver;
use super::globs::{Globs, PathFilter};
use super::stamp::Stamp;
use crate::diagnostic::{Warning, WarningId};
use crate::error::{Error, ErrorKind};
use crate::files::Scratch;

/// Their files only look like models. git-annex keeps the targets of its links in the first, and a Hugging Face cache
/// marks with an empty file in the second each name that a repository does not have.
const BOOKKEEPING_FOLDERS: [&str; 2] = [".git", ".no_exist"];

/// Which model formats a search takes, going by file extension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Formats {
    Onnx,
    Ort,
    #[default]
    Both,
}

/// Where to look for models, and which to take.
#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    /// Files and folders.
    pub(crate) paths: Vec<PathBuf>,
    /// If there are any, only names that match one of these globs are taken.
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) formats: Formats,
}

/// A file to analyse.
#[derive(Clone, Debug)]
pub(crate) struct ModelPath {
    /// Where to open it.
    pub(crate) path: PathBuf,
    /// What reports call it: relative to the scanned folder, with forward slashes. Untrusted text.
    pub(crate) name: String,
    /// `None` if the file cannot be reached; opening it tells why.
    pub(crate) stamp: Option<Stamp>,
    /// Set for a folder that cannot be listed, or a link to nothing. It may hide models, so it counts as a failure.
    pub(crate) unlisted: Option<String>,
}

impl ModelPath {
    pub(crate) fn bytes(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.bytes)
    }
}

/// The result of a search.
#[derive(Debug, Default)]
pub(crate) struct Found {
    /// Sorted by name, and never empty.
    pub(crate) files: Vec<ModelPath>,
    pub(crate) passed_over: PassedOver,
    /// About the globs that had no effect.
    idle_globs: Vec<String>,
}

impl Found {
    /// What the user should know of the search: files that may hide models, and globs that had no effect.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let hidden = self.passed_over.suspicious().map(|files| WarningId::PassedOver.says(files.to_string()));
        hidden.into_iter().chain(self.idle_globs.iter().map(|text| WarningId::IdleGlob.says(text))).collect()
    }
}

impl Search {
    /// A search of `paths` for every model.
    pub(crate) fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Lists the models. Links are followed, and each folder is searched once, under its own name if it has one here.
    pub(crate) fn find(&self) -> Result<Found, Error> {
        let mut walk = Walk {
            formats: self.formats,
            selection: PathFilter { include: Globs::new(&self.include)?, exclude: Globs::new(&self.exclude)? },
            searched: FxHashSet::default(),
            linked_folders: BTreeSet::new(),
            left_out: Vec::new(),
            found: Found::default(),
        };
        let (folders, files): (Vec<_>, Vec<_>) =
            roots::named(&self.paths)?.into_iter().partition(|root| root.is_folder);
        for root in folders {
            walk.folder(&root.path, &root.name);
        }
        while let Some((name, path)) = walk.linked_folders.pop_first() {
            walk.folder(&path, &name);
        }
        for root in files {
            walk.named_file(root);
        }
        let mut found = walk.found;
        if found.files.is_empty() {
            return Err(self.nothing_found(found.passed_over));
        }
        found.files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let seen = found.files.iter().map(|file| &file.name).chain(&walk.left_out);
        found.idle_globs = walk.selection.idle_globs(seen.map(String::as_str));
        Ok(found)
    }

    fn nothing_found(&self, passed_over: PassedOver) -> Error {
        let places: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        let places = places.join(", ");
        let wanted = match self.formats {
            Formats::Onnx => ".onnx",
            Formats::Ort => ".ort",
            Formats::Both => ".onnx and .ort",
        };
        ErrorKind::NoModels.says(format!("no model found in {places} (looked for {wanted} files); {passed_over}"))
    }
}

/// What a file's name says that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Model(Formats),
    Archive,
    /// A `._*` file, in which macOS keeps the attributes of another file.
    Sidecar,
    Other,
}

impl Kind {
    fn of(name: &str) -> Self {
        const ARCHIVES: [&str; 9] = ["zip", "tar", "gz", "tgz", "xz", "bz2", "zst", "7z", "rar"];
        let file_name = name.rsplit_once('/').map_or(name, |(_, last)| last);
        let extension = file_name.rsplit_once('.').map_or("", |(_, last)| last);
        let is = |known: &str| extension.eq_ignore_ascii_case(known);
        if file_name.starts_with("._") {
            Self::Sidecar
        } else if is("onnx") {
            Self::Model(Formats::Onnx)
        } else if is("ort") {
            Self::Model(Formats::Ort)
        } else if ARCHIVES.into_iter().any(is) {
            Self::Archive
        } else {
            Self::Other
        }
    }
}

struct Walk {
    formats: Formats,
    selection: PathFilter,
    /// The real paths of the folders entered so far.
    searched: FxHashSet<PathBuf>,
    /// Links to folders, by name. They wait until the real folders are done.
    linked_folders: BTreeSet<(String, PathBuf)>,
    /// The models and folders that the globs left out, named as [`Globs::matches`] takes them.
    left_out: Vec<String>,
    found: Found,
}

impl Walk {
    fn folder(&mut self, top: &Path, prefix: &str) {
        let real_top = top.canonicalize().unwrap_or_else(|_| top.to_owned());
        let mut entries = WalkDir::new(top).into_iter();
        while let Some(entry) = entries.next() {
            let path = entry.as_ref().map_or_else(|error| error.path().unwrap_or(top), |entry| entry.path());
            let relative = path.strip_prefix(top).unwrap_or(path);
            let name = joined(prefix, relative);
            match &entry {
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), io::Error::to_string);
                    self.unlisted(
                        path,
                        name,
                        format!("cannot list this folder: {cause}; make it readable, or exclude it"),
                    );
                }
                Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {
                    if !self.enters(&name, real_top.join(relative)) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.file_type().is_symlink() => self.link(path, name),
                Ok(_) => self.file(path, Kind::of(&name), name),
            }
        }
    }

    fn enters(&mut self, name: &str, real_path: PathBuf) -> bool {
        let is_bookkeeping =
            name.rsplit('/').next().is_some_and(|last| BOOKKEEPING_FOLDERS.contains(&last) || Scratch::is_named(last));
        !is_bookkeeping && !self.excludes_folder(name) && self.searched.insert(real_path)
    }

    fn excludes_folder(&mut self, name: &str) -> bool {
        let folder = format!("{name}/");
        let is_excluded = self.selection.exclude.matches(&folder);
        if is_excluded {
            self.found.passed_over.excluded_folders += 1;
            self.left_out.push(folder);
        }
        is_excluded
    }

    fn link(&mut self, path: &Path, name: String) {
        let kind = Kind::of(&name);
        match path.metadata() {
            Ok(target) if target.is_dir() => drop(self.linked_folders.insert((name, path.to_owned()))),
            // Whatever its name, it may stand for a folder that is not mounted.
            Err(error) if matches!(kind, Kind::Other | Kind::Archive) => {
                self.unlisted(path, name, format!("broken link: {error}; restore its target, or exclude it"));
            }
            _ => self.file(path, kind, name),
        }
    }

    /// A file that the user named is tried as a model whatever its extension, unless a folder has supplied it already.
    fn named_file(&mut self, root: roots::Root) {
        let in_searched_folder = root.real_path.parent().is_some_and(|folder| self.searched.contains(folder));
        match Kind::of(&root.name) {
            Kind::Other if root.path.exists() => self.file(&root.path, Kind::Model(self.formats), root.name),
            _ if in_searched_folder => {}
            _ => self.link(&root.path, root.name),
        }
    }

    fn file(&mut self, path: &Path, kind: Kind, name: String) {
        let passed_over = &mut self.found.passed_over;
        match kind {
            Kind::Sidecar => passed_over.sidecars += 1,
            Kind::Archive => passed_over.archives += 1,
            Kind::Other => passed_over.other_files += 1,
            Kind::Model(Formats::Onnx) if self.formats == Formats::Ort => passed_over.onnx_files += 1,
            Kind::Model(Formats::Ort) if self.formats == Formats::Onnx => passed_over.ort_files += 1,
            _ if !self.selection.takes(&name) => {
                passed_over.filtered += 1;
                self.left_out.push(name);
            }
            Kind::Model(_) => {
                self.found.files.push(ModelPath {
                    path: path.to_owned(),
                    name,
                    stamp: Stamp::of(path),
                    unlisted: None,
                });
            }
        }
    }

    fn unlisted(&mut self, path: &Path, name: String, cause: String) {
        if !self.excludes_folder(&name) {
            let name = if name.is_empty() { ".".into() } else { name };
            self.found.files.push(ModelPath { path: path.to_owned(), name, stamp: None, unlisted: Some(cause) });
        }
    }
}
