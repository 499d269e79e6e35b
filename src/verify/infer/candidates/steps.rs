//! How far each variable moves on each path through a loop, and the linear relations that follow.

use crate::logic::{Linear, Node, Term, Terms};
use crate::verify::symbolic::Variable;
use num_integer::Integer;

const MAX_PATHS: usize = 24;
const MAX_STEP: i128 = 1 << 32;

pub struct Steps {
    heads: Vec<Term>,
    /// For each path, each variable's step where that is a constant.
    paths: Vec<Vec<Option<i128>>>,
    /// For each variable, a number that divides all its steps.
    strides: Vec<i128>,
    /// For each variable, whether its new value is the old one plus something.
    additive: Vec<bool>,
}

/// Whether some path makes the variable's new value from its old one, and does not just keep that.
fn is_stepped(terms: &Terms, variable: &Variable) -> bool {
    let mut stepped = false;
    terms.walk([variable.next], |term| {
        let is_choice = matches!(terms.node(term), Node::Select(..));
        stepped |=
            !is_choice && !terms.is_formula(term) && term != variable.head && terms.mentions(term, variable.head);
        is_choice
    });
    stepped
}

impl Steps {
    pub fn of(terms: &mut Terms, variables: &[Variable]) -> Steps {
        let step = |variable: &Variable| {
            let plain = terms.without_wraps(variable.next);
            terms.sub(plain, variable.head)
        };
        let all: Vec<Term> = variables.iter().map(step).collect();
        let strides = all.iter().map(|&step| terms.stride(step)).collect();
        let additive = variables.iter().map(|variable| is_stepped(terms, variable)).collect();
        let (mut pending, mut paths, mut splits) = (vec![all], Vec::new(), 0);
        while let Some(steps) = pending.pop() {
            let choice = steps.iter().zip(variables).filter(|entry| !entry.1.auxiliary).find_map(|(&step, _)| {
                terms.linear(step).parts.iter().find_map(|part| match *terms.node(part.0) {
                    Node::Select(condition, ..) => Some(condition),
                    _ => None,
                })
            });
            splits += 1;
            match choice.filter(|_| splits < 2 * MAX_PATHS) {
                Some(condition) => pending.extend(
                    [true, false]
                        .map(|holds| steps.iter().map(|&step| terms.branch_of(step, condition, holds)).collect()),
                ),
                None => {
                    let path: Vec<_> =
                        steps.iter().map(|&step| terms.value(step).filter(|step| step.abs() < MAX_STEP)).collect();
                    paths.extend((!paths.contains(&path)).then_some(path));
                }
            }
        }
        Steps { heads: variables.iter().map(|variable| variable.head).collect(), paths, strides, additive }
    }

    pub fn is_additive(&self, variable: usize) -> bool {
        self.additive[variable]
    }

    pub fn stride(&self, variable: usize) -> i128 {
        self.strides[variable]
    }

    /// The least and the greatest step of a variable that always moves by a constant.
    fn range(&self, variable: usize) -> Option<(i128, i128)> {
        self.change_of(&Linear::atom(self.heads[variable]))
    }

    pub fn constant(&self, variable: usize) -> Option<i128> {
        self.range(variable).filter(|range| range.0 == range.1).map(|range| range.0)
    }

    /// The least and the greatest change of a sum, where it is a constant on every path.
    pub fn change_of(&self, sum: &Linear) -> Option<(i128, i128)> {
        let factors: Vec<(usize, i128)> =
            self.heads.iter().map(|&head| sum.coefficient(head)).enumerate().filter(|entry| entry.1 != 0).collect();
        let change = |path: &Vec<Option<i128>>| {
            factors.iter().try_fold(0i128, |total, &(at, factor)| total.checked_add(path[at]?.checked_mul(factor)?))
        };
        let changes: Vec<i128> = self.paths.iter().map(change).collect::<Option<_>>()?;
        Some((*changes.iter().min()?, *changes.iter().max()?))
            .filter(|range| !factors.is_empty() && range.0.abs().max(range.1.abs()) < 1 << 64)
    }

    /// Sums of the variables that no path changes, marked exact, and those that no path raises.
    pub fn relations(&self, variables: &[Variable]) -> Vec<(Linear, bool)> {
        const MAX_RELATED: usize = 8;
        let moving = |&at: &usize| !variables[at].auxiliary && self.range(at).is_some_and(|range| range != (0, 0));
        let regular: Vec<usize> = (0..variables.len()).filter(moving).take(MAX_RELATED).collect();
        // Each path in turn removes one direction from the sums that stay the same.
        let mut constant: Vec<Linear> = regular.iter().map(|&at| Linear::atom(self.heads[at])).collect();
        for path in &self.paths {
            let change = |sum: &Linear| {
                regular
                    .iter()
                    .map(|&at| sum.coefficient(self.heads[at]).saturating_mul(path[at].unwrap_or(0)))
                    .fold(0, i128::saturating_add)
            };
            let Some(pivot) = constant.iter().position(|sum| change(sum) != 0).map(|at| constant.remove(at)) else {
                continue;
            };
            constant = constant
                .iter()
                .filter_map(|sum| sum.combine(change(&pivot), &pivot, -change(sum)))
                .map(Linear::tightened)
                .collect();
        }
        let mut relations: Vec<(Linear, bool)> = constant.into_iter().map(|sum| (sum, true)).collect();
        // Against a counter, a variable moves no faster than its greatest step and no slower than its least.
        for &counter in &regular {
            for &other in regular.iter().filter(|&&other| other != counter && self.constant(other).is_none()) {
                let (Some((slow, fast)), Some((least, most))) = (self.range(counter), self.range(other)) else {
                    continue;
                };
                let pace = if slow > 0 { slow } else { fast };
                for (step, sign) in [(most, 1), (least, -1)].into_iter().filter(|entry| entry.0 != 0 && pace != 0) {
                    let common = step.gcd(&pace) * pace.signum() * sign;
                    relations.extend(
                        Linear::atom(self.heads[other])
                            .combine(pace / common, &Linear::atom(self.heads[counter]), -step / common)
                            .map(|sum| (sum, false)),
                    );
                }
            }
        }
        relations
    }
}
