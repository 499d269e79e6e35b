//! Clauses that exclude just the boundary value that one of the function's own tests admits.

use super::{is_authors_word, origin_of};
use crate::checks::Check;
use crate::ir::SiteRef;
use crate::logic::{Answer, Effort, Node, Path, Term};
use crate::verify::attempt::Attempt;
use crate::verify::infer::subjects;
use crate::verify::print::Printer;
use crate::verify::symbolic::{Executor, Goal};

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Boundary {
    /// The operation behind the clause.
    pub origin: SiteRef,
    pub reason: String,
    /// Whether the operation itself is known to fail there, and not only the clause.
    pub is_plain: bool,
}

pub fn excluded(attempt: &mut Attempt) -> Vec<Boundary> {
    let Attempt { run, precondition, .. } = attempt;
    let goals = run.trace.goals.clone();
    let asserted = goals.iter().filter(|goal| run.program.site(goal.site).check == Check::Assertion);
    let asserted: Vec<Term> = asserted.map(|goal| goal.formula).collect();
    let mut found = Vec::new();
    for clause in &precondition.clauses {
        let goal = goals.iter().find(|goal| origin_of(goal) == clause.origin);
        let Some(goal) = goal.filter(|_| !is_authors_word(run, clause.origin)) else { continue };
        if let Some(test) = goals.iter().filter(|it| origin_of(it) == clause.origin).find_map(|it| loose_test(run, it))
        {
            found.push(Boundary { origin: clause.origin, reason: test, is_plain: true });
            continue;
        }
        let tests = tests_before(run, goal, &asserted);
        let about = subjects(&run.prover.terms, clause.formula);
        for &test in &tests {
            let Node::AtMostZero(excess) = *run.prover.terms.node(test) else { continue };
            if !subjects(&run.prover.terms, test).iter().any(|subject| about.contains(subject)) {
                continue;
            }
            let terms = &mut run.prover.terms;
            let (boundary, passed, broken) =
                (terms.is_zero(excess), terms.all(tests.iter().copied()), terms.not(clause.formula));
            let (on, off) = (terms.and(passed, boundary), terms.not(boundary));
            let never = [terms.and(on, clause.formula), terms.all([passed, off, broken])];
            let inside = terms.all([passed, off]);
            let is_exact = precondition.without(run, |run| {
                let mut is_impossible =
                    |case| matches!(run.prover.satisfy(run.entry.path, case, Effort::Light), Answer::Impossible);
                never.into_iter().all(&mut is_impossible) && !is_impossible(inside)
            });
            if let Some(text) = is_exact.then(|| Printer::new(run).print(boundary)).flatten() {
                let reason = format!("it excludes `{text}`, which the function's own test admits");
                found.push(Boundary { origin: clause.origin, reason, is_plain: false });
                break;
            }
        }
    }
    found
}

/// A test of a value that varies in a loop, which lets through one more than the goal allows.
fn loose_test(run: &mut Executor, goal: &Goal) -> Option<String> {
    let guards: Vec<Term> = run.prover.facts.guards(Path::ROOT, goal.path).collect();
    let terms = &mut run.prover.terms;
    let tests: Vec<Term> = guards.into_iter().flat_map(|guard| terms.conjuncts(guard)).collect();
    let parts = terms.conjuncts(goal.formula);
    let is_loose = |part: &Term| {
        let Node::AtMostZero(excess) = *terms.node(*part) else { return false };
        let is_constant = terms.linear(excess).parts.len() == 1 && terms.age(excess) > 0;
        let looser = terms.plus(excess, -1);
        is_constant && !tests.contains(part) && tests.contains(&terms.at_most_zero(looser))
    };
    let is_index = run.program.site(origin_of(goal)).check == Check::Bounds;
    (is_index && parts.iter().any(is_loose))
        .then(|| "it keeps an index from a value that the function's own test admits".into())
}

/// What the function has tested of its inputs by the time that it reaches the goal.
fn tests_before(run: &mut Executor, goal: &Goal, asserted: &[Term]) -> Vec<Term> {
    let guards: Vec<Term> = run.prover.facts.guards(Path::ROOT, goal.path).collect();
    let all = guards.iter().chain(asserted).flat_map(|&test| run.prover.terms.conjuncts(test));
    all.filter(|&test| run.on_entry(test)).collect()
}
