//! Sets, bags and sorted copies, the choice of an element, and names for collections.

use std::rc::Rc;

use lang_c::ast::{BinaryOperator as C, Expression};

use super::Setting;
use super::forms::number;
use super::sequence::{Order, Sequence};
use crate::frontend::syntax::{self, Binder, ClauseKind, Domain};
use crate::ir::{Binary, Expr, FoldOp, IntType, Op};
use crate::lower::arithmetic::Modular;
use crate::lower::call::callee_name;
use crate::lower::context::{Binding, Lowerer, Outcome, Source, Value};
use crate::lower::fold;
use crate::lower::link::SymbolId;
use crate::lower::types::Ty;

/// Ghost functions on sequences are written out at each call, through this many levels.
const DEEPEST_EXPANSION: usize = 12;

fn negated(expr: Expr) -> Expr {
    fold::sub(Expr::int(0), expr)
}

impl<'a> Lowerer<'a> {
    /// The same collection with a variable of its own, so that it can stand inside the original.
    pub(super) fn renamed(&mut self, sequence: &Sequence) -> Sequence {
        let variable = self.new_bound();
        let rename = |expr: &Expr| fold::substitute(expr, &Expr::Bound(sequence.variable), &Expr::Bound(variable));
        let element = Value::new(rename(&sequence.element.expr), sequence.element.ty.clone());
        Sequence { variable, element, filter: sequence.filter.as_ref().map(rename), ..sequence.clone() }
    }

    /// A set as a bag: each element is left out where it has come before.
    pub(super) fn without_repeats(&mut self, set: Sequence, source: Source) -> Outcome<Sequence> {
        if set.order != Order::Set {
            return Ok(set);
        }
        let earlier = Sequence { high: fold::sub(Expr::Bound(set.variable), Expr::int(1)), ..self.renamed(&set) };
        let is_repeat = self.contains(&earlier, set.element.clone(), source)?;
        Ok(Sequence { order: Order::Bag, ..set.filtered(fold::not(is_repeat)) })
    }

    /// How many elements stand in the relation to the value.
    fn how_many(&mut self, sequence: &Sequence, relation: &C, value: Value, source: Source) -> Outcome<Expr> {
        let each = self.renamed(sequence);
        let holds = match relation {
            C::Equals => self.values_equal(each.element.clone(), value, source)?,
            _ => self.operate(relation, each.element.clone(), value, source, Modular::No)?.expr,
        };
        Ok(each.filtered(holds).count())
    }

    /// The same elements, in a form that gives the one at any place.
    pub(super) fn by_position(&mut self, sequence: Sequence, source: Source) -> Outcome<Sequence> {
        match sequence.order {
            Order::Given if sequence.filter.is_none() => Ok(sequence),
            Order::Set | Order::Bag => self.invalid(source, "the elements of a set or bag have no order"),
            Order::Given => self.tabulate(sequence.count(), |this, position| {
                let each = this.renamed(&sequence);
                let before =
                    Sequence { high: fold::sub(Expr::Bound(each.variable), Expr::int(1)), ..this.renamed(&each) };
                let index = each.fold(FoldOp::Choice, fold::equal(before.count(), position));
                this.instantiate(&sequence.element, sequence.variable, index, source)
            }),
            Order::Sorted { rising } => self.tabulate(sequence.count(), |this, position| {
                let each = this.renamed(&sequence);
                let relation = if rising { &C::LessOrEqual } else { &C::GreaterOrEqual };
                let rank = this.how_many(&each, relation, each.element.clone(), source)?;
                this.extreme(&each.filtered(fold::less(position, rank)), rising, source)
            }),
        }
    }

    /// The least element, or else the greatest. There must be one.
    pub(super) fn extreme(&mut self, sequence: &Sequence, least: bool, source: Source) -> Outcome<Value> {
        if sequence.element.ty.integer().is_none() {
            return self.unmodelled(source, format!("the order of a collection of `{}`", sequence.element.ty));
        }
        let signed = |expr: Expr| if least { expr } else { negated(expr) };
        let mut body = signed(sequence.element.expr.clone());
        if let Some(filter) = sequence.filter.clone() {
            let all = Sequence { filter: None, ..self.renamed(sequence) };
            body =
                fold::select(filter, body, negated(all.fold(FoldOp::Least, negated(signed(all.element.expr.clone())))));
        }
        let whole = Sequence { filter: None, ..sequence.clone() };
        Ok(Value::new(signed(whole.fold(FoldOp::Least, body)), sequence.element.ty.clone()))
    }

    /// `that` and `any`.
    pub(super) fn chosen_element(
        &mut self,
        binder: Binder,
        (name, domain, body): (&str, Domain<'a>, &'a syntax::Expr),
        source: Source,
    ) -> Outcome<Value> {
        let sequence = self.domain(domain)?;
        let (defined, body) =
            self.with_name(name, sequence.element.clone(), |this| this.guarded(|this| this.spec_condition(body)))?;
        self.require(sequence.fold(FoldOp::All, defined));
        let fitting = sequence.filtered(body);
        self.require(fitting.fold(FoldOp::Any, fold::boolean(true)));
        if binder == Binder::That {
            let other = self.renamed(&fitting);
            let same = self.values_equal(fitting.element.clone(), other.element.clone(), source)?;
            self.require(fitting.fold(FoldOp::All, other.fold(FoldOp::All, same)));
        }
        let index = self.renamed(&fitting).fold(FoldOp::Choice, fold::boolean(true));
        self.instantiate(&fitting.element, fitting.variable, index, source)
    }

    pub(super) fn collections_equal(&mut self, a: Sequence, b: Sequence, source: Source) -> Outcome<Expr> {
        match (a.order, b.order) {
            (Order::Set, Order::Set) => {
                let (in_b, in_a) =
                    (self.contains(&b, a.element.clone(), source)?, self.contains(&a, b.element.clone(), source)?);
                Ok(fold::and(a.fold(FoldOp::All, in_b), b.fold(FoldOp::All, in_a)))
            }
            (Order::Bag, Order::Bag) => self.same_elements(&a, &b, source),
            (Order::Sorted { rising }, Order::Sorted { rising: other }) if rising == other => {
                self.same_elements(&a, &b, source)
            }
            (Order::Set | Order::Bag, _) | (_, Order::Set | Order::Bag) => {
                self.invalid(source, "a set can be compared only with a set, and a bag with a bag")
            }
            (Order::Sorted { .. }, Order::Given) => self.collections_equal(b, a, source),
            (Order::Given, Order::Sorted { rising }) => {
                let sorted = self.is_sorted(&a, rising, source)?;
                Ok(fold::and(sorted, self.same_elements(&a, &b, source)?))
            }
            _ => {
                let (a, b) = (self.by_position(a, source)?, self.by_position(b, source)?);
                self.sequences_equal(&a, &b, source)
            }
        }
    }

    /// That each value comes as often in one as in the other.
    fn same_elements(&mut self, a: &Sequence, b: &Sequence, source: Source) -> Outcome<Expr> {
        let as_often = |this: &mut Self, values: &Sequence| {
            let [in_a, in_b] = [a, b].map(|it| this.how_many(it, &C::Equals, values.element.clone(), source));
            Outcome::Ok(values.fold(FoldOp::All, fold::equal(in_a?, in_b?)))
        };
        let (same_count, present) = (fold::equal(a.count(), b.count()), self.renamed(a));
        let of_present = as_often(self, &present)?;
        let Some((first, second)) = a.element.ty.integer().zip(b.element.ty.integer()) else {
            return Ok(fold::and(same_count, of_present));
        };
        let range = if first.range() == second.range() { first.range() } else { IntType::UNBOUNDED };
        let values = self.range(Expr::Int(range.min()), Expr::Int(range.max()));
        Ok(fold::and(same_count, Expr::binary(Binary::Restated, as_often(self, &values)?, of_present)))
    }

    /// Every pair is in order, which needs no induction to use.
    pub(super) fn is_sorted(&mut self, sequence: &Sequence, rising: bool, source: Source) -> Outcome<Expr> {
        let earlier = match sequence.order {
            Order::Given => self.renamed(sequence),
            order if order == (Order::Sorted { rising }) => return Ok(fold::boolean(true)),
            _ => self.by_position(sequence.clone(), source)?,
        };
        let later = Sequence { low: Expr::Bound(earlier.variable), ..self.renamed(&earlier) };
        let order = if rising { &C::LessOrEqual } else { &C::GreaterOrEqual };
        let in_order = self.operate(order, earlier.element.clone(), later.element.clone(), source, Modular::No)?.expr;
        Ok(earlier.fold(FoldOp::All, later.fold(FoldOp::All, in_order)))
    }

    /// What a name stands for that `let` or a parameter gives this expression.
    pub(super) fn meaning(&mut self, expr: &'a syntax::Expr) -> Outcome<Binding> {
        Ok(match self.is_sequence(expr)? {
            true => Binding::Sequence(Rc::new(self.sequence(expr)?)),
            false => Binding::Value(self.value(expr)?),
        })
    }

    /// A ghost variable that keeps a sequence as it is now.
    pub fn sequence_variable(&mut self, name: &str, initialiser: &'a syntax::Expr) -> Outcome<()> {
        let (defined, sequence) = self.specified(Setting::PLAIN, |this| this.sequence(initialiser))?;
        self.check_defined(defined, initialiser);
        let snapshot = self.code.new_snapshot();
        self.code.emit(Op::Snapshot(snapshot));
        self.code.ghost_snapshots.push(snapshot);
        self.bind(name, Binding::Sequence(Rc::new(sequence.at(snapshot))));
        Ok(())
    }

    /// The ghost function that `expr` calls, if it takes or gives a sequence.
    pub(super) fn function_on_sequences(&self, expr: &'a syntax::Expr) -> Option<(SymbolId, Ty)> {
        let Expression::Call(call) = &expr.node else { return None };
        let Binding::Symbol(symbol, ty) = self.lookup(callee_name(&call.node)?)? else { return None };
        let signature = ty.signature()?;
        let mut types = signature.parameters.iter().map(|parameter| &parameter.ty).chain([&signature.result]);
        types.any(Ty::is_sequence).then(|| (*symbol, signature.result.clone()))
    }

    /// Reads the function's `returns` with `read`, where its parameters stand for the call's arguments.
    pub(super) fn expand<T>(
        &mut self,
        symbol: SymbolId,
        expr: &'a syntax::Expr,
        read: impl FnOnce(&mut Self, &'a syntax::Expr) -> Outcome<T>,
    ) -> Outcome<T> {
        let resolved = self.linker.resolve(symbol);
        let (Expression::Call(call), Some(signature)) = (&expr.node, self.linker[resolved].ty.signature().cloned())
        else {
            return self.invalid(expr.span, "this is no call of a function");
        };
        if signature.parameters.len() != call.node.arguments.len() {
            return self.invalid(expr.span, format!("this call needs {} arguments", signature.parameters.len()));
        }
        let mut bindings = Vec::new();
        for (parameter, argument) in signature.parameters.iter().zip(&call.node.arguments) {
            bindings.push(match parameter.ty.is_sequence() {
                true => Binding::Sequence(Rc::new(self.sequence(argument)?)),
                false => {
                    let value = self.value(argument)?;
                    Binding::Value(self.spec_argument(value, &parameter.ty, argument.span.into())?)
                }
            });
        }
        self.expand_with(resolved, bindings, expr.span.into(), read)
    }

    /// Whether it is a ghost function that is only a name for its `returns`.
    pub(super) fn can_expand(&mut self, symbol: SymbolId) -> bool {
        let contracts = self.linker.contracts(symbol);
        let has_returns = contracts.iter().take(1).flat_map(|it| &it.clauses).any(|it| it.kind == ClauseKind::Returns);
        has_returns
            && self.linker[symbol].ty.qualifiers.ghost
            && !self.needs_ghost_body(symbol)
            && !self.code.expanding.contains(&symbol)
            && self.code.expanding.len() < DEEPEST_EXPANSION
    }

    pub(super) fn expand_with<T>(
        &mut self,
        symbol: SymbolId,
        bindings: Vec<Binding>,
        source: Source,
        read: impl FnOnce(&mut Self, &'a syntax::Expr) -> Outcome<T>,
    ) -> Outcome<T> {
        let contract = self.linker.contracts(symbol).into_iter().next().filter(|_| self.can_expand(symbol));
        let items =
            |kind| contract.iter().flat_map(|it| &it.clauses).filter(move |it| it.kind == kind).flat_map(|it| it.items);
        let (Some(contract), Some(returns)) = (&contract, items(ClauseKind::Returns).next()) else {
            return self.unmodelled(source, "a function on sequences that is more than a name for its `returns`");
        };
        self.code.expanding.push(symbol);
        let outcome = self.isolated(contract.position, contract.loc, |this| {
            this.scoped(|this| {
                let parameters = contract.signature.parameters.iter();
                parameters.zip(bindings).for_each(|(parameter, binding)| this.bind(&parameter.name, binding));
                for item in items(ClauseKind::Pre) {
                    let holds = this.holds(item)?;
                    this.require(holds);
                }
                read(this, returns)
            })
        });
        self.code.expanding.pop();
        outcome
    }

    /// `base` to a power that is not a constant.
    pub(super) fn repeated_product(&mut self, base: Expr, exponent: Expr) -> Value {
        number(self.range(Expr::int(1), exponent).fold(FoldOp::Product, base))
    }
}
