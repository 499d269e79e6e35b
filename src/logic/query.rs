//! One question of satisfiability. Hypotheses and lemmas join it only when a model breaks them.

use super::quantifiers::Instances;
use super::solver::{GaveUp, Solver};
use super::{Model, Node, Operator, Term, Terms, z3_query};
use rustc_hash::FxHashSet;

pub enum Answer {
    Impossible,
    /// Below [`Effort::Exact`], the model may break what the solver did not look at.
    Possible(Model),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Only hypotheses connected to the question, and only linear lemmas.
    Light,
    /// All hypotheses, and Z3 for what is not linear.
    Full,
    /// Quantifiers are spelt out too, so that the model can be run.
    Exact,
}

pub(super) struct Cost {
    pub own: u64,
    pub asked_z3: bool,
}

const MAX_ROUNDS: u32 = 160;
const MAX_BUILDING_STEPS: u64 = 1_000_000;
/// After this many rounds, connected hypotheses are added whether broken or not.
const LAZY_ROUNDS: u32 = 6;
const MAX_POINT_LEMMAS: u32 = 24;

pub(super) struct Query<'a> {
    pub terms: &'a mut Terms,
    solver: Solver,
    effort: Effort,
    with_z3: bool,
    asked_z3: bool,
    /// Pairs of a condition and what holds under it, not yet asserted.
    waiting: Vec<(Term, Term)>,
    asserted: Vec<Term>,
    defined: usize,
    explained: FxHashSet<Term>,
    instances: Instances,
    point_lemmas: u32,
    /// The work done outside the solver.
    steps: u64,
}

impl<'a> Query<'a> {
    pub fn new(terms: &'a mut Terms, hypotheses: Vec<(Term, Term)>, effort: Effort, with_z3: bool) -> Query<'a> {
        Query {
            terms,
            with_z3,
            asked_z3: false,
            solver: Solver::new(),
            effort,
            steps: hypotheses.len() as u64,
            waiting: hypotheses,
            asserted: Vec::new(),
            defined: 0,
            explained: FxHashSet::default(),
            instances: Instances::default(),
            point_lemmas: 0,
        }
    }

    /// Whether the formula can hold along with those asked before, within this many more steps.
    pub fn ask(&mut self, formula: Term, steps: u64) -> Answer {
        let budget = if self.asserted.is_empty() { steps } else { self.cost().own + steps };
        self.refine(formula, budget).unwrap_or_else(|GaveUp| self.ask_z3(budget))
    }

    pub fn cost(&self) -> Cost {
        Cost { own: self.steps + self.solver.steps(), asked_z3: self.asked_z3 }
    }

    fn refine(&mut self, formula: Term, budget: u64) -> Result<Answer, GaveUp> {
        let is_first = self.asserted.is_empty();
        self.assert(vec![formula])?;
        let nearest = if is_first { self.take_hypotheses(None, true) } else { Vec::new() };
        self.assert(nearest)?;
        for round in 0..MAX_ROUNDS {
            if self.steps + self.solver.steps() > budget {
                break;
            }
            self.steps += self.terms.work.take();
            if !self.solver.solve(budget.saturating_sub(self.steps))? {
                return Ok(Answer::Impossible);
            }
            let values: Vec<_> = self.solver.opaque.iter().map(|&term| (term, self.solver.value(term))).collect();
            self.steps += 4 * values.len() as u64;
            let (mut model, clashes) = Model::of(self.terms, &values);
            let mut news = self.take_hypotheses((round < LAZY_ROUNDS).then_some(&mut model), true);
            news.extend(clashes.into_iter().map(|(a, b)| self.congruence(a, b)));
            if news.is_empty() {
                news = self.operation_lemmas(&mut model, false)?;
                news.extend(self.instances.lemmas(self.terms, &mut model, &self.asserted, &self.solver.opaque));
            }
            if news.is_empty() && self.effort > Effort::Light {
                news = self.take_hypotheses((self.effort == Effort::Full).then_some(&mut model), false);
            }
            if news.is_empty() && self.effort > Effort::Light {
                news = self.operation_lemmas(&mut model, true)?;
            }
            if news.is_empty() && self.effort == Effort::Exact {
                news = self.instances.exact_lemmas(self.terms, &mut model);
            }
            if news.is_empty() {
                news = self.instances.further_lemmas(self.terms, &mut model, &self.waiting, self.effort);
            }
            if news.is_empty() {
                news = self.remainder_lemmas(&mut model);
            }
            if news.is_empty() {
                if self.effort == Effort::Light {
                    self.instances.blur(self.terms, &mut model, &self.solver.opaque);
                }
                return Ok(Answer::Possible(model));
            }
            self.assert(news)?;
        }
        Err(GaveUp)
    }

    fn assert(&mut self, mut formulas: Vec<Term>) -> Result<(), GaveUp> {
        while !formulas.is_empty() {
            self.asserted.extend(&formulas);
            if self.solver.steps() + self.terms.work.get() > MAX_BUILDING_STEPS {
                return Err(GaveUp);
            }
            formulas.drain(..).try_for_each(|formula| self.solver.assert(self.terms, formula))?;
            formulas.extend(self.solver.opaque[self.defined..].iter().filter_map(|&atom| self.terms.definition(atom)));
            self.defined = self.solver.opaque.len();
            formulas.extend(self.instances.congruences(self.terms, &self.asserted));
        }
        Ok(())
    }

    /// The waiting hypotheses that the model breaks; with no model, all.
    fn take_hypotheses(&mut self, mut model: Option<&mut Model>, connected_only: bool) -> Vec<Term> {
        let mut taken = Vec::new();
        let (terms, solver) = (&mut *self.terms, &self.solver);
        self.steps += self.waiting.len() as u64 / 2;
        let symbols: FxHashSet<_> = solver.opaque.iter().filter_map(|&term| function_symbol(terms, term)).collect();
        self.waiting.retain(|&(condition, formula)| {
            let leaves = terms.leaves(formula);
            let quantified = || matches!(terms.node(formula), Node::Forall { .. } | Node::Not(_));
            let connected = |&leaf: &Term| {
                solver.has(leaf)
                    || (function_symbol(terms, leaf).is_some_and(|symbol| symbols.contains(&symbol))
                        && (model.is_some() || quantified()))
            };
            if connected_only && !leaves.is_empty() && !leaves.iter().any(connected) {
                return true;
            }
            if let Some(model) = &mut model {
                let excused = model.holds(terms, condition) == Some(false)
                    && terms.leaves(condition).iter().all(|&leaf| solver.has(leaf));
                let guessed = leaves.iter().any(|&leaf| !solver.has(leaf) && terms.definition(leaf).is_some());
                if excused || (model.holds(terms, formula) == Some(true) && !guessed) {
                    return true;
                }
            }
            taken.push(terms.implies(condition, formula));
            false
        });
        taken
    }

    fn congruence(&mut self, a: Term, b: Term) -> Term {
        let pairs = self.terms.children(a).into_iter().zip(self.terms.children(b));
        let equal: Vec<Term> = pairs.map(|(x, y)| self.terms.equal(x, y)).collect();
        let (same_place, same_value) = (self.terms.all(equal), self.terms.equal(a, b));
        let lemma = self.terms.implies(same_place, same_value);
        self.instances.note_incidental(lemma)
    }

    /// Spells out the remainders that the solver left opaque and the model gets wrong.
    fn remainder_lemmas(&mut self, model: &mut Model) -> Vec<Term> {
        let mut lemmas = Vec::new();
        for &atom in &self.solver.opaque {
            if matches!(self.terms.node(atom), Node::Modulo(..))
                && model.computed(self.terms, atom) != model.value(self.terms, atom)
                && self.explained.insert(atom)
            {
                lemmas.extend(self.terms.lemmas(atom).iter());
            }
        }
        lemmas
    }

    /// Lemmas against the operations that the model gets wrong: general ones, or ones at its own values.
    fn operation_lemmas(&mut self, model: &mut Model, at_values: bool) -> Result<Vec<Term>, GaveUp> {
        let mut lemmas = Vec::new();
        for atom in self.solver.opaque.clone() {
            if matches!(self.terms.node(atom), Node::Apply(..) | Node::Forall { .. } | Node::Modulo(..))
                || model.computed(self.terms, atom) == model.value(self.terms, atom)
            {
                continue;
            }
            if self.explained.insert(atom) {
                lemmas.extend(self.terms.lemmas(atom).iter());
                lemmas.extend(self.sibling_lemmas(atom));
            } else if at_values {
                lemmas.push(self.point_lemma(model, atom).ok_or(GaveUp)?);
            }
        }
        // Fixing values one by one gets nowhere with several bit operations.
        let bitwise = |atom: &&Term| {
            matches!(self.terms.node(**atom), Node::Binary(Operator::Xor | Operator::Or | Operator::And, ..))
                && self.terms.definition(**atom).is_none()
        };
        if at_values && !lemmas.is_empty() && self.with_z3 && self.solver.opaque.iter().filter(bitwise).count() > 3 {
            return Err(GaveUp);
        }
        self.point_lemmas += u32::from(at_values && !lemmas.is_empty());
        if self.point_lemmas > MAX_POINT_LEMMAS { Err(GaveUp) } else { Ok(lemmas) }
    }

    /// How an operation relates to others of its kind in the query.
    fn sibling_lemmas(&mut self, atom: Term) -> Vec<Term> {
        const MAX_SIBLINGS: usize = 12;
        let kind = |terms: &Terms, term| match *terms.node(term) {
            Node::Binary(operator, ..) => Some(Some(operator)),
            Node::PowerOfTwo(_) => Some(None),
            _ => None,
        };
        let siblings = self
            .solver
            .opaque
            .iter()
            .copied()
            .filter(|&other| other != atom && kind(self.terms, other) == kind(self.terms, atom));
        let siblings: Vec<Term> = siblings.take(MAX_SIBLINGS).collect();
        let mut lemmas: Vec<Term> = siblings.iter().map(|&other| self.congruence(atom, other)).collect();
        lemmas.extend(siblings.iter().flat_map(|&other| self.terms.monotonicity(atom, other)));
        let known = self.asserted.iter().copied().chain(self.waiting.iter().map(|entry| entry.1));
        lemmas.extend(self.terms.product_bounds(atom, known));
        if let Node::Binary(Operator::Div | Operator::Rem, a, b) = *self.terms.node(atom) {
            lemmas.push(self.terms.division_identity(a, b));
        }
        lemmas
    }

    /// Fixes operands at their values, the one with fewest values first, until the operation is linear.
    fn point_lemma(&mut self, model: &mut Model, atom: Term) -> Option<Term> {
        let mut operands = self.terms.children(atom);
        let divides = matches!(self.terms.node(atom), Node::Binary(Operator::Div | Operator::Rem, ..));
        let mut order: Vec<usize> = (0..operands.len()).rev().collect();
        if !divides {
            order.sort_by_key(|&at| {
                (!matches!(self.terms.node(operands[at]), Node::PowerOfTwo(_)), self.terms.range(operands[at]).bits())
            });
        }
        let mut premise = Term::TRUE;
        for at in order {
            let value = self.terms.int(model.value(self.terms, operands[at])?);
            let fixed = self.terms.equal(operands[at], value);
            premise = self.terms.and(premise, fixed);
            operands[at] = value;
            let simpler = self.terms.rebuild(atom, &operands);
            if !matches!(self.terms.node(simpler), Node::Binary(..))
                || self.terms.definition(simpler).is_some() && simpler != atom
            {
                let conclusion = self.terms.equal(atom, simpler);
                return Some(self.terms.implies(premise, conclusion));
            }
        }
        None
    }

    fn ask_z3(&mut self, budget: u64) -> Answer {
        // A query that is merely large is no easier for Z3.
        if !self.with_z3 || (self.effort < Effort::Exact && self.steps + self.solver.steps() > budget / 2) {
            return Answer::Unknown;
        }
        let rest = self.take_hypotheses(None, self.effort != Effort::Exact);
        self.asserted.extend(rest);
        let instances = self.instances.suggested(self.terms, &self.asserted);
        self.asserted.extend(instances);
        let (answer, steps) = z3_query::ask(self.terms, &self.asserted, budget);
        (self.steps, self.asked_z3) = (self.steps + steps, true);
        answer
    }
}

fn function_symbol(terms: &Terms, term: Term) -> Option<super::Symbol> {
    match terms.node(term) {
        Node::Apply(symbol, arguments) if !arguments.is_empty() => Some(*symbol),
        _ => None,
    }
}
