//! Integer, floating, character and string literals.

use lang_c::ast::{Constant, Float, FloatBase, FloatFormat, IntegerBase, IntegerSize, StringLiteral};
use lang_c::span::{Node, Span};

use super::context::{Lowerer, Outcome, Value};
use super::declarator::complex_type;
use super::fold;
use super::global::PLACEHOLDER;
use super::place::Memory;
use super::types::{Integer, Length, Precision, Real, Ty};
use crate::frontend::Rank;
use crate::ir::{Expr, FloatType, GlobalId, Int};

/// Splits `L"text"` into its prefix and what lies between the quotes.
fn unquote(token: &str) -> (&str, &str) {
    let open = token.find(['"', '\'']).unwrap_or(0);
    (&token[..open], token.get(open + 1..token.len().saturating_sub(1)).unwrap_or(""))
}

fn unescape(text: &str, units: &mut Vec<u32>) {
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            units.push(byte.into());
            continue;
        }
        let escape = bytes.next().unwrap_or(b'\\');
        let mut digits = |radix: u32, most: usize, mut value: u32| {
            for _ in 0..most {
                let Some(digit) = bytes.peek().and_then(|&next| char::from(next).to_digit(radix)) else { break };
                value = value.wrapping_mul(radix).wrapping_add(digit);
                bytes.next();
            }
            value
        };
        units.push(match escape {
            b'0'..=b'7' => digits(8, 2, u32::from(escape - b'0')),
            b'x' => digits(16, usize::MAX, 0),
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'v' => 11,
            b'f' => 12,
            b'r' => 13,
            other => other.into(),
        });
    }
}

/// Reads the digits of `0x1.8p3`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = &fraction[..fraction.len().min(48)];
    let mantissa = Int::from_str_radix(&format!("0{whole}{fraction}"), 16).ok()?.as_f64();
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    // In two steps, so that a power beyond the range of `f64` can still give a value within it.
    Some(mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

impl Lowerer<'_> {
    pub fn constant(&mut self, constant: &Node<Constant>) -> Outcome<Value> {
        let (value, imaginary) = match &constant.node {
            Constant::Integer(integer) => (self.integer_literal(integer, constant.span)?, integer.suffix.imaginary),
            Constant::Float(float) => (self.float_literal(float, constant.span)?, float.suffix.imaginary),
            Constant::Character(token) => (self.character(token), false),
        };
        if imaginary {
            self.unknown(&complex_type(&value.ty), constant.span.into(), "a complex number")
        } else {
            Ok(value)
        }
    }

    fn integer_literal(&self, literal: &lang_c::ast::Integer, span: Span) -> Outcome<Value> {
        let radix = match literal.base {
            IntegerBase::Decimal => 10,
            IntegerBase::Octal => 8,
            IntegerBase::Hexadecimal => 16,
            IntegerBase::Binary => 2,
        };
        let least = match literal.suffix.size {
            IntegerSize::Int => 0,
            IntegerSize::Long => 1,
            IntegerSize::LongLong => 2,
        };
        let signs: &[bool] = match (literal.suffix.unsigned, radix) {
            (true, _) => &[false],
            (false, 10) => &[true],
            (false, _) => &[true, false],
        };
        let ranks = [Rank::Int, Rank::Long, Rank::LongLong].into_iter().skip(least);
        let listed = ranks.flat_map(|rank| signs.iter().map(move |&signed| (rank, signed)));
        let mut types = listed
            .chain([(Rank::LongLong, false)])
            .map(|(rank, signed)| Integer::standard(self.target(), rank, signed));
        let value = u128::from_str_radix(&literal.number, radix).ok().map(Int::from);
        match value.and_then(|value| Some((value, types.find(|ty| value <= ty.range().max())?))) {
            Some((value, ty)) => Ok(Value::new(Expr::Int(value), ty)),
            None => self.invalid(span, "this constant is too large for any integer type"),
        }
    }

    fn float_literal(&mut self, literal: &Float, span: Span) -> Outcome<Value> {
        let ty = match &literal.suffix.format {
            FloatFormat::Float => Real::new(self.target(), Precision::Float).into(),
            FloatFormat::Double if self.target().single_precision_constants => {
                Real::new(self.target(), Precision::Float).into()
            }
            FloatFormat::Double => Real::new(self.target(), Precision::Double).into(),
            FloatFormat::LongDouble => Real::new(self.target(), Precision::LongDouble).into(),
            FloatFormat::TS18661Format(format) => self.interchange_type(format),
        };
        let Some(format) = ty.real().map(Real::format) else {
            return self.unknown(&ty, span.into(), &format!("the type `{ty}`"));
        };
        let value = match (&literal.base, format) {
            (FloatBase::Hexadecimal, _) => hexadecimal_float(&literal.number),
            (FloatBase::Decimal, FloatType::Single) => literal.number.parse::<f32>().ok().map(f64::from),
            (FloatBase::Decimal, _) => literal.number.parse().ok(),
        };
        match value {
            Some(value) => Ok(Value::new(fold::float(format, value), ty)),
            None => self.invalid(span, "this is not a floating constant"),
        }
    }

    fn unit_type(&self, prefix: &str) -> Integer {
        let target = self.target();
        match prefix {
            "L" => Integer::standard(target, target.wchar_t, target.wchar_signed),
            "u" => Integer::of_size(target, 2, false),
            "U" => Integer::of_size(target, 4, false),
            _ => Integer::plain_char(target),
        }
    }

    fn character(&self, token: &str) -> Value {
        let ((prefix, text), mut units) = (unquote(token), Vec::new());
        unescape(text, &mut units);
        let unit_type = self.unit_type(prefix);
        let last = fold::wrap(unit_type.range(), Expr::int(units.last().copied().unwrap_or(0)));
        match units.len() {
            _ if !prefix.is_empty() => Value::new(last, unit_type),
            0 | 1 => Value::new(last, self.int()),
            _ => {
                let packed = units.iter().fold(Int::ZERO, |packed, &unit| (packed << 8) | Int::from(unit & 0xff));
                Value::new(Expr::Int(self.int().range().wrap(packed)), self.int())
            }
        }
    }

    /// The type and values of a string's elements, without the terminator.
    pub fn decode_string(&self, literal: &Node<StringLiteral>) -> (Integer, Vec<u32>) {
        let (mut prefix, mut units) = ("", Vec::new());
        for (own_prefix, text) in literal.node.iter().map(|token| unquote(token)) {
            prefix = if own_prefix.is_empty() { prefix } else { own_prefix };
            unescape(text, &mut units);
        }
        (self.unit_type(prefix), units)
    }

    pub fn string(&mut self, literal: &Node<StringLiteral>) -> Memory {
        let (element, units) = self.decode_string(literal);
        self.string_object(element, units, || literal.node.join(" "), literal.span)
    }

    /// `__func__`.
    pub fn function_name(&mut self, span: Span) -> Memory {
        let name = self.code.name.clone();
        let units = name.bytes().map(u32::from).collect();
        self.string_object(Integer::plain_char(self.target()), units, || format!("\"{name}\""), span)
    }

    /// Equal literals are one object, as compilers make them.
    fn string_object(&mut self, element: Integer, units: Vec<u32>, name: impl Fn() -> String, span: Span) -> Memory {
        let ty = Ty::from(element).array(Length::Fixed(units.len() as u64 + 1));
        let key = (element.size, units);
        let id = match self.literals.get(&key) {
            Some(&id) => id,
            None if !self.keeps_names() => GlobalId(PLACEHOLDER),
            None => {
                let id = self.add_global(name(), self.loc(span), &ty);
                let values = self.text_values(&ty, &element.into(), 0, &key.1);
                let global = &mut self.globals[id.index()];
                (global.read_only, global.initialiser) = (true, Some(values));
                self.literals.insert(key, id);
                id
            }
        };
        Memory::named(Expr::Global(id), ty, span).read_only(true)
    }
}
