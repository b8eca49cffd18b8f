//! Releases of ONNX Runtime.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The minor release 1.N. Patch releases change none of the facts that zooscan holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Release(pub u8);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an ONNX Runtime release from {oldest} to {newest}", oldest = Release::OLDEST, newest = Release::NEWEST)]
pub(crate) struct UnknownRelease(String);

impl Release {
    pub(crate) const OLDEST: Self = Self(15);
    pub(crate) const NEWEST: Self = Self(32);

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    /// Takes `1.22`, `1.22.1` and `v1.22.1`.
    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let numbers: Option<Vec<_>> =
            text.trim().trim_start_matches('v').split('.').map(|n| n.parse::<u8>().ok()).collect();
        match numbers.as_deref() {
            Some(&[1, minor] | &[1, minor, _]) if Self::all().any(|known| known.0 == minor) => Ok(Self(minor)),
            _ => Err(UnknownRelease(text.to_owned())),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl TryFrom<String> for Release {
    type Error = UnknownRelease;

    fn try_from(text: String) -> Result<Self, UnknownRelease> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_read_as_people_write_them() {
        let read = ["1.22", " v1.22.1", "1.2", "2.22", "1.22.x"].map(|text| text.parse().ok());
        assert_eq!(read, [Some(Release(22)), Some(Release(22)), None, None, None]);
    }
}
