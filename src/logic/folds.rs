//! Terms that stand for a sum, or another fold, over a range; and functions that are defined by recursion.
//!
//! A fold is an application. Its symbol stands for the shape of its body, and its arguments are the two ends of the
//! range and then whatever the body takes from outside. So two folds of one shape are equal by congruence alone.

use super::{Interval, Memo, Node, Operator, Symbol, Term, Terms};
use crate::ir::FoldOp;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A range up to this long is spelt out.
pub(super) const SPELT_OUT: i128 = 64;

/// What is known of a function that calls itself, in terms of `parameters`.
pub struct Recursion {
    pub parameters: Vec<Term>,
    pub definition: Term,
    /// The same for the symbols that stand for one function in different memories.
    pub family: u32,
    /// What its only call of itself adds to each argument, and how many such calls can follow.
    pub descent: Option<(Vec<i128>, Term)>,
}

#[derive(Default)]
pub(super) struct Folds {
    /// The variable of every shape, and then its parameters.
    places: Vec<Term>,
    symbols: FxHashMap<(FoldOp, Term), Symbol>,
    shapes: FxHashMap<Symbol, (FoldOp, Term)>,
    /// The variable and body that first gave these parameters. Unlike a shape's, their parts have definitions.
    originals: FxHashMap<(Symbol, Vec<Term>), (Term, Term)>,
    recursions: FxHashMap<Symbol, Rc<Recursion>>,
    representatives: Memo,
}

/// An application of a fold's symbol, taken apart.
#[derive(Clone)]
pub(super) struct Series {
    pub term: Term,
    pub symbol: Symbol,
    pub op: FoldOp,
    pub low: Term,
    pub high: Term,
    pub parameters: Vec<Term>,
}

/// The making of a shape from a body.
struct Lifting {
    variables: Vec<Term>,
    parameters: Vec<Term>,
    done: Memo,
}

impl Terms {
    /// `body` for each `variable` from `low` to `high`, combined by `op`, which is not a quantifier.
    pub fn fold(&mut self, op: FoldOp, variable: Term, (low, high): (Term, Term), body: Term) -> Term {
        if let Some(simpler) = self.simpler_sum(op, variable, (low, high), body) {
            return simpler;
        }
        let first = self.place(0);
        let mut lifting =
            Lifting { variables: vec![variable], parameters: Vec::new(), done: Memo::from_iter([(variable, first)]) };
        let shape = self.shape(&mut lifting, body);
        let symbol = self.folds.symbols.get(&(op, shape)).copied().unwrap_or_else(|| {
            let symbol = self.symbol_aged(range_of_fold(op, self.range(shape)), self.age(shape));
            self.folds.symbols.insert((op, shape), symbol);
            self.folds.shapes.insert(symbol, (op, shape));
            symbol
        });
        let parameters = lifting.parameters;
        self.folds.originals.entry((symbol, parameters.clone())).or_insert((variable, body));
        self.part(&Series { term: Term::ZERO, symbol, op, low, high, parameters }, low, high)
    }

    /// Takes out of a sum what does not vary, and any element that a store has singled out.
    fn simpler_sum(&mut self, op: FoldOp, variable: Term, (low, high): (Term, Term), body: Term) -> Option<Term> {
        (op == FoldOp::Sum).then_some(())?;
        if !self.mentions(body, variable) {
            let span = self.sub(high, low);
            let span = self.plus(span, 1);
            let count = self.max(span, Term::ZERO);
            return Some(self.mul(count, body));
        }
        if let Node::Linear(linear) = self.node(body).clone() {
            let constant = self.int(linear.constant);
            let start = self.fold(op, variable, (low, high), constant);
            return Some(linear.parts.iter().fold(start, |total, &(atom, factor)| {
                let part = self.fold(op, variable, (low, high), atom);
                self.add_scaled(total, part, factor)
            }));
        }
        let tests = self.tests_of(variable, body);
        let singled_out = |(test, point): (Term, Term)| {
            matches!(self.node(test), Node::IsZero(_)).then_some(())?;
            Some((point, self.supposing(body, test, false))).filter(|found| found.1 != body)
        };
        let (point, elsewhere) = tests.into_iter().find_map(singled_out)?;
        let rest = self.fold(op, variable, (low, high), elsewhere);
        let (actual, counted) = (self.replace(body, variable, point), self.replace(elsewhere, variable, point));
        let (inside, correction) = (self.between(low, point, high), self.sub(actual, counted));
        let correction = self.select(inside, correction, Term::ZERO);
        Some(self.add(rest, correction))
    }

    /// The comparisons of the variable with something fixed, each with the last value up to which it does not change
    /// or, for an equality, the only value at which it can hold.
    pub(super) fn tests_of(&mut self, variable: Term, body: Term) -> Vec<(Term, Term)> {
        let mut tests = Vec::new();
        self.walk([body], |term| {
            tests.extend(matches!(self.node(term), Node::IsZero(_) | Node::AtMostZero(_)).then_some(term));
            term > variable && !matches!(self.node(term), Node::Forall { .. })
        });
        let solve = |test: Term| {
            let difference = self.children(test)[0];
            let stride = self.linear(difference).coefficient(variable);
            let rest = self.add_scaled(difference, variable, -stride);
            (stride != 0 && !self.mentions(rest, variable)).then_some(())?;
            let falls = stride < 0 && matches!(self.node(test), Node::AtMostZero(_));
            let rest = self.scale(rest, -stride.signum());
            let rest = self.plus(rest, -i128::from(falls));
            Some((test, self.quotient(rest, stride.abs())))
        };
        tests.into_iter().filter_map(solve).collect()
    }

    pub(super) fn supposing(&mut self, term: Term, test: Term, holds: bool) -> Term {
        let mut memo = Memo::from_iter([(test, self.bool(holds)), (self.not(test), self.bool(!holds))]);
        // What is supposed must not reach the definitions of the term's parts.
        self.rewrite(term, &mut memo, &mut |terms, inner| terms.definition(inner).map(|_| inner))
    }

    fn place(&mut self, index: usize) -> Term {
        while self.folds.places.len() <= index {
            let variable = self.bound_variable();
            self.folds.places.push(variable);
        }
        self.folds.places[index]
    }

    fn varies(&self, lifting: &Lifting, term: Term) -> bool {
        lifting.variables.iter().any(|&variable| self.mentions(term, variable))
    }

    fn parameter(&mut self, lifting: &mut Lifting, value: Term) -> Term {
        lifting.parameters.push(value);
        self.place(lifting.parameters.len())
    }

    fn shape(&mut self, lifting: &mut Lifting, term: Term) -> Term {
        if let Some(&done) = lifting.done.get(&term) {
            return done;
        }
        let shape = match self.node(term).clone() {
            Node::Bool(_) | Node::Big(_) => term,
            _ if self.value(term).is_some() || lifting.variables.contains(&term) => term,
            _ if !self.varies(lifting, term) && self.is_formula(term) => {
                let bit = self.select(term, Term::ONE, Term::ZERO);
                let bit = self.parameter(lifting, bit);
                self.nonzero(bit)
            }
            _ if !self.varies(lifting, term) => self.parameter(lifting, term),
            Node::Linear(_) => self.shape_of_sum(lifting, term),
            Node::IsZero(difference) => {
                let parts = self.linear(difference).parts;
                let sign = parts.iter().find(|part| self.varies(lifting, part.0)).map_or(1, |part| part.1.signum());
                let difference = self.scale(difference, sign);
                let difference = self.shape_of_sum(lifting, difference);
                self.is_zero(difference)
            }
            node => {
                if let Node::Forall { variable, .. } = node {
                    lifting.variables.push(variable);
                }
                let (of_sums, old) = (matches!(node, Node::Apply(..) | Node::AtMostZero(_)), self.children(term));
                let lifted =
                    |child| if of_sums { self.shape_of_sum(lifting, child) } else { self.shape(lifting, child) };
                let children: Vec<Term> = old.into_iter().map(lifted).collect();
                self.rebuild(term, &children)
            }
        };
        *lifting.done.entry(term).or_insert(shape)
    }

    /// All that is fixed becomes one parameter, even a zero.
    fn shape_of_sum(&mut self, lifting: &mut Lifting, term: Term) -> Term {
        let (mut fixed, mut shape) = (term, Term::ZERO);
        for (atom, factor) in self.linear(term).parts {
            if self.varies(lifting, atom) {
                let part = self.shape(lifting, atom);
                (fixed, shape) = (self.add_scaled(fixed, atom, -factor), self.add_scaled(shape, part, factor));
            }
        }
        let fixed = self.parameter(lifting, fixed);
        self.add(shape, fixed)
    }

    pub(super) fn series(&self, term: Term) -> Option<Series> {
        let Node::Apply(symbol, arguments) = self.node(term) else { return None };
        let (&(op, _), [low, high, parameters @ ..]) = (self.folds.shapes.get(symbol)?, &arguments[..]) else {
            return None;
        };
        Some(Series { term, symbol: *symbol, op, low: *low, high: *high, parameters: parameters.to_vec() })
    }

    pub(super) fn is_fold(&self, symbol: Symbol) -> bool {
        self.folds.shapes.contains_key(&symbol)
    }

    pub(super) fn is_unfolded(&self, symbol: Symbol) -> bool {
        self.is_fold(symbol) || self.folds.recursions.contains_key(&symbol)
    }

    /// The body at `index`, whether the range has that or not.
    pub(super) fn element(&mut self, series: &Series, index: Term) -> Term {
        if let Some(&(variable, body)) = self.folds.originals.get(&(series.symbol, series.parameters.clone())) {
            return self.replace(body, variable, index);
        }
        let values = std::iter::once(index).chain(series.parameters.iter().copied());
        let mut memo: Memo = self.folds.places.iter().copied().zip(values).collect();
        self.substitute(self.folds.shapes[&series.symbol].1, &mut memo)
    }

    /// The same fold over another range.
    pub(super) fn part(&mut self, series: &Series, low: Term, high: Term) -> Term {
        if let (Some(gap @ ..SPELT_OUT), Some(identity)) = (self.gap(high, low), series.op.identity()) {
            let start = self.int(identity);
            return (0..=gap).fold(start, |total, step| {
                let index = self.plus(low, step);
                let element = self.element(series, index);
                self.combine(series.op, total, element)
            });
        }
        self.unfolding(series.symbol, &[&[low, high], &series.parameters[..]].concat())
    }

    pub fn combine(&mut self, op: FoldOp, a: Term, b: Term) -> Term {
        match op {
            FoldOp::Product => self.mul(a, b),
            FoldOp::BitAnd => self.binary(Operator::And, a, b),
            FoldOp::BitOr => self.binary(Operator::Or, a, b),
            FoldOp::BitXor => self.binary(Operator::Xor, a, b),
            _ => self.add(a, b),
        }
    }

    /// An application that lemmas give a value. Its empty definition keeps a query from guessing one.
    pub fn unfolding(&mut self, symbol: Symbol, arguments: &[Term]) -> Term {
        let term = self.apply(symbol, arguments);
        if self.value(term).is_none() && self.definition(term).is_none() {
            self.define(term, Term::TRUE);
        }
        term
    }

    /// The value of `call` as a sum, wherever its recursion ends. `value` must be a base case, once some count has
    /// come down to zero, and otherwise something added to the call that is `steps` further on.
    pub fn closed_form(&mut self, call: Term, steps: &[i128], value: Term) -> Option<Term> {
        let Node::Apply(symbol, parameters) = self.node(call).clone() else { return None };
        let moved = |terms: &mut Terms, term: Term, count: Term| {
            let further = |(&at, &step): (&Term, &i128)| (at, terms.add_scaled(at, count, step));
            let mut memo: Memo = parameters.iter().zip(steps).map(further).collect();
            terms.substitute(term, &mut memo)
        };
        let is_plain = |terms: &mut Terms, term: Term| {
            !terms.leaves(term).iter().any(|&leaf| matches!(terms.node(leaf), Node::Apply(it, _) if *it == symbol))
        };
        let (inner, mut tests) = (moved(self, call, Term::ONE), Vec::new());
        self.walk([value], |term| {
            tests.extend(matches!(self.node(term), Node::IsZero(_) | Node::AtMostZero(_)).then_some(term));
            true
        });
        tests.extend(tests.clone().into_iter().map(|test| self.not(test)).collect::<Vec<_>>());
        tests.into_iter().find_map(|test| {
            let (Node::IsZero(left) | Node::AtMostZero(left)) = *self.node(test) else { return None };
            let after = moved(self, left, Term::ONE);
            let count = match (self.gap(left, after)?, self.node(test)) {
                (1, Node::AtMostZero(_)) => self.max(left, Term::ZERO),
                (sign @ (1 | -1), Node::IsZero(_)) => self.scale(left, sign),
                _ => return None,
            };
            let [base, step] = [true, false].map(|holds| self.supposing(value, test, holds));
            let added = self.sub(step, inner);
            (is_plain(self, base) && is_plain(self, added)).then_some(())?;
            // Where one argument moves, the variable is the index that it stands for.
            let (variable, last) = (self.bound_variable(), self.plus(count, -1));
            let moving: Vec<(Term, i128)> =
                parameters.iter().copied().zip(steps.iter().copied()).filter(|it| it.1 != 0).collect();
            let (low, depth) = match moving[..] {
                [(index, 1)] => (index, self.sub(variable, index)),
                [(length, -1)] => {
                    let depth = self.sub(length, variable);
                    (self.sub(length, count), self.plus(depth, -1))
                }
                _ => (Term::ZERO, variable),
            };
            let (high, body, base) = (self.add(low, last), moved(self, added, depth), moved(self, base, count));
            let sum = self.fold(FoldOp::Sum, variable, (low, high), body);
            Some(self.add(base, sum))
        })
    }

    /// The functions that a fold's body reads.
    pub(super) fn read_by_fold(&mut self, symbol: Symbol) -> Vec<Symbol> {
        let Some(&(_, shape)) = self.folds.shapes.get(&symbol) else { return Vec::new() };
        let read = |&leaf: &Term| match self.node(leaf) {
            Node::Apply(symbol, arguments) if !arguments.is_empty() => Some(*symbol),
            _ => None,
        };
        let mut leaves = Vec::new();
        self.walk([shape], |term| {
            leaves.push(term);
            true
        });
        leaves.iter().filter_map(read).collect()
    }

    /// The first quantifier that differed from this one only in its variables, so that one claim is one term.
    pub fn representative(&mut self, quantifier: Term) -> Term {
        let nameless = self.nameless(quantifier, 0, &mut Memo::default());
        *self.folds.representatives.entry(nameless).or_insert(quantifier)
    }

    /// Only a key, so unlike a rewriting it carries no definitions over, which could go on for ever.
    fn nameless(&mut self, term: Term, depth: usize, memo: &mut Memo) -> Term {
        if let Some(&done) = memo.get(&term) {
            return done;
        }
        let result = if let Node::Forall { variable, low, high, body } = *self.node(term) {
            let (place, mut inner) = (self.place(depth), Memo::default());
            let body = self.replace(body, variable, place);
            let [low, high, body] = [low, high, body].map(|part| self.nameless(part, depth + 1, &mut inner));
            self.intern(Node::Forall { variable: place, low, high, body })
        } else {
            let old = self.children(term);
            let new: Vec<Term> = old.iter().map(|&child| self.nameless(child, depth, memo)).collect();
            if new[..] == old[..] { term } else { self.rebuild(term, &new) }
        };
        memo.insert(term, result);
        result
    }

    /// The definition must be satisfiable whatever the other symbols are.
    pub fn define_recursion(&mut self, symbol: Symbol, recursion: Recursion) {
        self.folds.recursions.insert(symbol, Rc::new(recursion));
    }

    pub(super) fn recursion(&self, term: Term) -> Option<(Symbol, Rc<Recursion>)> {
        let Node::Apply(symbol, _) = self.node(term) else { return None };
        Some((*symbol, self.folds.recursions.get(symbol)?.clone()))
    }

    pub(super) fn has_recursions(&self) -> bool {
        !self.folds.recursions.is_empty()
    }

    pub fn has_unfoldings(&self) -> bool {
        !self.folds.shapes.is_empty() || self.has_recursions()
    }
}

fn range_of_fold(op: FoldOp, element: Interval) -> Interval {
    let all = Interval::ALL;
    let full = if element.bits() >= 126 { all.high } else { (1 << element.bits()) - 1 };
    match op {
        FoldOp::Sum => {
            Interval::new(if element.low >= 0 { 0 } else { all.low }, if element.high <= 0 { 0 } else { all.high })
        }
        FoldOp::Product if element.low >= 0 => Interval::new(element.low.min(1), all.high),
        FoldOp::BitOr | FoldOp::BitXor if element.low >= 0 => Interval::new(0, full),
        FoldOp::BitAnd | FoldOp::BitOr | FoldOp::BitXor => Interval::new(!full, full),
        FoldOp::Least => element,
        _ => all,
    }
}
