//! Ghost functions. One that is recursive, or claims more than its value, gets a body that makes its calls, so that
//! it is verified like any other function before its definition is relied on.

use lang_c::ast::{Expression, Statement};
use lang_c::span::{Node, Span};

use super::Setting;
use crate::checks::Check;
use crate::frontend::syntax::{self, Clause, ClauseKind};
use crate::ir::{
    Argument, Binary, Body, Call, Callee, Contract, Exit, Expr, FunctionId, Op, Parameter, Provenance, RegId,
    SnapshotId, Unary,
};
use crate::lower::builder::Evaluation;
use crate::lower::call::callee_name;
use crate::lower::context::{Binding, Fault, Lowerer, Outcome};
use crate::lower::fold;
use crate::lower::link::SymbolId;
use crate::lower::survey::names_in;
use crate::lower::types::{Integer, Signature, Ty};

impl<'a> Lowerer<'a> {
    /// An ordinary compiler would not know the name.
    pub fn forbid_ghost_in_code(&self, ty: Option<&Ty>, name: &str, span: Span) -> Outcome<()> {
        if ty.is_some_and(|ty| ty.qualifiers.ghost)
            && self.code.evaluation == Evaluation::Run
            && !self.in_spec()
            && !self.code.in_ghost_code
        {
            return self
                .invalid(span, format!("`{name}` is a ghost, which only specifications and ghost code may use"));
        }
        Ok(())
    }

    /// Real code must run alike with ghost code and without it.
    pub fn forbid_jump_in_ghost_code(&self, statement: &Node<Statement>) -> Outcome<()> {
        let leaves = match statement.node {
            Statement::Return(_) => !self.code.is_ghost,
            Statement::Goto(_) | Statement::Asm(_) => true,
            _ => false,
        };
        if leaves && self.code.in_ghost_code {
            self.invalid(statement.span, "ghost code cannot have this statement")
        } else {
            Ok(())
        }
    }

    /// Such a loop may have no exit, and then nothing asks that it ends.
    pub fn has_no_test(&mut self, condition: Option<&'a syntax::Expr>) -> Outcome<bool> {
        let Some(condition) = condition else { return Ok(true) };
        let (_, holds) = self.specified(Setting::PLAIN, |this| this.spec_condition(condition))?;
        Ok(fold::constant_truth(&holds) == Some(true))
    }

    /// Reports each call in a specification whose function plainly has a side effect, and lists those taken on trust.
    pub fn review_calls_in_specifications(&mut self) {
        for (id, loc) in std::mem::take(&mut self.specified_calls) {
            let function = &self.functions[id.index()];
            let is_outside = |pointer: &Expr| match fold::root(pointer) {
                Expr::Reg(register) => function
                    .parameters
                    .get(register.index())
                    .is_some_and(|it| matches!(it, Parameter::Plain | Parameter::Out)),
                root => matches!(root, Expr::Global(_)),
            };
            let mut statements = function.body.iter().flat_map(|body| &body.blocks).flat_map(|it| &it.statements);
            let writes = statements.any(|statement| match &statement.op {
                Op::Store(access, _) => is_outside(&access.pointer),
                Op::Copy { to, .. } => is_outside(to),
                _ => false,
            });
            if function.provenance != Provenance::User {
                continue;
            }
            if writes {
                let message = format!("`{}` changes memory, so a specification cannot call it", function.name);
                self.report(&Fault { invalid: true, loc, message });
            } else if function.body.is_none() && function.abbreviated().is_none() && !function.contract.post.is_empty()
            {
                self.assumptions.push(format!("{} has no body, and is taken to meet its contract", function.name));
            }
        }
    }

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

    pub(super) fn symbol_of(&self, function: FunctionId) -> Option<SymbolId> {
        self.linker.function_ids.iter().find(|entry| *entry.1 == function).map(|entry| *entry.0)
    }

    fn make_call(&mut self, callee: FunctionId, given: &[Expr]) {
        let Some(symbol) = self.symbol_of(callee).filter(|&symbol| self.needs_ghost_body(symbol)) else { return };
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
    pub(super) fn lemma_call(&mut self, expr: &'a syntax::Expr) -> Outcome<bool> {
        let Expression::Call(call) = &expr.node else { return Ok(false) };
        let binding = callee_name(&call.node).and_then(|name| self.lookup(name));
        let is_lemma = matches!(binding, Some(Binding::Symbol(_, ty))
            if ty.qualifiers.ghost && ty.signature().is_some_and(|signature| signature.result.is_void()));
        if is_lemma {
            self.call_operand(expr, call)?;
        }
        Ok(is_lemma)
    }
}
