//! An assignment of values to symbols, and the values of terms under it.

use super::table::Table;
use super::term::MAX_EXPONENT;
use super::{Node, Operator, Symbol, Term, Terms};
use crate::ir::Int;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) type Arguments = SmallVec<[i128; 3]>;

/// What it was not told is as near to zero as its range allows. A formula is 0 or 1.
#[derive(Clone, Default)]
pub struct Model {
    values: Table<Option<i128>>,
    points: FxHashMap<(Symbol, Arguments), (Term, i128)>,
    /// How many of the values, from the first, the solver chose.
    chosen: usize,
}

impl Model {
    /// Takes the values of opaque terms. Gives the pairs of applications that it cannot both keep.
    pub(super) fn of(terms: &Terms, values: &[(Term, i128)]) -> (Model, Vec<(Term, Term)>) {
        let chosen: Table<_> = values.iter().map(|&(term, value)| (term, Some(value))).collect();
        let mut model = Model {
            chosen: chosen.len(),
            values: chosen,
            points: FxHashMap::with_capacity_and_hasher(values.len(), Default::default()),
        };
        let mut applications: Vec<_> = values
            .iter()
            .filter(|entry| matches!(terms.node(entry.0), Node::Apply(_, list) if !list.is_empty()))
            .collect();
        applications.sort_unstable();
        let mut clashes = Vec::new();
        for &(term, value) in applications {
            if let Some(point) = model.point(terms, term) {
                let &mut (first, taken) = model.points.entry(point).or_insert((term, value));
                if taken != value {
                    clashes.push((first, term));
                }
            }
        }
        (model, clashes)
    }

    /// Leaves these opaque terms, and all that is made of them, with no value.
    pub(super) fn forget(&mut self, terms: Vec<Term>) {
        if !terms.is_empty() {
            self.values.truncate(self.chosen);
            terms.into_iter().for_each(|term| _ = self.values.insert(term, None));
        }
    }

    fn point(&mut self, terms: &Terms, application: Term) -> Option<(Symbol, Arguments)> {
        let Node::Apply(symbol, arguments) = terms.node(application) else { return None };
        Some((*symbol, arguments.iter().map(|&argument| self.value(terms, argument)).collect::<Option<_>>()?))
    }

    /// The arguments and values at which functions have been given or asked for a value.
    pub fn points(&self) -> Vec<(Symbol, SmallVec<[i128; 3]>, Term, i128)> {
        let mut points: Vec<_> =
            self.points.iter().map(|((symbol, at), &(term, value))| (*symbol, at.clone(), term, value)).collect();
        points.sort();
        points
    }

    /// Whether the solver chose a value for every symbol in the term.
    pub fn has_seen(&self, terms: &Terms, term: Term) -> bool {
        let mut seen = true;
        terms.walk([term], |inner| {
            let leaf = matches!(terms.node(inner), Node::Apply(..));
            seen &= !leaf || self.values.is_among_first(self.chosen, inner);
            seen && !leaf
        });
        seen
    }

    pub fn holds(&mut self, terms: &Terms, formula: Term) -> Option<bool> {
        self.value(terms, formula).map(|value| value != 0)
    }

    /// `None` for a number too large, or a quantifier that the solver did not see.
    pub fn value(&mut self, terms: &Terms, term: Term) -> Option<i128> {
        if let Some(value) = self.values.get(term) {
            return value;
        }
        let value = self.computed(terms, term);
        self.values.insert(term, value);
        value
    }

    /// The value that the term's operands give it, whatever the solver chose.
    pub(super) fn computed(&mut self, terms: &Terms, term: Term) -> Option<i128> {
        Some(match *terms.node(term) {
            Node::Linear(ref linear) => linear.parts.iter().try_fold(linear.constant, |sum, &(atom, factor)| {
                sum.checked_add(self.value(terms, atom)?.checked_mul(factor)?)
            })?,
            Node::Big(ref value) => i128::try_from(**value).ok()?,
            Node::Apply(_, ref arguments) => {
                let range = terms.range(term);
                let default = 0.clamp(range.low, range.high);
                if arguments.is_empty() {
                    return Some(default);
                }
                let point = self.point(terms, term)?;
                self.points.entry(point).or_insert((term, default)).1
            }
            Node::Select(condition, a, b) => {
                let chosen = if self.holds(terms, condition)? { a } else { b };
                self.value(terms, chosen)?
            }
            Node::Binary(operator, a, b) => {
                let (a, b) = (self.value(terms, a)?, self.value(terms, b)?);
                match operator {
                    Operator::Add => a.checked_add(b)?,
                    Operator::Mul => a.checked_mul(b)?,
                    Operator::Div => a.checked_div(b).unwrap_or(0),
                    Operator::Rem => a.checked_rem(b).unwrap_or(a),
                    Operator::And => a & b,
                    Operator::Or => a | b,
                    Operator::Xor => a ^ b,
                }
            }
            Node::Quotient(a, divisor) => self.value(terms, a)?.div_euclid(divisor),
            Node::Modulo(a, modulus) => self.value(terms, a)?.rem_euclid(modulus),
            Node::Wrap(ty, a) => i128::try_from(ty.wrap(Int::from(self.value(terms, a)?))).ok()?,
            Node::PowerOfTwo(a) => 2i128.checked_pow(self.value(terms, a)?.clamp(0, MAX_EXPONENT) as u32)?,
            Node::Bool(holds) => holds.into(),
            Node::AtMostZero(a) => (self.value(terms, a)? <= 0).into(),
            Node::IsZero(a) => (self.value(terms, a)? == 0).into(),
            Node::Not(a) => 1 - self.value(terms, a)?,
            Node::And(ref parts) => {
                let mut all = Some(1);
                for &part in parts.iter() {
                    match self.value(terms, part) {
                        Some(0) => return Some(0),
                        None => all = None,
                        _ => {}
                    }
                }
                all?
            }
            Node::Forall { low, high, .. } => (self.value(terms, high)? < self.value(terms, low)?).then_some(1)?,
        })
    }
}
