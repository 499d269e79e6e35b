//! The variables that may have limits, the limits worth trying, and the functions that store there.

mod exposed;

use super::{Kept, Limit, Question, Subject};
use crate::ir::{
    Access, Binary, Expr, Function, FunctionId, GlobalId, Op, Program, Provenance, Statement, TypeId, TypeKind, Unary,
};
use crate::logic::Interval;
use crate::verify::symbolic::Shape;
use std::collections::{BTreeMap, BTreeSet};

const MAX_CONSTANTS: usize = 12;

/// More writers than this make a variable too costly to follow.
const MAX_WRITERS: usize = 40;

/// The struct that directly holds the scalar at an offset in a type, and the scalar's place and type in it.
pub fn innermost(program: &Program, mut ty: TypeId, mut offset: u64) -> Option<(TypeId, u64, TypeId)> {
    let mut found = None;
    loop {
        match &program.ty(ty).kind {
            TypeKind::Array { element, .. } => {
                (ty, offset) = (*element, offset.checked_rem(program.ty(*element).size)?)
            }
            TypeKind::Record { union: false, fields } => {
                let field =
                    fields.iter().rev().find(|field| field.offset <= offset).filter(|field| field.bits.is_none())?;
                found = Some((ty, field.offset, field.ty));
                (ty, offset) = (field.ty, offset - field.offset);
            }
            TypeKind::Record { .. } => return None,
            _ => return found.filter(|_| offset == 0),
        }
    }
}

fn each_part<'a>(function: &'a Function, mut visit: impl FnMut(&'a Expr)) {
    let exits = function.body.iter().flat_map(|body| &body.blocks).filter_map(|block| block.exit.expression());
    function
        .statements()
        .flat_map(|statement| statement.op.expressions())
        .chain(exits)
        .for_each(|expr| expr.walk(&mut visit));
}

fn base(pointer: &Expr) -> &Expr {
    match pointer {
        Expr::Binary(Binary::Offset | Binary::Narrow, inner, _) | Expr::Unary(Unary::Tail, inner) => base(inner),
        _ => pointer,
    }
}

fn written(statement: &Statement) -> Option<&Expr> {
    match &statement.op {
        Op::Store(Access { pointer, .. }, _) | Op::Copy { to: pointer, .. } => Some(base(pointer)),
        Op::Fill { span, .. } => Some(base(&span.pointer)),
        _ => None,
    }
}

pub fn may_write(program: &Program, id: FunctionId, limit: &Kept) -> bool {
    program.function(id).statements().any(|statement| match limit.subject {
        Subject::Global(global, _) => written(statement) == Some(&Expr::Global(global)),
        Subject::Member(record, _) => match &statement.op {
            Op::Store(Access { member: Some(member), .. }, _) => {
                statement.volatile
                    && innermost(program, member.record, member.start).is_none_or(|found| found.0 == record)
            }
            _ => statement.volatile && !matches!(written(statement), Some(Expr::Global(_) | Expr::Local(_))),
        },
    })
}

fn place_in_global(access: &Access) -> Option<(GlobalId, u64)> {
    match &access.pointer {
        _ if access.bits.is_some() => None,
        &Expr::Global(id) => Some((id, 0)),
        Expr::Binary(Binary::Offset, base, offset) => match (&**base, &**offset) {
            (&Expr::Global(id), &Expr::Int(offset)) => Some((id, offset.try_into().ok()?)),
            _ => None,
        },
        _ => None,
    }
}

#[derive(Default)]
struct Survey {
    /// The scalars of variables that are read, with their types and whether they are volatile.
    read: BTreeMap<GlobalId, BTreeMap<u64, (TypeId, bool)>>,
    writers: BTreeMap<GlobalId, BTreeSet<FunctionId>>,
    /// For each struct, the members that are read as ordinary memory.
    plain: BTreeMap<TypeId, BTreeMap<u64, TypeId>>,
    ordinary: BTreeSet<TypeId>,
}

pub fn questions(program: &Program) -> Vec<Question> {
    let mut survey = Survey::default();
    for id in program.function_ids() {
        let function = program.function(id);
        each_part(function, |part| {
            if let Expr::Load(access) = part {
                survey.note_read(program, access, false)
            }
        });
        for statement in function.statements() {
            match &statement.op {
                Op::VolatileLoad(_, access) => survey.note_read(program, access, true),
                Op::Store(access, _) if !statement.volatile => _ = survey.note_ordinary(program, access),
                _ => {}
            }
            if let Some(&Expr::Global(global)) = written(statement) {
                survey.writers.entry(global).or_default().insert(id);
            }
        }
    }
    let questions: Vec<Question> =
        survey.read.iter().filter_map(|(&id, read)| survey.of_global(program, id, read)).collect();
    [merged(questions), survey.of_members(program)].into_iter().flatten().collect()
}

/// Variables that are written together are proved together, since one may be given another's value.
fn merged(questions: Vec<Question>) -> Vec<Question> {
    let mut groups: Vec<Question> = Vec::new();
    for mut question in questions.into_iter().filter(|question| !question.limits.is_empty()) {
        let related = |other: &mut Question| other.writers.iter().any(|writer| question.writers.contains(writer));
        for other in groups.extract_if(.., related).collect::<Vec<_>>() {
            question.limits.extend(other.limits);
            question.writers.extend(other.writers);
        }
        question.writers.sort_unstable();
        question.writers.dedup();
        groups.push(question);
    }
    groups
}

/// The numbers that the functions mention, and those just below them.
fn constants(program: &Program, writers: &BTreeSet<FunctionId>, range: Interval) -> BTreeSet<i128> {
    let mut found = BTreeSet::new();
    for &writer in writers {
        each_part(program.function(writer), |part| {
            if let Expr::Int(value) = part {
                found.extend(i128::try_from(*value).into_iter().flat_map(|value| [value - 1, value]));
            }
        });
    }
    found.retain(|&value| range.low < value && value < range.high);
    found
}

impl Survey {
    fn note_ordinary(&mut self, program: &Program, access: &Access) -> Option<(TypeId, u64, TypeId)> {
        let member = access.member?;
        innermost(program, member.record, member.start).inspect(|found| _ = self.ordinary.insert(found.0))
    }

    fn note_read(&mut self, program: &Program, access: &Access, volatile: bool) {
        if let Some((id, offset)) = place_in_global(access) {
            self.read.entry(id).or_default().entry(offset).or_insert((access.ty, volatile)).1 |= volatile;
        }
        if !volatile && let Some((record, offset, ty)) = self.note_ordinary(program, access) {
            self.plain.entry(record).or_default().insert(offset, ty);
        }
    }

    fn of_global(&self, program: &Program, id: GlobalId, read: &BTreeMap<u64, (TypeId, bool)>) -> Option<Question> {
        let global = program.global(id);
        let (initialiser, nobody) = (global.initialiser.as_ref()?, BTreeSet::new());
        let writers = self.writers.get(&id).unwrap_or(&nobody);
        (!global.address_escapes && !global.placed && !writers.is_empty() && writers.len() <= MAX_WRITERS)
            .then_some(())?;
        let mut limits = Vec::new();
        for (&offset, &(ty, volatile)) in read.iter().filter(|entry| global.is_static || entry.1.1) {
            let end = offset + program.ty(ty).size;
            let mut overlapping = initialiser
                .iter()
                .filter(|initial| initial.offset < end && offset < initial.offset + program.ty(initial.ty).size);
            let first = match (overlapping.next(), overlapping.next()) {
                (None, _) => &Expr::Null,
                (Some(only), None)
                    if (only.offset, only.bits) == (offset, None)
                        && Shape::of(program, only.ty, None) == Shape::of(program, ty, None) =>
                {
                    &only.value
                }
                _ => continue,
            };
            let tried = match (&program.ty(ty).kind, first) {
                (TypeKind::Int(_), Expr::Null) => integer_limits(program, writers, ty, 0),
                (TypeKind::Int(_), &Expr::Int(first)) => integer_limits(program, writers, ty, first.try_into().ok()?),
                (TypeKind::Pointer(_), _) => {
                    let named = matches!(base(first), Expr::Global(_) | Expr::Function(_));
                    named.then_some(Limit::NonNull).into_iter().chain(volatile.then_some(Limit::Valid)).collect()
                }
                _ => continue,
            };
            limits.extend(tried.into_iter().map(|limit| Kept {
                subject: Subject::Global(id, offset),
                ty,
                volatile,
                limit,
            }));
        }
        Some(Question { limits, writers: writers.iter().copied().collect() })
    }

    /// The members that are never read as ordinary memory, in structs that have some that are.
    fn of_members(&self, program: &Program) -> Vec<Question> {
        let (mut by_record, mut nameless) = (BTreeMap::<TypeId, BTreeSet<FunctionId>>::new(), BTreeSet::new());
        let (mut named, mut shapes) = (BTreeSet::new(), Vec::new());
        for id in program.function_ids().filter(|&id| program.function(id).provenance != Provenance::Library) {
            for statement in program.function(id).statements().filter(|statement| statement.volatile) {
                let Op::Store(access, _) = &statement.op else { continue };
                let member = access.member.and_then(|member| innermost(program, member.record, member.start));
                match (member, base(&access.pointer)) {
                    (_, Expr::Unary(Unary::FromAddress, _)) | (None, Expr::Global(_) | Expr::Local(_)) => continue,
                    (Some((record, ..)), _) if !self.ordinary.contains(&record) => continue,
                    (Some((record, offset, _)), _) => {
                        named.insert((record, offset));
                        by_record.entry(record).or_default().insert(id);
                    }
                    (None, _) => {
                        shapes.push(Shape::of(program, access.ty, access.bits));
                        nameless.insert(id);
                    }
                }
            }
        }
        // The structs that an atomic operation can be on, which names no member.
        let mut held = BTreeSet::new();
        for &writer in &nameless {
            each_part(program.function(writer), |part| {
                if let Expr::Load(access) = part {
                    held.extend(
                        access
                            .member
                            .and_then(|member| innermost(program, member.record, member.start))
                            .map(|found| found.0),
                    );
                }
            });
        }
        let (mut questions, none) = (Vec::new(), BTreeMap::new());
        for &record in self
            .ordinary
            .difference(&exposed::types(program))
            .filter(|record| by_record.contains_key(record) || held.contains(record))
        {
            let writers: BTreeSet<FunctionId> =
                by_record.get(&record).into_iter().flatten().chain(&nameless).copied().collect();
            let mut limits = Vec::new();
            let TypeKind::Record { fields, .. } = &program.ty(record).kind else { continue };
            let plain = self.plain.get(&record).unwrap_or(&none);
            let is_integer = |ty| matches!(program.ty(ty).kind, TypeKind::Int(_));
            for field in fields
                .iter()
                .filter(|field| is_integer(field.ty) && field.bits.is_none() && !plain.contains_key(&field.offset))
            {
                let shape = Shape::of(program, field.ty, None);
                if !(named.contains(&(record, field.offset)) || held.contains(&record) && shapes.contains(&shape)) {
                    continue;
                }
                let sizes = plain.iter().filter(|entry| {
                    fields.iter().any(|field| (field.offset, field.ty) == (*entry.0, *entry.1)) && is_integer(*entry.1)
                });
                let relations =
                    sizes.flat_map(|(&offset, &ty)| [true, false].map(|strict| Limit::Below { offset, ty, strict }));
                let subject = Subject::Member(record, field.offset);
                let tried = relations.chain(integer_limits(program, &writers, field.ty, 0));
                limits.extend(tried.map(|limit| Kept { subject, ty: field.ty, volatile: true, limit }));
            }
            if !limits.is_empty() && writers.len() <= MAX_WRITERS {
                questions.push(Question { limits, writers: writers.into_iter().collect() });
            }
        }
        questions
    }
}

fn integer_limits(program: &Program, writers: &BTreeSet<FunctionId>, ty: TypeId, first: i128) -> Vec<Limit> {
    let range = Shape::of(program, ty, None).range();
    let mut constants = constants(program, writers, range);
    constants.extend([first].into_iter().filter(|&first| range.low < first && first < range.high));
    let above = constants.range(first..).take(4 * MAX_CONSTANTS).map(|&value| Limit::AtMost(value));
    above.chain(constants.range(..=first).rev().take(MAX_CONSTANTS / 2).map(|&value| Limit::AtLeast(value))).collect()
}
