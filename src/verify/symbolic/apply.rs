//! Carries out what a summary says that a call does.

use super::step::{Ended, Flow};
use super::{Event, Executor, Leftover, Owner, State, Value, Zone};
use crate::ir::{Binary, BoundId, Expr, FunctionId};
use crate::logic::Term;
use crate::verify::summary::{Area, Change, EXIT, Effect, Outcome, Unknown};

impl Executor<'_> {
    /// Reads expressions that state what is so, and oblige no caller.
    pub(super) fn describe<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.describing, true);
        let result = read(self);
        self.describing = outer;
        result
    }

    /// The outcome holds only under the precondition; unless that is `met`, only its frame is used.
    pub(super) fn apply_outcome(
        &mut self,
        entry: &State,
        callee: FunctionId,
        outcome: &Outcome,
        met: bool,
    ) -> Flow<State> {
        if self.is_over_budget() || (!outcome.returns && met) {
            return Err(Ended);
        }
        let mut exit = entry.leaving(None);
        let needs_are_placed = met
            && !self.context.in_cycle(callee)
            && self.context.summary(callee).is_some_and(|summary| summary.needs_cover_effects);
        let has_findings = self.context.summary(callee).is_some_and(|summary| !summary.open.is_empty());
        self.within(callee, Owner::Nobody, entry, |this| {
            this.describe(|this| {
                let blocks = outcome.unknowns.iter().filter(|unknown| matches!(unknown, Unknown::Block(..))).count();
                let made = this.objects.zone_of_next(blocks);
                for (index, unknown) in (0..).zip(&outcome.unknowns) {
                    let value = this.instantiate(entry, unknown, made);
                    this.activation().bound.insert(BoundId(index), value);
                }
                for effect in &outcome.effects {
                    if this.is_over_budget() {
                        return Err(Ended);
                    }
                    this.take_effect(entry, &mut exit, effect, needs_are_placed);
                }
                this.writing_volatile = false;
                for (index, unknown) in (0..).zip(&outcome.unknowns) {
                    if let Unknown::Node { .. } = unknown {
                        let node = this.activation().bound[&BoundId(index)].pointer();
                        let nodes = this.objects.get_mut(node.object).nodes.as_mut();
                        // What the call leaves behind accounts for the links of the nodes that it made.
                        nodes.into_iter().for_each(|nodes| std::rc::Rc::make_mut(nodes).drawn_at = exit.memory);
                    }
                }
                exit.result = match (&outcome.result, this.current().result) {
                    (Some(result), Some(ty))
                        if met || super::Shape::of(this.program, ty, None).scalar == super::Scalar::Pointer =>
                    {
                        Some(this.value(entry, result))
                    }
                    (_, ty) => ty.map(|ty| this.any_value(ty, Zone::default(), false)),
                };
                let mut after = entry.clone();
                after.memory = exit.memory;
                this.activation().snapshots.insert(EXIT, after);
                for fact in outcome.facts.iter().filter(|_| met) {
                    let formula = this.truth(entry, fact);
                    this.claims.extend(has_findings.then_some(formula));
                    this.assume(&mut exit, formula)?;
                }
                Ok(())
            })
        })?;
        Ok(exit)
    }

    /// `made` covers the blocks that the outcome names.
    fn instantiate(&mut self, entry: &State, unknown: &Unknown, made: Zone) -> Value {
        match unknown {
            Unknown::Integer { range, external } => {
                let value = self.prover.terms.fresh(*range);
                self.set_external(value, *external);
                Value::Number(value)
            }
            Unknown::Alias(expr) => self.value(entry, expr),
            Unknown::Block(size, view) => {
                let size = self.number(entry, size);
                let block = self.make_object(size, None, true, false);
                self.objects.get_mut(block.object).view = *view;
                Value::Pointer(block)
            }
            Unknown::Pointer(areas) => {
                let zone = self.zone_of_areas(entry, areas, false).union(made).union(Zone::UNNAMED);
                Value::Pointer(self.unknown_pointer(zone, false, None))
            }
            Unknown::Node { areas, pointee, named } => {
                let zone = self.zone_of_areas(entry, areas, false).union(made).union(Zone::UNNAMED);
                let zone = self.with_fellow_nodes(zone, Some(*pointee));
                let node = self.unknown_pointer(zone, false, Some(*pointee));
                let sources = self.linked_in(entry.memory, zone, *pointee).and_then(|mut sources| {
                    for place in named {
                        let place = self.pointer(entry, place);
                        self.add_sources(entry.path, (Term::TRUE, place), *pointee, &mut sources)?;
                    }
                    Some(sources)
                });
                if let Some(sources) = sources {
                    self.trust(node, super::nodes::Nodes { pointee: *pointee, drawn_at: entry.memory, sources });
                }
                Value::Pointer(node)
            }
            Unknown::Variable => Value::Number(Term::ZERO),
        }
    }

    fn zone_of_areas(&mut self, entry: &State, areas: &[Area], for_outside: bool) -> Zone {
        areas.iter().fold(Zone::default(), |zone, area| {
            zone.union(if for_outside { self.outside_zone(entry, area) } else { self.area_zone(entry, area) })
        })
    }

    fn take_effect(&mut self, entry: &State, exit: &mut State, effect: &Effect, needs_are_placed: bool) {
        let when = self.truth(entry, &effect.when);
        let when = self.prover.decided(entry.path, when);
        if when == Term::FALSE {
            return;
        }
        self.writing_volatile = effect.volatile;
        match &effect.change {
            Change::Cell { access, value, set } => {
                let keeps_set = matches!(set, Expr::Binary(Binary::Or, ..)) || *set == Expr::int(1);
                let (place, value, set) = (self.probe(entry, access), self.value(entry, value), self.truth(entry, set));
                self.note_cell(value, place);
                self.store(exit, when, place, value, (set, keeps_set));
            }
            Change::Fill { to, size, byte } => {
                let (to, size, byte) = (self.pointer(entry, to), self.number(entry, size), self.number(entry, byte));
                self.write(exit, when, to, size, |to| Event::Fill { to, size, byte });
            }
            Change::Copy { to, from, size } => {
                let (to, from, size) = (self.pointer(entry, to), self.pointer(entry, from), self.number(entry, size));
                self.copy(exit, when, to, from, size, entry.memory);
            }
            Change::Scramble { to, size, how } => {
                let (to, size) = (self.pointer(entry, to), self.number(entry, size));
                self.scramble(exit, when, to, size, *how);
            }
            Change::ScrambleAreas { areas, how } => {
                let zone = self.zone_of_areas(entry, areas, how.external);
                let record = how.member.map(|member| member.record);
                let zone = self.with_fellow_nodes(zone, record);
                self.objects.use_zone(zone, record, !needs_are_placed, false);
                self.scramble_zone(exit, when, zone, *how);
            }
            Change::Free(pointer) => {
                let pointer = self.pointer(entry, pointer);
                self.free(exit, when, pointer);
            }
            Change::FreeSome(areas, ty) => {
                let zone = self.zone_of_areas(entry, areas, false);
                self.objects.use_zone(zone, *ty, true, false);
                self.record(exit, zone, when, Event::FreeSome(*ty));
            }
            Change::Hand(areas) => {
                self.log.handed_out = self.zone_of_areas(entry, areas, true).union(self.log.handed_out)
            }
            Change::Hold(place, pointee) => {
                let place = self.pointer(entry, place);
                self.record_leftover(exit, Leftover::Held(place, *pointee));
            }
            Change::Stray(pointee) => self.record_leftover(exit, Leftover::Stray(*pointee)),
            Change::Link(holder, target) => {
                let (holder, target) =
                    (self.zone_of_areas(entry, holder, false), self.zone_of_areas(entry, target, false));
                self.log.link(holder, target);
            }
        }
    }
}
