//! The vocabulary of profiles: one statement about a node, read from words such as `input0.rank <= 4`.
//!
//! `docs/profiles.md` is the reference. [`super::evaluate`] decides a condition, and [`super::wording`] explains it.

use smallvec::SmallVec;

use super::operands::State;
use super::operator_name::OperatorName;
use super::predicates::{PREDICATES, Predicate};
use crate::catalog::{ElemSet, ElemType, Op};
use crate::text;

#[derive(Debug)]
pub(super) enum Clause {
    State(Operands, State),
    Type(Operands, ElemSet),
    Producer(Operands, Vec<Op>),
    Operand(Operands, Property, Test),
    Node(Measure, Test),
    Attribute(String, Test),
    /// Whether the node has, or lacks, an attribute.
    HasAttribute(String, bool),
    /// Whether the node is, or is not, the middle of a unit with DequantizeLinear and QuantizeLinear.
    Quantised(bool),
    /// Whether a predicate holds. Only a guard may ask that it does not.
    Passes(&'static Predicate, bool),
}

/// Some of a node's inputs and outputs. A clause is about each of them that is present.
#[derive(Debug)]
pub(super) struct Operands {
    pub side: Side,
    /// Empty for all.
    pub indexes: SmallVec<[u8; 8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Output,
    Both,
}

const STATES: [(&str, State); 16] = [
    ("present", State::Present),
    ("absent", State::Absent),
    ("named", State::Named),
    ("constant", State::Constant),
    ("stored", State::Stored),
    ("in-file", State::InFile),
    ("variable", State::Variable),
    ("computed", State::Computed),
    ("taken", State::Taken),
    ("internal", State::Internal),
    ("ranked", State::Ranked),
    ("fixed", State::Fixed),
    ("sized", State::Sized),
    ("nonempty", State::Nonempty),
    ("per-tensor", State::PerTensor),
    ("steady", State::Steady),
];

/// A number, or a list of numbers, about an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Property {
    Rank,
    Elements,
    Bytes,
    Sizes,
    Size(i8),
    Values,
    Scale,
    ZeroPoint,
}

const PROPERTIES: [(&str, Property); 7] = [
    ("rank", Property::Rank),
    ("elements", Property::Elements),
    ("bytes", Property::Bytes),
    ("sizes", Property::Sizes),
    ("values", Property::Values),
    ("scale", Property::Scale),
    ("zero-point", Property::ZeroPoint),
];

/// A number about the node itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    Opset,
    /// The version of `ai.onnx` that the model imports.
    ModelOpset,
    Inputs,
    Outputs,
    /// As the usability checker measures it: over inputs that are not initializers, and a Transpose's `perm`.
    Rank,
}

const MEASURES: [(&str, Measure); 5] = [
    ("opset", Measure::Opset),
    ("model-opset", Measure::ModelOpset),
    ("inputs.count", Measure::Inputs),
    ("outputs.count", Measure::Outputs),
    ("rank", Measure::Rank),
];

#[derive(Debug)]
pub(super) enum Test {
    AtMost(f64),
    AtLeast(f64),
    In(Vec<Item>),
    NotIn(Vec<Item>),
}

#[derive(Debug)]
pub(super) struct Item {
    pub word: String,
    pub number: Option<f64>,
}

impl Test {
    /// Models store most floats as `f32`, which 0.2 in a profile would never equal unless it were rounded too.
    #[inline]
    pub(super) fn admits(&self, number: f64, is_float: bool) -> bool {
        let equal = |listed: f64| listed == number || (is_float && f64::from(listed as f32) == number);
        match self {
            Self::AtMost(bound) => number <= *bound || equal(*bound),
            Self::AtLeast(bound) => number >= *bound || equal(*bound),
            Self::In(items) => items.iter().any(|item| item.number.is_some_and(equal)),
            Self::NotIn(items) => !items.iter().any(|item| item.number.is_some_and(equal)),
        }
    }
}

impl Clause {
    /// The tensors that it is about, if it tests each by itself.
    pub(super) fn operands(&self) -> Option<&Operands> {
        match self {
            Self::State(_, State::Present | State::Absent | State::Named) => None,
            Self::State(operands, _)
            | Self::Type(operands, _)
            | Self::Producer(operands, _)
            | Self::Operand(operands, ..) => Some(operands),
            _ => None,
        }
    }

    /// Whether it comes out the same for all nodes of a class; see [`super::operands::Class`].
    pub(super) fn goes_by_class(&self) -> bool {
        match self {
            Self::State(_, state) => *state != State::Taken,
            Self::Operand(_, property, _) => *property == Property::Rank,
            Self::Node(measure, _) => *measure != Measure::Rank,
            Self::Type(..) | Self::Quantised(_) | Self::Attribute(..) | Self::HasAttribute(..) => true,
            Self::Producer(..) | Self::Passes(..) => false,
        }
    }
}

pub(super) fn clause(words: &[&str]) -> Result<Clause, String> {
    Ok(match words {
        [verb @ ("passes" | "fails"), name] => {
            Clause::Passes(choose("predicate", name, PREDICATES.iter().map(|row| (row.name, row)))?, *verb == "passes")
        }
        ["node", "is", form] => Clause::Quantised(choose("form", form, [("quantised", true), ("float", false)])?),
        [subject, "is", state @ ("present" | "absent")] if subject.starts_with('@') => {
            Clause::HasAttribute(subject[1..].to_owned(), *state == "present")
        }
        [subject, "is" | "are", state] if !subject.contains(['.', '@']) => {
            Clause::State(operands(subject)?, choose("state", state, STATES)?)
        }
        [subject, comparison @ ..] if !comparison.is_empty() => compare(subject, test(comparison)?)?,
        _ => return Err("expected a condition such as `input0.rank <= 4` or `input1 is constant`".to_owned()),
    })
}

fn compare(subject: &str, test: Test) -> Result<Clause, String> {
    if let Some(name) = subject.strip_prefix('@').filter(|name| !name.is_empty()) {
        return Ok(Clause::Attribute(name.to_owned(), test));
    }
    let Some((tensors, property)) = subject.split_once('.').filter(|_| !subject.ends_with(".count")) else {
        let measure = choose("subject", subject, MEASURES).map_err(|error| error + "; an attribute is `@name`")?;
        return Ok(Clause::Node(measure, numeric(test)?));
    };
    let tensors = operands(tensors)?;
    let axis = || property.strip_prefix("size[")?.strip_suffix(']')?.parse().ok();
    Ok(match (property, test) {
        ("type", Test::In(items)) => Clause::Type(tensors, elem_types(&items)?),
        ("producer", Test::In(items)) => {
            Clause::Producer(tensors, items.into_iter().map(op).collect::<Result<_, _>>()?)
        }
        ("type" | "producer", _) => return Err(format!("follow `{subject}` with `in` and a list")),
        (_, test) => {
            let others = |error| error + ", type, producer, size[AXIS]";
            let named = || choose("property", property, PROPERTIES).map_err(others);
            Clause::Operand(tensors, axis().map(Property::Size).map_or_else(named, Ok)?, numeric(test)?)
        }
    })
}

fn operands(word: &str) -> Result<Operands, String> {
    let all = |side| Some(Operands { side, indexes: SmallVec::new() });
    let some = |prefix, side| {
        let indexes = word.strip_prefix(prefix)?.split(',').map(|index| index.parse().ok()).collect::<Option<_>>()?;
        Some(Operands { side, indexes })
    };
    let found = match word {
        "inputs" => all(Side::Input),
        "outputs" => all(Side::Output),
        "tensors" => all(Side::Both),
        _ => some("input", Side::Input).or_else(|| some("output", Side::Output)),
    };
    found.ok_or_else(|| format!("`{word}` names no tensor; use input0, input1,2, output0, inputs, outputs or tensors"))
}

fn test(words: &[&str]) -> Result<Test, String> {
    let bound = |word: &str| number(word).ok_or_else(|| format!("`{word}` is not a number"));
    let items = |words: &[&str]| {
        if let Some(joiner) = words.iter().find(|word| matches!(**word, "and" | "or")) {
            return Err(format!("`{joiner}` cannot be part of a list; write values with spaces between them"));
        }
        let words = words.iter().flat_map(|word| word.split(',')).filter(|word| !word.is_empty());
        Ok(words.map(|word| Item { word: word.to_owned(), number: number(word) }).collect())
    };
    match words {
        ["<=", word] => bound(word).map(Test::AtMost),
        [">=", word] => bound(word).map(Test::AtLeast),
        ["in", list @ ..] if !list.is_empty() => items(list).map(Test::In),
        ["not", "in", list @ ..] if !list.is_empty() => items(list).map(Test::NotIn),
        _ => Err(format!("`{}` is no comparison; use `<= N`, `>= N`, `in A B` or `not in A B`", words.join(" "))),
    }
}

fn number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|number: &f64| number.is_finite())
}

fn numeric(test: Test) -> Result<Test, String> {
    if let Test::In(items) | Test::NotIn(items) = &test
        && let Some(item) = items.iter().find(|item| item.number.is_none())
    {
        return Err(format!("`{}` is not a number", item.word));
    }
    Ok(test)
}

fn elem_types(items: &[Item]) -> Result<ElemSet, String> {
    items.iter().map(|item| choose("type", &item.word, ElemType::ALL.iter().map(|&elem| (elem.name(), elem)))).collect()
}

fn op(item: Item) -> Result<Op, String> {
    match OperatorName::try_from(item.word)? {
        OperatorName::Known(op) => Ok(op),
        OperatorName::Custom(name) => Err(format!("`{name}` is a custom operator, which `producer` cannot test")),
    }
}

/// Looks a word up among those that may stand in its place.
fn choose<T>(what: &str, word: &str, known: impl IntoIterator<Item = (&'static str, T)> + Clone) -> Result<T, String> {
    known.clone().into_iter().find(|row| row.0 == word).map(|row| row.1).ok_or_else(|| {
        let names: Vec<_> = known.into_iter().map(|row| row.0).collect();
        let guess = text::suggestions(word, &names).first().map(|name| format!(" (did you mean `{name}`?)"));
        format!("`{word}` is no {what}{}; choose from {}", guess.unwrap_or_default(), names.join(", "))
    })
}
