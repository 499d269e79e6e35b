//! Conflict-driven clause learning over bounds on the simplex's variables.

use super::simplex::{Column, Conflict, Simplex};
use super::{GaveUp, Literal};
use smallvec::SmallVec;
use std::collections::BinaryHeap;

type Clause = SmallVec<[Literal; 4]>;

#[derive(Default)]
struct Variable {
    value: Option<bool>,
    level: u32,
    reason: Option<u32>,
    activity: u64,
    /// That the column is at most the number.
    atom: Option<(Column, i128)>,
    /// A gate follows from its inputs, and is never decided.
    gate: bool,
    queued: bool,
    seen: bool,
    last: bool,
    /// The clauses that watch it, positive and negative.
    watches: [SmallVec<[u32; 4]>; 2],
}

#[derive(Default)]
pub struct Sat {
    pub simplex: Simplex,
    variables: Vec<Variable>,
    clauses: Vec<Clause>,
    /// For each column, its atoms by ascending number.
    atoms: Vec<Vec<(i128, Literal)>>,
    trail: Vec<Literal>,
    /// For each decision, the lengths of the trail and of the simplex's log before it.
    levels: Vec<(usize, usize)>,
    propagated: usize,
    queue: BinaryHeap<(u64, std::cmp::Reverse<usize>)>,
    conflicts: u64,
    branches: usize,
    contradictory: bool,
}

/// Past this many splits on fractions, the problem wants cuts, which Z3 has.
const MAX_BRANCHES: usize = 150;

impl Sat {
    pub fn new() -> Sat {
        let mut sat = Sat::default();
        let truth = sat.variable(true);
        sat.assign(truth, None);
        sat
    }

    pub fn variable(&mut self, gate: bool) -> Literal {
        self.variables.push(Variable { gate, ..Variable::default() });
        self.enqueue(self.variables.len() - 1);
        Literal::new(self.variables.len() - 1, true)
    }

    fn enqueue(&mut self, index: usize) {
        let variable = &mut self.variables[index];
        if !variable.gate && !variable.queued {
            variable.queued = true;
            self.queue.push((variable.activity, std::cmp::Reverse(index)));
        }
    }

    /// The literal for `column <= bound`.
    pub fn at_most(&mut self, column: Column, bound: i128) -> Literal {
        if self.atoms.len() <= column {
            self.atoms.resize(column + 1, Vec::new());
        }
        let at = match self.atoms[column].binary_search_by_key(&bound, |atom| atom.0) {
            Ok(at) => return self.atoms[column][at].1,
            Err(at) => at,
        };
        let literal = self.variable(false);
        self.variables[literal.variable()].atom = Some((column, bound));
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
        self.variables[literal.variable()].value.map(|value| value == literal.is_positive())
    }

    /// Above level 0, the clause must have a literal with no value.
    pub fn clause(&mut self, literals: &[Literal]) {
        let mut clause = Clause::from(literals);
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
            _ => _ = self.watch(clause),
        }
    }

    fn watchers(&mut self, literal: Literal) -> &mut SmallVec<[u32; 4]> {
        &mut self.variables[literal.variable()].watches[usize::from(literal.is_positive())]
    }

    fn watch(&mut self, clause: Clause) -> u32 {
        let index = self.clauses.len() as u32;
        self.watchers(clause[0]).push(index);
        self.watchers(clause[1]).push(index);
        self.clauses.push(clause);
        index
    }

    fn assign(&mut self, literal: Literal, reason: Option<u32>) {
        let variable = &mut self.variables[literal.variable()];
        (variable.value, variable.level, variable.reason) =
            (Some(literal.is_positive()), self.levels.len() as u32, reason);
        self.trail.push(literal);
    }

    pub fn backtrack(&mut self, level: usize) {
        let Some(&(length, checkpoint)) = self.levels.get(level) else { return };
        for literal in self.trail.split_off(length) {
            let variable = &mut self.variables[literal.variable()];
            (variable.value, variable.last) = (None, literal.is_positive());
            self.enqueue(literal.variable());
        }
        self.levels.truncate(level);
        self.simplex.restore(checkpoint);
        self.propagated = length;
    }

    fn propagate(&mut self) -> Result<Option<Conflict>, GaveUp> {
        while let Some(&literal) = self.trail.get(self.propagated) {
            self.propagated += 1;
            self.simplex.steps += 1;
            if let Some((column, bound)) = self.variables[literal.variable()].atom {
                let upper = literal.is_positive();
                if let Some(conflict) = self.simplex.bound(column, upper, bound + i128::from(!upper), literal)? {
                    return Ok(Some(conflict));
                }
            }
            let mut watching = std::mem::take(self.watchers(!literal));
            let mut conflict = None;
            watching.retain(|&mut index| conflict.is_some() || self.visit(index, !literal, &mut conflict));
            *self.watchers(!literal) = watching;
            if conflict.is_some() {
                return Ok(conflict);
            }
        }
        Ok(None)
    }

    /// Deals with a clause whose watched literal has become false; says whether it still watches it.
    fn visit(&mut self, index: u32, falsified: Literal, conflict: &mut Option<Conflict>) -> bool {
        let at = index as usize;
        if self.clauses[at][0] == falsified {
            self.clauses[at].swap(0, 1);
        }
        let first = self.clauses[at][0];
        if self.value(first) == Some(true) {
            return true;
        }
        if let Some(other) =
            (2..self.clauses[at].len()).find(|&other| self.value(self.clauses[at][other]) != Some(false))
        {
            self.clauses[at].swap(1, other);
            self.watchers(self.clauses[at][1]).push(index);
            return false;
        }
        match self.value(first) {
            None => self.assign(first, Some(index)),
            _ => *conflict = Some(self.clauses[at].iter().map(|&literal| !literal).collect()),
        }
        true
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
        let (mut open, mut position, mut causes) = (0, self.trail.len(), Clause::from(conflict));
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
            causes =
                self.clauses[reason as usize].iter().filter(|&&other| other != resolved).map(|&other| !other).collect();
        }
        learnt.iter().for_each(|literal| self.variables[literal.variable()].seen = false);
        learnt[1..].sort_unstable_by_key(|&literal| std::cmp::Reverse(level_of(self, literal)));
        self.backtrack(learnt.get(1).map_or(0, |&literal| level_of(self, literal) as usize));
        let asserted = learnt[0];
        let reason = (learnt.len() > 1).then(|| self.watch(learnt));
        self.assign(asserted, reason);
    }

    /// An atom is decided as the present values have it, which costs no pivot.
    fn decision(&mut self) -> Option<Literal> {
        while let Some((_, std::cmp::Reverse(index))) = self.queue.pop() {
            let variable = &mut self.variables[index];
            variable.queued = false;
            if variable.value.is_none() {
                let holds = variable.atom.map_or(variable.last, |(column, bound)| self.simplex.value(column) <= bound);
                return Some(Literal::new(index, holds));
            }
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
            self.levels.push((self.trail.len(), self.simplex.checkpoint()));
            self.assign(literal, None);
        }
        Ok(false)
    }
}
