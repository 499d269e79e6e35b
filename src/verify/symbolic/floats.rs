//! Floats as their places in the order of all `f64`s, so that comparing them is linear. Both zeros
//! are 0, and NaN comes after infinity. Arithmetic gives an unknown value within a range.

use super::{Executor, Meaning};
use crate::ir::{Binary, FloatOp, FloatType, Int, IntType, Unary};
use crate::logic::{Interval, Path, Term};

const INFINITY: i128 = f64::INFINITY.to_bits() as i128;
pub const ALL_FLOATS: Interval = Interval { low: -INFINITY, high: INFINITY + 1 };

pub fn place_of(value: f64) -> i128 {
    let magnitude = i128::from(value.abs().to_bits());
    if value.is_nan() {
        INFINITY + 1
    } else if value < 0.0 {
        -magnitude
    } else {
        magnitude
    }
}

pub fn float_of(place: i128) -> f64 {
    if place > INFINITY { f64::NAN } else { f64::from_bits(place.unsigned_abs() as u64).copysign(place as f64) }
}

fn rounded(ty: FloatType, value: f64) -> f64 {
    if ty == FloatType::Single { f64::from(value as f32) } else { value }
}

/// The range that holds the results at the corners, for an operation that is monotone in each operand.
fn hull(ty: FloatType, corners: impl IntoIterator<Item = f64>) -> Interval {
    let places = corners.into_iter().map(|corner| Interval::exactly(place_of(rounded(ty, corner))));
    places
        .reduce(Interval::join)
        .filter(|range| range.high <= INFINITY && ty != FloatType::Extended)
        .unwrap_or(ALL_FLOATS)
}

impl Executor<'_> {
    pub(super) fn float_constant(&mut self, ty: FloatType, value: f64) -> Term {
        match ty {
            FloatType::Extended => self.prover.terms.fresh(ALL_FLOATS),
            _ => self.prover.terms.int(place_of(value)),
        }
    }

    /// An operation's result, with a range that holds for these operands.
    fn within_range(&mut self, meaning: Meaning, whole: Interval, range: Interval, operands: &[Term]) -> Term {
        if range.low == range.high {
            return self.prover.terms.int(range.low);
        }
        let result = self.apply(meaning, whole, 0, operands);
        let terms = &mut self.prover.terms;
        if range == whole {
            return result;
        }
        let (low, high) = (terms.int(range.low), terms.int(range.high));
        let above = terms.max(result, low);
        terms.min(above, high)
    }

    /// The operand's range, narrowed by the tests on the path.
    fn bounded(&mut self, path: Path, operand: Term) -> Interval {
        let mut range = self.prover.terms.range(operand);
        self.prover.facts.focus(path);
        for above in [true, false] {
            for bound in self.prover.facts.bounds(&mut self.prover.terms, operand, above, 8) {
                let linear = self.prover.terms.linear(bound.excess);
                match linear.parts[..] {
                    [(_, 1)] if bound.given == Term::TRUE => range.high = range.high.min(-linear.constant),
                    [(_, -1)] if bound.given == Term::TRUE => range.low = range.low.max(linear.constant),
                    _ => {}
                }
            }
        }
        if range.low <= range.high { range } else { self.prover.terms.range(operand) }
    }

    pub(super) fn float_unary(&mut self, path: Path, op: Unary, operand: Term) -> Term {
        let range = self.bounded(path, operand);
        let ends = [range.low, range.high];
        let meaning = Meaning::Unary(op);
        match op {
            Unary::FloatNegate(FloatType::Extended)
            | Unary::FloatConvert { from: FloatType::Extended, .. }
            | Unary::FloatConvert { to: FloatType::Extended, .. } => self.prover.terms.fresh(ALL_FLOATS),
            Unary::FloatNegate(_) => {
                let terms = &mut self.prover.terms;
                let (infinity, opposite) = (terms.int(INFINITY), terms.scale(operand, -1));
                let number = terms.at_most(operand, infinity);
                terms.select(number, opposite, operand)
            }
            Unary::FloatConvert { to: FloatType::Double, .. } => operand,
            Unary::FloatConvert { to, .. } => {
                self.within_range(meaning, ALL_FLOATS, hull(to, ends.map(float_of)), &[operand])
            }
            Unary::FloatFromInt(ty) => {
                let convert = |end: i128| if ty == FloatType::Single { f64::from(end as f32) } else { end as f64 };
                let range = if range.is_finite() { hull(ty, ends.map(convert)) } else { ALL_FLOATS };
                self.within_range(meaning, ALL_FLOATS, range, &[operand])
            }
            Unary::FloatFits(FloatType::Extended, _) | Unary::FloatToInt(FloatType::Extended, _) => {
                let result = self.prover.terms.fresh(if let Unary::FloatToInt(_, ty) = op {
                    Interval::of(ty)
                } else {
                    Interval::BIT
                });
                if matches!(op, Unary::FloatFits(..)) { self.prover.terms.nonzero(result) } else { result }
            }
            Unary::FloatFits(_, ty) => {
                let fitting = fitting(ty);
                let (low, high) = (self.prover.terms.int(fitting.low), self.prover.terms.int(fitting.high));
                self.prover.terms.between(low, operand, high)
            }
            Unary::FloatToInt(_, ty) => {
                let fitting = fitting(ty);
                let [low, high] = ends.map(|end| float_of(end.clamp(fitting.low, fitting.high)) as i128);
                self.within_range(
                    meaning,
                    Interval::of(ty),
                    if ty.bits > 64 { Interval::of(ty) } else { Interval::new(low, high) },
                    &[operand],
                )
            }
            _ => unreachable!("not an operation on floats"),
        }
    }

    pub(super) fn float_binary(&mut self, path: Path, ty: FloatType, op: FloatOp, a: Term, b: Term) -> Term {
        let terms = &mut self.prover.terms;
        let infinity = terms.int(INFINITY);
        let order = match op {
            FloatOp::Less | FloatOp::LessEqual | FloatOp::Equal if ty == FloatType::Extended => {
                let answer = terms.fresh(Interval::BIT);
                return terms.nonzero(answer);
            }
            FloatOp::Less => terms.less(a, b),
            FloatOp::LessEqual => terms.at_most(a, b),
            FloatOp::Equal => terms.equal(a, b),
            _ => return self.float_arithmetic(path, ty, op, a, b),
        };
        let number = terms.at_most(b, infinity);
        terms.and(order, number)
    }

    fn float_arithmetic(&mut self, path: Path, ty: FloatType, op: FloatOp, a: Term, b: Term) -> Term {
        let (left, right) = (self.bounded(path, a), self.bounded(path, b));
        // The sign of a zero divisor is not kept, so equal operands may give different quotients.
        if ty == FloatType::Extended || (op == FloatOp::Div && right.contains(0)) {
            return self.prover.terms.fresh(ALL_FLOATS);
        }
        let corners =
            [left.low, left.high].into_iter().flat_map(|x| [right.low, right.high].map(|y| (float_of(x), float_of(y))));
        let results = corners.map(|(x, y)| match op {
            FloatOp::Add => x + y,
            FloatOp::Sub => x - y,
            FloatOp::Mul => x * y,
            _ => x / y,
        });
        let finite = left.magnitude() < INFINITY && right.magnitude() < INFINITY;
        let range = if finite { hull(ty, results) } else { ALL_FLOATS };
        self.within_range(Meaning::Binary(Binary::Float(ty, op)), ALL_FLOATS, range, &[a, b])
    }
}

/// The floats that round towards zero into the type.
fn fitting(ty: IntType) -> Interval {
    let (below, above) = ((ty.min() - Int::ONE).as_f64(), (ty.max() + Int::ONE).as_f64());
    let low = if below == ty.min().as_f64() { place_of(below) } else { place_of(below) + 1 };
    Interval::new(low, place_of(above) - 1)
}
