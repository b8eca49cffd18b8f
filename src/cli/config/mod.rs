//! `zooscan config`: one file a subcommand, and here what they share.

mod check;
mod create;
mod diff;
mod fleet;
mod show;
mod why;

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use self::fleet::{Fleet, FleetArgs};
use super::{Status, console};
use crate::catalog::{Release, kernels};
use crate::config::{AsBuilt, Config, Warning};
use crate::files::{self, Batch, Inputs};
use crate::needs::{Level, Platform};
use crate::scan::discover::Formats;

/// Raised when a field of the `--json` output changes its meaning or goes.
const JSON_FORMAT_VERSION: u32 = 1;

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
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    match args.command {
        Command::Create(args) => create::run(&args),
        Command::Show(args) => show::show(&args),
        Command::Merge(args) => show::merge(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Why(args) => why::run(&args),
    }
}

#[derive(clap::Args)]
pub(super) struct TargetArgs {
    /// The highest optimisation level that the build must serve; `written` lists only what the Python script lists
    #[arg(long, default_value_t, ignore_case = true,
          value_parser = PossibleValuesParser::new(Level::NAMES).try_map(|name| name.parse::<Level>()))]
    pub level: Level,

    /// Leave out the kernels that only the other platform needs [default: serve both]
    #[arg(long, alias = "target_platform", value_name = "PLATFORM", ignore_case = true,
          value_parser = PossibleValuesParser::new(Platform::NAMES).try_map(|name| name.parse::<Platform>()))]
    pub target_platform: Option<Platform>,
}

#[derive(clap::Args)]
struct ReleaseArgs {
    /// The ONNX Runtime release that is built [default: that of --runtime, or else the newest]
    #[arg(long, value_name = "RELEASE")]
    ort_version: Option<Release>,
}

impl ReleaseArgs {
    fn release(&self) -> Release {
        let release = self.ort_version.unwrap_or(Release::NEWEST);
        kernels::caveat(release).into_iter().for_each(console::warn);
        release
    }
}

// What `check` and `why` take after their first argument. A doc comment here would become their help.
#[derive(clap::Args)]
struct ModelArgs {
    /// Models of either format, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    fleet: FleetArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl ModelArgs {
    /// What each model needs; with `types`, the element types too. Also returns the inputs, `config` among them.
    fn survey(&self, config: Option<&Path>, types: bool) -> anyhow::Result<(Fleet, Inputs)> {
        let search = self.fleet.search(&self.paths, Formats::Both);
        let (found, output) = (search.find()?, self.output.output.as_deref());
        let mut inputs = self.fleet.inputs(&found, output)?;
        inputs.extend(config);
        output.map(|path| files::check(path, &mut inputs)).transpose()?;
        let mut fleet = self.fleet.survey(&search, found, types)?;
        fleet.saved.take().filter(|_| !fleet.models.is_empty()).map(Batch::commit).transpose()?;
        Ok((fleet, inputs))
    }
}

#[derive(clap::Args)]
struct OutputArgs {
    /// Give the result as JSON
    #[arg(long)]
    json: bool,

    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputArgs {
    fn emit<T: serde::Serialize>(
        &self,
        result: &T,
        inputs: Inputs,
        as_text: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        #[derive(serde::Serialize)]
        struct Versioned<'a, T> {
            format_version: u32,
            #[serde(flatten)]
            result: &'a T,
        }
        let text = if self.json {
            serde_json::to_string_pretty(&Versioned { format_version: JSON_FORMAT_VERSION, result })? + "\n"
        } else {
            as_text(result)
        };
        match &self.output {
            Some(path) => Ok(files::write(path, text.as_bytes(), inputs)?),
            None => console::print(&text),
        }
    }
}

/// Reads a config as it is meant, and reports each line that the runtime would read otherwise.
fn read(path: &Path) -> anyhow::Result<Config> {
    let (config, warnings) = Config::read(path)?;
    report(path, &warnings);
    if !warnings.is_empty() && !config.is_empty() {
        console::note(format_args!(
            "{} is read as it is meant, and the result is in a form that the runtime reads so too",
            path.display()
        ));
    }
    Ok(config)
}

/// Reads a config as the runtime does, and reports each line that is meant otherwise.
pub(super) fn read_as_built(path: &Path) -> anyhow::Result<AsBuilt> {
    Ok(AsBuilt::read(path).inspect(|built| report(path, &built.warnings))?)
}

fn report(path: &Path, warnings: &[Warning]) {
    for Warning { line, message } in warnings {
        console::warn(format_args!("{}:{line}: {message}", path.display()));
    }
}
