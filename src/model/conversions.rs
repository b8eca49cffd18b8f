//! Remembers what the real runtime made of each model, for a command that weighs several builds of one zoo.
//!
//! A conversion reads and writes all the weights, so it takes far longer than anything that is asked of its
//! result. The file is too large to keep, and so all the answers are worked out while it is there.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::error::Error;
use crate::needs::{BuildTarget, Needs};
use crate::runtime::Form;
use crate::threads::locked;

/// The conversions of one runtime library. Threads may share it.
#[derive(Debug, Default)]
pub(crate) struct Conversions(Mutex<HashMap<PathBuf, Vec<(Form, Outcome)>>>);

/// A fault is kept too, since a model that hangs the runtime would cost its time limit for each build.
type Outcome = Result<Arc<Answers>, Fault>;

/// What the builds of one level ask about a converted model.
#[derive(Debug)]
pub(super) struct Answers {
    /// An operator that only this machine's platform runs.
    pub(super) own_operator: Option<String>,
    pub(super) needs: Vec<(BuildTarget, Needs)>,
}

/// Why a model has no conversion that serves the build.
#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// The runtime does not load it.
    Refused(Error),
    /// The conversion has an operator that the build's platform does not run.
    Foreign(Error),
    Other(Error),
}

impl<E: Into<Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl Conversions {
    /// What is known of this form of the model, or else what `convert` gives.
    pub(super) fn recall_or(&self, model: &Path, form: Form, convert: impl FnOnce() -> Outcome) -> Outcome {
        if let Some((_, known)) = locked(&self.0).get(model).into_iter().flatten().find(|(made, _)| *made == form) {
            return known.clone();
        }
        let outcome = convert();
        locked(&self.0).entry(model.to_owned()).or_default().push((form, outcome.clone()));
        outcome
    }
}
