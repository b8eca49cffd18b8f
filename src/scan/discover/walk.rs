//! Goes through folders, a level at a time so that their listings can wait side by side.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::found::ModelPath;
use super::kind::{Formats, Kind};
use super::names::joined;
use super::passed_over::PassedOver;
use super::roots::Root;
use crate::error::ErrorKind;
use crate::files::Scratch;
use crate::scan::globs::PathFilter;
use crate::scan::waiting;
use crate::source::Location;

/// Their files only look like models. git-annex keeps the targets of its links in the first, and a Hugging Face cache
/// marks with an empty file in the second each name that a repository does not have.
const BOOKKEEPING_FOLDERS: [&str; 2] = [".git", ".no_exist"];

#[derive(Default)]
pub(super) struct Walk {
    formats: Formats,
    pub(super) selection: PathFilter,
    /// The real paths of the folders entered so far.
    searched: FxHashSet<PathBuf>,
    /// Links to folders, by name. They wait until the real folders are done.
    linked_folders: BTreeSet<(String, PathBuf)>,
    /// The models and folders that the globs left out, named as the globs take them.
    pub(super) left_out: Vec<String>,
    /// They have no stamps yet.
    pub(super) files: Vec<ModelPath>,
    pub(super) passed_over: PassedOver,
}

struct Folder {
    path: PathBuf,
    real_path: PathBuf,
    name: String,
}

impl Walk {
    pub(super) fn new(formats: Formats, selection: PathFilter) -> Self {
        Self { formats, selection, ..Self::default() }
    }

    pub(super) fn roots(&mut self, roots: Vec<Root>) {
        let (folders, files): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| root.is_folder);
        for root in folders {
            self.tree(root.path, root.name);
        }
        while let Some((name, path)) = self.linked_folders.pop_first() {
            self.tree(path, name);
        }
        for root in files {
            self.named_file(root);
        }
    }

    fn tree(&mut self, path: PathBuf, name: String) {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut level = vec![Folder { path, real_path, name }];
        while !level.is_empty() {
            level.retain(|folder| self.enters(&folder.name) && self.searched.insert(folder.real_path.clone()));
            let (listings, mut links) = (waiting::map(&level, |folder| list(&folder.path)), Vec::new());
            for (folder, listing) in std::mem::take(&mut level).into_iter().zip(listings) {
                let entries = listing.unwrap_or_else(|cause| {
                    let cause = format!("cannot list this folder: {cause}; make it readable, or exclude it");
                    self.unlisted(&folder.path, folder.name.clone(), cause);
                    Vec::new()
                });
                for (last, kind) in entries {
                    let (path, name) = (folder.path.join(&last), joined(&folder.name, last.as_ref()));
                    if kind.is_dir() {
                        level.push(Folder { path, real_path: folder.real_path.join(last), name });
                    } else if kind.is_symlink() {
                        links.push((path, name));
                    } else {
                        self.file((&path).into(), Kind::of(&name), name);
                    }
                }
            }
            let targets = waiting::map(&links, |(path, _)| leads_to_folder(path));
            links.into_iter().zip(targets).for_each(|((path, name), target)| self.link(path, name, target));
        }
    }

    fn enters(&mut self, name: &str) -> bool {
        let is_bookkeeping =
            name.rsplit('/').next().is_some_and(|last| BOOKKEEPING_FOLDERS.contains(&last) || Scratch::is_named(last));
        !is_bookkeeping && !self.excludes_folder(name)
    }

    fn excludes_folder(&mut self, name: &str) -> bool {
        let folder = format!("{name}/");
        let is_excluded = self.selection.exclude.matches(&folder);
        if is_excluded {
            self.passed_over.excluded_folders += 1;
            self.left_out.push(folder);
        }
        is_excluded
    }

    fn link(&mut self, path: PathBuf, name: String, leads_to_folder: io::Result<bool>) {
        let kind = Kind::of(&name);
        match leads_to_folder {
            Ok(true) => drop(self.linked_folders.insert((name, path))),
            // Whatever its name, it may stand for a folder that is not mounted.
            Err(error) if matches!(kind, Kind::Other | Kind::Archive) => {
                self.unlisted(&path, name, format!("broken link: {error}; restore its target, or exclude it"));
            }
            _ => self.file((&path).into(), kind, name),
        }
    }

    /// A file that the user named is tried as a model whatever its extension, unless a folder has supplied it already.
    fn named_file(&mut self, root: Root) {
        let in_searched_folder = root.real_path.parent().is_some_and(|folder| self.searched.contains(folder));
        let target = leads_to_folder(&root.path);
        match Kind::of(&root.name) {
            Kind::Other if target.is_ok() => self.file((&root.path).into(), Kind::Model(self.formats), root.name),
            _ if in_searched_folder => {}
            _ => self.link(root.path, root.name, target),
        }
    }

    fn file(&mut self, location: Location, kind: Kind, name: String) {
        let passed_over = &mut self.passed_over;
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
            Kind::Model(_) => self.files.push(ModelPath::new(location, name)),
        }
    }

    fn unlisted(&mut self, path: &Path, name: String, cause: String) {
        if !self.excludes_folder(&name) {
            let file = ModelPath::new(path.into(), if name.is_empty() { ".".into() } else { name });
            self.files.push(ModelPath { unlisted: Some(ErrorKind::Unreachable.says(cause)), ..file });
        }
    }
}

fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    fs::read_dir(folder)?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
}

fn leads_to_folder(link: &Path) -> io::Result<bool> {
    Ok(link.metadata()?.is_dir())
}
