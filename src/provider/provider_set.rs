//! The entry point: the chosen providers and releases, made ready once and then applied to any number of models.

use std::sync::Arc;

use super::hazard::Hazard;
use super::partitioner::Partitioner;
use super::placer::Placer;
use super::profile::{self, Profile};
use super::provenance::{Basis, ProviderRelease};
use super::rounds::Offer;
use super::ruleset::RuleSet;
use super::{Assessment, CauseId, NodeAssignment, ProviderChoice, ProviderError, Rules, View};
use crate::catalog::{Release, Releases};
use crate::cost::Estimate;
use crate::digest::Digest;
use crate::infer::InferenceMode;
use crate::ir::{GraphId, Model, Role};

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
    rules: Rules,
    fingerprint: u64,
}

impl ProviderSet {
    /// Reads the profiles, on the calling thread.
    pub(crate) fn new(choice: &ProviderChoice) -> Result<Self, ProviderError> {
        Self::read(choice, true)
    }

    /// Reads the profiles on two threads, unless told to keep to `one_thread`. A scan waits for them.
    pub(crate) fn read(choice: &ProviderChoice, one_thread: bool) -> Result<Self, ProviderError> {
        let mut names: Vec<&str> = Vec::new();
        for name in choice.providers.iter().map(String::as_str) {
            let mut meant: Vec<_> =
                if name.eq_ignore_ascii_case("all") { profile::ids().into() } else { profile::ids_for(name).collect() };
            meant.extend(meant.is_empty().then_some(name));
            names.extend(meant.iter().filter(|name| !names.contains(name)).collect::<Vec<_>>());
        }
        if names.is_empty() {
            names.extend(profile::ids());
        }
        let find = |names: &[&str]| names.iter().map(|name| Profile::find(name)).collect::<Vec<_>>();
        let (first, second) = names.split_at(names.len() / 2);
        let (first, second) = crate::threads::both(one_thread, || find(first), || find(second));
        Self::of(first.into_iter().chain(second).collect::<Result<_, _>>()?, choice)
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
        let mut set = Self {
            targets: Vec::new(),
            rule_set_of: Vec::new(),
            rule_sets: Vec::new(),
            rules: choice.rules,
            fingerprint: digest.0,
        };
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
        let (basis, read_from) = profile.source(release);
        self.targets.push(ProviderRelease {
            provider: profile.id.as_str().into(),
            name: profile.name.clone(),
            ort_version: release,
            known,
            read_from: read_from.to_owned(),
            compared: basis == Basis::Compared,
            estimated: basis == Basis::Estimated,
            runs_on_cpu: profile.runs_on_cpu,
            profile_digest: Some(Digest(profile.fingerprint)),
            device: Some(profile.device),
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

    pub(crate) fn rules(&self) -> Rules {
        self.rules
    }

    pub(crate) fn releases(&self) -> Releases {
        self.targets.iter().map(|target| target.ort_version).collect()
    }

    /// The model as it is and with its inputs fixed, under each target whose release is `wanted` and gives it this graph.
    ///
    /// On return, those are the wanted ones among [`Model::releases_alike`].
    pub(crate) fn assess<'a>(&self, model: &Model<'a>, if_fixed: IfFixed<'_, 'a>, wanted: Releases) -> Vec<Assessment> {
        self.assess_with(&Estimate::new(model), if_fixed, wanted)
    }

    /// [`Self::assess`], for a caller that has its own use for the model's costs.
    pub(crate) fn assess_with<'a>(
        &self,
        estimate: &Estimate<'_, 'a>,
        if_fixed: IfFixed<'_, 'a>,
        wanted: Releases,
    ) -> Vec<Assessment> {
        let model = estimate.model;
        let flat = self.offer(model, if_fixed, View::AsIs).0;
        let fixed =
            matches!(if_fixed, IfFixed::Optimised(Some(_))).then(|| self.offer(model, if_fixed, View::IfFixed).0);
        let ignores_shapes = matches!(if_fixed, IfFixed::IgnoreShapes) && has_dynamic_input(model);
        let mut as_is_view = Placer::new(&flat, estimate, false);
        let fixed = fixed.as_ref().or(ignores_shapes.then_some(&flat));
        let mut fixed_view = fixed.map(|flat| Placer::new(flat, estimate, ignores_shapes));
        let mut views = |rules| {
            let (as_is, fixed) = (as_is_view.placement(rules), fixed_view.as_mut().map(|view| view.placement(rules)));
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

    /// One view of a model, and whether dynamic shapes are to be ignored in it.
    fn offer<'m, 'a>(&self, model: &'m Model<'a>, if_fixed: IfFixed<'m, 'a>, view: View) -> (Offer<'m, 'a>, bool) {
        // The checker knows nothing of rounds.
        let offer = |model, mode| Offer::new(model, Some(mode).filter(|_| self.rules == Rules::Provider));
        match (if_fixed, view) {
            (IfFixed::Optimised(Some(fixed)), View::IfFixed) => (offer(fixed, InferenceMode::FixedInputs), false),
            (IfFixed::Optimised(_), _) => (offer(model, InferenceMode::Runtime), false),
            (IfFixed::IgnoreShapes, _) => (Offer::new(model, None), view == View::IfFixed && has_dynamic_input(model)),
        }
    }

    fn rule_set(&self, target: usize) -> Result<&RuleSet, ProviderError> {
        let ProviderRelease { provider, ort_version, .. } = &self.targets[target];
        let no_facts = || ProviderError::NoFacts { provider: provider.to_string(), release: *ort_version };
        Ok(&self.rule_sets[self.rule_set_of[target].ok_or_else(no_facts)?])
    }

    /// Places one view of a model under a target again, for what a [`super::Placement`] does not keep.
    pub(super) fn again<'a, T>(
        &self,
        (model, if_fixed): (&Model<'a>, IfFixed<'_, 'a>),
        view: View,
        target: usize,
        conclude: impl Fn(Partitioner<'_, 'a>) -> T,
    ) -> Result<T, ProviderError> {
        let (offer, ignore_shapes) = self.offer(model, if_fixed, view);
        Ok(Partitioner::run(&offer, &Estimate::new(model), self.rule_set(target)?, ignore_shapes, conclude))
    }

    /// Where each node of this very graph runs under the target at this index of [`Self::targets`]. There is one round.
    pub(crate) fn place(&self, model: &Model, target: usize) -> Result<NodeAssignment, ProviderError> {
        self.again((model, IfFixed::IgnoreShapes), View::AsIs, target, |it| it.assignment())
    }

    /// [`Self::place`] in all rounds, for an optimised model. Also returns the graph that they end with.
    pub(crate) fn place_in_rounds<'a>(
        &self,
        model: &Model<'a>,
        target: usize,
    ) -> Result<(Model<'a>, NodeAssignment), ProviderError> {
        self.again((model, IfFixed::Optimised(None)), View::AsIs, target, |it| (it.model().clone(), it.assignment()))
    }

    /// The profile's row for the failure with this id.
    pub(super) fn failure(&self, target: usize, id: CauseId) -> Option<&Hazard> {
        self.rule_set(target).ok()?.hazards().find(|row| !row.is_caution && Some(&*row.id) == id.failure())
    }
}

fn has_dynamic_input(model: &Model) -> bool {
    let mut inputs = model[GraphId::MAIN].inputs.iter().map(|&input| &model[input]);
    inputs.any(|input| input.role == Role::Input && !input.ty.is_static())
}
