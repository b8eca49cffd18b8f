//! The kernels that a config gained or lost, and through which models.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::catalog::Release;
use crate::needs::Kernel;
use crate::run::{ModelRecord, Run};

#[derive(Debug, Serialize)]
pub(crate) struct KernelChange {
    #[serde(flatten)]
    pub(crate) kernel: Kernel,
    /// The models that need it now, or that needed it before.
    pub(crate) models: Vec<String>,
}

/// Both configs are read as the newer run's release reads them. Otherwise each range of versions that a release
/// closes would show as one kernel lost and one gained.
pub(super) fn gained_and_lost(old: &Run, new: &Run) -> (Vec<KernelChange>, Vec<KernelChange>) {
    // An analysis that both runs share is found equal by its address, so an unchanged night costs nothing here.
    let is_same = |(old, new): (&ModelRecord, &ModelRecord)| old.analysis == new.analysis && old.needs == new.needs;
    if old.models.len() == new.models.len() && old.models.iter().zip(&new.models).all(is_same) {
        return Default::default();
    }
    let release = new.header.settings.release();
    let (before, after) = (old.config().kernels(release), new.config().kernels(release));
    (users(after.difference(&before), new, release), users(before.difference(&after), old, release))
}

fn users<'k>(kernels: impl Iterator<Item = &'k Kernel>, run: &Run, release: Release) -> Vec<KernelChange> {
    let mut users: BTreeMap<Kernel, Vec<String>> = kernels.map(|&kernel| (kernel, Vec::new())).collect();
    if !users.is_empty() {
        for (path, needs) in run.models.iter().filter_map(|model| Some((model.path(), model.needs()?))) {
            for kernel in needs.kernels(release) {
                users.entry(kernel).and_modify(|models| models.push(path.to_owned()));
            }
        }
    }
    users.into_iter().map(|(kernel, models)| KernelChange { kernel, models }).collect()
}
