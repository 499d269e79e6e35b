//! What a function can do at most, told from its text alone, for when its analysis gives no answer.

use super::callbacks::is_allocator;
use super::context::Shared;
use super::summary::{Area, Change, Content, Effect, Outcome, Scrambling};
use crate::ir::{Callee, Expr, FunctionId, GlobalId, Member, Op, Program, Provenance, RegId, TypeId, TypeKind, Unary};
use indexmap::IndexSet;
use std::collections::{BTreeMap, BTreeSet};

/// More statics than this are not told apart.
const MAX_STATICS: usize = 12;
const MAX_MEMBERS: usize = 16;

#[derive(Default)]
struct Reach {
    /// The statics that it may change, or change memory through.
    statics: BTreeSet<GlobalId>,
    /// Whether it names a variable that is not static, and whether it calls code from outside.
    externals: bool,
    calls_outside: bool,
    anywhere: bool,
    /// What the pointers that it frees point to; `None` for any.
    frees: BTreeSet<Option<TypeId>>,
    stores_pointers: bool,
    /// The members that it stores to, and whether it writes anything else that is not its own.
    members: BTreeMap<Member, Content>,
    writes_bytes: bool,
    /// Of the functions that it may call.
    freed_parameters: FreedParameters,
    allocators: BTreeSet<FunctionId>,
}

/// It may write whatever it can reach. One that has findings of its own is taken at its word about `const`.
pub fn outcome(shared: &Shared, id: FunctionId, has_findings: bool) -> Outcome {
    let (program, reach) = (shared.program, Reach::of(shared, id));
    let function = program.function(id);
    let mut areas = Vec::new();
    for register in (0..function.parameters.len() as u32).map(RegId) {
        if let TypeKind::Pointer(ty) = program.ty(function.register(register).ty).kind {
            areas.extend(
                (!(ty.target_const && has_findings) && program.ty(ty.target).kind != TypeKind::Function)
                    .then_some(Area::Object(Expr::Reg(register))),
            );
            areas.extend(shared.program.may_hold_pointers(ty.target).then_some(Area::Beyond(Expr::Reg(register))));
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
    let scramble = |how| Change::ScrambleAreas { areas: areas.clone(), how };
    let mut changes = Vec::from_iter(reach.stores_pointers.then(|| Change::Link(areas.clone(), areas.clone())));
    if reach.writes_bytes || reach.calls_outside || reach.members.len() > MAX_MEMBERS {
        changes.push(scramble(Scrambling::PLAIN));
    } else {
        let of_member = |(member, content)| scramble(Scrambling { member: Some(member), content, ..Scrambling::PLAIN });
        changes.extend(reach.members.into_iter().map(of_member));
    }
    if reach.calls_outside {
        let (areas, how) =
            ([&areas[..], &[Area::Externals]].concat(), Scrambling { external: true, ..Scrambling::PLAIN });
        changes.extend([Change::Hand(areas.clone()), Change::ScrambleAreas { areas, how }]);
    }
    changes.extend(reach.frees.into_iter().map(|ty| Change::FreeSome(areas.clone(), ty)));
    Outcome { returns: true, effects: changes.into_iter().map(Effect::always).collect(), ..Outcome::default() }
}

pub fn any_may_free(shared: &Shared, functions: impl IntoIterator<Item = FunctionId>) -> bool {
    let frees = |id| shared.program.function(id).statements().any(|statement| matches!(statement.op, Op::Free(_)));
    shared.graph.reached(functions, |_| true).into_iter().any(frees)
}

impl Reach {
    fn of(shared: &Shared, root: FunctionId) -> Reach {
        let reached = shared.graph.reached([root], |_| true);
        let mut reach = Reach {
            freed_parameters: freed_parameters(shared.program, &reached),
            allocators: reached.iter().copied().filter(|&id| is_allocator(shared.program, id, 2)).collect(),
            ..Reach::default()
        };
        reached.iter().for_each(|&id| reach.add_function(shared, id, id == root));
        reach
    }

    fn add_function(&mut self, shared: &Shared, id: FunctionId, outermost: bool) {
        let (program, function) = (shared.program, shared.program.function(id));
        self.calls_outside |= function.body.is_none() && function.provenance != Provenance::Library;
        self.writes_bytes |= function.body.is_none() && function.contract.writes.iter().flatten().next().is_some();
        function.contract.writes.iter().flatten().for_each(|span| self.add(program, &span.pointer));
        for block in function.body.iter().flat_map(|body| &body.blocks) {
            for op in block.statements.iter().map(|statement| &statement.op).filter(|op| !matches!(op, Op::Check(..))) {
                for freed in freed_by(op, &self.freed_parameters) {
                    let ty = match freed {
                        Expr::Reg(register) => Some(function.register(*register).ty),
                        Expr::Load(access) => Some(access.ty),
                        _ => None,
                    };
                    let target = ty.and_then(|ty| match program.ty(ty).kind {
                        TypeKind::Pointer(ty) => Some(ty.target),
                        _ => None,
                    });
                    // The callers say more of what a parameter is.
                    let target = target.filter(|&ty| program.ty(ty).kind != TypeKind::Void);
                    if outermost
                        || target.is_some()
                        || !matches!(freed, Expr::Reg(register) if register.index() < function.parameters.len())
                    {
                        self.frees.insert(target);
                    }
                }
                self.add_write(program, op);
                let is_outside = |candidates: &[FunctionId]| !candidates.iter().any(|it| self.allocators.contains(it));
                self.calls_outside |= matches!(op, Op::Unsupported { clobbers_memory: true, .. })
                    || matches!(op, Op::Call(call) if matches!(&call.callee, Callee::Indirect { candidates, .. } if is_outside(candidates)));
                op.expressions().for_each(|expr| self.add(program, expr));
            }
            block.exit.expression().into_iter().for_each(|expr| self.add(program, expr));
        }
    }

    fn add_write(&mut self, program: &Program, op: &Op) {
        match op {
            Op::Store(access, value) => {
                let link = leads_to_data(program, access.ty) && *value != Expr::Null;
                self.stores_pointers |= link;
                match access.member {
                    _ if matches!(access.pointer, Expr::Local(_)) => {}
                    Some(member) if link => _ = self.members.insert(member, Content::Bytes),
                    Some(member) => _ = self.members.entry(member).or_insert(Content::Zeros),
                    None => self.writes_bytes = true,
                }
            }
            Op::Copy { .. } => (self.stores_pointers, self.writes_bytes) = (true, true),
            Op::Fill { .. } => self.writes_bytes = true,
            _ => {}
        }
    }

    fn add(&mut self, program: &Program, expr: &Expr) {
        match expr {
            Expr::Load(access) if !leads_to_data(program, access.ty) => {}
            &Expr::Global(id) if !program.global(id).is_static => self.externals = true,
            &Expr::Global(id) if !program.global(id).read_only || holds_addresses(program, id) => {
                _ = self.statics.insert(id)
            }
            Expr::Unary(Unary::FromAddress, address) => self.anywhere |= !matches!(**address, Expr::Int(_)),
            _ => expr.for_each_operand(|operand| self.add(program, operand)),
        }
    }
}

/// By function, the positions of the `void *` parameters that it frees, itself or through its callees.
type FreedParameters = BTreeMap<FunctionId, BTreeSet<usize>>;

fn freed_parameters(program: &Program, functions: &IndexSet<FunctionId>) -> FreedParameters {
    let (mut found, mut has_grown) = (FreedParameters::new(), true);
    while std::mem::take(&mut has_grown) {
        for &id in functions.iter().rev() {
            let function = program.function(id);
            let is_untyped = |at: &usize| matches!(program.ty(function.register(RegId(*at as u32)).ty).kind, TypeKind::Pointer(ty) if program.ty(ty.target).kind == TypeKind::Void);
            for at in (0..function.parameters.len()).filter(is_untyped) {
                let parameter = Expr::Reg(RegId(at as u32));
                if function.statements().any(|statement| freed_by(&statement.op, &found).contains(&&parameter)) {
                    has_grown |= found.entry(id).or_default().insert(at);
                }
            }
        }
    }
    found
}

/// The pointers that the operation frees, itself or as a callee's parameters.
fn freed_by<'a>(op: &'a Op, parameters: &FreedParameters) -> Vec<&'a Expr> {
    let call = match op {
        Op::Free(pointer) => return vec![pointer],
        Op::Call(call) => call,
        _ => return Vec::new(),
    };
    let positions = call.callee.functions().iter().filter_map(|callee| parameters.get(callee)).flatten();
    positions.filter_map(|&at| Some(&call.arguments.get(at)?.value)).collect()
}

fn leads_to_data(program: &Program, ty: TypeId) -> bool {
    matches!(program.ty(ty).kind, TypeKind::Pointer(ty) if program.ty(ty.target).kind != TypeKind::Function)
}

fn holds_addresses(program: &Program, id: GlobalId) -> bool {
    program
        .global(id)
        .initialiser
        .iter()
        .flatten()
        .any(|initial| !matches!(initial.value, Expr::Int(_) | Expr::Float(..) | Expr::Null))
}
