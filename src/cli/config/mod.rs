//! `zooscan config`: one file a subcommand.

mod check;
mod create;
mod diff;
mod output;
mod shared;
mod show;
mod size;
mod why;

pub(super) use self::shared::build_from;
use super::Status;

/// Create and work with configs for a reduced ONNX Runtime build
#[derive(clap::Args)]
#[command(after_help = "Example:\n  zooscan config create models required_operators.config")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Create(create::Args),
    Show(show::ShowArgs),
    Merge(show::MergeArgs),
    Diff(diff::Args),
    Check(check::Args),
    Why(why::Args),
    Size(size::SizeArgs),
    Plan(size::PlanArgs),
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    match args.command {
        Command::Create(args) => create::run(&args),
        Command::Show(args) => show::show(&args),
        Command::Merge(args) => show::merge(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Size(args) => size::size(&args),
        Command::Plan(args) => size::plan(&args),
    }
}
