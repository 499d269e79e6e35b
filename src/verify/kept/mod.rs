//! What the whole program keeps true of a variable that callers cannot vouch for: a `static` whose
//! address does not escape, or memory that an interrupt may store to.
//!
//! Limits are guessed from the code that stores there, and those that some store may break are
//! dropped until the rest prove one another.

mod guess;

use super::attempt::Attempt;
use super::context::{Context, Shared};
use super::infer::candidates::Depth;
use super::reuse::Reuse;
use super::symbolic::{Mode, Sighting};
use crate::ir::{FunctionId, GlobalId, TypeId};
use crate::logic::Effort;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use guess::innermost;

/// For each function that stores to a subject, in the prover's steps.
const STEPS: u64 = 150_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// The scalar this many bytes into a variable.
    Global(GlobalId, u64),
    /// The `volatile` or atomic scalar this many bytes into every struct of a type.
    Member(TypeId, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Limit {
    AtMost(i128),
    AtLeast(i128),
    /// Less than the ordinary member at this offset, or if not `strict` at most that.
    Below {
        offset: u64,
        ty: TypeId,
        strict: bool,
    },
    NonNull,
    /// Null, or a pointer to a valid object that outlives the store.
    Valid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kept {
    pub subject: Subject,
    pub ty: TypeId,
    /// It holds of every value stored. Otherwise it holds between the functions of the file.
    pub volatile: bool,
    pub limit: Limit,
}

/// Limits to try, and all the functions that can break them.
#[derive(Serialize)]
pub struct Question {
    limits: Vec<Kept>,
    writers: Vec<FunctionId>,
}

pub fn find(shared: &Shared, reuse: &Reuse) -> Vec<Kept> {
    let answer = |question: &Question| {
        // A breakdown only loses the limits.
        catch_unwind(AssertUnwindSafe(|| {
            reuse.answer(
                &(
                    "kept",
                    question,
                    question.writers.iter().map(|&writer| entries_of(shared, writer)).collect::<Vec<_>>(),
                ),
                || prove(shared, question),
            )
        }))
    };
    guess::questions(shared.program).par_iter().flat_map_iter(|question| answer(question).unwrap_or_default()).collect()
}

fn prove(shared: &Shared, question: &Question) -> Vec<Kept> {
    let mut context = Context::new(shared);
    context.tried = Some(question.limits.clone());
    let start = |writer, inline_all| {
        Attempt::start(&context, writer, Mode { inline_all, inline_depth: 2, steps: STEPS, ..Mode::default() }, STEPS)
    };
    let run = |&writer: &FunctionId| {
        Some(start(writer, true)).filter(|attempt| !attempt.run.abandoned).unwrap_or_else(|| start(writer, false))
    };
    let (mut attempts, mut covered) = (Vec::<Attempt>::new(), BTreeSet::new());
    // What a static function stores in a member often rests on what its callers have worked out.
    let of_members = question.limits.iter().all(|limit| matches!(limit.subject, Subject::Member(..)));
    for &writer in question.writers.iter().filter(|_| of_members) {
        let Some((entries, entered)) = entries_of(shared, writer) else { continue };
        let mode = Mode { inline_all: true, inline_depth: 2, entered, steps: STEPS, ..Mode::default() };
        let from_callers: Vec<Attempt> =
            entries.into_iter().map(|entry| Attempt::start(&context, entry, mode.clone(), STEPS)).collect();
        if from_callers.iter().all(|attempt| !attempt.run.abandoned) {
            attempts.extend(from_callers);
            covered.insert(writer);
        }
    }
    attempts.extend(question.writers.iter().filter(|writer| !covered.contains(*writer)).map(run));
    let mut limits = question.limits.clone();
    for Attempt { run, invariants, .. } in &mut attempts {
        if run.abandoned {
            limits.retain(|limit| !guess::may_write(shared.program, run.function, limit));
        } else if !run.trace.loops.is_empty() {
            invariants.strengthen(run, Depth::Common, &[]);
        }
        run.prover.allow(4 * STEPS);
    }
    // A member that only ever gets constants from the program may get its other values from a device.
    let varies = |limit: &Kept| {
        let computed = |attempt: &Attempt, seen: &Sighting| {
            seen.stored && seen.subject == Some(limit.subject) && !attempt.run.is_constant_value(seen.value)
        };
        attempts.iter().any(|attempt| attempt.run.trace.sightings.iter().any(|seen| computed(attempt, seen)))
    };
    limits.retain(|limit| matches!(limit.subject, Subject::Global(..)) || varies(limit));
    loop {
        let before = limits.len();
        attempts
            .iter_mut()
            .filter(|attempt| !attempt.run.abandoned)
            .for_each(|attempt| drop_broken(attempt, &mut limits));
        if limits.len() == before {
            return strongest(limits);
        }
    }
}

/// The functions through which a static one is reached, and the static ones on the way, if both are few.
fn entries_of(shared: &Shared, writer: FunctionId) -> Option<(Vec<FunctionId>, BTreeSet<FunctionId>)> {
    const FEW: usize = 3;
    let (mut entries, mut entered, mut pending) = (Vec::new(), BTreeSet::new(), vec![writer]);
    while let Some(function) = pending.pop() {
        if !shared.has_only_known_callers(function) {
            entries.push(function);
        } else if entered.insert(function) {
            pending.extend(&shared.graph.callers[function.index()]);
        }
    }
    let recursive = entered.iter().any(|&function| !shared.graph.cycle_of(function).is_empty());
    ((1..=FEW).contains(&entered.len()) && entries.len() <= FEW && !recursive).then_some((entries, entered))
}

fn drop_broken(Attempt { run, .. }: &mut Attempt, limits: &mut Vec<Kept>) {
    let (stores, reads): (Vec<Sighting>, Vec<Sighting>) = run.trace.sightings.iter().partition(|seen| seen.stored);
    let mut switches = Vec::new();
    for read in reads {
        let relied = run.relied(limits, read);
        switches.push(run.prover.facts.attach(&mut run.prover.terms, read.path, relied));
    }
    let assumed = limits.clone();
    limits.retain(|limit| {
        stores.iter().all(|&store| {
            let owed = run.owed(&assumed, limit, store);
            run.prover.proves(store.path, owed, Effort::Light)
        })
    });
    switches.into_iter().for_each(|switch| run.prover.facts.set(switch, false));
}

fn strongest(limits: Vec<Kept>) -> Vec<Kept> {
    let implies = |a: &Kept, b: &Kept| {
        a.subject == b.subject
            && match (a.limit, b.limit) {
                (Limit::AtMost(a), Limit::AtMost(b)) | (Limit::AtLeast(b), Limit::AtLeast(a)) => a < b,
                (Limit::Below { offset, strict: true, .. }, Limit::Below { offset: other, strict: false, .. }) => {
                    offset == other
                }
                _ => false,
            }
    };
    // A member's limit holds only beside those of the other members that have it.
    let shared = |limit: &Kept| {
        let record = |kept: &Kept| if let Subject::Member(record, _) = kept.subject { Some(record) } else { None };
        let group = limits
            .iter()
            .filter(|other| other.limit == limit.limit && record(limit).is_some() && record(other) == record(limit));
        group.into_iter().any(|member| !limits.iter().any(|other| implies(other, member)))
    };
    limits.iter().filter(|limit| shared(limit) || !limits.iter().any(|other| implies(other, limit))).copied().collect()
}
