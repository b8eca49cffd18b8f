//! The files of a bucket, a repository or an archive, as they were when it was listed.

use std::io;
use std::path::Path;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::read_at::ReadAt;
use crate::threads::locked;

/// One version of one file.
#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) bytes: u64,
    /// An ETag or a hash. Without one, nothing tells that the file is the same as on another day.
    pub(super) version: Option<String>,
    /// Where its bytes start in what [`Store::open`] gives.
    pub(super) start: u64,
}

/// What a listing's files are read from.
pub(super) trait Store: Send + Sync {
    /// Its reads fail unless the file is still the version that `entry` describes.
    fn open(&self, key: &str, entry: &Entry) -> io::Result<Box<dyn ReadAt>>;

    /// Asks after a file that the listing does not have. A store that was listed whole need not.
    fn look_up(&self, _key: &str) -> io::Result<Option<Entry>> {
        Ok(None)
    }

    /// Whether all files are in one stream, which [`Self::open`] gives for any of them.
    fn is_one_stream(&self) -> bool {
        false
    }

    /// The file on a disk that holds them all.
    fn disk_file(&self) -> Option<&Path> {
        None
    }
}

pub(super) struct Listing {
    pub(super) store: Box<dyn Store>,
    /// By key, which is a path with forward slashes. `None` is for a file that was asked after in vain.
    pub(super) entries: Mutex<FxHashMap<String, Option<Entry>>>,
}

impl Listing {
    pub(super) fn entry(&self, key: &str) -> io::Result<Option<Entry>> {
        if let Some(known) = locked(&self.entries).get(key) {
            return Ok(known.clone());
        }
        let found = self.store.look_up(key)?;
        Ok(locked(&self.entries).entry(key.to_owned()).or_insert(found).clone())
    }
}
