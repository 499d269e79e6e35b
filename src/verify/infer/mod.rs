//! The guessers. Each proposes annotations, and keeps only those that the prover accepts.

pub mod candidates;
pub mod footprint;
pub mod invariants;
pub mod lengths;
pub mod outcome;
pub mod posts;
pub mod precondition;
pub mod variants;
mod weaken;
pub mod wording;

use crate::logic::{Answer, Effort, Node, Path, Prover, Term, Terms};

/// Which of the formulas hold at `path`, given `supposed`. One counterexample rules out many.
pub fn those_that_hold(prover: &mut Prover, path: Path, supposed: Term, formulas: &[Term]) -> Vec<bool> {
    let mut holds: Vec<bool> = formulas.iter().map(|&formula| formula != Term::FALSE).collect();
    loop {
        let all = prover.terms.all((0..formulas.len()).filter(|&at| holds[at]).map(|at| formulas[at]));
        let failure = prover.terms.not(all);
        let failure = prover.terms.and(supposed, failure);
        let mut progress = false;
        match prover.satisfy(path, failure, Effort::Light) {
            Answer::Impossible => return holds,
            Answer::Possible(mut model) => {
                for (holds, &formula) in holds.iter_mut().zip(formulas).filter(|entry| *entry.0) {
                    *holds = model.holds(&prover.terms, formula) != Some(false);
                    progress |= !*holds;
                }
            }
            Answer::Unknown => {}
        }
        if !progress {
            let path = prover.assume(path, supposed);
            return holds
                .iter()
                .zip(formulas)
                .map(|(&holds, &formula)| {
                    holds
                        && (formula == Term::TRUE
                            || if prover.exhausted() {
                                prover.terms.size(formula) < 40 && prover.evident(path, formula)
                            } else {
                                prover.follows(path, formula)
                            })
                })
                .collect();
        }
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
