//! What a scan says in a terminal. However big the zoo, it fits one screen; the files have the rest.

use std::collections::BTreeMap;
use std::path::Path;

use super::totals::totals;
use super::{CONFIG, PAGE, Report, changes};
use crate::catalog::Releases;
use crate::config::REFERENCE_BUILD;
use crate::diagnostic::{Warning, WarningId};
use crate::history::{Listed, Standing};
use crate::loadable::Loads;
use crate::provider::{Percent, ProviderRelease, View};
use crate::run::{Overview, ProviderSummary, Run, Totals};
use crate::text::{byte_size, counted, printable, printable_lines};

const LISTED_FAILURES: usize = 5;
const LISTED_REFUSALS: usize = 3;
const LISTED_WARNINGS: usize = 3;
/// The characters of a blocker that fit beside the figures in 120 columns.
const BLOCKER_WIDTH: usize = 46;

/// What became of a run.
pub(crate) struct Ending<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) reused: usize,
    /// Its label in the history, if it was stored.
    pub(crate) label: Option<&'a str>,
}

pub(crate) fn summary(report: &Report, ending: &Ending) -> String {
    let overview = &report.overview;
    let header = &overview.run.header;
    let shard = header.shard.map(|part| format!(" of shard {}", part.shard)).unwrap_or_default();
    let reused = if ending.reused > 0 { format!("; {} reused", ending.reused) } else { String::new() };
    let mut lines = vec![format!("Scanned {}{shard} in {:.2} s{reused}", totals(&overview.summary), header.seconds)];
    lines.extend(
        report.changes.as_ref().map(|changes| format!("Since {}: {}", changes.old, changes::headline(changes))),
    );
    lines.extend(loading(overview));
    lines.push(String::new());
    lines.extend(providers(overview));
    lines.push(String::new());
    lines.push(config(overview));
    let stored = ending.label.map(|label| format!("; stored as {label}")).unwrap_or_default();
    lines.push(format!("Report: {}{stored}", ending.folder.join(PAGE).display()));
    printable_lines(lines)
}

/// How many models each release refuses, and the first few of those that do not simply load on the config's.
fn loading(overview: &Overview) -> Vec<String> {
    let (run, release) = (overview.run, overview.run.header.settings.release());
    let mut by_count = BTreeMap::<usize, Releases>::new();
    for (&release, &count) in overview.summary.refused.iter().filter(|(_, count)| **count > 0) {
        by_count.entry(count).and_modify(|set| *set = *set | release.into()).or_insert(release.into());
    }
    let refused =
        by_count.iter().map(|(&count, releases)| format!("{} refused by {releases}", counted(count, "model")));
    let others = [
        (Loads::NeedsLibrary, "in need of a custom library"),
        (Loads::NeedsProvider, "in need of a provider"),
        (Loads::NeedsWeights, "without weights"),
        (Loads::Unknown, "not judged for so old a release"),
    ];
    let others = others.into_iter().filter_map(|(loads, words)| {
        let count = run.models.iter().filter(|model| model.loading(release) == Some(loads)).count();
        (count > 0).then(|| format!("{} {words}", counted(count, "model")))
    });
    let found: Vec<_> = refused.chain(others).collect();
    if found.is_empty() {
        let releases: Releases = overview.summary.refused.keys().copied().collect();
        return Vec::from_iter(
            (!releases.is_empty()).then(|| format!("Loading: every readable model loads on {releases}")),
        );
    }
    let causes = run.refusals().take(LISTED_REFUSALS).map(|(path, cause)| format!("  {path}: {cause}"));
    std::iter::once(format!("Loading: {}; see releases.csv", found.join(", "))).chain(causes).collect()
}

/// One row a provider, under the newest release.
fn providers(overview: &Overview) -> Vec<String> {
    let settings = &overview.run.header.settings;
    let mut newest: Vec<_> = settings.targets.iter().zip(&overview.summary.providers).collect();
    newest.retain(|(target, _)| target.ort_version == settings.release());
    let title = format!("ONNX Runtime {}", settings.release());
    let heading = [&title, "YES", "MAYBE", "NO", "nodes", "work", "YES if fixed", "top blocker"].map(str::to_owned);
    let rows = newest.iter().map(|(target, counts)| provider_row(overview, target, counts));
    let mut lines = aligned(&std::iter::once(heading).chain(rows).collect::<Vec<_>>());
    if newest.iter().any(|(target, _)| !target.compared) {
        lines.push("* not compared with the real provider".to_owned());
    }
    lines
}

fn provider_row(overview: &Overview, target: &ProviderRelease, counts: &ProviderSummary) -> [String; 8] {
    let name = format!("{}{}", target.provider, if target.compared { "" } else { " *" });
    if !target.known {
        return [&name, "-", "-", "-", "-", "-", "-", "UNKNOWN: no facts for this release"].map(str::to_owned);
    }
    let key = (&target.provider, target.ort_version, View::AsIs);
    let top = overview.blockers.iter().find(|blocker| (&blocker.provider, blocker.ort_version, blocker.view) == key);
    let Totals { yes, maybe, no, .. } = counts.as_is;
    let [yes, maybe, no, fixed_yes] = [yes, maybe, no, counts.if_fixed.yes].map(|count| count.to_string());
    // Rounded down, so that 100% means every node.
    let [share, work] = [counts.as_is.coverage(), counts.work_percent[0].map(Percent::get)]
        .map(|percent| percent.map_or_else(|| "-".to_owned(), |percent| format!("{}%", percent.floor())));
    [
        name,
        yes,
        maybe,
        no,
        share,
        work,
        fixed_yes,
        top.map(|blocker| shortened(blocker.cause.sentence())).unwrap_or_default(),
    ]
}

fn shortened(text: &str) -> String {
    let end = text.char_indices().nth(BLOCKER_WIDTH);
    end.map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// Lines up rows of which the first and the last cell are text, and the others figures.
fn aligned<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let widths: [_; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let cell = |(at, text): (usize, &String)| match at {
        _ if at == 0 || at == N - 1 => format!("{text:<0$}  ", widths[at]),
        _ => format!("{text:>0$}  ", widths[at]),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>().trim_end().to_owned()).collect()
}

fn config(overview: &Overview) -> String {
    let Overview { run, summary, own_bytes, .. } = overview;
    let costs = run.models.iter().zip(own_bytes).filter(|&(_, &cost)| cost > 0);
    let dearest = costs.rev().max_by_key(|&(_, cost)| cost).filter(|_| summary.files > 1);
    let dearest = dearest.map(|(model, &cost)| format!("; dropping {} would save {}", model.path, byte_size(cost)));
    format!("Config: {}{}", build(overview), dearest.unwrap_or_default())
}

/// A group's models, its build, and how each of `providers` suits it.
pub(crate) fn group(overview: &Overview, providers: &[&str]) -> Vec<String> {
    let (summary, release) = (&overview.summary, overview.run.header.settings.release());
    let lanes = summary.providers.iter().filter(|it| it.ort_version == release && providers.contains(&&*it.provider));
    let verdicts = lanes.map(|ProviderSummary { provider, as_is, .. }| match as_is {
        Totals { unknown: 1.., .. } => format!("{provider}: no facts for this release"),
        Totals { yes, maybe, no, .. } => format!("{provider}: {yes} YES, {maybe} MAYBE, {no} NO"),
    });
    let about = format!("{} on ONNX Runtime {release}; {}", counted(summary.files, "model"), build(overview));
    let refusals =
        overview.run.refusals().take(LISTED_REFUSALS).map(|(path, cause)| format!("{path} does not load: {cause}"));
    std::iter::once(about).chain(refusals).chain(verdicts).collect()
}

/// `108 kernels at level all, 6.2 MB for the reference build, on x86-64`.
fn build(overview: &Overview) -> String {
    let Some(bytes) = overview.summary.build_bytes else { return "none".to_owned() };
    let incomplete = if overview.config.is_incomplete() { " (INCOMPLETE)" } else { "" };
    let (kernels, level) = (counted(overview.summary.config_kernels(), "kernel"), overview.run.header.settings.level);
    format!("{kernels} at level {level}{incomplete}, {} {REFERENCE_BUILD}", byte_size(bytes))
}

/// The first few files that could not be read, each with its cause.
pub(crate) fn failures(run: &Run) -> Vec<String> {
    let lines = run.failures().map(|(path, cause)| printable(&format!("{path}: {cause}")).into_owned());
    abridged(lines.collect(), LISTED_FAILURES, "unreadable model")
}

/// Warnings about absent weights are harmless, so they come last and count as one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WarningKind<'r> {
    Other(&'r str),
    AbsentWeights,
}

impl<'r> WarningKind<'r> {
    fn of(warning: &'r Warning) -> Self {
        if warning.id == WarningId::AbsentWeights { Self::AbsentWeights } else { Self::Other(&warning.text) }
    }
}

/// The first few warnings, each with the first model that has it.
pub(crate) fn warnings(overview: &Overview) -> Vec<String> {
    let mut kinds = BTreeMap::<WarningKind, (&str, &str, usize)>::new();
    for (path, analysis) in overview.run.analyses() {
        let mut own: Vec<_> =
            analysis.all_warnings().map(|warning| (WarningKind::of(warning), &warning.text)).collect();
        own.dedup_by_key(|(kind, _)| *kind);
        for (kind, text) in own {
            kinds.entry(kind).or_insert((path, text, 0)).2 += 1;
        }
    }
    let line = |(path, text, models): (&str, &str, usize)| {
        let others = if models > 1 { format!(" (and {})", counted(models - 1, "other model")) } else { String::new() };
        printable(&format!("{path}{others}: {text}")).into_owned()
    };
    let mut lines = abridged(kinds.into_values().map(line).collect(), LISTED_WARNINGS, "warning");
    if overview.config.is_empty() && overview.run.header.shard.is_none() {
        lines.push(format!("no readable model has an operator, so {CONFIG} is not written; an earlier one stays"));
    }
    lines
}

fn abridged(mut lines: Vec<String>, most: usize, noun: &str) -> Vec<String> {
    // A line that says "one more" would take as much room as that one.
    if lines.len() > most + 1 {
        let more = lines.split_off(most).len();
        lines.push(format!("models.csv has {more} more {noun}s"));
    }
    lines
}

/// The table of `zooscan history list`.
pub(crate) fn runs(runs: &[Listed]) -> String {
    let row = |Listed { summary: run, gates }: &Listed| {
        let [files, failures, kernels] = [run.files, run.failures, run.config_kernels()].map(|count| count.to_string());
        let gates = gates.map_or("-", Standing::name).to_owned();
        [printable(&run.label).into_owned(), files, failures, kernels, gates, printable(&run.started).into_owned()]
    };
    let heading = ["label", "models", "unreadable", "kernels", "gates", "started"].map(str::to_owned);
    let rows: Vec<_> = std::iter::once(heading).chain(runs.iter().map(row)).collect();
    aligned(&rows).join("\n") + "\n"
}
