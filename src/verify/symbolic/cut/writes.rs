//! What the writes of one iteration stand for over all of them.

use super::super::Vouching;
use super::super::{Definedness, Event, Executor, Kind, Memory, Pointer, Probe, Shape, State, Zone};
use super::{MAX_PASSES, Plan, Write};
use crate::logic::Term;
use crate::verify::summary::Scrambling;

/// Until this pass, the writes seen replace those planned, which an earlier guess may have misplaced.
const PROVISIONAL_PASSES: usize = 2;
const MAX_CELLS: usize = 96;

impl Executor<'_> {
    /// Widens the plan to cover the iteration's writes; says whether it already did.
    pub(super) fn plan_writes(
        &mut self,
        plan: &mut Plan,
        head: Memory,
        end: &mut Vouching,
        age: u32,
        pass: usize,
    ) -> bool {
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
        // Wherever in an array it starts, a copy takes no more than the array.
        let mut is_all_set = || {
            let whole = self.prover.terms.sub(from.high, from.low);
            matches!(self.objects.get(from.object).kind, Kind::Made { .. })
                && self.prover.terms.value(whole).is_some()
                && self.all_initialised(&state, Pointer { offset: from.low, ..from }, whole, 1, Shape::BYTE)
                    == Term::TRUE
        };
        if set == Term::TRUE || scalars.is_empty() && is_all_set() { Definedness::Kept } else { Definedness::Lost }
    }
}
