//! `zooscan trend`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::{Status, console, progress};
use crate::catalog::Release;
use crate::nightly::TrendRequest;
use crate::provider::parse_releases;
use crate::report::trend::PAGE;
use crate::text::printable_lines;

/// Follow verdicts, coverage, config size and failures over many runs and runtime releases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan trend --history zoo.db --out trend
  zooscan trend --history zoo.db --model vision/mobilenet_v2.onnx
  zooscan trend v1/scan.json v2/scan.json v3/scan.json > trend.csv")]
pub(super) struct Args {
    /// The runs, oldest first: labels in the history, or scan.json files or their folders [default: every stored run]
    #[arg(value_name = "RUN", required_unless_present = "history")]
    runs: Vec<String>,
    /// The history that holds the runs
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The folder for trend.html, trend.csv and model_trend.csv [default: print trend.csv]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Follow only this model, named as in the reports, and print its history
    #[arg(long, value_name = "PATH")]
    model: Option<String>,
    /// Take only the last N runs
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
    /// Show only these of the releases that the runs were scanned under, such as 1.18,1.22 [default: all]
    #[arg(long = "ort-version", value_name = "VERSIONS", value_parser = parse_releases)]
    // The full path keeps clap from reading the inner list as its own grouping of values.
    releases: Vec<std::vec::Vec<Release>>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let Args { runs, history, out, model, last, releases } = args;
    let request =
        TrendRequest { runs, history, out, model, last, releases: releases.concat(), listener: progress::LISTENER };
    let trend = request.carry_out()?;
    if request.model.is_some() {
        console::print(&trend.stories())?;
    }
    if let Some(folder) = &request.out {
        console::print(&printable_lines([format!("Trend of {}: {}", trend.span(), folder.join(PAGE).display())]))?;
    } else if request.model.is_none() {
        let mut csv = Vec::new();
        trend.write_runs(&mut csv)?;
        console::print(&String::from_utf8(csv)?)?;
    }
    Ok(Status::Clean)
}
