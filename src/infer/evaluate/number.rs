//! One element of a tensor, and arithmetic on it as the element types do it.

use std::cmp::Ordering;

use crate::catalog::Op;
use crate::infer::size::function_of;
use crate::ir::Dim::{self, Known, Named, StaticUnknown, Unknown};
use crate::ir::ElemType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    /// An integer or a boolean.
    Int(Dim),
    Float(f64),
}

use Number::{Float, Int};

impl Number {
    pub(super) const UNKNOWN: Self = Int(Unknown);

    pub(super) fn of(number: i64) -> Self {
        Int(Known(number))
    }

    pub(super) fn known(self) -> Option<i64> {
        match self {
            Int(int) => int.known(),
            Float(_) => None,
        }
    }

    fn float(self) -> Option<f64> {
        match self {
            Int(int) => int.known().map(|int| int as f64),
            Float(float) => Some(float),
        }
    }

    pub(super) fn truth(self) -> Option<bool> {
        matches!(self, Int(StaticUnknown(_))).then_some(true).or(self.float().map(|number| number != 0.0))
    }

    fn from_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::UNKNOWN, |truth| Self::of(truth.into()))
    }

    /// Rounds to the precision of a floating-point type.
    pub(super) fn to_float(self, elem: ElemType) -> Option<f64> {
        let number = self.float()?;
        Some(match elem {
            ElemType::Double => number,
            ElemType::Float16 => rounded(number, 10, 15),
            ElemType::Bfloat16 => rounded(number, 7, 127),
            _ => f64::from(number as f32),
        })
    }

    /// Converts as C++ does: an integer wraps, and a float that does not fit gives nothing certain.
    pub(super) fn to_int(self, elem: ElemType) -> Dim {
        match self {
            _ if elem == ElemType::Bool => self.truth().map_or(Unknown, |truth| Known(truth.into())),
            Int(Known(int)) => wrapped(int, elem),
            Int(size) if elem.bits() >= Some(32) => size,
            Int(size) => function_of("narrow", &[size]),
            Float(float) if float.abs() < i64::MAX as f64 && wrapped(float as i64, elem) == Known(float as i64) => {
                Known(float as i64)
            }
            Float(_) => Unknown,
        }
    }

    /// `None` if the operator is not one of those evaluated.
    pub(super) fn unary(op: Op) -> Option<fn(Self) -> Self> {
        fn real(number: Number, function: fn(f64) -> f64) -> Number {
            number.float().map_or(Number::UNKNOWN, |number| Float(function(number)))
        }
        Some(match op {
            Op::Not => |number| Self::from_truth(number.truth().map(|truth| !truth)),
            Op::Neg => |number| number.combine(Op::Mul, Self::of(-1)),
            Op::Abs => |number| number.combine(Op::Max, number.combine(Op::Mul, Self::of(-1))),
            Op::Relu => |number| number.combine(Op::Max, Self::of(0)),
            Op::Sign => |number| number.compare(Self::of(0)).map_or(Self::UNKNOWN, |sign| Self::of(sign as i64)),
            Op::Floor => |number| real(number, f64::floor),
            Op::Ceil => |number| real(number, f64::ceil),
            Op::Round => |number| real(number, f64::round_ties_even),
            Op::Sqrt => |number| real(number, f64::sqrt),
            Op::Reciprocal => |number| real(number, f64::recip),
            Op::Exp => |number| real(number, f64::exp),
            Op::Log => |number| real(number, f64::ln),
            _ => return None,
        })
    }

    /// A static but unknown size stands for a large positive number, and no size is negative.
    fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Int(Known(left)), Int(Known(right))) => Some(left.cmp(&right)),
            (Int(left @ StaticUnknown(_)), Int(right @ StaticUnknown(_))) => {
                (left - right).known().map(|gap| gap.cmp(&0))
            }
            (Int(StaticUnknown(_)), Int(Known(..=1))) | (Int(Named(_)), Int(Known(..0))) => Some(Ordering::Greater),
            (Int(Known(_)), Int(StaticUnknown(_) | Named(_))) => other.compare(self).map(Ordering::reverse),
            _ => self.float()?.partial_cmp(&other.float()?),
        }
    }

    /// Whether [`Self::combine`] knows the operator.
    pub(super) fn combines(op: Op) -> bool {
        use Op::*;
        matches!(op, Add | Sum | Sub | Mul | Div | Mod | Pow | Min | Max | And | Or | Xor)
            || matches!(op, Equal | Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    /// Mod takes the sign of the divisor.
    pub(super) fn combine(self, op: Op, other: Self) -> Self {
        let holds = |test: fn(Ordering) -> bool| Self::from_truth(self.compare(other).map(test));
        let truths = || self.truth().zip(other.truth());
        match (op, self, other) {
            (Op::Equal, ..) => holds(Ordering::is_eq),
            (Op::Less, ..) => holds(Ordering::is_lt),
            (Op::LessOrEqual, ..) => holds(Ordering::is_le),
            (Op::Greater, ..) => holds(Ordering::is_gt),
            (Op::GreaterOrEqual, ..) => holds(Ordering::is_ge),
            (Op::And, ..) => Self::from_truth(truths().map(|(left, right)| left && right)),
            (Op::Or, ..) => Self::from_truth(truths().map(|(left, right)| left || right)),
            (Op::Xor, ..) => Self::from_truth(truths().map(|(left, right)| left != right)),
            (Op::Min | Op::Max, ..) if let Some(order) = self.compare(other) => {
                if order.is_lt() == (op == Op::Min) {
                    self
                } else {
                    other
                }
            }
            (_, Int(Known(left)), Int(Known(right))) => integer(op, left, right).map_or(Self::UNKNOWN, Self::of),
            (Op::Add | Op::Sum, Int(left), Int(right)) => Int(left + right),
            (Op::Sub, Int(left), Int(right)) => Int(left - right),
            (Op::Mul, Int(left), Int(right)) => Int(left * right),
            (Op::Div, Int(left), Int(right)) => Int(left / right),
            (_, Int(left), Int(right)) => Int(function_of(op.name(), &[left, right])),
            _ => self
                .float()
                .zip(other.float())
                .and_then(|(left, right)| real(op, left, right))
                .map_or(Self::UNKNOWN, Float),
        }
    }

    /// The remainder that takes the sign of the dividend.
    pub(super) fn truncated_remainder(self, other: Self) -> Self {
        match (self, other) {
            (Int(Known(left)), Int(Known(right))) => left.checked_rem(right).map_or(Self::UNKNOWN, Self::of),
            (Float(left), Float(right)) => Float(left % right),
            _ => self.combine(Op::Mod, other),
        }
    }
}

fn integer(op: Op, left: i64, right: i64) -> Option<i64> {
    match op {
        Op::Add | Op::Sum => Some(left.wrapping_add(right)),
        Op::Sub => Some(left.wrapping_sub(right)),
        Op::Mul => Some(left.wrapping_mul(right)),
        Op::Div => left.checked_div(right),
        Op::Mod => {
            left.checked_rem(right).map(|rest| if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest })
        }
        Op::Pow => left.checked_pow(right.try_into().ok()?),
        _ => None,
    }
}

fn real(op: Op, left: f64, right: f64) -> Option<f64> {
    match op {
        Op::Add | Op::Sum => Some(left + right),
        Op::Sub => Some(left - right),
        Op::Mul => Some(left * right),
        Op::Div => Some(left / right),
        Op::Pow => Some(left.powf(right)),
        _ => None,
    }
}

fn wrapped(int: i64, elem: ElemType) -> Dim {
    Known(match elem {
        ElemType::Int8 => (int as i8).into(),
        ElemType::Int16 => (int as i16).into(),
        ElemType::Int32 => (int as i32).into(),
        ElemType::Uint8 => (int as u8).into(),
        ElemType::Uint16 => (int as u16).into(),
        ElemType::Uint32 => (int as u32).into(),
        ElemType::Uint64 if int < 0 => return Unknown,
        _ => int,
    })
}

/// The nearest number of a binary format with this many bits of fraction and this largest exponent.
fn rounded(number: f64, fraction_bits: i32, max_exponent: i32) -> f64 {
    if !number.is_normal() {
        return if number.is_finite() { number * 0.0 } else { number };
    }
    let exponent = (number.abs().log2().floor() as i32).max(1 - max_exponent);
    let step = 2_f64.powi(exponent - fraction_bits);
    let nearest = (number / step).round_ties_even() * step;
    if nearest.abs() < 2_f64.powi(max_exponent + 1) { nearest } else { f64::INFINITY.copysign(number) }
}
