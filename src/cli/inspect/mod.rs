//! `zooscan inspect`: one model's nodes, types and shapes.

mod json;
mod listing;

use std::path::PathBuf;

use anyhow::Context;
use bumpalo::Bump;

use super::sizes::SizeArgs;
use super::{Status, console};
use crate::infer::{self, Knowledge};
use crate::ir::Model;
use crate::load::{self, ModelFile};
use crate::optimize::{self, Trace};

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
    #[command(flatten)]
    sizes: SizeArgs,
}

/// All that there is to show.
struct Inspection<'a> {
    model: Model<'a>,
    /// With `--explain`.
    trace: Option<Trace>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let name = || args.model.display().to_string();
    let file = load::open(&args.model).with_context(name)?;
    let shown = show(&file, &args);
    file.verify().with_context(name)?;
    console::print(&shown.with_context(name)?)?;
    Ok(Status::Clean)
}

fn show(file: &ModelFile, args: &Args) -> anyhow::Result<String> {
    let arena = Bump::new();
    let mut model = load::decode(file, &arena)?;
    let sizes = args.sizes.sizes();
    sizes.check_used(&model.bind(&sizes)?)?;
    let trace = if args.skip_optimize {
        infer::run(&mut model, Knowledge::Full);
        None
    } else {
        optimize::prepare(&mut model);
        Some(optimize::basic(&mut model)).filter(|_| args.explain)
    };
    model.warnings().iter().for_each(console::warn);
    let inspection = Inspection { model, trace };
    Ok(if args.json { json::render(&inspection)? } else { inspection.to_string() })
}
