//! Ranges of integers. The extremes of `i128` stand for the infinities.

use crate::ir::{Int, IntType};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

const BELOW: i128 = i128::MIN;
const ABOVE: i128 = i128::MAX;

fn infinite(bound: i128) -> bool {
    bound == BELOW || bound == ABOVE
}

#[inline]
fn product(a: i128, b: i128) -> i128 {
    if a.unsigned_abs() < 1 << 70 && b.unsigned_abs() < 1 << 56 {
        return a * b;
    }
    if a == 0 || b == 0 {
        return 0;
    }
    let infinity = if (a < 0) == (b < 0) { ABOVE } else { BELOW };
    if infinite(a) || infinite(b) { infinity } else { a.checked_mul(b).unwrap_or(infinity) }
}

impl Interval {
    pub const ALL: Interval = Interval { low: BELOW, high: ABOVE };
    pub const BIT: Interval = Interval { low: 0, high: 1 };

    /// A bound that overflowed away from its own side stays finite.
    pub fn new(low: i128, high: i128) -> Interval {
        Interval { low: low.min(ABOVE - 1), high: high.max(BELOW + 1) }
    }

    pub fn exactly(value: i128) -> Interval {
        Interval::new(value, value)
    }

    pub fn between(low: Int, high: Int) -> Interval {
        let clamp = |bound: Int| bound.clamp(Int::from(BELOW), Int::from(ABOVE)).as_i128();
        Interval::new(clamp(low), clamp(high))
    }

    pub fn of(ty: IntType) -> Interval {
        if ty == IntType::UNBOUNDED { Interval::ALL } else { Interval::between(ty.min(), ty.max()) }
    }

    pub fn is_finite(self) -> bool {
        self.low != BELOW && self.high != ABOVE
    }

    pub fn within(self, other: Interval) -> bool {
        self.is_finite() && other.low <= self.low && self.high <= other.high
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn join(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn plus(self, other: Interval) -> Interval {
        let sum = |a: i128, b: i128, end| if a == end || b == end { end } else { a.saturating_add(b) };
        Interval::new(sum(self.low, other.low, BELOW), sum(self.high, other.high, ABOVE))
    }

    pub fn times(self, other: Interval) -> Interval {
        let (a, b) = (product(self.low, other.low), product(self.low, other.high));
        let (c, d) = (product(self.high, other.low), product(self.high, other.high));
        Interval::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    pub fn scaled(self, factor: i128) -> Interval {
        match factor {
            1 => self,
            0.. => Interval::new(product(self.low, factor), product(self.high, factor)),
            _ => Interval::new(product(self.high, factor), product(self.low, factor)),
        }
    }

    /// Rounds down; the divisor is positive.
    pub fn quotient(self, divisor: i128) -> Interval {
        let divide = |bound: i128| if infinite(bound) { bound } else { bound.div_euclid(divisor) };
        Interval::new(divide(self.low), divide(self.high))
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.low.saturating_abs().max(self.high.saturating_abs())
    }

    /// The fewest bits that hold every value in two's complement, the sign not counted.
    pub fn bits(self) -> u32 {
        let length = |value: i128| 128 - (value ^ (value >> 127)).leading_zeros();
        length(self.low).max(length(self.high))
    }
}
