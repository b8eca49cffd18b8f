//! What one model needs from a build, and why. It is small and owned, so a scan keeps one for every model.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::TypeFilter;
use super::called::Call;
use super::names::{is_writable, meant_domain};
use crate::catalog::{Domain, Op, Release, qualified};
use crate::diagnostic::{self, Warning, WarningId};
use crate::ir::Census;
use crate::loadable::Loading;

/// A name from the catalog costs no allocation.
pub(crate) type Text = Cow<'static, str>;

/// A domain and an operator.
type Name = (Text, Text);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Needs {
    groups: Vec<Group>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    types: Vec<TypeUse>,
    /// Operators of the runtime's own domains that it does not have, under names that a config cannot hold.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unlistable: BTreeSet<Name>,
    /// What keeps even a full build from loading it. `None` where that was not judged: in the census, and by 0.1.0.
    #[serde(rename = "obstacles", skip_serializing_if = "Option::is_none")]
    pub(crate) loading: Option<Loading>,
    /// Whether only a full build is meant to load it, as holds for a file in the ONNX format.
    #[serde(rename = "full_build", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_for_full_build: bool,
    /// The same model's needs from the other builds of its run, by their names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_builds: Vec<(String, Needs)>,
    #[serde(flatten, with = "diagnostic::stored")]
    warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Group {
    #[serde(flatten)]
    origin: Origin,
    domain: Text,
    opset: u32,
    operators: Vec<Text>,
}

/// The types that a model uses one operator with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TypeUse {
    pub domain: Text,
    pub operator: Text,
    pub seen: TypeFilter,
    /// For an operator that makes a [`Call`], the types that it hands to the other's code. `None` if not recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handed_on: Option<BTreeSet<String>>,
    /// False if some use has a type that is not known.
    pub complete: bool,
}

/// How an operator comes to be in the graph that the runtime executes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "origin", content = "source", rename_all = "snake_case")]
pub(crate) enum Origin {
    Written,
    /// In the graph that a real runtime made of the model.
    Converted,
    /// In the body of this function: one of the model's own, or an operator that has no kernel for its types.
    Function(Text),
    /// Inserted around float16 nodes, which the CPU runs in float.
    InsertedCast,
    /// This optimizer creates it, or may.
    Optimizer(Text),
    /// A runtime optimisation saved in an `.ort` file would create it.
    SavedOptimization,
}

/// One operator that a model needs, for one reason.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Need<'a> {
    pub domain: &'a str,
    pub operator: &'a str,
    pub opset: u32,
    #[serde(flatten)]
    pub origin: &'a Origin,
}

/// Takes needs in any order and with repeats.
#[derive(Default)]
pub(super) struct NeedsBuilder {
    groups: BTreeMap<(Origin, Text, u32), BTreeSet<Text>>,
    unlistable: BTreeSet<Name>,
    warnings: BTreeSet<Warning>,
}

impl NeedsBuilder {
    /// A model full of faults would otherwise bury its report.
    const MAX_WARNINGS: usize = 20;

    pub fn add(&mut self, origin: Origin, domain: Text, operator: Text, opset: u32) {
        if is_writable(&domain, &operator) {
            self.groups.entry((origin, domain, opset)).or_default().insert(operator);
        } else if meant_domain(&domain).is_some() {
            self.warn(
                WarningId::UnknownOperator
                    .says(format!("no build has the operator {:?}", qualified(&domain, &operator))),
            );
            self.unlistable.insert((domain, operator));
        } else {
            let name = qualified(&domain, &operator);
            self.warn(
                WarningId::CustomOperator
                    .says(format!("the custom operator {name:?} needs its own library, and no entry in the config")),
            );
        }
    }

    /// Adds what the runtime's own script lists.
    pub fn add_census(&mut self, census: &Census) {
        for entry in census {
            if entry.imported {
                self.add(Origin::Written, entry.domain.clone().into(), entry.operator.clone().into(), entry.opset);
            } else {
                let name = qualified(&entry.domain, &entry.operator);
                self.warn(
                    WarningId::DomainNotImported
                        .says(format!("level `written` leaves out {name}, as the model does not import its domain")),
                );
            }
        }
    }

    pub fn warn(&mut self, warning: Warning) {
        if self.warnings.len() < Self::MAX_WARNINGS {
            self.warnings.insert(warning);
        }
    }

    pub fn finish(self, types: Vec<TypeUse>) -> Needs {
        let group = |((origin, domain, opset), operators): (_, BTreeSet<_>)| Group {
            origin,
            domain,
            opset,
            operators: operators.into_iter().collect(),
        };
        let groups = self.groups.into_iter().map(group).collect();
        Needs {
            groups,
            types,
            unlistable: self.unlistable,
            warnings: Vec::from_iter(self.warnings),
            ..Needs::default()
        }
    }
}

impl Needs {
    /// The needs at [`super::Level::Written`].
    pub(crate) fn from_census(census: &Census) -> Self {
        let mut builder = NeedsBuilder::default();
        builder.add_census(census);
        builder.finish(Vec::new())
    }

    /// An operator comes once for each of its origins, those most certain first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Need<'_>> {
        self.groups.iter().flat_map(|Group { origin, domain, opset, operators }| {
            operators.iter().map(move |operator| Need { domain, operator, opset: *opset, origin })
        })
    }

    /// What no config can mend: a node without a CPU kernel, a custom domain.
    pub(crate) fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Why `release` refuses the model, if it is known to.
    pub(crate) fn refusal(&self, release: Release) -> Option<String> {
        self.loading.as_ref()?.refusal(release)
    }

    pub(crate) fn with_warnings(mut self, more: Vec<Warning>) -> Self {
        self.warnings.extend(more);
        self
    }

    /// The needs that `keep` takes, with the types of their operators.
    pub(crate) fn only(&self, keep: impl Fn(Need) -> bool) -> Self {
        let (mut builder, mut kept) = (NeedsBuilder::default(), BTreeSet::new());
        for Need { domain, operator, opset, origin } in self.iter().filter(|&need| keep(need)) {
            builder.add(origin.clone(), domain.to_owned().into(), operator.to_owned().into(), opset);
            kept.insert((domain, operator));
        }
        let is_kept = |used: &&TypeUse| kept.contains(&(&*used.domain, &*used.operator));
        builder.finish(self.types.iter().filter(is_kept).cloned().collect())
    }

    /// The opset of the model's standard operators, or for a file in the ORT format the newest version among them.
    pub(crate) fn opset(&self) -> Option<u32> {
        self.groups.iter().filter(|group| group.domain == Domain::Onnx.name()).map(|group| group.opset).max()
    }

    /// The needs of a model with the same operators at another opset, as far as `has_kernel` says that it has them.
    pub(crate) fn at_opset(&self, opset: u32, has_kernel: impl Fn(Need) -> bool) -> Self {
        let mut builder = NeedsBuilder::default();
        for need in self.iter() {
            let moves = need.domain == Domain::Onnx.name() && has_kernel(Need { opset, ..need });
            let (domain, operator) = (need.domain.to_owned().into(), need.operator.to_owned().into());
            builder.add(need.origin.clone(), domain, operator, if moves { opset } else { need.opset });
        }
        Self { is_for_full_build: self.is_for_full_build, ..builder.finish(self.types.clone()) }
    }

    /// What a build needs to serve both forms of one model.
    pub(crate) fn and(mut self, mut other: Self) -> Self {
        self.forget_types_unknown_to(&other);
        other.forget_types_unknown_to(&self);
        let mut builder = NeedsBuilder::default();
        for Group { origin, domain, opset, operators } in self.groups.into_iter().chain(other.groups) {
            builder.groups.entry((origin, domain, opset)).or_default().extend(operators);
        }
        builder.unlistable.extend(self.unlistable.into_iter().chain(other.unlistable));
        builder.warnings.extend(self.warnings.into_iter().chain(other.warnings));
        for used in other.types {
            match self.types.iter_mut().find(|mine| mine.domain == used.domain && mine.operator == used.operator) {
                Some(mine) => {
                    mine.seen.add_seen(&used.seen);
                    mine.handed_on = mine.handed_on.take().zip(used.handed_on).map(|(mine, theirs)| &mine | &theirs);
                    mine.complete &= used.complete;
                }
                None => self.types.push(used),
            }
        }
        let is_for_full_build = self.is_for_full_build && other.is_for_full_build;
        Self { loading: self.loading.or(other.loading), is_for_full_build, ..builder.finish(self.types) }
    }

    /// The types of one form say nothing of an operator that the other form uses with types that are not recorded.
    fn forget_types_unknown_to(&mut self, other: &Self) {
        let theirs = other.operators();
        for used in &mut self.types {
            let name = (&*used.domain, &*used.operator);
            used.complete &= !theirs.contains(&name) || other.type_use(name.0, name.1).is_some();
        }
    }

    /// Turns the needs of a converted model into those of the ONNX model that it was made from.
    pub(crate) fn of_conversion(mut self) -> Self {
        for group in self.groups.iter_mut().filter(|group| group.origin == Origin::Written) {
            group.origin = Origin::Converted;
        }
        self
    }

    /// Each domain and operator, once.
    pub(crate) fn operators(&self) -> BTreeSet<(&str, &str)> {
        self.iter().map(|need| (need.domain, need.operator)).collect()
    }

    pub(crate) fn type_use(&self, domain: &str, operator: &str) -> Option<&TypeUse> {
        self.types.iter().find(|used| used.operator == operator && used.domain == domain)
    }

    /// The operator's types, if all its uses are known.
    pub(crate) fn complete_types(&self, domain: &str, operator: &str) -> Option<&TypeFilter> {
        self.type_use(domain, operator).filter(|used| used.complete).map(|used| &used.seen)
    }

    /// The calls that the model's kernels make to the code of others, with the types if all are known.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&'static Call, Option<&BTreeSet<String>>)> {
        self.operators().into_iter().filter_map(|(domain, operator)| {
            let call = Call::by(Op::named(domain, operator)?)?;
            let used = self.type_use(domain, operator).filter(|used| used.complete);
            Some((call, used.and_then(|used| used.handed_on.as_ref())))
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written => f.write_str("written in the model"),
            Self::Converted => f.write_str("in the model as the runtime converts it"),
            Self::Function(name) => write!(f, "from the function {name}"),
            Self::InsertedCast => f.write_str("inserted around float16 nodes"),
            Self::Optimizer(name) => write!(f, "may be created by {name}"),
            Self::SavedOptimization => f.write_str("created by a saved runtime optimisation"),
        }
    }
}
