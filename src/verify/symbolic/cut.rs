//! Loops cut at the head: what an iteration changes becomes unknown, and one general iteration runs.
//!
//! What changes is found by trial. The plan starts empty, and the loop runs again until an
//! iteration does nothing that the plan does not allow for.

mod writes;

mod pointers;

use super::state::Slot;
use super::walks::Walk;
use super::{Event, Executor, Kind, Memory, Pointer, Probe, Scalar, Shape, State, Value, Zone};
use super::{Leftover, Vouching};
use crate::ir::{FunctionId, Loop, LoopId, Member, RegId, SiteRef, TypeId};
use crate::logic::{Interval, Term};
use crate::verify::summary::Scrambling;
use rustc_hash::FxHashMap;
use std::ops::Range;

const MAX_PASSES: usize = 12;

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

impl CutLoop {
    /// What to put for the head's variables to read a formula on entry, or else after an iteration.
    pub fn reading(&self, on_entry: bool) -> crate::logic::Memo {
        let values = self.variables.iter().map(|it| (it.head, if on_entry { it.entry } else { it.next }));
        values.chain([(self.first, if on_entry { Term::ONE } else { Term::ZERO })]).collect()
    }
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
                    self.note_cell(held.head.value, Probe { member, ..Probe::new(to, shape) });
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
}
