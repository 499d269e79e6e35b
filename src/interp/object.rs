//! The bytes of one object, stored only where they have been written.

use super::budget::Budget;
use super::sparse::Sparse;
use std::num::NonZeroU32;

pub const PAGE: usize = 64;
/// What a page costs to make, copy or compare.
pub const PAGE_STEPS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Byte {
    pub(super) value: u8,
    /// The bits that have been written.
    pub(super) set: u8,
    /// The bits of `value` that are the byte's real ones.
    pub(super) known: u8,
    /// Which byte of a stored pointer this is.
    pub(super) part: u8,
    /// That pointer's object and bounds; `value` is then a byte of its offset.
    pub(super) tag: Option<NonZeroU32>,
}

impl Byte {
    pub(super) const UNINITIALISED: Byte = Byte { value: 0, set: 0, known: 0, part: 0, tag: None };
    /// As unset, but it lies between the members of a struct.
    pub(super) const PADDING: Byte = Byte { part: !0, ..Byte::UNINITIALISED };
    pub(super) const UNKNOWN: Byte = Byte { set: !0, ..Byte::UNINITIALISED };
    pub(super) const ZERO: Byte = Byte::known(0);

    pub(super) const fn known(value: u8) -> Byte {
        Byte { value, known: !0, ..Byte::UNKNOWN }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Static,
    Automatic,
    Heap,
    /// Given by the caller, and not from `malloc`.
    Input,
}

#[derive(Clone)]
pub struct Object {
    pub serial: u32,
    pub size: i64,
    pub storage: Storage,
    pub read_only: bool,
    /// Every byte outside `pages`.
    background: Byte,
    pages: Sparse<[Byte; PAGE]>,
}

/// Cuts `length` bytes from `start` at the ends of pages: a page, a place in it, and a count.
#[inline]
fn pieces(start: u64, length: u64) -> impl Iterator<Item = (u64, usize, usize)> {
    let (mut at, end) = (start, start + length);
    std::iter::from_fn(move || {
        let (page, first) = (at / PAGE as u64, at as usize % PAGE);
        let count = (end - at).min((PAGE - first) as u64);
        at += count;
        (count > 0).then_some((page, first, count as usize))
    })
}

impl Object {
    pub fn new(size: i64, storage: Storage, read_only: bool, background: Byte) -> Object {
        Object { serial: 0, size, storage, read_only, background, pages: Sparse::default() }
    }

    #[inline]
    pub fn holds(&self, offset: i64, length: u64) -> bool {
        (0..=self.size).contains(&offset) && length <= (self.size - offset) as u64
    }

    #[inline]
    pub fn read(&self, offset: u64, mut into: &mut [Byte]) {
        for (page, first, count) in pieces(offset, into.len() as u64) {
            let (now, later) = into.split_at_mut(count);
            match self.pages.get(page) {
                Some(bytes) => now.copy_from_slice(&bytes[first..first + count]),
                None => now.fill(self.background),
            }
            into = later;
        }
    }

    #[inline]
    pub fn write(&mut self, offset: u64, mut from: &[Byte], budget: &Budget) {
        for (page, first, count) in pieces(offset, from.len() as u64) {
            let (now, later) = from.split_at(count);
            self.page(page, budget)[first..first + count].copy_from_slice(now);
            from = later;
        }
    }

    /// The steps that [`Object::fill`] takes, to be spent first.
    pub fn fill_steps(&self, length: u64) -> u64 {
        if length == self.size as u64 { 0 } else { length / PAGE as u64 * PAGE_STEPS }
    }

    pub fn fill(&mut self, offset: u64, length: u64, byte: Byte, budget: &Budget) {
        if length == self.size as u64 {
            (self.background, self.pages) = (byte, Sparse::default());
            return;
        }
        for (page, first, count) in pieces(offset, length) {
            self.page(page, budget)[first..first + count].fill(byte);
        }
    }

    #[inline]
    fn page(&mut self, page: u64, budget: &Budget) -> &mut [Byte; PAGE] {
        self.pages.get_or_insert_with(page, || {
            budget.charge(PAGE_STEPS);
            [self.background; PAGE]
        })
    }

    /// Calls `visit` on the tag of each pointer stored here.
    pub fn for_each_tag(&self, budget: &Budget, mut visit: impl FnMut(NonZeroU32)) {
        self.pages.for_each(&mut |page| {
            budget.charge(PAGE_STEPS);
            page.iter().filter(|byte| byte.part == 0).filter_map(|byte| byte.tag).for_each(&mut visit);
        });
    }

    /// True only of one object with the same bytes.
    pub fn is_unchanged_from(&self, earlier: &Object, budget: &Budget) -> bool {
        (self.serial, self.background) == (earlier.serial, earlier.background)
            && self.pages.matches(&earlier.pages, &mut |now, before| {
                budget.charge(1);
                now == before
            })
    }
}
