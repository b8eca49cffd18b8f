//! Conditions in words: what one demands, and why a node fails it.

use super::condition::{Clause, Condition, Measure, Operands, Property, Side, State, Test};
use super::evaluate::Seen;

/// Why a node fails: `mode is reflect; only constant is supported`.
pub(super) fn failure(condition: &Condition, seen: Seen) -> String {
    let (subject, allowed) = sides(&condition.clause);
    let compared = |test: Option<&Test>| match (seen, test) {
        (Seen::Nothing, Some(Test::AtMost(bound))) => format!("{subject} is above {bound}"),
        (Seen::Nothing, Some(Test::AtLeast(bound))) => format!("{subject} is below {bound}"),
        (Seen::Nothing, Some(Test::NotIn(_))) => format!("{subject} must be {allowed}"),
        (Seen::Nothing, _) => format!("{subject} is not {allowed}"),
        (_, Some(Test::NotIn(_))) => format!("{subject} is {seen}, which is not supported"),
        (_, Some(Test::AtMost(_) | Test::AtLeast(_))) => format!("{subject} is {seen}; {allowed} is supported"),
        _ => format!("{subject} is {seen}; only {allowed} is supported"),
    };
    let fault = match &condition.clause {
        Clause::State(_, state) => format!("{subject} {}", state.phrases().1),
        Clause::NoAttribute(_) => format!("{subject} {}", State::Absent.phrases().1),
        Clause::Quantised(wanted) => format!("the {} form is not supported", form(!wanted)),
        Clause::Passes(predicate) => predicate.failure.to_owned(),
        Clause::Operand(_, _, test) | Clause::Node(_, test) | Clause::Attribute(_, test) => compared(Some(test)),
        Clause::Type(..) | Clause::Producer(..) => compared(None),
    };
    fault + &circumstances(condition)
}

/// What a condition demands: `mode must be constant`.
pub(super) fn demand(condition: &Condition) -> String {
    statement(&condition.clause, "must be") + &circumstances(condition)
}

fn circumstances(condition: &Condition) -> String {
    // Being unquantised is the usual case, and not worth a mention.
    let notable = condition.guards.iter().filter(|guard| !matches!(guard, Clause::Quantised(false)));
    let guards: Vec<_> = notable.map(|guard| statement(guard, "is")).collect();
    if guards.is_empty() { String::new() } else { format!(" when {}", guards.join(" and ")) }
}

fn statement(clause: &Clause, verb: &str) -> String {
    let (subject, allowed) = sides(clause);
    format!("{subject} {verb} {allowed}")
}

fn form(quantised: bool) -> &'static str {
    if quantised { "quantised" } else { "unquantised" }
}

/// What a clause is about, and what it allows.
fn sides(clause: &Clause) -> (String, String) {
    match clause {
        Clause::Type(operands, types) => (operands.name(), alternatives(types.iter().map(|elem| elem.name()))),
        Clause::Producer(operands, ops) => {
            (format!("the producer of {}", operands.name()), alternatives(ops.iter().map(|op| op.name())))
        }
        Clause::Operand(operands, property, test) => {
            (format!("{} of {}", property.name(), operands.name()), test.name())
        }
        Clause::Node(measure, test) => (measure.name().to_owned(), test.name()),
        Clause::Attribute(name, test) => (name.clone(), test.name()),
        Clause::State(operands, state) => (operands.name(), state.phrases().0.to_owned()),
        Clause::NoAttribute(name) => (name.clone(), State::Absent.phrases().0.to_owned()),
        Clause::Quantised(wanted) => ("the node".to_owned(), form(*wanted).to_owned()),
        Clause::Passes(predicate) => (predicate.subject.to_owned(), predicate.demand.to_owned()),
    }
}

/// `a, b or c`.
pub(super) fn alternatives<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let words: Vec<_> = words.into_iter().collect();
    let words: Vec<_> = words.iter().map(AsRef::as_ref).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => words.concat(),
    }
}

impl Operands {
    fn name(&self) -> String {
        let side = match self.side {
            Side::Input => "input",
            Side::Output => "output",
            Side::Both => "input or output",
        };
        match self.indexes.is_empty() {
            true => format!("an {side}"),
            false => format!("{side} {}", alternatives(self.indexes.iter().map(u8::to_string))),
        }
    }
}

impl State {
    /// What follows "is" where it holds, and what is said of an operand where it does not.
    fn phrases(self) -> (&'static str, &'static str) {
        match self {
            Self::Present => ("given", "is not given"),
            Self::Absent => ("left out", "is given, which is not supported"),
            Self::Constant => ("constant", "is not constant"),
            Self::Variable => ("not constant", "is constant, which is not supported"),
            Self::Computed => ("computed by a node", "is not computed by a node"),
            Self::Taken => ("computed on the provider", "is not computed on the provider"),
            Self::Internal => ("inside the graph", "is an output of the graph"),
            Self::Ranked => ("of known rank", "has an unknown rank"),
            Self::Fixed | Self::Sized => ("of fixed shape", "has a dynamic shape"),
            Self::Nonempty => ("free of sizes of 0", "has a size of 0"),
            Self::PerTensor => ("quantised with one constant scale", "is not quantised with one constant scale"),
        }
    }
}

impl Property {
    fn name(self) -> String {
        match self {
            Self::Rank => "the rank".into(),
            Self::Elements => "the number of elements".into(),
            Self::Sizes => "a size".into(),
            Self::Size(axis) => format!("size {axis}"),
            Self::Values => "a value".into(),
            Self::Scale => "the scale".into(),
            Self::ZeroPoint => "the zero point".into(),
        }
    }
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Opset => "the operator's version",
            Self::Inputs => "the number of inputs",
            Self::Outputs => "the number of outputs",
            Self::Rank => "the rank of an input",
        }
    }
}

impl Test {
    fn name(&self) -> String {
        match self {
            Self::AtMost(bound) => format!("at most {bound}"),
            Self::AtLeast(bound) => format!("at least {bound}"),
            Self::In(items) => alternatives(items.iter().map(|item| &item.word)),
            Self::NotIn(items) => format!("other than {}", alternatives(items.iter().map(|item| &item.word))),
        }
    }
}
