//! `zooscan merge`.

use std::path::PathBuf;

use super::Status;
use super::destination_args::{self, DestinationArgs};
use crate::run::{FILE_NAME, Run};
use crate::scan::shard;

/// Join the shards of a scan into the result that a single scan gives
#[derive(clap::Args)]
#[command(after_help = "Example:
  zooscan scan models --shard 1/2 --out part1
  zooscan scan models --shard 2/2 --out part2
  zooscan merge part1/scan.json part2/scan.json --out report")]
pub(super) struct Args {
    /// The scan.json of every shard, or its folder
    #[arg(required = true, value_name = "SCAN.json")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    destination: DestinationArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let read = |path: &PathBuf| Run::read(path).map(|run| (path.display().to_string(), run));
    let mut run = shard::merge(args.shards.iter().map(read).collect::<Result<_, _>>()?)?;
    run.header.label = args.destination.label.clone().or(run.header.label);
    let inputs = args.shards.iter().flat_map(|path| [path.clone(), path.join(FILE_NAME)]);
    let written = args.destination.destination().sparing(inputs).write(&run)?;
    destination_args::print(&written, args.destination.allow_failures).map(Status::clean_if)
}
