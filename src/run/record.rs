//! What a scan keeps of one file. It is owned and small: the mapping and the graph are gone by the time it is stored.
//!
//! The field names are those of `scan.json` and of the history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalog::Release;
use crate::diagnostic::Warning;
use crate::digest::Digest;
use crate::error::ErrorKind;
use crate::ir::Binding;
use crate::loadable::Loads;
use crate::model::Analysis;
use crate::needs::Needs;
use crate::provider::{Assessment, Placement, Verdict, View};

/// One file that a scan found: its analysis, or why there is none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModelRecord {
    pub(crate) path: String,
    pub(crate) bytes: u64,
    /// In a full scan, set exactly when `analysis` is not.
    pub(crate) error: Option<String>,
    /// Runs of zooscan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error_id: Option<ErrorKind>,
    /// The input that could not take the shape given for it, if that is the error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) misfit_input: Option<String>,
    /// What a build needs for a model that has no `analysis` only because it cannot take the given sizes, or because
    /// nothing else was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) needs: Option<Needs>,
    /// The names in `--dim` and `--input-shape` that a model without `analysis` is known to have.
    #[serde(default, skip_serializing_if = "Binding::is_empty")]
    pub(crate) bound: Binding,
    /// Shared between the runs in which the model is unchanged.
    pub(crate) analysis: Option<Arc<Analysis>>,
    /// The state of the file and its side files that `analysis` holds for.
    #[serde(skip)]
    pub(crate) stamp: Option<Digest>,
}

impl ModelRecord {
    /// The file's name in the reports: relative to the scanned folder, with forward slashes.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The size of the file, without its side files.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Why the file could not be analysed, if it could not.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// The kind of that error.
    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.error.as_ref().map(|_| self.error_id.unwrap_or(ErrorKind::Other))
    }

    /// What may make the model's results wrong.
    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.analysis.iter().flat_map(|analysis| analysis.all_warnings())
    }

    /// Whether it cannot be read now, and could before or failed for another reason.
    pub(crate) fn fails_anew(&self, before: &Self) -> bool {
        let other_reason = self.error_id.zip(before.error_id).is_some_and(|(now, before)| now != before);
        self.error.is_some() && (before.error.is_none() || other_reason)
    }

    /// The number of nodes as written, those of subgraphs included. `None` if the file could not be analysed.
    pub fn nodes(&self) -> Option<usize> {
        self.analysis.as_ref().map(|analysis| analysis.nodes)
    }

    /// The verdict for a provider, such as `qnn`, under the newest release that the scan covers.
    ///
    /// `None` if the file could not be analysed, or the scan left that provider out.
    pub fn verdict(&self, provider: &str) -> Option<Verdict> {
        Some(self.newest(provider)?.verdict(View::AsIs))
    }

    /// As [`Self::verdict`], for the model with its input shapes fixed.
    pub fn fixed_verdict(&self, provider: &str) -> Option<Verdict> {
        Some(self.newest(provider)?.verdict(View::IfFixed))
    }

    /// What a build needs to load the model. `None` if that is not known, which leaves a config incomplete.
    pub(crate) fn needs(&self) -> Option<&Needs> {
        self.analysis.as_ref().map(|analysis| &analysis.needs).or(self.needs.as_ref())
    }

    /// Whether a release of ONNX Runtime, such as `1.22`, loads the model.
    ///
    /// `None` if the file could not be read, zooscan 0.1.0 made the run, or `release` names no known release.
    pub fn loads(&self, release: &str) -> Option<Loads> {
        self.loading(release.parse().ok()?)
    }

    pub(crate) fn loading(&self, release: Release) -> Option<Loads> {
        Some(self.needs()?.loading.as_ref()?.on(release))
    }

    /// The partitions and blockers behind a verdict. Also `None` where the verdict is UNKNOWN.
    pub fn placement(&self, provider: &str, view: View) -> Option<&Placement> {
        self.newest(provider)?.placement(view)
    }

    fn newest(&self, provider: &str) -> Option<&Assessment> {
        self.analysis.as_ref()?.assessments.iter().rfind(|each| *each.provider == *provider)
    }
}
