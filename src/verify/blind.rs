//! What a function can do at most, told from its text alone, for when its analysis gives no answer.

use super::context::Shared;
use super::summary::{Area, Outcome};
use super::symbolic::Definedness;
use crate::ir::{Callee, Expr, FunctionId, GlobalId, Op, Program, Provenance, RegId, TypeKind, Unary};
use std::collections::BTreeSet;

/// More statics than this are not told apart.
const MAX_STATICS: usize = 12;

#[derive(Default)]
struct Reach {
    /// The statics that it may change, or change memory through.
    statics: BTreeSet<GlobalId>,
    externals: bool,
    anywhere: bool,
    frees: bool,
}

/// It may write whatever it can reach, except the targets of its pointers to `const`.
pub fn outcome(shared: &Shared, id: FunctionId) -> Outcome {
    let (program, mut reach) = (shared.program, Reach::default());
    let (mut pending, mut seen) = (vec![id], BTreeSet::from([id]));
    while let Some(next) = pending.pop() {
        reach.add_function(program, next);
        pending.extend(shared.graph.callees[next.index()].iter().filter(|&&callee| seen.insert(callee)));
    }
    let function = program.function(id);
    let mut areas = Vec::new();
    for register in (0..function.parameters.len() as u32).map(RegId) {
        if let TypeKind::Pointer(ty) = program.ty(function.register(register).ty).kind {
            areas.extend((!ty.target_const).then_some(Area::Object(Expr::Reg(register))));
            areas.extend(shared.may_hold_pointers(ty.target).then_some(Area::Beyond(Expr::Reg(register))));
        }
    }
    areas.extend(reach.externals.then_some(Area::Externals));
    if reach.statics.len() > MAX_STATICS {
        areas.push(Area::Statics);
    } else {
        areas.extend(
            reach.statics.into_iter().map(Expr::Global).flat_map(|it| [Area::Object(it.clone()), Area::Beyond(it)]),
        );
    }
    let areas = if reach.anywhere || function.variadic { vec![Area::Anywhere] } else { areas };
    Outcome::anything_in(areas, Definedness::Kept, reach.frees)
}

impl Reach {
    fn add_function(&mut self, program: &Program, id: FunctionId) {
        let function = program.function(id);
        self.externals |= function.body.is_none() && function.provenance != Provenance::Library;
        function.contract.writes.iter().flatten().for_each(|span| self.add(program, &span.pointer));
        for block in function.body.iter().flat_map(|body| &body.blocks) {
            for op in block.statements.iter().map(|statement| &statement.op).filter(|op| !matches!(op, Op::Check(..))) {
                self.frees |= matches!(op, Op::Free(_));
                self.externals |= matches!(op, Op::Unsupported { clobbers_memory: true, .. })
                    || matches!(op, Op::Call(call) if matches!(call.callee, Callee::Indirect { .. }));
                op.expressions().for_each(|expr| self.add(program, expr));
            }
            block.exit.expression().into_iter().for_each(|expr| self.add(program, expr));
        }
    }

    fn add(&mut self, program: &Program, expr: &Expr) {
        let leads_to_data = |ty| matches!(program.ty(ty).kind, TypeKind::Pointer(ty) if program.ty(ty.target).kind != TypeKind::Function);
        match expr {
            Expr::Load(access) if !leads_to_data(access.ty) => {}
            &Expr::Global(id) if !program.global(id).is_static => self.externals = true,
            &Expr::Global(id) if !program.global(id).read_only || holds_addresses(program, id) => {
                _ = self.statics.insert(id)
            }
            Expr::Unary(Unary::FromAddress, address) => self.anywhere |= !matches!(**address, Expr::Int(_)),
            _ => expr.for_each_operand(|operand| self.add(program, operand)),
        }
    }
}

fn holds_addresses(program: &Program, id: GlobalId) -> bool {
    program
        .global(id)
        .initialiser
        .iter()
        .flatten()
        .any(|initial| !matches!(initial.value, Expr::Int(_) | Expr::Float(..) | Expr::Null))
}
