//! The inferred precondition: clauses that give the open goals, and rule out no code.

use super::guards::{MAX_GUARDS, guarded, topics, words_for};
use super::sense;
use super::variants::{self, Ending};
use super::{cells, subjects, weaken};
use crate::checks::Check;
use crate::ir::SiteRef;
use crate::logic::{Answer, Effort, Memo, Path, Switch, Term};
use crate::verify::summary::Words;
use crate::verify::symbolic::{ALL_FLOATS, Executor, Goal};

/// Past this, a precondition is of no use to a reader, and the goal stays open.
const MAX_CLAUSES: usize = 48;

const MAX_PROBES: usize = 6;
const PROBING_STEPS: u64 = 100_000;
const MAX_NESTING: usize = 2;

#[derive(Clone)]
pub struct Clause {
    pub formula: Term,
    pub words: Words,
    pub origin: SiteRef,
    switch: Switch,
}

#[derive(Default)]
pub struct Precondition {
    pub clauses: Vec<Clause>,
    dropped: usize,
    /// The clauses that loops have been shown to keep: the loop's index in the trace, and the invariant.
    kept: Vec<(usize, Term, Switch)>,
    /// The sites that only a precondition which rules out code would clear.
    pub ruling_out: std::collections::BTreeSet<crate::ir::SiteId>,
}

impl Precondition {
    pub fn add(&mut self, run: &mut Executor, formula: Term, words: Words, origin: SiteRef) {
        if self.clauses.iter().any(|clause| clause.formula == formula) {
            return;
        }
        let switch = run.prover.facts.attach(&mut run.prover.terms, run.entry.path, formula);
        self.clauses.push(Clause { formula, words, origin, switch });
    }

    /// Supposes an invariant at the head of the loop with this index in the trace.
    fn keep(&mut self, run: &mut Executor, index: usize, invariant: Term) {
        let switch = run.prover.facts.attach(&mut run.prover.terms, run.trace.loops[index].head.path, invariant);
        self.kept.push((index, invariant, switch));
    }

    pub fn switch(&self, run: &mut Executor, clause: usize, on: bool) {
        run.prover.facts.set(self.clauses[clause].switch, on);
    }

    /// Does `work` with the clauses off.
    pub fn without<T>(&self, run: &mut Executor, work: impl FnOnce(&mut Executor) -> T) -> T {
        self.clauses.iter().for_each(|clause| run.prover.facts.set(clause.switch, false));
        let result = work(run);
        self.clauses.iter().for_each(|clause| run.prover.facts.set(clause.switch, true));
        result
    }

    /// The invariants that have come of the clauses since this was last called, each with its loop's index.
    pub fn take_invariants(&mut self) -> Vec<(usize, Term)> {
        self.kept.drain(..).map(|(index, invariant, _)| (index, invariant)).collect()
    }

    /// Takes back all that was added since there were this many clauses and invariants.
    pub fn take_back(&mut self, run: &mut Executor, (clauses, kept): (usize, usize)) {
        self.clauses.drain(clauses..).for_each(|clause| run.prover.facts.set(clause.switch, false));
        self.kept.drain(kept..).for_each(|kept| run.prover.facts.set(kept.2, false));
    }

    fn lengths(&self) -> (usize, usize) {
        (self.clauses.len(), self.kept.len())
    }

    /// Adds clauses from which the goal follows; says whether it found any.
    pub fn extend_for(&mut self, run: &mut Executor, goal: &Goal) -> bool {
        let length = self.clauses.len();
        let found = self.extend(run, goal, 0);
        if found {
            self.drop_outdone(run, length);
        }
        found
    }

    /// Whether the goal follows once the loops before it keep the clauses, and they do, if need be under further ones.
    fn gives_by_induction(&mut self, run: &mut Executor, goal: &Goal, first_new: usize, depth: usize) -> bool {
        let mut owed = Vec::new();
        let clauses: Vec<Term> = self.clauses[first_new..].iter().map(|clause| clause.formula).collect();
        for (index, found) in run.trace.loops.clone().iter().enumerate().filter(|it| it.1.head.path <= goal.path) {
            for &clause in &clauses {
                let (Some(kept), Some(back)) = (cells::kept_by(run, found, clause), &found.back) else { continue };
                self.keep(run, index, kept.head);
                owed.extend([(found.entry.path, kept.entry), (back.path, kept.next)]);
            }
        }
        let is_set_here = owed.first().is_some_and(|first| !clauses.contains(&first.1));
        let holds =
            |run: &mut Executor, &(path, formula): &(Path, Term)| run.prover.proves(path, formula, Effort::Light);
        if owed.is_empty() || !holds(run, &(goal.path, goal.formula)) {
            return false;
        }
        if is_set_here {
            // What the function itself establishes is not asked of callers.
            let new = first_new..self.clauses.len();
            new.clone().for_each(|at| self.switch(run, at, false));
            if owed.iter().chain([&(goal.path, goal.formula)]).all(|it| holds(run, it)) {
                self.clauses.truncate(first_new);
                return true;
            }
            new.for_each(|at| self.switch(run, at, true));
        }
        owed.into_iter().all(|(path, formula)| {
            holds(run, &(path, formula))
                || depth < MAX_NESTING && self.extend(run, &Goal { path, formula, ..goal.clone() }, depth + 1)
        })
    }

    /// `depth` counts the inductions that wait for this goal.
    fn extend(&mut self, run: &mut Executor, goal: &Goal, depth: usize) -> bool {
        let origin = goal.origin.unwrap_or(goal.site);
        let (mut path, mut formula) = (goal.path, goal.formula);
        let impossible = |run: &mut Executor, path, formula| {
            matches!(run.prover.satisfy(path, formula, Effort::Light), Answer::Impossible)
        };
        let asserted = run.program.site(goal.site).check == Check::Assertion && depth == 0;
        if impossible(run, path, formula) {
            // `assert(0)` is the author's word that the branch is not taken. Anything else that always fails is a bug.
            let Some((choice, before)) = run.prover.facts.last_choice(path).filter(|_| asserted) else { return false };
            (path, formula) = (before, run.prover.terms.not(choice));
        }
        if self.clauses.len() >= MAX_CLAUSES || run.prover.exhausted() {
            return false;
        }
        let guards: Vec<Term> = run.prover.facts.guards(Path::ROOT, path).collect();
        let guards: Vec<Term> = guards.into_iter().flat_map(|guard| run.prover.terms.conjuncts(guard)).collect();
        let state = cells::state_among(run, &guards);
        let guards: Vec<Term> =
            guards.into_iter().filter(|&guard| run.on_entry(guard) && run.prover.terms.size(guard) < 120).collect();
        let mut tried = Vec::new();
        let premise = run.as_inherited(formula, None).map_or(Term::TRUE, |parts| parts.0);
        let case =
            if premise == Term::TRUE { path } else { run.prover.facts.branch(&mut run.prover.terms, path, premise) };
        let mut proposals = sensible_proposals(run, goal, path, formula);
        // More of what the loop changes would only put the question off by an iteration.
        proposals.retain(|proposal| depth == 0 || !proposal.conditions.iter().any(|&it| cells::is_changed(run, it)));
        for mut proposal in proposals {
            // One state of a machine does not restrict the settings of all the others.
            for condition in proposal.conditions.iter_mut().filter(|_| state != Term::TRUE) {
                if !sense::asks_only_for_memory(run, *condition) && !sense::is_a_wide_limit(run, *condition) {
                    run.conclusions.push(run.prover.terms.not(*condition));
                    *condition = run.prover.terms.implies(state, *condition);
                }
            }
            for all_guards in [false, true] {
                let clauses: Vec<Term> =
                    proposal.conditions.iter().map(|&condition| guarded(run, condition, &guards, all_guards)).collect();
                if tried.contains(&clauses) || run.prover.exhausted() {
                    continue;
                }
                let said: Option<Vec<_>> = clauses.iter().map(|&clause| words_for(run, clause)).collect();
                let Some(said) = said else { continue };
                tried.push(clauses.clone());
                let lengths = self.lengths();
                clauses.iter().zip(said).for_each(|(&clause, words)| self.add(run, clause, words, origin));
                let sufficient = run.prover.proves(path, formula, Effort::Full)
                    || self.gives_by_induction(run, &Goal { path, formula, ..goal.clone() }, lengths.0, depth);
                let is_derived = !run.on_entry(formula) && run.program.site(origin).check != Check::Assertion;
                if sufficient && self.rules_out_nothing(run, lengths, (case, is_derived), &proposal.conditions) {
                    return true;
                }
                self.take_back(run, lengths);
                if !sufficient {
                    break;
                }
                let fully_guarded = proposal
                    .conditions
                    .iter()
                    .zip(&clauses)
                    .all(|(&condition, &clause)| guarded(run, condition, &guards, true) == clause);
                if depth == 0
                    && fully_guarded
                    && run.on_entry(formula)
                    && guards.len() <= MAX_GUARDS
                    && goal.note.is_none()
                {
                    self.ruling_out.insert(goal.site.site);
                }
            }
        }
        false
    }

    /// Adds a condition under which the loop ends; says whether it found one.
    pub fn extend_for_progress(&mut self, run: &mut Executor, index: usize, origin: SiteRef) -> bool {
        let found = run.trace.loops[index].clone();
        for (clause, thorough) in variants::conditions(run, &found) {
            let (lengths, Some(back)) = (self.lengths(), &found.back) else { return false };
            let Some(words) = words_for(run, clause).filter(|_| clause != Term::FALSE) else { continue };
            self.add(run, clause, words, origin);
            // What holds of a variable's first value may hold of them all.
            let mut values: Memo = found
                .variables
                .iter()
                .filter(|it| run.on_entry(it.entry) && run.prover.terms.value(it.entry).is_none())
                .map(|it| (it.entry, it.head))
                .collect();
            let head = run.prover.terms.substitute(clause, &mut values);
            if head != clause {
                let [entry, next] = [found.reading(true), found.reading(false)]
                    .map(|mut values| run.prover.terms.substitute(head, &mut values));
                self.keep(run, index, head);
                if !(run.prover.proves(found.entry.path, entry, Effort::Light)
                    && run.prover.proves(back.path, next, Effort::Light))
                {
                    self.take_back(run, (self.clauses.len(), lengths.1));
                }
            }
            if matches!(variants::ending(run, &found, &[], thorough), Ending::Proved(_))
                && self.rules_out_nothing(run, lengths, (back.path, false), &[clause])
            {
                return true;
            }
            self.take_back(run, lengths);
        }
        false
    }

    /// Whether the goal, and the branches that test what the new clauses speak of, can still be reached.
    /// Clauses that only bound what the goal needs must leave `both_ways` of such a test open, with code or without.
    fn rules_out_nothing(
        &mut self,
        run: &mut Executor,
        (first_new, first_kept): (usize, usize),
        (goal, both_ways): (Path, bool),
        conditions: &[Term],
    ) -> bool {
        let topics: Vec<Term> = conditions.iter().flat_map(|&condition| topics(run, condition)).collect();
        let new = run.prover.terms.all(self.clauses[first_new..].iter().map(|clause| clause.formula));
        let both_ways = both_ways && !conditions.iter().all(|&condition| sense::asks_only_for_memory(run, condition));
        // Clauses that were found with the last of the budget are not taken unchecked.
        let budget = run.prover.budget;
        run.prover.budget = budget.max(run.prover.spent() + PROBING_STEPS);
        let (mut probes, mut tests) = (vec![(goal, Term::TRUE)], 0);
        let inner = run.trace.callee_branches.iter().filter(|_| both_ways);
        for path in run.trace.branches.iter().chain(inner).copied().collect::<Vec<_>>() {
            let Some((guard, before)) = run.prover.facts.last_choice(path) else { continue };
            if tests < MAX_PROBES
                && run.prover.terms.size(guard) < 200
                && subjects(&run.prover.terms, guard).iter().any(|subject| topics.contains(subject))
            {
                tests += 1;
                probes.push((path, guard));
                probes.extend(both_ways.then(|| (before, run.prover.terms.not(guard))));
            }
        }
        probes.extend(run.exit.as_ref().map(|exit| (exit.path, Term::TRUE)));
        let switches: Vec<Switch> = self.clauses[first_new..]
            .iter()
            .map(|clause| clause.switch)
            .chain(self.kept[first_kept..].iter().map(|kept| kept.2))
            .collect();
        let keeps_all = probes.into_iter().all(|(path, guard)| {
            let reached = run.prover.terms.and(new, guard);
            match run.prover.satisfy(path, reached, Effort::Light) {
                Answer::Impossible => {}
                Answer::Possible(_) => return true,
                Answer::Unknown => return !both_ways || run.prover.patient,
            }
            switches.iter().for_each(|&switch| run.prover.facts.set(switch, false));
            let was_dead = matches!(run.prover.satisfy(path, guard, Effort::Full), Answer::Impossible);
            switches.iter().for_each(|&switch| run.prover.facts.set(switch, true));
            was_dead
        });
        run.prover.budget = budget;
        keeps_all
    }

    /// Drops the earlier clauses that the new ones plainly imply, so that ascending indices take only one.
    fn drop_outdone(&mut self, run: &mut Executor, first_new: usize) {
        let new = run.prover.terms.all(self.clauses[first_new..].iter().map(|clause| clause.formula));
        let outdone = |clause: &mut Clause| run.prover.terms.and(new, clause.formula) == new;
        let dropped: Vec<Clause> = self.clauses.extract_if(..first_new, outdone).collect();
        self.dropped += dropped.len();
        dropped.into_iter().for_each(|clause| run.prover.facts.set(clause.switch, false));
    }

    /// Grows with every clause that is taken.
    pub fn revision(&self) -> usize {
        self.clauses.len() + self.dropped
    }

    /// Drops the clauses that the others imply.
    pub fn minimise(&mut self, run: &mut Executor) {
        let mut index = 0;
        while index < self.clauses.len() {
            let Clause { formula, switch, .. } = self.clauses[index];
            run.prover.facts.set(switch, false);
            if self.clauses.len() > 1 && run.prover.proves(run.entry.path, formula, Effort::Light) {
                self.clauses.remove(index);
            } else {
                run.prover.facts.set(switch, true);
                index += 1;
            }
        }
    }
}

/// The proposals that a caller could be expected to meet.
fn sensible_proposals(run: &mut Executor, goal: &Goal, path: Path, formula: Term) -> Vec<weaken::Proposal> {
    let origin = run.program.site(goal.origin.unwrap_or(goal.site));
    let stated = origin.written || matches!(origin.check, Check::Assertion | Check::PointerPair);
    let mut found = weaken::proposals(run, path, formula);
    if origin.check == Check::Assertion {
        // What a check of the author's own says is best asked for by name.
        let leaves = run.prover.terms.leaves(formula);
        let answers = run.name_queries(|run, callee, result| {
            // A number that is worked out from numbers is better looked into.
            let function = run.program.function(callee);
            let mut types =
                function.registers[..function.parameters.len()].iter().map(|it| &run.program.ty(it.ty).kind);
            let is_arithmetic = types.len() > 0 && types.all(|kind| !matches!(kind, crate::ir::TypeKind::Pointer(_)));
            (!is_arithmetic || is_truth_test(run, formula))
                && leaves.iter().any(|&leaf| !run.on_entry(leaf) && run.prover.terms.mentions(result, leaf))
        });
        for answer in answers.into_iter().filter(|&answer| run.on_entry(answer)).collect::<Vec<_>>() {
            let tests = [run.prover.terms.nonzero(answer), run.prover.terms.is_zero(answer)];
            found.splice(0..0, tests.map(weaken::Proposal::of));
        }
    }
    if origin.check == Check::FloatCast
        && let [number] = subjects(&run.prover.terms, formula)[..]
        && run.on_entry(number)
    {
        // Code that clamps a value lets only NaN through.
        let infinity = run.prover.terms.int(ALL_FLOATS.high - 1);
        found.insert(0, weaken::Proposal::of(run.prover.terms.at_most(number, infinity)));
    }
    let mut proposals = Vec::new();
    for proposal in found.into_iter().filter(|proposal| !proposal.conditions.is_empty()) {
        let mut plain = proposal.clone();
        plain.conditions.iter_mut().for_each(|condition| *condition = sense::whatever_the_aliasing(run, *condition));
        proposals.extend((plain.conditions != proposal.conditions).then_some(plain));
        proposals.push(proposal);
    }
    proposals.retain(|proposal| {
        stated || !proposal.conditions.iter().any(|&condition| sense::is_evasive(run, condition, formula))
    });
    proposals
}

/// Whether the formula compares only with zero or one.
fn is_truth_test(run: &Executor, formula: Term) -> bool {
    let terms = &run.prover.terms;
    super::comparisons(terms, [formula], 4)
        .iter()
        .all(|&test| terms.linear(terms.children(test)[0]).constant.abs() <= 1)
}
