//! What a shard saw of the zoo, by which a merge knows that the shards add up to the zoo of one moment.
//!
//! A shard looks at no file of another. It need not: if no file changed between the start of the first shard and the
//! shard that read it, together they show the zoo as it was at that start.

use super::discover::Found;
use crate::run::{Fingerprint, Part, Shard};

impl Part {
    /// Keeps the files of `shard`, and describes them. A scan that saves models has found those of all shards.
    pub(super) fn select(shard: Shard, found: &mut Found) -> Self {
        found.files.retain(|file| file.is_in(shard));
        // A time in the future says only that a clock is wrong.
        let (zoo, now) = (found.zoo, jiff::Timestamp::now().as_microsecond().cast_unsigned());
        let changes = found.files.iter().filter_map(|file| Some(file.stamp?.changed)).filter(|&changed| changed <= now);
        let seen = Fingerprint {
            sizes: zoo.sizes,
            place: zoo.place,
            versions: zoo.versions,
            began: zoo.began,
            last_change: changes.max().unwrap_or(0),
        };
        Self { shard, zoo: zoo.names, seen: Some(seen) }
    }
}

impl Fingerprint {
    /// Copies of a zoo have times and ETags of their own, so those count only for the very same files.
    pub(super) fn shows_change(self, other: Self) -> bool {
        let differ =
            self.versions != other.versions || self.last_change > other.began || other.last_change > self.began;
        self.sizes != other.sizes || (self.place == other.place && differ)
    }
}
