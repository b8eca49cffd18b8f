//! Names, borrowed from the file.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::text;

/// A name as the file has it, which need not be UTF-8.
#[derive(Clone, Copy, Default, Eq, PartialOrd, Ord)]
pub(crate) struct Name<'a>(pub &'a [u8]);

impl PartialEq for Name<'_> {
    /// An empty slice may point nowhere. With AVX-512, `memcmp` then makes a masked load that takes hundreds of cycles.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && (self.0.is_empty() || self.0 == other.0)
    }
}

impl Hash for Name<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.0);
    }
}

impl<'a> Name<'a> {
    pub(crate) fn text(self) -> Cow<'a, str> {
        text::from_bytes(self.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}
