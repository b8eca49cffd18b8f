//! What shows while a command goes through many models: warnings, and on a terminal a progress bar.

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::console;
use crate::scan::{Listener, Tick};

pub(super) const LISTENER: Listener =
    Listener { on_warning: Some(|warning| console::warn(warning)), on_start: Some(bar) };

/// A bar for `total` models, with their rate and the time left. It clears itself when dropped.
fn bar(total: usize) -> Tick {
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{:.0}", state.per_sec());
    };
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} models, {rate}/s, {eta} left")
        .expect("the template is valid")
        .with_key("rate", rate);
    let bar = ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    Box::new(move || bar.inc(1))
}
