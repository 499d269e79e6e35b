//! Assignment, compound assignment, `++` and `--`.

use lang_c::ast::{BinaryOperator as C, UnaryOperator};

use super::arithmetic::Modular;
use super::context::{Lowerer, Outcome, Source, Value};
use super::expression::{binary_parts, unary_parts};
use super::fold;
use super::place::{Memory, Place, Use, Variable};
use super::types::Integer;
use crate::checks::Check;
use crate::frontend::syntax;
use crate::ir::{Access, Expr, Op};

/// The operator that a compound assignment applies; `Assign` for a plain one.
pub fn assigning(op: &C) -> Option<C> {
    Some(match op {
        C::Assign => C::Assign,
        C::AssignMultiply => C::Multiply,
        C::AssignDivide => C::Divide,
        C::AssignModulo => C::Modulo,
        C::AssignPlus => C::Plus,
        C::AssignMinus => C::Minus,
        C::AssignShiftLeft => C::ShiftLeft,
        C::AssignShiftRight => C::ShiftRight,
        C::AssignBitwiseAnd => C::BitwiseAnd,
        C::AssignBitwiseXor => C::BitwiseXor,
        C::AssignBitwiseOr => C::BitwiseOr,
        _ => return None,
    })
}

/// A place whose checks have been made.
pub enum Target {
    Register(Variable),
    Memory(Box<Memory>, Access),
}

impl<'a> Lowerer<'a> {
    /// Lowers `expr` if it assigns. The value is of use only if it is `wanted`.
    pub fn modification(&mut self, expr: &'a syntax::Expr, wanted: bool) -> Outcome<Option<Value>> {
        use UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        if let Some((op @ (PreIncrement | PreDecrement | PostIncrement | PostDecrement), operand)) = unary_parts(expr) {
            return self.step(op, operand, expr.span.into(), wanted, None).map(Some);
        }
        let Some((binary, op)) = binary_parts(expr).and_then(|it| Some((it, assigning(&it.operator.node)?))) else {
            return Ok(None);
        };
        let source = Source { whole: expr.span, operator: binary.operator.span };
        let modular = if op == C::BitwiseAnd { Modular::Masked } else { Modular::No };
        let (value, mark) = (self.modular_value(&binary.rhs, modular)?, self.code.mark());
        let place = self.assignable(&binary.lhs)?;
        let value = self.pin(mark, value);
        if op == C::Assign {
            return self.store(place, value, source, wanted).map(Some);
        }
        let (target, old) = self.open_for_update(place)?;
        let new = self.combine(&op, &target, old, value.clone(), source)?;
        self.probe_shift(&op, &binary.lhs, &value, source)?;
        self.put(target, new, source, wanted).map(Some)
    }

    fn assignable(&mut self, expr: &'a syntax::Expr) -> Outcome<Place> {
        if self.in_spec() {
            return self.invalid(expr.span, "a specification cannot change anything");
        }
        let place = self.place(expr)?;
        match place.ty() {
            ty if self.code.in_ghost_code && !ty.qualifiers.ghost => {
                self.invalid(expr.span, "ghost code may change only ghost variables")
            }
            ty if ty.is_scalar() || ty.record().is_some() => Ok(place),
            ty => self.invalid(expr.span, format!("`{ty}` cannot be assigned")),
        }
    }

    /// `++` or `--`. Where the old value is about to be dereferenced, `dereference` is that operation.
    pub fn step(
        &mut self,
        op: &UnaryOperator,
        operand: &'a syntax::Expr,
        source: Source,
        wanted: bool,
        dereference: Option<Source>,
    ) -> Outcome<Value> {
        let yields_old = wanted && matches!(op, UnaryOperator::PostIncrement | UnaryOperator::PostDecrement);
        let up = matches!(op, UnaryOperator::PreIncrement | UnaryOperator::PostIncrement);
        let place = self.assignable(operand)?;
        let (target, mut old) = self.open_for_update(place)?;
        self.at(source);
        if yields_old {
            old = self.latch(old);
        }
        if let Some(dereference) = dereference.filter(|_| old.ty.is_pointer()) {
            old = self.require_non_null(old, dereference);
        }
        let one = Value::new(Expr::int(1), Integer::BOOL);
        let new = self.combine(if up { &C::Plus } else { &C::Minus }, &target, old.clone(), one, source)?;
        let new = self.put(target, new, source, wanted && !yields_old)?;
        Ok(if yields_old { old } else { new })
    }

    /// The new value in `old op= operand`.
    fn combine(&mut self, op: &C, target: &Target, old: Value, operand: Value, source: Source) -> Outcome<Value> {
        let declared = match target {
            Target::Register(variable) => &variable.ty,
            Target::Memory(memory, _) => &memory.ty,
        };
        // The arithmetic of a narrow unsigned variable is signed, but storing the result wraps it all the same.
        let promoted = self.common_type(&old.ty, &operand.ty).filter(|ty| ty.integer().is_some_and(|it| it.signed));
        let is_unsigned = declared.integer().is_some_and(|integer| !integer.signed) && !declared.is_bool();
        let may_wrap = declared.qualifiers.wrapping || operand.ty.qualifiers.wrapping;
        if *op != C::Minus || promoted.is_none() || !is_unsigned || may_wrap {
            return self.operate(op, old, operand, source, if may_wrap { Modular::Masked } else { Modular::No });
        }
        let (old, operand) = (self.share(old), self.share(operand));
        self.check(Check::UnsignedSub, source, fold::less_equal(operand.expr.clone(), old.expr.clone()));
        self.operate(op, old, operand, source, Modular::No)
    }

    pub fn open_for_update(&mut self, place: Place) -> Outcome<(Target, Value)> {
        match place {
            Place::Register(variable, span) => {
                let old = self.read_register(&variable, span)?;
                Ok((Target::Register(variable), old))
            }
            Place::Memory(mut memory) => {
                let access = self.access(&mut memory, Use::Update)?;
                let old = self.read(&memory, access.clone())?;
                Ok((Target::Memory(memory, access), old))
            }
        }
    }

    pub fn store(&mut self, place: Place, value: Value, source: Source, wanted: bool) -> Outcome<Value> {
        let target = match place {
            Place::Register(variable, _) => Target::Register(variable),
            Place::Memory(mut memory) => {
                let access = self.access(&mut memory, Use::Write)?;
                self.probe_overlap(&memory, &value, source);
                Target::Memory(memory, access)
            }
        };
        self.put(target, value, source, wanted)
    }

    /// Converts and stores. The value that it gives back is of use only if it is `wanted`.
    pub fn put(&mut self, target: Target, value: Value, source: Source, wanted: bool) -> Outcome<Value> {
        match target {
            Target::Register(variable) => {
                let value = self.convert(value, &variable.ty, source)?;
                self.check_register_in_frames(variable.register, source);
                self.at(source);
                self.code.emit(Op::Assign(variable.register, value.expr));
                Ok(Value::new(Expr::Reg(variable.register), value.ty))
            }
            Target::Memory(mut memory, mut access) => {
                let value = self.convert(value, &memory.ty, source)?;
                let mut value = self.narrow_to_field(value, memory.bits, source);
                self.at(source);
                if wanted && value.ty.is_scalar() {
                    value = self.latch(value);
                } else if wanted {
                    access.pointer = self.latch(Value::new(access.pointer, value.ty.clone())).expr;
                }
                let result = if value.ty.is_scalar() { value.expr.clone() } else { access.pointer.clone() };
                memory.source = source;
                self.write(&memory, access, value.expr);
                Ok(Value::new(result, value.ty))
            }
        }
    }

    /// Stores a scalar, or copies a struct.
    pub fn write(&mut self, memory: &Memory, access: Access, value: Expr) {
        let op = match memory.ty.is_scalar() {
            true => Op::Store(access, value),
            false => Op::Copy { to: access.pointer, from: value, size: Expr::int(memory.ty.size().unwrap_or(0)) },
        };
        self.emit_writing(op, Some(memory), memory.source);
        self.tags_for(memory).into_iter().for_each(|(tag, index)| self.code.emit(Op::Store(tag, index)));
    }
}
