//! An array of arrays that is taken as bytes through a pointer to its first element.
//!
//! A pointer into a row is bounded by that row. `memset(&a[0][0], 0, sizeof a)` means all of `a`.

use lang_c::ast::{BinaryOperator, Constant, Expression, UnaryOperator};

use super::builder::Evaluation;
use super::context::{Lowerer, Outcome, Value};
use super::expression::{binary_parts, unary_parts};
use super::types::Ty;
use crate::frontend::syntax;

/// The `a` of `a[0]`.
fn indexed_by_zero(expr: &syntax::Expr) -> Option<&syntax::Expr> {
    let parts = binary_parts(expr).filter(|parts| parts.operator.node == BinaryOperator::Index)?;
    let Expression::Constant(index) = &parts.rhs.node else { return None };
    matches!(&index.node, Constant::Integer(index) if &*index.number == "0").then_some(&*parts.lhs)
}

fn is_character(ty: &Ty) -> bool {
    ty.integer().is_some_and(|integer| integer.size == 1)
}

impl<'a> Lowerer<'a> {
    /// The value of `expr` as a `wanted`, bounded by the whole array, if it is meant as the bytes of one. That is so of
    /// `&a[0][0]` unless it has that type already, and of `a[0]` too where `sizeof a` is among the `others`.
    pub fn all_rows(
        &mut self,
        expr: &'a syntax::Expr,
        wanted: &Ty,
        others: &'a [syntax::Expr],
    ) -> Outcome<Option<Value>> {
        if self.in_spec() || self.code.evaluation == Evaluation::Skipped {
            return Ok(None);
        }
        let Some(unit) = wanted.pointee().filter(|ty| ty.is_void() || is_character(ty)) else { return Ok(None) };
        let element = unary_parts(expr).filter(|(op, _)| **op == UnaryOperator::Address).map(|parts| parts.1);
        let Some(first_row) = element.map_or(Some(expr), indexed_by_zero) else { return Ok(None) };
        let mut whole = first_row;
        while let Some(outer) = indexed_by_zero(whole)
            && self.type_of(whole)?.element().is_some()
        {
            whole = outer;
        }
        if std::ptr::eq(whole, first_row) {
            return Ok(None);
        }
        let text = |expr: &syntax::Expr| self.unit().text(expr.span).replace(['(', ')', ' '], "");
        let is_its_size =
            |other: &syntax::Expr| matches!(&other.node, Expression::SizeOfVal(it) if text(&it.node.0) == text(whole));
        let is_meant = others.iter().any(is_its_size)
            || match element {
                Some(element) => unit.is_void() || !is_character(&self.type_of(element)?),
                None => false,
            };
        if !is_meant {
            return Ok(None);
        }
        let (rows, ty) = (self.value(whole)?, self.unevaluated(|this| this.value(expr))?.ty);
        Ok(Some(Value::new(rows.expr, ty.qualified(|all| all.non_null = rows.ty.qualifiers.non_null))))
    }
}
