//! What changed between two runs, and why. The field names are those of `zooscan diff --json`.

mod kernels;
mod loading;
mod renames;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub(crate) use self::kernels::{BuildChange, KernelChange};
pub(crate) use self::loading::LoadChange;
use self::renames::Rename;
pub(crate) use self::verdicts::Cause;
pub use self::verdicts::VerdictChange;
use self::verdicts::WorkChange;
use super::summary::follows_gain;
use super::{FORMAT_VERSION, ModelRecord, Run};
use crate::catalog::qualified;
use crate::cost::Footprint;
use crate::error::ErrorKind;
use crate::model::Analysis;

/// What changed between two runs. It serialises as the JSON of `zooscan diff`, and its lists are sorted by path.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    format_version: u32,
    /// The names of the runs.
    pub(crate) old: String,
    pub(crate) new: String,
    /// How the runs were made differently, such as `level: all -> basic`.
    pub(crate) options: Vec<String>,
    pub(crate) added: Vec<String>,
    pub(crate) removed: Vec<String>,
    /// Pairs of `removed` and `added` that are compared as one model, under its new path.
    pub(crate) renamed: Vec<Rename>,
    pub(crate) changed: Vec<ModelChange>,
    /// Files that cannot be read now, and were readable or absent before.
    pub(crate) broken: Vec<Breakage>,
    /// Files that could not be read before, and can now.
    pub(crate) repaired: Vec<String>,
    pub(crate) loading: Vec<LoadChange>,
    pub(crate) verdicts: Vec<VerdictChange>,
    #[serde(flatten)]
    pub(crate) build: BuildChange,
}

/// A model whose graph or size differs. New values in the same weights are not seen.
#[derive(Debug, Serialize)]
pub(crate) struct ModelChange {
    pub(crate) path: String,
    /// In words: `3 -> 4 nodes; gains Erf`.
    pub(crate) detail: String,
    /// `None` in a run of zooscan 0.1.0.
    old_footprint: Option<Footprint>,
    new_footprint: Option<Footprint>,
    /// Each provider's share of its work before and after, where that moved, under the newest releases.
    work: Vec<WorkChange>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Breakage {
    pub(crate) path: String,
    pub(crate) error: String,
    error_id: Option<ErrorKind>,
    /// False for a file that is new.
    pub(crate) was_readable: bool,
}

impl Run {
    /// What changed from this run to a `newer` one.
    pub fn compare(&self, newer: &Self) -> Comparison {
        Comparison::of(self, newer)
    }

    /// Each model of a `newer` run, after its record in this run: the one with its path, or that it was renamed from.
    pub(crate) fn paired_with<'r>(&'r self, newer: &'r Self) -> Vec<(Option<&'r ModelRecord>, &'r ModelRecord)> {
        let mut unmatched: BTreeMap<_, _> = self.models.iter().map(|model| (model.path(), model)).collect();
        let mut pairs: Vec<_> = newer.models.iter().map(|model| (unmatched.remove(model.path()), model)).collect();
        let added: Vec<_> = pairs.iter().filter(|(old, _)| old.is_none()).map(|&(_, new)| new).collect();
        for (old, new) in renames::pairs(&Vec::from_iter(unmatched.into_values()), &added) {
            let at = pairs.partition_point(|(_, model)| model.path < new.path);
            pairs[at].0 = Some(old);
        }
        pairs
    }
}

impl Comparison {
    /// The paths of the models that only the newer run has.
    pub fn added(&self) -> &[String] {
        &self.added
    }

    /// The paths of the models that only the older run has.
    pub fn removed(&self) -> &[String] {
        &self.removed
    }

    /// The paths of the models whose graph or size differs.
    pub fn changed(&self) -> impl Iterator<Item = &str> {
        self.changed.iter().map(|model| model.path.as_str())
    }

    /// The paths of the files that cannot be read now, and were readable or absent before.
    pub fn broken(&self) -> impl Iterator<Item = &str> {
        self.broken.iter().map(|file| file.path.as_str())
    }

    /// The verdicts that moved.
    pub fn verdicts(&self) -> &[VerdictChange] {
        &self.verdicts
    }

    fn of(old: &Run, new: &Run) -> Self {
        let (before, after) = (&old.header, &new.header);
        let mut comparison = Self {
            format_version: FORMAT_VERSION,
            old: before.name().to_owned(),
            new: after.name().to_owned(),
            options: before.settings.differences(&after.settings),
            ..Self::default()
        };
        if before.zooscan != after.zooscan {
            comparison.options.push(format!("zooscan: {} -> {}", before.zooscan, after.zooscan));
        }
        let pairing = verdicts::Pairing::new(before, after);
        if pairing.rule_changed {
            let rule =
                |run: &Run| if follows_gain(&run.header.settings) { "the estimated gain" } else { "counts of nodes" };
            comparison.options.push(format!("verdicts follow: {} -> {}", rule(old), rule(new)));
        }
        old.paired_with(new).into_iter().for_each(|(old, new)| comparison.add(old, new, &pairing));
        let is_gone = |path: &&String| new.models.binary_search_by(|model| model.path.cmp(path)).is_err();
        comparison.removed = old.models.iter().map(|model| &model.path).filter(is_gone).cloned().collect();
        comparison.build = BuildChange::between(old, new);
        comparison
    }

    fn add(&mut self, old: Option<&ModelRecord>, new: &ModelRecord, pairing: &verdicts::Pairing) {
        let path = || new.path.clone();
        if old.is_none_or(|old| old.path != new.path) {
            self.added.push(path());
            self.renamed.extend(old.map(|old| Rename { old: old.path.clone(), new: path() }));
        }
        if let Some(error) = new.error.as_ref().filter(|_| old.is_none_or(|old| old.error.is_none())) {
            self.broken.push(Breakage {
                path: path(),
                error: error.clone(),
                error_id: new.error_id,
                was_readable: old.is_some(),
            });
        }
        let (Some(old), Some(after)) = (old, &new.analysis) else { return };
        let Some(before) = &old.analysis else { return self.repaired.push(path()) };
        let is_changed = old.bytes != new.bytes || before.graph_differs(after);
        if is_changed {
            let mut detail = describe(before, after).unwrap_or_else(|| format!("{} -> {} bytes", old.bytes, new.bytes));
            let (old_footprint, new_footprint) = (before.footprint.clone(), after.footprint.clone());
            let growth = old_footprint.iter().zip(&new_footprint).flat_map(|(old, new)| old.growth_to(new));
            let work = pairing.work_changes(before, after);
            detail.extend(growth.chain(work.iter().map(WorkChange::to_string)).map(|change| format!("; {change}")));
            self.changed.push(ModelChange { path: path(), detail, old_footprint, new_footprint, work });
        }
        let loading = pairing
            .releases
            .iter()
            .map(|&(old, now)| LoadChange::of(&new.path, (before, old), (after, now), pairing.other_cause));
        self.loading.extend(loading.flatten());
        self.verdicts.extend(pairing.changes(&new.path, before, after));
    }

    /// The verdicts that moved, but for those of models that started or stopped loading, which says it all.
    pub(crate) fn verdicts_of_loading_models(&self) -> impl Iterator<Item = &VerdictChange> {
        let explained: BTreeSet<_> = self.loading.iter().map(|change| (&change.path, change.new_ort_version)).collect();
        self.verdicts.iter().filter(move |change| !explained.contains(&(&change.path, change.new_ort_version)))
    }

    /// Drops what it says of each model that `takes` does not choose by path.
    pub(crate) fn keep_only(&mut self, takes: impl Fn(&str) -> bool) {
        self.added.retain(|path| takes(path));
        self.renamed.retain(|rename| takes(&rename.new));
        self.changed.retain(|model| takes(&model.path));
        self.broken.retain(|file| takes(&file.path));
        self.repaired.retain(|path| takes(path));
        self.loading.retain(|change| takes(&change.path));
        self.verdicts.retain(|change| takes(&change.path));
    }

    /// Whether no model, verdict or kernel differs.
    pub fn is_empty(&self) -> bool {
        let models = [self.added.len(), self.removed.len(), self.changed.len(), self.broken.len(), self.repaired.len()];
        models == [0; 5] && self.loading.is_empty() && self.verdicts.is_empty() && self.build.sizes.is_none()
    }
}

/// How a graph differs, if it does.
fn describe(old: &Analysis, new: &Analysis) -> Option<String> {
    let names = |analysis: &Analysis| -> BTreeSet<_> {
        analysis.operators.iter().map(|entry| qualified(&entry.domain, &entry.operator)).collect()
    };
    let (before, after) = (names(old), names(new));
    let only_in = |one: &BTreeSet<String>, other| one.difference(other).cloned().collect::<Vec<_>>().join(", ");
    let (gained, lost) = (only_in(&after, &before), only_in(&before, &after));
    let opset = |analysis: &Analysis| analysis.opsets.get("ai.onnx").copied().unwrap_or(0);
    let findings = [
        (old.nodes != new.nodes).then(|| format!("{} -> {} nodes", old.nodes, new.nodes)),
        (opset(old) != opset(new)).then(|| format!("opset {} -> {}", opset(old), opset(new))),
        (!gained.is_empty()).then(|| format!("gains {gained}")),
        (!lost.is_empty()).then(|| format!("loses {lost}")),
        (old.inputs != new.inputs).then(|| "its inputs differ".to_owned()),
    ];
    let found = findings.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"));
    found.or_else(|| old.graph_differs(new).then(|| "attributes, constants or wiring differ".to_owned()))
}
