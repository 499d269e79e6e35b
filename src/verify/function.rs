//! The verdicts on one function, from the cheapest attempt that settles them.

use super::Context;
use super::attempt::{Attempt, Given};
use super::infer::wording;
use super::print::Printer;
use super::search::{self, Findings, Fruitless, Searched};
use super::summary::{Outcome, Summary};
use super::symbolic::{Goal, Mode};
use crate::checks::Check;
use crate::ir::{Claim, Function, FunctionId, Program, SiteId, SiteMode};
use crate::logic::{Answer, Effort, Term};
use crate::verdict::{Clause, FunctionResult, Obligation, Verdict};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Budgets, in the prover's steps.
const PROOF_STEPS: u64 = 1_000_000;
const CLOSED_PROOF_STEPS: u64 = 4_000_000;
const STEPS_PER_STATEMENT: u64 = 1_500;
/// With more open than this, a second run seldom clears the function.
const RETRIED_SITES: usize = 7;
const MAX_SUGGESTIONS: usize = 16;
pub const SUMMARY_STEPS: u64 = 150_000;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Verified {
    pub result: FunctionResult,
    pub summary: Arc<Summary>,
    /// Sites of a static function that fail on some inputs, which a caller has yet to give.
    pub suspects: Vec<SiteId>,
    pub doubts: super::suspect::Doubts,
    pub fruitless: Option<Box<Fruitless>>,
}

fn budget(context: &Context, id: FunctionId) -> u64 {
    let base = if context.is_closed(id) { CLOSED_PROOF_STEPS } else { PROOF_STEPS };
    let function = context.program.function(id);
    let statements = function.body.iter().flat_map(|body| &body.blocks).map(|block| block.statements.len() as u64 + 1);
    base + STEPS_PER_STATEMENT * statements.sum::<u64>()
}

pub fn verify(context: &Context, id: FunctionId) -> Verified {
    conclude(first_attempt(context, id, Given::Infer), &BTreeSet::new())
}

/// With loops cut and calls summarised.
pub fn first_attempt<'a>(context: &'a Context<'a>, id: FunctionId, given: Given) -> Attempt<'a> {
    let budget = budget(context, id);
    let try_with = |mode: Mode, budget| {
        let mut attempt = Attempt::start(context, id, mode, budget);
        attempt.solve(given);
        attempt
    };
    let mut best = try_with(Mode { steps: budget, ..Mode::default() }, budget);
    let hopeless = best.is_hopeless();
    let unassumed = if hopeless { BTreeSet::new() } else { always_failing(&mut best) };
    if !unassumed.is_empty() {
        best = try_with(Mode { unassumed, ..best.run.mode.clone() }, budget);
    }

    // A call that fails a callee's inferred precondition may still be safe, and a short loop needs no invariant.
    for inline_depth in [1, 3] {
        let vague = vague_calls(&mut best);
        let has_body = |site: SiteId| {
            best.run.called.get(&site).is_some_and(|callees| {
                callees.iter().any(|&callee| context.summary(callee).is_some() && !context.in_cycle(callee))
            })
        };
        let inferred = |goal: &&Goal| {
            goal.origin.is_none_or(|origin| {
                !context.program.site(origin).written || context.program.site(origin).check != Check::Precondition
            })
        };
        let calls =
            best.open.iter().filter(inferred).map(|goal| goal.site.site).chain(vague).filter(|&site| has_body(site));
        let inlined: BTreeSet<SiteId> = calls.chain(best.run.mode.inlined.iter().copied()).collect();
        let calls_further = |site: &SiteId| {
            let mut further = best
                .run
                .called
                .get(site)
                .into_iter()
                .flatten()
                .flat_map(|callee| &context.graph.callees[callee.index()]);
            further.any(|&callee| context.summary(callee).is_some())
        };
        let is_repeat = inline_depth > 1 && inlined == best.run.mode.inlined && !inlined.iter().any(calls_further);
        let short_loops = inline_depth == 1 && !best.run.trace.loops.is_empty();
        if best.open.is_empty()
            || hopeless
            || !context.is_closed(id) && best.open_sites().len() > RETRIED_SITES
            || best.run.abandoned
            || context.in_cycle(id)
            || (inlined.is_empty() && !short_loops)
            || is_repeat
        {
            break;
        }
        let mode =
            Mode { inlined, inline_depth, unroll_constant_loops: true, steps: budget / 2, ..best.run.mode.clone() };
        let mut other = Attempt::start(context, id, mode, budget / 2);
        if other.run.mode.inlined.is_empty() && other.run.trace.loops.len() == best.run.trace.loops.len() {
            break;
        }
        other.solve(given);
        if other.open_sites().len() < best.open_sites().len() {
            best = other;
        } else if !context.is_closed(id) {
            break;
        }
    }
    if matches!(given, Given::Infer) { super::audit::keeping_all_code(best, budget) } else { best }
}

/// The calls of small leaf functions whose results an open goal speaks of.
fn vague_calls(attempt: &mut Attempt) -> Vec<SiteId> {
    const SMALL: usize = 40;
    let Attempt { run, open, .. } = attempt;
    let terms = &mut run.prover.terms;
    let leaves: Vec<Term> = open.iter().flat_map(|goal| terms.leaves(goal.formula).to_vec()).collect();
    let ages: BTreeSet<u32> = leaves.into_iter().map(|leaf| terms.symbol_age(leaf)).collect();
    let is_small = |&callee: &FunctionId| {
        let blocks = run.program.function(callee).body.iter().flat_map(|body| &body.blocks);
        run.context.graph.callees[callee.index()].is_empty()
            && blocks.map(|block| block.statements.len() + 1).sum::<usize>() <= SMALL
    };
    let used = run.call_ages.iter().filter(|call| ages.range(call.1.clone()).next().is_some()).map(|call| call.0);
    used.filter(|site| run.called.get(site).is_some_and(|callees| callees.iter().all(is_small))).collect()
}

/// The sites whose check, once assumed, leaves nothing after it.
fn always_failing(attempt: &mut Attempt) -> BTreeSet<SiteId> {
    let prover = &mut attempt.run.prover;
    let assumed = |goal: &&Goal| {
        let site = attempt.run.program.site(goal.site);
        !matches!(
            site.check,
            Check::Frame | Check::Variant | Check::Termination | Check::Unsupported | Check::Postcondition
        ) && (site.check != Check::Assertion || site.written)
    };
    let mut hopeless = |goal: &&Goal| {
        !prover.exhausted()
            && prover.decided(goal.path, goal.formula) != Term::FALSE
            && matches!(prover.satisfy(goal.path, goal.formula, Effort::Light), Answer::Impossible)
    };
    attempt.open.iter().filter(assumed).filter(|goal| hopeless(goal)).map(|goal| goal.site.site).collect()
}

/// Searches what is open, `unending` recursive calls included, and puts the result together.
pub fn conclude(mut attempt: Attempt, unending: &BTreeSet<SiteId>) -> Verified {
    let (context, id) = (attempt.run.context, attempt.run.function);
    let (mut summary, mut described) = attempt.summarise();
    summary.open.extend(unending);
    let loops = loop_results(&mut attempt);
    let contradictions =
        if attempt.run.abandoned { Vec::new() } else { super::vacuity::contradictions(&mut attempt.run) };
    let Searched { findings, proof, fruitless } = search::search(&mut attempt, &summary);
    if let Some(mut unrolled) = proof {
        // Only what was proved without the inferred precondition in both is free of it.
        unrolled.required.extend(
            std::mem::take(&mut attempt.required)
                .into_iter()
                .map(|(site, goal)| (site, Goal { formula: Term::TRUE, ..goal }))
                .filter(|entry| !unrolled.required.contains_key(&entry.0))
                .collect::<Vec<_>>(),
        );
        attempt = unrolled;
        if context.in_cycle(id) {
            summary.open = attempt.open_sites();
        } else {
            (summary, described) = attempt.summarise();
        }
        described = described.filter(|_| !context.in_cycle(id));
    }
    if findings.cleared.iter().any(|&site| {
        attempt.run.called.contains_key(&site) && context.program.function(id).site(site).check == Check::Precondition
    }) {
        // The summary was drawn as if those calls had met their callees' preconditions.
        (summary.outcome, summary.needs_cover_effects, summary.is_query) = (Outcome::unknown(), false, false);
    }
    summary.open.retain(|site| !findings.cleared.contains(site));
    let function = context.program.function(id);
    let inferred = |texts: Vec<String>| texts.into_iter().map(|text| Clause { text, inferred: true });
    let mut pre = written(function, &function.contract.pre);
    pre.extend(inferred(if context.infers_precondition(id) {
        wording::precondition(&mut attempt.run, &attempt.precondition)
    } else {
        Vec::new()
    }));
    let mut post = written(function, &function.contract.post);
    if let (Some(described), true) = (&described, post.is_empty()) {
        post.extend(inferred(wording::postcondition(&mut attempt.run, described)));
    }
    let writes = described
        .filter(|_| function.contract.writes.is_none())
        .and_then(|described| wording::frame(&mut attempt.run, &described));
    let obligations = listed_sites(function).filter(|site| !attempt.exempt.contains(site)).collect::<Vec<_>>();
    let obligations = obligations
        .into_iter()
        .filter(|site| contradictions.iter().all(|found| found.site != *site))
        .map(|site| obligation(&mut attempt, site, summary.open.contains(&site), &findings))
        .collect();
    let mut obligations = [obligations, contradictions].concat();
    obligations.sort_by_key(|obligation| obligation.site);
    let assumptions = attempt.run.assumptions.iter().cloned().collect();
    let result = FunctionResult {
        function: id,
        pre,
        post,
        writes,
        decrease: Vec::new(),
        loops,
        obligations,
        assumptions,
        suspicions: Vec::new(),
        has_unproved_calls: false,
        internal_error: None,
    };
    Verified {
        result,
        summary: Arc::new(summary),
        suspects: findings.suspects,
        doubts: super::suspect::doubts(&mut attempt),
        fruitless,
    }
}

fn loop_results(attempt: &mut Attempt) -> Vec<crate::verdict::LoopResult> {
    let mut results: Vec<crate::verdict::LoopResult> = Vec::new();
    for (index, found) in attempt.run.trace.loops.clone().iter().enumerate() {
        if found.function == attempt.run.function
            && attempt.run.context.settings.describe_loops
            && results.iter().all(|result| result.id != found.id)
        {
            let invariants = attempt.invariants.proved.get(index).map_or(&[][..], Vec::as_slice);
            results.push(wording::of_loop(
                &mut attempt.run,
                found,
                invariants,
                attempt.measures.get(&index).map_or(&[], Vec::as_slice),
            ));
        }
    }
    results
}

fn written(function: &Function, claims: &[Claim]) -> Vec<Clause> {
    claims.iter().map(|claim| Clause { text: function.site(claim.site).text.clone(), inferred: false }).collect()
}

/// The function's own obligations.
pub fn listed_sites(function: &Function) -> impl Iterator<Item = SiteId> {
    let assumed =
        |id: SiteId| function.contract.pre.iter().chain(&function.contract.assumed).any(|claim| claim.site == id);
    let sites = (0..).map(SiteId).zip(&function.sites);
    sites
        .filter(move |(id, site)| (site.mode == SiteMode::Checked || site.allowed.is_some()) && !assumed(*id))
        .map(|entry| entry.0)
}

fn obligation(attempt: &mut Attempt, site: SiteId, open: bool, findings: &Findings) -> Obligation {
    let goal = if open { attempt.open.iter().find(|goal| goal.site.site == site) } else { attempt.required.get(&site) }
        .cloned();
    let condition = goal
        .as_ref()
        .filter(|goal| goal.formula != Term::TRUE && goal.formula != Term::FALSE)
        .and_then(|goal| Printer::new(&mut attempt.run).print(goal.formula));
    let mut obligation = Obligation {
        site,
        verdict: Verdict::Proved,
        origin: goal.as_ref().and_then(|goal| goal.origin),
        condition,
        reason: None,
        suggestion: None,
        over_budget: open && attempt.is_untried(site),
    };
    if !open {
        obligation.verdict = if goal.is_some() { Verdict::Required } else { Verdict::Proved };
        return obligation;
    }
    obligation.reason = goal.as_ref().and_then(|goal| goal.note).map(str::to_owned);
    if attempt.run.abandoned {
        obligation.reason = Some("the function is too large to analyse within the budget".into());
    }
    if let (Some(size), false) = (attempt.run.context.settings.max_size, findings.violations.contains_key(&site)) {
        let limit = format!("the search took input arrays of up to {size} elements");
        obligation.reason = Some(obligation.reason.take().map_or(limit.clone(), |reason| format!("{reason}; {limit}")));
    }
    let few = attempt.open.len() <= MAX_SUGGESTIONS;
    obligation.suggestion = goal.filter(|_| few).and_then(|goal| suggestion(attempt, &goal));
    obligation.verdict = match findings.violations.get(&site) {
        Some((counterexample, detail)) => {
            obligation.origin = counterexample.path.last().copied().filter(|_| counterexample.path.len() > 1);
            obligation.reason = detail.clone().or(obligation.reason.take());
            Verdict::Violated(Box::new(counterexample.clone()))
        }
        None => Verdict::Unproved { depth: findings.depths.get(&site).copied() },
    };
    obligation
}

/// The clause that a written precondition lacks, or else an invariant that would settle a goal in a loop.
fn suggestion(attempt: &mut Attempt, goal: &Goal) -> Option<String> {
    let run = &mut attempt.run;
    run.prover.allow(SUMMARY_STEPS / 4);
    let site = run.program.site(goal.site);
    if !run.context.infers_precondition(run.function)
        && !run.context.starts_program(run.function)
        && site.check.info().duty == crate::checks::Duty::Caller
        && !site.written
    {
        let mut missing = super::infer::precondition::Precondition::default();
        let found = missing.extend_for(run, goal);
        let clauses: Vec<Term> = missing.clauses.iter().map(|clause| clause.formula).collect();
        missing.take_back(run, (0, 0));
        let texts: Option<Vec<String>> = clauses.into_iter().map(|clause| Printer::new(run).print(clause)).collect();
        if let Some(texts) = texts.filter(|_| found) {
            return Some(format!("pre({})", super::print::merge_ranges(texts).join("; ")));
        }
    }
    let age = run.prover.terms.age(goal.formula);
    let found = run
        .trace
        .loops
        .iter()
        .filter(|found| found.function == run.function && found.age <= age)
        .max_by_key(|found| found.age)?
        .clone();
    let parts = run
        .prover
        .terms
        .conjuncts(goal.formula)
        .into_iter()
        .filter(|&part| !run.prover.follows(goal.path, part))
        .collect::<Vec<_>>();
    let keep = wording::of_loop(run, &found, &parts, &[]).keep;
    (!keep.is_empty()
        && !matches!(site.check, Check::Termination | Check::Variant | Check::Invariant | Check::Relation))
    .then(|| format!("keep({})", keep.join("; ")))
}

/// The result of a function whose analysis broke down.
pub fn broken_down(program: &Program, id: FunctionId, message: &str) -> Verified {
    let function = program.function(id);
    let unproved = |site| Obligation::unproved(site, "the analysis of this function broke down");
    let result = FunctionResult {
        function: id,
        pre: written(function, &function.contract.pre),
        post: written(function, &function.contract.post),
        writes: None,
        decrease: Vec::new(),
        loops: Vec::new(),
        obligations: listed_sites(function).map(unproved).collect(),
        assumptions: Vec::new(),
        suspicions: Vec::new(),
        has_unproved_calls: false,
        internal_error: Some(message.to_owned()),
    };
    let summary = Summary { outcome: Outcome::unknown(), open: listed_sites(function).collect(), ..Summary::default() };
    Verified { result, summary: Arc::new(summary), suspects: Vec::new(), doubts: Default::default(), fruitless: None }
}
