//! Loop invariants: the greatest set of candidates that holds on entry and that every iteration keeps.

use super::candidates::{self, Candidate, Depth};
use super::those_that_hold;
use crate::logic::{Node, Prover, Switch, Term, Terms};
use crate::verify::symbolic::{CutLoop, Executor};
use indexmap::IndexMap;

/// With more hypotheses than this after an iteration, the plain bounds are settled before the rest.
const LARGE_BODY: usize = 80;

#[derive(Default)]
pub struct Invariants {
    /// For each of the trace's loops, what is proved of its head.
    pub proved: Vec<Vec<Term>>,
}

struct Trial {
    candidate: Candidate,
    switch: Switch,
}

/// Which candidates one search takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Bounds,
    Rest,
    All,
}

impl Invariants {
    /// Adds the invariants that can now be proved. `open` has the goals that they should help with.
    pub fn strengthen(&mut self, run: &mut Executor, depth: Depth, open: &[Term]) {
        let loops = run.trace.loops.clone();
        self.proved.resize(loops.len(), Vec::new());
        let Prover { terms, facts, .. } = &mut run.prover;
        let mut backs = loops.iter().filter_map(|found| found.back.as_ref());
        let is_large =
            depth == Depth::Common && backs.any(|back| facts.hypotheses(terms, back.path).len() > LARGE_BODY);
        let mut order: Vec<usize> = (0..loops.len()).collect();
        order.sort_by_key(|&index| loops[index].head.path);
        for &stage in if is_large { &[Stage::Bounds, Stage::Rest][..] } else { &[Stage::All] } {
            let mut trials: Vec<Vec<Trial>> = loops.iter().map(|_| Vec::new()).collect();
            // A loop's candidates are on while those of later and inner loops are tried on entry.
            for &index in &order {
                let fresh =
                    if run.prover.exhausted() { Vec::new() } else { candidates::of_loop(run, index, depth, open) };
                trials[index] = self.on_entry(run, (index, &loops[index]), fresh, (depth, stage));
            }
            order.iter().for_each(|&index| thin_chains(&mut run.prover, &loops[index], &mut trials[index]));
            drop_until_inductive(&mut run.prover, &loops, &order, &mut trials);
            for ((proved, found), kept) in self.proved.iter_mut().zip(&loops).zip(trials) {
                proved.extend(without_redundant(&mut run.prover, found, &kept));
            }
        }
    }

    /// Puts on trial the new candidates that hold on entry, and weaker forms of the others.
    fn on_entry(
        &self,
        run: &mut Executor,
        (index, found): (usize, &CutLoop),
        mut fresh: Vec<Candidate>,
        (depth, stage): (Depth, Stage),
    ) -> Vec<Trial> {
        // Each search gives its quantifiers new variables.
        let proved: Vec<Term> = self.proved[index].iter().map(|&it| run.prover.terms.representative(it)).collect();
        let is_known = |run: &mut Executor, candidate: &Candidate| {
            !proved.is_empty()
                && (proved.contains(&run.prover.terms.representative(candidate.head))
                    || run.prover.evident(found.head.path, candidate.head))
        };
        fresh.retain(|it| (stage != Stage::Bounds || is_bound(&run.prover.terms, it.head)) && !is_known(run, it));
        let at_entry: Vec<Term> = fresh.iter().map(|candidate| candidate.entry).collect();
        let holds = those_that_hold(&mut run.prover, found.entry.path, Term::TRUE, &at_entry);
        let mut variants = Vec::new();
        for (candidate, holds) in fresh.into_iter().zip(holds) {
            match holds {
                true => variants.push(candidate),
                false if stage == Stage::Bounds => {}
                false => variants.extend(candidate.weakened(run, found, depth)),
            }
        }
        variants.retain(|candidate| !is_known(run, candidate));
        let Prover { terms, facts, .. } = &mut run.prover;
        let trial =
            |candidate: Candidate| Trial { candidate, switch: facts.attach(terms, found.head.path, candidate.head) };
        variants.into_iter().map(trial).collect()
    }
}

fn is_bound(terms: &Terms, formula: Term) -> bool {
    matches!(terms.node(formula), Node::AtMostZero(_) | Node::IsZero(_))
}

/// Of bounds that differ only in a constant, each round would refute just the tightest. So each is
/// first tried without the tighter ones: if one of those holds after all, it is not missed.
fn thin_chains(prover: &mut Prover, found: &CutLoop, trials: &mut Vec<Trial>) {
    let Some(back) = &found.back else { return };
    let mut chains: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (at, trial) in trials.iter().enumerate() {
        if let Node::AtMostZero(excess) = *prover.terms.node(trial.candidate.head) {
            chains.entry(prover.terms.linear(excess).parts).or_default().push(at);
        }
    }
    chains.retain(|_, members| members.len() > 2);
    if chains.is_empty() {
        return;
    }
    let tightest: Vec<Term> =
        chains.values().map(|chain| prover.terms.all(chain.iter().map(|&at| trials[at].candidate.head))).collect();
    let mut kept = vec![Term::TRUE; trials.len()];
    for (own, chain) in chains.values().enumerate() {
        let others = prover.terms.all(tightest.iter().enumerate().filter(|it| it.0 != own).map(|it| *it.1));
        for &at in chain {
            prover.facts.set(trials[at].switch, false);
            let given = prover.terms.and(others, trials[at].candidate.head);
            kept[at] = prover.terms.implies(given, trials[at].candidate.next);
        }
    }
    let holds = those_that_hold(prover, back.path, Term::TRUE, &kept);
    keep_those(prover, trials, holds);
}

/// Says how many it drops.
fn keep_those(prover: &mut Prover, trials: &mut Vec<Trial>, holds: Vec<bool>) -> usize {
    let (before, mut holds) = (trials.len(), holds.into_iter());
    trials.retain(|trial| {
        let kept = holds.next() == Some(true);
        prover.facts.set(trial.switch, kept);
        kept
    });
    before - trials.len()
}

/// Ends only when every trial has been checked, on entry and after an iteration, since the last drop anywhere.
fn drop_until_inductive(prover: &mut Prover, loops: &[CutLoop], order: &[usize], trials: &mut [Vec<Trial>]) {
    let (mut clock, mut checked) = (0, vec![[None, None]; loops.len()]);
    while order.iter().any(|&index| checked[index] != [Some(clock); 2]) {
        for (&index, side) in order.iter().flat_map(|index| [(index, 0), (index, 1)]) {
            let found = &loops[index];
            let path = if side == 0 { Some(found.entry.path) } else { found.back.as_ref().map(|back| back.path) };
            while checked[index][side] != Some(clock) {
                checked[index][side] = Some(clock);
                // No trial comes before the first loop.
                let Some(path) = path.filter(|_| side == 1 || index != order[0]) else { continue };
                let formulas: Vec<Term> =
                    trials[index].iter().map(|trial| [trial.candidate.entry, trial.candidate.next][side]).collect();
                let holds = those_that_hold(prover, path, Term::TRUE, &formulas);
                clock += keep_those(prover, &mut trials[index], holds);
            }
        }
    }
}

/// A formula that the others plainly give would only slow every later query.
fn without_redundant(prover: &mut Prover, found: &CutLoop, kept: &[Trial]) -> Vec<Term> {
    for trial in kept.iter().rev().filter(|trial| !is_bound(&prover.terms, trial.candidate.head)).collect::<Vec<_>>() {
        prover.facts.set(trial.switch, false);
        let is_needed = !prover.evident(found.head.path, trial.candidate.head);
        prover.facts.set(trial.switch, is_needed);
    }
    kept.iter().filter(|trial| prover.facts.is_on(trial.switch)).map(|trial| trial.candidate.head).collect()
}
