//! The `--runtime` flags, and the hidden `zooscan convert-worker` that they start once for each model.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Status, console};
use crate::config::{Level, Platform};
use crate::runtime::worker::{self, Worker};
use crate::runtime::{DEFAULT_TIME_LIMIT, Options};

/// Flags of the commands that can ask a real ONNX Runtime.
#[derive(clap::Args)]
pub(super) struct RuntimeArgs {
    /// Convert each ONNX model with this ONNX Runtime, for the exact config: its shared library, or a Python
    /// environment that holds the onnxruntime wheel
    #[arg(long, value_name = "PATH")]
    runtime: Option<PathBuf>,
    /// Keep the converted models in this folder
    #[arg(long, value_name = "DIR", requires = "runtime")]
    save_ort: Option<PathBuf>,
    /// Give up on a model that the runtime has not converted in this time
    #[arg(long, value_name = "SECONDS", requires = "runtime", default_value_t = DEFAULT_TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    runtime_timeout: u64,
}

impl RuntimeArgs {
    /// `None` without `--runtime`.
    pub(super) fn options(&self) -> Option<Options> {
        Some(Options {
            library: self.runtime.clone()?,
            save_to: self.save_ort.clone(),
            time_limit: Duration::from_secs(self.runtime_timeout),
        })
    }
}

/// Convert one model with ONNX Runtime; without a model, only try the library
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
        Ok(()) => Ok(Status::Clean),
        Err(refusal) => console::print(&refusal.to_string()).map(|()| Status::Findings),
    }
}

fn work(args: &Args) -> Result<(), worker::Error> {
    let worker = Worker::load(&args.library)?;
    match (&args.model, &args.output) {
        (Some(model), Some(output)) => worker.convert(model, output, args.level, args.platform),
        _ => Ok(()),
    }
}

/// The parent holds standard input open for as long as it wants an answer.
fn exit_with_parent() {
    // A failed read means the same as the end of the input.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    std::process::exit(2);
}
