//! Results go to standard output, diagnostics to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Context;

use crate::{address, text};

/// Prints a result as it is. A closed pipe is no error: the reader has what it wanted.
pub(super) fn print(result: &str) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(result.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints a result as JSON.
pub(super) fn print_json(result: &impl serde::Serialize) -> anyhow::Result<()> {
    print(&(serde_json::to_string_pretty(result)? + "\n"))
}

/// Says something worth knowing that is no result.
pub(super) fn note(message: impl Display) {
    diagnose("note", message);
}

/// Reports something that may make a result wrong.
pub(super) fn warn(message: impl Display) {
    diagnose("warning", message);
}

/// Reports a failure.
pub(super) fn error(message: impl Display) {
    diagnose("error", message);
}

/// Reports models that could not be read. Returns whether the command may still end cleanly.
pub(super) fn failures(failures: &[String], are_allowed: bool) -> bool {
    failures.iter().for_each(if are_allowed { warn } else { error });
    are_allowed || failures.is_empty()
}

/// Later lines are indented, so that a name with a line break cannot pass for a diagnostic of its own.
fn diagnose(severity: &str, message: impl Display) {
    let message = address::without_secrets(&message.to_string());
    let lines: Vec<_> = message.lines().map(text::printable).collect();
    // With standard error gone there is nowhere left to report to.
    let _ = writeln!(io::stderr(), "{severity}: {}", lines.join("\n  "));
}
