//! Statements.

use lang_c::ast::{BlockItem, ForInitializer, ForStatement, IfStatement, Label, Statement};
use lang_c::span::{Node, Span};

use super::builder::Evaluation;
use super::context::{Lowerer, Outcome, Value};
use super::jump::Resident;
use super::outline::ForLoop;
use super::place::Memory;
use crate::frontend::syntax;
use crate::ir::structure::KeywordLoop;
use crate::ir::{Exit, Expr, Op};

/// The parts of a `while`, `for` or `do`.
struct Iteration<'a> {
    /// From its keyword on.
    span: Span,
    keyword: &'static str,
    condition: Option<&'a syntax::Expr>,
    step: Option<&'a syntax::Expr>,
    body: &'a Node<Statement>,
}

impl<'a> Lowerer<'a> {
    pub fn statement(&mut self, statement: &'a Node<Statement>) -> Outcome<()> {
        let span = statement.span;
        self.mark_statement(statement);
        self.forbid_jump_in_ghost_code(statement)?;
        let iteration = |keyword, condition, body| Iteration { span, keyword, condition, step: None, body };
        match &statement.node {
            Statement::Labeled(_) => self.labels(statement).and_then(|inner| self.statement(inner)),
            Statement::Compound(items) => self.in_block(span, |this| this.block_items(items)),
            Statement::Expression(expr) => expr.as_ref().map_or(Ok(()), |expr| self.discard(expr)),
            Statement::If(test) => match syntax::ghost_statement(statement) {
                Some(inner) => self.in_ghost_code(|this| this.statement(inner)),
                None => self.in_block(span, |this| this.if_statement(&test.node)),
            },
            Statement::Switch(switch) => self.in_block(span, |this| this.switch(switch)),
            Statement::While(it) => {
                self.iterate(iteration("while", Some(&*it.node.expression), &it.node.statement)).map(drop)
            }
            Statement::DoWhile(it) => {
                self.iterate(iteration("do", Some(&*it.node.expression), &it.node.statement)).map(drop)
            }
            Statement::For(it) => self.in_block(span, |this| this.for_statement(&it.node, span)),
            Statement::Goto(label) => {
                self.goto(&label.node.name, span);
                Ok(())
            }
            Statement::Continue | Statement::Break => {
                let jumps = &self.code.jumps;
                match if statement.node == Statement::Break { jumps.breaks.last() } else { jumps.continues.last() } {
                    Some(&to) => self.jump(to, span),
                    None if !self.keeps_names() => Ok(()),
                    None => self.invalid(span, "this is outside any loop"),
                }
            }
            Statement::Return(value) => self.return_statement(value.as_deref(), span),
            Statement::Asm(assembly) => self.assembly(assembly),
        }
    }

    /// An arm or a loop's body is a block even without braces, which ends its compound literals.
    fn substatement(&mut self, statement: &'a Node<Statement>) -> Outcome<()> {
        match statement.node {
            Statement::Compound(_) | Statement::For(_) => self.statement(statement),
            _ => self.in_block(statement.span, |this| this.statement(statement)),
        }
    }

    pub fn block_items(&mut self, items: &'a [Node<BlockItem>]) -> Outcome<()> {
        items.iter().try_for_each(|item| match &item.node {
            BlockItem::Declaration(declaration) => self.local_declaration(&declaration.node),
            BlockItem::StaticAssert(assertion) => self.static_assert(assertion),
            BlockItem::Statement(statement) => self.statement(statement),
        })
    }

    pub fn in_ghost_code<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = std::mem::replace(&mut self.code.in_ghost_code, true);
        // Ghost code cannot leave a real loop.
        let jumps = &mut self.code.jumps;
        let loops = (!outer).then(|| (std::mem::take(&mut jumps.breaks), std::mem::take(&mut jumps.continues)));
        let outcome = work(self);
        if let Some(loops) = loops {
            (self.code.jumps.breaks, self.code.jumps.continues) = loops;
        }
        self.code.in_ghost_code = outer;
        outcome
    }

    /// Starts one block for all the labels on a statement, and gives the statement itself.
    fn labels(&mut self, mut statement: &'a Node<Statement>) -> Outcome<&'a Node<Statement>> {
        self.at(statement.span);
        let (here, mut entry) = (self.destination(), None);
        self.code.flow_into(here.block);
        while let Statement::Labeled(labeled) = &statement.node {
            let label = &labeled.node.label;
            match &label.node {
                Label::Identifier(name) => self.define_label(&name.node.name, here, name.span)?,
                case => {
                    let block = entry.map_or_else(|| self.case_entry(here, label.span), Ok)?;
                    self.define_case(case, *entry.insert(block))?;
                }
            }
            statement = &labeled.node.statement;
        }
        Ok(statement)
    }

    fn if_statement(&mut self, test: &'a IfStatement) -> Outcome<()> {
        let (yes, no) = self.controlling_branch(&test.condition)?;
        let end = self.code.new_block();
        for (block, arm) in [(yes, Some(&test.then_statement)), (no, test.else_statement.as_ref())] {
            self.code.current = block;
            arm.map_or(Ok(()), |arm| self.substatement(arm))?;
            self.code.flow_into(end);
        }
        Ok(())
    }

    fn for_statement(&mut self, it: &'a ForStatement, span: Span) -> Outcome<()> {
        let ((), start) = self.traced(|this| match &it.initializer.node {
            ForInitializer::Empty => Ok(()),
            ForInitializer::Expression(expr) => this.discard(expr),
            ForInitializer::Declaration(declaration) => this.local_declaration(&declaration.node),
            ForInitializer::StaticAssert(assertion) => this.static_assert(assertion),
        })?;
        let (keyword, condition, step) = ("for", it.condition.as_deref(), it.step.as_deref());
        let parts = self.iterate(Iteration { span, keyword, condition, step, body: &it.statement })?;
        let keyword = Span::span(span.start, span.start + keyword.len());
        self.record(keyword, ForLoop { start, ..parts }, |outline| &mut outline.for_loops);
        Ok(())
    }

    /// Gives the code of its parts.
    fn iterate(&mut self, iteration: Iteration<'a>) -> Outcome<ForLoop> {
        let Iteration { span, keyword, condition, step, body } = iteration;
        let (written, body) = syntax::loop_body(body);
        self.at(Span::span(span.start, span.start + keyword.len()));
        let (loc, frames, end) = (self.code.loc, self.code.frames.len(), self.destination());
        let mut clauses = self.loop_clauses(&written)?;
        if self.code.in_ghost_code && clauses.variant.is_none() && self.has_no_test(condition)? {
            return self.invalid(span, "a ghost loop must end, so it needs a condition or a `decrease`");
        }
        if !written.is_empty() {
            self.code.jumps.admit(Resident::AnnotatedLoop);
        }
        self.code.loc = loc;
        let (claims, roaming): (Vec<_>, _) =
            (clauses.expressions().cloned().collect(), self.code.upkeep.roaming_writes);
        self.rely_on_types_in(&claims);
        let head = self.code.new_block();
        self.code.flow_into(head);
        let test = |this: &mut Self| -> Outcome<()> {
            if let Some(condition) = condition {
                // `while (1)` and `do ... while (0)` are idioms, not conditions.
                let constant = if this.is_outlining() { this.try_integer_constant(condition)? } else { None };
                let is_idiom = constant.is_some_and(|value| value != 0 || keyword == "do");
                let (yes, no) = if is_idiom { this.branch(condition) } else { this.controlling_branch(condition) }?;
                this.join(no, end.block);
                this.code.current = yes;
            }
            Ok(())
        };
        let mut parts = ForLoop::default();
        if keyword != "do" {
            parts.condition = condition.and(Some(self.traced(test)?.1));
        }
        clauses.body = Some(self.code.current);
        self.code.keyword_loops.insert(head, KeywordLoop { loc, clauses });

        let next = self.destination();
        self.code.jumps.breaks.push(end);
        self.code.jumps.continues.push(next);
        parts.body = self.traced(|this| this.substatement(body))?.1;
        self.code.jumps.breaks.pop();
        self.code.jumps.continues.pop();
        self.code.flow_into(next.block);
        parts.step = step.map(|step| self.traced(|this| this.discard(step))).transpose()?.map(|traced| traced.1);
        if keyword == "do" {
            test(self)?;
        }
        if self.code.upkeep.roaming_writes > roaming {
            self.close_structs(loc);
        }
        self.rely_on_types_in(&claims);
        self.code.close(Exit::Goto(head), end.block);
        self.code.frames.truncate(frames);
        let inner = std::mem::replace(&mut self.code.jumps.depth, end.depth);
        self.cross(inner, end.depth, span).map(|()| parts)
    }

    fn return_statement(&mut self, expr: Option<&'a syntax::Expr>, span: Span) -> Outcome<()> {
        let (ty, cleans_up) = (self.code.result.clone(), self.code.jumps.has_cleanups);
        let mut result = None;
        match expr {
            Some(expr) if ty.is_void() => self.discard(expr)?,
            Some(expr) => {
                let value = self.value(expr)?;
                let value = self.convert(value, &ty, expr.span.into())?;
                self.at(span);
                match self.code.result_pointer {
                    Some(pointer) => {
                        let size = self.size_of(&ty, span)?;
                        self.code.emit(Op::Copy { to: Expr::Reg(pointer), from: value.expr, size });
                    }
                    None => result = Some(if cleans_up { self.latch(value) } else { value }.expr),
                }
            }
            None => result = self.missing_result(self.loc(span)),
        }
        if cleans_up {
            self.cross(self.code.jumps.depth, None, span)?;
        }
        self.at(span);
        self.probe_return();
        self.code.leave(Exit::Return(result));
        Ok(())
    }

    /// `({ ...; value; })`.
    pub fn statement_expression(&mut self, block: &'a Node<Statement>) -> Outcome<Value> {
        if self.code.evaluation == Evaluation::Constant {
            return Ok(Value::new(Expr::Result, self.unevaluated(|this| this.statement_expression(block))?.ty));
        }
        let parts = if let Statement::Compound(items) = &block.node { items.split_last() } else { None };
        let Some((Node { node: BlockItem::Statement(last), .. }, front)) = parts else {
            return self.statement(block).map(|()| Value::void());
        };
        let outer = self.code.jumps.depth;
        let (value, copy) = self.in_block(block.span, |this| {
            this.block_items(front)?;
            let last = if matches!(last.node, Statement::Labeled(_)) { this.labels(last)? } else { last };
            let Statement::Expression(Some(expr)) = &last.node else {
                return this.statement(last).map(|()| (Value::void(), None));
            };
            let value = this.value(expr)?;
            if value.ty.is_void() || this.code.jumps.depth == outer {
                return Ok((value, None));
            }
            if value.ty.is_scalar() {
                return Ok((this.latch(value), None));
            }
            // The struct must outlive the block.
            let (local, size) = (this.new_local("", &value.ty), this.size_of(&value.ty, expr.span)?);
            let copy = Memory::automatic(Expr::Local(local), value.ty, expr.span);
            this.code.emit(Op::Begin { local, size: size.clone() });
            this.code.emit(Op::Copy { to: copy.pointer(), from: value.expr, size: size.clone() });
            Ok((Value::new(copy.base, copy.ty), Some(Resident::Local { local, size })))
        })?;
        copy.into_iter().for_each(|copy| self.code.jumps.admit(copy));
        Ok(value)
    }
}
