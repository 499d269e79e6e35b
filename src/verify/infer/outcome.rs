//! What a call leaves behind, taken from the state on return: exactly where that is short, and
//! otherwise as unknowns with the postconditions that can be proved of them.

mod effects;

use super::footprint::Extents;
use super::posts::{self, Output, Role};
use crate::ir::{Binary, Expr, Unary};
use crate::logic::{Interval, Path, Term};
use crate::verify::express::{Expresser, areas, moved};
use crate::verify::summary::{Outcome, Unknown};
use crate::verify::symbolic::{Executor, Kind, Pointer, Shape, State, Value, Vouching, Zone};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// How many distinct terms a summary may hold, and one value in it.
const TOTAL_TERMS: usize = 360;
const VALUE_TERMS: usize = 120;
const MAX_SPANS: usize = 24;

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

/// `post_steps` is the budget for postconditions.
pub fn describe(run: &mut Executor, extents: &Extents, detail: Detail, post_steps: u64) -> Described {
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
    let posts = if detail == Detail::Frame { Vec::new() } else { describer.add_facts(post_steps) };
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

    /// Adds what is known of the summary's unknowns, and gives the postconditions among it.
    fn add_facts(&mut self, steps: u64) -> Vec<Term> {
        let posts = posts::prove(self.run, self.exit.path, &self.outputs, steps);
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
