//! The progress bar of the commands that go through many models. It shows only on a terminal.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::scan::discover::ModelPath;
use crate::scan::workers::{self, Outcome};

/// A bar for `total` models, with their rate and the time left. It clears itself when dropped.
pub(super) fn bar(total: usize) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{:.0}", state.per_sec());
    };
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} models, {rate}/s, {eta} left")
        .expect("the template is valid")
        .with_key("rate", rate);
    ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Runs `work` on every file in parallel under a bar. The outcomes are in the order of `files`.
pub(super) fn for_each<T: Send>(
    files: &[ModelPath],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&ModelPath) -> Outcome<T> + Sync,
) -> anyhow::Result<Vec<Outcome<T>>> {
    let bar = bar(files.len());
    let count = |_: &ModelPath, outcome| {
        bar.inc(1);
        outcome
    };
    Ok(workers::map(files, jobs, work, count)?)
}
