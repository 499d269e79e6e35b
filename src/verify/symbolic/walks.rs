//! The nodes that a pointer can lead to at the head of a loop that follows links.

use super::nodes::{Nodes, Source};
use super::{Executor, Memory, Pointer, Vouching};
use crate::ir::TypeId;
use crate::logic::{Path, Term};

#[derive(Clone, Debug, PartialEq)]
pub struct Walk {
    pointee: TypeId,
    sources: Vec<Source>,
    /// It may also lead this far into a node of another walk, as `link = &(*link)->next` does.
    members: Vec<(i128, Walk)>,
}

impl Executor<'_> {
    pub(super) fn start_walk(&mut self, first: Source, pointee: TypeId) -> Option<Walk> {
        let mut sources = Vec::new();
        self.add_sources(Path::ROOT, first, pointee, &mut sources)?;
        Some(Walk { pointee, sources, members: Vec::new() })
    }

    /// Adds what the pointer can be after an iteration; `None` if that may be no valid node.
    pub(super) fn widen_walk(&mut self, mut walk: Walk, end: &mut Vouching, next: Source, age: u32) -> Option<Walk> {
        let mut sources = Vec::new();
        self.add_sources(end.state.path, next, walk.pointee, &mut sources)?;
        for (guard, place) in sources {
            if (end.survives)(self, place) {
                self.add_lasting_source(&mut walk, (guard, place), age);
            } else if !self.is_complete(end, (guard, place), walk.pointee) {
                let node = self.objects.get(place.object);
                let (root, pointee) = (node.pointer, node.nodes.as_ref()?.pointee);
                let offset = self.prover.terms.gap(place.offset, root.offset).filter(|&offset| offset >= 0)?;
                ((place.low, place.high) == (root.low, root.high) && pointee != walk.pointee).then_some(())?;
                let known = walk.members.iter().position(|member| (member.0, member.1.pointee) == (offset, pointee));
                let outer = match known {
                    Some(at) => walk.members.remove(at).1,
                    None => Walk { pointee, sources: Vec::new(), members: Vec::new() },
                };
                let outer = self.widen_walk(outer, end, (guard, root), age).filter(|outer| outer.members.is_empty())?;
                walk.members.insert(known.unwrap_or(walk.members.len()), (offset, outer));
            }
        }
        Some(walk)
    }

    fn add_lasting_source(&mut self, walk: &mut Walk, (guard, place): Source, age: u32) {
        // Only a condition that no iteration changes can be kept.
        let terms = &mut self.prover.terms;
        let fixed: Vec<Term> = terms.conjuncts(guard).into_iter().filter(|&part| terms.age(part) < age).collect();
        let guard = terms.all(fixed);
        match walk.sources.iter_mut().find(|known| known.1 == place) {
            Some(known) if terms.and(known.0, guard) != guard => known.0 = Term::TRUE,
            Some(_) => {}
            None => walk.sources.push((guard, place)),
        }
    }

    pub(super) fn trust_walk(&mut self, pointer: Pointer, walk: &Walk, drawn_at: Memory) {
        let (zone, mut sources) = (self.objects.get(pointer.object).zone, walk.sources.clone());
        for (offset, outer) in &walk.members {
            let node = self.unknown_pointer(zone, false, Some(outer.pointee));
            self.trust_walk(node, outer, drawn_at);
            sources.push((Term::TRUE, node.plus(&mut self.prover.terms, *offset)));
        }
        self.trust(pointer, Nodes { pointee: walk.pointee, drawn_at, sources });
    }
}
