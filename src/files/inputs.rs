//! The files that a command reads, recognised under any of their names.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

/// Files that no output may replace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    identities: FxHashSet<Identity>,
    /// By size. They are looked at only if an output of that size exists, so a big zoo costs no system calls here.
    unidentified: FxHashMap<u64, Vec<PathBuf>>,
}

impl Inputs {
    pub(crate) fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut inputs = Self::default();
        inputs.extend(paths);
        inputs
    }

    /// A file that is absent has nothing to lose, and is left out.
    pub(crate) fn extend(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.identities.extend(paths.into_iter().filter_map(|path| identity(path.as_ref())));
    }

    /// Adds a file whose size is known.
    pub(crate) fn add_sized(&mut self, path: &Path, bytes: u64) {
        self.unidentified.entry(bytes).or_default().push(path.to_owned());
    }

    pub(super) fn contains(&mut self, path: &Path) -> bool {
        let Ok(found) = path.metadata() else { return false };
        let of_equal_size = self.unidentified.remove(&found.len());
        self.extend(of_equal_size.unwrap_or_default());
        identity(path).is_some_and(|identity| self.identities.contains(&identity))
    }
}

/// The device and the inode. The size and time tell a new file from a replaced one whose inode it was given.
#[cfg(unix)]
type Identity = (u64, u64, u64, Option<std::time::SystemTime>);

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|found| (found.dev(), found.ino(), found.len(), found.modified().ok()))
}

#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok()
}
