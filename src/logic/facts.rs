//! What is known along the paths of a function: a tree of formulas, whose branches can join.

use super::{Node, Term, Terms};
use rustc_hash::FxHashMap;

use super::table::Table;
use smallvec::SmallVec;
use std::rc::Rc;

/// A point in the tree. All that lies between it and the root holds there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(u32);

impl Path {
    pub const ROOT: Path = Path(0);
}

/// Turns a formula that was attached to a point on and off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Switch(u32);

const ALWAYS: Switch = Switch(0);
/// A longer sum is left to the solver.
const MAX_INDEXED_PARTS: usize = 10;

struct Point {
    parent: Path,
    depth: u32,
    /// The choice that leads here. Different paths to one place have exclusive guards.
    guard: Term,
    formulas: Vec<(Term, Switch)>,
    /// For a join: the condition that picks the first of the two ends.
    arms: Option<(Term, [Path; 2])>,
    active: bool,
}

/// That `excess <= 0`, provided that `given` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub excess: Term,
    pub given: Term,
    /// Where it is known from; the root for a lemma.
    pub at: Path,
}

pub struct Facts {
    points: Vec<Point>,
    switches: Vec<bool>,
    focus: Path,
    /// By atom, and whether the atom's coefficient is positive.
    bounds: FxHashMap<(Term, bool), Vec<(Bound, Switch)>>,
    literals: FxHashMap<Term, Vec<(Path, Switch)>>,
    joins: FxHashMap<Term, Vec<Path>>,
    with_lemmas: Table<()>,
}

impl Default for Facts {
    fn default() -> Facts {
        let root =
            Point { parent: Path::ROOT, depth: 0, guard: Term::TRUE, formulas: Vec::new(), arms: None, active: true };
        Facts {
            points: vec![root],
            switches: vec![true],
            focus: Path::ROOT,
            bounds: FxHashMap::default(),
            literals: FxHashMap::default(),
            joins: FxHashMap::default(),
            with_lemmas: Table::default(),
        }
    }
}

impl Facts {
    fn point(&self, path: Path) -> &Point {
        &self.points[path.0 as usize]
    }

    fn push(&mut self, parent: Path, guard: Term, arms: Option<(Term, [Path; 2])>) -> Path {
        let depth = self.point(parent).depth + 1;
        self.points.push(Point { parent, depth, guard, formulas: Vec::new(), arms, active: false });
        Path(self.points.len() as u32 - 1)
    }

    /// A point to which formulas can be attached later.
    pub fn mark(&mut self, path: Path) -> Path {
        self.push(path, Term::TRUE, None)
    }

    pub fn branch(&mut self, terms: &mut Terms, path: Path, guard: Term) -> Path {
        let next = self.push(path, guard, None);
        self.add(terms, next, guard, ALWAYS);
        next
    }

    /// As [`Facts::branch`], and with all that is known in the arms that the guard selects.
    pub fn branch_into(&mut self, terms: &mut Terms, path: Path, guard: Term) -> Path {
        self.focus(path);
        let arms = self.arms_under(terms, guard);
        let mut points: Vec<Path> =
            arms.into_iter().flat_map(|(ancestor, end)| self.between(ancestor, end)).take(64).collect();
        points.reverse();
        let mut next = self.branch(terms, path, guard);
        for point in points {
            next = self.push(next, self.point(point).guard, None);
            for (formula, switch) in self.point(point).formulas.clone() {
                self.add(terms, next, formula, switch);
            }
        }
        next
    }

    pub fn assume(&mut self, terms: &mut Terms, path: Path, formula: Term) -> Path {
        if formula == Term::TRUE {
            return path;
        }
        let next = self.mark(path);
        self.add(terms, next, formula, ALWAYS);
        next
    }

    pub fn attach(&mut self, terms: &mut Terms, path: Path, formula: Term) -> Switch {
        self.switches.push(true);
        let switch = Switch(self.switches.len() as u32 - 1);
        self.add(terms, path, formula, switch);
        switch
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        self.switches[switch.0 as usize] = on;
    }

    pub fn is_on(&self, switch: Switch) -> bool {
        self.switches[switch.0 as usize]
    }

    fn add(&mut self, terms: &mut Terms, at: Path, formula: Term, switch: Switch) {
        for part in terms.conjuncts(formula) {
            self.points[at.0 as usize].formulas.push((part, switch));
            self.literals.entry(part).or_default().push((at, switch));
            self.index(terms, part, Bound { excess: part, given: Term::TRUE, at }, switch, None);
        }
    }

    /// Files the linear bounds that `formula` gives under each of their atoms, or under `only`.
    fn index(&mut self, terms: &mut Terms, formula: Term, bound: Bound, switch: Switch, only: Option<Term>) {
        for &(excess, given) in linear_consequences(terms, formula).iter() {
            let parts = terms.linear(excess).parts;
            for &(atom, factor) in parts.iter().filter(|_| parts.len() <= MAX_INDEXED_PARTS) {
                if only.is_none_or(|only| only == atom) {
                    self.bounds.entry((atom, factor > 0)).or_default().push((Bound { excess, given, ..bound }, switch));
                }
            }
        }
    }

    pub fn depth(&self, path: Path) -> u32 {
        self.point(path).depth
    }

    /// The last choice on the way to `path`, and the point before it.
    pub fn last_choice(&self, path: Path) -> Option<(Term, Path)> {
        let point =
            self.between(Path::ROOT, path).map(|path| self.point(path)).find(|point| point.guard != Term::TRUE)?;
        Some((point.guard, point.parent))
    }

    pub fn is_choice(&self, path: Path) -> bool {
        self.point(path).guard != Term::TRUE
    }

    pub fn common_ancestor(&self, mut a: Path, mut b: Path) -> Path {
        while a != b {
            if a > b { a = self.point(a).parent } else { b = self.point(b).parent }
        }
        a
    }

    /// The points after `ancestor` up to `path`, last first.
    pub fn between(&self, ancestor: Path, path: Path) -> impl Iterator<Item = Path> {
        std::iter::successors(Some(path), |&path| Some(self.point(path).parent))
            .take_while(move |&path| path > ancestor)
    }

    /// The choices made after `ancestor` on the way to `path`, last first.
    pub fn guards(&self, ancestor: Path, path: Path) -> impl Iterator<Item = Term> {
        self.between(ancestor, path).map(|path| self.point(path).guard).filter(|&guard| guard != Term::TRUE)
    }

    /// The point where either holds, and the condition under which it was `a` that did.
    pub fn join(&mut self, terms: &mut Terms, a: Path, b: Path) -> (Path, Term) {
        let ancestor = self.common_ancestor(a, b);
        let (left, right): (Vec<Term>, Vec<Term>) =
            (self.guards(ancestor, a).collect(), self.guards(ancestor, b).collect());
        let (whole_left, whole_right) = (terms.all(left.iter().copied()), terms.all(right.iter().copied()));
        let selector = match (left.last(), right.last()) {
            (Some(&first), Some(&other)) if terms.not(first) == other => first,
            _ if terms.size(whole_right) < terms.size(whole_left) => terms.not(whole_right),
            _ => whole_left,
        };
        let either = terms.or(whole_left, whole_right);
        let joined = self.push(ancestor, either, Some((selector, [a, b])));
        self.add(terms, joined, either, ALWAYS);
        self.joins.entry(selector).or_default().push(joined);
        (joined, selector)
    }

    /// All that holds at `path`, as pairs of a condition and what holds under it.
    pub fn hypotheses(&self, terms: &mut Terms, path: Path) -> Vec<(Term, Term)> {
        self.sourced_hypotheses(terms, path).into_iter().map(|(_, condition, formula)| (condition, formula)).collect()
    }

    /// The same, each with the point that it is known from.
    pub fn sourced_hypotheses(&self, terms: &mut Terms, path: Path) -> Vec<(Path, Term, Term)> {
        // With `goto`, the ways to a join can double at each label. What is left out only makes proofs fail.
        const MAX_WAYS: u32 = 32;
        let (mut found, mut ways) = (Vec::new(), FxHashMap::<Path, u32>::default());
        let mut pending = vec![(Path::ROOT, path, Term::TRUE)];
        while let Some((ancestor, end, condition)) = pending.pop() {
            for path in self.between(ancestor, end) {
                let point = self.point(path);
                // In an arm the guard follows from the join's own.
                let implied = if condition == Term::TRUE { Term::TRUE } else { point.guard };
                let on = point.formulas.iter().filter(|&&(formula, switch)| self.is_on(switch) && formula != implied);
                found.extend(on.map(|&(formula, _)| (path, condition, formula)));
                if let Some((selector, [a, b])) = point.arms
                    && *ways.entry(path).and_modify(|count| *count += 1).or_insert(1) <= MAX_WAYS
                {
                    let other = terms.not(selector);
                    pending.push((point.parent, a, terms.and(condition, selector)));
                    pending.push((point.parent, b, terms.and(condition, other)));
                }
            }
        }
        found
    }

    fn activate(&mut self, ancestor: Path, mut path: Path, active: bool) {
        while path > ancestor {
            self.points[path.0 as usize].active = active;
            path = self.point(path).parent;
        }
    }

    /// Makes `path` the point of which [`Facts::knows`] and [`Facts::bounds`] speak.
    pub fn focus(&mut self, path: Path) {
        let ancestor = self.common_ancestor(self.focus, path);
        self.activate(ancestor, self.focus, false);
        self.activate(ancestor, path, true);
        self.focus = path;
    }

    /// The arms of the joins in focus that were taken if `condition` holds.
    pub(super) fn arms_under(&self, terms: &mut Terms, condition: Term) -> Vec<(Path, Path)> {
        let mut arms = Vec::new();
        for (selector, side) in [(condition, 0), (terms.not(condition), 1)] {
            for point in self.joins.get(&selector).into_iter().flatten().map(|&join| self.point(join)) {
                let end = point.arms.map_or(point.parent, |(_, ends)| ends[side]);
                if point.active && !self.point(end).active {
                    arms.push((point.parent, end));
                }
            }
        }
        arms
    }

    pub(super) fn enter_arms(&mut self, arms: &[(Path, Path)], entering: bool) {
        arms.iter().for_each(|&(ancestor, end)| self.activate(ancestor, end, entering));
    }

    pub(super) fn knows(&self, formula: Term) -> bool {
        let known = |&(at, switch): &(Path, Switch)| self.point(at).active && self.is_on(switch);
        likeliest(self.literals.get(&formula)).any(known)
    }

    /// The bounds in focus that limit `atom` from above, or from below; the newest first.
    pub fn bounds(&mut self, terms: &mut Terms, atom: Term, above: bool, limit: usize) -> SmallVec<[Bound; 16]> {
        if self.with_lemmas.insert(atom, ()) {
            for &lemma in terms.lemmas(atom).iter() {
                self.index(
                    terms,
                    lemma,
                    Bound { excess: lemma, given: Term::TRUE, at: Path::ROOT },
                    ALWAYS,
                    Some(atom),
                );
            }
        }
        let entries = likeliest(self.bounds.get(&(atom, above)));
        let known = entries.filter(|(bound, switch)| self.point(bound.at).active && self.is_on(*switch));
        let mut bounds = SmallVec::<[Bound; 16]>::new();
        known.take(limit).for_each(|entry| bounds.push(entry.0));
        bounds.sort_by_key(|bound| bound.given != Term::TRUE);
        bounds
    }
}

/// Of a long list, most belongs to other paths. What holds here is among the newest or the oldest.
fn likeliest<T>(entries: Option<&Vec<T>>) -> impl Iterator<Item = &T> {
    const NEWEST: usize = 200;
    const OLDEST: usize = 50;
    let entries = entries.map_or(&[][..], Vec::as_slice);
    let (older, newest) = entries.split_at(entries.len().saturating_sub(NEWEST));
    newest.iter().rev().chain(older[..older.len().min(OLDEST)].iter().rev())
}

/// Pairs of a term that `formula` makes at most zero, and the condition under which it does.
pub(super) fn linear_consequences(terms: &mut Terms, formula: Term) -> Rc<[(Term, Term)]> {
    if let Some(known) = terms.consequences.get(&formula) {
        return known.clone();
    }
    let found = new_consequences(terms, formula);
    terms.consequences.entry(formula).or_insert(found.into()).clone()
}

fn new_consequences(terms: &mut Terms, formula: Term) -> Vec<(Term, Term)> {
    const MAX_DISJUNCTS: usize = 4;
    match *terms.node(formula) {
        Node::AtMostZero(excess) => vec![(excess, Term::TRUE)],
        Node::IsZero(excess) => vec![(excess, Term::TRUE), (terms.scale(excess, -1), Term::TRUE)],
        Node::And(_) => terms.conjuncts(formula).iter().flat_map(|&part| new_consequences(terms, part)).collect(),
        Node::Not(inner) => match terms.node(inner).clone() {
            Node::IsZero(excess) => [excess, terms.scale(excess, -1)]
                .map(|excess| (terms.plus(excess, 1), terms.at_most_zero(excess)))
                .to_vec(),
            Node::And(excluded) if excluded.len() <= MAX_DISJUNCTS && terms.size(formula) < 300 => {
                let mut found = Vec::new();
                for &one in excluded.iter() {
                    let others = terms.all(excluded.iter().copied().filter(|&other| other != one));
                    let conclusion = terms.not(one);
                    for (excess, given) in new_consequences(terms, conclusion) {
                        found.push((excess, terms.and(given, others)));
                    }
                }
                found
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
