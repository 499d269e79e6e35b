//! Instances of quantifiers, chosen where a model makes them matter.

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
}

#[derive(Default)]
pub(super) struct Instances {
    witnesses: Vec<(Term, Term)>,
    triggers: FxHashMap<Term, Vec<Trigger>>,
    made: FxHashSet<(Term, Term)>,
    generations: FxHashMap<Term, u32>,
}

impl Instances {
    /// Valid formulas that the model may break. `opaque` is all that the solver has a value for.
    pub fn lemmas(&mut self, terms: &mut Terms, model: &mut Model, opaque: &[Term], enumerate: bool) -> Vec<Term> {
        let mut lemmas = Vec::new();
        for &quantifier in opaque {
            let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { continue };
            if model.holds(terms, quantifier) == Some(false) {
                if !self.witnesses.iter().any(|entry| entry.0 == quantifier) {
                    let witness = terms.fresh(terms.range(low).join(terms.range(high)));
                    self.witnesses.push((quantifier, witness));
                    let (inside, holds) = (terms.between(low, witness, high), terms.replace(body, variable, witness));
                    let instance = terms.implies(inside, holds);
                    lemmas.push(terms.implies(instance, quantifier));
                }
                continue;
            }
            let (Some(first), Some(last)) = (model.value(terms, low), model.value(terms, high)) else { continue };
            let mut points = self.matches(terms, quantifier, opaque);
            if enumerate && last.saturating_sub(first) < MAX_ENUMERATED {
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
            for (point, _) in self.matches(terms, quantifier, &opaque) {
                lemmas.extend(self.instance(terms, quantifier, point));
            }
        }
        lemmas
    }

    fn instance(&mut self, terms: &mut Terms, quantifier: Term, point: Term) -> Option<Term> {
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return None };
        (self.made.len() < MAX_INSTANCES && self.made.insert((quantifier, point))).then_some(())?;
        let (holds, inside) = (terms.replace(body, variable, point), terms.between(low, point, high));
        let premise = terms.and(quantifier, inside);
        Some(terms.implies(premise, holds))
    }

    /// The values of the variable at which the body speaks of something that the query does.
    fn matches(&mut self, terms: &mut Terms, quantifier: Term, opaque: &[Term]) -> Vec<(Term, u32)> {
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return Vec::new() };
        let triggers = self.triggers.entry(quantifier).or_insert_with(|| triggers(terms, variable, body));
        let mut points: Vec<(Term, u32)> = self.witnesses.iter().map(|entry| (entry.1, 1)).collect();
        if triggers.is_empty() {
            points.extend([(low, 1), (high, 1)]);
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
        for &ground in opaque {
            let Node::Apply(symbol, arguments) = terms.node(ground).clone() else { continue };
            let generation = self.generations.get(&ground).map_or(1, |generation| generation + 1);
            for trigger in triggers.iter().filter(|trigger| trigger.symbol == symbol && generation <= MAX_GENERATION) {
                let distance = terms.sub(arguments[trigger.position], trigger.rest);
                let distance = terms.scale(distance, trigger.stride.signum());
                points.push((terms.quotient(distance, trigger.stride.abs()), generation));
            }
        }
        points
    }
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
                triggers.push(Trigger { symbol, position, stride, rest });
            }
        }
    }
    triggers
}
