//! Sums of multiples of terms.

use super::Term;
use num_integer::Integer;
use smallvec::SmallVec;

/// Coefficients stay below this, so that negating one or adding 1 to it cannot overflow.
pub(super) const LIMIT: i128 = 1 << 125;

/// `parts` is sorted by term, and has no zero coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub constant: i128,
    pub parts: SmallVec<[(Term, i128); 2]>,
}

fn small(value: Option<i128>) -> Option<i128> {
    value.filter(|value| (-LIMIT..=LIMIT).contains(value))
}

fn scale(value: i128, factor: i128) -> Option<i128> {
    match factor {
        1 => Some(value),
        -1 => Some(-value),
        _ if value.unsigned_abs() < 1 << 70 && factor.unsigned_abs() < 1 << 54 => Some(value * factor),
        _ => small(value.checked_mul(factor)),
    }
}

impl Linear {
    pub fn constant(constant: i128) -> Linear {
        Linear { constant, parts: SmallVec::new() }
    }

    pub fn atom(term: Term) -> Linear {
        Linear { constant: 0, parts: smallvec::smallvec![(term, 1)] }
    }

    pub fn coefficient(&self, atom: Term) -> i128 {
        self.parts.iter().find(|part| part.0 == atom).map_or(0, |part| part.1)
    }

    pub fn without(&self, atom: Term) -> Linear {
        Linear { constant: self.constant, parts: self.parts.iter().copied().filter(|part| part.0 != atom).collect() }
    }

    /// `a * self + b * other`, unless a coefficient gets too large.
    pub fn combine(&self, a: i128, other: &Linear, b: i128) -> Option<Linear> {
        let constant = small(scale(self.constant, a)?.checked_add(scale(other.constant, b)?))?;
        let mut parts = SmallVec::new();
        let (mut left, mut right) = (&self.parts[..], &other.parts[..]);
        loop {
            let (atom, sum);
            (atom, sum, left, right) = match (left, right) {
                ([], []) => return Some(Linear { constant, parts }),
                ([l, ls @ ..], [r, rs @ ..]) if l.0 == r.0 => {
                    (l.0, small(scale(l.1, a)?.checked_add(scale(r.1, b)?))?, ls, rs)
                }
                ([l, ls @ ..], _) if right.first().is_none_or(|r| l.0 < r.0) => (l.0, scale(l.1, a)?, ls, right),
                _ => (right[0].0, scale(right[0].1, b)?, left, &right[1..]),
            };
            if sum != 0 {
                parts.push((atom, sum));
            }
        }
    }

    pub fn negated(&self) -> Linear {
        Linear { constant: -self.constant, parts: self.parts.iter().map(|&(atom, factor)| (atom, -factor)).collect() }
    }

    /// The greatest common divisor of the coefficients; 0 where there are none.
    pub fn content(&self) -> i128 {
        if self.parts.iter().any(|part| part.1.abs() == 1) {
            return 1;
        }
        self.parts.iter().fold(0, |gcd, part| gcd.gcd(&part.1))
    }

    /// The smallest form that is at most zero exactly when this is.
    pub fn tightened(mut self) -> Linear {
        let content = self.content();
        if content > 1 {
            self.parts.iter_mut().for_each(|part| part.1 /= content);
            self.constant = Integer::div_ceil(&self.constant, &content);
        }
        self
    }

    /// Given `fact <= 0`, a form without `atom` whose being at most zero shows that this is.
    pub fn eliminate(&self, atom: Term, fact: &Linear) -> Option<Linear> {
        let (own, theirs) = (self.coefficient(atom).abs(), fact.coefficient(atom).abs());
        if own == theirs {
            return Some(self.combine(1, fact, -1)?.tightened());
        }
        // Over the integers, `m * self <= m - 1` is enough.
        let common = own.gcd(&theirs);
        let mut rest = self.combine(theirs / common, fact, -(own / common))?;
        rest.constant = small(rest.constant.checked_sub(theirs / common - 1))?;
        Some(rest.tightened())
    }
}
