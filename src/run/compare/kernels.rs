//! The kernels that a build gained or lost, and through which models.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::config::Size;
use crate::needs::Kernel;
use crate::run::{ModelRecord, Run};

#[derive(Debug, Serialize)]
pub(crate) struct KernelChange {
    #[serde(flatten)]
    pub(crate) kernel: Kernel,
    /// The models that need it now, or that needed it before.
    pub(crate) models: Vec<String>,
}

/// How the builds of two runs differ. Each is that of its own run's release.
#[derive(Debug, Default, Serialize)]
pub(crate) struct BuildChange {
    pub(crate) kernels_gained: Vec<KernelChange>,
    pub(crate) kernels_lost: Vec<KernelChange>,
    /// Before and after, if anything differs.
    #[serde(flatten)]
    pub(crate) sizes: Option<Sizes>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Sizes {
    pub(crate) old_size: Size,
    pub(crate) new_size: Size,
}

impl BuildChange {
    pub(super) fn between(old: &Run, new: &Run) -> Self {
        // An analysis that both runs share is found equal by its address, so an unchanged night costs nothing here.
        let is_same = |(old, new): (&ModelRecord, &ModelRecord)| old.analysis == new.analysis && old.needs == new.needs;
        let is_same_build = old.header.settings.build() == new.header.settings.build();
        if is_same_build && old.models.len() == new.models.len() && old.models.iter().zip(&new.models).all(is_same) {
            return Self::default();
        }
        let [(before, old_size), (after, new_size)] = [old, new].map(|run| {
            let (config, release) = (run.config(), run.header.settings.release());
            (config.kernels(release), config.size(release))
        });
        let (mut gained, mut lost) = (&after - &before, &before - &after);
        // A release that closes a kernel's range of versions has neither gained nor lost one.
        gained.retain(|kernel| {
            let key = |kernel: &Kernel| (kernel.domain(), kernel.operator(), kernel.first);
            let same = lost.iter().copied().find(|other| key(other) == key(kernel));
            !same.is_some_and(|same| lost.remove(&same))
        });
        let sizes = (old_size != new_size || !gained.is_empty()).then_some(Sizes { old_size, new_size });
        Self { kernels_gained: users(gained, new), kernels_lost: users(lost, old), sizes }
    }
}

fn users(kernels: BTreeSet<Kernel>, run: &Run) -> Vec<KernelChange> {
    let mut users: BTreeMap<Kernel, Vec<String>> = kernels.into_iter().map(|kernel| (kernel, Vec::new())).collect();
    if !users.is_empty() {
        for (model, needs) in run.models.iter().zip(run.served()) {
            for kernel in needs.iter().flat_map(|needs| needs.kernels(run.header.settings.release())) {
                users.entry(kernel).and_modify(|models| models.push(model.path.clone()));
            }
        }
    }
    users.into_iter().map(|(kernel, models)| KernelChange { kernel, models }).collect()
}
