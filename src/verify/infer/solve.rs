//! A condition on one input, however it is computed, as the range of values that meet it.

use super::subjects;
use crate::logic::{Answer, Effort, Node, Path, Term};
use crate::verify::symbolic::{Executor, Meaning};

const LARGEST: u32 = 400;

/// `n <= 30` for `1 << n <= INT_MAX`. `None` if no range is equivalent, or the formula is linear anyway.
pub fn as_range(run: &mut Executor, formula: Term) -> Option<Term> {
    let terms = &run.prover.terms;
    let mut is_linear = true;
    if !run.on_entry(formula) || terms.size(formula) > LARGEST {
        return None;
    }
    terms.walk([formula], |term| {
        is_linear &= !matches!(terms.node(term), Node::Select(..) | Node::PowerOfTwo(_) | Node::Binary(..));
        !matches!(terms.node(term), Node::Apply(..))
    });
    let (&[input], false) = (&subjects(terms, formula)[..], is_linear) else { return None };
    let whole = terms.range(input);
    let is_number = matches!(run.meaning(input), Some(Meaning::Parameter(_) | Meaning::Content(..)));
    if !is_number || run.objects.find(input).is_some() || !whole.is_finite() {
        return None;
    }
    let terms = &mut run.prover.terms;
    let mut holds = |value: i128| {
        let value = terms.int(value);
        terms.replace(formula, input, value) == Term::TRUE
    };
    let start = [0, 1].into_iter().find(|&value| whole.contains(value) && holds(value))?;
    let [low, high] = [whole.low - 1, whole.high + 1].map(|mut outside| {
        let mut inside = start;
        while outside.abs_diff(inside) > 1 {
            let middle = inside.midpoint(outside);
            *if holds(middle) { &mut inside } else { &mut outside } = middle;
        }
        inside
    });
    let (low, high) = (terms.int(low), terms.int(high));
    let (range, negation) = (terms.between(low, input, high), terms.not(formula));
    let differs = terms.choose(range, negation, formula);
    matches!(run.prover.satisfy(Path::ROOT, differs, Effort::Light), Answer::Impossible).then_some(range)
}
