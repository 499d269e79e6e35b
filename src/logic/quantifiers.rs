//! Instances of quantifiers, chosen where a model makes them matter.

use super::relevance::{self, Consequences};
use super::unfolding::{Stage, Unfoldings};
use super::{Effort, Model, Node, Symbol, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// Instances that come of instances that come of instances... are cut off here.
const MAX_GENERATION: u32 = 3;
const MAX_INSTANCES: usize = 600;
/// How often equal bags are asked about the value of some element.
const MAX_VALUES_TRIED: usize = 4;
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

/// What a quantifier's body says about where to try it.
struct Pattern {
    triggers: Vec<Trigger>,
    /// The indexes of the stores that it looks through.
    singled_out: Vec<Term>,
    /// What it reads at a fixed place. The solver has no value for these, unless they are read elsewhere too.
    fixed_reads: Vec<Term>,
    /// Whether it counts each value of a type, so that it is of no use at an index.
    is_of_values: bool,
    /// If so, the functions whose values it counts.
    counted: Vec<Symbol>,
}

/// How widely instances are sought.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Matching,
    /// Also at every witness, at the ends of the range, and one step from a fold's.
    Beyond,
    /// At every value of a short range.
    Everywhere,
}

#[derive(Default)]
pub(super) struct Instances {
    witnesses: Vec<(Term, Term)>,
    patterns: FxHashMap<Term, Pattern>,
    made: FxHashSet<(Term, Term)>,
    generations: FxHashMap<Term, u32>,
    unfoldings: Unfoldings,
    consequences: Consequences,
    /// The opaque terms on which the latest model rests.
    relevant: Vec<Term>,
    /// The remainders and quotients by large constants among the first `scanned` formulas of the query.
    divisions: Vec<Term>,
    scanned: usize,
    values_tried: usize,
}

impl Instances {
    /// Valid formulas that a new model of `asserted` may break. `opaque` is all that the solver has a value for.
    pub fn lemmas(&mut self, terms: &mut Terms, model: &mut Model, asserted: &[Term], opaque: &[Term]) -> Vec<Term> {
        if !terms.has_unfoldings() && !opaque.iter().any(|&term| is_quantifier(terms, term)) {
            return Vec::new();
        }
        let reached = relevance::of(terms, model, asserted, &self.consequences);
        self.relevant = opaque.iter().copied().filter(|&term| reached.has(term)).collect();
        let mut lemmas = self.unfoldings.lemmas(terms, model, &self.relevant, Stage::Near);
        lemmas.extend(self.instances(terms, model, &self.relevant.clone(), Reach::Matching));
        lemmas
    }

    /// The lemmas that spell out what the same model needs, so that it can be run.
    pub fn exact_lemmas(&mut self, terms: &mut Terms, model: &mut Model) -> Vec<Term> {
        let mut lemmas = self.unfoldings.lemmas(terms, model, &self.relevant, Stage::Exact);
        lemmas.extend(self.instances(terms, model, &self.relevant.clone(), Reach::Everywhere));
        lemmas
    }

    /// The lemmas that are seldom needed, for when all else holds in the same model.
    pub fn further_lemmas(
        &mut self,
        terms: &mut Terms,
        model: &mut Model,
        waiting: &[(Term, Term)],
        effort: Effort,
    ) -> Vec<Term> {
        // What has been spelt out needs no reasoning about it.
        let opaque = if effort == Effort::Exact { &[][..] } else { &self.relevant };
        let mut lemmas = self.unfoldings.lemmas(terms, model, opaque, Stage::Far);
        if lemmas.is_empty() && effort > Effort::Light && self.relevant.iter().any(|&term| is_quantifier(terms, term)) {
            let mut known = self.relevant.clone();
            terms.walk(waiting.iter().map(|entry| entry.1), |term| {
                let is_read = matches!(terms.node(term), Node::Apply(_, arguments) if !arguments.is_empty());
                known.extend((is_read && !self.relevant.contains(&term)).then_some(term));
                !is_quantifier(terms, term)
            });
            lemmas = self.instances(terms, model, &known, Reach::Beyond);
        }
        if lemmas.is_empty() && effort == Effort::Full {
            lemmas = self.unfoldings.lemmas(terms, model, &self.relevant, Stage::Furthest);
        }
        lemmas
    }

    /// Takes from the model the values that no lemma was asked to justify.
    pub fn blur(&self, terms: &Terms, model: &mut Model, opaque: &[Term]) {
        let is_trigger = |symbol| self.patterns.values().flat_map(|it| &it.triggers).any(|it| it.symbol == symbol);
        let is_unjustified = |term: &Term| match *terms.node(*term) {
            Node::Apply(symbol, _) => {
                (terms.is_unfolded(symbol) || is_trigger(symbol)) && !self.relevant.contains(term)
            }
            Node::Forall { .. } => !self.relevant.contains(term),
            _ => false,
        };
        model.forget(opaque.iter().copied().filter(is_unjustified).collect());
    }

    /// Notes a lemma that makes its terms matter no more than they did.
    pub fn note_incidental(&mut self, lemma: Term) -> Term {
        self.consequences.lemmas.insert(lemma);
        lemma
    }

    /// That equal numbers have equal remainders. Instances bring such pairs, and branching on them may never end.
    pub fn congruences(&mut self, terms: &mut Terms, formulas: &[Term]) -> Vec<Term> {
        const MAX_DIVISIONS: usize = 16;
        if self.made.is_empty() && !terms.has_unfoldings() {
            return Vec::new();
        }
        let (old, mut lemmas) = (self.divisions.len(), Vec::new());
        terms.walk(formulas[std::mem::replace(&mut self.scanned, formulas.len())..].iter().copied(), |term| {
            let is_division = matches!(terms.node(term), Node::Modulo(_, 3..) | Node::Quotient(_, 9..));
            if is_division && self.divisions.len() < MAX_DIVISIONS && !self.divisions.contains(&term) {
                self.divisions.push(term);
            }
            !is_quantifier(terms, term)
        });
        for (index, &new) in self.divisions.iter().enumerate().skip(old) {
            for &other in &self.divisions[..index] {
                if let (&Node::Modulo(a, m), &Node::Modulo(b, n)) | (&Node::Quotient(a, m), &Node::Quotient(b, n)) =
                    (terms.node(new), terms.node(other))
                    && m == n
                {
                    let (same, equal) = (terms.equal(a, b), terms.equal(new, other));
                    lemmas.push(terms.implies(same, equal));
                    if terms.has_unfoldings() && !terms.has_recursions() {
                        lemmas.extend([(a, b), (b, a)].map(|(a, b)| terms.nearby_quotients(a, b, m)));
                    }
                }
            }
        }
        self.consequences.lemmas.extend(&lemmas);
        lemmas
    }

    fn instances(&mut self, terms: &mut Terms, model: &mut Model, known: &[Term], reach: Reach) -> Vec<Term> {
        let mut lemmas = Vec::new();
        for &quantifier in known {
            let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { continue };
            if model.holds(terms, quantifier) == Some(false) {
                lemmas.extend(self.witness(terms, quantifier));
                continue;
            }
            let (first, last) = match (model.value(terms, low), model.value(terms, high)) {
                (Some(first), Some(last)) => (first, last),
                _ if is_unlimited(terms, low, high) => (i128::MIN, i128::MAX),
                _ => continue,
            };
            let mut points = self.matches(terms, quantifier, known, Some(model), reach);
            if reach == Reach::Everywhere && last.saturating_sub(first) < MAX_ENUMERATED {
                // What the model already meets would only use up the instances that there may be.
                for step in 0..=last.saturating_sub(first) {
                    let point = terms.plus(low, step);
                    let holds = terms.replace(body, variable, point);
                    points.extend((model.holds(terms, holds) != Some(true)).then_some((point, MAX_GENERATION)));
                }
            }
            // One point for each value is enough for this model.
            let mut values: FxHashSet<i128> =
                (self.consequences.points(quantifier)).filter_map(|point| model.value(terms, point)).collect();
            points.sort_by_key(|&(point, generation)| (generation, terms.size(point)));
            for (point, generation) in points {
                let is_new =
                    model.value(terms, point).is_some_and(|at| (first..=last).contains(&at) && values.insert(at));
                if is_new && let Some(lemma) = self.instance(terms, quantifier, point) {
                    for &leaf in terms.leaves(lemma).iter().filter(|leaf| !known.contains(leaf)) {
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
            !is_quantifier(terms, term)
        });
        let mut lemmas = Vec::new();
        for &quantifier in &opaque {
            for (point, _) in self.matches(terms, quantifier, &opaque, None, Reach::Matching) {
                lemmas.extend(self.instance(terms, quantifier, point));
            }
        }
        lemmas
    }

    /// That the quantifier fails only if it does at a new constant.
    fn witness(&mut self, terms: &mut Terms, quantifier: Term) -> Option<Term> {
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return None };
        self.witnesses.iter().all(|entry| entry.0 != quantifier).then_some(())?;
        let witness = terms.fresh(terms.range(low).join(terms.range(high)));
        self.witnesses.push((quantifier, witness));
        let (inside, holds) = (is_within(terms, low, witness, high), terms.replace(body, variable, witness));
        let instance = terms.implies(inside, holds);
        self.consequences.failures.insert(quantifier, instance);
        let lemma = terms.implies(instance, quantifier);
        Some(self.note_incidental(lemma))
    }

    fn instance(&mut self, terms: &mut Terms, quantifier: Term, point: Term) -> Option<Term> {
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return None };
        (self.made.len() < MAX_INSTANCES && self.made.insert((quantifier, point))).then_some(())?;
        let (holds, inside) = (terms.replace(body, variable, point), is_within(terms, low, point, high));
        self.consequences.instances.entry(quantifier).or_default().push((point, inside, holds));
        let premise = terms.and(quantifier, inside);
        let lemma = terms.implies(premise, holds);
        Some(self.note_incidental(lemma))
    }

    /// The values of the variable at which the body speaks of something that the query does.
    fn matches(
        &mut self,
        terms: &mut Terms,
        quantifier: Term,
        known: &[Term],
        mut model: Option<&mut Model>,
        reach: Reach,
    ) -> Vec<(Term, u32)> {
        let Node::Forall { low, high, .. } = *terms.node(quantifier) else { return Vec::new() };
        let pattern = &*self.patterns.entry(quantifier).or_insert_with(|| Pattern::of(terms, quantifier));
        let is_wide = (reach == Reach::Beyond && !pattern.is_of_values) || pattern.triggers.is_empty();
        let mut points: Vec<(Term, u32)> = pattern.singled_out.iter().map(|&point| (point, 2)).collect();
        if is_wide {
            let generation = if pattern.triggers.is_empty() { 1 } else { MAX_GENERATION - 1 };
            let witnesses = self.witnesses.iter().map(|entry| entry.1).filter(|witness| known.contains(witness));
            let ends = [low, high].into_iter().filter(|_| !is_unlimited(terms, low, high));
            points.extend(witnesses.chain(ends).map(|point| (point, generation)));
        }
        for &ground in known.iter().chain(&pattern.fixed_reads) {
            let Node::Apply(symbol, arguments) = terms.node(ground).clone() else { continue };
            let generation = self.generations.get(&ground).map_or(1, |generation| generation + 1);
            if reach == Reach::Beyond
                && generation == 1
                && pattern.counted.contains(&symbol)
                && self.values_tried < MAX_VALUES_TRIED
                && !self.made.contains(&(quantifier, ground))
            {
                self.values_tried += 1;
                points.push((ground, MAX_GENERATION));
            }
            for trigger in pattern.triggers.iter().filter(|it| it.symbol == symbol && generation <= MAX_GENERATION) {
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
                if generation == 1 && !pattern.is_of_values && terms.is_unfolded(symbol) {
                    let steps: &[i128] = if is_wide { &[1, -1] } else { &[1] };
                    points.extend(steps.iter().map(|&step| (terms.plus(point, step), MAX_GENERATION)));
                }
            }
        }
        points
    }
}

impl Pattern {
    fn of(terms: &mut Terms, quantifier: Term) -> Pattern {
        let mut pattern = Pattern {
            triggers: Vec::new(),
            singled_out: Vec::new(),
            fixed_reads: Vec::new(),
            is_of_values: false,
            counted: Vec::new(),
        };
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return pattern };
        let (mut variables, mut tests) = (vec![variable], Vec::new());
        terms.walk([body], |term| {
            match *terms.node(term) {
                Node::Forall { variable, .. } => variables.push(variable),
                Node::IsZero(difference) if terms.linear(difference).coefficient(variable).abs() == 1 => {
                    tests.push(difference)
                }
                _ => {}
            }
            true
        });
        let is_closed = |terms: &Terms, term: Term| !variables.iter().any(|&variable| terms.mentions(term, variable));
        for difference in tests {
            let point = terms.add_scaled(variable, difference, -terms.linear(difference).coefficient(variable));
            pattern.singled_out.extend(is_closed(terms, point).then_some(point));
        }
        let leaves = terms.leaves(body);
        for &leaf in leaves.iter() {
            let Node::Apply(symbol, arguments) = terms.node(leaf).clone() else { continue };
            for (position, &argument) in arguments.iter().enumerate() {
                let stride = terms.linear(argument).coefficient(variable);
                let rest = terms.add_scaled(argument, variable, -stride);
                if stride != 0 && is_closed(terms, rest) {
                    // One end of a fold says something of others, wherever their other end is.
                    let is_end = |at: usize| at < 2 && terms.is_fold(symbol);
                    let is_fixed =
                        |&(at, other): &(usize, Term)| at != position && !is_end(at) && is_closed(terms, other);
                    let fixed = arguments.iter().copied().enumerate().filter(is_fixed).collect();
                    pattern.triggers.push(Trigger { symbol, position, stride, rest, fixed });
                }
            }
        }
        let is_read = |leaf: &Term| matches!(terms.node(*leaf), Node::Apply(symbol, _) if pattern.triggers.iter().any(|it| it.symbol == *symbol));
        pattern.fixed_reads = leaves.iter().copied().filter(is_read).filter(|&leaf| is_closed(terms, leaf)).collect();
        pattern.is_of_values = pattern.triggers.iter().any(|it| it.position > 1 && terms.is_fold(it.symbol))
            && (is_unlimited(terms, low, high) || terms.gap(high, low).is_some_and(|gap| gap > MAX_ENUMERATED));
        for trigger in pattern.triggers.iter().filter(|_| pattern.is_of_values) {
            pattern.counted.extend(terms.read_by_fold(trigger.symbol));
        }
        pattern
    }
}

fn is_quantifier(terms: &Terms, term: Term) -> bool {
    matches!(terms.node(term), Node::Forall { .. })
}

/// The ends of eCv's `integer` stand for no ends at all.
fn is_unlimited(terms: &Terms, low: Term, high: Term) -> bool {
    let all = crate::ir::IntType::UNBOUNDED;
    matches!((terms.node(low), terms.node(high)), (Node::Big(low), Node::Big(high)) if (**low, **high) == (all.min(), all.max()))
}

fn is_within(terms: &mut Terms, low: Term, point: Term, high: Term) -> Term {
    if is_unlimited(terms, low, high) { Term::TRUE } else { terms.between(low, point, high) }
}
