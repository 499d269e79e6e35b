//! What memory holds at a place, and whether it is initialised there.

use super::log::Entry;
use super::{Definedness, Event, Executor, Kind, Memory, Pointer, Scalar, Shape, State, Value, Zone};
use crate::ir::{Member, PointerType, TypeKind};
use crate::logic::{Path, Term};
use crate::verify::summary::Content;
use rustc_hash::FxHashMap;

/// This far past the budget, a read tells no writes apart.
const OVERDRAFT_STEPS: u64 = 1_000_000;

/// What is asked of memory.
#[derive(Clone, Copy)]
pub struct Probe {
    pub at: Pointer,
    pub shape: Shape,
    pub member: Option<Member>,
    pub pointer_type: Option<PointerType>,
    /// Asks for the formula that it is initialised, instead of for the value.
    pub definedness: bool,
}

impl Probe {
    pub fn new(at: Pointer, shape: Shape) -> Probe {
        Probe { at, shape, member: None, pointer_type: None, definedness: false }
    }
}

/// One pass back through the log.
struct Reading {
    probe: Probe,
    zone: Zone,
    path: Path,
    joins: FxHashMap<Memory, Value>,
    /// How many more writes that may or may not hit it are told apart.
    patience: u32,
    /// Whether the answer so far rests on what is known on `path`.
    rests_on_path: bool,
    /// Whether the last event may have initialised more of the place than its impact says.
    overlooked: bool,
}

/// How an event bears on a probe.
enum Impact {
    None,
    /// Under the condition the answer is the value, and otherwise what it was before.
    Gives(Term, Value),
    /// Under the condition the place may have become initialised.
    Adds(Term),
    /// The probe must be read in two parts, the first of this many bits.
    Straddles(i128),
}

impl Executor<'_> {
    pub fn read(&mut self, state: &State, probe: Probe) -> Value {
        self.read_in(state.path, state.memory, probe)
    }

    pub fn read_in(&mut self, path: Path, memory: Memory, probe: Probe) -> Value {
        let mut result = None;
        let mut targets = self.targets_at(path, probe.at);
        if targets.len() > 1 {
            // Checks and guards keep a read from going through null.
            targets.retain(|target| target.1.object != Term::ZERO);
        }
        for (guard, at) in targets.into_iter().rev() {
            if !probe.definedness {
                let size = self.prover.terms.int(probe.shape.size());
                self.touch(at, size, false);
                if probe.shape.same_place(Shape::BYTE) {
                    self.objects.byte_reads.insert((at.object, at.offset), at);
                }
            }
            let value = self.read_object(path, memory, Probe { at, ..probe });
            result = Some(result.map_or(value, |rest| Value::select(&mut self.prover.terms, guard, value, rest)));
        }
        result.unwrap_or_else(|| self.nothing(probe))
    }

    fn read_object(&mut self, path: Path, memory: Memory, probe: Probe) -> Value {
        let object = self.objects.get(probe.at.object);
        let memory = if object.zone == Zone::CONSTANTS || !object.holds_data() { Memory::ENTRY } else { memory };
        let patience = match object.kind {
            Kind::Unknown { valid: false } | Kind::Reached(_) => 6,
            _ if self.mode.depth.is_some() => 1000,
            _ => 40,
        };
        let zone = if object.is_lost() { Zone::ANYWHERE } else { object.zone };
        let patience = if self.is_strained() { 2 } else { patience };
        let joins = FxHashMap::default();
        let mut reading = Reading { probe, zone, path, joins, patience, rests_on_path: false, overlooked: false };
        self.go_back(&mut reading, memory)
    }

    /// A read through a copy starts another, so a chain of copies that may overlap can double the work at each step.
    fn is_overdrawn(&mut self) -> bool {
        let budget = if self.is_running() { self.mode.steps } else { self.prover.budget };
        self.prover.spent() > budget.saturating_add(OVERDRAFT_STEPS)
    }

    fn go_back(&mut self, reading: &mut Reading, mut memory: Memory) -> Value {
        let probe = reading.probe;
        let mut later: Vec<Impact> = Vec::new();
        let mut left_open = false;
        let mut value = loop {
            memory = self.log.last_in(memory, reading.zone);
            let entry = *self.log.entry(memory);
            self.prover.steps += 2;
            if self.is_overdrawn() {
                reading.patience = 0;
            }
            let impact = match entry.event {
                Event::Start => break self.on_entry_at(probe),
                // Most events can only add to what is initialised, so the walk can go on past them.
                _ if reading.patience == 0 && probe.definedness && !entry.unsets => {
                    (reading.rests_on_path, reading.overlooked) = (true, true);
                    self.sure_initialisation(reading, memory, &entry)
                }
                Event::Join { .. } if reading.patience == 0 => {
                    reading.rests_on_path = true;
                    break self.unknown(memory, probe);
                }
                Event::Join { selector, arms } => break self.through_join(reading, memory, selector, arms),
                _ if reading.patience == 0 => break self.unknown(memory, probe),
                _ => self.impact(reading, memory, &entry),
            };
            // A check that is not proved is assumed, so what may be initialised must not read as plainly unset.
            if std::mem::take(&mut reading.overlooked) && !std::mem::replace(&mut left_open, true) {
                later.push(Impact::Adds(self.unknown(memory, probe).number()));
            }
            match impact {
                Impact::None => {}
                Impact::Gives(Term::TRUE, value) => break value,
                Impact::Straddles(bits) => break self.in_two_parts(reading, memory, bits),
                Impact::Gives(..) | Impact::Adds(_) => {
                    reading.patience -= 1;
                    later.push(impact);
                }
            }
            memory = entry.parent;
        };
        for impact in later.into_iter().rev() {
            let terms = &mut self.prover.terms;
            value = match impact {
                Impact::Gives(condition, given) => Value::select(terms, condition, given, value),
                Impact::Adds(condition) => Value::Number(terms.or(value.number(), condition)),
                Impact::None | Impact::Straddles(_) => value,
            };
        }
        value
    }

    fn sure_initialisation(&mut self, reading: &mut Reading, memory: Memory, entry: &Entry) -> Impact {
        let (Event::Store { to, .. } | Event::Fill { to, .. }) = entry.event else { return Impact::None };
        let plain =
            to.object == reading.probe.at.object && self.prover.terms.gap(to.offset, reading.probe.at.offset).is_some();
        match plain.then(|| self.impact(reading, memory, entry)) {
            Some(sure @ Impact::Gives(Term::TRUE, Value::Number(Term::TRUE))) => sure,
            _ => Impact::None,
        }
    }

    fn through_join(&mut self, reading: &mut Reading, memory: Memory, selector: Term, arms: [Memory; 2]) -> Value {
        let key = (memory, reading.probe.at, reading.probe.shape, reading.probe.definedness);
        if let Some(&value) = self.objects.reads.get(&key) {
            return value;
        }
        if let Some(&value) = reading.joins.get(&memory) {
            reading.rests_on_path = true;
            return value;
        }
        if matches!(self.objects.get(reading.probe.at.object).kind, Kind::Unknown { valid: false } | Kind::Reached(_)) {
            reading.patience = reading.patience.saturating_sub(1);
        }
        let rested = std::mem::take(&mut reading.rests_on_path);
        let [first, second] = arms.map(|arm| self.go_back(reading, arm));
        let value = Value::select(&mut self.prover.terms, selector, first, second);
        if reading.rests_on_path {
            reading.joins.insert(memory, value)
        } else {
            self.objects.reads.insert(key, value)
        };
        reading.rests_on_path |= rested;
        value
    }

    fn decide(&mut self, reading: &mut Reading, conditions: &[Term]) -> Term {
        let condition = self.prover.terms.all(conditions.iter().copied());
        // Whether two unrelated pointers alias is seldom plain.
        let worthwhile = self.prover.terms.size(condition) < 200
            && !self.is_strained()
            && conditions.first().is_none_or(|&there| self.prover.terms.size(there) < 40);
        let decided = if worthwhile { self.prover.decided(reading.path, condition) } else { condition };
        reading.rests_on_path |= decided != condition;
        decided
    }

    fn impact(&mut self, reading: &mut Reading, memory: Memory, entry: &Entry) -> Impact {
        let probe = reading.probe;
        let apart = |member: Option<Member>| {
            member
                .zip(probe.member)
                .is_some_and(|(a, b)| a.record == b.record && (a.end <= b.start || b.end <= a.start))
        };
        let (to, size) = match entry.event {
            Event::Store { to, shape, .. } => (to, self.prover.terms.int(shape.size())),
            Event::Scramble { how, .. } | Event::ScrambleZone(how)
                if apart(how.member) || self.spares(how.content, probe) =>
            {
                return Impact::None;
            }
            Event::Fill { to, size, .. } | Event::Copy { to, size, .. } | Event::Scramble { to, size, .. } => {
                (to, size)
            }
            Event::ScrambleZone(how) => return self.scrambled(memory, probe, entry.when, how.definedness),
            Event::Start
            | Event::Join { .. }
            | Event::Free(_)
            | Event::FreeSome(_)
            | Event::Held(..)
            | Event::Stray(_) => return Impact::None,
        };
        let terms = &mut self.prover.terms;
        if let (true, Some(gap), Some(size)) =
            (to.object == probe.at.object, terms.gap(probe.at.offset, to.offset), terms.value(size))
            && (gap >= size || gap + probe.shape.size() <= 0)
        {
            return Impact::None;
        }
        let same_object = terms.equal(to.object, probe.at.object);
        let before = |terms: &crate::logic::Terms, a: Pointer, b: Pointer| {
            terms.gap(a.high, b.low).or(terms.gap(a.high, b.offset)).is_some_and(|gap| gap <= 0)
        };
        let ends_before = terms.gap(to.low, probe.at.offset).is_some_and(|gap| gap >= probe.shape.size());
        let starts_after =
            terms.gap(probe.at.low, to.offset).zip(terms.value(size)).is_some_and(|(gap, size)| gap >= size);
        if same_object == Term::FALSE
            || before(terms, to, probe.at)
            || before(terms, probe.at, to)
            || ends_before
            || starts_after
        {
            return Impact::None;
        }
        let there = terms.and(entry.when, same_object);
        let distance = terms.sub(probe.at.offset, to.offset);
        match entry.event {
            Event::Store { member, .. } if to.object != probe.at.object && apart(member) => Impact::None,
            // Where it can only add to what is initialised, the ways in which it might overlap in part do not matter.
            Event::Store { shape, member, set, keeps_set: true, .. }
                if probe.definedness && set != Term::TRUE && to.object != probe.at.object =>
            {
                let same_place = terms.is_zero(distance);
                let added = terms.all([there, same_place, set]);
                reading.overlooked = !(shape.same_place(probe.shape) && self.never_partly_overlap(to, member, probe));
                match added {
                    added if added != Term::FALSE && shape.same_place(probe.shape) => Impact::Adds(added),
                    _ => Impact::None,
                }
            }
            Event::Store { shape, member, value, set, .. } => {
                let whole = to.object != probe.at.object && self.never_partly_overlap(to, member, probe);
                let stored = if probe.definedness { Value::Number(set) } else { value };
                self.store_impact(reading, memory, (there, distance, whole), shape, stored)
            }
            // All of the array is new, and no read that counts lies outside it.
            Event::Scramble { how, .. }
                if !probe.definedness
                    && probe.shape.scalar != Scalar::Pointer
                    && (to.object, to.offset, terms.add(to.offset, size))
                        == (probe.at.object, probe.at.low, probe.at.high) =>
            {
                self.scrambled(memory, probe, entry.when, how.definedness)
            }
            _ => self.span_impact(reading, memory, entry.event, (there, distance, size)),
        }
    }

    /// Whether a write in keeping with its own type cannot be to the pointer that the probe reads.
    fn spares(&mut self, content: Content, probe: Probe) -> bool {
        let Some(member) = probe.member.filter(|_| probe.shape.scalar == Scalar::Pointer) else { return false };
        let held = self.pointees_of(member);
        !held.is_empty()
            && !self.objects.get(probe.at.object).recast
            && match content {
                Content::Data => true,
                // Structs that begin alike may be taken for one another, and their links with them.
                Content::Links(stored) => held.iter().all(|&held| {
                    let is_record = |ty| matches!(self.program.ty(ty).kind, TypeKind::Record { .. } | TypeKind::Void);
                    held != stored
                        && !(is_record(held)
                            && is_record(stored)
                            && (self.context.is_node(held) == self.context.is_node(stored)))
                }),
                Content::Bytes | Content::Zeros => false,
            }
    }

    /// Objects of one type coincide or are apart, unless they are laid over bytes.
    fn never_partly_overlap(&self, to: Pointer, member: Option<Member>, probe: Probe) -> bool {
        let element_size =
            |pointer: Pointer| self.objects.get(pointer.object).element.map(|ty| i128::from(self.program.ty(ty).size));
        (member.is_some() && member == probe.member)
            || [to, probe.at].iter().all(|&pointer| element_size(pointer) == Some(probe.shape.size()))
    }

    fn store_impact(
        &mut self,
        reading: &mut Reading,
        memory: Memory,
        (there, distance, whole): (Term, Term, bool),
        shape: Shape,
        stored: Value,
    ) -> Impact {
        let probe = reading.probe;
        let terms = &mut self.prover.terms;
        let linear = terms.linear(distance);
        let stride = terms.stride_of(&linear);
        // The distances at which the two share a bit.
        let meeting = |gap: &i128| {
            let start = gap * 8 + i128::from(probe.shape.start) - i128::from(shape.start);
            start < i128::from(shape.width) && start + i128::from(probe.shape.width) > 0
        };
        let possible =
            |gap: &i128| if stride == 0 { *gap == linear.constant } else { (gap - linear.constant) % stride == 0 };
        let aligned = |gap: &i128| !(whole && shape.size() == probe.shape.size()) || *gap == 0;
        let range = terms.range(distance);
        let gaps: Vec<i128> = (1 - probe.shape.size()..shape.size())
            .filter(|&gap| range.contains(gap))
            .filter(possible)
            .filter(aligned)
            .filter(meeting)
            .collect();
        let (mut hit, mut value) = (Term::FALSE, None);
        for gap in gaps {
            let start = gap * 8 + i128::from(probe.shape.start) - i128::from(shape.start);
            let past = start + i128::from(probe.shape.width) - i128::from(shape.width);
            let splittable = probe.definedness || matches!(probe.shape.scalar, Scalar::Int(_));
            if (start < 0 || past > 0) && stride == 0 && splittable {
                return Impact::Straddles(if start < 0 { -start } else { i128::from(shape.width) - start });
            }
            let at_gap = self.prover.terms.int(gap);
            let here = self.prover.terms.equal(distance, at_gap);
            let here = self.decide(reading, &[there, here]);
            let inside = start >= 0 && past <= 0;
            let sets_a_part = probe.definedness && !inside && stored == Value::Number(Term::TRUE);
            if here == Term::FALSE || sets_a_part {
                reading.overlooked |= here != Term::FALSE;
                continue;
            }
            let part = if probe.definedness { Some(stored) } else { self.part_of(stored, shape, start, probe.shape) };
            let part = part.filter(|_| inside).unwrap_or_else(|| self.unknown(memory, probe));
            hit = self.prover.terms.or(hit, here);
            value = Some(value.map_or(part, |rest| Value::select(&mut self.prover.terms, here, part, rest)));
        }
        value.map_or(Impact::None, |value| Impact::Gives(hit, value))
    }

    /// What a read of `wanted` finds `start` bits into a stored value.
    pub(super) fn part_of(&mut self, value: Value, stored: Shape, start: i128, wanted: Shape) -> Option<Value> {
        let spare = i128::from(stored.width) - i128::from(wanted.width) - start;
        match (stored.scalar, wanted.scalar) {
            _ if start < 0 || spare < 0 => None,
            (a, b) if a == b && stored.width == wanted.width => Some(value),
            (Scalar::Int(_), Scalar::Int(ty)) if stored.width <= 64 => {
                let below = if self.program.target.big_endian { spare } else { start };
                let shifted = self.prover.terms.quotient(value.number(), 1 << below);
                Some(Value::Number(self.prover.terms.wrap(ty, shifted)))
            }
            (Scalar::Int(_), _) | (Scalar::Pointer, _)
                if value == Value::Number(Term::ZERO) || value == Value::Pointer(Pointer::NULL) =>
            {
                Some(zero(wanted))
            }
            _ => None,
        }
    }

    fn span_impact(
        &mut self,
        reading: &mut Reading,
        memory: Memory,
        event: Event,
        (there, distance, size): (Term, Term, Term),
    ) -> Impact {
        let probe = reading.probe;
        let terms = &mut self.prover.terms;
        let end = terms.plus(distance, probe.shape.size());
        let overlap = [there, terms.less(Term::ZERO, end), terms.less(distance, size), terms.less(Term::ZERO, size)];
        let inside = [there, terms.at_most(Term::ZERO, distance), terms.at_most(end, size)];
        let exact = terms.value(distance).zip(terms.value(size));
        let overlap = self.decide(reading, &overlap[..if probe.shape.size() == 1 { 3 } else { 4 }]);
        if overlap == Term::FALSE {
            return Impact::None;
        }
        let inside = self.decide(reading, &inside);
        if let (Term::FALSE, Some((distance, size)), true) =
            (inside, exact, probe.definedness || matches!(probe.shape.scalar, Scalar::Int(_)))
        {
            return Impact::Straddles(
                if distance < 0 { -distance } else { size - distance } * 8 - i128::from(probe.shape.start),
            );
        }
        let given = match event {
            Event::Fill { .. }
            | Event::Scramble {
                how: crate::verify::summary::Scrambling { definedness: Definedness::Set, .. }, ..
            } if probe.definedness => {
                reading.overlooked = inside != overlap && probe.shape.size() > 1;
                return if inside == Term::TRUE {
                    Impact::Gives(inside, Value::Number(inside))
                } else {
                    Impact::Adds(inside)
                };
            }
            Event::Scramble { how, .. } => return self.scrambled(memory, probe, overlap, how.definedness),
            Event::Fill { byte, .. } => self.filled(byte, probe.shape),
            Event::Copy { from, source, .. } => {
                reading.rests_on_path = true;
                let at = from.moved(&mut self.prover.terms, distance);
                let copied = self.read_object(reading.path, source, Probe { at, member: None, ..probe });
                Some(if probe.definedness && self.holds_within_bounds(copied.number(), at, probe.shape) {
                    Value::Number(Term::TRUE)
                } else {
                    copied
                })
            }
            _ => None,
        };
        let value = match given {
            Some(given) if inside == overlap => given,
            _ => {
                let unknown = self.unknown(memory, probe);
                given.map_or(unknown, |given| Value::select(&mut self.prover.terms, inside, given, unknown))
            }
        };
        Impact::Gives(overlap, value)
    }

    /// Whether the formula holds wherever in its bounds the place is.
    fn holds_within_bounds(&mut self, formula: Term, at: Pointer, shape: Shape) -> bool {
        let terms = &mut self.prover.terms;
        let last = terms.plus(at.high, -shape.size());
        let within = terms.between(at.low, at.offset, last);
        // A place that is plainly out of bounds is of a copy that has a finding, and nothing is known of it.
        within != Term::FALSE && terms.implies(within, formula) == Term::TRUE
    }

    fn scrambled(&mut self, memory: Memory, probe: Probe, when: Term, definedness: Definedness) -> Impact {
        let unknown = self.unknown(memory, probe);
        if probe.definedness && definedness != Definedness::Lost {
            Impact::Adds(self.prover.terms.and(when, unknown.number()))
        } else {
            Impact::Gives(when, unknown)
        }
    }

    fn filled(&mut self, byte: Term, wanted: Shape) -> Option<Value> {
        if byte == Term::ZERO {
            return Some(zero(wanted));
        }
        let size = wanted.size();
        let pattern = self.prover.terms.scale(byte, (0..size.min(8)).map(|at| 1 << (8 * at)).sum());
        let stored = Shape::unsigned(0, size as u16 * 8);
        (size <= 8).then(|| self.part_of(Value::Number(pattern), stored, wanted.start.into(), wanted)).flatten()
    }

    fn in_two_parts(&mut self, reading: &mut Reading, memory: Memory, first_width: i128) -> Value {
        let probe = reading.probe;
        let second_width = i128::from(probe.shape.width) - first_width;
        if !probe.definedness && probe.shape.width > 64 {
            return self.unknown(memory, probe);
        }
        let split = i128::from(probe.shape.start) + first_width;
        let second_at = probe.at.plus(&mut self.prover.terms, split / 8);
        let parts = [
            (probe.at, Shape::unsigned(probe.shape.start, first_width as u16)),
            (second_at, Shape::unsigned((split % 8) as u8, second_width as u16)),
        ];
        reading.rests_on_path = true;
        let [first, second] =
            parts.map(|(at, shape)| self.read_object(reading.path, memory, Probe { at, shape, ..probe }).number());
        let terms = &mut self.prover.terms;
        Value::Number(match probe.shape.scalar {
            Scalar::Int(ty) if !probe.definedness => {
                let whole = if self.program.target.big_endian {
                    terms.add_scaled(second, first, 1 << second_width)
                } else {
                    terms.add_scaled(first, second, 1 << first_width)
                };
                terms.wrap(ty, whole)
            }
            _ => terms.and(first, second),
        })
    }
}

pub(super) fn zero(shape: Shape) -> Value {
    if shape.scalar == Scalar::Pointer { Value::Pointer(Pointer::NULL) } else { Value::Number(Term::ZERO) }
}

impl Executor<'_> {
    /// Whether the place may hold something else on return than on entry.
    pub fn may_have_changed(&mut self, object: Term, offset: Term, shape: Shape) -> bool {
        let probe = Probe::new(Pointer { offset, ..self.objects.get(object).pointer }, shape);
        let memory = self.exit.as_ref().map_or(Memory::ENTRY, |exit| exit.memory);
        self.read_object(Path::ROOT, memory, probe) != self.read_object(Path::ROOT, Memory::ENTRY, probe)
    }
}
