//! What a `scanf` format stores through the arguments.

use super::{Formatted, Width, points_to_bytes, smaller};
use crate::ir::{Expr, Unary};
use crate::lower::context::{Lowerer, Outcome, Value};
use crate::lower::fold;
use crate::lower::types::{Precision, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Integer(Width),
    /// `%n`, which the result does not count.
    Count(Width),
    Float(Precision),
    Characters(u32),
    /// Up to so many characters, and a terminator.
    Text(Option<u32>),
}

/// The conversions that store. `None` where one is not standard, or is for wide characters or a pointer.
fn parse(format: &str) -> Option<Vec<(&str, Kind)>> {
    let (mut all, mut rest) = (Vec::new(), format);
    while let Some(start) = rest.find('%') {
        let at = start + 1 + rest[start + 1..].find(|c| !"*0123456789hljztL".contains(c))?;
        let (options, letter) = (&rest[start + 1..at], rest[at..].chars().next()?);
        // A `]` that comes first in a set is one of its members.
        let first = at + if rest[at..].starts_with("[^") { 3 } else { 2 };
        let end = if letter == '[' { first + rest.get(first..)?.find(']')? } else { at };
        let text = &rest[start..=end];
        rest = &rest[end + 1..];
        if text == "%%" || options.starts_with('*') {
            continue;
        }
        let (digits, modifier) = options.split_at(options.find(char::is_alphabetic).unwrap_or(options.len()));
        let count = if digits.is_empty() { None } else { Some(digits.parse().ok().filter(|&count| count > 0)?) };
        let kind = match (letter, modifier) {
            ('d' | 'i' | 'o' | 'u' | 'x' | 'X', _) => Kind::Integer(Width::named(modifier)?),
            ('n', _) => Kind::Count(Width::named(modifier)?),
            ('c', "") => Kind::Characters(count.unwrap_or(1)),
            ('s' | '[', "") => Kind::Text(count),
            (_, "") if "aAeEfFgG".contains(letter) => Kind::Float(Precision::Float),
            (_, "l") if "aAeEfFgG".contains(letter) => Kind::Float(Precision::Double),
            (_, "L") if "aAeEfFgG".contains(letter) => Kind::Float(Precision::LongDouble),
            _ => return None,
        };
        all.push((text, kind));
    }
    Some(all)
}

impl Lowerer<'_> {
    pub(super) fn scan(&mut self, mut call: Formatted, format: Option<&str>) -> Outcome<Value> {
        let (source, position) = (call.source, call.position);
        let is_from_text = call.name == "sscanf";
        let Some(conversions) = format.and_then(parse).filter(|_| !is_from_text || call.given[0].0.ty.is_pointer())
        else {
            return self.call(call.called, call.given, source);
        };
        for argument in call.given.iter_mut().filter(|argument| argument.0.ty.is_scalar()) {
            argument.0 = self.latch(argument.0.clone());
        }
        let (input, targets) = (call.given[0].0.expr.clone(), call.given[position + 1..].to_vec());
        let counted = conversions.iter().filter(|conversion| !matches!(conversion.1, Kind::Count(_))).count();
        let result = self.call_literal(call, vec![Value::new(Expr::int(counted as u64), self.int())])?;
        let result = self.latch(result);
        let size_t = self.size_t();
        let available =
            is_from_text.then(|| self.latch(Value::new(Expr::unary(Unary::StringLength, input), size_t)).expr);
        let mut before = 0u32;
        for (index, (text, kind)) in conversions.into_iter().enumerate() {
            let Some((target, at)) = targets.get(index).cloned() else {
                self.format_check(source, format!("{text} has an argument"), fold::boolean(false));
                break;
            };
            if !self.can_receive(&target.ty, kind) {
                self.format_check(at, format!("{text} suits {}", target.ty), fold::boolean(false));
                break;
            }
            let [live, writable, room] =
                [Unary::Live, Unary::Writable, Unary::BytesAfter].map(|op| Expr::unary(op, target.expr.clone()));
            let (size, fits) = match kind {
                Kind::Text(limit) => {
                    let longest = limit.map(Expr::int).into_iter().chain(available.clone()).reduce(smaller);
                    let surely = longest.clone().map_or(fold::boolean(false), |it| fold::less(it, room.clone()));
                    let size = longest.map_or(room.clone(), |it| smaller(fold::add(it, Expr::int(1)), room.clone()));
                    (size, self.between_truths(surely, fold::less(Expr::int(0), room), at)?)
                }
                Kind::Characters(count) => {
                    (Expr::int(count), fold::in_bounds(target.expr.clone(), Expr::int(count), count == 1))
                }
                _ => {
                    let size = Expr::int(target.ty.pointee().and_then(Ty::size).unwrap_or(0));
                    (size.clone(), fold::in_bounds(target.expr.clone(), size, true))
                }
            };
            let usable = fold::all([fold::not(fold::is_null(target.expr.clone())), live, writable, fits]);
            self.format_check(at, format!("{text} is given room for what it stores"), usable);
            // `%n` is sure to be reached only if a later conversion is.
            let is_stored = self.truth_value(fold::less(Expr::int(before), result.expr.clone()));
            let model = if matches!(kind, Kind::Text(_)) { "__model_scan_text" } else { "__model_scan_value" };
            let arguments = [target, Value::new(size, size_t), is_stored].map(|value| (value, at));
            let called = self.model(model, at)?;
            self.call(called, arguments.into(), at)?;
            before += u32::from(!matches!(kind, Kind::Count(_)));
        }
        Ok(result)
    }

    fn can_receive(&self, ty: &Ty, kind: Kind) -> bool {
        match kind {
            Kind::Integer(width) | Kind::Count(width) => {
                let wanted = self.integer_of(width, true).size;
                ty.pointee().and_then(Ty::integer).is_some_and(|it| it.size == wanted && it.range().bits > 1)
            }
            Kind::Float(precision) => ty.pointee().and_then(Ty::real).is_some_and(|real| real.precision == precision),
            Kind::Characters(_) | Kind::Text(_) => points_to_bytes(ty),
        }
    }
}
