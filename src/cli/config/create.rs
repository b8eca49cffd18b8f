//! `zooscan config create`, which takes the arguments of the runtime's `create_reduced_build_config.py`.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::shared::ZooArgs;
use crate::cli::{Status, console};
use crate::scan::discover::{Formats, is_model_name};
use crate::scan::{self, Options};
use crate::text::counted;

const FILE_NAME: &str = "required_operators.config";
const FILE_NAME_WITH_TYPES: &str = "required_operators_and_types.config";

/// Write the config for a build that loads the given models
#[derive(clap::Args)]
#[command(after_help = "Examples:
  zooscan config create models required_operators.config
  zooscan config create -f ORT -t converted")]
pub(super) struct Args {
    /// A model, or a folder to search for models
    path: PathBuf,

    /// The file to write, or a folder for required_operators.config (with -t, required_operators_and_types.config)
    /// [default: the models' folder, or for a URL the current one]
    config: Option<PathBuf>,

    /// Which models to take
    #[arg(short, long, value_enum, ignore_case = true, default_value = "ONNX")]
    format: Format,

    /// Also list the types that each operator needs; takes ORT-format models, or --runtime
    #[arg(short = 't', long, visible_alias = "enable_type_reduction")]
    enable_type_reduction: bool,

    #[command(flatten)]
    zoo: ZooArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
enum Format {
    Onnx,
    Ort,
    Both,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Status> {
    let formats = match args.format {
        Format::Onnx => Formats::Onnx,
        Format::Ort => Formats::Ort,
        Format::Both => Formats::Both,
    };
    let options = args.zoo.options(std::slice::from_ref(&args.path), formats);
    ensure!(
        !args.enable_type_reduction || args.format == Format::Ort || options.runtime.is_some(),
        "type reduction needs the types in the optimised graph, which an .onnx file does not have; \
         give --runtime PATH to convert the models, or -f ORT for models that are converted already"
    );
    let destination = args.destination();
    ensure!(
        !is_model_name(&destination) && !crate::source::is_archive(&destination.to_string_lossy()),
        "{} names a model, not a config to write; give one model or folder",
        destination.display()
    );

    let options = Options { types: args.enable_type_reduction, ..options };
    let (zoo, kernels) = scan::create_config(&options, &destination, args.zoo.allow_failures)?;
    args.zoo.report_failures(&zoo);
    let Some(kernels) = kernels else {
        let models = counted(zoo.unreadable().len(), "model");
        console::error(format_args!(
            "{models} cannot be read, so no config is written; --allow-failures writes one for the rest"
        ));
        return Ok(Status::Findings);
    };
    let (kernels, models) = (counted(kernels, "kernel"), counted(zoo.models().count(), "model"));
    console::note(format_args!("wrote {}: {kernels} for {models}", destination.display()));
    Ok(Status::Clean)
}

impl Args {
    fn destination(&self) -> PathBuf {
        let name = if self.enable_type_reduction { FILE_NAME_WITH_TYPES } else { FILE_NAME };
        let names_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        match &self.config {
            Some(folder) if names_folder(folder) => folder.join(name),
            Some(file) => file.clone(),
            None if crate::address::is_url(&self.path) => name.into(),
            None if self.path.is_dir() => self.path.join(name),
            None => self.path.with_file_name(name),
        }
    }
}
