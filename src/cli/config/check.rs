//! `zooscan config check`.

use std::path::PathBuf;

use serde::Serialize;

use super::ModelArgs;
use super::fleet::Unreadable;
use crate::cli::{Status, console};
use crate::config::{Coverage, Entry, Lack};
use crate::text::{counted, printable_lines};

/// Say which models the build from a config cannot load, and which of its entries no model needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config check shipped.config models --target-platform arm")]
pub(super) struct Args {
    /// The config of the build
    config: PathBuf,

    #[command(flatten)]
    models: ModelArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    /// The line at which the runtime's build gives up, so that it serves no model.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused_line: Option<usize>,
    models_checked: usize,
    failing: Vec<Failing<'a>>,
    unneeded: Vec<Entry<'a>>,
    unreadable: &'a [Unreadable],
}

#[derive(Serialize)]
struct Failing<'a> {
    path: &'a str,
    lacks: Vec<Lack>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Status> {
    let built = super::read_as_built(&args.config)?;
    let (fleet, inputs) = args.models.survey(Some(&args.config), built.config.restricts_types())?;
    let coverage = Coverage::new(&built.config, fleet.target.release);
    let checked = fleet.models.iter().map(|(path, needs)| Failing { path, lacks: coverage.lacks(needs) });
    let report = Report {
        refused_line: built.refused_line,
        models_checked: fleet.models.len(),
        failing: checked.filter(|model| !model.lacks.is_empty() || built.refused_line.is_some()).collect(),
        unneeded: coverage.unneeded(&fleet.needs()),
        unreadable: &fleet.unreadable,
    };
    args.models.output.emit(&report, inputs, as_text)?;
    if report.failing.is_empty() {
        // Where no model could be read, nothing was checked.
        return Ok(if fleet.models.is_empty() { Status::Findings } else { fleet.status });
    }
    built.refusal(&args.config).into_iter().chain(built.cure(&args.config)).for_each(console::error);
    Ok(Status::Findings)
}

fn as_text(report: &Report) -> String {
    let mut lines = Vec::new();
    for Failing { path, lacks } in report.failing.iter().filter(|_| report.refused_line.is_none()) {
        lines.push(format!("{path} lacks"));
        lines.extend(lacks.iter().map(|lack| format!("  {lack}")));
    }
    if !report.unneeded.is_empty() {
        lines.push("No model needs".to_owned());
        let mut entries = report.unneeded.clone();
        entries.sort_unstable();
        lines.extend(entries.chunk_by(|a, b| (a.domain, a.opset) == (b.domain, b.opset)).map(|line| {
            let operators: Vec<_> = line.iter().map(|entry| entry.operator).collect();
            format!("  {};{};{}", line[0].domain, line[0].opset, operators.join(","))
        }));
    }
    let (loading, checked) = (report.models_checked - report.failing.len(), counted(report.models_checked, "model"));
    let unreadable =
        (!report.unreadable.is_empty()).then(|| format!("; {} more cannot be read", report.unreadable.len()));
    lines.push(format!("The build serves {loading} of {checked}{}.", unreadable.unwrap_or_default()));
    printable_lines(&lines)
}
