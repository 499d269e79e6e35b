//! Calls of the `printf` and `scanf` families, checked against a literal format.
//!
//! Where the library has `__literal_X`, such a call of `X` goes there, with what the format tells.

mod print;
mod scan;

use lang_c::ast::Expression;

use super::call::{Called, Sourced};
use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::types::{Integer, Ty};
use crate::checks::Check;
use crate::frontend::library::LITERAL_PREFIX;
use crate::frontend::{Rank, syntax};
use crate::ir::{Expr, Op};

/// The size of an integer argument.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Of(Rank),
    OfPointer,
}

impl Width {
    fn named(modifier: &str) -> Option<Width> {
        Some(match modifier {
            "hh" => Width::Of(Rank::Char),
            "h" => Width::Of(Rank::Short),
            "" => Width::Of(Rank::Int),
            "l" => Width::Of(Rank::Long),
            "ll" | "j" => Width::Of(Rank::LongLong),
            "z" | "t" => Width::OfPointer,
            _ => return None,
        })
    }
}

/// A call, with the place of its format among the arguments.
struct Formatted<'n> {
    name: &'n str,
    called: Called,
    given: Vec<Sourced>,
    position: usize,
    source: Source,
}

impl<'a> Lowerer<'a> {
    /// Calls a function of the library, whose arguments are `written` and have been evaluated.
    pub fn library_call(
        &mut self,
        name: &str,
        called: Called,
        (written, given): (&'a [syntax::Expr], Vec<Sourced>),
        source: Source,
    ) -> Outcome<Value> {
        let position = match name.strip_prefix('v').unwrap_or(name) {
            _ if self.in_spec() || !self.is_reported() => None,
            "printf" | "scanf" => Some(0),
            "fprintf" | "sprintf" | "dprintf" | "fscanf" | "sscanf" => Some(1),
            "snprintf" => Some(2),
            _ => None,
        };
        let Some(position) = position else { return self.call(called, given, source) };
        let format = match written.get(position).map(|format| &format.node) {
            Some(Expression::StringLiteral(literal)) if !name.starts_with('v') => {
                let units = self.decode_string(literal).1.into_iter().take_while(|&unit| unit != 0);
                // Only the length of other text matters, so each byte stays one character.
                Some(units.map(|unit| if unit < 128 { char::from(unit as u8) } else { '?' }).collect::<String>())
            }
            _ => None,
        };
        let call = Formatted { name, called, given, position, source };
        if name.ends_with("scanf") { self.scan(call, format.as_deref()) } else { self.print(call, format.as_deref()) }
    }

    /// The library's function of this name.
    fn model(&mut self, name: &str, source: Source) -> Outcome<Called> {
        match self.linker.in_library(name) {
            Some(symbol) => self.direct(symbol, None, source),
            None => self.unmodelled(source, format!("`{name}`")),
        }
    }

    /// Makes the call with `more` in place of the arguments that follow the format.
    fn call_literal(&mut self, mut call: Formatted, more: Vec<Value>) -> Outcome<Value> {
        let called = self.model(&format!("{LITERAL_PREFIX}{}", call.name), call.source)?;
        call.given.truncate(call.position + 1);
        call.given.extend(more.into_iter().map(|value| (value, call.source)));
        self.call(called, call.given, call.source)
    }

    fn format_check(&mut self, source: Source, text: String, condition: Expr) {
        self.at(source);
        let site = self.site_at(Check::Precondition, self.code.loc, text);
        self.code.emit(Op::Check(site, condition));
    }

    /// A condition that is proved if `surely` holds, and seen to fail only if `possibly` does not.
    fn between_truths(&mut self, surely: Expr, possibly: Expr, source: Source) -> Outcome<Expr> {
        if surely == possibly {
            return Ok(surely);
        }
        let unknown = self.any_value(&Integer::BOOL.into(), source, None)?.expr;
        Ok(fold::and(possibly, fold::or(surely, unknown)))
    }

    fn integer_of(&self, width: Width, signed: bool) -> Integer {
        match width {
            Width::Of(rank) => Integer::standard(self.target(), rank, signed),
            Width::OfPointer => Integer::of_size(self.target(), self.size_t().size.into(), signed),
        }
    }
}

fn points_to_bytes(ty: &Ty) -> bool {
    ty.pointee().is_some_and(|unit| unit.is_void() || unit.size() == Some(1))
}

fn larger(a: Expr, b: Expr) -> Expr {
    fold::select(fold::less(a.clone(), b.clone()), b, a)
}

fn smaller(a: Expr, b: Expr) -> Expr {
    fold::select(fold::less(a.clone(), b.clone()), a, b)
}
