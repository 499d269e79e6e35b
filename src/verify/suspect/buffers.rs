//! Clauses that ask more of a buffer than its length promises, or that restrict its bytes.

use super::{Doubt, is_authors_word, origin_of};
use crate::ir::{SiteRef, TypeKind};
use crate::logic::{Answer, Effort, Path, Term};
use crate::verify::attempt::Attempt;
use crate::verify::infer::lengths::{self, Length};
use crate::verify::infer::precondition::Clause;
use crate::verify::infer::subjects;
use crate::verify::print::Printer;
use crate::verify::symbolic::{Executor, Goal, Kind, Meaning, Memory, Object, Reach};
use std::collections::BTreeSet;

/// A loop that takes more at a time is not taken to work in blocks.
const LARGEST_BLOCK: i128 = 512;

pub fn doubts(attempt: &mut Attempt) -> Vec<Doubt> {
    let buffers = attempt.run.objects.iter().filter(|object| object.kind == Kind::Entry && !object.private);
    let mut doubts = Vec::new();
    for buffer in buffers.cloned().collect::<Vec<_>>() {
        let Some(name) = Printer::new(&mut attempt.run).pointer_name(buffer.pointer.object) else { continue };
        let length = length_of(attempt, &buffer);
        doubts.extend(length.as_ref().and_then(|length| one_too_many(attempt, &name, length)));
        if holds_input(&attempt.run, &buffer, length.is_some()) {
            doubts.extend(trusting(attempt, &buffer, &name, length.as_ref()));
        }
    }
    doubts
}

/// The length that follows the buffer among the parameters, or else one that its extent is tied to.
fn length_of(attempt: &mut Attempt, buffer: &Object) -> Option<Length> {
    let (lengths, terms) = (lengths::of(&mut attempt.run, buffer), &attempt.run.prover.terms);
    lengths.into_iter().filter(|length| length.is_whole).find(|length| {
        let mut formulas = attempt.precondition.clauses.iter().map(|clause| clause.formula);
        length.is_next || formulas.any(|it| terms.mentions(it, length.room) && terms.mentions(it, length.count))
    })
}

/// Whether `formula` follows at `path` from `supposed` and the clauses that say nothing of the room.
fn follows(attempt: &mut Attempt, length: &Length, supposed: Term, (path, formula): (Path, Term)) -> bool {
    let Attempt { run, precondition, .. } = attempt;
    let terms = &mut run.prover.terms;
    let others = precondition.clauses.iter().map(|clause| clause.formula);
    let mut all: Vec<Term> = others.filter(|&formula| !terms.mentions(formula, length.room)).collect();
    all.extend([supposed, terms.not(formula)]);
    let failure = terms.all(all);
    precondition.without(run, |run| matches!(run.prover.satisfy(path, failure, Effort::Light), Answer::Impossible))
}

/// The clauses on the buffer's extent that need not hold where `supposed` does.
fn unmet(attempt: &mut Attempt, length: &Length, supposed: Term) -> Vec<Clause> {
    let mut clauses = attempt.precondition.clauses.clone();
    clauses.retain(|clause| {
        let run = &attempt.run;
        let about = subjects(&run.prover.terms, clause.formula);
        let of_a_string = about.iter().any(|&it| matches!(run.meaning(it), Some(Meaning::StringLength(_))));
        about.contains(&length.room)
            && !of_a_string
            && !is_authors_word(run, clause.origin)
            && !follows(attempt, length, supposed, (attempt.run.entry.path, clause.formula))
    });
    clauses
}

fn goals_about(attempt: &Attempt, term: Term) -> Vec<Goal> {
    let run = &attempt.run;
    let wanted = |goal: &&Goal| {
        attempt.required.contains_key(&goal.site.site)
            && run.prover.terms.mentions(goal.formula, term)
            && !is_authors_word(run, origin_of(goal))
    };
    run.trace.goals.iter().filter(wanted).cloned().collect()
}

/// How many elements a loop takes at a time: 1, and each larger constant step.
fn blocks(run: &mut Executor) -> BTreeSet<i128> {
    let terms = &mut run.prover.terms;
    let steps = run.trace.loops.iter().flat_map(|found| &found.variables).filter_map(|variable| {
        let next = terms.without_wraps(variable.next);
        terms.gap(next, variable.head).map(i128::abs)
    });
    steps.filter(|step| (1..=LARGEST_BLOCK).contains(step)).chain([1]).collect()
}

/// The buffer is too short by one element, or by one block although it is a whole number of them.
fn one_too_many(attempt: &mut Attempt, name: &str, length: &Length) -> Option<Doubt> {
    let blocks = blocks(&mut attempt.run);
    let (exact, largest) = (length.is_exact(&mut attempt.run, 0), *blocks.last()?);
    let terms = &mut attempt.run.prover.terms;
    let rest = terms.modulo(length.count, largest);
    let parts = [exact, terms.is_zero(rest), terms.less(Term::ZERO, length.count)];
    let fair = terms.all(parts);
    let doubted = unmet(attempt, length, fair);
    if doubted.is_empty() {
        return None;
    }
    let roomier = length.is_exact(&mut attempt.run, largest);
    let (entry, mut origins) = (attempt.run.entry.path, BTreeSet::new());
    for clause in &doubted {
        origins.extend(follows(attempt, length, roomier, (entry, clause.formula)).then_some(clause.origin));
    }
    // A clause leaves out a test that the length is large enough, which the goal still has.
    for goal in goals_about(attempt, length.room) {
        if attempt.run.on_entry(goal.formula)
            && follows(attempt, length, roomier, (goal.path, goal.formula))
            && !follows(attempt, length, fair, (goal.path, goal.formula))
        {
            origins.insert(origin_of(&goal));
        }
    }
    let is_plain = largest == 1;
    let reason = format!("it needs more of `{name}` than the `{}` elements that it is given", length.name);
    Doubt::new(attempt, &doubted, fair, reason).filter(|_| !origins.is_empty()).map(|doubt| Doubt {
        origins,
        is_plain,
        ..doubt
    })
}

/// Bytes that come from outside, as opposed to one small variable or the function's own state.
fn holds_input(run: &Executor, buffer: &Object, has_length: bool) -> bool {
    let is_bytes = buffer
        .element
        .map(|ty| run.program.ty(ty))
        .is_some_and(|element| element.size == 1 && matches!(element.kind, TypeKind::Int(_) | TypeKind::Void));
    let is_given = buffer.depth == 0 || buffer.declared.is_some_and(|ty| ty.target_const);
    let is_array = buffer.usage.touched.iter().any(|touch| touch.0 != Reach::Between(Term::ZERO, Term::ONE));
    let is_untyped = buffer.element.is_some_and(|ty| run.program.ty(ty).kind == TypeKind::Void);
    is_bytes && is_given && (has_length || is_array && !is_untyped)
}

/// Whether the formulas depend on what the buffer held on entry, through loops' variables too.
fn reads(run: &mut Executor, buffer: &Object, mut pending: Vec<Term>) -> bool {
    let mut seen = BTreeSet::new();
    while let Some(term) = pending.pop() {
        for &leaf in run.prover.terms.leaves(term).iter().filter(|&&leaf| seen.insert(leaf)) {
            if matches!(run.meaning(leaf), Some(Meaning::Content(..)))
                && run.prover.terms.children(leaf)[0] == buffer.pointer.object
            {
                return true;
            }
            let variables = run.trace.loops.iter().flat_map(|found| &found.variables);
            pending.extend(variables.filter(|it| it.head == leaf).flat_map(|it| [it.entry, it.next]));
        }
    }
    false
}

/// That text, which has no length to say where it ends, has a terminator.
fn is_string(run: &mut Executor, buffer: &Object) -> Term {
    let mut is_measured = false;
    run.prover.terms.walk(run.precondition.iter().copied(), |term| {
        is_measured |= matches!(run.meaning(term), Some(Meaning::StringLength(_)));
        !is_measured
    });
    if !is_measured && buffer.element.is_none_or(|ty| run.program.ty(ty).name != "char") {
        return Term::TRUE;
    }
    let length = run.string_length(Path::ROOT, Memory::ENTRY, buffer.pointer);
    let room = buffer.pointer.bytes_after(&mut run.prover.terms);
    run.prover.terms.less(length, room)
}

/// Some bytes make the function fail, although the buffer is as long as it is said to be.
fn trusting(attempt: &mut Attempt, buffer: &Object, name: &str, length: Option<&Length>) -> Option<Doubt> {
    let mut doubted = attempt.precondition.clauses.clone();
    let run = &mut attempt.run;
    doubted.retain(|clause| !is_authors_word(run, clause.origin) && reads(run, buffer, vec![clause.formula]));
    let mut origins: BTreeSet<SiteRef> = doubted.iter().map(|clause| clause.origin).collect();
    let mut fair = if origins.is_empty() || length.is_some() { Term::TRUE } else { is_string(run, buffer) };
    if let Some(length) = length {
        fair = length.is_exact(run, 0);
        let extents = unmet(attempt, length, fair);
        for goal in goals_about(attempt, length.room).iter().filter(|_| !extents.is_empty()) {
            let run = &mut attempt.run;
            let mut tests: Vec<Term> = run.prover.facts.guards(Path::ROOT, goal.path).collect();
            // A function that never tests the length may well ask for a least one.
            if !tests.iter().any(|&test| run.prover.terms.mentions(test, length.count)) {
                tests.clear();
            }
            tests.push(goal.formula);
            origins.extend(reads(run, buffer, tests).then_some(origin_of(goal)));
        }
        let more = extents.into_iter().filter(|it| doubted.iter().all(|known| known.formula != it.formula));
        doubted.extend(more.collect::<Vec<_>>());
    }
    if origins.is_empty() {
        return None;
    }
    let doubt = Doubt::new(attempt, &doubted, fair, format!("it restricts the bytes in `{name}`"))?;
    Some(Doubt { origins, ..doubt })
}
