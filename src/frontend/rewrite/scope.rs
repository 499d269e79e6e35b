//! What the ordinary identifiers in scope stand for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Type,
    Function,
    /// An object or an enumerator.
    Value,
}

#[derive(Default)]
pub struct Scopes<'a> {
    file: FxHashMap<&'a str, Meaning>,
    /// Innermost last.
    local: FxHashMap<&'a str, SmallVec<[Meaning; 4]>>,
    /// The local names, in order of declaration.
    declared: Vec<&'a str>,
    /// Where each open scope starts in `declared`.
    starts: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub fn enter(&mut self) {
        self.starts.push(self.declared.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for name in self.declared.drain(start..) {
            self.local.get_mut(name).and_then(SmallVec::pop);
        }
    }

    pub fn leave_all(&mut self) {
        self.starts.clear();
        self.leave();
    }

    pub fn at_file_scope(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn declare(&mut self, name: &'a str, meaning: Meaning) {
        if self.at_file_scope() {
            self.file.insert(name, meaning);
        } else {
            self.local.entry(name).or_default().push(meaning);
            self.declared.push(name);
        }
    }

    pub fn local_meaning(&self, name: &str) -> Option<Meaning> {
        self.local.get(name)?.last().copied()
    }

    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        self.local_meaning(name).or_else(|| self.file.get(name).copied())
    }

    /// Whether a local declaration hides a typedef of the file.
    pub fn hides_typedef(&self, name: &str) -> bool {
        self.file.get(name) == Some(&Meaning::Type) && self.local_meaning(name).is_some()
    }
}
