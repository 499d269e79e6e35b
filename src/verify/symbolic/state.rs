//! The state at one place of a run, and the joining of states.

use super::{Executor, Memory, Pointer, Value};
use crate::ir::{LocalId, RegId};
use crate::logic::{Path, Term};
use std::rc::Rc;

const CHUNK: usize = 16;

/// A vector whose copies share what neither has changed, so that a branch costs little.
#[derive(Clone, Debug, Default)]
struct Slots(Vec<Rc<[Option<Slot>; CHUNK]>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub value: Value,
    pub set: Term,
}

impl Slots {
    fn get(&self, index: usize) -> Option<Slot> {
        self.0.get(index / CHUNK).and_then(|chunk| chunk[index % CHUNK])
    }

    fn set(&mut self, index: usize, slot: Option<Slot>) {
        if self.0.len() <= index / CHUNK {
            self.0.resize(index / CHUNK + 1, Rc::new([None; CHUNK]));
        }
        Rc::make_mut(&mut self.0[index / CHUNK])[index % CHUNK] = slot;
    }

    /// The places where the two differ.
    fn differences(&self, other: &Slots) -> Vec<usize> {
        let shared = |chunk| self.0.get(chunk).zip(other.0.get(chunk)).is_some_and(|(a, b)| Rc::ptr_eq(a, b));
        let chunks = (0..self.0.len().max(other.0.len())).filter(|&chunk| !shared(chunk));
        chunks
            .flat_map(|chunk| chunk * CHUNK..(chunk + 1) * CHUNK)
            .filter(|&at| self.get(at) != other.get(at))
            .collect()
    }
}

#[derive(Clone, Debug)]
pub struct State {
    pub path: Path,
    pub memory: Memory,
    /// What is being returned.
    pub result: Option<Value>,
    registers: Slots,
    locals: Slots,
}

impl State {
    /// The state in which a call starts.
    pub fn entering(path: Path, memory: Memory, arguments: &[Value]) -> State {
        let mut state = State { path, memory, result: None, registers: Slots::default(), locals: Slots::default() };
        (0..).zip(arguments).for_each(|(index, &value)| state.assign(RegId(index), value));
        state
    }

    pub fn register(&self, register: RegId) -> Option<Slot> {
        self.registers.get(register.index())
    }

    pub fn put(&mut self, register: RegId, slot: Slot) {
        self.registers.set(register.index(), Some(slot));
    }

    pub fn assign(&mut self, register: RegId, value: Value) {
        self.put(register, Slot { value, set: Term::TRUE });
    }

    pub fn local(&self, local: LocalId) -> Option<Pointer> {
        self.locals.get(local.index()).map(|slot| slot.value.pointer())
    }

    pub fn set_local(&mut self, local: LocalId, object: Option<Pointer>) {
        self.locals.set(local.index(), object.map(|pointer| Slot { value: Value::Pointer(pointer), set: Term::TRUE }));
    }

    /// The same place and memory, without the activation's variables.
    pub fn leaving(&self, result: Option<Value>) -> State {
        State { result, ..State::entering(self.path, self.memory, &[]) }
    }
}

impl Executor<'_> {
    /// Joins the states that parted last first, so that the conditions of a diamond cancel.
    pub(super) fn join_all(&mut self, mut states: Vec<State>) -> Option<State> {
        states.sort_by_key(|state| state.path);
        let mut waiting: Vec<(State, u32)> = Vec::new();
        let mut states = states.into_iter();
        let mut current = states.next()?;
        loop {
            let next = states.next();
            let shared =
                |facts: &crate::logic::Facts, next: &State| facts.depth(facts.common_ancestor(current.path, next.path));
            let closeness = next.as_ref().map_or(0, |next| shared(&self.prover.facts, next));
            while let Some((earlier, _)) = waiting.pop_if(|entry| entry.1 >= closeness) {
                current = self.join(earlier, current);
            }
            let Some(next) = next else { return Some(current) };
            waiting.push((std::mem::replace(&mut current, next), closeness));
        }
    }

    fn join(&mut self, mut a: State, b: State) -> State {
        let terms = &mut self.prover.terms;
        let (path, selector) = self.prover.facts.join(terms, a.path, b.path);
        for (own, other) in [(&mut a.registers, &b.registers), (&mut a.locals, &b.locals)] {
            for at in own.differences(other) {
                let (first, second) = (own.get(at), other.get(at));
                let set = |slot: Option<Slot>| slot.map_or(Term::FALSE, |slot| slot.set);
                let value = match (first, second) {
                    (Some(first), Some(second)) => Value::select(terms, selector, first.value, second.value),
                    (Some(only), None) | (None, Some(only)) => only.value,
                    (None, None) => continue,
                };
                own.set(at, Some(Slot { value, set: terms.choose(selector, set(first), set(second)) }));
            }
        }
        a.result = match (a.result, b.result) {
            (Some(first), Some(second)) => Some(Value::select(terms, selector, first, second)),
            (first, second) => first.or(second),
        };
        a.memory = self.log.join(selector, a.memory, b.memory);
        a.path = path;
        a
    }
}
