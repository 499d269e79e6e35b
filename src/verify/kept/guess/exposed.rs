//! The structs that a device or a function with no body may write at any time, so that their members have no limits.

use super::{base, each_part};
use crate::ir::{Callee, Exit, Expr, Function, Op, Program, Provenance, TypeId, TypeKind, Unary};
use std::collections::BTreeSet;

struct Exposed<'a> {
    program: &'a Program,
    types: BTreeSet<TypeId>,
}

pub fn types(program: &Program) -> BTreeSet<TypeId> {
    let mut exposed = Exposed { program, types: BTreeSet::new() };
    for global in &program.globals {
        if global.placed || global.initialiser.is_none() {
            exposed.add(global.ty);
        }
        global.initialiser.iter().flatten().for_each(|initial| exposed.given(initial.ty, &initial.value));
    }
    program.function_ids().for_each(|id| exposed.survey(program.function(id)));
    exposed.types
}

fn is_an_address(pointer: &Expr) -> bool {
    match base(pointer) {
        Expr::Select(_, a, b) => is_an_address(a) || is_an_address(b),
        other => matches!(other, Expr::Unary(Unary::FromAddress, _)),
    }
}

impl Exposed<'_> {
    /// Adds the type with all that it holds or leads to.
    fn add(&mut self, ty: TypeId) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match &self.program.ty(ty).kind {
                _ if !self.types.insert(ty) => {}
                TypeKind::Pointer(pointer) => pending.push(pointer.target),
                TypeKind::Array { element, .. } => pending.push(*element),
                TypeKind::Record { fields, .. } => pending.extend(fields.iter().map(|field| field.ty)),
                _ => {}
            }
        }
    }

    /// Something of this type gets the value.
    fn given(&mut self, ty: TypeId, value: &Expr) {
        if is_an_address(value) {
            self.add(ty);
        }
    }

    /// The pointer goes out of the program's sight, under whatever type.
    fn handed_out(&mut self, function: &Function, pointer: &Expr) {
        match base(pointer) {
            Expr::Reg(register) => self.add(function.register(*register).ty),
            Expr::Global(id) => self.add(self.program.global(*id).ty),
            Expr::Local(id) => function.body.iter().for_each(|body| self.add(body.locals[id.index()].ty)),
            Expr::Load(access) => self.add(access.ty),
            Expr::Select(_, a, b) => [a, b].into_iter().for_each(|arm| self.handed_out(function, arm)),
            _ => {}
        }
    }

    fn survey(&mut self, function: &Function) {
        each_part(function, |part| {
            if let Expr::Unary(Unary::Address, pointer) = part {
                self.handed_out(function, pointer);
            }
        });
        for statement in function.statements() {
            match &statement.op {
                Op::Assign(register, value) => self.given(function.register(*register).ty, value),
                Op::Store(access, value) => self.given(access.ty, value),
                Op::Call(call) => {
                    call.arguments.iter().for_each(|argument| self.given(argument.ty, &argument.value));
                    let Callee::Direct(callee) = call.callee else { continue };
                    let callee = self.program.function(callee);
                    if callee.body.is_none() && callee.provenance != Provenance::Library {
                        call.arguments.iter().for_each(|argument| self.handed_out(function, &argument.value));
                        call.result.into_iter().for_each(|register| self.add(function.register(register).ty));
                    }
                }
                _ => {}
            }
        }
        for block in function.body.iter().flat_map(|body| &body.blocks) {
            if let (Exit::Return(Some(value)), Some(ty)) = (&block.exit, function.result) {
                self.given(ty, value);
            }
        }
    }
}
