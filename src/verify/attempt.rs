//! One symbolic run of a function, with its annotations guessed and its goals decided.

use super::Context;
use super::express::Expresser;
use super::infer::candidates::Depth;
use super::infer::footprint::{self, Extents};
use super::infer::invariants::Invariants;
use super::infer::outcome::{self, Described, Detail};
use super::infer::precondition::Precondition;
use super::infer::sense;
use super::infer::variants::{self, Ending};
use super::summary::{Change, Requirement, Summary};
use super::symbolic::{Executor, Goal, Mode, OVER_BUDGET, UNKNOWN_POINTER};
use crate::checks::{Check, Duty};
use crate::ir::Expr;
use crate::ir::{FunctionId, SiteId, SiteMode};
use crate::logic::{Answer, Effort, Term};
use std::collections::{BTreeMap, BTreeSet};

const INFERENCE_ROUNDS: usize = 3;
/// What each search for invariants may spend beyond its share of the budget, in a closed function and in any other.
const INVARIANT_STEPS: (u64, u64) = (1_500_000, 500_000);
/// What postconditions may cost, where callers may be cleared by them and where they are mostly for readers.
const POST_STEPS: (u64, u64) = (400_000, 80_000);
/// The exact outcome of a longer run would only slow its callers down.
const LARGE: u64 = 400;
/// How often one attempt may ask Z3, for a closed function and for any other.
const Z3_QUERIES: (u32, u32) = (24, 3);

pub struct Attempt<'a> {
    pub run: Executor<'a>,
    pub invariants: Invariants,
    pub precondition: Precondition,
    /// The goals that are not proved.
    pub open: Vec<Goal>,
    /// For each site that needs the inferred precondition, the first goal that does.
    pub required: BTreeMap<SiteId, Goal>,
    /// By index in the trace, the loops that are known to end, with their measures.
    pub measures: BTreeMap<usize, Vec<Term>>,
    pub exempt: BTreeSet<SiteId>,
    /// The loops that are not yet known to end, each with the goal that would show it.
    unending: Vec<(usize, Option<Goal>)>,
    assuming: bool,
    /// How many clauses and invariants there were when all that is open was last tried.
    tried_with: Option<(usize, usize)>,
    measured_thoroughly: bool,
    /// The sites for which no clause was found, though there was budget to look.
    refused: BTreeSet<SiteId>,
    /// For each site, whether the budget was already spent at every try.
    starved: BTreeMap<SiteId, bool>,
}

/// Where the precondition comes from, beyond the written one.
#[derive(Clone, Copy)]
pub enum Given<'g> {
    Infer,
    /// Starts from these clauses, and infers more.
    AtLeast(&'g [Requirement]),
    Exactly(&'g [Requirement]),
}

impl<'a> Attempt<'a> {
    /// Runs the function, and leaves every goal open.
    pub fn start(context: &'a Context<'a>, function: FunctionId, mode: Mode, budget: u64) -> Attempt<'a> {
        let mut run = Executor::run(context, function, mode);
        run.prover.allow(budget);
        run.prover.z3_allowance = if context.is_closed(function) { Z3_QUERIES.0 } else { Z3_QUERIES.1 };
        run.prover.patient = context.is_closed(function);
        let unending = (0..run.trace.loops.len())
            .filter(|&index| run.trace.loops[index].termination.is_some())
            .map(|index| (index, None))
            .collect();
        Attempt {
            open: run.trace.goals.clone(),
            run,
            invariants: Invariants::default(),
            precondition: Precondition::default(),
            required: BTreeMap::new(),
            measures: BTreeMap::new(),
            exempt: BTreeSet::new(),
            unending,
            assuming: false,
            tried_with: None,
            measured_thoroughly: false,
            refused: BTreeSet::new(),
            starved: BTreeMap::new(),
        }
    }

    pub fn solve(&mut self, given: Given) {
        if self.run.abandoned {
            return;
        }

        let infers = self.run.context.infers_precondition(self.run.function) && !matches!(given, Given::Exactly(_));
        // Where pointers are lost, invariants get only a share of the budget.
        let share = if self.is_hopeless_on_sight() { 5 } else { 1 };
        let left = self.run.prover.budget.saturating_sub(self.run.prover.spent());
        self.run.prover.allow(left / share);
        if infers {
            self.infer_farthest_accesses();
        }
        self.advance(Some(Depth::Common));
        if let Given::AtLeast(clauses) | Given::Exactly(clauses) = given
            && !clauses.is_empty()
        {
            self.assume(clauses);
            self.advance(Some(Depth::Common));
        }
        let (mut depth, mut reserve) = (Depth::Common, Some(left).filter(|_| share == 1));
        for round in 0..=INFERENCE_ROUNDS {
            if self.is_settled() || !self.has_budget(&mut reserve) {
                break;
            }
            let mut extended = infers && (round < INFERENCE_ROUNDS || depth == Depth::Thorough) && self.infer();
            if infers && self.run.prover.exhausted() && self.has_budget(&mut reserve) {
                extended |= self.infer();
            }
            if self.is_settled()
                || self.run.trace.loops.is_empty()
                || (!extended && (depth == Depth::Thorough || self.is_hopeless()))
            {
                break;
            }
            depth = if extended { depth } else { Depth::Thorough };
            self.advance(Some(depth));
        }
        if infers && self.run.prover.exhausted() {
            self.infer_plain();
        }
        if !self.precondition.clauses.is_empty() && !self.is_settled() {
            self.advance(None);
        }
        self.run.prover.allow(super::function::SUMMARY_STEPS);
        self.precondition.minimise(&mut self.run);
        self.open.extend(self.unending.drain(..).filter_map(|entry| entry.1));
        super::trace::attempt(self);
    }

    /// A function that is nearly done gets a second budget.
    fn has_budget(&mut self, reserve: &mut Option<u64>) -> bool {
        const FEW: usize = 24;
        if self.run.prover.exhausted()
            && self.open_sites().len() <= FEW
            && self.refused.len() <= 2
            && self.open.iter().all(|goal| goal.formula != Term::FALSE)
            && let Some(steps) = reserve.take()
        {
            self.run.prover.allow(steps);
        }
        !self.run.prover.exhausted()
    }

    pub fn assume(&mut self, clauses: &[Requirement]) {
        for clause in clauses {
            let entry = self.run.entry.clone();
            let formula = self.run.read_requirement(&entry, clause).1;
            self.precondition.add(&mut self.run, formula, clause.words.clone(), clause.origin);
            self.assuming = true;
        }
    }

    fn is_settled(&self) -> bool {
        self.unending.is_empty()
            && self.open.iter().all(|goal| self.run.program.site(goal.site).check == Check::Unsupported)
    }

    /// Whether so much is open, or for such reasons, that more effort is unlikely to settle it.
    pub fn is_hopeless(&mut self) -> bool {
        const MANY: usize = 14;
        self.is_hopeless_on_sight()
            || (!self.run.context.is_closed(self.run.function) && self.open_sites().len() > MANY)
    }

    fn is_hopeless_on_sight(&mut self) -> bool {
        let closed = !self.run.context.infers_precondition(self.run.function);
        let run = &mut self.run;
        let of_unknown_memory = |goal: &Goal| {
            let unknown =
                |leaf: Term, run: &Executor| run.objects.find(leaf).is_some_and(super::symbolic::Object::is_lost);
            goal.note == Some(UNKNOWN_POINTER) && goal.formula == Term::FALSE
                || goal.origin.is_none()
                    && goal.note.is_none()
                    && run.program.site(goal.site).check == Check::Lifetime
                    && run.prover.terms.leaves(goal.formula).iter().any(|&leaf| unknown(leaf, run))
        };

        !closed && self.open.iter().any(of_unknown_memory)
    }

    fn close(&mut self, goal: Goal) {
        if self.assuming {
            self.required.entry(goal.site.site).or_insert(goal);
        }
    }

    /// Looks for more invariants, and tries again all that is open.
    pub fn advance(&mut self, depth: Option<Depth>) {
        if let Some(depth) = depth.filter(|_| !self.run.trace.loops.is_empty()) {
            // Half of what is left is kept for the goals themselves.
            let budget = self.run.prover.budget;
            let (before, left) = (self.run.prover.spent(), budget.saturating_sub(self.run.prover.steps));
            let extra = if left == 0 || self.is_hopeless_on_sight() {
                0
            } else if self.run.prover.patient {
                INVARIANT_STEPS.0
            } else {
                INVARIANT_STEPS.1
            };
            self.run.prover.allow(left / 2 + extra);
            let open: Vec<Term> = self.open.iter().map(|goal| goal.formula).collect();
            self.run.precondition = self.precondition.clauses.iter().map(|clause| clause.formula).collect();
            self.invariants.strengthen(&mut self.run, depth, &open);
            self.run.prover.budget = budget + extra.min(self.run.prover.spent() - before);
        }
        // What was tried with all that is known now would only fail again.
        let known = (self.precondition.revision(), self.invariants.proved.iter().map(Vec::len).sum());
        let is_new = self.tried_with != Some(known);
        let mut failures: BTreeMap<SiteId, usize> = BTreeMap::new();
        for goal in if is_new { std::mem::take(&mut self.open) } else { Vec::new() } {
            // A site with many open goals will need a precondition whatever becomes of the rest.
            let failed = failures.entry(goal.site.site).or_default();
            let prover = &mut self.run.prover;
            *self.starved.entry(goal.site.site).or_insert(true) &= prover.exhausted();
            if (*failed < 12 || self.assuming) && prover.proves(goal.path, goal.formula, Effort::Full) {
                self.close(goal)
            } else {
                *failed += 1;
                self.open.push(goal)
            }
        }
        self.tried_with = (!self.run.prover.exhausted()).then_some(known);
        let thorough = depth != Some(Depth::Common);
        if !is_new && (self.measured_thoroughly || !thorough) {
            return;
        }
        self.measured_thoroughly = thorough;
        for (index, _) in std::mem::take(&mut self.unending) {
            let found = self.run.trace.loops[index].clone();
            let (Some(site), path) = (found.termination, found.back.as_ref().map_or(found.head.path, |back| back.path))
            else {
                continue;
            };
            let goal = |formula| Goal { site, path, formula, origin: None, note: None };
            let invariants = self.invariants.proved.get(index).map_or(&[][..], Vec::as_slice);
            match variants::ending(&mut self.run, &found, invariants, thorough) {
                Ending::Proved(measure) => {
                    self.measures.insert(index, measure);
                    self.close(goal(Term::TRUE));
                }
                Ending::Exempt => _ = self.exempt.insert(site.site),
                Ending::Open(formula) => self.unending.push((index, Some(goal(formula)))),
            }
        }
    }

    /// Unrolled code has more accesses to one array than could be tried in turn, and the last often covers them all.
    fn infer_farthest_accesses(&mut self) {
        const MANY: usize = 150;
        let mut by_subjects: BTreeMap<Vec<Term>, Vec<&Goal>> = BTreeMap::new();
        for goal in self.open.iter().filter(|_| self.open.len() > MANY) {
            let site = self.run.program.site(goal.site);
            if site.check == Check::Bounds && site.mode == SiteMode::Checked && self.run.on_entry(goal.formula) {
                by_subjects.entry(self.run.prover.terms.leaves(goal.formula).to_vec()).or_default().push(goal);
            }
        }
        for last in by_subjects.values().filter(|goals| goals.len() > MANY).filter_map(|goals| goals.last()) {
            let is_needed = !self.run.prover.follows(last.path, last.formula);
            self.assuming |= is_needed && self.precondition.extend_for(&mut self.run, last);
        }
    }

    /// A goal that the entry decides costs little, and is not left open for want of budget.
    fn infer_plain(&mut self) {
        const PLAIN: u32 = 24;
        self.run.prover.allow(super::function::SUMMARY_STEPS);
        let is_plain = |goal: &Goal| {
            self.run.on_entry(goal.formula) && (2..PLAIN).contains(&self.run.prover.terms.size(goal.formula))
        };
        let rest;
        (self.open, rest) = std::mem::take(&mut self.open).into_iter().partition(is_plain);
        let unending = std::mem::take(&mut self.unending);
        self.infer();
        self.open.extend(rest);
        self.unending = unending;
        self.run.prover.allow(0);
    }

    /// Turns what it can of the open goals into a precondition; says whether there was any.
    fn infer(&mut self) -> bool {
        let (program, before) = (self.run.program, self.precondition.revision());
        let for_callers = |goal: &Goal| {
            let site = program.site(goal.site);
            site.check.info().duty == Duty::Caller
                && site.mode == SiteMode::Checked
                && !(site.written && site.check != Check::Precondition)
        };
        // Extents come first, since they often say that a pointer is not null, and loops' extents cover single accesses.
        let mut goals = std::mem::take(&mut self.open);
        let urgency = |goal: &Goal| match program.site(goal.origin.unwrap_or(goal.site)).check {
            Check::Assertion => 0,
            Check::Null => 3,
            _ => 1 + u8::from(self.run.on_entry(goal.formula)),
        };
        goals.sort_by_key(urgency);
        let mut failed = BTreeSet::new();
        self.refused.clear();
        for goal in goals {
            let stronger = self.precondition.revision() > before;
            if stronger && self.run.prover.proves(goal.path, goal.formula, Effort::Light) {
                self.close(goal);
            } else if for_callers(&goal)
                && !failed.contains(&goal.site)
                && self.precondition.extend_for(&mut self.run, &goal)
            {
                self.assuming |= !self.precondition.clauses.is_empty();
                self.close(goal);
            } else {
                // Where a site is a finding anyway, more clauses for it would only burden callers.
                failed.extend((goal.origin.is_none()).then_some(goal.site));
                self.refused.extend((!self.run.prover.exhausted()).then_some(goal.site.site));
                self.open.push(goal);
            }
        }
        for goal in self
            .unending
            .iter()
            .filter_map(|entry| entry.1.clone())
            .filter(|goal| goal.formula != Term::FALSE)
            .collect::<Vec<_>>()
        {
            if for_callers(&goal) && !self.run.prover.proves(goal.path, goal.formula, Effort::Light) {
                self.assuming |= self.precondition.extend_for(&mut self.run, &goal);
            }
        }
        for (index, goal) in self.unending.clone() {
            if let Some(goal) = goal.filter(|goal| for_callers(goal) && self.precondition.revision() == before) {
                self.assuming |= self.precondition.extend_for_progress(&mut self.run, index, goal.site);
            }
        }
        self.invariants.proved.resize(self.run.trace.loops.len(), Vec::new());
        for (index, invariant) in self.precondition.take_invariants() {
            self.invariants.proved[index].push(invariant);
        }
        self.precondition.revision() > before
    }

    /// The sites of the function that are not proved, those that are only allowed included.
    pub fn open_sites(&self) -> BTreeSet<SiteId> {
        if self.run.abandoned {
            return (0..self.run.program.function(self.run.function).sites.len() as u32).map(SiteId).collect();
        }
        self.open.iter().map(|goal| goal.site.site).collect()
    }

    /// Whether the site is open only because the budget ran out before its turn.
    pub fn is_untried(&self, site: SiteId) -> bool {
        let is_unchecked_call = |goal: &Goal| goal.site.site == site && goal.note == Some(OVER_BUDGET);
        self.run.program.function(self.run.function).site(site).check != Check::Unsupported
            && (self.run.abandoned || self.starved.get(&site) == Some(&true) || self.open.iter().any(is_unchecked_call))
    }

    pub fn requirements(&mut self) -> Vec<Requirement> {
        let run = &mut self.run;
        let requirement = |clause: &super::infer::precondition::Clause| {
            let premise = sense::parts_of(run, clause.formula).0;
            let premise = run.prover.terms.not(premise);
            Requirement {
                words: clause.words.clone(),
                premise: Expresser::default().term(run, premise).unwrap_or(Expr::int(1)),
                origin: clause.origin,
            }
        };
        self.precondition.clauses.iter().map(requirement).collect()
    }

    pub fn summarise(&mut self) -> (Summary, Option<Described>) {
        let (open, context, function) =
            (self.open_sites(), self.run.context, self.run.program.function(self.run.function));
        if self.run.abandoned {
            return (
                Summary {
                    outcome: super::blind::outcome(context, self.run.function, true),
                    open,
                    ..Summary::default()
                },
                None,
            );
        }
        if !self.run.trace.loops.is_empty() {
            self.run.prover.allow(super::function::SUMMARY_STEPS);
            self.run.drop_needless_reads();
        }
        self.run.precondition = self.precondition.clauses.iter().map(|clause| clause.formula).collect();
        let clauses = [&self.run.precondition[..], &self.run.declared].concat();
        let about_extents = |site: &crate::ir::Site| matches!(site.check, Check::Bounds | Check::Precondition);
        let is_checked = function.sites.iter().all(|site| !about_extents(site) || site.mode == SiteMode::Checked);
        let doubtful = self.open.iter().filter(|goal| about_extents(function.site(goal.site.site)));
        let doubtful: Vec<Term> = doubtful.map(|goal| goal.formula).collect();
        let is_limited = is_checked && !doubtful.contains(&Term::FALSE);
        let extents = Extents::of(&mut self.run, is_limited.then_some(&clauses), &doubtful);
        // A written postcondition that fails would contradict what the body does.
        // So would a check that leaves no run to return, once it is assumed.
        let exit = self.run.exit.as_ref().map(|exit| exit.path).filter(|_| (1..3).contains(&open.len()));
        self.run.prover.allow(super::function::SUMMARY_STEPS);
        let never_returns = exit
            .is_some_and(|exit| matches!(self.run.prover.satisfy(exit, Term::TRUE, Effort::Full), Answer::Impossible));
        let detail = if never_returns
            || context.settings.require_contracts
            || function.contract.is_ghost
            || function.contract.post.iter().any(|claim| open.contains(&claim.site))
        {
            Detail::Frame
        } else if context.in_cycle(self.run.function)
            || (self.run.statements > LARGE || open.len() > 2) && !context.is_closed(self.run.function)
        {
            Detail::Templates
        } else {
            Detail::Exact
        };
        self.run.prover.allow(super::function::SUMMARY_STEPS);
        let post_steps =
            match (context.is_closed(self.run.function), open.len() <= 2 && context.is_called(self.run.function)) {
                (true, _) => u64::MAX,
                (_, true) => POST_STEPS.0,
                _ => POST_STEPS.1,
            };
        let described = outcome::describe(&mut self.run, &extents, detail, post_steps);
        let needs = footprint::needs(&mut self.run, &extents);
        let is_sure = |&site: &SiteId| matches!(function.site(site).check, Check::Termination);
        let is_query = described
            .outcome
            .effects
            .iter()
            .all(|effect| matches!(effect.change, Change::Link(..) | Change::Hold(..) | Change::Stray(_)))
            && self.run.is_query()
            && open.iter().all(is_sure)
            && !context.in_cycle(self.run.function);
        (
            Summary {
                pre: self.requirements(),
                needs,
                separate: footprint::separations(&mut self.run),
                outcome: described.outcome.clone(),
                is_query,
                may_stop: self.run.may_stop || !self.exempt.is_empty(),
                needs_cover_effects: true,
                open,
            },
            Some(described),
        )
    }
}
