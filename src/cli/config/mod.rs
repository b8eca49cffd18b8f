//! `zooscan config`.

use super::Status;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("this command is not built yet")
}
