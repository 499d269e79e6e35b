//! What the IR loses of a function's syntax, for the rules about how code is written.
//!
//! [`super::outline`] records it, and plants marks in the code by which a run shows where it went.

use std::ops::Range;

use lang_c::ast::Statement as Syntax;
use lang_c::span::{Node, Span};

use super::builder::Evaluation;
use super::context::{Binding, Lowerer, Outcome, Source};
use super::types::Ty;
use crate::checks::Check;
use crate::ir::{BlockId, Expr, Int, LocalId, Op, RegId, Statement};
use crate::source::Loc;

/// Numbered within its function.
pub type Mark = u32;
/// Indices into [`Outline::trace`].
pub type Stretch = Range<usize>;

#[derive(Debug, Default)]
pub struct Outline {
    pub is_noreturn: bool,
    /// All the code in the order of the source, dead code too. A branch shows as an [`Op::Assume`].
    pub trace: Vec<Statement>,
    pub variables: Vec<Variable>,
    pub statements: Vec<Placed<Mark>>,
    /// Each with a mark for every way that it can go. A constant has none.
    pub conditions: Vec<Placed<Range<Mark>>>,
    pub returns: Vec<Mark>,
    /// The expressions that a check wants free of side effects.
    pub quiet: Vec<Placed<(Check, Stretch)>>,
    pub for_loops: Vec<Placed<ForLoop>>,
    /// What breaks a check on sight, or with `false` may do so.
    pub breaches: Vec<Placed<(Check, bool)>>,
    mark_count: Mark,
}

#[derive(Debug)]
pub struct Placed<T> {
    pub loc: Loc,
    pub text: String,
    pub what: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// For a struct parameter, this stands for the struct.
    Register(RegId),
    Local(LocalId),
}

#[derive(Debug)]
pub struct Variable {
    pub slot: Slot,
    /// Empty for an object with no name.
    pub name: String,
    pub loc: Loc,
    /// How many scopes enclose it.
    pub depth: usize,
    /// Where in the trace it is declared.
    pub position: usize,
    pub is_parameter: bool,
}

#[derive(Debug, Default)]
pub struct ForLoop {
    pub start: Stretch,
    pub condition: Option<Stretch>,
    pub body: Stretch,
    pub step: Option<Stretch>,
}

impl Outline {
    pub(super) fn new(is_noreturn: bool) -> Outline {
        Outline { is_noreturn, ..Outline::default() }
    }
}

/// A mark is an assumption of a number that no C value reaches.
const FIRST_MARK: Int = Int::from_words(1 << 64, 0);

pub fn mark_of(op: &Op) -> Option<Mark> {
    let Op::Assume(Expr::Int(number)) = op else { return None };
    Mark::try_from(number.checked_sub(FIRST_MARK)?).ok()
}

impl<'a> Lowerer<'a> {
    pub fn is_outlining(&self) -> bool {
        let code = &self.code;
        code.outline.is_some() && code.evaluation == Evaluation::Run && !code.in_ghost_code && !self.in_spec()
    }

    fn outline(&mut self) -> Option<&mut Outline> {
        if self.is_outlining() { self.code.outline.as_mut() } else { None }
    }

    pub fn record<T>(
        &mut self,
        source: impl Into<Source>,
        what: T,
        list: impl Fn(&mut Outline) -> &mut Vec<Placed<T>>,
    ) {
        let source = source.into();
        let placed = self.is_outlining().then(|| Placed { loc: self.loc(source), text: self.text(source), what });
        self.outline().zip(placed).into_iter().for_each(|(outline, placed)| list(outline).push(placed));
    }

    pub fn record_breach(&mut self, check: Check, source: impl Into<Source>, is_certain: bool) {
        self.record(source, (check, is_certain), |outline| &mut outline.breaches);
    }

    pub fn record_variable(&mut self, slot: Slot, name: &str, span: Span) {
        if self.is_outlining() {
            let (loc, depth, position) = (self.loc(span), self.scopes.len(), self.trace_length());
            let variable = Variable { slot, name: name.to_owned(), loc, depth, position, is_parameter: false };
            self.outline().into_iter().zip([variable]).for_each(|(outline, it)| outline.variables.push(it));
        }
    }

    /// The variables so far are the parameters, and the code that received them is not the user's.
    pub fn end_parameters(&mut self) {
        if let Some(outline) = self.outline() {
            outline.trace.clear();
            outline.variables.iter_mut().for_each(|variable| (variable.is_parameter, variable.position) = (true, 0));
        }
    }

    fn trace_length(&self) -> usize {
        self.code.outline.as_ref().map_or(0, |outline| outline.trace.len())
    }

    /// Also gives the code that `work` made.
    pub fn traced<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(T, Stretch)> {
        let start = self.trace_length();
        Ok((work(self)?, start..self.trace_length()))
    }

    /// Lowers an expression that `check` wants free of side effects.
    pub fn quietly<T>(&mut self, check: Check, span: Span, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (result, stretch) = self.traced(work)?;
        if !stretch.is_empty() {
            self.record(span, (check, stretch), |outline| &mut outline.quiet);
        }
        Ok(result)
    }

    fn plant(&mut self, block: BlockId) -> Option<Mark> {
        let (loc, outline) = (self.code.loc, self.outline()?);
        let mark = outline.mark_count;
        outline.mark_count += 1;
        let op = Op::Assume(Expr::Int(FIRST_MARK + Int::from(mark)));
        self.code.blocks[block.index()].statements.push(Statement { op, loc, frame: None, volatile: false });
        Some(mark)
    }

    pub fn mark_code(&mut self, span: Span) {
        if let Some(mark) = self.plant(self.code.current) {
            self.record(span, mark, |outline| &mut outline.statements);
        }
    }

    /// A statement that holds others is known by its head, so that an edit inside does not rename it.
    pub fn mark_statement(&mut self, statement: &Node<Syntax>) {
        let start = statement.span.start;
        let span = match &statement.node {
            Syntax::Labeled(_) | Syntax::Compound(_) | Syntax::DoWhile(_) | Syntax::Expression(None) => return,
            Syntax::If(it) if crate::frontend::syntax::ghost_statement(statement).is_none() => it.node.condition.span,
            Syntax::If(_) => return,
            Syntax::While(it) => it.node.expression.span,
            Syntax::Switch(it) => it.node.expression.span,
            Syntax::For(_) => Span::span(start, start + "for".len()),
            _ => statement.span,
        };
        self.mark_code(span);
    }

    /// `ways` are the open blocks to which the condition leads.
    pub fn mark_condition(&mut self, span: Span, ways: &[BlockId]) {
        let Some(first) = self.outline().map(|outline| outline.mark_count) else { return };
        ways.iter().for_each(|&block| _ = self.plant(block));
        self.record(span, first..first + ways.len() as Mark, |outline| &mut outline.conditions);
    }

    pub fn mark_return(&mut self) {
        let mark = self.plant(self.code.current);
        self.outline().into_iter().for_each(|outline| outline.returns.extend(mark));
    }

    /// Whether it is a pointer to `<stdio.h>`'s `FILE`, where that matters.
    pub fn is_outlined_stream(&self, ty: &Ty) -> bool {
        self.is_outlining()
            && ty.pointee().and_then(Ty::record).is_some_and(|record| {
                matches!(self.lookup("FILE"), Some(Binding::Typedef(file))
                    if file.record().is_some_and(|file| std::rc::Rc::ptr_eq(file, record)))
            })
    }
}
