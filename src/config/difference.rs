//! How the builds from two configs differ. Configs that differ only as text give the same build.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Config, Size};
use crate::catalog::Release;
use crate::needs::Kernel;

#[derive(Serialize)]
pub(crate) struct Difference {
    pub added: Vec<Kernel>,
    pub removed: Vec<Kernel>,
    /// For operators that both builds have.
    pub types: Vec<TypeChange>,
    pub global_types: Option<Allowed>,
    pub unchanged_kernels: usize,
    pub old_size: Size,
    pub new_size: Size,
}

#[derive(Serialize)]
pub(crate) struct TypeChange {
    pub domain: &'static str,
    pub operator: &'static str,
    /// `input 0`, `output 0`.
    pub slot: String,
    #[serde(flatten)]
    pub allowed: Allowed,
}

/// The types allowed before and after; `None` allows all.
#[derive(Serialize)]
pub(crate) struct Allowed {
    pub old: Option<BTreeSet<String>>,
    pub new: Option<BTreeSet<String>>,
}

impl Allowed {
    fn changed(old: Option<&BTreeSet<String>>, new: Option<&BTreeSet<String>>) -> Option<Self> {
        (old != new).then(|| Self { old: old.cloned(), new: new.cloned() })
    }
}

impl Difference {
    pub(crate) fn between(old: &Config, new: &Config, release: Release) -> Self {
        let (before, after) = (old.kernels(release), new.kernels(release));
        let operators = |kernels: &BTreeSet<Kernel>| -> BTreeSet<_> {
            kernels.iter().map(|kernel| (kernel.domain(), kernel.operator())).collect()
        };
        let mut types = Vec::new();
        for &(domain, operator) in operators(&before).intersection(&operators(&after)) {
            let slots =
                |config: &Config| config.types_of(domain, operator).map_or_else(BTreeMap::new, |types| types.slots());
            let (old, new) = (slots(old), slots(new));
            types.extend(old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(|slot| {
                let allowed = Allowed::changed(old.get(slot), new.get(slot))?;
                Some(TypeChange { domain, operator, slot: slot.to_string(), allowed })
            }));
        }
        Self {
            added: after.difference(&before).copied().collect(),
            removed: before.difference(&after).copied().collect(),
            types,
            global_types: Allowed::changed(old.global_types(), new.global_types()),
            unchanged_kernels: before.intersection(&after).count(),
            old_size: old.size(release),
            new_size: new.size(release),
        }
    }
}
