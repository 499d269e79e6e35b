//! Candidates that bound a sum by the number of its terms, and a count by how often a value can be divided.

use super::Generator;
use crate::logic::{Interval, Node, Operator, Term, Terms};
use crate::verify::symbolic::Variable;

/// A sum of larger terms overflows too soon for a bound on their number to be of use.
const LARGEST_TERM: i128 = 1 << 24;

/// How far an iteration may take a counter past its limit.
const HEADROOM: i128 = 16;

impl Generator<'_, '_> {
    /// Only for variables that an open goal speaks of.
    pub(super) fn growth(&mut self, open: &[Term]) {
        let variables: Vec<(usize, Variable)> =
            self.found.variables.iter().copied().enumerate().filter(|entry| !entry.1.auxiliary).collect();
        let counters: Vec<(Variable, i128)> = variables
            .iter()
            .filter_map(|&(index, variable)| Some((variable, self.steps.constant(index).filter(|&step| step != 0)?)))
            .collect();
        for &(index, variable) in &variables {
            let terms = &mut self.run.prover.terms;
            if !open.iter().any(|&goal| terms.leaves(goal).contains(&variable.head)) {
                continue;
            }
            match self.steps.constant(index) {
                Some(0) => {}
                Some(step) => variables.iter().for_each(|other| self.divisions((variable, step), other.1)),
                None => counters.iter().take(2).for_each(|&counter| self.sum(counter, variable)),
            }
        }
    }

    /// A counter that is narrower than its limit only rises if that limit is one that it can pass.
    pub(super) fn narrow_counters(&mut self) {
        for Variable { head, entry, .. } in self.found.variables.clone() {
            for excess in self.limits.clone() {
                let terms = &mut self.run.prover.terms;
                let (limit, most) = (terms.sub(head, excess), terms.range(head).high);
                if terms.age(limit) == 0
                    && terms.value(limit).is_none()
                    && terms.range(limit).high > most.saturating_mul(2)
                {
                    let roomy = terms.int(most - HEADROOM);
                    let (fits, rises) = (terms.at_most(limit, roomy), terms.at_most(entry, head));
                    let rises = terms.implies(fits, rises);
                    self.add(rises, false);
                }
            }
        }
    }

    /// The total has moved by no more than its greatest term for each step of the counter.
    fn sum(&mut self, (counter, step): (Variable, i128), total: Variable) {
        let terms = &mut self.run.prover.terms;
        let next = terms.without_wraps(total.next);
        let term = terms.sub(next, total.head);
        let cases = self.branches(term, 4);
        let terms = &mut self.run.prover.terms;
        let Some(range) = cases.into_iter().map(|case| terms.range(case)).reduce(Interval::join) else { return };
        let (counted, moved) = (terms.sub(counter.head, counter.entry), terms.sub(total.head, total.entry));
        let (count, moved) = (terms.scale(counted, step.signum()), terms.scale(moved, step.abs()));
        let [least, most] = [range.low, range.high].map(|bound| terms.scale(count, bound));
        // A total that is reset moves by its own size, which says nothing.
        let largest = LARGEST_TERM.min(terms.range(total.head).magnitude() / 2);
        for (bound, term) in [(terms.at_most(least, moved), range.low), (terms.at_most(moved, most), range.high)] {
            if term.abs() <= largest {
                self.add(bound, false);
            }
        }
    }

    /// After each step of the counter, what is left of the value is smaller by its divisor.
    fn divisions(&mut self, (counter, step): (Variable, i128), value: Variable) {
        let terms = &mut self.run.prover.terms;
        let Some(divisor) = least_divisor(terms, value) else { return };
        let counted = terms.sub(counter.head, counter.entry);
        let count = terms.scale(counted, step.signum());
        let limits = std::iter::successors(Some(terms.range(value.entry).high), |&it| (it > 0).then_some(it / divisor));
        let mut stages = Vec::new();
        for (steps, limit) in (0..).zip(limits).skip(1).take(64) {
            let (before, limit) = (terms.int((steps - 1) * step.abs()), terms.int(limit));
            let (reached, small) = (terms.less(before, count), terms.at_most(value.head, limit));
            stages.push(terms.implies(reached, small));
        }
        let most = [1, 0].map(|spare| terms.int((stages.len() as i128 - spare) * step.abs()));
        let formulas = [terms.all(stages), terms.at_most(count, most[0]), terms.at_most(count, most[1])];
        formulas.into_iter().for_each(|formula| self.add(formula, false));
    }
}

/// The least number by which each iteration is likely to divide the variable.
fn least_divisor(terms: &mut Terms, variable: Variable) -> Option<i128> {
    let next = terms.without_wraps(variable.next);
    let mut found = None;
    terms.walk([next], |case| {
        found = found.or(match *terms.node(case) {
            Node::Quotient(value, divisor) if value == variable.head => Some(divisor),
            Node::Binary(Operator::Div, value, _) if value == variable.head => Some(2),
            _ => None,
        });
        // Signed division rounds by cases.
        found.is_none() && matches!(terms.node(case), Node::Select(..))
    });
    found
}
