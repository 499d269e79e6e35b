//! What a function owes its `out` parameters: a single target in full, and of an array what `post` reads.

use super::clauses::measures;
use crate::checks::Check;
use crate::ir::{Access, Binary, Bits, Contract, Exit, Expr, Fold, FoldOp, Op, RegId, SnapshotId, Statement};
use crate::lower::context::Lowerer;
use crate::lower::fold;
use crate::lower::place::{Memory, Reach};
use crate::lower::types::{Length, Ty};

impl Lowerer<'_> {
    /// Makes it part of a postcondition that an element which it reads through an `out` parameter is initialised.
    pub fn owe_element(&mut self, memory: &Memory, access: &Access) {
        let (setting, Expr::At(SnapshotId::ENTRY, root)) = (self.setting(), fold::root(&memory.base)) else { return };
        let is_array =
            |ty: &Ty| ty.qualifiers.array || memory.reach == Reach::Indexed && ty.pointee().is_some_and(Ty::is_scalar);
        let is_owed = self.code.outputs.iter().any(|(register, ty)| **root == Expr::Reg(*register) && is_array(ty));
        if is_owed && setting.is_post && setting.within.is_none() && memory.snapshot.is_none() {
            self.require(Expr::Initialised(Box::new(access.clone())));
        }
    }

    /// Once a body is complete: has each return check the single targets.
    pub fn check_outputs(&mut self, contract: &Contract) {
        let plain = |op, loc| Statement { op, loc, frame: None, volatile: false };
        for (register, ty) in self.code.outputs.clone() {
            if ty.qualifiers.array || !self.is_reported() || self.is_indexed(register, contract) {
                continue;
            }
            let (Some(target), given) = (ty.pointee(), self.temporary(&ty)) else { continue };
            let is_set = fold::or(fold::is_null(Expr::Reg(given)), self.all_set(Expr::Reg(given), target, None));
            for block in 0..self.code.blocks.len() {
                let loc = self.code.blocks[block].loc;
                if matches!(self.code.blocks[block].exit, Exit::Return(_)) {
                    let text = format!("*{}", self.code.registers[register.index()].name);
                    let site = self.site_at(Check::Uninit, loc, text);
                    self.code.sites[site.index()].written = true;
                    self.code.blocks[block].statements.push(plain(Op::Check(site, is_set.clone()), loc));
                }
            }
            let first = &mut self.code.blocks[0];
            first.statements.insert(0, plain(Op::Assign(given, Expr::Reg(register)), first.loc));
        }
    }

    /// A plain pointer that is indexed or stepped counts as an array.
    fn is_indexed(&self, register: RegId, contract: &Contract) -> bool {
        let code = self.code.blocks.iter().flat_map(|block| &block.statements).flat_map(|it| it.op.expressions());
        let claims = contract.pre.iter().chain(&contract.post).map(|claim| &claim.condition);
        let is_of_member = |expr| fold::mentions(expr, |part| matches!(part, Expr::Binary(Binary::Narrow, ..)));
        code.chain(claims).any(|expr| measures(expr, register) && !is_of_member(expr))
    }

    fn all_set(&mut self, pointer: Expr, ty: &Ty, bits: Option<Bits>) -> Expr {
        if let Some(record) = ty.record().cloned() {
            let fields = record.fields().iter().filter(|field| !field.ty.qualifiers.ghost);
            let place = |offset| fold::offset(pointer.clone(), Expr::int(offset));
            let each: Vec<Expr> = fields.map(|it| self.all_set(place(it.offset), &it.ty, it.bits)).collect();
            return each
                .into_iter()
                .reduce(if record.union { fold::or } else { fold::and })
                .unwrap_or(fold::boolean(true));
        }
        if let (Some(element), Some(Length::Fixed(length @ 1..))) = (ty.element(), ty.length()) {
            let variable = self.new_bound();
            let step = fold::mul(Expr::Bound(variable), Expr::int(element.size().unwrap_or(0)));
            let body = self.all_set(fold::offset(pointer, step), element, None);
            return fold::over(Fold {
                op: FoldOp::All,
                variable,
                low: Expr::int(0),
                high: Expr::int(length - 1),
                body,
            });
        }
        if !ty.is_scalar() {
            return fold::boolean(true);
        }
        Expr::Initialised(Box::new(Access { pointer, ty: self.type_id(ty), bits, member: None }))
    }
}
