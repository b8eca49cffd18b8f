//! A hash that is the same on every machine and in every release, because shards and stored runs depend on it.
//!
//! It guards against accidents, not against forgery.

use std::fmt;

use serde::{Deserialize, Serialize};

/// 2^64 divided by the golden ratio: odd, and with well-mixed bits.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A running hash, and its result. JSON holds it as hexadecimal text, since not every reader has 64-bit numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Digest(pub(crate) u64);

impl Digest {
    pub(crate) const START: Self = Self(MIXER);

    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self::START.bytes(bytes)
    }

    #[must_use]
    pub(crate) fn number(self, number: u64) -> Self {
        let product = u128::from((self.0 ^ number).wrapping_add(MIXER)) * u128::from(MIXER);
        Self((product >> u64::BITS) as u64 ^ product as u64)
    }

    #[must_use]
    pub(crate) fn numbers(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        numbers.into_iter().fold(self, Self::number)
    }

    #[must_use]
    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        let (words, rest) = bytes.as_chunks();
        let last = rest.iter().fold(0, |word, &byte| word << u8::BITS | u64::from(byte));
        self.numbers(words.iter().map(|&word| u64::from_le_bytes(word))).number(last).number(bytes.len() as u64)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_never_changes() {
        assert_eq!(Digest::of(b"vision/resnet18.onnx").to_string(), "2262db7e1c043552");
    }

    #[test]
    fn boundaries_and_trailing_zeros_count() {
        assert_ne!(Digest::of(b"ab").bytes(b"c"), Digest::of(b"a").bytes(b"bc"));
        assert_ne!(Digest::of(b"\0"), Digest::of(b"\0\0"));
    }
}
