//! Loops cut at the head: what an iteration changes becomes unknown, and one general iteration runs.
//!
//! What changes is found by trial. The plan starts empty, and the loop runs again until an
//! iteration does nothing that the plan does not allow for.

use super::state::Slot;
use super::walks::Walk;
use super::{Definedness, Event, Executor, Kind, Memory, Pointer, Probe, Scalar, Shape, State, Value, Zone};
use super::{Leftover, Vouching};
use crate::ir::{FunctionId, Loop, LoopId, Member, RegId, SiteRef, TypeId, TypeKind};
use crate::logic::{Interval, Term};
use crate::verify::summary::Scrambling;
use num_integer::Integer;
use rustc_hash::FxHashMap;
use std::ops::Range;

const MAX_PASSES: usize = 12;
/// Until this pass, the writes seen replace those planned, which an earlier guess may have misplaced.
const PROVISIONAL_PASSES: usize = 2;
const MAX_CELLS: usize = 96;
const MAX_BASES: usize = 4;

/// A number that the loop changes.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub head: Term,
    pub entry: Term,
    pub next: Term,
    /// Whether it only says which object a pointer leads into, or that something is initialised.
    pub auxiliary: bool,
}

#[derive(Clone)]
pub struct CutLoop {
    pub function: FunctionId,
    pub id: LoopId,
    pub entry: State,
    /// Invariants attach to its path.
    pub head: State,
    pub back: Option<State>,
    pub variables: Vec<Variable>,
    /// 1 until the first iteration has ended.
    pub first: Term,
    /// Terms below this age are the same in every iteration.
    pub age: u32,
    /// The loop's own part of the trace's conditions.
    pub conditions: Range<usize>,
    /// What the written relations suggest: a formula on entry, at the head and after an iteration.
    pub suggested: Vec<[Term; 3]>,
    /// Where to report that it may not end.
    pub termination: Option<SiteRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Holder {
    Register(RegId),
    Cell(Pointer, Shape, Option<Member>),
}

/// Where a pointer can be at the head.
#[derive(Clone, Debug, PartialEq)]
enum Roaming {
    /// At a multiple of the stride from one of these; a stride of 0 means just there.
    Among(Vec<(Pointer, i128)>),
    /// With the nodes that it can lead to, while they are all known to be valid.
    Anywhere(Zone, Option<Walk>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Write {
    Cell(Pointer, Shape, Option<Member>),
    Span { to: Pointer, size: Term, indexed: bool, how: Scrambling },
    Zone(Zone, Scrambling),
    Free(Term),
    FreeSome(Zone, Option<TypeId>),
    Link(Leftover),
}

#[derive(Clone, Default)]
struct Plan {
    writes: Vec<Write>,
    pointers: FxHashMap<Holder, Roaming>,
    /// The holders that an iteration may leave uninitialised.
    lossy: Vec<Holder>,
}

/// A holder's content on entry and at the head, and the unknowns that the latter is made of.
struct Held {
    holder: Holder,
    entry: Slot,
    head: Slot,
    unknowns: Vec<Term>,
    newly_set: Option<Term>,
}

impl Executor<'_> {
    pub(super) fn cut(&mut self, id: LoopId, entry: State) {
        let found = &self.body().loops[id.index()];
        let mut plan = Plan::default();
        let made_regions = self.objects.made_regions;
        for pass in 0..MAX_PASSES {
            self.objects.made_regions = made_regions;
            let first_new = super::objects::FIRST_MADE + self.objects.made;
            let (attempt, age, links) = (self.attempt(), self.prover.terms.now(), self.log.links.clone());
            let first_condition = self.trace.conditions.len();
            let first = self.prover.terms.fresh(Interval::BIT);
            let (mut head, held) = self.general_head(found, &entry, &mut plan);
            head.path = self.prover.facts.mark(head.path);
            let mut assumed = head.clone();
            for claim in found.clauses.keeps.iter() {
                let formula = self.truth(&assumed, &claim.condition);
                // A `keep` that cannot hold is reported, and must not make the rest unreachable.
                if formula != Term::FALSE && !self.mode.unassumed.contains(&claim.site) {
                    _ = self.assume(&mut assumed, formula);
                    if assumed.path != head.path {
                        self.remark(
                            assumed.path,
                            self.current().site(claim.site).loc,
                            super::Remark::Invariant(head.path),
                        );
                    }
                }
            }
            let iteration = self.iterate(found, assumed, None);
            let mut settled = true;
            if let Some(back) = &iteration.back {
                let mut end = Vouching::new(back, move |this, place| {
                    this.is_older(place, age) && this.prover.terms.age(place.offset) < age
                });
                held.iter().for_each(|held| settled &= self.plan_holder(found, &mut plan, held, &mut end, age));
                settled &= self.plan_writes(&mut plan, head.memory, &mut end, age, pass);
                settled &= links == self.log.links
                    || !self.objects.iter().any(|object| matches!(object.kind, Kind::Unknown { .. }));
            }
            if !settled && !self.abandoned {
                self.take_back(attempt);
                continue;
            }
            let conditions = first_condition..self.trace.conditions.len();
            let mut variables = Vec::new();
            let mut suggested = Vec::new();
            if let Some(back) = &iteration.back {
                held.iter().for_each(|held| self.list_variables(&plan, held, (back, first_new), &mut variables));
                suggested = self.linked_relations(found, [&entry, &head, back], first);
                self.check_lowering(found, back, iteration.measure.as_deref());
            }
            self.keep(attempt);
            let (function, termination) =
                (self.activation().function, found.termination.and_then(|site| self.blame(site)));
            self.trace.loops.push(CutLoop {
                function,
                id,
                entry,
                head,
                back: iteration.back,
                variables,
                first,
                age,
                conditions,
                suggested,
                termination,
            });
            return;
        }
        self.abandoned = true;
    }

    /// The variant need not go down if the loop then ends, so the condition runs once more.
    fn check_lowering(&mut self, found: &Loop, back: &State, measure: Option<&[Term]>) {
        let (Some(variant), Some(_)) = (&found.clauses.variant, measure) else { return };
        let (attempt, start) = (self.attempt(), self.trace.goals.len());
        let (loops, site) = (self.trace.loops.len(), self.blame(variant.site));
        self.start_iteration(found, back.clone(), measure);
        let mut goals = self.trace.goals.split_off(start);
        // Invariants of loops in the condition are not sought, which only makes the goal harder.
        self.trace.loops.truncate(loops);
        self.take_back(attempt);
        goals.retain(|goal| Some(goal.site) == site && goal.note == Some("an iteration does not lower it"));
        self.trace.goals.extend(goals);
    }

    /// Each relation, as one between the state on entry and every later one.
    fn linked_relations(&mut self, found: &Loop, [entry, head, back]: [&State; 3], first: Term) -> Vec<[Term; 3]> {
        let Some(previous) = found.clauses.previous else { return Vec::new() };
        self.activation().snapshots.insert(previous, entry.clone());
        let mut suggested = Vec::new();
        for claim in &found.clauses.relations {
            let [at_entry, at_head, after] = [entry, head, back].map(|state| self.truth(state, &claim.condition));
            let unmoved = self.prover.terms.nonzero(first);
            suggested.extend([[at_entry, at_head, after], [Term::TRUE, self.prover.terms.or(unmoved, at_head), after]]);
        }
        suggested
    }

    fn content(&mut self, state: &State, holder: Holder) -> Option<Slot> {
        match holder {
            Holder::Register(register) => state.register(register),
            Holder::Cell(at, shape, member) => {
                let probe = Probe {
                    member,
                    pointer_type: self.objects.pointer_types.get(&(at, shape)).copied(),
                    ..Probe::new(at, shape)
                };
                Some(Slot {
                    value: self.read(state, probe),
                    set: self.read(state, Probe { definedness: true, ..probe }).number(),
                })
            }
        }
    }

    fn general_head(&mut self, found: &Loop, entry: &State, plan: &mut Plan) -> (State, Vec<Held>) {
        let mut head = entry.clone();
        let mut holders: Vec<Holder> = found.carried.iter().map(|&register| Holder::Register(register)).collect();
        // Links come first, so that what is read from the rest allows for them.
        plan.writes.sort_by_key(|write| !matches!(write, Write::Link(_)));
        for write in plan.writes.clone() {
            let (zone, when, event) = match write {
                Write::Cell(at, shape, member) => {
                    holders.push(Holder::Cell(at, shape, member));
                    continue;
                }
                Write::Span { to, size, indexed, how } => {
                    (self.objects.get(to.object).zone, Term::TRUE, Event::Scramble { to, size, indexed, how })
                }
                Write::Zone(zone, how) => (zone, Term::TRUE, Event::ScrambleZone(how)),
                Write::Free(object) => {
                    let freed = self.prover.terms.fresh(Interval::BIT);
                    (self.objects.get(object).zone, self.prover.terms.nonzero(freed), Event::Free(object))
                }
                Write::FreeSome(zone, ty) => (zone, Term::TRUE, Event::FreeSome(ty)),
                Write::Link(leftover) => {
                    self.record_leftover(&mut head, leftover);
                    continue;
                }
            };
            self.record(&mut head, zone, when, event);
        }
        let mut all = Vec::new();
        for holder in holders {
            let before = self.content(entry, holder).unwrap_or_else(|| {
                let Holder::Register(register) = holder else { unreachable!("memory always holds something") };
                let value = self.any_value(self.current().register(register).ty, Zone::ANYWHERE, false);
                Slot { value, set: Term::FALSE }
            });
            let held = self.generalise(holder, before, head.memory, plan);
            match holder {
                Holder::Register(register) => head.put(register, held.head),
                Holder::Cell(to, shape, member) => {
                    let keeps_set = !plan.lossy.contains(&holder);
                    let event =
                        Event::Store { to, shape, member, value: held.head.value, set: held.head.set, keeps_set };
                    self.record(&mut head, self.objects.get(to.object).zone, Term::TRUE, event);
                }
            }
            all.push(held);
        }
        (head, all)
    }

    fn generalise(&mut self, holder: Holder, entry: Slot, memory: Memory, plan: &mut Plan) -> Held {
        let shape = match holder {
            Holder::Register(register) => self.shape_of(register),
            Holder::Cell(_, shape, _) => shape,
        };
        let mut unknowns = Vec::new();
        let value = if shape.scalar == Scalar::Pointer {
            let targets = self.targets(entry.value.pointer());
            let initial = || Roaming::Among(targets.iter().map(|target| (target.1, 0)).collect());
            Value::Pointer(self.roam(
                &plan.pointers.entry(holder).or_insert_with(initial).clone(),
                (holder, memory),
                &mut unknowns,
            ))
        } else {
            unknowns.push(self.prover.terms.fresh(shape.range()));
            Value::Number(unknowns[0])
        };
        self.objects.holders.insert(
            value,
            match holder {
                Holder::Register(register) => {
                    super::objects::Named::Register(self.stack[self.stack.len() - 1].function, register)
                }
                Holder::Cell(at, shape, _) => super::objects::Named::Cell(at, shape),
            },
        );
        let lossy = plan.lossy.contains(&holder);
        let terms = &mut self.prover.terms;
        let newly_set = (lossy || entry.set != Term::TRUE).then(|| terms.fresh(Interval::BIT));
        let set = newly_set.map_or(Term::TRUE, |flag| {
            let flag = terms.nonzero(flag);
            if lossy { flag } else { terms.or(entry.set, flag) }
        });
        Held { holder, entry, head: Slot { value, set }, unknowns, newly_set }
    }

    fn pointee(&self, holder: Holder) -> Option<TypeId> {
        match holder {
            Holder::Register(register) => match self.program.ty(self.current().register(register).ty).kind {
                TypeKind::Pointer(ty) => Some(ty.target),
                _ => None,
            },
            Holder::Cell(at, shape, _) => self.objects.pointer_types.get(&(at, shape)).map(|ty| ty.target),
        }
    }

    fn roam(&mut self, roaming: &Roaming, (holder, drawn_at): (Holder, Memory), unknowns: &mut Vec<Term>) -> Pointer {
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

    fn pointer_numbers(&mut self, pointer: Pointer) -> [Term; 4] {
        let terms = &mut self.prover.terms;
        [pointer.object, pointer.offset, pointer.bytes_before(terms), pointer.bytes_after(terms)]
    }

    fn is_older(&self, pointer: Pointer, age: u32) -> bool {
        let made_since = matches!(self.objects.get(pointer.object).kind, Kind::Made { age: made, .. } if made > age);
        !made_since && [pointer.object, pointer.low, pointer.high].iter().all(|&part| self.prover.terms.age(part) < age)
    }

    /// Widens the plan to cover the holder's content after an iteration; says whether it already did.
    fn plan_holder(&mut self, found: &Loop, plan: &mut Plan, held: &Held, end: &mut Vouching, age: u32) -> bool {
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

    fn stays_initialised(&mut self, found: &Loop, holder: Holder, back: &State, formula: Term) -> bool {
        let may_unset = match holder {
            Holder::Register(register) => {
                let body = self.body();
                let statements =
                    body.blocks_of(&found.order).into_iter().flat_map(|block| &body.blocks[block.index()].statements);
                formula != Term::TRUE && { statements }
                    .any(|statement| matches!(statement.op, crate::ir::Op::Unset(unset) if unset == register))
            }
            Holder::Cell(at, ..) => self.log.undefined.meets(self.objects.get(at.object).zone),
        };
        !may_unset || self.prover.follows(back.path, formula)
    }

    /// The objects that an iteration makes are numbered from `first_new`.
    fn list_variables(
        &mut self,
        plan: &Plan,
        held: &Held,
        (back, first_new): (&State, i128),
        variables: &mut Vec<Variable>,
    ) {
        let after = self.content(back, held.holder).unwrap_or(held.head);
        let [entry, mut next] =
            [(held.entry.value, crate::logic::Path::ROOT), (after.value, back.path)].map(|(value, path)| {
                match (plan.pointers.get(&held.holder), value) {
                    (Some(Roaming::Among(bases)), _) => self.places_among(bases, value.pointer(), path),
                    (Some(Roaming::Anywhere(..)), _) => self.pointer_numbers(value.pointer()).to_vec(),
                    (None, _) => vec![value.number()],
                }
            });
        if let Some(Roaming::Anywhere(..)) = plan.pointers.get(&held.holder) {
            // The next iteration gives the same numbers to other objects.
            let terms = &mut self.prover.terms;
            let (first, renamed) =
                (terms.int(first_new), terms.fresh(Interval::new(first_new, 2 * super::objects::FIRST_MADE)));
            let new = terms.at_most(first, next[0]);
            next[0] = terms.select(new, renamed, next[0]);
        }
        for (index, &head) in held.unknowns.iter().enumerate() {
            let auxiliary = match plan.pointers.get(&held.holder) {
                Some(Roaming::Among(_)) => index == 0,
                Some(Roaming::Anywhere(..)) => true,
                None => false,
            };
            if self.prover.terms.value(head).is_none() {
                variables.push(Variable { head, entry: entry[index], next: next[index], auxiliary });
            }
        }
        if let Some(head) = held.newly_set {
            // Where the holder was set on entry, the flag of one that stays set is free to be 1.
            let [entry, next] =
                [held.entry.set, after.set].map(|set| self.prover.terms.select(set, Term::ONE, Term::ZERO));
            variables.push(Variable { head, entry, next, auxiliary: true });
        }
    }

    /// Which base the pointer is at, and how many strides from each.
    fn places_among(&mut self, bases: &[(Pointer, i128)], pointer: Pointer, path: crate::logic::Path) -> Vec<Term> {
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

    /// Widens the plan to cover the iteration's writes; says whether it already did.
    fn plan_writes(&mut self, plan: &mut Plan, head: Memory, end: &mut Vouching, age: u32, pass: usize) -> bool {
        let mut seen: Vec<Write> = Vec::new();
        for (memory, _) in self.log.events(head, end.state.memory) {
            let cells = seen.iter().filter(|write| matches!(write, Write::Cell(..))).count();
            let write = self.general_write(memory, age, cells < MAX_CELLS && pass < MAX_PASSES / 2, plan);
            let write = match write {
                Some(Write::Span { to, size, indexed, how }) => Some(Write::Span {
                    to,
                    size,
                    indexed,
                    how: Scrambling { content: self.content_of(end, memory), ..how },
                }),
                Some(Write::Zone(zone, how)) => {
                    Some(Write::Zone(zone, Scrambling { content: self.content_of(end, memory), ..how }))
                }
                None if self.log.entry(memory).zone == Zone::LINKS => {
                    self.content_of(end, memory);
                    None
                }
                other => other,
            };
            seen.extend(write.filter(|write| !seen.contains(write)));
        }
        seen.extend(end.leftovers.iter().map(|&leftover| Write::Link(leftover)));
        let missing: Vec<Write> = seen.iter().copied().filter(|write| !plan.writes.contains(write)).collect();
        if !missing.is_empty() && pass < PROVISIONAL_PASSES {
            plan.writes = seen;
        } else {
            plan.writes.extend(&missing);
        }
        missing.is_empty()
    }

    /// What the event stands for over all iterations.
    fn general_write(&mut self, memory: Memory, age: u32, new_cells: bool, plan: &Plan) -> Option<Write> {
        let entry = *self.log.entry(memory);
        let plain = Scrambling::PLAIN;
        let (to, size, indexed, how) = match entry.event {
            Event::Start | Event::Join { .. } | Event::Held(..) | Event::Stray(_) => return None,
            Event::ScrambleZone(how) => return Some(Write::Zone(entry.zone, how)),
            Event::FreeSome(ty) => return Some(Write::FreeSome(entry.zone, ty)),
            Event::Free(object) => {
                let freed = self.objects.get(object);
                return match freed.kind {
                    Kind::Made { age: made, .. } if made > age => None,
                    _ if self.prover.terms.age(object) < age => Some(Write::Free(object)),
                    _ => Some(Write::FreeSome(entry.zone, self.freed_type(object))),
                };
            }
            Event::Store { to, shape, member, keeps_set, .. } => {
                let cell = Write::Cell(to, shape, member);
                if self.is_older(to, age)
                    && self.prover.terms.age(to.offset) < age
                    && (new_cells || plan.writes.contains(&cell))
                {
                    return Some(cell);
                }
                let definedness = if keeps_set { Definedness::Kept } else { Definedness::Lost };
                (to, self.prover.terms.int(shape.size()), false, Scrambling { member, definedness, ..plain })
            }
            Event::Fill { to, size, .. } => (to, size, false, plain),
            Event::Copy { to, size, from, source } => {
                (to, size, false, Scrambling { definedness: self.copied_definedness(from, size, source), ..plain })
            }
            Event::Scramble { to, size, indexed, how } => (
                to,
                size,
                indexed,
                Scrambling {
                    definedness: if how.definedness == Definedness::Set { Definedness::Kept } else { how.definedness },
                    ..how
                },
            ),
        };
        let older = |term| self.prover.terms.age(term) < age;
        let object = self.objects.get(to.object);
        if matches!(object.kind, Kind::Made { age: made, .. } if made > age) {
            None
        } else if !older(to.object) {
            Some(Write::Zone(entry.zone, how))
        } else if self.is_older(to, age) && older(to.offset) && older(size) {
            Some(Write::Span { to, size, indexed, how })
        } else {
            let bounded = if self.is_older(to, age) { to } else { object.pointer };
            let indexed = bounded.high == object.pointer.high;
            Some(Write::Span {
                to: Pointer { offset: bounded.low, ..bounded },
                size: self.prover.terms.sub(bounded.high, bounded.low),
                indexed,
                how,
            })
        }
    }

    /// Whether a copy can leave uninitialised what was initialised. Callers are asked to rule that
    /// out for memory of theirs.
    pub fn copied_definedness(&mut self, from: Pointer, size: Term, source: Memory) -> Definedness {
        let state = State::entering(crate::logic::Path::ROOT, source, &[]);
        // The padding of a struct need not be initialised.
        let scalars = self.scalars_of_struct(from, size).unwrap_or_default();
        let each: Vec<Term> =
            scalars.iter().map(|&(at, shape)| self.initialised(&state, Probe::new(at, shape))).collect();
        let set = if each.is_empty() {
            self.all_initialised(&state, from, size, 1, Shape::BYTE)
        } else {
            self.prover.terms.all(each)
        };
        if set == Term::TRUE { Definedness::Kept } else { Definedness::Lost }
    }
}
