//! Arithmetic on sizes. It never overflows: a result that does not fit, or cannot be known, is unknown.
//!
//! The token of a [`Dim::StaticUnknown`] is a residue modulo a large prime, as if the size were that random number. Sums,
//! products and exact quotients are then field operations, so equal expressions get equal tokens, and one whose
//! unknowns cancel gives a small residue, which is a known number: `batch * length * 768 / (batch * length)` is 768.
//! Any other operation hashes its operands.

use std::hash::{BuildHasher, Hash};
use std::ops::{Add, Div, Mul, Sub};

use rustc_hash::FxBuildHasher;

use crate::ir::Dim::{self, Known, StaticUnknown, Unknown};

const PRIME: u64 = (1 << 61) - 1;
/// A residue this near to zero is a number. A random one is so near once in 500 million times.
const LARGEST_NUMBER: u64 = 1 << 31;

/// A size that is the same in every run but not known. Equal seeds give equal sizes.
pub(crate) fn fixed_size(seed: u64) -> Dim {
    // The finaliser of SplitMix64: tokens must have no arithmetic relation, even if their seeds do.
    let mut bits = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    StaticUnknown((bits ^ bits >> 31) % PRIME)
}

/// The static but unknown result of an operation that the field cannot express.
pub(super) fn opaque(operation: &str, operands: impl Hash) -> Dim {
    fixed_size(FxBuildHasher.hash_one((operation, operands)))
}

/// As [`opaque`] if every operand is static, and otherwise unknown.
pub(super) fn function_of(operation: &str, operands: &[Dim]) -> Dim {
    if operands.iter().all(|operand| operand.is_static()) { opaque(operation, operands) } else { Unknown }
}

fn residue(size: Dim) -> Option<u64> {
    match size {
        Known(number) => Some(number.rem_euclid(PRIME as i64) as u64),
        StaticUnknown(token) => Some(token % PRIME),
        _ => None,
    }
}

fn in_field(left: Dim, right: Dim, operation: impl Fn(u128, u128) -> u128) -> Dim {
    let (Some(left), Some(right)) = (residue(left), residue(right)) else { return Unknown };
    match (operation(left.into(), right.into()) % u128::from(PRIME)) as u64 {
        small if small <= LARGEST_NUMBER => Known(small as i64),
        negative if PRIME - negative <= LARGEST_NUMBER => Known(negative as i64 - PRIME as i64),
        token => StaticUnknown(token),
    }
}

/// By the extended Euclidean algorithm.
fn inverse(residue: u128) -> u128 {
    let (mut remainders, mut factors) = ((PRIME as i64, residue as i64), (0_i64, 1_i64));
    while remainders.1 != 0 {
        let quotient = remainders.0 / remainders.1;
        remainders = (remainders.1, remainders.0 - quotient * remainders.1);
        factors = (factors.1, factors.0 - quotient * factors.1);
    }
    factors.0.rem_euclid(PRIME as i64) as u128
}

fn checked(result: Option<i64>) -> Dim {
    result.map_or(Unknown, Known)
}

impl Add for Dim {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Known(left), Known(right)) => checked(left.checked_add(right)),
            (size, Known(0)) | (Known(0), size) => size,
            _ => in_field(self, other, |left, right| left + right),
        }
    }
}

impl Sub for Dim {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (Known(left), Known(right)) => checked(left.checked_sub(right)),
            (size, Known(0)) => size,
            _ => in_field(self, other, |left, right| left + u128::from(PRIME) - right),
        }
    }
}

impl Mul for Dim {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Known(left), Known(right)) => checked(left.checked_mul(right)),
            (size, Known(1)) | (Known(1), size) => size,
            _ => in_field(self, other, |left, right| left * right),
        }
    }
}

/// Rounds towards zero.
impl Div for Dim {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        match (self, other) {
            (size, Known(1)) => size,
            (Known(left), Known(right)) => checked(left.checked_div(right)),
            (_, Known(0)) => Unknown,
            (StaticUnknown(_), StaticUnknown(_)) if let whole @ Known(_) = exact_quotient(self, other) => whole,
            _ => function_of("divide", &[self, other]),
        }
    }
}

macro_rules! with_numbers {
    ($($operation:ident $method:ident,)*) => {$(
        impl $operation<i64> for Dim {
            type Output = Self;

            #[inline]
            fn $method(self, number: i64) -> Self {
                self.$method(Known(number))
            }
        }
    )*};
}

with_numbers!(Add add, Sub sub, Mul mul, Div div,);

/// The quotient of a division that is known to leave no remainder.
pub(super) fn exact_quotient(dividend: Dim, divisor: Dim) -> Dim {
    match (dividend, divisor) {
        (Known(_), Known(_)) | (_, Known(0 | 1)) => dividend / divisor,
        _ => in_field(dividend, divisor, |left, right| left * inverse(right)),
    }
}

/// For sizes that are not negative.
pub(super) fn ceil_quotient(dividend: Dim, divisor: Dim) -> Dim {
    (dividend + (divisor - 1)) / divisor
}

pub(super) fn product(sizes: &[Dim]) -> Dim {
    sizes.iter().fold(Known(1), |product, &size| product * size)
}

/// The more informative of two accounts of one size.
#[inline]
pub(super) fn better(first: Dim, second: Dim) -> Dim {
    match (first, second) {
        (Known(_), _) => first,
        (_, Known(_)) | (Unknown, _) | (Dim::Named(_), StaticUnknown(_)) => second,
        _ => first,
    }
}

/// Whether the two cannot be one size.
#[inline]
pub(super) fn differ(first: Dim, second: Dim) -> bool {
    matches!((first, second), (Known(first), Known(second)) if first != second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_sizes_cancel() {
        let (batch, length) = (fixed_size(0), fixed_size(1));
        assert_eq!(exact_quotient(batch * length * 768, length * batch * 12), Known(64));
        assert_eq!(exact_quotient(batch * length * 768, length * 768), batch);
        assert_eq!(length - (length + 3), Known(-3));
        assert_eq!(batch * 6 / (batch * 2), Known(3));
    }

    #[test]
    fn a_rounded_quotient_is_fixed_but_does_not_cancel() {
        let height = fixed_size(7);
        assert_eq!(height / 2, (height + 1 - 1) / 2);
        assert!(matches!(height / 2 * 2 - height, StaticUnknown(_)));
    }

    #[test]
    fn overflow_and_division_by_zero_are_unknown() {
        let results = [Known(i64::MAX) + 1, Known(i64::MIN) - 1, Known(1 << 40) * (1 << 40), Known(i64::MIN) / -1];
        assert_eq!(results, [Unknown; 4]);
        assert_eq!([Known(1) / 0, exact_quotient(fixed_size(0), Known(0))], [Unknown; 2]);
    }
}
