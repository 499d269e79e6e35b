//! From a goal at some point of a function to conditions on its entry that would give it.

use super::absurd::is_absurd;
use super::contents::{self, Contents};
use super::{cells, lengths, subjects};
use crate::ir::TypeKind;
use crate::logic::{Bound, Linear, Node, Operator, Path, Prover, Term};
use crate::verify::symbolic::{Executor, Meaning, Memory, Part, Variable};

const MAX_DEPTH: u32 = 7;
const FUEL: u32 = 260;
/// A term on entry that is larger than this is bounded rather than quoted.
const QUOTED_SIZE: u32 = 32;
/// A type's own limit says something of the code only if it is this small.
const TELLING_LIMIT: i128 = 1 << 14;

/// Orders the bounds to try, ahead of all other costs.
const UNKNOWN_COST: u32 = 32;
/// That of asking on entry for what a goal needs of the same cells later.
const KEPT_COST: u32 = 6;
const MAX_TESTS: usize = 8;
const MAX_PROPOSALS: usize = 4;

/// Conditions on entry that together should give the goal, and how far they stray from it.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub conditions: Vec<Term>,
    cost: u32,
}

impl Proposal {
    pub fn of(condition: Term) -> Proposal {
        Proposal { conditions: vec![condition], ..Proposal::default() }
    }
}

pub type Proposals = Vec<Proposal>;

pub struct Weakener<'r, 'a> {
    run: &'r mut Executor<'a>,
    fuel: u32,
    in_use: Vec<Term>,
}

fn both(a: Proposals, b: &Proposals) -> Proposals {
    let pair = |a: &Proposal, b: &Proposal| Proposal {
        conditions: [&a.conditions[..], &b.conditions].concat(),
        cost: a.cost + b.cost,
    };
    best(a.iter().flat_map(|a| b.iter().map(move |b| pair(a, b))).collect())
}

fn best(mut options: Proposals) -> Proposals {
    options.sort_by_key(|option| option.cost);
    options.dedup_by(|a, b| a.conditions == b.conditions);
    options.truncate(MAX_PROPOSALS);
    options
}

fn costing(mut options: Proposals, cost: u32) -> Proposals {
    options.iter_mut().for_each(|option| option.cost += cost);
    options
}

/// The best first. None is checked.
pub fn proposals(run: &mut Executor, path: Path, goal: Term) -> Proposals {
    let mut weakener = Weakener { run, fuel: FUEL, in_use: Vec::new() };
    let mut options = weakener.formula(path, goal, 0);
    let plain = weakener.run.prover.terms.without_wraps(goal);
    if plain != goal {
        // Arithmetic is seldom meant to wrap: ask for the plain goal, and then that nothing wraps too.
        weakener.fuel = FUEL;
        let unwrapped = weakener.formula(path, plain, 0);
        let fitting = weakener.no_wraps(goal);
        let fitting = weakener.formula(path, fitting, 2);
        options = [unwrapped.clone(), both(unwrapped, &fitting), options].concat();
    }
    let is_quoted = weakener.quotable(goal);
    options.retain(|option| !option.conditions.iter().any(|&it| is_absurd(run, it, goal, is_quoted)));
    let promised = [true, false].map(|or_string| lengths::promised(run, goal, or_string));
    let promised = promised.into_iter().chain([lengths::strings(run, goal)]).collect::<Vec<_>>();
    if let Some(&[only]) = options.first().map(|option| &option.conditions[..]).filter(|_| !run.on_entry(goal)) {
        options.splice(0..0, lengths::or_terminated(run, only).map(Proposal::of));
    }
    let free = |conditions| Proposal { conditions, cost: 0 };
    let entered = loops_entered(run, path, goal);
    // A callee's clause about a context is best passed on as it is.
    let same = run.as_inherited(goal, Some(Memory::ENTRY)).map(|parts| parts.1);
    let same = same.filter(|&same| same != goal && run.on_entry(same)).map(Proposal::of);
    promised
        .into_iter()
        .map(free)
        .chain(same)
        .chain(options)
        .chain(entered.into_iter().map(|test| free(vec![test])))
        .collect()
}

/// For each loop whose outcome the goal speaks of, that its first test passes.
fn loops_entered(run: &mut Executor, path: Path, goal: Term) -> Vec<Term> {
    let mut tests = Vec::new();
    let (terms, facts) = (&mut run.prover.terms, &run.prover.facts);
    for found in &run.trace.loops {
        let Some(back) = &found.back else { continue };
        let parting = facts.common_ancestor(path, back.path);
        let is_after = parting >= found.head.path && facts.guards(found.head.path, parting).next().is_none();
        let first = facts.guards(found.head.path, back.path).last().filter(|_| is_after);
        if let Some(test) = first.filter(|_| found.variables.iter().any(|it| terms.leaves(goal).contains(&it.head))) {
            tests.push(terms.substitute(test, &mut found.variables.iter().map(|it| (it.head, it.entry)).collect()));
        }
    }
    tests.retain(|&test| {
        run.on_entry(test) && matches!(run.prover.terms.node(test), Node::AtMostZero(_) | Node::Not(_))
    });
    tests
}

impl Weakener<'_, '_> {
    fn no_wraps(&mut self, goal: Term) -> Term {
        let mut wraps = Vec::new();
        self.run.prover.terms.walk([goal], |term| {
            if let Node::Wrap(ty, inner) = *self.run.prover.terms.node(term) {
                wraps.push((ty, inner));
            }
            !matches!(self.run.prover.terms.node(term), Node::Apply(..))
        });
        let fits: Vec<Term> = wraps
            .into_iter()
            .take(6)
            .map(|(ty, inner)| {
                let inner = self.run.prover.terms.without_wraps(inner);
                self.run.fits(ty, inner)
            })
            .collect();
        self.run.prover.terms.all(fits)
    }

    /// Whether the term is a parameter, and the goal is about the room in a context, which no argument measures.
    fn measures_another(&self, term: Term, goal: &Linear) -> bool {
        let is_context = |&(atom, _): &(Term, i128)| {
            subjects(&self.run.prover.terms, atom).iter().any(|&subject| {
                let Some(Meaning::PartOf(object, Part::After)) = self.run.meaning(subject) else { return false };
                let object = self.run.objects.get(object);
                object.depth > 0
                    || object.element.is_some_and(|ty| matches!(self.run.program.ty(ty).kind, TypeKind::Record { .. }))
            })
        };
        matches!(self.run.meaning(term), Some(Meaning::Parameter(_))) && goal.parts.iter().any(is_context)
    }

    /// The last value up to the bound that a counter takes, if it moves in blocks.
    fn in_blocks(&mut self, atom: Term, excess: Term) -> Option<Linear> {
        let variable = self.variable(atom)?;
        let terms = &mut self.run.prover.terms;
        let next = terms.without_wraps(variable.next);
        let step = terms.gap(next, atom).filter(|&step| step > 1 && terms.linear(excess).coefficient(atom) == 1)?;
        // With `atom <= limit`, it is at most `entry + step * floor((limit - entry) / step)`.
        let limit = terms.sub(atom, excess);
        let span = terms.sub(limit, variable.entry);
        let span = terms.plus(span, step);
        let blocks = terms.quotient(span, step);
        let (moved, whole) = (terms.sub(atom, variable.entry), terms.plus(blocks, -1));
        let tighter = terms.add_scaled(moved, whole, -step);
        Some(terms.linear(tighter))
    }

    /// The age from which unknowns were made after the atom had its value.
    fn horizon(&self, atom: Term) -> u32 {
        let terms = &self.run.prover.terms;
        let later = self.run.trace.loops.iter().map(|found| found.age).filter(|&age| age > terms.age(atom));
        later.min().unwrap_or(u32::MAX)
    }

    fn quotable(&self, term: Term) -> bool {
        self.run.on_entry(term) && self.run.prover.terms.size(term) <= QUOTED_SIZE + 12 * self.reads(term)
    }

    /// A read of memory is short to say, however many terms its address takes.
    fn reads(&self, term: Term) -> u32 {
        if self.run.prover.terms.size(term) > 300 {
            return 0;
        }
        subjects(&self.run.prover.terms, term)
            .iter()
            .map(|&subject| self.run.prover.terms.size(subject) / 8)
            .sum::<u32>()
            .min(12)
    }

    fn quoted(&mut self, formula: Term) -> Proposals {
        if formula == Term::FALSE {
            return Vec::new();
        }
        let conditions = self.run.prover.terms.conjuncts(formula).to_vec();
        let mut cost = 0;
        self.run.prover.terms.walk([formula], |term| {
            let node = self.run.prover.terms.node(term);
            cost += match node {
                Node::Apply(..) => 1,
                Node::Select(..) | Node::Wrap(..) => 4,
                _ => 0,
            };
            !matches!(node, Node::Apply(..))
        });
        vec![Proposal { conditions, cost }]
    }

    fn formula(&mut self, path: Path, goal: Term, depth: u32) -> Proposals {
        self.fuel = self.fuel.saturating_sub(1);
        self.run.prover.steps += 200;
        if self.run.prover.evident(path, goal) {
            return vec![Proposal::default()];
        }
        if self.fuel == 0 || depth > MAX_DEPTH {
            return Vec::new();
        }
        if let Some(range) = (depth < 2).then(|| super::solve::as_range(self.run, goal)).flatten() {
            return self.quoted(range);
        }
        match self.run.prover.terms.node(goal).clone() {
            Node::And(parts) => parts.iter().fold(vec![Proposal::default()], |all, &part| {
                if all.is_empty() { all } else { both(all, &self.formula(path, part, depth)) }
            }),
            Node::AtMostZero(excess) => {
                let options = self.at_most_zero(path, self.run.prover.terms.linear(excess), depth);
                // A table may well have an entry for every byte, but not for every wider value.
                let is_wide = |&it: &Term| {
                    !self.run.on_entry(it)
                        && self.run.prover.terms.range(it).high > 255
                        && contents::is_element(self.run, it)
                };
                if options.is_empty() || subjects(&self.run.prover.terms, goal).iter().any(is_wide) {
                    best([self.for_contents(path, goal), options].concat())
                } else {
                    options
                }
            }
            _ if self.quotable(goal) => self.quoted(goal),
            Node::IsZero(difference) => {
                let linear = self.run.prover.terms.linear(difference);
                let below = self.at_most_zero(path, linear.negated(), depth + 1);
                let options =
                    if below.is_empty() { below } else { both(self.at_most_zero(path, linear, depth + 1), &below) };
                if options.is_empty() { self.for_contents(path, goal) } else { options }
            }
            Node::Not(inner) => match *self.run.prover.terms.node(inner) {
                Node::IsZero(difference) => {
                    let mut options = self.for_contents(path, goal);
                    for mut side in
                        [self.run.prover.terms.linear(difference).negated(), self.run.prover.terms.linear(difference)]
                    {
                        side.constant += 1;
                        options.extend(costing(self.at_most_zero(path, side, depth + 2), 3));
                    }
                    best(options)
                }
                Node::And(_) => self.disjunction(path, goal, depth),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The alternatives that the entry decides stay, beside what would give one of the others.
    fn disjunction(&mut self, path: Path, goal: Term, depth: u32) -> Proposals {
        let ways = self.run.prover.terms.disjuncts(goal);
        let (kept, others): (Vec<Term>, Vec<Term>) = ways.iter().partition(|&&way| self.quotable(way));
        if others.is_empty() {
            return self.quoted(goal);
        }
        let excuse = self.run.prover.terms.any(kept.iter().copied().take(4));
        // A callee's clause is met by what it asks for, and not by ruling out its case.
        let premise = self.run.as_inherited(goal, None).map_or(Term::TRUE, |parts| parts.0);
        let dodge = self.run.prover.terms.not(premise);
        let dodges = self.run.prover.terms.disjuncts(dodge);
        let mut options = costing(self.quoted(excuse), 12);
        for &way in others.iter().rev().filter(|way| !dodges.contains(way)).take(4) {
            let rest = self.run.prover.terms.any(ways.iter().copied().filter(|&other| other != way));
            let case = self.run.prover.terms.not(rest);
            let case = self.run.prover.facts.branch(&mut self.run.prover.terms, path, case);
            let found = self.formula(case, way, depth + 1);
            options.extend(self.excused(found, excuse));
        }
        best(options)
    }

    fn excused(&mut self, mut options: Proposals, excuse: Term) -> Proposals {
        for condition in options.iter_mut().flat_map(|option| &mut option.conditions) {
            self.run.conclusions.push(self.run.prover.terms.not(*condition));
            *condition = self.run.prover.terms.or(excuse, *condition);
        }
        options
    }

    fn at_most_zero(&mut self, path: Path, goal: Linear, depth: u32) -> Proposals {
        self.fuel = self.fuel.saturating_sub(1);
        self.run.prover.steps += 100;
        let range = self.run.prover.terms.range_of(&goal);
        if range.high <= 0 {
            return vec![Proposal::default()];
        }
        if range.low > 0 || self.fuel == 0 || depth > MAX_DEPTH {
            return Vec::new();
        }
        let Some(&(atom, factor)) = goal
            .parts
            .iter()
            .filter(|part| !self.quotable(part.0))
            .max_by_key(|part| (self.run.prover.terms.age(part.0), part.0))
        else {
            return self.on_entry(path, goal, depth);
        };
        let mut options = self.through_bounds(path, &goal, (atom, factor), depth);
        if let Node::Select(condition, ..) = *self.run.prover.terms.node(atom) {
            options.extend(self.by_cases(path, &goal, condition, depth));
        }
        let whole = self.run.prover.terms.sum(goal.clone());
        let whole = self.run.prover.terms.at_most_zero(whole);
        if goal.constant.abs() < TELLING_LIMIT {
            options.extend(self.kept(whole));
        }
        options.extend(self.through_factor(path, &goal, (atom, factor), depth));
        options.extend(self.by_induction(path, &goal, (atom, factor), depth));
        let own = self.run.prover.terms.range(atom);
        let extreme = if factor > 0 { own.high } else { own.low };
        if extreme.unsigned_abs() <= TELLING_LIMIT.unsigned_abs()
            && let Some(rest) = goal.without(atom).combine(1, &Linear::constant(extreme), factor)
        {
            options.extend(costing(self.at_most_zero(path, rest.tightened(), depth), if extreme == 0 { 3 } else { 9 }));
        }
        best(options)
    }

    fn kept(&mut self, goal: Term) -> Proposals {
        let first = cells::at_first(self.run, goal).filter(|&first| self.quotable(first));
        first.map(|first| costing(self.quoted(first), KEPT_COST)).unwrap_or_default()
    }

    /// An index such as `row * width` is greatest in the last row.
    fn through_factor(&mut self, path: Path, goal: &Linear, (product, factor): (Term, i128), depth: u32) -> Proposals {
        let Node::Binary(Operator::Mul, a, b) = *self.run.prover.terms.node(product) else { return Vec::new() };
        let (moving, fixed) = if self.run.prover.terms.age(a) > self.run.prover.terms.age(b) { (a, b) } else { (b, a) };
        let (sign, mut options) = (factor.signum(), Vec::new());
        for bound in self.bounds(path, moving, factor > 0) {
            let terms = &mut self.run.prover.terms;
            let limit = terms.add_scaled(moving, bound.excess, -sign);
            let is_plain = bound.given == Term::TRUE && terms.linear(bound.excess).coefficient(moving) == sign;
            if is_plain && terms.age(limit) < terms.age(moving) && options.len() < 2 {
                let extreme = terms.mul(limit, fixed);
                let rest = goal.without(product).combine(1, &terms.linear(extreme), factor);
                let cost = 1 + u32::from(!self.run.prover.facts.is_choice(bound.at));
                options
                    .extend(rest.into_iter().flat_map(|rest| costing(self.at_most_zero(path, rest, depth + 1), cost)));
            }
        }
        options
    }

    /// A variable that each iteration reduces to a small range is there, or where it started.
    fn by_induction(&mut self, path: Path, goal: &Linear, (atom, factor): (Term, i128), depth: u32) -> Proposals {
        let Some(variable) = self.variable(atom).filter(|_| factor > 0) else { return Vec::new() };
        let terms = &self.run.prover.terms;
        let high = terms.range(variable.next).high;
        if high >= terms.range(atom).high.min(TELLING_LIMIT) {
            return Vec::new();
        }
        let cases = [terms.linear(variable.entry), Linear::constant(high)];
        let [Some(first), Some(later)] = cases.map(|value| goal.without(atom).combine(1, &value, factor)) else {
            return Vec::new();
        };
        both(
            self.at_most_zero(path, first.tightened(), depth + 1),
            &self.at_most_zero(path, later.tightened(), depth + 1),
        )
    }

    fn variable(&self, head: Term) -> Option<Variable> {
        self.run.trace.loops.iter().flat_map(|found| &found.variables).find(|variable| variable.head == head).copied()
    }

    /// The bounds that are known, and those that the tests on the way give if nothing wraps.
    fn bounds(&mut self, path: Path, atom: Term, above: bool) -> Vec<Bound> {
        let Prover { terms, facts, .. } = &mut self.run.prover;
        facts.focus(path);
        let mut bounds = facts.bounds(terms, atom, above, 40).to_vec();
        // A product is bounded by the signs of its factors only where those are known.
        if matches!(terms.node(atom), Node::Binary(Operator::Mul, ..)) {
            bounds.retain(|bound| bound.given == Term::TRUE || self.run.prover.evident(path, bound.given));
            return bounds;
        }
        for at in facts.between(Path::ROOT, path).filter(|&at| facts.is_choice(at)).take(MAX_TESTS) {
            for test in
                facts.last_choice(at).into_iter().flat_map(|choice| terms.conjuncts(choice.0)).collect::<Vec<_>>()
            {
                let Node::AtMostZero(excess) = *terms.node(test) else { continue };
                let plain = if terms.size(excess) < QUOTED_SIZE { terms.without_wraps(excess) } else { excess };
                if plain != excess && terms.linear(plain).coefficient(atom).signum() == if above { 1 } else { -1 } {
                    bounds.push(Bound { excess: plain, given: Term::TRUE, at });
                }
            }
        }
        bounds
    }

    /// A goal that the entry decides. An index that is tested against a parameter suggests that as the extent.
    fn on_entry(&mut self, path: Path, goal: Linear, depth: u32) -> Proposals {
        let whole = self.run.prover.terms.sum(goal.clone());
        let formula = self.run.prover.terms.at_most_zero(whole);
        if self.run.prover.evident(path, formula) {
            return vec![Proposal::default()];
        }
        let mut options = self.quoted(formula);
        let extent = goal
            .parts
            .iter()
            .any(|part| part.1 < 0 && matches!(self.run.meaning(part.0), Some(Meaning::PartOf(_, Part::After))));
        for &(atom, factor) in &goal.parts {
            if matches!(self.run.prover.terms.node(atom), Node::Select(..)) && self.run.prover.terms.size(atom) > 6 {
                let Node::Select(condition, ..) = *self.run.prover.terms.node(atom) else { continue };
                options.extend(self.through_bounds(path, &goal, (atom, factor), depth + 1));
                options.extend(self.by_cases(path, &goal, condition, depth + 1));
                break;
            }
            if extent && factor > 0 && goal.parts.len() == 2 && goal.constant > 0 && depth == 0 {
                self.run.prover.facts.focus(path);
                for bound in self.run.prover.facts.bounds(&mut self.run.prover.terms, atom, true, 8) {
                    let fact = self.run.prover.terms.linear(bound.excess);
                    let parameter = |part: &(Term, i128)| {
                        part.0 == atom || matches!(self.run.meaning(part.0), Some(Meaning::Parameter(_)))
                    };
                    if self.run.prover.facts.is_choice(bound.at)
                        && bound.given == Term::TRUE
                        && fact.parts.len() == 2
                        && fact.constant > 0
                        && fact.parts.iter().all(parameter)
                    {
                        let wider = goal.eliminate(atom, &fact).map(|rest| self.run.prover.terms.sum(rest));
                        let wider = wider.map(|rest| self.run.prover.terms.at_most_zero(rest));
                        options.splice(0..0, wider.map(|wider| Proposal { conditions: vec![wider], cost: 1 }));
                    }
                }
            }
        }
        best(options)
    }

    fn through_bounds(&mut self, path: Path, goal: &Linear, (atom, factor): (Term, i128), depth: u32) -> Proposals {
        let mut bounds = self.bounds(path, atom, factor > 0);
        // What a later loop happens to keep of a value does not say where that value comes from.
        let (horizon, prover) = (self.horizon(atom), &self.run.prover);
        bounds.retain(|bound| {
            !self.in_use.contains(&bound.excess)
                && (prover.terms.age(bound.excess) < horizon || prover.facts.is_choice(bound.at))
        });
        let mut tries: Vec<(u32, Bound, Linear)> = Vec::new();
        for bound in bounds {
            let is_extent = goal.parts.iter().any(|part| matches!(self.run.meaning(part.0), Some(Meaning::PartOf(..))));
            let rounded =
                (is_extent && self.run.prover.facts.is_choice(bound.at)).then(|| self.in_blocks(atom, bound.excess));
            let fact = rounded.flatten().unwrap_or_else(|| self.run.prover.terms.linear(bound.excess));
            // A limit of a type, or an extent that an earlier check vouched for, is no bound that an author meant.
            let extents = fact
                .parts
                .iter()
                .filter(|part| {
                    goal.coefficient(part.0) == 0
                        && matches!(self.run.meaning(part.0), Some(Meaning::PartOf(_, Part::After | Part::Before)))
                })
                .count();
            let terms = &mut self.run.prover.terms;
            let Some(rest) = goal.eliminate(atom, &fact).filter(|rest| terms.range_of(rest).low <= 0) else { continue };
            let is_test = self.run.prover.facts.is_choice(bound.at);
            let large = if is_extent && !is_test { TELLING_LIMIT } else { 1 << 30 };
            let of_a_type = fact.constant.abs() > large && rest.constant.abs() > large && goal.constant.abs() < large;
            let roomy = goal.constant.abs() >= 1 << 30;
            // What room some other access was given is no reason to restrict a setting.
            let is_room =
                |part: &(Term, i128)| matches!(self.run.meaning(part.0), Some(Meaning::PartOf(_, Part::After)));
            let is_settled = rest.parts.iter().all(|part| self.run.on_entry(part.0));
            let trades_room = !is_test
                && is_settled
                && !rest.parts.is_empty()
                && goal.parts.iter().any(is_room)
                && !rest.parts.iter().any(is_room);
            if !of_a_type && !trades_room && (extents == 0 || roomy) {
                let unknowns = rest.parts.iter().filter(|part| !self.run.on_entry(part.0)).count() as u32;
                let strings =
                    fact.parts.iter().any(|part| matches!(self.run.meaning(part.0), Some(Meaning::StringLength(_))));
                let is_foreign = fact.parts.iter().any(|part| self.measures_another(part.0, goal));
                let cost = 1
                    + 4 * u32::from(is_foreign)
                    + u32::from(!self.run.prover.facts.is_choice(bound.at))
                    + 2 * u32::from(bound.given != Term::TRUE)
                    + 2 * u32::from(strings)
                    + 4 * extents as u32
                    // That one operand is at its type's limit leaves no room for the other.
                    + 12 * u32::from(roomy && rest.constant.abs() < 1 << 16 && extents == 0);
                tries.push((cost + UNKNOWN_COST * unknowns, bound, rest));
            }
        }
        // Of bounds that differ only in a constant, the tightest comes first.
        tries.sort_by_key(|entry| (entry.0, entry.2.constant));
        let mut options = Vec::new();
        let mut tried: Vec<(Linear, Term)> = Vec::new();
        for (cost, bound, rest) in tries.iter().take(12) {
            let tighter = |other: &Linear, given: Term| {
                other.parts == rest.parts
                    && (given == Term::TRUE || given == bound.given)
                    && other.constant < rest.constant
            };
            if tries.iter().any(|other| tighter(&other.2, other.1.given))
                || tried.contains(&(rest.clone(), bound.given))
            {
                continue;
            }
            tried.push((rest.clone(), bound.given));
            self.in_use.push(bound.excess);
            let found = self.at_most_zero(path, rest.clone(), depth + 1);
            let found = if found.is_empty() || bound.given == Term::TRUE {
                found
            } else {
                both(found, &self.formula(path, bound.given, depth + 2))
            };
            self.in_use.pop();
            // A looser constant asks more of callers.
            let looseness = tries
                .iter()
                .filter(|other| other.2.parts == rest.parts && other.2.constant < rest.constant)
                .count()
                .min(1) as u32;
            options.extend(costing(found, cost % UNKNOWN_COST + 4 * looseness));
        }
        best(options)
    }

    fn by_cases(&mut self, path: Path, goal: &Linear, condition: Term, depth: u32) -> Proposals {
        let whole = self.run.prover.terms.sum(goal.clone());
        let mut all = vec![Proposal { conditions: Vec::new(), cost: 2 }];
        for holds in [true, false] {
            let terms = &mut self.run.prover.terms;
            let (negation, branch) = (terms.not(condition), terms.branch_of(whole, condition, holds));
            let (case, other) = if holds { (condition, negation) } else { (negation, condition) };
            if all.is_empty() || self.run.prover.evident(path, other) {
                continue;
            }
            let inside = self.run.prover.facts.branch_into(&mut self.run.prover.terms, path, case);
            let branch = self.run.prover.terms.linear(branch).tightened();
            let mut found = self.at_most_zero(inside, branch, depth + 1);
            if self.quotable(case) {
                found = self.excused(found, other);
                found.extend(costing(self.quoted(other), 20));
            }
            all = both(all, &found);
        }
        all
    }

    fn for_contents(&mut self, path: Path, goal: Term) -> Proposals {
        let claim = Contents::of(self.run, path, goal).map(|contents| contents.in_memory(self.run, Memory::ENTRY));
        claim.map(|claim| Proposal { conditions: vec![claim], cost: 8 }).into_iter().collect()
    }
}
