//! The files of a bucket, a repository or an archive, as they were when it was listed.

use std::io;
use std::path::Path;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::read_at::ReadAt;
use super::stamp::Stamp;
use crate::digest::Digest;
use crate::threads::locked;

/// One version of one file.
#[derive(Clone, Default)]
pub(super) struct Entry {
    pub(super) bytes: u64,
    /// An ETag or a hash. Without one, nothing tells that the file is the same as on another day.
    pub(super) version: Option<String>,
    /// Where its bytes start in what [`Store::open`] gives.
    pub(super) start: u64,
    /// Its place in an archive's directory.
    pub(super) index: usize,
    /// Why its bytes cannot be had, if that is known already.
    pub(super) unreadable: Option<&'static str>,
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
    fn disk_file(&self) -> Option<(&Path, Stamp)> {
        None
    }
}

pub(super) struct Listing {
    pub(super) store: Box<dyn Store>,
    /// Of the bucket or the server. An ETag means something only there.
    pub(super) origin: Digest,
    /// By key, which is a path with forward slashes. `None` is for a file that was asked after in vain.
    pub(super) entries: Mutex<FxHashMap<String, Option<Entry>>>,
}

impl Listing {
    pub(super) fn new(
        store: impl Store + 'static,
        origin: &str,
        entries: impl IntoIterator<Item = (String, Entry)>,
    ) -> Self {
        let entries = Mutex::new(entries.into_iter().map(|(key, entry)| (key, Some(entry))).collect());
        Self { store: Box::new(store), origin: Digest::of(origin.as_bytes()), entries }
    }

    pub(super) fn stamp(&self, key: &str, entry: &Entry) -> Stamp {
        let place = self.origin.bytes(key.as_bytes()).number(entry.bytes);
        let digest = entry.version.as_ref().map(|version| place.bytes(version.as_bytes()));
        Stamp { bytes: entry.bytes, digest, changed: self.store.disk_file().map_or(0, |(_, stamp)| stamp.changed) }
    }

    pub(super) fn entry(&self, key: &str) -> io::Result<Option<Entry>> {
        if let Some(known) = locked(&self.entries).get(key) {
            return Ok(known.clone());
        }
        let found = self.store.look_up(key)?;
        Ok(locked(&self.entries).entry(key.to_owned()).or_insert(found).clone())
    }
}

/// The key that `path` leads to from the folder of `key`. `None` if it is absolute, or climbs above the top.
pub(super) fn key_beside(key: &str, path: &str) -> Option<String> {
    let mut steps = Vec::from_iter(key.split('/'));
    steps.pop();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop()?,
            _ => steps.push(step),
        }
    }
    (!path.starts_with('/')).then(|| steps.join("/"))
}
