//! Finds the models that a subcommand is about, and works out what each needs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Serialize;

use super::{ReleaseArgs, TargetArgs};
use crate::cli::runtime_args::RuntimeArgs;
use crate::cli::{Status, console, progress};
use crate::config::{Needs, Serves, Target};
use crate::ir::Format;
use crate::load;
use crate::model::{self, Converter};
use crate::scan::discover::{Formats, Found, ModelPath, Search};
use crate::text;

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
    pub target: Target,
    pub serves: Serves,
    /// By name.
    pub models: Vec<(String, Needs)>,
    pub unreadable: Vec<Unreadable>,
    /// Findings if a model is unreadable, and that is not allowed.
    pub status: Status,
}

#[derive(Serialize)]
pub(super) struct Unreadable {
    pub path: String,
    pub error: String,
}

impl FleetArgs {
    pub fn find(&self, paths: &[PathBuf], formats: Formats) -> anyhow::Result<Found> {
        let (include, exclude) = (self.include.clone(), self.exclude.clone());
        Ok(Search { paths: paths.to_vec(), include, exclude, formats }.find()?)
    }

    pub fn converts(&self) -> bool {
        self.runtime.options().is_some()
    }

    /// Reads every model, and reports those that cannot be read.
    pub fn survey(&self, found: Found, types: bool) -> anyhow::Result<Fleet> {
        let TargetArgs { level, target_platform: platform } = self.target;
        let models = || found.files.iter().map(|file| (file.path.as_path(), file.name.as_str()));
        let open = |options| Converter::open(&options, self.release.ort_version.as_slice(), models());
        let converter = self.runtime.options().map(open).transpose()?;
        let release =
            converter.as_ref().map_or_else(|| self.release.release(), |converter| converter.runtime().release());
        let target = Target { level, platform, release, types };
        let outcomes = progress::for_each(&found.files, self.jobs, |file| {
            examine(file, &target, converter.as_ref()).map_err(|error| error.to_string())
        })?;
        converter.as_ref().map(Converter::finish).transpose()?;
        let serves = converter.map_or(Serves::Given, |converter| converter.serves(&target));
        let mut fleet = Fleet { target, serves, models: Vec::new(), unreadable: Vec::new(), status: Status::Clean };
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
                models_by_warning.entry(warning).or_default().push(name);
            }
        }
        for (warning, models) in models_by_warning {
            let others = (models.len() > 1).then(|| format!(" and {}", text::counted(models.len() - 1, "other model")));
            console::warn(format_args!("{}{}: {warning}", models[0], others.unwrap_or_default()));
        }
    }
}

fn examine(found: &ModelPath, target: &Target, converter: Option<&Converter>) -> anyhow::Result<Needs> {
    let file = load::open(&found.path)?;
    Ok(match converter.filter(|_| file.format() == Format::Onnx) {
        Some(converter) => converter.convert(&found.path, &found.name, target)?.needs,
        None => model::needs(&file, target)?,
    })
}
