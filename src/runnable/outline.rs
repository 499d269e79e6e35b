//! The constructs of a declaration that edits attach to, as ranges of tokens.

use crate::frontend::Unit;
use crate::frontend::syntax::loop_body;
use lang_c::ast::{
    BinaryOperator as Binary, DerivedDeclarator, Expression, ExternalDeclaration, InitDeclarator, SpecifierQualifier,
    Statement, TypeSpecifier, UnaryOperator as Unary,
};
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub type Tokens = Range<usize>;

#[derive(Clone)]
pub enum Shape {
    /// A name, a member, an element or a dereference.
    Place,
    /// An assignment, `++` or `--`.
    Update {
        target: Tokens,
    },
    Subtraction {
        operator: usize,
    },
    Call,
    Other,
}

pub struct LoopTokens {
    pub whole: Tokens,
    pub body: Tokens,
}

#[derive(Default)]
pub struct Outline {
    /// Of a function, with its braces.
    pub body: Option<Tokens>,
    pub returns: Vec<Tokens>,
    /// By their keywords.
    pub loops: FxHashMap<usize, LoopTokens>,
    /// eCv's, in order.
    pub assertions: Vec<Tokens>,
    pub expressions: FxHashMap<Tokens, Shape>,
    /// For each target of an update, the update.
    pub updates: FxHashMap<Tokens, Tokens>,
    /// The constants that are cast to pointers.
    pub addresses: Vec<Tokens>,
    /// Each declarator, without its initialiser.
    pub declarators: Vec<Tokens>,
}

impl Outline {
    /// Of the declaration that has these tokens.
    pub fn of(unit: &Unit, tokens: &Tokens) -> Outline {
        let mut walker = Walker { unit, outline: Outline::default() };
        let first = unit.items.partition_point(|item| unit.tokens(item.declaration.span).end <= tokens.start);
        for item in unit.items[first..].iter().take_while(|item| unit.tokens(item.declaration.span).start < tokens.end)
        {
            if let ExternalDeclaration::FunctionDefinition(definition) = &item.declaration.node {
                walker.outline.body = Some(unit.tokens(definition.node.statement.span));
            }
            walker.visit_external_declaration(&item.declaration.node, &item.declaration.span);
        }
        walker.outline
    }
}

struct Walker<'u> {
    unit: &'u Unit,
    outline: Outline,
}

impl Walker<'_> {
    fn shape(&self, expression: &Expression) -> Shape {
        use Binary::*;
        let update = |target: &Node<Expression>| Shape::Update {
            target: self.unit.tokens(bare_span(&target.node, target.span)),
        };
        match expression {
            Expression::Identifier(_) | Expression::Member(_) => Shape::Place,
            Expression::Call(_) => Shape::Call,
            Expression::UnaryOperator(unary) => match unary.node.operator.node {
                Unary::Indirection => Shape::Place,
                Unary::PostIncrement | Unary::PostDecrement | Unary::PreIncrement | Unary::PreDecrement => {
                    update(&unary.node.operand)
                }
                _ => Shape::Other,
            },
            Expression::BinaryOperator(binary) => match binary.node.operator.node {
                Index => Shape::Place,
                Minus => Shape::Subtraction { operator: self.unit.tokens(binary.node.operator.span).start },
                Assign | AssignMultiply | AssignDivide | AssignModulo | AssignPlus | AssignMinus | AssignShiftLeft
                | AssignShiftRight | AssignBitwiseAnd | AssignBitwiseXor | AssignBitwiseOr => update(&binary.node.lhs),
                _ => Shape::Other,
            },
            _ => Shape::Other,
        }
    }
}

/// Without the parentheses around it.
fn bare_span(expression: &Expression, span: Span) -> Span {
    match expression {
        Expression::Identifier(it) => it.span,
        Expression::Member(it) => it.span,
        Expression::Call(it) => it.span,
        Expression::UnaryOperator(it) => it.span,
        Expression::BinaryOperator(it) => it.span,
        _ => span,
    }
}

/// Whether it is made of integer constants, and is not plainly zero.
fn is_address(expression: &Expression) -> bool {
    match expression {
        Expression::Constant(constant) => {
            matches!(&constant.node, lang_c::ast::Constant::Integer(it) if it.number.bytes().any(|digit| digit != b'0'))
        }
        Expression::Cast(cast) => {
            cast.node.type_name.node.declarator.is_none() && is_address(&cast.node.expression.node)
        }
        Expression::BinaryOperator(binary) => {
            matches!(binary.node.operator.node, Binary::Plus | Binary::BitwiseOr) && is_address(&binary.node.lhs.node)
        }
        _ => false,
    }
}

impl<'ast> Visit<'ast> for Walker<'_> {
    fn visit_statement(&mut self, statement: &'ast Statement, span: &'ast Span) {
        let whole = self.unit.tokens(*span);
        let body = match statement {
            Statement::While(it) => Some(&it.node.statement),
            Statement::DoWhile(it) => Some(&it.node.statement),
            Statement::For(it) => Some(&it.node.statement),
            _ => None,
        };
        if let Some(body) = body {
            let body = self.unit.tokens(loop_body(body).1.span);
            self.outline.loops.insert(whole.start, LoopTokens { whole, body });
        } else if let Statement::Return(_) = statement {
            self.outline.returns.push(whole);
        }
        visit::visit_statement(self, statement, span);
    }

    fn visit_init_declarator(&mut self, declarator: &'ast InitDeclarator, span: &'ast Span) {
        self.outline.declarators.push(self.unit.tokens(declarator.declarator.span));
        visit::visit_init_declarator(self, declarator, span);
    }

    fn visit_expression(&mut self, expression: &'ast Expression, span: &'ast Span) {
        let (tokens, shape) = (self.unit.tokens(bare_span(expression, *span)), self.shape(expression));
        if let Shape::Update { target } = &shape {
            self.outline.updates.insert(target.clone(), tokens.clone());
        }
        if self.unit.token(tokens.start).text == "_ecv_assert" && matches!(shape, Shape::Call) {
            self.outline.assertions.push(tokens.clone());
        }
        if let Expression::Cast(cast) = expression
            && let name = &cast.node.type_name.node
            && let Some(declarator) = &name.declarator
            && let [Node { node: DerivedDeclarator::Pointer(_), .. }] = declarator.node.derived[..]
            && !name
                .specifiers
                .iter()
                .any(|it| matches!(&it.node, SpecifierQualifier::TypeSpecifier(Node { node: TypeSpecifier::Void, .. })))
            && is_address(&cast.node.expression.node)
        {
            self.outline.addresses.push(self.unit.tokens(cast.node.expression.span));
        }
        let enclosed = self.unit.tokens(*span);
        if !matches!(shape, Shape::Subtraction { .. }) {
            self.outline.expressions.entry(enclosed).or_insert(shape.clone());
        }
        self.outline.expressions.entry(tokens).or_insert(shape);
        visit::visit_expression(self, expression, span);
    }
}
