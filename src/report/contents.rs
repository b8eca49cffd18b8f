//! What the outputs of a run are made from, and the names by which they refer to each other.

use crate::run::compare::Comparison;
use crate::run::{Overview, Summary};

/// The name of the HTML report.
pub(super) const PAGE: &str = "index.html";
/// The name of the config for all models.
pub(super) const CONFIG: &str = "required_operators.config";

/// All that the outputs show.
pub(crate) struct Report<'r> {
    pub(crate) overview: Overview<'r>,
    /// Against the run before this one in the history, if there is one.
    pub(crate) changes: Option<Comparison>,
    /// The stored runs and this one, oldest first. Empty without a history.
    pub(crate) history: Vec<Summary>,
}

/// What is said of a group's build, in the terminal and in a job's summary.
pub(crate) struct GroupBuild {
    pub(crate) name: String,
    pub(crate) facts: Vec<String>,
    pub(crate) command: String,
}

impl Report<'_> {
    /// The runs to chart, oldest first: those of the history, or else this one alone.
    pub(super) fn runs(&self) -> &[Summary] {
        if self.history.is_empty() { std::slice::from_ref(&self.overview.summary) } else { &self.history }
    }
}
