//! `zooscan config show` and `merge`: both end in a config in normal form.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Serialize;

use super::output::OutputArgs;
use crate::cli::{Status, console};
use crate::config::Config;
use crate::files::Inputs;
use crate::needs::TypeFilter;

/// Print a config in the normal form, which the runtime reads as it is meant
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config show edited.config -o required_operators.config")]
pub(super) struct ShowArgs {
    /// The config to read
    config: PathBuf,

    #[command(flatten)]
    output: OutputArgs,
}

/// Join configs into one whose build loads whatever any of theirs loads
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config merge vision.config speech.config -o app.config")]
pub(super) struct MergeArgs {
    /// The configs to join
    #[arg(required = true, value_name = "CONFIG")]
    configs: Vec<PathBuf>,

    /// Join configs that are marked INCOMPLETE too; the result keeps the mark
    #[arg(long)]
    allow_failures: bool,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Contents<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    incomplete: Vec<&'a String>,
    all_operators: bool,
    global_types: Option<&'a BTreeSet<String>>,
    operators: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    domain: &'a str,
    operator: &'a str,
    opsets: Vec<u32>,
    types: Option<&'a TypeFilter>,
}

pub(super) fn show(args: &ShowArgs) -> anyhow::Result<Status> {
    let config = read(&args.config)?;
    let writes_config = args.output.output.is_some() && !args.output.json;
    let path = args.config.display();
    ensure!(!config.is_empty() || !writes_config, "{path} lists no operator, so nothing is written");
    emit(&config, Inputs::of([&args.config]), &args.output)
}

pub(super) fn merge(args: &MergeArgs) -> anyhow::Result<Status> {
    let configs = args.configs.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
    let mut merged = Config::default();
    configs.iter().for_each(|config| merged.merge(config));
    ensure!(!merged.is_empty(), "none of the configs lists an operator, so a build would get no kernel at all");
    if merged.is_incomplete() && !args.allow_failures {
        for (path, _) in args.configs.iter().zip(&configs).filter(|(_, config)| config.is_incomplete()) {
            let path = path.display();
            console::error(format_args!("{path} is marked INCOMPLETE; --allow-failures joins it, and keeps the mark"));
        }
        return Ok(Status::Findings);
    }
    for (path, config) in args.configs.iter().zip(&configs) {
        if config.global_types().is_some() && merged.global_types().is_none() {
            let path = path.display();
            console::warn(format_args!("the global types of {path} are dropped, as another config allows more types"));
        }
    }
    emit(&merged, Inputs::of(&args.configs), &args.output)
}

fn emit(config: &Config, inputs: Inputs, output: &OutputArgs) -> anyhow::Result<Status> {
    let entries: Vec<_> = config.entries().collect();
    let by_operator = entries.chunk_by(|a, b| (a.domain, a.operator) == (b.domain, b.operator));
    let operators = by_operator.map(|entries| {
        let (domain, operator) = (entries[0].domain, entries[0].operator);
        let opsets = entries.iter().map(|entry| entry.opset).collect();
        Listed { domain, operator, opsets, types: config.types_of(domain, operator) }
    });
    let contents = Contents {
        incomplete: config.marks().collect(),
        all_operators: config.keeps_all_operators(),
        global_types: config.global_types(),
        operators: operators.collect(),
    };
    output.emit(&contents, &config.to_string(), inputs)?;
    Ok(Status::Clean)
}

/// Reads a config as it is meant, and reports each line that the runtime would read otherwise.
fn read(path: &Path) -> anyhow::Result<Config> {
    let (config, warnings) = Config::read(path)?;
    let path = path.display();
    warnings.iter().for_each(|warning| console::warn(format_args!("{path}:{}: {}", warning.line, warning.message)));
    if !warnings.is_empty() && !config.is_empty() {
        console::note(format_args!("{path} is read as it is meant; the runtime reads the result so too"));
    }
    Ok(config)
}
