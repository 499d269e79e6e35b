//! The guessers. Each proposes annotations, and keeps only those that the prover accepts.

mod absurd;
pub mod candidates;
mod cells;
mod contents;
pub mod footprint;
pub mod guards;
pub mod invariants;
pub mod lengths;
pub mod outcome;
pub mod posts;
pub mod precondition;
pub mod sense;
mod solve;
pub mod variants;
mod weaken;
pub mod wording;

use crate::logic::{Answer, Effort, Model, Node, Path, Prover, Term, Terms};

/// Which of the formulas hold at `path`, given `supposed`. One counterexample rules out many.
pub fn those_that_hold(prover: &mut Prover, path: Path, supposed: Term, formulas: &[Term]) -> Vec<bool> {
    let mut holds: Vec<bool> = formulas.iter().map(|&formula| formula != Term::FALSE).collect();
    let failure = |terms: &mut Terms, holds: &[bool]| {
        let all = terms.all((0..formulas.len()).filter(|&at| holds[at]).map(|at| formulas[at]));
        let failure = terms.not(all);
        terms.and(supposed, failure)
    };
    let narrow = |terms: &mut Terms, model: &mut Model, holds: &mut [bool]| {
        let mut progress = false;
        for (holds, &formula) in holds.iter_mut().zip(formulas).filter(|entry| *entry.0) {
            *holds = model.holds(terms, formula) != Some(false);
            progress |= !*holds;
        }
        progress.then(|| failure(terms, holds))
    };
    let mut question = Some(failure(&mut prover.terms, &holds));
    while let Some(formula) = question.take() {
        match prover.satisfy_narrowing(path, formula, Effort::Light, |terms, model| narrow(terms, model, &mut holds)) {
            Answer::Impossible => return holds,
            Answer::Possible(mut model) => question = narrow(&mut prover.terms, &mut model, &mut holds),
            Answer::Unknown => {}
        }
    }
    let path = prover.assume(path, supposed);
    one_by_one(prover, path, formulas, &mut holds);
    holds
}

/// Formulas that are too much for one query. The first get the most effort.
fn one_by_one(prover: &mut Prover, path: Path, formulas: &[Term], holds: &mut [bool]) {
    const MOST_UNANSWERED: u32 = 2;
    let mut unanswered = 0;
    for (at, &formula) in formulas.iter().enumerate() {
        if !holds[at] || formula == Term::TRUE {
            continue;
        }
        if prover.exhausted() || unanswered == MOST_UNANSWERED {
            holds[at] = prover.terms.size(formula) < 400 && prover.evident(path, formula);
            continue;
        }
        match prover.refute(path, formula, Effort::Light) {
            Answer::Impossible => continue,
            Answer::Unknown => unanswered += 1,
            Answer::Possible(mut model) => {
                for (holds, &other) in holds.iter_mut().zip(formulas).skip(at) {
                    *holds &= !model.has_seen(&prover.terms, other) || model.holds(&prover.terms, other) != Some(false);
                }
            }
        }
        holds[at] = false;
    }
}

/// The comparisons in a formula, those in the conditions of its choices too.
pub fn comparisons(terms: &Terms, formulas: impl IntoIterator<Item = Term>, limit: usize) -> Vec<Term> {
    let (mut found, mut visited) = (Vec::new(), 0);
    terms.walk(formulas, |term| {
        visited += 1;
        if matches!(terms.node(term), Node::AtMostZero(_) | Node::IsZero(_)) && found.len() < limit {
            found.push(term);
        }
        visited < 40 * limit && !matches!(terms.node(term), Node::Apply(..) | Node::Forall { .. })
    });
    found
}

/// The symbols that a term's value is made of, without those that only say where it is read.
pub fn subjects(terms: &Terms, term: Term) -> Vec<Term> {
    let mut found = Vec::new();
    terms.walk([term], |inner| {
        let leaf = matches!(terms.node(inner), Node::Apply(..));
        found.extend(leaf.then_some(inner));
        !leaf
    });
    found
}
