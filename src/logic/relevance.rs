//! The terms on which a model rests: one reason for each formula's truth, and one arm of each choice.

use super::table::Table;
use super::{Model, Node, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// What has been drawn from quantifiers. It matters only while they do.
#[derive(Default)]
pub(super) struct Consequences {
    /// The formulas of the query that only state these, or congruence.
    pub lemmas: FxHashSet<Term>,
    /// For a quantifier that holds: points, each with that it is in range, and the body there.
    pub instances: FxHashMap<Term, Vec<(Term, Term, Term)>>,
    /// For one that fails: the instance at its witness.
    pub failures: FxHashMap<Term, Term>,
}

impl Consequences {
    pub fn points(&self, quantifier: Term) -> impl Iterator<Item = Term> {
        self.instances.get(&quantifier).into_iter().flatten().map(|instance| instance.0)
    }
}

pub(super) fn of(terms: &Terms, model: &mut Model, asserted: &[Term], consequences: &Consequences) -> Table<()> {
    let mut pending: Vec<Term> = asserted.iter().copied().filter(|it| !consequences.lemmas.contains(it)).collect();
    let mut reached = Table::default();
    while let Some(term) = pending.pop() {
        if !reached.insert(term, ()) {
            continue;
        }
        match *terms.node(term) {
            Node::And(ref parts) if model.holds(terms, term) == Some(false) => {
                let failing = parts.iter().copied().filter(|&part| model.holds(terms, part) == Some(false));
                pending.extend(failing.min_by_key(|&part| cost(terms, part, consequences)));
            }
            Node::Select(condition, a, b) => match model.holds(terms, condition) {
                Some(holds) => pending.extend([condition, if holds { a } else { b }]),
                None => pending.extend([condition, a, b]),
            },
            Node::Forall { low, high, .. } => {
                pending.extend([low, high]);
                if model.holds(terms, term) == Some(false) {
                    pending.extend(consequences.failures.get(&term));
                    continue;
                }
                let instances = consequences.instances.get(&term).into_iter().flatten();
                pending.extend(instances.filter(|it| model.holds(terms, it.1) != Some(false)).map(|it| it.2));
            }
            ref node => node.for_each_child(|child| pending.push(child)),
        }
    }
    terms.work.set(terms.work.get() + reached.len() as u64 / 2);
    reached
}

/// A reason that needs no new lemma is preferred.
fn cost(terms: &Terms, reason: Term, consequences: &Consequences) -> (u8, u32) {
    let rank = match terms.node(reason) {
        Node::Forall { .. } if consequences.failures.contains_key(&reason) => 1,
        Node::Forall { .. } => 2,
        _ => 0,
    };
    (rank, terms.size(reason))
}
