//! A cycle of the call graph. Its summaries start as those of functions that never return, and are
//! worked out again until each body bears out the summaries that it was checked with.

use super::attempt::{Attempt, Given};
use super::context::{Context, Shared};
use super::function::{self, Verified};
use super::print::Printer;
use super::summary::Summary;
use super::symbolic::{Executor, Value};
use crate::ir::{FunctionId, RegId, SiteId, SiteMode};
use crate::logic::{Effort, Term};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const MAX_ROUNDS: usize = 8;
const SETTLING_STEPS: u64 = 750_000;
/// After this, preconditions stay as they are: one that still grows would grow for ever.
const INFERRING_ROUNDS: usize = 3;

pub fn verify(shared: &Shared, functions: &[FunctionId]) -> Vec<Verified> {
    let mut summaries: BTreeMap<FunctionId, Arc<Summary>> = functions.iter().map(|&id| (id, Arc::default())).collect();
    let (mut spent, mut lost) = (0, false);
    for round in 0..=MAX_ROUNDS {
        let mut context = Context::new(shared);
        let last =
            round == MAX_ROUNDS || lost || spent > SETTLING_STEPS * if shared.is_closed(functions[0]) { 16 } else { 1 };
        for (&id, summary) in &summaries {
            context.cycle.insert(
                id,
                if last {
                    Arc::new(Summary { outcome: super::blind::outcome(shared, id, true), ..Summary::clone(summary) })
                } else {
                    summary.clone()
                },
            );
        }
        let (mut attempts, mut settled) = (Vec::new(), true);
        for (&id, summary) in &mut summaries {
            let assumed = &context.cycle[&id];
            let given =
                if round < INFERRING_ROUNDS { Given::AtLeast(&assumed.pre) } else { Given::Exactly(&assumed.pre) };
            let mut attempt = function::first_attempt(&context, id, given);
            let found = attempt.summarise().0;
            let same_pre = found.pre.len() == assumed.pre.len()
                && found.pre.iter().all(|clause| assumed.pre.iter().any(|other| other.words.text == clause.words.text));
            settled &= same_pre && found.needs == assumed.needs && found.outcome == assumed.outcome;
            *summary = Arc::new(Summary { open: BTreeSet::new(), ..found });
            spent += attempt.run.prover.spent();
            lost |= round > 0 && attempt.is_hopeless();
            attempts.push(attempt);
        }
        if settled || last {
            return conclude(attempts, settled);
        }
    }
    unreachable!("the last round concludes")
}

fn conclude(mut attempts: Vec<Attempt>, settled: bool) -> Vec<Verified> {
    let (unending, measures) = termination(&mut attempts);
    let finish = |(mut attempt, decrease): (Attempt, Vec<String>)| {
        let id = attempt.run.function;
        let mut open: BTreeSet<SiteId> =
            unending.iter().filter(|edge| edge.caller == id).map(|edge| edge.site).collect();
        if !settled {
            // The calls were checked against needs that the bodies went on to exceed.
            let in_cycle =
                |callees: &Vec<FunctionId>| callees.iter().any(|&callee| attempt.run.context.in_cycle(callee));
            open.extend(attempt.run.called.iter().filter(|call| in_cycle(call.1)).map(|call| *call.0));
        }
        let program = attempt.run.program;
        open.retain(|&site| {
            program.function(id).site(site).mode == SiteMode::Checked
                || program.function(id).site(site).allowed.is_some()
        });
        for call in attempt.run.trace.recursive_calls.iter().filter(|call| {
            !attempt.precondition.clauses.is_empty() && !decrease.is_empty() && !open.contains(&call.site)
        }) {
            let site = crate::ir::SiteRef { function: id, site: call.site };
            if attempt.run.rests_on_precondition.contains(&call.site) {
                attempt.required.insert(
                    call.site,
                    super::symbolic::Goal { site, path: call.path, formula: Term::TRUE, origin: None, note: None },
                );
            }
        }
        let mut verified = function::conclude(attempt, &open);
        verified.result.decrease = decrease;
        verified
    };
    let mut all: Vec<Verified> = attempts.into_iter().zip(measures).map(finish).collect();
    let may_stop = all.iter().any(|each| each.summary.may_not_return());
    all.iter_mut().for_each(|each| Arc::make_mut(&mut each.summary).may_stop = may_stop);
    all
}

/// A number made of a function's arguments. Each has finitely many values, so it needs no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Measure {
    /// Multiples of two of the integer arguments, by their order.
    Sum([(usize, i128); 2]),
    /// The room after the nth pointer argument.
    Room(usize),
}

fn measures() -> Vec<Measure> {
    const ARGUMENTS: usize = 4;
    let mut all: Vec<Measure> = [1, -1]
        .into_iter()
        .flat_map(|sign| (0..ARGUMENTS).map(move |at| Measure::Sum([(at, sign), (at, 0)])))
        .collect();
    all.extend((0..2).map(Measure::Room));
    for (a, b) in (0..ARGUMENTS).flat_map(|b| (0..b).map(move |a| (a, b))) {
        all.extend([(-1, 1), (1, -1), (1, 1)].map(|(x, y)| Measure::Sum([(a, x), (b, y)])));
    }
    all
}

impl Measure {
    fn of(self, run: &mut Executor, arguments: &[Value]) -> Option<Term> {
        let terms = &mut run.prover.terms;
        let is_number = |value: &&Value| matches!(value, Value::Number(_));
        match self {
            Measure::Sum(parts) => parts.iter().try_fold(Term::ZERO, |sum, &(at, factor)| {
                Some(terms.add_scaled(sum, arguments.iter().filter(is_number).nth(at)?.number(), factor))
            }),
            Measure::Room(at) => {
                Some(arguments.iter().filter(|value| !is_number(value)).nth(at)?.pointer().bytes_after(terms))
            }
        }
    }
}

struct Edge {
    caller: FunctionId,
    callee: FunctionId,
    site: SiteId,
    /// Which attempt made the call, and which of its calls it is.
    place: (usize, usize),
}

fn own_measure(run: &mut Executor, measure: Measure) -> Option<Term> {
    let parameters =
        (0..run.program.function(run.function).parameters.len() as u32).filter_map(|at| run.entry.register(RegId(at)));
    let parameters: Vec<Value> = parameters.map(|slot| slot.value).collect();
    measure.of(run, &parameters)
}

/// Whether the call lowers the measure, or at least does not raise it.
fn lowers(attempts: &mut [Attempt], edge: &Edge, measure: Measure, strictly: bool) -> bool {
    let Attempt { run, precondition, .. } = &mut attempts[edge.place.0];
    let call = run.trace.recursive_calls[edge.place.1].clone();
    let Some((before, after)) = own_measure(run, measure).zip(measure.of(run, &call.arguments)) else { return false };
    let goal = if strictly { run.prover.terms.less(after, before) } else { run.prover.terms.at_most(after, before) };
    // An `integer` has no least value, so a call must find it at or above zero.
    let is_finite = run.prover.terms.range(before).is_finite();
    let bounded = if is_finite || !strictly { Term::TRUE } else { run.prover.terms.at_most(Term::ZERO, before) };
    let goal = run.prover.terms.and(goal, bounded);
    run.prover.allow(function::SUMMARY_STEPS / 8);
    let holds = run.prover.proves(call.path, goal, Effort::Light);
    if holds && !precondition.without(run, |run| run.prover.proves(call.path, goal, Effort::Light)) {
        run.rests_on_precondition.insert(call.site);
    }
    holds
}

/// The calls that may go on for ever, and each function's measure.
fn termination(attempts: &mut [Attempt]) -> (Vec<Edge>, Vec<Vec<String>>) {
    let mut edges = Vec::new();
    for (index, attempt) in attempts.iter().enumerate() {
        let calls = attempt.run.trace.recursive_calls.iter().enumerate();
        edges.extend(calls.map(|(at, call)| Edge {
            caller: attempt.run.function,
            callee: call.callee,
            site: call.site,
            place: (index, at),
        }));
    }
    // A function with a written variant is not held to the same measure as one without.
    let program = attempts[0].run.program;
    let mixed = attempts.iter().any(|attempt| program.function(attempt.run.function).contract.variant.is_some());
    let mut used = Vec::new();
    loop {
        let graph = petgraph::graphmap::DiGraphMap::<FunctionId, ()>::from_edges(
            edges.iter().map(|edge| (edge.caller, edge.callee)),
        );
        let cycles = petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate();
        let cycle_of: BTreeMap<FunctionId, usize> =
            cycles.flat_map(|(cycle, members)| members.into_iter().map(move |member| (member, cycle))).collect();
        edges.retain(|edge| mixed || cycle_of[&edge.callee] == cycle_of[&edge.caller]);
        let mut useful = |measure: &Measure| {
            edges.iter().all(|edge| lowers(attempts, edge, *measure, false))
                && edges.iter().any(|edge| lowers(attempts, edge, *measure, true))
        };
        let Some(measure) = measures().into_iter().filter(|_| !mixed).find(|measure| useful(measure)) else { break };
        edges.retain(|edge| !lowers(attempts, edge, measure, true));
        used.push(measure);
    }
    let texts = attempts.iter_mut().map(|attempt| {
        let run = &mut attempt.run;
        let print = |&measure: &Measure| own_measure(run, measure).and_then(|term| Printer::new(run).print(term));
        used.iter().filter(|_| edges.is_empty()).map(print).collect::<Option<_>>().unwrap_or_default()
    });
    let texts = texts.collect();
    (edges, texts)
}
