//! How far a profile can be trusted in each release.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::device::Device;
use crate::catalog::Release;
use crate::digest::Digest;

/// A `[[source]]` row of a profile.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    pub since: Option<Release>,
    pub until: Option<Release>,
    pub basis: Basis,
    /// What the conditions were read or estimated from.
    pub from: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Basis {
    /// The results were compared with those of the real provider in that release.
    Compared,
    /// The conditions were read from that release's source.
    Read,
    /// They are carried over from other releases.
    Estimated,
}

/// One provider in one release, and how far its profile can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProviderRelease {
    pub provider: Arc<str>,
    /// As people write it: `CoreML MLProgram`.
    pub name: String,
    pub ort_version: Release,
    /// Whether the profile has facts for this release. If not, every verdict is UNKNOWN.
    pub known: bool,
    /// Where the profile's conditions for this release come from.
    pub read_from: String,
    /// Whether the profile was compared with the real provider in this release.
    pub compared: bool,
    /// Whether the conditions are carried over from other releases, for want of this one's source.
    #[serde(default)]
    pub estimated: bool,
    /// Whether it runs on the CPU, so that nothing is copied.
    pub runs_on_cpu: bool,
    /// Changes whenever the profile's text does. Runs of zooscan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_digest: Option<Digest>,
    /// What its gains rest on. Runs of zooscan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
}

impl ProviderRelease {
    /// `compared`, `read` or `estimated`.
    pub(crate) fn basis(&self) -> &'static str {
        match (self.compared, self.estimated) {
            (true, _) => "compared",
            (_, true) => "estimated",
            _ => "read",
        }
    }

    /// `conditions read from the ONNX Runtime 1.20 sources; not compared with the real provider`.
    pub(crate) fn provenance(&self) -> String {
        let (how, not) = if self.compared { ("read", "") } else { (self.basis(), "not ") };
        format!("conditions {how} from {}; {not}compared with the real provider", self.read_from)
    }
}
