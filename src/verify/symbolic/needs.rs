//! What a call owes its callee: the inferred precondition and the ambient conditions.

use super::Memory;
use super::step::Flow;
use super::{Executor, Owner, Pointer, State, Zone};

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
pub(super) struct Placed<'a> {
    pub need: &'a Need,
    pub zone: Zone,
    pub pointer: Option<Pointer>,
    /// Distances from the pointer, sizes, and whether each is written.
    pub stretches: Vec<(Term, Term, bool)>,
}

/// The ambient conditions of one call.
#[derive(Default)]
pub(super) struct Owed {
    /// Each with why it may fail.
    pub exact: Vec<(Term, &'static str)>,
    /// That pointers of which too little is known are null. A good run need not meet these, so they are not assumed.
    sufficient: Vec<Term>,
}

impl Owed {
    pub fn fails_outright(&self) -> bool {
        self.sufficient.contains(&Term::FALSE) || self.exact.iter().any(|goal| goal.0 == Term::FALSE)
    }

    /// One condition that fails outright is reason enough, and the call's outcome can still be used.
    fn narrow_to_failure(&mut self) {
        if self.sufficient.contains(&Term::FALSE) {
            *self = Owed { sufficient: vec![Term::FALSE], exact: Vec::new() };
        } else if let Some(&failure) = self.exact.iter().find(|goal| goal.0 == Term::FALSE) {
            *self = Owed { sufficient: Vec::new(), exact: vec![failure] };
        }
    }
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
        let [premise, whole] =
            [&requirement.premise, &requirement.words.condition].map(|part| self.required(state, part));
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
            self.oblige(entry.path, site, Term::FALSE, None, Some(OVER_BUDGET));
            self.failed_checks += 1;
            return Ok(());
        }
        for (index, requirement) in summary.pre.iter().enumerate() {
            let formula =
                self.within(callee, Owner::Nobody, entry, |this| this.required(entry, &requirement.words.condition));
            if formula != Term::TRUE {
                self.inherited.insert(formula, Inherited { callee, index, entry: entry.clone() });
            }
            self.require(entry, site, formula, Some(requirement.origin), None)?;
        }
        let mut owed = Owed::default();
        self.within(callee, Owner::Nobody, entry, |this| {
            let placed: Vec<Placed> = summary.needs.iter().map(|need| this.place(entry, need, &mut owed)).collect();
            this.keep_all_apart(entry, &placed, &summary.separate, &mut owed);
        });
        owed.narrow_to_failure();
        for formula in owed.sufficient {
            self.oblige(entry.path, site, formula, None, Some(UNKNOWN_POINTER));
        }
        for (formula, note) in owed.exact {
            self.require(entry, site, formula, None, Some(note))?;
        }
        Ok(())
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

    pub(super) fn place<'n>(&mut self, entry: &State, need: &'n Need, owed: &mut Owed) -> Placed<'n> {
        let Area::Object(pointer) = &need.area else {
            let zone = if need.accessed || need.live {
                self.area_zone(entry, &need.area)
            } else {
                self.outside_zone(entry, &need.area)
            };
            self.objects.use_zone(zone, need.view, need.written, need.accessed);
            for wanted in &need.nodes {
                match self.meets_node_use(entry, zone, wanted) {
                    Some([valid, set]) => owed.exact.extend([
                        (valid, "the callee follows links that may lead to a dead, short or read-only node"),
                        (set, "the callee reads nodes that may not be initialised"),
                    ]),
                    None => owed.sufficient.push(Term::FALSE),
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
                owed.sufficient.push(null);
            } else if !self.prover.evident(entry.path, null) {
                owed.sufficient.push(Term::FALSE);
                let zone = self.zone_of(pointer);
                self.objects.use_zone(zone, need.view, need.written, false);
                return Placed { need, zone: Zone::default(), pointer: None, stretches: Vec::new() };
            }
        }
        let null = pointer.is_null(&mut self.prover.terms);
        if need.non_null {
            owed.exact.push((self.prover.terms.not(null), "a pointer that is declared non-null may be null"));
        }
        if need.live {
            owed.exact.push((self.live(entry, pointer), "the callee uses memory that may not be live"));
        }
        if need.writable {
            owed.exact.push((self.writable(entry.path, pointer), "the callee writes memory that may be read-only"));
        }
        if need.room > 0 {
            let room = self.prover.terms.int(need.room);
            let enough = self.of_targets(entry.path, pointer, |this, target| {
                let (null, inside) =
                    (target.is_null(&mut this.prover.terms), this.in_bounds(entry.path, target, room, true));
                this.prover.terms.or(null, inside)
            });
            owed.exact.push((enough, "a pointer may not have room for one element"));
        }
        for elements in need.initialised.iter().filter(|_| null != Term::TRUE) {
            let (start, end) = (self.number(entry, &elements.start), self.number(entry, &elements.end));
            let (first, size) = (pointer.moved(&mut self.prover.terms, start), self.prover.terms.sub(end, start));
            owed.exact.push((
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
}
