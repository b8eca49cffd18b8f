//! What a config says, apart from how it was spelled, and its one normal form as text.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write as _};

use crate::catalog::Op;
use crate::needs::{Call, TypeFilter};
use crate::text::counted;

pub(super) const GLOBAL_TYPES_DIRECTIVE: &str = "!globally_allowed_types";
pub(super) const ALL_OPERATORS_DIRECTIVE: &str = "!no_ops_specified_means_all_ops_are_required";
pub(super) const INCOMPLETE: &str = "INCOMPLETE";

/// The operators and types that a reduced ONNX Runtime build keeps.
///
/// `Display` gives the normal form: sorted, one opset a line, and an operator's whole type list
/// on each line that names it. The runtime's own parser reads that form as it is meant.
///
/// ```
/// use zooscan::config::Config;
///
/// let (mut fleet, _warnings) = Config::parse("ai.onnx;13,14;Add\n")?;
/// let (more, _warnings) = Config::parse("ai.onnx;13;Mul\n")?;
/// fleet.merge(&more);
/// assert_eq!(fleet.to_string(), "ai.onnx;13;Add,Mul\nai.onnx;14;Add\n");
/// # Ok::<(), zooscan::config::ParseError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// By domain and operator: the runtime keys type lists so, not by opset.
    pub(super) operators: BTreeMap<(String, String), Listing>,
    /// Never set together with a per-operator type list.
    pub(super) global_types: Option<BTreeSet<String>>,
    /// Only ever set while `operators` is empty.
    pub(super) all_operators: bool,
    /// Comments that say which models are missing from it. The first line of each starts with [`INCOMPLETE`].
    pub(super) marks: BTreeSet<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Listing {
    pub opsets: BTreeSet<u32>,
    pub types: TypeFilter,
}

/// One operator under one opset of a [`Config`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The domain; the default one is `ai.onnx`.
    pub domain: &'a str,
    /// The opset that the operator is listed under.
    pub opset: u32,
    /// The operator's name.
    pub operator: &'a str,
}

impl Config {
    /// Every listed operator, ordered by domain, operator and opset.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.operators.iter().flat_map(|((domain, operator), listing)| {
            listing.opsets.iter().map(move |&opset| Entry { domain, opset, operator })
        })
    }

    /// Whether the config keeps every operator instead of listing some.
    pub fn keeps_all_operators(&self) -> bool {
        self.all_operators
    }

    /// Whether a build from this config would have no kernel at all.
    pub fn is_empty(&self) -> bool {
        self.operators.is_empty() && !self.all_operators
    }

    /// Whether it is marked as made for only some of its models. Writing and merging keep the mark.
    pub fn is_incomplete(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Widens this config so that its build loads whatever either build loads.
    ///
    /// A type restriction survives only where both sides have one, since the other side may rely
    /// on any type. That includes an operator that it does not list, but whose code one of its own
    /// calls, as Softmax calls Transpose's. The order and grouping of merges never changes the result.
    pub fn merge(&mut self, other: &Self) {
        let marks = &self.marks | &other.marks;
        self.widen(other);
        self.marks = marks;
    }

    fn widen(&mut self, other: &Self) {
        let says_nothing = |config: &Self| config.is_empty() && config.global_types.is_none();
        if says_nothing(self) {
            self.clone_from(other);
            return;
        }
        if says_nothing(other) {
            return;
        }
        self.global_types = match (&self.global_types, &other.global_types) {
            (Some(mine), Some(theirs)) => Some(mine | theirs),
            _ => None,
        };
        self.all_operators |= other.all_operators;
        if self.all_operators {
            self.operators.clear();
            return;
        }
        let calls: Vec<_> = self.unrestricted_calls().chain(other.unrestricted_calls()).collect();
        for (name, listing) in &other.operators {
            self.list(name.clone(), listing);
        }
        for (call, types) in calls {
            self.allow_call(call, types.as_ref());
        }
    }

    /// Marks the config as incomplete, for this reason.
    pub(crate) fn mark(&mut self, reason: &str, details: Vec<String>) {
        self.marks.insert([format!("{INCOMPLETE}: {reason}")].into_iter().chain(details).collect());
    }

    /// Marks the config as lacking these files, each given with its error, if there are any.
    pub(crate) fn mark_unreadable<'m>(&mut self, files: impl Iterator<Item = (&'m str, &'m str)>) {
        let files: Vec<_> = files.map(|(path, error)| format!("- {path}: {error}")).collect();
        if !files.is_empty() {
            self.mark(&format!("{} could not be read:", counted(files.len(), "model")), files);
        }
    }

    /// The lines of the comments that mark it as incomplete.
    pub(crate) fn marks(&self) -> impl Iterator<Item = &String> {
        self.marks.iter().flatten()
    }

    pub(crate) fn without_type_lists(mut self) -> Self {
        self.operators.values_mut().for_each(|listing| listing.types = TypeFilter::default());
        self
    }

    pub(crate) fn global_types(&self) -> Option<&BTreeSet<String>> {
        self.global_types.as_ref()
    }

    pub(crate) fn restricts_types(&self) -> bool {
        self.global_types.is_some() || self.operators.values().any(|listing| !listing.types.is_unrestricted())
    }

    /// The operator's type list, if it is listed with one.
    pub(crate) fn types_of(&self, domain: &str, operator: &str) -> Option<&TypeFilter> {
        let types = &self.listing(domain, operator)?.types;
        (!types.is_unrestricted()).then_some(types)
    }

    /// The normal form, with one comment for each line of `header` after its marks.
    pub(crate) fn render(&self, header: &[String]) -> String {
        let mut text = String::new();
        for line in self.marks().chain(header) {
            text.push_str("# ");
            push_ascii(&mut text, line);
            text.push('\n');
        }
        text + &fmt::from_fn(|f| self.write_entries(f)).to_string()
    }

    fn write_entries(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.all_operators {
            writeln!(f, "{ALL_OPERATORS_DIRECTIVE}")?;
        }
        if let Some(types) = &self.global_types {
            let names: Vec<&str> = types.iter().map(String::as_str).collect();
            writeln!(f, "{GLOBAL_TYPES_DIRECTIVE};{}", names.join(","))?;
        }
        let mut lines = BTreeMap::<(&str, u32), String>::new();
        for ((domain, operator), listing) in &self.operators {
            for &opset in &listing.opsets {
                let line = lines.entry((domain, opset)).or_default();
                if !line.is_empty() {
                    line.push(',');
                }
                line.push_str(operator);
                if !listing.types.is_unrestricted() {
                    write!(line, "{}", listing.types)?;
                }
            }
        }
        lines.iter().try_for_each(|((domain, opset), line)| writeln!(f, "{domain};{opset};{line}"))
    }

    pub(super) fn listing(&self, domain: &str, operator: &str) -> Option<&Listing> {
        self.operators.get(&(domain.to_owned(), operator.to_owned()))
    }

    /// Adds one more mention of an operator.
    pub(super) fn list(&mut self, name: (String, String), mention: &Listing) {
        self.operators
            .entry(name)
            .and_modify(|listing| {
                listing.opsets.extend(&mention.opsets);
                listing.types.allow(&mention.types);
            })
            .or_insert_with(|| mention.clone());
    }

    /// Widens the callee's type list, if it has one, by these types. `None` stands for any type.
    pub(super) fn allow_call(&mut self, call: &Call, types: Option<&BTreeSet<String>>) {
        if let Some(listing) = self.operators.get_mut(&key(call.callee)) {
            listing.types.widen(call.slot, types);
        }
    }

    /// The calls that listed operators make to unlisted ones, with the types that they may hand on as far as the
    /// config tells. No list trims that code in this config's build, so its models may rely on it.
    pub(super) fn unrestricted_calls(&self) -> impl Iterator<Item = (&'static Call, Option<BTreeSet<String>>)> {
        Call::all().filter(|call| !self.operators.contains_key(&key(call.callee))).filter_map(|call| {
            let caller = self.operators.get(&key(call.caller))?;
            Some((call, call.types_under(&caller.types)))
        })
    }
}

/// How a config names an operator.
fn key(op: Op) -> (String, String) {
    (op.domain().map_or("", |domain| domain.name()).to_owned(), op.name().to_owned())
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&[]))
    }
}

/// A line break in a model's path would end the comment, and the runtime decodes the file in the
/// build machine's locale, so only printable ASCII is safe.
fn push_ascii(text: &mut String, line: &str) {
    for c in line.chars() {
        if c == ' ' || c.is_ascii_graphic() {
            text.push(c);
        } else {
            text.extend(c.escape_default());
        }
    }
}
