//! What a zoo gains, and what breaks, between two releases of the runtime. The field names are those of the JSON.

use std::path::Path;

use serde::Serialize;

use super::check::{Failing, read_build};
use super::options::Options;
use super::plan::Plan;
use super::zoo_needs::Unreadable;
use crate::catalog::Release;
use crate::config::Coverage;
use crate::error::{Error, ErrorKind};
use crate::loadable::{Loading, Loads};
use crate::model::OtherBuild;
use crate::run::compare::{Comparison, LoadChange, VerdictChange};
use crate::run::{ModelRecord, Run};

#[derive(Serialize)]
pub(crate) struct Upgrade {
    /// Its `old` and `new` are the releases.
    #[serde(flatten)]
    pub(crate) comparison: Comparison,
    /// Whether a model stops loading, cannot be read, gets a worse verdict, or needs more than the config has.
    pub(crate) breaks: bool,
    pub(crate) models_checked: usize,
    pub(crate) never_loading: Vec<Refused>,
    /// What the new release's build from the shipped config lacks. `None` if no config was given.
    pub(crate) config_lacks: Option<Vec<Failing>>,
    /// What is wrong with that file itself.
    pub(crate) config_faults: Vec<String>,
    pub(crate) unreadable: Vec<Unreadable>,
}

#[derive(Serialize)]
pub(crate) struct Refused {
    pub(crate) path: String,
    pub(crate) cause: String,
}

impl Upgrade {
    /// Judges the models of `options` under both releases, in one pass.
    pub(crate) fn of(old: Release, new: Release, options: &Options, config: Option<&Path>) -> Result<Self, Error> {
        let unhindered = Loading::default();
        if let Some(release) = [old, new].into_iter().find(|&release| unhindered.on(release) == Loads::Unknown) {
            return Err(ErrorKind::InvalidOption.says(unhindered.cause(release).unwrap_or_default()));
        }
        let built = config.map(|path| read_build(path, options.listener)).transpose()?;
        let checks_types = built.as_ref().is_some_and(|built| built.config.restricts_types());
        let [before, after] = both_runs([old, new], &Options { checks_types, ..options.clone() })?;
        let mut comparison = before.compare(&after);
        comparison.options.clear();

        let was_refused = |model: &ModelRecord| model.loading(old) == Some(Loads::No);
        let never_loading = after.models.iter().filter(|model| was_refused(model));
        let never_loading =
            never_loading.filter_map(|it| Some(Refused { path: it.path.clone(), cause: it.needs()?.refusal(new)? }));
        let config_lacks = built.as_ref().map(|built| {
            let coverage = Coverage::new(&built.config, new);
            let loading = after.models.iter().filter(|model| model.loading(new) != Some(Loads::No));
            loading.filter_map(|model| Failing::of(&model.path, model.needs()?, &coverage)).collect::<Vec<_>>()
        });
        let config_faults = Vec::from_iter(built.zip(config).and_then(|(built, path)| built.refusal(path)));
        let unreadable = Unreadable::all_of(&after);
        let breaks = comparison.loading.iter().any(LoadChange::stops)
            || comparison.verdicts.iter().any(VerdictChange::is_worse)
            || config_lacks.iter().flatten().count() + config_faults.len() + unreadable.len() > 0;
        let (models_checked, never_loading) = (after.analyses().count(), never_loading.collect());
        Ok(Self { comparison, breaks, models_checked, never_loading, config_lacks, config_faults, unreadable })
    }
}

/// A run for each release, labelled with it.
fn both_runs(releases: [Release; 2], options: &Options) -> Result<[Run; 2], Error> {
    let [old, mut new] = releases.map(|release| {
        let mut options = options.clone();
        options.providers.releases = vec![release];
        options
    });
    let name = releases[0].to_string();
    new.other_builds.push(OtherBuild { name: name.clone(), include: Vec::new(), exclude: Vec::new(), settings: old });
    let mut after = Plan::new(&new)?.run(|_| None)?.run;
    let mut before = after.of_build(&name).expect("the scan has that build");
    (before.header.label, after.header.label) = (Some(name), Some(releases[1].to_string()));
    Ok([before, after])
}
