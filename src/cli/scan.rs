//! `zooscan scan`, and what `run` and `merge` share with it.

pub(super) mod destination;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use self::destination::{Destination, DestinationArgs, Provenance};
use super::config::TargetArgs;
use super::provider_args::ProviderArgs;
use super::runtime_args::RuntimeArgs;
use super::sizes::SizeArgs;
use super::{Status, console, progress};
use crate::run::{Run, Shard};
use crate::scan::discover::Search;
use crate::scan::{Options, Plan};

/// Analyse a zoo: a reduced-build config, verdicts per provider, and CSV, JSON and HTML reports
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan scan models --out report
  zooscan scan models --out report --history zoo.db --label v2 --ort-version 1.22,1.32")]
pub(super) struct Args {
    /// Models, and folders to search for .onnx and .ort files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    destination: DestinationArgs,
    /// Analyse every model again, even if the history has its result
    #[arg(long)]
    no_cache: bool,
    /// Take only models that match this glob, read as in .gitignore (may repeat)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out models and folders that match this glob (may repeat)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// How many models to analyse at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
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
        search: Search { paths: args.paths, include: args.include, exclude: args.exclude, ..Search::default() },
        jobs: args.jobs,
        shard: args.shard,
        label: args.destination.label.clone(),
        selection: args.providers.selection(),
        skip_optimize: args.skip_optimize,
        sizes: args.sizes.sizes(),
        level: args.target.level,
        platform: args.target.target_platform,
        types: args.enable_type_reduction,
        checks_types: false,
        runtime: args.runtime.options(),
    };
    let plan = plan(&options)?;
    let mut destination = Destination::open(&args.destination, plan.inputs())?;
    let run = execute(plan, &options, &mut destination, args.no_cache)?;
    destination.deliver(&run)?;
    let status = args.destination.status(&run);
    // The process ends now, and freeing the records of a big zoo one by one would only delay that.
    std::mem::forget(run);
    Ok(status)
}

/// Checks the options and finds the models.
pub(super) fn plan(options: &Options) -> anyhow::Result<Plan> {
    let plan = Plan::new(options)?;
    plan.warnings.iter().for_each(console::warn);
    Ok(plan)
}

/// Analyses the models under a progress bar, and tells `destination` how.
pub(super) fn execute(
    plan: Plan,
    options: &Options,
    destination: &mut Destination,
    no_cache: bool,
) -> anyhow::Result<Run> {
    // A result from the history would leave no converted model to save.
    let saves_models = options.runtime.as_ref().is_some_and(|runtime| runtime.save_to.is_some());
    let history = destination.history.as_ref();
    let digest = history.map(|_| plan.options_digest());
    let reusable = history.zip(digest).filter(|_| !no_cache && !saves_models);
    let cache = reusable.map(|(history, digest)| history.cache(digest)).transpose()?;
    let bar = progress::bar(plan.names().len());
    let scanned = plan.run(|file| cache.as_ref()?.recall(file), || bar.inc(1))?;
    destination.outputs.inputs().extend(scanned.side_files);
    destination.saved = scanned.saved;
    destination.provenance = Provenance { options: digest, reused: scanned.reused, one_thread: options.one_thread() };
    Ok(scanned.run)
}
