//! What induction leaves open: a failing run, a proof that unrolls every run, or neither.

use super::Context;
use super::attempt::{Attempt, Given};
use super::function::Verified;
use super::inputs::{self, Found};
use super::summary::Summary;
use super::symbolic::{Executor, Goal, Meaning, Mode};
use crate::checks::{Check, Duty};
use crate::interp::{self, Limits, Outcome};
use crate::ir::{FunctionId, SiteId, SiteMode, SiteRef};
use crate::logic::{Answer, Effort, Path, Term};
use crate::verdict::{Counterexample, Verdict};
use crate::witness::Inputs;
use std::collections::{BTreeMap, BTreeSet};

/// In the prover's steps, for a function whose inputs are all stated and for one whose memory on entry is open.
const CLOSED_STEPS: u64 = 12_000_000;
const OPEN_STEPS: u64 = 800_000;
const STEPS_PER_STATEMENT: u64 = 100;
const INTERPRETED_STEPS: u64 = 3_000_000;
const TRIES_PER_SITE: usize = 3;

#[derive(Default)]
pub struct Findings {
    /// Each with what the interpreter had to add.
    pub violations: BTreeMap<SiteId, (Counterexample, Option<String>)>,
    /// How deep each site has no counterexample.
    pub depths: BTreeMap<SiteId, u32>,
    pub suspects: Vec<SiteId>,
}

struct Search<'a> {
    context: &'a Context<'a>,
    /// Where runs start, and the function whose sites are sought.
    entry: FunctionId,
    subject: FunctionId,
    /// The sites with no verdict yet, and those of them that a failing run would make violations.
    wanted: BTreeSet<SiteId>,
    refutable: BTreeSet<SiteId>,
    findings: Findings,
    budget: u64,
}

/// Also gives an attempt that unrolled every run and left less open than the one given.
pub fn search<'a>(attempt: &mut Attempt<'a>, summary: &Summary) -> (Findings, Option<Attempt<'a>>) {
    let (context, id) = (attempt.run.context, attempt.run.function);
    let function = context.program.function(id);
    let checked = |site: &SiteId| {
        function.site(*site).mode == SiteMode::Checked && function.site(*site).check != Check::Unsupported
    };
    let wanted: BTreeSet<SiteId> = summary.open.iter().copied().filter(checked).collect();
    if wanted.is_empty() {
        return (Findings::default(), None);
    }
    let reads_entry = attempt.run.objects.iter().any(|object| object.kind == super::symbolic::Kind::Entry);
    let budget = if context.infers_precondition(id) && reads_entry && !function.contract.written {
        OPEN_STEPS
    } else {
        CLOSED_STEPS
    };
    attempt.run.prover.budget = attempt.run.prover.steps + budget / 4;
    let (goals, run) = (attempt.open.clone(), &mut attempt.run);
    let mut refutable = wanted.clone();
    refutable.retain(|&site| {
        goals.iter().all(|goal| goal.site.site != site)
            || goals.iter().any(|goal| goal.site.site == site && is_the_functions_fault(run, goal))
    });
    let mut search =
        Search { context, entry: id, subject: id, wanted, refutable, findings: Findings::default(), budget };
    if function.parameters.is_empty() && summary.pre.is_empty() {
        search.confirm(None, Inputs::default());
    }
    if !run.abandoned {
        search.try_goals(run, &goals);
    }
    let unrolled = search.deepen(summary);
    (
        search.findings,
        unrolled.filter(|unrolled| {
            unrolled.open_sites().len() < summary.open.len() && unrolled.open_sites().is_subset(&summary.open)
        }),
    )
}

/// The external functions from which [`from_callers`] starts.
pub fn entries(context: &Context, subject: FunctionId) -> Vec<FunctionId> {
    const MAX_CALLERS: usize = 4;
    let (mut seen, mut at) = (vec![subject], 0);
    while let Some(&callee) = seen.get(at) {
        let callers = context.graph.callers[callee.index()].iter().filter(|_| context.has_only_known_callers(callee));
        seen.extend(callers.filter(|caller| !seen.contains(caller)).collect::<Vec<_>>());
        at += 1;
    }
    seen.into_iter().filter(|&caller| !context.has_only_known_callers(caller)).take(MAX_CALLERS).collect()
}

/// Looks for runs from external functions that give a static function the inputs on which it fails.
pub fn from_callers(context: &Context, verified: &mut Verified) {
    let subject = verified.result.function;
    for entry in entries(context, subject) {
        let Some(summary) = context.summary(entry) else { continue };
        let wanted: BTreeSet<SiteId> = verified.suspects.iter().copied().collect();
        let mut search = Search {
            context,
            entry,
            subject,
            refutable: wanted.clone(),
            wanted,
            findings: Findings::default(),
            budget: OPEN_STEPS,
        };
        search.deepen(&summary);
        for (site, (counterexample, detail)) in search.findings.violations {
            verified.suspects.retain(|&suspect| suspect != site);
            if let Some(obligation) = verified.result.obligations.iter_mut().find(|obligation| obligation.site == site)
            {
                (obligation.verdict, obligation.reason) = (Verdict::Violated(Box::new(counterexample)), detail);
            }
        }
    }
}

/// Whether a failure of the goal is a bug, and not a sign that no precondition was found for it.
/// Memory on entry obeys rules that the code does not state, so an arbitrary content shows nothing.
fn is_the_functions_fault(run: &mut Executor, goal: &Goal) -> bool {
    let site = run.program.site(goal.site);
    if !run.context.infers_precondition(run.function)
        || site.check.info().duty == Duty::Author
        || (site.written && site.check == Check::Assertion)
    {
        return true;
    }
    let mut pending = vec![goal.formula];
    if site.check == Check::Termination {
        pending.extend(run.prover.facts.guards(Path::ROOT, goal.path));
    }
    let (mut followed, mut of_memory) = (BTreeSet::new(), false);
    while let Some(term) = pending.pop().filter(|_| !of_memory) {
        for &leaf in run.prover.terms.leaves(term).iter().filter(|&&leaf| followed.insert(leaf)) {
            of_memory |= matches!(
                run.meaning(leaf),
                Some(
                    Meaning::Content(..)
                        | Meaning::PartOf(..)
                        | Meaning::StringLength(_)
                        | Meaning::Freeable
                        | Meaning::Live(_)
                        | Meaning::Writable
                )
            );
            of_memory |=
                run.objects.find(leaf).is_some_and(|object| !matches!(object.kind, super::symbolic::Kind::Entry))
                    && run.objects.iter().any(|object| object.kind == super::symbolic::Kind::Entry);
            let variables =
                run.trace.loops.iter().flat_map(|found| &found.variables).filter(|variable| variable.head == leaf);
            pending.extend(variables.flat_map(|variable| [variable.entry, variable.next]));
        }
    }
    !of_memory
        || (site.check != Check::Termination
            && matches!(run.prover.satisfy(goal.path, goal.formula, Effort::Light), Answer::Impossible))
}

impl<'a> Search<'a> {
    fn deepen(&mut self, summary: &Summary) -> Option<Attempt<'a>> {
        let most = self.context.program.function(self.entry).unroll.unwrap_or(self.context.settings.unroll);
        let mut depths: Vec<u32> =
            std::iter::successors(Some(1u32), |depth| depth.checked_mul(if *depth < 8 { 2 } else { 3 }))
                .take_while(|&depth| depth < most)
                .collect();
        depths.push(most);
        for depth in depths {
            if self.wanted.is_empty() || self.budget == 0 {
                break;
            }
            let target = (self.entry != self.subject).then_some(self.subject);
            let mode =
                Mode { depth: Some(depth), target, statements: self.budget / STEPS_PER_STATEMENT, ..Mode::default() };
            let mut attempt = Attempt::start(self.context, self.entry, mode.clone(), self.budget);
            attempt.assume(&summary.pre);
            let run = &mut attempt.run;
            let goals: Vec<Goal> = run.trace.goals.iter().chain(&run.trace.repetitions).cloned().collect();
            let undecided = self.try_goals(run, &goals);
            let clear: Vec<SiteId> = self.wanted.difference(&undecided).copied().filter(|_| !run.abandoned).collect();
            self.findings.depths.extend(clear.iter().map(|&site| (site, depth)));
            let mut cutoffs = run.trace.cutoffs.clone().into_iter().rev();
            let complete = !run.abandoned
                && cutoffs.all(|path| matches!(run.prover.satisfy(path, Term::TRUE, Effort::Full), Answer::Impossible));
            self.budget = self.budget.saturating_sub(run.prover.steps + run.statements * STEPS_PER_STATEMENT);
            if complete && (target.is_some() || clear.is_empty()) || run.abandoned {
                break;
            }
            if complete {
                // Afresh, so that what needs no inferred precondition is proved without it.
                let mut proof = Attempt::start(self.context, self.entry, mode, self.budget.max(OPEN_STEPS));
                proof.solve(Given::Exactly(&summary.pre));
                return Some(proof);
            }
        }
        None
    }

    /// Tries to make each wanted goal fail. Gives the sites that it could not rule out.
    fn try_goals(&mut self, run: &mut Executor, goals: &[Goal]) -> BTreeSet<SiteId> {
        let (mut failures, subject) = (BTreeMap::<SiteId, usize>::new(), self.subject);
        for goal in goals.iter().filter(|goal| goal.site.function == subject) {
            let site = goal.site.site;
            let tries = if self.refutable.contains(&site) { TRIES_PER_SITE } else { 1 };
            if !self.wanted.contains(&site)
                || failures.get(&site).is_some_and(|&count| count >= tries)
                || run.prover.follows(goal.path, goal.formula)
            {
                continue;
            }
            let failure = run.prover.terms.not(goal.formula);
            let found = if self.refutable.contains(&site) && is_the_functions_fault(run, goal) {
                inputs::find(run, goal.path, failure)
            } else if matches!(run.prover.satisfy(goal.path, failure, Effort::Full), Answer::Impossible) {
                Found::Impossible
            } else {
                Found::Nothing
            };
            match found {
                Found::Impossible => continue,
                Found::Inputs(inputs) => self.confirm(Some((run, goal)), inputs),
                Found::Nothing => {}
            }
            *failures.entry(site).or_default() += 1;
            // Unrolling further cannot clear a site that some run this short may fail.
            if run.mode.depth.is_some() && !self.refutable.contains(&site) {
                self.wanted.remove(&site);
            }
        }
        failures.into_keys().collect()
    }

    /// Runs the inputs, and records a failure of any site that is sought.
    fn confirm(&mut self, source: Option<(&mut Executor, &Goal)>, inputs: Inputs) {
        let steps = INTERPRETED_STEPS.min(self.budget);
        let run = interp::run(self.context.program, self.entry, &inputs, Limits { steps });
        self.budget = self.budget.saturating_sub(run.steps / 2);
        let Outcome::Failed { path, detail } = run.outcome else { return };
        let Some(at) = path.iter().rposition(|site| site.function == self.subject && !self.is_written_pre(*site))
        else {
            return;
        };
        let site = path[at].site;
        // A callee's own finding is not the caller's too.
        if !self.wanted.contains(&site)
            || !self.refutable.contains(&site)
            || path[at + 1..].iter().any(|&inner| inner.function != self.subject && self.context.is_open(inner))
        {
            return;
        }
        self.wanted.remove(&site);
        let function = self.context.program.function(self.entry);
        let of_inputs = source.map_or(!function.parameters.is_empty(), |(run, goal)| {
            let terms = &mut run.prover.terms;
            let tests: Vec<Term> = run.prover.facts.guards(Path::ROOT, goal.path).chain([goal.formula]).collect();
            goal.site.site != site
                || run.mode.depth.is_none() && !run.trace.loops.is_empty() && !function.parameters.is_empty()
                || tests.into_iter().any(|test| terms.leaves(test).iter().any(|&leaf| terms.age(leaf) == 0))
        });
        if self.entry == self.subject
            && self.context.has_only_known_callers(self.entry)
            && !function.contract.written
            && of_inputs
        {
            self.findings.suspects.push(site);
        } else {
            self.findings.violations.insert(site, (Counterexample { entry: self.entry, inputs, path }, detail));
        }
    }

    fn is_written_pre(&self, site: SiteRef) -> bool {
        self.context.program.function(site.function).contract.pre.iter().any(|claim| claim.site == site.site)
    }
}
