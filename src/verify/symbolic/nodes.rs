//! Pointers that a run cannot follow, but that can only be null or lead to a valid node.
//!
//! Such a pointer leads to one of three things: a node that was linked in on entry, for which the
//! ambient conditions vouch; a node that was complete when it was lost from sight; or a place that
//! the run can name. A check on the pointer is noted for callers and made of each named place.

use super::{Event, Executor, Kind, Memory, Pointer, Probe, Reach, Scalar, State, Value, Zone};
use crate::checks::Check;
use crate::ir::{Expr, TypeId, TypeKind};
use crate::logic::{Path, Term};
use crate::verify::summary::{Content, NodeUse};
use rustc_hash::FxHashSet;
use std::rc::Rc;

const MAX_SOURCES: usize = 48;

/// A named place, with a condition without which no link leads there.
pub type Source = (Term, Pointer);

#[derive(Clone, Debug)]
pub struct Nodes {
    pub pointee: TypeId,
    /// The history that accounts for the node's own links.
    pub drawn_at: Memory,
    pub sources: Vec<Source>,
}

impl Executor<'_> {
    pub(super) fn trust(&mut self, pointer: Pointer, nodes: Nodes) {
        self.objects.get_mut(pointer.object).nodes = Some(Rc::new(nodes));
    }

    /// Whether the probe reads a pointer from a place that is meant for one of its type.
    pub(super) fn link_type(&mut self, probe: Probe) -> Option<TypeId> {
        let pointee = probe.pointer_type?.target;
        let size = self.prover.terms.int(probe.shape.size());
        let meant = self.pointees_in(probe.at, size, probe.member).is_none_or(|found| found.contains(&pointee));
        (meant && self.program.ty(pointee).kind != TypeKind::Function).then_some(pointee)
    }

    /// Trusts a pointer that was read from `holder` in a state of which little else is known.
    pub(super) fn draw(&mut self, pointer: Pointer, memory: Memory, probe: Probe) {
        let holder = self.objects.get(probe.at.object);
        let drawn_at = match &holder.nodes {
            Some(nodes) => memory.max(nodes.drawn_at),
            None if holder.is_untraced() || memory == Memory::ENTRY => return,
            None if matches!(holder.kind, Kind::Unknown { .. }) => return,
            None => memory,
        };
        let zone = self.objects.get(pointer.object).zone;
        if let Some(pointee) = self.link_type(probe)
            && let Some(sources) = self.linked_in(drawn_at, zone, pointee)
        {
            self.trust(pointer, Nodes { pointee, drawn_at, sources });
        }
    }

    /// Any pointer of the type that memory holds and that leads into the zone.
    pub(super) fn any_link(&mut self, memory: Memory, zone: Zone, pointee: TypeId) -> Pointer {
        let pointer = self.unknown_pointer(zone, false, Some(pointee));
        let zone = self.objects.get(pointer.object).zone;
        if let Some(sources) = self.linked_in(memory, zone, pointee) {
            self.trust(pointer, Nodes { pointee, drawn_at: memory, sources });
        }
        pointer
    }

    /// The named places that links of one type into the zone can lead to; `None` if one may be invalid.
    pub(super) fn linked_in(&mut self, memory: Memory, zone: Zone, pointee: TypeId) -> Option<Vec<Source>> {
        let holders = Zone { own: zone.beyond, ..zone };
        if !self.context.settings.checks.contains(Check::Uninit) && holders.meets(Zone::MADE) {
            return None;
        }
        let mut sources = self.initial_links(holders, pointee)?;
        let (mut pending, mut seen) = (vec![memory], FxHashSet::default());
        while let Some(next) = pending.pop() {
            let at = self.log.last_in(next, holders.union(Zone::LINKS));
            if at == Memory::ENTRY || !seen.insert(at) {
                continue;
            }
            let entry = *self.log.entry(at);
            self.prover.steps += 4;
            pending.push(entry.parent);
            let (stored, set) = match entry.event {
                Event::Join { arms, .. } => {
                    pending.extend(arms);
                    continue;
                }
                Event::Held(pointer, ty) if ty == pointee && self.zone_of(pointer).meets(zone) => (pointer, Term::TRUE),
                _ if !self.may_change_link(entry.event, pointee) => continue,
                Event::Store { value: Value::Pointer(pointer), set, .. } => (pointer, set),
                _ => return None,
            };
            let guards: Vec<Term> = self.prover.facts.guards(Path::ROOT, entry.path).collect();
            let guard = self.prover.terms.all(guards.into_iter().chain([entry.when, set]));
            self.add_sources(entry.path, (guard, stored), pointee, &mut sources)?;
        }
        Some(sources)
    }

    fn may_change_link(&mut self, event: Event, pointee: TypeId) -> bool {
        let holds = |found: Option<super::views::Pointees>| found.is_none_or(|found| found.contains(&pointee));
        match event {
            Event::Stray(ty) => ty == pointee,
            Event::Store { to, shape, member, .. } => {
                let size = self.prover.terms.int(shape.size());
                holds(self.pointees_in(to, size, member))
            }
            Event::Fill { to, size, byte } => byte != Term::ZERO && holds(self.pointees_in(to, size, None)),
            // A copy between like types moves links, and the zones say from where.
            Event::Copy { to, size, from, .. } => {
                let (target, source) = (self.pointees_in(to, size, None), self.pointees_in(from, size, None));
                !(source.is_some() && target.as_ref().is_none_or(|_| target == source) && holds(source))
                    && holds(target)
            }
            Event::Scramble { to, size, how, .. } => {
                how.content == Content::Bytes && holds(self.pointees_in(to, size, how.member))
            }
            Event::ScrambleZone(how) => {
                how.content == Content::Bytes && holds(how.member.map(|member| self.pointees_of(member)))
            }
            Event::Start | Event::Join { .. } | Event::Free(_) | Event::FreeSome(_) | Event::Held(..) => false,
        }
    }

    /// The links in initialisers, for which no caller vouches.
    fn initial_links(&mut self, holders: Zone, pointee: TypeId) -> Option<Vec<Source>> {
        let (program, mut sources) = (self.program, Vec::new());
        if !holders.meets(Zone::CONSTANTS) && !self.context.starts_program(self.function) {
            return Some(sources);
        }
        let globals = self.objects.iter().filter_map(|object| match object.kind {
            Kind::Global(id) if object.zone.meets(holders) && self.starts_as_initialised(id) => Some(id),
            _ => None,
        });
        let nowhere = State::entering(Path::ROOT, Memory::ENTRY, &[]);
        for initial in
            globals.collect::<Vec<_>>().into_iter().flat_map(|id| program.global(id).initialiser.iter()).flatten()
        {
            if matches!(program.ty(initial.ty).kind, TypeKind::Pointer(ty) if ty.target == pointee)
                && initial.value != Expr::Null
            {
                let pointer = self.pointer(&nowhere, &initial.value);
                self.add_sources(Path::ROOT, (Term::TRUE, pointer), pointee, &mut sources)?;
            }
        }
        Some(sources)
    }

    /// Adds the named places that the pointer stands for; `None` if it may be no valid link.
    pub(super) fn add_sources(
        &mut self,
        path: Path,
        (guard, pointer): Source,
        pointee: TypeId,
        sources: &mut Vec<Source>,
    ) -> Option<()> {
        for (when, target) in self.targets_at(path, pointer) {
            let (guard, object) = (self.prover.terms.and(guard, when), self.objects.get(target.object));
            let found = match &object.nodes {
                _ if object.kind == Kind::Null || guard == Term::FALSE => continue,
                Some(nodes) if nodes.pointee == pointee && target == object.pointer => nodes.sources.clone(),
                _ if object.is_lost()
                    || matches!(object.kind, Kind::Function(_))
                    || !self.can_hold(target.object, pointee) =>
                {
                    let null = target.is_null(&mut self.prover.terms);
                    let harmless = self.prover.terms.implies(guard, null);
                    self.prover.evident(path, harmless).then_some(Vec::new())?
                }
                _ => vec![(Term::TRUE, target)],
            };
            for (own, place) in found {
                let guard = self.prover.terms.and(guard, own);
                match sources.iter_mut().find(|known| known.1 == place) {
                    Some(known) => known.0 = self.prover.terms.or(known.0, guard),
                    None => sources.push((guard, place)),
                }
            }
        }
        (sources.len() <= MAX_SOURCES).then_some(())
    }

    /// That `holds` is true of the place that `at` is in each named node.
    pub(super) fn of_sources(&mut self, at: Pointer, holds: &mut dyn FnMut(&mut Self, Pointer) -> Term) -> Term {
        let object = self.objects.get(at.object);
        let (root, Some(nodes)) = (object.pointer, object.nodes.clone()) else { return Term::FALSE };
        let distance = self.prover.terms.sub(at.offset, root.offset);
        nodes.sources.iter().fold(Term::TRUE, |all, &(guard, source)| {
            let place = source.moved(&mut self.prover.terms, distance);
            let formula = holds(self, place);
            let terms = &mut self.prover.terms;
            let relevant = [guard, terms.equal(at.object, source.object), terms.nonzero(source.object)];
            let relevant = terms.all(relevant);
            let formula = terms.implies(relevant, formula);
            terms.and(all, formula)
        })
    }

    /// Whether a node's scalar was initialised before anything that the log shows.
    pub(super) fn node_initialised(&mut self, probe: Probe, drawn_at: Memory) -> Term {
        let size = self.prover.terms.int(probe.shape.size());
        let fixed = |this: &Self, term| this.prover.terms.value(term).is_some_and(|bytes| bytes >= 0);
        if !matches!(self.reach_of(probe.at, size), Reach::Between(start, end) if fixed(self, start) && fixed(self, end))
        {
            return self.unknown(Memory::ENTRY, probe).number();
        }
        let ambient = self.entry_flag(probe);
        let named = self
            .of_sources(probe.at, &mut |this, at| this.read_in(Path::ROOT, drawn_at, Probe { at, ..probe }).number());
        // Where that is not shown, the scalar may still be initialised.
        let (shown, anyway) = (self.prover.terms.and(ambient, named), self.unknown(Memory::ENTRY, probe).number());
        self.prover.terms.or(shown, anyway)
    }

    /// That every link of one type into the zone is as the callee needs it.
    pub(super) fn meets_node_use(&mut self, state: &State, zone: Zone, wanted: &NodeUse) -> Option<[Term; 2]> {
        let node = self.any_link(state.memory, zone, wanted.pointee);
        self.objects.get(node.object).nodes.as_ref()?;
        let room = self.prover.terms.int(wanted.room);
        let mut valid = vec![self.live(state, node)];
        valid.extend((wanted.room > 0).then(|| self.in_bounds(state.path, node, room, true)));
        valid.extend(wanted.writable.then(|| self.writable(state.path, node)));
        let mut set = Vec::new();
        for &(start, end, stride, shape) in &wanted.initialised {
            let terms = &mut self.prover.terms;
            let (first, size) = (node.plus(terms, start), terms.int(end - start));
            let member = Pointer { low: first.offset, high: terms.add(first.offset, size), ..first };
            set.push(self.all_initialised(state, member, size, stride, shape));
        }
        let terms = &mut self.prover.terms;
        let null = node.is_null(terms);
        Some([valid, set].map(|each| {
            let all = terms.all(each);
            terms.or(null, all)
        }))
    }

    /// Notes a pointer that is stored where the object's type has none.
    pub(super) fn note_pointer_store(&mut self, place: Probe, value: Value) {
        if let (Value::Pointer(pointer), Some(ty)) = (value, place.pointer_type) {
            self.type_block(pointer, ty.target);
        }
        if place.shape.scalar == Scalar::Pointer && place.member.is_none() {
            let size = self.prover.terms.int(place.shape.size());
            for (_, target) in self.targets(place.at) {
                let misplaced = self.pointees_in(target, size, None).is_some_and(|found| found.is_empty());
                self.objects.get_mut(target.object).recast |= misplaced;
            }
        }
    }
}
