//! What stays known of links when a loop or a summary stands for the stores that made them.

use super::nodes::Source;
use super::views::{Pointees, add_pointees};
use super::{Event, Executor, Kind, Memory, Pointer, Probe, Shape, State, Value};
use crate::ir::{TypeId, TypeKind};
use crate::logic::{Effort, Path, Term};
use crate::verify::summary::Content;
use indexmap::IndexSet;

/// How deep one state is searched for blocks, and how often one is looked at. Many ways may lead to each.
const MAX_BLOCKS: usize = 16;
const MAX_VISITS: usize = 256;

/// What a later reader of links must allow for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leftover {
    /// Some link of the type may lead here.
    Held(Pointer, TypeId),
    /// Some link of the type may be invalid.
    Stray(TypeId),
}

type PlaceTest = dyn Fn(&mut Executor, Pointer) -> bool;

/// The end of an iteration or of a call, after which only some places keep their names.
pub struct Vouching {
    pub state: State,
    pub survives: Box<PlaceTest>,
    pub leftovers: IndexSet<Leftover>,
    searched: Vec<Pointer>,
    visits: usize,
}

impl Vouching {
    pub fn new(state: &State, survives: impl Fn(&mut Executor, Pointer) -> bool + 'static) -> Vouching {
        Vouching {
            state: state.clone(),
            survives: Box::new(survives),
            leftovers: IndexSet::new(),
            searched: Vec::new(),
            visits: 0,
        }
    }
}

impl Executor<'_> {
    /// The surviving places that the pointer can lead to, if all else that it can is a valid node.
    pub fn vouch(&mut self, end: &mut Vouching, link: Source, pointee: TypeId) -> Option<Vec<Source>> {
        let mut sources = Vec::new();
        self.add_sources(end.state.path, link, pointee, &mut sources)?;
        sources.retain(|&source| !self.is_complete(end, source, pointee));
        sources.iter().all(|source| (end.survives)(self, source.1)).then_some(sources)
    }

    fn leave_link(&mut self, end: &mut Vouching, link: Source, pointee: TypeId) {
        match self.vouch(end, link, pointee) {
            Some(sources) => end.leftovers.extend(sources.iter().map(|source| Leftover::Held(source.1, pointee))),
            None => _ = end.leftovers.insert(Leftover::Stray(pointee)),
        }
    }

    /// Whether the place is a live heap node, all of it initialised. Its own links are left behind.
    pub(super) fn is_complete(&mut self, end: &mut Vouching, (guard, node): Source, pointee: TypeId) -> bool {
        let (program, size) = (self.program, self.program.ty(pointee).size);
        if !matches!(self.objects.get(node.object).kind, Kind::Made { heap: true, .. })
            || !matches!(program.ty(pointee).kind, TypeKind::Record { .. })
            || size == 0
            || end.visits == MAX_VISITS
        {
            return false;
        }
        end.visits += 1;
        let mut state = end.state.clone();
        state.path = self.prover.facts.branch_into(&mut self.prover.terms, state.path, guard);
        let size = self.prover.terms.int(size.into());
        let mut conditions = vec![self.live(&state, node), self.in_bounds(state.path, node, size, false)];
        let (mut pending, mut links, mut hidden) = (vec![(pointee, node, None)], Vec::new(), Pointees::new());
        while let Some((ty, at, bits)) = pending.pop() {
            let scalar = || Probe::new(at, Shape::of(program, ty, bits));
            match &program.ty(ty).kind {
                TypeKind::Record { union: false, fields } => pending.extend(
                    fields
                        .iter()
                        .map(|field| (field.ty, at.plus(&mut self.prover.terms, field.offset.into()), field.bits)),
                ),
                TypeKind::Record { .. } | TypeKind::Array { .. } => {
                    let size = self.prover.terms.int(program.ty(ty).size.into());
                    conditions.push(if size == Term::ZERO {
                        Term::FALSE
                    } else {
                        self.all_initialised(&state, at, size, 1, Shape::BYTE)
                    });
                    add_pointees(program, ty, (0, i128::MAX), &mut hidden);
                }
                kind => {
                    conditions.push(self.read(&state, Probe { definedness: true, ..scalar() }).number());
                    if let TypeKind::Pointer(ty) = *kind {
                        links.push((Probe { pointer_type: Some(ty), ..scalar() }, ty.target));
                    }
                }
            }
        }
        let complete = self.prover.terms.all(conditions);
        if end.searched.len() > MAX_BLOCKS || !self.prover.proves(state.path, complete, Effort::Light) {
            return false;
        }
        // A node that leads back to itself is being searched already.
        if !end.searched.contains(&node) {
            end.searched.push(node);
            end.leftovers.extend(hidden.into_iter().map(Leftover::Stray));
            for (probe, pointee) in links {
                let link = self.read(&state, probe).pointer();
                self.leave_link(end, (guard, link), pointee);
            }
            end.searched.pop();
        }
        true
    }

    /// What the event writes, as far as links go. Notes those that it leaves behind.
    pub fn content_of(&mut self, end: &mut Vouching, memory: Memory) -> Content {
        let entry = *self.log.entry(memory);
        let guard = |this: &mut Self, set| {
            let guards: Vec<Term> = this.prover.facts.guards(Path::ROOT, entry.path).collect();
            this.prover.terms.all(guards.into_iter().chain([entry.when, set]))
        };
        let (to, size, member) = match entry.event {
            Event::Held(pointer, pointee) => {
                let guard = guard(self, Term::TRUE);
                self.leave_link(end, (guard, pointer), pointee);
                return Content::Data;
            }
            Event::Stray(pointee) => {
                end.leftovers.insert(Leftover::Stray(pointee));
                return Content::Data;
            }
            Event::Store { value: Value::Pointer(Pointer::NULL), .. } => return Content::Zeros,
            Event::Store { to, shape, member, value: Value::Pointer(stored), set, .. } => {
                let size = self.prover.terms.int(shape.size());
                let declared =
                    self.objects.pointer_types.get(&(to, shape)).map(|ty| Pointees::from_slice(&[ty.target]));
                let Some(&[pointee]) = self.pointees_in(to, size, member).or(declared).as_deref() else {
                    return Content::Bytes;
                };
                let guard = guard(self, set);
                self.leave_link(end, (guard, stored), pointee);
                return Content::Links(pointee);
            }
            Event::Scramble { how, .. } | Event::ScrambleZone(how) if how.content != Content::Bytes => {
                // It may have moved any link that it could reach.
                if let Content::Links(pointee) = how.content {
                    let moved = self.any_link(memory, self.log.reach(entry.zone), pointee);
                    self.leave_link(end, (Term::TRUE, moved), pointee);
                }
                return how.content;
            }
            Event::Fill { byte: Term::ZERO, .. } => return Content::Zeros,
            Event::Store { to, shape, member, .. } => (to, self.prover.terms.int(shape.size()), member),
            Event::Fill { to, size, .. } | Event::Copy { to, size, .. } => (to, size, None),
            Event::Scramble { to, size, how, .. } => (to, size, how.member),
            _ => return Content::Bytes,
        };
        // What a named object really is, only its owner knows.
        let is_data = self.objects.get(to.object).is_untraced()
            && self.pointees_in(to, size, member).is_some_and(|found| found.is_empty());
        if is_data { Content::Data } else { Content::Bytes }
    }

    pub(super) fn record_leftover(&mut self, state: &mut State, leftover: Leftover) {
        let event = match leftover {
            Leftover::Held(pointer, pointee) => Event::Held(pointer, pointee),
            Leftover::Stray(pointee) => Event::Stray(pointee),
        };
        self.record(state, super::Zone::LINKS, Term::TRUE, event);
    }
}
