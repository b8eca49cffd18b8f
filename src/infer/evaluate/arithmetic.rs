//! Operators that compute new elements.

use super::{Evaluation, Number};
use crate::catalog::Op;
use crate::infer::shape::position;
use crate::ir::Data;

impl<'a> Evaluation<'_, 'a> {
    pub(super) fn elementwise(&self) -> Option<Data<'a>> {
        let op = self.node.op;
        if let Some(function) = Number::unary(op) {
            let input = self.operand(0)?;
            return self.collect(|index| function(input.at(index)));
        }
        // The oldest versions align the second input at an axis of their choice.
        let operands = (Number::combines(op) && self.node.int("axis").is_none()).then(|| self.operands())??;
        let truncates = op == Op::Mod && self.node.flag("fmod");
        let combine =
            |left: Number, right| if truncates { left.truncated_remainder(right) } else { left.combine(op, right) };
        self.collect(|index| {
            let elements = operands.iter().map(|operand| operand.spread(&self.extents, index));
            elements.reduce(combine).unwrap_or(Number::UNKNOWN)
        })
    }

    pub(super) fn select(&self) -> Option<Data<'a>> {
        let operands = [self.operand(0)?, self.operand(1)?, self.operand(2)?];
        self.collect(|index| {
            let [condition, then, otherwise] = operands.each_ref().map(|operand| operand.spread(&self.extents, index));
            match condition.truth() {
                Some(true) => then,
                Some(false) => otherwise,
                None if then == otherwise => then,
                None => Number::UNKNOWN,
            }
        })
    }

    pub(super) fn clip(&self) -> Option<Data<'a>> {
        let bound = |attr, input| match self.model.input(self.id, input) {
            Some(_) => Some(self.operand(input).map_or(Number::UNKNOWN, |bound| bound.at(0))),
            None => self.node.float(attr).map(|bound| Number::Float(bound.into())),
        };
        let (input, limits) = (self.operand(0)?, [(Op::Max, bound("min", 1)), (Op::Min, bound("max", 2))]);
        self.collect(|index| {
            let limit = |element: Number, &(op, bound): &(Op, Option<Number>)| {
                bound.map_or(element, |bound| element.combine(op, bound))
            };
            limits.iter().fold(input.at(index), limit)
        })
    }

    pub(super) fn fill(&self) -> Option<Data<'a>> {
        let element = match self.node.tensor("value") {
            None => Number::of(0),
            Some(value) if self.elem.is_float() => Number::Float(*value.floats(self.model.arena)?.first()?),
            Some(value) => Number::Int(*value.int_elements(self.model.arena)?.first()?),
        };
        self.collect(|_| element)
    }

    /// The kernel adds the step again and again, rounding each time.
    pub(super) fn range(&self) -> Option<Data<'a>> {
        let (mut next, step) = (self.operand(0)?.at(0), self.operand(2)?.at(0));
        self.collect(|_| {
            let following = self.in_own_type(next.combine(Op::Add, step));
            std::mem::replace(&mut next, following)
        })
    }

    /// Only the plain form, along the one axis of a list.
    pub(super) fn running_sum(&self) -> Option<Data<'a>> {
        let is_plain = self.extents.len() == 1 && !self.node.flag("exclusive") && !self.node.flag("reverse");
        let (input, mut sum) = (self.operand(0).filter(|_| is_plain)?, Number::of(0));
        self.collect(|index| {
            sum = self.in_own_type(sum.combine(Op::Add, input.at(index)));
            sum
        })
    }

    /// Only over all elements, or over one axis.
    pub(super) fn reduce(&self, op: Op) -> Option<Data<'a>> {
        let input = self.operand(0)?;
        let results: usize = self.extents.iter().product();
        let inner: usize = match results {
            1 => 1,
            _ => {
                let [axis] = self.ints_from("axes", 1)?[..] else { return None };
                input.extents[position(axis, input.extents.len())? + 1..].iter().product()
            }
        };
        let length = input.len().checked_div(results)?;
        self.collect(|index| {
            let first = index / inner.max(1) * length * inner + index % inner.max(1);
            let elements = (0..length).map(|step| input.at(first + step * inner));
            match (elements.reduce(|all, next| all.combine(op, next)), op) {
                (Some(result), _) => result,
                (None, Op::Add) => Number::of(0),
                (None, Op::Mul) => Number::of(1),
                (None, _) => Number::UNKNOWN,
            }
        })
    }

    fn in_own_type(&self, number: Number) -> Number {
        if self.elem.is_float() { number.to_float(self.elem).map_or(Number::UNKNOWN, Number::Float) } else { number }
    }
}
