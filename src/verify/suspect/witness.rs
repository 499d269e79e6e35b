//! The run that turns a doubt into a finding.

use super::{Doubt, origin_of};
use crate::interp::{self, Limits, Outcome};
use crate::ir::{Expr, FunctionId, Provenance, SiteRef};
use crate::verdict::{Counterexample, Suspicion};
use crate::verify::Context;
use crate::verify::inputs::{self, Found};
use crate::verify::symbolic::{Executor, Mode};
use crate::witness::Inputs;

/// In the prover's steps, for all depths together.
const STEPS: u64 = 1_500_000;
const DEPTHS: [u32; 5] = [1, 2, 4, 8, 24];
const TRIES: usize = 4;

/// Unrolls the function from any state in which `given` holds.
pub fn unrolled<'a>(context: &'a Context<'a>, id: FunctionId, depth: u32, given: &[Expr], steps: u64) -> Executor<'a> {
    let mut run = Executor::run(context, id, Mode { depth: Some(depth), steps, ..Mode::default() });
    run.prover.allow(steps);
    let entry = run.entry.clone();
    for condition in given {
        let formula = run.truth(&entry, condition);
        run.prover.facts.attach(&mut run.prover.terms, entry.path, formula);
    }
    run
}

pub fn failure(context: &Context, id: FunctionId, doubt: &Doubt) -> Option<Suspicion> {
    let mut steps = STEPS;

    let suspicion = |site, run| {
        let (clauses, reason) = (doubt.clauses.clone(), doubt.reason.clone());
        Suspicion { site, clauses, reason, entry: id, run }
    };
    for depth in DEPTHS {
        let mut run = unrolled(context, id, depth, &doubt.fair, steps);
        let (mut tries, mut is_ruled_out) = (0, !run.abandoned && run.trace.cutoffs.is_empty());
        for goal in run.trace.goals.clone().iter().filter(|goal| doubt.origins.contains(&origin_of(goal))) {
            if tries == TRIES || run.prover.exhausted() {
                is_ruled_out = false;
                break;
            }
            let broken = run.prover.terms.not(goal.formula);
            let is_safe = run.prover.follows(goal.path, goal.formula);
            match if is_safe { Found::Impossible } else { inputs::find(&mut run, goal.path, broken) } {
                Found::Impossible => continue,
                Found::Nothing => {}
                Found::Inputs(inputs) => {
                    if let Some((site, failure)) = confirm(context, id, doubt, inputs) {
                        return Some(suspicion(site, Some(failure)));
                    }
                }
            }
            (tries, is_ruled_out) = (tries + 1, false);
        }
        if is_ruled_out {
            return None;
        }
        steps = steps.saturating_sub(run.prover.spent() + 10 * run.statements);
        if steps == 0 || run.abandoned || run.trace.cutoffs.is_empty() {
            break;
        }
    }
    let site = doubt.origins.iter().find(|&&site| doubt.is_plain && answers_for(context, id, site))?;
    Some(suspicion(*site, None))
}

/// A function that others can call answers for its own contract, so the blame stops at the call.
fn answers_for(context: &Context, entry: FunctionId, site: SiteRef) -> bool {
    let function = context.program.function(site.function);
    site.function == entry
        || function.provenance == Provenance::User
            && !function.contract.has_pre
            && context.has_only_known_callers(site.function)
}

/// The operation to blame, and the run.
fn confirm(context: &Context, entry: FunctionId, doubt: &Doubt, inputs: Inputs) -> Option<(SiteRef, Counterexample)> {
    let program = context.program;
    let Outcome::Failed { path, .. } = interp::run(program, entry, &inputs, Limits { steps: STEPS }).outcome else {
        return None;
    };
    if !path.iter().any(|site| doubt.origins.contains(site)) || context.is_open(*path.last()?) {
        return None;
    }
    let site = *path.iter().take_while(|&&site| answers_for(context, entry, site)).last()?;
    Some((site, Counterexample { entry, inputs, path }))
}
