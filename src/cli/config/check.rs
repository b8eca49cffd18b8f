//! `zooscan config check`.

use std::path::PathBuf;

use serde::Serialize;

use super::OutputArgs;
use super::fleet::{FleetArgs, Unreadable};
use crate::cli::Status;
use crate::config::{Coverage, Entry, Lack};
use crate::scan::discover::Formats;
use crate::text::{counted, printable};

/// Say which models the build from a config cannot load, and which of its entries no model needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config check shipped.config models --target-platform arm")]
pub(super) struct Args {
    /// The config of the build
    config: PathBuf,

    /// Models of either format, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    fleet: FleetArgs,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Report<'a> {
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
    let config = super::read(&args.config)?;
    let fleet = args.fleet.survey(args.fleet.find(&args.paths, Formats::Both)?, config.restricts_types())?;
    let coverage = Coverage::new(&config, fleet.target.release);
    let checked = fleet.models.iter().map(|(path, needs)| Failing { path, lacks: coverage.lacks(needs) });
    let report = Report {
        models_checked: fleet.models.len(),
        failing: checked.filter(|model| !model.lacks.is_empty()).collect(),
        unneeded: coverage.unneeded(&fleet.needs()),
        unreadable: &fleet.unreadable,
    };
    args.output.emit(&report, as_text)?;
    Ok(if report.failing.is_empty() { fleet.status } else { Status::Findings })
}

fn as_text(report: &Report) -> String {
    let mut lines = Vec::new();
    for Failing { path, lacks } in &report.failing {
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
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}
