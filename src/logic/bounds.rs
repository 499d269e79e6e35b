//! The fast prover: a short search for a sum of known bounds that gives the goal.

use super::facts::linear_consequences;
use super::{Bound, Facts, Linear, Node, Path, Term, Terms};

const MAX_DEPTH: u32 = 7;
const MAX_PARTS: usize = 12;
const BOUNDS_TRIED: usize = 16;

pub(super) struct Search<'a> {
    terms: &'a mut Terms,
    facts: &'a mut Facts,
    pub fuel: u32,
    /// Formulas that hold in the case being proved, and the bounds that they give.
    supposed: Vec<Term>,
    supposed_bounds: Vec<Bound>,
    in_use: Vec<Term>,
}

impl<'a> Search<'a> {
    pub fn new(terms: &'a mut Terms, facts: &'a mut Facts, path: Path, fuel: u32) -> Search<'a> {
        facts.focus(path);
        Search { terms, facts, fuel, supposed: Vec::new(), supposed_bounds: Vec::new(), in_use: Vec::new() }
    }

    fn known(&self, formula: Term) -> bool {
        formula == Term::TRUE || self.facts.knows(formula) || self.supposed.contains(&formula)
    }

    fn spend(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    pub fn holds(&mut self, goal: Term, depth: u32) -> bool {
        if self.known(goal) {
            return true;
        }
        let negation = self.terms.not(goal);
        if self.known(negation) || !self.spend() {
            return false;
        }
        match *self.terms.node(goal) {
            Node::AtMostZero(excess) => self.at_most_zero(&self.terms.linear(excess), depth),
            Node::IsZero(term) => {
                let linear = self.terms.linear(term);
                self.at_most_zero(&linear, depth) && self.at_most_zero(&linear.negated(), depth)
            }
            Node::And(ref parts) => parts.clone().iter().all(|&part| self.holds(part, depth)),
            Node::Not(inner) => match *self.terms.node(inner) {
                Node::IsZero(term) => {
                    let linear = self.terms.linear(term);
                    [linear.negated(), linear].into_iter().any(|mut side| {
                        side.constant += 1;
                        self.at_most_zero(&side, depth + 2)
                    })
                }
                Node::And(ref excluded) => self.contradictory(&excluded.clone(), depth),
                _ => false,
            },
            _ => false,
        }
    }

    fn contradictory(&mut self, formulas: &[Term], depth: u32) -> bool {
        let negations: Vec<Term> = formulas.iter().map(|&formula| self.terms.not(formula)).collect();
        if negations.iter().any(|&negation| self.known(negation)) {
            return true;
        }
        formulas.len() <= 5
            && (0..formulas.len()).rev().any(|index| {
                let others = self.terms.all(formulas.iter().copied().filter(|&other| other != formulas[index]));
                self.supposing(others, |search| search.holds(negations[index], depth + 1))
            })
    }

    fn supposing(&mut self, formula: Term, prove: impl FnOnce(&mut Self) -> bool) -> bool {
        let sizes = (self.supposed.len(), self.supposed_bounds.len());
        self.supposed.extend(self.terms.conjuncts(formula));
        let consequences = linear_consequences(self.terms, formula);
        self.supposed_bounds.extend(consequences.iter().map(|&(excess, given)| Bound {
            excess,
            given,
            at: Path::ROOT,
        }));
        let arms = self.facts.arms_under(self.terms, formula);
        self.facts.enter_arms(&arms, true);
        let proved = prove(self);
        self.facts.enter_arms(&arms, false);
        self.supposed.truncate(sizes.0);
        self.supposed_bounds.truncate(sizes.1);
        proved
    }

    fn evident(&self, goal: &Linear) -> bool {
        self.terms.range_of(goal).high <= 0
    }

    /// Any proof cancels the newest atom with some bound, so only that atom's bounds are tried.
    fn at_most_zero(&mut self, goal: &Linear, depth: u32) -> bool {
        let range = self.terms.range_of(goal);
        if range.high <= 0 {
            return true;
        }
        let Some(&(atom, factor)) = goal.parts.last() else { return false };
        if depth >= MAX_DEPTH || goal.parts.len() > MAX_PARTS || !self.spend() || range.low > 0 {
            return false;
        }
        let known = self.facts.bounds(self.terms, atom, factor > 0, BOUNDS_TRIED);
        self.fuel = self.fuel.saturating_sub((self.supposed_bounds.len() + known.len()) as u32 / 3);
        let mut options = smallvec::SmallVec::<[_; 4]>::new();
        for &bound in self.supposed_bounds.iter().chain(&known) {
            let cancelled = |fact: &Linear| {
                let is_useful =
                    fact.coefficient(atom).signum() == factor.signum() && !self.in_use.contains(&bound.excess);
                is_useful.then(|| goal.eliminate(atom, fact)).flatten()
            };
            if let Some(rest) = self.terms.with_linear(bound.excess, cancelled) {
                let range = self.terms.range_of(&rest);
                options.extend((range.low <= 0).then_some((bound, rest, range.high > 0)));
            }
        }
        options.sort_by_key(|(bound, rest, is_hard)| (*is_hard, bound.given != Term::TRUE, rest.parts.len()));
        let easy = options.iter().take_while(|option| !option.2).count();
        let use_bound = |search: &mut Self, (bound, rest, _): &(Bound, Linear, bool)| {
            search.in_use.push(bound.excess);
            let proved = search.at_most_zero(rest, depth + 1) && search.holds(bound.given, depth + 2);
            search.in_use.pop();
            proved
        };
        options[..easy].iter().any(|option| use_bound(self, option))
            || self.by_range(goal, atom, factor, depth)
            || options[easy..].iter().any(|option| use_bound(self, option))
            || self.by_cases(goal, atom, depth)
    }

    fn by_range(&mut self, goal: &Linear, atom: Term, factor: i128, depth: u32) -> bool {
        let range = self.terms.range(atom);
        let extreme = Linear::constant(if factor > 0 { range.high } else { range.low });
        let rest =
            (extreme.constant.unsigned_abs() < 1 << 100).then(|| goal.without(atom).combine(1, &extreme, factor));
        rest.flatten().is_some_and(|rest| self.at_most_zero(&rest.tightened(), depth))
    }

    fn by_cases(&mut self, goal: &Linear, atom: Term, depth: u32) -> bool {
        let Node::Select(condition, ..) = *self.terms.node(atom) else { return false };
        let whole = self.terms.sum(goal.clone());
        [true, false].into_iter().all(|taken| {
            let negation = self.terms.not(condition);
            let (case, other) = if taken { (condition, negation) } else { (negation, condition) };
            let branch = self.terms.branch_of(whole, condition, taken);
            let branch = self.terms.linear(branch).tightened();
            self.known(other)
                || self.evident(&branch)
                || self.supposing(case, |search| search.at_most_zero(&branch, depth + 1))
                || self.holds(other, MAX_DEPTH - 2)
        })
    }
}
