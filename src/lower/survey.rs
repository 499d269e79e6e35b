//! What must be known about a function's variables before any of its code is lowered.

use lang_c::ast::{
    CallExpression, Expression, Identifier, InitDeclarator, Label, SizeOfVal, Statement, TypeOf, UnaryOperator,
};
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins::overflow_operation;
use super::call::callee_name;
use super::declarator::declared_name;
use super::expression::unary_parts;
use super::types::Parameter;
use crate::frontend::syntax::{self, Marker};

/// Variables go by the offset of their declared name.
#[derive(Default)]
pub struct Survey {
    pub addressed: FxHashSet<usize>,
    /// A jump may skip their initialiser, or it mentions them.
    pub bypassed: FxHashSet<usize>,
    /// By the start of their block, those declared after a label in it, so that a jump back can outlive their scope.
    pub after_label: FxHashMap<usize, Vec<usize>>,
    /// The labels whose address is taken.
    pub label_values: Vec<String>,
}

/// An index into `declared`: the latest variable in scope.
type Visible = Option<usize>;

struct Declared<'a> {
    name: &'a str,
    position: usize,
    earlier: Visible,
    /// Like `earlier`, but past those that are already marked as bypassed.
    unmarked: Visible,
    /// The index of the first variable that is declared after its scope has closed.
    scope_end: usize,
    /// The variable of the same name that it hides.
    hidden: Option<usize>,
}

#[derive(Default)]
struct Surveyor<'a> {
    survey: Survey,
    declared: Vec<Declared<'a>>,
    visible: Visible,
    by_name: FxHashMap<&'a str, usize>,
    initialising: Vec<usize>,
    switches: Vec<Visible>,
    /// Where the open blocks start, and where the latest label is.
    blocks: Vec<usize>,
    latest_label: usize,
    labels: FxHashMap<&'a str, Visible>,
    /// With no label where the target is computed.
    gotos: Vec<(Option<&'a str>, Visible)>,
}

pub fn survey(parameters: &[Parameter], body: &Node<Statement>) -> Survey {
    let mut surveyor = Surveyor::default();
    parameters.iter().for_each(|parameter| surveyor.declare(&parameter.name, parameter.position));
    surveyor.visit_statement(&body.node, &body.span);
    let values = surveyor.survey.label_values.clone();
    for (label, from) in std::mem::take(&mut surveyor.gotos) {
        for label in label.map_or_else(|| values.iter().map(String::as_str).collect(), |label| vec![label]) {
            if let Some(&to) = surveyor.labels.get(label) {
                surveyor.jump(from, to);
            }
        }
    }
    surveyor.survey
}

#[derive(Default)]
struct Names<'a>(FxHashSet<&'a str>);

impl<'a> Visit<'a> for Names<'a> {
    fn visit_identifier(&mut self, identifier: &'a Identifier, _: &'a Span) {
        self.0.insert(&identifier.name);
    }
}

pub fn names_in_body(body: &Node<Statement>) -> FxHashSet<&str> {
    let mut names = Names::default();
    names.visit_statement(&body.node, &body.span);
    names.0
}

pub fn names_in(expr: &syntax::Expr) -> FxHashSet<&str> {
    let mut names = Names::default();
    names.visit_expression(&expr.node, &expr.span);
    names.0
}

/// The names that are used as operands, and the words in markers, among which are the names that binders declare.
#[derive(Default)]
struct Uses<'a>(FxHashSet<&'a str>, FxHashSet<&'a str>);

impl<'a> Visit<'a> for Uses<'a> {
    fn visit_expression(&mut self, expr: &'a Expression, span: &'a Span) {
        match expr {
            Expression::Identifier(name) => _ = self.0.insert(&name.node.name),
            Expression::StringLiteral(word) => self.1.extend(word.node.first().map(|it| it.trim_matches('"'))),
            _ => lang_c::visit::visit_expression(self, expr, span),
        }
    }
}

/// The names that a specification uses and does not bind, sorted.
pub fn operands_in(expr: &syntax::Expr) -> Vec<&str> {
    let mut uses = Uses::default();
    uses.visit_expression(&expr.node, &expr.span);
    let mut names: Vec<_> = uses.0.difference(&uses.1).copied().collect();
    names.sort_unstable();
    names
}

impl<'a> Surveyor<'a> {
    fn declare(&mut self, name: &'a str, position: usize) {
        let hidden = self.by_name.insert(name, position);
        self.declared.push(Declared {
            name,
            position,
            earlier: self.visible,
            unmarked: self.visible,
            scope_end: usize::MAX,
            hidden,
        });
        self.visible = Some(self.declared.len() - 1);
    }

    fn close_scope(&mut self, outer: Visible) {
        while let Some(index) = self.visible.filter(|_| self.visible != outer) {
            let Declared { name, earlier, hidden, .. } = self.declared[index];
            match hidden {
                Some(position) => self.by_name.insert(name, position),
                None => self.by_name.remove(name),
            };
            self.declared[index].scope_end = self.declared.len();
            self.visible = earlier;
        }
    }

    /// Marks the variables that are in scope at `to` and not at `from`.
    fn jump(&mut self, from: Visible, to: Visible) {
        let mut passed = Vec::new();
        let mut next = to;
        while let Some(index) = next.filter(|&index| !self.is_in_scope(index, from)) {
            self.survey.bypassed.insert(self.declared[index].position);
            passed.push(index);
            next = self.declared[index].unmarked;
        }
        passed.into_iter().for_each(|index| self.declared[index].unmarked = next);
    }

    fn is_in_scope(&self, index: usize, at: Visible) -> bool {
        at.is_some_and(|latest| (index..self.declared[index].scope_end).contains(&latest))
    }

    fn variable(&self, expr: &Expression) -> Option<usize> {
        let Expression::Identifier(name) = expr else { return None };
        self.by_name.get(name.node.name.as_str()).copied()
    }

    fn visit_expr(&mut self, expr: &'a syntax::Expr) {
        self.visit_expression(&expr.node, &expr.span);
    }
}

/// Whether a builtin takes `&x` in this place only to read or write `x`.
fn is_passed_directly(callee: &str, index: usize, count: usize) -> bool {
    match callee {
        "__atomic_load" | "__atomic_store" => index == 1,
        "__atomic_exchange" | "__atomic_compare_exchange" => index == 1 || index == 2,
        _ if callee.contains("_atomic_compare_exchange_") => index == 1,
        _ => index == 2 && count == 3 && callee.strip_prefix("__builtin_").and_then(overflow_operation).is_some(),
    }
}

impl<'a> Visit<'a> for Surveyor<'a> {
    fn visit_statement(&mut self, statement: &'a Statement, span: &'a Span) {
        let outer = self.visible;
        match statement {
            Statement::Goto(label) => self.gotos.push((Some(&label.node.name), outer)),
            Statement::Switch(_) => self.switches.push(outer),
            Statement::Compound(_) | Statement::For(_) => self.blocks.push(span.start),
            Statement::Expression(Some(expr)) if matches!(Marker::of(expr), Some(Marker::ComputedGoto(_))) => {
                self.gotos.push((None, outer));
            }
            _ => {}
        }
        visit::visit_statement(self, statement, span);
        match statement {
            Statement::Switch(_) => drop(self.switches.pop()),
            Statement::Compound(_) | Statement::For(_) => {
                self.blocks.pop();
                self.close_scope(outer);
            }
            _ => {}
        }
    }

    fn visit_label(&mut self, label: &'a Label, _: &'a Span) {
        match (label, self.switches.last()) {
            (Label::Identifier(name), _) => {
                self.latest_label = name.span.start;
                self.labels.insert(&name.node.name, self.visible);
            }
            (_, Some(&switch)) => self.jump(switch, self.visible),
            _ => {}
        }
    }

    fn visit_init_declarator(&mut self, declarator: &'a InitDeclarator, _: &'a Span) {
        self.visit_declarator(&declarator.declarator.node, &declarator.declarator.span);
        let Some(name) = declared_name(&declarator.declarator.node) else { return };
        self.declare(&name.node.name, name.span.start);
        if let Some(&block) = self.blocks.last().filter(|&&block| block < self.latest_label) {
            self.survey.after_label.entry(block).or_default().push(name.span.start);
        }
        if let Some(initialiser) = &declarator.initializer {
            self.initialising.push(name.span.start);
            self.visit_initializer(&initialiser.node, &initialiser.span);
            self.initialising.pop();
        }
    }

    fn visit_expression(&mut self, expr: &'a Expression, span: &'a Span) {
        match expr {
            Expression::Identifier(_) if !self.initialising.is_empty() => {
                let own = self.variable(expr).filter(|position| self.initialising.contains(position));
                self.survey.bypassed.extend(own);
            }
            Expression::UnaryOperator(unary) if unary.node.operator.node == UnaryOperator::Address => {
                let variable = self.variable(&unary.node.operand.node);
                self.survey.addressed.extend(variable);
            }
            _ => {}
        }
        visit::visit_expression(self, expr, span);
    }

    fn visit_call_expression(&mut self, call: &'a CallExpression, _: &'a Span) {
        let callee = callee_name(call).unwrap_or_default();
        if let ("_surec_label", [Node { node: Expression::StringLiteral(word), .. }]) = (callee, &call.arguments[..]) {
            let label = word.node.concat().replace('"', "");
            if !self.survey.label_values.contains(&label) {
                self.survey.label_values.push(label);
            }
        }
        self.visit_expr(&call.callee);
        for (index, argument) in call.arguments.iter().enumerate() {
            match unary_parts(argument) {
                Some((UnaryOperator::Address, operand)) if is_passed_directly(callee, index, call.arguments.len()) => {
                    self.visit_expr(operand);
                }
                _ => self.visit_expr(argument),
            }
        }
    }

    fn visit_sizeofval(&mut self, _: &'a SizeOfVal, _: &'a Span) {}

    fn visit_type_of(&mut self, _: &'a TypeOf, _: &'a Span) {}
}
