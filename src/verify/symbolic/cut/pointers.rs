//! Where the pointers that a loop changes can be at its head.

use super::super::Vouching;
use super::super::{Executor, Kind, Memory, Pointer, Value, Zone};
use super::{Held, Holder, Plan, Roaming};
use crate::ir::{Loop, TypeId, TypeKind};
use crate::logic::{Interval, Term};
use num_integer::Integer;

const MAX_BASES: usize = 4;

impl Executor<'_> {
    fn pointee(&self, holder: Holder) -> Option<TypeId> {
        match holder {
            Holder::Register(register) => match self.program.ty(self.current().register(register).ty).kind {
                TypeKind::Pointer(ty) => Some(ty.target),
                _ => None,
            },
            Holder::Cell(at, shape, _) => self.objects.pointer_types.get(&(at, shape)).map(|ty| ty.target),
        }
    }

    pub(super) fn roam(
        &mut self,
        roaming: &Roaming,
        (holder, drawn_at): (Holder, Memory),
        unknowns: &mut Vec<Term>,
    ) -> Pointer {
        let bases = match roaming {
            Roaming::Among(bases) => bases,
            Roaming::Anywhere(zone, nodes) => {
                let pointer = self.unknown_pointer(*zone, false, self.pointee(holder));
                nodes.iter().for_each(|walk| self.trust_walk(pointer, walk, drawn_at));
                unknowns.extend(self.pointer_numbers(pointer));
                return pointer;
            }
        };
        let most = self.max_size();
        let terms = &mut self.prover.terms;
        let which = terms.fresh(Interval::new(0, bases.len() as i128 - 1));
        unknowns.push(which);
        let mut pointer = None;
        for (index, &(base, stride)) in (0..).zip(bases) {
            let steps =
                if stride == 0 { Term::ZERO } else { terms.fresh(Interval::new(-most / stride, most / stride)) };
            unknowns.push(steps);
            let here = Value::Pointer(Pointer { offset: terms.add_scaled(base.offset, steps, stride), ..base });
            let index = terms.int(index);
            let chosen = terms.at_most(index, which);
            pointer = Some(pointer.map_or(here, |earlier| Value::select(terms, chosen, here, earlier)));
        }
        pointer.map_or(Pointer::NULL, Value::pointer)
    }

    pub(super) fn pointer_numbers(&mut self, pointer: Pointer) -> [Term; 4] {
        let terms = &mut self.prover.terms;
        [pointer.object, pointer.offset, pointer.bytes_before(terms), pointer.bytes_after(terms)]
    }

    pub(super) fn is_older(&self, pointer: Pointer, age: u32) -> bool {
        let made_since = matches!(self.objects.get(pointer.object).kind, Kind::Made { age: made, .. } if made > age);
        !made_since && [pointer.object, pointer.low, pointer.high].iter().all(|&part| self.prover.terms.age(part) < age)
    }

    /// Widens the plan to cover the holder's content after an iteration; says whether it already did.
    pub(super) fn plan_holder(
        &mut self,
        found: &Loop,
        plan: &mut Plan,
        held: &Held,
        end: &mut Vouching,
        age: u32,
    ) -> bool {
        let back = &end.state.clone();
        let Some(after) = self.content(back, held.holder) else { return true };
        let stays_set = self.prover.terms.implies(held.head.set, after.set);
        let mut settled =
            plan.lossy.contains(&held.holder) || self.stays_initialised(found, held.holder, back, stays_set);
        if !settled {
            plan.lossy.push(held.holder);
        }
        let Some(roaming) = plan.pointers.get_mut(&held.holder) else { return settled };
        let (before, pointee) = (roaming.clone(), self.pointee(held.holder));
        for (_, target) in self.targets_at(back.path, after.value.pointer()) {
            if let Roaming::Among(bases) = roaming {
                let same =
                    |base: &Pointer| (base.object, base.low, base.high) == (target.object, target.low, target.high);
                if !bases.iter().any(|base| same(&base.0))
                    && bases.len() < MAX_BASES
                    && !self.is_next_node(target, bases)
                    && self.is_older(target, age)
                    && bases.iter().all(|base| base.0.object != target.object)
                {
                    let fixed = self.prover.terms.age(target.offset) < age;
                    let root = self.objects.get(target.object).pointer;
                    bases.push((
                        Pointer {
                            offset: if fixed {
                                target.offset
                            } else if root.low == target.low {
                                root.offset
                            } else {
                                target.low
                            },
                            ..target
                        },
                        0,
                    ));
                }
                if let Some((base, stride)) = bases.iter_mut().find(|base| same(&base.0)) {
                    let moved = self.prover.terms.sub(target.offset, base.offset);
                    *stride = stride.gcd(&self.prover.terms.stride(moved));
                    continue;
                }
                let zone =
                    bases.iter().fold(Zone::default(), |zone, base| zone.union(self.objects.get(base.0.object).zone));
                let at_first = |pointee| self.start_walk((held.entry.set, held.entry.value.pointer()), pointee);
                *roaming = Roaming::Anywhere(zone, pointee.and_then(at_first));
            }
            if let Roaming::Anywhere(zone, _) = roaming {
                *zone = zone.union(self.objects.get(target.object).zone);
            }
        }
        if let Roaming::Anywhere(_, nodes) = roaming {
            *nodes = nodes.take().and_then(|walk| self.widen_walk(walk, end, (after.set, after.value.pointer()), age));
        }
        settled &= *roaming == before;
        settled
    }

    /// Whether the target was read from a link of one of the bases, so that more would follow it.
    fn is_next_node(&self, target: Pointer, bases: &[(Pointer, i128)]) -> bool {
        let object = self.objects.get(target.object);
        let holder = self.prover.terms.children(target.object).first().copied();
        object.element.is_some_and(|ty| self.context.linked_types.contains(&ty))
            && self.meaning(target.object).is_some()
            && bases
                .iter()
                .any(|base| Some(base.0.object) == holder || self.objects.get(base.0.object).kind == Kind::Null)
    }

    /// Which base the pointer is at, and how many strides from each.
    pub(super) fn places_among(
        &mut self,
        bases: &[(Pointer, i128)],
        pointer: Pointer,
        path: crate::logic::Path,
    ) -> Vec<Term> {
        let mut places = vec![Term::ZERO; bases.len() + 1];
        let targets =
            if path == crate::logic::Path::ROOT { self.targets(pointer) } else { self.targets_at(path, pointer) };
        for (guard, target) in targets {
            let Some(index) = bases.iter().position(|base| base.0.object == target.object) else { continue };
            let (terms, (base, stride)) = (&mut self.prover.terms, bases[index]);
            let (which, moved) = (terms.int(index as i128), terms.sub(target.offset, base.offset));
            let steps = terms.quotient(moved, stride.max(1));
            places[0] = terms.select(guard, which, places[0]);
            places[index + 1] = terms.select(guard, steps, Term::ZERO);
        }
        places
    }
}
