//! Measures that show that a loop ends.
//!
//! Every variable has finitely many values, so a measure needs no bound: it is enough that it goes
//! down. That signed arithmetic does not run past its range is an obligation of its own.

use super::comparisons;
use crate::logic::{Answer, Effort, Model, Node, Operator, Path, Prover, Term, Terms};
use crate::verify::symbolic::{CutLoop, Executor, Variable};
use indexmap::IndexSet;

pub enum Ending {
    /// The components of a lexicographic measure.
    Proved(Vec<Term>),
    /// The loop waits on hardware or on a function with no body.
    Exempt,
    /// It would end if this held after each iteration.
    Open(Term),
}

pub fn ending(run: &mut Executor, found: &CutLoop, invariants: &[Term], thorough: bool) -> Ending {
    let Some(back) = &found.back else { return Ending::Proved(Vec::new()) };
    let measures = measures(run, found, invariants, back.path, thorough);
    let mut after = found.reading(false);
    let steps: Vec<(Term, Term)> =
        measures.iter().map(|&measure| (measure, run.prover.terms.substitute(measure, &mut after))).collect();
    if let Some(used) = lexicographic(&mut run.prover, back.path, &steps) {
        return Ending::Proved(used.into_iter().map(|at| measures[at]).collect());
    }
    if waits(run, found, back.path) {
        return Ending::Exempt;
    }
    Ending::Open(steps.first().map_or(Term::FALSE, |&(before, after)| run.prover.terms.less(after, before)))
}

/// Conditions on entry under which the loop may end, each with whether that takes a thorough search:
/// an amount by which it moves has one sign, or the place where it stops is one that it comes to.
pub fn conditions(run: &mut Executor, found: &CutLoop) -> Vec<(Term, bool)> {
    let (terms, mut amounts) = (&mut run.prover.terms, IndexSet::new());
    for variable in &found.variables {
        let plain = terms.without_wraps(variable.next);
        terms.walk([plain], |term| {
            let is_leaf = matches!(terms.node(term), Node::Apply(..));
            amounts.extend((is_leaf && terms.age(term) == 0).then_some(term));
            !terms.is_formula(term) && !is_leaf
        });
    }
    let signs = amounts.into_iter().take(2).flat_map(|it| [terms.less(Term::ZERO, it), terms.less(it, Term::ZERO)]);
    let mut conditions: Vec<(Term, bool)> = signs.map(|sign| (sign, false)).collect();
    // A negative number that is shifted right never comes to zero.
    let halved = found
        .variables
        .iter()
        .filter(|it| matches!(*terms.node(it.next), Node::Quotient(value, _) if value == it.head));
    for entry in halved.map(|it| it.entry).filter(|&entry| terms.age(entry) == 0).collect::<Vec<_>>() {
        conditions.push((terms.at_most(Term::ZERO, entry), false));
    }
    let guards = found.back.iter().flat_map(|back| run.prover.facts.guards(found.head.path, back.path));
    for test in comparisons(terms, guards, 6) {
        let Node::IsZero(difference) = *terms.node(test) else { continue };
        for variable in &found.variables {
            let sign = terms.linear(difference).coefficient(variable.head);
            let stop = terms.add_scaled(variable.head, difference, -sign);
            if sign.abs() == 1 && terms.age(stop) == 0 {
                let Some(size) = ring_size(terms, variable) else { continue };
                let inside = [stop, variable.entry].map(|index| {
                    let last = terms.plus(size, -1);
                    terms.between(Term::ZERO, index, last)
                });
                conditions.push((terms.all(inside), true));
            }
        }
    }
    conditions
}

/// How many places there are for an index that each iteration reduces, by a remainder or a test.
pub fn ring_size(terms: &mut Terms, variable: &Variable) -> Option<Term> {
    let next = terms.without_wraps(variable.next);
    match *terms.node(next) {
        Node::Modulo(_, size) => Some(terms.int(size)),
        Node::Binary(Operator::Rem, _, size) => Some(size),
        Node::Select(test, a, b) if [a, b].contains(&Term::ZERO) => {
            let (stepped, difference) = (terms.add(a, b), terms.children(*comparisons(terms, [test], 1).first()?)[0]);
            let sign = terms.linear(difference).coefficient(variable.head);
            let size = terms.add_scaled(stepped, difference, -sign);
            // `stepped < size` is held as `stepped - size + 1 <= 0`.
            Some(terms.plus(size, i128::from(sign > 0 && matches!(terms.node(test), Node::AtMostZero(_)))))
        }
        _ => None,
    }
}

/// The likeliest first: how far each test is from failing, then each variable.
fn measures(run: &mut Executor, found: &CutLoop, invariants: &[Term], back: Path, thorough: bool) -> Vec<Term> {
    let mut guards: Vec<Term> = run.prover.facts.guards(found.head.path, back).collect();
    guards.reverse();
    guards.extend(run.trace.conditions[found.conditions.clone()].iter().filter(|_| thorough));
    guards.extend(found.suggested.iter().map(|suggestion| suggestion[1]));
    let terms = &mut run.prover.terms;
    let is_variable = |leaf: Term| found.variables.iter().any(|variable| variable.head == leaf);
    let mut measures = IndexSet::new();
    for test in guards.iter().flat_map(|&guard| comparisons(terms, [guard], 6)).take(24).collect::<Vec<_>>() {
        let difference = terms.without_wraps(terms.children(test)[0]);
        let linear = terms.linear(difference);
        if linear.parts.iter().any(|part| is_variable(part.0))
            && linear.parts.iter().all(|part| is_variable(part.0) || terms.age(part.0) < found.age)
        {
            let slack =
                terms.sub(if matches!(terms.node(test), Node::IsZero(_)) { Term::ZERO } else { Term::ONE }, difference);
            measures.extend([slack, difference]);
            // An index that goes round a ring until it meets another.
            if thorough && matches!(terms.node(test), Node::IsZero(_)) && terms.range(difference).is_finite() {
                let lap = terms.range(difference).magnitude() + 1;
                for ahead in [slack, difference] {
                    let (is_ahead, round) = (terms.at_most(Term::ZERO, ahead), terms.plus(ahead, 2 * lap));
                    measures.insert(terms.select(is_ahead, ahead, round));
                }
            }
        }
    }
    // A scan's distance from the end of its string or array reads better than one from its type's limit.
    for &limit in invariants {
        if let Node::AtMostZero(excess) = *terms.node(limit) {
            let linear = terms.linear(excess);
            let (own, fixed): (Vec<_>, Vec<_>) = linear.parts.iter().partition(|part| is_variable(part.0));
            if matches!(own[..], [&(_, 1)]) && fixed.iter().all(|part| terms.age(part.0) < found.age) {
                measures.insert(terms.sub(Term::ZERO, excess));
            }
        }
    }
    let heads: Vec<Term> = found.variables.iter().map(|variable| variable.head).collect();
    for &head in &heads {
        measures.extend([head, terms.scale(head, -1)]);
    }
    let main: Vec<Term> = found
        .variables
        .iter()
        .filter(|variable| thorough && !variable.auxiliary)
        .map(|variable| variable.head)
        .take(6)
        .collect();
    for (index, &a) in main.iter().enumerate() {
        let opposite = terms.scale(a, -1);
        measures.insert(terms.max(a, opposite));
        for &b in &main[index + 1..] {
            for sum in [terms.add(a, b), terms.sub(a, b), terms.max(a, b), terms.min(a, b)] {
                measures.extend([sum, terms.scale(sum, -1)]);
            }
        }
    }
    measures.extend(thorough.then_some(found.first));
    measures.into_iter().filter(|&measure| terms.range(measure).is_finite()).collect()
}

/// Which of the measures, in order, make one that every step at `path` lowers.
pub fn lexicographic(prover: &mut Prover, path: Path, steps: &[(Term, Term)]) -> Option<Vec<usize>> {
    for (at, &(before, after)) in steps.iter().enumerate().take(4) {
        let lowered = prover.terms.less(after, before);
        if prover.evident(path, lowered) {
            return Some(vec![at]);
        }
    }
    let (mut used, mut level) = (Vec::new(), Term::TRUE);
    loop {
        let mut models: Vec<Model> = Vec::new();
        let mut steady = Vec::new();
        for (at, &(before, after)) in steps.iter().enumerate().filter(|entry| !used.contains(&entry.0)) {
            let terms = &mut prover.terms;
            let (rises, stays) = (terms.less(before, after), terms.at_most(before, after));
            let mut possible = |prover: &mut Prover, formula: Term| {
                if models.iter_mut().any(|model| model.holds(&prover.terms, formula) == Some(true)) {
                    return true;
                }
                let formula = prover.terms.and(level, formula);
                match prover.satisfy(path, formula, Effort::Light) {
                    Answer::Impossible => return false,
                    // Only what the solver saw is sure to meet the hypotheses.
                    Answer::Possible(model) if steps.iter().all(|step| model.has_seen(&prover.terms, step.1)) => {
                        models.push(model)
                    }
                    _ => {}
                }
                true
            };
            if !possible(prover, stays) {
                used.push(at);
                return Some(used);
            }
            if !possible(prover, rises) {
                steady.push(at);
            }
        }
        let mut progress = false;
        for at in steady {
            let (lowered, same) =
                (prover.terms.less(steps[at].1, steps[at].0), prover.terms.equal(steps[at].0, steps[at].1));
            let lowered = prover.terms.and(level, lowered);
            if !matches!(prover.satisfy(path, lowered, Effort::Light), Answer::Impossible) {
                (level, progress) = (prover.terms.and(level, same), true);
                used.push(at);
            }
        }
        if !progress || prover.exhausted() {
            return None;
        }
        if matches!(prover.satisfy(path, level, Effort::Light), Answer::Impossible) {
            return Some(used);
        }
    }
}

/// Whether going on depends on what hardware or a function with no body gives in the loop.
fn waits(run: &mut Executor, found: &CutLoop, back: Path) -> bool {
    let mut pending: Vec<Term> = run.prover.facts.guards(found.head.path, back).collect();
    let mut followed = Vec::new();
    while let Some(term) = pending.pop() {
        for &leaf in run.prover.terms.leaves(term).iter() {
            if run.is_external(leaf) && run.prover.terms.symbol_age(leaf) >= found.age {
                return true;
            }
            if let Some(variable) =
                found.variables.iter().find(|variable| variable.head == leaf && !followed.contains(&leaf))
            {
                followed.push(leaf);
                pending.push(variable.next);
            }
        }
    }
    false
}
