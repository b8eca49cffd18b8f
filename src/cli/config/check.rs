//! `zooscan config check`.

use std::path::PathBuf;

use super::shared::ModelArgs;
use crate::cli::{Status, console};
use crate::scan::Check;

/// Say which models the build from a config cannot load, and which of its entries no model needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config check shipped.config models --target-platform arm")]
pub(super) struct Args {
    /// The config of the build
    config: PathBuf,

    #[command(flatten)]
    models: ModelArgs,
}

pub(super) fn run(Args { config, models }: &Args) -> anyhow::Result<Status> {
    let check = Check::of(config, &models.options(), models.output.output.as_deref())?;
    let is_read = models.zoo.report_failures(&check.zoo);
    models.output.emit(&check, &check.to_string(), check.zoo.inputs.clone())?;
    check.file_faults().for_each(console::error);
    Ok(Status::clean_if(is_read && check.serves_all_readable()))
}
