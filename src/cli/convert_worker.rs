//! The hidden `zooscan convert-worker`, which `--runtime` starts once for each model.

use std::io;
use std::path::PathBuf;

use super::{Status, console};
use crate::needs::{Level, Platform};
use crate::runtime::worker::{self, Worker};

/// Convert one model with ONNX Runtime; without a model, try the library and print its release
#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(long)]
    library: PathBuf,
    #[arg(long, default_value_t = Level::All)]
    level: Level,
    #[arg(long)]
    platform: Option<Platform>,
    #[arg(requires = "output")]
    model: Option<PathBuf>,
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    std::thread::spawn(exit_with_parent);
    match work(&args) {
        Ok(answer) => console::print(&answer).map(|()| Status::Clean),
        Err(refusal) => console::print(&refusal.to_string()).map(|()| Status::Findings),
    }
}

fn work(args: &Args) -> Result<String, worker::Error> {
    let worker = Worker::load(&args.library)?;
    match (&args.model, &args.output) {
        (Some(model), Some(output)) => worker.convert(model, output, args.level, args.platform).map(|()| String::new()),
        _ => Ok(Worker::release(&args.library)),
    }
}

/// The parent holds standard input open for as long as it wants an answer.
fn exit_with_parent() {
    // A failed read means the same as the end of the input.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    std::process::exit(2);
}
