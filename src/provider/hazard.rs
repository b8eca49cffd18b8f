//! The `[[failure]]` and `[[caution]]` rows of a profile: what goes wrong although the provider accepts a node.

use serde::Deserialize;

use super::condition::Condition;
use super::operator_name::OperatorName;
use crate::catalog::Release;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Hazard {
    /// The last part of the id.
    pub id: String,
    /// `None` for a row about every operator.
    pub operators: Option<Vec<OperatorName>>,
    #[serde(default)]
    pub except: Vec<OperatorName>,
    pub since: Option<Release>,
    pub until: Option<Release>,
    #[serde(default)]
    pub on: Scope,
    /// It strikes where one of these fails.
    #[serde(default)]
    pub require: Vec<Condition>,
    /// What happens and why. `{node}`, `{tensor}` and `{size}` stand for what is at fault.
    pub says: String,
    /// The way round, as an order: `leave end out`.
    pub remedy: String,
    /// Where it is known from.
    #[serde(default)]
    pub source: String,
    /// Whether it is a `[[caution]]`, which depends on the data or the device and leaves the verdict alone.
    #[serde(skip)]
    pub is_caution: bool,
}

/// What a row is tested on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scope {
    /// The nodes that the provider takes.
    #[default]
    Taken,
    /// All nodes that it is asked about.
    Offered,
    /// The tensors that enter or leave a partition, constants aside.
    Boundary,
    /// An If, Loop or Scan that the provider schedules too early; see [`super::captures`]. It then takes no node at
    /// all. Such a row has no conditions.
    Captures,
}

impl Hazard {
    pub(super) fn is_about(&self, operator: &OperatorName) -> bool {
        self.operators.as_ref().is_none_or(|names| names.contains(operator)) && !self.except.contains(operator)
    }
}
