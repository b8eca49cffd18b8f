//! Holds a config against models: what its build lacks for each, and what it has for none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::needs::TypeUse;
use super::types::Slot;
use super::{Config, Entry, Kernel, Needs, Origin};
use crate::catalog::{Release, qualified};

const INTEGERS: &[&str] = &["int32_t", "int64_t"];
const CAST_TYPES: &[&str] = &["bool", "int32_t", "int64_t"];

/// Types that the runtime's build keeps whatever a config says, mostly for arithmetic on shapes.
#[rustfmt::skip]
const ALWAYS_KEPT: &[(&[&str], Slot, &[&str])] = &[
    (&["Add", "Concat", "Div", "Equal", "Greater", "Less", "Mul", "Neg", "Range", "Slice", "Split", "Sub"], Slot::Input(0), INTEGERS),
    (&["Gather", "Slice"], Slot::Input(1), INTEGERS),
    (&["Cast"], Slot::Input(0), CAST_TYPES),
    (&["Cast"], Slot::Output(0), CAST_TYPES),
    (&["ConstantOfShape"], Slot::Output(0), &["int64_t"]),
    (&["DequantizeLinear"], Slot::Input(0), &["int8_t", "uint8_t", "int32_t"]),
];

/// Something that a model needs and a build does not have.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Lack {
    Kernel {
        #[serde(flatten)]
        kernel: Kernel,
        origins: BTreeSet<Origin>,
    },
    Type {
        domain: String,
        operator: String,
        slot: String,
        types: Vec<String>,
    },
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kernel { kernel, origins } => {
                write!(f, "{kernel} ({})", origins.iter().map(Origin::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Type { domain, operator, slot, types } => {
                write!(f, "{} for {slot} of {}", types.join(", "), qualified(domain, operator))
            }
        }
    }
}

/// The build that a config gives.
pub(crate) struct Coverage<'a> {
    config: &'a Config,
    release: Release,
    kernels: BTreeSet<Kernel>,
}

impl<'a> Coverage<'a> {
    pub(crate) fn new(config: &'a Config, release: Release) -> Self {
        Self { config, release, kernels: config.kernels(release) }
    }

    /// Empty if the build loads the model.
    pub(crate) fn lacks(&self, needs: &Needs) -> Vec<Lack> {
        let mut missing = BTreeMap::<Kernel, BTreeSet<Origin>>::new();
        for need in needs.iter() {
            let selected = Kernel::selected(need.domain, need.operator, need.opset, self.release);
            for kernel in selected.filter(|kernel| !self.kernels.contains(kernel)) {
                missing.entry(kernel).or_default().insert(need.origin.clone());
            }
        }
        let kernels = missing.into_iter().map(|(kernel, origins)| Lack::Kernel { kernel, origins });
        kernels.chain(needs.types.iter().flat_map(|used| self.lacking_types(used))).collect()
    }

    /// The entries that could go without any of these models noticing.
    pub(crate) fn unneeded(&self, models: &[&Needs]) -> Vec<Entry<'a>> {
        let needed: BTreeSet<Kernel> = models.iter().flat_map(|needs| needs.kernels(self.release)).collect();
        let named: BTreeSet<_> =
            models.iter().flat_map(|needs| needs.iter()).map(|need| (need.domain, need.operator)).collect();
        let is_needed = |entry: &Entry| {
            let mut selected = Kernel::selected(entry.domain, entry.operator, entry.opset, self.release).peekable();
            match selected.peek() {
                Some(_) => selected.any(|kernel| needed.contains(&kernel)),
                None => named.contains(&(entry.domain, entry.operator)),
            }
        };
        self.config.entries().filter(|entry| !is_needed(entry)).collect()
    }

    fn lacking_types(&self, used: &TypeUse) -> Vec<Lack> {
        let listed = self.config.types_of(&used.domain, &used.operator).map(|types| types.slots()).unwrap_or_default();
        let is_allowed = |slot: Slot, name: &str| match (self.config.global_types(), listed.get(&slot)) {
            _ if is_always_kept(&used.operator, slot, name) => true,
            (Some(global), _) => Slot::members(name).all(|member| global.contains(member)),
            (None, Some(types)) => types.contains(name),
            (None, None) => true,
        };
        let lack = |(slot, types): (Slot, BTreeSet<String>)| {
            let types: Vec<_> = types.into_iter().filter(|name| !is_allowed(slot, name)).collect();
            let (domain, operator) = (used.domain.to_string(), used.operator.to_string());
            (!types.is_empty()).then(|| Lack::Type { domain, operator, slot: slot.to_string(), types })
        };
        used.seen.slots().into_iter().filter_map(lack).collect()
    }
}

fn is_always_kept(operator: &str, slot: Slot, name: &str) -> bool {
    ALWAYS_KEPT
        .iter()
        .any(|(operators, at, types)| *at == slot && operators.contains(&operator) && types.contains(&name))
}
