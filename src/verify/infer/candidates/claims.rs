//! Candidates drawn from what the user claims: the postcondition as it reads part of the way through the loop, the
//! invariants of other loops, and that elements outside what has been written are as they were.

use super::{Candidate, Generator};
use crate::ir::{Binary, BoundId, Expr, Fold, FoldOp, RegId};
use crate::logic::{Path, Term};
use crate::verify::symbolic::{Event, Pointer, Probe, Scalar, Shape, State, Value};

const MAX_CANDIDATES: usize = 48;
/// Stands for a counter in a claim's range.
const COUNTER: BoundId = BoundId(u32::MAX);

/// A value on entry to the loop, at its head and after an iteration.
type Course = [Term; 3];

/// What to read differently in a claim.
#[derive(Clone, Copy, Default)]
struct Reading {
    result: Option<Course>,
    parameter: Option<(RegId, Course)>,
    counter: Option<Course>,
}

fn conjuncts<'e>(expr: &'e Expr, found: &mut Vec<&'e Expr>) {
    match expr {
        Expr::Binary(Binary::And, a, b) => [a, b].into_iter().for_each(|part| conjuncts(part, found)),
        _ => found.push(expr),
    }
}

fn mentions(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= test(part));
    found
}

impl Generator<'_, '_> {
    pub(super) fn claimed(&mut self, tests: &[(Term, bool)]) {
        let function = self.run.program.function(self.run.function);
        let loops = function.body.iter().flat_map(|body| &body.loops);
        let keeps: Vec<_> =
            (0..).zip(loops).filter(|it| it.0 != self.found.id.0).flat_map(|it| &it.1.clauses.keeps).collect();
        let has_claims = !function.contract.post.is_empty()
            || function.sites.iter().any(|site| site.written && site.check == crate::checks::Check::Invariant);
        let Some(states) = (self.found.function == self.run.function && has_claims).then(|| self.states()).flatten()
        else {
            return;
        };
        self.untouched(&states);
        let limit = self.complete.len() + MAX_CANDIDATES;
        let (results, limits) = (self.results(tests), self.limits(tests));
        for (course, &(register, _)) in
            self.courses().collect::<Vec<_>>().into_iter().flat_map(|it| limits.iter().map(move |limit| (it, limit)))
        {
            let limit = self.run.entry.register(register).map_or(Term::ZERO, |slot| slot.value.number());
            let below = self.run.prover.terms.less(course[1], limit);
            self.add(below, false);
        }
        let mut parts = Vec::new();
        function.contract.post.iter().for_each(|claim| conjuncts(&claim.condition, &mut parts));
        for part in parts {
            let has_result = mentions(part, |it| *it == Expr::Result);
            for result in if has_result { results.iter().copied().map(Some).collect() } else { vec![None] } {
                if self.complete.len() < limit {
                    self.partway(&states, part, Reading { result, ..Reading::default() }, &limits);
                }
            }
        }
        let mut parts = Vec::new();
        keeps.iter().for_each(|claim| conjuncts(&claim.condition, &mut parts));
        for part in parts.into_iter().take(MAX_CANDIDATES / 2) {
            if !mentions(part, |it| matches!(*it, Expr::Reg(register) if states[1].register(register).is_none())) {
                self.add_claim(&states, part, Reading::default());
            }
        }
    }

    /// They differ only in memory and in what the loop carries, and know only the written precondition.
    fn states(&mut self) -> Option<[State; 3]> {
        let declared = self.run.prover.terms.all(self.run.declared.clone());
        let path = self.run.prover.assume(Path::ROOT, declared);
        let body = self.run.program.function(self.run.function).body.as_ref()?;
        Some([&self.found.entry, &self.found.head, self.found.back.as_ref()?].map(|source| {
            let mut state = self.found.head.clone();
            for &register in &body.loops[self.found.id.index()].carried {
                source.register(register).into_iter().for_each(|slot| state.put(register, slot));
            }
            (state.path, state.memory) = (path, source.memory);
            state
        }))
    }

    fn courses(&self) -> impl Iterator<Item = Course> {
        self.found.variables.iter().filter(|it| !it.auxiliary).map(|it| [it.entry, it.head, it.next])
    }

    /// What the result may be made of: a variable that is returned, or one that closes in on it.
    fn results(&mut self, tests: &[(Term, bool)]) -> Vec<Course> {
        let Some(Value::Number(returned)) = self.run.exit.as_ref().and_then(|exit| exit.result) else {
            return Vec::new();
        };
        if self.run.prover.terms.age(returned) < self.found.age {
            return vec![[returned; 3]];
        }
        let courses: Vec<Course> = self.courses().collect();
        let terms = &mut self.run.prover.terms;
        let mut results: Vec<Course> = courses.iter().copied().filter(|it| terms.mentions(returned, it[1])).collect();
        if results.is_empty() {
            return courses.into_iter().take(3).collect();
        }
        for (own, other) in results.clone().into_iter().flat_map(|own| courses.iter().map(move |&other| (own, other))) {
            let are_compared = |test: &(Term, bool)| {
                let linear = terms.linear(test.0);
                linear.parts.len() == 2 && linear.coefficient(own[1]) * linear.coefficient(other[1]) == -1
            };
            if tests.iter().any(are_compared) && !results.contains(&other) {
                results.extend([other, other.map(|value| terms.plus(value, -1))]);
            }
        }
        results
    }

    /// Each parameter that the loop compares with a variable, and that variable.
    fn limits(&mut self, tests: &[(Term, bool)]) -> Vec<(RegId, Course)> {
        let (terms, mut limits) = (&self.run.prover.terms, Vec::new());
        for register in (0..self.run.program.function(self.run.function).parameters.len() as u32).map(RegId) {
            let Some(Value::Number(limit)) = self.run.entry.register(register).map(|slot| slot.value) else { continue };
            let stops = |course: &Course| {
                let is_compared = |test: &(Term, bool)| {
                    let linear = terms.linear(test.0);
                    linear.coefficient(limit) * linear.coefficient(course[1]) == -1
                };
                tests.iter().any(|test| test.1 && is_compared(test))
            };
            limits.extend(self.courses().filter(stops).map(|course| (register, course)));
        }
        limits
    }

    /// The claim as it is, with a counter for its limit, and with its range cut at a counter.
    fn partway(&mut self, states: &[State; 3], claim: &Expr, reading: Reading, limits: &[(RegId, Course)]) {
        self.add_claim(states, claim, reading);
        for &(register, course) in limits {
            if mentions(claim, |it| *it == Expr::Reg(register)) {
                self.add_claim(states, claim, Reading { parameter: Some((register, course)), ..reading });
            }
        }
        let Expr::Fold(fold) = claim else { return };
        let has_limit = |expr: &Expr| mentions(expr, |it| limits.iter().any(|limit| *it == Expr::Reg(limit.0)));
        let is_covered = has_limit(&fold.high) && !has_limit(&fold.body);
        for (index, variable) in self.found.variables.clone().into_iter().enumerate().filter(|_| fold.op == FoldOp::All)
        {
            let Some(step @ (1 | -1)) = self.steps.constant(index).filter(|_| !variable.auxiliary) else { continue };
            let near = |distance: i32| Expr::binary(Binary::Add, Expr::Bound(COUNTER), Expr::int(distance));
            let whole = Fold::clone(fold);
            let parts = match step {
                1 => vec![Fold { high: near(-1), ..whole }],
                _ => vec![Fold { low: near(0), ..whole.clone() }, Fold { low: near(1), ..whole }],
            };
            let counter = Some([variable.entry, variable.head, variable.next]);
            for part in parts.into_iter().filter(|_| step < 0 || !is_covered) {
                self.add_claim(states, &Expr::Fold(Box::new(part)), Reading { counter, ..reading });
            }
        }
    }

    fn add_claim(&mut self, states: &[State; 3], claim: &Expr, reading: Reading) {
        let formula = |this: &mut Self, at: usize| {
            let mut start = this.run.entry.clone();
            reading
                .parameter
                .into_iter()
                .for_each(|(register, course)| start.assign(register, Value::Number(course[at])));
            let [result, counter] = [reading.result, reading.counter].map(|course| Some(Value::Number(course?[at])));
            this.run.gist(&states[at], claim, start, result, counter.map(|value| (COUNTER, value)))
        };
        let head = formula(self, 1);
        if self.run.prover.terms.age(head) >= self.found.age && self.complete.iter().all(|known| known.head != head) {
            let (entry, next) = (formula(self, 0), formula(self, 2));
            self.complete.push(Candidate { entry, head, next, promising: false });
        }
    }

    /// Each array that the loop writes is unchanged outside the function's `writes`, and outside what counters have passed.
    fn untouched(&mut self, states: &[State; 3]) {
        let (mut written, mut passed) = (Vec::new(), Some(Vec::new()));
        for (memory, _) in self.run.log.events(states[1].memory, states[2].memory) {
            let (to, shape) = match self.run.log.entry(memory).event {
                Event::Store { to, shape, .. } => (to, Some(shape)),
                Event::Fill { to, .. } | Event::Copy { to, .. } | Event::Scramble { to, .. } => (to, None),
                _ => continue,
            };
            let (terms, object) = (&self.run.prover.terms, self.run.objects.get(to.object));
            let is_cell = shape.is_some() && terms.age(to.offset) < self.found.age;
            if terms.age(to.object) >= self.found.age || terms.age(to.high) >= self.found.age || is_cell {
                continue;
            }
            let element =
                object.element.filter(|&ty| matches!(self.run.program.ty(ty).kind, crate::ir::TypeKind::Int(_)));
            let read = shape.or(element.map(|ty| Shape::of(self.run.program, ty, None)));
            let array = read.filter(|it| it.scalar != Scalar::Pointer).map(|it| (Pointer { offset: to.low, ..to }, it));
            written.extend(array.filter(|array| !written.contains(array)));
            let stretch = shape.and_then(|shape| self.stretch_passed(to, shape));
            passed = passed.zip(stretch).map(|(all, stretch)| [all, vec![stretch]].concat());
        }
        let entry = self.run.entry.clone();
        let allowed = self.run.program.function(self.run.function).contract.writes.as_ref().map(|spans| {
            let stretch = |span| {
                let (start, size) = self.run.span(&entry, span);
                (start.object, [start.offset; 3], [self.run.prover.terms.add(start.offset, size); 3])
            };
            spans.iter().map(stretch).collect()
        });
        for stretches in [passed, allowed].into_iter().flatten() {
            for &(array, shape) in written.iter().take(4) {
                let [entry, head, next] =
                    [0, 1, 2].map(|at| self.unchanged_outside(states, at, (array, shape), &stretches));
                self.complete.push(Candidate { entry, head, next, promising: false });
            }
        }
    }

    /// The object and the bytes that a store has covered, if it moves on by a fixed step.
    fn stretch_passed(&mut self, to: Pointer, shape: Shape) -> Option<(Term, Course, Course)> {
        let terms = &mut self.run.prover.terms;
        let offset = terms.without_wraps(to.offset);
        let (linear, variables) = (terms.linear(offset), &self.found.variables);
        let is_known = |atom: Term| terms.age(atom) < self.found.age || variables.iter().any(|it| it.head == atom);
        linear.parts.iter().all(|part| is_known(part.0)).then_some(())?;
        let (least, most) = self.steps.change_of(&linear)?;
        let course = [0, 1, 2].map(|at| {
            let mut memo = variables.iter().map(|it| (it.head, [it.entry, it.head, it.next][at])).collect();
            terms.substitute(offset, &mut memo)
        });
        if least >= 0 {
            return Some((to.object, [course[0]; 3], course));
        }
        let after = course.map(|offset| terms.plus(offset, shape.size()));
        (most <= 0).then_some((to.object, after, [after[0]; 3]))
    }

    /// Where another pointer may lead into the object it speaks of every byte offset, as that need not be aligned.
    fn unchanged_outside(
        &mut self,
        states: &[State; 3],
        at: usize,
        (array, shape): (Pointer, Shape),
        stretches: &[(Term, Course, Course)],
    ) -> Term {
        let own = self.run.objects.get(array.object);
        let is_shared = self.run.objects.iter().any(|it| it.pointer.object != array.object && it.zone.meets(own.zone));
        let start = if own.pointer.low == array.low { own.pointer.offset } else { array.low };
        let (terms, stride) = (&mut self.run.prover.terms, if is_shared { 1 } else { shape.size() });
        let [first, limit] = [array.low, array.high].map(|end| {
            let distance = terms.sub(end, start);
            terms.quotient(distance, stride)
        });
        let (first, last) = (terms.plus(first, if is_shared { 1 - shape.size() } else { 0 }), terms.plus(limit, -1));
        self.run.for_all(first, last, |run, index| {
            let offset = run.prover.terms.add_scaled(start, index, stride);
            let probe = Probe::new(Pointer { offset, ..array }, shape);
            let [now, before] = [at, 0].map(|at| run.read_in(Path::ROOT, states[at].memory, probe).number());
            let terms = &mut run.prover.terms;
            let (end, mut ways) = (terms.plus(offset, shape.size()), vec![terms.equal(now, before)]);
            for &(object, start, limit) in stretches {
                let meets = [
                    terms.equal(object, array.object),
                    terms.less(start[at], end),
                    terms.less(offset, limit[at]),
                    terms.less(start[at], limit[at]),
                ];
                ways.push(terms.all(meets));
            }
            terms.any(ways)
        })
    }
}
