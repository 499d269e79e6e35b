//! Formulas that may be invariants of a loop, drawn from how its variables move and what is tested.

mod claims;
mod elements;
mod growth;
mod ranges;
mod steps;
mod strings;

use super::variants::ring_size;
use super::{comparisons, subjects};
use crate::logic::{Linear, Memo, Node, Term};
use crate::verify::symbolic::{CutLoop, Executor, Value, Variable};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use steps::Steps;

const LONGEST_TEST: u32 = 300;

/// How many kinds of candidate are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Common,
    /// Relations between any two variables, and facts that hold only in one phase.
    Thorough,
}

/// One formula, as it reads on entry to the loop, at its head and after an iteration.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub entry: Term,
    pub head: Term,
    pub next: Term,
    /// Whether it is worth trying in weaker forms where it does not hold on entry.
    pub promising: bool,
}

impl Candidate {
    /// That it goes on holding if it once did, and that it holds once an iteration has ended.
    pub fn weakened(self, run: &mut Executor, found: &CutLoop, depth: Depth) -> Vec<Candidate> {
        let mut weaker = Vec::new();
        let possible = self.promising && run.prover.decided(found.entry.path, self.entry) != Term::FALSE;
        let terms = &mut run.prover.terms;
        if possible {
            weaker.push(Candidate {
                entry: Term::TRUE,
                head: terms.implies(self.entry, self.head),
                next: terms.implies(self.entry, self.next),
                ..self
            });
        }
        if self.promising && depth == Depth::Thorough {
            let unmoved = terms.nonzero(found.first);
            weaker.push(Candidate { entry: Term::TRUE, head: terms.or(unmoved, self.head), ..self });
        }
        weaker
    }
}

struct Generator<'r, 'a> {
    run: &'r mut Executor<'a>,
    found: CutLoop,
    steps: Steps,
    /// The terms that are at most zero in every iteration that goes on.
    limits: Vec<Term>,
    /// Formulas over the head's variables, each with whether it is promising.
    formulas: indexmap::IndexMap<Term, bool>,
    complete: Vec<Candidate>,
}

pub fn of_loop(run: &mut Executor, index: usize, depth: Depth, open: &[Term]) -> Vec<Candidate> {
    let found = run.trace.loops[index].clone();
    let steps = Steps::of(&mut run.prover.terms, &found.variables);
    let Some(back) = &found.back else { return Vec::new() };
    let terms = &run.prover.terms;
    let guards = run.prover.facts.guards(found.head.path, back.path).flat_map(|guard| terms.conjuncts(guard));
    let limits = guards.filter(|&guard| matches!(terms.node(guard), Node::AtMostZero(_)));
    let limits = limits.map(|guard| terms.children(guard)[0]).collect();
    let mut generator = Generator { run, found, steps, limits, formulas: Default::default(), complete: Vec::new() };
    let tests = generator.tests(depth, open);
    generator.movements(depth);
    generator.growth(open);
    generator.strings(open);
    generator.kept_contents(open);
    generator.narrow_counters();
    generator.kept_preconditions();
    tests.iter().for_each(|&(test, own)| generator.around(test, own || depth == Depth::Thorough));
    generator.over_ranges(depth);
    generator.claimed(&tests);
    if depth == Depth::Thorough {
        generator.pairs();
        generator.phases(&tests);
    }
    generator.finish()
}

impl Generator<'_, '_> {
    fn add(&mut self, formula: Term, promising: bool) {
        if formula != Term::TRUE && formula != Term::FALSE {
            *self.formulas.entry(formula).or_default() |= promising;
        }
    }

    fn kept_preconditions(&mut self) {
        for clause in self.run.precondition.clone() {
            self.complete.extend(super::cells::kept_by(self.run, &self.found, clause));
        }
    }

    fn add_equality(&mut self, a: Term, b: Term) {
        let equal = self.run.prover.terms.equal(a, b);
        self.add(equal, false);
    }

    fn add_order(&mut self, a: Term, b: Term, promising: bool) {
        for (low, high) in [(a, b), (b, a)] {
            let ordered = self.run.prover.terms.at_most(low, high);
            self.add(ordered, promising);
        }
    }

    fn finish(mut self) -> Vec<Candidate> {
        let (mut at_entry, mut after) = (self.found.reading(true), self.found.reading(false));
        let terms = &mut self.run.prover.terms;
        for (&head, &promising) in &self.formulas {
            self.complete.push(Candidate {
                entry: terms.substitute(head, &mut at_entry),
                head,
                next: terms.substitute(head, &mut after),
                promising,
            });
        }
        self.complete.extend(self.found.suggested.iter().map(|&[entry, head, next]| Candidate {
            entry,
            head,
            next,
            promising: false,
        }));
        self.complete.retain(|candidate| candidate.next != Term::FALSE);
        self.complete
    }

    fn is_variable(&self, term: Term) -> bool {
        self.found.variables.iter().any(|variable| variable.head == term)
    }

    /// Whether the term depends on the head's variables, and on nothing else that changes.
    fn speaks_of_head(&mut self, term: Term) -> bool {
        let (leaves, age) = (self.run.prover.terms.leaves(term), self.found.age);
        let fixed_function = |leaf: Term| self.run.prover.terms.symbol_age(leaf) < age;
        leaves.iter().any(|&leaf| self.is_variable(leaf))
            && leaves.iter().all(|&leaf| self.is_variable(leaf) || fixed_function(leaf))
    }

    /// The differences that are compared with zero in and after the loop, each with whether it is the loop's own.
    fn tests(&mut self, depth: Depth, open: &[Term]) -> Vec<(Term, bool)> {
        let limit = if depth == Depth::Common { 20 } else { 32 };
        let conditions = self.run.trace.conditions.clone();
        let own = self.found.conditions.clone();
        // What a later or inner loop tests of its variables, it first tests of their values on entry.
        let mut later: Vec<&CutLoop> = self.run.trace.loops.iter().filter(|other| other.age > self.found.age).collect();
        later.sort_by_key(|other| other.age);
        let later: Vec<Variable> = later.into_iter().flat_map(|other| other.variables.clone()).collect();
        let mut on_entry = Memo::default();
        for variable in later {
            let entry = self.run.prover.terms.substitute(variable.entry, &mut on_entry.clone());
            on_entry.insert(variable.head, entry);
        }
        let mut tests: indexmap::IndexMap<Term, bool> = Default::default();
        let nexts: Vec<Term> = self.found.variables.iter().map(|variable| variable.next).collect();
        // What calls return comes last, behind the branches and the goals.
        let branches = self.run.trace.branches.iter().filter_map(|&path| self.run.prover.facts.last_choice(path));
        let telling: FxHashSet<Term> = branches.map(|choice| choice.0).chain(open.iter().copied()).collect();
        let terms = &mut self.run.prover.terms;
        let (first, rest): (Vec<Term>, Vec<Term>) =
            conditions[own.clone()].iter().partition(|&&it| telling.contains(&it) || telling.contains(&terms.not(it)));
        let sources = first
            .iter()
            .chain(&rest)
            .chain(&nexts)
            .map(|&formula| (formula, true))
            .chain(conditions[own.end..].iter().take(400).map(|&formula| (formula, false)));
        for (formula, is_own) in sources {
            let is_long = self.run.prover.terms.size(formula) > LONGEST_TEST && !nexts.contains(&formula);
            if self.run.prover.terms.age(formula) < self.found.age || tests.len() >= limit || is_long {
                continue;
            }
            for comparison in comparisons(&self.run.prover.terms, [formula], 12) {
                let terms = &mut self.run.prover.terms;
                let difference = terms.children(comparison)[0];
                let plain = terms.without_wraps(difference);
                let plain = terms.substitute(plain, &mut on_entry);
                for plain in self.branches(plain, 2) {
                    let read_here =
                        subjects(&self.run.prover.terms, plain).iter().any(|&subject| self.is_variable(subject));
                    let is_of_a_type = self.run.prover.terms.linear(plain).constant.abs() > 1 << 62;
                    if self.run.prover.terms.size(plain) <= 40
                        && !(is_of_a_type && depth == Depth::Common)
                        && (read_here || depth == Depth::Thorough)
                        && self.speaks_of_head(plain)
                    {
                        *tests.entry(plain).or_default() |= is_own;
                    }
                }
            }
        }
        // Of the many tests that unrolled accesses make of one sum, the outermost say all.
        let terms = &self.run.prover.terms;
        let is_inner = |test: Term| {
            let gaps: Vec<i128> = tests.keys().filter_map(|&other| terms.gap(other, test)).collect();
            let is_run = terms.linear(test).parts.len() > 1 && gaps.len() > 4;
            is_run && gaps.iter().any(|&gap| gap < 0) && gaps.iter().any(|&gap| gap > 0)
        };
        tests.iter().map(|(&test, &own)| (test, own)).filter(|entry| !is_inner(entry.0)).collect()
    }

    /// The term in each case of its choices that vary from one iteration to the next.
    fn branches(&mut self, term: Term, depth: u32) -> Vec<Term> {
        let terms = &mut self.run.prover.terms;
        let choice = terms.linear(term).parts.iter().find_map(|part| match *terms.node(part.0) {
            Node::Select(condition, ..) if terms.age(condition) >= self.found.age => Some(condition),
            _ => None,
        });
        let Some(condition) = choice.filter(|_| depth > 0) else { return vec![term] };
        let cases = [true, false].map(|holds| terms.branch_of(term, condition, holds));
        cases.into_iter().flat_map(|case| self.branches(case, depth - 1)).collect()
    }

    /// Bounds on a tested difference: at the test, and as far past it as one step goes.
    fn around(&mut self, difference: Term, promising: bool) {
        let linear = self.run.prover.terms.linear(difference);
        let (least, most) = self.steps.change_of(&linear).unwrap_or((-1, 1));
        let above: IndexSet<i128> = [-1, 0, 1, most, most - 1].into_iter().filter(|&bound| bound >= -1).collect();
        let below: IndexSet<i128> = [1, 0, least + 1].into_iter().filter(|&bound| bound <= 1).collect();
        // The far side of the loop's own test says nothing of the iterations that go on.
        let (ends_high, ends_low) = self.sides_that_end(difference);
        // A difference that only rises is bounded below by its first value, and the other way round.
        for bound in above.into_iter().filter(|_| most > 0 || least == 0) {
            let excess = self.run.prover.terms.plus(difference, -bound);
            let formula = self.run.prover.terms.at_most_zero(excess);
            self.add(formula, promising && !ends_low);
        }
        for bound in below.into_iter().filter(|_| least < 0 || most == 0) {
            let bound = self.run.prover.terms.int(bound);
            let formula = self.run.prover.terms.at_most(bound, difference);
            self.add(formula, promising && !ends_high);
        }
    }

    /// Whether the loop ends once the difference is high, and once it is low.
    fn sides_that_end(&mut self, difference: Term) -> (bool, bool) {
        let terms = &mut self.run.prover.terms;
        let opposite = terms.scale(difference, -1);
        let limits = |side| self.limits.iter().any(|&excess| terms.gap(excess, side).is_some());
        (limits(difference), limits(opposite))
    }

    fn movements(&mut self, depth: Depth) {
        for (index, variable) in self.found.variables.clone().into_iter().enumerate() {
            let Variable { head, entry, next, auxiliary } = variable;
            self.add_order(head, entry, false);
            if auxiliary {
                self.add_order(head, Term::ONE, depth == Depth::Thorough);
                continue;
            }
            let terms = &mut self.run.prover.terms;
            let range = terms.range(next).join(terms.range(entry));
            let (low, high) = (terms.int(range.low), terms.int(range.high));
            let mut formulas = vec![terms.at_most(Term::ZERO, head), terms.at_most(Term::ONE, head)];
            formulas.extend(
                [terms.at_most(low, head), terms.at_most(head, high)].into_iter().filter(|_| range.is_finite()),
            );
            // An index that is reduced in each iteration starts wherever it does.
            let (later, unmoved) = (terms.range(next), terms.equal(head, entry));
            if later.high < range.high && later.high.abs() < 1 << 16 {
                let high = terms.int(later.high);
                let reduced = terms.at_most(head, high);
                formulas.push(terms.or(unmoved, reduced));
            }
            let stride = self.steps.stride(index);
            if stride > 1 {
                let moved = terms.sub(head, entry);
                let rest = terms.modulo(moved, stride);
                formulas.push(terms.is_zero(rest));
            }
            formulas.into_iter().for_each(|formula| self.add(formula, depth == Depth::Thorough));
            if let Some(size) = ring_size(&mut self.run.prover.terms, &variable) {
                let inside = self.run.prover.terms.less(head, size);
                if self.run.prover.terms.age(size) < self.found.age {
                    self.add(inside, true);
                }
            }
            // A value that it is given may bound it.
            let plain = self.run.prover.terms.without_wraps(next);
            for given in self.branches(plain, 3) {
                let terms = &self.run.prover.terms;
                if terms.size(given) < 20
                    && (terms.age(given) < self.found.age
                        || (!terms.mentions(given, head) && self.speaks_of_head(given)))
                {
                    self.add_order(head, given, depth == Depth::Thorough);
                }
            }
        }
        self.together();
        for (relation, exact) in self.steps.relations(&self.found.variables) {
            let change = self.change(&relation);
            let terms = &mut self.run.prover.terms;
            let formula = if exact { terms.is_zero(change) } else { terms.at_most_zero(change) };
            self.add(formula, false);
        }
    }

    /// A pointer that advances by what a count falls, or two counts that move together, by steps that
    /// vary or that an inner loop takes.
    fn together(&mut self) {
        let (mut irregular, mut steady) = (Vec::new(), Vec::new());
        for (index, variable) in self.found.variables.iter().enumerate().filter(|entry| !entry.1.auxiliary) {
            match self.steps.change_of(&Linear::atom(variable.head)) {
                None if self.steps.is_additive(index) => irregular.push(variable.head),
                Some((least, most)) if least == most && most.abs() > 1 => steady.push(variable.head),
                _ => {}
            }
        }
        irregular.truncate(6);
        for (index, &a) in irregular.iter().enumerate() {
            for &b in irregular[..index].iter().chain(steady.iter().take(2)) {
                let scales: IndexSet<(i128, i128)> = [(1, 1), (self.bytes_per_step(a), self.bytes_per_step(b))].into();
                for ((own, other), sign) in scales.into_iter().flat_map(|scale| [(scale, 1), (scale, -1)]) {
                    let sum = Linear::atom(a).combine(own, &Linear::atom(b), other * sign);
                    let change = sum.map_or(Term::ZERO, |sum| self.change(&sum));
                    self.add_equality(change, Term::ZERO);
                }
            }
        }
    }

    /// 1, unless the variable counts the strides of a pointer.
    fn bytes_per_step(&self, head: Term) -> i128 {
        let strides = self.run.objects.holders.keys().filter_map(|value| match value {
            Value::Pointer(pointer) => Some(self.run.prover.terms.linear(pointer.offset).coefficient(head)),
            Value::Number(_) => None,
        });
        { strides }.find(|&stride| stride > 0).unwrap_or(1)
    }

    /// How far a sum of the head's variables has moved since entry.
    fn change(&mut self, sum: &Linear) -> Term {
        let terms = &mut self.run.prover.terms;
        self.found.variables.iter().fold(Term::ZERO, |total, variable| {
            let moved = terms.sub(variable.head, variable.entry);
            terms.add_scaled(total, moved, sum.coefficient(variable.head))
        })
    }

    fn pairs(&mut self) {
        const MAX_PAIRED: usize = 7;
        let variables: Vec<(usize, Variable)> = self
            .found
            .variables
            .iter()
            .copied()
            .enumerate()
            .filter(|entry| !entry.1.auxiliary)
            .take(MAX_PAIRED)
            .collect();
        let terms = &mut self.run.prover.terms;
        let unmoved: Vec<Term> =
            self.found.variables.iter().map(|variable| terms.equal(variable.head, variable.entry)).collect();
        let (first, unmoved) = (terms.nonzero(self.found.first), terms.all(unmoved));
        let at_first = terms.implies(first, unmoved);
        self.add(at_first, false);
        for (position, &(index, a)) in variables.iter().enumerate() {
            for &(other, b) in &variables[position + 1..] {
                self.add_order(a.head, b.head, true);
                let terms = &mut self.run.prover.terms;
                let (a_moved, b_moved) = (terms.sub(a.head, a.entry), terms.sub(b.head, b.entry));
                let b_back = terms.scale(b_moved, -1);
                self.add_order(a_moved, b_moved, false);
                self.add_order(a_moved, b_back, false);
                self.products((index, a), (other, b));
                self.products((other, b), (index, a));
            }
        }
    }

    /// A variable that moves by a fixed amount, or by a counter's value, at each of the counter's steps.
    fn products(&mut self, (index, counter): (usize, Variable), (_, total): (usize, Variable)) {
        let Some(step) = self.steps.constant(index).filter(|step| step.abs() == 1) else { return };
        let terms = &mut self.run.prover.terms;
        let plain = terms.without_wraps(total.next);
        let amount = terms.sub(plain, total.head);
        let slope = terms.linear(amount).coefficient(counter.head);
        let fixed = terms.add_scaled(amount, counter.head, -slope);
        if terms.age(fixed) >= self.found.age || terms.value(amount).is_some() {
            return;
        }
        let (counted, moved) = (terms.sub(counter.head, counter.entry), terms.sub(total.head, total.entry));
        let count = terms.scale(counted, step);
        // Twice the sum of an arithmetic series: the count times its first and last amounts.
        let ends = terms.add(counter.entry, counter.head);
        let ends = terms.plus(ends, -step);
        let twice_fixed = terms.scale(fixed, 2);
        let both = terms.add_scaled(twice_fixed, ends, slope);
        let (series, twice) = (terms.mul(count, both), terms.scale(moved, 2));
        self.add_equality(series, twice);
    }

    /// Each simple fact, on either side of each test.
    fn phases(&mut self, tests: &[(Term, bool)]) {
        const MAX_GUARDS: usize = 12;
        const MAX_GUARDED: usize = 360;
        let mut guards = IndexSet::new();
        let own = self.run.trace.conditions[self.found.conditions.start..].to_vec();
        let mut fixed = comparisons(&self.run.prover.terms, own, 40);
        fixed.retain(|&test| self.run.prover.terms.age(test) < self.found.age || self.speaks_of_head(test));
        for test in fixed.into_iter().take(MAX_GUARDS / 2) {
            guards.extend([test, self.run.prover.terms.not(test)]);
        }
        let mut conclusions = IndexSet::new();
        let terms = &mut self.run.prover.terms;
        for &(difference, _) in tests.iter().rev() {
            conclusions.extend([
                terms.at_most_zero(difference),
                terms.at_most(Term::ZERO, difference),
                terms.at_most(Term::ONE, difference),
            ]);
            let zero = terms.is_zero(difference);
            conclusions.insert(terms.not(zero));
        }
        for variable in &self.found.variables {
            conclusions.insert(terms.equal(variable.head, variable.entry));
        }
        conclusions.extend(self.formulas.keys().copied());
        let pairs = conclusions.iter().flat_map(|&conclusion| guards.iter().map(move |&guard| (guard, conclusion)));
        for (guard, conclusion) in pairs.take(MAX_GUARDED) {
            let guarded = self.run.prover.terms.implies(guard, conclusion);
            self.add(guarded, false);
        }
    }
}
