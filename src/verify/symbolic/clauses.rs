//! One iteration of a loop, and the clauses written on it.

use super::step::Flow;
use super::{Executor, State};
use crate::ir::{BlockId, Loop, Node};
use crate::logic::Term;
use rustc_hash::FxHashMap;

/// What one pass through a loop's blocks gives.
pub(super) struct Iteration {
    pub back: Option<State>,
    /// The variant where the condition had passed.
    pub measure: Option<Vec<Term>>,
}

/// The ways out of the enclosing code that were known before an attempt at a loop.
pub(super) struct Attempt {
    arrivals: FxHashMap<BlockId, Vec<State>>,
    returns: usize,
    lengths: [usize; 11],
}

impl Executor<'_> {
    pub(super) fn attempt(&mut self) -> Attempt {
        let lengths = self.trace.lengths();
        let activation = self.activation();
        Attempt { arrivals: std::mem::take(&mut activation.arrivals), returns: activation.returns.len(), lengths }
    }

    pub(super) fn take_back(&mut self, attempt: Attempt) {
        self.trace.truncate(attempt.lengths);
        // What showed it may have relied on callers, and that is no longer on record.
        self.objects.shown_initialised.clear();
        self.activation().arrivals = attempt.arrivals;
        self.activation().returns.truncate(attempt.returns);
    }

    /// Keeps the attempt; says whether it left the loop anywhere.
    pub(super) fn keep(&mut self, attempt: Attempt) -> bool {
        let activation = self.activation();
        let new = std::mem::replace(&mut activation.arrivals, attempt.arrivals);
        let left = !new.is_empty() || activation.returns.len() > attempt.returns;
        for (block, states) in new {
            activation.arrivals.entry(block).or_default().extend(states);
        }
        left
    }

    pub(super) fn check_keeps(&mut self, found: &Loop, state: &mut State, note: &'static str) -> Flow {
        found.clauses.keeps.iter().try_for_each(|claim| {
            let formula = self.truth(state, &claim.condition);
            self.require(state, claim.site, formula, None, Some(note)).map(drop)
        })
    }

    /// How many of the loop's nodes come before an iteration counts as started.
    fn condition_length(&self, found: &Loop) -> usize {
        let starts = |node: &Node| match *node {
            Node::Block(block) => Some(block) == found.clauses.body,
            Node::Loop(inner) => Some(self.body().loops[inner.index()].head) == found.clauses.body,
        };
        found.order.iter().position(starts).unwrap_or(0)
    }

    /// Runs the condition, and checks the variant where it has passed, against its `earlier` value.
    pub(super) fn start_iteration(&mut self, found: &Loop, head: State, earlier: Option<&[Term]>) -> Option<Vec<Term>> {
        self.arrive(found.head, head);
        let variant = found.clauses.variant.as_ref()?;
        let length = self.condition_length(found);
        self.run_nodes(&found.order[..length]);
        let start = if length == 0 { found.head } else { found.clauses.body? };
        let mut state = self.take_arrivals(start)?;
        let measure: Vec<Term> = variant.components.iter().map(|component| self.number(&state, component)).collect();
        // Of a list, only the component that changes is held to its bound.
        let bounded = if let [only] = measure[..] { self.prover.terms.at_most(Term::ZERO, only) } else { Term::TRUE };
        self.require(&mut state, variant.site, bounded, None, Some("it is below its bound when an iteration starts"))
            .ok()?;
        if let Some(earlier) = earlier {
            let lowered = self.lowered(earlier, &measure);
            self.require(&mut state, variant.site, lowered, None, Some("an iteration does not lower it")).ok()?;
        }
        self.arrive(start, state);
        Some(measure)
    }

    pub(super) fn iterate(&mut self, found: &Loop, head: State, earlier: Option<&[Term]>) -> Iteration {
        if let Some(previous) = found.clauses.previous {
            self.activation().snapshots.insert(previous, head.clone());
        }
        let measure = self.start_iteration(found, head, earlier);
        let done = if found.clauses.variant.is_some() { self.condition_length(found) } else { 0 };
        self.run_nodes(&found.order[done..]);
        let back = self.take_arrivals(found.head).and_then(|mut back| {
            self.check_keeps(found, &mut back, "an iteration does not keep it").ok()?;
            for claim in &found.clauses.relations {
                let formula = self.truth(&back, &claim.condition);
                self.require(&mut back, claim.site, formula, None, None).ok()?;
            }
            Some(back)
        });
        Iteration { back, measure }
    }

    /// That the first component to change goes down, and ends at or above zero.
    pub(super) fn lowered(&mut self, before: &[Term], after: &[Term]) -> Term {
        let terms = &mut self.prover.terms;
        before.iter().zip(after).rev().fold(Term::FALSE, |later, (&before, &after)| {
            let (same, down, bounded) =
                (terms.equal(before, after), terms.less(after, before), terms.at_most(Term::ZERO, after));
            let (here, further) = (terms.and(down, bounded), terms.and(same, later));
            terms.or(here, further)
        })
    }
}
