//! Constructors of formulas.

use super::term::Key;
use super::{Interval, Node, Term, Terms};
use smallvec::SmallVec;

/// A larger conjunction stays whole inside another, so that a long chain of them takes linear space.
const FLATTENED: usize = 12;

impl Terms {
    pub fn is_formula(&self, term: Term) -> bool {
        matches!(
            self.node(term),
            Node::Bool(_) | Node::AtMostZero(_) | Node::IsZero(_) | Node::Not(_) | Node::And(_) | Node::Forall { .. }
        )
    }

    pub fn bool(&self, holds: bool) -> Term {
        if holds { Term::TRUE } else { Term::FALSE }
    }

    pub fn at_most_zero(&mut self, term: Term) -> Term {
        let range = self.range(term);
        if range.high <= 0 || range.low > 0 {
            return self.bool(range.high <= 0);
        }
        self.remembered(Key::AtMostZero(term), |terms| terms.new_bound(term))
    }

    fn new_bound(&mut self, term: Term) -> Term {
        if let Some(lifted) = self.lift(term, &mut |terms, value| terms.at_most_zero(value)) {
            return lifted;
        }
        let tight = self.linear(term).tightened();
        let tight = self.sum(tight);
        self.intern(Node::AtMostZero(tight))
    }

    pub fn is_zero(&mut self, term: Term) -> Term {
        let range = self.range(term);
        if !range.contains(0) {
            return Term::FALSE;
        }
        if range.low == 0 {
            return self.at_most_zero(term);
        }
        if range.high == 0 {
            return self.at_most(Term::ZERO, term);
        }
        self.remembered(Key::IsZero(term), |terms| terms.new_equation(term))
    }

    fn new_equation(&mut self, term: Term) -> Term {
        if let Some(lifted) = self.lift(term, &mut |terms, value| terms.is_zero(value)) {
            return lifted;
        }
        let linear = self.linear(term);
        if linear.constant % self.stride_of(&linear).max(1) != 0 {
            return Term::FALSE;
        }
        let linear = if linear.parts[0].1 < 0 { linear.negated() } else { linear };
        let tight = self.sum(linear.tightened());
        self.intern(Node::IsZero(tight))
    }

    pub fn at_most(&mut self, a: Term, b: Term) -> Term {
        let difference = self.sub(a, b);
        self.at_most_zero(difference)
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        let next = self.plus(a, 1);
        self.at_most(next, b)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return Term::TRUE;
        }
        let difference = self.sub(a, b);
        self.is_zero(difference)
    }

    pub fn nonzero(&mut self, term: Term) -> Term {
        let zero = self.is_zero(term);
        self.not(zero)
    }

    pub fn between(&mut self, low: Term, term: Term, high: Term) -> Term {
        let (above, below) = (self.at_most(low, term), self.at_most(term, high));
        self.and(above, below)
    }

    pub fn not(&mut self, formula: Term) -> Term {
        if let Some(negation) = self.cached_negation(formula) {
            return negation;
        }
        let negation = match *self.node(formula) {
            Node::Bool(holds) => self.bool(!holds),
            Node::Not(inner) => inner,
            Node::AtMostZero(term) => {
                let opposite = self.sub(Term::ONE, term);
                self.intern(Node::AtMostZero(opposite))
            }
            _ => self.intern(Node::Not(formula)),
        };
        self.link_negations(formula, negation);
        negation
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::TRUE, other) | (other, Term::TRUE) => other,
            _ => self.remembered(Key::Both(a, b), |terms| terms.all([a, b])),
        }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::FALSE, other) | (other, Term::FALSE) => other,
            _ => {
                let (a, b) = (self.not(a), self.not(b));
                let neither = self.and(a, b);
                self.not(neither)
            }
        }
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let unless = self.not(a);
        self.or(unless, b)
    }

    /// A choice between formulas.
    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let negation = self.not(condition);
        match (a, b) {
            _ if a == b => a,
            (Term::TRUE, _) => self.or(condition, b),
            (Term::FALSE, _) => self.and(negation, b),
            (_, Term::TRUE) => self.or(negation, a),
            (_, Term::FALSE) => self.and(condition, a),
            _ => {
                let (then, otherwise) = (self.or(negation, a), self.or(condition, b));
                self.and(then, otherwise)
            }
        }
    }

    pub fn any(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        let negations: SmallVec<[Term; 8]> = formulas.into_iter().map(|formula| self.not(formula)).collect();
        let none = self.all(negations);
        self.not(none)
    }

    pub fn all(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        let mut items: SmallVec<[Term; 8]> = SmallVec::new();
        for formula in formulas {
            match self.node(formula) {
                Node::Bool(true) => {}
                Node::Bool(false) => return Term::FALSE,
                Node::And(inner) if inner.len() <= FLATTENED => items.extend(inner.iter().copied()),
                _ => items.push(formula),
            }
        }
        items.sort_unstable();
        items.dedup();
        self.work.set(self.work.get() + items.len() as u64);
        if items.len() <= 2 * FLATTENED {
            for index in 0..items.len() {
                if let Some(simpler) = self.simplified_among(items[index], &items) {
                    items[index] = simpler;
                    return self.all(items);
                }
            }
        }
        match items[..] {
            [] => Term::TRUE,
            [only] => only,
            _ => self.intern(Node::And(items[..].into())),
        }
    }

    /// A simpler form of one of the sorted `conjuncts`, given the others.
    fn simplified_among(&mut self, item: Term, conjuncts: &[Term]) -> Option<Term> {
        let known = |formula: Term| conjuncts.binary_search(&formula).is_ok();
        let negation = self.not(item);
        if known(negation) {
            return Some(Term::FALSE);
        }
        if let Node::AtMostZero(own) = *self.node(item) {
            let weaker_than = |other: Term| match *self.node(other) {
                Node::AtMostZero(other) => self.gap(own, other).is_some_and(|gap| gap < 0),
                _ => false,
            };
            return conjuncts.iter().any(|&other| weaker_than(other)).then_some(Term::TRUE);
        }
        let Node::And(excluded) = self.node(negation).clone() else { return None };
        if excluded.iter().any(|&part| self.cached_negation(part).is_some_and(known)) {
            return Some(Term::TRUE);
        }
        let open: SmallVec<[Term; 8]> = excluded.iter().copied().filter(|&part| !known(part)).collect();
        (open.len() < excluded.len()).then(|| {
            let rest = self.all(open);
            self.not(rest)
        })
    }

    pub fn conjuncts(&self, formula: Term) -> SmallVec<[Term; 4]> {
        let mut found = SmallVec::new();
        self.add_conjuncts(formula, &mut found);
        found
    }

    fn add_conjuncts(&self, formula: Term, found: &mut SmallVec<[Term; 4]>) {
        match self.node(formula) {
            Node::And(items) => items.iter().for_each(|&item| self.add_conjuncts(item, found)),
            Node::Bool(true) => {}
            _ => found.push(formula),
        }
    }

    pub fn disjuncts(&mut self, formula: Term) -> SmallVec<[Term; 4]> {
        let negation = self.not(formula);
        let mut found = self.conjuncts(negation);
        found.iter_mut().for_each(|item| *item = self.not(*item));
        found
    }

    /// A variable for [`Terms::forall`]. It is timeless, since it is never free in a result.
    pub fn bound_variable(&mut self) -> Term {
        let symbol = self.symbol_aged(Interval::ALL, 0);
        self.apply(symbol, &[])
    }

    pub fn forall(&mut self, variable: Term, low: Term, high: Term, body: Term) -> Term {
        const EXPANDED: i128 = 16;
        let empty = self.less(high, low);
        if empty == Term::TRUE || !self.mentions(body, variable) {
            return self.or(empty, body);
        }
        if let (Some(low), Some(high)) = (self.value(low), self.value(high))
            && high - low < EXPANDED
        {
            let instance = |value| {
                let value = self.int(value);
                self.replace(body, variable, value)
            };
            let instances: Vec<Term> = (low..=high).map(instance).collect();
            return self.all(instances);
        }
        self.intern(Node::Forall { variable, low, high, body })
    }
}
