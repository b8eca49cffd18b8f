//! Finds the models that a subcommand is about, and works out what each needs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{ReleaseArgs, TargetArgs};
use crate::cli::runtime_args::RuntimeArgs;
use crate::cli::{Status, console, progress};
use crate::config::Config;
use crate::files::{Batch, Inputs};
use crate::ir::Format;
use crate::model::{self, Converter};
use crate::needs::{BuildTarget, Needs, Serves};
use crate::scan::discover::{Formats, Found, ModelPath, Search};
use crate::{load, text};

#[derive(clap::Args)]
pub(super) struct FleetArgs {
    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    release: ReleaseArgs,

    #[command(flatten)]
    runtime: RuntimeArgs,

    /// Take only models whose relative path matches this glob; may repeat
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,

    /// Leave out models whose relative path matches this glob; may repeat
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Go on, and exit with 0, although some models cannot be read
    #[arg(long)]
    allow_failures: bool,

    /// How many models to read at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(super) struct Fleet {
    pub target: BuildTarget,
    pub serves: Serves,
    /// By name.
    pub models: Vec<(String, Needs)>,
    pub unreadable: Vec<Unreadable>,
    /// Findings if a model is unreadable, and that is not allowed.
    pub status: Status,
    /// The files of `--save-ort`, which are not in their places yet.
    pub saved: Option<Batch>,
}

#[derive(Serialize)]
pub(super) struct Unreadable {
    pub path: String,
    pub error: String,
}

impl FleetArgs {
    pub fn search(&self, paths: &[PathBuf], formats: Formats) -> Search {
        Search { paths: paths.to_vec(), include: self.include.clone(), exclude: self.exclude.clone(), formats }
    }

    /// The files that a survey of `found` reads, as far as `output` could be one of them.
    pub fn inputs(&self, found: &Found, output: Option<&Path>) -> anyhow::Result<Inputs> {
        let mut inputs = Inputs::of(self.runtime.options().map(|options| options.library));
        found.files.iter().for_each(|file| inputs.add_sized(&file.path, file.bytes()));
        // Finding the side files takes a pass over the models. Last night's config is none, and is spared that.
        if output.is_some_and(|path| path.is_file() && !Config::read(path).is_ok_and(|(old, _)| !old.is_empty())) {
            inputs.extend(
                progress::for_each(&found.files, self.jobs, |file| Ok(model::side_files(&file.path)))?
                    .into_iter()
                    .flatten()
                    .flatten(),
            );
        }
        Ok(inputs)
    }

    pub fn converts(&self) -> bool {
        self.runtime.options().is_some()
    }

    /// Reads every model, and reports those that cannot be read.
    pub fn survey(&self, search: &Search, found: Found, types: bool) -> anyhow::Result<Fleet> {
        found.warnings().iter().for_each(console::warn);
        let TargetArgs { level, target_platform: platform } = self.target;
        let open = |options| Converter::open(&options, self.release.ort_version.as_slice(), search, &found.files);
        let converter = self.runtime.options().map(open).transpose()?;
        let release =
            converter.as_ref().map_or_else(|| self.release.release(), |converter| converter.runtime().release());
        let target = BuildTarget { level, platform, release, types };
        let serves =
            converter.as_ref().map_or(Serves::Given, |converter| Serves::under_runtime(converter.saves(), types));
        let outcomes = progress::for_each(&found.files, self.jobs, |file| {
            examine(file, &target, serves, converter.as_ref()).map_err(|error| error.to_string())
        })?;
        let saved = converter.map(Converter::finish).transpose()?.flatten();
        let mut fleet =
            Fleet { target, serves, models: Vec::new(), unreadable: Vec::new(), status: Status::Clean, saved };
        for (file, outcome) in found.files.into_iter().zip(outcomes) {
            match outcome {
                Ok(needs) => fleet.models.push((file.name, needs)),
                Err(error) => fleet.unreadable.push(Unreadable { path: file.name, error }),
            }
        }
        fleet.report_warnings();
        for Unreadable { path, error } in &fleet.unreadable {
            if self.allow_failures {
                console::warn(format_args!("{path}: {error}"));
            } else {
                console::error(format_args!("{path}: {error}"));
                fleet.status = Status::Findings;
            }
        }
        Ok(fleet)
    }
}

impl Fleet {
    pub fn needs(&self) -> Vec<&Needs> {
        self.models.iter().map(|(_, needs)| needs).collect()
    }

    /// A warning that many models share is given once.
    fn report_warnings(&self) {
        let mut models_by_warning = BTreeMap::<&str, Vec<&str>>::new();
        for (name, needs) in &self.models {
            for warning in needs.warnings() {
                models_by_warning.entry(&warning.text).or_default().push(name);
            }
        }
        for (warning, models) in models_by_warning {
            let others = (models.len() > 1).then(|| format!(" and {}", text::counted(models.len() - 1, "other model")));
            console::warn(format_args!("{}{}: {warning}", models[0], others.unwrap_or_default()));
        }
    }
}

fn examine(
    found: &ModelPath,
    target: &BuildTarget,
    serves: Serves,
    converter: Option<&Converter>,
) -> anyhow::Result<Needs> {
    let file = load::open(&found.path)?;
    Ok(match converter.filter(|_| file.format() == Format::Onnx) {
        Some(converter) => converter.convert(found, target, serves)?.needs,
        None => model::needs(&file, target)?,
    })
}
