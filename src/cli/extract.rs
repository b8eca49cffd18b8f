//! `zooscan extract`.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::sizes::SizeArgs;
use super::{Status, console};
use crate::extract::{self, Cut, Typing};
use crate::text::{self, counted, printable};

/// Cut a part out of a model and write it as a model of its own
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan extract model.onnx backbone.onnx --input pixels --output features
  zooscan extract model.onnx part.onnx --nodes nodes.txt
  zooscan extract model.onnx parts --partitions nnapi")]
pub(super) struct Args {
    /// The ONNX file to cut
    model: PathBuf,
    /// The file to write; with --partitions, the folder
    out: PathBuf,
    /// The tensors that the part starts from [default: the model's inputs]
    #[arg(long = "input", value_name = "NAME", num_args = 1..)]
    inputs: Vec<String>,
    /// The tensors that the part computes [default: the model's outputs]
    #[arg(long = "output", value_name = "NAME", num_args = 1..)]
    outputs: Vec<String>,
    /// Cut by a list, one name a line: the input tensor, the nodes, the output tensor (see inspect --node-names)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["inputs", "outputs"])]
    nodes: Option<PathBuf>,
    /// Give a tensor a type that cannot be inferred, such as 'b=float[batch,4]' (may repeat)
    #[arg(long = "type", value_name = "NAME=TYPE", value_parser = typed_name)]
    types: Vec<(String, String)>,
    #[command(flatten)]
    sizes: SizeArgs,
}

/// Splits at the last `=`, since a name may hold one.
fn typed_name(text: &str) -> Result<(String, String), &'static str> {
    let (name, ty) = text.rsplit_once('=').ok_or("expected a tensor's name, then =, then a type such as float[1,4]")?;
    Ok((name.to_owned(), ty.to_owned()))
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let typing = Typing { sizes: args.sizes.sizes(), types: args.types };
    let mut cut = match &args.nodes {
        Some(path) => Cut::node_list(text::read(path).with_context(|| format!("cannot read {}", path.display()))?),
        None => Cut::between(args.inputs, args.outputs),
    };
    cut.typing = typing;
    write_cut(&args.model, &args.out, &cut)?;
    Ok(Status::Clean)
}

fn write_cut(model: &Path, out: &Path, cut: &Cut) -> anyhow::Result<()> {
    let part = extract::extract(model, out, cut)?;
    warn_all(model, part.warnings());
    let sizes = [(part.nodes(), "node"), (part.inputs().len(), "input"), (part.outputs().len(), "output")];
    let sizes = sizes.map(|(count, noun)| counted(count, noun)).join(", ");
    let weights = part.side_file().map(|path| format!("; weights in {}", path.display())).unwrap_or_default();
    console::print(&format!("{}\n", printable(&format!("{}: {sizes}{weights}", out.display()))))
}

fn warn_all(model: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| console::warn(format_args!("{}: {warning}", model.display())));
}
