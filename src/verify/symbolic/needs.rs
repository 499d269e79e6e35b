//! What a call owes its callee: the inferred precondition and the ambient conditions.

use super::step::Flow;
use super::{Event, Kind, Memory, Scalar, Value};
use super::{Executor, Owner, Pointer, State, Zone};
use crate::ir::RegId;
use crate::ir::{FunctionId, SiteId};
use crate::logic::{Path, Term};
use crate::verify::summary::{Area, Need, Requirement, Summary};

pub const UNKNOWN_POINTER: &str = "the callee uses a pointer of which too little is known here";

pub const OVER_BUDGET: &str = "the function is too large for its calls to be checked within the budget";

/// A clause of a callee's inferred precondition, at one call.
#[derive(Clone)]
pub(super) struct Inherited {
    callee: FunctionId,
    index: usize,
    entry: State,
}

/// A need, as the caller has it.
struct Placed<'a> {
    need: &'a Need,
    zone: Zone,
    pointer: Option<Pointer>,
    /// Distances from the pointer, sizes, and whether each is written.
    stretches: Vec<(Term, Term, bool)>,
}

impl Executor<'_> {
    /// If the goal is a callee's clause: its premise and the whole of it, as they read in `memory` or else at the call.
    pub fn as_inherited(&mut self, goal: Term, memory: Option<Memory>) -> Option<(Term, Term)> {
        let Inherited { callee, index, mut entry } = self.inherited.get(&goal)?.clone();
        let requirement = &self.context.summary(callee)?.pre[index];
        if let Some(memory) = memory {
            (entry.path, entry.memory) = (Path::ROOT, memory);
        }
        Some(self.within(callee, Owner::Nobody, &entry, |this| this.read_requirement(&entry, requirement)))
    }

    /// Its premise, and the whole of it.
    pub fn read_requirement(&mut self, state: &State, requirement: &Requirement) -> (Term, Term) {
        let [premise, whole] = [&requirement.premise, &requirement.condition].map(|part| self.required(state, part));
        let excuses = self.prover.terms.not(premise);
        let excuses = self.prover.terms.disjuncts(excuses);
        for way in self.prover.terms.disjuncts(whole).into_iter().filter(|way| !excuses.contains(way)) {
            let plain = self.prover.terms.without_wraps(way);
            self.conclusions.extend([way, plain].map(|way| self.prover.terms.not(way)));
        }
        (premise, whole)
    }

    pub(super) fn meet_requirements(
        &mut self,
        entry: &mut State,
        site: SiteId,
        callee: FunctionId,
        summary: &Summary,
    ) -> Flow {
        if self.is_strained() && summary.needs.len() > 4 {
            let failed = self.failed_checks;
            self.require(entry, site, Term::FALSE, None, Some(OVER_BUDGET))?;
            self.failed_checks = failed + 1;
            return Ok(());
        }
        for (index, requirement) in summary.pre.iter().enumerate() {
            let formula =
                self.within(callee, Owner::Nobody, entry, |this| this.required(entry, &requirement.condition));
            if formula != Term::TRUE {
                self.inherited.insert(formula, Inherited { callee, index, entry: entry.clone() });
            }
            self.require(entry, site, formula, Some(requirement.origin), None)?;
        }
        let goals = self.within(callee, Owner::Nobody, entry, |this| {
            let mut goals = Vec::new();
            let placed: Vec<Placed> = summary.needs.iter().map(|need| this.place(entry, need, &mut goals)).collect();
            // Two variables are always apart, and a summary may name thousands.
            let is_variable = |placed: &Placed| matches!(placed.need.area, Area::Object(crate::ir::Expr::Global(_)));
            let others: Vec<usize> = (0..placed.len()).filter(|&at| !is_variable(&placed[at])).collect();
            for (index, a) in placed.iter().enumerate() {
                if goals.iter().any(|goal| goal.0 == Term::FALSE) {
                    break;
                }
                let earlier: Vec<usize> = match is_variable(a) {
                    true => others.iter().copied().take_while(|&at| at < index).collect(),
                    false => (0..index).collect(),
                };
                for b in earlier.into_iter().map(|at| &placed[at]).filter(|b| must_be_apart(a, b)) {
                    this.keep_apart(entry, [a, b], &mut goals);
                }
            }
            for pair in &summary.separate {
                let [a, b] = pair.each_ref().map(|need| this.place(entry, need, &mut goals));
                if a.zone.meets(b.zone) {
                    this.keep_apart(entry, [&a, &b], &mut goals);
                }
            }
            goals
        });
        // One condition that fails outright is reason enough, and the call's outcome can still be used.
        if let Some(&(_, note)) = goals.iter().find(|goal| goal.0 == Term::FALSE) {
            let failed = self.failed_checks;
            self.require(entry, site, Term::FALSE, None, Some(note))?;
            self.failed_checks = if note == UNKNOWN_POINTER { failed } else { self.failed_checks };
            return Ok(());
        }
        goals.into_iter().try_for_each(|(formula, note)| self.require(entry, site, formula, None, Some(note)))
    }

    pub(super) fn area_zone(&mut self, state: &State, area: &Area) -> Zone {
        let held = self.area_start(state, area, false);
        if matches!(area, Area::Object(_) | Area::Anywhere) {
            held
        } else {
            self.objects.with_node_regions(self.log.reach(held))
        }
    }

    /// The part of an area that a function with no body can come by.
    pub(super) fn outside_zone(&mut self, state: &State, area: &Area) -> Zone {
        let held = self.area_start(state, area, matches!(area, Area::Beyond(_)));
        if matches!(area, Area::Object(_) | Area::Anywhere) { held } else { self.log.kept_reach(held) }
    }

    fn area_start(&mut self, state: &State, area: &Area, by_type: bool) -> Zone {
        match area {
            Area::Anywhere => Zone::ANYWHERE,
            Area::Externals => Zone::EXTERNALS,
            Area::Statics => Zone::STATICS,
            Area::Object(pointer) | Area::Beyond(pointer) => {
                let pointer = self.pointer(state, pointer);
                if by_type { self.pointer_holders(pointer) } else { self.zone_of(pointer) }
            }
        }
    }

    fn place<'n>(&mut self, entry: &State, need: &'n Need, goals: &mut Vec<(Term, &'static str)>) -> Placed<'n> {
        let Area::Object(pointer) = &need.area else {
            let zone = if need.accessed || need.live {
                self.area_zone(entry, &need.area)
            } else {
                self.outside_zone(entry, &need.area)
            };
            self.objects.use_zone(zone, need.view, need.written, need.accessed);
            for wanted in &need.nodes {
                match self.meets_node_use(entry, zone, wanted) {
                    Some([valid, set]) => goals.extend([
                        (valid, "the callee follows links that may lead to a dead, short or read-only node"),
                        (set, "the callee reads nodes that may not be initialised"),
                    ]),
                    None => goals.push((Term::FALSE, UNKNOWN_POINTER)),
                }
            }
            return Placed { need, zone, pointer: None, stretches: Vec::new() };
        };
        let pointer = self.pointer(entry, pointer);
        let targets = self.targets_at(entry.path, pointer);
        for &(_, target) in &targets {
            need.view.into_iter().filter(|_| need.live).for_each(|view| self.view_as(target, view));
            self.objects.get_mut(target.object).recast |= need.recast;
        }
        if need.live && targets.iter().any(|target| self.objects.get(target.1.object).is_lost()) {
            // Nothing can be shown of such a pointer unless it is null, so the details are not worked out.
            let null = self.of_targets(entry.path, pointer, |this, target| {
                if this.objects.get(target.object).is_lost() {
                    target.is_null(&mut this.prover.terms)
                } else {
                    Term::TRUE
                }
            });
            if targets.len() > 1 && self.prover.terms.size(null) < 200 {
                goals.push((null, UNKNOWN_POINTER));
            } else if !self.prover.evident(entry.path, null) {
                goals.push((Term::FALSE, UNKNOWN_POINTER));
                let zone = self.zone_of(pointer);
                self.objects.use_zone(zone, need.view, need.written, false);
                return Placed { need, zone: Zone::default(), pointer: None, stretches: Vec::new() };
            }
        }
        let null = pointer.is_null(&mut self.prover.terms);
        if need.non_null {
            goals.push((self.prover.terms.not(null), "a pointer that is declared non-null may be null"));
        }
        if need.live {
            goals.push((self.live(entry, pointer), "the callee uses memory that may not be live"));
        }
        if need.writable {
            goals.push((self.writable(entry.path, pointer), "the callee writes memory that may be read-only"));
        }
        if need.room > 0 {
            let room = self.prover.terms.int(need.room);
            let enough = self.of_targets(entry.path, pointer, |this, target| {
                let (null, inside) =
                    (target.is_null(&mut this.prover.terms), this.in_bounds(entry.path, target, room, true));
                this.prover.terms.or(null, inside)
            });
            goals.push((enough, "a pointer may not have room for one element"));
        }
        for elements in need.initialised.iter().filter(|_| null != Term::TRUE) {
            let (start, end) = (self.number(entry, &elements.start), self.number(entry, &elements.end));
            let (first, size) = (pointer.moved(&mut self.prover.terms, start), self.prover.terms.sub(end, start));
            goals.push((
                self.all_initialised(entry, first, size, elements.stride, elements.shape),
                "the callee reads memory that may not be initialised",
            ));
        }
        let mut stretches = Vec::new();
        for stretch in &need.stretches {
            let (start, end) = (self.number(entry, &stretch.start), self.number(entry, &stretch.end));
            let size = self.prover.terms.sub(end, start);
            for (_, target) in &targets {
                let at = target.moved(&mut self.prover.terms, start);
                self.touch(at, size, stretch.written);
            }
            stretches.push((start, size, stretch.written));
        }
        let zone = targets
            .iter()
            .map(|target| self.objects.get(target.1.object).zone)
            .filter(|&zone| zone != Zone::CONSTANTS)
            .fold(Zone::default(), Zone::union);
        Placed { need, zone, pointer: Some(pointer), stretches }
    }

    fn keep_apart(&mut self, entry: &State, pair: [&Placed; 2], goals: &mut Vec<(Term, &'static str)>) {
        let apart = self.separate(entry, pair[0], pair[1]);
        if apart != Term::FALSE || !self.pass_on(entry, pair) {
            goals.push((apart, "the callee needs the memory that it writes to be apart from the rest that it uses"));
        }
    }

    /// Leaves it to callers that two areas are apart, if the callee finds them just as the function did.
    fn pass_on(&mut self, entry: &State, pair: [&Placed; 2]) -> bool {
        const MOST: usize = 64;
        let is_asked = !self.context.starts_program(self.function) && !self.context.in_cycle(self.function);
        if !is_asked
            || pair.iter().all(|it| it.pointer.is_some())
            || self.passed_on.len() == MOST
            || !self.hands_on_as_found(entry)
        {
            return false;
        }
        let roots = pair.map(|placed| match &placed.need.area {
            Area::Object(pointer) | Area::Beyond(pointer) => Some(self.pointer(entry, pointer)),
            _ => None,
        });
        let is_named = |root: &Pointer| {
            self.objects.find(root.object).is_some_and(|it| matches!(it.kind, Kind::Entry | Kind::Global(_)))
        };
        if !roots.iter().flatten().all(is_named) {
            return false;
        }
        let both = [0, 1].map(|at| (pair[at].need.place_only(), roots[at].map(|root| root.object)));
        if !self.passed_on.contains(&both) {
            self.passed_on.push(both);
        }
        true
    }

    /// Whether no link has changed, and each pointer that the callee gets leads into an object of its own, that the function got so too.
    fn hands_on_as_found(&mut self, entry: &State) -> bool {
        let arguments = (0..self.current().parameters.len() as u32).filter_map(|at| entry.register(RegId(at)));
        let mut objects = Vec::new();
        for argument in arguments {
            let Value::Pointer(pointer) = argument.value else { continue };
            let is_own = self
                .objects
                .find(pointer.object)
                .is_some_and(|it| it.depth == 0 && matches!(it.kind, Kind::Null | Kind::Entry | Kind::Global(_)));
            if !is_own || objects.contains(&pointer.object) {
                return false;
            }
            objects.extend((pointer.object != Term::ZERO).then_some(pointer.object));
        }
        self.log.events(Memory::ENTRY, entry.memory).iter().all(|event| {
            let entry = self.log.entry(event.0);
            entry.zone.without(Zone::MADE) == Zone::default()
                || matches!(entry.event, Event::Store { shape, member: Some(_), .. } if shape.scalar != Scalar::Pointer)
        })
    }

    /// Whether an area is used through pointers of a type that cannot lead into the other.
    fn differ_in_type(&mut self, a: &Placed, b: &Placed) -> bool {
        [(a, b), (b, a)].into_iter().any(|(area, other)| {
            match (area.need.view.filter(|_| !area.need.live), other.pointer) {
                (Some(ty), Some(pointer)) => self
                    .targets(pointer)
                    .iter()
                    .all(|target| target.1.object == Term::ZERO || !self.may_overlap_type(target.1.object, ty)),
                (Some(ty), None) => other.need.view.is_some_and(|other| !self.types_may_overlap(ty, other)),
                (None, _) => false,
            }
        })
    }

    fn separate(&mut self, entry: &State, a: &Placed, b: &Placed) -> Term {
        if self.differ_in_type(a, b) {
            return Term::TRUE;
        }
        let (Some(first), Some(second)) = (a.pointer, b.pointer) else {
            // A named object is apart from an area only if it is not there at all.
            return a.pointer.or(b.pointer).map_or(Term::FALSE, |pointer| {
                let area = if a.pointer.is_some() { b.zone } else { a.zone };
                let absent = self.of_targets(entry.path, pointer, |this, target| {
                    if this.objects.get(target.object).zone.meets(area) {
                        target.is_null(&mut this.prover.terms)
                    } else {
                        Term::TRUE
                    }
                });
                let absent = self.prover.evident(entry.path, absent);
                self.prover.terms.bool(absent)
            });
        };
        self.of_targets(entry.path, first, |this, first| {
            this.of_targets(entry.path, second, |this, second| {
                let zones = [first, second].map(|pointer| this.objects.get(pointer.object).zone);
                let terms = &mut this.prover.terms;
                let same = terms.equal(first.object, second.object);
                if !zones[0].meets(zones[1]) || same == Term::FALSE {
                    return Term::TRUE;
                }
                if a.need.freed || b.need.freed {
                    let null = first.is_null(terms);
                    return terms.implies(same, null);
                }
                let mut each = Vec::new();
                for &(start, size, written) in &a.stretches {
                    for &(other_start, other_size, _) in b.stretches.iter().filter(|other| written || other.2) {
                        let terms = &mut this.prover.terms;
                        let (one, other) = (first.moved(terms, start), second.moved(terms, other_start));
                        let beside = |x: Pointer, y: Pointer| terms.gap(x.high, y.low).is_some_and(|gap| gap <= 0);
                        if !beside(one, other) && !beside(other, one) {
                            each.push(this.apart((one, size), (other, other_size)));
                        }
                    }
                }
                this.prover.terms.all(each)
            })
        })
    }
}

/// Whether the callee took them to be apart, where the caller does not.
fn must_be_apart(a: &Placed, b: &Placed) -> bool {
    let disturbs = |a: &Need, b: &Need| (a.written && b.accessed) || (a.freed && b.live);
    let matters = disturbs(a.need, b.need) || disturbs(b.need, a.need);
    matters && a.zone.meets(b.zone) && !a.need.zone.meets(b.need.zone)
}
