//! Everything besides the model that bears on a result, as a run records it.

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::catalog::Release;
use crate::config::{self, Level, Platform};
use crate::ir::Sizes;
use crate::provider::{Rules, Target};

/// Runs with equal settings, made by one version of zooscan, can be merged, and can reuse each other's results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// Oldest first.
    pub(crate) ort_versions: Vec<Release>,
    pub(crate) rules: Rules,
    pub(crate) skip_optimize: bool,
    #[serde(flatten)]
    pub(crate) sizes: Sizes,
    pub(crate) level: Level,
    pub(crate) target_platform: Option<Platform>,
    pub(crate) type_reduction: bool,
    /// Whether the config comes from models that the real runtime converted.
    pub(crate) runtime: bool,
    /// Each provider in each release, with where its profile comes from.
    pub(crate) targets: Vec<Target>,
    /// Changes with the profiles' contents, and with `rules` and `ort_versions`.
    pub(crate) profiles: Digest,
}

impl Settings {
    /// The release that the config is for: the newest.
    pub(crate) fn release(&self) -> Release {
        self.ort_versions.last().copied().unwrap_or(Release::NEWEST)
    }

    pub(crate) fn build(&self) -> config::Target {
        let (level, platform, types) = (self.level, self.target_platform, self.type_reduction);
        config::Target { level, platform, release: self.release(), types }
    }

    pub(crate) fn provider_ids(&self) -> Vec<&str> {
        let mut ids: Vec<_> = self.targets.iter().map(|target| &*target.provider).collect();
        ids.dedup();
        ids
    }

    /// Whether the options that bear on verdicts, other than releases and profiles, are equal.
    pub(super) fn judges_like(&self, other: &Self) -> bool {
        (self.rules, self.skip_optimize, &self.sizes) == (other.rules, other.skip_optimize, &other.sizes)
    }

    /// Whether a profile was edited. That shows only where nothing else changed the digest.
    pub(super) fn profiles_differ(&self, other: &Self) -> bool {
        let same_choice = (self.rules, &self.ort_versions, self.provider_ids())
            == (other.rules, &other.ort_versions, other.provider_ids());
        same_choice && self.profiles != other.profiles
    }

    /// Each option that differs, as `level: all -> basic`.
    pub(crate) fn differences(&self, new: &Self) -> Vec<String> {
        let changed = self.described().into_iter().zip(new.described()).filter(|(old, new)| old != new);
        let listed = changed.map(|((name, old), (_, new))| format!("{name}: {old} -> {new}"));
        listed.chain(self.profiles_differ(new).then(|| "a provider's profile changed".to_owned())).collect()
    }

    /// Each option by its name, with its value in words.
    pub(crate) fn described(&self) -> [(&'static str, String); 10] {
        let list = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
        let Sizes { dims, input_shapes } = &self.sizes;
        [
            ("ort-version", list(self.ort_versions.iter().map(Release::to_string).collect())),
            ("provider", self.provider_ids().join(", ")),
            ("rules", self.rules.name().to_owned()),
            ("skip-optimize", self.skip_optimize.to_string()),
            ("dim", list(dims.iter().map(|(name, size)| format!("{name}={size}")).collect())),
            ("input-shape", list(input_shapes.iter().map(|(name, shape)| format!("{name}={shape:?}")).collect())),
            ("level", self.level.to_string()),
            ("target-platform", self.target_platform.map_or("both", Platform::name).to_owned()),
            ("type reduction", self.type_reduction.to_string()),
            ("runtime", self.runtime.to_string()),
        ]
    }
}
