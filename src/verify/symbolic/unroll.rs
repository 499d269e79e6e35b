//! Loops taken one iteration at a time.

use super::{Event, Executor, Goal, Probe, State, Value};
use crate::ir::{FunctionId, Loop, LoopId, RegId, SiteRef, SnapshotId};
use crate::logic::Term;

/// The most iterations, and statements, of a loop that is unrolled in place of being cut.
const CONSTANT_ITERATIONS: u32 = 300;
const CONSTANT_STATEMENTS: u64 = 6000;
/// Only so many iterations are compared with each other in the search for a cycle.
const COMPARED: usize = 6;

impl Executor<'_> {
    pub(super) fn run_loop(&mut self, id: LoopId, mut state: State) {
        let found = &self.body().loops[id.index()];
        if self.check_keeps(found, &mut state, "it does not hold on entry to the loop").is_err() {
            return;
        }
        if let Some(depth) = self.mode.depth {
            self.unroll(found, state, depth);
        } else if !(self.mode.unroll_constant_loops && self.unroll_wholly(found, state.clone())) {
            self.cut(id, state);
        }
    }

    /// An iteration that was sure to come back does not count towards the depth.
    fn unroll(&mut self, found: &Loop, mut state: State, depth: u32) {
        let (mut counted, mut sure, mut measure, mut heads) = (0, 0, None, Vec::new());
        let termination = found.termination.and_then(|site| self.blame(site));
        while !self.abandoned {
            if let Some(site) = termination.filter(|_| heads.len() < COMPARED) {
                heads.iter().for_each(|earlier| self.note_repetition(site, &found.carried, earlier, &state));
                heads.push(state.clone());
            }
            if counted > depth || sure > 32 * depth {
                self.trace.cutoffs.push(state.path);
                return;
            }
            let attempt = self.attempt();
            let iteration = self.iterate(found, state, measure.as_deref());
            if self.keep(attempt) {
                counted += 1
            } else {
                sure += 1
            }
            let Some(back) = iteration.back else { return };
            (state, measure) = (back, iteration.measure);
        }
    }

    /// Says whether the loop plainly ended within the limits; if not, it is left untouched.
    fn unroll_wholly(&mut self, found: &Loop, mut state: State) -> bool {
        const UNSURE_ITERATIONS: u32 = 16;
        let (whole, start) = (self.attempt(), self.statements);
        let (mut measure, mut unsure) = (None, 0);
        for _ in 0..CONSTANT_ITERATIONS {
            let attempt = self.attempt();
            let iteration = self.iterate(found, state, measure.as_deref());
            unsure += u32::from(self.keep(attempt));
            let Some(back) = iteration.back else {
                self.keep(whole);
                return true;
            };
            if unsure > UNSURE_ITERATIONS || self.statements - start > CONSTANT_STATEMENTS {
                break;
            }
            (state, measure) = (back, iteration.measure);
        }
        self.take_back(whole);
        false
    }

    fn same_value(&mut self, a: Value, b: Value) -> Term {
        let terms = &mut self.prover.terms;
        match (a, b) {
            (Value::Number(a), Value::Number(b)) => terms.equal(a, b),
            _ => {
                let (a, b) = (a.pointer(), b.pointer());
                let (object, offset) = (terms.equal(a.object, b.object), terms.equal(a.offset, b.offset));
                terms.and(object, offset)
            }
        }
    }

    /// Only a hint: the interpreter decides whether a run repeats itself.
    fn note_repetition(&mut self, site: SiteRef, registers: &[RegId], earlier: &State, later: &State) {
        let mut same = Vec::new();
        for &register in registers {
            if let (Some(a), Some(b)) = (earlier.register(register), later.register(register)) {
                same.push(self.same_value(a.value, b.value));
            }
        }
        for (memory, _) in self.log.events(earlier.memory, later.memory).into_iter().take(32) {
            if let Event::Store { to, shape, .. } = self.log.entry(memory).event {
                let [a, b] = [earlier.memory, later.memory]
                    .map(|memory| self.read_in(later.path, memory, Probe::new(to, shape)));
                same.push(self.same_value(a, b));
            }
        }
        let same = self.prover.terms.all(same);
        if same != Term::FALSE {
            let formula = self.prover.terms.not(same);
            self.trace.repetitions.push(Goal { site, path: later.path, formula, origin: None, note: None });
        }
    }

    pub(super) fn note_repeated_call(&mut self, entry: &State, site: SiteRef, callee: FunctionId, arguments: &[Value]) {
        let registers: Vec<RegId> = (0..arguments.len() as u32).map(RegId).collect();
        let active = self.stack[1..].iter().filter(|active| active.function == callee);
        let earlier: Vec<State> = active.map(|active| active.snapshots[&SnapshotId::ENTRY].clone()).collect();
        if earlier.len() < COMPARED {
            earlier.iter().for_each(|earlier| self.note_repetition(site, &registers, earlier, entry));
        }
    }
}
