//! Whether a condition on entry is one that a colleague would ask of callers.

use super::subjects;
use crate::logic::{Node, Term};
use crate::verify::symbolic::{Executor, Meaning, Part, Scalar};

/// The object of a test that a pointer is null.
fn null_tested(run: &mut Executor, formula: Term) -> Option<Term> {
    let &[object] = &subjects(&run.prover.terms, formula)[..] else { return None };
    (run.objects.find(object).is_some() && run.prover.terms.is_zero(object) == formula).then_some(object)
}

/// Whether the formula compares where two pointers lead.
pub fn compares_pointers(run: &Executor, formula: Term) -> bool {
    let about = subjects(&run.prover.terms, formula);
    let is_object = |&subject: &Term| run.objects.find(subject).is_some();
    let is_offset = |&subject: &Term| matches!(run.meaning(subject), Some(Meaning::PartOf(_, Part::Offset)));
    about.len() > 1 && about.iter().all(|subject| is_object(subject) || is_offset(subject))
}

/// That a pointer is not null, without the excuse that some store may have replaced it.
pub fn whatever_the_aliasing(run: &mut Executor, condition: Term) -> Term {
    let ways = run.prover.terms.disjuncts(condition);
    let kept: Vec<Term> = ways.iter().copied().filter(|&way| !compares_pointers(run, way)).collect();
    let mut asks_non_null = |&way: &Term| {
        let negation = run.prover.terms.not(way);
        null_tested(run, negation).is_some()
    };
    if kept.iter().any(&mut asks_non_null) { run.prover.terms.any(kept) } else { condition }
}

/// Whether the condition avoids the operation instead of making it safe: a pointer must be null or
/// the same as another, or a count must be zero.
pub fn is_evasive(run: &mut Executor, condition: Term, goal: Term) -> bool {
    if let Node::Forall { body, .. } = *run.prover.terms.node(condition) {
        let &[element] = &subjects(&run.prover.terms, body)[..] else { return false };
        let is_pointer =
            matches!(run.meaning(element), Some(Meaning::Content(_, shape)) if shape.scalar == Scalar::Pointer);
        return is_pointer && run.prover.terms.is_zero(element) == body;
    }
    let ways = run.prover.terms.disjuncts(condition);
    ways.iter().all(|&way| {
        let zero_count = match (run.prover.terms.node(way), &subjects(&run.prover.terms, way)[..]) {
            (&Node::AtMostZero(count), &[only]) => {
                count == only && run.prover.terms.range(count).low == 0 && way != goal
            }
            _ => false,
        };
        let coincide = matches!(run.prover.terms.node(way), Node::IsZero(_)) && compares_pointers(run, way);
        zero_count || coincide || null_tested(run, way).is_some()
    })
}

fn speaks_of_memory(run: &Executor, formula: Term) -> bool {
    let of_memory = |&subject: &Term| {
        matches!(run.meaning(subject), Some(Meaning::PartOf(_, Part::Before | Part::After) | Meaning::Freeable))
    };
    subjects(&run.prover.terms, formula).iter().any(of_memory)
}

/// Whether one way to meet the clause is to give more or better memory, which code cannot test for.
pub fn asks_only_for_memory(run: &mut Executor, clause: Term) -> bool {
    run.prover.terms.disjuncts(clause).into_iter().any(|way| {
        let negation = run.prover.terms.not(way);
        speaks_of_memory(run, way) || way == clause && null_tested(run, negation).is_some()
    })
}

/// Drops each `x != a` where `x == b` is among the guards, as the cases of a `switch` give.
pub fn drop_other_cases(run: &Executor, guards: &mut Vec<Term>) {
    let terms = &run.prover.terms;
    let tested = |test: Term| {
        if let Node::IsZero(difference) = *terms.node(test) { Some(terms.linear(difference).parts) } else { None }
    };
    let fixed: Vec<_> = guards.iter().filter_map(|&guard| tested(guard)).collect();
    guards.retain(|&guard| !matches!(*terms.node(guard), Node::Not(test) if tested(test).is_some_and(|parts| fixed.contains(&parts))));
}

/// Whether the guard tests a parameter for one value, and the condition is about memory that lies
/// behind further pointers, which other modes need not provide.
pub fn selects_mode(run: &Executor, guard: Term, topics: &[Term]) -> bool {
    let test = match *run.prover.terms.node(guard) {
        Node::Not(inner) => inner,
        _ => guard,
    };
    let of_parameter =
        |subject| matches!(run.meaning(subject), Some(Meaning::Parameter(_))) && run.objects.find(subject).is_none();
    let is_deep = |&topic: &Term| run.objects.find(topic).is_some_and(|object| object.depth > 0);
    matches!(run.prover.terms.node(test), Node::IsZero(_))
        && matches!(subjects(&run.prover.terms, guard)[..], [only] if of_parameter(only))
        && topics.iter().any(is_deep)
}

/// What excuses callers from the clause, and what it otherwise asks.
pub fn parts_of(run: &mut Executor, clause: Term) -> (Term, Term) {
    let terms = &mut run.prover.terms;
    let ways = terms.disjuncts(clause);
    let concluded: Vec<Term> = ways.iter().copied().filter(|&way| run.conclusions.contains(&terms.not(way))).collect();
    let own = concluded.into_iter().max_by_key(|&way| speaks_of_memory(run, way));
    let own = own.or_else(|| ways.iter().copied().find(|&way| speaks_of_memory(run, way)));
    let terms = &mut run.prover.terms;
    let Some(own) = own else {
        return (Term::FALSE, clause);
    };
    (terms.any(ways.iter().copied().filter(|&way| way != own)), own)
}

/// Whether the guard says which function a parameter leads to.
pub fn selects_callee(run: &Executor, guard: Term) -> bool {
    let Node::IsZero(difference) = *run.prover.terms.node(guard) else { return false };
    let linear = run.prover.terms.linear(difference);
    matches!(linear.parts[..], [(pointer, 1)] if run.objects.find(pointer).is_some_and(|object| object.depth == 0))
        && -linear.constant >= crate::verify::symbolic::FIRST_FUNCTION
}

/// Whether the condition only keeps numbers from being large, as code that would otherwise overflow needs.
pub fn is_a_wide_limit(run: &Executor, condition: Term) -> bool {
    const SMALLEST: i128 = 14;
    let Node::AtMostZero(excess) = *run.prover.terms.node(condition) else { return false };
    let linear = run.prover.terms.linear(excess);
    linear.constant <= -SMALLEST && linear.parts.iter().all(|part| part.1 > 0)
}

/// Whether the condition asks for a fixed room, and the guard that some count is at least about that.
pub fn tests_length(run: &Executor, guard: Term, condition: Term) -> bool {
    let terms = &run.prover.terms;
    let least = |formula: Term| {
        let Node::AtMostZero(excess) = *terms.node(formula) else { return None };
        let linear = terms.linear(excess);
        let [(atom, -1)] = linear.parts[..] else { return None };
        (linear.constant > 0 && run.objects.find(atom).is_none()).then_some(run.meaning(atom)?)
    };
    matches!(least(condition), Some(Meaning::PartOf(_, Part::After)))
        && matches!(least(guard), Some(Meaning::Content(..)))
}
