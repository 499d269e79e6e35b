//! Linear truths about terms that are not linear.

use super::term::MAX_EXPONENT;
use super::{Node, Operator, Term, Terms};
use std::rc::Rc;

impl Terms {
    /// Formulas about `atom` that always hold.
    pub(super) fn lemmas(&mut self, atom: Term) -> Rc<[Term]> {
        if let Some(lemmas) = self.lemmas.get(&atom) {
            return lemmas.clone();
        }
        let mut lemmas = match *self.node(atom) {
            Node::Quotient(a, divisor) => {
                let rest = self.add_scaled(a, atom, -divisor);
                let most = self.int(divisor - 1);
                vec![self.between(Term::ZERO, rest, most)]
            }
            Node::Modulo(a, modulus) => {
                let quotient = self.quotient(a, modulus);
                let rest = self.add_scaled(a, quotient, -modulus);
                let most = self.int(modulus - 1);
                let mut lemmas = self.reduction(atom, a, Term::ZERO, most);
                lemmas.push(self.equal(atom, rest));
                lemmas
            }
            Node::Wrap(ty, a) => {
                let (least, most) = (self.big(ty.min()), self.big(ty.max()));
                self.reduction(atom, a, least, most)
            }
            Node::PowerOfTwo(exponent) => self.power_lemmas(atom, exponent),
            Node::Select(condition, a, b) => self.extremum_lemmas(atom, condition, a, b),
            Node::Binary(operator, a, b) => match operator {
                Operator::Add => Vec::new(),
                Operator::Mul => {
                    let cases = self.product_by_cases(atom, a, b);
                    [self.product_lemmas(atom, a, b), self.product_lemmas(atom, b, a), cases].concat()
                }
                Operator::Div => self.division_lemmas(atom, a, b),
                Operator::Rem => self.remainder_lemmas(atom, a, b),
                Operator::And | Operator::Or | Operator::Xor => self.bit_lemmas(atom, operator, a, b),
            },
            _ => Vec::new(),
        };
        lemmas.extend(self.definition(atom));
        lemmas.retain(|&lemma| lemma != Term::TRUE);
        self.lemmas.entry(atom).or_insert(lemmas.into()).clone()
    }

    /// That `x <= y` for each pair of `conclusions`, if it is so for each pair of `premises`.
    fn rule(&mut self, premises: &[(Term, Term)], conclusions: &[(Term, Term)]) -> Term {
        let mut ordered = |pairs: &[(Term, Term)]| {
            let each: Vec<Term> = pairs.iter().map(|&(x, y)| self.at_most(x, y)).collect();
            self.all(each)
        };
        let (premise, conclusion) = (ordered(premises), ordered(conclusions));
        self.implies(premise, conclusion)
    }

    /// That two products with a factor in common, or two powers, are ordered as their other operands are.
    pub(super) fn monotonicity(&mut self, first: Term, second: Term) -> Vec<Term> {
        let mut lemmas = Vec::new();
        for (x, y) in [(first, second), (second, first)] {
            match (self.node(x).clone(), self.node(y).clone()) {
                (Node::PowerOfTwo(a), Node::PowerOfTwo(b)) => lemmas.push(self.rule(&[(a, b)], &[(x, y)])),
                (Node::Binary(Operator::Mul, a, b), Node::Binary(Operator::Mul, c, d)) => {
                    for (a, b, c, d) in [(a, b, c, d), (b, a, c, d), (a, b, d, c), (b, a, d, c)] {
                        if a == c {
                            let (next, further) = (self.plus(b, 1), self.add(x, a));
                            lemmas.push(self.rule(&[(Term::ZERO, a), (b, d)], &[(x, y)]));
                            lemmas.push(self.rule(&[(Term::ZERO, a), (next, d)], &[(further, y)]));
                        }
                    }
                    lemmas.push(self.rule(&[(Term::ZERO, a), (Term::ZERO, b), (a, c), (b, d)], &[(x, y)]));
                    if a == b && c == d {
                        let next = self.plus(a, 1);
                        let square = self.mul(next, next);
                        lemmas.push(self.rule(&[(Term::ZERO, a), (next, c)], &[(square, y)]));
                        lemmas.push(self.rule(&[(Term::ZERO, c), (c, next)], &[(y, square)]));
                    }
                }
                _ => {}
            }
        }
        lemmas
    }

    /// How the quotient of `b` lies to that of `a`, if `b` is at most one divisor further.
    pub(super) fn nearby_quotients(&mut self, a: Term, b: Term, divisor: i128) -> Term {
        let (low, high) = (self.quotient(a, divisor), self.quotient(b, divisor));
        let (further, next) = (self.plus(a, divisor), self.plus(low, 1));
        let rules = [self.rule(&[(a, b)], &[(low, high)]), self.rule(&[(b, further)], &[(high, next)])];
        self.all(rules)
    }

    pub(super) fn division_identity(&mut self, a: Term, b: Term) -> Term {
        let (quotient, rest) = (self.div(a, b), self.rem(a, b));
        let product = self.mul(quotient, b);
        let whole = self.add(product, rest);
        self.equal(a, whole)
    }

    fn reduction(&mut self, result: Term, a: Term, least: Term, most: Term) -> Vec<Term> {
        vec![self.rule(&[(least, a)], &[(result, a)]), self.rule(&[(a, most)], &[(a, result)])]
    }

    /// A minimum is below both of its operands, and a maximum above them.
    fn extremum_lemmas(&mut self, choice: Term, condition: Term, a: Term, b: Term) -> Vec<Term> {
        let Node::AtMostZero(test) = *self.node(condition) else { return Vec::new() };
        let mut lemmas = Vec::new();
        for (sign, pairs) in [(1, [(choice, a), (choice, b)]), (-1, [(a, choice), (b, choice)])] {
            let difference = self.sub(a, b);
            let content = self.linear(difference).content() * sign;
            let scaled = self.scale(test, content);
            if self.gap(scaled, difference).is_some_and(|gap| (0..=content.abs()).contains(&(gap * sign)))
                && content != 0
            {
                lemmas.push(self.rule(&[], &pairs));
            }
        }
        lemmas
    }

    fn power_lemmas(&mut self, power: Term, exponent: Term) -> Vec<Term> {
        let range = self.range(exponent);
        let steps = range.low.clamp(0, MAX_EXPONENT)..range.high.clamp(0, 65);
        let mut lemmas = Vec::new();
        for step in steps {
            let (at, next) = (self.int(step), self.int(step + 1));
            let (value, double) = (self.int(1 << step), self.int(2 << step));
            lemmas.push(self.rule(&[(exponent, at)], &[(power, value)]));
            lemmas.push(self.rule(&[(next, exponent)], &[(double, power)]));
        }
        lemmas
    }

    /// The product with a choice is the product with one of its arms.
    fn product_by_cases(&mut self, product: Term, a: Term, b: Term) -> Vec<Term> {
        let choice = [a, b].into_iter().find_map(|factor| match *self.node(factor) {
            Node::Select(condition, ..) if self.size(factor) < 200 => Some(condition),
            _ => None,
        });
        let Some(condition) = choice else { return Vec::new() };
        let case = |holds: bool| {
            let [a, b] = [a, b].map(|factor| self.branch_of(factor, condition, holds));
            let (premise, simpler) = (if holds { condition } else { self.not(condition) }, self.mul(a, b));
            let equal = self.equal(product, simpler);
            self.implies(premise, equal)
        };
        [true, false].map(case).to_vec()
    }

    /// Records when the square of a sum is at most `most`, which is lost once it is multiplied out.
    pub fn note_square(&mut self, base: Term, most: u128) {
        let square = self.mul(base, base);
        let parts = self.linear(square).parts;
        let product =
            parts.iter().map(|part| part.0).find(|&atom| matches!(self.node(atom), Node::Binary(Operator::Mul, ..)));
        let (Some(product), Ok(root @ ..=0xffff_ffff)) = (product, i128::try_from(most.isqrt())) else { return };
        let [least, root, most] = [-root, root, root * root].map(|value| self.int(value));
        let fits = self.rule(&[(least, base), (base, root)], &[(Term::ZERO, square), (square, most)]);
        self.define(product, fits);
    }

    /// Bounds on `a * b` from constants that `a` lies above or below.
    fn product_lemmas(&mut self, product: Term, a: Term, b: Term) -> Vec<Term> {
        let range = self.range(a);
        let mut pivots = vec![-1, 0, 1];
        pivots.extend([range.low, range.high].into_iter().filter(|bound| bound.unsigned_abs() < 1 << 65));
        pivots.retain(|&pivot| range.contains(pivot));
        self.pivot_lemmas(product, a, b, pivots)
    }

    /// Bounds on a product from the constants that the formulas compare one of its factors with.
    pub(super) fn product_bounds(&mut self, product: Term, formulas: impl Iterator<Item = Term>) -> Vec<Term> {
        let Node::Binary(Operator::Mul, a, b) = *self.node(product) else { return Vec::new() };
        let limit = |formula: Term| {
            let Node::AtMostZero(excess) = *self.node(formula) else { return None };
            let linear = self.linear(excess);
            let [(factor, sign @ (1 | -1))] = linear.parts[..] else { return None };
            let is_new = (2..1 << 65).contains(&linear.constant.unsigned_abs());
            is_new.then(|| (factor != a && factor != b, -sign * linear.constant))
        };
        // A factor may be bounded through another variable, so the constants of others are tried too.
        let mut limits: Vec<(bool, i128)> = formulas.filter_map(limit).collect();
        limits.sort_by_key(|limit| limit.0);
        let pivots: indexmap::IndexSet<i128> = limits.into_iter().map(|limit| limit.1).collect();
        let pivots: Vec<i128> = pivots.into_iter().take(3).collect();
        [self.pivot_lemmas(product, a, b, pivots.clone()), self.pivot_lemmas(product, b, a, pivots)].concat()
    }

    fn pivot_lemmas(&mut self, product: Term, a: Term, b: Term, pivots: Vec<i128>) -> Vec<Term> {
        let mut lemmas = Vec::new();
        for pivot in pivots {
            let (at, scaled) = (self.int(pivot), self.scale(b, pivot));
            lemmas.push(self.rule(&[(at, a), (Term::ZERO, b)], &[(scaled, product)]));
            lemmas.push(self.rule(&[(a, at), (Term::ZERO, b)], &[(product, scaled)]));
            if self.range(b).low < 0 {
                lemmas.push(self.rule(&[(at, a), (b, Term::ZERO)], &[(product, scaled)]));
                lemmas.push(self.rule(&[(a, at), (b, Term::ZERO)], &[(scaled, product)]));
            }
        }
        lemmas
    }

    fn division_lemmas(&mut self, quotient: Term, a: Term, b: Term) -> Vec<Term> {
        let (zero, one, two) = (Term::ZERO, Term::ONE, self.int(2));
        let (double, below, opposite) = (self.scale(quotient, 2), self.plus(b, -1), self.scale(a, -1));
        vec![
            self.rule(&[(zero, a), (zero, b)], &[(zero, quotient), (quotient, a)]),
            self.rule(&[(a, zero), (zero, b)], &[(a, quotient), (quotient, zero)]),
            self.rule(&[(zero, a), (b, zero)], &[(opposite, quotient), (quotient, zero)]),
            self.rule(&[(a, zero), (b, zero)], &[(zero, quotient), (quotient, opposite)]),
            self.rule(&[(zero, a), (two, b)], &[(double, a)]),
            self.rule(&[(zero, a), (a, below)], &[(quotient, zero)]),
            self.rule(&[(one, b), (b, a)], &[(one, quotient)]),
            self.rule(&[(one, b), (b, one)], &[(a, quotient), (quotient, a)]),
        ]
    }

    fn remainder_lemmas(&mut self, rest: Term, a: Term, b: Term) -> Vec<Term> {
        let (zero, one, minus_one) = (Term::ZERO, Term::ONE, self.int(-1));
        let (below, above, once) = (self.plus(b, -1), self.plus(b, 1), self.sub(a, b));
        let (minus_below, minus_above) = (self.scale(below, -1), self.scale(above, -1));
        vec![
            self.rule(&[(one, b)], &[(rest, below), (minus_below, rest)]),
            self.rule(&[(b, minus_one)], &[(rest, minus_above), (above, rest)]),
            self.rule(&[(zero, a)], &[(zero, rest), (rest, a)]),
            self.rule(&[(a, zero)], &[(a, rest), (rest, zero)]),
            self.rule(&[(zero, a), (a, below)], &[(a, rest)]),
            self.rule(&[(one, b), (b, a)], &[(rest, once)]),
            self.rule(&[(b, a), (once, below)], &[(once, rest)]),
        ]
    }

    fn bit_lemmas(&mut self, result: Term, operator: Operator, a: Term, b: Term) -> Vec<Term> {
        let (zero, sum) = (Term::ZERO, self.add(a, b));
        let natural = [(zero, a), (zero, b)];
        match operator {
            Operator::And => {
                let mut lemmas = vec![
                    self.rule(&[(zero, a)], &[(zero, result), (result, a)]),
                    self.rule(&[(zero, b)], &[(zero, result), (result, b)]),
                ];
                // `x & (x - 1)` is below `x` for that reason; a negative mask clears at most its complement.
                for (value, mask) in [(a, b), (b, a)] {
                    let (least, minus_one) = (self.plus(sum, 1), self.int(-1));
                    lemmas.push(self.rule(&[(mask, minus_one)], &[(least, result), (result, value)]));
                }
                lemmas
            }
            Operator::Or => vec![self.rule(&natural, &[(a, result), (b, result), (result, sum)])],
            _ => {
                let (left, right) = (self.sub(a, b), self.sub(b, a));
                let (same, none) = (self.equal(a, b), self.is_zero(result));
                vec![self.rule(&natural, &[(left, result), (right, result), (result, sum)]), self.implies(same, none)]
            }
        }
    }
}
