//! The size of a run in a few words, which the terminal, the page and a job's summary all give.

use crate::run::Summary;
use crate::text::{byte_size, counted};

/// `82 models (3.2 GB, 39000 nodes, 2 unreadable)`.
pub(super) fn totals(summary: &Summary) -> String {
    let failures = if summary.failures > 0 { format!(", {} unreadable", summary.failures) } else { String::new() };
    format!(
        "{} ({}, {}{failures})",
        counted(summary.files, "model"),
        byte_size(summary.bytes),
        counted(summary.nodes, "node")
    )
}
