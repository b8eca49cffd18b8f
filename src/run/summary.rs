//! A run in a few kilobytes. The history stores one with each run, so a trend never has to read the models.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::catalog::Release;
use crate::config::{Config, Size};
use crate::loadable::Loads;
use crate::model::Settings;
use crate::provider::{Assessment, Percent, ProviderRelease, Rules, Verdict, View};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Summary {
    /// The run's label, or else its time.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) label: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) started: String,
    /// Readable or not.
    pub(crate) files: usize,
    pub(crate) failures: usize,
    pub(crate) bytes: u64,
    /// As written.
    pub(crate) nodes: usize,
    /// The kernels that the run's config keeps, in each release that the run covers.
    pub(crate) kernels: BTreeMap<Release, usize>,
    /// The release that the config is for, unless that is the last of `kernels`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) config_release: Option<Release>,
    /// The size of the config's build. Runs of zooscan 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) build_bytes: Option<u64>,
    /// How many models each release refuses, where that is known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) refused: BTreeMap<Release, usize>,
    /// Whether its verdicts follow the estimated gain, and not counts of nodes and partitions.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows_gain: bool,
    /// In the order of the run's targets: by provider, then by release.
    pub(crate) providers: Vec<ProviderSummary>,
}

/// One provider in one release, over the readable models.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProviderSummary {
    pub(crate) provider: Arc<str>,
    pub(crate) ort_version: Release,
    pub(crate) as_is: Totals,
    pub(crate) if_fixed: Totals,
    /// The means of the models' shares of work, as is and if fixed. Runs of zooscan 0.1.0 have none.
    #[serde(default)]
    pub(crate) work_percent: [Option<Percent>; 2],
}

/// Models by verdict, and their nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) yes: usize,
    pub(crate) maybe: usize,
    pub(crate) no: usize,
    pub(crate) unknown: usize,
    pub(crate) nodes: u64,
    pub(crate) supported_nodes: u64,
}

impl Summary {
    /// `config` is the run's own, and `size` that of its build.
    pub(crate) fn of(run: &Run, config: &Config, size: Size) -> Self {
        let settings = &run.header.settings;
        let refused = |&release: &Release| {
            let answers = || run.models.iter().filter_map(move |model| model.loading(release));
            let is_known = answers().all(|loads| loads != Loads::Unknown);
            let count = answers().filter(|&loads| loads == Loads::No).count();
            (is_known && answers().next().is_some()).then_some((release, count))
        };
        let mut providers: Vec<_> = settings.targets.iter().map(ProviderSummary::new).collect();
        for (_, analysis) in run.analyses() {
            for (provider, assessment) in providers.iter_mut().zip(&analysis.assessments) {
                provider.as_is.add(assessment, View::AsIs);
                provider.if_fixed.add(assessment, View::IfFixed);
            }
        }
        for (index, provider) in providers.iter_mut().enumerate() {
            provider.work_percent = View::BOTH.map(|view| mean_work(run, index, view));
        }
        Self {
            label: run.header.name().to_owned(),
            started: run.header.started.clone(),
            files: run.models.len(),
            failures: run.failures().count(),
            bytes: run.models.iter().map(|model| model.bytes).fold(0, u64::saturating_add),
            nodes: run.analyses().map(|(_, analysis)| analysis.nodes).fold(0, usize::saturating_add),
            kernels: settings.ort_versions.iter().map(|&release| (release, config.kernels(release).len())).collect(),
            config_release: Some(settings.release()).filter(|release| Some(release) != settings.ort_versions.last()),
            build_bytes: (!config.is_empty()).then_some(size.bytes),
            refused: settings.ort_versions.iter().filter_map(refused).collect(),
            follows_gain: follows_gain(settings),
            providers,
        }
    }

    /// What its verdicts follow, as `trend.csv` names it.
    pub(crate) fn verdict_rule(&self) -> &'static str {
        if self.follows_gain { "gain" } else { "nodes" }
    }

    /// The number of kernels in the release that the config is for.
    pub(crate) fn config_kernels(&self) -> usize {
        let chosen = self.config_release.and_then(|release| self.kernels.get(&release));
        chosen.or_else(|| self.kernels.values().next_back()).copied().unwrap_or(0)
    }
}

/// Whether verdicts follow the estimated gain. Those of the checker's rules, and of zooscan 0.1.0, count nodes.
pub(super) fn follows_gain(settings: &Settings) -> bool {
    settings.rules == Rules::Provider && settings.targets.iter().any(|target| target.device.is_some())
}

/// Each model counts the same, or a zoo's largest would be all that shows.
fn mean_work(run: &Run, target: usize, view: View) -> Option<Percent> {
    let shares = run.analyses().filter_map(|(_, analysis)| analysis.assessments.get(target)?.placement(view)?.work);
    let (sum, models) = shares.fold((0.0, 0), |(sum, models), work| (sum + work.work_percent.get(), models + 1));
    (models > 0).then(|| Percent::of(sum / f64::from(models)))
}

impl ProviderSummary {
    fn new(target: &ProviderRelease) -> Self {
        let (provider, none) = (target.provider.clone(), Totals::default());
        Self { provider, ort_version: target.ort_version, as_is: none, if_fixed: none, work_percent: [None; 2] }
    }
}

impl Totals {
    fn add(&mut self, assessment: &Assessment, view: View) {
        match assessment.verdict(view) {
            Verdict::Yes => self.yes += 1,
            Verdict::Maybe => self.maybe += 1,
            Verdict::No => self.no += 1,
            Verdict::Unknown => self.unknown += 1,
        }
        if let Some(placement) = assessment.placement(view) {
            self.nodes += u64::from(placement.nodes);
            self.supported_nodes += u64::from(placement.supported_nodes);
        }
    }

    /// The share of all nodes that the provider takes, in percent. `None` if there are none to take.
    pub(crate) fn coverage(&self) -> Option<f64> {
        (self.nodes > 0).then(|| self.supported_nodes as f64 * 100.0 / self.nodes as f64)
    }
}
