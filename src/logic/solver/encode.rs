//! Terms as clauses and rows. What is not linear becomes a variable with only its range.

use super::sat::Sat;
use super::simplex::Column;
use super::{GaveUp, Literal};
use crate::ir::Int;
use crate::logic::{Interval, Linear, Node, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A reduction whose operand spans at most this many periods is a choice, not a division.
const MAX_LAPS: i128 = 3;
/// A wider range says nothing useful, and only makes numbers overflow.
const USEFUL_BOUND: u128 = 1 << 66;

pub struct Solver {
    sat: Sat,
    literals: FxHashMap<Term, Literal>,
    columns: FxHashMap<Term, Column>,
    sums: FxHashMap<SmallVec<[(Term, i128); 2]>, Column>,
    /// The applications, operations and quantifiers met so far, whose meaning the caller supplies.
    pub opaque: Vec<Term>,
}

impl Solver {
    pub fn new() -> Solver {
        Solver {
            sat: Sat::new(),
            literals: FxHashMap::default(),
            columns: FxHashMap::default(),
            sums: FxHashMap::default(),
            opaque: Vec::new(),
        }
    }

    pub fn steps(&self) -> u64 {
        self.sat.simplex.steps + 4 * self.literals.len() as u64 + 8 * (self.columns.len() + self.sums.len()) as u64
    }

    pub fn has(&self, atom: Term) -> bool {
        self.columns.contains_key(&atom)
    }

    pub fn solve(&mut self, budget: u64) -> Result<bool, GaveUp> {
        self.sat.solve(budget.saturating_sub(self.steps() - self.sat.simplex.steps))
    }

    /// Of a member of `opaque`, in the solution found; 0 or 1 for a formula.
    pub fn value(&self, term: Term) -> i128 {
        match self.columns.get(&term) {
            Some(&column) => self.sat.simplex.value(column),
            None => i128::from(self.literals.get(&term).and_then(|&literal| self.sat.value(literal)) == Some(true)),
        }
    }

    pub fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), GaveUp> {
        self.sat.backtrack(0);
        self.assert_unless(terms, &[], formula)
    }

    fn assert_unless(&mut self, terms: &mut Terms, excuses: &[Literal], formula: Term) -> Result<(), GaveUp> {
        for part in terms.conjuncts(formula) {
            let mut clause: SmallVec<[Literal; 6]> = excuses.into();
            if let Node::IsZero(term) = *terms.node(part) {
                for side in self.sides(terms, term)? {
                    self.sat.clause(&[&clause[..], &[side]].concat());
                }
                continue;
            }
            for option in terms.disjuncts(part) {
                clause.push(self.literal(terms, option)?);
            }
            self.sat.clause(&clause);
        }
        Ok(())
    }

    /// The literals for `term <= 0` and `term >= 0`.
    fn sides(&mut self, terms: &mut Terms, term: Term) -> Result<[Literal; 2], GaveUp> {
        let linear = terms.linear(term);
        Ok([self.at_most_zero(terms, &linear)?, self.at_most_zero(terms, &linear.negated())?])
    }

    fn literal(&mut self, terms: &mut Terms, formula: Term) -> Result<Literal, GaveUp> {
        if let Some(&literal) = self.literals.get(&formula) {
            return Ok(literal);
        }
        let literal = match terms.node(formula).clone() {
            Node::Bool(holds) => Literal::new(0, holds),
            Node::Not(inner) => !self.literal(terms, inner)?,
            Node::AtMostZero(term) => self.at_most_zero(terms, &terms.linear(term))?,
            Node::IsZero(term) => {
                let sides = self.sides(terms, term)?;
                self.conjunction(&sides)
            }
            Node::And(parts) => {
                let inputs: Result<SmallVec<[Literal; 6]>, _> =
                    parts.iter().map(|&part| self.literal(terms, part)).collect();
                self.conjunction(&inputs?)
            }
            _ => {
                self.opaque.push(formula);
                self.sat.variable(false)
            }
        };
        self.literals.insert(formula, literal);
        Ok(literal)
    }

    fn conjunction(&mut self, inputs: &[Literal]) -> Literal {
        let gate = self.sat.variable(true);
        inputs.iter().for_each(|&input| self.sat.clause(&[!gate, input]));
        let converse: SmallVec<[Literal; 6]> = inputs.iter().map(|&input| !input).chain([gate]).collect();
        self.sat.clause(&converse);
        gate
    }

    fn at_most_zero(&mut self, terms: &mut Terms, linear: &Linear) -> Result<Literal, GaveUp> {
        let column = match linear.parts[..] {
            [] => return Ok(Literal::new(0, linear.constant <= 0)),
            [(_, factor), ..] if factor < 0 => {
                let mut opposite = linear.negated();
                opposite.constant += 1;
                return Ok(!self.at_most_zero(terms, &opposite)?);
            }
            [(atom, 1)] => self.column(terms, atom)?,
            _ => match self.sums.get(&linear.parts) {
                Some(&column) => column,
                None => {
                    let sum = linear.parts.iter().map(|&(atom, factor)| Ok((self.column(terms, atom)?, factor)));
                    let sum: SmallVec<[(Column, i128); 4]> = sum.collect::<Result<_, GaveUp>>()?;
                    let column = self.sat.simplex.define(&sum)?;
                    *self.sums.entry(linear.parts.clone()).or_insert(column)
                }
            },
        };
        Ok(self.sat.at_most(column, -linear.constant))
    }

    fn column(&mut self, terms: &mut Terms, atom: Term) -> Result<Column, GaveUp> {
        if let Some(&column) = self.columns.get(&atom) {
            return Ok(column);
        }
        let range = terms.range(atom);
        if matches!(terms.node(atom), Node::Big(_)) {
            return Err(GaveUp);
        }
        let column = self.sat.simplex.variable(0.clamp(range.low, range.high));
        self.columns.insert(atom, column);
        for (upper, bound) in [(false, range.low), (true, range.high)] {
            if bound.unsigned_abs() < USEFUL_BOUND {
                self.sat.simplex.bound(column, upper, bound, Literal::TRUE)?;
            }
        }
        match *terms.node(atom) {
            Node::Select(condition, a, b) => {
                let first = self.literal(terms, condition)?;
                self.equate(terms, &[!first], atom, a)?;
                self.equate(terms, &[first], atom, b)?;
            }
            Node::Quotient(..) => {
                for &lemma in terms.lemmas(atom).iter() {
                    self.assert_unless(terms, &[], lemma)?;
                }
            }
            // Unfolding a recursion nests these, and it is mostly congruence that settles them.
            Node::Modulo(_, 9..) if terms.has_recursions() => self.opaque.push(atom),
            Node::Modulo(operand, modulus) => self.reduce(terms, atom, operand, 0, modulus)?,
            Node::Wrap(ty, operand) if ty.bits <= 64 => {
                self.reduce(terms, atom, operand, ty.min().as_i128(), (Int::ONE << ty.bits).as_i128())?;
            }
            _ => self.opaque.push(atom),
        }
        Ok(column)
    }

    fn equate(&mut self, terms: &mut Terms, excuses: &[Literal], atom: Term, value: Term) -> Result<(), GaveUp> {
        let difference = terms.sub(atom, value);
        for side in self.sides(terms, difference)? {
            self.sat.clause(&[excuses, &[side]].concat());
        }
        Ok(())
    }

    /// Says that `atom` is the value in `least..least + period` that is congruent to `operand`.
    fn reduce(
        &mut self,
        terms: &mut Terms,
        atom: Term,
        operand: Term,
        least: i128,
        period: i128,
    ) -> Result<(), GaveUp> {
        let shifted = terms.plus(operand, -least);
        let laps: Interval = terms.range(shifted).quotient(period);
        if period.unsigned_abs() >= USEFUL_BOUND {
            return Err(GaveUp);
        }
        if laps.is_finite() && laps.high - laps.low < MAX_LAPS {
            for lap in laps.low..=laps.high {
                let value = terms.plus(operand, -lap * period);
                let (first, last) = (terms.int(least), terms.int(least + period - 1));
                let (above, below) = (terms.at_most(first, value), terms.at_most(value, last));
                let excuses = [!self.literal(terms, above)?, !self.literal(terms, below)?];
                self.equate(terms, &excuses, atom, value)?;
            }
            return Ok(());
        }
        let lap = terms.quotient(shifted, period);
        let value = terms.add_scaled(operand, lap, -period);
        self.equate(terms, &[], atom, value)
    }
}
