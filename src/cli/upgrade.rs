//! `zooscan upgrade`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::sizes::SizeArgs;
use super::target_args::TargetArgs;
use super::{Status, console, progress};
use crate::catalog::Release;
use crate::provider::ProviderChoice;
use crate::report;
use crate::scan::discover::Search;
use crate::scan::{Options, Upgrade};

/// Show what a zoo gains, and what breaks, between two releases of ONNX Runtime
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan upgrade 1.18 1.24 models --config shipped.config --provider nnapi")]
pub(super) struct Args {
    /// The release that you ship
    old: Release,
    /// The release to move to
    new: Release,
    /// Models, and folders, archives or URLs to search for .onnx and .ort files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The config that you ship, to say what the new release's build from it would lack
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Judge for these providers only (may repeat) [default: all]
    #[arg(long = "provider", value_name = "ID|FILE", value_delimiter = ',')]
    providers: Vec<String>,
    /// Take only models that match this glob, read as in .gitignore (may repeat)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out models and folders that match this glob (may repeat)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Also search the .zip, .tar and .tar.gz files in folders; one that is named is always searched
    #[arg(long)]
    archives: bool,
    /// How many models to analyse at once, up to one for each core [default: that many]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    sizes: SizeArgs,
    #[command(flatten)]
    target: TargetArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a CI summary
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let options = Options {
        search: Search {
            paths: args.paths,
            include: args.include,
            exclude: args.exclude,
            archives: args.archives,
            ..Search::default()
        },
        jobs: args.jobs,
        providers: ProviderChoice { providers: args.providers, ..ProviderChoice::default() },
        sizes: args.sizes.sizes(),
        level: args.target.level,
        platform: args.target.target_platform,
        listener: progress::LISTENER,
        ..Options::default()
    };
    let upgrade = Upgrade::of(args.old, args.new, &options, args.config.as_deref())?;
    if args.json {
        console::print_json(&upgrade)?;
    } else {
        console::print(&report::upgrade::outline(&upgrade).spelt(args.markdown))?;
    }
    Ok(Status::clean_if(!upgrade.breaks))
}
