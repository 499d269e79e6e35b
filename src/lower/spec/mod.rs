//! Specifications. Their expressions go through the same lowering as code, but emit nothing: each
//! check becomes a condition of the expression's being defined.

mod clauses;
mod collections;
mod forms;
mod frame;
mod ghost;
mod hidden;
mod invariants;
mod outputs;
mod sequence;

pub use frame::{Frame, Kinds};
pub use hidden::held_names;
pub use invariants::{Invariants, Upkeep};
pub use sequence::Sequence;

use lang_c::ast::{BinaryOperator as C, Expression};

use super::context::{Lowerer, Outcome, Source, Value};
use super::expression::{Operand, binary_parts};
use super::fold;
use super::place::Place;
use super::types::Ty;
use crate::checks::Check;
use crate::frontend::syntax::{self, Binder, Spec};
use crate::ir::{Claim, Expr, FoldOp, Op, SiteId, SnapshotId};

/// What the words of a specification mean where it stands.
#[derive(Clone, Copy)]
pub struct Setting {
    pub old: SnapshotId,
    pub previous: Option<SnapshotId>,
    /// In a postcondition there is a `result`, and parameters have their values on entry.
    pub is_post: bool,
    pub is_pre: bool,
    /// The state in which the current operand is read, if not the current one.
    pub within: Option<SnapshotId>,
}

impl Setting {
    pub const PLAIN: Setting =
        Setting { old: SnapshotId::ENTRY, previous: None, is_post: false, is_pre: false, within: None };
}

pub struct SpecState {
    pub setting: Setting,
    /// What must hold for all so far to be defined.
    pub conditions: Vec<Expr>,
}

impl SpecState {
    /// That memory is live and initialised goes without saying in a specification.
    pub fn require(&mut self, check: Check, condition: Expr) {
        if !matches!(check, Check::Lifetime | Check::Uninit) {
            self.add(condition);
        }
    }

    fn add(&mut self, condition: Expr) {
        if fold::constant_truth(&condition) != Some(true)
            && !self.conditions.iter().rev().take(32).any(|it| *it == condition)
        {
            self.conditions.push(condition);
        }
    }
}

impl<'a> Lowerer<'a> {
    /// There, an atomic object has what was last left in it.
    pub fn in_precondition(&self) -> bool {
        self.setting().is_pre
    }

    fn setting(&self) -> Setting {
        self.code.spec.as_ref().map_or(Setting::PLAIN, |spec| spec.setting)
    }

    /// The state that `old` or `prev` has put the current operand in.
    pub fn earlier_state(&self) -> Option<SnapshotId> {
        self.setting().within
    }

    /// Runs `work` as a specification. Also gives the condition on which it is defined.
    fn specified<T>(&mut self, setting: Setting, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(Expr, T)> {
        let outer = self.code.spec.replace(SpecState { setting, conditions: Vec::new() });
        let outcome = work(self);
        let own = std::mem::replace(&mut self.code.spec, outer);
        Ok((fold::all(own.into_iter().flat_map(|spec| spec.conditions)), outcome?))
    }

    /// Lowers an operand that is not always evaluated.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(Expr, T)> {
        self.specified(self.setting(), work)
    }

    fn require(&mut self, condition: Expr) {
        self.code.spec.iter_mut().for_each(|spec| spec.add(condition.clone()));
    }

    fn spec_condition(&mut self, expr: &'a syntax::Expr) -> Outcome<Expr> {
        let value = self.value(expr)?;
        self.condition(value, expr.span.into())
    }

    /// That `expr` is defined and true. Guards are not repeated, as they are in an operand.
    fn holds(&mut self, expr: &'a syntax::Expr) -> Outcome<Expr> {
        let (defined, holds) = self.guarded(|this| match (Spec::of(expr), binary_parts(expr)) {
            (_, Some(both)) if both.operator.node == C::LogicalAnd => {
                Ok(fold::and(this.holds(&both.lhs)?, this.holds(&both.rhs)?))
            }
            (_, Some(either)) if either.operator.node == C::LogicalOr => {
                Ok(fold::or(this.spec_condition(&either.lhs)?, this.holds(&either.rhs)?))
            }
            (Some(Spec::Implies(a, b)), _) => Ok(fold::implies(this.spec_condition(a)?, this.holds(b)?)),
            (Some(Spec::Bind { binder: binder @ (Binder::Forall | Binder::Exists), name, domain, body }), _) => {
                let sequence = this.domain(domain)?;
                let body = this.with_name(name, sequence.element.clone(), |this| this.holds(body))?;
                Ok(sequence.fold(if binder == Binder::Forall { FoldOp::All } else { FoldOp::Any }, body))
            }
            _ => this.spec_condition(expr),
        })?;
        Ok(fold::and(defined, holds))
    }

    fn written_site(&mut self, check: Check, item: &syntax::Expr) -> SiteId {
        let site = self.site_at(check, self.loc(item.span), self.unit().text(item.span));
        self.code.sites[site.index()].written = true;
        site
    }

    fn claim(&mut self, check: Check, setting: Setting, item: &'a syntax::Expr) -> Outcome<Claim> {
        let (_, condition) = self.specified(setting, |this| this.holds(item))?;
        Ok(Claim { site: self.written_site(check, item), condition })
    }

    /// A claim that is not modelled costs only itself.
    fn unless_unmodelled<T>(&mut self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err(fault) if !fault.invalid => {
                self.note_unsupported(fault.loc, fault.message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn written_assertion(&mut self, items: &'a [syntax::Expr]) -> Outcome<()> {
        for item in items {
            let claim = self.claim(Check::Assertion, Setting::PLAIN, item);
            if let Some(Claim { site, condition }) = self.unless_unmodelled(claim)? {
                self.at(item.span);
                self.rely_on_types_in([&condition]);
                self.code.emit(Op::Check(site, condition));
            }
        }
        Ok(())
    }

    pub fn written_assumption(&mut self, items: &'a [syntax::Expr]) -> Outcome<()> {
        for item in items {
            let Claim { site, condition } = self.assumption(item)?;
            self.at(item.span);
            // The site is there to be reported if the assumption is contradictory.
            self.code.emit(Op::Check(site, fold::boolean(true)));
            self.code.emit(Op::Assume(condition));
        }
        Ok(())
    }

    fn assumption(&mut self, item: &'a syntax::Expr) -> Outcome<Claim> {
        if self.is_reported() {
            self.assumptions.push(format!("{} assumes {}", self.code.name, self.unit().text(item.span)));
        }
        self.claim(Check::Assertion, Setting::PLAIN, item)
    }

    /// The value of an expression in ghost code, whose being defined is an obligation.
    pub fn ghost_value(&mut self, expr: &'a syntax::Expr) -> Outcome<Value> {
        if self.in_spec() {
            return self.value(expr);
        }
        if let Some(value) = self.modification(expr, true)? {
            return Ok(value);
        }
        if self.lemma_call(expr)? {
            return Ok(Value::void());
        }
        if matches!(syntax::Marker::of(expr), Some(syntax::Marker::Assert(_) | syntax::Marker::Assume(_))) {
            let operand = self.operand(expr)?;
            return self.read_operand(operand);
        }
        let (defined, value) = self.specified(Setting::PLAIN, |this| this.value(expr))?;
        self.rely_on_types_in([&value.expr]);
        self.check_defined(defined, expr);
        Ok(value)
    }

    fn check_defined(&mut self, defined: Expr, expr: &syntax::Expr) {
        if fold::constant_truth(&defined) != Some(true) {
            let site = self.written_site(Check::Assertion, expr);
            self.at(expr.span);
            self.code.emit(Op::Check(site, defined));
        }
    }

    /// A parameter in a postcondition, or under `old`, is what the caller passed.
    pub fn as_specifications_see(&self, operand: Operand) -> Operand {
        let Some(SpecState { setting, .. }) = self.code.spec else { return operand };
        match operand {
            Operand::Place(Place::Register(variable, _)) if setting.is_post => {
                Value::new(fold::at(SnapshotId::ENTRY, Expr::Reg(variable.register)), variable.ty.unqualified()).into()
            }
            Operand::Place(Place::Memory(mut memory)) => match memory.base {
                Expr::Reg(_) if setting.is_post => {
                    (memory.base, memory.snapshot) =
                        (fold::at(SnapshotId::ENTRY, memory.base), Some(SnapshotId::ENTRY));
                    (*memory).into()
                }
                Expr::Local(local) if setting.within == Some(SnapshotId::ENTRY) => match self.code.arrivals.get(&local)
                {
                    Some(&register) => Value::new(Expr::Reg(register), memory.ty.unqualified()).into(),
                    None => (*memory).into(),
                },
                _ => (*memory).into(),
            },
            other => other,
        }
    }

    /// Lowers the forms that a specification treats differently from code.
    pub fn spec_operand(&mut self, expr: &'a syntax::Expr) -> Outcome<Option<Operand>> {
        if let Some(form) = Spec::of(expr) {
            return self.form(form, expr).map(Some);
        }
        if let Some(operand) = self.sequence_query(expr)? {
            return Ok(Some(operand));
        }
        let source = expr.span.into();
        if let Some((symbol, result)) = self.function_on_sequences(expr) {
            let value = self.expand(symbol, expr, Self::value)?;
            return Ok(Some(self.spec_argument(value, &result, source)?.into()));
        }
        let value = match &expr.node {
            Expression::BinaryOperator(binary) => match binary.node.operator.node {
                C::LogicalAnd => self.short_circuit(&binary.node.lhs, &binary.node.rhs, true, fold::and)?,
                C::LogicalOr => self.short_circuit(&binary.node.lhs, &binary.node.rhs, false, fold::or)?,
                C::Equals | C::NotEquals => match self.aggregates_equal(&binary.node.lhs, &binary.node.rhs)? {
                    Some(equal) if binary.node.operator.node == C::Equals => self.truth_value(equal),
                    Some(equal) => self.truth_value(fold::not(equal)),
                    None => return Ok(None),
                },
                _ => return Ok(None),
            },
            Expression::Conditional(choice) => {
                let condition = self.spec_condition(&choice.node.condition)?;
                let (a_defined, a) = self.guarded(|this| this.value(&choice.node.then_expression))?;
                let (b_defined, b) = self.guarded(|this| this.value(&choice.node.else_expression))?;
                self.require(fold::select(condition.clone(), a_defined, b_defined));
                let ty = self.type_of_either(&a, &b, source)?.qualified(|all| all.non_null = false);
                Value::new(
                    fold::select(condition, self.cast(a, &ty, source)?.expr, self.cast(b, &ty, source)?.expr),
                    ty,
                )
            }
            Expression::Statement(_) | Expression::VaArg(_) => {
                return self.unmodelled(source, "a statement inside a specification");
            }
            _ => return Ok(None),
        };
        Ok(Some(value.into()))
    }

    fn type_of_either(&mut self, a: &Value, b: &Value, source: Source) -> Outcome<Ty> {
        let as_of = a.ty.qualifiers.as_of;
        if as_of != b.ty.qualifiers.as_of {
            return self.unmodelled(source, "a choice between structs of different states");
        }
        Ok(self.choice_type(a, b, source)?.qualified(|all| all.as_of = as_of))
    }

    /// `b` counts only where the truth of `a` is `when`.
    fn short_circuit(
        &mut self,
        a: &'a syntax::Expr,
        b: &'a syntax::Expr,
        when: bool,
        combine: fn(Expr, Expr) -> Expr,
    ) -> Outcome<Value> {
        let a = self.spec_condition(a)?;
        let (defined, b) = self.guarded(|this| this.spec_condition(b))?;
        self.require(if when { fold::implies(a.clone(), defined) } else { fold::or(a.clone(), defined) });
        Ok(self.truth_value(combine(a, b)))
    }
}
