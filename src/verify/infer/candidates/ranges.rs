//! Candidates about the part of an array that a counter has passed, or has not reached yet.

use super::{Candidate, Depth, Generator};
use crate::logic::{Linear, Memo, Node, Path, Term};
use crate::verify::infer::{comparisons, subjects};
use crate::verify::symbolic::{Event, Kind, Meaning, Memory, Pointer, Probe, Scalar, Shape, State, Value, Variable};

const MAX_STORES: usize = 6;
const MAX_GROUPED: usize = 32;

/// A variable that moves by the same amount in every iteration.
#[derive(Clone, Copy)]
struct Counter {
    variable: Variable,
    step: i128,
}

impl Generator<'_, '_> {
    pub(super) fn over_ranges(&mut self, depth: Depth) {
        let Some(back) = self.found.back.clone() else { return };
        self.before_terminators(depth);
        let counter = |(index, &variable): (usize, &Variable)| {
            self.steps
                .constant(index)
                .filter(|&step| step != 0 && !variable.auxiliary)
                .map(|step| Counter { variable, step })
        };
        let counters: Vec<Counter> = self.found.variables.iter().enumerate().filter_map(counter).collect();
        let mut events = self.run.log.events(self.found.head.memory, back.memory);
        // An object that an iteration makes is another at the head, so no one formula speaks of it at both ends.
        events.retain(|event| match self.run.log.entry(event.0).event {
            Event::Store { to, .. } | Event::Fill { to, .. } | Event::Copy { to, .. } => {
                !matches!(self.run.objects.get(to.object).kind, Kind::Made { age, .. } if age > self.found.age)
            }
            _ => true,
        });
        let stores = events.iter().filter_map(|event| match self.run.log.entry(event.0).event {
            Event::Store { to, shape, value, .. } => Some((to, shape, value)),
            _ => None,
        });
        let stores: Vec<_> = stores
            .filter(|store| {
                self.run.prover.terms.age(store.0.object) < self.found.age
                    && self.run.prover.terms.age(store.0.offset) >= self.found.age
            })
            .take(MAX_GROUPED)
            .collect();
        let grouped = self.filled_in_groups(&counters, &back, &stores);
        for (to, shape, value) in
            stores.into_iter().filter(|it| !grouped.contains(&it.0) || depth == Depth::Thorough).take(MAX_STORES)
        {
            self.stored(&counters, &back, (to, shape, value), (depth, grouped.contains(&to)));
            self.behind_cursor(&counters, &back, (to, shape));
        }
        for &(memory, _) in events.iter().filter(|_| depth == Depth::Thorough) {
            if let Event::Copy { to, size, .. } | Event::Fill { to, size, .. } = self.run.log.entry(memory).event {
                self.once_filled(&back, to, size);
            }
        }
        if depth == Depth::Thorough {
            let guards: Vec<Term> = self.run.prover.facts.guards(self.found.head.path, back.path).collect();
            guards.into_iter().for_each(|guard| self.passed(&counters, guard));
        }
    }

    /// Where a byte is tested, the scan may not yet have passed the string's end.
    fn before_terminators(&mut self, depth: Depth) {
        let conditions = self.run.trace.conditions[self.found.conditions.clone()].to_vec();
        let mut at_entry: Memo = self.found.variables.iter().map(|variable| (variable.head, variable.entry)).collect();
        for test in comparisons(&self.run.prover.terms, conditions, 40) {
            let [(byte, _)] = self.run.prover.terms.linear(self.run.prover.terms.children(test)[0]).parts[..] else {
                continue;
            };
            // A test of some of a byte's bits is of binary data, which has no terminator.
            if matches!(*self.run.prover.terms.node(byte), Node::Quotient(read, _) | Node::Modulo(read, _) if self.run.prover.terms.range(read).magnitude() < 256)
            {
                continue;
            }
            let leaves = self.run.prover.terms.leaves(byte);
            let read = leaves.iter().copied().find(|&leaf| matches!(self.run.meaning(leaf), Some(Meaning::Content(_, shape) | Meaning::Later(_, shape, None)) if shape.same_place(Shape::BYTE)) && self.run.prover.terms.age(leaf) >= self.found.age);
            let Some(place) = read
                .map(|read| self.run.prover.terms.children(read))
                .filter(|place| self.run.prover.terms.age(place[0]) < self.found.age)
            else {
                continue;
            };
            let (Some(root), true) =
                (self.run.objects.find(place[0]).map(|object| object.pointer), self.speaks_of_head(place[1]))
            else {
                continue;
            };
            // An index that is tested against a limit seldom needs the string's end too.
            let terms = &self.run.prover.terms;
            let moving = self.found.variables.iter().filter(|variable| terms.mentions(place[1], variable.head));
            let is_limited =
                { moving }.any(|it| self.limits.iter().any(|&limit| terms.linear(limit).coefficient(it.head) > 0));
            let stops =
                self.found.back.iter().flat_map(|back| self.run.prover.facts.guards(self.found.head.path, back.path));
            let stops_at_zero = { stops }
                .any(|guard| terms.conjuncts(guard).iter().any(|&part| *terms.node(part) == Node::Not(test)))
                && matches!(*terms.node(test), Node::IsZero(tested) if tested == byte);
            if is_limited && !stops_at_zero && depth == Depth::Common {
                continue;
            }
            let bounded = self.run.objects.bounds_of(place[0], place[1]).unwrap_or(root);
            let first = self.run.prover.terms.substitute(place[1], &mut at_entry);
            let start = if bounded.low == root.low { root.offset } else { bounded.low };
            // A look ahead starts where the scan does.
            let bases = if self.run.prover.terms.gap(first, start).is_some_and(|gap| (0..8).contains(&gap)) {
                vec![start]
            } else {
                vec![first, start]
            };
            for base in bases {
                let length = self.run.string_length(
                    self.found.entry.path,
                    self.found.entry.memory,
                    Pointer { offset: base, ..bounded },
                );
                let end = self.run.prover.terms.add(base, length);
                let within = self.run.prover.terms.at_most(place[1], end);
                self.add(within, true);
            }
            if depth == Depth::Thorough {
                self.terminator_stays(root, place[1]);
            }
        }
    }

    /// A string that is edited in place keeps the terminator that it had on entry to the function.
    fn terminator_stays(&mut self, string: Pointer, offset: Term) {
        let (Some(back), Kind::Entry) = (&self.found.back, self.run.objects.get(string.object).kind) else { return };
        if self.run.objects.get(string.object).usage.touched.iter().all(|touch| !touch.1) {
            return;
        }
        let length = self.run.string_length(Path::ROOT, Memory::ENTRY, string);
        let end = string.moved(&mut self.run.prover.terms, length);
        let [entry, head, next] = [self.found.entry.memory, self.found.head.memory, back.memory].map(|memory| {
            let byte = self.run.read_in(Path::ROOT, memory, Probe::new(end, Shape::BYTE)).number();
            let terms = &mut self.run.prover.terms;
            let (zero, ends) = (terms.is_zero(byte), terms.less(end.offset, end.high));
            terms.implies(ends, zero)
        });
        self.complete.push(Candidate { entry, head, next, promising: false });
        let terms = &mut self.run.prover.terms;
        let (within, ends) = (terms.at_most(offset, end.offset), terms.less(end.offset, end.high));
        let within = terms.implies(ends, within);
        self.add(within, false);
    }

    /// The term in the iteration with this number, if only counters make it vary.
    fn in_iteration(&mut self, counters: &[Counter], term: Term, number: Term) -> Option<Term> {
        let terms = &mut self.run.prover.terms;
        let plain = terms.without_wraps(term);
        let leaves = terms.leaves(plain);
        leaves
            .iter()
            .all(|&leaf| {
                terms.symbol_age(leaf) < self.found.age || counters.iter().any(|counter| counter.variable.head == leaf)
            })
            .then_some(())?;
        let mut then: Memo = counters
            .iter()
            .map(|counter| (counter.variable.head, terms.add_scaled(counter.variable.entry, number, counter.step)))
            .collect();
        Some(terms.substitute(plain, &mut then))
    }

    /// How many iterations have ended: on entry, at the head and after one more.
    fn iterations(&mut self, counter: Counter) -> [Term; 3] {
        let (terms, Variable { head, entry, next, .. }) = (&mut self.run.prover.terms, counter.variable);
        [entry, head, next].map(|value| {
            let moved = terms.sub(value, entry);
            let moved = terms.scale(moved, counter.step.signum());
            terms.quotient(moved, counter.step.abs())
        })
    }

    /// Adds that `holds` is true of each iteration that has ended, or of each up to `last` that has not.
    fn for_iterations(
        &mut self,
        counter: Counter,
        states: [&State; 3],
        last: Option<Term>,
        holds: &dyn Fn(&mut Self, &State, Term) -> Option<Term>,
    ) {
        let counts = self.iterations(counter);
        let formulas = [0, 1, 2].map(|at| {
            let (number, before) = (self.run.prover.terms.bound_variable(), self.run.prover.terms.plus(counts[at], -1));
            let body = self.run_bound(number, |this| holds(this, states[at], number))?;
            let (low, high) = last.map_or((Term::ZERO, before), |last| (counts[at], last));
            Some(self.run.prover.terms.forall(number, low, high, body))
        });
        if let [Some(entry), Some(head), Some(next)] = formulas {
            self.complete.extend((head != Term::TRUE).then_some(Candidate { entry, head, next, promising: false }));
        }
    }

    fn run_bound<T>(&mut self, variable: Term, work: impl FnOnce(&mut Self) -> T) -> T {
        self.run.binders.push(variable);
        let result = work(self);
        self.run.binders.pop();
        result
    }

    /// Every element so far passed a test that the loop goes on after.
    fn passed(&mut self, counters: &[Counter], guard: Term) {
        let leaves = self.run.prover.terms.leaves(guard);
        let reads = leaves.iter().any(|&leaf| {
            matches!(self.run.prover.terms.node(leaf), Node::Apply(_, arguments) if !arguments.is_empty())
                && self.run.prover.terms.age(leaf) >= self.found.age
        });
        if let Some(&counter) = counters.iter().find(|counter| reads && leaves.contains(&counter.variable.head)) {
            let head = self.found.head.clone();
            self.for_iterations(counter, [&head; 3], None, &|this, _, number| {
                this.in_iteration(counters, guard, number)
            });
        }
    }

    /// Stores such as `a[2 * i]` and `a[2 * i + 1]` together leave no gap. Gives those that it covers.
    fn filled_in_groups(
        &mut self,
        counters: &[Counter],
        back: &State,
        stores: &[(Pointer, Shape, Value)],
    ) -> Vec<Pointer> {
        let mut covered = Vec::new();
        for &(to, shape, _) in stores {
            let terms = &mut self.run.prover.terms;
            let (offset, size) = (terms.without_wraps(to.offset), shape.size());
            let Some(&counter) = counters.iter().find(|it| terms.linear(offset).coefficient(it.variable.head) != 0)
            else {
                continue;
            };
            let stride = terms.linear(offset).coefficient(counter.variable.head) * counter.step;
            let mut at = |distance: i128| {
                let is_there = |store: &&(Pointer, Shape, Value)| {
                    let own = terms.without_wraps(store.0.offset);
                    (store.0.object, store.1) == (to.object, shape) && terms.gap(own, offset) == Some(distance)
                };
                stores.iter().find(is_there).map(|store| store.0)
            };
            let count = stride / size;
            let is_whole = stride % size == 0 && (2..=MAX_GROUPED as i128).contains(&count);
            let group: Option<Vec<Pointer>> =
                is_whole.then(|| (0..count).map(|index| at(index * size)).collect()).flatten();
            let start = self.in_iteration(counters, offset, Term::ZERO);
            let (Some(group), Some(start)) = (group, start) else { continue };
            if !self.tracks_definedness(to) || self.run.prover.terms.age(to.high) >= self.found.age {
                continue;
            }
            let (counts, memories) =
                (self.iterations(counter), [self.found.entry.memory, self.found.head.memory, back.memory]);
            let [entry, head, next] = [0, 1, 2].map(|at| {
                let filled = self.run.prover.terms.scale(counts[at], count);
                let last = self.run.prover.terms.plus(filled, -1);
                self.run.for_all(Term::ZERO, last, |run, index| {
                    let place = Pointer { offset: run.prover.terms.add_scaled(start, index, size), ..to };
                    let set =
                        run.read_in(Path::ROOT, memories[at], Probe { definedness: true, ..Probe::new(place, shape) });
                    run.unaided(set.number())
                })
            });
            self.complete.push(Candidate { entry, head, next, promising: false });
            covered.extend(group);
        }
        covered
    }

    /// A local buffer that the first iteration fills is initialised in all the others.
    fn once_filled(&mut self, back: &State, to: Pointer, size: Term) {
        let terms = &mut self.run.prover.terms;
        let is_fixed = [to.object, to.offset, size].iter().all(|&part| terms.age(part) < self.found.age);
        if !is_fixed || !matches!(self.run.objects.get(to.object).kind, Kind::Made { .. }) {
            return;
        }
        let (last, first) = (terms.plus(size, -1), terms.nonzero(self.found.first));
        let [head, next] = [self.found.head.memory, back.memory].map(|memory| {
            self.run.for_all(Term::ZERO, last, |run, index| {
                let probe = Probe::new(to.moved(&mut run.prover.terms, index), Shape::BYTE);
                let set = run.read_in(Path::ROOT, memory, Probe { definedness: true, ..probe }).number();
                run.relying_on_callers(Path::ROOT, set)
            })
        });
        let head = self.run.prover.terms.or(first, head);
        self.complete.push(Candidate { entry: Term::TRUE, head, next, promising: false });
    }

    /// What holds of all that lies behind a cursor which moves only in some iterations, as in a
    /// stack or a filter's output: it is initialised, and passes the tests that are made of elements.
    fn behind_cursor(&mut self, counters: &[Counter], back: &State, (to, shape): (Pointer, Shape)) {
        let terms = &mut self.run.prover.terms;
        let offset = terms.without_wraps(to.offset);
        let moving = self.found.variables.iter().filter(|variable| terms.mentions(offset, variable.head));
        let &[variable] = &moving.copied().collect::<Vec<_>>()[..] else { return };
        if variable.auxiliary || terms.age(to.high) >= self.found.age || shape.scalar == Scalar::Pointer {
            return;
        }
        let falls = self.steps.change_of(&Linear::atom(variable.head)).is_some_and(|(_, most)| most <= 0);
        let steady = counters.iter().find(|counter| counter.variable.head == variable.head);
        let cursor = steady.copied().unwrap_or(Counter { variable, step: if falls { -1 } else { 1 } });
        let (entry, head) = (self.found.entry.clone(), self.found.head.clone());
        let read = |this: &mut Self, state: &State, number: Term, definedness: bool| {
            let at = Pointer { offset: this.in_iteration(&[cursor], offset, number)?, ..to };
            Some(this.run.read_in(Path::ROOT, state.memory, Probe { definedness, ..Probe::new(at, shape) }).number())
        };
        if steady.is_none() && self.tracks_definedness(to) {
            self.for_iterations(cursor, [&entry, &head, back], None, &|this, state, number| {
                let set = read(this, state, number, true)?;
                Some(this.run.unaided(set))
            });
        }
        for (test, element) in self.element_checks(to.object, shape) {
            self.for_iterations(cursor, [&entry, &head, back], None, &|this, state, number| {
                let held = read(this, state, number, false)?;
                Some(this.run.prover.terms.replace(test, element, held))
            });
        }
    }

    fn tracks_definedness(&self, to: Pointer) -> bool {
        !matches!(self.run.objects.get(to.object).kind, Kind::Global(_))
            && self.run.context.settings.checks.contains(crate::checks::Check::Uninit)
    }

    /// The goals about one element that the loop may have stored, each with that element.
    fn element_checks(&mut self, object: Term, shape: Shape) -> Vec<(Term, Term)> {
        let (run, mut found) = (&mut *self.run, Vec::new());
        let (terms, facts) = (&mut run.prover.terms, &run.prover.facts);
        let mut parts = Vec::new();
        for goal in run.trace.goals.iter().filter(|goal| goal.path > self.found.head.path) {
            parts.extend(terms.conjuncts(goal.formula));
            // An assertion with `||` in it fails at the end of a branch.
            if goal.formula == Term::FALSE {
                let tests: Vec<Term> = facts.guards(Path::ROOT, goal.path).collect();
                let about = tests.first().map(|&last| subjects(terms, last));
                let own: Vec<Term> = tests.into_iter().filter(|&test| Some(subjects(terms, test)) == about).collect();
                let failing = terms.all(own);
                parts.push(terms.not(failing));
            }
        }
        let (run, terms) = (&*run, &run.prover.terms);
        for part in parts.into_iter().filter(|&part| terms.age(part) >= self.found.age && terms.size(part) < 200) {
            let mut moving = subjects(terms, part);
            moving.retain(|&subject| terms.age(subject) >= self.found.age);
            if let [element] = moving[..]
                && matches!(run.meaning(element), Some(Meaning::Later(_, own, None)) if own == shape)
                && terms.children(element)[0] == object
                && !found.contains(&(part, element))
            {
                found.push((part, element));
            }
        }
        found.truncate(MAX_STORES);
        found
    }

    fn stored(
        &mut self,
        counters: &[Counter],
        back: &State,
        (to, shape, value): (Pointer, Shape, Value),
        (depth, is_grouped): (Depth, bool),
    ) {
        let Some(&counter) =
            counters.iter().find(|counter| self.run.prover.terms.mentions(to.offset, counter.variable.head))
        else {
            return;
        };
        if self.run.prover.terms.age(to.high) >= self.found.age {
            return;
        }
        let (entry, head) = (self.found.entry.clone(), self.found.head.clone());
        let states = [&entry, &head, back];
        let read = |this: &mut Self, state: &State, number: Term, definedness: bool| {
            let at = Pointer { offset: this.in_iteration(counters, to.offset, number)?, ..to };
            match this.run.read_in(Path::ROOT, state.memory, Probe { definedness, ..Probe::new(at, shape) }) {
                Value::Number(term) => Some(term),
                Value::Pointer(_) => None,
            }
        };
        if !is_grouped && self.tracks_definedness(to) {
            self.for_iterations(counter, states, None, &|this, state, number| {
                let set = read(this, state, number, true)?;
                Some(this.run.unaided(set))
            });
        }
        let (Value::Number(value), Depth::Thorough) = (value, depth) else { return };
        // The value may be read from elements that no iteration has written yet.
        let mut unchanged = Memo::default();
        for &leaf in self.run.prover.terms.leaves(value).iter() {
            if let Some(Meaning::Later(memory, own, None)) =
                self.run.meaning(leaf).filter(|_| self.run.prover.terms.symbol_age(leaf) >= self.found.age)
            {
                let place = self.run.prover.terms.children(leaf);
                let Some(object) =
                    self.run.objects.find(place[0]).filter(|_| memory <= head.memory && own.scalar != Scalar::Pointer)
                else {
                    continue;
                };
                let probe = Probe::new(Pointer { offset: place[1], ..object.pointer }, own);
                unchanged.insert(leaf, self.run.read(&entry, probe).number());
            }
        }
        let value = self.run.prover.terms.substitute(value, &mut unchanged);
        self.for_iterations(counter, states, None, &|this, state, number| {
            let (held, given) = (read(this, state, number, false)?, this.in_iteration(counters, value, number)?);
            Some(this.run.prover.terms.equal(held, given))
        });
        let most = self.run.prover.terms.int(self.run.max_size());
        self.for_iterations(counter, states, Some(most), &|this, state, number| {
            let (held, before) = (read(this, state, number, false)?, read(this, &entry, number, false)?);
            Some(this.run.prover.terms.equal(held, before))
        });
    }
}
