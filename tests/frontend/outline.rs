//! A short text for a tree, made with the decoders that lowering uses.

use lang_c::ast::*;
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};
use surec::frontend::syntax::{self, Clause, Domain, Expr, Marker, Spec};
use surec::frontend::{Parsed, Unit};

/// The declared names, attributes, clauses, labels and outermost expressions of the user's items, in order.
pub fn outline(parsed: &Parsed) -> String {
    let unit = &parsed.units[0];
    let mut outline = Outline { unit, words: Vec::new() };
    for item in unit.items.iter().filter(|item| !item.system) {
        outline.visit_external_declaration(&item.declaration.node, &item.declaration.span);
    }
    outline.words.join(" ")
}

struct Outline<'a> {
    unit: &'a Unit,
    words: Vec<String>,
}

impl Outline<'_> {
    fn list<'e>(&self, items: impl IntoIterator<Item = &'e Expr>) -> String {
        items.into_iter().map(|item| self.show(item)).collect::<Vec<_>>().join(", ")
    }

    fn form<'e>(&self, name: impl std::fmt::Display, operands: impl IntoIterator<Item = &'e Expr>) -> String {
        format!("{name}({})", self.list(operands))
    }

    fn ty(&self, ty: &Node<TypeName>) -> String {
        format!("<{}>", self.unit.text(ty.span))
    }

    fn clause(&self, clause: Clause) -> String {
        self.form(format!("{:?}", clause.kind), clause.items)
    }

    fn attribute(&self, attribute: &Attribute) -> String {
        match Clause::of(attribute) {
            Some(clause) => self.clause(clause),
            None if attribute.arguments.is_empty() => format!("@{}", attribute.name.node),
            None => self.form(format!("@{}", attribute.name.node), &attribute.arguments),
        }
    }

    fn show(&self, expr: &Expr) -> String {
        if let Some(spec) = Spec::of(expr) {
            return self.spec(spec);
        }
        if let Some(marker) = Marker::of(expr) {
            return self.marker(marker);
        }
        match &expr.node {
            Expression::Identifier(name) => name.node.name.clone(),
            Expression::Constant(constant) => match &constant.node {
                Constant::Integer(integer) => integer.number.to_string(),
                Constant::Float(float) => float.number.to_string(),
                Constant::Character(text) => text.clone(),
            },
            Expression::StringLiteral(parts) => parts.node.concat(),
            Expression::Member(member) => {
                format!("{}.{}", self.show(&member.node.expression), member.node.identifier.node.name)
            }
            Expression::Call(call) => self.form(self.show(&call.node.callee), &call.node.arguments),
            Expression::UnaryOperator(unary) => {
                self.form(format!("{:?}", unary.node.operator.node), [&*unary.node.operand])
            }
            Expression::BinaryOperator(binary) => {
                let BinaryOperatorExpression { operator, lhs, rhs } = &binary.node;
                self.form(format!("{:?}", operator.node), [&**lhs, rhs])
            }
            Expression::Conditional(choice) => {
                let ConditionalExpression { condition, then_expression, else_expression } = &choice.node;
                self.form("If", [&**condition, then_expression, else_expression])
            }
            Expression::Cast(cast) => self.form("Cast", [&*cast.node.expression]),
            Expression::SizeOfTy(size) => self.ty(&size.node.0),
            Expression::SizeOfVal(size) => self.form("SizeOf", [&*size.node.0]),
            _ => format!("`{}`", self.unit.text(expr.span)),
        }
    }

    fn spec(&self, spec: Spec) -> String {
        let name = format!("{spec:?}").split(|c: char| !c.is_alphabetic()).next().unwrap().to_owned();
        match spec {
            Spec::Result | Spec::Value | Spec::Volatile => name,
            Spec::Old(a) | Spec::Prev(a) | Spec::IsNullTerminated(a) | Spec::IsHeapBlock(a) | Spec::StringLength(a) => {
                self.form(name, [a])
            }
            Spec::Implies(a, b) | Spec::Range(a, b) | Spec::In(a, b) => self.form(name, [a, b]),
            Spec::Pow(a, b) | Spec::IDiv(a, b) | Spec::IMod(a, b) => self.form(name, [a, b]),
            Spec::Bind { binder, name, domain: Domain::Collection(c), body } => {
                self.form(format!("{binder:?} {name}"), [c, body])
            }
            Spec::Bind { binder, name, domain: Domain::Type(ty), body } => {
                self.form(format!("{binder:?} {} {name}", self.ty(ty)), [body])
            }
            Spec::Over(fold, collection) => self.form(format!("{fold:?}"), [collection]),
            Spec::Let { name, value, body } => self.form(format!("Let {name}"), [value, body]),
            Spec::MinOf(ty) | Spec::MaxOf(ty) | Spec::ZeroInit(ty) | Spec::Some(ty) | Spec::SequenceType(ty) => {
                name + &self.ty(ty)
            }
            Spec::Disjoint(items) => self.form(name, items),
            Spec::Holds { union, member } => self.form(format!("Holds {member}"), [union]),
            Spec::AllBytesAre { pointer: a, value: b, count } | Spec::EqualBytes { left: a, right: b, count } => {
                self.form(name, [a, b, count])
            }
        }
    }

    fn marker(&self, marker: Marker) -> String {
        match marker {
            Marker::CAssert(condition) => format!("CAssert `{}`", self.unit.text(condition.span)),
            Marker::Assert(items) => self.form("Assert", items),
            Marker::Assume(items) => self.form("Assume", items),
            Marker::NotNull(pointer) => self.form("NotNull", [pointer]),
            Marker::GhostArgument(argument) => self.form("Ghost", [argument]),
            Marker::ComputedGoto(target) => self.form("Goto", [target]),
            Marker::TypesCompatible(a, b) => format!("Compatible{}{}", self.ty(a), self.ty(b)),
            Marker::OmittedOperand | Marker::LabelAddress(_) | Marker::AsmGoto | Marker::Unsupported(_) => {
                format!("{marker:?}")
            }
        }
    }

    fn own_attributes(&mut self, attributes: &[&Attribute]) {
        let words: Vec<_> = attributes.iter().map(|attribute| self.attribute(attribute)).collect();
        self.words.push(format!("[{}]", words.join(" ")));
    }
}

impl<'a> Visit<'a> for Outline<'a> {
    fn visit_expression(&mut self, expression: &'a Expression, span: &'a Span) {
        self.words.push(self.show(&Node::new(expression.clone(), *span)));
    }

    fn visit_identifier(&mut self, identifier: &'a Identifier, _: &'a Span) {
        self.words.push(identifier.name.clone());
    }

    fn visit_attribute(&mut self, attribute: &'a Attribute, _: &'a Span) {
        self.words.push(self.attribute(attribute));
    }

    fn visit_struct_type(&mut self, record: &'a StructType, _: &'a Span) {
        let Some((attributes, members)) = syntax::record_parts(record) else { return };
        self.own_attributes(&attributes);
        members.iter().for_each(|member| self.visit_struct_declaration(&member.node, &member.span));
    }

    fn visit_enum_type(&mut self, enumeration: &'a EnumType, _: &'a Span) {
        let (attributes, enumerators) = syntax::enum_parts(enumeration);
        self.own_attributes(&attributes);
        enumerators.iter().for_each(|enumerator| self.visit_enumerator(&enumerator.node, &enumerator.span));
    }

    fn visit_statement(&mut self, statement: &'a Statement, span: &'a Span) {
        let node = Node::new(statement.clone(), *span);
        let (clauses, _) = syntax::loop_body(&node);
        let mut words: Vec<_> = clauses.into_iter().map(|clause| self.clause(clause)).collect();
        words.extend(syntax::ghost_statement(&node).map(|_| "ghost:".into()));
        match statement {
            Statement::If(wrapper) if !words.is_empty() => {
                self.words.extend(words);
                let inner = wrapper.node.else_statement.as_ref().unwrap();
                self.visit_statement(&inner.node, &inner.span);
            }
            _ => visit::visit_statement(self, statement, span),
        }
    }
}
