//! `zooscan config diff`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::output::OutputArgs;
use super::shared::{ReleaseArgs, build_from};
use crate::catalog::qualified;
use crate::cli::Status;
use crate::config::{Allowed, Difference, REFERENCE_BUILD};
use crate::files::Inputs;
use crate::text::{byte_change, counted};

/// Compare the kernels and types that two configs keep
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config diff shipped.config report/required_operators.config")]
pub(super) struct Args {
    /// The earlier config
    old: PathBuf,

    /// The later config
    new: PathBuf,

    #[command(flatten)]
    release: ReleaseArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Status> {
    let release = args.release.or_newest();
    let difference = Difference::between(&build_from(&args.old)?, &build_from(&args.new)?, release);
    args.output.emit_bytes(&difference, &as_text(&difference), Inputs::of([&args.old, &args.new]))?;
    Ok(Status::Clean)
}

fn as_text(difference: &Difference) -> String {
    let Difference { added, removed, types, global_types, unchanged_kernels, old_size, new_size } = difference;
    let mut lines: Vec<_> = added.iter().map(|kernel| format!("+ {kernel}")).collect();
    lines.extend(removed.iter().map(|kernel| format!("- {kernel}")));
    lines.extend(global_types.iter().map(|allowed| format!("~ global types: {}", change(allowed))));
    lines.extend(types.iter().map(|changed| {
        format!("~ {} {}: {}", qualified(changed.domain, changed.operator), changed.slot, change(&changed.allowed))
    }));
    lines.push(if lines.is_empty() {
        format!("The builds are the same: {}.", counted(*unchanged_kernels, "kernel"))
    } else {
        let lists = counted(types.len() + usize::from(global_types.is_some()), "type list");
        let (added, removed) = (counted(added.len(), "kernel"), removed.len());
        let bytes = byte_change(old_size.bytes, new_size.bytes);
        format!(
            "{added} added, {removed} removed, {unchanged_kernels} kept; {lists} changed.\n{bytes} {REFERENCE_BUILD}."
        )
    });
    lines.join("\n") + "\n"
}

fn change(allowed: &Allowed) -> String {
    let list = |types: &Option<BTreeSet<String>>| {
        types.as_ref().map_or_else(|| "all".to_owned(), |types| Vec::from_iter(types.iter().cloned()).join(", "))
    };
    format!("{} -> {}", list(&allowed.old), list(&allowed.new))
}
