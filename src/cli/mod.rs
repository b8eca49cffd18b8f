//! The command line: one file a command, each with its `Args` and a `run`.

mod audit;
mod config;
mod console;
mod destination_args;
mod diff;
mod extract;
mod fix;
mod history;
mod inspect;
mod interrupt;
mod merge;
mod progress;
mod provider_args;
mod run;
mod runtime_args;
mod scan;
mod search_args;
mod sizes;
mod status;
mod target_args;
mod trend;
mod upgrade;
mod usability;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::status::{COULD_NOT_RUN, Status};
use crate::runtime::{WORKER_COMMAND, worker};

/// Scan a zoo of ONNX models for ONNX Runtime, without reading their weights.
#[derive(Parser)]
#[command(name = "zooscan", version, max_term_width = 110, after_help = "Example:\n  zooscan scan models --out report")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Scan(scan::Args),
    Run(run::Args),
    Merge(merge::Args),
    Diff(diff::Args),
    Upgrade(upgrade::Args),
    Trend(trend::Args),
    History(history::Args),
    Config(config::Args),
    Usability(usability::Args),
    Inspect(inspect::Args),
    Extract(extract::Args),
    Fix(fix::Args),
    Audit(audit::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  zooscan completions bash > ~/.local/share/bash-completion/completions/zooscan")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Do one job of --runtime with ONNX Runtime; without a model, try the library and print its release
    #[command(name = WORKER_COMMAND, hide = true)]
    Worker {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        job: Vec<OsString>,
    },
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let command = Cli::try_parse().unwrap_or_else(|error| refuse(&error)).command;
    interrupt::tidy_on_signals();
    match dispatch(command) {
        Ok(status) => status.into(),
        Err(error) => {
            console::error(format_args!("{error:#}"));
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

/// clap quotes an argument that it cannot place, and that may be a signed URL.
fn refuse(error: &clap::Error) -> ! {
    let text = error.to_string();
    let plain = crate::address::without_secrets(&text);
    if plain == text || !error.use_stderr() {
        error.exit();
    }
    console::error(plain.trim_start_matches("error: "));
    std::process::exit(COULD_NOT_RUN.into())
}

fn dispatch(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Scan(args) => scan::run(args),
        Command::Run(args) => run::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Upgrade(args) => upgrade::run(args),
        Command::Trend(args) => trend::run(args),
        Command::History(args) => history::run(args),
        Command::Config(args) => config::run(args),
        Command::Usability(args) => usability::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Extract(args) => extract::run(args),
        Command::Fix(args) => fix::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Completions { shell } => print_completions(shell),
        Command::Worker { job } => worker::main(&job),
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "zooscan", &mut script);
    console::print(&String::from_utf8(script)?)?;
    Ok(Status::Clean)
}
