//! Everything besides the model that bears on a result, as a run records it.

use serde::{Deserialize, Serialize};

use crate::catalog::{Release, Releases};
use crate::digest::Digest;
use crate::ir::Sizes;
use crate::needs::{BuildTarget, Level, Platform, Serves};
use crate::provider::{ProviderRelease, Rules};
use crate::runtime::Style;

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
    /// Whether each model's types are recorded for a gate. That alone puts none into the config.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) checks_types: bool,
    /// Whether the config comes from models that the real runtime converted.
    pub(crate) runtime: bool,
    /// That runtime's release, which is among `ort_versions`. Runs of zooscan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) runtime_release: Option<Release>,
    /// Whether the config and the verdicts are for the converted files that were saved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) save_ort: bool,
    /// How those were converted.
    #[serde(default, skip_serializing_if = "Style::is_fixed")]
    pub(crate) optimization_style: Style,
    /// Whether the sizes that were given are written into them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) saves_sizes: bool,
    /// Sizes for some models, beyond `sizes`. The last that takes a model holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) shapes: Vec<SizesFor>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_builds: Vec<OtherBuild>,
    /// Each provider in each release, with where its profile comes from.
    pub(crate) targets: Vec<ProviderRelease>,
    /// Changes with the profiles' contents, and with `rules` and `ort_versions`.
    pub(crate) profiles: Digest,
}

/// Sizes for the models that match some globs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SizesFor {
    pub(crate) models: Vec<String>,
    #[serde(flatten)]
    pub(crate) sizes: Sizes,
}

/// Another build that the models which match some globs are judged for in the same pass, such as an app's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OtherBuild<S = Settings> {
    pub(crate) name: String,
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) settings: S,
}

impl Settings {
    /// The newest release that there are verdicts for.
    pub(crate) fn newest_release(&self) -> Release {
        self.ort_versions.last().copied().unwrap_or(Release::NEWEST)
    }

    /// The releases that are scanned.
    pub(crate) fn releases(&self) -> Releases {
        self.ort_versions.iter().copied().chain([self.release()]).collect()
    }

    /// The release that the config is for: the real runtime's, or else the newest.
    pub(crate) fn release(&self) -> Release {
        self.runtime_release.unwrap_or_else(|| self.newest_release())
    }

    /// Which files the config is for.
    pub(crate) fn serves(&self) -> Serves {
        match (self.runtime, self.runtime_release) {
            (false, _) => Serves::Given,
            (true, None) => Serves::Converted,
            (true, Some(_)) => Serves::under_runtime(self.save_ort, self.type_reduction),
        }
    }

    pub(crate) fn build(&self) -> BuildTarget {
        let (level, platform, types) = (self.level, self.target_platform, self.type_reduction);
        BuildTarget { level, platform, release: self.release(), types }
    }

    /// What each model's needs are worked out for.
    pub(crate) fn needs_target(&self) -> BuildTarget {
        BuildTarget { types: self.type_reduction || self.checks_types, ..self.build() }
    }

    pub(crate) fn provider_ids(&self) -> Vec<&str> {
        let mut ids: Vec<_> = self.targets.iter().map(|target| &*target.provider).collect();
        ids.dedup();
        ids
    }

    /// Whether the options that bear on verdicts, other than releases and profiles, are equal.
    pub(crate) fn judges_like(&self, other: &Self) -> bool {
        (self.rules, self.skip_optimize, &self.sizes) == (other.rules, other.skip_optimize, &other.sizes)
            && self.shapes == other.shapes
            && self.saved_form() == other.saved_form()
            && !self.is_corrected_by(other)
    }

    /// How the saved files were made, if the verdicts are for those.
    fn saved_form(&self) -> Option<(Level, Option<Platform>, Style)> {
        self.save_ort.then_some((self.level, self.target_platform, self.optimization_style))
    }

    /// Whether the verdicts of `new` may differ from these although no model and no option changed.
    ///
    /// Under `--runtime`, zooscan 0.1.0 judged the ONNX files even if it saved others, and by default under the newest
    /// release whatever the library's. A verdict that falls across that correction is no regression.
    pub(crate) fn is_corrected_by(&self, new: &Self) -> bool {
        let follows_library =
            self.ort_versions == [Release(32)] && new.runtime_release.is_some_and(|release| release != Release(32));
        self.runtime && self.runtime_release.is_none() && (new.save_ort || follows_library)
    }

    /// Whether a profile was edited. That shows only where nothing else changed the digest.
    pub(crate) fn profiles_differ(&self, other: &Self) -> bool {
        let same_choice = (self.rules, &self.ort_versions, self.provider_ids())
            == (other.rules, &other.ort_versions, other.provider_ids());
        // zooscan 0.1.0 hashed the profiles in another way, so its digests say nothing beside later ones.
        let is_current = |settings: &Self| settings.targets.iter().all(|target| target.profile_digest.is_some());
        same_choice && is_current(self) == is_current(other) && self.profiles != other.profiles
    }

    /// Each option that differs, as `level: all -> basic`.
    pub(crate) fn differences(&self, new: &Self) -> Vec<String> {
        let changed = self.described().into_iter().zip(new.described()).filter(|(old, new)| old != new);
        let listed = changed.map(|((name, old), (_, new))| format!("{name}: {old} -> {new}"));
        listed.chain(self.profiles_differ(new).then(|| "a provider's profile changed".to_owned())).collect()
    }

    /// Each option by its name, with its value in words.
    pub(crate) fn described(&self) -> [(&'static str, String); 12] {
        let list = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
        let dims = |sizes: &Sizes| Vec::from_iter(sizes.dims.iter().map(|(name, size)| format!("{name}={size}")));
        let shapes =
            |sizes: &Sizes| Vec::from_iter(sizes.input_shapes.iter().map(|(name, shape)| format!("{name}={shape:?}")));
        let for_some = |SizesFor { models, sizes }: &SizesFor| {
            format!("{} for {}", [dims(sizes), shapes(sizes)].concat().join(" "), models.join(" "))
        };
        let style = self.save_ort.then(|| format!("in the style {}", self.optimization_style));
        [
            ("ort-version", list(self.ort_versions.iter().map(Release::to_string).collect())),
            ("provider", self.provider_ids().join(", ")),
            ("rules", self.rules.name().to_owned()),
            ("skip-optimize", self.skip_optimize.to_string()),
            ("dim", list(dims(&self.sizes))),
            ("input-shape", list(shapes(&self.sizes))),
            ("shapes", list(self.shapes.iter().map(for_some).collect())),
            ("level", self.level.to_string()),
            ("target-platform", self.target_platform.map_or("both", Platform::name).to_owned()),
            ("type reduction", self.type_reduction.to_string()),
            ("runtime", self.runtime_release.map_or_else(|| self.runtime.to_string(), |release| release.to_string())),
            ("save-ort", style.unwrap_or_else(|| "false".to_owned())),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_runtime_run_of_the_first_release_is_corrected() {
        let stored = r#"{"ort_versions": ["1.32"], "rules": "provider", "skip_optimize": false, "dims": {},
            "input_shapes": {}, "level": "all", "target_platform": null, "type_reduction": false, "runtime": true,
            "targets": [], "profiles": "0"}"#;
        let old: Settings = serde_json::from_str(stored).unwrap();
        let new = |minor, save_ort| Settings { runtime_release: Some(Release(minor)), save_ort, ..old.clone() };
        assert!(old.is_corrected_by(&new(32, true)) && old.is_corrected_by(&new(22, false)));
        assert!(!old.is_corrected_by(&new(32, false)) && !new(32, false).is_corrected_by(&new(22, true)));
        assert!(!Settings { runtime: false, ..old.clone() }.is_corrected_by(&new(32, true)));
    }
}
