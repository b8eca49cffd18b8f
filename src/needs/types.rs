//! The per-operator type lists of a config: the JSON that may follow an operator's name.
//!
//! Types carry their C++ names, because the runtime's build pastes them into its source.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// The names that `!globally_allowed_types` takes.
pub(crate) const GLOBAL_TYPE_NAMES: &[&str] = &[
    "float",
    "double",
    "MLFloat16",
    "BFloat16",
    "int8_t",
    "int16_t",
    "int32_t",
    "int64_t",
    "uint8_t",
    "uint16_t",
    "uint32_t",
    "uint64_t",
    "bool",
    "std::string",
    "Float8E4M3FN",
    "Float8E4M3FNUZ",
    "Float8E5M2",
    "Float8E5M2FNUZ",
];

/// Names that kernels are registered under, but that the runtime refuses in the global list.
pub(crate) const PER_OPERATOR_TYPE_NAMES: &[&str] =
    &["Int4x2", "UInt4x2", "Int2x4", "UInt2x4", "Float4E2M1x2", "Float8E8M0"];

const TRIPLE_SEPARATOR: &str = "/";

/// Allowed types by the index of an input or output.
pub(crate) type TypesByIndex = BTreeMap<u32, BTreeSet<String>>;

/// The types that a build keeps for one operator, in every opset. What is not mentioned is not
/// restricted, so the default filter allows everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TypeFilter {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: TypesByIndex,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: TypesByIndex,
    /// `OneHot` kernels are registered under (indices, values, depth) triples.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub custom: BTreeSet<[String; 3]>,
}

/// The part of an operator's signature that a type list applies to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    Input(u32),
    Output(u32),
    Triple,
}

impl TypeFilter {
    pub fn is_unrestricted(&self) -> bool {
        self.inputs.is_empty() && self.outputs.is_empty() && self.custom.is_empty()
    }

    /// Adds one type to the list of an input or output, which it starts if there is none.
    pub(crate) fn add(&mut self, slot: Slot, name: &str) {
        let Some((lists, index)) = self.lists_with(slot) else { return };
        let names = lists.entry(index).or_default();
        if !names.contains(name) {
            names.insert(name.to_owned());
        }
    }

    /// Lets an input or output that has a list take these types too, or any type for `None`.
    pub(crate) fn widen(&mut self, slot: Slot, more: Option<&BTreeSet<String>>) {
        let Some((lists, index)) = self.lists_with(slot) else { return };
        match (lists.get_mut(&index), more) {
            (Some(names), Some(more)) => names.extend(more.iter().cloned()),
            _ => drop(lists.remove(&index)),
        }
    }

    fn lists_with(&mut self, slot: Slot) -> Option<(&mut TypesByIndex, u32)> {
        match slot {
            Slot::Input(index) => Some((&mut self.inputs, index)),
            Slot::Output(index) => Some((&mut self.outputs, index)),
            Slot::Triple => None,
        }
    }

    /// Adds the types that other nodes were seen to use. An index that `seen` lacks is an input
    /// that those nodes do not have, so its list stays.
    pub fn add_seen(&mut self, seen: &Self) {
        for (mine, theirs) in [(&mut self.inputs, &seen.inputs), (&mut self.outputs, &seen.outputs)] {
            for (index, types) in theirs {
                mine.entry(*index).or_default().extend(types.iter().cloned());
            }
        }
        self.custom.extend(seen.custom.iter().cloned());
    }

    /// Widens this filter to allow all that `other` allows. An index that either side leaves
    /// open ends up open.
    pub fn allow(&mut self, other: &Self) {
        for (mine, theirs) in [(&mut self.inputs, &other.inputs), (&mut self.outputs, &other.outputs)] {
            mine.retain(|index, types| theirs.get(index).map(|more| types.extend(more.iter().cloned())).is_some());
        }
        if self.custom.is_empty() || other.custom.is_empty() {
            self.custom.clear();
        } else {
            self.custom.extend(other.custom.iter().cloned());
        }
    }

    /// Every restricted slot with its types; a triple is one string.
    pub fn slots(&self) -> BTreeMap<Slot, BTreeSet<String>> {
        let inputs = self.inputs.iter().map(|(&index, types)| (Slot::Input(index), types.clone()));
        let outputs = self.outputs.iter().map(|(&index, types)| (Slot::Output(index), types.clone()));
        let triples = (!self.custom.is_empty()).then(|| {
            let joined = self.custom.iter().map(|triple| triple.join(TRIPLE_SEPARATOR));
            (Slot::Triple, joined.collect())
        });
        inputs.chain(outputs).chain(triples).collect()
    }
}

/// The JSON exactly as the runtime's Python tools space it, so that lines compare equal as text.
impl fmt::Display for TypeFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut members = Vec::new();
        for (key, by_index) in [("inputs", &self.inputs), ("outputs", &self.outputs)] {
            if !by_index.is_empty() {
                let lists = by_index.iter().map(|(index, types)| format!("\"{index}\": {}", list(types)));
                members.push(format!("\"{key}\": {{{}}}", spaced(lists)));
            }
        }
        if !self.custom.is_empty() {
            members.push(format!("\"custom\": [{}]", spaced(self.custom.iter().map(list))));
        }
        write!(f, "{{{}}}", members.join(", "))
    }
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", spaced(names.into_iter().map(|name| format!("\"{name}\""))))
}

fn spaced(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Slot {
    /// The type names in one of the strings of [`TypeFilter::slots`].
    pub fn members(types: &str) -> impl Iterator<Item = &str> {
        types.split(TRIPLE_SEPARATOR)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(f, "input {index}"),
            Self::Output(index) => write!(f, "output {index}"),
            Self::Triple => f.write_str("indices/values/depth"),
        }
    }
}
