//! Preconditions and assumptions that nothing can meet, and from which anything would follow.

use super::function::SUMMARY_STEPS;
use super::symbolic::Executor;
use crate::checks::Check;
use crate::ir::SiteId;
use crate::logic::{Answer, Effort, Path, Term};
use crate::verdict::Obligation;

/// An open obligation for each clause that leaves no run, where some run was left before it.
pub fn contradictions(run: &mut Executor) -> Vec<Obligation> {
    let mut found = Vec::new();
    if run.program.function(run.function).contract.has_system_pre {
        return found;
    }
    for (site, (before, formula)) in run.supposed.clone() {
        // `pre(0)` is how a contract says that the function is never to be called.
        let clause = run.program.function(run.function).site(site);
        if clause.check == Check::Precondition && matches!(clause.text.as_str(), "0" | "false") {
            continue;
        }
        run.prover.allow(SUMMARY_STEPS / 4);
        if is_impossible(run, before, formula) && !is_impossible(run, before, Term::TRUE) {
            found.push(contradiction(site));
        }
    }
    found
}

fn is_impossible(run: &mut Executor, path: Path, formula: Term) -> bool {
    let allowance = std::mem::take(&mut run.prover.z3_allowance);
    let answer = run.prover.satisfy(path, formula, Effort::Full);
    run.prover.z3_allowance = allowance;
    matches!(answer, Answer::Impossible)
}

fn contradiction(site: SiteId) -> Obligation {
    Obligation::unproved(site, "it can never hold there, so anything would be proved after it")
}
