//! The hidden `zooscan convert-worker`, which `--runtime` starts once for each model.

use std::ffi::OsString;

use crate::runtime::{WorkerCommand, worker};

/// Convert one model with ONNX Runtime; without a model, try the library and print its release
#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    job: Vec<OsString>,
}

/// What starts this command.
pub(super) fn command() -> WorkerCommand {
    WorkerCommand::this_program(&["convert-worker"])
}

pub(super) fn run(args: Args) -> ! {
    worker::main(&args.job)
}
