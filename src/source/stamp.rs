//! What a file's storage says about it, by which a later scan knows that it has not changed.

use std::fs::Metadata;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::digest::Digest;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) bytes: u64,
    /// Of the size and all that tells versions apart. `None` if nothing does.
    pub(crate) digest: Option<Digest>,
    /// When a file on a disk, or its archive there, last changed, in microseconds since 1970. It is 0 for any other.
    pub(crate) changed: u64,
}

impl Stamp {
    /// The stamp of the file at `path`, or of the file that it links to.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of_metadata)
    }

    pub(super) fn of_metadata(metadata: &Metadata) -> Self {
        let (bytes, modified) = (metadata.len(), nanoseconds(metadata.modified()));
        // No tool can set the change time back, and the inode tells apart files written in one clock tick.
        #[cfg(unix)]
        let (changed, file) = {
            use std::os::unix::fs::MetadataExt;
            let seconds = metadata.ctime().max(0).cast_unsigned();
            (seconds.wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec().cast_unsigned()), metadata.ino())
        };
        // Where there is no change time, the creation time tells a replaced file.
        #[cfg(not(unix))]
        let (changed, file) = (modified, nanoseconds(metadata.created()));
        Self { bytes, digest: Some(Digest::START.numbers([bytes, modified, changed, file])), changed: changed / 1000 }
    }
}

/// Is the same for the very same file or folder, also from another machine, and differs for a copy.
pub(crate) fn identity(metadata: &Metadata) -> Digest {
    let identity = Digest::START.number(nanoseconds(metadata.created()));
    #[cfg(unix)]
    let identity = identity.number(std::os::unix::fs::MetadataExt::ino(metadata));
    identity
}

fn nanoseconds(time: std::io::Result<SystemTime>) -> u64 {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |age| age.as_nanos() as u64)
}
