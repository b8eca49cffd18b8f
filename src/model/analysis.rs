//! What the stages find out about one model. It is owned and small: the mapping and the graph are gone by then.
//!
//! The field names are those of `scan.json` and of the history.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::assessments;
use crate::catalog::Release;
use crate::cost::Footprint;
use crate::diagnostic::{self, Warning};
use crate::digest::Digest;
use crate::ir::{Binding, Census, Format};
use crate::needs::Needs;
use crate::provider::{Assessment, Rules};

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
    /// Of the graph that is judged for the config's release. Runs that 0.1.0 stored have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) footprint: Option<Footprint>,
    /// In the order of the run's targets.
    #[serde(with = "assessments")]
    pub(crate) assessments: Vec<Assessment>,
    /// Those for the run's other builds, by their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_assessments: Vec<(String, Assessments)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) side_files: Vec<String>,
    /// The names in `--dim` and `--input-shape` that this model has.
    #[serde(default, skip_serializing_if = "Binding::is_empty")]
    pub(crate) bound: Binding,
    /// From loading and inference. [`Self::all_warnings`] adds those about the config.
    #[serde(flatten, with = "diagnostic::stored")]
    pub(crate) warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Assessments(#[serde(with = "assessments")] pub(crate) Vec<Assessment>);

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

impl Analysis {
    pub(crate) fn assessment(&self, provider: &str, release: Release) -> Option<&Assessment> {
        self.assessments.iter().find(|each| each.ort_version == release && *each.provider == *provider)
    }

    /// No provider is of use in a release that refuses the model.
    pub(super) fn refuse_what_does_not_load(&mut self, rules: Rules) {
        for assessment in &mut self.assessments {
            self.needs.loading.iter().for_each(|loading| assessment.heed(loading, rules));
        }
    }

    pub(crate) fn all_warnings(&self) -> impl Iterator<Item = &Warning> {
        self.needs.warnings().iter().chain(&self.warnings)
    }
}
