//! Conditions in words: what one demands, and why a node fails it.

use super::clause::{Clause, Measure, Operands, Property, Side, Test};
use super::condition::Condition;
use super::evaluate::Seen;
use super::operands::State;

/// Why a node fails: `mode is reflect; only constant is supported`.
pub(super) fn failure(condition: &Condition, seen: Seen) -> String {
    if let Clause::State(Operands { side, indexes }, state) = &condition.clause
        && let [first, others @ ..] = indexes.as_slice()
        && !others.is_empty()
    {
        // Which of them is at fault is not told, so the sentence says what all must meet.
        let (side, plural) = (side.name(), if others.len() > 1 { "s" } else { "" });
        let others = list(others.iter().map(u8::to_string), " and ");
        let (state, when) = (state.phrases().0, circumstances(condition, ""));
        return format!("{side} {first} must be {state}, as must {side}{plural} {others}{when}");
    }
    let (subject, allowed) = sides(&condition.clause, Operands::any);
    let compared = |test: Option<&Test>| match (seen, test) {
        (Seen::Nothing, Some(Test::AtMost(bound))) => format!("{subject} is above {bound}"),
        (Seen::Nothing, Some(Test::AtLeast(bound))) => format!("{subject} is below {bound}"),
        (Seen::Nothing, Some(Test::NotIn(_))) => format!("{subject} must be {allowed}"),
        (Seen::Nothing, _) => format!("{subject} is not {allowed}"),
        (_, Some(Test::NotIn(_))) => format!("{subject} is {seen}, which is not supported"),
        (_, Some(Test::AtMost(_) | Test::AtLeast(_))) => format!("{subject} is {seen}; {allowed} is supported"),
        _ => format!("{subject} is {seen}; only {allowed} is supported"),
    };
    let when = circumstances(condition, &subject);
    let fault = match &condition.clause {
        Clause::State(_, State::Present | State::Constant | State::Computed | State::Taken | State::PerTensor)
            if !when.is_empty() =>
        {
            format!("{subject} is not {allowed}, but must be")
        }
        Clause::State(_, state) => format!("{subject} {}", state.phrases().1),
        Clause::HasAttribute(_, wanted) => format!("{subject} {}", presence(*wanted).phrases().1),
        Clause::Quantised(wanted) => format!("the {} form is not supported", form(!wanted)),
        Clause::Passes(predicate, _) => predicate.failure.to_owned(),
        Clause::Operand(_, _, test) | Clause::Node(_, test) | Clause::Attribute(_, test) => compared(Some(test)),
        Clause::Type(..) | Clause::Producer(..) => compared(None),
    };
    fault + &when
}

/// What a condition demands: `mode must be constant`.
pub(super) fn demand(condition: &Condition) -> String {
    let (subject, allowed) = sides(&condition.clause, Operands::each);
    format!("{subject} must be {allowed}{}", circumstances(condition, &subject))
}

/// What holds of a node that meets a condition, to follow "change the node so that": `mode is constant`.
pub(super) fn goal(condition: &Condition) -> String {
    let (subject, allowed) = sides(&condition.clause, Operands::each);
    let when = circumstances(condition, &subject);
    match condition.clause {
        Clause::Passes(predicate, _) => format!("{subject} {} {allowed}{when}", predicate.verb),
        _ => format!("{subject} is {allowed}{when}"),
    }
}

/// ` when mode is linear`, to follow a statement about `subject`.
fn circumstances(condition: &Condition, subject: &str) -> String {
    let mut text = String::new();
    // Being unquantised, or no part of some pattern, is the usual case and not worth a mention.
    for guard in
        condition.guards.iter().filter(|guard| !matches!(guard, Clause::Quantised(false) | Clause::Passes(_, false)))
    {
        let (about, allowed) = sides(guard, Operands::each);
        let (joiner, about) = match text.is_empty() {
            true => (" when ", if about == subject { "it" } else { &about }),
            false => (" and ", &*about),
        };
        text.extend([joiner, about, " is ", &allowed]);
    }
    text
}

fn presence(wanted: bool) -> State {
    if wanted { State::Present } else { State::Absent }
}

fn form(quantised: bool) -> &'static str {
    if quantised { "quantised" } else { "unquantised" }
}

/// What a clause is about, and what it allows. `name` says how to speak of several operands.
fn sides(clause: &Clause, name: fn(&Operands) -> String) -> (String, String) {
    match clause {
        Clause::Type(operands, types) => (name(operands), alternatives(types.iter().map(|elem| elem.name()))),
        Clause::Producer(operands, ops) => {
            (format!("the producer of {}", name(operands)), alternatives(ops.iter().map(|op| op.name())))
        }
        Clause::Operand(operands, property, test) => {
            (format!("{} of {}", property.name(), name(operands)), test.name())
        }
        Clause::Node(measure, test) => (measure.name().to_owned(), test.name()),
        Clause::Attribute(name, test) => (name.clone(), test.name()),
        Clause::State(operands, state) => (name(operands), state.phrases().0.to_owned()),
        Clause::HasAttribute(name, wanted) => (name.clone(), presence(*wanted).phrases().0.to_owned()),
        Clause::Quantised(wanted) => ("the node".to_owned(), form(*wanted).to_owned()),
        Clause::Passes(predicate, wanted) => {
            (predicate.subject.to_owned(), [if *wanted { "" } else { "not " }, predicate.demand].concat())
        }
    }
}

/// `a, b or c`.
pub(super) fn alternatives<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    list(words, " or ")
}

/// The words with commas between them, and `joiner` before the last.
pub(super) fn list<S: AsRef<str>>(words: impl IntoIterator<Item = S>, joiner: &str) -> String {
    let (mut text, mut words) = (String::new(), words.into_iter().peekable());
    while let Some(word) = words.next() {
        if !text.is_empty() {
            text.push_str(if words.peek().is_some() { ", " } else { joiner });
        }
        text.push_str(word.as_ref());
    }
    text
}

impl Operands {
    /// `input 1 or 2`, for a fault that one of them has.
    fn any(&self) -> String {
        match self.indexes.as_slice() {
            [] => format!("an {}", self.side.name()),
            indexes => format!("{} {}", self.side.name(), alternatives(indexes.iter().map(u8::to_string))),
        }
    }

    /// `each of inputs 1 and 2`, for what all of them must meet.
    fn each(&self) -> String {
        match self.indexes.as_slice() {
            [] => format!("every {}", self.side.name()),
            [index] => format!("{} {index}", self.side.name()),
            indexes => format!("each of {}s {}", self.side.name(), list(indexes.iter().map(u8::to_string), " and ")),
        }
    }
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Output => "output",
            Self::Both => "input or output",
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
            Self::Named => ("given, or not listed at all", "is listed with a blank name"),
            Self::Stored => ("an initializer", "is not an initializer"),
            Self::InFile => ("stored in the model's own file", "is stored in a side file"),
            Self::Variable => ("not constant", "is constant, which is not supported"),
            Self::Computed => ("computed by a node", "is not computed by a node"),
            Self::Taken => ("computed on the provider", "is not computed on the provider"),
            Self::Internal => ("inside the graph", "is an output of the graph"),
            Self::Ranked => ("of known rank", "has an unknown rank"),
            Self::Fixed | Self::Sized => ("of fixed shape", "has a dynamic shape"),
            Self::Nonempty => ("free of sizes of 0", "has a size of 0"),
            Self::Steady => ("of a size that the data does not change", "has a size that depends on the data"),
            Self::PerTensor => ("quantised with one constant scale", "is not quantised with one constant scale"),
        }
    }
}

impl Property {
    fn name(self) -> String {
        match self {
            Self::Rank => "the rank".into(),
            Self::Elements => "the number of elements".into(),
            Self::Bytes => "the number of bytes".into(),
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
            Self::ModelOpset => "the model's opset",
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
