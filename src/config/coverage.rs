//! Holds a config against models: what its build lacks for each, and what it has for none.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Config, Entry, size};
use crate::catalog::Op::{
    Add, Cast, Concat, ConstantOfShape, DequantizeLinear, Div, Equal, Gather, Greater, Less, Mul, Neg, Range, Slice,
    Split, Sub,
};
use crate::catalog::{Op, Release, qualified};
use crate::loadable::Loads;
use crate::needs::types::Slot;
use crate::needs::{Call, Kernel, Need, Needs, Origin, type_usage};

const INTEGERS: &[&str] = &["int32_t", "int64_t"];
const CAST_TYPES: &[&str] = &["bool", "int32_t", "int64_t"];

/// Types that the runtime's build keeps whatever a config says, mostly for arithmetic on shapes.
#[rustfmt::skip]
const ALWAYS_KEPT: &[(&[Op], Slot, &[&str])] = &[
    (&[Add, Concat, Div, Equal, Greater, Less, Mul, Neg, Range, Slice, Split, Sub], Slot::Input(0), INTEGERS),
    (&[Gather, Slice], Slot::Input(1), INTEGERS),
    (&[Cast], Slot::Input(0), CAST_TYPES),
    (&[Cast], Slot::Output(0), CAST_TYPES),
    (&[ConstantOfShape], Slot::Output(0), &["int64_t"]),
    (&[DequantizeLinear], Slot::Input(0), &["int8_t", "uint8_t", "int32_t"]),
];

/// Something that a model needs and a build does not have.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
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
        /// The operator that hands these types to this one's code, if the model does not use them itself.
        #[serde(skip_serializing_if = "Option::is_none")]
        called_by: Option<String>,
    },
    /// The config restricts the operator's types, and those that the model uses it with are not all known.
    UnknownType {
        domain: String,
        operator: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        called_by: Option<String>,
    },
    /// A list of globally allowed types drops the operator's kernels, whatever it holds.
    GlobalTypes { domain: String, operator: String },
    /// The runtime has no such operator, and a config cannot even list it.
    Operator { domain: String, operator: String },
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = |caller: &Option<String>| caller.as_ref().map(|caller| format!(" ({caller} calls its code)"));
        match self {
            Self::Kernel { kernel, origins } => {
                write!(f, "{kernel} ({})", origins.iter().map(Origin::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Type { domain, operator, slot, types, called_by } => {
                let (name, call) = (qualified(domain, operator), call(called_by).unwrap_or_default());
                write!(f, "{} for {slot} of {name}{call}", types.join(", "))
            }
            Self::UnknownType { domain, operator, called_by } => {
                let (name, call) = (qualified(domain, operator), call(called_by).unwrap_or_default());
                write!(
                    f,
                    "perhaps a type of {name}{call}: the config restricts its types, and the model's are not known"
                )
            }
            Self::GlobalTypes { domain, operator } => {
                write!(f, "{}, which any list of globally allowed types removes", qualified(domain, operator))
            }
            Self::Operator { domain, operator } => write!(f, "{:?}, which no build has", qualified(domain, operator)),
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

    /// Why the release is not known to load the model, even in a build with every kernel.
    pub(crate) fn refusal(&self, needs: &Needs) -> Option<String> {
        let loading = needs.loading.as_ref()?;
        let how = match loading.on(self.release) {
            Loads::No => "does not load",
            Loads::Unknown => "is not known to load",
            _ => return None,
        };
        Some(format!("{how} on {}: {}", self.release, loading.cause(self.release)?))
    }

    /// Empty if the build has all that the model needs. Needs without types fail a config that restricts them.
    pub(crate) fn lacks(&self, needs: &Needs) -> Vec<Lack> {
        let mut missing = BTreeMap::<Kernel, BTreeSet<Origin>>::new();
        for need in needs.iter() {
            let selected = Kernel::selected(need.domain, need.operator, need.opset, self.release);
            let is_kept =
                |kernel| self.kernels.contains(&kernel) || needs.is_for_full_build && size::is_always_kept(kernel);
            for kernel in selected.filter(|&kernel| !is_kept(kernel)) {
                missing.entry(kernel).or_default().insert(need.origin.clone());
            }
        }
        let kernels = missing.into_iter().map(|(kernel, origins)| Lack::Kernel { kernel, origins });
        let unlistable = (needs.unlistable.iter())
            .map(|(domain, operator)| Lack::Operator { domain: domain.to_string(), operator: operator.to_string() });
        let mut lacks: Vec<_> = kernels.chain(unlistable).collect();
        if self.config.restricts_types() {
            lacks.extend(
                needs.operators().into_iter().flat_map(|(domain, name)| self.lacking_types(needs, domain, name)),
            );
            lacks.extend(needs.calls().filter_map(|(call, types)| self.lacking_for_call(call, types)));
            lacks.extend(self.removed_by_global_types(needs));
        }
        lacks
    }

    /// The entries that could go without any of these models noticing.
    pub(crate) fn unneeded(&self, models: &[&Needs]) -> Vec<Entry<'a>> {
        let needed: BTreeSet<Kernel> = models.iter().flat_map(|needs| needs.kernels(self.release)).collect();
        let named: FxHashSet<_> =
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

    fn lacking_types(&self, needs: &Needs, domain: &str, operator: &str) -> Vec<Lack> {
        let Some(op) = Op::named(domain, operator) else { return Vec::new() };
        let used = needs.type_use(domain, operator);
        let lack = |(slot, types): (Slot, BTreeSet<String>)| {
            let allowed = self.allowed(op, slot)?;
            let is_allowed = |name: &String| match self.config.global_types() {
                _ if is_always_kept(op, slot, name) => true,
                Some(_) => Slot::members(name).all(|member| allowed.contains(member)),
                None => allowed.contains(name),
            };
            type_lack(op, slot, types.into_iter().filter(|name| !is_allowed(name)).collect(), None)
        };
        let mut lacks: Vec<_> = used.into_iter().flat_map(|used| used.seen.slots()).filter_map(lack).collect();
        let is_restricted = || type_usage::slots(op).into_iter().any(|slot| self.allowed(op, slot).is_some());
        if !used.is_some_and(|used| used.complete) && is_restricted() {
            lacks.push(Lack::UnknownType { domain: domain.to_owned(), operator: operator.to_owned(), called_by: None });
        }
        lacks
    }

    fn lacking_for_call(&self, call: &Call, types: Option<&BTreeSet<String>>) -> Option<Lack> {
        let Call { callee, slot, .. } = *call;
        let allowed = self.allowed(callee, slot)?;
        let called_by = Some(qualified(call.caller.domain()?.name(), call.caller.name()));
        let Some(types) = types else {
            let (domain, operator) = (callee.domain()?.name().to_owned(), callee.name().to_owned());
            return Some(Lack::UnknownType { domain, operator, called_by });
        };
        let is_allowed = |name: &str| {
            call.stand_ins(name).any(|stand_in| allowed.contains(stand_in) || is_always_kept(callee, slot, stand_in))
        };
        type_lack(callee, slot, types.iter().filter(|name| !is_allowed(name)).cloned().collect(), called_by)
    }

    fn removed_by_global_types(&self, needs: &Needs) -> impl Iterator<Item = Lack> {
        let is_removed = |need: &Need| {
            self.config.global_types().is_some()
                && Op::named(need.domain, need.operator)
                    .is_some_and(|op| type_usage::is_registered_in_pairs(op, need.opset))
        };
        let removed: BTreeSet<_> = needs.iter().filter(is_removed).map(|need| (need.domain, need.operator)).collect();
        removed
            .into_iter()
            .map(|(domain, operator)| Lack::GlobalTypes { domain: domain.into(), operator: operator.into() })
    }

    /// The list that the config has for a slot, or `None` if it allows any type there.
    fn allowed(&self, op: Op, slot: Slot) -> Option<Cow<'a, BTreeSet<String>>> {
        match self.config.global_types() {
            Some(global) => Some(Cow::Borrowed(global)),
            None => self.config.types_of(op.domain()?.name(), op.name())?.slots().remove(&slot).map(Cow::Owned),
        }
    }
}

fn type_lack(op: Op, slot: Slot, types: Vec<String>, called_by: Option<String>) -> Option<Lack> {
    let (domain, operator) = (op.domain()?.name().to_owned(), op.name().to_owned());
    (!types.is_empty()).then(|| Lack::Type { domain, operator, slot: slot.to_string(), types, called_by })
}

fn is_always_kept(op: Op, slot: Slot, name: &str) -> bool {
    ALWAYS_KEPT.iter().any(|(ops, at, types)| *at == slot && ops.contains(&op) && types.contains(&name))
}
