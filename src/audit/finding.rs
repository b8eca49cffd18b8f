//! What an audit reports: lists that lack versions, and lists that it cannot read.

use serde::Serialize;

use super::cpp::Source;
use crate::catalog::qualified;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Finding {
    /// Relative to the checkout, with forward slashes.
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) kind: Kind,
    pub(super) domain: String,
    pub(super) operator: String,
    pub(super) listed: Vec<u32>,
    pub(super) missing: Vec<u32>,
    pub(super) accepted: bool,
    /// How many models of the user's zoo have the operator at a missing version.
    pub(super) models: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub(super) enum Kind {
    StaleCall,
    StaleEdge,
    StaleMap,
    /// A version between two listed ones is left out.
    Gap,
}

/// A list that someone has to check by reading it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Unresolved {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) reason: String,
    /// Whether someone has.
    pub(super) accepted: bool,
}

impl From<Kind> for &str {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::StaleCall => "stale-call",
            Kind::StaleEdge => "stale-edge",
            Kind::StaleMap => "stale-map",
            Kind::Gap => "gap",
        }
    }
}

impl Finding {
    pub(super) fn qualified_operator(&self) -> String {
        qualified(&self.domain, &self.operator)
    }
}

impl Unresolved {
    pub(super) fn new(file: &str, line: u32, reason: String) -> Self {
        Self { file: file.to_owned(), line, reason, accepted: false }
    }

    pub(super) fn abandoned_macro(file: &str, source: &Source) -> Option<Self> {
        let reason = "a macro is too large to expand, so the lists that macros make from here on are not read";
        Some(Self::new(file, source.abandoned_at?, reason.to_owned()))
    }
}
