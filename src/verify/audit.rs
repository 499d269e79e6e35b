//! A last look at a whole inferred precondition. Clauses that are each harmless can together, or
//! through the invariants that they give, leave code unreachable and so prove it for nothing.

use super::attempt::{Attempt, Given};
use super::infer::sense;
use super::summary::Requirement;
use crate::checks::Check;
use crate::logic::{Answer, Effort, Path, Term};

const STEPS: u64 = 300_000;

/// A function with more findings than this is plainly not passed off as verified.
const MAX_OPEN: usize = 4;

/// The attempt, or one without the clauses that cost it code.
pub fn keeping_all_code(mut attempt: Attempt, budget: u64) -> Attempt {
    for last_round in [false, true] {
        let doubtful = doubtful_clauses(&mut attempt);
        if doubtful.is_empty() || attempt.open_sites().len() > MAX_OPEN {
            break;
        }
        attempt.run.prover.allow(STEPS);
        let branches = 0..attempt.run.trace.branches.len();
        let dead: Vec<usize> = branches
            .rev()
            .filter(|&branch| is_innermost(&attempt, branch) && is_dead(&mut attempt, branch))
            .take(8)
            .collect();
        if dead.is_empty() {
            break;
        }
        let mut plain = without(&mut attempt, &doubtful, budget);
        plain.run.prover.allow(STEPS);
        let Some(lost) = dead.into_iter().find(|&branch| !is_dead(&mut plain, branch)) else { break };
        if last_round || doubtful.len() == 1 {
            return plain;
        }
        attempt.run.prover.allow(STEPS);
        let revives = |&clause: &usize| {
            attempt.precondition.switch(&mut attempt.run, clause, false);
            let alive = !is_dead(&mut attempt, lost);
            attempt.precondition.switch(&mut attempt.run, clause, true);
            alive
        };
        match doubtful.iter().rev().copied().find(revives) {
            Some(culprit) => attempt = without(&mut attempt, &[culprit], budget),
            None => return plain,
        }
    }
    attempt
}

/// Those that neither repeat an assertion nor ask only for memory.
fn doubtful_clauses(Attempt { run, precondition, .. }: &mut Attempt) -> Vec<usize> {
    let is_doubtful = |&at: &usize| {
        let clause = &precondition.clauses[at];
        let origin = run.program.site(clause.origin);
        origin.check != Check::Assertion && !origin.written && !sense::asks_only_for_memory(run, clause.formula)
    };
    (0..precondition.clauses.len()).filter(is_doubtful).collect()
}

fn without<'a>(attempt: &mut Attempt<'a>, dropped: &[usize], budget: u64) -> Attempt<'a> {
    let kept = attempt.requirements().into_iter().enumerate().filter(|entry| !dropped.contains(&entry.0));
    let kept: Vec<Requirement> = kept.map(|entry| entry.1).collect();
    let mut other = Attempt::start(attempt.run.context, attempt.run.function, attempt.run.mode.clone(), budget);
    other.solve(Given::Exactly(&kept));
    other
}

/// Whether no other branch starts within this one, so that reaching that would not show it.
fn is_innermost(attempt: &Attempt, branch: usize) -> bool {
    let (branches, facts) = (&attempt.run.trace.branches, &attempt.run.prover.facts);
    branches.get(branch + 1).is_none_or(|&next| facts.common_ancestor(branches[branch], next) != branches[branch])
}

fn is_dead(Attempt { run, .. }: &mut Attempt, branch: usize) -> bool {
    let Some(&path) = run.trace.branches.get(branch) else { return true };
    let guards: Vec<Term> = run.prover.facts.guards(Path::ROOT, path).collect();
    let reached = run.prover.terms.all(guards);
    matches!(run.prover.satisfy(path, reached, Effort::Light), Answer::Impossible)
}
