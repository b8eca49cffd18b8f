//! Names for the paths that the user gave: as short as tells them apart, so that they survive a move of the zoo.

use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::names::joined;
use crate::address;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind};
use crate::scan::waiting;
use crate::sorting;
use crate::source::{self, Named};

pub(super) struct Root {
    pub(super) path: PathBuf,
    /// With every link resolved but a last one to a file, which is a model of its own with its own side files.
    pub(super) real_path: PathBuf,
    /// A file's name in the reports, or the prefix of what is in a folder.
    pub(super) name: String,
    pub(super) is_folder: bool,
    /// What a URL names, or why its server did not say.
    pub(super) remote: Option<io::Result<Named>>,
    /// Differs for a copy.
    pub(super) identity: Digest,
    /// The absolute path, from which the name is cut.
    spelling: PathBuf,
}

/// The distinct roots among `paths`, outer folders first.
pub(super) fn named(paths: &[PathBuf]) -> Result<Vec<Root>, Error> {
    let locate = |path: &PathBuf| locate(path).map_err(|cause| unreachable(path, &cause));
    let has_url = paths.iter().any(|path| address::is_url(path));
    let roots = if has_url { waiting::map_at_once(paths, locate) } else { waiting::map(paths, locate) };
    let mut roots = roots.into_iter().collect::<Result<Vec<_>, _>>()?;
    sorting::sort_by(&mut roots, |a, b| (&a.real_path, &a.spelling).cmp(&(&b.real_path, &b.spelling)));
    roots.dedup_by(|a, b| a.real_path == b.real_path);

    let longest = roots.iter().map(|root| root.spelling.iter().count()).max().unwrap_or(0);
    let tells_apart = |&parts: &usize| {
        let mut seen = FxHashSet::default();
        roots.iter().all(|root| seen.insert(tail(&root.spelling, parts)))
    };
    let lone_folder =
        matches!(roots.as_slice(), [only] if only.is_folder || source::is_archive(&only.spelling.to_string_lossy()));
    let parts = if lone_folder { 0 } else { (1..longest).find(tells_apart).unwrap_or(longest) };
    if !tells_apart(&parts) {
        let refusal =
            "two of the URLs differ only in their scheme or their query, so the reports could not tell them apart";
        return Err(ErrorKind::InvalidOption.says(refusal));
    }
    for root in &mut roots {
        root.name = joined("", &tail(&root.spelling, parts));
    }
    Ok(roots)
}

fn unreachable(path: &Path, cause: &io::Error) -> Error {
    let advice = if address::is_url(path) { "" } else { "; give a model file or a folder of models" };
    ErrorKind::Unreachable.says(format!("cannot read {}: {cause}{advice}", address::shown(path)))
}

fn locate(path: &Path) -> io::Result<Root> {
    if let Some(found) = source::find_url(path) {
        return locate_url(path, found);
    }
    // A broken link passes: it gets a row with its cause.
    let metadata = path.metadata().or_else(|_| path.symlink_metadata())?;
    let absolute = std::path::absolute(path)?;
    let is_folder = metadata.is_dir();
    let real_path = match absolute.parent().zip(absolute.file_name()) {
        Some((folder, name)) if !is_folder => folder.canonicalize()?.join(name),
        _ => absolute.canonicalize()?,
    };
    let spelling = if absolute.file_name().is_some() { absolute } else { real_path.clone() };
    // A file that is replaced is in the same place still.
    let folder = real_path.parent().filter(|_| !is_folder).map_or(Ok(metadata), Path::metadata)?;
    let identity = source::identity(&folder);
    Ok(Root { path: path.to_owned(), real_path, name: String::new(), is_folder, remote: None, identity, spelling })
}

fn locate_url(url: &Path, found: io::Result<Named>) -> io::Result<Root> {
    let shown = address::shown(url);
    // A web server's URL is of one model, so a fault there costs that one. Any other may hide a whole zoo.
    let is_web = shown.starts_with("http");
    let remote = match found {
        Err(error) if !is_web || error.kind() != io::ErrorKind::HostUnreachable => return Err(error),
        found => found,
    };
    let plain = shown.split_once("://").map_or(&*shown, |(_, rest)| rest);
    let mut spelling = PathBuf::from(plain);
    if let Some(name) = remote.as_ref().ok().and_then(Named::file_name) {
        spelling.set_file_name(name);
    }
    Ok(Root {
        path: url.to_owned(),
        real_path: url.to_owned(),
        name: String::new(),
        is_folder: matches!(remote, Ok(Named::Folder(_))),
        remote: Some(remote),
        identity: Digest::of(shown.trim_end_matches('/').as_bytes()),
        spelling,
    })
}

fn tail(path: &Path, parts: usize) -> PathBuf {
    path.iter().skip(path.iter().count().saturating_sub(parts)).collect()
}
