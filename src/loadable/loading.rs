//! What is kept of a model's loading: the obstacles, each with the releases that it holds for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::catalog::{Release, Releases};

/// The releases whose rules are known. A model is never said to load on another.
const KNOWN: Releases = Releases::since(17);

/// Whether a release loads a model. Of those that apply, the first is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Loads {
    /// The release refuses the model.
    No,
    /// It has a custom operator.
    NeedsLibrary,
    /// It is compiled for one provider, or has a node that only a provider runs.
    NeedsProvider,
    /// A side file is absent, too short, or a Git LFS pointer.
    NeedsWeights,
    /// Nothing is known to be wrong, but zooscan has no rules for so old a release.
    Unknown,
    /// The CPU provider loads it.
    Yes,
}

impl fmt::Display for Loads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.into())
    }
}

/// One reason for which some releases do not simply load a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Obstacle {
    pub(crate) loads: Loads,
    pub(crate) releases: Releases,
    /// What programs and comparisons go by.
    pub(crate) id: String,
    /// A sentence that names the node. It may quote the model, so it is untrusted text.
    pub(crate) cause: String,
    /// Whether it arises only in an optimizer above BASIC, which runs after providers have taken their nodes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) above_basic: bool,
}

/// A model's obstacles in all releases.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Loading(pub(super) Vec<Obstacle>);

impl Loading {
    /// The gravest obstacle in this release.
    pub(crate) fn obstacle(&self, release: Release) -> Option<&Obstacle> {
        self.0.iter().filter(|obstacle| obstacle.releases.contains(release)).min_by_key(|obstacle| obstacle.loads)
    }

    pub(crate) fn on(&self, release: Release) -> Loads {
        let unhindered = if KNOWN.contains(release) { Loads::Yes } else { Loads::Unknown };
        self.obstacle(release).map_or(unhindered, |obstacle| obstacle.loads)
    }

    /// The releases that do not refuse the model.
    pub(crate) fn loads_on(&self) -> Releases {
        KNOWN.iter().filter(|&release| self.on(release) != Loads::No).collect()
    }

    /// Why the answer is not `yes`, and which releases would do.
    pub(crate) fn cause(&self, release: Release) -> Option<String> {
        Some(match (self.obstacle(release), self.loads_on()) {
            (None, _) if KNOWN.contains(release) => return None,
            (None, _) => format!("zooscan knows what {KNOWN} load, and not what {release} does"),
            (Some(Obstacle { loads: Loads::No, cause, .. }), Releases::NONE) => format!("{cause}; no release loads it"),
            (Some(Obstacle { loads: Loads::No, cause, .. }), others) => format!("{cause}; it loads on {others}"),
            (Some(obstacle), _) => obstacle.cause.clone(),
        })
    }

    /// [`Self::cause`], if the release refuses the model.
    pub(crate) fn refusal(&self, release: Release) -> Option<String> {
        (self.on(release) == Loads::No).then(|| self.cause(release)).flatten()
    }
}
