//! Which functions' bodies and sites a piece of work has read, so that its result can outlast edits to the others.
//!
//! The parts note their own use. So no code that reads them, today's or later, can forget to.

use super::{Function, FunctionId, Global, GlobalId, Program, SiteId, SiteRef, TypeId};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Read {
    /// Its body, or its sites as a whole.
    Code(FunctionId),
    Site(SiteRef),
    /// What the verifier has found out about it.
    Summary(FunctionId),
    /// Globals that nothing else leads to.
    AllGlobals,
    /// What the whole program keeps true of a variable, or of the members of a struct type.
    LimitsOfGlobal(GlobalId),
    LimitsOfType(TypeId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Noted {
    /// By an address inside the function, as a part does not know whose it is.
    Part(usize, Option<SiteId>),
    Other(Read),
}

thread_local! {
    static READS: RefCell<Option<FxHashSet<Noted>>> = const { RefCell::new(None) };
}

fn note(noted: Noted) {
    READS.with_borrow_mut(|reads| reads.as_mut().map(|reads| reads.insert(noted)));
}

impl Read {
    pub fn note(self) {
        note(Noted::Other(self));
    }
}

/// A part of a [`Function`], each use of which is noted.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Watched<T>(T);

impl<T> From<T> for Watched<T> {
    fn from(part: T) -> Self {
        Watched(part)
    }
}

impl<T> Deref for Watched<T> {
    type Target = T;

    fn deref(&self) -> &T {
        note(Noted::Part(std::ptr::from_ref(self).addr(), None));
        &self.0
    }
}

impl<T> DerefMut for Watched<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<'a, T> IntoIterator for &'a Watched<Vec<T>> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Function {
    pub fn site(&self, id: SiteId) -> &super::Site {
        note(Noted::Part(std::ptr::from_ref(self).addr(), Some(id)));
        &self.sites.0[id.index()]
    }
}

impl Program {
    /// For work that goes through the globals without being led to them.
    pub fn all_globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        Read::AllGlobals.note();
        (0..).map(GlobalId).zip(&self.globals)
    }
}

/// Also gives what `work` read, in order. It must stay on this thread. An enclosing watch does not see those reads.
pub fn watch<T>(program: &Program, work: impl FnOnce() -> T) -> (T, Vec<Read>) {
    let outer = READS.replace(Some(FxHashSet::default()));
    let result = work();
    let noted = READS.replace(outer).unwrap_or_default();

    let all = program.functions.as_ptr_range();
    let read = |noted| match noted {
        Noted::Other(read) => Some(read),
        Noted::Part(address, site) => {
            let offset = address.checked_sub(all.start.addr()).filter(|_| address < all.end.addr())?;
            let function = FunctionId((offset / size_of::<Function>()) as u32);
            Some(site.map_or(Read::Code(function), |site| Read::Site(SiteRef { function, site })))
        }
    };
    let mut reads: Vec<Read> = noted.into_iter().filter_map(read).collect();
    reads.sort_unstable();
    reads.dedup();
    let whole = reads.partition_point(|read| matches!(read, Read::Code(_)));
    let is_covered = |read: &Read| matches!(read, Read::Site(site) if reads[..whole].binary_search(&Read::Code(site.function)).is_ok());
    (result, reads.iter().copied().filter(|read| !is_covered(read)).collect())
}
