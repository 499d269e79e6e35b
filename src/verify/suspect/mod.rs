//! Inferred preconditions that would pass a function's own bug off as its callers' duty.
//!
//! A guesser names a [`Doubt`]: a precondition that the function's signature and tests suggest in
//! place of the inferred one. It is reported if a run that meets it fails, or if the clauses in doubt
//! are plainly off by one and no search rules that out.

mod boundaries;
mod buffers;
mod state;
mod witness;

use super::attempt::Attempt;
use super::context::{Context, Shared};
use super::express::Expresser;
use super::function::{SUMMARY_STEPS, Verified};
use super::infer::precondition::Clause;
use super::print::Printer;
use super::reuse::Reuse;
use super::summary::Requirement;
use super::symbolic::{Executor, Goal};
use crate::checks::Check;
use crate::ir::{Callee, Expr, FunctionId, SiteRef};
use crate::logic::Term;
use crate::verdict::Suspicion;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What one function's analysis leaves for [`judge`].
#[derive(Default, Serialize, Deserialize)]
pub struct Doubts {
    own: Vec<Doubt>,
    /// The operations whose clauses exclude a tested boundary. A static function's callers inherit them.
    boundaries: Vec<boundaries::Boundary>,
    bounds: Vec<state::Bound>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Doubt {
    /// What a caller could fairly be expected to meet.
    fair: Vec<Expr>,
    /// The operations that may then fail.
    origins: BTreeSet<SiteRef>,
    /// The clauses in doubt.
    clauses: String,
    reason: String,
    /// Whether the clauses speak for themselves, so that it needs no failing run.
    is_plain: bool,
}

impl Doubt {
    /// Puts `supposed` in place of the clauses in doubt.
    fn new(attempt: &mut Attempt, doubted: &[Clause], supposed: Term, reason: String) -> Option<Doubt> {
        let Attempt { run, precondition, .. } = attempt;
        let kept = precondition.clauses.iter().map(|clause| clause.formula);
        let kept = kept.filter(|&formula| doubted.iter().all(|clause| clause.formula != formula));
        let fair = kept.chain([supposed]).map(|formula| Expresser::default().term(run, formula));
        let fair = fair.collect::<Option<_>>()?;
        let texts: Vec<String> = doubted.iter().filter_map(|clause| Printer::new(run).print(clause.formula)).collect();
        let origins = doubted.iter().map(|clause| clause.origin).collect();
        Some(Doubt { fair, origins, clauses: texts.join("; "), reason, is_plain: false })
    }

    /// Drops the clauses that come from one operation.
    fn of_origin(pre: &[Requirement], origin: SiteRef, reason: String) -> Doubt {
        let (doubted, kept): (Vec<_>, Vec<_>) = pre.iter().partition(|clause| clause.origin == origin);
        Doubt {
            fair: kept.iter().map(|clause| clause.words.condition.clone()).collect(),
            origins: [origin].into(),
            clauses: doubted.iter().map(|clause| clause.words.text.as_str()).collect::<Vec<_>>().join("; "),
            reason,
            is_plain: false,
        }
    }
}

fn origin_of(goal: &Goal) -> SiteRef {
    goal.origin.unwrap_or(goal.site)
}

/// An assertion is the author's own word on what callers owe, and so is a `pre` that they wrote.
fn is_authors_word(run: &Executor, origin: SiteRef) -> bool {
    let site = run.program.site(origin);
    site.check == Check::Assertion
        || site.written && run.program.function(origin.function).provenance == crate::ir::Provenance::User
}

pub fn doubts(attempt: &mut Attempt) -> Doubts {
    let (context, id) = (attempt.run.context, attempt.run.function);
    if !context.settings.checks.contains(Check::SuspectContract) || attempt.precondition.clauses.is_empty() {
        return Doubts::default();
    }
    attempt.run.prover.allow(SUMMARY_STEPS);
    let boundaries = boundaries::excluded(attempt);
    if context.has_only_known_callers(id) {
        let own = buffers::doubts(attempt).into_iter().map(|doubt| Doubt { is_plain: false, ..doubt }).collect();
        return Doubts { own, boundaries, bounds: Vec::new() };
    }
    Doubts { own: buffers::doubts(attempt), boundaries, bounds: state::bounds(attempt) }
}

/// Adds a suspicion for each doubt that a run bears out.
pub fn judge(shared: &Shared, reuse: &Reuse, all: &mut [Verified]) {
    let escapes = state::escapes(shared, reuse, all);
    let boundaries: FxHashMap<FunctionId, Vec<boundaries::Boundary>> =
        all.iter_mut().map(|each| (each.result.function, std::mem::take(&mut each.doubts.boundaries))).collect();
    let unchecked = with_unproved_calls(shared, all);
    all.iter_mut().for_each(|each| each.result.has_unproved_calls = unchecked.contains(&each.result.function));
    let is_exposed = |id| !shared.has_only_known_callers(id) || unchecked.contains(&id);
    let exposed = all.par_iter_mut().filter(|each| is_exposed(each.result.function));
    exposed.for_each(|verified| {
        let (id, pre) = (verified.result.function, &verified.summary.pre);
        let mut doubts = std::mem::take(&mut verified.doubts.own);
        let helpers = shared.graph.reached([id], |callee| !pre.is_empty() && shared.has_only_known_callers(callee));
        let excluded = helpers
            .iter()
            .filter(|_| !shared.has_only_known_callers(id))
            .filter_map(|helper| boundaries.get(helper))
            .flatten();
        for boundary in excluded.filter(|it| pre.iter().any(|clause| clause.origin == it.origin)) {
            doubts.push(Doubt {
                is_plain: boundary.is_plain,
                ..Doubt::of_origin(pre, boundary.origin, boundary.reason.clone())
            });
        }
        doubts.extend(escapes.get(&id).into_iter().flatten().cloned());
        let confirmed = |doubt: &Doubt| {
            let search = || witness::failure(&Context::new(shared), id, doubt);
            guarded(|| reuse.answer(&("doubt", id, doubt), search))
        };
        verified.result.suspicions = doubts.iter().filter_map(confirmed).collect::<Vec<Suspicion>>();
    });
}

/// The functions whose precondition some call is not shown to meet, so that nobody has vouched for it.
fn with_unproved_calls(shared: &Shared, all: &[Verified]) -> BTreeSet<FunctionId> {
    let mut found = BTreeSet::new();
    for caller in all.iter().filter(|each| !each.summary.open.is_empty()) {
        for call in shared.program.function(caller.result.function).calls() {
            if let Callee::Direct(callee) = call.callee
                && caller.summary.open.contains(&call.site)
            {
                found.insert(callee);
            }
        }
    }
    found
}

/// A breakdown in a search for suspicions leaves the verdicts as they are.
fn guarded<T: Default>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_default()
}
