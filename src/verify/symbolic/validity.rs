//! Whether memory may be used. What the ambient conditions promise is taken as true, and noted for
//! callers to prove.

use super::read::Probe;
use super::{Event, Executor, Kind, Meaning, Memory, Owner, Pointer, Reach, Run, Shape, State, Zone};
use crate::ir::{TypeId, TypeKind};
use crate::logic::{Effort, Interval, Memo, Path, Term};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// The padding of a struct with more members is not looked for.
const MAX_PADDED_FIELDS: usize = 64;

/// A read that is taken to find what callers have initialised, unless `unaided` can be proved.
#[derive(Clone, Copy)]
pub struct Reliance {
    object: Term,
    read: Run,
    path: Path,
    unaided: Term,
}

impl Executor<'_> {
    /// That `holds` is true of whichever object the pointer leads into.
    pub(super) fn of_targets(
        &mut self,
        path: Path,
        pointer: Pointer,
        mut holds: impl FnMut(&mut Self, Pointer) -> Term,
    ) -> Term {
        let mut all = Term::TRUE;
        for (guard, target) in self.targets_at(path, pointer) {
            let formula = holds(self, target);
            let formula = self.prover.terms.implies(guard, formula);
            all = self.prover.terms.and(all, formula);
        }
        all
    }

    pub(super) fn in_bounds(&mut self, path: Path, pointer: Pointer, size: Term, single: bool) -> Term {
        self.of_targets(path, pointer, |this, at| {
            let object = this.objects.get(at.object);
            let (root, node) = (object.pointer, object.nodes.as_ref().map(|nodes| nodes.pointee));
            let element = node.or(object.element);
            let one = element.map_or(0, |ty| i128::from(this.program.ty(ty).size));
            let terms = &mut this.prover.terms;
            let end = terms.add(at.offset, size);
            let ambient =
                (node.is_some() || matches!(object.kind, Kind::Entry | Kind::Unknown { valid: true })) && !object.array;
            // A `void *` in a node leads to whatever it is cast to.
            let untyped = node.is_some_and(|ty| this.program.ty(ty).kind == TypeKind::Void);
            if let (true, Some(0..), Some(room)) = (
                single && ambient && at.high == root.high,
                terms.gap(at.offset, root.offset),
                terms.gap(end, root.offset),
            ) && (room <= one || untyped)
            {
                this.need_room(root, room);
                let non_null = this.prover.terms.nonzero(at.object);
                if node.is_none() {
                    return non_null;
                }
                let named = this.of_sources(at, &mut |this, at| this.in_bounds(path, at, size, true));
                return this.prover.terms.and(non_null, named);
            }
            let (above, below) = (terms.at_most(at.low, at.offset), terms.at_most(end, at.high));
            terms.and(above, below)
        })
    }

    fn need_room(&mut self, root: Pointer, room: i128) {
        let object = self.objects.get_mut(root.object);
        let grown = room > object.usage.room;
        object.usage.room = object.usage.room.max(room);
        // Of a node that may be a named one, room is a goal and no fact.
        if grown && !matches!(object.kind, Kind::Unknown { valid: false }) {
            let terms = &mut self.prover.terms;
            let (after, room) = (root.bytes_after(terms), terms.int(room));
            let (null, enough) = (root.is_null(terms), terms.at_most(room, after));
            let definition = terms.or(null, enough);
            terms.define(after, definition);
        }
    }

    /// What is so of an object that the function cannot name: a symbol, or what `known` says of
    /// the named one that it turns out to be.
    fn of_unknown_object(
        &mut self,
        at: Pointer,
        meaning: Meaning,
        known: &mut dyn FnMut(&mut Self, Pointer) -> Term,
    ) -> Term {
        const MAX_NAMED: usize = 6;
        let flag = self.apply(meaning, Interval::BIT, 1, &[at.object]);
        let mut ways = vec![self.prover.terms.nonzero(flag), at.is_null(&mut self.prover.terms)];
        let own = self.objects.get(at.object).zone.own;
        let named = self.objects.iter().filter(|object| {
            own.count_ones() <= 3
                && object.zone.own & own != 0
                && matches!(object.kind, Kind::Entry | Kind::Global(_) | Kind::Made { .. })
        });
        for other in named.map(|object| object.pointer).take(MAX_NAMED).collect::<Vec<_>>() {
            let (same, holds) = (self.prover.terms.equal(at.object, other.object), known(self, other));
            ways.push(self.prover.terms.and(same, holds));
        }
        self.prover.terms.any(ways)
    }

    pub fn live(&mut self, state: &State, pointer: Pointer) -> Term {
        self.of_targets(state.path, pointer, |this, at| {
            let (at_first, zone) = (this.live_at_first(at), this.objects.get(at.object).zone);
            if !this.log.freed.meets(zone) {
                return at_first;
            }
            let kept = this.never_freed(state.memory, at.object, zone, &mut FxHashMap::default());
            let terms = &mut this.prover.terms;
            let (both, null) = (terms.and(at_first, kept), at.is_null(terms));
            terms.or(null, both)
        })
    }

    fn live_at_first(&mut self, at: Pointer) -> Term {
        let object = self.objects.get_mut(at.object);
        object.usage.live = true;
        match object.kind {
            _ if object.nodes.is_some() => self.of_sources(at, &mut Self::live_at_first),
            Kind::Reached(_) | Kind::Unknown { valid: false } => {
                self.of_unknown_object(at, Meaning::Live(Memory::ENTRY), &mut Self::live_at_first)
            }
            _ => Term::TRUE,
        }
    }

    fn never_freed(
        &mut self,
        mut memory: Memory,
        object: Term,
        zone: Zone,
        joins: &mut FxHashMap<Memory, Term>,
    ) -> Term {
        let mut kept = Term::TRUE;
        loop {
            memory = self.log.last_in(memory, zone);
            let entry = *self.log.entry(memory);
            self.prover.steps += 2;
            let freed = match entry.event {
                Event::Start => return kept,
                Event::Join { selector, arms } if self.log.freed.meets(entry.zone) => {
                    let before = joins.get(&memory).copied().unwrap_or_else(|| {
                        let [first, second] = arms.map(|arm| self.never_freed(arm, object, zone, joins));
                        self.prover.terms.choose(selector, first, second)
                    });
                    joins.insert(memory, before);
                    return self.prover.terms.and(kept, before);
                }
                Event::Free(freed) if self.freed_type(freed).is_some_and(|ty| !self.may_overlap_type(object, ty)) => {
                    Term::FALSE
                }
                Event::Free(freed) => self.prover.terms.equal(freed, object),
                Event::FreeSome(ty)
                    if ty.is_none_or(|ty| self.may_overlap_type(object, ty))
                        && !matches!(
                            self.objects.get(object).kind,
                            Kind::Global(_) | Kind::Made { heap: false, .. }
                        ) =>
                {
                    let flag = self.apply(Meaning::Live(memory), Interval::BIT, entry.age, &[object]);
                    self.prover.terms.is_zero(flag)
                }
                _ => Term::FALSE,
            };
            let terms = &mut self.prover.terms;
            let freed = terms.and(entry.when, freed);
            let spared = terms.not(freed);
            kept = terms.and(kept, spared);
            memory = entry.parent;
        }
    }

    pub(super) fn writable(&mut self, path: Path, pointer: Pointer) -> Term {
        self.of_targets(path, pointer, Self::object_writable)
    }

    fn object_writable(&mut self, at: Pointer) -> Term {
        let object = self.objects.get_mut(at.object);
        object.usage.writable = true;
        match object.kind {
            Kind::Global(id) => self.prover.terms.bool(!self.program.global(id).read_only),
            Kind::Made { read_only, .. } => self.prover.terms.bool(!read_only),
            Kind::Function(_) => Term::FALSE,
            Kind::Null | Kind::Hardware | Kind::Entry => Term::TRUE,
            Kind::Unknown { valid: true } if !object.declared.is_some_and(|ty| ty.target_const) => Term::TRUE,
            _ if object.nodes.is_some() => self.of_sources(at, &mut Self::object_writable),
            Kind::Reached(_) | Kind::Unknown { .. } => {
                self.of_unknown_object(at, Meaning::Writable, &mut Self::object_writable)
            }
        }
    }

    pub(super) fn freeable(&mut self, state: &State, pointer: Pointer) -> Term {
        let block = self.of_targets(state.path, pointer, |this, at| match this.objects.get(at.object).kind {
            Kind::Null => Term::TRUE,
            Kind::Made { heap: true, .. } => this.prover.terms.is_zero(at.offset),
            Kind::Made { .. } | Kind::Global(_) | Kind::Function(_) | Kind::Hardware => Term::FALSE,
            Kind::Entry | Kind::Reached(_) | Kind::Unknown { .. } => {
                let flag = this.apply(Meaning::Freeable, Interval::BIT, 0, &[at.object, at.offset]);
                let terms = &mut this.prover.terms;
                let (null, block) = (at.is_null(terms), terms.nonzero(flag));
                terms.or(null, block)
            }
        });
        let live = self.live(state, pointer);
        self.prover.terms.and(block, live)
    }

    /// That the place is initialised, given that callers initialise what is read of theirs.
    pub(super) fn initialised(&mut self, state: &State, probe: Probe) -> Term {
        let key = (probe.at.object, probe.at.offset, probe.shape);
        if self.objects.shown_initialised.get(&key).is_some_and(|&shown| self.is_still_initialised(shown, state)) {
            return Term::TRUE;
        }
        self.objects.checking_definedness = true;
        let exact = self.read(state, Probe { definedness: true, ..probe }).number();
        self.objects.checking_definedness = false;
        let padding = if exact == Term::TRUE { Term::FALSE } else { self.is_padding(state.path, probe) };
        let exact = self.prover.terms.or(exact, padding);
        let formula = self.relying_on_callers(state.path, exact);
        if formula == Term::TRUE
            && state.path != Path::ROOT
            && self.binders.is_empty()
            && self.stack.len() >= 2
            && self.objects.find(probe.at.object).is_some()
        {
            self.objects.shown_initialised.insert(key, (state.path, state.memory));
        }
        formula
    }

    /// Whether the state comes after the one in which a place was initialised, with nothing between that could undo that.
    fn is_still_initialised(&self, (path, shown): (Path, Memory), state: &State) -> bool {
        let mut memory = state.memory;
        while memory > shown && !self.log.entry(memory).unsets {
            memory = self.log.entry(memory).parent;
        }
        memory == shown && self.prover.facts.common_ancestor(path, state.path) == path
    }

    /// That the probe is of one byte, which lies between the members of a local variable. A copy may read it.
    fn is_padding(&mut self, path: Path, probe: Probe) -> Term {
        if probe.shape.size() > 1 || probe.member.is_some() || self.objects.declared_types.is_empty() {
            return Term::FALSE;
        }
        self.of_targets(path, probe.at, |this, at| match this.objects.declared_types.get(&at.object) {
            Some(&ty) => this.padding_at(ty, at.offset),
            None => Term::FALSE,
        })
    }

    fn padding_at(&mut self, ty: TypeId, offset: Term) -> Term {
        let found = self.program.ty(ty);
        match &found.kind {
            &TypeKind::Array { element, .. } if self.program.ty(element).size > 1 => {
                let within = self.prover.terms.modulo(offset, self.program.ty(element).size.into());
                self.padding_at(element, within)
            }
            TypeKind::Record { fields, .. } if !fields.is_empty() && fields.len() <= MAX_PADDED_FIELDS => {
                let mut all = Vec::new();
                for field in fields {
                    let terms = &mut self.prover.terms;
                    let within = terms.plus(offset, -i128::from(field.offset));
                    let last = terms.int(i128::from(self.program.ty(field.ty).size) - 1);
                    let inside = terms.between(Term::ZERO, within, last);
                    let padding = if inside == Term::FALSE { inside } else { self.padding_at(field.ty, within) };
                    all.push(self.prover.terms.implies(inside, padding));
                }
                self.prover.terms.all(all)
            }
            _ => Term::FALSE,
        }
    }

    pub fn relying_on_callers(&mut self, path: Path, formula: Term) -> Term {
        let asked = self.entry_flags(formula);
        if asked.is_empty() {
            return formula;
        }
        let unaided = self.unaided(formula);
        if self.prover.evident(path, unaided) {
            return Term::TRUE;
        }
        for flag in &asked {
            let (at, shape) = self.objects.places[flag];
            let read = self.note_read(at, shape);
            if path == Path::ROOT
                || !self.binders.is_empty()
                || self.stack.iter().skip(1).any(|it| it.owner == Owner::Nobody)
                || self.stack.len() < 2
            {
                self.objects.get_mut(at.object).usage.surely_read.insert(read);
            } else {
                self.trace.reliances.push(Reliance { object: at.object, read, path, unaided });
            }
        }
        self.prover.terms.substitute(formula, &mut asked.iter().map(|&flag| (flag, Term::ONE)).collect::<Memo>())
    }

    /// The formula, if nothing was initialised on entry.
    pub fn unaided(&mut self, formula: Term) -> Term {
        let mut unset: Memo = self.entry_flags(formula).into_iter().map(|flag| (flag, Term::ZERO)).collect();
        self.prover.terms.substitute(formula, &mut unset)
    }

    /// The symbols in the formula that say what was initialised on entry.
    pub fn entry_flags(&mut self, formula: Term) -> Vec<Term> {
        self.prover
            .terms
            .leaves(formula)
            .iter()
            .copied()
            .filter(|leaf| self.objects.places.contains_key(leaf))
            .collect()
    }

    /// Asks callers no more for what the loops' invariants show that the function writes before it reads.
    pub fn drop_needless_reads(&mut self) {
        let mut groups: IndexMap<Term, Vec<Reliance>> = IndexMap::new();
        self.trace.reliances.iter().for_each(|it| groups.entry(it.object).or_default().push(*it));
        for (object, reliances) in groups {
            let is_needless =
                |it: &Reliance| it.unaided != Term::FALSE && self.prover.proves(it.path, it.unaided, Effort::Full);
            if reliances.iter().all(is_needless) {
                let usage = &mut self.objects.get_mut(object).usage;
                usage
                    .read
                    .retain(|read| usage.surely_read.contains(read) || reliances.iter().all(|it| it.read != *read));
            }
        }
    }

    pub(super) fn need_initialised(&mut self, at: Pointer, shape: Shape) {
        let read = self.note_read(at, shape);
        self.objects.get_mut(at.object).usage.surely_read.insert(read);
    }

    fn note_read(&mut self, at: Pointer, shape: Shape) -> Run {
        let size = self.prover.terms.int(shape.size());
        let reach = self.reach_of(at, size);
        let (terms, root) = (&mut self.prover.terms, self.objects.get(at.object).pointer);
        let start = match reach {
            Reach::Between(start, _) => terms.add(root.offset, start),
            Reach::Indexed => root.offset,
            Reach::Tail(start) => terms.plus(root.offset, start),
        };
        let distance = terms.sub(at.offset, start);
        let distance = terms.linear(distance);
        let stride = terms.stride_of(&distance);
        let run = match stride {
            0 => Run { reach, phase: distance.constant, stride: shape.size(), shape },
            _ if stride < shape.size() => Run { reach, phase: 0, stride: 1, shape: Shape::BYTE },
            _ => Run { reach, phase: distance.constant.rem_euclid(stride), stride, shape },
        };
        let read = &mut self.objects.get_mut(at.object).usage.read;
        if !read.contains(&run) {
            read.push(run);
        }
        run
    }

    /// That the scalars at `first`, `first + stride`... are initialised, as far as they end within
    /// `size` bytes and lie within the pointer's bounds.
    pub(super) fn all_initialised(
        &mut self,
        state: &State,
        first: Pointer,
        size: Term,
        stride: i128,
        shape: Shape,
    ) -> Term {
        const MAX_LISTED: i128 = 2048;
        let terms = &mut self.prover.terms;
        let (room, spare) = (first.bytes_after(terms), terms.plus(size, -shape.size()));
        let last = terms.quotient(spare, stride);
        let element = |this: &mut Self, index: Term| {
            let terms = &mut this.prover.terms;
            let distance = terms.scale(index, stride);
            let (at, end) = (first.moved(terms, distance), terms.plus(distance, shape.size()));
            let (above, below) = (terms.at_most(at.low, at.offset), terms.at_most(end, room));
            let inside = terms.and(above, below);
            let set = if inside == Term::FALSE { Term::TRUE } else { this.initialised(state, Probe::new(at, shape)) };
            this.prover.terms.implies(inside, set)
        };
        if last == Term::ZERO {
            return element(self, Term::ZERO);
        }
        let general = self.for_all(Term::ZERO, last, element);
        let most = self.prover.terms.range(last).high.min(self.prover.terms.range(room).high / stride);
        if general == Term::TRUE || most > MAX_LISTED || self.prover.terms.value(last).is_none() {
            return general;
        }
        let each: Vec<Term> = (0..=most)
            .map(|index| {
                let index = self.prover.terms.int(index);
                element(self, index)
            })
            .collect();
        let listed = self.prover.terms.all(each);
        if matches!(listed, Term::TRUE | Term::FALSE) { listed } else { general }
    }

    pub fn for_all(&mut self, low: Term, high: Term, body: impl FnOnce(&mut Self, Term) -> Term) -> Term {
        let variable = self.prover.terms.bound_variable();
        self.binders.push(variable);
        let body = body(self, variable);
        self.binders.pop();
        self.prover.terms.forall(variable, low, high, body)
    }
}
