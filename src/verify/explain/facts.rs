//! Which of the facts at a goal are worth showing.

use crate::logic::{Effort, Path, Term};
use crate::verify::symbolic::{Executor, Goal, Remark};
use std::cmp::Reverse;

const MAX_CONSIDERED: usize = 48;
const MAX_RELATED: usize = 8;

#[derive(Clone, Copy)]
pub struct Fact {
    pub at: Path,
    /// Under which it holds, where paths have joined since.
    pub condition: Term,
    pub formula: Term,
}

impl Fact {
    pub fn whole(self, run: &mut Executor) -> Term {
        run.prover.terms.implies(self.condition, self.formula)
    }
}

/// Those that a reader would least like to see come first: earlier obligations, which only put the question back a
/// step, then what was inferred, and the longest of each. A precondition that the verdict does not rest on is before all.
pub fn known(run: &mut Executor, goal: &Goal, is_required: bool) -> Vec<Fact> {
    let prover = &mut run.prover;
    let known = prover.facts.sourced_hypotheses(&mut prover.terms, goal.path);
    let mut facts: Vec<Fact> =
        known.into_iter().map(|(at, condition, formula)| Fact { at, condition, formula }).collect();
    let is_inferred = run.context.infers_precondition(run.function);
    facts.sort_by_key(|fact| {
        let welcome = match run.remarks.get(&fact.at) {
            None if fact.at == run.entry.path && is_inferred && !is_required => 0,
            Some((_, Remark::Checked)) => 1,
            None if fact.at > run.entry.path => 2,
            _ => 3,
        };
        (welcome, Reverse(run.prover.terms.size(fact.formula)))
    });
    facts
}

pub fn entail(run: &mut Executor, facts: &[Fact], goal: Term) -> bool {
    let each: Vec<Term> = facts.iter().map(|fact| fact.whole(run)).collect();
    let all = run.prover.terms.all(each);
    let given = run.prover.assume(Path::ROOT, all);
    run.prover.proves(given, goal, Effort::Full)
}

/// A least set of the facts that gives the goal. Earlier ones are dropped first.
pub fn used(run: &mut Executor, mut facts: Vec<Fact>, goal: Term) -> Vec<Fact> {
    let mut chunk = facts.len().div_ceil(2);
    while chunk > 0 {
        let mut start = 0;
        while start < facts.len() {
            let rest = [&facts[..start], &facts[(start + chunk).min(facts.len())..]].concat();
            if entail(run, &rest, goal) { facts = rest } else { start += chunk }
        }
        chunk /= 2;
    }
    facts
}

/// What is known of the values in a goal, without what the rest implies or what speaks of the verifier's own variables.
pub fn related(run: &mut Executor, mut facts: Vec<Fact>, goal: Term) -> Vec<Fact> {
    let mut internal: Vec<Term> = run.trace.loops.iter().map(|found| found.first).collect();
    let variables = run.trace.loops.iter().flat_map(|found| &found.variables);
    internal.extend(variables.filter(|variable| variable.auxiliary).map(|variable| variable.head));
    let sought = run.prover.terms.leaves(goal);
    facts.retain(|fact| {
        let leaves = run.prover.terms.leaves(fact.formula);
        let is_guess = !run.remarks.contains_key(&fact.at) && fact.at > run.entry.path;
        leaves.iter().any(|leaf| sought.contains(leaf))
            && !leaves.iter().any(|leaf| internal.contains(leaf))
            && !(is_guess && run.prover.terms.disjuncts(fact.formula).len() > 1)
    });
    facts.drain(..facts.len().saturating_sub(MAX_CONSIDERED));
    let mut index = 0;
    while index < facts.len() {
        let (rest, whole) = ([&facts[..index], &facts[index + 1..]].concat(), facts[index].whole(run));
        if entail(run, &rest, whole) { facts = rest } else { index += 1 }
    }
    facts.split_off(facts.len().saturating_sub(MAX_RELATED))
}
