//! Terms as clauses and rows. What is not linear becomes a variable with only its range.

use super::agenda::Subject;
use super::sat::Sat;
use super::simplex::Column;
use super::{GaveUp, Literal};
use crate::ir::Int;
use crate::logic::table::Table;
use crate::logic::{Interval, Linear, Node, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A reduction whose operand spans at most this many periods is a choice, not a division.
const MAX_LAPS: i128 = 3;
const MAX_COMPARED: usize = 8;
/// A wider range says nothing useful, and only makes numbers overflow.
const USEFUL_BOUND: u128 = 1 << 66;

pub struct Solver {
    sat: Sat,
    literals: Table<Literal>,
    columns: Table<Column>,
    sums: FxHashMap<SmallVec<[(Column, i128); 4]>, Column>,
    quotients: Vec<Term>,
    /// The applications, operations and quantifiers met so far, whose meaning the caller supplies.
    pub opaque: Vec<Term>,
}

impl Solver {
    pub fn new() -> Solver {
        Solver {
            sat: Sat::new(),
            literals: Table::default(),
            columns: Table::default(),
            sums: FxHashMap::default(),
            opaque: Vec::new(),
            quotients: Vec::new(),
        }
    }

    pub fn steps(&self) -> u64 {
        self.sat.simplex.steps + 4 * self.literals.len() as u64 + 8 * (self.columns.len() + self.sums.len()) as u64
    }

    pub fn has(&self, atom: Term) -> bool {
        self.columns.has(atom)
    }

    pub fn solve(&mut self, budget: u64) -> Result<bool, GaveUp> {
        self.sat.solve(budget.saturating_sub(self.steps() - self.sat.simplex.steps))
    }

    /// Of a member of `opaque`, in the solution found; 0 or 1 for a formula.
    pub fn value(&self, term: Term) -> i128 {
        match self.columns.get(term) {
            Some(column) => self.sat.simplex.value(column),
            None => i128::from(self.literals.get(term).and_then(|literal| self.sat.value(literal)) == Some(true)),
        }
    }

    pub fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), GaveUp> {
        self.sat.backtrack(0);
        self.state(terms, None, formula)
    }

    /// `owner` is what the formula defines, if anything.
    fn state(&mut self, terms: &mut Terms, owner: Option<Subject>, formula: Term) -> Result<(), GaveUp> {
        for part in terms.conjuncts(formula) {
            if let Node::IsZero(term) = *terms.node(part) {
                for side in self.sides(terms, &terms.linear(term))? {
                    self.sat.require(owner, &[side]);
                }
                continue;
            }
            let mut clause = SmallVec::<[Literal; 6]>::new();
            for option in terms.disjuncts(part) {
                clause.push(self.literal(terms, option)?);
            }
            self.sat.require(owner, &clause);
        }
        Ok(())
    }

    /// The literals for `sum <= 0` and `sum >= 0`.
    fn sides(&mut self, terms: &mut Terms, sum: &Linear) -> Result<[Literal; 2], GaveUp> {
        let Some((column, sign)) = self.signed_column(terms, sum)? else {
            return Ok([sum.constant <= 0, sum.constant >= 0].map(|holds| Literal::new(0, holds)));
        };
        let at = -sign * sum.constant;
        Ok([self.sat.at_most(column, at), !self.sat.at_most(column, at - 1)])
    }

    fn literal(&mut self, terms: &mut Terms, formula: Term) -> Result<Literal, GaveUp> {
        if let Some(literal) = self.literals.get(formula) {
            return Ok(literal);
        }
        let literal = match terms.node(formula).clone() {
            Node::Bool(holds) => Literal::new(0, holds),
            Node::Not(inner) => !self.literal(terms, inner)?,
            Node::AtMostZero(term) => self.at_most_zero(terms, &terms.linear(term))?,
            Node::IsZero(term) => {
                let sides = self.sides(terms, &terms.linear(term))?;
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
        let owner = Some(Subject::Variable(gate.variable()));
        inputs.iter().for_each(|&input| self.sat.require(owner, &[!gate, input]));
        let converse: SmallVec<[Literal; 6]> = inputs.iter().map(|&input| !input).chain([gate]).collect();
        self.sat.require(owner, &converse);
        gate
    }

    fn at_most_zero(&mut self, terms: &mut Terms, sum: &Linear) -> Result<Literal, GaveUp> {
        Ok(match self.signed_column(terms, sum)? {
            None => Literal::new(0, sum.constant <= 0),
            Some((column, 1)) => self.sat.at_most(column, -sum.constant),
            Some((column, _)) => !self.sat.at_most(column, sum.constant - 1),
        })
    }

    /// The column that, times the sign, is the sum without its constant. `None` if that leaves nothing.
    fn signed_column(&mut self, terms: &mut Terms, sum: &Linear) -> Result<Option<(Column, i128)>, GaveUp> {
        let sign = match sum.parts[..] {
            [] => return Ok(None),
            [(atom, sign @ (1 | -1))] => return Ok(Some((self.column(terms, atom)?, sign))),
            [(_, factor), ..] => factor.signum(),
        };
        let mut row = SmallVec::<[(Column, i128); 4]>::new();
        for &(atom, factor) in &sum.parts {
            row.push((self.column(terms, atom)?, factor * sign));
        }
        if let Some(&column) = self.sums.get(&row) {
            return Ok(Some((column, sign)));
        }
        let column = self.sat.simplex.define(&row)?;
        row.iter().for_each(|entry| self.sat.agenda.add_column(Subject::Column(column), entry.0));
        self.sums.insert(row, column);
        Ok(Some((column, sign)))
    }

    fn column(&mut self, terms: &mut Terms, atom: Term) -> Result<Column, GaveUp> {
        if let Some(column) = self.columns.get(atom) {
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
                // The choice is made first, so that only one arm has to hold.
                self.sat.agenda.add_clause(Some(Subject::Column(column)), &[first, !first]);
            }
            Node::Quotient(..) => {
                for &lemma in terms.lemmas(atom).iter() {
                    self.state(terms, Some(Subject::Column(column)), lemma)?;
                }
                self.compare_quotients(terms, atom, column)?;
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

    /// Two roundings of one number differ by one of two amounts. Splitting on each quotient alone would never show it.
    fn compare_quotients(&mut self, terms: &mut Terms, atom: Term, column: Column) -> Result<(), GaveUp> {
        let Node::Quotient(dividend, divisor) = *terms.node(atom) else { return Ok(()) };
        let gap = |&other: &Term| match *terms.node(other) {
            Node::Quotient(own, by) if by == divisor => Some((other, terms.gap(dividend, own)?)),
            _ => None,
        };
        if let Some((other, gap)) = self.quotients.iter().rev().take(MAX_COMPARED).find_map(gap) {
            let difference = terms.sub(atom, other);
            let excess = terms.plus(difference, -gap.div_euclid(divisor));
            let least = self.at_most_zero(terms, &terms.linear(excess))?;
            self.sat.agenda.add_clause(Some(Subject::Column(column)), &[least, !least]);
        }
        self.quotients.push(atom);
        Ok(())
    }

    fn equate(&mut self, terms: &mut Terms, excuses: &[Literal], atom: Term, value: Term) -> Result<(), GaveUp> {
        let difference = terms.with_linear(value, |value| Linear::atom(atom).combine(1, value, -1)).ok_or(GaveUp)?;
        let owner = self.columns.get(atom).map(Subject::Column);
        for side in self.sides(terms, &difference)? {
            let mut clause = SmallVec::<[Literal; 4]>::from_slice(excuses);
            clause.push(side);
            self.sat.require(owner, &clause);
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
