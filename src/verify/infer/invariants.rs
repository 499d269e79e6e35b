//! Loop invariants: the greatest set of candidates that holds on entry and that every iteration keeps.

use super::candidates::{self, Candidate, Depth};
use super::those_that_hold;
use crate::logic::{Switch, Term};
use crate::verify::symbolic::Executor;

#[derive(Default)]
pub struct Invariants {
    /// For each of the trace's loops, what is proved of its head.
    pub proved: Vec<Vec<Term>>,
}

struct Trial {
    candidate: Candidate,
    switch: Switch,
}

impl Invariants {
    /// Adds the invariants that can now be proved; says whether there were any.
    pub fn strengthen(&mut self, run: &mut Executor, depth: Depth) -> bool {
        let loops = run.trace.loops.clone();
        self.proved.resize(loops.len(), Vec::new());
        let mut order: Vec<usize> = (0..loops.len()).collect();
        order.sort_by_key(|&index| loops[index].head.path);
        let mut trials: Vec<Vec<Trial>> = loops.iter().map(|_| Vec::new()).collect();
        // A loop's candidates are on while those of later and inner loops are tried on entry.
        for &index in &order {
            let mut fresh = if run.prover.exhausted() { Vec::new() } else { candidates::of_loop(run, index, depth) };
            fresh.retain(|candidate| !self.proved[index].contains(&candidate.head));
            let at_entry: Vec<Term> = fresh.iter().map(|candidate| candidate.entry).collect();
            let holds = those_that_hold(&mut run.prover, loops[index].entry.path, Term::TRUE, &at_entry);
            let mut variants = Vec::new();
            for (candidate, holds) in fresh.into_iter().zip(holds) {
                if holds {
                    variants.push(candidate)
                } else {
                    variants.extend(candidate.weakened(run, &loops[index], depth))
                }
            }
            for candidate in variants.into_iter().filter(|candidate| !self.proved[index].contains(&candidate.head)) {
                let switch = run.prover.facts.attach(&mut run.prover.terms, loops[index].head.path, candidate.head);
                trials[index].push(Trial { candidate, switch });
            }
        }
        // The time of the last drop anywhere, and of each loop's last checks on entry and after an iteration.
        let (mut clock, mut checked) = (0, vec![[Some(0), None]; loops.len()]);
        while order.iter().any(|&index| checked[index] != [Some(clock); 2]) {
            for (&index, side) in order.iter().flat_map(|index| [(index, 0), (index, 1)]) {
                let path = if side == 0 {
                    Some(loops[index].entry.path)
                } else {
                    loops[index].back.as_ref().map(|back| back.path)
                };
                // Nothing was dropped before the first loop.
                while checked[index][side] != Some(clock) {
                    checked[index][side] = Some(clock);
                    let Some(path) = path.filter(|_| side == 1 || index != order[0]) else { continue };
                    let formulas: Vec<Term> =
                        trials[index].iter().map(|trial| [trial.candidate.entry, trial.candidate.next][side]).collect();
                    let mut holds = those_that_hold(&mut run.prover, path, Term::TRUE, &formulas).into_iter();
                    trials[index].retain(|trial| {
                        let kept = holds.next() == Some(true);
                        run.prover.facts.set(trial.switch, kept);
                        clock += u32::from(!kept);
                        kept
                    });
                }
            }
        }
        let found = trials.iter().any(|kept| !kept.is_empty());
        self.proved
            .iter_mut()
            .zip(trials)
            .for_each(|(proved, kept)| proved.extend(kept.iter().map(|trial| trial.candidate.head)));
        found
    }
}
