//! What the file system says about a file, by which a later scan knows that it has not changed.

use std::fs::Metadata;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::digest::Digest;

/// A file's size, times and identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) bytes: u64,
    /// Of the size, the modification time and [`identity`].
    pub(super) digest: Digest,
}

impl Stamp {
    /// The stamp of the file at `path`, or of the file that it links to.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let digest = Digest::START.numbers([metadata.len(), nanoseconds(metadata.modified())]);
        Some(Self { bytes: metadata.len(), digest: digest.numbers(identity(&metadata)) })
    }

    /// Covers the side files of the model at `path` too: a warning says that one is absent, and `--runtime` reads them.
    pub(crate) fn with_side_files(self, path: &Path, side_files: &[String]) -> Digest {
        let side = |name| Self::of(&path.with_file_name(name)).map_or(0, |stamp| stamp.digest.0);
        self.digest.numbers(side_files.iter().map(side))
    }
}

pub(super) fn nanoseconds(time: std::io::Result<SystemTime>) -> u64 {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |age| age.as_nanos() as u64)
}

/// The change time, which no tool can set back, and the inode, which tells apart files written in one clock tick.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> [u64; 3] {
    use std::os::unix::fs::MetadataExt;
    [metadata.ctime().cast_unsigned(), metadata.ctime_nsec().cast_unsigned(), metadata.ino()]
}

/// Where there is no change time, the creation time tells a replaced file.
#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> [u64; 1] {
    [nanoseconds(metadata.created())]
}
