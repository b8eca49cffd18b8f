//! `zooscan config show` and `merge`: both end in a config in normal form.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::ensure;
use serde::Serialize;

use super::OutputArgs;
use crate::cli::{Status, console};
use crate::config::{Config, TypeFilter};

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

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Contents<'a> {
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
    emit(&super::read(&args.config)?, &args.output)
}

pub(super) fn merge(args: &MergeArgs) -> anyhow::Result<Status> {
    let configs = args.configs.iter().map(|path| super::read(path)).collect::<Result<Vec<_>, _>>()?;
    let mut merged = Config::default();
    configs.iter().for_each(|config| merged.merge(config));
    ensure!(!merged.is_empty(), "none of the configs lists an operator, so a build would get no kernel at all");
    for (path, config) in args.configs.iter().zip(&configs) {
        if config.global_types().is_some() && merged.global_types().is_none() {
            let path = path.display();
            console::warn(format_args!("the global types of {path} are dropped, as another config allows more types"));
        }
    }
    emit(&merged, &args.output)
}

fn emit(config: &Config, output: &OutputArgs) -> anyhow::Result<Status> {
    let entries: Vec<_> = config.entries().collect();
    let by_operator = entries.chunk_by(|a, b| (a.domain, a.operator) == (b.domain, b.operator));
    let operators = by_operator.map(|entries| {
        let (domain, operator) = (entries[0].domain, entries[0].operator);
        let opsets = entries.iter().map(|entry| entry.opset).collect();
        Listed { domain, operator, opsets, types: config.types_of(domain, operator) }
    });
    let contents = Contents {
        all_operators: config.keeps_all_operators(),
        global_types: config.global_types(),
        operators: operators.collect(),
    };
    output.emit(&contents, |_| config.to_string())?;
    Ok(Status::Clean)
}
