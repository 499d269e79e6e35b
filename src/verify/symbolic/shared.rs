//! Memory that others change too: what a `volatile` read gives, and what the program keeps true of it.

use super::nodes::Nodes;
use super::{Choice, Executor, Kind, Memory, Pointer, Probe, Scalar, Shape, State, Value};
use crate::ir::{GlobalId, TypeId, TypeKind};
use crate::logic::{Path, Term};
use crate::verify::kept::{Kept, Limit, Subject, innermost};

/// A value that a place with limits is seen to have, or is given.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub path: Path,
    pub memory: Memory,
    pub at: Pointer,
    pub shape: Shape,
    /// `None` for a volatile store to who knows which member.
    pub subject: Option<Subject>,
    pub value: Value,
    pub stored: bool,
    /// The condition under which it is that place.
    pub when: Term,
}

impl Executor<'_> {
    pub(super) fn volatile_load(&mut self, state: &mut State, place: Probe) -> Value {
        let targets = self.targets_at(state.path, place.at);
        let kinds: Vec<Kind> = targets.iter().map(|target| self.objects.get(target.1.object).kind).collect();
        let hardware = |kind: &Kind| match *kind {
            Kind::Global(id) => {
                let global = self.program.global(id);
                global.initialiser.is_none() || global.placed || !(global.stored_to || global.address_escapes)
            }
            kind => kind == Kind::Hardware,
        };
        if kinds.iter().all(hardware) {
            return self.choose(state.path, place.shape, true);
        }
        let interrupted = !kinds.iter().any(hardware);
        let undisturbed = self.read(state, place);
        let zone = self.zone_of(place.at);
        let handed_out = self.log.handed_out.meets(zone);
        let seen_by_others = handed_out || self.log.links.iter().any(|link| link.1.meets(zone));
        if kinds.iter().all(|kind| matches!(kind, Kind::Made { heap: false, .. })) && !seen_by_others {
            return undisturbed;
        }
        let value = match undisturbed {
            Value::Number(undisturbed) => {
                let value = self.prover.terms.fresh(place.shape.range());
                self.set_external(value, true);
                self.trace.choices.push(Choice {
                    point: self.point,
                    path: state.path,
                    value,
                    undisturbed: Some(undisturbed),
                });
                Value::Number(value)
            }
            Value::Pointer(undisturbed) => Value::Pointer(self.volatile_pointer(state, place, undisturbed)),
        };
        if let (&[(_, at)], true) = (&targets[..], interrupted) {
            let subjects = self.subjects_at(at, place.shape);
            subjects.into_iter().for_each(|subject| self.rely(state, subject, Probe { at, ..place }, value));
        }
        value
    }

    fn volatile_pointer(&mut self, state: &State, place: Probe, undisturbed: Pointer) -> Pointer {
        let (holder, pointee) = (self.zone_of(place.at), place.pointer_type.map(|ty| ty.target));
        let zone = self.log.reach(holder).union(self.zone_of(undisturbed));

        let pointer = self.unknown_pointer(zone, false, pointee);
        self.set_external(pointer.object, true);
        let subjects = if self.objects.find(place.at.object).is_some() {
            self.subjects_at(place.at, place.shape)
        } else {
            Vec::new()
        };
        let valid = subjects.iter().any(|&subject| {
            self.context.kept(subject).iter().any(|kept| (kept.subject, kept.limit) == (subject, Limit::Valid))
        });
        let mut sources = Vec::new();
        if let Some(pointee) = pointee.filter(|_| valid)
            && self.add_sources(state.path, (Term::TRUE, undisturbed), pointee, &mut sources).is_some()
        {
            self.trust(pointer, Nodes { pointee, drawn_at: state.memory, sources });
            // Only that it was valid when it was stored has been proved.
            if let Some(&Subject::Global(id, _)) = subjects.first() {
                let name = &self.program.global(id).name;
                self.assumptions.insert(format!(
                    "a pointer that an interrupt stores in {name} stays valid, and leads to nothing that is used by name beside it"
                ));
            }
        }
        pointer
    }

    fn subjects_at(&mut self, at: Pointer, shape: Shape) -> Vec<Subject> {
        let object = self.objects.get(at.object);
        let (kind, distance) = (object.kind, self.prover.terms.sub(at.offset, object.pointer.offset));
        let mut subjects = Vec::new();
        if let (Kind::Global(id), Some(Ok(offset))) = (kind, self.prover.terms.value(distance).map(u64::try_from)) {
            subjects.push(Subject::Global(id, offset));
        }
        let distance = self.prover.terms.linear(distance);
        let member = self.layout(at.object).and_then(|ty| {
            let size = i128::from(self.program.ty(ty).size);
            (self.prover.terms.stride_of(&distance) % size == 0).then_some(())?;
            innermost(self.program, ty, distance.constant.rem_euclid(size) as u64)
        });
        let scalar = |ty: TypeId| matches!(self.program.ty(ty).kind, TypeKind::Int(_) | TypeKind::Pointer(_));
        let member = member.filter(|member| scalar(member.2) && Shape::of(self.program, member.2, None) == shape);
        subjects.extend(member.map(|(record, offset, _)| Subject::Member(record, offset)));
        subjects
    }

    /// While limits are on trial, what is known of a read is attached later.
    fn rely(&mut self, state: &mut State, subject: Subject, Probe { at, shape, .. }: Probe, value: Value) {
        if !self.context.kept(subject).iter().any(|kept| kept.subject == subject) {
            return;
        }
        let (path, memory) = (self.prover.facts.mark(state.path), state.memory);
        let read = Sighting { path, memory, at, shape, subject: Some(subject), value, stored: false, when: Term::TRUE };
        state.path = if self.context.tried.is_some() {
            self.trace.sightings.push(read);
            path
        } else {
            let relied = self.relied(self.context.kept(subject), read);
            self.prover.assume(path, relied)
        };
    }

    /// What the limits say of a value that is read.
    pub fn relied(&mut self, limits: &[Kept], read: Sighting) -> Term {
        let applies =
            |kept: &&Kept| Some(kept.subject) == read.subject && Shape::of(self.program, kept.ty, None) == read.shape;
        limits.iter().filter(applies).collect::<Vec<_>>().into_iter().fold(Term::TRUE, |all, kept| {
            let (premise, holds) = (self.premise(limits, kept, read), self.within_limit(kept, read));
            let fact = self.prover.terms.implies(premise, holds);
            self.prover.terms.and(all, fact)
        })
    }

    /// What a store must show for the limit to be kept.
    pub fn owed(&mut self, limits: &[Kept], kept: &Kept, store: Sighting) -> Term {
        let same_shape = Shape::of(self.program, kept.ty, None) == store.shape;
        let holds = match store.subject {
            None if matches!(kept.subject, Subject::Member(..)) && store.shape.width <= 8 || same_shape => {
                self.prover.terms.bool(matches!(kept.subject, Subject::Global(..)))
            }
            subject if subject != Some(kept.subject) => return Term::TRUE,
            _ if !same_shape => Term::FALSE,
            _ if kept.limit == Limit::Valid => {
                let valid = self.outlives_store(kept, store);
                self.prover.terms.bool(valid)
            }
            _ => {
                // What the limit rests on has held since before the function began.
                let at_first = Sighting { memory: Memory::ENTRY, ..store };
                let mut premise =
                    if self.on_entry(store.at.object) { self.premise(limits, kept, at_first) } else { Term::TRUE };
                if let Subject::Member(..) = kept.subject {
                    let now = self.premise(limits, kept, store);
                    premise = self.prover.terms.and(premise, now);
                }
                let holds = self.within_limit(kept, store);
                self.prover.terms.implies(premise, holds)
            }
        };
        self.prover.terms.implies(store.when, holds)
    }

    fn outlives_store(&mut self, kept: &Kept, store: Sighting) -> bool {
        let TypeKind::Pointer(ty) = self.program.ty(kept.ty).kind else { return false };
        let (mut sources, size) = (Vec::new(), self.prover.terms.int(self.program.ty(ty.target).size.into()));
        self.add_sources(store.path, (store.when, store.value.pointer()), ty.target, &mut sources).is_some()
            && sources.into_iter().all(|(guard, place)| {
                let state = State::entering(store.path, store.memory, &[]);
                let (room, null) =
                    (self.in_bounds(store.path, place, size, true), place.is_null(&mut self.prover.terms));
                let valid =
                    [self.prover.terms.or(null, room), self.live(&state, place), self.writable(store.path, place)];
                let valid = self.prover.terms.all(valid);
                let valid = self.prover.terms.implies(guard, valid);
                !matches!(self.objects.get(place.object).kind, Kind::Made { .. })
                    && self.prover.follows(store.path, valid)
            })
    }

    /// That the limit holds of what this thread last left there, and in the members that share the limit.
    fn premise(&mut self, limits: &[Kept], kept: &Kept, seen: Sighting) -> Term {
        let places: Vec<(&Kept, i128)> = match kept.subject {
            Subject::Global(id, _) if self.program.global(id).is_static => Vec::new(),
            Subject::Global(..) => vec![(kept, 0)],
            Subject::Member(record, own) => limits
                .iter()
                .filter_map(|other| match other.subject {
                    Subject::Member(ty, offset) if (ty, other.limit) == (record, kept.limit) => {
                        Some((other, i128::from(offset) - i128::from(own)))
                    }
                    _ => None,
                })
                .collect(),
        };
        places.into_iter().fold(Term::TRUE, |all, (other, distance)| {
            let at = seen.at.plus(&mut self.prover.terms, distance);
            let value = self.read_in(seen.path, seen.memory, self.typed_probe(at, other.ty, other.subject));
            let holds = self.within_limit(other, Sighting { at, value, ..seen });
            self.prover.terms.and(all, holds)
        })
    }

    fn typed_probe(&self, at: Pointer, ty: TypeId, subject: Subject) -> Probe {
        let pointer_type = if let TypeKind::Pointer(ty) = self.program.ty(ty).kind { Some(ty) } else { None };
        let member = match subject {
            Subject::Member(record, start) => {
                Some(crate::ir::Member { record, start, end: start + self.program.ty(ty).size })
            }
            Subject::Global(..) => None,
        };
        Probe { pointer_type, member, ..Probe::new(at, Shape::of(self.program, ty, None)) }
    }

    fn within_limit(&mut self, kept: &Kept, seen: Sighting) -> Term {
        let (low, high) = match (kept.limit, kept.subject) {
            (Limit::AtMost(most), _) => (seen.value.number(), self.prover.terms.int(most)),
            (Limit::AtLeast(least), _) => (self.prover.terms.int(least), seen.value.number()),
            (Limit::Below { offset, ty, strict }, Subject::Member(record, own)) => {
                let at = seen.at.plus(&mut self.prover.terms, i128::from(offset) - i128::from(own));
                let size =
                    self.read_in(seen.path, seen.memory, self.typed_probe(at, ty, Subject::Member(record, offset)));
                (self.prover.terms.plus(seen.value.number(), strict.into()), size.number())
            }
            (Limit::NonNull, _) => return self.prover.terms.nonzero(seen.value.pointer().object),
            (Limit::Valid | Limit::Below { .. }, _) => return Term::TRUE,
        };
        self.prover.terms.at_most(low, high)
    }

    pub fn is_constant_value(&self, value: Value) -> bool {
        matches!(value, Value::Number(number) if self.prover.terms.value(number).is_some())
    }

    /// Notes what a volatile store gives a member, for the limits on trial.
    pub(super) fn sight_store(&mut self, state: &State, place: Probe, value: Value) {
        let on_trial =
            self.stack.len() == 2 || self.stack.last().is_some_and(|top| self.mode.entered.contains(&top.function));
        if self.context.tried.is_none() || !self.writing_volatile || !on_trial {
            return;
        }
        for (when, at) in self.targets_at(state.path, place.at) {
            let subject =
                self.subjects_at(at, place.shape).into_iter().find(|subject| matches!(subject, Subject::Member(..)));
            let object = self.objects.get(at.object);
            let is_variable = matches!(object.kind, Kind::Global(_) | Kind::Made { heap: false, .. });
            let scalars = object.element.is_some_and(|ty| !matches!(self.program.ty(ty).kind, TypeKind::Record { .. }));
            if object.holds_data() && (subject.is_some() || !(is_variable && scalars)) {
                let (path, memory) = (state.path, state.memory);
                self.trace.sightings.push(Sighting {
                    path,
                    memory,
                    at,
                    shape: place.shape,
                    subject,
                    value,
                    stored: true,
                    when,
                });
            }
        }
    }

    /// Those on trial, or else those that the run has met.
    fn kept_variables(&self, volatile: bool) -> Vec<(GlobalId, u64, TypeId)> {
        let place = |kept: &Kept| match kept.subject {
            Subject::Global(id, offset) if kept.volatile == volatile => Some((id, offset, kept.ty)),
            _ => None,
        };
        let of_object =
            |kind| if let Kind::Global(id) = kind { self.context.kept(Subject::Global(id, 0)) } else { &[] };
        let mut places: Vec<_> = match &self.context.tried {
            Some(tried) => tried.iter().filter_map(place).collect(),
            None => self.objects.iter().flat_map(|object| of_object(object.kind)).filter_map(place).collect(),
        };
        places.dedup();
        places
    }

    fn variable_probe(&mut self, (id, offset, ty): (GlobalId, u64, TypeId)) -> (Subject, Probe) {
        let at = self.global(id).plus(&mut self.prover.terms, offset.into());
        (Subject::Global(id, offset), self.typed_probe(at, ty, Subject::Global(id, offset)))
    }

    /// Notes what variables hold where their limits are due: volatile ones after the write that made
    /// `state`, and others as control leaves the function.
    pub(super) fn sight_variables(&mut self, state: &State, volatile: bool) {
        if self.context.tried.is_none() || self.stack.len() != 2 {
            return;
        }
        for variable in self.kept_variables(volatile) {
            let (subject, probe) = self.variable_probe(variable);
            let last = self.log.last_in(state.memory, self.objects.get(probe.at.object).zone);
            let value = self.read(state, probe);
            let just_written =
                last == state.memory && value != self.read_in(state.path, self.log.entry(last).parent, probe);
            if last != Memory::ENTRY && (just_written || !volatile) {
                let (path, memory, Probe { at, shape, .. }) = (state.path, state.memory, probe);
                self.trace.sightings.push(Sighting {
                    path,
                    memory,
                    at,
                    shape,
                    subject: Some(subject),
                    value,
                    stored: true,
                    when: Term::TRUE,
                });
            }
        }
    }

    /// Takes the limits of ordinary statics as holding, where control has just come from another function.
    pub(super) fn rely_on_statics(&mut self, state: &mut State, since: Option<Memory>) {
        for variable in self.kept_variables(false) {
            let number = self.prover.terms.int(1 + i128::from(variable.0.0));
            let zone = self.objects.find(number).map(|object| object.zone);
            let changed = zone.zip(since).is_some_and(|(zone, since)| self.log.last_in(state.memory, zone) > since);
            if changed || self.context.tried.is_some() {
                let (subject, probe) = self.variable_probe(variable);
                let value = self.read(state, probe);
                self.rely(state, subject, probe, value);
            }
        }
    }

    /// Gives what an ordinary static holds on entry its limits.
    pub(super) fn limit_entry_content(&mut self, id: GlobalId, probe: Probe, value: Value) {
        let atom = if probe.shape.scalar == Scalar::Pointer { value.pointer().object } else { value.number() };
        let subject = self.prover.terms.value(probe.at.offset).map(|offset| Subject::Global(id, offset as u64));
        let limits = self.context.kept(Subject::Global(id, 0));
        if self.context.tried.is_none()
            && limits.iter().any(|kept| Some(kept.subject) == subject && !kept.volatile)
            && self.meaning(atom).is_some()
            && self.prover.terms.definition(atom).is_none()
        {
            let Probe { at, shape, .. } = probe;
            let read = Sighting {
                path: Path::ROOT,
                memory: Memory::ENTRY,
                at,
                shape,
                subject,
                value,
                stored: false,
                when: Term::TRUE,
            };
            let relied = self.relied(limits, read);
            self.prover.terms.define(atom, relied);
        }
    }
}
