//! The effects of a call on memory, from the events of the log.

use super::super::posts::Role;
use super::{Describer, Detail, MAX_SPANS, VALUE_TERMS};
use crate::ir::{Binary, Expr, Member};
use crate::logic::{Effort, Interval, Path, Term};
use crate::verify::express::areas;
use crate::verify::summary::{Area, Change, Content, Effect, Outcome, Scrambling};
use crate::verify::symbolic::{Definedness, Event, Kind, Leftover, Memory, Pointer, Probe, Reach, Shape, Zone};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

const MAX_CELLS: usize = 64;
/// A function that writes more kinds of place than this is taken to write anything.
const MAX_EFFECTS: usize = 160;
type Cell = (Pointer, Shape, Option<Member>);
/// Where an event writes, as a zone and as a start and size if it has them, and how.
type Scrambled = (Zone, Option<(Pointer, Term)>, Scrambling);

impl Describer<'_, '_> {
    fn is_visible(&self, object: Term) -> bool {
        let found = self.run.objects.get(object);
        match found.kind {
            Kind::Made { .. } => self.blocks.contains(&object),
            _ => !found.private || found.starts_unset,
        }
    }

    fn is_cell(&mut self, to: Pointer, shape: Shape) -> bool {
        let size = self.run.prover.terms.int(shape.size());
        let named = matches!(self.run.objects.get(to.object).kind, Kind::Entry | Kind::Global(_) | Kind::Made { .. });
        named
            && matches!(self.run.reach_of(to, size), Reach::Between(start, end) if self.run.prover.terms.gap(end, start) == Some(shape.size()))
            && self.run.on_entry(to.offset)
    }

    /// The spans in the order of the log, and then the final content of each cell.
    pub(super) fn effects(&mut self) -> Vec<Effect> {
        let events = self.run.log.events(Memory::ENTRY, self.exit.memory);
        let (mut cells, mut finals) = (IndexSet::<(Pointer, Shape)>::new(), Vec::new());
        // A cell can reveal a block, whose own cells then count.
        let mut known_blocks = usize::MAX;
        while std::mem::replace(&mut known_blocks, self.blocks.len()) != self.blocks.len() {
            for &(memory, _) in &events {
                for cell in self.cells_of(memory) {
                    let place = Pointer { offset: cell.0.offset, ..self.run.objects.get(cell.0.object).pointer };
                    if cells.len() < MAX_CELLS
                        && !cells.contains(&(place, cell.1))
                        && let Some(effect) = self.final_content(cell)
                    {
                        cells.insert((place, cell.1));
                        finals.extend(effect);
                    }
                }
            }
        }
        let (mut effects, mut kinds) = (Vec::<Effect>::new(), FxHashSet::default());
        for (memory, choices) in &events {
            let entry = *self.run.log.entry(*memory);
            let covered = |this: &Self, to: Pointer, shape| {
                cells.contains(&(Pointer { offset: to.offset, ..this.run.objects.get(to.object).pointer }, shape))
            };
            if effects.len() > MAX_EFFECTS && !matches!(entry.event, Event::Free(_) | Event::FreeSome(_))
                || matches!(entry.event, Event::Store { to, shape, .. } if covered(self, to, shape))
            {
                continue;
            }
            let exact = self.detail == Detail::Exact && effects.len() < MAX_SPANS;
            let seen = match entry.event {
                Event::Store { to, .. }
                | Event::Fill { to, .. }
                | Event::Copy { to, .. }
                | Event::Scramble { to, .. } => self.is_visible(to.object),
                _ => true,
            };
            if !seen {
                continue;
            }
            let content = self.run.content_of(&mut self.end, *memory);
            // Once nothing exact comes after it, a second event of one kind adds nothing.
            if !exact
                && let Some(kind) = self.kind_of(entry.event, entry.zone)
                && !kinds.insert((kind, content))
            {
                continue;
            }
            let volatile = matches!(
                entry.event,
                Event::Store { to, .. } | Event::Copy { to, .. } | Event::Scramble { to, .. } if self.is_volatile(to)
            );
            for (change, sure) in self.changes(*memory, exact, content) {
                let blind = Effect { when: Expr::int(1), change, volatile };
                // What may be done at will, and is done unconditionally, need only be done last.
                if !sure && let Some(earlier) = effects.iter().position(|effect| *effect == blind) {
                    effects[earlier..].rotate_left(1);
                    continue;
                }
                let when = match self.guard(entry.when, choices).filter(|&guard| {
                    exact
                        && (sure
                            || (self.run.on_entry(guard) || !self.blocks.is_empty())
                                && self.run.prover.terms.size(guard) < 40
                                && self.admit(guard, VALUE_TERMS))
                }) {
                    Some(guard) => self.condition(guard),
                    None if sure => self.expresser.any(Interval::BIT),
                    None => {
                        let guard = if exact { self.guard_on_entry(entry.when, choices) } else { Term::TRUE };
                        self.condition(guard)
                    }
                };
                effects.push(Effect { when, ..blind });
            }
        }
        let anywhere = |effect: &Effect| matches!(&effect.change, Change::ScrambleAreas { areas, .. } if areas.contains(&Area::Anywhere));
        if effects.len() > MAX_EFFECTS || effects.iter().any(anywhere) {
            let frees = effects.iter().any(|effect| matches!(effect.change, Change::Free(_) | Change::FreeSome(..)));
            let unsets = events.iter().any(|event| {
                self.run.log.entry(event.0).unsets && self.run.log.entry(event.0).zone.own & !Zone::MADE.own != 0
            });
            let definedness = if unsets && effects.len() > MAX_EFFECTS { Definedness::Lost } else { Definedness::Kept };
            self.written = None;
            return Outcome::anything_in(vec![Area::Anywhere], definedness, frees)
                .effects
                .into_iter()
                .chain(finals)
                .collect();
        }
        self.settle_spans(&events.iter().map(|event| event.0).collect::<Vec<_>>(), &mut effects);
        [self.links(), effects, finals].concat()
    }

    fn kind_of(&self, event: Event, zone: Zone) -> Option<Scrambled> {
        match event {
            Event::ScrambleZone(how) => Some((zone, None, how)),
            Event::Scramble { to, size, how, .. } => Some((zone, Some((to, size)), how)),
            Event::Store { to, member, keeps_set: true, .. }
                if matches!(self.run.objects.get(to.object).kind, Kind::Reached(_) | Kind::Unknown { .. }) =>
            {
                Some((zone, None, Scrambling { member, ..Scrambling::PLAIN }))
            }
            _ => None,
        }
    }

    fn guard(&mut self, when: Term, choices: &[(Term, bool)]) -> Option<Term> {
        let terms = &mut self.run.prover.terms;
        choices.iter().try_fold(when, |all, &(selector, taken)| {
            let choice = (selector != Term::ZERO).then(|| if taken { selector } else { terms.not(selector) })?;
            Some(terms.and(all, choice))
        })
    }

    /// What the state on entry must be like for the event to happen, as far as that is short.
    fn guard_on_entry(&mut self, when: Term, choices: &[(Term, bool)]) -> Term {
        let terms = &mut self.run.prover.terms;
        let known = choices.iter().filter(|choice| choice.0 != Term::ZERO);
        let tests: Vec<Term> =
            known.map(|&(test, taken)| if taken { test } else { terms.not(test) }).chain([when]).collect();
        let mut parts: Vec<Term> = tests.into_iter().flat_map(|test| terms.conjuncts(test)).collect();
        parts.retain(|&part| self.run.on_entry(part) && self.run.prover.terms.size(part) < 12);
        self.run.prover.terms.all(parts)
    }

    /// The scalars that an event writes at places that callers can name.
    fn cells_of(&mut self, memory: Memory) -> Vec<Cell> {
        let cells = match self.run.log.entry(memory).event {
            Event::Store { to, shape, member, .. } if self.is_visible(to.object) => vec![(to, shape, member)],
            Event::Copy { to, size, source, from }
                if self.is_visible(to.object) && !self.copies_entry(from, source) =>
            {
                self.run.scalars_within(to, size, MAX_CELLS / 2)
            }
            _ => Vec::new(),
        };
        cells.into_iter().filter(|cell| self.is_cell(cell.0, cell.1)).collect()
    }

    fn copies_entry(&self, from: Pointer, source: Memory) -> bool {
        let object = self.run.objects.get(from.object);
        matches!(object.kind, Kind::Entry | Kind::Global(_))
            && (object.zone == Zone::CONSTANTS || self.run.log.last_in(source, object.zone) == Memory::ENTRY)
    }

    /// `None` if callers cannot name the cell; within, `None` if it ends as it began.
    fn final_content(&mut self, (at, shape, member): Cell) -> Option<Option<Effect>> {
        let pointer_type = self.run.objects.pointer_types.get(&(at, shape)).copied();
        let mut access = self.expresser.access(self.run, (at.object, at.offset), shape, member, pointer_type)?;
        if self.run.prover.terms.gap(at.offset, at.low).is_none() {
            access.pointer = self.expresser.place_in_tail(self.run, at)?;
        }
        let (probe, exit) = (Probe { member, pointer_type, ..Probe::new(at, shape) }, self.exit.clone());
        let (value, set) =
            (self.run.read(&exit, probe), self.run.read(&exit, Probe { definedness: true, ..probe }).number());
        if !self.blocks.contains(&at.object) {
            self.written.iter_mut().for_each(|written| written.push((at, Some(shape))));
        }
        let value = self.value(value, Role::Cell(at, shape));
        let (written, before) = (self.run.unaided(set), Expr::Initialised(Box::new(access.clone())));
        let was_set = self.run.read_in(Path::ROOT, Memory::ENTRY, Probe { definedness: true, ..probe }).number();
        let stays_set = self.run.prover.terms.implies(was_set, set);
        let set = if written == Term::TRUE || was_set == Term::TRUE && stays_set == Term::TRUE {
            Expr::int(1)
        } else {
            let may_unset = self.run.log.undefined.meets(self.run.objects.get(at.object).zone);
            if !may_unset || self.run.prover.follows(exit.path, stays_set) {
                // A copy is as initialised as what it was made from.
                let own = self.run.entry_flags(was_set);
                let is_copy = self.run.entry_flags(set).iter().any(|flag| !own.contains(flag));
                let ways = [written].into_iter().chain(is_copy.then_some(set));
                ways.fold(before, |rest, way| {
                    Expr::binary(Binary::Or, self.output(way, Role::Flag, Interval::BIT), rest)
                })
            } else {
                let set = self.run.relying_on_callers(exit.path, set);
                self.output(set, Role::Flag, Interval::BIT)
            }
        };
        let change = Change::Cell { access, value, set };
        Some(Some(Effect { when: Expr::int(1), change, volatile: self.is_volatile(at) }))
    }

    fn is_volatile(&self, written: Pointer) -> bool {
        !self.run.objects.get(written.object).usage.plainly_written
    }

    /// What the event does for callers, each with whether it must not be done unless it happened.
    fn changes(&mut self, memory: Memory, exact: bool, content: Content) -> Vec<(Change, bool)> {
        let entry = *self.run.log.entry(memory);
        let plain = Scrambling { content, ..Scrambling::PLAIN };
        let (to, size, indexed, how) = match entry.event {
            Event::Start | Event::Join { .. } | Event::Held(..) | Event::Stray(_) => return Vec::new(),
            Event::ScrambleZone(how) => {
                return self.over_areas(entry.zone, |areas| Change::ScrambleAreas { areas, how });
            }
            Event::FreeSome(ty) => return self.over_areas(entry.zone, |areas| Change::FreeSome(areas, ty)),
            Event::Free(object) if !self.is_visible(object) => return Vec::new(),
            Event::Free(object) => {
                let named = self
                    .expresser
                    .root(self.run, object)
                    .filter(|_| !matches!(self.run.objects.get(object).kind, Kind::Reached(_)));
                let ty = self.run.freed_type(object);
                return named
                    .map(|pointer| vec![(Change::Free(pointer), true)])
                    .unwrap_or_else(|| self.over_areas(entry.zone, |areas| Change::FreeSome(areas, ty)));
            }

            Event::Store { to, shape, member, set, keeps_set, .. } => {
                let lost = !keeps_set && self.run.relying_on_callers(Path::ROOT, set) != Term::TRUE;
                (
                    to,
                    self.run.prover.terms.int(shape.size()),
                    false,
                    Scrambling {
                        member,
                        definedness: if lost { Definedness::Lost } else { Definedness::Kept },
                        ..plain
                    },
                )
            }
            Event::Fill { to, size, byte } => match self.exact_span(to, size).filter(|_| exact) {
                Some((to, size)) => {
                    return vec![(
                        Change::Fill { to, size, byte: self.output(byte, Role::Hidden, Interval::new(0, 255)) },
                        true,
                    )];
                }
                None => (to, size, false, plain),
            },
            Event::Copy { to, size, from, source } => {
                let named = (exact && self.copies_entry(from, source) && self.admit(from.offset, VALUE_TERMS))
                    .then(|| self.expresser.pointer(self.run, from))
                    .flatten();
                if let Some((from, (to, size))) = named.and_then(|from| Some((from, self.exact_span(to, size)?))) {
                    return vec![(Change::Copy { to, from, size }, true)];
                }
                let definedness = self.run.copied_definedness(from, size, source);
                if let Some((to, size)) =
                    self.exact_span(to, size).filter(|_| exact && definedness == Definedness::Kept)
                {
                    return vec![(
                        Change::Scramble { to, size, how: Scrambling { definedness: Definedness::Set, ..plain } },
                        true,
                    )];
                }
                (to, size, false, Scrambling { definedness, ..plain })
            }
            Event::Scramble { to, size, indexed, how } => {
                match self.exact_span(to, size).filter(|_| exact && how.definedness == Definedness::Set) {
                    Some((to, size)) => return vec![(Change::Scramble { to, size, how }, true)],
                    None => (
                        to,
                        size,
                        indexed,
                        Scrambling {
                            definedness: if how.definedness == Definedness::Set {
                                Definedness::Kept
                            } else {
                                how.definedness
                            },
                            ..how
                        },
                    ),
                }
            }
        };
        let how = Scrambling { content, ..how };
        match self.covering_span(to, size, indexed) {
            Some((to, size)) => vec![(Change::Scramble { to, size, how }, false)],
            None => self.over_areas(entry.zone, |areas| Change::ScrambleAreas { areas, how }),
        }
    }

    fn over_areas(&mut self, zone: Zone, change: impl Fn(Vec<Area>) -> Change) -> Vec<(Change, bool)> {
        let all = self.areas_and_blocks(zone);
        self.written = self.written.take().filter(|_| all.is_empty());
        if all.is_empty() { Vec::new() } else { vec![(change(all), false)] }
    }

    fn areas_and_blocks(&mut self, zone: Zone) -> Vec<Area> {
        let mut all = areas(self.run, zone);
        for block in self
            .blocks
            .clone()
            .into_iter()
            .filter(|&block| self.run.objects.get(block).zone.meets(zone))
            .collect::<Vec<_>>()
        {
            all.extend(self.expresser.root(self.run, block).map(Area::Object));
        }
        all
    }

    fn note_written(&mut self, to: Pointer) {
        if !self.blocks.contains(&to.object) {
            self.written.iter_mut().for_each(|written| written.push((to, None)));
        }
    }

    fn exact_span(&mut self, to: Pointer, size: Term) -> Option<(Expr, Expr)> {
        let named = matches!(self.run.objects.get(to.object).kind, Kind::Entry | Kind::Global(_) | Kind::Made { .. });
        (self.detail == Detail::Exact && named && self.admit(to.offset, VALUE_TERMS) && self.admit(size, VALUE_TERMS))
            .then_some(())?;
        // Where only the run knows the place, a caller learns more from the extent.
        (self.blocks.contains(&to.object) || self.run.on_entry(to.offset)).then_some(())?;
        self.note_written(to);
        self.expresser.pointer(self.run, to).zip(self.expresser.term(self.run, size))
    }

    fn covering_span(&mut self, to: Pointer, size: Term, indexed: bool) -> Option<(Expr, Expr)> {
        matches!(self.run.objects.get(to.object).kind, Kind::Entry | Kind::Global(_) | Kind::Made { .. })
            .then_some(())?;
        let reach = if indexed { self.run.indexed_reach(to) } else { self.run.reach_of(to, size) };
        self.note_written(to);
        self.span_of(to, reach).map(|span| span.1)
    }

    /// The bytes that accesses reach, as terms and as expressions.
    fn span_of(&mut self, to: Pointer, reach: Reach) -> Option<((Pointer, Term), (Expr, Expr))> {
        let object = to.object;
        let (start, end) = self.extents.ends(self.run, object, reach);
        let (root, terms) = (self.run.objects.get(object).pointer, &mut self.run.prover.terms);
        let (first, size) = (root.moved(terms, start), terms.sub(end, start));
        let low = if terms.value(start).is_some() { first.offset } else { to.low };
        let is_fixed = terms.value(size).is_some() && terms.value(start).is_some();
        let place = if is_fixed {
            self.expresser.place(self.run, object, first.offset)
        } else {
            self.expresser.place_in_tail(self.run, Pointer { low, ..first })
        }?;
        Some(((first, size), (place, self.expresser.term(self.run, size)?)))
    }

    /// Adds that an array which loops write ends up wholly initialised, where their invariants show it.
    fn settle_spans(&mut self, events: &[Memory], effects: &mut [Effect]) {
        const MAX_SETTLED: usize = 6;
        if self.run.trace.loops.is_empty() || self.detail == Detail::Frame {
            return;
        }
        let mut spans = indexmap::IndexMap::new();
        for &memory in events {
            if let Event::Scramble { to, size, indexed, .. } = self.run.log.entry(memory).event
                && (self.run.objects.get(to.object).kind == Kind::Entry || self.blocks.contains(&to.object))
            {
                let reach = if indexed { self.run.indexed_reach(to) } else { self.run.reach_of(to, size) };
                spans.entry((to.object, reach)).or_insert(to);
            }
        }
        for ((object, reach), to) in spans.into_iter().take(MAX_SETTLED) {
            let Some(((first, bytes), span)) = self.span_of(to, reach) else { continue };
            let last = effects.iter_mut().rev().find(|effect| {
                matches!(&effect.change, Change::Scramble { to, size, .. } if (to, size) == (&span.0, &span.1))
            });
            if let Some(Effect { change: Change::Scramble { how, .. }, when, .. }) = last
                && self.run.stored_shapes(object).into_iter().take(3).any(|shape| self.is_filled(first, bytes, shape))
            {
                (how.definedness, how.member, *when) = (Definedness::Set, None, Expr::int(1));
            }
        }
    }

    /// Whether the bytes are all initialised on return, as a row of scalars of this shape.
    fn is_filled(&mut self, first: Pointer, bytes: Term, shape: Shape) -> bool {
        let terms = &mut self.run.prover.terms;
        if shape.bits().is_some() || terms.value(bytes).unwrap_or(terms.stride(bytes)) % shape.size() != 0 {
            return false;
        }
        let count = terms.quotient(bytes, shape.size());
        let (index, last) = (terms.bound_variable(), terms.plus(count, -1));
        let (inside, distance) = (terms.between(Term::ZERO, index, last), terms.scale(index, shape.size()));
        let probe = Probe { definedness: true, ..Probe::new(first.moved(terms, distance), shape) };
        let path = self.run.prover.assume(self.exit.path, inside);
        let set = self.run.read_in(path, self.exit.memory, probe).number();
        let set = self.run.unaided(set);
        self.run.prover.allow(crate::verify::function::SUMMARY_STEPS / 2);
        self.run.prover.proves(path, set, Effort::Full)
    }

    /// Where pointers may have been stored other than in cells.
    fn links(&mut self) -> Vec<Effect> {
        let handed = Some(self.areas_and_blocks(self.run.log.handed_out))
            .filter(|areas| !areas.is_empty())
            .map(Change::Hand)
            .into_iter();
        let leftovers = self.end.leftovers.clone().into_iter().map(|leftover| match leftover {
            Leftover::Held(place, pointee) => self
                .expresser
                .pointer(self.run, place)
                .map_or(Change::Stray(pointee), |place| Change::Hold(place, pointee)),
            Leftover::Stray(pointee) => Change::Stray(pointee),
        });
        let mut effects: Vec<Effect> = handed.chain(leftovers).map(Effect::always).collect();
        for (holder, target) in self.run.log.links.clone() {
            let holders = self.areas_and_blocks(holder);
            let mut targets = if holders.is_empty() {
                Vec::new()
            } else {
                self.areas_and_blocks(target.union(self.run.log.kept_reach(target)))
            };
            targets.retain(
                |target| !matches!(target, Area::Beyond(pointer) if holders.contains(&Area::Object(pointer.clone()))),
            );
            let objects: Vec<_> = targets
                .iter()
                .filter_map(|target| if let Area::Object(pointer) = target { Some(pointer.clone()) } else { None })
                .collect();
            targets.retain(|target| !matches!(target, Area::Beyond(pointer) if objects.contains(pointer)));
            if !targets.is_empty() {
                let effect = Effect::always(Change::Link(holders, targets));
                effects.extend((!effects.contains(&effect)).then_some(effect));
            }
        }
        effects
    }
}
