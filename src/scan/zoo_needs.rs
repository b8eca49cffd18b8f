//! A scan for the models' needs alone, which is all that the `config` commands ask about.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::options::Options;
use super::plan::{Plan, Scanned};
use crate::config::Config;
use crate::error::{Error, ErrorKind};
use crate::files::{self, Batch, Inputs};
use crate::needs::Needs;
use crate::run::Run;
use crate::text::counted;

#[derive(Debug)]
pub(crate) struct ZooNeeds {
    /// Its records have needs, and no analysis.
    pub(crate) run: Run,
    /// All that was read.
    pub(crate) inputs: Inputs,
}

/// A model that could not be read, as the commands' JSON has it.
#[derive(Serialize)]
pub(crate) struct Unreadable {
    pub(crate) path: String,
    pub(crate) error: String,
    error_id: Option<ErrorKind>,
}

impl Unreadable {
    pub(super) fn all_of(run: &Run) -> Vec<Self> {
        let failures = run.models.iter().filter_map(|it| Some((it.path.clone(), it.error.clone()?, it.error_id)));
        failures.map(|(path, error, error_id)| Self { path, error, error_id }).collect()
    }
}

impl ZooNeeds {
    /// Fails before the work if `output` is one of the inputs, among which are `also_read`.
    pub(crate) fn of(options: &Options, output: Option<&Path>, also_read: Option<&Path>) -> Result<Self, Error> {
        let (zoo, saved) = Self::with_saved(options, output, also_read)?;
        saved.filter(|_| zoo.models().next().is_some()).map(Batch::commit).transpose()?;
        Ok(zoo)
    }

    /// Also returns the files of `--save-ort`, which are not in their places yet.
    fn with_saved(
        options: &Options,
        output: Option<&Path>,
        also_read: Option<&Path>,
    ) -> Result<(Self, Option<Batch>), Error> {
        let plan = Plan::new(&Options { needs_only: true, ..options.clone() })?;
        let mut inputs = Inputs::of(also_read);
        plan.add_inputs(&mut inputs);
        if let Some(output) = output {
            // Last night's config is no side file, which spares the usual case a pass over the models.
            if output.is_file() && !Config::read(output).is_ok_and(|(old, _)| !old.is_empty()) {
                inputs.extend(plan.side_files()?);
            }
            files::check(output, &mut inputs)?;
        }
        let Scanned { run, saved, .. } = plan.run(|_| None)?;
        let zoo = Self { run, inputs };
        zoo.warnings().for_each(|warning| options.listener.warn(warning));
        Ok((zoo, saved.apart))
    }

    /// The readable models, by path.
    pub(crate) fn models(&self) -> impl Iterator<Item = (&str, &Needs)> {
        self.run.models.iter().filter_map(|model| Some((model.path(), model.needs()?)))
    }

    pub(crate) fn unreadable(&self) -> Vec<Unreadable> {
        Unreadable::all_of(&self.run)
    }

    /// A warning that many models share is given once.
    fn warnings(&self) -> impl Iterator<Item = String> {
        let mut models_by_warning = BTreeMap::<_, Vec<&str>>::new();
        for (name, needs) in self.models() {
            needs.warnings().iter().for_each(|warning| models_by_warning.entry(warning).or_default().push(name));
        }
        models_by_warning.into_iter().map(|(warning, models)| {
            let others = (models.len() > 1).then(|| format!(" and {}", counted(models.len() - 1, "other model")));
            format!("{}{}: {warning}", models[0], others.unwrap_or_default())
        })
    }
}

/// Writes the config for the models to `path`, with the files of `--save-ort`. Also returns its number of kernels.
///
/// Unless failures are allowed, nothing is written if a model cannot be read, and there is no such number.
pub(crate) fn create_config(
    options: &Options,
    path: &Path,
    allow_failures: bool,
) -> Result<(ZooNeeds, Option<usize>), Error> {
    let (zoo, saved) = ZooNeeds::with_saved(options, Some(path), None)?;
    let (config, settings) = (zoo.run.config(), &zoo.run.header.settings);
    if config.is_incomplete() && !allow_failures {
        return Ok((zoo, None));
    } else if config.is_empty() {
        let empty = "no readable model has an operator, and an empty config gives a build without kernels";
        return Err(ErrorKind::Config.says(format_args!("{empty}; nothing is written")));
    }
    let mut header = settings.build().header(settings.serves(), ":");
    let served = zoo.run.models.iter().zip(zoo.run.served()).filter(|(_, needs)| needs.is_some());
    header.extend(served.map(|(model, _)| format!("- {}", model.path)).chain(zoo.run.refusal_comments()));
    for (path, cause) in zoo.run.refusals() {
        options.listener.warn(format_args!("{path}: no build of {} loads it: {cause}", settings.release()));
    }
    files::uninterrupted(|| {
        files::write(path, config.render(&header).as_bytes(), zoo.inputs.clone())?;
        saved.map_or(Ok(()), Batch::commit)
    })?;
    let kernels = config.kernels(settings.release()).len();
    Ok((zoo, Some(kernels)))
}
