//! The size of a run in a few words, which the terminal, the page and a job's summary all give.

use crate::run::Summary;
use crate::text::counted;

/// `82 models (3.2 GB, 39000 nodes, 2 unreadable)`.
pub(super) fn totals(summary: &Summary) -> String {
    let failures = if summary.failures > 0 { format!(", {} unreadable", summary.failures) } else { String::new() };
    format!(
        "{} ({}, {}{failures})",
        counted(summary.files, "model"),
        size(summary.bytes),
        counted(summary.nodes, "node")
    )
}

fn size(bytes: u64) -> String {
    let units = [("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)];
    let unit = units.into_iter().find(|&(_, scale)| bytes as f64 >= scale);
    unit.map_or_else(|| format!("{bytes} B"), |(name, scale)| format!("{:.1} {name}", bytes as f64 / scale))
}
