//! Finds the models that a subcommand is about, and works out what each needs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use bumpalo::Bump;
use serde::Serialize;

use super::{ReleaseArgs, TargetArgs};
use crate::cli::runtime_args::RuntimeArgs;
use crate::cli::{Status, console, progress};
use crate::config::{self, Level, Needs, Target};
use crate::ir::Format;
use crate::load::{self, LoadError, ModelFile};
use crate::runtime::Runtime;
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
        let target = Target { level, platform, release: self.release.release(), types };
        let runtime = self.runtime.options().map(|options| Runtime::open(&options)).transpose()?;
        let outcomes = progress::for_each(&found.files, self.jobs, |file| {
            examine(file, &target, runtime.as_ref()).map_err(|error| error.to_string())
        })?;
        let mut fleet = Fleet { target, models: Vec::new(), unreadable: Vec::new(), status: Status::Clean };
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

fn examine(model: &ModelPath, target: &Target, runtime: Option<&Runtime>) -> anyhow::Result<Needs> {
    let file = load::open(&model.path)?;
    match runtime {
        Some(runtime) if file.format() == Format::Onnx => {
            // zooscan names the fault in a broken file more clearly than the runtime does.
            needs_in(&file, &Target { level: Level::Written, types: false, ..*target })?;
            let converted = runtime.convert(&model.path, model.name.as_ref(), target.level, target.platform)?;
            Ok(needs_in(&load::open(converted.path())?, target)?.of_conversion())
        }
        _ => Ok(needs_in(&file, target)?),
    }
}

fn needs_in(file: &ModelFile, target: &Target) -> Result<Needs, LoadError> {
    let names_suffice = target.level == Level::Written && !target.types && file.format() == Format::Onnx;
    let needs = if names_suffice {
        load::census(file.encoded()).map(|census| Needs::from_census(&census))
    } else {
        // Not `load::decode`, which also looks for the weights' side files: they have no bearing on a config.
        load::decode_bytes(file.bytes(), &Bump::new()).map(|model| {
            let on_loading = model.warnings().to_vec();
            config::needs_of(model, target).with_warnings(on_loading)
        })
    };
    file.verify()?;
    needs
}
