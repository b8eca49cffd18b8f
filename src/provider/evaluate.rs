//! Deciding a condition for one node.

use std::fmt;

use super::clause::{Clause, Measure, Operands, Property, Side, Test};
use super::condition::Condition;
use super::marks::Marks;
use super::operands::{Operand, State};
use super::site::{RESIZE_REDESIGN, Site};
use crate::catalog::Op;
use crate::infer;
use crate::ir::{AttrValue, Dim, ElemType, Name, Role, Type, ValueId};

/// The defaults of the attributes that conditions test, where leaving one out could be taken to mean something else.
const DEFAULTS: [(Op, &str, AttrValue); 15] = [
    (Op::Conv, "group", AttrValue::Int(1)),
    (Op::ConvTranspose, "auto_pad", AttrValue::String(b"NOTSET")),
    (Op::DepthToSpace, "mode", AttrValue::String(b"DCR")),
    (Op::Gemm, "alpha", AttrValue::Float(1.0)),
    (Op::Gemm, "beta", AttrValue::Float(1.0)),
    (Op::Gemm, "transB", AttrValue::Int(0)),
    (Op::GridSample, "align_corners", AttrValue::Int(0)),
    (Op::GridSample, "mode", AttrValue::String(b"linear")),
    (Op::GridSample, "padding_mode", AttrValue::String(b"zeros")),
    (Op::LpNormalization, "p", AttrValue::Int(2)),
    (Op::Pad, "mode", AttrValue::String(b"constant")),
    (Op::Resize, "coordinate_transformation_mode", AttrValue::String(b"half_pixel")),
    (Op::Resize, "mode", AttrValue::String(b"nearest")),
    (Op::Resize, "nearest_mode", AttrValue::String(b"round_prefer_floor")),
    (Op::Upsample, "mode", AttrValue::String(b"nearest")),
];

/// The inputs of a QuantizeLinear or DequantizeLinear node.
const SCALE_INPUT: usize = 1;
const ZERO_POINT_INPUT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding<'a> {
    Holds,
    /// It is about something that the node does not have.
    Moot,
    Undecided,
    Fails(Seen<'a>),
}

/// What was found instead. Nodes that differ in this have different causes, so sizes and values are left unsaid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Seen<'a> {
    Nothing,
    Int(i64),
    /// The bits of an `f32`.
    Float(u32),
    Word(&'a [u8]),
    Type(ElemType),
}

impl Seen<'_> {
    /// The same, unless it quotes the model.
    pub(super) fn unborrowed(self) -> Option<Seen<'static>> {
        Some(match self {
            Self::Nothing => Seen::Nothing,
            Self::Int(number) => Seen::Int(number),
            Self::Float(bits) => Seen::Float(bits),
            Self::Word(_) => return None,
            Self::Type(elem) => Seen::Type(elem),
        })
    }
}

impl fmt::Display for Seen<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Nothing => Ok(()),
            Self::Int(number) => number.fmt(f),
            Self::Float(bits) => f32::from_bits(bits).fmt(f),
            Self::Word(word) => Name(word).fmt(f),
            Self::Type(elem) => elem.fmt(f),
        }
    }
}

impl<'a> Finding<'a> {
    #[inline]
    fn of(holds: bool, seen: Seen<'a>) -> Self {
        if holds { Self::Holds } else { Self::Fails(seen) }
    }

    /// The first failure; else undecided if any is; else it holds, if it is about anything.
    #[inline]
    fn all(findings: impl Iterator<Item = Self>) -> Self {
        let (mut is_moot, mut is_undecided) = (true, false);
        for finding in findings {
            match finding {
                Self::Fails(seen) => return Self::Fails(seen),
                Self::Undecided => is_undecided = true,
                Self::Holds => is_moot = false,
                Self::Moot => {}
            }
        }
        match (is_undecided, is_moot) {
            (true, _) => Self::Undecided,
            (_, true) => Self::Moot,
            _ => Self::Holds,
        }
    }
}

impl<'s, 'a> Site<'s, 'a> {
    /// Whether a condition holds or is moot for every node of this one's class, which has these marks.
    #[inline]
    pub(super) fn class_meets(&self, condition: &Condition, marks: &Marks) -> bool {
        !condition.is_in_doubt(marks) || matches!(self.check_class(condition), Some(Finding::Holds | Finding::Moot))
    }

    /// What a condition comes to for every node of this one's class, if that is the same for all.
    pub(super) fn check_class(&self, condition: &Condition) -> Option<Finding<'a>> {
        if condition.guards.is_empty() && condition.clause.goes_by_class() {
            return Some(self.clause(&condition.clause));
        }
        let rules_out = |guard: &Clause| matches!(self.clause(guard), Finding::Moot | Finding::Fails(_));
        if condition.guards.iter().filter(|guard| guard.goes_by_class()).any(rules_out)
            || condition
                .clause
                .operands()
                .is_some_and(|operands| self.each(operands, |_| Finding::Holds) == Finding::Moot)
        {
            return Some(Finding::Moot);
        }
        // What holds anyway needs no guard.
        if !condition.guards.is_empty()
            && condition.clause.goes_by_class()
            && self.clause(&condition.clause) == Finding::Holds
        {
            return Some(Finding::Holds);
        }
        condition.guards.iter().chain([&condition.clause]).all(Clause::goes_by_class).then(|| self.check(condition))
    }

    pub(super) fn check(&self, condition: &Condition) -> Finding<'a> {
        let mut certain = true;
        for guard in &condition.guards {
            match self.clause(guard) {
                Finding::Holds => {}
                Finding::Undecided => certain = false,
                Finding::Moot | Finding::Fails(_) => return Finding::Moot,
            }
        }
        match self.clause(&condition.clause) {
            Finding::Fails(_) if !certain => Finding::Undecided,
            finding => finding,
        }
    }

    /// The first tensor that fails a condition, among those that `counts`, which is given each one's index in `tensors`.
    pub(super) fn culprit(&self, condition: &Condition, counts: &dyn Fn(usize, Operand) -> bool) -> Option<ValueId> {
        let Operands { side, indexes } = condition.clause.operands()?;
        let first = if *side == Side::Output { self.inputs().len() } else { 0 };
        let present = self.side(*side).iter().enumerate().filter_map(|(index, operand)| Some((index, (*operand)?)));
        let mut meant =
            present.filter(|(index, _)| indexes.is_empty() || indexes.iter().any(|&it| usize::from(it) == *index));
        let fails = |operand| matches!(self.operand(&condition.clause, operand), Finding::Fails(_));
        meant.find(|&(index, operand)| fails(operand) && counts(first + index, operand)).map(|found| found.1.value)
    }

    /// What a clause about tensors comes to for one of them.
    #[inline(always)]
    fn operand(&self, clause: &Clause, operand: Operand) -> Finding<'a> {
        match clause {
            Clause::State(_, state) => Finding::of(operand.is(*state), Seen::Nothing),
            Clause::Type(_, types) => {
                operand.elem.map_or(Finding::Undecided, |elem| Finding::of(types.contains(elem), Seen::Type(elem)))
            }
            Clause::Producer(_, ops) => {
                let producer = self.model[operand.value].producer;
                Finding::of(producer.is_some_and(|node| ops.contains(&self.model[node].op)), Seen::Nothing)
            }
            Clause::Operand(_, Property::Rank, test) if operand.is(State::Ranked) => test.int(operand.rank.into()),
            Clause::Operand(_, property, test) => self.property(operand, *property, test).unwrap_or(Finding::Undecided),
            _ => Finding::Moot,
        }
    }

    fn clause(&self, clause: &Clause) -> Finding<'a> {
        match clause {
            Clause::State(operands, state @ (State::Present | State::Absent | State::Named)) => {
                let slots = self.side(operands.side);
                let as_wanted = |index: usize| match state {
                    State::Named => slots.get(index).is_none_or(Option::is_some),
                    _ => slots.get(index).is_some_and(Option::is_some) == (*state == State::Present),
                };
                let holds = match operands.indexes.as_slice() {
                    [] => (0..slots.len()).all(as_wanted),
                    indexes => indexes.iter().all(|&index| as_wanted(index.into())),
                };
                Finding::of(holds, Seen::Nothing)
            }
            Clause::State(operands, _)
            | Clause::Type(operands, _)
            | Clause::Producer(operands, _)
            | Clause::Operand(operands, ..) => self.each(operands, |operand| self.operand(clause, operand)),
            Clause::Node(measure, test) => test.int(self.measure(*measure) as i64),
            Clause::Attribute(name, test) => self.attribute(name).map_or(Finding::Moot, |value| test.attribute(value)),
            Clause::HasAttribute(name, wanted) => Finding::of(self.node.attr(name).is_some() == *wanted, Seen::Nothing),
            Clause::Quantised(wanted) => Finding::of(self.quantised == *wanted, Seen::Nothing),
            Clause::Passes(predicate, wanted) => {
                (predicate.test)(self).map_or(Finding::Undecided, |holds| Finding::of(holds == *wanted, Seen::Nothing))
            }
        }
    }

    #[inline]
    fn side(&self, side: Side) -> &'s [Option<Operand>] {
        match side {
            Side::Input => self.inputs(),
            Side::Output => self.outputs(),
            Side::Both => self.tensors,
        }
    }

    #[inline]
    fn each(&self, operands: &Operands, check: impl Fn(Operand) -> Finding<'a>) -> Finding<'a> {
        let slots = self.side(operands.side);
        match operands.indexes.as_slice() {
            [] => Finding::all(slots.iter().flatten().copied().map(check)),
            indexes => Finding::all(indexes.iter().filter_map(|&index| *slots.get(usize::from(index))?).map(check)),
        }
    }

    /// `None` where too little is known.
    fn property(&self, operand: Operand, property: Property, test: &Test) -> Option<Finding<'a>> {
        let ty = self.model[operand.value].ty;
        let unsaid = |number: f64, is_float| Finding::of(test.admits(number, is_float), Seen::Nothing);
        let size = |dim: &Dim| dim.known().map_or(Finding::Undecided, |size| unsaid(size as f64, false));
        let values = |value| {
            let is_float = self.model.elem(value)?.is_float();
            Some(Finding::all(self.flat.numbers(value)?.iter().map(|&number| unsaid(number, is_float))))
        };
        let parameter = |input| operand.quantiser.and_then(|quantiser| self.model.input(quantiser, input));
        match property {
            Property::Rank => Some(test.int(ty.rank()? as i64)),
            Property::Elements => Some(unsaid(ty.element_count()? as f64, false)),
            Property::Bytes => Some(unsaid(bytes(ty)?, false)),
            Property::Sizes => Some(Finding::all(ty.shape()?.iter().map(size))),
            Property::Size(axis) => {
                let shape = ty.shape()?;
                Some(infer::position(axis.into(), shape.len()).map_or(Finding::Moot, |axis| size(&shape[axis])))
            }
            Property::Values => values(operand.value),
            Property::Scale => parameter(SCALE_INPUT).map_or(Some(Finding::Moot), values),
            Property::ZeroPoint => parameter(ZERO_POINT_INPUT).map_or(Some(Finding::Moot), values),
        }
    }

    fn measure(&self, measure: Measure) -> usize {
        match measure {
            Measure::Opset => self.node.since() as usize,
            Measure::ModelOpset => self.model.opset() as usize,
            Measure::Inputs => self.inputs().iter().flatten().count(),
            Measure::Outputs => self.outputs().iter().flatten().count(),
            Measure::Rank => {
                let counted = |operand: &&Operand| self.model[operand.value].role != Role::Initializer;
                let ranks = self.inputs().iter().flatten().filter(counted).map(|operand| operand.rank.into());
                let perm = if self.node.op == Op::Transpose { self.node.ints("perm") } else { None };
                ranks.chain(perm.map(<[i64]>::len)).max().unwrap_or(0)
            }
        }
    }

    fn attribute(&self, name: &str) -> Option<AttrValue<'a>> {
        // The first Resize has fewer attributes, and does not behave as their defaults say.
        let first_resize = || self.node.op == Op::Resize && self.node.since() < RESIZE_REDESIGN && name != "mode";
        let default = || DEFAULTS.iter().find(|row| row.0 == self.node.op && row.1 == name).map(|row| row.2);
        self.node.attr(name).or_else(|| default().filter(|_| !first_resize()))
    }
}

/// The size of a tensor, if it is known.
pub(super) fn bytes(ty: Type) -> Option<f64> {
    Some(ty.element_count()? as f64 * ty.elem()?.bits()? as f64 / 8.0)
}

impl Test {
    #[inline]
    fn int(&self, number: i64) -> Finding<'static> {
        Finding::of(self.admits(number as f64, false), Seen::Int(number))
    }

    fn float(&self, number: f32) -> Finding<'static> {
        Finding::of(self.admits(number.into(), true), Seen::Float(number.to_bits()))
    }

    fn word<'a>(&self, word: &'a [u8]) -> Finding<'a> {
        match self {
            Self::In(items) | Self::NotIn(items) => {
                let listed = items.iter().any(|item| item.word.as_bytes() == word);
                Finding::of(listed == matches!(self, Self::In(_)), Seen::Word(word))
            }
            Self::AtMost(_) | Self::AtLeast(_) => Finding::Undecided,
        }
    }

    fn attribute<'a>(&self, value: AttrValue<'a>) -> Finding<'a> {
        match value {
            AttrValue::Int(number) => self.int(number),
            AttrValue::Float(number) => self.float(number),
            AttrValue::String(word) => self.word(word),
            AttrValue::Ints(list) => Finding::all(list.iter().map(|&number| self.int(number))),
            AttrValue::Floats(list) => Finding::all(list.iter().map(|&number| self.float(number))),
            AttrValue::Strings(list) => Finding::all(list.iter().map(|word| self.word(word))),
            _ => Finding::Undecided,
        }
    }
}
