//! `zooscan usability`: which providers suit one model, and what stands in the way.

mod fix_advice;
mod listing;
mod report;

use std::path::PathBuf;

use self::listing::{Level, lines};
use self::report::{FORMAT_VERSION, Report};
use super::provider_args::ProviderArgs;
use super::sizes::SizeArgs;
use super::{Status, console};
use crate::model::Question;
use crate::provider::{ProviderSet, Rules};
use crate::text::printable_lines;

/// Say which execution providers suit a model, and what stands in the way
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan usability model.onnx
  zooscan usability model.onnx --provider coreml-mlprogram --ort-version 1.22 --dim batch=1")]
pub(super) struct Args {
    /// An .onnx or .ort file
    model: PathBuf,
    #[command(flatten)]
    providers: ProviderArgs,
    #[command(flatten)]
    sizes: SizeArgs,
    /// Judge the graph as written, not as the runtime optimises it
    #[arg(long, visible_alias = "skip_optimize")]
    skip_optimize: bool,
    /// debug lists every cause, and the nodes of each partition; warning and error give only verdicts and failures
    #[arg(long, visible_alias = "log_level", value_enum, ignore_case = true, default_value_t = Level::Info)]
    log_level: Level,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The older checker's flag, which is answered with the command that replaces it
    #[arg(long, alias = "config_path", hide = true)]
    config_path: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    if let Some(config) = &args.config_path {
        let (config, model) = (config.display(), crate::address::shown(&args.model));
        anyhow::bail!("--config_path is now a command of its own: run `zooscan config check {config} {model}`");
    }
    let choice = args.providers.choice();
    let question = Question { path: &args.model, sizes: args.sizes.sizes(), skip_optimize: args.skip_optimize };
    let providers = ProviderSet::new(&choice)?;
    let (mut usability, warnings) = question.usability(&providers, args.log_level == Level::Debug)?;
    if choice.rules == Rules::Provider && !args.skip_optimize {
        fix_advice::add(&mut usability, &args.model, &question.sizes, &providers, &choice.providers);
    }
    warnings.iter().for_each(console::warn);
    let report = Report {
        format_version: FORMAT_VERSION,
        model: crate::address::shown(&args.model).into_owned(),
        rules: choice.rules,
        optimized: !args.skip_optimize,
        warnings: warnings[..].into(),
        usability,
    };
    if args.json {
        console::print_json(&report)?;
    } else {
        console::print(&printable_lines(lines(&report, args.log_level)))?;
    }
    Ok(Status::Clean)
}
