//! The compiler's builtins that work on several types, or that constants need.

use lang_c::ast::{Expression, UnaryOperator, VaArgExpression};
use lang_c::span::Node;

use super::builder::Evaluation;
use super::call::callee_name;
use super::context::{Lowerer, Outcome, Source, Value};
use super::expression::unary_parts;
use super::fold;
use super::place::{Place, Use};
use super::types::{Integer, Length, Precision, Real, Ty};
use crate::frontend::Rank;
use crate::frontend::syntax;
use crate::ir::{Binary, Expr, FloatOp, FloatType, Int, Op, Span};

/// The operation of `add_overflow`, `smull_overflow` and their like.
pub fn overflow_operation(name: &str) -> Option<Binary> {
    let stem = name.strip_suffix("_overflow").or(name.strip_suffix("_overflow_p"))?;
    let operations = [("add", Binary::Add), ("sub", Binary::Sub), ("mul", Binary::Mul)];
    operations.into_iter().find(|(word, _)| stem.contains(word)).map(|(_, op)| op)
}

impl<'a> Lowerer<'a> {
    /// The `c` of `__builtin_expect(c, 1)`.
    pub fn hinted_condition(&self, expr: &'a syntax::Expr) -> Option<&'a syntax::Expr> {
        let Expression::Call(call) = &expr.node else { return None };
        let (Some("__builtin_expect"), [condition, hint]) = (callee_name(&call.node), &call.node.arguments[..]) else {
            return None;
        };
        matches!(hint.node, Expression::Constant(_)).then_some(condition)
    }

    /// `*pointer`, where `&x` needs no address.
    pub fn pointed_at(&mut self, pointer: &'a syntax::Expr) -> Outcome<Place> {
        match unary_parts(pointer) {
            Some((UnaryOperator::Address, operand)) => self.place(operand),
            _ => Ok(self.dereference(pointer, pointer.span.into())?.into()),
        }
    }

    /// `name` has no `__builtin_`. `None` leaves the call to the library.
    pub fn builtin(&mut self, name: &str, arguments: &'a [syntax::Expr], source: Source) -> Outcome<Option<Value>> {
        let long = Ty::from(Integer::standard(self.target(), Rank::Long, true));
        self.at(source);
        Ok(Some(match (name, arguments) {
            ("expect" | "expect_with_probability" | "assume_aligned", [_, ..]) => {
                let value = self.arguments(arguments)?.swap_remove(0).0;
                self.cast(value, &if name == "assume_aligned" { self.void_pointer() } else { long }, source)?
            }
            ("constant_p", [operand]) => {
                let is_number = matches!(self.try_constant(operand)?, Some(Expr::Int(_) | Expr::Float(..)));
                self.truth_value(fold::boolean(is_number))
            }
            ("prefetch" | "va_end" | "assume", _) => Value::void(),
            ("va_start" | "c23_va_start" | "va_copy", [list, ..]) => self.start_variadic(list)?,
            ("object_size" | "dynamic_object_size", [_, kind]) => {
                let unknown = if self.count(kind)? < 2 { self.size_t().range().max() } else { Int::ZERO };
                Value::new(Expr::Int(unknown), self.size_t())
            }
            ("alloca" | "alloca_with_align", [size, ..]) => {
                let size = self.value(size)?;
                let size = self.convert(size, &self.size_t().into(), source)?.expr;
                let local = self.new_local("", &Ty::from(Integer::plain_char(self.target())).array(Length::Unknown));
                self.code.emit(Op::Begin { local, size });
                self.latch_address(Expr::Local(local))
            }
            ("LINE", []) => Value::new(Expr::int(self.loc(source).line), self.int()),
            ("FUNCTION", []) => {
                let name = self.function_name(source.whole);
                self.load(name.into())?
            }
            ("strlen", [Node { node: Expression::StringLiteral(text), .. }]) => {
                let length = self.decode_string(text).1.iter().take_while(|&&unit| unit != 0).count();
                Value::new(Expr::int(length as u64), self.size_t())
            }
            (_, [a, b, result]) if overflow_operation(name).is_some() => self.overflow(name, [a, b, result], source)?,
            (_, [operand]) if self.code.evaluation == Evaluation::Constant && !name.starts_with("nan") => {
                return self.bit_count(name, operand);
            }
            _ => return self.float_builtin(name, arguments, source),
        }))
    }

    /// Each `alloca` has a block of its own, so its address is fixed when it is made.
    fn latch_address(&mut self, address: Expr) -> Value {
        let ty = self.address_type(Ty::void());
        let register = self.temporary(&ty);
        self.code.emit(Op::Assign(register, address));
        Value::new(Expr::Reg(register), ty)
    }

    fn overflow(&mut self, name: &str, [a, b, result]: [&'a syntax::Expr; 3], source: Source) -> Outcome<Value> {
        let (a, mark) = (self.integer_value(a)?, self.code.mark());
        let b = self.integer_value(b)?;
        let (mut a, mut b) = (self.pin(mark, a), self.latch(b));
        a = self.latch(a);
        let place = if name.ends_with("_p") { None } else { Some(self.pointed_at(result)?) };
        let ty = match &place {
            Some(place) => place.ty().unqualified(),
            None => self.type_of(result)?,
        };
        let (Some(integer), Some(op)) = (ty.integer(), overflow_operation(name)) else {
            return self.invalid(result.span, format!("an integer is needed here, not `{ty}`"));
        };
        if !["add_", "sub_", "mul_"].iter().any(|generic| name.starts_with(generic)) {
            (a, b) = (self.convert(a, &ty, source)?, self.convert(b, &ty, source)?);
        }
        let exact = fold::binary(op, a.expr, b.expr);
        if let Some(place) = place {
            self.store(place, Value::new(fold::wrap(integer.range(), exact.clone()), ty), source, false)?;
        }
        Ok(Value::new(fold::not(fold::fits(integer.range(), exact)), Integer::BOOL))
    }

    /// The bit builtins on a constant, which initialisers and array sizes use.
    fn bit_count(&mut self, name: &str, operand: &'a syntax::Expr) -> Outcome<Option<Value>> {
        let Some(value) = self.try_integer_constant(operand)? else { return Ok(None) };
        if let Some(Ok(bits)) = name.strip_prefix("bswap").map(str::parse::<u32>) {
            let ty = Integer::of_size(self.target(), (bits / 8).into(), false);
            let swapped = ty.range().wrap(value).as_u128().swap_bytes() >> (128 - u32::from(ty.range().bits));
            return Ok(Some(Value::new(Expr::int(swapped), ty)));
        }
        let stem = name.trim_end_matches('l');
        let rank = [Rank::Int, Rank::Long, Rank::LongLong][(name.len() - stem.len()).min(2)];
        let range = Integer::standard(self.target(), rank, false).range();
        let value = range.wrap(value).as_u128();
        let count = match stem {
            "popcount" => value.count_ones(),
            "parity" => value.count_ones() % 2,
            "ffs" => (value.trailing_zeros() + 1) % 129,
            "ctz" if value != 0 => value.trailing_zeros(),
            "clz" if value != 0 => value.leading_zeros() - (128 - u32::from(range.bits)),
            _ => return Ok(None),
        };
        Ok(Some(Value::new(Expr::int(count), self.int())))
    }

    fn float_builtin(&mut self, name: &str, arguments: &'a [syntax::Expr], source: Source) -> Outcome<Option<Value>> {
        for (stem, value) in [("huge_val", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
            let precision = match name.strip_prefix(stem) {
                Some("") => Precision::Double,
                Some("f") => Precision::Float,
                Some("l") => Precision::LongDouble,
                _ => continue,
            };
            let real = Real::new(self.target(), precision);
            return Ok(Some(Value::new(fold::float(real.format(), value), real)));
        }
        let count = match name {
            "isnan" | "isinf" | "isinf_sign" | "isfinite" | "isnormal" | "signbit" => 1,
            "isgreater" | "isgreaterequal" | "isless" | "islessequal" | "islessgreater" | "isunordered" => 2,
            "fpclassify" => 6,
            _ => return Ok(None),
        };
        if arguments.len() != count {
            return self.invalid(source, format!("`{name}` takes {count} arguments"));
        }
        let mut values: Vec<_> = self.arguments(arguments)?.into_iter().map(|(value, _)| value).collect();
        let operands = values.split_off(if count == 2 { 0 } else { count - 1 });
        let (a, b) = (operands[0].clone(), operands[operands.len() - 1].clone());
        let real = self.common_type(&a.ty, &b.ty).and_then(|ty| ty.real());
        let real = real.unwrap_or(Real::new(self.target(), Precision::Double));
        let mut operand = |value| self.convert(value, &real.into(), source).map(|value| self.share(value).expr);
        let (a, b) = (operand(a)?, operand(b)?);

        let format = real.format();
        let number = |value| fold::float(format, value);
        let apply = |op, a: &Expr, b: &Expr| fold::binary(Binary::Float(format, op), a.clone(), b.clone());
        let is = |value| apply(FloatOp::Equal, &a, &number(value));
        let is_nan = |x: &Expr| fold::not(apply(FloatOp::Equal, x, x));
        let below =
            |limit: f64| fold::and(apply(FloatOp::Less, &number(-limit), &a), apply(FloatOp::Less, &a, &number(limit)));
        let tiny = if format == FloatType::Single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let normal = fold::and(below(f64::INFINITY), fold::not(below(tiny)));
        let expr = match name {
            "isnan" => is_nan(&a),
            "isinf" | "isinf_sign" => fold::sub(is(f64::INFINITY), is(f64::NEG_INFINITY)),
            "isfinite" => below(f64::INFINITY),
            "isnormal" => normal,
            "isgreater" => apply(FloatOp::Less, &b, &a),
            "isgreaterequal" => apply(FloatOp::LessEqual, &b, &a),
            "isless" => apply(FloatOp::Less, &a, &b),
            "islessequal" => apply(FloatOp::LessEqual, &a, &b),
            "islessgreater" => fold::or(apply(FloatOp::Less, &a, &b), apply(FloatOp::Less, &b, &a)),
            "isunordered" => fold::or(is_nan(&a), is_nan(&b)),
            "fpclassify" => {
                let class = |index: usize| values[index].expr.clone();
                let finite = fold::select(normal, class(2), fold::select(is(0.0), class(4), class(3)));
                fold::select(is_nan(&a), class(0), fold::select(below(f64::INFINITY), finite, class(1)))
            }
            // The sign of a NaN, and the non-zero value that stands for a set sign, are the compiler's choice.
            _ if self.in_spec() => return self.unmodelled(source, "`signbit` in a specification"),
            _ => {
                let inverse = apply(FloatOp::Div, &number(1.0), &a);
                let negative =
                    fold::or(apply(FloatOp::Less, &a, &number(0.0)), apply(FloatOp::Less, &inverse, &number(0.0)));
                fold::select(is_nan(&a), self.any_value(&Integer::BOOL.into(), source, None)?.expr, negative)
            }
        };
        Ok(Some(Value::new(expr, self.int())))
    }

    /// A `va_list` holds nothing that is modelled, but it counts as initialised from here on.
    fn start_variadic(&mut self, list: &'a syntax::Expr) -> Outcome<Value> {
        if let Place::Memory(mut memory) = self.place(list)? {
            let pointer = self.access(&mut memory, Use::Write)?.pointer;
            let span = Span { pointer, size: self.size_of(&memory.ty, list.span)? };
            self.emit_writing(Op::Fill { span, byte: Expr::int(0) }, Some(&memory), memory.source);
        }
        Ok(Value::void())
    }

    pub fn variadic_argument(&mut self, argument: &'a Node<VaArgExpression>) -> Outcome<Value> {
        self.place(&argument.node.va_list)?;
        let ty = self.type_name(&argument.node.type_name)?;
        if self.code.evaluation == Evaluation::Run && self.is_reported() {
            self.assumptions.push(format!("{} is passed the arguments that it reads with va_arg", self.code.name));
        }
        self.any_value(&ty, argument.span.into(), None)
    }
}
