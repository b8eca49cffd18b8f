//! Names, borrowed from the file.

use std::borrow::Cow;
use std::fmt;

use crate::text;

/// A name as the file has it, which need not be UTF-8.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name<'a>(pub &'a [u8]);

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
