//! The functions that a parameter can hold, where every call of its function is in sight.

use super::context::Shared;
use crate::ir::{Callee, Expr, FunctionId, Op, Program, RegId, TypeKind};
use std::collections::BTreeSet;

pub fn function_parameters(program: &Program, id: FunctionId) -> impl Iterator<Item = RegId> {
    let function = program.function(id);
    let is_function = move |&parameter: &RegId| matches!(program.ty(function.register(parameter).ty).kind, TypeKind::Pointer(ty) if program.ty(ty.target).kind == TypeKind::Function);
    (0..function.parameters.len() as u32).map(RegId).filter(is_function)
}

/// `None` if some call passes anything but null, a function or a parameter of the same kind.
pub fn passed_to(shared: &Shared, function: FunctionId, parameter: RegId) -> Option<BTreeSet<FunctionId>> {
    let (mut pending, mut seen) = (vec![(function, parameter)], BTreeSet::from([(function, parameter)]));
    let mut passed = BTreeSet::new();
    while let Some((callee, parameter)) = pending.pop() {
        shared.has_only_known_callers(callee).then_some(())?;
        for &caller in &shared.graph.callers[callee.index()] {
            let function = shared.program.function(caller);
            let ops = || {
                function.body.iter().flat_map(|body| &body.blocks).flat_map(|block| &block.statements).map(|it| &it.op)
            };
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
