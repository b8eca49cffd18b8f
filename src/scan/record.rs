//! What a scan keeps of one file. It is owned and small: the mapping and the graph are gone by the time it is stored.
//!
//! The field names are those of `scan.json` and of the history.

mod assessments;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::catalog::Release;
use crate::config::Needs;
use crate::ir::{Binding, Census, Format};
use crate::provider::{Assessment, Verdict, View};

/// One file that a scan found: its analysis, or why there is none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModelRecord {
    pub(crate) path: String,
    pub(crate) bytes: u64,
    /// Set exactly when `analysis` is not.
    pub(crate) error: Option<String>,
    /// The input that could not take the shape given for it, if that is the error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) misfit_input: Option<String>,
    /// What a build needs for a model that has no `analysis` only because it cannot take the given sizes.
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

/// All that was found about a readable model. It does not depend on the file's name or on other models.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Analysis {
    pub(crate) format: Format,
    /// The exporter's name and version.
    pub(crate) producer: String,
    pub(crate) ir_version: i64,
    pub(crate) opsets: BTreeMap<String, u32>,
    /// Equal for two files with the same graph; see `structure`.
    pub(crate) structure: Digest,
    /// Covers the values that `structure` leaves out. Runs that 0.1.0 stored have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) attributes: Option<Digest>,
    /// As written, subgraphs included.
    pub(crate) nodes: usize,
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
    /// As written.
    pub(crate) operators: Census,
    pub(crate) needs: Needs,
    /// How many kernels `needs` selects in the release that the config is for.
    pub(crate) kernels: usize,
    /// In the order of the run's targets.
    #[serde(with = "assessments")]
    pub(crate) assessments: Vec<Assessment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) side_files: Vec<String>,
    /// The names in `--dim` and `--input-shape` that this model has.
    #[serde(default, skip_serializing_if = "Binding::is_empty")]
    pub(crate) bound: Binding,
    /// From loading and inference. [`Self::all_warnings`] adds those about the config.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
}

/// An input or output of a model, as declared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Port {
    pub(crate) name: String,
    /// Such as `float[batch,3,224,224]`.
    #[serde(rename = "type")]
    pub(crate) ty: String,
}

impl std::fmt::Display for Port {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.name, self.ty)
    }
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

    /// The number of nodes as written, those of subgraphs included. `None` if the file could not be analysed.
    pub fn nodes(&self) -> Option<usize> {
        self.analysis.as_ref().map(|analysis| analysis.nodes)
    }

    /// The verdict for a provider, such as `qnn`, under the newest release that the scan covers.
    ///
    /// `None` if the file could not be analysed, or the scan left that provider out.
    pub fn verdict(&self, provider: &str) -> Option<Verdict> {
        self.newest_verdict(provider, View::AsIs)
    }

    /// As [`Self::verdict`], for the model with its input shapes fixed.
    pub fn fixed_verdict(&self, provider: &str) -> Option<Verdict> {
        self.newest_verdict(provider, View::IfFixed)
    }

    /// What a build needs to load the model. `None` if that is not known, which leaves a config incomplete.
    pub(crate) fn needs(&self) -> Option<&Needs> {
        self.analysis.as_ref().map(|analysis| &analysis.needs).or(self.needs.as_ref())
    }

    fn newest_verdict(&self, provider: &str, view: View) -> Option<Verdict> {
        let newest = self.analysis.as_ref()?.assessments.iter().rfind(|each| *each.provider == *provider);
        newest.map(|assessment| assessment.verdict(view))
    }
}

impl Analysis {
    pub(crate) fn assessment(&self, provider: &str, release: Release) -> Option<&Assessment> {
        self.assessments.iter().find(|each| each.ort_version == release && *each.provider == *provider)
    }

    pub(crate) fn all_warnings(&self) -> impl Iterator<Item = &String> {
        self.needs.warnings().iter().chain(&self.warnings)
    }
}
