//! What the outputs of a run are made from, and the names by which they refer to each other.

use crate::run::compare::Comparison;
use crate::run::{GateOutcome, Overview, Summary};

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
    /// A pipeline's gates; for a group, those that are only about it.
    pub(crate) gates: Vec<GateOutcome>,
    /// The command that makes this run the baseline, if a gate failed against the present one.
    pub(crate) accept: Option<String>,
    pub(crate) groups: Vec<GroupBuild>,
    /// Each group with a build of its own, and what fails in that.
    pub(crate) app_faults: Vec<(String, Vec<String>)>,
    /// Set if the run is that of one group.
    pub(super) group: Option<GroupPage>,
}

/// What a group's page has that the whole zoo's does not.
pub(super) struct GroupPage {
    pub(super) build: GroupBuild,
    pub(super) config_name: String,
    pub(super) config: String,
}

/// What is said of a group's build, in the terminal, in a job's summary and on the page.
#[derive(Clone)]
pub(crate) struct GroupBuild {
    pub(crate) name: String,
    pub(crate) facts: Vec<String>,
    pub(crate) command: String,
}

impl<'r> Report<'r> {
    /// The report of a run alone, without a history or a pipeline.
    pub(crate) fn of(overview: Overview<'r>) -> Self {
        let (history, gates, groups, app_faults) = Default::default();
        Self { overview, changes: None, history, gates, accept: None, groups, app_faults, group: None }
    }

    /// Makes it the report of one group, whose `config` is in the file `config_name`.
    pub(crate) fn for_group(self, build: GroupBuild, config_name: String, config: String) -> Self {
        Self { group: Some(GroupPage { build, config_name, config }), ..self }
    }

    /// The runs to chart, oldest first: those of the history, or else this one alone.
    pub(super) fn runs(&self) -> &[Summary] {
        if self.history.is_empty() { std::slice::from_ref(&self.overview.summary) } else { &self.history }
    }
}
