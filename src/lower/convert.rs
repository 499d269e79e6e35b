//! Conversions between types.

use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::place::Use;
use super::types::{Integer, Kind, Precision, Real, Ty};
use crate::checks::Check;
use crate::ir::{Binary, Expr, FloatOp, Int, IntType, Op, SiteId, TypeId, TypeKind, Unary};

pub fn zero(ty: &Ty) -> Expr {
    match &ty.kind {
        Kind::Pointer(..) => Expr::Null,
        Kind::Float(real) => fold::float(real.format(), 0.0),
        _ => Expr::int(0),
    }
}

impl Lowerer<'_> {
    /// As if by assignment.
    pub fn convert(&mut self, value: Value, ty: &Ty, source: Source) -> Outcome<Value> {
        self.note_constraint(ty, source);
        let mut value = self.change_type(value, ty, source, true)?;
        if ty.is_pointer() && ty.qualifiers.non_null && !value.ty.qualifiers.non_null {
            value = self.require_non_null(value, source);
        }
        self.constrain(value, ty, source)
    }

    pub fn cast(&mut self, value: Value, ty: &Ty, source: Source) -> Outcome<Value> {
        self.change_type(value, ty, source, false)
    }

    pub fn require_non_null(&mut self, pointer: Value, source: Source) -> Value {
        let mut pointer = self.share(pointer);
        self.check(Check::Null, source, fold::not(fold::is_null(pointer.expr.clone())));
        pointer.ty.qualifiers.non_null = true;
        pointer
    }

    pub fn promote(&self, mut value: Value) -> Value {
        if let Kind::Int(integer) = &mut value.ty.kind {
            *integer = integer.promoted(self.target());
        }
        value
    }

    /// For an argument with no declared type.
    pub fn promote_argument(&mut self, value: Value, source: Source) -> Outcome<Value> {
        match value.ty.real() {
            Some(real) if real.precision == Precision::Float => {
                self.cast(value, &Real::new(self.target(), Precision::Double).into(), source)
            }
            _ => Ok(self.promote(value)),
        }
    }

    /// An integer that is zero where the value compares equal to zero.
    pub fn condition(&mut self, value: Value, source: Source) -> Outcome<Expr> {
        Ok(match &value.ty.kind {
            Kind::Int(_) => value.expr,
            Kind::Pointer(..) => fold::not(fold::is_null(value.expr)),
            Kind::Float(real) => {
                fold::not(fold::binary(Binary::Float(real.format(), FloatOp::Equal), value.expr, zero(&value.ty)))
            }
            _ if value.ty.is_opaque() => self.unknown_of(&Integer::BOOL.into(), &value.ty, source)?.expr,
            _ => return self.invalid(source, format!("`{}` cannot be true or false", value.ty)),
        })
    }

    fn change_type(&mut self, value: Value, to: &Ty, source: Source, implicit: bool) -> Outcome<Value> {
        let mut ty = to.unqualified();
        ty.qualifiers.non_null = ty.is_pointer() && value.ty.qualifiers.non_null;
        ty.qualifiers.as_of = value.ty.qualifiers.as_of;
        self.note_converted_function(&value.ty, to);
        if !self.may_convert_pointer(&value, to) {
            self.note_lost_annotation(
                source,
                "a conversion to or from a pointer to a type with an invariant or a ghost part",
            )?;
        }
        if self.is_outlined_stream(&value.ty) && to.is_pointer() && !self.is_outlined_stream(to) {
            self.record_breach(Check::FileContents, source, false);
        }
        let address = IntType { bits: (self.target().pointer.size * 8) as u8, signed: false };
        let expr = match (&value.ty.kind, &to.kind) {
            (_, Kind::Void) => Expr::int(0),
            (Kind::Record(_), Kind::Record(_)) if value.ty.is_compatible(to) => value.expr,
            _ if value.ty.is_opaque() => return self.unknown_of(&ty, &value.ty, source),
            _ if to.is_opaque() => return self.unknown_of(&ty, to, source),
            (Kind::Int(from), _) if to.is_bool() && from.range().bits == 1 => value.expr,
            _ if to.is_bool() => fold::truth(self.condition(value, source)?),
            (Kind::Int(_), Kind::Int(to)) => self.narrow(value, to.range(), implicit.then_some(source)),
            (Kind::Int(_), Kind::Float(to)) => fold::unary(Unary::FloatFromInt(to.format()), value.expr),
            (Kind::Float(from), Kind::Float(to)) if from.format() == to.format() => value.expr,
            (Kind::Float(from), Kind::Float(to)) => {
                fold::unary(Unary::FloatConvert { from: from.format(), to: to.format() }, value.expr)
            }
            (&Kind::Float(from), Kind::Int(to)) => {
                let (operand, format, range) = (self.share(value).expr, from.format(), to.range());
                self.check(Check::FloatCast, source, fold::unary(Unary::FloatFits(format, range), operand.clone()));
                fold::unary(Unary::FloatToInt(format, range), operand)
            }
            (Kind::Pointer(..), Kind::Pointer(..)) => value.expr,
            (Kind::Pointer(..), Kind::Int(to)) => {
                let number = fold::unary(Unary::Address, value.expr);
                if to.range().max() >= address.max() { number } else { fold::wrap(to.range(), number) }
            }
            (Kind::Int(_), Kind::Pointer(..)) => {
                let number = match self.narrow(value, address, None) {
                    Expr::Wrap(_, inner) if matches!(*inner, Expr::Unary(Unary::Address, _)) => *inner,
                    number => number,
                };
                fold::unary(Unary::FromAddress, number)
            }
            (_, Kind::Record(record)) if record.union => return self.wrap_in_union(value, &ty, source),
            _ => return self.invalid(source, format!("`{}` cannot be converted to `{to}`", value.ty)),
        };
        Ok(Value { expr, ty })
    }

    /// A GNU cast to a union, or an argument for a transparent one.
    fn wrap_in_union(&mut self, value: Value, union: &Ty, source: Source) -> Outcome<Value> {
        let fields = union.record().map_or(&[][..], |record| record.fields());
        let is_address = value.ty.is_pointer() || fold::constant_truth(&value.expr) == Some(false);
        let exact = fields.iter().find(|field| field.ty.is_compatible(&value.ty));
        let Some(field) = exact.or(fields.iter().find(|field| field.ty.is_pointer() && is_address)) else {
            return self.invalid(source, format!("`{}` cannot be converted to `{union}`", value.ty));
        };
        let object = self.temporary_object(union, source)?;
        let (value, mut member) = (self.cast(value, &field.ty, source)?, self.field(object.clone(), field));
        let access = self.access(&mut member, Use::Write)?;
        self.write(&member, access, value.expr);
        Ok(Value::new(object.base, union.clone()))
    }

    /// The value of `range` that is congruent to an integer. `implicit` is where no cast asks for it.
    pub fn narrow(&mut self, value: Value, range: IntType, implicit: Option<Source>) -> Expr {
        let (low, high) = self.limits(&value);
        if range.min() <= low && high <= range.max() {
            return value.expr;
        }
        let Some(source) = implicit.filter(|_| self.wants(Check::Conversion)) else {
            return fold::wrap(range, value.expr);
        };
        let expr = self.share(value).expr;
        self.check(Check::Conversion, source, fold::fits(range, expr.clone()));
        fold::wrap(range, expr)
    }

    /// What an integer lies between, by its type and its outermost operation.
    fn limits(&self, value: &Value) -> (Int, Int) {
        let of = |range: IntType| (range.min(), range.max());
        let declared = of(value.ty.integer().unwrap_or(Integer::UNBOUNDED).range());
        let of_type = |id: TypeId| match self.types.types.get(id.index()).map(|ty| &ty.kind) {
            Some(TypeKind::Int(range)) => Some(*range),
            _ => None,
        };
        let mask = |expr: &Expr| fold::constant(expr).filter(|mask| *mask >= 0).map(|mask| (Int::ZERO, mask));
        let by_form = match &value.expr {
            Expr::Int(constant) => Some((*constant, *constant)),
            other if fold::is_boolean(other) => Some((Int::ZERO, Int::ONE)),
            Expr::Wrap(range, _) => Some(of(*range)),
            Expr::Reg(register) => self.code.registers.get(register.index()).and_then(|it| of_type(it.ty)).map(of),
            Expr::Load(access) => of_type(access.ty)
                .map(|range| of(IntType { bits: access.bits.map_or(range.bits, |bits| bits.width), ..range })),
            Expr::Binary(Binary::BitAnd, a, b) => mask(a).or(mask(b)),
            _ => None,
        };
        by_form.map_or(declared, |(low, high)| (low.max(declared.0), high.min(declared.1)))
    }

    fn note_converted_function(&mut self, from: &Ty, to: &Ty) {
        if let Some((from, to)) = from.pointee().zip(to.pointee())
            && !from.is_void()
            && !to.is_void()
            && !from.unqualified().is_compatible(&to.unqualified())
        {
            self.note_reinterpreted(from);
        }
        let Some(signature) = from.pointee().and_then(Ty::signature) else { return };
        if self.keeps_names() && !to.is_bool() && !to.is_void() {
            let shape = self.shape(signature);
            if to.pointee().and_then(Ty::signature).is_none_or(|other| self.shape(other) != shape) {
                self.converted_signatures.insert(shape);
            }
        }
    }

    /// Memory of this type may be read as another, and with it the function pointers that it holds.
    pub fn note_reinterpreted(&mut self, ty: &Ty) {
        if !self.keeps_names() {
            return;
        }
        if let Some(signature) = ty.pointee().and_then(Ty::signature) {
            self.converted_signatures.insert(self.shape(signature));
        } else if let Some(element) = ty.element() {
            self.note_reinterpreted(element);
        } else if let Some(record) = ty.record()
            && self.reinterpreted_records.insert(std::rc::Rc::as_ptr(record))
        {
            record.fields().iter().for_each(|field| self.note_reinterpreted(&field.ty));
        }
    }

    pub fn unknown_of(&mut self, ty: &Ty, because_of: &Ty, source: Source) -> Outcome<Value> {
        self.unknown(ty, source, &format!("an operation on `{because_of}`"))
    }

    /// The result of an operation that has no effects and is not modelled.
    pub fn unknown(&mut self, ty: &Ty, source: Source, what: &str) -> Outcome<Value> {
        if self.in_spec() {
            return self.unmodelled(source, what);
        }
        let site = Some(self.site_at(Check::Unsupported, self.loc(source), what.to_owned()));
        self.any_value(ty, source, site)
    }

    /// A value of which nothing is known.
    pub fn any_value(&mut self, ty: &Ty, source: Source, site: Option<SiteId>) -> Outcome<Value> {
        self.at(source);
        let ty = ty.unqualified().qualified(|all| all.non_null = false);
        let (mut results, mut pointers) = (Vec::new(), Vec::new());
        let expr = if ty.is_scalar() {
            results.push(self.temporary(&ty));
            Expr::Reg(results[0])
        } else if ty.is_void() {
            Expr::int(0)
        } else {
            pointers.push(self.temporary_object(&ty, source)?.base);
            pointers[0].clone()
        };
        self.code.emit(Op::Unsupported { site, results, clobbers_memory: !pointers.is_empty(), pointers });
        Ok(Value { expr, ty })
    }

    /// A value that the environment chooses.
    pub fn chosen(&mut self, ty: impl Into<Ty>) -> Value {
        let ty = ty.into();
        let register = self.temporary(&ty);
        self.code.emit(Op::Choose(register));
        Value::new(Expr::Reg(register), ty)
    }
}
