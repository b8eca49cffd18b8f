//! What was done to a model, and what came of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::needs::Kernel;
use crate::provider::{Placement, Verdict};

/// What [`fix`](super::fix) wrote.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fixed {
    #[serde(serialize_with = "shown")]
    pub(crate) path: Option<PathBuf>,
    #[serde(serialize_with = "shown")]
    pub(crate) out: Option<PathBuf>,
    #[serde(serialize_with = "shown")]
    pub(crate) side_file: Option<PathBuf>,
    pub(crate) changes: Vec<Change>,
    pub(crate) providers: Vec<ProviderChange>,
    pub(crate) kernels_gained: Vec<Kernel>,
    pub(crate) kernels_shed: Vec<Kernel>,
    /// What the shipped build still lacks.
    pub(crate) build_lacks: Vec<String>,
    /// Under the real runtime.
    pub(crate) largest_difference: Option<f64>,
    pub(crate) warnings: Vec<String>,
}

/// One kind of change to a model.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub(crate) id: &'static str,
    pub(crate) description: String,
    pub(crate) count: usize,
    pub(crate) approximate: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ProviderChange {
    pub provider: Arc<str>,
    #[serde(skip)]
    pub name: String,
    pub before: Figures,
    pub after: Figures,
    pub blockers: Vec<BlockerLeft>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Figures {
    pub verdict: Verdict,
    pub nodes: u32,
    pub supported_nodes: u32,
    pub partitions: u32,
    pub gain: Option<f64>,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct BlockerLeft {
    pub id: String,
    pub cause: String,
    pub nodes: u32,
    /// Why no rewrite removed it.
    pub why: String,
}

/// A path need not be UTF-8, which JSON must be.
fn shown<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

impl Fixed {
    /// What was changed; nothing if the model was as good as `fix` can make it.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The verdicts of the source and of the new model, for one of the providers that were named.
    pub fn verdicts(&self, provider: &str) -> Option<(Verdict, Verdict)> {
        let found = self.providers.iter().find(|change| &*change.provider == provider)?;
        Some((found.before.verdict, found.after.verdict))
    }

    /// The file with its external weights, if it has any.
    pub fn side_file(&self) -> Option<&Path> {
        self.side_file.as_deref()
    }

    /// What is odd about the source or the options.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Adds to the change of this description.
    pub(super) fn note(&mut self, id: &'static str, description: &str, count: usize, approximate: bool) {
        match self.changes.iter_mut().find(|change| change.description == description) {
            Some(change) => change.count += count,
            None => self.changes.push(Change { id, description: description.to_owned(), count, approximate }),
        }
    }
}

impl Change {
    /// What programs go by, such as `hard-sigmoid`.
    pub fn id(&self) -> &str {
        self.id
    }

    /// The change in words, which later versions may put otherwise.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// How many nodes, inputs or declarations it was made for.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl Figures {
    /// `refusal` says why the release does not load the model at all.
    pub(super) fn of(placement: &Placement, refusal: Option<&str>) -> Self {
        Self {
            verdict: if refusal.is_some() { Verdict::No } else { placement.verdict },
            nodes: placement.nodes,
            supported_nodes: placement.supported_nodes,
            partitions: placement.partitions(),
            gain: placement.gain().filter(|_| refusal.is_none()),
            failure: refusal.or(placement.failure()).map(str::to_owned),
        }
    }
}
