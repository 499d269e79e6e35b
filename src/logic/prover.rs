//! The tiers of proof behind one interface, with one budget.

use super::bounds::Search;
use super::query::Query;
use super::{Answer, Effort, Facts, Model, Path, Term, Terms, self_check};

const GLANCE_FUEL: u32 = 20;
const SEARCH_FUEL: u32 = 60;
/// What one step of the fast prover costs, in the solver's steps.
const STEPS_PER_FUEL: u64 = 5;

#[derive(Default)]
pub struct Prover {
    pub terms: Terms,
    pub facts: Facts,
    /// Work done so far. Budgets count steps and never time, so that every run gives the same answers.
    pub steps: u64,
    /// No solver is asked once `steps` has passed this.
    pub budget: u64,
    /// How often Z3 has been asked, and may be.
    pub z3_queries: u32,
    pub z3_allowance: u32,
    /// How many queries were given up on. Unless it is `patient`, each makes the later ones shorter.
    pub(super) unanswered: u32,
    /// Whether hard queries are worth their cost, guesses included.
    pub patient: bool,
}

impl Prover {
    fn search(&mut self, path: Path, goal: Term, fuel: u32) -> bool {
        if goal == Term::TRUE || goal == Term::FALSE {
            return goal == Term::TRUE;
        }
        let mut search = Search::new(&mut self.terms, &mut self.facts, path, fuel);
        let proved = search.holds(goal, 0);
        self.steps += u64::from(fuel - search.fuel) * STEPS_PER_FUEL;
        if proved && self_check::is_due() {
            self_check::confirm(self, path, goal, true);
        }
        proved
    }

    /// Whether the goal is plain from what is known. Cheap enough to simplify with.
    pub fn evident(&mut self, path: Path, goal: Term) -> bool {
        self.search(path, goal, GLANCE_FUEL)
    }

    /// Whether the fast prover shows the goal.
    pub fn follows(&mut self, path: Path, goal: Term) -> bool {
        self.search(path, goal, SEARCH_FUEL)
    }

    /// `formula`, or the truth value that it evidently has.
    pub fn decided(&mut self, path: Path, formula: Term) -> Term {
        let negation = self.terms.not(formula);
        if self.evident(path, formula) {
            Term::TRUE
        } else if self.evident(path, negation) {
            Term::FALSE
        } else {
            formula
        }
    }

    /// The steps so far, the building of terms included.
    pub fn spent(&mut self) -> u64 {
        self.steps += self.terms.work.take();
        self.steps
    }

    pub fn exhausted(&mut self) -> bool {
        self.spent() > self.budget
    }

    /// Allows this many more steps.
    pub fn allow(&mut self, steps: u64) {
        self.budget = self.spent() + steps;
    }

    /// Whether `formula` can hold at `path`.
    pub fn satisfy(&mut self, path: Path, formula: Term, effort: Effort) -> Answer {
        self.satisfy_narrowing(path, formula, effort, |_, _| None)
    }

    /// As [`Self::satisfy`], but `narrow` may answer each model with a stronger formula, which is then
    /// asked of the same solver. The answer is to the last formula.
    pub fn satisfy_narrowing(
        &mut self,
        path: Path,
        mut formula: Term,
        effort: Effort,
        mut narrow: impl FnMut(&mut Terms, &mut Model) -> Option<Term>,
    ) -> Answer {
        if formula == Term::FALSE {
            return Answer::Impossible;
        }
        if self.exhausted() {
            return Answer::Unknown;
        }
        let most = match effort {
            Effort::Light => 80_000,
            Effort::Full => 300_000,
            Effort::Exact => 2_000_000,
        };
        let most = if self.patient { most } else { most >> (self.unanswered / 2).min(2) };
        let left = self.budget.saturating_sub(self.steps).saturating_add(40_000);
        let hypotheses = self.facts.hypotheses(&mut self.terms, path);
        let with_z3 = self.z3_queries < self.z3_allowance && (self.patient || effort > Effort::Light);
        let mut query = Query::new(&mut self.terms, hypotheses, effort, with_z3);
        let mut answer = query.ask(formula, most.min(left));
        while let (Answer::Possible(model), false) = (&mut answer, query.cost().asked_z3)
            && let Some(stronger) = narrow(query.terms, model)
        {
            formula = stronger;
            answer = query.ask(formula, most.min(left.saturating_sub(query.cost().own)));
        }
        let steps = query.cost();

        self.steps += steps.own;
        if matches!(answer, Answer::Impossible) && self_check::is_due() {
            self_check::confirm(self, path, formula, false);
        }
        self.z3_queries += u32::from(steps.asked_z3);
        self.unanswered += u32::from(matches!(answer, Answer::Unknown));
        answer
    }

    /// Whether the goal can fail at `path`, cheapest tier first.
    pub fn refute(&mut self, path: Path, goal: Term, effort: Effort) -> Answer {
        let fuel = if self.exhausted() { GLANCE_FUEL } else { SEARCH_FUEL };
        if self.search(path, goal, fuel) {
            return Answer::Impossible;
        }
        let failure = self.terms.not(goal);
        self.satisfy(path, failure, effort)
    }

    pub fn proves(&mut self, path: Path, goal: Term, effort: Effort) -> bool {
        matches!(self.refute(path, goal, effort), Answer::Impossible)
    }

    pub fn assume(&mut self, path: Path, formula: Term) -> Path {
        self.facts.assume(&mut self.terms, path, formula)
    }
}
