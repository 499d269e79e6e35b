//! What the text of the program shows of the functions that a pointer can lead to.

use super::context::Shared;
use crate::ir::{Callee, Expr, FunctionId, Op, Program, Provenance, RegId, TypeKind};
use std::collections::BTreeSet;

/// Whether it is one of the library's allocation functions, or within `depth` calls a thin wrapper of one.
pub fn is_allocator(program: &Program, id: FunctionId, depth: usize) -> bool {
    const THIN: usize = 16;
    let function = program.function(id);
    let ops = || function.statements().map(|it| &it.op);
    let is_library = function.provenance == Provenance::Library;
    (is_library || ops().count() <= THIN && !ops().any(|op| matches!(op, Op::Store(..))))
        && ops().any(|op| match op {
            Op::Allocate { .. } | Op::Free(_) => is_library,
            Op::Call(call) => {
                matches!(call.callee, Callee::Direct(callee) if depth > 0 && is_allocator(program, callee, depth - 1))
            }
            _ => false,
        })
}

pub fn function_parameters(program: &Program, id: FunctionId) -> impl Iterator<Item = RegId> {
    let function = program.function(id);
    let is_function = move |&parameter: &RegId| matches!(program.ty(function.register(parameter).ty).kind, TypeKind::Pointer(ty) if program.ty(ty.target).kind == TypeKind::Function);
    (0..function.parameters.len() as u32).map(RegId).filter(is_function)
}

/// All that a static function's parameter is given; `None` if some call passes anything but null, a function or a parameter of the same kind.
pub fn passed_to(shared: &Shared, function: FunctionId, parameter: RegId) -> Option<BTreeSet<FunctionId>> {
    let (mut pending, mut seen) = (vec![(function, parameter)], BTreeSet::from([(function, parameter)]));
    let mut passed = BTreeSet::new();
    while let Some((callee, parameter)) = pending.pop() {
        shared.has_only_known_callers(callee).then_some(())?;
        for &caller in &shared.graph.callers[callee.index()] {
            let function = shared.program.function(caller);
            let ops = || function.statements().map(|it| &it.op);
            let is_parameter = |register: RegId| {
                register.index() < function.parameters.len() && !ops().any(|op| op.assigned().contains(&register))
            };
            for op in ops() {
                let Op::Call(call) = op else { continue };
                match call.arguments.get(parameter.index()).map(|argument| &argument.value) {
                    _ if !matches!(call.callee, Callee::Direct(called) if called == callee) => {}
                    Some(Expr::Null) => {}
                    Some(&Expr::Function(target)) => _ = passed.insert(target),
                    Some(&Expr::Reg(own)) if is_parameter(own) => {
                        pending.extend(seen.insert((caller, own)).then_some((caller, own)))
                    }
                    _ => return None,
                }
            }
        }
    }
    Some(passed)
}
