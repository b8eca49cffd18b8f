//! `zooscan inspect`: one model's nodes, types and shapes.

mod json;
mod listing;

use std::path::PathBuf;

use anyhow::Context;
use bumpalo::Bump;

use super::provider_args::OneProviderArgs;
use super::sizes::SizeArgs;
use super::{Status, console};
use crate::extract;
use crate::infer::{self, InferenceMode};
use crate::ir::{Model, NodeId};
use crate::load::{self, ModelFile};
use crate::optimize::{self, Trace};
use crate::provider::{NodeAssignment, ProviderSet};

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

/// All that there is to show.
struct Inspection<'a> {
    model: Model<'a>,
    /// With `--explain`.
    trace: Option<Trace>,
    /// With `--provider`.
    placed: Option<NodeAssignment>,
}

impl Inspection<'_> {
    /// Why the provider, if one was given, leaves a node on the CPU.
    fn fallback(&self, node: NodeId) -> Option<&str> {
        self.placed.as_ref()?.fallback(node)
    }
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let judge = args.provider.judge()?;
    let name = || args.model.display().to_string();
    let file = load::open(&args.model).with_context(name)?;
    let shown = show(&file, &args, judge.as_ref());
    file.verify().with_context(name)?;
    console::print(&shown?)?;
    Ok(Status::Clean)
}

fn show(file: &ModelFile, args: &Args, judge: Option<&ProviderSet>) -> anyhow::Result<String> {
    let name = || args.model.display().to_string();
    let arena = Bump::new();
    let mut model = load::decode(file, &arena).with_context(name)?;
    if args.node_names {
        return Ok(extract::node_names(&args.model, &model)?);
    }
    let sizes = args.sizes.sizes();
    model.bind(&sizes).and_then(|bound| sizes.check_used(&bound)).with_context(name)?;
    let trace = if args.skip_optimize {
        infer::run(&mut model, InferenceMode::Full);
        None
    } else {
        optimize::prepare(&mut model);
        Some(optimize::basic(&mut model)).filter(|_| args.explain)
    };
    model.warnings().iter().for_each(console::warn);
    let placed = judge.map(|judge| judge.place(&model, 0)).transpose()?;
    let inspection = Inspection { model, trace, placed };
    Ok(if args.json { json::render(&inspection)? } else { inspection.to_string() })
}
