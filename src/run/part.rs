//! What the run of a shard says of itself.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

/// What a shard's run says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Part {
    #[serde(flatten)]
    pub(crate) shard: Shard,
    /// Of the names of all files in the zoo: shards that saw different zoos do not add up to either.
    pub(crate) zoo: Digest,
    /// Shards of older releases have none.
    #[serde(default)]
    pub(crate) seen: Option<Fingerprint>,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        let valid = shard.filter(|shard| (1..=shard.count).contains(&shard.index));
        valid.ok_or_else(|| "expected K/N with K from 1 to N, such as 2/8".to_owned())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// What a shard saw of the whole zoo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Of the sizes of all files in buckets and repositories, which separate copies of a zoo share.
    pub(crate) sizes: Digest,
    /// Equal for shards that read the very same files, as on a shared file system.
    pub(crate) place: Digest,
    /// Of the ETags and hashes of all files in buckets and repositories.
    pub(crate) versions: Digest,
    /// When the shard began, in microseconds since 1970.
    pub(crate) began: u64,
    /// When the newest of its own files on a disk was changed.
    pub(crate) last_change: u64,
}
