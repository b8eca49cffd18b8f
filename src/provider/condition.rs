//! One condition on a node, read from a line such as `input0.rank <= 4 if @mode in linear`.

use smallvec::SmallVec;

use super::CauseKind;
use super::clause::{Clause, Measure, Operands, Property, Side, Test, clause};
use super::marks::{self, Marks};
use super::operands::State;

/// What a node must meet, wherever all the `guards` hold.
#[derive(Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Condition {
    /// As the profile spells it, with single spaces. It is part of the ids of causes, and shows a repeat.
    pub text: String,
    pub clause: Clause,
    pub guards: Vec<Clause>,
    /// The marks without which the clause holds, and those without which a guard does not.
    doubts: [Marks; 2],
}

impl Condition {
    /// If not, the condition holds for every node of the class that has these marks, or does not apply.
    #[inline]
    pub(super) fn is_in_doubt(&self, class: &Marks) -> bool {
        self.doubts.iter().all(|doubts| doubts.overlap(class))
    }

    pub(super) fn kind(&self) -> CauseKind {
        match self.clause {
            Clause::State(_, State::Ranked | State::Fixed | State::Sized) => CauseKind::DynamicShape,
            Clause::Operand(_, Property::Rank, _) | Clause::Node(Measure::Rank, _) => CauseKind::Rank,
            Clause::Passes(predicate, _) => predicate.kind,
            _ => CauseKind::Other,
        }
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let words: SmallVec<[&str; 16]> = text.split_whitespace().collect();
        let (required, guards) = match words.iter().position(|&word| word == "if") {
            Some(at) => (&words[..at], Some(words[at + 1..].split(|&word| word == "and"))),
            None => (&words[..], None),
        };
        let guards: Vec<_> = guards.into_iter().flatten().map(clause).collect::<Result<_, _>>()?;
        let follows = |clause: &Clause| matches!(clause, Clause::State(_, State::Taken));
        let clause = clause(required)?;
        if guards.iter().any(follows) || (follows(&clause) && required[0] != "input0") {
            return Err("`taken` can only be used as `input0 is taken`, before any `if`".to_owned());
        }
        if matches!(clause, Clause::Passes(_, false)) {
            return Err("`fails` can only be used after `if`".to_owned());
        }
        let doubts = [marks_for(&clause, false), guards.iter().find_map(|guard| marks_for(guard, true))];
        let doubts = doubts.map(|doubts| doubts.unwrap_or(Marks::in_word(marks::NODE, marks::ANY)));
        Ok(Self { text: words.join(" "), clause, guards, doubts })
    }
}

/// A class with none of these marks has no node for which the clause comes out as `outcome` or is undecided.
fn marks_for(clause: &Clause, outcome: bool) -> Option<Marks> {
    let on_scale = |scale: marks::Scale, test: &Test| scale.bits_where(&|it| test.admits(it.into(), false) == outcome);
    Some(match clause {
        Clause::State(_, State::Present | State::Absent | State::Named | State::Taken) => return None,
        Clause::State(operands, state) if !outcome => on_operands(operands, 1 << *state as u16),
        Clause::Type(operands, types) => {
            on_operands(operands, marks::TYPES.bits_where(&|it| it == 0 || (types.0 >> it & 1 == 1) == outcome))
        }
        Clause::Operand(operands, Property::Rank, test) => on_operands(operands, on_scale(marks::RANKS, test)),
        Clause::Operand(_, Property::Bytes, Test::AtMost(bound)) if !outcome => {
            let too_large = u64::MAX << ((*bound as u64).max(1).ilog2() + 1).min(u64::BITS - 1);
            Marks::in_word(marks::BYTES, too_large | marks::UNKNOWN_BYTES)
        }
        Clause::Node(Measure::Opset, test) => Marks::in_word(marks::NODE, on_scale(marks::OPSETS, test)),
        Clause::Node(Measure::ModelOpset, test) => Marks::in_word(marks::NODE, on_scale(marks::MODEL_OPSETS, test)),
        Clause::Quantised(wanted) => {
            Marks::in_word(marks::NODE, if *wanted == outcome { marks::QUANTISED } else { marks::FLOAT })
        }
        _ => return None,
    })
}

fn on_operands(Operands { side, indexes }: &Operands, bits: u64) -> Marks {
    let has_input =
        |word| indexes.is_empty() || indexes.iter().any(|&index| usize::from(index).min(marks::OTHER_INPUTS) == word);
    let is_meant = |word| match word {
        ..marks::OUTPUTS => *side != Side::Output && has_input(word),
        _ => *side != Side::Input && word == marks::OUTPUTS,
    };
    Marks(std::array::from_fn(|word| if is_meant(word) { bits } else { 0 }))
}
