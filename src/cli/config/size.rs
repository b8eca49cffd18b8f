//! `zooscan config size` and `plan`: what a build weighs, and how to shrink it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use serde::Serialize;

use super::output::OutputArgs;
use super::shared::{ModelArgs, ReleaseArgs, build_from};
use crate::cli::Status;
use crate::config::{REFERENCE_BUILD, Size};
use crate::files::Inputs;
use crate::scan::{Accuracy, Options, Savings, Unreadable, ZooNeeds};
use crate::text::{byte_size, counted, in_thousands, printable_lines, shell_word};

/// How many of a step's models the text names.
const NAMED_MODELS: usize = 4;

/// Estimate the size of the library that a config gives
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config size required_operators.config --ort-version 1.24")]
pub(super) struct SizeArgs {
    /// The config of the build
    config: PathBuf,

    #[command(flatten)]
    release: ReleaseArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// List the changes that shrink the build for some models most
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config plan models --target-platform arm")]
pub(super) struct PlanArgs {
    #[command(flatten)]
    models: ModelArgs,

    /// Start from a build with type lists; takes ORT-format models, or --runtime
    #[arg(short = 't', long)]
    enable_type_reduction: bool,

    /// List at most this many changes
    #[arg(long, value_name = "N", default_value_t = 8)]
    steps: usize,
}

#[derive(Serialize)]
struct Plan {
    #[serde(flatten)]
    savings: Savings,
    models_checked: usize,
    unreadable: Vec<Unreadable>,
}

pub(super) fn size(args: &SizeArgs) -> anyhow::Result<Status> {
    let size = build_from(&args.config)?.size(args.release.or_newest());
    args.output.emit_bytes(&size, &(in_words(&size) + "\n"), Inputs::of([&args.config]))?;
    Ok(Status::Clean)
}

fn in_words(&Size { bytes, base_bytes, kernels, estimated_kernels }: &Size) -> String {
    let estimated = (estimated_kernels > 0)
        .then(|| format!(" That build lacks {estimated_kernels} of them, whose sizes are estimated."));
    let (all, base, kernels) = (in_thousands(bytes), in_thousands(base_bytes), counted(kernels, "kernel"));
    format!(
        "{all} bytes {REFERENCE_BUILD}: {base} without any kernel, and the rest for {kernels}.{}",
        estimated.unwrap_or_default()
    )
}

pub(super) fn plan(args: &PlanArgs) -> anyhow::Result<Status> {
    let (types, conversions) = (args.enable_type_reduction, Some(Arc::default()));
    let (options, output) = (Options { types, conversions, ..args.models.options() }, &args.models.output);
    ensure!(
        options.runtime.as_ref().is_none_or(|runtime| runtime.save_to.is_none()),
        "a plan saves no models; leave out --save-ort"
    );
    let zoo = ZooNeeds::of(&options, output.output.as_deref(), None)?;
    let (is_read, models_checked) = (args.models.zoo.report_failures(&zoo), zoo.models().count());
    let plan =
        Plan { savings: Savings::plan(&options, &zoo.run, args.steps)?, models_checked, unreadable: zoo.unreadable() };
    output.emit_bytes(&plan, &as_text(&plan), zoo.inputs.clone())?;
    Ok(Status::clean_if(is_read && models_checked > 0))
}

/// Only an estimate is rounded, which could lift a lower bound above the truth.
fn saving(bytes: u64, accuracy: Accuracy) -> String {
    match accuracy {
        Accuracy::Exact => format!("{} bytes", in_thousands(bytes)),
        Accuracy::AtLeast => format!("at least {} bytes", in_thousands(bytes)),
        Accuracy::About => format!("about {}", byte_size(bytes)),
    }
}

fn as_text(Plan { savings: Savings { size, steps }, models_checked, .. }: &Plan) -> String {
    let mut lines = vec![format!("The build for {} has {}", counted(*models_checked, "model"), in_words(size))];
    lines.push(if steps.is_empty() { "No change shrinks it." } else { "" }.to_owned());
    for (number, step) in (1..).zip(steps) {
        let (own, total) = (saving(step.bytes, step.accuracy), saving(step.total_bytes, step.total_accuracy));
        let together = if number > 1 { format!(" by itself, and {total} with the steps above") } else { String::new() };
        lines.push(format!("{number}. {}: saves {own}{together}.", step.advice));
        let (named, rest) = step.models.split_at(step.models.len().min(NAMED_MODELS));
        lines.push(match &step.flags[..] {
            [] if rest.is_empty() => format!("   {}", named.join(", ")),
            [] => format!("   {} and {} more, which --json lists", named.join(", "), rest.len()),
            flags => format!("   {}", Vec::from_iter(flags.iter().map(|flag| shell_word(flag))).join(" ")),
        });
    }
    printable_lines(&lines)
}
