//! `zooscan extract`.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::provider_args::one_provider;
use super::sizes::SizeArgs;
use super::{Status, console};
use crate::catalog::Release;
use crate::extract::{self, Cut, Typing};
use crate::files::Inputs;
use crate::provider::{ProviderSet, Rules};
use crate::text::{self, counted, printable_lines};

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
    /// Write each partition that this provider would take, with an index: a provider's id, or the path of a profile
    #[arg(long, value_name = "PROVIDER", conflicts_with_all = ["inputs", "outputs", "nodes"])]
    partitions: Option<String>,
    /// With --partitions, the ONNX Runtime release whose provider is meant [default: the newest]
    #[arg(long = "ort-version", value_name = "VERSION", requires = "partitions")]
    release: Option<Release>,
    /// With --partitions, what the provider really accepts or the usability checker's rules [default: provider]
    #[arg(long, value_name = "provider|checker", requires = "partitions")]
    rules: Option<Rules>,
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
    let inputs = Inputs::of(args.nodes.iter().cloned().chain(args.partitions.iter().map(PathBuf::from)));
    if let Some(provider) = args.partitions {
        write_partitions(&args.model, &args.out, &typing, &one_provider(provider, args.release, args.rules)?, inputs)?;
    } else {
        let mut cut = match &args.nodes {
            Some(path) => Cut::node_list(text::read(path).with_context(|| format!("cannot read {}", path.display()))?),
            None => Cut::between(args.inputs, args.outputs),
        };
        cut.typing = typing;
        write_cut(&args.model, &args.out, &cut, inputs)?;
    }
    Ok(Status::Clean)
}

fn write_partitions(
    model: &Path,
    out: &Path,
    typing: &Typing,
    providers: &ProviderSet,
    inputs: Inputs,
) -> anyhow::Result<()> {
    let index = extract::extract_partitions(model, out, typing, providers, inputs)?;
    warn_all(model, &index.warnings);
    if index.partitions.is_empty() {
        console::note("the provider takes no node; `zooscan usability --skip-optimize` says why");
    }
    let lines = index.partitions.iter().map(|entry| line(&out.join(&entry.file), &counted(entry.nodes.len(), "node")));
    console::print(&lines.collect::<String>())
}

fn line(written: &Path, contents: &str) -> String {
    printable_lines([format!("{}: {contents}", written.display())])
}

fn write_cut(model: &Path, out: &Path, cut: &Cut, inputs: Inputs) -> anyhow::Result<()> {
    let part = extract::extract_sparing(model, out, cut, inputs)?;
    warn_all(model, part.warnings());
    let sizes = [(part.nodes(), "node"), (part.inputs().len(), "input"), (part.outputs().len(), "output")];
    let sizes = sizes.map(|(count, noun)| counted(count, noun)).join(", ");
    let weights = part.side_file().map(|path| format!("; weights in {}", path.display())).unwrap_or_default();
    console::print(&line(out, &(sizes + &weights)))
}

fn warn_all(model: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| console::warn(format_args!("{}: {warning}", model.display())));
}
