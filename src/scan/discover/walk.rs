//! Goes through folders, a level at a time so that their listings can wait side by side.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::found::ModelPath;
use super::kind::{Formats, Kind};
use super::names::joined;
use super::passed_over::PassedOver;
use super::roots::Root;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind};
use crate::files::Scratch;
use crate::load::LoadError;
use crate::scan::globs::PathFilter;
use crate::scan::waiting;
use crate::source::{self, Location, Named, SourceError};

/// Their files only look like models. git-annex keeps the targets of its links in the first, and a Hugging Face cache
/// marks with an empty file in the second each name that a repository does not have.
const BOOKKEEPING_FOLDERS: [&str; 2] = [".git", ".no_exist"];

#[derive(Default)]
pub(super) struct Walk {
    formats: Formats,
    /// Whether the archives in folders are searched.
    opens_archives: bool,
    pub(super) selection: PathFilter,
    /// The real paths of the folders entered so far, and the URLs of the files met.
    searched: FxHashSet<PathBuf>,
    /// Links to folders, by name. They wait until the real folders are done.
    linked_folders: BTreeSet<(String, PathBuf)>,
    /// The models and folders that the globs left out, named as the globs take them.
    pub(super) left_out: Vec<String>,
    /// They have no stamps yet.
    pub(super) files: Vec<ModelPath>,
    /// Those still to be searched.
    pub(super) archives: Vec<ModelPath>,
    pub(super) passed_over: PassedOver,
}

struct Folder {
    path: PathBuf,
    real_path: PathBuf,
    name: String,
}

impl Walk {
    pub(super) fn new(formats: Formats, opens_archives: bool, selection: PathFilter) -> Self {
        Self { formats, opens_archives, selection, ..Self::default() }
    }

    pub(super) fn roots(&mut self, roots: Vec<Root>) {
        let (folders, files): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| root.is_folder);
        for root in folders {
            let Some(Ok(Named::Folder(mut files))) = root.remote else {
                self.tree(root.path, root.name);
                continue;
            };
            files.retain(|(path, _)| self.searched.insert(root.real_path.join(path)));
            self.listed(&root.name, files, false);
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

    /// Searches the archives that were met, side by side. One that cannot be listed counts as a failure.
    ///
    /// A shard takes an archive whole, unless that is the zoo.
    pub(super) fn open_archives(&mut self, archives: Vec<ModelPath>) {
        let listings = waiting::map_at_once(&archives, |archive| source::list_archive(&archive.location));
        for (archive, listing) in archives.into_iter().zip(listings) {
            let first = self.files.len();
            match listing.map_err(|cause| Error::from(LoadError::from(SourceError::from(cause)))) {
                Ok(members) => self.listed(&archive.name, members, true),
                Err(error) => self.failure(archive.location, archive.name.clone(), error),
            }
            if !archive.name.is_empty() {
                self.files[first..].iter_mut().for_each(|file| file.outer_name_bytes = archive.name.len());
            }
        }
    }

    /// Takes the files of a bucket, a repository or an archive as those of a folder would be.
    fn listed(&mut self, prefix: &str, files: Vec<(String, Location)>, is_archive: bool) {
        let mut entered = FxHashMap::default();
        for (path, location) in files {
            let name = joined(prefix, path.as_ref());
            let mut folders =
                name.match_indices('/').map(|(end, _)| &name[..end]).filter(|folder| folder.len() >= prefix.len());
            let mut enters =
                |folder: &str| *entered.entry(Digest::of(folder.as_bytes()).0).or_insert_with(|| self.enters(folder));
            if folders.all(&mut enters) {
                let kind = Kind::of(&name);
                self.file(location, if is_archive && kind == Kind::Archive { Kind::OtherArchive } else { kind }, name);
            }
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
            Err(error) if matches!(kind, Kind::Other | Kind::Archive | Kind::OtherArchive) => {
                self.unlisted(&path, name, format!("broken link: {error}; restore its target, or exclude it"));
            }
            _ => self.file((&path).into(), kind, name),
        }
    }

    /// A file that the user named is tried as a model whatever its extension, unless a folder has supplied it already.
    fn named_file(&mut self, root: Root) {
        // Only an archive that is the whole zoo has no name.
        let kind = if root.name.is_empty() { Kind::Archive } else { Kind::of(&root.name) };
        let (location, is_supplied) = match root.remote {
            Some(Ok(Named::File(location))) => (location, self.searched.contains(&root.real_path)),
            Some(Err(cause)) => return self.failure(Location::from(""), root.name, LoadError::Io(cause).into()),
            _ => ((&root.path).into(), root.real_path.parent().is_some_and(|folder| self.searched.contains(folder))),
        };
        let target = location.path().map_or(Ok(false), leads_to_folder);
        match kind {
            Kind::Other if target.is_ok() => self.file(location, Kind::Model(self.formats), root.name),
            Kind::Archive if target.is_ok() && !(is_supplied && self.opens_archives) => {
                self.passed_over.archives = self.passed_over.archives.saturating_sub(is_supplied.into());
                self.archive(location, root.name);
            }
            _ if is_supplied => {}
            _ if target.is_ok() => self.file(location, kind, root.name),
            _ => self.link(root.path, root.name, target),
        }
    }

    fn archive(&mut self, location: Location, name: String) {
        if !self.excludes_folder(&name) {
            self.archives.push(ModelPath::new(location, name));
        }
    }

    fn file(&mut self, location: Location, kind: Kind, name: String) {
        let passed_over = &mut self.passed_over;
        match kind {
            Kind::Sidecar => passed_over.sidecars += 1,
            Kind::Archive if self.opens_archives => self.archive(location, name),
            Kind::Archive => passed_over.archives += 1,
            Kind::OtherArchive => passed_over.other_archives += 1,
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
        self.failure(path.into(), name, ErrorKind::Unreachable.says(cause));
    }

    fn failure(&mut self, location: Location, name: String, error: Error) {
        if !self.excludes_folder(&name) {
            let file = ModelPath::new(location, if name.is_empty() { ".".into() } else { name });
            self.files.push(ModelPath { unlisted: Some(error), ..file });
        }
    }
}

fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    fs::read_dir(folder)?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
}

fn leads_to_folder(link: &Path) -> io::Result<bool> {
    Ok(link.metadata()?.is_dir())
}
