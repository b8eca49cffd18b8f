//! The entry point: the chosen providers and releases, made ready once and then applied to any number of models.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::flat_graph::FlatGraph;
use super::partitioner::Partitioner;
use super::profile::{self, Profile};
use super::ruleset::RuleSet;
use super::{Assessment, CauseId, NodeAssignment, ProviderChoice, ProviderError, Rules};
use crate::catalog::{Release, Releases};
use crate::digest::Digest;
use crate::ir::{GraphId, Model, Role};

/// One provider in one release, and how far its profile can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProviderRelease {
    pub provider: Arc<str>,
    /// As people write it: `CoreML MLProgram`.
    pub name: String,
    pub ort_version: Release,
    /// Whether the profile has facts for this release. If not, every verdict is UNKNOWN.
    pub known: bool,
    /// Where the profile's conditions come from.
    pub read_from: String,
    /// Whether the profile was compared with the real provider.
    pub compared: bool,
    /// Whether it runs on the CPU, so that its verdict goes by share alone.
    pub runs_on_cpu: bool,
    /// Changes whenever the profile's text does. Runs of zooscan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_digest: Option<Digest>,
}

impl ProviderRelease {
    /// `conditions read from the ONNX Runtime 1.24 sources; not compared with the real provider`.
    pub(crate) fn provenance(&self) -> String {
        let not = if self.compared { "" } else { "not " };
        format!("conditions read from {}; {not}compared with the real provider", self.read_from)
    }
}

/// How to see a model with its input shapes fixed.
#[derive(Clone, Copy)]
pub(crate) enum IfFixed<'m, 'a> {
    /// The model once its inputs are fixed and it is optimised again; `None` if they were fixed already.
    Optimised(Option<&'m Model<'a>>),
    /// For a graph as written: if an input is dynamic, just stop refusing nodes for dynamic shapes.
    IgnoreShapes,
}

/// Compiled profiles, which all the threads of a scan share.
pub(crate) struct ProviderSet {
    targets: Vec<ProviderRelease>,
    /// For each target that is known, its index in `rule_sets`.
    rule_set_of: Vec<Option<usize>>,
    /// Each distinct one once.
    rule_sets: Vec<RuleSet>,
    fingerprint: u64,
}

impl ProviderSet {
    /// Reads the profiles, on the calling thread.
    pub(crate) fn new(choice: &ProviderChoice) -> Result<Self, ProviderError> {
        let mut names: Vec<&str> = Vec::new();
        for name in choice.providers.iter().map(String::as_str) {
            let meant = if name.eq_ignore_ascii_case("all") { &profile::ids()[..] } else { &[name] };
            names.extend(meant.iter().filter(|name| !names.contains(name)).collect::<Vec<_>>());
        }
        if names.is_empty() {
            names.extend(profile::ids());
        }
        Self::of(names.into_iter().map(Profile::find).collect::<Result<_, _>>()?, choice)
    }

    /// A set of one profile or operator table that is in no file.
    #[cfg(any(test, feature = "internals"))]
    pub(crate) fn of_text(source: &str) -> Result<Self, String> {
        Self::of(vec![Profile::from_text(source, "custom")?], &ProviderChoice::default())
            .map_err(|error| error.to_string())
    }

    fn of(profiles: Vec<Profile>, choice: &ProviderChoice) -> Result<Self, ProviderError> {
        let releases = choice.sorted_releases();
        let digest =
            Digest::of(choice.rules.name().as_bytes()).numbers(releases.iter().map(|release| release.0.into()));
        let digest = profiles
            .iter()
            .fold(digest, |digest, profile| digest.bytes(profile.id.as_bytes()).number(profile.fingerprint));
        let mut set =
            Self { targets: Vec::new(), rule_set_of: Vec::new(), rule_sets: Vec::new(), fingerprint: digest.0 };
        for profile in profiles.into_iter().map(Arc::new) {
            if set.targets.iter().any(|target| *target.provider == profile.id) {
                return Err(ProviderError::Duplicate(profile.id.clone()));
            }
            releases.iter().for_each(|&release| set.add(&profile, release, choice.rules));
        }
        Ok(set)
    }

    fn add(&mut self, profile: &Arc<Profile>, release: Release, rules: Rules) {
        let known = profile.covers(release);
        if known {
            let rule_set = RuleSet::new(profile.clone(), release, rules);
            if !self.rule_sets.last().is_some_and(|last| last.same_as(&rule_set)) {
                self.rule_sets.push(rule_set);
            }
        }
        self.rule_set_of.push(known.then(|| self.rule_sets.len() - 1));
        self.targets.push(ProviderRelease {
            provider: profile.id.as_str().into(),
            name: profile.name.clone(),
            ort_version: release,
            known,
            read_from: profile.read_from.clone(),
            compared: profile.compared,
            runs_on_cpu: profile.runs_on_cpu,
            profile_digest: Some(Digest(profile.fingerprint)),
        });
    }

    /// By provider in the order given, then by release.
    pub(crate) fn targets(&self) -> &[ProviderRelease] {
        &self.targets
    }

    /// Changes whenever the profiles, the releases or the rules do.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub(crate) fn releases(&self) -> Releases {
        self.targets.iter().map(|target| target.ort_version).collect()
    }

    /// The model as it is and with its inputs fixed, under each target whose release is `wanted` and gives it this graph.
    ///
    /// On return, those are the wanted ones among [`Model::releases_alike`].
    pub(crate) fn assess<'a>(&self, model: &Model<'a>, if_fixed: IfFixed<'_, 'a>, wanted: Releases) -> Vec<Assessment> {
        let flat = FlatGraph::new(model);
        let fixed = match if_fixed {
            IfFixed::Optimised(fixed) => fixed.map(FlatGraph::new),
            IfFixed::IgnoreShapes => None,
        };
        let ignores_shapes = matches!(if_fixed, IfFixed::IgnoreShapes) && has_dynamic_input(model);
        let views = |rules: &RuleSet| {
            let placement = |flat, ignore_shapes| Arc::new(Partitioner::new(flat, rules, ignore_shapes).placement());
            let as_is = placement(&flat, false);
            let fixed = fixed.as_ref().or(ignores_shapes.then_some(&flat)).map(|flat| placement(flat, ignores_shapes));
            (as_is.clone(), fixed.filter(|fixed| *fixed != as_is))
        };
        let (mut placed, mut assessments) = (vec![None; self.rule_sets.len()], Vec::new());
        for (target, &index) in self.targets.iter().zip(&self.rule_set_of) {
            if (wanted & model.releases_alike()).contains(target.ort_version) {
                let found =
                    index.map(|index| placed[index].get_or_insert_with(|| views(&self.rule_sets[index])).clone());
                let (as_is, if_fixed) = found.map_or((None, None), |(as_is, fixed)| (Some(as_is), fixed));
                assessments.push(Assessment {
                    provider: target.provider.clone(),
                    ort_version: target.ort_version,
                    as_is,
                    if_fixed,
                });
            }
        }
        // Placing may itself have told releases apart.
        assessments.retain(|assessment| model.releases_alike().contains(assessment.ort_version));
        assessments
    }

    /// The index in [`Self::targets`] of the one that an assessment is for.
    pub(super) fn index_of(&self, assessment: &Assessment) -> Option<usize> {
        let key = (assessment.ort_version, &assessment.provider);
        self.targets.iter().position(|target| (target.ort_version, &target.provider) == key)
    }

    /// Sorts the results for several groups of releases as [`Self::targets`] are.
    pub(crate) fn put_in_order<T>(&self, results: &mut [T], assessment: impl Fn(&T) -> &Assessment) {
        results.sort_by_cached_key(|result| self.index_of(assessment(result)));
    }

    /// Where each node runs under the target at this index of [`Self::targets`].
    pub(crate) fn place(&self, model: &Model, target: usize) -> Result<NodeAssignment, ProviderError> {
        let ProviderRelease { provider, ort_version, .. } = &self.targets[target];
        let no_facts = || ProviderError::NoFacts { provider: provider.to_string(), release: *ort_version };
        let rules = &self.rule_sets[self.rule_set_of[target].ok_or_else(no_facts)?];
        Ok(Partitioner::new(&FlatGraph::new(model), rules, false).assignment())
    }

    /// What to do so that a blocker of the model, as it is or `if_fixed`, goes: `replace the 28 HardSigmoid nodes`.
    pub(super) fn remedy(
        &self,
        model: &Model,
        if_fixed: Option<IfFixed>,
        target: usize,
        id: CauseId,
    ) -> Option<String> {
        let rules = &self.rule_sets[self.rule_set_of[target]?];
        let remedy =
            |model: &Model, ignore_shapes| Partitioner::new(&FlatGraph::new(model), rules, ignore_shapes).remedy(id);
        match if_fixed {
            Some(IfFixed::Optimised(Some(fixed))) => remedy(fixed, false),
            Some(IfFixed::IgnoreShapes) => remedy(model, has_dynamic_input(model)),
            _ => remedy(model, false),
        }
    }
}

fn has_dynamic_input(model: &Model) -> bool {
    let mut inputs = model[GraphId::MAIN].inputs.iter().map(|&input| &model[input]);
    inputs.any(|input| input.role == Role::Input && !input.ty.is_static())
}
