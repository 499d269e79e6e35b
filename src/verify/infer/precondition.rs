//! The inferred precondition: clauses that give the open goals, and rule out no code.

use super::sense;
use super::variants::{self, Ending};
use super::{subjects, weaken};
use crate::checks::Check;
use crate::ir::SiteRef;
use crate::logic::{Answer, Effort, Node, Path, Switch, Term};
use crate::verify::express::Expresser;
use crate::verify::print::Printer;
use crate::verify::symbolic::{Executor, Goal, Meaning};

/// Past this, a precondition is of no use to a reader, and the goal stays open.
const MAX_CLAUSES: usize = 48;
const MAX_GUARDS: usize = 6;
const MAX_PROBES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct Clause {
    pub formula: Term,
    pub origin: SiteRef,
    switch: Switch,
}

#[derive(Default)]
pub struct Precondition {
    pub clauses: Vec<Clause>,
    dropped: usize,
    /// The sites that only a precondition which rules out code would clear.
    pub ruling_out: std::collections::BTreeSet<crate::ir::SiteId>,
}

impl Precondition {
    pub fn add(&mut self, run: &mut Executor, formula: Term, origin: SiteRef) {
        if self.clauses.iter().any(|clause| clause.formula == formula) {
            return;
        }
        let switch = run.prover.facts.attach(&mut run.prover.terms, run.entry.path, formula);
        self.clauses.push(Clause { formula, origin, switch });
    }

    pub fn truncate(&mut self, run: &mut Executor, length: usize) {
        self.clauses.drain(length..).for_each(|clause| run.prover.facts.set(clause.switch, false));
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

    /// Adds clauses from which the goal follows; says whether it found any.
    pub fn extend_for(&mut self, run: &mut Executor, goal: &Goal) -> bool {
        let origin = goal.origin.unwrap_or(goal.site);
        let (mut path, mut formula) = (goal.path, goal.formula);
        let impossible = |run: &mut Executor, path, formula| {
            matches!(run.prover.satisfy(path, formula, Effort::Light), Answer::Impossible)
        };
        let asserted = run.program.site(goal.site).check == Check::Assertion;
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
        let guards: Vec<Term> =
            guards.into_iter().filter(|&guard| run.on_entry(guard) && run.prover.terms.size(guard) < 120).collect();
        let mut tried = Vec::new();
        for proposal in sensible_proposals(run, goal, path, formula) {
            for all_guards in [false, true] {
                let clauses: Vec<Term> =
                    proposal.conditions.iter().map(|&condition| guarded(run, condition, &guards, all_guards)).collect();
                if tried.contains(&clauses)
                    || !clauses.iter().all(|&clause| can_be_said(run, clause))
                    || run.prover.exhausted()
                {
                    continue;
                }
                tried.push(clauses.clone());
                let length = self.clauses.len();
                clauses.iter().for_each(|&clause| self.add(run, clause, origin));
                let sufficient = run.prover.proves(path, formula, Effort::Full);
                if sufficient && self.rules_out_nothing(run, length, path, &proposal.conditions) {
                    self.drop_outdone(run, length);
                    return true;
                }
                self.truncate(run, length);
                if !sufficient {
                    break;
                }
                let fully_guarded = proposal
                    .conditions
                    .iter()
                    .zip(&clauses)
                    .all(|(&condition, &clause)| guarded(run, condition, &guards, true) == clause);
                if fully_guarded && run.on_entry(formula) && guards.len() <= MAX_GUARDS && goal.note.is_none() {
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
            let (length, Some(back)) = (self.clauses.len(), &found.back) else { return false };
            if clause == Term::FALSE || !can_be_said(run, clause) {
                continue;
            }
            self.add(run, clause, origin);
            if matches!(variants::ending(run, &found, &[], thorough), Ending::Proved(_))
                && self.rules_out_nothing(run, length, back.path, &[clause])
            {
                return true;
            }
            self.truncate(run, length);
        }
        false
    }

    /// Whether the goal, and the branches that test what the new clauses speak of, can still be reached.
    fn rules_out_nothing(&mut self, run: &mut Executor, first_new: usize, goal: Path, conditions: &[Term]) -> bool {
        let topics: Vec<Term> = conditions.iter().flat_map(|&condition| topics(run, condition)).collect();
        let mut probes = vec![goal];
        for path in run.trace.branches.clone() {
            let Some((guard, _)) = run.prover.facts.last_choice(path) else { continue };
            if probes.len() <= MAX_PROBES
                && run.prover.terms.size(guard) < 200
                && subjects(&run.prover.terms, guard).iter().any(|subject| topics.contains(subject))
            {
                probes.push(path);
            }
        }
        probes.extend(run.exit.as_ref().map(|exit| exit.path));
        let new = run.prover.terms.all(self.clauses[first_new..].iter().map(|clause| clause.formula));
        probes.into_iter().all(|probe| {
            if !matches!(run.prover.satisfy(probe, new, Effort::Light), Answer::Impossible) {
                return true;
            }
            let switch = |run: &mut Executor, on| {
                self.clauses[first_new..].iter().for_each(|clause| run.prover.facts.set(clause.switch, on))
            };
            switch(run, false);
            let was_dead = matches!(run.prover.satisfy(probe, Term::TRUE, Effort::Full), Answer::Impossible);
            switch(run, true);
            was_dead
        })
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
            let clause = self.clauses[index];
            run.prover.facts.set(clause.switch, false);
            if self.clauses.len() > 1 && run.prover.proves(run.entry.path, clause.formula, Effort::Light) {
                self.clauses.remove(index);
            } else {
                run.prover.facts.set(clause.switch, true);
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

fn can_be_said(run: &mut Executor, clause: Term) -> bool {
    Expresser::default().term(run, clause).is_some() && Printer::new(run).print(clause).is_some()
}

/// The values that a formula speaks of, and the pointers that it reads through.
fn topics(run: &mut Executor, formula: Term) -> Vec<Term> {
    let mut topics = subjects(&run.prover.terms, formula);
    let mut at = 0;
    while let Some(&topic) = topics.get(at) {
        let through = match run.meaning(topic) {
            Some(Meaning::PartOf(object, _)) => Some(object),
            Some(Meaning::Content(..) | Meaning::StringLength(_) | Meaning::Freeable) => {
                Some(run.prover.terms.children(topic)[0])
            }
            _ => None,
        };
        topics.extend(through.filter(|object| !topics.contains(object) && run.prover.terms.value(*object).is_none()));
        at += 1;
    }
    topics
}

/// The condition under the guards that matter to it, or under as many as a reader can take.
fn guarded(run: &mut Executor, condition: Term, guards: &[Term], all: bool) -> Term {
    let mut kept: Vec<Term> = Vec::new();
    let own = topics(run, condition);
    // An extent that is a plain length is asked for whether or not the length is small.
    let is_extent = |run: &Executor| own.iter().any(|&topic| matches!(run.meaning(topic), Some(Meaning::PartOf(..))));
    let plain_length = is_extent(run)
        && matches!(run.prover.terms.node(condition), Node::AtMostZero(excess) if run.prover.terms.linear(*excess).constant <= 0);
    for &guard in guards {
        let about = subjects(&run.prover.terms, guard);
        let of_pointers = about.iter().all(|&subject| run.objects.find(subject).is_some());
        let lower_limit = matches!(run.prover.terms.node(guard), Node::AtMostZero(excess) if run.prover.terms.linear(*excess).constant > 0 && !of_pointers);
        let matters = about.iter().any(|subject| own.contains(subject)) && !(plain_length && lower_limit)
            || sense::selects_mode(run, guard, &own);
        if (all || matters && !sense::compares_pointers(run, guard))
            && kept.len() < MAX_GUARDS
            && can_be_said(run, guard)
        {
            kept.push(guard);
        }
    }
    sense::drop_other_cases(run, &mut kept);
    // A guard that reads through a pointer needs that pointer's own test.
    let read_through: Vec<Term> = kept.iter().flat_map(|&guard| topics(run, guard)).collect();
    let read_through: Vec<Term> = read_through.into_iter().filter(|&topic| run.objects.find(topic).is_some()).collect();
    kept.extend(
        guards
            .iter()
            .filter(|&&guard| matches!(subjects(&run.prover.terms, guard)[..], [only] if read_through.contains(&only))),
    );
    let terms = &mut run.prover.terms;
    let premise = terms.all(kept);
    run.conclusions.push(terms.not(condition));
    terms.implies(premise, condition)
}
