//! What a `printf` format takes from the arguments, and how much it writes.

use super::{Formatted, Width, larger, points_to_bytes, smaller};
use crate::checks::Check;
use crate::frontend::Rank;
use crate::ir::{Access, Binary, Expr, FloatOp, Fold, FoldOp, Int, Op, Span, Unary};
use crate::lower::call::Sourced;
use crate::lower::context::{Lowerer, Outcome, Source, Value};
use crate::lower::fold;
use crate::lower::types::{Integer, Precision, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Integer {
        width: Width,
        signed: bool,
        base: u8,
    },
    Character,
    /// `fixed` is for `%f`, whose length grows with the value.
    Float {
        precision: Precision,
        fixed: bool,
    },
    Pointer,
    Text,
    /// `%n`.
    Count,
    /// `%m`, which takes no argument.
    Error,
}

/// A field width or a precision.
#[derive(Clone, Copy)]
enum Amount {
    Fixed(u32),
    Given,
}

struct Conversion<'f> {
    text: &'f str,
    flags: &'f str,
    field: Option<Amount>,
    precision: Option<Amount>,
    kind: Kind,
}

fn amount(text: &str) -> Option<Amount> {
    match text {
        "*" => Some(Amount::Given),
        "" => Some(Amount::Fixed(0)),
        _ => text.parse().ok().map(Amount::Fixed),
    }
}

/// The conversions, and the number of other characters that are written. `None` where the format has
/// numbered arguments, wide characters or a conversion that is not standard.
fn parse(format: &str) -> Option<(Vec<Conversion<'_>>, usize)> {
    let (mut all, mut plain, mut rest) = (Vec::new(), 0, format);
    while let Some(start) = rest.find('%') {
        let end = start + 1 + rest[start + 1..].find(|c| !"-+ #'.*0123456789hljztL".contains(c))?;
        let (options, text) = (&rest[start + 1..end], &rest[start..=end]);
        let (numbers, modifier) = options.split_at(options.find(char::is_alphabetic).unwrap_or(options.len()));
        let (flags, numbers) = numbers.split_at(numbers.find(|c| !"-+ #'0".contains(c)).unwrap_or(numbers.len()));
        (plain, rest) = (plain + start, &rest[end + 1..]);
        let integer = |signed, base| Some(Kind::Integer { width: Width::named(modifier)?, signed, base });
        let kind = match (text.chars().last()?, modifier) {
            ('%', "") => {
                plain += 1;
                continue;
            }
            ('m', "") => Kind::Error,
            ('c', "") => Kind::Character,
            ('d' | 'i', _) => integer(true, 10)?,
            ('u', _) => integer(false, 10)?,
            ('o', _) => integer(false, 8)?,
            ('x' | 'X', _) => integer(false, 16)?,
            (letter, "" | "l" | "L") if "aAeEfFgG".contains(letter) => Kind::Float {
                precision: if modifier == "L" { Precision::LongDouble } else { Precision::Double },
                fixed: "fF".contains(letter),
            },
            ('p', "") => Kind::Pointer,
            ('n', _) => Kind::Count,
            ('s', "") => Kind::Text,
            _ => return None,
        };
        let (field, precision) = match numbers.split_once('.') {
            Some((field, precision)) => (field, Some(amount(precision)?)),
            None => (numbers, None),
        };
        let field = if field.is_empty() { None } else { Some(amount(field)?) };
        all.push(Conversion { text, flags, field, precision, kind });
    }
    Some((all, plain + rest.len()))
}

/// The least and the greatest number of characters.
type Extent = [Expr; 2];

/// A conversion with its arguments. A negative precision stands for none.
struct Field<'f> {
    conversion: &'f Conversion<'f>,
    width: Expr,
    precision: Expr,
    value: Option<Sourced>,
}

impl Lowerer<'_> {
    pub(super) fn print(&mut self, mut call: Formatted, format: Option<&str>) -> Outcome<Value> {
        let (name, source) = (call.name, call.source);
        let Some((conversions, plain)) = format.and_then(parse) else {
            self.assumptions.push(format!("{} passes {name} the arguments that its format expects", self.code.name));
            return self.call(call.called, call.given, source);
        };
        let is_measured = matches!(name, "sprintf" | "snprintf") && points_to_bytes(&call.given[0].0.ty);
        for argument in call.given.iter_mut().filter(|argument| is_measured && argument.0.ty.is_scalar()) {
            argument.0 = self.latch(argument.0.clone());
        }
        let mut arguments = call.given[call.position + 1..].iter();
        let fields: Vec<_> =
            conversions.iter().map_while(|it| self.printed_field(it, &mut arguments, source)).collect();
        if is_measured && fields.len() == conversions.len() {
            return self.print_to_buffer(call, &fields, plain);
        }
        // No verdict rests on a number that is only printed. Were `__LINE__` kept, moved code would miss the cache.
        let numbers = call.given.iter_mut().skip(call.position + 1).filter(|it| matches!(it.0.expr, Expr::Int(_)));
        numbers.for_each(|(value, _)| value.expr = Expr::int(0));
        self.call(call.called, call.given, source)
    }

    /// Takes and checks a conversion's arguments. `None` if one is missing or of the wrong type.
    fn printed_field<'f>(
        &mut self,
        conversion: &'f Conversion,
        arguments: &mut std::slice::Iter<Sourced>,
        source: Source,
    ) -> Option<Field<'f>> {
        let mut take = |this: &mut Self, kind: Kind| {
            let (at, problem) = match arguments.next() {
                Some(argument) if this.suits(&argument.0.ty, kind) => return Some(argument.clone()),
                Some((value, at)) => (*at, format!("{} suits {}", conversion.text, value.ty)),
                None => (source, format!("{} has an argument", conversion.text)),
            };
            this.format_check(at, problem, fold::boolean(false));
            None
        };
        let mut number = |this: &mut Self, amount: Option<Amount>, default: i32| match amount {
            None => Some(Expr::int(default)),
            Some(Amount::Fixed(count)) => Some(Expr::int(count)),
            Some(Amount::Given) => Some(fold::wrap(this.int().range(), take(this, Kind::Character)?.0.expr)),
        };
        let (width, precision) = (number(self, conversion.field, 0)?, number(self, conversion.precision, -1)?);
        let value = if conversion.kind == Kind::Error { None } else { Some(take(self, conversion.kind)?) };
        match (conversion.kind, &value) {
            (Kind::Text, Some((text, at))) => {
                let condition = self.is_printable(text, &precision);
                self.format_check(*at, format!("{} is given a live string", conversion.text), condition);
            }
            (Kind::Count, Some((pointer, at))) => {
                self.at(*at);
                let site = Some(self.site_at(Check::Unsupported, self.code.loc, format!("`{}`", conversion.text)));
                let pointers = vec![pointer.expr.clone()];
                let op = Op::Unsupported { site, results: Vec::new(), pointers, clobbers_memory: true };
                self.emit_writing(op, None, *at);
            }
            _ => {}
        }
        Some(Field { conversion, width, precision, value })
    }

    /// Types that are passed alike suit alike: `%x` takes an `int`, and `%ld` any integer of its size.
    fn suits(&self, ty: &Ty, kind: Kind) -> bool {
        let is_passed_as = |width| {
            let size = self.integer_of(width, true).promoted(self.target()).size;
            ty.integer().is_some_and(|integer| integer.promoted(self.target()).size == size)
        };
        match kind {
            Kind::Integer { width, .. } => is_passed_as(width),
            Kind::Character | Kind::Error => is_passed_as(Width::Of(Rank::Int)),
            Kind::Float { precision, .. } => {
                ty.real().is_some_and(|real| real.precision.max(Precision::Double) == precision)
            }
            Kind::Pointer | Kind::Count => ty.is_pointer(),
            Kind::Text => points_to_bytes(ty),
        }
    }

    fn is_printable(&mut self, text: &Value, precision: &Expr) -> Expr {
        let [live, length, room] =
            [Unary::Live, Unary::StringLength, Unary::BytesAfter].map(|op| Expr::unary(op, text.expr.clone()));
        let mut readable = fold::less(length, room.clone());
        if *precision != Expr::int(-1) {
            let (variable, ty) = (self.new_bound(), self.type_id(&Ty::from(Integer::plain_char(self.target()))));
            let pointer = fold::offset(text.expr.clone(), Expr::Bound(variable));
            let body = Expr::Initialised(Box::new(Access { pointer, ty, bits: None, member: None }));
            let high = fold::sub(precision.clone(), Expr::int(1));
            let set = fold::over(Fold { op: FoldOp::All, variable, low: Expr::int(0), high, body });
            readable = fold::or(fold::and(fold::between(Expr::int(0), precision.clone(), room), set), readable);
        }
        fold::all([fold::not(fold::is_null(text.expr.clone())), live, readable])
    }

    fn print_to_buffer(&mut self, call: Formatted, fields: &[Field], plain: usize) -> Outcome<Value> {
        let mut total = [0, 1].map(|_| Expr::int(plain as u64));
        for field in fields {
            let padding = larger(field.width.clone(), fold::sub(Expr::int(0), field.width.clone()));
            let [least, most] = self.printed_extent(field);
            let is_exact = least == most;
            let [least, most] = [least, most].map(|length| match field.conversion.field {
                Some(_) => larger(length, padding.clone()),
                None => length,
            });
            let most = self.kept_as_number(most);
            let least = if is_exact { most.clone() } else { self.kept_as_number(least) };
            total = [fold::add(total[0].clone(), least), fold::add(total[1].clone(), most)];
        }
        let limit = (call.name == "snprintf").then(|| fold::wrap(self.size_t().range(), call.given[1].0.expr.clone()));
        let written = total.clone().map(|length| {
            let size = fold::add(length, Expr::int(1));
            limit.clone().map_or(size.clone(), |limit| smaller(size, limit))
        });
        for field in fields.iter().filter(|field| field.conversion.kind == Kind::Text) {
            let Some((text, at)) = &field.value else { continue };
            let read = Span { pointer: text.expr.clone(), size: self.printed_extent(field)[1].clone() };
            let [possibly, surely] = written.clone().map(|size| {
                Expr::Disjoint(Box::new(Span { pointer: call.given[0].0.expr.clone(), size }), Box::new(read.clone()))
            });
            let condition = self.between_truths(surely, possibly, *at)?;
            self.format_check(*at, format!("{} is not given the output buffer", field.conversion.text), condition);
        }
        let has_no_zero = fields.iter().all(|field| field.conversion.kind != Kind::Character);
        let wide = self.wide();
        let mut more: Vec<Value> = total.into_iter().map(|length| Value::new(length, wide)).collect();
        more.push(self.truth_value(fold::boolean(has_no_zero)));
        self.call_literal(call, more)
    }

    /// Holds the sum of a format's lengths, each of which is cut short at what no `int` can count.
    fn wide(&self) -> Integer {
        Integer::standard(self.target(), Rank::LongLong, true)
    }

    fn kept_as_number(&mut self, length: Expr) -> Expr {
        let is_text = fold::mentions(&length, |part| matches!(part, Expr::Unary(Unary::StringLength, _)));
        let is_long = is_text && self.size_t().size > 4;
        let length = if is_long { smaller(length, Expr::int(UNKNOWN_LENGTH)) } else { length };
        self.latch(Value::new(length, self.wide())).expr
    }

    /// Before padding to the field's width.
    fn printed_extent(&mut self, Field { conversion, precision, value, .. }: &Field) -> Extent {
        let between = |least: i64, most: Expr| [Expr::int(least), most];
        let Some((value, _)) = value else { return between(0, Expr::int(UNKNOWN_LENGTH)) };
        let has_precision = fold::less_equal(Expr::int(0), precision.clone());
        let flag = |flags: &str| conversion.flags.contains(|flag| flags.contains(flag));
        match conversion.kind {
            Kind::Character => between(1, Expr::int(1)),
            Kind::Count | Kind::Error => between(0, Expr::int(0)),
            Kind::Pointer => between(1, Expr::int(4 + 2 * self.size_t().size)),
            Kind::Text => {
                let length = Expr::unary(Unary::StringLength, value.expr.clone());
                [0, 1].map(|_| {
                    fold::select(has_precision.clone(), smaller(length.clone(), precision.clone()), length.clone())
                })
            }
            Kind::Integer { width, signed, base } => {
                let range = self.integer_of(width, signed).range();
                let number = fold::wrap(range, value.expr.clone());
                let [negative, zero] = [fold::less, fold::equal].map(|test| test(number.clone(), Expr::int(0)));
                let digits = digits(&number, range.max(), base, signed);
                let padded = fold::select(zero.clone(), precision.clone(), larger(digits.clone(), precision.clone()));
                let digits = fold::select(has_precision, padded, digits);
                let length = match signed {
                    true if flag("+ ") => fold::add(digits, Expr::int(1)),
                    true => fold::add(digits, negative),
                    false => digits,
                };
                let prefix = if flag("#") { 2 } else { 0 };
                [length.clone(), fold::add(length, Expr::int(prefix))]
            }
            Kind::Float { fixed, .. } => {
                let is_hexadecimal = conversion.text.ends_with(['a', 'A']);
                let decimals =
                    fold::select(has_precision, precision.clone(), Expr::int(if is_hexadecimal { 30 } else { 6 }));
                // A sign and a point, and then either the whole part or a digit, `0x` and an exponent.
                let whole =
                    if fixed { self.whole_digits(value) } else { Expr::int(if is_hexadecimal { 10 } else { 7 }) };
                between(1, fold::add(fold::add(decimals, Expr::int(2)), whole))
            }
        }
    }

    /// At most this many come before the point, rounding included. `nan` and `inf` take the most.
    fn whole_digits(&self, value: &Value) -> Expr {
        let Some(format) = value.ty.real().map(|real| real.format()) else { return Expr::int(UNKNOWN_LENGTH) };
        let less = |a, b| fold::binary(Binary::Float(format, FloatOp::Less), a, b);
        let most = match format {
            crate::ir::FloatType::Single => 39,
            crate::ir::FloatType::Double => 309,
            crate::ir::FloatType::Extended => return Expr::int(4933),
        };
        (1..=7).rev().fold(Expr::int(most), |more, count| {
            let [low, high] = [-1.0, 1.0].map(|sign| fold::float(format, sign * (10f64.powi(count) - 0.5)));
            let is_small = fold::and(less(low, value.expr.clone()), less(value.expr.clone(), high));
            fold::select(is_small, Expr::int(count), more)
        })
    }
}

/// More than any call can write, since it returns the count as an `int`.
const UNKNOWN_LENGTH: i64 = 1 << 40;

/// How many digits the number has, apart from its sign.
fn digits(number: &Expr, greatest: Int, base: u8, signed: bool) -> Expr {
    let powers = std::iter::successors(Some(Int::from(base)), |power| Some(power * Int::from(base)));
    let powers: Vec<Int> = powers.take_while(|&power| power <= greatest).collect();
    (1..powers.len() as u32 + 1).zip(&powers).rev().fold(Expr::int(powers.len() as u32 + 1), |more, (count, &power)| {
        let above = if signed { fold::less(Expr::Int(-power), number.clone()) } else { fold::boolean(true) };
        fold::select(fold::and(above, fold::less(number.clone(), Expr::Int(power))), Expr::int(count), more)
    })
}
