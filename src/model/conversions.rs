//! Remembers what the real runtime made of each model, for a command that weighs several builds of one zoo.
//!
//! A conversion reads and writes all the weights, so it takes far longer than anything that is asked of its
//! result. The file is too large to keep, and so all the answers are worked out while it is there.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::stages::needs_of;
use crate::ir::Model;
use crate::needs::{BuildTarget, Needs, Platform};
use crate::runtime::{self, Form};
use crate::threads::locked;

/// The conversions of one runtime library. Threads may share it.
#[derive(Debug, Default)]
pub(crate) struct Conversions(Mutex<HashMap<PathBuf, Vec<(Form, Outcome)>>>);

/// A failure is kept too, since a model that hangs the runtime would cost its time limit for each build.
pub(super) type Outcome = Result<Arc<Answers>, Failure>;

/// What the builds of one level ask about a converted model.
#[derive(Debug)]
pub(super) struct Answers {
    /// An operator that only this machine's platform runs.
    pub(super) own_operator: Option<String>,
    needs: Vec<(BuildTarget, Needs)>,
}

/// The ways of the runtime to fail that are the model's doing, and would be the same another time.
#[derive(Clone, Debug)]
pub(super) enum Failure {
    Refused(String),
    Crashed(String),
    TimedOut(std::time::Duration),
}

impl Conversions {
    /// What is known of this form of the model, or else what `convert` gives.
    pub(super) fn recall_or<E>(
        &self,
        (model, form): (&Path, Form),
        convert: impl FnOnce() -> Result<Outcome, E>,
    ) -> Result<Outcome, E> {
        if let Some((_, known)) = locked(&self.0).get(model).into_iter().flatten().find(|(made, _)| *made == form) {
            return Ok(known.clone());
        }
        let outcome = convert()?;
        locked(&self.0).entry(model.to_owned()).or_default().push((form, outcome.clone()));
        Ok(outcome)
    }
}

impl Answers {
    /// For `target`, and for the builds that differ from it in their platform or in having type lists.
    pub(super) fn new(converted: &Model, target: &BuildTarget, own_operator: Option<String>) -> Self {
        let platforms = [None, Some(Platform::Arm), Some(Platform::Amd64)].into_iter();
        let targets =
            platforms.flat_map(|platform| [false, true].map(|types| BuildTarget { platform, types, ..*target }));
        let needs = targets.map(|target| (target, needs_of(converted.clone(), &target).of_conversion())).collect();
        Self { own_operator, needs }
    }

    pub(super) fn needs(&self, target: &BuildTarget) -> Needs {
        let is_alike = |other: &BuildTarget| (other.platform, other.types) == (target.platform, target.types);
        self.needs.iter().find(|(other, _)| is_alike(other)).map(|(_, needs)| needs.clone()).unwrap_or_default()
    }
}

impl TryFrom<runtime::Error> for Failure {
    type Error = runtime::Error;

    fn try_from(error: runtime::Error) -> Result<Self, runtime::Error> {
        match error {
            runtime::Error::Refused(words) => Ok(Self::Refused(words)),
            runtime::Error::Crashed(words) => Ok(Self::Crashed(words)),
            runtime::Error::TimedOut(limit) => Ok(Self::TimedOut(limit)),
            other => Err(other),
        }
    }
}

impl From<Failure> for runtime::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(words) => Self::Refused(words),
            Failure::Crashed(words) => Self::Crashed(words),
            Failure::TimedOut(limit) => Self::TimedOut(limit),
        }
    }
}
