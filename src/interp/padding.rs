//! Nothing writes a struct's padding, and reading it byte by byte is no fault.
//!
//! A local's type says where its padding is. Elsewhere the first write of a member marks it, and copies take the marks
//! along.

use super::Flow;
use super::machine::Machine;
use super::object::Byte;
use super::value::Pointer;
use crate::ir::{Access, Program, TypeId, TypeKind};
use std::ops::Range;

/// Only `aligned` makes a longer one.
const LONGEST_GAP: usize = 64;

/// Adds the bytes that the members of a value at `start` take. An array takes all of its own.
fn add_members(program: &Program, ty: TypeId, start: u64, taken: &mut Vec<Range<u64>>) {
    match &program.ty(ty).kind {
        TypeKind::Record { fields, .. } if !fields.is_empty() => {
            fields.iter().for_each(|field| add_members(program, field.ty, start + field.offset, taken));
        }
        _ => taken.push(start..start + program.ty(ty).size),
    }
}

fn gaps(program: &Program, record: TypeId) -> Vec<Range<u64>> {
    let (mut taken, size) = (Vec::new(), program.ty(record).size);
    add_members(program, record, 0, &mut taken);
    taken.sort_by_key(|member| member.start);
    taken.push(size..size);
    let mut reached = 0;
    let before = |member: Range<u64>| {
        let gap = reached..member.start;
        reached = reached.max(member.end);
        (!gap.is_empty()).then_some(gap)
    };
    taken.into_iter().filter_map(before).collect()
}

impl Machine<'_> {
    pub fn is_padding(&self, pointer: Pointer) -> bool {
        self.memory.byte(pointer) == Some(Byte::PADDING)
            || self.callers.iter().chain([&self.frame]).any(|frame| {
                let declared = frame.function.body.iter().flat_map(|body| &body.locals);
                declared.zip(&frame.locals).any(|(local, object)| {
                    object.is_some_and(|object| object.base == pointer.base)
                        && !self.program.has_scalar_at(local.ty, pointer.offset as u64)
                })
            })
    }

    /// Before a store of `length` bytes.
    #[inline]
    pub fn mark_padding(&mut self, access: &Access, pointer: Pointer, length: u64) -> Flow {
        // Within an array, the place of the struct is not known.
        let Some(member) = access.member.filter(|member| member.end - member.start == length) else { return Ok(()) };
        if self.memory.byte(pointer) != Some(Byte::UNINITIALISED) {
            return Ok(());
        }
        let gaps = self.padding.entry(member.record).or_insert_with(|| gaps(self.program, member.record));
        self.budget.charge(gaps.len() as u64 / 4);
        for gap in gaps {
            let at = |offset: u64| Pointer { offset: pointer.offset - member.start as i64 + offset as i64, ..pointer };
            for offset in gap.clone().take(LONGEST_GAP) {
                if self.memory.byte(at(offset)) == Some(Byte::UNINITIALISED) {
                    self.memory.fill(at(offset), 1, Byte::PADDING)?;
                }
            }
        }
        Ok(())
    }
}
