//! What a solution still has to bear out.
//!
//! Only the clauses that an asserted formula rests on need a true literal. The definition of a gate or of a column
//! falls due once such a literal speaks of it, so the arms of choices that are not taken cost no decisions.

use super::Literal;
use super::simplex::Column;

/// What has a definition.
#[derive(Clone, Copy)]
pub enum Subject {
    Variable(usize),
    Column(Column),
}

impl Subject {
    fn index(self) -> usize {
        match self {
            Subject::Variable(variable) => 2 * variable,
            Subject::Column(column) => 2 * column + 1,
        }
    }
}

const NONE: u32 = u32::MAX;

/// A clause among the agenda's literals or, with no length, the index of a subject.
#[derive(Clone, Copy)]
struct Duty {
    start: u32,
    length: u32,
    /// The one that was added before it for the same subject.
    earlier: u32,
}

#[derive(Clone, Copy)]
pub struct Checkpoint([usize; 3]);

#[derive(Default)]
pub struct Agenda {
    literals: Vec<Literal>,
    duties: Vec<Duty>,
    /// For each subject, its latest duty, and whether its duties are due.
    subjects: Vec<(u32, bool)>,
    opened: Vec<usize>,
    due: Vec<u32>,
    /// How many of those that are due have been met.
    met: usize,
}

impl Agenda {
    fn add(&mut self, owner: Option<Subject>, start: usize, length: usize) {
        let index = self.duties.len() as u32;
        let earlier = match owner {
            Some(owner) => std::mem::replace(&mut self.subject(owner.index()).0, index),
            None => {
                self.due.push(index);
                NONE
            }
        };
        self.duties.push(Duty { start: start as u32, length: length as u32, earlier });
    }

    fn subject(&mut self, index: usize) -> &mut (u32, bool) {
        if self.subjects.len() <= index {
            self.subjects.resize(index + 64, (NONE, false));
        }
        &mut self.subjects[index]
    }

    /// With no owner, the clause is always due. Of one owner's duties, the last to be added comes first.
    pub fn add_clause(&mut self, owner: Option<Subject>, clause: &[Literal]) {
        if !clause.is_empty() {
            self.add(owner, self.literals.len(), clause.len());
            self.literals.extend_from_slice(clause);
        }
    }

    pub fn add_column(&mut self, owner: Subject, column: Column) {
        self.add(Some(owner), Subject::Column(column).index(), 0);
    }

    /// The clause that was last added for a gate, which says that it holds if its inputs do.
    pub fn converse(&self, gate: usize) -> Option<&[Literal]> {
        let duty = self.duties.get(self.subjects.get(Subject::Variable(gate).index())?.0 as usize)?;
        (duty.length > 0).then(|| self.clause(*duty))
    }

    fn clause(&self, duty: Duty) -> &[Literal] {
        &self.literals[duty.start as usize..][..duty.length as usize]
    }

    pub fn is_open(&self, variable: usize) -> bool {
        self.subjects.get(Subject::Variable(variable).index()).is_some_and(|subject| subject.1)
    }

    fn open(&mut self, index: usize) {
        let subject = self.subject(index);
        let mut duty = subject.0;
        if !std::mem::replace(&mut subject.1, true) {
            self.opened.push(index);
            while duty != NONE {
                self.due.push(duty);
                duty = self.duties[duty as usize].earlier;
            }
        }
    }

    /// Moves on to the first clause that is due and not met, if there is one.
    pub fn advance(&mut self) -> bool {
        while let Some(duty) = self.due.get(self.met).map(|&duty| self.duties[duty as usize]) {
            if duty.length > 0 {
                return true;
            }
            self.met += 1;
            self.open(duty.start as usize);
        }
        false
    }

    pub fn current(&self) -> &[Literal] {
        self.clause(self.duties[self.due[self.met] as usize])
    }

    /// The current clause holds because this literal does.
    pub fn meet(&mut self, reason: Literal) {
        self.met += 1;
        self.open(Subject::Variable(reason.variable()).index());
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint([self.opened.len(), self.due.len(), self.met])
    }

    pub fn restore(&mut self, Checkpoint([opened, due, met]): Checkpoint) {
        self.opened.drain(opened..).for_each(|index| self.subjects[index].1 = false);
        self.due.truncate(due);
        self.met = met;
    }
}
