//! Finds the models that a subcommand is about, and works out what each needs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bumpalo::Bump;
use serde::Serialize;

use super::{ReleaseArgs, TargetArgs};
use crate::cli::{Status, console, progress};
use crate::config::{self, Level, Needs, Target};
use crate::load::{self, LoadError};
use crate::scan::discover::{Formats, Found, Search};
use crate::text;

#[derive(clap::Args)]
pub(super) struct FleetArgs {
    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    release: ReleaseArgs,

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

    /// Reads every model, and reports those that cannot be read.
    pub fn survey(&self, found: Found, types: bool) -> anyhow::Result<Fleet> {
        let TargetArgs { level, target_platform: platform } = self.target;
        let target = Target { level, platform, release: self.release.release(), types };
        let outcomes = progress::for_each(&found.files, self.jobs, |file| {
            needs_of_file(&file.path, &target).map_err(|error| error.to_string())
        })?;
        let mut fleet = Fleet { target, models: Vec::new(), unreadable: Vec::new(), status: Status::Clean };
        let mut warnings = BTreeMap::<String, Vec<usize>>::new();
        for (file, outcome) in found.files.into_iter().zip(outcomes) {
            match outcome {
                Ok((needs, on_loading)) => {
                    for warning in on_loading.into_iter().chain(needs.warnings().iter().cloned()) {
                        warnings.entry(warning).or_default().push(fleet.models.len());
                    }
                    fleet.models.push((file.name, needs));
                }
                Err(error) => fleet.unreadable.push(Unreadable { path: file.name, error }),
            }
        }
        for (warning, models) in warnings {
            let others = (models.len() > 1).then(|| format!(" and {}", text::counted(models.len() - 1, "other model")));
            console::warn(format_args!("{}{}: {warning}", fleet.models[models[0]].0, others.unwrap_or_default()));
        }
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
}

/// Also returns the loader's warnings.
fn needs_of_file(path: &Path, target: &Target) -> Result<(Needs, Vec<String>), LoadError> {
    let file = load::open(path)?;
    let names_suffice = target.level == Level::Written && !target.types && file.format() == crate::ir::Format::Onnx;
    let result = if names_suffice {
        load::census(&file).map(|census| (Needs::from_census(&census), Vec::new()))
    } else {
        // Not `load::decode`, which also looks for the weights' side files: they have no bearing on a config.
        load::decode_bytes(file.bytes(), &Bump::new()).map(|model| {
            let warnings = model.warnings().to_vec();
            (config::needs_of(model, target), warnings)
        })
    };
    file.verify()?;
    result
}
