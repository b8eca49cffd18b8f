//! `zooscan fix`: an equivalent model that suits the providers and the release.

use super::Status;

/// Write an equivalent model that suits the providers and the release
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan fix model.onnx fixed.onnx --provider nnapi")]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> anyhow::Result<Status> {
    anyhow::bail!("not built yet")
}
