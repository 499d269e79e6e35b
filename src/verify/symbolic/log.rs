//! Memory as the history of its changes. A read goes back through it.

use super::{Executor, Pointer, Shape, State, Value, Zone};
use crate::ir::{Member, TypeId, TypeKind};
use crate::logic::{Path, Term};
use crate::verify::summary::Scrambling;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// Memory after one event. Later ones have higher numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Memory(u32);

impl Memory {
    pub const ENTRY: Memory = Memory(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Definedness {
    /// What was initialised still is.
    Kept,
    Lost,
    Set,
}

/// Each pointer here is into one object, never a choice of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Start,
    Store {
        to: Pointer,
        shape: Shape,
        member: Option<Member>,
        value: Value,
        set: Term,
        /// Whether the place stays initialised if it was.
        keeps_set: bool,
    },
    Fill {
        to: Pointer,
        size: Term,
        byte: Term,
    },
    Copy {
        to: Pointer,
        size: Term,
        from: Pointer,
        source: Memory,
    },
    /// `indexed` says that the size only stands for what the function's accesses can reach.
    Scramble {
        to: Pointer,
        size: Term,
        indexed: bool,
        how: Scrambling,
    },
    ScrambleZone(Scrambling),
    Free(Term),
    FreeSome(Option<TypeId>),
    /// Some link to the type may lead to the place, or be invalid.
    Held(Pointer, TypeId),
    Stray(TypeId),
    /// Its parent is where the two histories parted.
    Join {
        selector: Term,
        arms: [Memory; 2],
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub event: Event,
    /// The event happens only if this holds.
    pub when: Term,
    pub zone: Zone,
    pub parent: Memory,
    pub age: u32,
    pub path: Path,
    /// Whether it may make uninitialised what was not.
    pub unsets: bool,
}

pub struct Log {
    entries: Vec<Entry>,
    /// All that anything has freed.
    pub(super) freed: Zone,
    /// All that anything may have made uninitialised.
    pub undefined: Zone,
    /// Pointers into the second of a pair have been stored in the first.
    pub links: Vec<(Zone, Zone)>,
    /// What functions with no body have been given, and where they may have stored pointers to it.
    pub handed_out: Zone,
    pub(super) tampered: Zone,
}

impl Default for Log {
    fn default() -> Log {
        let start = Entry {
            event: Event::Start,
            when: Term::TRUE,
            zone: Zone::ANYWHERE,
            parent: Memory::ENTRY,
            age: 1,
            path: Path::ROOT,
            unsets: false,
        };
        Log {
            entries: vec![start],
            freed: Zone::default(),
            undefined: Zone::default(),
            links: Vec::new(),
            handed_out: Zone::default(),
            tampered: Zone::default(),
        }
    }
}

impl Log {
    pub fn entry(&self, memory: Memory) -> &Entry {
        &self.entries[memory.0 as usize]
    }

    fn push(&mut self, entry: Entry) -> Memory {
        self.entries.push(entry);
        Memory(self.entries.len() as u32 - 1)
    }

    pub(super) fn join(&mut self, selector: Term, first: Memory, second: Memory) -> Memory {
        let (mut a, mut b, mut zone, mut age) = (first, second, Zone::default(), 0);
        let mut unsets = false;
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            let entry = self.entry(*later);
            unsets |= entry.unsets;
            (zone, age, *later) = (zone.union(entry.zone), age.max(entry.age), entry.parent);
        }
        if first == second {
            return first;
        }
        self.push(Entry {
            event: Event::Join { selector, arms: [first, second] },
            when: Term::TRUE,
            zone,
            parent: a,
            age: age.max(1),
            path: Path::ROOT,
            unsets,
        })
    }

    /// The last event by `memory` that can concern the zone.
    pub fn last_in(&self, mut memory: Memory, zone: Zone) -> Memory {
        while memory != Memory::ENTRY && !self.entry(memory).zone.meets(zone) {
            memory = self.entry(memory).parent;
        }
        memory
    }

    /// The events after `start` that may have led to `end`, oldest first, each with the choices
    /// of the joins that it lies under.
    pub fn events(&self, start: Memory, end: Memory) -> Vec<(Memory, Vec<(Term, bool)>)> {
        const MAX_CHOICES: usize = 8;
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(start, end, Vec::new())];
        let mut shared = FxHashSet::default();
        while let Some((stop, mut memory, choices)) = pending.pop() {
            while memory > stop {
                let entry = self.entry(memory);
                let first_visit = seen.insert(memory);
                if !first_visit && !shared.insert(memory) {
                    memory = entry.parent;
                    continue;
                }
                if let Event::Join { selector, arms } = entry.event {
                    for (arm, taken) in arms.into_iter().zip([true, false]) {
                        let mut choices = choices.clone();
                        choices.truncate(MAX_CHOICES);
                        choices.push((if choices.len() < MAX_CHOICES { selector } else { Term::ZERO }, taken));
                        pending.push((entry.parent.max(start), arm, choices));
                    }
                } else if first_visit {
                    found.push((memory, choices.clone()));
                }
                memory = entry.parent;
            }
        }
        // No one list of choices leads to an event that two arms share.
        found.iter_mut().filter(|entry| shared.contains(&entry.0)).for_each(|entry| entry.1 = vec![(Term::ZERO, true)]);
        found.sort_unstable_by_key(|entry| entry.0);
        found
    }

    pub(super) fn link(&mut self, holder: Zone, target: Zone) {
        // Each is followed through all the others, so those past this many are not told apart.
        const MAX_LINKS: usize = 96;
        let is_full = self.links.len() == MAX_LINKS;
        match self.links.iter().position(|link| link.0 == holder).or(is_full.then_some(MAX_LINKS - 1)) {
            _ if target == Zone::default() => {}
            Some(at) => self.links[at] = (self.links[at].0.union(holder), self.links[at].1.union(target)),
            None => self.links.push((holder, target)),
        }
    }

    /// All that can be reached through the pointers held in the zone.
    pub fn reach(&self, zone: Zone) -> Zone {
        let own = self.kept_reach(zone);
        if self.tampered.meets(zone.union(own)) {
            own.union(self.handed_out).union(self.kept_reach(self.handed_out))
        } else {
            own
        }
    }

    /// The same, without what functions with no body stored: they keep no pointer for a later call.
    pub fn kept_reach(&self, zone: Zone) -> Zone {
        let mut reached = if zone.own & Zone::EXTERNALS.own != 0 { zone.union(Zone::EXPOSED) } else { zone }.further();
        loop {
            let held = self.links.iter().filter(|link| link.0.meets(zone) || link.0.meets(reached));
            let grown = held.fold(reached, |all, link| all.union(link.1).union(link.1.further()));
            if grown == reached {
                return reached;
            }
            reached = grown;
        }
    }
}

impl Executor<'_> {
    /// Adds an event that the code's own checks and frames need not hear of.
    pub(super) fn record(&mut self, state: &mut State, zone: Zone, when: Term, event: Event) {
        if matches!(event, Event::Free(_) | Event::FreeSome(_)) {
            self.log.freed = self.log.freed.union(zone);
        }
        let unsets = match event {
            Event::Copy { .. } => true,
            Event::Store { keeps_set, .. } => !keeps_set,
            Event::Scramble { how, .. } | Event::ScrambleZone(how) => how.definedness == Definedness::Lost,
            _ => false,
        };
        if unsets {
            self.log.undefined = self.log.undefined.union(zone);
        }
        // The event's unknown content is as old as the event, whenever it is first read.
        let age = self.prover.terms.now();
        self.prover.terms.symbol(crate::logic::Interval::BIT);
        state.memory = self.log.push(Entry { event, when, zone, parent: state.memory, age, path: state.path, unsets });
    }

    /// Writes `size` bytes through each object that `to` may point into.
    pub(super) fn write(
        &mut self,
        state: &mut State,
        when: Term,
        to: Pointer,
        size: Term,
        event: impl Fn(Pointer) -> Event,
    ) {
        for (guard, target) in self.targets(to) {
            let when = self.prover.terms.and(when, guard);
            let object = self.objects.get(target.object);
            if when == Term::FALSE || !object.holds_data() {
                continue;
            }
            let (zone, event) = (object.zone, event(target));
            match event {
                Event::Store { value: Value::Pointer(stored), .. } => {
                    let stored = self.zone_of(stored);
                    self.log.link(zone, stored);
                }
                Event::Copy { from, .. } => {
                    let source = self.zone_of(from);
                    // Bytes lead nowhere unless pointers were stored in them.
                    if self.can_have_pointers(self.objects.get(from.object))
                        || self.log.links.iter().any(|link| link.0.meets(source))
                    {
                        self.log.link(zone, self.log.reach(source));
                    }
                }
                Event::Scramble { how, .. }
                    if how.external && self.can_have_pointers(self.objects.get(target.object)) =>
                {
                    self.log.tampered = self.log.tampered.union(zone);
                }
                _ => {}
            }
            self.touch(target, size, true);
            self.objects.get_mut(target.object).usage.plainly_written |= !self.writing_volatile;
            self.check_frame(state, when, Some((target, size)));
            self.record(state, zone, when, event);
        }
    }

    pub(super) fn copy(
        &mut self,
        state: &mut State,
        when: Term,
        to: Pointer,
        from: Pointer,
        size: Term,
        source: Memory,
    ) {
        for (guard, from) in self.targets(from) {
            self.touch(from, size, false);
            let when = self.prover.terms.and(when, guard);
            self.write(state, when, to, size, |to| Event::Copy { to, size, from, source });
        }
    }

    pub(super) fn scramble(&mut self, state: &mut State, when: Term, to: Pointer, size: Term, how: Scrambling) {
        self.write(state, when, to, size, |to| Event::Scramble { to, size, indexed: false, how });
    }

    pub(super) fn scramble_zone(&mut self, state: &mut State, when: Term, zone: Zone, how: Scrambling) {
        self.check_frame(state, when, None);
        self.record(state, zone, when, Event::ScrambleZone(how));
    }

    pub(super) fn free(&mut self, state: &mut State, when: Term, pointer: Pointer) {
        for (guard, target) in self.targets(pointer) {
            let (when, object) = (self.prover.terms.and(when, guard), self.objects.get_mut(target.object));
            if object.holds_data() && when != Term::FALSE {
                object.usage.freed = true;
                let zone = object.zone;
                self.touch(target, Term::ZERO, true);
                self.record(state, zone, when, Event::Free(target.object));
            }
        }
    }

    /// The shapes in which the object has been stored to.
    pub fn stored_shapes(&self, object: Term) -> Vec<Shape> {
        let stores = self.log.entries.iter().filter_map(|entry| match entry.event {
            Event::Store { to, shape, .. } if to.object == object => Some(shape),
            _ => None,
        });
        stores.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The scalars that the object's type has in a span of constant place and size, if they are few.
    pub fn scalars_within(&mut self, at: Pointer, size: Term, limit: usize) -> Vec<(Pointer, Shape, Option<Member>)> {
        let (object, program) = (self.objects.get(at.object), self.program);
        let terms = &mut self.prover.terms;
        let (Some(ty), Some(start), Some(size)) =
            (object.element, terms.gap(at.offset, object.pointer.offset), terms.value(size))
        else {
            return Vec::new();
        };
        let (mut found, mut pending) = (Vec::new(), vec![(ty, 0, None)]);
        while let Some((ty, offset, bits)) = pending.pop().filter(|_| found.len() <= limit) {
            let length = i128::from(program.ty(ty).size);
            match &program.ty(ty).kind {
                _ if offset >= start + size || offset + length <= start => {}
                TypeKind::Record { union: false, fields } => pending
                    .extend(fields.iter().rev().map(|field| (field.ty, offset + i128::from(field.offset), field.bits))),
                &TypeKind::Array { element, length: Some(count @ ..=4) } => pending.extend(
                    (0..i128::from(count)).map(|index| (element, offset + index * length / i128::from(count), None)),
                ),
                TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_) if offset >= start => {
                    found.push((at.plus(terms, offset - start), Shape::of(program, ty, bits), None))
                }
                _ => {}
            }
        }
        found
    }

    /// Obliges a write of the span, or of who knows what, to lie in the frames that are in force.
    fn check_frame(&mut self, state: &mut State, when: Term, written: Option<(Pointer, Term)>) {
        let Some((site, frames)) = self.frame_check.clone() else { return };
        let private = written.is_some_and(|(to, _)| self.objects.get(to.object).private);
        let terms = &mut self.prover.terms;
        let mut allowed = Term::FALSE;
        if let Some((to, size)) = written {
            let end = terms.add(to.offset, size);
            let mut each = Vec::new();
            for frame in frames.iter().filter(|frame| !(frame.allows_volatile && self.writing_volatile)) {
                let first_new = terms.int(frame.first_new);
                let own = terms.bool(private && frame.first_new == super::objects::FIRST_MADE);
                let mut ways = vec![own, terms.at_most(first_new, to.object), terms.at_most_zero(size)];
                for &(start, length) in &frame.spans {
                    let limit = terms.add(start.offset, length);
                    let inside = [
                        terms.equal(start.object, to.object),
                        terms.at_most(start.offset, to.offset),
                        terms.at_most(end, limit),
                    ];
                    ways.push(terms.all(inside));
                }
                each.push(terms.any(ways));
            }
            allowed = terms.all(each);
        }
        let goal = terms.implies(when, allowed);
        self.frame_goal(state.path, site, goal);
    }
}
