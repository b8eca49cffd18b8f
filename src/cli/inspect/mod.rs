//! `zooscan inspect`: one model's nodes, types and shapes.

mod json;
mod listing;

use std::path::PathBuf;

use anyhow::Context;

use super::provider_args::OneProviderArgs;
use super::sizes::SizeArgs;
use super::{Status, console};
use crate::extract;
use crate::model::{self, Question};

/// Show a model's nodes, types and shapes, as ONNX Runtime would hold them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan inspect model.onnx --dim batch=1 --explain")]
pub(super) struct Args {
    /// An .onnx or .ort file
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Show the graph as written, with every shape that can be worked out
    #[arg(long, alias = "skip_optimize")]
    skip_optimize: bool,
    /// List the rewrites that fired, and how often
    #[arg(long, conflicts_with = "skip_optimize")]
    explain: bool,
    /// Print the list of names that `extract --nodes` takes, for the whole model
    #[arg(long, conflicts_with_all = ["json", "explain", "provider"])]
    node_names: bool,
    #[command(flatten)]
    sizes: SizeArgs,
    #[command(flatten)]
    provider: OneProviderArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    if args.node_names {
        let names = model::read(&args.model, |model| extract::node_names(&args.model, &model));
        console::print(&names.with_context(|| args.model.display().to_string())??)?;
        return Ok(Status::Clean);
    }
    let question = Question { path: &args.model, sizes: args.sizes.sizes(), skip_optimize: args.skip_optimize };
    let release = args.provider.release();
    let shown = question.inspect(release, args.provider.provider()?.as_ref(), |mut inspection| {
        inspection
            .loading
            .refusal(release)
            .inspect(|cause| console::warn(format_args!("{release} does not load it: {cause}")));
        inspection.model.warnings().iter().for_each(console::warn);
        inspection.trace.take_if(|_| !args.explain);
        if args.json { json::render(&inspection) } else { Ok(inspection.to_string()) }
    })??;
    console::print(&shown)?;
    Ok(Status::Clean)
}
