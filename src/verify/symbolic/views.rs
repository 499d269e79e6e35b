//! The types through which an object is used, and the pointers that its bytes can hold.

use super::{Executor, Pointer, Shape};
use crate::ir::{Member, Program, TypeId, TypeKind};
use crate::logic::Term;
use smallvec::SmallVec;

/// What the pointers in some bytes point to.
pub(super) type Pointees = SmallVec<[TypeId; 2]>;

/// Whether a value of `outer` is, or has within it, one of `inner`.
fn embeds(program: &Program, outer: TypeId, inner: TypeId) -> bool {
    outer == inner
        || program.ty(outer).size >= program.ty(inner).size
            && match &program.ty(outer).kind {
                TypeKind::Array { element, .. } => embeds(program, *element, inner),
                // A pointer to bytes is taken to lead into an array of them, and not to a lone one.
                TypeKind::Record { fields, .. } => fields.iter().any(|field| {
                    let is_lone_byte = matches!(program.ty(field.ty).kind, TypeKind::Int(int) if int.bits == 8);
                    !is_lone_byte && embeds(program, field.ty, inner)
                }),
                _ => false,
            }
}

pub(super) fn add_pointees(program: &Program, ty: TypeId, (start, end): (i128, i128), found: &mut Pointees) {
    match &program.ty(ty).kind {
        TypeKind::Pointer(pointer) if !found.contains(&pointer.target) => found.push(pointer.target),
        TypeKind::Array { element, .. } => add_pointees(program, *element, (0, i128::MAX), found),
        TypeKind::Record { fields, .. } => {
            for field in fields {
                let (offset, size) = (i128::from(field.offset), i128::from(program.ty(field.ty).size));
                // A flexible array has no size, and all that follows it.
                if offset < end && (size == 0 || start < offset + size) {
                    add_pointees(program, field.ty, (start - offset, end - offset), found);
                }
            }
        }
        _ => {}
    }
}

impl Executor<'_> {
    /// The type of the object's elements, unless it has none or is also used as another.
    pub fn layout(&self, object: Term) -> Option<TypeId> {
        let object = self.objects.get(object);
        object.view.or(object.element).filter(|&ty| !object.recast && self.has_layout(ty))
    }

    fn has_layout(&self, ty: TypeId) -> bool {
        let ty = self.program.ty(ty);
        ty.size > 0 && ty.kind != TypeKind::Void
    }

    /// Notes that a struct of this type is taken to start at `at`.
    pub(super) fn view_as(&mut self, at: Pointer, record: TypeId) {
        let (program, Some(object)) = (self.program, self.objects.find(at.object)) else { return };
        let known = object.view.or(object.element).filter(|&ty| self.has_layout(ty));
        if !object.holds_data() || known.is_some_and(|known| embeds(program, known, record)) {
            return;
        }
        let is_record = |ty| matches!(program.ty(ty).kind, TypeKind::Record { .. });
        let at_start = at.offset == object.pointer.offset && known.is_none_or(is_record);
        if object.is_untraced() {
            let zone = self.with_fellow_nodes(object.zone, Some(record));
            self.objects.get_mut(at.object).zone = zone;
        }
        let object = self.objects.get_mut(at.object);
        object.recast |= !at_start || known.is_some_and(|known| !embeds(program, record, known));
        if at_start && object.view.is_none_or(|view| program.ty(view).size < program.ty(record).size) {
            object.view = Some(record);
        }
    }

    /// Gives a new heap block the type of the first pointer that holds it.
    pub(super) fn type_block(&mut self, pointer: Pointer, ty: TypeId) {
        if self.objects.has_untyped_blocks && self.has_layout(ty) {
            for (_, target) in self.targets(pointer) {
                let block = self.objects.get_mut(target.object);
                if matches!(block.kind, super::Kind::Made { heap: true, .. }) && target.offset == Term::ZERO {
                    block.view.get_or_insert(ty);
                }
            }
        }
    }

    /// The type of what is freed through an untraced pointer.
    pub fn freed_type(&self, object: Term) -> Option<TypeId> {
        self.layout(object).filter(|_| self.objects.get(object).is_untraced())
    }

    pub(super) fn view_member(&mut self, at: Pointer, member: Member) {
        let inside = |object: &super::Object| object.view.or(object.element) == Some(member.record);
        if self.objects.find(at.object).is_some_and(inside) {
            return;
        }
        for (_, target) in self.targets(at) {
            // An array member is reached through a pointer that is bounded to it.
            let narrowed = target.low != self.objects.get(target.object).pointer.low;
            let first = if narrowed { Pointer { offset: target.low, ..target } } else { target };
            let start = first.plus(&mut self.prover.terms, -i128::from(member.start));
            self.view_as(start, member.record);
        }
    }

    /// Whether a pointer to this type may lead into the object without changing what its bytes mean.
    pub(super) fn can_hold(&self, object: Term, ty: TypeId) -> bool {
        !self.has_layout(ty)
            || self.layout(object).is_none_or(|layout| {
                embeds(self.program, layout, ty) || self.is_byte(ty) && !self.program.may_hold_pointers(layout)
            })
    }

    /// The scalars of a span that is one small struct with no union in it.
    pub(super) fn scalars_of_struct(&mut self, at: Pointer, size: Term) -> Option<Vec<(Pointer, Shape)>> {
        const MOST: u64 = 256;
        let (program, root) = (self.program, self.objects.get(at.object).pointer);
        let (mut ty, size) =
            (self.layout(at.object)?, u64::try_from(self.prover.terms.value(size)?).ok().filter(|&size| size <= MOST)?);
        let mut offset = u64::try_from(self.prover.terms.gap(at.offset, root.offset)?).ok()? % program.ty(ty).size;
        while (offset, program.ty(ty).size) != (0, size) {
            let TypeKind::Record { union: false, fields } = &program.ty(ty).kind else { return None };
            let field = fields.iter().rev().find(|field| field.offset <= offset)?;
            (ty, offset) = (field.ty, offset - field.offset);
        }
        let (mut pending, mut scalars) = (vec![(ty, 0, None)], Vec::new());
        while let Some((ty, offset, bits)) = pending.pop() {
            match &program.ty(ty).kind {
                TypeKind::Record { union: false, fields } => {
                    pending.extend(fields.iter().map(|field| (field.ty, offset + field.offset, field.bits)))
                }
                &TypeKind::Array { element, length } => {
                    pending.extend((0..length?).map(|index| (element, offset + index * program.ty(element).size, None)))
                }
                TypeKind::Record { .. } => return None,
                _ => scalars.push((at.plus(&mut self.prover.terms, offset.into()), Shape::of(program, ty, bits))),
            }
        }
        Some(scalars)
    }

    pub(super) fn may_overlap_type(&self, object: Term, ty: TypeId) -> bool {
        self.layout(object).is_none_or(|own| self.types_may_overlap(own, ty))
    }

    /// Scalars may be viewed as one another, and a struct as any part of it.
    pub(super) fn types_may_overlap(&self, a: TypeId, b: TypeId) -> bool {
        let is_record = |ty| matches!(self.program.ty(ty).kind, TypeKind::Record { .. });
        !(is_record(a) || is_record(b)) || embeds(self.program, a, b) || embeds(self.program, b, a)
    }

    pub(super) fn pointees_of(&self, member: Member) -> Pointees {
        let mut found = Pointees::new();
        add_pointees(self.program, member.record, (member.start.into(), member.end.into()), &mut found);
        found
    }

    /// What the pointers that overlap a span point to; `None` if the span's type is not known.
    pub(super) fn pointees_in(&mut self, at: Pointer, size: Term, member: Option<Member>) -> Option<Pointees> {
        if let Some(member) = member {
            return Some(self.pointees_of(member));
        }
        let (ty, root) = (self.layout(at.object)?, self.objects.get(at.object).pointer);
        let (terms, whole) = (&mut self.prover.terms, i128::from(self.program.ty(ty).size));
        let bounds = (at.low, terms.sub(at.high, at.low));
        let range = [(at.offset, size), bounds].into_iter().find_map(|(start, size)| {
            let distance = terms.sub(start, root.offset);
            let distance = terms.linear(distance);
            let start = distance.constant.rem_euclid(whole);
            let end = start + terms.value(size)?;
            (terms.stride_of(&distance) % whole == 0 && end <= whole).then_some((start, end))
        });
        let mut found = Pointees::new();
        add_pointees(self.program, ty, range.unwrap_or((0, whole)), &mut found);
        Some(found)
    }
}
