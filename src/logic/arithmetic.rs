//! Constructors of integer terms, which fold constants and keep sums in linear normal form.

use super::linear::LIMIT;
use super::term::{Key, MAX_EXPONENT};
use super::{Interval, Linear, Node, Operator, Term, Terms};
use crate::ir::{Int, IntType};

/// An operation moves into the branches of a choice among at most this many constants.
const LIFTED_CONSTANTS: u32 = 12;
/// A longer sum stays inside a choice, or every join would lengthen all later sums.
const FACTORED_PARTS: usize = 6;

impl Terms {
    pub fn int(&mut self, value: i128) -> Term {
        let build = |terms: &mut Terms| terms.intern(Node::Linear(Linear::constant(value)));
        if let Ok(small) = value.try_into() {
            self.remembered(Key::Constant(small), build)
        } else if (-LIMIT..=LIMIT).contains(&value) {
            build(self)
        } else {
            self.intern(Node::Big(Box::new(value.into())))
        }
    }

    pub fn big(&mut self, value: Int) -> Term {
        match i128::try_from(value) {
            Ok(value) => self.int(value),
            Err(_) => self.intern(Node::Big(Box::new(value))),
        }
    }

    pub fn sum(&mut self, linear: Linear) -> Term {
        match linear.parts[..] {
            [(atom, 1)] if linear.constant == 0 => atom,
            _ => self.intern(Node::Linear(linear)),
        }
    }

    /// `a + factor * b`.
    pub fn add_scaled(&mut self, a: Term, b: Term, factor: i128) -> Term {
        if b == Term::ZERO {
            return a;
        }
        match factor.try_into() {
            Ok(small) => self.remembered(Key::Sum(a, b, small), |terms| terms.new_sum(a, b, factor)),
            Err(_) => self.new_sum(a, b, factor),
        }
    }

    fn new_sum(&mut self, a: Term, b: Term, factor: i128) -> Term {
        if let Some(linear) = self.with_linear(a, |a| self.with_linear(b, |b| a.combine(1, b, factor))) {
            return self.sum(linear);
        }
        let factor = self.int(factor);
        let product = self.intern(Node::Binary(Operator::Mul, factor, b));
        self.intern(Node::Binary(Operator::Add, a, product))
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.add_scaled(a, b, 1)
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.add_scaled(a, b, -1)
    }

    pub fn plus(&mut self, a: Term, constant: i128) -> Term {
        let constant = self.int(constant);
        self.add(a, constant)
    }

    pub fn scale(&mut self, a: Term, factor: i128) -> Term {
        self.add_scaled(Term::ZERO, a, factor)
    }

    /// The length of the sum, conjunction or disjunction that the term is, or that it reduces.
    pub fn breadth(&mut self, term: Term) -> usize {
        match *self.node(term) {
            Node::Linear(ref linear) => linear.parts.len(),
            Node::And(_) => self.conjuncts(term).len(),
            Node::Wrap(_, inner) | Node::Modulo(inner, _) | Node::Not(inner) => self.breadth(inner),
            _ => 1,
        }
    }

    /// `a - b`, where that is a constant.
    pub fn gap(&self, a: Term, b: Term) -> Option<i128> {
        let offset_from = |linear: &Linear, atom| (linear.parts[..] == [(atom, 1)]).then_some(linear.constant);
        match (self.node(a), self.node(b)) {
            _ if a == b => Some(0),
            (Node::Linear(a), Node::Linear(b)) => (a.parts == b.parts).then(|| a.constant - b.constant),
            (Node::Linear(a), _) => offset_from(a, b),
            (_, Node::Linear(b)) => offset_from(b, a).map(|gap| -gap),
            _ => None,
        }
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        for (a, b) in [(a, b), (b, a)] {
            if let Some(factor) = self.value(a) {
                return self.scale(b, factor);
            }
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some(lifted) = self.lift(a, &mut |terms, a| terms.mul(a, b)) {
                return lifted;
            }
        }
        // Products of short sums are multiplied out, so that equal polynomials are one term.
        for (a, b) in [(a, b), (b, a)] {
            if let Node::Linear(linear) = self.node(a).clone()
                && linear.parts.len() <= 3
                && self.linear(b).parts.len() <= 3
            {
                let start = self.scale(b, linear.constant);
                return linear.parts.iter().fold(start, |sum, &(atom, factor)| {
                    let product = self.mul(atom, b);
                    self.add_scaled(sum, product, factor)
                });
            }
        }
        self.intern(Node::Binary(Operator::Mul, a.min(b), a.max(b)))
    }

    /// Applies `op` to each constant, if `term` is a choice among a few of them.
    pub(super) fn lift(&mut self, term: Term, op: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Option<Term> {
        let linear = self.linear(term);
        let [(atom, factor)] = linear.parts[..] else { return None };
        let Node::Select(condition, a, b) = *self.node(atom) else { return None };
        let mut room = LIFTED_CONSTANTS;
        if !self.among_constants(atom, &mut room) {
            return None;
        }
        let start = self.int(linear.constant);
        let (a, b) = (self.add_scaled(start, a, factor), self.add_scaled(start, b, factor));
        let (a, b) = (op(self, a), op(self, b));
        Some(if self.is_formula(a) { self.choose(condition, a, b) } else { self.select(condition, a, b) })
    }

    fn among_constants(&self, term: Term, room: &mut u32) -> bool {
        match *self.node(term) {
            _ if *room == 0 => false,
            Node::Select(_, a, b) => {
                *room -= 1;
                self.among_constants(a, room) && self.among_constants(b, room)
            }
            _ => self.value(term).is_some(),
        }
    }

    /// Splits a term into the multiple of `divisor` that can be seen in it, divided, and the rest.
    fn split_multiples(&mut self, term: Term, divisor: i128) -> (Term, Term) {
        let linear = self.linear(term);
        let (mut whole, mut rest) = (Linear::default(), Linear::constant(linear.constant));
        for (atom, factor) in linear.parts {
            if factor % divisor == 0 {
                whole.parts.push((atom, factor / divisor))
            } else {
                rest.parts.push((atom, factor))
            }
        }
        if rest.constant % divisor == 0 {
            whole.constant = std::mem::take(&mut rest.constant) / divisor;
        }
        (self.sum(whole), self.sum(rest))
    }

    /// Rounds down; the divisor is positive.
    pub fn quotient(&mut self, term: Term, divisor: i128) -> Term {
        if divisor == 1 {
            return term;
        }
        let (whole, rest) = self.split_multiples(term, divisor);
        let range = self.range(rest).quotient(divisor);
        let part = if range.low == range.high {
            self.int(range.low)
        } else if let Some(lifted) = self.lift(rest, &mut |terms, value| terms.quotient(value, divisor)) {
            lifted
        } else {
            match *self.node(rest) {
                Node::Quotient(inner, first) if first.checked_mul(divisor).is_some_and(|both| both < LIMIT) => {
                    self.quotient(inner, first * divisor)
                }
                _ => self.intern(Node::Quotient(rest, divisor)),
            }
        };
        self.add(whole, part)
    }

    /// Replaces the reductions in a sum by their operands, where `modulus` cannot tell them apart.
    fn unreduced(&mut self, term: Term, divides: &dyn Fn(Int) -> bool) -> Term {
        let mut result = term;
        for (atom, factor) in self.linear(term).parts {
            let (inner, period) = match *self.node(atom) {
                Node::Wrap(ty, inner) => (inner, Int::ONE << ty.bits),
                Node::Modulo(inner, modulus) => (inner, Int::from(modulus)),
                _ => continue,
            };
            if divides(period) {
                let change = self.sub(inner, atom);
                result = self.add_scaled(result, change, factor);
            }
        }
        result
    }

    /// In `0..modulus`; the modulus is positive.
    pub fn modulo(&mut self, term: Term, modulus: i128) -> Term {
        if self.range(term).within(Interval::new(0, modulus - 1)) {
            return term;
        }
        let term = self.unreduced(term, &|period| period % Int::from(modulus) == 0);
        let (_, rest) = self.split_multiples(term, modulus);
        let linear = self.linear(rest);
        let laps = self.range(rest).quotient(modulus);
        if self.stride_of(&linear) % modulus == 0 {
            self.int(linear.constant.rem_euclid(modulus))
        } else if laps.low == laps.high {
            let laps = self.int(laps.low);
            self.add_scaled(rest, laps, -modulus)
        } else if let Some(lifted) = self.lift(rest, &mut |terms, value| terms.modulo(value, modulus)) {
            lifted
        } else {
            self.intern(Node::Modulo(rest, modulus))
        }
    }

    pub fn wrap(&mut self, ty: IntType, term: Term) -> Term {
        let range = self.range(term);
        if range.within(Interval::of(ty)) {
            return term;
        }
        if range.is_finite() {
            let (low, high) = (Int::from(range.low), Int::from(range.high));
            let shift = ty.wrap(low) - low;
            if ty.wrap(high) - high == shift {
                let shift = self.big(shift);
                return self.add(term, shift);
            }
        }
        if let Some(lifted) = self.lift(term, &mut |terms, value| terms.wrap(ty, value)) {
            return lifted;
        }
        let plain = self.unreduced(term, &|period| period % (Int::ONE << ty.bits) == 0);
        if plain == term { self.intern(Node::Wrap(ty, term)) } else { self.wrap(ty, plain) }
    }

    /// Rounds towards zero.
    pub fn div(&mut self, a: Term, b: Term) -> Term {
        match self.value(b) {
            Some(0) => Term::ZERO,
            Some(divisor) => {
                let magnitude = self.by_sign(a, &|terms, a| terms.quotient(a, divisor.abs()));
                self.scale(magnitude, divisor.signum())
            }
            None => self
                .lift(b, &mut |terms, b| terms.div(a, b))
                .unwrap_or_else(|| self.intern(Node::Binary(Operator::Div, a, b))),
        }
    }

    pub fn rem(&mut self, a: Term, b: Term) -> Term {
        match self.value(b) {
            Some(0) => a,
            Some(divisor) => self.by_sign(a, &|terms, a| terms.modulo(a, divisor.abs())),
            None => self
                .lift(b, &mut |terms, b| terms.rem(a, b))
                .unwrap_or_else(|| self.intern(Node::Binary(Operator::Rem, a, b))),
        }
    }

    /// Applies `op` to the magnitude of `a`, and gives the result the sign of `a`.
    fn by_sign(&mut self, a: Term, op: &dyn Fn(&mut Terms, Term) -> Term) -> Term {
        let direct = op(self, a);
        let natural = self.at_most(Term::ZERO, a);
        if natural == Term::TRUE {
            return direct;
        }
        let magnitude = self.scale(a, -1);
        let mirrored = op(self, magnitude);
        let mirrored = self.scale(mirrored, -1);
        self.select(natural, direct, mirrored)
    }

    pub fn power_of_two(&mut self, exponent: Term) -> Term {
        if let Some(exponent) = self.value(exponent) {
            return self.big(Int::ONE << exponent.clamp(0, MAX_EXPONENT) as u32);
        }
        self.lift(exponent, &mut |terms, value| terms.power_of_two(value))
            .unwrap_or_else(|| self.intern(Node::PowerOfTwo(exponent)))
    }

    /// Rounds down.
    pub fn shift_right(&mut self, a: Term, count: Term) -> Term {
        let power = self.power_of_two(count);
        if let Some(divisor) = self.value(power) {
            return self.quotient(a, divisor);
        }
        let (direct, natural) = (self.div(a, power), self.at_most(Term::ZERO, a));
        if natural == Term::TRUE {
            return direct;
        }
        let inverted = self.invert(a);
        let shifted = self.div(inverted, power);
        let restored = self.invert(shifted);
        self.select(natural, direct, restored)
    }

    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match *self.node(condition) {
            Node::Bool(holds) => return if holds { a } else { b },
            Node::Not(inner) => return self.select(inner, b, a),
            _ if a == b => return a,
            _ => {}
        }
        let negation = self.not(condition);
        if negation < condition && matches!(self.node(negation), Node::AtMostZero(_)) {
            return self.select(negation, b, a);
        }
        let (a, b) = (self.branch_of(a, condition, true), self.branch_of(b, condition, false));
        // What both branches share stays outside, where linear reasoning sees it.
        let (left, right) = (self.linear(a), self.linear(b));
        let parts = left.parts.iter().copied().filter(|part| right.parts.contains(part)).collect();
        let common = Linear { constant: 0, parts };
        if a == b {
            a
        } else if common.parts.is_empty() || common.parts.len() > FACTORED_PARTS {
            self.intern(Node::Select(condition, a, b))
        } else {
            let common = self.sum(common);
            let (a, b) = (self.sub(a, common), self.sub(b, common));
            let rest = self.select(condition, a, b);
            self.add(common, rest)
        }
    }

    /// `term`, where it is a choice on `condition` and that is known.
    pub fn branch_of(&mut self, term: Term, condition: Term, holds: bool) -> Term {
        let mut result = term;
        for (atom, factor) in self.linear(term).parts {
            if let Node::Select(own, a, b) = *self.node(atom)
                && own == condition
            {
                let change = self.sub(if holds { a } else { b }, atom);
                result = self.add_scaled(result, change, factor);
            }
        }
        result
    }

    pub fn min(&mut self, a: Term, b: Term) -> Term {
        let first = self.at_most(a, b);
        self.select(first, a, b)
    }

    pub fn max(&mut self, a: Term, b: Term) -> Term {
        let second = self.at_most(a, b);
        self.select(second, b, a)
    }

    pub fn binary(&mut self, operator: Operator, a: Term, b: Term) -> Term {
        match operator {
            Operator::Add => self.add(a, b),
            Operator::Mul => self.mul(a, b),
            Operator::Div => self.div(a, b),
            Operator::Rem => self.rem(a, b),
            Operator::And | Operator::Or | Operator::Xor => self.bitwise(operator, a, b),
        }
    }
}
