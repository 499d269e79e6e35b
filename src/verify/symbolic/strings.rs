//! The length of a string, as a number that the bytes before it define.

use super::read::Probe;
use super::{Executor, Kind, Meaning, Memory, Pointer, Shape, Zone};
use crate::logic::{Interval, Path, Term};

/// Known bytes are counted up to here.
const MAX_COUNTED: i128 = 4096;

impl Executor<'_> {
    /// As [`Self::string_length`], but a string with an uninitialised byte has no end.
    pub(super) fn checked_string_length(&mut self, state: &super::State, pointer: Pointer) -> Term {
        let length = self.string_length(state.path, state.memory, pointer);
        let size = self.prover.terms.plus(length, 1);
        self.targets(pointer).iter().for_each(|target| self.touch(target.1, size, false));
        if !self.context.settings.checks.contains(crate::checks::Check::Uninit) {
            return length;
        }
        let set = self.all_initialised(state, pointer, size, 1, Shape::BYTE);
        let room = pointer.bytes_after(&mut self.prover.terms);
        self.prover.terms.select(set, length, room)
    }

    pub fn is_string_length(&self, term: Term) -> bool {
        self.prover.terms.children(term).len() == 3 && self.objects.strings.values().any(|&length| length == term)
    }

    /// The number of bytes before the first zero, or before the upper bound if there is none.
    pub fn string_length(&mut self, path: Path, memory: Memory, pointer: Pointer) -> Term {
        let mut length = None;
        for (guard, at) in self.targets_at(path, pointer).into_iter().rev() {
            let own = self.length_in_object(memory, at);
            length = Some(length.map_or(own, |rest| self.prover.terms.select(guard, own, rest)));
        }
        length.unwrap_or(Term::ZERO)
    }

    fn length_in_object(&mut self, memory: Memory, at: Pointer) -> Term {
        let object = self.objects.get(at.object);
        let (kind, zone) = (object.kind, object.zone);
        let shape =
            object.element.filter(|&ty| self.is_byte(ty)).map_or(Shape::BYTE, |ty| Shape::of(self.program, ty, None));
        if !object.holds_data() {
            return Term::ZERO;
        }
        let memory = if zone == Zone::CONSTANTS { Memory::ENTRY } else { self.log.last_in(memory, zone) };
        if let Some(&length) = self.objects.strings.get(&(memory, at)) {
            return length;
        }
        // The definition holds on every path, so no path's facts may simplify it.
        let byte = |this: &mut Self, index: Term| {
            let at = at.moved(&mut this.prover.terms, index);
            let byte = this.read_in(Path::ROOT, memory, Probe::new(at, shape)).number();
            this.prover.terms.is_zero(byte)
        };
        let room = at.bytes_after(&mut self.prover.terms);
        let untouched = memory == Memory::ENTRY
            && (kind == Kind::Entry || matches!(kind, Kind::Global(id) if !self.starts_as_initialised(id)));
        let mut counted = Term::ZERO;
        for count in (0..=MAX_COUNTED).take_while(|_| !untouched) {
            counted = self.prover.terms.int(count);
            match if counted == room { Term::TRUE } else { byte(self, counted) } {
                Term::TRUE => return *self.objects.strings.entry((memory, at)).or_insert(counted),
                Term::FALSE => {}
                _ => break,
            }
        }
        let range = Interval::new(0, self.max_size());
        let arguments = [at.object, at.offset, at.high];
        let length = if untouched {
            self.apply(Meaning::StringLength(zone.own), range, 0, &arguments)
        } else {
            let symbol = self.prover.terms.symbol_aged(range, self.log.entry(memory).age);
            self.prover.terms.apply(symbol, &arguments)
        };
        self.objects.strings.insert((memory, at), length);
        let terms = &mut self.prover.terms;
        let (limit, last) = (terms.max(room, Term::ZERO), terms.plus(length, -1));
        let within = terms.at_most(length, limit);
        terms.define(length, within);
        let nonzero_before = self.for_all(Term::ZERO, last, |this, index| {
            let zero = byte(this, index);
            this.prover.terms.not(zero)
        });
        let ends = byte(self, length);
        let terms = &mut self.prover.terms;
        let (inside, least) = (terms.less(length, room), terms.min(counted, limit));
        let parts = [terms.implies(inside, ends), nonzero_before, terms.at_most(least, length)];
        let definition = terms.all(parts);
        terms.define(length, definition);
        length
    }
}
