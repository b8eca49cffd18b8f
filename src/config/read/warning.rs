//! The ways in which the runtime reads a config otherwise than it is meant.

use std::fmt;

/// A line that was understood, but that the runtime's own parser reads differently or refuses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The line, counted from 1.
    pub line: usize,
    /// What kind of trap it is. Programs go by this, since the message may be reworded.
    pub id: WarningId,
    /// What the runtime does with the line.
    pub message: String,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningId {
    /// The file has a byte order mark, or is not UTF-8.
    Encoding,
    /// A comment follows an entry on its line.
    TrailingComment,
    /// A comma or semicolon has nothing after it.
    SpareSeparator,
    /// A name or a directive is not spelt as the runtime knows it.
    Spelling,
    /// The domain has no such operator.
    UnknownOperator,
    /// The line, or the whole config, lists no operator.
    NoOperators,
    /// The runtime ignores or misreads an operator's type list.
    UnusableTypes,
    /// A type list replaces what the operator's other mentions allow.
    ReplacedTypes,
    /// Operators also get the opsets that an earlier line named together.
    SharedOpsets,
    /// A directive is repeated, or has no effect.
    NeedlessDirective,
}

/// Warnings that do not know their line yet.
pub(super) type Notes = Vec<(WarningId, String)>;

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}
