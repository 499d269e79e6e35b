//! The arguments of the `printf` family, checked against a literal format.

use lang_c::ast::Expression;

use super::call::Sourced;
use super::context::{Lowerer, Source, Value};
use super::fold;
use super::types::{Integer, Precision, Ty};
use crate::checks::Check;
use crate::frontend::{Rank, syntax};
use crate::ir::{Access, Expr, Fold, FoldOp, Op, Unary};

/// What a conversion takes from the arguments.
#[derive(Clone, Copy)]
enum Wanted {
    Integer(Width),
    Float(Precision),
    Pointer,
    Text(Limit),
    /// `%n`.
    Count,
}

#[derive(Clone, Copy)]
enum Width {
    Of(Rank),
    OfPointer,
}

/// How many bytes of a string are read at most.
#[derive(Clone, Copy)]
enum Limit {
    None,
    Fixed(u64),
    /// The argument before the string says.
    Given,
}

/// Each argument that a format takes, with the conversion that takes it. `None` where the format
/// has numbered arguments, wide strings or a conversion that is not standard.
fn wanted_by(format: &str) -> Option<Vec<(&str, Wanted)>> {
    let (mut all, mut rest) = (Vec::new(), format);
    while let Some(start) = rest.find('%') {
        let end = start + 1 + rest[start + 1..].find(|c| !"-+ #'.*0123456789hljztL".contains(c))?;
        let (options, conversion) = (&rest[start + 1..end], rest.get(start..=end)?);
        let (numbers, length) = options.split_at(options.find(char::is_alphabetic).unwrap_or(options.len()));
        rest = &rest[end + 1..];
        all.extend(numbers.matches('*').map(|_| (conversion, Wanted::Integer(Width::Of(Rank::Int)))));
        let wanted = match (conversion.chars().last()?, length) {
            ('%' | 'm', "") => continue,
            ('c', "" | "l") => Wanted::Integer(Width::Of(Rank::Int)),
            ('d' | 'i' | 'o' | 'u' | 'x' | 'X', _) => Wanted::Integer(match length {
                "" | "h" | "hh" => Width::Of(Rank::Int),
                "l" => Width::Of(Rank::Long),
                "ll" | "j" => Width::Of(Rank::LongLong),
                "z" | "t" => Width::OfPointer,
                _ => return None,
            }),
            (letter, "" | "l") if "aAeEfFgG".contains(letter) => Wanted::Float(Precision::Double),
            (letter, "L") if "aAeEfFgG".contains(letter) => Wanted::Float(Precision::LongDouble),
            ('p', "") => Wanted::Pointer,
            ('n', _) => Wanted::Count,
            ('s', "") => Wanted::Text(match numbers.split_once('.').map(|parts| parts.1) {
                None => Limit::None,
                Some("*") => Limit::Given,
                Some("") => Limit::Fixed(0),
                Some(digits) => Limit::Fixed(digits.parse().ok()?),
            }),
            _ => return None,
        };
        all.push((conversion, wanted));
    }
    Some(all)
}

impl<'a> Lowerer<'a> {
    /// `name` is that of a library function.
    pub fn check_format(&mut self, name: &str, written: &'a [syntax::Expr], given: &mut [Sourced], source: Source) {
        let position = match name.strip_prefix('v').unwrap_or(name) {
            _ if self.in_spec() || !self.is_reported() => return,
            "printf" => 0,
            "fprintf" | "sprintf" => 1,
            "snprintf" => 2,
            _ => return,
        };
        let format = match written.get(position).map(|format| &format.node) {
            Some(Expression::StringLiteral(literal)) if !name.starts_with('v') => {
                let units = self.decode_string(literal).1.into_iter().take_while(|&unit| unit != 0);
                Some(units.map(|unit| char::from(unit as u8)).collect::<String>())
            }
            _ => None,
        };
        let Some(all) = format.as_deref().and_then(wanted_by) else {
            let assumption = format!("{} passes {name} the arguments that its format expects", self.code.name);
            return self.assumptions.push(assumption);
        };
        for (index, (conversion, wanted)) in (position + 1..).zip(all) {
            let Some((value, at)) = given.get(index) else {
                return self.format_check(source, format!("{conversion} has an argument"), fold::boolean(false));
            };
            match wanted {
                _ if !self.suits(&value.ty, wanted) => {
                    self.format_check(*at, format!("{conversion} suits {}", value.ty), fold::boolean(false));
                }
                Wanted::Text(limit) => {
                    let condition = self.is_printable(value, limit, &given[index - 1].0);
                    self.format_check(*at, format!("{conversion} is given a live string"), condition);
                }
                Wanted::Count => {
                    self.at(*at);
                    let site = Some(self.site_at(Check::Unsupported, self.code.loc, format!("`{conversion}`")));
                    let pointers = vec![value.expr.clone()];
                    let op = Op::Unsupported { site, results: Vec::new(), pointers, clobbers_memory: true };
                    self.emit_writing(op, None, *at);
                }
                Wanted::Integer(_) | Wanted::Float(_) | Wanted::Pointer => {}
            }
        }
        // No verdict rests on a number that is only printed. Were `__LINE__` kept, moved code would miss the cache.
        if matches!(name, "printf" | "fprintf") {
            let constants = given.iter_mut().skip(position + 1).filter(|(value, _)| matches!(value.expr, Expr::Int(_)));
            constants.for_each(|(value, _)| value.expr = Expr::int(0));
        }
    }

    fn format_check(&mut self, source: Source, text: String, condition: Expr) {
        self.at(source);
        let site = self.site_at(Check::Precondition, self.code.loc, text);
        self.code.emit(Op::Check(site, condition));
    }

    /// Types that are passed alike suit alike: `%x` takes an `int`, and `%ld` any integer of its size.
    fn suits(&self, ty: &Ty, wanted: Wanted) -> bool {
        match wanted {
            Wanted::Integer(width) => ty.integer().is_some_and(|integer| {
                let size = match width {
                    Width::Of(rank) => self.target().integer(rank).size as u8,
                    Width::OfPointer => self.size_t().size,
                };
                integer.promoted(self.target()).size == size
            }),
            Wanted::Float(precision) => {
                ty.real().is_some_and(|real| real.precision.max(Precision::Double) == precision)
            }
            Wanted::Pointer | Wanted::Count => ty.is_pointer(),
            Wanted::Text(_) => ty.pointee().is_some_and(|unit| unit.is_void() || unit.size() == Some(1)),
        }
    }

    fn is_printable(&mut self, text: &Value, limit: Limit, previous: &Value) -> Expr {
        let [live, length, room] =
            [Unary::Live, Unary::StringLength, Unary::BytesAfter].map(|op| Expr::unary(op, text.expr.clone()));
        let count = match limit {
            Limit::Fixed(count) => Some(Expr::int(count)),
            Limit::Given if previous.ty.integer().is_some() => Some(previous.expr.clone()),
            Limit::Given | Limit::None => None,
        };
        let ends = fold::less(length, room.clone());
        let readable = count.map_or(ends.clone(), |count| {
            let (variable, ty) = (self.new_bound(), self.type_id(&Ty::from(Integer::plain_char(self.target()))));
            let pointer = fold::offset(text.expr.clone(), Expr::Bound(variable));
            let body = Expr::Initialised(Box::new(Access { pointer, ty, bits: None, member: None }));
            let high = fold::sub(count.clone(), Expr::int(1));
            let set = fold::over(Fold { op: FoldOp::All, variable, low: Expr::int(0), high, body });
            fold::or(fold::and(fold::between(Expr::int(0), count, room), set), ends)
        });
        fold::all([fold::not(fold::is_null(text.expr.clone())), live, readable])
    }
}
