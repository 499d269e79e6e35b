//! Reads of static initialisers: constant tables, and every global at the start of `main`.

use super::read::{Probe, zero};
use super::{Executor, Meaning, Memory, Scalar, Shape, Value};
use crate::ir::{GlobalId, InitialValue};
use crate::logic::{Interval, Term, Terms};

/// A table of numbers with more changes of value than this is known only by its range...
const SPELT_OUT: usize = 24;
/// ...unless a counterexample is sought, or the entries are pointers.
const SPELT_OUT_FULLY: usize = 300;
const MAX_SCANNED: i128 = 1 << 16;

/// The last offset of each run of equal values, with the value.
pub(super) type Runs = std::rc::Rc<[(i128, Value)]>;

impl Executor<'_> {
    pub fn is_constant(&self, id: GlobalId) -> bool {
        let global = self.program.global(id);
        let untouched = global.is_static && !global.stored_to && !global.address_escapes && !global.placed;
        global.initialiser.is_some() && (global.read_only || untouched)
    }

    pub fn starts_as_initialised(&self, id: GlobalId) -> bool {
        let global = self.program.global(id);
        self.is_constant(id)
            || (self.context.starts_program(self.function) && global.initialiser.is_some() && !global.placed)
    }

    pub(super) fn initial_value(&mut self, id: GlobalId, probe: Probe) -> Value {
        let global = self.program.global(id);
        let values = global.initialiser.as_deref().unwrap_or_default();
        let terms = &mut self.prover.terms;
        let (offset, size) = (terms.linear(probe.at.offset), probe.shape.size());
        let (stride, range) = (terms.stride_of(&offset).max(1), terms.range(probe.at.offset));
        // The bounds were checked, so only places within them count.
        let low = range.low.max(terms.range(probe.at.low).low).max(0);
        let high =
            range.high.min(terms.range(probe.at.high).high.min(global.size.map_or(i128::MAX, i128::from)) - size);
        let first = low + (offset.constant - low).rem_euclid(stride);
        if values.is_empty() || first > high {
            return if values.is_empty() { zero(probe.shape) } else { self.unknown(Memory::ENTRY, probe) };
        }
        let meaning = Meaning::Table(id, probe.shape, first, stride, high);
        let known = self.objects.tables.get(&meaning).cloned();
        let runs = known.unwrap_or_else(|| {
            let runs = ((high - first) / stride < MAX_SCANNED)
                .then(|| self.runs(values, (first, stride, high), probe.shape))
                .flatten();
            self.objects.tables.entry(meaning).or_insert(runs.map(Into::into)).clone()
        });
        let Some(runs) = runs else { return self.unknown(Memory::ENTRY, probe) };
        let pointers = probe.shape.scalar == Scalar::Pointer;
        if runs.len() <= if pointers { SPELT_OUT_FULLY } else { SPELT_OUT } {
            return choice(&mut self.prover.terms, probe.at.offset, &runs);
        }
        if pointers {
            return self.unknown(Memory::ENTRY, probe);
        }
        let range = runs.iter().map(|run| self.prover.terms.range(run.1.number())).reduce(Interval::join);
        let entry = self.apply(meaning, range.unwrap_or(Interval::ALL), 0, &[probe.at.object, probe.at.offset]);
        if self.mode.depth.is_some() && runs.len() <= SPELT_OUT_FULLY && self.prover.terms.definition(entry).is_none() {
            let terms = &mut self.prover.terms;
            let exact = choice(terms, probe.at.offset, &runs).number();
            let definition = terms.equal(entry, exact);
            terms.define(entry, definition);
        }
        Value::Number(entry)
    }

    fn runs(
        &mut self,
        values: &[InitialValue],
        (first, stride, high): (i128, i128, i128),
        shape: Shape,
    ) -> Option<Vec<(i128, Value)>> {
        let mut runs: Vec<(i128, Value)> = Vec::new();
        for offset in (first..=high).step_by(usize::try_from(stride).ok()?) {
            let value = self.initial_at(values, offset, shape)?;
            runs.pop_if(|last| last.1 == value);
            runs.push((offset, value));
        }
        self.prover.steps += ((high - first) / stride) as u64;
        Some(runs)
    }

    fn initial_at(&mut self, values: &[InitialValue], offset: i128, wanted: Shape) -> Option<Value> {
        let program = self.program;
        let place = |initial: &InitialValue| {
            let shape = Shape::of(program, initial.ty, initial.bits);
            (i128::from(initial.offset) * 8 + i128::from(shape.start), shape)
        };
        let start = offset * 8 + i128::from(wanted.start);
        let end = start + i128::from(wanted.width);
        let first = values.partition_point(|initial| place(initial).0 + i128::from(place(initial).1.width) <= start);
        let (nowhere, mut sum) = (self.entry.clone(), Term::ZERO);
        for initial in values[first..].iter().take_while(|initial| place(initial).0 < end) {
            let ((own_start, shape), value) = (place(initial), self.value(&nowhere, &initial.value));
            let (from, to) = (start.max(own_start), end.min(own_start + i128::from(shape.width)));
            if (from, to) == (start, end) {
                return self.part_of(value, shape, start - own_start, wanted);
            }
            let part = self.part_of(value, shape, from - own_start, Shape::unsigned(0, (to - from) as u16))?;
            let below = if program.target.big_endian { end - to } else { from - start };
            sum = self.prover.terms.add_scaled(
                sum,
                part.number(),
                1i128.checked_shl(below as u32).filter(|_| below < 100)?,
            );
        }
        match wanted.scalar {
            _ if sum == Term::ZERO => Some(zero(wanted)),
            Scalar::Int(ty) => Some(Value::Number(self.prover.terms.wrap(ty, sum))),
            _ => None,
        }
    }
}

fn choice(terms: &mut Terms, offset: Term, runs: &[(i128, Value)]) -> Value {
    if let [(_, only)] = runs {
        return *only;
    }
    let (left, right) = runs.split_at(runs.len() / 2);
    let last = terms.int(left[left.len() - 1].0);
    let (condition, left, right) =
        (terms.at_most(offset, last), choice(terms, offset, left), choice(terms, offset, right));
    Value::select(terms, condition, left, right)
}
