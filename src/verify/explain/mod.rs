//! A proof as steps in the user's names, with only the facts that it uses.

mod facts;
mod names;
mod table;

use super::attempt::{Attempt, Given};
use super::context::{Context, Shared};
use super::function;
use super::symbolic::Goal;
use crate::ir::{FunctionId, SiteId};
use crate::logic::Term;
use crate::source::Loc;
use table::{Standing, Table};

const STEPS: u64 = 2_000_000;
/// An operation has a goal for each time that the run meets it.
const MAX_GOALS: usize = 4;

/// One row. Its texts may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub line: u32,
    /// The versions of variables that the step brings in.
    pub variables: String,
    pub known: String,
    pub why: String,
    /// Empty where it is as in the row above.
    pub left: String,
}

pub struct Explanation {
    pub function: FunctionId,
    pub site: SiteId,
    /// None where the types, the constants or the ambient conditions decide it.
    pub steps: Vec<Step>,
}

/// Explains each obligation on the line. Its functions' summaries must be in `shared`.
pub fn explain(shared: &Shared, line: Loc) -> Vec<Explanation> {
    let mut context = Context::new(shared);
    context.explained = Some(line);
    let mut explanations = Vec::new();
    for id in shared.program.function_ids() {
        let (function, Some(summary)) = (shared.program.function(id), shared.published(id)) else { continue };
        let sites: Vec<SiteId> =
            function::listed_sites(function).filter(|&site| context.explains(function.site(site).loc)).collect();
        if sites.is_empty() {
            continue;
        }
        let mut attempt = function::first_attempt(&context, id, Given::Exactly(&summary.pre));
        explanations.extend(sites.into_iter().map(|site| Explanation {
            function: id,
            site,
            steps: steps_for(&mut attempt, site, summary.open.contains(&site)),
        }));
    }
    explanations
}

fn steps_for(attempt: &mut Attempt, site: SiteId, is_finding: bool) -> Vec<Step> {
    let own = |goal: &&Goal| goal.site.site == site && goal.formula != Term::TRUE;
    let (standing, goals): (Standing, Vec<Goal>) = match attempt.open.iter().find(own) {
        Some(goal) => (if is_finding { Standing::Open } else { Standing::Unrolled }, vec![goal.clone()]),
        None => (Standing::Proved, attempt.run.trace.goals.iter().filter(own).take(MAX_GOALS).cloned().collect()),
    };
    let loops = &attempt.run.trace.loops;
    let ending = attempt.measures.iter().find(|entry| loops[*entry.0].termination.is_some_and(|own| own.site == site));
    let ending = ending.map(|(&index, measure)| (loops[index].clone(), measure.clone()));
    attempt.run.prover.allow(STEPS);
    let mut table = Table::new(&mut attempt.run, site);
    goals.iter().for_each(|goal| table.goal(goal, standing));
    if let Some((found, measure)) = ending {
        table.measure(&found, &measure);
    }
    table.steps
}
