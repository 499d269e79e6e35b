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
use crate::verdict::{FunctionResult, Obligation, Verdict};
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
pub fn explain(shared: &Shared, results: &[FunctionResult], line: Loc) -> Vec<Explanation> {
    let mut context = Context::new(shared);
    context.explained = Some(line);
    let mut explanations = Vec::new();
    for result in results {
        let (id, function) = (result.function, shared.program.function(result.function));
        let mut on_line =
            result.obligations.iter().filter(|it| context.explains(function.site(it.site).loc)).peekable();
        let (Some(_), Some(summary)) = (on_line.peek(), shared.published(id)) else { continue };
        let mut attempt = function::first_attempt(&context, id, Given::Exactly(&summary.pre));
        explanations.extend(on_line.map(|it| Explanation {
            function: id,
            site: it.site,
            steps: steps_for(&mut attempt, it),
        }));
    }
    explanations
}

fn steps_for(attempt: &mut Attempt, &Obligation { site, ref verdict, .. }: &Obligation) -> Vec<Step> {
    let own = |goal: &&Goal| goal.site.site == site && goal.formula != Term::TRUE;
    let open = attempt.open.iter().find(own).cloned();
    let standing = match verdict {
        Verdict::Violated(_) | Verdict::Unproved { .. } => Standing::Open,
        _ if open.is_some() => Standing::Unrolled,
        Verdict::Required => Standing::Required,
        Verdict::Proved => Standing::Proved,
    };
    let all = || attempt.run.trace.goals.iter().filter(own).take(MAX_GOALS).cloned().collect();
    let goals: Vec<Goal> = open.map_or_else(all, |goal| vec![goal]);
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
