//! Facts about the scalars in callers' memory, such as a context's fields, read in another state than their own.
//!
//! A goal about such cells often holds because it did on entry, and each loop and call on the way keeps it.

use super::candidates::Candidate;
use super::subjects;
use crate::logic::{Memo, Node, Path, Term};
use crate::verify::symbolic::{CutLoop, Executor, Kind, Meaning, Memory, Pointer, Probe, Scalar, Value};

/// Where the number was read or left, if callers can name that place.
fn place_of(run: &Executor, number: Term) -> Option<Probe> {
    let place = match run.meaning(number) {
        Some(Meaning::Content(_, shape) | Meaning::Later(_, shape, None)) => {
            let at = run.prover.terms.children(number);
            let pointer = Pointer { offset: at[1], ..run.objects.find(at[0])?.pointer };
            Probe { member: run.objects.members.get(&number).copied(), ..Probe::new(pointer, shape) }
        }
        _ => *run.objects.cells.get(&number)?,
    };
    let object = run.objects.find(place.at.object)?;
    let is_fixed = run.prover.terms.gap(place.at.offset, object.pointer.offset).is_some();
    let is_named = matches!(object.kind, Kind::Entry | Kind::Global(_));
    (is_fixed && is_named && matches!(place.shape.scalar, Scalar::Int(_))).then_some(place)
}

/// The term with its cells read from `memory`.
fn reread(run: &mut Executor, term: Term, memory: Memory) -> Term {
    let mut values = Memo::default();
    for subject in subjects(&run.prover.terms, term) {
        if let Some(place) = place_of(run, subject)
            && let Value::Number(value) = run.read_in(Path::ROOT, memory, place)
        {
            values.insert(subject, value);
        }
    }
    run.prover.terms.substitute(term, &mut values)
}

/// The formula as it would read on entry, if only cells make it differ there.
pub fn at_first(run: &mut Executor, formula: Term) -> Option<Term> {
    let is_placed = |&subject: &Term| run.on_entry(subject) || place_of(run, subject).is_some();
    subjects(&run.prover.terms, formula).iter().all(is_placed).then_some(())?;
    let first = reread(run, formula, Memory::ENTRY);
    (first != formula && run.on_entry(first) && first != Term::TRUE && first != Term::FALSE).then_some(first)
}

/// That the loop keeps a clause of the precondition, if it changes what that speaks of.
pub fn kept_by(run: &mut Executor, found: &CutLoop, clause: Term) -> Option<Candidate> {
    const LARGEST: u32 = 600;
    let back = found.back.as_ref().filter(|_| run.prover.terms.size(clause) < LARGEST)?;
    let head = reread(run, clause, found.head.memory);
    (run.prover.terms.age(head) >= found.age).then(|| {
        let [entry, next] = [found.entry.memory, back.memory].map(|memory| reread(run, clause, memory));
        Candidate { entry, head, next, promising: false }
    })
}

/// Whether some loop changes a cell that the formula speaks of.
pub fn is_changed(run: &mut Executor, formula: Term) -> bool {
    run.trace.loops.clone().iter().any(|found| kept_by(run, found, formula).is_some())
}

/// The one of the guards that picks a state of a machine which a loop runs, as it reads on entry.
pub fn state_among(run: &mut Executor, guards: &[Term]) -> Term {
    let is_state = |&guard: &Term| {
        let (terms, loops) = (&run.prover.terms, &run.trace.loops);
        let is_head = |atom| loops.iter().flat_map(|found| &found.variables).any(|it| it.head == atom);
        matches!(*terms.node(guard), Node::IsZero(test) if matches!(terms.linear(test).parts[..], [(atom, 1)] if is_head(atom)))
    };
    guards.iter().copied().find(is_state).and_then(|guard| at_first(run, guard)).unwrap_or(Term::TRUE)
}
