//! Which of the tests on the way to a goal its clause keeps as a premise.

use super::{sense, subjects};
use crate::logic::{Node, Term};
use crate::verify::express::Expresser;
use crate::verify::print::Printer;
use crate::verify::summary::Words;
use crate::verify::symbolic::{Executor, Meaning};

pub const MAX_GUARDS: usize = 6;

/// The condition under the guards that matter to it, or under as many as a reader can take.
pub fn guarded(run: &mut Executor, condition: Term, guards: &[Term], all: bool) -> Term {
    let mut kept: Vec<Term> = Vec::new();
    let own = topics(run, condition);
    // An extent that is a plain length is asked for whether or not the length is small.
    let is_extent = |run: &Executor| own.iter().any(|&topic| matches!(run.meaning(topic), Some(Meaning::PartOf(..))));
    let plain_length = is_extent(run)
        && matches!(run.prover.terms.node(condition), Node::AtMostZero(excess) if run.prover.terms.linear(*excess).constant <= 0);
    for &guard in guards {
        let about = subjects(&run.prover.terms, guard);
        let of_pointers = about.iter().all(|&subject| run.objects.find(subject).is_some());
        let lower_limit = matches!(run.prover.terms.node(guard), Node::AtMostZero(excess) if run.prover.terms.linear(*excess).constant > 0 && !of_pointers);
        let matters = about.iter().any(|subject| own.contains(subject)) && !(plain_length && lower_limit)
            || sense::selects_mode(run, guard, &own)
            || sense::selects_callee(run, guard)
            || sense::tests_length(run, guard, condition);
        if (all || matters && !sense::compares_pointers(run, guard))
            && kept.len() < MAX_GUARDS
            && words_for(run, guard).is_some()
        {
            kept.push(guard);
        }
    }
    sense::drop_other_cases(run, &mut kept);
    // A guard that reads through a pointer needs that pointer's own test.
    let read_through: Vec<Term> = kept.iter().flat_map(|&guard| topics(run, guard)).collect();
    let read_through: Vec<Term> = read_through.into_iter().filter(|&topic| run.objects.find(topic).is_some()).collect();
    kept.extend(
        guards
            .iter()
            .filter(|&&guard| matches!(subjects(&run.prover.terms, guard)[..], [only] if read_through.contains(&only))),
    );
    let terms = &mut run.prover.terms;
    let premise = terms.all(kept);
    run.conclusions.push(terms.not(condition));
    terms.implies(premise, condition)
}

/// The values that a formula speaks of, and the pointers that it reads through.
pub fn topics(run: &mut Executor, formula: Term) -> Vec<Term> {
    let mut topics = subjects(&run.prover.terms, formula);
    let mut at = 0;
    while let Some(&topic) = topics.get(at) {
        let through = match run.meaning(topic) {
            Some(Meaning::PartOf(object, _)) => Some(object),
            Some(Meaning::Content(..) | Meaning::StringLength(_) | Meaning::Freeable) => {
                Some(run.prover.terms.children(topic)[0])
            }
            _ => None,
        };
        topics.extend(through.filter(|object| !topics.contains(object) && run.prover.terms.value(*object).is_none()));
        at += 1;
    }
    topics
}

pub fn words_for(run: &mut Executor, clause: Term) -> Option<Words> {
    let text = Printer::new(run).print(clause)?;
    Some(Words { condition: Expresser::default().term(run, clause)?, text })
}
