//! What lies outside the program: choices, hardware, and functions with no body.

use super::eval::Extent;
use super::machine::Machine;
use super::memory::global_pointer;
use super::object::Byte;
use super::scalars::Shape;
use super::value::{Base, Pointer, Value};
use super::{Flow, Outcome};
use crate::ir::{Call, Int, IntType, Parameter, Provenance, RegId, Span, TypeKind};
use crate::witness::{Inputs, Point};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::collections::BTreeMap;

const MAX_FLIPS: usize = 256;

pub struct Choices<'a> {
    recorded: &'a BTreeMap<Point, Vec<Int>>,
    pub taken: BTreeMap<Point, usize>,
    pub used: bool,
    /// The choices between two values, which do not count as `used`, since both can be tried.
    pub flips: Vec<(Point, Int)>,
    /// What functions with no body have been given, and whether they may write it.
    kept: IndexSet<(Pointer, bool), FxBuildHasher>,
    pub activity: Activity,
    /// Whether volatile reads give unknown values, to show that a cycle does not wait on them.
    pub blind: bool,
}

/// Counts by which to tell what the environment has done between two moments.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    /// Choices that were not the last of their list.
    pub advances: u64,
    pub volatile_reads: u64,
}

impl<'a> Choices<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        let activity = Activity::default();
        let kept = IndexSet::default();
        Choices {
            recorded: &inputs.choices,
            taken: BTreeMap::new(),
            used: false,
            flips: Vec::new(),
            kept,
            activity,
            blind: false,
        }
    }

    /// Moves on in the point's list, for a value that may never be read.
    pub fn next(&mut self, point: Point) -> Int {
        let taken = self.taken.entry(point).or_default();
        *taken += 1;
        let list = self.recorded.get(&point).map_or(&[][..], Vec::as_slice);
        self.activity.advances += u64::from(*taken < list.len());
        list.get(*taken - 1).or(list.last()).copied().unwrap_or(Int::ZERO)
    }

    pub fn take(&mut self, point: Point, shape: Shape) -> Value {
        let choice = self.next(point);
        match shape {
            Shape::Int(IntType { bits: 1, signed: false }, _) if self.flips.len() < MAX_FLIPS => {
                self.flips.push((point, choice))
            }
            _ => self.used = true,
        }
        shape.chosen(choice)
    }

    /// Whether a volatile read gives a value.
    fn observe(&mut self) -> bool {
        self.activity.volatile_reads += u64::from(!self.blind);
        !self.blind
    }
}

impl<'a> Machine<'a> {
    pub fn read_hardware(&mut self, shape: Shape) -> Value {
        if self.choices.observe() { self.choices.take(self.frame.point(), shape) } else { Value::Unknown }
    }

    /// Memory that an interrupt shares is read as on a run with no interrupt.
    pub fn read_volatile(&mut self, pointer: Pointer, shape: Shape) -> Value {
        let global = self.memory.global_at(pointer);
        let is_hardware = pointer.base == Base::Hardware
            || global.is_some_and(|g| g.initialiser.is_none() || g.placed || !(g.stored_to || g.address_escapes))
            || self.memory.is_input(pointer) && self.choices.recorded.contains_key(&self.frame.point());
        if is_hardware {
            return self.read_hardware(shape);
        }
        self.choices.used = true;
        self.choices.observe().then(|| self.memory.load(pointer, shape)).flatten().into()
    }

    /// What `returns` makes of the current activation's result.
    pub fn promised_result(&mut self) -> Option<Value> {
        let terms = self.frame.function.contract.post.iter().filter_map(|claim| claim.condition.defining_term());
        terms.map(|term| self.eval(term)).find(|value| *value != Value::Unknown)
    }

    /// Does what the contract of the current activation allows. `point` is the call.
    pub fn follow_contract(&mut self, point: Point) -> Flow<Value> {
        let function = self.frame.function;
        let is_users = function.provenance == Provenance::User;
        if function.contract.writes_anywhere {
            return Err(self.unknown("what is written"));
        }
        let spans = function.contract.writes.iter().flatten();
        // A library function that writes an unknown amount leaves all that it could have reached unknown.
        let extent = |span: &'a Span| {
            self.extent(span).or_else(|| {
                let pointer = self.eval(&span.pointer).as_pointer().filter(|_| !is_users)?;
                Some(Extent { pointer, end: pointer.upper })
            })
        };
        let extents: Option<Vec<_>> = spans.map(extent).collect();
        for extent in extents.ok_or_else(|| self.unknown("what is written"))? {
            let start = extent.pointer.offset;
            self.choices.used |= !extent.is_empty();
            // A library function may write less than its contract allows.
            if is_users && !extent.is_empty() {
                self.check_guards(extent.pointer, extent.end.abs_diff(start), false)?;
            }
            self.memory.fill_within(extent.pointer, start, extent.end, Byte::UNKNOWN)?;
        }
        if let Some(index) = function.parameters.iter().position(|&kind| kind == Parameter::StructResult)
            && let Value::Pointer(pointer) = self.register(RegId(index as u32)).value
        {
            self.memory.fill_within(pointer, pointer.lower, pointer.upper, Byte::UNKNOWN)?;
        }

        let promised = self.promised_result();
        let chosen = function.result.filter(|_| is_users && promised.is_none());
        let chosen = chosen.map(|ty| self.choices.take(point, Shape::of(self.program, ty, None)));
        self.frame.result = promised.or(chosen);
        let mut result = self.frame.result.into();
        for claim in &function.contract.post {
            match self.eval(&claim.condition).as_bool() {
                Some(true) => {}
                Some(false) => return Err(Box::new(Outcome::Rejected)),
                // Whether the contract allows this choice is not known.
                None => result = promised.into(),
            }
        }
        Ok(result)
    }

    pub fn call_unknown(&mut self, call: &Call, arguments: &[Value]) -> Flow {
        let pointers = call.arguments.iter().zip(arguments).filter_map(|(argument, &value)| {
            let TypeKind::Pointer(ty) = self.program.ty(argument.ty).kind else { return None };
            Some((value, !ty.target_const))
        });
        self.scramble(pointers.collect())
    }

    /// Forgets all that a function with no body could write, given pointers and whether each is to
    /// something that it may change. It may have kept those of earlier calls.
    pub fn scramble(&mut self, pointers: Vec<(Value, bool)>) -> Flow {
        let program = self.program;
        let globals = |statics: bool| {
            let chosen =
                program.all_globals().filter(move |(_, global)| global.is_static == statics && !global.read_only);
            chosen.map(|(id, _)| (global_pointer(program, id), true))
        };
        // Rounded, so that one more literal elsewhere in the program changes no result.
        self.budget.spend(program.globals.len().next_power_of_two() as u64 / 8)?;
        let given = pointers.into_iter().filter_map(|(value, writable)| Some((value.as_pointer()?, writable)));
        self.choices.used = true;
        self.choices.kept.extend(given);
        let memory = &self.memory;
        self.choices.kept.retain(|&(kept, _)| matches!(kept.base, Base::Function(_)) || memory.object(kept).is_some());
        let mut rest: Vec<_> = self.choices.kept.iter().copied().chain(globals(false)).collect();
        let (mut seen, mut written, mut calls_back) = (FxHashSet::default(), Vec::new(), false);
        while let Some((pointer, writable)) = rest.pop() {
            self.budget.spend(1)?;
            if let Base::Function(id) = pointer.base
                && program.function(id).body.is_some()
                && !std::mem::replace(&mut calls_back, true)
            {
                rest.extend(globals(true));
            }
            if let Some(object) = self.memory.object(pointer).filter(|_| seen.insert(pointer.base)) {
                object.for_each_tag(self.budget, |tag| rest.push((self.memory.codec.tagged(tag), true)));
            }
            written.extend(writable.then_some(pointer));
        }
        written.into_iter().try_for_each(|at| self.memory.fill_within(at, at.lower, at.upper, Byte::UNKNOWN))
    }
}
