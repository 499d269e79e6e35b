//! Conflict-driven clause learning over bounds on the simplex's variables.

use super::agenda::{Agenda, Checkpoint, Subject};
use super::simplex::{Column, Conflict, Simplex};
use super::{GaveUp, Literal};
use smallvec::SmallVec;
use std::collections::BinaryHeap;

type Clause = SmallVec<[Literal; 8]>;

#[derive(Default)]
struct Variable {
    level: u32,
    reason: Option<u32>,
    activity: u32,
    /// Its place among the bounds.
    atom: Option<u32>,
    /// A gate follows from its inputs, and is decided only to meet a clause.
    gate: bool,
    queued: bool,
    seen: bool,
    last: bool,
}

#[derive(Clone, Copy)]
struct Watch {
    clause: u32,
    /// Another literal of the clause. While it holds, the clause needs no visit.
    blocker: Literal,
}

#[derive(Default)]
pub struct Sat {
    pub simplex: Simplex,
    pub agenda: Agenda,
    variables: Vec<Variable>,
    /// By literal.
    values: Vec<Option<bool>>,
    watches: Vec<SmallVec<[Watch; 4]>>,
    /// Each clause, after a word for its length.
    clauses: Vec<Literal>,
    /// That the column is at most the number.
    bounds: Vec<(Column, i128)>,
    /// For each column, its atoms by ascending number.
    atoms: Vec<SmallVec<[(i128, Literal); 2]>>,
    trail: Vec<Literal>,
    /// For each decision, how far the trail, the simplex and the agenda had come before it.
    levels: Vec<(usize, usize, Checkpoint)>,
    propagated: usize,
    /// The variables that have been in conflicts, by activity.
    queue: BinaryHeap<(u32, u32)>,
    conflicts: u32,
    branches: usize,
    contradictory: bool,
}

/// Past this many splits on fractions, the problem wants cuts, which Z3 has.
const MAX_BRANCHES: usize = 150;
const PLAIN_BRANCHES: usize = 6;
/// How many levels of gates are read to see which literal is easiest to make true.
const LOOKAHEAD: u32 = 2;

impl Sat {
    pub fn new() -> Sat {
        let mut sat = Sat::default();
        let truth = sat.variable(true);
        sat.assign(truth, None);
        sat
    }

    pub fn variable(&mut self, gate: bool) -> Literal {
        self.variables.push(Variable { gate, ..Variable::default() });
        self.values.extend([None; 2]);
        self.watches.extend([SmallVec::new(), SmallVec::new()]);
        Literal::new(self.variables.len() - 1, true)
    }

    fn enqueue(&mut self, index: usize) {
        let variable = &mut self.variables[index];
        if variable.activity > 0 && !variable.gate && !variable.queued {
            variable.queued = true;
            self.queue.push((variable.activity, index as u32));
        }
    }

    /// The literal for `column <= bound`.
    pub fn at_most(&mut self, column: Column, bound: i128) -> Literal {
        if self.atoms.len() <= column {
            self.atoms.resize_with(column + 1, SmallVec::new);
        }
        let at = match self.atoms[column].binary_search_by_key(&bound, |atom| atom.0) {
            Ok(at) => return self.atoms[column][at].1,
            Err(at) => at,
        };
        let literal = self.variable(false);
        self.variables[literal.variable()].atom = Some(self.bounds.len() as u32);
        self.bounds.push((column, bound));
        self.agenda.add_column(Subject::Variable(literal.variable()), column);
        if let Some(&(_, weaker)) = self.atoms[column].get(at) {
            self.clause(&[!literal, weaker]);
        }
        if at > 0 {
            self.clause(&[literal, !self.atoms[column][at - 1].1]);
        }
        self.atoms[column].insert(at, (bound, literal));
        literal
    }

    pub fn value(&self, literal: Literal) -> Option<bool> {
        self.values[literal.index()]
    }

    /// Adds a clause that a solution must meet whenever it rests on `owner`, or always if there is none.
    pub fn require(&mut self, owner: Option<Subject>, literals: &[Literal]) {
        self.agenda.add_clause(owner, literals);
        self.clause(literals);
    }

    /// Above level 0, the clause must have a literal with no value.
    fn clause(&mut self, literals: &[Literal]) {
        let mut clause = Clause::from_slice(literals);
        if self.levels.is_empty() {
            if clause.iter().any(|&literal| self.value(literal) == Some(true)) {
                return;
            }
            clause.retain(|literal| self.value(*literal).is_none());
            clause.sort_unstable();
            clause.dedup();
        }
        match clause[..] {
            [] => self.contradictory = true,
            [only] => self.assign(only, None),
            _ => _ = self.watch(&clause),
        }
    }

    fn watch(&mut self, literals: &[Literal]) -> u32 {
        let clause = self.clauses.len() as u32;
        self.watches[literals[0].index()].push(Watch { clause, blocker: literals[1] });
        self.watches[literals[1].index()].push(Watch { clause, blocker: literals[0] });
        self.clauses.push(Literal(literals.len() as u32));
        self.clauses.extend_from_slice(literals);
        clause
    }

    fn span(&self, clause: u32) -> std::ops::Range<usize> {
        let start = clause as usize + 1;
        start..start + self.clauses[start - 1].index()
    }

    fn assign(&mut self, literal: Literal, reason: Option<u32>) {
        let variable = &mut self.variables[literal.variable()];
        (variable.level, variable.reason) = (self.levels.len() as u32, reason);
        (self.values[literal.index()], self.values[(!literal).index()]) = (Some(true), Some(false));
        self.trail.push(literal);
    }

    pub fn backtrack(&mut self, level: usize) {
        let Some(&(length, bounds, duties)) = self.levels.get(level) else { return };
        for at in length..self.trail.len() {
            let literal = self.trail[at];
            (self.values[literal.index()], self.values[(!literal).index()]) = (None, None);
            self.variables[literal.variable()].last = literal.is_positive();
            self.enqueue(literal.variable());
        }
        self.trail.truncate(length);
        self.levels.truncate(level);
        self.simplex.restore(bounds);
        self.agenda.restore(duties);
        self.propagated = length;
    }

    fn propagate(&mut self) -> Result<Option<Conflict>, GaveUp> {
        while let Some(&literal) = self.trail.get(self.propagated) {
            self.propagated += 1;
            self.simplex.steps += 1;
            if let Some(atom) = self.variables[literal.variable()].atom {
                let ((column, bound), upper) = (self.bounds[atom as usize], literal.is_positive());
                if let Some(conflict) = self.simplex.bound(column, upper, bound + i128::from(!upper), literal)? {
                    return Ok(Some(conflict));
                }
            }
            if let Some(conflict) = self.visit_watchers(!literal) {
                return Ok(Some(conflict));
            }
        }
        Ok(None)
    }

    /// Deals with the clauses that watch a literal which has become false.
    fn visit_watchers(&mut self, falsified: Literal) -> Option<Conflict> {
        let mut list = std::mem::take(&mut self.watches[falsified.index()]);
        let (watching, mut kept, mut conflict) = (list.as_mut_slice(), 0, None);
        for at in 0..watching.len() {
            let mut watch = watching[at];
            if conflict.is_none() && self.value(watch.blocker) != Some(true) {
                let span = self.span(watch.clause);
                let (clause, values) = (&mut self.clauses[span], &self.values);
                if clause[0] == falsified {
                    clause.swap(0, 1);
                }
                watch.blocker = clause[0];
                if values[watch.blocker.index()] != Some(true) {
                    if let Some(other) = (2..clause.len()).find(|&other| values[clause[other].index()] != Some(false)) {
                        clause.swap(1, other);
                        self.watches[clause[1].index()].push(watch);
                        continue;
                    }
                    match values[watch.blocker.index()] {
                        None => self.assign(watch.blocker, Some(watch.clause)),
                        _ => conflict = Some(clause.iter().map(|&literal| !literal).collect()),
                    }
                }
            }
            watching[kept] = watch;
            kept += 1;
        }
        list.truncate(kept);
        self.watches[falsified.index()] = list;
        conflict
    }

    /// Learns the clause at the first unique implication point, and jumps back to where it is unit.
    fn learn(&mut self, conflict: &[Literal]) {
        let level_of = |sat: &Sat, literal: Literal| sat.variables[literal.variable()].level;
        let level = conflict.iter().map(|&literal| level_of(self, literal)).max().unwrap_or(0);
        if level == 0 {
            self.contradictory = true;
            return;
        }
        self.conflicts += 1;
        let mut learnt: Clause = smallvec::smallvec![Literal::TRUE];
        let (mut open, mut position, mut causes) = (0, self.trail.len(), Clause::from_slice(conflict));
        loop {
            self.simplex.steps += causes.len() as u64;
            for &cause in &causes {
                let variable = &mut self.variables[cause.variable()];
                if !variable.seen && variable.level > 0 {
                    variable.seen = true;
                    variable.activity = (variable.activity + self.conflicts * 16) / 2;
                    variable.queued = false;
                    if variable.level == level { open += 1 } else { learnt.push(!cause) }
                }
            }
            position =
                self.trail[..position].iter().rposition(|literal| self.variables[literal.variable()].seen).unwrap_or(0);
            let resolved = self.trail[position];
            let variable = &mut self.variables[resolved.variable()];
            variable.seen = false;
            open -= 1;
            let Some(reason) = variable.reason.filter(|_| open > 0) else {
                learnt[0] = !resolved;
                break;
            };
            causes.clear();
            self.clauses[self.span(reason)]
                .iter()
                .filter(|&&other| other != resolved)
                .for_each(|&other| causes.push(!other));
        }
        learnt.iter().for_each(|literal| self.variables[literal.variable()].seen = false);
        learnt[1..].sort_unstable_by_key(|&literal| std::cmp::Reverse(level_of(self, literal)));
        self.backtrack(learnt.get(1).map_or(0, |&literal| level_of(self, literal) as usize));
        let asserted = learnt[0];
        let reason = (learnt.len() > 1).then(|| self.watch(&learnt));
        self.assign(asserted, reason);
    }

    /// Whether the literal holds, or would if it were decided as the present values have it, which costs no pivot.
    fn holds_now(&self, literal: Literal, depth: u32) -> bool {
        self.value(literal).unwrap_or_else(|| {
            let (index, variable) = (literal.variable(), &self.variables[literal.variable()]);
            let holds =
                match (variable.atom, (variable.gate && depth > 0).then(|| self.agenda.converse(index)).flatten()) {
                    (Some(atom), _) => self.simplex.value(self.bounds[atom as usize].0) <= self.bounds[atom as usize].1,
                    (_, Some([excuses @ .., _])) => !excuses.iter().any(|&excuse| self.holds_now(excuse, depth - 1)),
                    _ => variable.last,
                };
            holds == literal.is_positive()
        })
    }

    /// What has been in conflicts comes first, and then what the agenda needs.
    fn decision(&mut self) -> Option<Literal> {
        while let Some((_, index)) = self.queue.pop() {
            let literal = Literal::new(index as usize, true);
            self.variables[index as usize].queued = false;
            if self.value(literal).is_none() {
                return Some(if self.holds_now(literal, 0) { literal } else { !literal });
            }
        }
        while self.agenda.advance() {
            let clause = self.agenda.current().iter().copied();
            let mut holding = clause.clone().filter(|&literal| self.value(literal) == Some(true));
            let Some(reason) = holding.clone().find(|it| self.agenda.is_open(it.variable())).or(holding.next()) else {
                let mut open = clause.filter(|&literal| self.value(literal).is_none());
                return open.clone().find(|&literal| self.holds_now(literal, LOOKAHEAD)).or(open.next());
            };
            self.agenda.meet(reason);
        }
        None
    }

    /// Whether the clauses have an integer solution.
    pub fn solve(&mut self, budget: u64) -> Result<bool, GaveUp> {
        while !self.contradictory {
            if self.simplex.steps > budget {
                return Err(GaveUp);
            }
            let conflict = match self.propagate()? {
                None => self.simplex.check(budget)?,
                conflict => conflict,
            };
            if let Some(conflict) = conflict {
                self.learn(&conflict);
                continue;
            }
            let literal = match self.decision() {
                Some(literal) => literal,
                None => match self.simplex.fractional(self.branches)? {
                    Ok(None) => return Ok(true),
                    Ok(Some(_)) if self.branches >= MAX_BRANCHES => return Err(GaveUp),
                    Ok(Some(column)) => {
                        self.branches += 1;
                        let is_stuck = self.branches > PLAIN_BRANCHES && self.branches.is_multiple_of(2);
                        let column = if is_stuck { self.simplex.fractional_part(column)? } else { column };
                        let below = self.simplex.value(column);
                        let literal = self.at_most(column, below);
                        if self.value(literal).is_some() {
                            continue;
                        }
                        if self.branches % 4 == 3 { !literal } else { literal }
                    }
                    Err(conflict) => {
                        self.learn(&conflict);
                        continue;
                    }
                },
            };
            self.levels.push((self.trail.len(), self.simplex.checkpoint(), self.agenda.checkpoint()));
            self.assign(literal, None);
        }
        Ok(false)
    }
}
