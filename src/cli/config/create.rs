//! `zooscan config create`, which takes the arguments of the runtime's `create_reduced_build_config.py`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::fleet::{Fleet, FleetArgs, Unreadable};
use crate::cli::{Status, console};
use crate::config::Config;
use crate::files::{self, Batch};
use crate::scan::discover::{Formats, Found};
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
    /// [default: the models' folder]
    config: Option<PathBuf>,

    /// Which models to take
    #[arg(short, long, value_enum, ignore_case = true, default_value = "ONNX")]
    format: Format,

    /// Also list the types that each operator needs; takes ORT-format models, or --runtime
    #[arg(short = 't', long, visible_alias = "enable_type_reduction")]
    enable_type_reduction: bool,

    #[command(flatten)]
    fleet: FleetArgs,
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
    ensure!(
        !args.enable_type_reduction || args.format == Format::Ort || args.fleet.converts(),
        "type reduction needs the types in the optimised graph, which an .onnx file does not have; \
         give --runtime PATH to convert the models, or -f ORT for models that are converted already"
    );
    let destination = args.destination();
    let search = args.fleet.search(std::slice::from_ref(&args.path), formats);
    let found = search.find()?;
    note_other_format(&found);
    let is_model = |path: &Path| {
        path.extension().is_some_and(|end| ["onnx", "ort"].iter().any(|model| end.eq_ignore_ascii_case(model)))
    };
    ensure!(
        !is_model(&destination),
        "{} names a model, not a config to write; give one model or folder",
        destination.display()
    );
    let mut inputs = args.fleet.inputs(&found, Some(&destination))?;
    files::check(&destination, &mut inputs)?;

    let mut fleet = args.fleet.survey(&search, found, args.enable_type_reduction)?;
    if fleet.status == Status::Findings {
        let models = counted(fleet.unreadable.len(), "model");
        console::error(format_args!(
            "{models} cannot be read, so no config is written; --allow-failures writes one for the rest"
        ));
        return Ok(Status::Findings);
    }
    let mut config = Config::from_needs(fleet.needs());
    config.mark_unreadable(fleet.unreadable.iter().map(|Unreadable { path, error }| (path.as_str(), error.as_str())));
    if config.is_empty() {
        bail!(
            "no readable model has an operator, and an empty config gives a build without kernels; nothing is written"
        );
    }
    let text = config.render(&header(&fleet));
    files::uninterrupted(|| {
        files::write(&destination, text.as_bytes(), inputs)?;
        fleet.saved.take().map_or(Ok(()), Batch::commit)
    })?;
    let kernels = counted(config.kernels(fleet.target.release).len(), "kernel");
    console::note(format_args!(
        "wrote {}: {kernels} for {}",
        destination.display(),
        counted(fleet.models.len(), "model")
    ));
    Ok(Status::Clean)
}

impl Args {
    fn destination(&self) -> PathBuf {
        let name = if self.enable_type_reduction { FILE_NAME_WITH_TYPES } else { FILE_NAME };
        let names_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        match &self.config {
            Some(folder) if names_folder(folder) => folder.join(name),
            Some(file) => file.clone(),
            None if self.path.is_dir() => self.path.join(name),
            None => self.path.with_file_name(name),
        }
    }
}

fn note_other_format(found: &Found) {
    for (count, kind) in [(found.passed_over.ort_files, ".ort file"), (found.passed_over.onnx_files, ".onnx file")] {
        if count > 0 {
            console::note(format_args!("passed over {}; -f chooses ONNX, ORT or BOTH", counted(count, kind)));
        }
    }
}

fn header(fleet: &Fleet) -> Vec<String> {
    let mut lines = fleet.target.header(fleet.serves, ":");
    lines.extend(fleet.models.iter().map(|(name, _)| format!("- {name}")));
    lines
}
