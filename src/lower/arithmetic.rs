//! What C's operators compute, and when they go wrong. In a specification integers do not overflow.

use lang_c::ast::{BinaryOperator as C, UnaryOperator};

use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::types::{Grade, Integer, Kind, Real, Ty};
use crate::checks::Check;
use crate::ir::{Binary, Expr, FloatOp, Unary};

/// Whether an unsigned subtraction is meant to wrap, going by what is done with its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Modular {
    No,
    Masked,
    /// Cast to the signed type of this many bits.
    Signed(u8),
}

pub fn is_comparison(op: &C) -> bool {
    matches!(op, C::Less | C::Greater | C::LessOrEqual | C::GreaterOrEqual | C::Equals | C::NotEquals)
}

/// Spells any comparison with the three that the IR has.
fn compare(op: &C, [less, less_equal, equal]: [Binary; 3], a: Expr, b: Expr) -> Expr {
    match op {
        C::Less => fold::binary(less, a, b),
        C::Greater => fold::binary(less, b, a),
        C::LessOrEqual => fold::binary(less_equal, a, b),
        C::GreaterOrEqual => fold::binary(less_equal, b, a),
        C::Equals => fold::binary(equal, a, b),
        _ => fold::not(fold::binary(equal, a, b)),
    }
}

const INTEGER_ORDER: [Binary; 3] = [Binary::Less, Binary::LessEqual, Binary::Equal];

impl Lowerer<'_> {
    pub fn truth_value(&self, condition: Expr) -> Value {
        Value::new(fold::truth(condition), self.int())
    }

    /// The usual arithmetic conversions.
    pub fn common_type(&self, a: &Ty, b: &Ty) -> Option<Ty> {
        let mut ty: Ty = match (&a.kind, &b.kind) {
            (Kind::Int(_), Kind::Int(_)) if self.in_spec() => Integer::UNBOUNDED.into(),
            (Kind::Int(a), Kind::Int(b)) => a.common(*b, self.target()).into(),
            (Kind::Float(a), Kind::Float(b)) => (*if a.precision >= b.precision { a } else { b }).into(),
            (Kind::Float(real), Kind::Int(_)) | (Kind::Int(_), Kind::Float(real)) => (*real).into(),
            _ => return None,
        };
        ty.qualifiers.wrapping = a.qualifiers.wrapping || b.qualifiers.wrapping;
        Some(ty)
    }

    pub fn operate(&mut self, op: &C, a: Value, b: Value, source: Source, modular: Modular) -> Outcome<Value> {
        let (a, b) = (self.limit_size(a), self.limit_size(b));
        if let Some(opaque) = [&a.ty, &b.ty].into_iter().find(|ty| ty.is_opaque()) {
            let is_vector = opaque.to_string().contains("vector_size");
            let ty = if is_comparison(op) && !is_vector { self.int().into() } else { opaque.clone() };
            return self.unknown_of(&ty, opaque, source);
        }
        if a.ty.is_pointer() || b.ty.is_pointer() {
            return self.on_pointers(op, a, b, source);
        }
        let common = self.common_type(&a.ty, &b.ty);
        match (common.as_ref().map(|ty| (ty, &ty.kind)), op) {
            (Some((_, Kind::Int(_))), C::ShiftLeft | C::ShiftRight) => Ok(self.shift(op, a, b, source)),
            (Some((ty, &Kind::Int(integer))), _) => {
                // `~` must still know whether its operand is unsigned.
                let bitwise = matches!(op, C::BitwiseAnd | C::BitwiseOr | C::BitwiseXor);
                let unsigned = a.ty.integer().zip(b.ty.integer()).filter(|(a, b)| bitwise && !a.signed && !b.signed);
                let result = unsigned.map_or(integer, |(a, b)| a.common(b, self.target()));
                let (a, b) = (self.convert(a, ty, source)?, self.convert(b, ty, source)?);
                if is_comparison(op) {
                    return Ok(self.truth_value(compare(op, INTEGER_ORDER, a.expr, b.expr)));
                }
                let modular = if ty.qualifiers.wrapping { Modular::Masked } else { modular };
                let expr = self.on_integers(op, integer, a, b, source, modular);
                Ok(Value::new(expr, Ty { kind: Kind::Int(result), ..ty.clone() }))
            }
            (Some((ty, &Kind::Float(real))), _) => {
                let (a, b) = (self.convert(a, ty, source)?, self.convert(b, ty, source)?);
                self.on_floats(op, real, a.expr, b.expr, source)
            }
            _ => self.invalid(source, format!("this operator does not apply to `{}` and `{}`", a.ty, b.ty)),
        }
    }

    fn on_floats(&mut self, op: &C, real: Real, a: Expr, b: Expr, source: Source) -> Outcome<Value> {
        let float = |op| Binary::Float(real.format(), op);
        let op = match op {
            C::Plus => FloatOp::Add,
            C::Minus => FloatOp::Sub,
            C::Multiply => FloatOp::Mul,
            C::Divide => FloatOp::Div,
            _ if is_comparison(op) => {
                let order = [FloatOp::Less, FloatOp::LessEqual, FloatOp::Equal].map(float);
                return Ok(self.truth_value(compare(op, order, a, b)));
            }
            _ => return self.invalid(source, "this operator does not apply to floating values"),
        };
        Ok(Value::new(fold::binary(float(op), a, b), real))
    }

    fn on_integers(&mut self, op: &C, ty: Integer, a: Value, b: Value, source: Source, modular: Modular) -> Expr {
        let op = match op {
            C::Plus => Binary::Add,
            C::Minus => Binary::Sub,
            C::Multiply => Binary::Mul,
            C::Divide => return self.divide(Binary::Div, ty, a, b, source),
            C::Modulo => return self.divide(Binary::Rem, ty, a, b, source),
            C::BitwiseAnd => return fold::binary(Binary::BitAnd, a.expr, b.expr),
            C::BitwiseOr => return fold::binary(Binary::BitOr, a.expr, b.expr),
            _ => return fold::binary(Binary::BitXor, a.expr, b.expr),
        };
        if ty.signed {
            let (a, b) = (self.share(a).expr, self.share(b).expr);
            return self.signed_result(ty, fold::binary(op, a, b), source);
        }
        let is_constant = fold::constant(&a.expr).is_some() && fold::constant(&b.expr).is_some();
        let check = match op {
            _ if is_constant => None,
            Binary::Sub if modular == Modular::Masked || modular == Modular::Signed(ty.range().bits) => None,
            Binary::Sub if fold::constant_truth(&a.expr) == Some(false) => None,
            Binary::Sub => Some(Check::UnsignedSub),
            _ => Some(Check::UnsignedWrap).filter(|&check| self.wants(check)),
        };
        let Some(check) = check else { return fold::wrap(ty.range(), fold::binary(op, a.expr, b.expr)) };
        let (a, b) = (self.share(a).expr, self.share(b).expr);
        let exact = fold::binary(op, a.clone(), b.clone());
        let holds = if op == Binary::Sub { fold::less_equal(b, a) } else { fold::fits(ty.range(), exact.clone()) };
        self.check(check, source, holds);
        fold::wrap(ty.range(), exact)
    }

    fn signed_result(&mut self, ty: Integer, exact: Expr, source: Source) -> Expr {
        if ty.grade == Grade::Unbounded {
            return exact;
        }
        if self.target().wrapv {
            return fold::wrap(ty.range(), exact);
        }
        self.check(Check::Overflow, source, fold::fits(ty.range(), exact.clone()));
        wrap_constant(ty, exact)
    }

    fn divide(&mut self, op: Binary, ty: Integer, a: Value, b: Value, source: Source) -> Expr {
        let (mut a, b) = (a, self.share(b).expr);
        self.check(Check::DivZero, source, fold::truth(b.clone()));
        if ty.signed && ty.grade != Grade::Unbounded {
            let by_minus_one = fold::equal(b.clone(), Expr::int(-1));
            if fold::constant_truth(&by_minus_one) != Some(false) {
                a = self.share(a);
            }
            let of_minimum = fold::equal(a.expr.clone(), Expr::Int(ty.range().min()));
            self.check(Check::Overflow, source, fold::or(fold::not(of_minimum), fold::not(by_minus_one)));
        }
        wrap_constant(ty, fold::binary(op, a.expr, b))
    }

    fn shift(&mut self, op: &C, a: Value, count: Value, source: Source) -> Value {
        let (mut a, count) = (self.promote(a), self.share(count).expr);
        if self.in_spec() {
            a.ty = Integer::UNBOUNDED.into();
        }
        let ty = a.ty.integer().unwrap_or(Integer::UNBOUNDED);
        let (range, bounded) = (ty.range(), ty.grade != Grade::Unbounded);
        let mut holds = fold::less_equal(Expr::int(0), count.clone());
        if bounded {
            holds = fold::and(holds, fold::less(count.clone(), Expr::int(range.bits)));
        }
        let expr = if *op == C::ShiftRight {
            fold::binary(Binary::Shr, a.expr, count)
        } else if ty.signed && bounded && !self.target().wrapv {
            let operand = self.share(a.clone()).expr;
            let exact = fold::binary(Binary::Shl, operand.clone(), count);
            holds = fold::all([holds, fold::less_equal(Expr::int(0), operand), fold::fits(range, exact.clone())]);
            wrap_constant(ty, exact)
        } else {
            fold::wrap(range, fold::binary(Binary::Shl, a.expr, count))
        };
        self.check(Check::Shift, source, holds);
        Value::new(expr, a.ty)
    }

    fn on_pointers(&mut self, op: &C, a: Value, b: Value, source: Source) -> Outcome<Value> {
        match (op, a.ty.integer().is_some(), b.ty.integer().is_some()) {
            (C::Plus, true, false) => return self.step_pointer(b, a, false, source),
            (C::Plus | C::Minus, false, true) => return self.step_pointer(a, b, *op == C::Minus, source),
            (C::Minus, false, false) => {}
            _ if is_comparison(op) => {}
            _ => return self.invalid(source, format!("this operator does not apply to `{}` and `{}`", a.ty, b.ty)),
        }
        let ty = if a.ty.is_pointer() { a.ty.clone() } else { b.ty.clone() };
        let mut as_pointer =
            |value: Value| if value.ty.is_pointer() { Ok(value) } else { self.cast(value, &ty, source) };
        let (a, b) = (as_pointer(a)?, as_pointer(b)?);
        if matches!(op, C::Equals | C::NotEquals) {
            return Ok(self.truth_value(compare(op, [Binary::PointerEqual; 3], a.expr, b.expr)));
        }
        let (a, b) = (self.share(a).expr, self.share(b).expr);
        self.check(Check::PointerPair, source, fold::binary(Binary::SameObject, a.clone(), b.clone()));
        let distance = fold::binary(Binary::Distance, a, b);
        if *op != C::Minus {
            return Ok(self.truth_value(compare(op, INTEGER_ORDER, distance, Expr::int(0))));
        }
        let size = self.size_of(ty.pointee().unwrap_or(&ty), source.whole)?;
        if fold::constant_truth(&size) == Some(false) {
            return self.invalid(source, "pointers to an empty type cannot be subtracted");
        }
        Ok(Value::new(fold::div(distance, size), Integer::standard(self.target(), self.target().ptrdiff_t, true)))
    }

    fn step_pointer(&mut self, pointer: Value, count: Value, backwards: bool, source: Source) -> Outcome<Value> {
        let mut size = self.size_of(pointer.ty.pointee().unwrap_or(&pointer.ty), source.whole)?;
        if backwards {
            size = fold::sub(Expr::int(0), size);
        }
        let moved = Value::new(fold::offset(pointer.expr, fold::mul(count.expr, size)), pointer.ty);
        let moved = self.share(moved);
        self.check(Check::Bounds, source, fold::in_bounds(moved.expr.clone(), Expr::int(0), false));
        Ok(moved)
    }

    /// `+`, `-` and `~`.
    pub fn sign_operator(&mut self, op: &UnaryOperator, operand: Value, source: Source) -> Outcome<Value> {
        let operand = self.limit_size(self.promote(operand));
        let mut ty = operand.ty.clone();
        let expr = match (op, &ty.kind) {
            _ if ty.is_opaque() => return self.unknown_of(&ty, &ty, source),
            (UnaryOperator::Plus, Kind::Int(_) | Kind::Float(_)) => operand.expr,
            (UnaryOperator::Minus, Kind::Float(real)) => fold::unary(Unary::FloatNegate(real.format()), operand.expr),
            (UnaryOperator::Minus, &Kind::Int(integer)) => {
                let negated = fold::sub(Expr::int(0), self.share(operand).expr);
                let is_literal = fold::constant(&negated).is_some_and(|value| value <= integer.range().max());
                if self.in_spec() {
                    ty = Integer::UNBOUNDED.into();
                    negated
                } else if integer.signed && !is_literal {
                    self.signed_result(integer, negated, source)
                } else {
                    fold::wrap(integer.range(), negated)
                }
            }
            (UnaryOperator::Complement, Kind::Int(integer)) => {
                fold::sub(if integer.signed { Expr::int(-1) } else { Expr::Int(integer.range().max()) }, operand.expr)
            }
            _ => return self.invalid(source, format!("this operator does not apply to `{ty}`")),
        };
        Ok(Value { expr, ty })
    }
}

/// Compilers wrap a constant that overflows, and enumerators and labels rely on it.
fn wrap_constant(ty: Integer, expr: Expr) -> Expr {
    if fold::constant(&expr).is_some() { fold::wrap(ty.range(), expr) } else { expr }
}
