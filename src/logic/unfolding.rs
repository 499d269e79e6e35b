//! Lemmas on folds and recursive functions, chosen where a model makes them matter.

use super::folds::{Recursion, SPELT_OUT, Series};
use super::{Interval, Linear, Memo, Model, Node, Symbol, Term, Terms};
use crate::ir::FoldOp;
use rustc_hash::{FxHashMap, FxHashSet};

/// Terms that come of lemmas on terms that come of lemmas... get no lemmas that make more.
const MAX_GENERATION: u32 = 2;
/// A call whose arguments are known, or that a search for inputs needs, is followed this deep.
const MAX_COMPUTED: u32 = 40;
const MAX_LEMMAS: usize = 400;

/// How far afield lemmas are sought. Each stage is for when the earlier ones have nothing new.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Near,
    Far,
    Furthest,
    /// Spells out what the model needs, so that it can be run.
    Exact,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lemma {
    Definition,
    Length(i128),
    /// What follows if every element is at or above this, or at or below it.
    Bound(i128, Side),
    Last,
    Cut,
    /// Of this one, in another; at its own indexes, or at those of the other's start or end.
    Within(Term, Alignment),
    Overlap(Term),
    Induction(Term),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Alignment {
    Same,
    Start,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Above = 1,
    Below = -1,
}

#[derive(Default)]
pub(super) struct Unfoldings {
    made: FxHashSet<(Term, Lemma)>,
    generations: FxHashMap<Term, u32>,
}

/// A fold, with the values that a model gives it.
struct Seen {
    series: Series,
    low: i128,
    high: i128,
    parameters: Vec<Option<i128>>,
    value: Option<i128>,
}

impl Seen {
    fn of(terms: &Terms, model: &mut Model, term: Term) -> Option<Seen> {
        let series = terms.series(term)?;
        let (low, high) = (model.value(terms, series.low)?, model.value(terms, series.high)?);
        let parameters = series.parameters.iter().map(|&parameter| model.value(terms, parameter)).collect();
        Some(Seen { low, high, parameters, value: model.value(terms, term), series })
    }

    fn length(&self) -> i128 {
        self.high.saturating_sub(self.low).saturating_add(1)
    }
}

struct Round<'r> {
    state: &'r mut Unfoldings,
    terms: &'r mut Terms,
    opaque: &'r [Term],
    lemmas: Vec<Term>,
}

impl Unfoldings {
    /// Valid formulas that the model may break. `opaque` is all that the solver has a value for.
    pub fn lemmas(&mut self, terms: &mut Terms, model: &mut Model, opaque: &[Term], stage: Stage) -> Vec<Term> {
        if !terms.has_unfoldings() {
            return Vec::new();
        }
        let folds: Vec<Seen> = opaque.iter().filter_map(|&term| Seen::of(terms, model, term)).collect();
        let mut round = Round { state: self, terms, opaque, lemmas: Vec::new() };
        folds.iter().for_each(|fold| round.of_fold(fold, stage));
        if round.lemmas.is_empty() && matches!(stage, Stage::Near | Stage::Far) {
            for (a, b) in folds.iter().flat_map(|a| folds.iter().map(move |b| (a, b))) {
                round.of_folds(a, b, stage);
            }
        }
        for &call in opaque {
            if let Some((symbol, recursion)) = round.terms.recursion(call) {
                round.of_call(model, (call, symbol, &recursion), stage);
            }
        }
        round.lemmas
    }
}

impl Round<'_> {
    fn generation(&self, term: Term) -> u32 {
        self.state.generations.get(&term).copied().unwrap_or(0)
    }

    fn add(&mut self, subject: Term, name: Lemma, make: impl FnOnce(&mut Terms) -> Option<Term>) {
        if self.state.made.len() >= MAX_LEMMAS || !self.state.made.insert((subject, name)) {
            return;
        }
        let Some(lemma) = make(self.terms).filter(|&lemma| lemma != Term::TRUE) else { return };
        let partner = match name {
            Lemma::Within(other, _) | Lemma::Overlap(other) | Lemma::Induction(other) => self.generation(other),
            _ => 0,
        };
        let generation = self.generation(subject).max(partner) + u32::from(!matches!(name, Lemma::Cut));
        for &leaf in self.terms.leaves(lemma).iter().filter(|leaf| !self.opaque.contains(leaf)) {
            self.state.generations.entry(leaf).or_insert(generation);
        }
        self.lemmas.push(lemma);
    }

    fn of_fold(&mut self, seen: &Seen, stage: Stage) {
        let (series, length) = (&seen.series, seen.length());
        let (term, is_given) = (series.term, self.generation(series.term) == 0);
        self.add(term, Lemma::Definition, |terms| Some(terms.fold_definition(series)));
        if series.op.identity().is_none() {
            return;
        }
        if length == 1 || (stage == Stage::Exact && (1..=SPELT_OUT).contains(&length)) {
            self.add(term, Lemma::Length(length), |terms| {
                let last = terms.plus(series.low, length - 1);
                let (premise, whole) = (terms.equal(series.high, last), terms.part(series, series.low, last));
                Some(terms.equal_if(premise, term, whole))
            });
        }
        if stage == Stage::Furthest && self.generation(term) < MAX_GENERATION && length > 0 {
            for (bound, side) in self.likely_bounds(series) {
                self.add(term, Lemma::Bound(bound, side), |terms| Some(terms.bound_lemma(series, bound, side)));
            }
        }
        if stage == Stage::Far && is_given && length > 0 {
            self.add(term, Lemma::Cut, |terms| terms.cut_lemma(series));
        }
        if stage == Stage::Furthest && is_given && length > 0 {
            self.add(term, Lemma::Last, |terms| {
                let (premise, before) = (terms.at_most(series.low, series.high), terms.plus(series.high, -1));
                let (front, last) = (terms.part(series, series.low, before), terms.element(series, series.high));
                let whole = terms.combine(series.op, front, last);
                Some(terms.equal_if(premise, term, whole))
            });
        }
    }

    /// Those of a count, or else the constants that quantifiers compare a sum's elements with.
    fn likely_bounds(&mut self, series: &Series) -> Vec<(i128, Side)> {
        if series.op != FoldOp::Sum {
            return Vec::new();
        }
        if self.terms.range_of_elements(series) == Interval::BIT {
            return [0, 1].into_iter().flat_map(|bound| [(bound, Side::Above), (bound, Side::Below)]).collect();
        }
        let (read, mut bounds) = (self.terms.read_by_fold(series.symbol), vec![(0, Side::Above), (0, Side::Below)]);
        let terms = &*self.terms;
        terms.walk(self.opaque.iter().copied().filter(|&it| matches!(terms.node(it), Node::Forall { .. })), |term| {
            if let Node::AtMostZero(excess) = *terms.node(term)
                && let Linear { constant, parts } = terms.linear(excess)
                && let [(atom, sign @ (1 | -1))] = parts[..]
                && matches!(terms.node(atom), Node::Apply(symbol, _) if read.contains(symbol))
                && is_modest(constant)
            {
                // The test may stand under a negation.
                let (bound, sides) = (-sign * constant, [Side::Below, Side::Above]);
                bounds.extend([(bound, sides[usize::from(sign < 0)]), (bound + sign, sides[usize::from(sign > 0)])]);
            }
            true
        });
        bounds.truncate(8);
        bounds
    }

    /// How `outer` is made of `inner` and the rest.
    fn of_folds(&mut self, inner: &Seen, outer: &Seen, stage: Stage) {
        let (a, b) = (&inner.series, &outer.series);
        let generations = self.generation(a.term) + self.generation(b.term);
        if a.term == b.term || a.op != b.op || inner.length() <= 0 || generations >= MAX_GENERATION {
            return;
        }
        let alike = a.symbol == b.symbol && inner.parameters == outer.parameters;
        let same_length = inner.length() == outer.length();
        if same_length && inner.value == outer.value || !same_length && a.op.identity().is_none() {
            return;
        }
        if alike && outer.low <= inner.low && inner.high <= outer.high {
            self.add(a.term, Lemma::Within(b.term, Alignment::Same), |terms| terms.within(a, b, Alignment::Same, true));
        } else if alike && inner.low < outer.low && outer.low <= inner.high && inner.high < outer.high {
            self.add(a.term, Lemma::Overlap(b.term), |terms| {
                let shared = Series { term: terms.part(a, b.low, a.high), low: b.low, ..a.clone() };
                let [first, second] = [a, b].map(|whole| terms.within(&shared, whole, Alignment::Same, true));
                Some(terms.and(first?, second?))
            });
        } else if !alike && same_length && a.term < b.term && stage == Stage::Far && a.op != FoldOp::Choice {
            self.add(a.term, Lemma::Within(b.term, Alignment::Start), |terms| {
                terms.within(a, b, Alignment::Start, false)
            });
        } else if !alike && a.symbol == b.symbol && inner.length() < outer.length() {
            // A pointer that has moved on gives the same elements other indexes.
            for alignment in [Alignment::Start, Alignment::End].into_iter().filter(|_| stage == Stage::Far) {
                self.add(b.term, Lemma::Within(a.term, alignment), |terms| terms.within(a, b, alignment, true));
            }
        }
    }

    fn of_call(&mut self, model: &mut Model, (call, symbol, recursion): (Term, Symbol, &Recursion), stage: Stage) {
        let arguments = self.terms.children(call);
        let mut memo: Memo = recursion.parameters.iter().copied().zip(arguments.iter().copied()).collect();
        let measure = recursion.descent.as_ref().map(|descent| self.terms.substitute(descent.1, &mut memo));
        let is_known = |term: Term| self.terms.value(term).is_some();
        let is_computed = measure.is_some_and(is_known) || arguments.iter().copied().all(is_known);
        let has_ended = measure.and_then(|measure| model.value(self.terms, measure)).is_some_and(|left| left < 0);
        let limit = match stage {
            _ if is_computed => MAX_COMPUTED,
            Stage::Exact if measure.is_some() => MAX_COMPUTED / 4,
            Stage::Exact => 3 * MAX_GENERATION,
            Stage::Near => 1,
            Stage::Far | Stage::Furthest => MAX_GENERATION,
        };
        if self.generation(call) < limit && !(has_ended && self.generation(call) > 0) {
            self.add(call, Lemma::Definition, |terms| Some(terms.substitute(recursion.definition, &mut memo)));
        }
        let (Some((steps, _)), Some(measure), Stage::Far) = (&recursion.descent, measure, stage) else { return };
        let values = |terms: &Terms, model: &mut Model, term: Term| -> Vec<Option<i128>> {
            terms.children(term).iter().map(|&argument| model.value(terms, argument)).collect()
        };
        for &other in self.opaque.iter().filter(|&&other| other > call) {
            let Some((twin, _)) = self.terms.recursion(other).filter(|it| it.1.family == recursion.family) else {
                continue;
            };
            if twin != symbol
                && self.generation(call).max(self.generation(other)) < MAX_GENERATION
                && model.value(self.terms, call) != model.value(self.terms, other)
                && values(self.terms, model, call) == values(self.terms, model, other)
            {
                let before = self.lemmas.len();
                self.add(call, Lemma::Induction(other), |terms| {
                    Some(terms.first_difference([symbol, twin], &arguments, steps, measure))
                });
                // The calls at the place where the two part must be unfolded, but not compared again.
                for &lemma in &self.lemmas[before..] {
                    let new = self.terms.leaves(lemma);
                    let new = new.iter().filter(|leaf| !self.opaque.contains(leaf));
                    self.state.generations.extend(new.map(|&leaf| (leaf, 1)));
                }
            }
        }
    }
}

impl Terms {
    fn equal_if(&mut self, premise: Term, a: Term, b: Term) -> Term {
        let equal = self.equal(a, b);
        self.implies(premise, equal)
    }

    fn length_of(&mut self, series: &Series) -> Term {
        let span = self.sub(series.high, series.low);
        self.plus(span, 1)
    }

    fn for_each_element(&mut self, series: &Series, claim: impl FnOnce(&mut Terms, Term, Term) -> Term) -> Term {
        let index = self.bound_variable();
        let element = self.element(series, index);
        let body = claim(self, index, element);
        self.forall(index, series.low, series.high, body)
    }

    fn fold_definition(&mut self, series: &Series) -> Term {
        let (term, filled) = (series.term, self.at_most(series.low, series.high));
        let Some(identity) = series.op.identity() else {
            let place = if series.op == FoldOp::Choice { term } else { self.fresh(Interval::ALL) };
            let (inside, there) = (self.between(series.low, place, series.high), self.element(series, place));
            let meaning = if series.op == FoldOp::Choice {
                let none = self.for_each_element(series, |terms, _, holds| terms.not(holds));
                self.or(none, there)
            } else {
                let least = self.for_each_element(series, |terms, _, element| terms.at_most(term, element));
                let reached = self.equal(term, there);
                self.and(least, reached)
            };
            let both = self.and(inside, meaning);
            return self.implies(filled, both);
        };
        let (empty, identity, whole) =
            (self.not(filled), self.int(identity), self.part(series, series.low, series.high));
        let mut lemmas = vec![self.equal_if(empty, term, identity), self.equal(term, whole)];
        if series.op == FoldOp::Sum {
            let (length, element) = (self.length_of(series), self.element(series, series.low));
            let range = self.range_of_elements(series).join(self.range(element));
            for (bound, sign) in [(range.low, 1), (range.high, -1)].into_iter().filter(|it| is_modest(it.0)) {
                let excess = self.add_scaled(term, length, -bound);
                let excess = self.scale(excess, -sign);
                let within = self.at_most_zero(excess);
                lemmas.push(self.implies(filled, within));
            }
        }
        self.all(lemmas)
    }

    fn range_of_elements(&mut self, series: &Series) -> Interval {
        let index = self.bound_variable();
        let element = self.element(series, index);
        self.range(element)
    }

    /// If every element is on one side of a bound, the sum is as far on that side as any element is.
    fn bound_lemma(&mut self, series: &Series, bound: i128, side: Side) -> Term {
        let (length, filled) = (self.length_of(series), self.at_most(series.low, series.high));
        let total = self.add_scaled(series.term, length, -bound);
        let total = self.scale(total, side as i128);
        let margin = |terms: &mut Terms, element: Term| {
            let margin = terms.plus(element, -bound);
            terms.scale(margin, side as i128)
        };
        let premise = self.for_each_element(series, |terms, _, element| {
            let margin = margin(terms, element);
            terms.at_most(Term::ZERO, margin)
        });
        let each = self.for_each_element(series, |terms, _, element| {
            let margin = margin(terms, element);
            terms.at_most(margin, total)
        });
        let signed = self.at_most(Term::ZERO, total);
        let (premise, conclusion) = (self.and(filled, premise), self.and(signed, each));
        self.implies(premise, conclusion)
    }

    /// A body that compares its index with something fixed, as after a write to part of an array, gives two folds.
    fn cut_lemma(&mut self, series: &Series) -> Option<Term> {
        let index = self.bound_variable();
        let body = self.element(series, index);
        let mut tests = self.tests_of(index, body).into_iter();
        let (test, last) = tests.find(|it| matches!(self.node(it.0), Node::AtMostZero(_)))?;
        (self.supposing(body, test, true) != body).then_some(())?;
        let holds_first = self.linear(self.children(test)[0]).coefficient(index) > 0;
        let next = self.plus(last, 1);
        let ranges = [(series.low, self.min(series.high, last)), (self.max(series.low, next), series.high)];
        let [front, back] = [(ranges[0], holds_first), (ranges[1], !holds_first)].map(|(range, holds)| {
            let body = self.supposing(body, test, holds);
            self.fold(series.op, index, range, body)
        });
        let whole = self.combine(series.op, front, back);
        Some(self.equal(series.term, whole))
    }

    /// If `inner` has the elements of a stretch of `outer`, then `outer` is it and what lies on either side.
    /// Where that must be `plain`, there is no lemma unless it needs no proof element by element.
    fn within(&mut self, inner: &Series, outer: &Series, alignment: Alignment, plain: bool) -> Option<Term> {
        let shift = match alignment {
            Alignment::Same => Term::ZERO,
            Alignment::Start => self.sub(outer.low, inner.low),
            Alignment::End => self.sub(outer.high, inner.high),
        };
        let agree = if alignment == Alignment::Same {
            let pairs = inner.parameters.iter().zip(&outer.parameters);
            let equal: Vec<Term> = pairs.map(|(&a, &b)| self.equal(a, b)).collect();
            self.all(equal)
        } else {
            let mut evident = false;
            let agree = self.for_each_element(inner, |terms, index, element| {
                let there = terms.add(index, shift);
                let other = terms.element(outer, there);
                evident = element == other;
                terms.equal(element, other)
            });
            (evident || !plain).then_some(agree)?
        };
        let (low, high) = (self.add(inner.low, shift), self.add(inner.high, shift));
        let (before, after) = (self.plus(low, -1), self.plus(high, 1));
        let mut premises = vec![agree, self.at_most(outer.low, low), self.at_most(high, outer.high)];
        let mut whole = inner.term;
        if plain && outer.op.identity().is_some() {
            premises.push(self.at_most(low, after));
            for (from, to) in [(outer.low, before), (after, outer.high)] {
                let rest = self.part(outer, from, to);
                whole = self.combine(outer.op, whole, rest);
            }
        } else {
            premises.extend([self.equal(outer.low, low), self.equal(high, outer.high), self.at_most(low, high)]);
        }
        let premise = self.all(premises);
        Some(self.equal_if(premise, outer.term, whole))
    }

    /// Two functions that differ here differ at a last place on the way down. This is true of any two.
    fn first_difference(&mut self, symbols: [Symbol; 2], arguments: &[Term], steps: &[i128], measure: Term) -> Term {
        let depth = self.fresh(Interval::ALL);
        let deeper = self.plus(depth, 1);
        let [here, there, below] = [Term::ZERO, depth, deeper].map(|count| {
            let moved: Vec<Term> =
                arguments.iter().zip(steps).map(|(&at, &step)| self.add_scaled(at, count, step)).collect();
            let [a, b] = symbols.map(|symbol| self.unfolding(symbol, &moved));
            self.equal(a, b)
        });
        let at_bottom = self.equal(depth, measure);
        let parts = [self.between(Term::ZERO, depth, measure), self.not(there), self.or(at_bottom, below)];
        let (parted, unmeasured) = (self.all(parts), self.less(measure, Term::ZERO));
        self.any([here, unmeasured, parted])
    }
}

fn is_modest(bound: i128) -> bool {
    bound.unsigned_abs() < 1 << 65
}
