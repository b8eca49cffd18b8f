//! Sets of releases, so that one look at a model can answer for all of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, Not, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::release::{Release, UnknownRelease};

/// Some of the known releases. It is written as `1.17-1.19 1.24`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Releases(u64);

impl Releases {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self::between(Release::OLDEST.0, Release::NEWEST.0);

    /// From 1.`first` to 1.`last`, both included.
    pub(crate) const fn between(first: u8, last: u8) -> Self {
        Self((u64::MAX << first) & (u64::MAX >> (63 - last)))
    }

    pub(crate) const fn since(first: u8) -> Self {
        Self::between(first, Release::NEWEST.0)
    }

    /// Up to and including 1.`last`.
    pub(crate) const fn until(last: u8) -> Self {
        Self::between(Release::OLDEST.0, last)
    }

    pub(crate) const fn contains(self, release: Release) -> bool {
        self.0 >> release.0 & 1 == 1
    }

    pub(crate) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Oldest first.
    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = Release> {
        (Release::OLDEST.0..=Release::NEWEST.0).map(Release).filter(move |&release| self.contains(release))
    }

    pub(crate) fn newest(self) -> Option<Release> {
        self.iter().next_back()
    }
}

impl From<Release> for Releases {
    fn from(release: Release) -> Self {
        Self(1 << release.0)
    }
}

impl FromIterator<Release> for Releases {
    fn from_iter<I: IntoIterator<Item = Release>>(releases: I) -> Self {
        releases.into_iter().fold(Self::NONE, |set, release| set | release.into())
    }
}

impl BitOr for Releases {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Releases {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Releases {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Not for Releases {
    type Output = Self;

    fn not(self) -> Self {
        Self::ALL - self
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let releases: Vec<_> = self.iter().collect();
        let span = |span: &[Release]| match span {
            [first, .., last] => format!("{first}-{last}"),
            _ => span[0].to_string(),
        };
        f.write_str(&Vec::from_iter(releases.chunk_by(|a, b| a.0 + 1 == b.0).map(span)).join(" "))
    }
}

impl FromStr for Releases {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        text.split_whitespace().try_fold(Self::NONE, |set, span| {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            Ok(set | Self::between(first.parse::<Release>()?.0, last.parse::<Release>()?.0))
        })
    }
}

impl From<Releases> for String {
    fn from(releases: Releases) -> Self {
        releases.to_string()
    }
}

impl TryFrom<String> for Releases {
    type Error = UnknownRelease;

    fn try_from(text: String) -> Result<Self, UnknownRelease> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_is_written_as_its_spans_and_read_back() {
        let set = Releases::between(17, 19) | Release(24).into() | Releases::since(31);
        assert_eq!(set.to_string(), "1.17-1.19 1.24 1.31-1.32");
        assert_eq!(set.to_string().parse().ok(), Some(set));
        assert_eq!((!Releases::until(30)).to_string(), "1.31-1.32");
        assert_eq!("".parse().ok(), Some(Releases::NONE));
    }
}
