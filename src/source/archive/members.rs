//! The list of an archive's files as it grows, and the limits on it.

use std::io;

use rustc_hash::FxHashMap;

use crate::digest::Digest;
use crate::source::error::over_limit;
use crate::source::listing::Entry;
use crate::text;

const MOST_MEMBERS: usize = 1_000_000;
const MOST_NAME_BYTES: usize = 128 << 20;
pub(super) const MOST_INFLATED_BYTES: u64 = 64 << 30;

pub(super) struct Members {
    /// Of the archive.
    version: Option<Digest>,
    /// As when it is unpacked, the last of several files with one name stays.
    pub(super) entries: FxHashMap<String, Entry>,
    count: usize,
    name_bytes: usize,
    inflated_bytes: u64,
}

impl Members {
    pub(super) fn new(version: Option<Digest>) -> Self {
        Self { version, entries: FxHashMap::default(), count: 0, name_bytes: 0, inflated_bytes: 0 }
    }

    /// Counts an item of any kind, with the bytes of its names.
    pub(super) fn count(&mut self, name_bytes: usize) -> io::Result<()> {
        (self.count, self.name_bytes) = (self.count + 1, self.name_bytes + name_bytes);
        match (self.count > MOST_MEMBERS, self.name_bytes > MOST_NAME_BYTES) {
            (true, _) => Err(over_limit("it has more than 1,000,000 files")),
            (_, true) => Err(over_limit("its files' names come to more than 128 MB")),
            _ => Ok(()),
        }
    }

    /// Counts bytes that reading the archive may have to inflate.
    pub(super) fn inflates(&mut self, bytes: u64) -> io::Result<()> {
        self.inflated_bytes = self.inflated_bytes.saturating_add(bytes);
        if self.inflated_bytes > MOST_INFLATED_BYTES { Err(too_large()) } else { Ok(()) }
    }

    pub(super) fn add(&mut self, key: String, entry: Entry) {
        self.entries.insert(key, Entry { version: self.version.map(String::from), ..entry });
    }
}

pub(super) fn too_large() -> io::Error {
    over_limit("it unpacks to more than 64 GB")
}

/// A file's name without the steps that lead nowhere. Nothing is written by it, so `..` is harmless.
pub(super) fn key_of(name: &[u8]) -> String {
    let name = text::from_bytes(name);
    Vec::from_iter(name.split('/').filter(|step| !matches!(*step, "" | "."))).join("/")
}
