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
    /// Of the names and sizes of all files in the zoo: shards that saw different zoos do not add up to either.
    pub(crate) zoo: Digest,
    /// Shards of zooscan 0.1.0 have none.
    #[serde(default)]
    pub(crate) contents: Option<Fingerprint>,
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
    /// Of the bytes at both ends of each file, which separate copies of a zoo share.
    pub(crate) ends: Digest,
    /// Equal for shards that read the very same files, as on a shared file system.
    pub(crate) identities: Digest,
    pub(crate) times: Digest,
}
