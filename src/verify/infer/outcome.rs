//! What a call leaves behind, taken from the state on return: exactly where that is short, and
//! otherwise as unknowns with the postconditions that can be proved of them.

use super::footprint::Extents;
use super::posts::{self, Output, Role};
use crate::ir::{Binary, Expr, Member, Unary};
use crate::logic::{Effort, Interval, Path, Term};
use crate::verify::express::{Expresser, areas, moved};
use crate::verify::summary::{Area, Change, Content, Effect, Outcome, Scrambling, Unknown};
use crate::verify::symbolic::{
    Definedness, Event, Executor, Kind, Leftover, Memory, Pointer, Probe, Reach, Shape, State, Value, Vouching, Zone,
};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// How many distinct terms a summary may hold, and one value in it.
const TOTAL_TERMS: usize = 360;
const VALUE_TERMS: usize = 120;
const MAX_CELLS: usize = 64;
const MAX_SPANS: usize = 24;
/// A function that writes more kinds of place than this is taken to write anything.
const MAX_EFFECTS: usize = 160;

type Cell = (Pointer, Shape, Option<Member>);
/// Where an event writes, as a zone and as a start and size if it has them, and how.
type Scrambled = (Zone, Option<(Pointer, Term)>, Scrambling);

/// How much of what the body does callers may rely on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Exact,
    /// Only facts of fixed forms, so that the summaries of a cycle settle.
    Templates,
    /// Only what is written, and not its values.
    Frame,
}

pub struct Described {
    pub outcome: Outcome,
    pub outputs: Vec<Output>,
    /// Over the outputs' variables.
    pub posts: Vec<Term>,
    /// The places and objects written, for a `writes` clause; `None` if more is.
    pub written: Option<Vec<(Pointer, Option<Shape>)>>,
}

struct Describer<'r, 'a> {
    run: &'r mut Executor<'a>,
    extents: &'r Extents,
    detail: Detail,
    exit: State,
    end: Vouching,
    expresser: Expresser,
    /// The terms that the summary holds so far.
    held: FxHashSet<Term>,
    blocks: IndexSet<Term>,
    outputs: Vec<Output>,
    facts: Vec<Expr>,
    written: Option<Vec<(Pointer, Option<Shape>)>>,
}

pub fn describe(run: &mut Executor, extents: &Extents, detail: Detail) -> Described {
    let Some(exit) = run.exit.clone() else {
        return Described {
            outcome: Outcome::default(),
            outputs: Vec::new(),
            posts: Vec::new(),
            written: Some(Vec::new()),
        };
    };
    let (expresser, written) = (Expresser::with_unknowns(), Some(Vec::new()));
    let end = Vouching::new(&exit, |run, place| {
        matches!(run.objects.get(place.object).kind, Kind::Entry | Kind::Global(_))
            && !run.objects.get(place.object).private
            && Expresser::default().pointer(run, place).is_some()
    });
    let mut describer = Describer {
        run,
        extents,
        detail,
        exit,
        end,
        expresser,
        held: FxHashSet::default(),
        blocks: IndexSet::new(),
        outputs: Vec::new(),
        facts: Vec::new(),
        written,
    };
    let result = describer.exit.result.map(|value| describer.value(value, Role::Result));
    let effects = describer.effects();
    let posts = if detail == Detail::Frame { Vec::new() } else { describer.add_facts() };
    let Describer { expresser, outputs, facts, written, .. } = describer;
    Described {
        outcome: Outcome { returns: true, unknowns: expresser.unknowns, effects, result, facts },
        outputs,
        posts,
        written,
    }
}

impl Describer<'_, '_> {
    /// Takes the term into the summary, if it adds no more than `limit` terms and there is room.
    fn admit(&mut self, term: Term, limit: usize) -> bool {
        let (mut new, limit) = (Vec::new(), limit.min(TOTAL_TERMS.saturating_sub(self.held.len())).max(3));
        let terms = &self.run.prover.terms;
        terms.walk([term], |inner| {
            let unseen = !self.held.contains(&inner);
            new.extend(unseen.then_some(inner));
            unseen
                && new.len() <= limit
                && !(matches!(terms.node(inner), crate::logic::Node::Apply(..)) && terms.age(inner) > 0)
        });
        let fits = new.len() <= limit;
        self.held.extend(new.into_iter().filter(|_| fits));
        fits
    }

    fn exact(&mut self, term: Term) -> Option<Expr> {
        let plain = self.run.prover.terms.size(term) <= 24 && self.run.on_entry(term);
        let wanted = self.detail == Detail::Exact
            || (plain && self.detail == Detail::Templates && !self.run.context.in_cycle(self.run.function));
        (wanted && self.admit(term, VALUE_TERMS)).then(|| self.expresser.term(self.run, term)).flatten()
    }

    /// A number or a formula that the caller is given.
    fn output(&mut self, term: Term, role: Role, whole: Interval) -> Expr {
        let terms = &mut self.run.prover.terms;
        let value = if terms.is_formula(term) { terms.select(term, Term::ONE, Term::ZERO) } else { term };
        let own = terms.range(value);
        let range = if self.detail == Detail::Exact && own.low <= whole.high && whole.low <= own.high {
            Interval::new(own.low.max(whole.low), own.high.min(whole.high))
        } else {
            whole
        };
        let exact = self.exact(term);
        let settled = exact.is_some() && self.run.on_entry(value);
        let expr = exact.unwrap_or_else(|| {
            let external = self.run.prover.terms.leaves(value).iter().any(|&leaf| self.run.is_external(leaf));
            self.expresser.declare(Unknown::Integer { range, external })
        });
        if role != Role::Hidden {
            let variable = self.run.prover.terms.fresh(whole);
            self.expresser.known.insert(variable, expr.clone());
            self.outputs.push(Output { variable, value, role, settled });
            if !own.within(whole) {
                let [low, high] = [whole.low, whole.high].map(Expr::int);
                self.facts.extend(
                    [
                        Expr::binary(Binary::LessEqual, low, expr.clone()),
                        Expr::binary(Binary::LessEqual, expr.clone(), high),
                    ]
                    .into_iter()
                    .filter(|_| whole.is_finite()),
                );
            }
        }
        expr
    }

    fn condition(&mut self, formula: Term) -> Expr {
        if formula == Term::TRUE { Expr::int(1) } else { self.output(formula, Role::Hidden, Interval::BIT) }
    }

    fn value(&mut self, value: Value, role: Role) -> Expr {
        let pointer = match value {
            Value::Number(number) => {
                let program = self.run.program;
                let shape = match role {
                    Role::Cell(_, shape) => Some(shape),
                    _ => program.function(self.run.function).result.map(|ty| Shape::of(program, ty, None)),
                };
                return self.output(number, role, shape.map_or(Interval::ALL, Shape::range));
            }
            Value::Pointer(pointer) => pointer,
        };
        let mut targets = self.run.targets_at(self.exit.path, pointer);

        targets.sort_by_key(|target| target.1.object == Term::ZERO);
        let mut choice = None;
        for (guard, target) in targets {
            let own = self.target((guard, target), role);
            choice = Some(match choice {
                None => own,
                Some(rest) => {
                    let role =
                        if role == Role::Result && target.object == Term::ZERO { Role::NullResult } else { Role::Flag };
                    Expr::Select(Box::new(self.output(guard, role, Interval::BIT)), Box::new(own), Box::new(rest))
                }
            });
        }
        choice.unwrap_or(Expr::Null)
    }

    /// A pointer that callers cannot name.
    fn untraced(&mut self, (guard, target): (Term, Pointer)) -> Unknown {
        let object = self.run.objects.get(target.object);
        let (zone, pointee) =
            (object.zone, object.nodes.as_ref().filter(|_| object.pointer == target).map(|nodes| nodes.pointee));
        let node = pointee.and_then(|pointee| {
            let sources = self.run.vouch(&mut self.end, (guard, target), pointee)?;
            let named: Option<Vec<Expr>> =
                sources.iter().map(|source| self.expresser.pointer(self.run, source.1)).collect();
            // A node that the function made can lead anywhere that its links do.
            let made = Zone { own: zone.own & Zone::MADE.own, ..Zone::default() };
            let within = zone.union(self.run.log.reach(made));
            Some(Unknown::Node { areas: areas(self.run, within), pointee, named: named? })
        });
        node.unwrap_or_else(|| Unknown::Pointer(areas(self.run, zone)))
    }

    fn target(&mut self, (guard, target): (Term, Pointer), role: Role) -> Expr {
        let object = self.run.objects.get(target.object);
        let (kind, root) = (object.kind, object.pointer);
        let sizes = Interval::new(-self.run.max_size(), self.run.max_size());
        if matches!(kind, Kind::Made { heap: true, .. })
            && self.blocks.len() < MAX_SPANS
            && self.blocks.insert(target.object)
        {
            let size = self.output(root.high, Role::Distance, Interval::new(0, sizes.high));
            self.expresser.declare_block(target.object, size, self.run.layout(target.object));
        }
        let named = match kind {
            Kind::Null => return Expr::Null,
            Kind::Hardware => {
                return Expr::unary(Unary::FromAddress, self.output(target.offset, Role::Hidden, Interval::ALL));
            }
            Kind::Reached(_) | Kind::Unknown { .. } => None,
            _ => self.expresser.root(self.run, target.object),
        };
        let Some(mut base) = named else {
            let unknown = self.untraced((guard, target));
            let (unknown, null) = (self.expresser.declare(unknown), target.is_null(&mut self.run.prover.terms));
            let null =
                self.output(null, if role == Role::Result { Role::NullResult } else { Role::Flag }, Interval::BIT);
            self.facts.push(Expr::binary(Binary::Equal, Expr::unary(Unary::IsNull, unknown.clone()), null));
            return unknown;
        };
        let mut origin = root.offset;
        if (target.low, target.high) != (root.low, root.high) {
            let terms = &mut self.run.prover.terms;
            let (start, size) = (terms.sub(target.low, root.offset), terms.sub(target.high, target.low));
            base = Expr::binary(Binary::Narrow, moved(base, self.distance(start, sizes)), self.distance(size, sizes));
            origin = target.low;
        }
        let distance = self.run.prover.terms.sub(target.offset, origin);
        moved(base, self.distance(distance, sizes))
    }

    fn distance(&mut self, bytes: Term, sizes: Interval) -> Expr {
        let terms = &mut self.run.prover.terms;
        let stride = terms.stride(bytes);
        if stride == 0 || (terms.value(bytes).is_some() && !self.run.context.in_cycle(self.run.function)) {
            return Expr::int(terms.range(bytes).low);
        }
        let steps = terms.quotient(bytes, stride);
        Expr::binary(Binary::Mul, Expr::int(stride), self.output(steps, Role::Distance, sizes))
    }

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
    fn effects(&mut self) -> Vec<Effect> {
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
                    None => Expr::int(1),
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
        let access = self.expresser.access(self.run, (at.object, at.offset), shape, member, pointer_type)?;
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
            let flag = self.output(written, Role::Flag, Interval::BIT);
            let may_unset = self.run.log.undefined.meets(self.run.objects.get(at.object).zone);
            if !may_unset || self.run.prover.follows(exit.path, stays_set) {
                Expr::binary(Binary::Or, flag, before)
            } else if self.run.relying_on_callers(exit.path, set) == Term::TRUE {
                Expr::int(1)
            } else {
                flag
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
        let reach = if indexed { Reach::Indexed } else { self.run.reach_of(to, size) };
        let (start, end) = self.extents.ends(self.run, to.object, reach);
        let (root, terms) = (self.run.objects.get(to.object).pointer, &mut self.run.prover.terms);
        let (start, size) = (terms.add(root.offset, start), terms.sub(end, start));
        self.note_written(to);
        self.expresser.place(self.run, to.object, start).zip(self.expresser.term(self.run, size))
    }

    /// Adds that an array which loops write ends up wholly initialised, where their invariants show it.
    fn settle_spans(&mut self, events: &[Memory], effects: &mut [Effect]) {
        const MAX_SETTLED: usize = 6;
        if self.run.trace.loops.is_empty() || self.detail == Detail::Frame {
            return;
        }
        let mut spans = IndexSet::new();
        for &memory in events {
            if let Event::Scramble { to, size, indexed, .. } = self.run.log.entry(memory).event
                && (self.run.objects.get(to.object).kind == Kind::Entry || self.blocks.contains(&to.object))
            {
                let reach = if indexed { Reach::Indexed } else { self.run.reach_of(to, size) };
                spans.insert((to.object, self.extents.ends(self.run, to.object, reach)));
            }
        }
        for (object, (start, end)) in spans.into_iter().take(MAX_SETTLED) {
            let (root, terms) = (self.run.objects.get(object).pointer, &mut self.run.prover.terms);
            let (first, bytes) = (root.moved(terms, start), terms.sub(end, start));
            let span = self.expresser.place(self.run, object, first.offset).zip(self.expresser.term(self.run, bytes));
            let last = effects.iter_mut().rev().find(|effect| {
                matches!(&effect.change, Change::Scramble { to, size, .. } if span.as_ref() == Some(&(to.clone(), size.clone())))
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

    /// Adds what is known of the summary's unknowns, and gives the postconditions among it.
    fn add_facts(&mut self) -> Vec<Term> {
        let posts = posts::prove(self.run, self.exit.path, &self.outputs);
        self.facts.extend(posts.iter().filter_map(|&post| self.expresser.term(self.run, post)));
        if self.detail != Detail::Exact {
            return posts;
        }
        let mut waiting = self.run.prover.facts.hypotheses(&mut self.run.prover.terms, self.exit.path);
        let guards: Vec<Term> = self.run.prover.facts.guards(Path::ROOT, self.exit.path).collect();
        // Callers know the precondition, and with it the checks on the state on entry.
        waiting.retain(|&(condition, formula)| {
            !self.run.on_entry(formula) || !self.run.on_entry(condition) || guards.contains(&formula)
        });
        for _ in 0..3 {
            for (condition, formula) in std::mem::take(&mut waiting) {
                let leaves = self.run.prover.terms.leaves(formula);
                let unknown = |leaf: &&Term| self.run.prover.terms.age(**leaf) > 0;
                let whole = self.run.prover.terms.size(formula) < 2000
                    && leaves.iter().filter(unknown).any(|leaf| self.held.contains(leaf));
                if !(whole || self.run.on_entry(formula) && condition == Term::TRUE) {
                    waiting.push((condition, formula));
                    continue;
                }
                let fact = self.run.prover.terms.implies(condition, formula);
                if self.admit(fact, VALUE_TERMS / 3) {
                    self.facts.extend(self.expresser.term(self.run, fact));
                }
            }
        }
        posts
    }
}
