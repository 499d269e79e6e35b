//! Walks expressions, giving each a place or a value.

use lang_c::ast::{
    BinaryOperator as C, BinaryOperatorExpression, CastExpression, Expression, GenericAssociation, GenericSelection,
    MemberExpression, MemberOperator, OffsetMember, OffsetOfExpression, UnaryOperator, UnaryOperatorExpression,
};
use lang_c::span::{Node, Span};

use super::arithmetic::Modular;
use super::builder::Evaluation;
use super::context::{Binding, Lowerer, Outcome, Source, Value};
use super::fold;
use super::global::PLACEHOLDER;
use super::link::SymbolId;
use super::place::{Memory, Place, Reach};
use super::types::{Integer, Ty};
use crate::frontend::syntax;
use crate::ir::{Expr, FunctionId, GlobalId, Int};

/// An expression before its value is read.
pub enum Operand {
    Place(Place),
    Value(Value),
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Operand {
        Operand::Place(memory.into())
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl Operand {
    pub fn ty(&self) -> &Ty {
        match self {
            Operand::Place(place) => place.ty(),
            Operand::Value(value) => &value.ty,
        }
    }
}

pub fn binary_parts(expr: &syntax::Expr) -> Option<&BinaryOperatorExpression> {
    if let Expression::BinaryOperator(binary) = &expr.node { Some(&binary.node) } else { None }
}

pub fn unary_parts(expr: &syntax::Expr) -> Option<(&UnaryOperator, &syntax::Expr)> {
    let Expression::UnaryOperator(unary) = &expr.node else { return None };
    Some((&unary.node.operator.node, &unary.node.operand))
}

impl<'a> Lowerer<'a> {
    pub fn operand(&mut self, expr: &'a syntax::Expr) -> Outcome<Operand> {
        if self.in_spec()
            && let Some(operand) = self.spec_operand(expr)?
        {
            return Ok(operand);
        }
        let span = expr.span;
        let size = |this: &Self, ty: &Ty| Ok(Value::new(this.size_of(&ty.as_compiled(), span)?, this.size_t()).into());
        match &expr.node {
            Expression::Identifier(name) => self.named(&name.node.name, name.span),
            Expression::Constant(constant) => self.constant(constant).map(Operand::from),
            Expression::StringLiteral(literal) => Ok(self.string(literal).into()),
            Expression::GenericSelection(generic) => self.generic(generic).and_then(|chosen| self.operand(chosen)),
            Expression::Member(member) => self.member(member),
            Expression::Call(call) => self.call_operand(expr, call),
            Expression::CompoundLiteral(literal) => self.compound_literal(literal).map(Operand::from),
            Expression::SizeOfTy(name) => self.type_name(&name.node.0).and_then(|ty| size(self, &ty)),
            Expression::SizeOfVal(operand) => self.type_of(&operand.node.0).and_then(|ty| size(self, &ty)),
            Expression::AlignOf(name) => {
                Ok(Value::new(Expr::int(self.type_name(&name.node.0)?.as_compiled().align()), self.size_t()).into())
            }
            Expression::UnaryOperator(unary) => self.unary(unary),
            Expression::Cast(cast) => self.cast_expression(cast, Modular::No).map(Operand::from),
            Expression::BinaryOperator(binary) => self.binary(expr, binary, Modular::No),
            Expression::Conditional(conditional) => self.conditional(conditional).map(Operand::from),
            Expression::Comma(list) => {
                self.all_but_last(list, span).and_then(|last| self.value(last)).map(Operand::from)
            }
            Expression::OffsetOf(offset) => self.offset_of(offset).map(Operand::from),
            Expression::VaArg(argument) => self.variadic_argument(argument).map(Operand::from),
            Expression::Statement(block) => self.statement_expression(block).map(Operand::from),
        }
    }

    pub fn read_operand(&mut self, operand: Operand) -> Outcome<Value> {
        match operand {
            Operand::Place(place) => self.load(place),
            Operand::Value(value) => Ok(value),
        }
    }

    pub fn value(&mut self, expr: &'a syntax::Expr) -> Outcome<Value> {
        if self.code.in_ghost_code && !self.in_spec() {
            return self.ghost_value(expr);
        }
        let operand = self.operand(expr)?;
        self.read_operand(operand)
    }

    pub fn integer_value(&mut self, expr: &'a syntax::Expr) -> Outcome<Value> {
        let value = self.value(expr)?;
        self.require_integer(value, expr.span)
    }

    fn require_integer(&self, value: Value, span: Span) -> Outcome<Value> {
        match value.ty.integer() {
            Some(_) => Ok(value),
            None => self.invalid(span, format!("an integer is needed here, not `{}`", value.ty)),
        }
    }

    pub fn place(&mut self, expr: &'a syntax::Expr) -> Outcome<Place> {
        match self.operand(expr)? {
            Operand::Place(place) => Ok(place),
            Operand::Value(_) => self.invalid(expr.span, "this is not an lvalue"),
        }
    }

    pub fn type_of(&mut self, expr: &'a syntax::Expr) -> Outcome<Ty> {
        self.unevaluated(|this| Ok(this.operand(expr)?.ty().clone()))
    }

    /// Evaluates an expression for its effects and checks.
    pub fn discard(&mut self, expr: &'a syntax::Expr) -> Outcome<()> {
        match &expr.node {
            Expression::Comma(list) => list.iter().try_for_each(|item| self.discard(item)),
            Expression::Cast(cast) if self.unevaluated(|this| this.type_name(&cast.node.type_name))?.is_void() => {
                // `(void)x` only silences a warning.
                match &cast.node.expression.node {
                    Expression::Identifier(_) if !self.type_of(&cast.node.expression)?.is_shared() => Ok(()),
                    _ => self.discard(&cast.node.expression),
                }
            }
            _ if self.modification(expr, false)?.is_some() => Ok(()),
            _ => self.value(expr).map(drop),
        }
    }

    /// Evaluates the front of a comma list.
    pub fn all_but_last(&mut self, list: &'a [syntax::Expr], span: Span) -> Outcome<&'a syntax::Expr> {
        let Some((last, front)) = list.split_last() else { return self.invalid(span, "an expression is needed here") };
        front.iter().try_for_each(|item| self.discard(item))?;
        Ok(last)
    }

    /// The value, if it is known without running anything.
    pub fn try_constant(&mut self, expr: &'a syntax::Expr) -> Outcome<Option<Expr>> {
        let (value, has_effects) = self.aside(Evaluation::Constant, |this| this.value(expr))?;
        Ok(Some(value.expr).filter(|expr| !has_effects && fold::is_constant(expr)))
    }

    pub fn try_integer_constant(&mut self, expr: &'a syntax::Expr) -> Outcome<Option<Int>> {
        Ok(self.try_constant(expr)?.as_ref().and_then(fold::constant))
    }

    pub fn integer_constant(&mut self, expr: &'a syntax::Expr) -> Outcome<Int> {
        let value = self.try_integer_constant(expr)?;
        value.map_or_else(|| self.invalid(expr.span, "an integer constant is needed here"), Ok)
    }

    pub fn count(&mut self, expr: &'a syntax::Expr) -> Outcome<u64> {
        u64::try_from(self.integer_constant(expr)?).or_else(|_| self.invalid(expr.span, "this must not be negative"))
    }

    pub fn named(&mut self, name: &str, span: Span) -> Outcome<Operand> {
        let binding = self.lookup(name).cloned();
        let declared = match &binding {
            Some(Binding::Register(variable)) => Some(&variable.ty),
            Some(Binding::Object(memory)) => Some(&memory.ty),
            Some(Binding::Symbol(_, ty)) => Some(ty),
            _ => None,
        };
        self.forbid_ghost_in_code(declared, name, span)?;
        let operand = match binding {
            Some(Binding::Value(value)) => value.into(),
            Some(Binding::Sequence(_)) => {
                return self.unmodelled(span, "a sequence that is assigned or used as a value");
            }
            Some(Binding::Register(variable)) => Operand::Place(Place::Register(variable, span)),
            Some(Binding::Object(mut memory)) => {
                memory.source = span.into();
                Operand::Place(Place::Memory(memory))
            }
            Some(Binding::Symbol(symbol, ty)) => {
                self.compare_declarations(symbol, span)?;
                return Ok(self.symbol(symbol, ty, span).into());
            }
            Some(Binding::Typedef(_)) => return self.invalid(span, format!("`{name}` is a type")),
            None if name == "__func__" => self.function_name(span).into(),
            None => return self.undeclared(name, span),
        };
        Ok(self.as_specifications_see(operand))
    }

    pub fn undeclared<T>(&self, name: &str, span: Span) -> Outcome<T> {
        if name == "result" && self.in_spec() {
            return self.invalid(span, "`result` has a meaning only in a postcondition");
        }
        let visible = self.visible_scopes().flat_map(|scope| scope.names.keys()).map(String::as_str);
        let hint = crate::text::nearest(name, visible.chain(self.in_spec().then_some("result")));
        let hint = hint.map(|other| format!("; did you mean `{other}`?"));
        self.invalid(span, format!("`{name}` is not declared{}", hint.unwrap_or_default()))
    }

    /// An invariant that one declaration relies on is not kept by code that sees another.
    fn compare_declarations(&mut self, symbol: SymbolId, span: Span) -> Outcome<()> {
        if !self.has_annotated_types || !self.keeps_names() || !self.linker.declarations_differ(symbol) {
            return Ok(());
        }
        let what = format!("`{}`, whose declarations differ in their invariants", self.linker[symbol].name);
        if self.in_spec() {
            return self.unmodelled(span, what);
        }
        if self.code.evaluation == Evaluation::Run {
            self.note_unsupported(self.loc(span), what);
        }
        Ok(())
    }

    /// What a use of the symbol refers to.
    pub fn resolve(&mut self, symbol: SymbolId) -> SymbolId {
        let resolved = self.linker.resolve(symbol);
        if resolved != symbol && self.linker.is_ambiguous(symbol) {
            let Some(unit) = self.parsed.units.get(self.linker[resolved].position.unit) else { return resolved };
            let file = self.parsed.files.path(unit.file).file_name().unwrap_or_default().display();
            let name = &self.linker[symbol].name;
            self.assumptions.push(format!("{name} has several definitions; files without one use that of {file}"));
        }
        resolved
    }

    fn symbol(&mut self, symbol: SymbolId, ty: Ty, span: Span) -> Memory {
        let placeholder = PLACEHOLDER - 1 - symbol.0 as u32;
        let mut memory = Memory::named(Expr::Global(GlobalId(placeholder)), ty, span);
        if !self.keeps_names() {
            if memory.ty.signature().is_some() {
                memory.base = Expr::Function(FunctionId(placeholder));
            }
            return memory;
        }
        let resolved = self.resolve(symbol);
        let is_undefined = self.linker[symbol].weak && self.linker[resolved].definition.is_none();
        let may_be_missing = is_undefined && self.code.evaluation == Evaluation::Run;
        if memory.ty.signature().is_some() {
            memory.base = Expr::Function(self.function_id(resolved));
            if may_be_missing
                && !self.in_spec()
                && let Ok(present) = self.any_value(&Integer::BOOL.into(), span.into(), None)
            {
                (memory.base, memory.may_be_null) = (fold::select(present.expr, memory.base, Expr::Null), true);
            }
            return memory;
        }
        if may_be_missing {
            self.assumptions.push(format!("the weak variable {} is defined somewhere", self.linker[symbol].name));
        }
        let id = self.global_id(resolved);
        let global = &self.globals[id.index()];
        // Another unit may define it as something smaller than this one declares.
        if global.size.zip(memory.ty.size()).is_some_and(|(defined, declared)| defined < declared) {
            memory.reach = Reach::Single;
        }
        (memory.base, memory.extent) = (Expr::Global(id), global.size);
        memory.read_only(global.read_only)
    }

    fn generic(&mut self, generic: &'a Node<GenericSelection>) -> Outcome<&'a syntax::Expr> {
        let ty = self.unevaluated(|this| this.value(&generic.node.expression))?.ty;
        let mut default = None;
        for association in &generic.node.associations {
            match &association.node {
                GenericAssociation::Default(expr) => default = Some(&**expr),
                GenericAssociation::Type(typed) => {
                    let listed = self.type_name(&typed.node.type_name)?;
                    if listed.is_compatible(&ty) && !listed.qualifiers.constant && !listed.is_shared() {
                        return Ok(&typed.node.expression);
                    }
                }
            }
        }
        default.map_or_else(|| self.invalid(generic.span, format!("`_Generic` lists nothing for `{ty}`")), Ok)
    }

    fn member(&mut self, member: &'a Node<MemberExpression>) -> Outcome<Operand> {
        let MemberExpression { operator, expression, identifier } = &member.node;
        let source = Source { whole: member.span, operator: operator.span };
        let record = match (&operator.node, self.operand(expression)?) {
            (MemberOperator::Indirect, pointer) => {
                let pointer = self.read_operand(pointer)?;
                self.pointee(pointer, source)?
            }
            (MemberOperator::Direct, operand) => self.in_memory(operand, source)?,
        };
        Ok(self.select_member(record, &identifier.node.name, source)?.into())
    }

    /// The bytes of a struct, whether it is an lvalue or not.
    pub fn in_memory(&self, operand: Operand, source: Source) -> Outcome<Memory> {
        match operand {
            Operand::Place(Place::Memory(memory)) => Ok(*memory),
            Operand::Value(Value { expr, ty }) if ty.record().is_some() => {
                let snapshot = ty.qualifiers.as_of;
                let mut memory = Memory::automatic(expr, ty.qualified(|all| all.as_of = None), source);
                memory.snapshot = snapshot;
                Ok(memory)
            }
            other => self.invalid(source, format!("`{}` is not a struct or union", other.ty())),
        }
    }

    fn unary(&mut self, unary: &'a Node<UnaryOperatorExpression>) -> Outcome<Operand> {
        let UnaryOperatorExpression { operator, operand } = &unary.node;
        let source = Source { whole: unary.span, operator: operator.span };
        Ok(match &operator.node {
            UnaryOperator::Address => self.address_of(operand)?.into(),
            UnaryOperator::Indirection => self.dereference(operand, source)?.into(),
            UnaryOperator::Negate => {
                let value = self.value(operand)?;
                let value = self.limit_size(value);
                Value::new(fold::not(self.condition(value, source)?), self.int()).into()
            }
            op @ (UnaryOperator::Plus | UnaryOperator::Minus | UnaryOperator::Complement) => {
                let value = self.value(operand)?;
                self.sign_operator(op, value, source)?.into()
            }
            op => self.step(op, operand, source, true, None)?.into(),
        })
    }

    fn address_of(&mut self, operand: &'a syntax::Expr) -> Outcome<Value> {
        match self.place(operand)? {
            Place::Memory(memory) if memory.bits.is_some() => self.invalid(operand.span, "a bit-field has no address"),
            Place::Memory(memory) => Ok(self.address(*memory)),
            Place::Register(variable, _) if self.code.evaluation != Evaluation::Run => {
                Ok(Value::new(Expr::Result, self.address_type(variable.ty)))
            }
            Place::Register(..) => self.unmodelled(operand.span, "the address of a variable that is named indirectly"),
        }
    }

    /// `*pointer`.
    pub fn dereference(&mut self, pointer: &'a syntax::Expr, source: Source) -> Outcome<Memory> {
        if let Some(sum) = binary_parts(pointer).filter(|sum| sum.operator.node == C::Plus) {
            return self.index(&sum.lhs, &sum.rhs, source);
        }
        let Some((op @ (UnaryOperator::PostIncrement | UnaryOperator::PostDecrement), cursor)) = unary_parts(pointer)
        else {
            let pointer = self.value(pointer)?;
            return self.pointee(pointer, source);
        };
        // In `*p++` a null pointer is the fault of the access, not of the step.
        let pointer = self.step(op, cursor, pointer.span.into(), true, Some(source))?;
        let mut memory = self.pointee(pointer, source)?;
        (memory.may_be_null, memory.reach) = (false, Reach::Indexed);
        Ok(memory)
    }

    fn index(&mut self, base: &'a syntax::Expr, index: &'a syntax::Expr, source: Source) -> Outcome<Memory> {
        let first = self.operand(base)?;
        if first.ty().integer().is_some() {
            let (index_value, mark) = (self.read_operand(first)?, self.code.mark());
            let second = self.operand(index)?;
            let (array, element) = self.indexable(second, source)?;
            let index_value = self.pin(mark, index_value);
            return self.element(array, element, index_value, source);
        }
        let ((mut array, element), mark) = (self.indexable(first, source)?, self.code.mark());
        let index = self.integer_value(index)?;
        array.base = self.pin(mark, Value::new(array.base, element.clone().pointer(self.target()))).expr;
        self.element(array, element, index, source)
    }

    /// Element 0 of an array or pointer, and its type.
    pub fn indexable(&mut self, operand: Operand, source: Source) -> Outcome<(Memory, Ty)> {
        if let Some(element) = operand.ty().element().cloned() {
            let array = self.in_memory(operand, source)?;
            return Ok((self.narrowed(array)?, element));
        }
        if operand.ty().is_opaque() {
            return self.unmodelled(source, format!("an element of `{}`", operand.ty()));
        }
        let pointer = self.read_operand(operand)?;
        let memory = self.pointee(pointer, source)?;
        let element = memory.ty.clone();
        Ok((memory, element))
    }

    fn cast_expression(&mut self, cast: &'a Node<CastExpression>, outer: Modular) -> Outcome<Value> {
        let ty = self.type_name(&cast.node.type_name)?;
        if ty.is_void() {
            self.discard(&cast.node.expression)?;
            return Ok(Value::void());
        }
        if let Some(rows) = self.all_rows(&cast.node.expression, &ty, &[])? {
            let bytes = self.cast(rows, &ty, cast.span.into())?;
            return self.constrain(bytes, &ty, cast.span.into());
        }
        let signed = ty.integer().filter(|integer| integer.signed);
        let keeps_width = ty.integer().is_some_and(|integer| outer == Modular::Signed(integer.range().bits));
        let modular = signed
            .map_or(if keeps_width { outer } else { Modular::No }, |integer| Modular::Signed(integer.range().bits));
        let value = self.modular_value(&cast.node.expression, modular)?;
        let value = self.limit_size(value);
        let value = self.cast(value, &ty, cast.span.into())?;
        self.constrain(value, &ty, cast.span.into())
    }

    /// The value of an operand whose sums and differences may be meant to wrap.
    pub fn modular_value(&mut self, expr: &'a syntax::Expr, modular: Modular) -> Outcome<Value> {
        let is_code = !self.in_spec() && !self.code.in_ghost_code;
        match &expr.node {
            Expression::BinaryOperator(binary)
                if is_code && matches!(binary.node.operator.node, C::Plus | C::Minus) =>
            {
                let operand = self.binary(expr, binary, modular)?;
                self.read_operand(operand)
            }
            // `(int)(unsigned)(a - b)` says the same as `(int)(a - b)`.
            Expression::Cast(cast) if is_code && modular != Modular::No => self.cast_expression(cast, modular),
            _ => self.value(expr),
        }
    }

    fn binary(
        &mut self,
        expr: &'a syntax::Expr,
        binary: &'a Node<BinaryOperatorExpression>,
        modular: Modular,
    ) -> Outcome<Operand> {
        let BinaryOperatorExpression { operator, lhs, rhs } = &binary.node;
        let source = Source { whole: binary.span, operator: operator.span };
        if let Some(value) = self.modification(expr, true)? {
            return Ok(value.into());
        }
        let (left, right) = match operator.node {
            C::Index => return Ok(self.index(lhs, rhs, source)?.into()),
            C::LogicalAnd | C::LogicalOr => return Ok(self.logical_value(expr)?.into()),
            C::Plus | C::Minus => (modular, modular),
            C::BitwiseAnd => (Modular::Masked, Modular::Masked),
            C::Modulo if binary_parts(lhs).is_some() && self.is_power_of_two(rhs)? => (Modular::Masked, Modular::No),
            _ => (Modular::No, Modular::No),
        };
        let (a, mark) = (self.modular_value(lhs, left)?, self.code.mark());
        let b = self.modular_value(rhs, right)?;
        let (a, count) = (self.pin(mark, a), b.clone());
        let value = self.operate(&operator.node, a, b, source, modular)?;
        self.probe_shift(&operator.node, lhs, &count, source)?;
        Ok(value.into())
    }

    fn is_power_of_two(&mut self, expr: &'a syntax::Expr) -> Outcome<bool> {
        let runs = self.code.evaluation == Evaluation::Run && !self.in_spec();
        Ok(runs && self.try_integer_constant(expr)?.is_some_and(|value| value > 0 && value.count_ones() == 1))
    }

    fn offset_of(&mut self, offset: &'a Node<OffsetOfExpression>) -> Outcome<Value> {
        let (ty, source) = (self.type_name(&offset.node.type_name)?, Source::from(offset.span));
        if ty.record().is_some_and(|record| record.fields().iter().any(|field| field.ty.has_hidden_part())) {
            return self.unmodelled(source, "an offset in a struct whose members have ghost parts");
        }
        let designator = &offset.node.designator.node;
        let mut memory =
            self.select_member(Memory::named(Expr::Null, ty, source), &designator.base.node.name, source)?;
        for step in &designator.members {
            memory = match (&step.node, memory.ty.element().cloned()) {
                (OffsetMember::Member(name), _) => self.select_member(memory, &name.node.name, source)?,
                (OffsetMember::IndirectMember(name), Some(element)) => {
                    memory.ty = element;
                    self.select_member(memory, &name.node.name, source)?
                }
                (OffsetMember::Index(index), Some(element)) => {
                    let index = self.integer_value(index)?;
                    self.element(memory, element, index, source)?
                }
                _ => return self.invalid(step.span, format!("`{}` is not an array", memory.ty)),
            };
        }
        Ok(Value::new(fold::wrap(self.size_t().range(), memory.offset), self.size_t()))
    }
}
