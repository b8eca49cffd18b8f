//! `zooscan upgrade`.

use std::path::PathBuf;

use super::provider_args::provider_names;
use super::search_args::SearchArgs;
use super::sizes::SizeArgs;
use super::target_args::TargetArgs;
use super::{Status, console};
use crate::catalog::Release;
use crate::provider::ProviderChoice;
use crate::report;
use crate::scan::discover::Formats;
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
    #[arg(long = "provider", value_name = "ID|FILE")]
    providers: Vec<String>,
    #[command(flatten)]
    search: SearchArgs,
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
        providers: ProviderChoice { providers: provider_names(&args.providers), ..ProviderChoice::default() },
        sizes: args.sizes.sizes(),
        level: args.target.level,
        platform: args.target.target_platform,
        ..args.search.options(&args.paths, Formats::Both)
    };
    let upgrade = Upgrade::of(args.old, args.new, &options, args.config.as_deref())?;
    if args.json {
        console::print_json(&upgrade)?;
    } else {
        console::print(&report::upgrade::outline(&upgrade).spelt(args.markdown))?;
    }
    Ok(Status::clean_if(!upgrade.breaks))
}
