//! Maps from terms that need no hashing, and cost nothing to start or to empty.

use super::Term;
use std::cell::RefCell;

thread_local! {
    /// Indexes that are not in use. What they hold is stale, which does no harm.
    static SPARE: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

/// A term is present only if the entry that the index gives for it is its own.
pub struct Table<V> {
    index: Vec<u32>,
    entries: Vec<(Term, V)>,
}

impl<V> Default for Table<V> {
    fn default() -> Table<V> {
        Table { index: SPARE.with_borrow_mut(Vec::pop).unwrap_or_default(), entries: Vec::with_capacity(32) }
    }
}

impl<V> Drop for Table<V> {
    fn drop(&mut self) {
        _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.index)));
    }
}

impl<V: Copy> Clone for Table<V> {
    fn clone(&self) -> Table<V> {
        self.entries.iter().copied().collect()
    }
}

impl<V: Copy> FromIterator<(Term, V)> for Table<V> {
    fn from_iter<I: IntoIterator<Item = (Term, V)>>(entries: I) -> Table<V> {
        let mut table = Table::default();
        entries.into_iter().for_each(|(term, value)| _ = table.insert(term, value));
        table
    }
}

impl<V: Copy> Table<V> {
    #[inline]
    fn position(&self, term: Term) -> Option<usize> {
        let at = *self.index.get(term.index())? as usize;
        (self.entries.get(at)?.0 == term).then_some(at)
    }

    #[inline]
    pub fn get(&self, term: Term) -> Option<V> {
        self.position(term).map(|at| self.entries[at].1)
    }

    #[inline]
    pub fn has(&self, term: Term) -> bool {
        self.position(term).is_some()
    }

    /// Says whether the term is new.
    #[inline]
    pub fn insert(&mut self, term: Term, value: V) -> bool {
        if let Some(at) = self.position(term) {
            self.entries[at].1 = value;
            return false;
        }
        if self.index.len() <= term.index() {
            self.index.resize((term.index() + 1).next_power_of_two(), 0);
        }
        self.index[term.index()] = self.entries.len() as u32;
        self.entries.push((term, value));
        true
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether the term is among the first `count` that were inserted.
    pub fn is_among_first(&self, count: usize, term: Term) -> bool {
        self.position(term).is_some_and(|at| at < count)
    }

    /// Keeps the first terms that were inserted.
    pub fn truncate(&mut self, count: usize) {
        self.entries.truncate(count);
    }
}

/// The latest results of a function that is often asked the same thing. A new one may push out an old one.
pub struct Recent(Vec<([u32; 3], Term)>);

const RECENT_BITS: u32 = 11;

impl Default for Recent {
    fn default() -> Recent {
        Recent(vec![([u32::MAX; 3], Term::FALSE); 1 << RECENT_BITS])
    }
}

impl Recent {
    #[inline]
    fn slot([a, b, c]: [u32; 3]) -> usize {
        let mixed = (u64::from(a) << 32 | u64::from(b ^ c.rotate_left(20))).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - RECENT_BITS)) as usize
    }

    #[inline]
    pub fn get(&self, key: [u32; 3]) -> Option<Term> {
        let (held, result) = self.0[Recent::slot(key)];
        (held == key).then_some(result)
    }

    #[inline]
    pub fn put(&mut self, key: [u32; 3], result: Term) {
        self.0[Recent::slot(key)] = (key, result);
    }
}
