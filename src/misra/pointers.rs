//! Where pointers go: locals' addresses that escape, the library's storage, and missing `const`.

use super::origins::{Action, Origin, Set};
use super::{Finding, Subject, violated_if};
use crate::checks::Check;
use crate::ir::{Binary, Callee, Exit, Expr, Op, RegId, TypeId, TypeKind, Unary};
use crate::lower::outline::Slot;
use crate::report::Verdict;
use crate::source::Loc;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn check(subject: &Subject, found: &mut Vec<Finding>) {
    let origins = &subject.origins;
    for statement in &subject.outline.trace {
        let (op, loc) = (&statement.op, statement.loc);
        if let Op::Assign(register, value) = op
            && subject.named(Slot::Register(*register)).is_some()
        {
            let target = [Origin::Automatic(Slot::Register(*register))].into();
            escapes(subject, loc, &target, &origins.of(value), true, found);
        }
        for action in origins.actions(op) {
            match action {
                Action::Write { targets, is_certain } => made_writable(loc, &targets, is_certain, found),
                Action::Store { targets, values, is_direct } => {
                    escapes(subject, loc, &targets, &values, is_direct, found);
                    if !targets.iter().all(|target| matches!(target, Origin::Automatic(_))) {
                        made_writable(loc, &values, false, found);
                    }
                }
            }
        }
        for value in handed_on_as_writable(subject, op) {
            made_writable(loc, &origins.of(value), true, found);
        }
    }
    for (loc, value) in returned(subject) {
        escapes(subject, loc, &[Origin::Static].into(), &origins.of(value), true, found);
        if subject.function.result.is_some_and(|ty| can_write_through(subject, ty)) {
            made_writable(loc, &origins.of(value), true, found);
        }
    }
    missing_const(subject, found);
}

fn returned<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (Loc, &'a Expr)> {
    let blocks = subject.function.body.iter().flat_map(|body| &body.blocks);
    blocks.filter_map(|block| if let Exit::Return(Some(value)) = &block.exit { Some((block.loc, value)) } else { None })
}

fn escapes(subject: &Subject, loc: Loc, targets: &Set, values: &Set, is_direct: bool, found: &mut Vec<Finding>) {
    for &value in values {
        let Origin::Automatic(slot) = value else { continue };
        let Some(local) = subject.variables.get(&slot) else { continue };
        // `None` where it cannot be told: a heap block may be freed first.
        let outlives = |target: &Origin| match target {
            Origin::Automatic(slot) => Some(subject.variables.get(slot).is_some_and(|it| it.depth < local.depth)),
            Origin::Static | Origin::Parameter(_) => Some(true),
            Origin::Nothing => Some(false),
            Origin::Beyond(_) | Origin::Library(_) | Origin::Unknown => None,
        };
        if targets.iter().any(|target| outlives(target) != Some(false)) {
            let is_certain = is_direct && values.len() == 1 && targets.iter().all(|it| outlives(it) == Some(true));
            let name = if local.name.is_empty() { "a temporary" } else { &local.name };
            found.push(Finding::new(Check::EscapingLocal, loc, name, violated_if(is_certain)));
        }
    }
}

fn made_writable(loc: Loc, origins: &Set, is_certain: bool, found: &mut Vec<Finding>) {
    for origin in origins {
        let Origin::Library(lender) = origin else { continue };
        let is_certain = is_certain && origins.iter().all(|other| [origin, &Origin::Nothing].contains(&other));
        found.push(Finding::new(Check::LibraryStorage, loc, lender, violated_if(is_certain)));
    }
}

fn can_write_through(subject: &Subject, ty: TypeId) -> bool {
    matches!(subject.program.ty(ty).kind, TypeKind::Pointer(pointer)
        if !pointer.target_const && subject.program.ty(pointer.target).kind != TypeKind::Function)
}

/// The values that the statement gives to a variable, member or parameter that does not point to `const`.
fn handed_on_as_writable<'a>(subject: &Subject, op: &'a Op) -> Vec<&'a Expr> {
    let typed = match op {
        Op::Assign(register, value) if subject.named(Slot::Register(*register)).is_some() => {
            vec![(value, subject.function.register(*register).ty)]
        }
        Op::Store(access, value) => vec![(value, access.ty)],
        Op::Call(call) => {
            let declared = match call.callee {
                Callee::Direct(callee) => subject.program.function(callee).parameters.len(),
                Callee::Indirect { .. } => usize::MAX,
            };
            call.arguments.iter().take(declared).map(|argument| (&argument.value, argument.ty)).collect()
        }
        _ => Vec::new(),
    };
    typed.into_iter().filter(|&(_, ty)| can_write_through(subject, ty)).map(|(value, _)| value).collect()
}

/// The variables whose type a pointer takes its own from, given those of the temporaries.
fn sources(pointer: &Expr, temporaries: &FxHashMap<RegId, Vec<RegId>>) -> Vec<RegId> {
    match pointer {
        Expr::Reg(register) => temporaries.get(register).cloned().unwrap_or_else(|| vec![*register]),
        Expr::Binary(Binary::Offset | Binary::Narrow, base, _) | Expr::Unary(Unary::Tail, base) => {
            sources(base, temporaries)
        }
        Expr::Select(_, a, b) => [sources(a, temporaries), sources(b, temporaries)].concat(),
        _ => Vec::new(),
    }
}

fn missing_const(subject: &Subject, found: &mut Vec<Finding>) {
    let (function, mut temporaries) = (subject.function, FxHashMap::default());
    let mut needed = FxHashSet::default();
    for statement in &subject.outline.trace {
        let written: Vec<&Expr> = match &statement.op {
            Op::Assign(register, value) if subject.named(Slot::Register(*register)).is_none() => {
                let more = sources(value, &temporaries);
                temporaries.entry(*register).or_default().extend(more);
                continue;
            }
            Op::Assign(register, value) if sources(value, &temporaries) == [*register] => continue,
            Op::Store(access, _) => vec![&access.pointer],
            Op::Copy { to, .. } => vec![to],
            Op::Fill { span, .. } => vec![&span.pointer],
            Op::Unsupported { pointers, .. } => pointers.iter().collect(),
            // A variadic argument has no type to say what is done with it.
            Op::Call(call) => {
                call.arguments.iter().filter(|it| can_write_through(subject, it.ty)).map(|it| &it.value).collect()
            }
            _ => Vec::new(),
        };
        let pointers = written.into_iter().chain(handed_on_as_writable(subject, &statement.op));
        needed.extend(pointers.flat_map(|pointer| sources(pointer, &temporaries)));
    }
    if function.result.is_some_and(|ty| can_write_through(subject, ty)) {
        needed.extend(returned(subject).flat_map(|(_, value)| sources(value, &temporaries)));
    }
    // Their parameters have the types that others expect.
    let is_bound = function.address_taken || function.is_main();
    for variable in subject.outline.variables.iter().filter(|it| !(it.name.is_empty() || it.is_parameter && is_bound)) {
        let Slot::Register(register) = variable.slot else { continue };
        let is_struct = function.parameters.get(register.index()) == Some(&crate::ir::Parameter::StructCopy);
        if !is_struct && can_write_through(subject, function.register(register).ty) && !needed.contains(&register) {
            found.push(Finding::new(Check::ConstPointee, variable.loc, &variable.name, Verdict::Violated));
        }
    }
}
