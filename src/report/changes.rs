//! A comparison of runs and the outcome of gates, as an outline that is spelt for a terminal or as Markdown.

use std::fmt::Write;

use super::totals::totals;
use super::{Report, escape};
use crate::run::compare::{Comparison, KernelChange, VerdictChange};
use crate::run::{Finding, GateOutcome};
use crate::text::{counted, printable};

/// How many models a line about a kernel names.
const NAMED_MODELS: usize = 5;
/// How many items a section has in Markdown. GitHub refuses a summary of over a megabyte.
const MARKDOWN_ITEMS: usize = 100;

/// A title over headed lists. All of its text is plain and untrusted.
pub(crate) struct Outline {
    title: String,
    sections: Vec<(String, Vec<String>)>,
}

impl Outline {
    pub(crate) fn text(&self) -> String {
        let mut text = format!("{}\n", printable(&self.title));
        for (heading, items) in &self.sections {
            let _ = writeln!(text, "  {}", printable(heading));
            text.extend(items.iter().map(|item| format!("    {}\n", printable(item))));
        }
        text
    }

    pub(crate) fn markdown(&self) -> String {
        let mut text = format!("## {}\n\n", escape::markdown(&self.title));
        for (heading, items) in &self.sections {
            let _ = write!(text, "### {}\n\n", escape::markdown(heading));
            text.extend(items.iter().take(MARKDOWN_ITEMS).map(|item| format!("- {}\n", escape::markdown(item))));
            if items.len() > MARKDOWN_ITEMS {
                let _ = writeln!(text, "- and {} more", items.len() - MARKDOWN_ITEMS);
            }
            text.push_str(if items.is_empty() { "" } else { "\n" });
        }
        text
    }
}

/// The changes in one line: `1 model added, 2 verdicts worse`.
pub(super) fn headline(changes: &Comparison) -> String {
    let worse = changes.verdicts.iter().filter(|change| change.is_worse()).count();
    let better = changes.verdicts.iter().filter(|change| change.is_better()).count();
    let counts = [
        (changes.added.len(), "model", "added"),
        (changes.removed.len(), "model", "removed"),
        (changes.changed.len(), "model", "changed"),
        (changes.broken.len(), "model", "newly unreadable"),
        (changes.repaired.len(), "model", "readable again"),
        (worse, "verdict", "worse"),
        (better, "verdict", "better"),
        (changes.verdicts.len() - worse - better, "verdict", "moved to or from UNKNOWN"),
        (changes.kernels_gained.len(), "kernel", "gained"),
        (changes.kernels_lost.len(), "kernel", "lost"),
    ];
    let phrases =
        counts.iter().filter(|count| count.0 > 0).map(|(count, noun, how)| format!("{} {how}", counted(*count, noun)));
    if changes.is_empty() { "no changes".to_owned() } else { phrases.collect::<Vec<_>>().join(", ") }
}

pub(crate) fn outline(changes: &Comparison) -> Outline {
    let verdicts = |worse| {
        changes.verdicts.iter().filter(|change| change.is_worse() == worse).map(VerdictChange::to_string).collect()
    };
    let sections = [
        ("Options that differ", changes.options.clone()),
        ("Newly unreadable", changes.broken.iter().map(|file| format!("{}: {}", file.path, file.error)).collect()),
        ("Verdicts that got worse", verdicts(true)),
        ("Other verdicts that moved", verdicts(false)),
        ("Kernels gained", changes.kernels_gained.iter().map(|change| kernel(change, "needed by")).collect()),
        ("Kernels lost", changes.kernels_lost.iter().map(|change| kernel(change, "was needed by")).collect()),
        ("Models added", changes.added.clone()),
        ("Models removed", changes.removed.clone()),
        ("Models changed", changes.changed.iter().map(|model| format!("{}: {}", model.path, model.detail)).collect()),
        ("Readable again", changes.repaired.clone()),
    ];
    let filled = sections.into_iter().filter(|(_, items)| !items.is_empty());
    Outline {
        title: format!("From {} to {}: {}", changes.old, changes.new, headline(changes)),
        sections: filled.map(|(heading, items)| (heading.to_owned(), items)).collect(),
    }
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

/// The Markdown that a pipeline leaves for a CI job's summary page.
pub(crate) fn ci_summary(report: &Report, outcomes: &[GateOutcome]) -> String {
    let summary = &report.overview.summary;
    let mut text = format!("# {}\n\n{}.\n\n", escape::markdown(&summary.label), totals(summary));
    text.extend((!outcomes.is_empty()).then(|| gates(outcomes).markdown()));
    text.extend(report.changes.as_ref().map(|changes| outline(changes).markdown()));
    text
}
