//! Ghost functions. One that is recursive, or claims more than its value, gets a body that makes its calls, so that
//! it is verified like any other function before its definition is relied on.

use crate::checks::Check;
use crate::frontend::syntax::{Clause, ClauseKind};
use crate::ir::{Argument, Binary, Body, Call, Callee, Contract, Exit, Expr, FunctionId, Op, RegId, SnapshotId, Unary};
use crate::lower::context::{Fault, Lowerer, Outcome};
use crate::lower::fold;
use crate::lower::link::SymbolId;
use crate::lower::survey::names_in;
use crate::lower::types::{Integer, Signature};

impl<'a> Lowerer<'a> {
    pub fn needs_ghost_body(&mut self, id: SymbolId) -> bool {
        let symbol = &self.linker[id];
        if !symbol.ty.qualifiers.ghost || symbol.definition.is_some() {
            return false;
        }
        let name = symbol.name.clone();
        let clauses: Vec<Clause> = self.linker.contracts(id).into_iter().flat_map(|it| it.clauses).collect();
        let has = |kind| clauses.iter().any(|clause| clause.kind == kind);
        let mut items = clauses.iter().flat_map(|clause| clause.items);
        has(ClauseKind::Returns)
            && (has(ClauseKind::Decrease) || has(ClauseKind::Post) || items.any(|it| names_in(it).contains(&*name)))
    }

    pub fn ghost_body(&mut self, signature: &Signature, contract: &Contract) -> Outcome<Body> {
        let value = contract.post.iter().find_map(|claim| Some((claim.site, claim.condition.defining_term()?)));
        let value = value.map(|(site, value)| {
            self.code.loc = self.code.sites[site.index()].loc;
            let parameters = (0..signature.parameters.len() as u32).map(|index| Expr::Reg(RegId(index)));
            parameters.fold(value.clone(), |value, parameter| {
                fold::substitute(&value, &fold::at(SnapshotId::ENTRY, parameter.clone()), &parameter)
            })
        });
        let is_plain = |value: &Expr| !fold::mentions(value, |part| matches!(part, Expr::At(..) | Expr::Result));
        let Some(value) = value.filter(is_plain) else {
            let message = "a proof about this ghost function".to_owned();
            return Err(Box::new(Fault { invalid: false, loc: self.code.loc, message }));
        };
        self.make_calls(&value);
        let range = signature.result.integer().map(Integer::range);
        self.code.leave(Exit::Return(Some(range.map_or(value.clone(), |range| fold::wrap(range, value)))));
        self.finish_body()
    }

    /// Emits the calls that evaluating `expr` makes, each under the conditions that lead to it.
    fn make_calls(&mut self, expr: &Expr) {
        if !fold::mentions(expr, |part| matches!(part, Expr::Call(..))) {
            return;
        }
        match expr {
            Expr::Select(condition, a, b) => {
                self.make_calls(condition);
                self.make_calls_if((**condition).clone(), a);
                self.make_calls_if(fold::not((**condition).clone()), b);
            }
            Expr::Binary(op @ (Binary::And | Binary::Or), a, b) => {
                self.make_calls(a);
                self.make_calls_if(if *op == Binary::And { (**a).clone() } else { fold::not((**a).clone()) }, b);
            }
            Expr::Fold(each) => {
                [&each.low, &each.high].into_iter().for_each(|end| self.make_calls(end));
                let index = self.chosen(Integer::UNBOUNDED).expr;
                let body = fold::substitute(&each.body, &Expr::Bound(each.variable), &index);
                self.make_calls_if(fold::between(each.low.clone(), index, each.high.clone()), &body);
            }
            Expr::Unary(Unary::Defined, call) => call.for_each_operand(|argument| self.make_calls(argument)),
            _ => {
                expr.for_each_operand(|operand| self.make_calls(operand));
                if let Expr::Call(callee, arguments) = expr {
                    self.make_call(*callee, arguments);
                }
            }
        }
    }

    fn make_calls_if(&mut self, condition: Expr, expr: &Expr) {
        let (then, otherwise) = (self.code.new_block(), self.code.new_block());
        self.code.close(Exit::Branch { condition, then, otherwise }, then);
        self.make_calls(expr);
        self.code.flow_into(otherwise);
    }

    fn make_call(&mut self, callee: FunctionId, given: &[Expr]) {
        let symbol = self.linker.function_ids.iter().find(|entry| *entry.1 == callee).map(|entry| *entry.0);
        let Some(symbol) = symbol.filter(|&symbol| self.needs_ghost_body(symbol)) else { return };
        let Some(signature) = self.linker[symbol].ty.signature().cloned() else { return };
        let typed = given.iter().zip(&signature.parameters);
        let arguments = typed.map(|(value, it)| Argument { value: value.clone(), ty: self.type_id(&it.ty) }).collect();
        let (result, text) = (self.temporary(&signature.result), format!("{}(...)", self.linker[symbol].name));
        let site = self.site_at(Check::Precondition, self.code.loc, text);
        let call = Call { callee: Callee::Direct(callee), arguments, result: Some(result), site, termination: None };
        self.code.emit(Op::Call(Box::new(call)));
        let equal = if signature.result.is_pointer() { Binary::PointerEqual } else { Binary::Equal };
        self.code.emit(Op::Assume(fold::binary(equal, Expr::Reg(result), Expr::Call(callee, given.to_vec()))));
    }

    /// A statement that calls a ghost function with no result: a lemma. It proves the `pre`, and gains the `post`.
    pub(super) fn lemma_call(&mut self, expr: &'a crate::frontend::syntax::Expr) -> Outcome<bool> {
        let lang_c::ast::Expression::Call(call) = &expr.node else { return Ok(false) };
        let binding = crate::lower::call::callee_name(&call.node).and_then(|name| self.lookup(name));
        let is_lemma = matches!(binding, Some(crate::lower::context::Binding::Symbol(_, ty))
            if ty.qualifiers.ghost && ty.signature().is_some_and(|signature| signature.result.is_void()));
        if is_lemma {
            self.call_operand(expr, call)?;
        }
        Ok(is_lemma)
    }
}
