//! What induction leaves open: a failing run, a proof that unrolls every run, or neither.

use super::Context;
use super::attempt::{Attempt, Given};
use super::exhaust;
use super::function::Verified;
use super::inputs::{self, Found};
use super::summary::{Requirement, Summary};
use super::symbolic::{Executor, Goal, Kind, Meaning, Mode, UNKNOWN_POINTER};
use crate::checks::{Check, Duty};
use crate::interp::{self, Limits, Outcome};
use crate::ir::watch::{Read, watch};
use crate::ir::{FunctionId, Int, SiteId, SiteMode, SiteRef};
use crate::logic::{Answer, Effort, Path, Term};
use crate::verdict::{Counterexample, Verdict};
use crate::witness::{Inputs, Point, Scalar};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// In the prover's steps, for a function whose inputs are all stated and for one whose memory on entry is open.
const CLOSED_STEPS: u64 = 9_000_000;
const OPEN_STEPS: u64 = 200_000;

const INTERPRETED_STEPS: u64 = 3_000_000;
const TRIES_PER_SITE: usize = 3;

/// How deep each site has no counterexample.
pub type Depths = BTreeMap<SiteId, u32>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    /// Each with what the interpreter had to add.
    pub violations: BTreeMap<SiteId, (Counterexample, Option<String>)>,
    pub depths: Depths,
    pub suspects: Vec<SiteId>,
    /// The sites that held in every possible run.
    pub cleared: BTreeSet<SiteId>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Search {
    /// Where runs start, and the function whose sites are sought.
    entry: FunctionId,
    subject: FunctionId,
    /// The sites with no verdict yet, and those of them that a failing run would make violations.
    wanted: BTreeSet<SiteId>,
    refutable: BTreeSet<SiteId>,
    /// Those of which that is so whatever memory held on entry.
    certain: BTreeSet<SiteId>,
    /// For those that are calls, what it is in the callee that is sure to fail.
    certain_origins: BTreeMap<SiteId, BTreeSet<SiteRef>>,
    findings: Findings,
    budget: u64,
}

#[derive(Default)]
pub struct Searched<'a> {
    pub findings: Findings,
    /// An attempt that covers every run, and leaves less open than induction did.
    pub proof: Option<Attempt<'a>>,
    pub fruitless: Option<Box<Fruitless>>,
}

/// An unrolling that gave only depths. It reads the body of every callee, however far down, so the cache keeps it
/// apart: after an edit there it is repeated, and the far dearer proof is not.
#[derive(Serialize, Deserialize)]
pub struct Fruitless {
    pub unrolling: Unrolling,
    pub depths: Depths,
    /// What it read, unless it came from the cache.
    #[serde(skip)]
    pub reads: Option<Vec<Read>>,
}

#[derive(Serialize, Deserialize)]
pub struct Unrolling {
    start: Search,
    pre: Vec<Requirement>,
}

impl Unrolling {
    /// Its depths, if it gives nothing else.
    pub fn repeat(&self, context: &Context) -> Option<Depths> {
        let mut search = self.start.clone();
        let proof = search.deepen(context, &self.pre);
        search.is_fruitless_since(&self.start, proof.as_ref()).then_some(search.findings.depths)
    }
}

pub fn search<'a>(attempt: &mut Attempt<'a>, summary: &Summary) -> Searched<'a> {
    let (context, id) = (attempt.run.context, attempt.run.function);
    let function = context.program.function(id);
    let checked = |site: &SiteId| {
        function.site(*site).mode == SiteMode::Checked && function.site(*site).check != Check::Unsupported
    };
    let wanted: BTreeSet<SiteId> = summary.open.iter().copied().filter(checked).collect();
    let is_drafted = |site: &SiteId| context.settings.drafting && context.program.is_added(function.site(*site).loc);
    if wanted.is_empty() || wanted.iter().any(is_drafted) {
        return Searched::default();
    }
    let reads_entry = attempt.run.objects.iter().any(|object| object.kind == Kind::Entry);
    let budget = if !context.is_closed(id) && reads_entry
        || context.infers_precondition(id) && (attempt.is_hopeless() || attempt.run.abandoned)
    {
        OPEN_STEPS
    } else if context.is_closed(id) && !context.settings.drafting {
        CLOSED_STEPS
    } else {
        4 * OPEN_STEPS
    };
    attempt.run.prover.allow(budget / 4);
    let goals = attempt.open.clone();
    let mut certain_origins = BTreeMap::<SiteId, BTreeSet<SiteRef>>::new();
    let certain: BTreeSet<SiteId> = if context.infers_precondition(id) {
        let sure: Vec<&Goal> = goals.iter().filter(|goal| is_certain(attempt, goal)).collect();
        for (site, origin) in sure.iter().filter_map(|goal| Some((goal.site.site, goal.origin?))) {
            certain_origins.entry(site).or_default().insert(origin);
        }
        sure.iter().map(|goal| goal.site.site).collect()
    } else {
        wanted.clone()
    };
    let run = &mut attempt.run;
    let mut refutable = wanted.clone();
    refutable.retain(|&site| {
        !run.abandoned
            && (goals.iter().all(|goal| goal.site.site != site)
                || certain.contains(&site)
                || goals.iter().any(|goal| {
                    goal.site.site == site && goal.note != Some(UNKNOWN_POINTER) && !rests_on_memory(run, goal)
                }))
    });
    let mut search = Search {
        entry: id,
        subject: id,
        wanted,
        refutable,
        certain,
        certain_origins,
        findings: Findings::default(),
        budget,
    };
    if summary.pre.is_empty() {
        match exhaust::all_inputs(run) {
            Some(inputs) => search.run_all(context, inputs),
            None if function.parameters.is_empty() => _ = search.confirm(context, None, Inputs::default()),
            None => {}
        }
    }
    if !run.abandoned {
        search.try_goals(run, &goals);
    }
    if attempt.is_hopeless() {
        search.wanted.retain(|site| search.refutable.contains(site));
    }
    let start = (context.keeps_unrolling_apart && !search.wanted.is_empty()).then(|| search.clone());
    let mut deepen = || search.deepen(context, &summary.pre);
    let (proof, reads) = if start.is_some() { watch(context.program, deepen) } else { (deepen(), Vec::new()) };
    if let Some(start) = start.filter(|start| search.is_fruitless_since(start, proof.as_ref())) {
        let (unrolling, depths) = (Unrolling { start, pre: summary.pre.clone() }, search.findings.depths.clone());
        let fruitless = Some(Box::new(Fruitless { unrolling, depths, reads: Some(reads) }));
        return Searched { findings: search.findings, proof: None, fruitless };
    }
    reads.into_iter().for_each(Read::note);
    let is_better =
        |proof: &Attempt| proof.open_sites().len() < summary.open.len() && proof.open_sites().is_subset(&summary.open);
    Searched { findings: search.findings, proof: proof.filter(is_better), fruitless: None }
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
            entry,
            subject,
            refutable: wanted.clone(),
            certain: wanted.clone(),
            certain_origins: BTreeMap::new(),
            wanted,
            findings: Findings::default(),
            budget: OPEN_STEPS,
        };
        search.deepen(context, &summary.pre);
        for (site, (counterexample, detail)) in search.findings.violations {
            verified.suspects.retain(|&suspect| suspect != site);
            if let Some(obligation) = verified.result.obligations.iter_mut().find(|obligation| obligation.site == site)
            {
                (obligation.verdict, obligation.reason) = (Verdict::Violated(Box::new(counterexample)), detail);
            }
        }
    }
}

/// Whether any failure of the goal is a bug: no precondition is owed, or none could be right.
fn is_certain(attempt: &mut Attempt, goal: &Goal) -> bool {
    let (run, ruled_out) = (&mut attempt.run, &attempt.precondition.ruling_out);
    let site = run.program.site(goal.site);
    let claimed = site.check.info().duty == Duty::Author || (site.written && site.check == Check::Assertion);
    // An ambient condition can be false only because too little is known.
    let judged = site.check != Check::Termination
        && site.check != Check::Assertion
        && goal.note.is_none()
        && goal.origin.is_none_or(|origin| {
            run.program.site(origin).check == Check::Precondition && run.program.site(origin).written
        });
    !run.context.infers_precondition(run.function)
        || claimed
        || (ruled_out.contains(&goal.site.site) && goal.origin.is_none() && site.check != Check::Assertion)
        || (judged && matches!(run.prover.satisfy(goal.path, goal.formula, Effort::Light), Answer::Impossible))
}

/// Memory on entry obeys rules that the code does not state. A failure that rests on it shows only
/// that no precondition was found.
fn rests_on_memory(run: &mut Executor, goal: &Goal) -> bool {
    let mut pending = vec![goal.formula];
    let guards = run.prover.facts.guards(Path::ROOT, goal.path);
    let of_the_path =
        matches!(run.program.site(goal.site).check, Check::Termination | Check::Precondition | Check::Assertion);
    pending.extend(guards.filter(|_| of_the_path || goal.formula == Term::FALSE));
    let has_inputs = run.objects.iter().any(|object| object.kind == Kind::Entry);
    let mut followed = BTreeSet::new();
    while let Some(term) = pending.pop() {
        for &leaf in run.prover.terms.leaves(term).iter().filter(|&&leaf| followed.insert(leaf)) {
            let read = matches!(
                run.meaning(leaf),
                Some(Meaning::Content(..) | Meaning::PartOf(..) | Meaning::StringLength(_) | Meaning::Freeable)
            );
            if read || (has_inputs && run.objects.find(leaf).is_some()) {
                return true;
            }
            pending.extend(
                run.trace.choices.iter().filter(|choice| choice.value == leaf).filter_map(|choice| choice.undisturbed),
            );
            let variables = run.trace.loops.iter().flat_map(|found| &found.variables);
            pending.extend(
                variables.filter(|variable| variable.head == leaf).flat_map(|variable| [variable.entry, variable.next]),
            );
        }
    }
    false
}

impl Search {
    fn is_fruitless_since(&self, start: &Search, proof: Option<&Attempt>) -> bool {
        let failures = |search: &Search| search.findings.violations.len() + search.findings.suspects.len();
        proof.is_none() && failures(self) == failures(start)
    }

    fn deepen<'a>(&mut self, context: &'a Context<'a>, pre: &[Requirement]) -> Option<Attempt<'a>> {
        let most = context.program.function(self.entry).unroll.unwrap_or(context.settings.unroll);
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
            let mode = Mode { depth: Some(depth), target, steps: self.budget, ..Mode::default() };
            let mut attempt = Attempt::start(context, self.entry, mode.clone(), self.budget);
            attempt.assume(pre);
            let run = &mut attempt.run;
            let goals: Vec<Goal> = run.trace.goals.iter().chain(&run.trace.repetitions).cloned().collect();
            let undecided = self.try_goals(run, &goals);
            let clear: Vec<SiteId> = self.wanted.difference(&undecided).copied().filter(|_| !run.abandoned).collect();
            self.findings.depths.extend(clear.iter().map(|&site| (site, depth)));
            let mut cutoffs = run.trace.cutoffs.clone().into_iter().rev();
            let complete = !run.abandoned
                && cutoffs.all(|path| matches!(run.prover.satisfy(path, Term::TRUE, Effort::Full), Answer::Impossible));
            self.budget = self.budget.saturating_sub(run.prover.spent() + 10 * run.statements);
            if complete && (target.is_some() || clear.is_empty()) || run.abandoned {
                break;
            }
            if complete && pre.is_empty() {
                attempt.open.retain(|goal| !clear.contains(&goal.site.site));
                attempt.run.prover.allow(self.budget.max(OPEN_STEPS));
                attempt.solve(Given::Exactly(&[]));
                return Some(attempt);
            }
            if complete {
                // Afresh, so that what needs no inferred precondition is proved without it.
                let mut proof = Attempt::start(context, self.entry, mode, self.budget.max(OPEN_STEPS));
                proof.solve(Given::Exactly(pre));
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
                || (!run.prover.exhausted() && run.prover.follows(goal.path, goal.formula))
            {
                continue;
            }
            let failure = run.prover.terms.not(goal.formula);
            let found =
                if self.refutable.contains(&site) && (self.certain.contains(&site) || !rests_on_memory(run, goal)) {
                    inputs::find(run, goal.path, failure)
                } else if matches!(run.prover.satisfy(goal.path, failure, Effort::Full), Answer::Impossible) {
                    Found::Impossible
                } else {
                    Found::Nothing
                };
            match found {
                Found::Impossible => continue,
                Found::Inputs(inputs) => _ = self.confirm(run.context, Some((run, goal)), inputs),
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

    /// If these are all the inputs there are, what fails on none of them holds.
    fn run_all(&mut self, context: &Context, all: Vec<Inputs>) {
        let mut all = VecDeque::from(all);
        let (mut conclusive, reserve) = (true, self.budget / 2);
        while let Some(inputs) = all.pop_front() {
            let flips = (self.budget > reserve).then(|| self.confirm(context, None, inputs.clone())).flatten();
            conclusive &= flips.is_some();
            all.extend(exhaust::other_ways(&inputs, &flips.unwrap_or_default()));
        }
        if conclusive {
            self.findings.cleared = std::mem::take(&mut self.wanted);
        }
    }

    /// Runs the inputs. Gives the run's choices between two values, if it reached its end, or a failure
    /// that is recorded, with no other aid from the environment.
    fn confirm(
        &mut self,
        context: &Context,
        source: Option<(&mut Executor, &Goal)>,
        inputs: Inputs,
    ) -> Option<Vec<(Point, Int)>> {
        let steps = INTERPRETED_STEPS.min(self.budget);
        let run = interp::run(context.program, self.entry, &inputs, Limits { steps });
        self.budget = self.budget.saturating_sub(run.steps / 2 + 200);
        let is_complete = !run.depends_on_choices
            & match run.outcome {
                Outcome::Returned(_) | Outcome::Stopped | Outcome::Rejected => true,
                Outcome::Failed { path, detail } => {
                    let last = path.last().copied();
                    self.record(context, source, inputs, path, detail);
                    // Nothing is checked after the last postcondition.
                    let final_claim = context.program.function(self.subject).contract.post.last();
                    last.zip(final_claim).is_some_and(|(last, claim)| {
                        last == SiteRef { function: self.subject, site: claim.site }
                            && self.findings.violations.contains_key(&last.site)
                    })
                }
                Outcome::Inconclusive(_) | Outcome::OutOfSteps => false,
            };
        is_complete.then_some(run.flips)
    }

    /// Records a failure of any site that is sought.
    fn record(
        &mut self,
        context: &Context,
        source: Option<(&mut Executor, &Goal)>,
        inputs: Inputs,
        path: Vec<SiteRef>,
        detail: Option<String>,
    ) {
        let Some(at) = path.iter().rposition(|site| site.function == self.subject && !is_written_pre(context, *site))
        else {
            return;
        };
        let site = path[at].site;
        let by_accident = (!inputs.objects.is_empty() || inputs.arguments.contains(&Scalar::Null))
            && source.as_ref().is_none_or(|(_, goal)| {
                goal.site.site != site || goal.origin.is_some_and(|origin| !path.contains(&origin))
            });
        let elsewhere = self
            .certain_origins
            .get(&site)
            .is_some_and(|origins| !inputs.objects.is_empty() && !path.iter().any(|step| origins.contains(step)));
        if elsewhere || by_accident && !self.certain.contains(&site) {
            return;
        }
        // A callee's own finding is not the caller's too.
        if !self.wanted.contains(&site)
            || !self.refutable.contains(&site)
            || path[at + 1..].iter().any(|&inner| inner.function != self.subject && context.is_open(inner))
        {
            return;
        }
        self.wanted.remove(&site);
        let function = context.program.function(self.entry);
        let of_inputs = source.map_or(!function.parameters.is_empty(), |(run, goal)| {
            let terms = &mut run.prover.terms;
            let tests: Vec<Term> = run.prover.facts.guards(Path::ROOT, goal.path).chain([goal.formula]).collect();
            // A summary need not say how a callee's result depends on its arguments.
            let has_body = |callee: &FunctionId| run.program.function(*callee).body.is_some();
            let is_computed = |age: u32| {
                let calls = run.call_ages.iter().filter(|call| call.1.contains(&age));
                !function.parameters.is_empty()
                    && calls.filter_map(|call| run.called.get(&call.0)).flatten().any(has_body)
            };
            let leaves: Vec<Term> = tests.into_iter().flat_map(|test| terms.leaves(test).to_vec()).collect();
            goal.site.site != site
                || run.mode.depth.is_none() && !run.trace.loops.is_empty() && !function.parameters.is_empty()
                || leaves.into_iter().any(|leaf| terms.age(leaf) == 0 || is_computed(terms.symbol_age(leaf)))
        });
        // A static function that nothing calls is judged on any arguments, but not on any state of the program.
        let of_unseen_state = function.is_private() && !inputs.globals.is_empty();
        if self.entry == self.subject
            && !function.contract.written
            && (of_unseen_state || context.has_only_known_callers(self.entry) && of_inputs)
        {
            self.findings.suspects.push(site);
        } else {
            self.findings.violations.insert(site, (Counterexample { entry: self.entry, inputs, path }, detail));
        }
    }
}

fn is_written_pre(context: &Context, site: SiteRef) -> bool {
    context.program.function(site.function).contract.pre.iter().any(|claim| claim.site == site.site)
}
