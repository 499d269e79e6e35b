//! That what a callee takes to be apart is so at a call.

use super::needs::{Owed, Placed};
use super::{Event, Executor, Kind, Memory, Pointer, Scalar, State, Value, Zone};
use crate::ir::RegId;
use crate::logic::Term;
use crate::verify::summary::{Area, Need};

impl Executor<'_> {
    pub(super) fn keep_all_apart(&mut self, entry: &State, placed: &[Placed], pairs: &[[Need; 2]], owed: &mut Owed) {
        // Two variables are always apart, and a summary may name thousands.
        let is_variable = |placed: &Placed| matches!(placed.need.area, Area::Object(crate::ir::Expr::Global(_)));
        let others: Vec<usize> = (0..placed.len()).filter(|&at| !is_variable(&placed[at])).collect();
        for (index, a) in placed.iter().enumerate() {
            if owed.fails_outright() {
                break;
            }
            let earlier: Vec<usize> = match is_variable(a) {
                true => others.iter().copied().take_while(|&at| at < index).collect(),
                false => (0..index).collect(),
            };
            for b in earlier.into_iter().map(|at| &placed[at]).filter(|b| must_be_apart(a, b)) {
                self.keep_apart(entry, [a, b], owed);
            }
        }
        for pair in pairs {
            let [a, b] = pair.each_ref().map(|need| self.place(entry, need, owed));
            if a.zone.meets(b.zone) {
                self.keep_apart(entry, [&a, &b], owed);
            }
        }
    }

    fn keep_apart(&mut self, entry: &State, pair: [&Placed; 2], owed: &mut Owed) {
        let apart = self.separate(entry, pair[0], pair[1]);
        if apart != Term::FALSE || !self.pass_on(entry, pair) {
            owed.exact
                .push((apart, "the callee needs the memory that it writes to be apart from the rest that it uses"));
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
        // Callers have no say in what the program's own variables lead to.
        let is_given = |side: &(Need, Option<Term>)| side.1.is_some() && self.variable_before(side.1).is_none();
        if !both.iter().any(is_given) || self.includes(&both[0], &both[1]) || self.includes(&both[1], &both[0]) {
            return false;
        }
        if !self.passed_on.contains(&both) {
            self.passed_on.push(both);
        }
        true
    }

    /// Whether one area is found by way of the other, so that no caller could keep them apart.
    fn includes(&self, outer: &(Need, Option<Term>), inner: &(Need, Option<Term>)) -> bool {
        let mut holders = self.way_to(inner.1).skip(matches!(inner.0.area, Area::Object(_)).into());
        outer.0.area == Area::Anywhere
            || matches!(outer.0.area, Area::Beyond(_)) && holders.any(|object| Some(object) == outer.1)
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
