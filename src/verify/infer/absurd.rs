//! Conditions that would give a goal, but that no real caller meets.

use super::{comparisons, lengths, subjects};
use crate::logic::{Node, Term};
use crate::verify::symbolic::{Executor, Meaning, Part};

const SMALLEST_TYPE_LIMIT: i128 = 120;
const MAX_TESTS: usize = 8;

/// A goal that `is_quoted` is asked for as it stands, and so asks for no more than the code does.
pub fn is_absurd(run: &mut Executor, condition: Term, goal: Term, is_quoted: bool) -> bool {
    let is_loosely_inherited = !run.on_entry(goal) && run.as_inherited(goal, None).is_some();
    asks_for_less_room(run, condition)
        || !is_quoted && (asks_for_no_repeat(run, condition) || asks_for_millions(run, condition, goal))
        || is_loosely_inherited
            && lengths::promised(run, goal, false).into_iter().any(|it| asks_for_spare_room(run, condition, it))
}

/// No author means an array to be short, other than so that an index fits its type.
fn asks_for_less_room(run: &mut Executor, condition: Term) -> bool {
    let ways = run.prover.terms.disjuncts(condition);
    let terms = &run.prover.terms;
    let is_room =
        |atom| subjects(terms, atom).iter().any(|&it| matches!(run.meaning(it), Some(Meaning::PartOf(_, Part::After))));
    ways.iter().any(|&way| {
        let Node::AtMostZero(excess) = *terms.node(way) else { return false };
        let linear = terms.linear(excess);
        let mut rooms = linear.parts.iter().filter(|part| is_room(part.0)).peekable();
        linear.constant > -SMALLEST_TYPE_LIMIT && rooms.peek().is_some() && rooms.all(|part| part.1 > 0)
    })
}

/// A count of zero or one makes any loop safe, and is worthless.
fn asks_for_no_repeat(run: &Executor, condition: Term) -> bool {
    let terms = &run.prover.terms;
    let Node::AtMostZero(excess) = *terms.node(condition) else { return false };
    let range = terms.range(excess);
    range.high > 1
        && (range.low == 0
            || range.low == -1
                && run.trace.loops.iter().any(|found| lengths::counts(run, found, terms.linear(excess).parts[0].0)))
}

/// The limit that some input is validated against is no size that callers have.
fn asks_for_millions(run: &mut Executor, condition: Term, goal: Term) -> bool {
    const MILLION: i128 = 1 << 20;
    let ways = run.prover.terms.disjuncts(condition);
    let terms = &run.prover.terms;
    let is_huge =
        |test: Term| matches!(*terms.node(test), Node::AtMostZero(excess) if terms.linear(excess).constant > MILLION);
    ways.iter().all(|&way| is_huge(way)) && !comparisons(terms, [goal], MAX_TESTS).into_iter().any(is_huge)
}

/// Whether the condition asks for a few bytes more than a buffer's length promises. A helper's loose
/// bound leads to that, and no caller would meet it.
fn asks_for_spare_room(run: &mut Executor, condition: Term, promise: Term) -> bool {
    let ways = run.prover.terms.disjuncts(condition);
    let terms = &run.prover.terms;
    ways.iter().any(|&way| match (terms.node(way), terms.node(promise)) {
        (&Node::AtMostZero(asked), &Node::AtMostZero(promised)) => {
            terms.gap(asked, promised).is_some_and(|spare| spare > 1)
                && terms.linear(promised).parts.iter().all(|part| part.1.abs() == 1)
        }
        _ => false,
    })
}
