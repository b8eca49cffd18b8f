//! `zooscan scan`.

use std::path::PathBuf;

use super::Status;
use super::destination_args::{self, DestinationArgs};
use super::provider_args::ProviderArgs;
use super::runtime_args::RuntimeArgs;
use super::search_args::SearchArgs;
use super::sizes::SizeArgs;
use super::target_args::TargetArgs;
use crate::run::Shard;
use crate::scan::Options;
use crate::scan::discover::Formats;

/// Analyse a zoo: a reduced-build config, verdicts per provider, and CSV, JSON and HTML reports
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan scan models --out report
  zooscan scan models --out report --history zoo.db --label v2 --ort-version 1.22,1.32")]
pub(super) struct Args {
    /// Models, and folders, archives or URLs to search for .onnx and .ort files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    destination: DestinationArgs,
    /// Analyse every model again, even if the history has its result
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    search: SearchArgs,
    /// Scan only part K of N, counted from 1; `zooscan merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten, next_help_heading = "Verdicts")]
    providers: ProviderArgs,
    /// Judge the graphs as written, not as the runtime optimises them
    #[arg(long, alias = "skip_optimize")]
    skip_optimize: bool,
    #[command(flatten)]
    sizes: SizeArgs,
    #[command(flatten, next_help_heading = "Build config")]
    target: TargetArgs,
    /// Also list the types that each operator needs; takes ORT-format models, or --runtime
    #[arg(short = 't', long, alias = "enable_type_reduction")]
    enable_type_reduction: bool,
    #[command(flatten)]
    runtime: RuntimeArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let options = Options {
        shard: args.shard,
        label: args.destination.label.clone(),
        providers: args.providers.choice(),
        skip_optimize: args.skip_optimize,
        sizes: args.sizes.sizes(),
        level: args.target.level,
        platform: args.target.target_platform,
        types: args.enable_type_reduction,
        runtime: args.runtime.options(),
        ..args.search.options(&args.paths, Formats::Both)
    };
    let (run, written) = args.destination.destination().scan(&options, !args.no_cache)?;
    // The process ends now, and freeing the records of a big zoo one by one would only delay that.
    std::mem::forget(run);
    destination_args::print(&written, args.destination.allow_failures).map(Status::clean_if)
}
