//! Many runs side by side: each run's summary, and each model's own history.
//!
//! A model's history has a step only where something about it changed, so a year of quiet nights adds nothing to it.

mod files;
mod spell;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

pub(crate) use self::files::{PAGE, write_for};
use crate::catalog::Release;
use crate::cost::Footprint;
use crate::model::Analysis;
use crate::provider::{Assessment, ProviderRelease, Verdict, View, Work};
use crate::run::{ModelRecord, Run, Summary};
use crate::text::counted;

#[derive(Default)]
pub(crate) struct Trend {
    /// Oldest first.
    pub(super) runs: Vec<Summary>,
    /// One for each provider, from the latest run that judged it.
    pub(super) targets: Vec<ProviderRelease>,
    /// By path.
    pub(super) models: BTreeMap<String, Vec<Step>>,
    /// The releases to keep; all if this is empty.
    chosen: Vec<Release>,
}

/// A model's state from one run on.
pub(super) struct Step {
    /// An index into the trend's runs.
    pub(super) run: usize,
    pub(super) event: Event,
    /// `None` once the model is removed.
    record: Option<ModelRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    /// It is in the trend's first run, so when it was added is not known.
    Present,
    Added,
    Removed,
    Unreadable,
    Repaired,
    /// Its graph or its size differs.
    Changed,
    /// The same model has other figures, through an upgrade, other options or other profiles.
    Rejudged,
    /// Nothing happened to the model, but it was scanned for other releases or providers.
    None,
}

impl Event {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Present => "present",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Unreadable => "unreadable",
            Self::Repaired => "repaired",
            Self::Changed => "changed",
            Self::Rejudged => "rejudged",
            Self::None => "",
        }
    }
}

impl Step {
    pub(super) fn error(&self) -> Option<&str> {
        self.record.as_ref()?.error()
    }

    pub(super) fn nodes(&self) -> Option<usize> {
        self.record.as_ref()?.nodes()
    }

    fn footprint(&self) -> Option<&Footprint> {
        self.record.as_ref()?.analysis.as_ref()?.footprint.as_ref()
    }
}

impl Trend {
    /// A trend that keeps only these releases, or all if none is given.
    pub(crate) fn of_releases(chosen: Vec<Release>) -> Self {
        Self { chosen, ..Self::default() }
    }

    /// Adds the next run by its summary alone, which is all that [`Self::write_runs`] needs.
    pub(crate) fn add_summary(&mut self, mut summary: Summary) {
        summary.providers.retain(|lane| self.keeps(lane.ort_version));
        summary.kernels.retain(|&release, _| self.keeps(release));
        self.runs.push(summary);
    }

    /// Adds the next run with its models.
    pub(crate) fn add(&mut self, run: &Run, summary: Summary) {
        let index = self.runs.len();
        self.add_summary(summary);
        self.describe_providers(run);
        let mut models = std::mem::take(&mut self.models);
        let mut unmatched: FxHashMap<_, _> = run.models.iter().map(|model| (model.path(), model)).collect();
        let step = |steps: &[Step], now: Option<&ModelRecord>| {
            let event = self.event(steps.last().and_then(|step| step.record.as_ref()), now)?;
            Some(Step { run: index, event, record: now.cloned() })
        };
        for (path, steps) in &mut models {
            steps.extend(step(steps, unmatched.remove(path.as_str())));
        }
        models.extend(
            unmatched.into_iter().map(|(path, model)| (path.to_owned(), Vec::from_iter(step(&[], Some(model))))),
        );
        self.models = models;
    }

    fn describe_providers(&mut self, run: &Run) {
        for target in &run.header.settings.targets {
            match self.targets.iter_mut().find(|known| known.provider == target.provider) {
                Some(known) => known.clone_from(target),
                None => self.targets.push(target.clone()),
            }
        }
    }

    fn event(&self, before: Option<&ModelRecord>, now: Option<&ModelRecord>) -> Option<Event> {
        let Some(now) = now else { return before.map(|_| Event::Removed) };
        let Some(before) = before else {
            return Some(if self.runs.len() == 1 { Event::Present } else { Event::Added });
        };
        match (before.analysis.as_deref(), now.analysis.as_deref()) {
            (_, None) => now.fails_anew(before).then_some(Event::Unreadable),
            (None, Some(_)) => Some(Event::Repaired),
            (Some(old), Some(new)) if before.bytes != now.bytes || old.graph_differs(new) => Some(Event::Changed),
            (Some(old), Some(new)) if std::ptr::eq(old, new) || self.judged_alike(old, new) => None,
            (Some(old), Some(new)) => Some(if self.figures_moved(old, new) { Event::Rejudged } else { Event::None }),
        }
    }

    /// Each provider is held against itself in the same release. After an upgrade there is none, and the newest serves.
    fn figures_moved(&self, old: &Analysis, new: &Analysis) -> bool {
        let is_upgrade = !self.kept(new).any(|now| self.kept(old).any(|before| before.ort_version == now.ort_version));
        self.kept(new).any(|now| {
            let same = self.kept(old).filter(|before| before.provider == now.provider);
            let before = same.filter(|before| is_upgrade || before.ort_version == now.ort_version).last();
            before.is_some_and(|before| figures(before).2 != figures(now).2)
        })
    }

    fn judged_alike(&self, old: &Analysis, new: &Analysis) -> bool {
        self.kept(old).map(figures).eq(self.kept(new).map(figures))
    }

    fn keeps(&self, release: Release) -> bool {
        self.chosen.is_empty() || self.chosen.contains(&release)
    }

    fn kept<'a>(&self, analysis: &'a Analysis) -> impl Iterator<Item = &'a Assessment> {
        analysis.assessments.iter().filter(|assessment| self.keeps(assessment.ort_version))
    }

    /// Empty for a model that is removed or unreadable.
    pub(super) fn assessments<'s>(&self, step: &'s Step) -> impl Iterator<Item = &'s Assessment> {
        step.record.iter().filter_map(|record| record.analysis.as_deref()).flat_map(|analysis| self.kept(analysis))
    }

    /// The releases that some run was judged under, oldest first.
    pub(crate) fn releases(&self) -> Vec<Release> {
        Vec::from_iter(self.runs.iter().flat_map(|run| run.kernels.keys().copied()).collect::<BTreeSet<_>>())
    }

    pub(crate) fn has_models(&self) -> bool {
        !self.models.is_empty()
    }

    /// Says so if the verdicts of the run at this index follow another rule than those of the run before.
    pub(crate) fn rule_change(&self, run: usize) -> Option<String> {
        let (before, now) = (&self.runs[run.checked_sub(1)?], &self.runs[run]);
        let rule = if now.follows_gain { "the estimated gain" } else { "counts of nodes" };
        (before.follows_gain != now.follows_gain).then(|| format!("from {} on, verdicts follow {rule}", now.label))
    }

    /// `3 runs, v1 to v3`.
    pub(crate) fn span(&self) -> String {
        let count = counted(self.runs.len(), "run");
        match &self.runs[..] {
            [first, .., last] => format!("{count}, {} to {}", first.label, last.label),
            [only] => format!("{count}, {}", only.label),
            [] => count,
        }
    }
}

/// A verdict with its nodes, supported nodes, partitions and work. `None` for UNKNOWN.
type Standing = Option<(Verdict, u32, u32, u32, Option<Work>)>;

/// All that a trend shows of an assessment.
fn figures(assessment: &Assessment) -> (&str, Release, [Standing; 2]) {
    let standing = |view| {
        assessment.placement(view).map(|it| (it.verdict, it.nodes, it.supported_nodes, it.partitions(), it.work))
    };
    (&assessment.provider, assessment.ort_version, View::BOTH.map(standing))
}
