//! Bit operations, turned into arithmetic where a mask or the operands' ranges allow it.

use super::{Node, Operator, Term, Terms};

/// A mask with more runs of ones than this stays a bit operation.
const MAX_RUNS: u32 = 3;

impl Terms {
    /// `~a`.
    pub fn invert(&mut self, a: Term) -> Term {
        let minus_one = self.int(-1);
        self.sub(minus_one, a)
    }

    /// The `width` bits of `term` from bit `start`.
    pub fn bit_range(&mut self, term: Term, start: u32, width: u32) -> Term {
        let shifted = self.quotient(term, 1 << start);
        self.modulo(shifted, 1 << width)
    }

    pub(super) fn bitwise(&mut self, operator: Operator, a: Term, b: Term) -> Term {
        let lifted = |terms: &mut Terms, a, b| {
            terms.value(b).and_then(|_| terms.lift(a, &mut |terms, a| terms.bitwise(operator, a, b)))
        };
        if let Some(result) = lifted(self, a, b).or_else(|| lifted(self, b, a)) {
            return result;
        }
        let Some(common) = self.common_bits(a, b).or_else(|| self.common_bits(b, a)) else {
            return self.intern(Node::Binary(operator, a.min(b), a.max(b)));
        };
        if operator == Operator::And {
            return common;
        }
        let sum = self.add(a, b);
        let exact = self.add_scaled(sum, common, if operator == Operator::Or { -1 } else { -2 });
        // The sum hides the result's range, so the operation stays, with the sum as its definition.
        if common == Term::ZERO || self.value(exact).is_some() || a == b {
            return exact;
        }
        let result = self.intern(Node::Binary(operator, a.min(b), a.max(b)));
        let definition = self.equal(result, exact);
        self.define(result, definition);
        result
    }

    /// `a & b`, where arithmetic can say it.
    fn common_bits(&mut self, a: Term, b: Term) -> Option<Term> {
        let range = self.range(a);
        if a == b {
            return Some(a);
        }
        if range.low >= 0 && range.is_finite() && range.bits() <= self.stride(b).trailing_zeros() {
            return Some(Term::ZERO);
        }
        let mask = self.value(b)?;
        if let Some(value) = self.value(a) {
            return Some(self.int(value & mask));
        }
        match *self.node(a) {
            Node::Binary(operator @ (Operator::And | Operator::Or | Operator::Xor), x, y) => {
                if let Some(result) = self.masked_with_constant(operator, (x, y), mask) {
                    return Some(result);
                }
            }
            Node::Select(condition, x, y) if self.size(a) < 64 && mask.count_ones() == 1 => {
                let (x, y) = (self.common_bits(x, b)?, self.common_bits(y, b)?);
                return Some(self.select(condition, x, y));
            }
            _ => {}
        }
        let mask = if range.low >= 0 && range.bits() < 120 { mask & ((1 << range.bits()) - 1) } else { mask };
        let ones = if mask < 0 { !mask } else { mask };
        if (ones & !(ones << 1)).count_ones() > MAX_RUNS || ones >= 1 << 120 {
            return None;
        }
        let (mut rest, mut sum) = (ones, Term::ZERO);
        while rest != 0 {
            let start = rest.trailing_zeros();
            let width = (rest >> start).trailing_ones();
            let run = self.bit_range(a, start, width);
            sum = self.add_scaled(sum, run, 1 << start);
            rest &= !0 << (start + width);
        }
        Some(if mask < 0 { self.sub(a, sum) } else { sum })
    }

    /// `(x op constant) & mask`, where the constant decides all of the masked bits or none.
    fn masked_with_constant(&mut self, operator: Operator, (x, y): (Term, Term), mask: i128) -> Option<Term> {
        let (other, constant) = self.value(y).map(|value| (x, value)).or(self.value(x).map(|value| (y, value)))?;
        let mask_term = self.int(mask);
        match (operator, constant & mask) {
            (Operator::And, both) => {
                let both = self.int(both);
                Some(self.bitwise(Operator::And, other, both))
            }
            (_, 0) => Some(self.bitwise(Operator::And, other, mask_term)),
            (Operator::Or, both) if both == mask => Some(mask_term),
            _ => None,
        }
    }
}
