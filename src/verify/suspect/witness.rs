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
    for depth in DEPTHS {
        let mut run = unrolled(context, id, depth, &doubt.fair, steps);
        let mut tries = 0;
        for goal in run.trace.goals.clone().iter().filter(|goal| doubt.origins.contains(&origin_of(goal))) {
            if tries == TRIES || run.prover.exhausted() || run.prover.follows(goal.path, goal.formula) {
                continue;
            }
            let broken = run.prover.terms.not(goal.formula);
            if let Found::Inputs(inputs) = inputs::find(&mut run, goal.path, broken) {
                tries += 1;
                if let Some(suspicion) = confirm(context, id, doubt, inputs) {
                    return Some(suspicion);
                }
            }
        }
        steps = steps.saturating_sub(run.prover.spent() + 10 * run.statements);
        if steps == 0 || run.abandoned || run.trace.cutoffs.is_empty() {
            break;
        }
    }
    None
}

fn confirm(context: &Context, entry: FunctionId, doubt: &Doubt, inputs: Inputs) -> Option<Suspicion> {
    let program = context.program;
    let Outcome::Failed { path, .. } = interp::run(program, entry, &inputs, Limits { steps: STEPS }).outcome else {
        return None;
    };
    if !path.iter().any(|site| doubt.origins.contains(site)) || context.is_open(*path.last()?) {
        return None;
    }
    // A function that others can call answers for its own contract, so the blame stops at the call.
    let is_ours = |site: &&SiteRef| {
        let function = program.function(site.function);
        site.function == entry
            || function.provenance == Provenance::User
                && !function.contract.has_pre
                && context.has_only_known_callers(site.function)
    };
    let site = *path.iter().take_while(is_ours).last()?;
    let (clauses, reason) = (doubt.clauses.clone(), doubt.reason.clone());
    Some(Suspicion { site, clauses, reason, run: Counterexample { entry, inputs, path } })
}
