//! Candidates that what a goal asks of an array's elements, once true of them all, stays true while the loop writes it.

use super::{Candidate, Generator};
use crate::logic::{Path, Term};
use crate::verify::infer::contents::{self, Contents};
use crate::verify::infer::subjects;
use crate::verify::symbolic::Memory;

const MAX_CLAIMS: usize = 6;

impl Generator<'_, '_> {
    pub(super) fn kept_contents(&mut self, open: &[Term]) {
        let Some(back) = &self.found.back else { return };
        let (run, memories) = (&mut *self.run, [self.found.entry.memory, self.found.head.memory, back.memory]);
        let terms = &run.prover.terms;
        let goals =
            run.trace.goals.iter().filter(|goal| goal.path > self.found.head.path && open.contains(&goal.formula));
        let parts = goals.flat_map(|goal| terms.conjuncts(goal.formula).into_iter().map(|part| (goal.path, part)));
        let is_rewritten = |&it: &Term| terms.symbol_age(it) >= self.found.age && contents::is_element(run, it);
        let parts = parts.filter(|it| terms.size(it.1) < 200 && subjects(terms, it.1).iter().any(is_rewritten));
        let mut seen = Vec::new();
        for (path, part) in parts.take(4 * MAX_CLAIMS).collect::<Vec<(Path, Term)>>() {
            let is_wanted = seen.len() < MAX_CLAIMS && !run.prover.evident(path, part);
            let Some(claim) = is_wanted.then(|| Contents::of(run, path, part)).flatten() else { continue };
            let at_first = claim.in_memory(run, Memory::ENTRY);
            let at_first = run.prover.terms.representative(at_first);
            if !seen.contains(&at_first) {
                seen.push(at_first);
                let [entry, head, next] = memories.map(|memory| {
                    let now = claim.in_memory(run, memory);
                    run.prover.terms.implies(at_first, now)
                });
                self.complete.push(Candidate { entry, head, next, promising: false });
            }
        }
    }
}
