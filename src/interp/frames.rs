//! Checks writes against the `writes` clauses in force.

use super::Flow;
use super::eval::Extent;
use super::machine::{Machine, put};
use super::value::{Base, Pointer};
use crate::ir::{FrameId, SiteId, SiteMode, Span, Statement};
use smallvec::SmallVec;
use std::rc::Rc;

pub struct OpenFrame {
    /// By rising offset; `None` if one is not known.
    extents: Option<Vec<Extent>>,
    /// Of the last object made before it opened.
    serial: u32,
}

/// The frames that a statement's writes must keep to.
pub struct Guard {
    /// How many callers the statement's activation has.
    pub depth: usize,
    site: SiteId,
    /// Each with whether it allows volatile writes.
    frames: SmallVec<[(Rc<OpenFrame>, bool); 2]>,
}

impl OpenFrame {
    fn allows(&self, pointer: Pointer, length: u64) -> Option<bool> {
        if matches!(pointer.base, Base::Object(id) if id.serial > self.serial) {
            return Some(true);
        }
        let extents = self.extents.as_ref()?.iter().filter(|extent| extent.pointer.base == pointer.base);
        let extend = |end: i64, extent: &Extent| if extent.pointer.offset <= end { end.max(extent.end) } else { end };
        Some(extents.fold(pointer.offset, extend).abs_diff(pointer.offset) >= length)
    }
}

impl<'a> Machine<'a> {
    pub fn open_frame(&mut self, id: FrameId, spans: &'a [Span]) {
        let mut extents: Option<Vec<_>> = spans.iter().map(|span| self.extent(span)).collect();
        extents.iter_mut().for_each(|extents| extents.sort_by_key(|extent| extent.pointer.offset));
        put(&mut self.frame.open_frames, id.index(), Rc::new(OpenFrame { extents, serial: self.memory.serial }));
    }

    fn guard(&self, statement: &Statement) -> Option<Guard> {
        let check = statement.frame.as_ref().filter(|check| self.frame.mode(check.site) != SiteMode::Ignored)?;
        let frames = check.frames.iter().filter_map(|id| {
            Some((self.frame.open_frames.get(id.index())?.clone()?, check.allowing_volatile.contains(id)))
        });
        Some(Guard { depth: self.callers.len(), site: check.site, frames: frames.collect() })
    }

    /// Holds the callee to the frames of the call, until it returns.
    pub fn guard_call(&mut self, statement: &Statement) {
        self.guards.extend(self.guard(statement));
    }

    #[inline]
    pub fn check_write(&self, statement: &Statement, pointer: Pointer, length: u64) -> Flow {
        if statement.frame.is_none() && self.guards.is_empty() {
            return Ok(());
        }
        self.guard(statement).iter().try_for_each(|guard| self.check_guard(guard, pointer, length, false))?;
        self.check_guards(pointer, length, statement.volatile)
    }

    /// Checks a write against the frames of the calls under way.
    pub fn check_guards(&self, pointer: Pointer, length: u64, volatile: bool) -> Flow {
        // `writes(volatile)` allows these, and no span names them.
        if pointer.base == Base::Hardware {
            return Ok(());
        }
        self.budget.charge(self.guards.len() as u64);
        self.guards.iter().rev().try_for_each(|guard| self.check_guard(guard, pointer, length, volatile))
    }

    fn check_guard(&self, guard: &Guard, pointer: Pointer, length: u64, volatile: bool) -> Flow {
        for (frame, _) in guard.frames.iter().filter(|(_, allows_volatile)| !(volatile && *allows_volatile)) {
            if !frame.allows(pointer, length).ok_or_else(|| self.unknown("a `writes` clause"))? {
                let detail = self.memory.global_at(pointer).map(|global| format!("`{}` is written", global.name));
                return self.fail(guard.depth, guard.site, detail);
            }
        }
        Ok(())
    }
}
