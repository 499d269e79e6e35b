//! Instances of quantifiers, chosen where a model makes them matter.

use super::unfolding::{Stage, Unfoldings};
use super::{Model, Node, Symbol, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// Instances that come of instances that come of instances... are cut off here.
const MAX_GENERATION: u32 = 3;
const MAX_INSTANCES: usize = 600;
/// A search for inputs spells out ranges up to this long.
const MAX_ENUMERATED: i128 = 130;

/// `symbol(.., stride * variable + rest, ..)` in a quantifier's body.
struct Trigger {
    symbol: Symbol,
    position: usize,
    stride: i128,
    rest: Term,
    /// The other arguments that are the same in every instance, such as the object, by position.
    fixed: Vec<(usize, Term)>,
}

/// How widely instances are sought.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Matching,
    /// Also at the ends of the range, and one step from a fold's.
    Beyond,
    /// At every value of a short range.
    Everywhere,
}

#[derive(Default)]
pub(super) struct Instances {
    witnesses: Vec<(Term, Term)>,
    triggers: FxHashMap<Term, Vec<Trigger>>,
    made: FxHashSet<(Term, Term)>,
    generations: FxHashMap<Term, u32>,
    unfoldings: Unfoldings,
    /// The remainders and quotients by large constants among the first `scanned` formulas of the query.
    divisions: Vec<Term>,
    scanned: usize,
}

impl Instances {
    /// Valid formulas that the model may break. `opaque` is all that the solver has a value for.
    pub fn lemmas(&mut self, terms: &mut Terms, model: &mut Model, opaque: &[Term], enumerate: bool) -> Vec<Term> {
        let mut lemmas =
            self.unfoldings.lemmas(terms, model, opaque, if enumerate { Stage::Exact } else { Stage::Near });
        lemmas.extend(self.instances(
            terms,
            model,
            opaque,
            if enumerate { Reach::Everywhere } else { Reach::Matching },
        ));
        lemmas
    }

    /// The lemmas that are seldom needed, for when all else holds in the model. With the hypotheses that are `waiting`,
    /// if any are given, quantifiers are tried further afield too.
    pub fn further_lemmas(
        &mut self,
        terms: &mut Terms,
        model: &mut Model,
        opaque: &[Term],
        waiting: Option<&[(Term, Term)]>,
    ) -> Vec<Term> {
        let lemmas = self.unfoldings.lemmas(terms, model, opaque, Stage::Far);
        let is_quantified = opaque.iter().any(|&term| matches!(terms.node(term), Node::Forall { .. }));
        let Some(waiting) = waiting.filter(|_| lemmas.is_empty() && is_quantified) else { return lemmas };
        let mut known = opaque.to_vec();
        terms.walk(waiting.iter().map(|entry| entry.1), |term| {
            let is_read = matches!(terms.node(term), Node::Apply(_, arguments) if !arguments.is_empty());
            known.extend((is_read && !opaque.contains(&term)).then_some(term));
            !matches!(terms.node(term), Node::Forall { .. })
        });
        self.instances(terms, model, &known, Reach::Beyond)
    }

    /// That equal numbers have equal remainders. Instances bring such pairs, and branching on them may never end.
    pub fn congruences(&mut self, terms: &mut Terms, formulas: &[Term]) -> Vec<Term> {
        const MAX_DIVISIONS: usize = 16;
        if self.made.is_empty() && !terms.has_unfoldings() {
            return Vec::new();
        }
        let (old, mut lemmas) = (self.divisions.len(), Vec::new());
        terms.walk(formulas[std::mem::replace(&mut self.scanned, formulas.len())..].iter().copied(), |term| {
            let is_division = matches!(*terms.node(term), Node::Modulo(_, by) | Node::Quotient(_, by) if by > 8);
            if is_division && self.divisions.len() < MAX_DIVISIONS && !self.divisions.contains(&term) {
                self.divisions.push(term);
            }
            !matches!(terms.node(term), Node::Forall { .. })
        });
        for (index, &new) in self.divisions.iter().enumerate().skip(old) {
            for &other in &self.divisions[..index] {
                if let (&Node::Modulo(a, m), &Node::Modulo(b, n)) | (&Node::Quotient(a, m), &Node::Quotient(b, n)) =
                    (terms.node(new), terms.node(other))
                    && m == n
                {
                    let (same, equal) = (terms.equal(a, b), terms.equal(new, other));
                    lemmas.push(terms.implies(same, equal));
                }
            }
        }
        lemmas
    }

    fn instances(&mut self, terms: &mut Terms, model: &mut Model, opaque: &[Term], reach: Reach) -> Vec<Term> {
        let mut lemmas = Vec::new();
        for &quantifier in opaque {
            let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { continue };
            if model.holds(terms, quantifier) == Some(false) {
                if !self.witnesses.iter().any(|entry| entry.0 == quantifier) {
                    let witness = terms.fresh(terms.range(low).join(terms.range(high)));
                    self.witnesses.push((quantifier, witness));
                    let (inside, holds) =
                        (is_within(terms, low, witness, high), terms.replace(body, variable, witness));
                    let instance = terms.implies(inside, holds);
                    lemmas.push(terms.implies(instance, quantifier));
                }
                continue;
            }
            let (first, last) = match (model.value(terms, low), model.value(terms, high)) {
                (Some(first), Some(last)) => (first, last),
                _ if is_unlimited(terms, low, high) => (i128::MIN, i128::MAX),
                _ => continue,
            };
            let mut points = self.matches(terms, quantifier, opaque, Some(model), reach);
            if reach == Reach::Everywhere && last.saturating_sub(first) < MAX_ENUMERATED {
                points.extend((0..=last.saturating_sub(first)).map(|step| (terms.plus(low, step), MAX_GENERATION)));
            }
            for (point, generation) in points {
                let inside = model.value(terms, point).is_some_and(|value| first <= value && value <= last);
                if inside && let Some(lemma) = self.instance(terms, quantifier, point) {
                    for &leaf in terms.leaves(lemma).iter().filter(|leaf| !opaque.contains(leaf)) {
                        self.generations.entry(leaf).or_insert(generation);
                    }
                    lemmas.push(lemma);
                }
            }
        }
        lemmas
    }

    /// The instances that the formulas' own terms suggest, whatever the model.
    pub fn suggested(&mut self, terms: &mut Terms, formulas: &[Term]) -> Vec<Term> {
        let mut opaque = Vec::new();
        terms.walk(formulas.iter().copied(), |term| {
            opaque.extend(matches!(terms.node(term), Node::Apply(..) | Node::Forall { .. }).then_some(term));
            !matches!(terms.node(term), Node::Forall { .. })
        });
        let mut lemmas = Vec::new();
        for &quantifier in &opaque {
            for (point, _) in self.matches(terms, quantifier, &opaque, None, Reach::Matching) {
                lemmas.extend(self.instance(terms, quantifier, point));
            }
        }
        lemmas
    }

    fn instance(&mut self, terms: &mut Terms, quantifier: Term, point: Term) -> Option<Term> {
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return None };
        (self.made.len() < MAX_INSTANCES && self.made.insert((quantifier, point))).then_some(())?;
        let (holds, inside) = (terms.replace(body, variable, point), is_within(terms, low, point, high));
        let premise = terms.and(quantifier, inside);
        Some(terms.implies(premise, holds))
    }

    /// The values of the variable at which the body speaks of something that the query does.
    fn matches(
        &mut self,
        terms: &mut Terms,
        quantifier: Term,
        opaque: &[Term],
        mut model: Option<&mut Model>,
        reach: Reach,
    ) -> Vec<(Term, u32)> {
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return Vec::new() };
        let triggers = self.triggers.entry(quantifier).or_insert_with(|| triggers(terms, variable, body));
        // What is said of the count of each value is of no use at an index.
        let of_values = triggers.iter().any(|trigger| trigger.position > 1 && terms.is_fold(trigger.symbol))
            && (is_unlimited(terms, low, high) || terms.gap(high, low).is_some_and(|gap| gap > MAX_ENUMERATED));
        let witnesses = self.witnesses.iter().filter(|_| !of_values);
        let mut points: Vec<(Term, u32)> = witnesses.map(|entry| (entry.1, 1)).collect();
        if (triggers.is_empty() || (reach == Reach::Beyond && !of_values)) && !is_unlimited(terms, low, high) {
            points.extend([low, high].map(|end| (end, if triggers.is_empty() { 1 } else { MAX_GENERATION - 1 })));
        }
        // Stores make the body test the variable against their index.
        terms.walk([body], |term| {
            if let Node::IsZero(difference) = *terms.node(term)
                && terms.linear(difference).coefficient(variable).abs() == 1
            {
                points.push((term, 0));
            }
            term > variable
        });
        for point in points.iter_mut().filter(|point| point.1 == 0) {
            let difference = terms.children(point.0)[0];
            *point = (terms.add_scaled(variable, difference, -terms.linear(difference).coefficient(variable)), 2);
        }
        points.retain(|point| !has_bound_variable(terms, point.0, body, variable));
        // The solver has no value for what is read only inside quantifiers.
        let leaves = terms.leaves(body);
        let is_read = |leaf: &&Term| matches!(terms.node(**leaf), Node::Apply(symbol, _) if triggers.iter().any(|it| it.symbol == *symbol));
        let fixed = leaves.iter().filter(is_read).filter(|&&leaf| !has_bound_variable(terms, leaf, body, variable));
        let fixed: Vec<Term> = fixed.copied().collect();
        for &ground in opaque.iter().chain(&fixed) {
            let Node::Apply(symbol, arguments) = terms.node(ground).clone() else { continue };
            let generation = self.generations.get(&ground).map_or(1, |generation| generation + 1);
            for trigger in triggers.iter().filter(|trigger| trigger.symbol == symbol && generation <= MAX_GENERATION) {
                let distance = terms.sub(arguments[trigger.position], trigger.rest);
                let distance = terms.scale(distance, trigger.stride.signum());
                // In this model the body may speak of another object, or of no place that matches.
                let is_elsewhere = model.as_deref_mut().is_some_and(|model| {
                    trigger.fixed.iter().any(|&(at, own)| model.value(terms, own) != model.value(terms, arguments[at]))
                        || model.value(terms, distance).is_some_and(|value| value % trigger.stride != 0)
                });
                if is_elsewhere {
                    continue;
                }
                let point = terms.quotient(distance, trigger.stride.abs());
                points.push((point, generation));
                if reach == Reach::Beyond && generation == 1 && !of_values && terms.is_unfolded(symbol) {
                    points.extend([-1, 1].map(|step| (terms.plus(point, step), MAX_GENERATION)));
                }
            }
        }
        points
    }
}

/// The ends of eCv's `integer` stand for no ends at all.
fn is_unlimited(terms: &Terms, low: Term, high: Term) -> bool {
    let all = crate::ir::IntType::UNBOUNDED;
    matches!((terms.node(low), terms.node(high)), (Node::Big(low), Node::Big(high)) if (**low, **high) == (all.min(), all.max()))
}

fn is_within(terms: &mut Terms, low: Term, point: Term, high: Term) -> Term {
    if is_unlimited(terms, low, high) { Term::TRUE } else { terms.between(low, point, high) }
}

/// Whether `term` has `variable`, or that of a quantifier inside `body`.
fn has_bound_variable(terms: &Terms, term: Term, body: Term, variable: Term) -> bool {
    let mut found = terms.mentions(term, variable);
    terms.walk([body], |inner| {
        found |= matches!(*terms.node(inner), Node::Forall { variable, .. } if terms.mentions(term, variable));
        !found && terms.is_formula(inner)
    });
    found
}

fn triggers(terms: &mut Terms, variable: Term, body: Term) -> Vec<Trigger> {
    let mut triggers = Vec::new();
    for &leaf in terms.leaves(body).iter() {
        let Node::Apply(symbol, arguments) = terms.node(leaf).clone() else { continue };
        for (position, &argument) in arguments.iter().enumerate() {
            let stride = terms.linear(argument).coefficient(variable);
            let rest = terms.add_scaled(argument, variable, -stride);
            if stride != 0 && !has_bound_variable(terms, rest, body, variable) {
                // One end of a fold says something of others, wherever their other end is.
                let is_fixed = |&(at, other): &(usize, Term)| {
                    at != position
                        && !(terms.is_fold(symbol) && at < 2)
                        && !has_bound_variable(terms, other, body, variable)
                };
                let fixed = arguments.iter().copied().enumerate().filter(is_fixed).collect();
                triggers.push(Trigger { symbol, position, stride, rest, fixed });
            }
        }
    }
    triggers
}
