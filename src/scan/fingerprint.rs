//! What a shard saw of the whole zoo, by which a merge knows that no model changed between the shards.
//!
//! Each shard looks at every file, so it cannot afford to decode them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::num::NonZeroUsize;

use super::discover::ModelPath;
use super::stamp::nanoseconds;
use super::workers;
use crate::digest::Digest;
use crate::error::Error;
use crate::run::Fingerprint;

/// A model starts with its exporter and its nodes, and ends with weights, inputs and outputs.
const END_BYTES: u64 = 16 * 1024;

impl Fingerprint {
    pub(super) fn of(files: &[ModelPath], jobs: Option<NonZeroUsize>) -> Result<Self, Error> {
        // The shard that has a file reports it if it cannot be read.
        let each = workers::map(files, jobs, |file| Ok(of_file(file).ok()), |_, parts| parts.ok().flatten())?;
        let [ends, identities, times] =
            [0, 1, 2].map(|part| Digest::START.numbers(each.iter().map(|file| file.unwrap_or_default()[part])));
        Ok(Self { ends, identities, times })
    }

    /// Copies of a zoo have times of their own, so those count only for the very same files.
    pub(super) fn shows_change(self, other: Self) -> bool {
        self.ends != other.ends || (self.identities == other.identities && self.times != other.times)
    }
}

/// The file's part in each field of a [`Fingerprint`].
fn of_file(found: &ModelPath) -> io::Result<[u64; 3]> {
    let metadata = found.path.metadata()?;
    let mut ends = Vec::new();
    // Opening a pipe would wait for a writer.
    if metadata.is_file() {
        let mut file = File::open(&found.path)?;
        for start in [0, metadata.len().saturating_sub(END_BYTES).max(END_BYTES)] {
            ends.reserve(END_BYTES as usize);
            file.seek(SeekFrom::Start(start))?;
            (&file).take(END_BYTES).read_to_end(&mut ends)?;
        }
    }
    let identity = Digest::START.number(nanoseconds(metadata.created()));
    #[cfg(unix)]
    let identity = identity.number(std::os::unix::fs::MetadataExt::ino(&metadata));
    Ok([Digest::of(&ends).0, identity.0, nanoseconds(metadata.modified())])
}
