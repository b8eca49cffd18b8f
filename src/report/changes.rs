//! A comparison of runs and the outcome of gates, as outlines.

use std::collections::BTreeMap;

use super::totals::totals;
use super::{GroupBuild, Outline, Report, escape};
use crate::config::REFERENCE_BUILD;
use crate::run::compare::{Comparison, KernelChange, LoadChange, VerdictChange};
use crate::run::{Finding, GateOutcome};
use crate::text::{byte_change, counted};

/// How many models a line about a kernel names.
const NAMED_MODELS: usize = 5;

/// The changes in one line: `1 model added, 2 verdicts worse`.
pub(super) fn headline(changes: &Comparison) -> String {
    let verdicts = |is: fn(&VerdictChange) -> bool| changes.verdicts_of_loading_models().filter(|it| is(it)).count();
    let (stopped, renamed) = (changes.loading.iter().filter(|change| change.stops()).count(), changes.renamed.len());
    let counts = [
        (changes.added.len() - renamed, "model", "added"),
        (changes.removed.len() - renamed, "model", "removed"),
        (renamed, "model", "renamed"),
        (changes.changed.len(), "model", "changed"),
        (changes.broken.len(), "model", "newly unreadable"),
        (changes.repaired.len(), "model", "readable again"),
        (stopped, "model", "stopped loading"),
        (changes.loading.len() - stopped, "model", "started loading"),
        (verdicts(VerdictChange::is_worse), "verdict", "worse"),
        (verdicts(VerdictChange::is_better), "verdict", "better"),
        (verdicts(is_unranked), "verdict", "moved to or from UNKNOWN"),
        (changes.build.kernels_gained.len(), "kernel", "gained"),
        (changes.build.kernels_lost.len(), "kernel", "lost"),
    ];
    let phrases =
        counts.iter().filter(|count| count.0 > 0).map(|(count, noun, how)| format!("{} {how}", counted(*count, noun)));
    let otherwise = if changes.is_empty() { "no changes" } else { "type lists changed" };
    phrases.reduce(|all, next| format!("{all}, {next}")).unwrap_or_else(|| otherwise.to_owned())
}

fn is_unranked(change: &VerdictChange) -> bool {
    !change.is_worse() && !change.is_better()
}

pub(crate) fn outline(changes: &Comparison) -> Outline {
    let is_renamed = |path: &&String| changes.renamed.iter().any(|rename| [&rename.old, &rename.new].contains(path));
    let not_renamed = |paths: &[String]| paths.iter().filter(|path| !is_renamed(path)).cloned().collect();
    let before = [
        ("Options that differ", changes.options.clone()),
        ("Newly unreadable", changes.broken.iter().map(|file| format!("{}: {}", file.path, file.error)).collect()),
    ];
    let after = [
        ("Models added", not_renamed(&changes.added)),
        ("Models removed", not_renamed(&changes.removed)),
        ("Models renamed", changes.renamed.iter().map(|rename| format!("{} -> {}", rename.old, rename.new)).collect()),
        ("Models changed", changes.changed.iter().map(|model| format!("{}: {}", model.path, model.detail)).collect()),
        ("Readable again", changes.repaired.clone()),
    ];
    let title = format!("From {} to {}: {}", changes.old, changes.new, headline(changes));
    Outline::of_filled(title, before.into_iter().chain(effects(changes)).chain(after))
}

/// The sections on loading, verdicts and the build.
pub(super) fn effects(changes: &Comparison) -> [(&'static str, Vec<String>); 8] {
    let loading = |stops| changes.loading.iter().filter(|it| it.stops() == stops).map(LoadChange::to_string).collect();
    let verdicts =
        |is: fn(&VerdictChange) -> bool| changes.verdicts_of_loading_models().filter(move |change| is(change));
    let mut unranked = BTreeMap::new();
    verdicts(is_unranked).for_each(|change| *unranked.entry(&*change.provider).or_default() += 1);
    let unranked = unranked.into_iter().map(|(provider, count)| format!("{provider}: {}", counted(count, "verdict")));
    let size = changes.build.sizes.iter().map(|sizes| {
        let (old, new) = (sizes.old_size, sizes.new_size);
        format!("{} -> {} kernels; {} {REFERENCE_BUILD}", old.kernels, new.kernels, byte_change(old.bytes, new.bytes))
    });
    [
        ("Stopped loading", loading(true)),
        ("Verdicts that got worse", verdicts(VerdictChange::is_worse).map(VerdictChange::to_string).collect()),
        ("Started loading", loading(false)),
        ("Verdicts that got better", verdicts(VerdictChange::is_better).map(VerdictChange::to_string).collect()),
        ("Providers that only one side has facts on", unranked.collect()),
        ("The build", size.collect()),
        ("Kernels gained", changes.build.kernels_gained.iter().map(|change| kernel(change, "needed by")).collect()),
        ("Kernels lost", changes.build.kernels_lost.iter().map(|change| kernel(change, "was needed by")).collect()),
    ]
}

fn kernel(change: &KernelChange, relation: &str) -> String {
    let (named, rest) = change.models.split_at(change.models.len().min(NAMED_MODELS));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    format!("{}, {relation} {}{more}", change.kernel, named.join(", "))
}

pub(crate) fn gates(outcomes: &[GateOutcome]) -> Outline {
    let section = |GateOutcome { gate, finding, faults }: &GateOutcome| {
        let heading = match finding {
            Finding::Passed => format!("passed: {gate}"),
            Finding::Failed => format!("FAILED: {gate}"),
            Finding::Accepted => format!("accepted: {gate}; this run is the new baseline"),
            Finding::Skipped => format!("skipped: {gate} (there is no earlier run)"),
        };
        (heading, faults.clone())
    };
    Outline { title: gates_title(outcomes), sections: outcomes.iter().map(section).collect() }
}

/// `1 of 3 gates failed`, or else `2 gates passed, 1 skipped`.
fn gates_title(outcomes: &[GateOutcome]) -> String {
    let count = |is: fn(&Finding) -> bool| outcomes.iter().filter(|outcome| is(&outcome.finding)).count();
    if let failed @ 1.. = outcomes.iter().filter(|outcome| outcome.failed()).count() {
        return format!("{failed} of {} failed", counted(outcomes.len(), "gate"));
    }
    let others = [
        (count(|finding| matches!(finding, Finding::Accepted)), "accepted"),
        (count(|finding| matches!(finding, Finding::Skipped)), "skipped"),
    ];
    let mut title = format!("{} passed", counted(count(|finding| matches!(finding, Finding::Passed)), "gate"));
    title.extend(others.iter().filter(|other| other.0 > 0).map(|(count, how)| format!(", {count} {how}")));
    title
}

pub(crate) fn groups(builds: &[GroupBuild]) -> Outline {
    let section = |GroupBuild { name, facts, command }: &GroupBuild| {
        (name.clone(), [&facts[..], std::slice::from_ref(command)].concat())
    };
    Outline { title: counted(builds.len(), "group"), sections: builds.iter().map(section).collect() }
}

/// The Markdown that a pipeline leaves for a CI job's summary page.
pub(crate) fn ci_summary(report: &Report, outcomes: &[GateOutcome], builds: &[GroupBuild]) -> String {
    let summary = &report.overview.summary;
    let mut text = format!("# {}\n\n{}.\n\n", escape::markdown(&summary.label), totals(summary));
    text.extend((!outcomes.is_empty()).then(|| gates(outcomes).markdown()));
    text.extend(report.changes.as_ref().map(|changes| outline(changes).markdown()));
    text.extend((!builds.is_empty()).then(|| groups(builds).markdown()));
    text
}
