//! The obligations of the MISRA rules that are about values, and so are left to the verifier.

use lang_c::ast::{BinaryOperator as C, Expression, UnaryOperator};

use super::context::{Lowerer, Outcome, Source, Value};
use super::expression::{Operand, binary_parts, unary_parts};
use super::fold;
use super::place::{Memory, Place};
use super::types::{Integer, Parameter};
use crate::checks::Check;
use crate::frontend::{Rank, syntax};
use crate::ir::{Binary, Expr, Int, IntType, Span};

/// An operand that nests deeper is taken at its C type, which keeps a long expression linear.
const DEEPEST_OPERAND: u32 = 8;

impl<'a> Lowerer<'a> {
    fn probes(&self, check: Check) -> bool {
        self.wants(check) && self.is_reported() && !self.code.in_ghost_code
    }

    /// The `shift` check covers an operand that promotion does not widen.
    pub fn probe_shift(&mut self, op: &C, operand: &'a syntax::Expr, count: &Value, source: Source) -> Outcome<()> {
        if !matches!(op, C::ShiftLeft | C::ShiftRight) || !(self.probes(Check::ShiftWidth) || self.is_outlining()) {
            return Ok(());
        }
        let (Some(essential), Some(own)) = (self.essential_type(operand, 0)?, self.type_of(operand)?.integer()) else {
            return Ok(());
        };
        let (width, promoted) = (Int::from(essential.bits), Int::from(own.promoted(self.target()).range().bits));
        match fold::constant(&count.expr) {
            Some(count) if (width..promoted).contains(&count) => self.record_breach(Check::ShiftWidth, source, true),
            None if width < promoted && self.probes(Check::ShiftWidth) => {
                self.check(Check::ShiftWidth, source, fold::less(count.expr.clone(), Expr::Int(width)));
            }
            _ => {}
        }
        Ok(())
    }

    /// The type that an integer expression would have if nothing were promoted.
    fn essential_type(&mut self, expr: &'a syntax::Expr, depth: u32) -> Outcome<Option<IntType>> {
        let operand = self.unevaluated(|this| this.operand(expr))?;
        let Some(own) = operand.ty().integer() else { return Ok(None) };
        let target = self.target();
        let smallest = |signed, fits: &dyn Fn(IntType) -> bool| {
            let ranks =
                [Rank::Char, Rank::Short, Rank::Int].map(|rank| Integer::standard(target, rank, signed).range());
            Some(ranks.into_iter().find(|&range| fits(range)).unwrap_or(own.range()))
        };
        if let Operand::Place(place) = &operand {
            return Ok(match place {
                Place::Memory(memory) if memory.bits.is_some() => {
                    smallest(own.signed, &|range| memory.bits.is_some_and(|bits| bits.width <= range.bits))
                }
                _ => Some(own.range()),
            });
        }
        if matches!(expr.node, Expression::Cast(_)) || own.size != self.int().size || depth == DEEPEST_OPERAND {
            return Ok(Some(own.range()));
        }
        let operands: Vec<&syntax::Expr> = match (&expr.node, unary_parts(expr), binary_parts(expr)) {
            (Expression::Conditional(it), ..) => vec![&it.node.then_expression, &it.node.else_expression],
            (_, Some((UnaryOperator::Plus | UnaryOperator::Minus | UnaryOperator::Complement, it)), _) => vec![it],
            (.., Some(it)) => match it.operator.node {
                C::ShiftLeft | C::ShiftRight => vec![&it.lhs],
                C::Plus | C::Minus | C::Multiply | C::Divide | C::Modulo => vec![&it.lhs, &it.rhs],
                C::BitwiseAnd | C::BitwiseOr | C::BitwiseXor => vec![&it.lhs, &it.rhs],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        let mut types = Vec::new();
        for operand in operands {
            types.extend(self.essential_type(operand, depth + 1)?);
        }
        let widest = types.iter().copied().max().filter(|widest| types.iter().all(|it| it.signed == widest.signed));
        Ok(match self.try_integer_constant(expr)? {
            Some(value) => {
                let signed = widest.map_or(own.signed, |widest| widest.signed);
                smallest(signed, &|range| (range.min()..=range.max()).contains(&value))
            }
            None => widest.or(Some(own.range())),
        })
    }

    pub fn probe_argument(&mut self, parameter: &Parameter, argument: &Value, source: Source) {
        if let Some(size) = parameter.array_size.filter(|_| self.probes(Check::ArrayArgument)) {
            self.check(Check::ArrayArgument, source, fold::in_bounds(argument.expr.clone(), Expr::int(size), false));
        }
    }

    /// Comes before each return.
    pub fn probe_return(&mut self) {
        self.mark_return();
        // Callers rely on the promise, so it is an obligation whether or not its own check is on.
        if self.code.is_noreturn && self.is_reported() {
            let site = match self.probes(Check::Noreturn) {
                true => self.site_at(Check::Noreturn, self.code.loc, self.code.name.clone()),
                false => self.site_at(Check::Postcondition, self.code.loc, "_Noreturn".into()),
            };
            self.code.emit(crate::ir::Op::Check(site, fold::boolean(false)));
        }
    }

    /// An assignment of `value`, before it is converted. C lets objects of one type coincide exactly.
    pub fn probe_overlap(&mut self, to: &Memory, value: &Value, source: Source) {
        if !self.probes(Check::Overlap) && !self.is_outlining() {
            return;
        }
        let (from, bits, member) = match &value.expr {
            Expr::Load(access) => (&access.pointer, access.bits, access.member),
            pointer if value.ty.record().is_some() => (pointer, None, None),
            _ => return,
        };
        let pointer = to.pointer();
        let is_object = |root: &Expr| matches!(root, Expr::Global(_) | Expr::Local(_));
        let (a, b) = (fold::root(&pointer), fold::root(from));
        let is_alike = to.ty.unqualified().is_compatible(&value.ty) && to.bits.is_none() && bits.is_none();
        // A member with no union on the way to it overlaps no other.
        let are_members = to.member().is_some() && member.is_some();
        if (is_object(a) && is_object(b) && a != b) || (is_alike && to.ty.is_scalar()) || are_members {
            return;
        }
        if to.bits.is_some() || bits.is_some() {
            return self.record_breach(Check::Overlap, source, false);
        }
        if self.probes(Check::Overlap) {
            let span = |pointer: &Expr, size: Option<u64>| {
                Box::new(Span { pointer: pointer.clone(), size: Expr::int(size.unwrap_or(0)) })
            };
            let apart = Expr::Disjoint(span(&pointer, to.ty.size()), span(from, value.ty.size()));
            let same = fold::binary(Binary::PointerEqual, pointer.clone(), from.clone());
            self.check(Check::Overlap, source, if is_alike { fold::or(same, apart) } else { apart });
        }
    }
}
