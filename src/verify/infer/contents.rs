//! A goal about the element at a moving index, as a claim about all the elements that the index passes.

use super::subjects;
use crate::logic::{Bound, Memo, Path, Term};
use crate::verify::symbolic::{Executor, Kind, Meaning, Memory, Pointer, Probe, Scalar};

pub struct Contents {
    index: Term,
    low: Term,
    high: Term,
    /// Reads memory as it is on entry.
    body: Term,
}

/// Whether the term is a number that is read from the caller's memory, at any time.
pub fn is_element(run: &Executor, term: Term) -> bool {
    matches!(run.meaning(term), Some(Meaning::Content(_, shape) | Meaning::Later(_, shape, None))
        if shape.scalar != Scalar::Pointer && shape.bits().is_none())
        && run
            .objects
            .find(run.prover.terms.children(term)[0])
            .is_some_and(|it| matches!(it.kind, Kind::Entry | Kind::Global(_)))
}

/// The formula, with each of the chosen elements read from `memory` instead.
fn reread(run: &mut Executor, formula: Term, memory: Memory, chosen: impl Fn(&Executor, Term) -> bool) -> Term {
    let mut values = Memo::default();
    for element in subjects(&run.prover.terms, formula) {
        if let (true, Some(Meaning::Content(_, shape) | Meaning::Later(_, shape, _))) =
            (is_element(run, element) && chosen(run, element), run.meaning(element))
        {
            let place = run.prover.terms.children(element);
            let at = Pointer { offset: place[1], ..run.objects.get(place[0]).pointer };
            values.insert(element, run.read_in(Path::ROOT, memory, Probe::new(at, shape)).number());
        }
    }
    run.prover.terms.substitute(formula, &mut values)
}

impl Contents {
    pub fn of(run: &mut Executor, path: Path, goal: Term) -> Option<Contents> {
        let goal = reread(run, goal, Memory::ENTRY, |run, element| run.prover.terms.symbol_age(element) > 0);
        let terms = &mut run.prover.terms;
        let moving: Vec<Term> = terms.leaves(goal).iter().copied().filter(|&leaf| terms.symbol_age(leaf) > 0).collect();
        let &[index] = &moving[..] else { return None };
        if !terms.children(index).is_empty()
            || subjects(terms, goal).iter().all(|&subject| terms.age(subject) == 0 || subject == index)
        {
            return None;
        }
        run.prover.facts.focus(path);
        let ends = [false, true].map(|above| {
            let bounds = run.prover.facts.bounds(&mut run.prover.terms, index, above, 40);
            let terms = &mut run.prover.terms;
            let sign = if above { 1 } else { -1 };
            let usable =
                |bound: &Bound| bound.given == Term::TRUE && terms.linear(bound.excess).coefficient(index) == sign;
            let bounds: Vec<Bound> = bounds.into_iter().filter(usable).collect();
            let limits: Vec<(bool, Term)> = bounds
                .iter()
                .map(|bound| (run.prover.facts.is_choice(bound.at), terms.add_scaled(index, bound.excess, -sign)))
                .collect();
            let own = terms.range(index).low;
            let fallback = (!above && own == 0).then_some(Term::ZERO);
            let limits: Vec<_> = limits.into_iter().filter(|limit| terms.age(limit.1) == 0).collect();
            let chosen = limits.iter().find(|limit| limit.0).or(limits.last()).map(|limit| limit.1);
            let tightest = limits.iter().filter_map(|limit| Some((terms.gap(limit.1, chosen?)? * sign, limit.1))).min();
            tightest.map(|limit| limit.1).or(fallback)
        });
        let [Some(low), Some(high)] = ends else { return None };
        let about_element = |run: &mut Executor, guard: Term| {
            let terms = &mut run.prover.terms;
            let only_index = terms.leaves(guard).iter().all(|&leaf| leaf == index || terms.symbol_age(leaf) == 0);
            only_index
                && terms.size(guard) < 60
                && subjects(terms, guard).iter().any(|&subject| subject != index && terms.age(subject) > 0)
        };
        let guards: Vec<Term> = run.prover.facts.guards(Path::ROOT, path).collect();
        let guards: Vec<Term> = guards.into_iter().filter(|&guard| about_element(run, guard)).take(3).collect();
        let premise = run.prover.terms.all(guards);
        Some(Contents { index, low, high, body: run.prover.terms.implies(premise, goal) })
    }

    pub fn in_memory(&self, run: &mut Executor, memory: Memory) -> Term {
        run.for_all(self.low, self.high, |run, variable| {
            let body = run.prover.terms.replace(self.body, self.index, variable);
            let is_passed = |run: &Executor, element| run.prover.terms.mentions(element, variable);
            if memory == Memory::ENTRY { body } else { reread(run, body, memory, is_passed) }
        })
    }
}
