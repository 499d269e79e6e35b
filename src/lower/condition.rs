//! `&&`, `||`, `!`, `?:` and `assert`: expressions that choose what to evaluate.

use lang_c::ast::{BinaryOperator as C, ConditionalExpression, Expression, UnaryOperator};
use lang_c::span::Node;

use super::builder::{Evaluation, LARGEST_OPERAND};
use super::context::{Lowerer, Outcome, Source, Value};
use super::expression::{binary_parts, unary_parts};
use super::fold;
use super::types::Ty;
use crate::checks::Check;
use crate::frontend::syntax::{self, Marker};
use crate::ir::{Binary, BlockId, Exit, Expr, Op, SiteId, Unary};

/// A condition that has been evaluated.
enum Test {
    /// The current block goes on, and may branch on this.
    Pure(Expr),
    /// Control has reached one of two open blocks.
    Split { yes: BlockId, no: BlockId },
}

impl Test {
    fn negated_if(self, negate: bool) -> Test {
        match self {
            Test::Pure(condition) if negate => Test::Pure(fold::not(condition)),
            Test::Split { yes, no } if negate => Test::Split { yes: no, no: yes },
            same => same,
        }
    }
}

impl<'a> Lowerer<'a> {
    /// The open blocks in which the condition is true and false. Neither is the current one.
    pub fn branch(&mut self, condition: &'a syntax::Expr) -> Outcome<(BlockId, BlockId)> {
        let test = self.test(condition)?;
        self.at(condition.span);
        Ok(self.split(test))
    }

    /// The same, for the condition of a statement.
    pub fn controlling_branch(&mut self, condition: &'a syntax::Expr) -> Outcome<(BlockId, BlockId)> {
        let test = self.controlling_test(condition)?;
        self.at(condition.span);
        Ok(self.split(test))
    }

    fn controlling_test(&mut self, condition: &'a syntax::Expr) -> Outcome<Test> {
        let test = self.test(condition)?;
        if !self.is_outlining() || matches!(test, Test::Pure(Expr::Int(_))) {
            self.mark_condition(condition.span, &[]);
            return Ok(test);
        }
        let (yes, no) = self.split(test);
        self.mark_condition(condition.span, &[yes, no]);
        Ok(Test::Split { yes, no })
    }

    fn split(&mut self, test: Test) -> (BlockId, BlockId) {
        match test {
            Test::Split { yes, no } => (yes, no),
            Test::Pure(condition) => self.fork(condition),
        }
    }

    /// Ends the current block with a branch to two new ones.
    pub fn fork(&mut self, condition: Expr) -> (BlockId, BlockId) {
        let (yes, no) = (self.code.new_block(), self.code.new_block());
        self.branch_on(condition, yes, no);
        (yes, no)
    }

    fn branch_on(&mut self, condition: Expr, then: BlockId, otherwise: BlockId) {
        let exit = match condition {
            Expr::Int(value) => Exit::Goto(if value != 0 { then } else { otherwise }),
            Expr::Unary(Unary::Not, operand) => return self.branch_on(*operand, otherwise, then),
            Expr::Binary(op @ (Binary::And | Binary::Or), a, b) => {
                let second = self.code.new_block();
                let (yes, no) = if op == Binary::And { (second, otherwise) } else { (then, second) };
                self.branch_on(*a, yes, no);
                self.code.current = second;
                return self.branch_on(*b, then, otherwise);
            }
            Expr::Select(choice, a, b) => {
                let (yes, no) = self.fork(*choice);
                for (block, arm) in [(yes, a), (no, b)] {
                    self.code.current = block;
                    self.branch_on(*arm, then, otherwise);
                }
                return;
            }
            condition => {
                let assumed = self.is_outlining().then(|| Op::Assume(condition.clone()));
                assumed.iter().for_each(|op| self.code.trace(op));
                Exit::Branch { condition, then, otherwise }
            }
        };
        self.code.close(exit, self.code.current);
    }

    pub fn join(&mut self, from: BlockId, to: BlockId) {
        self.code.blocks[from.index()].exit = Exit::Goto(to);
    }

    fn test(&mut self, expr: &'a syntax::Expr) -> Outcome<Test> {
        if !self.code.in_ghost_code {
            if let Some(binary) =
                binary_parts(expr).filter(|it| matches!(it.operator.node, C::LogicalAnd | C::LogicalOr))
            {
                return self.test_both(&binary.lhs, &binary.rhs, binary.operator.node == C::LogicalOr);
            }
            if let Some((UnaryOperator::Negate, operand)) = unary_parts(expr) {
                return Ok(self.test(operand)?.negated_if(true));
            }
            if let Some(operand) = self.hinted_condition(expr) {
                return self.test(operand);
            }
            match &expr.node {
                Expression::Comma(list) => return self.all_but_last(list, expr.span).and_then(|last| self.test(last)),
                Expression::Conditional(choice) if !is_shorthand(&choice.node) => {
                    return self.test_choice(&choice.node);
                }
                _ => {}
            }
        }
        let value = self.value(expr)?;
        Ok(Test::Pure(self.condition(value, expr.span.into())?))
    }

    /// `a && b`; or `a || b`, as `!(!a && !b)`.
    fn test_both(&mut self, a: &'a syntax::Expr, b: &'a syntax::Expr, is_or: bool) -> Outcome<Test> {
        let first = match self.test(a)? {
            Test::Pure(Expr::Int(value)) if (value != 0) == is_or => {
                if self.aside(Evaluation::Skipped, |this| this.operand(b))?.1 {
                    self.record_breach(Check::OperandEffect, b.span, false);
                }
                return Ok(Test::Pure(fold::boolean(is_or)));
            }
            Test::Pure(Expr::Int(_)) => return self.quietly(Check::OperandEffect, b.span, |this| this.test(b)),
            first => first,
        };
        let (start, second_block) = (self.code.current, self.code.new_block());
        self.code.current = second_block;
        let second = self.quietly(Check::OperandEffect, b.span, |this| this.test(b))?;
        if let (Test::Pure(a), Test::Pure(b)) = (&first, &second)
            && self.code.is_untouched(second_block)
            && fold::size(a) + fold::size(b) <= LARGEST_OPERAND
        {
            self.code.current = start;
            return Ok(Test::Pure(if is_or {
                fold::or(a.clone(), b.clone())
            } else {
                fold::and(a.clone(), b.clone())
            }));
        }
        self.at(b.span);
        let (yes, no) = self.split(second.negated_if(is_or));
        self.code.current = start;
        self.at(a.span);
        let (go_on, settled) = self.split(first.negated_if(is_or));
        self.join(go_on, second_block);
        self.join(settled, no);
        Ok(Test::Split { yes, no }.negated_if(is_or))
    }

    fn test_choice(&mut self, choice: &'a ConditionalExpression) -> Outcome<Test> {
        let (then, otherwise) = match self.controlling_test(&choice.condition)? {
            Test::Pure(Expr::Int(value)) => {
                return self.test(if value != 0 { &choice.then_expression } else { &choice.else_expression });
            }
            test => self.split(test),
        };
        self.code.current = then;
        let (yes, no) = self.branch(&choice.then_expression)?;
        self.code.current = otherwise;
        let (other_yes, other_no) = self.branch(&choice.else_expression)?;
        self.join(other_yes, yes);
        self.join(other_no, no);
        Ok(Test::Split { yes, no })
    }

    pub fn logical_value(&mut self, expr: &'a syntax::Expr) -> Outcome<Value> {
        let (yes, no) = match self.test(expr)? {
            Test::Pure(condition) => return Ok(self.truth_value(condition)),
            split => self.split(split),
        };
        let arms = [(yes, true), (no, false)].map(|(block, value)| (block, self.truth_value(fold::boolean(value))));
        Ok(self.merge(arms))
    }

    /// Joins two open blocks, each with a value of the same type.
    pub fn merge(&mut self, arms: [(BlockId, Value); 2]) -> Value {
        let non_null = arms.iter().all(|(_, value)| value.ty.qualifiers.non_null);
        let ty = arms[0].1.ty.clone().qualified(|all| all.non_null = non_null);
        let (register, end) = ((!ty.is_void()).then(|| self.temporary(&ty)), self.code.new_block());
        for (block, value) in arms {
            self.code.current = block;
            if let Some(register) = register {
                self.code.emit(Op::Assign(register, value.expr));
            }
            self.code.flow_into(end);
        }
        Value::new(register.map_or(Expr::int(0), Expr::Reg), ty)
    }

    pub fn conditional(&mut self, node: &'a Node<ConditionalExpression>) -> Outcome<Value> {
        let (ConditionalExpression { condition, then_expression, else_expression }, source) =
            (&node.node, node.span.into());
        let mut tested = None;
        let test = if is_shorthand(&node.node) {
            let value = self.value(condition)?;
            let value = tested.insert(self.share(value)).clone();
            Test::Pure(self.condition(value, source)?)
        } else {
            self.controlling_test(condition)?
        };
        let then = |this: &mut Self| tested.clone().map_or_else(|| this.value(then_expression), Ok);
        let otherwise = |this: &mut Self| this.value(else_expression);
        if let Test::Pure(Expr::Int(value)) = test {
            let (a, b) = match value != 0 {
                true => (then(self)?, self.unevaluated(otherwise)?),
                false => (self.unevaluated(then)?, otherwise(self)?),
            };
            let ty = self.choice_type(&a, &b, source)?;
            return self.cast(if value != 0 { a } else { b }, &ty, source);
        }

        let (start, starts) = (self.code.current, [self.code.new_block(), self.code.new_block()]);
        self.code.current = starts[0];
        let (a, a_end) = (then(self)?, std::mem::replace(&mut self.code.current, starts[1]));
        let (b, b_end) = (otherwise(self)?, self.code.current);
        let ty = self.choice_type(&a, &b, source)?;
        let mut finish = |value, end, start| -> Outcome<_> {
            self.code.current = end;
            let value = self.cast(value, &ty, source)?;
            Ok((self.code.is_untouched(start), (self.code.current, value)))
        };
        let ((a_pure, a), (b_pure, b)) = (finish(a, a_end, starts[0])?, finish(b, b_end, starts[1])?);
        self.code.current = start;
        // A choice between pointers stays a branch, where each path knows what it points to.
        if let Test::Pure(condition) = &test
            && a_pure
            && b_pure
            && (ty.integer().is_some() || ty.real().is_some())
            && fold::size(&a.1.expr) + fold::size(&b.1.expr) <= LARGEST_OPERAND
        {
            return Ok(Value::new(fold::select(condition.clone(), a.1.expr, b.1.expr), a.1.ty));
        }
        self.at(condition.span);
        let (yes, no) = self.split(test);
        self.join(yes, starts[0]);
        self.join(no, starts[1]);
        Ok(self.merge([a, b]))
    }

    pub fn choice_type(&self, a: &Value, b: &Value, source: Source) -> Outcome<Ty> {
        if let Some(common) = self.common_type(&a.ty, &b.ty) {
            return Ok(common);
        }
        Ok(match (a.ty.pointee(), b.ty.pointee()) {
            _ if a.ty.is_void() || b.ty.is_void() => Ty::void(),
            (Some(_), Some(void)) if b.expr == Expr::Null && void.is_void() => a.ty.clone(),
            (Some(void), Some(_)) if a.expr == Expr::Null && void.is_void() => b.ty.clone(),
            (Some(first), Some(second)) => {
                let target = if second.is_void() { second } else { first }.clone().qualified(|all| {
                    all.constant = first.is_constant() || second.is_constant();
                    all.volatile |= first.qualifiers.volatile || second.qualifiers.volatile;
                });
                Ty { qualifiers: a.ty.qualifiers, ..target.pointer(self.target()) }
            }
            (Some(_), None) => a.ty.clone(),
            (None, Some(_)) => b.ty.clone(),
            _ if a.ty.is_compatible(&b.ty) || a.ty.is_opaque() => a.ty.clone(),
            _ if b.ty.is_opaque() => b.ty.clone(),
            _ => return self.invalid(source, format!("`?:` cannot choose between `{}` and `{}`", a.ty, b.ty)),
        })
    }

    /// `<assert.h>`'s `assert`.
    pub fn assertion(&mut self, whole: &syntax::Expr, condition: &'a syntax::Expr) -> Outcome<()> {
        let site = self.site_at(Check::Assertion, self.loc(whole.span), self.text(condition.span.into()));
        self.assert_part(site, condition)
    }

    fn assert_part(&mut self, site: SiteId, condition: &'a syntax::Expr) -> Outcome<()> {
        if let Some(both) = binary_parts(condition).filter(|both| both.operator.node == C::LogicalAnd) {
            self.assert_part(site, &both.lhs)?;
            return self.assert_part(site, &both.rhs);
        }
        let test = self.test(condition)?;
        self.code.loc = self.code.sites[site.index()].loc;
        match test {
            Test::Pure(condition) if fold::constant_truth(&condition) == Some(false) => self.fail(site),
            Test::Pure(condition) => self.code.emit(Op::Check(site, condition)),
            Test::Split { yes, no } => {
                self.code.current = no;
                self.fail(site);
                self.code.current = yes;
            }
        }
        Ok(())
    }

    /// The obligation that this point is never reached.
    pub fn fail(&mut self, site: SiteId) {
        self.code.emit(Op::Check(site, fold::boolean(false)));
        self.code.leave(Exit::Stop);
    }
}

/// `a ?: b`.
fn is_shorthand(choice: &ConditionalExpression) -> bool {
    matches!(Marker::of(&choice.then_expression), Some(Marker::OmittedOperand))
}
