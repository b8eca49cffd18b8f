//! What the file system says about a file, by which a later scan knows that it has not changed.

use std::fs::Metadata;
use std::path::Path;

/// A file's size, times and identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(crate) bytes: u64,
    modified: Option<std::time::SystemTime>,
    /// The change time, which no tool can set back, and the inode: two files written in one clock tick differ by it.
    identity: (i64, i64, u64),
}

impl Stamp {
    /// The stamp of the file at `path`, or of the file that it links to.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok(), identity: identity(&metadata) })
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> (i64, i64, u64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec(), metadata.ino())
}

/// Where there is no change time, the creation time tells a replaced file.
#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> (i64, i64, u64) {
    let age = metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    age.map_or((0, 0, 0), |age| (age.as_secs().cast_signed(), age.subsec_nanos().into(), 0))
}
