//! The forms of expression that only specifications have.

use lang_c::ast::{BinaryOperator as C, TypeName};
use lang_c::span::Node;

use super::Setting;
use super::invariants::VALUE;
use super::sequence::Sequence;
use crate::frontend::Rank;
use crate::frontend::syntax::{self, Binder, Fold as Over, Spec};
use crate::ir::{Access, Binary, BoundId, Callee, Expr, Fold, FoldOp, Int, SnapshotId, Unary};
use crate::lower::arithmetic::Modular;
use crate::lower::call::Sourced;
use crate::lower::context::{Binding, Lowerer, Outcome, Source, Value};
use crate::lower::convert::zero;
use crate::lower::expression::Operand;
use crate::lower::fold;
use crate::lower::place::{Memory, Place};
use crate::lower::survey::names_in;
use crate::lower::types::{Integer, Signature, Ty};

pub fn number(expr: Expr) -> Value {
    Value::new(expr, Integer::UNBOUNDED)
}

fn ends_in_zero_byte(pointer: &Expr) -> Expr {
    let [length, room] = [Unary::StringLength, Unary::BytesAfter].map(|op| Expr::unary(op, pointer.clone()));
    fold::and(fold::not(fold::is_null(pointer.clone())), fold::less(length, room))
}

const CURRENT_VALUE_IN_EARLIER_STATE: &str = "a value of the current state inside `old` or `prev`";

/// A larger power is not spelt out as a product.
const LARGEST_EXPONENT: u32 = 64;

impl<'a> Lowerer<'a> {
    pub(super) fn with_name<T>(
        &mut self,
        name: &str,
        value: Value,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.with_binding(name, Binding::Value(value), work)
    }

    pub(super) fn with_binding<T>(
        &mut self,
        name: &str,
        binding: Binding,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.scoped(|this| {
            this.bind(name, binding);
            work(this)
        })
    }

    pub(super) fn form(&mut self, form: Spec<'a>, expr: &'a syntax::Expr) -> Outcome<Operand> {
        let source = Source::from(expr.span);
        let condition = match form {
            Spec::Result => return self.result(source),
            Spec::Old(operand) | Spec::Prev(operand) => return self.earlier_operand(form, operand),
            Spec::Let { name, value, body } => {
                let binding = self.meaning(value)?;
                return self.with_binding(name, binding, |this| this.value(body)).map(Operand::from);
            }
            Spec::Implies(a, b) => return self.short_circuit(a, b, true, fold::implies).map(Operand::from),
            Spec::MinOf(ty) => return self.limit_of(ty, true).map(Operand::from),
            Spec::MaxOf(ty) => return self.limit_of(ty, false).map(Operand::from),
            Spec::ZeroInit(name) => return self.zero_value(name).map(Operand::from),
            Spec::IDiv(a, b) | Spec::IMod(a, b) => return self.floor_division(form, a, b).map(Operand::from),
            Spec::Pow(base, exponent) => return self.power(base, exponent).map(Operand::from),
            Spec::Over(op, collection) => return self.fold_over(op, collection, source).map(Operand::from),
            Spec::In(element, collection) => {
                let (element, sequence) = (self.value(element)?, self.sequence(collection)?);
                self.contains(&sequence, element, source)?
            }
            Spec::Bind { binder: binder @ (Binder::Forall | Binder::Exists), name, domain, body } => {
                let sequence = self.domain(domain)?;
                let (defined, body) = self
                    .with_name(name, sequence.element.clone(), |this| this.guarded(|this| this.spec_condition(body)))?;
                self.require(sequence.fold(FoldOp::All, defined));
                sequence.fold(if binder == Binder::Forall { FoldOp::All } else { FoldOp::Any }, body)
            }
            Spec::Disjoint(items) => self.disjoint(items)?,
            Spec::IsNullTerminated(text) => self.is_null_terminated(text)?,
            Spec::IsHeapBlock(pointer) => {
                let (value, any) = (self.value(pointer)?, self.void_pointer());
                Expr::unary(Unary::Freeable, self.cast(value, &any, source)?.expr)
            }
            Spec::StringLength(text) => {
                let (value, any) = (self.value(text)?, self.void_pointer());
                let text = self.cast(value, &any, source)?.expr;
                self.require(ends_in_zero_byte(&text));
                return Ok(Value::new(Expr::unary(Unary::StringLength, text), self.size_t()).into());
            }
            Spec::AllBytesAre { pointer, value, count } => {
                let (count, value) = (self.integer_value(count)?.expr, self.integer_value(value)?);
                let bytes = self.bytes(pointer, count)?;
                bytes.fold(
                    FoldOp::All,
                    fold::equal(bytes.element.expr.clone(), self.cast(value, &bytes.element.ty, source)?.expr),
                )
            }
            Spec::EqualBytes { left, right, count } => {
                let count = self.integer_value(count)?.expr;
                let (left, right) = (self.bytes(left, count.clone())?, self.bytes(right, count)?);
                self.sequences_equal(&left, &right, source)?
            }
            Spec::Bind { binder: binder @ (Binder::That | Binder::Any), name, domain, body } => {
                return self.chosen_element(binder, (name, domain, body), source).map(Operand::from);
            }
            Spec::Holds { union, member } => self.holds_member(union, member, source)?,
            Spec::Value if self.lookup(VALUE).is_some() => return self.named(VALUE, expr.span),
            Spec::Range(low, _) if matches!(Spec::of(low), Some(Spec::Over(..))) => {
                return self.invalid(source, "`over` binds more tightly than `..`; put the range in parentheses");
            }
            Spec::Range(..) | Spec::Bind { .. } => return self.unmodelled(source, "a collection used as a value"),
            Spec::Value | Spec::Some(_) | Spec::Volatile | Spec::SequenceType(_) => {
                return self.invalid(source, format!("`{}` has no meaning here", self.text(source)));
            }
        };
        Ok(self.truth_value(condition).into())
    }

    pub(super) fn result(&mut self, source: Source) -> Outcome<Operand> {
        let ty = self.code.result.unqualified();
        match self.code.result_pointer {
            _ if !self.setting().is_post => self.invalid(source, "`result` has a meaning only in a postcondition"),
            _ if ty.is_void() => self.invalid(source, "this function has no result"),
            Some(pointer) => Ok(Memory::automatic(fold::at(SnapshotId::ENTRY, Expr::Reg(pointer)), ty, source).into()),
            None => Ok(Value::new(Expr::Result, ty).into()),
        }
    }

    /// Runs `work` in the state that `old` or `prev` names.
    pub(super) fn earlier<T>(
        &mut self,
        form: Spec,
        operand: &syntax::Expr,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(SnapshotId, T)> {
        let setting = self.setting();
        if setting.is_pre {
            return self
                .invalid(operand.span, "`old` has no meaning in a precondition, which speaks of the state on entry");
        }
        let Some(snapshot) = (if matches!(form, Spec::Old(_)) { Some(setting.old) } else { setting.previous }) else {
            return self.invalid(operand.span, "`prev` has a meaning only in `relate`");
        };
        let is_current = |binding: &Binding| match binding {
            Binding::Value(value) => !fold::is_timeless(&value.expr) || value.ty.is_current_struct(),
            Binding::Sequence(sequence) => !sequence.is_timeless(),
            _ => false,
        };
        let current = |name: &&str| self.lookup(name).is_some_and(is_current);
        if setting.within != Some(snapshot) && names_in(operand).iter().any(current) {
            return self.unmodelled(operand.span, CURRENT_VALUE_IN_EARLIER_STATE);
        }
        let (defined, result) = self.specified(Setting { within: Some(snapshot), ..setting }, work)?;
        self.require(fold::at(snapshot, defined));
        Ok((snapshot, result))
    }

    fn earlier_operand(&mut self, form: Spec, operand: &'a syntax::Expr) -> Outcome<Operand> {
        let (snapshot, operand) = self.earlier(form, operand, |this| match this.operand(operand)? {
            Operand::Place(Place::Memory(memory)) if !memory.ty.is_scalar() => Ok(Operand::from(*memory)),
            other => this.read_operand(other).map(Operand::from),
        })?;
        Ok(match operand {
            Operand::Place(Place::Memory(mut memory)) => {
                (memory.base, memory.offset) = (fold::at(snapshot, memory.base), fold::at(snapshot, memory.offset));
                memory.snapshot.get_or_insert(snapshot);
                Operand::from(*memory)
            }
            Operand::Value(Value { expr, ty }) => Value::new(fold::at(snapshot, expr), ty.read_at(snapshot)).into(),
            register => register,
        })
    }

    /// Reads memory as it was, at an address that is worked out now.
    pub fn read_earlier(&mut self, snapshot: SnapshotId, memory: &Memory, access: Access, ty: Ty) -> Outcome<Value> {
        let load = |pointer| fold::at(snapshot, Expr::Load(Box::new(Access { pointer, ..access })));
        if self.setting().within == Some(snapshot) || fold::is_timeless(&access.pointer) {
            return Ok(Value::new(load(access.pointer.clone()), ty));
        }
        if !fold::is_timeless(&memory.base) {
            return self.unmodelled(memory.source, CURRENT_VALUE_IN_EARLIER_STATE);
        }
        let variable = self.new_bound();
        let element = Value::new(load(fold::offset(memory.base.clone(), Expr::Bound(variable))), ty);
        self.instantiate(&element, variable, memory.offset.clone(), memory.source)
    }

    /// `template` with `value` for `variable`. Where an earlier state would capture the value, a sum
    /// of one term binds it outside.
    pub(super) fn instantiate(
        &self,
        template: &Value,
        variable: BoundId,
        value: Expr,
        source: Source,
    ) -> Outcome<Value> {
        let bound = Expr::Bound(variable);
        let captures = |part: &Expr| matches!(part, Expr::At(_, inner) if fold::mentions(inner, |it| *it == bound));
        let expr = if fold::is_timeless(&value) || !fold::mentions(&template.expr, captures) {
            fold::substitute(&template.expr, &bound, &value)
        } else if template.ty.integer().is_some() {
            fold::over(Fold { op: FoldOp::Sum, variable, low: value.clone(), high: value, body: template.expr.clone() })
        } else {
            return self.unmodelled(source, CURRENT_VALUE_IN_EARLIER_STATE);
        };
        Ok(Value::new(expr, template.ty.clone()))
    }

    /// Those of a type with an invariant are the least and greatest value that meets it.
    fn limit_of(&mut self, name: &'a Node<TypeName>, least: bool) -> Outcome<Value> {
        let ty = self.type_name(name)?;
        if ty.integer().is_some_and(|integer| integer.range() == Integer::UNBOUNDED.range()) {
            return self.invalid(name.span, "`integer` has no limits");
        }
        let (low, high) = self.limits_of_type(&ty, name)?;
        let values = self.domain(syntax::Domain::Type(name))?;
        let Some(filter) = &values.filter else { return Ok(number(Expr::Int(if least { low } else { high }))) };
        // It is next to a constant of the invariant, if that only compares the value with constants.
        let (mut near, mut is_simple, variable) = (vec![low, high], true, Expr::Bound(values.variable));
        let mut pending = vec![filter];
        while let Some(part) = pending.pop() {
            match part {
                Expr::Binary(Binary::And | Binary::Or, ..) | Expr::Unary(Unary::Not, _) => {
                    part.for_each_operand(|operand| pending.push(operand));
                }
                Expr::Binary(Binary::Less | Binary::LessEqual | Binary::Equal, a, b) => match (&**a, &**b) {
                    (Expr::Int(at), other) | (other, Expr::Int(at)) if *other == variable => {
                        near.extend([at - 1, *at, at + 1])
                    }
                    _ => is_simple = false,
                },
                _ => is_simple = false,
            }
        }
        let meets =
            |at: &Int| fold::constant_truth(&fold::substitute(filter, &variable, &Expr::Int(*at))) == Some(true);
        let fitting = near.into_iter().filter(|at| is_simple && (low..=high).contains(at)).filter(meets);
        match if least { fitting.min() } else { fitting.max() } {
            Some(limit) => Ok(number(Expr::Int(limit))),
            None => self.unmodelled(name.span, "the limits of a type with this invariant"),
        }
    }

    pub(super) fn limits_of_type(&mut self, ty: &Ty, name: &Node<TypeName>) -> Outcome<(Int, Int)> {
        match ty.integer().filter(|_| !ty.qualifiers.constrained) {
            Some(Integer { enumeration: Some((low, high)), .. }) => Ok((low.into(), high.into())),
            Some(integer) => Ok((integer.range().min(), integer.range().max())),
            None => self.unmodelled(name.span, format!("all the values of `{}`", self.unit().text(name.span))),
        }
    }

    fn zero_value(&mut self, name: &'a Node<TypeName>) -> Outcome<Value> {
        let ty = self.type_name(name)?.unqualified().qualified(|all| all.non_null = false);
        if ty.is_scalar() {
            return Ok(Value::new(zero(&ty), ty));
        }
        let constant = ty.clone().qualified(|all| all.constant = true);
        Ok(Value::new(Expr::Global(self.add_global(format!("zero_init({ty})"), self.loc(name.span), &constant)), ty))
    }

    fn floor_division(&mut self, form: Spec, a: &'a syntax::Expr, b: &'a syntax::Expr) -> Outcome<Value> {
        let (a, b) = (self.integer_value(a)?.expr, self.integer_value(b)?.expr);
        self.require(fold::truth(b.clone()));
        let remainder = fold::binary(Binary::Rem, a.clone(), b.clone());
        let (below, above) =
            (|x: &Expr| fold::less(x.clone(), Expr::int(0)), |x: &Expr| fold::less(Expr::int(0), x.clone()));
        let rounded_up = fold::select(below(&b), above(&remainder), below(&remainder));
        Ok(number(match form {
            Spec::IDiv(..) => fold::sub(fold::div(a, b), rounded_up),
            _ => fold::add(remainder, fold::select(rounded_up, b, Expr::int(0))),
        }))
    }

    fn power(&mut self, base: &'a syntax::Expr, exponent: &'a syntax::Expr) -> Outcome<Value> {
        let (base, exponent) = (self.integer_value(base)?.expr, self.integer_value(exponent)?.expr);
        self.require(fold::less_equal(Expr::int(0), exponent.clone()));
        match (fold::constant(&base), fold::constant(&exponent).and_then(|count| u32::try_from(count).ok())) {
            (Some(base), _) if base > 0 && base.count_ones() == 1 => {
                let shift = fold::mul(exponent, Expr::int(base.trailing_zeros()));
                Ok(number(fold::binary(Binary::Shl, Expr::int(1), shift)))
            }
            (_, Some(count @ 0..=LARGEST_EXPONENT)) => {
                Ok(number((0..count).fold(Expr::int(1), |product, _| fold::mul(product, base.clone()))))
            }
            _ => Ok(self.repeated_product(base, exponent)),
        }
    }

    fn fold_over(&mut self, op: Over, collection: &'a syntax::Expr, source: Source) -> Outcome<Value> {
        let sequence = self.sequence(collection)?;
        let sequence = self.without_repeats(sequence, source)?;
        let op = match op {
            Over::All => FoldOp::All,
            Over::Any => FoldOp::Any,
            Over::Sum => FoldOp::Sum,
            Over::Product => FoldOp::Product,
            Over::BitAnd => FoldOp::BitAnd,
            Over::BitOr => FoldOp::BitOr,
            Over::BitXor => FoldOp::BitXor,
        };
        let element = sequence.element.clone();
        if op.is_quantifier() {
            let condition = self.condition(element, source)?;
            return Ok(self.truth_value(sequence.fold(op, condition)));
        }
        match element.ty.integer() {
            Some(_) => Ok(number(sequence.fold(op, element.expr))),
            None => self.unmodelled(source, format!("`over` on a collection of `{}`", element.ty)),
        }
    }

    fn is_null_terminated(&mut self, text: &'a syntax::Expr) -> Outcome<Expr> {
        let pointer = self.value(text)?;
        let Some(unit) = pointer.ty.pointee().filter(|unit| unit.is_void() || unit.is_scalar()) else {
            return self.invalid(text.span, format!("`isNullTerminated` needs a string, not `{}`", pointer.ty));
        };
        let not_null = fold::not(fold::is_null(pointer.expr.clone()));
        if unit.size() == Some(1) {
            return Ok(ends_in_zero_byte(&pointer.expr));
        }
        let (_, ends) = self.guarded(|this| {
            let array = this.extent(pointer.into(), text.span.into())?;
            let units = this.elements(&array, Expr::int(0), array.limit.clone())?;
            let is_zero = fold::not(this.condition(units.element.clone(), text.span.into())?);
            Ok(units.fold(FoldOp::Any, is_zero))
        })?;
        Ok(fold::and(not_null, ends))
    }

    fn bytes(&mut self, pointer: &'a syntax::Expr, count: Expr) -> Outcome<Sequence> {
        let byte = Ty::from(Integer::standard(self.target(), Rank::Char, false));
        let (value, source) = (self.value(pointer)?, pointer.span.into());
        let value = self.cast(value, &byte.pointer(self.target()), source)?;
        let array = self.extent(value.into(), source)?;
        self.require(fold::less_equal(count.clone(), array.limit.clone()));
        self.elements(&array, Expr::int(0), count)
    }

    pub(super) fn values_equal(&mut self, a: Value, b: Value, source: Source) -> Outcome<Expr> {
        self.operands_equal(a.into(), b.into(), source)
    }

    pub(super) fn operands_equal(&mut self, a: Operand, b: Operand, source: Source) -> Outcome<Expr> {
        if a.ty().element().is_some() && b.ty().element().is_some() {
            let (a, b) = (self.whole_array(a, source)?, self.whole_array(b, source)?);
            return self.sequences_equal(&a, &b, source);
        }
        let Some(record) = a.ty().record().cloned() else {
            let (a, b) = (self.read_operand(a)?, self.read_operand(b)?);
            return Ok(self.operate(&C::Equals, a, b, source, Modular::No)?.expr);
        };
        if record.union || record.opaque || a.ty().size() != b.ty().size() {
            return self.unmodelled(source, format!("a comparison of `{}` with `{}`", a.ty(), b.ty()));
        }
        let (a, b, mut equal) = (self.in_memory(a, source)?, self.in_memory(b, source)?, Vec::new());
        for field in record.fields() {
            let (a, b) = (self.field(a.clone(), field), self.field(b.clone(), field));
            equal.push(self.operands_equal(a.into(), b.into(), source)?);
        }
        Ok(fold::all(equal))
    }

    /// `a == b`, where they are structs or sequences.
    pub(super) fn aggregates_equal(&mut self, a: &'a syntax::Expr, b: &'a syntax::Expr) -> Outcome<Option<Expr>> {
        let source = Source::from(a.span);
        if self.is_sequence(a)? || self.is_sequence(b)? {
            let (a, b) = (self.sequence(a)?, self.sequence(b)?);
            return self.collections_equal(a, b, source).map(Some);
        }
        let (a, b) = (self.operand(a)?, self.operand(b)?);
        self.operands_equal(a, b, source).map(Some)
    }

    /// A number must fit its parameter, as nothing wraps in a specification.
    pub(super) fn spec_argument(&mut self, value: Value, ty: &Ty, source: Source) -> Outcome<Value> {
        match (value.ty.integer(), ty.integer()) {
            (Some(from), Some(to)) if !ty.is_bool() => {
                if from.range().min() < to.range().min() || from.range().max() > to.range().max() {
                    self.require(fold::fits(to.range(), value.expr.clone()));
                }
                self.constrain(Value::new(value.expr, ty.unqualified()), ty, source)
            }
            _ if value.ty.record().is_some() => Ok(value),
            _ => self.convert(value, ty, source),
        }
    }

    pub fn call_in_spec(
        &mut self,
        callee: Callee,
        signature: &Signature,
        given: Vec<Sourced>,
        source: Source,
    ) -> Outcome<Value> {
        let Callee::Direct(function) = callee else {
            return self.unmodelled(source, "a call through a pointer in a specification");
        };
        let mut values = Vec::new();
        for ((value, at), parameter) in given.into_iter().zip(&signature.parameters) {
            values.push(self.spec_argument(value, &parameter.ty, at)?);
        }
        // A call reads all its structs in one state, and gives none.
        let within = self.setting().within;
        let is_apart = |value: &Value| value.ty.qualifiers.as_of.is_some_and(|state| Some(state) != within);
        let state = values.iter().find(|value| is_apart(value)).and_then(|value| value.ty.qualifiers.as_of);
        if state.is_some() || signature.result.record().is_some() {
            if !self.keeps_names() {
                return Ok(Value::new(Expr::Result, signature.result.unqualified()));
            }
            let symbol = self.symbol_of(function).filter(|&symbol| self.can_expand(symbol));
            let bindings = values.iter().cloned().map(Binding::Value).collect();
            if let Some(symbol) = symbol {
                let value = self.expand_with(symbol, bindings, source, Self::value)?;
                return self.spec_argument(value, &signature.result, source);
            }
        }
        let is_with_it = |value: &Value| {
            fold::is_timeless(&value.expr)
                && !value.ty.is_pointer()
                && (value.ty.is_scalar() || value.ty.qualifiers.as_of == state)
        };
        if !signature.result.is_scalar() || (state.is_some() && !values.iter().all(is_with_it)) {
            return self.unmodelled(source, "this kind of call in a specification");
        }
        let arguments = values.into_iter().map(|value| value.expr).collect();
        if self.keeps_names() {
            self.specified_calls.push((function, self.loc(source)));
        }
        let call = Expr::Call(function, arguments);
        let in_state = |expr: Expr| state.map_or(expr.clone(), |state| fold::at(state, expr));
        self.require(in_state(Expr::unary(Unary::Defined, call.clone())));
        Ok(Value::new(in_state(call), signature.result.unqualified()))
    }
}
