//! Ranges, arrays and the sequences made from them, and the ghost members that describe them.

use lang_c::ast::{BinaryOperator as C, Expression, MemberOperator};

use super::forms::number;
use crate::frontend::Rank;
use crate::frontend::syntax::{self, Binder, Domain, Spec};
use crate::ir::{Binary, BoundId, Expr, Fold, FoldOp, SnapshotId, Unary};
use crate::lower::context::{Binding, Lowerer, Outcome, Source, Value};
use crate::lower::expression::{Operand, binary_parts};
use crate::lower::fold;
use crate::lower::place::{Memory, Reach};
use crate::lower::types::{Integer, Length};

/// The values of `element` for each `variable` from `low` to `high` that passes the filter.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub(super) variable: BoundId,
    pub(super) low: Expr,
    pub(super) high: Expr,
    pub element: Value,
    pub(super) filter: Option<Expr>,
    pub(super) order: Order,
    /// Whether `high` can lie more than one below `low`, as in a range that the user writes.
    pub(super) may_be_reversed: bool,
}

/// What is made of those values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Given,
    Sorted { rising: bool },
    Bag,
    Set,
}

/// The array that a pointer or an array expression lies in.
pub struct Extent {
    /// Element 0.
    pub first: Memory,
    pub lowest: Expr,
    pub limit: Expr,
}

/// The members that give a sequence.
const SEQUENCES: &[&str] = &[
    "indices", "all", "take", "drop", "slice", "concat", "append", "prepend", "tail", "front", "rev", "permndec",
    "permninc", "ran", "ranb",
];

/// And those that give a value.
const VALUES: &[&str] =
    &["lwb", "upb", "lim", "count", "offset", "base", "head", "last", "min", "max", "isndec", "isninc"];

fn one() -> Expr {
    Expr::int(1)
}

impl Sequence {
    pub fn fold(&self, op: FoldOp, body: Expr) -> Expr {
        let body = match (self.filter.clone(), op) {
            (None, _) => body,
            (Some(filter), FoldOp::All) => fold::implies(filter, body),
            (Some(filter), FoldOp::Any | FoldOp::Choice) => fold::and(filter, body),
            (Some(filter), _) => fold::select(filter, body, Expr::int(op.identity().unwrap_or(0))),
        };
        fold::over(Fold { op, variable: self.variable, low: self.low.clone(), high: self.high.clone(), body })
    }

    pub(super) fn filtered(self, condition: Expr) -> Sequence {
        Sequence { filter: Some(fold::all(self.filter.into_iter().chain([condition]))), ..self }
    }

    /// As it was at the snapshot.
    pub(super) fn at(self, snapshot: SnapshotId) -> Sequence {
        let at = |expr: Expr| if fold::is_timeless(&expr) { expr } else { fold::at(snapshot, expr) };
        let element = Value::new(at(self.element.expr), self.element.ty.read_at(snapshot));
        Sequence { low: at(self.low), high: at(self.high), element, filter: self.filter.map(at), ..self }
    }

    pub(super) fn is_timeless(&self) -> bool {
        [&self.low, &self.high, &self.element.expr].into_iter().chain(&self.filter).all(fold::is_timeless)
            && !self.element.ty.is_current_struct()
    }

    fn is_range(&self) -> bool {
        self.filter.is_none() && self.element.expr == Expr::Bound(self.variable)
    }

    pub(super) fn count(&self) -> Expr {
        let span = match &self.high {
            Expr::Binary(Binary::Sub, limit, step) if **step == one() => fold::sub((**limit).clone(), self.low.clone()),
            high => fold::add(fold::sub(high.clone(), self.low.clone()), one()),
        };
        match self.filter {
            Some(_) => self.fold(FoldOp::Sum, one()),
            None if self.may_be_reversed => fold::select(fold::less(span.clone(), Expr::int(0)), Expr::int(0), span),
            None => span,
        }
    }
}

/// Splits `receiver.name` or `receiver.name(arguments)`.
fn member_parts(expr: &syntax::Expr) -> Option<(&syntax::Expr, &str, &[syntax::Expr])> {
    let (member, arguments) = match &expr.node {
        Expression::Call(call) => (&*call.node.callee, &call.node.arguments[..]),
        _ => (expr, &[][..]),
    };
    let Expression::Member(member) = &member.node else { return None };
    let member = Some(&member.node).filter(|member| member.operator.node == MemberOperator::Direct)?;
    Some((&member.expression, &member.identifier.node.name, arguments))
}

impl<'a> Lowerer<'a> {
    /// Counted from 0.
    fn nth(&self, sequence: &Sequence, index: Expr, source: Source) -> Outcome<Value> {
        self.instantiate(&sequence.element, sequence.variable, fold::add(sequence.low.clone(), index), source)
    }

    pub fn new_bound(&mut self) -> BoundId {
        self.code.bound_count += 1;
        BoundId(self.code.bound_count - 1)
    }

    pub(super) fn range(&mut self, low: Expr, high: Expr) -> Sequence {
        let variable = self.new_bound();
        Sequence {
            variable,
            low,
            high,
            element: number(Expr::Bound(variable)),
            filter: None,
            order: Order::Given,
            may_be_reversed: false,
        }
    }

    /// `count` elements, each made from its index.
    pub(super) fn tabulate(
        &mut self,
        count: Expr,
        element: impl FnOnce(&mut Self, Expr) -> Outcome<Value>,
    ) -> Outcome<Sequence> {
        let indices = self.range(Expr::int(0), fold::sub(count, one()));
        Ok(Sequence { element: element(self, Expr::Bound(indices.variable))?, ..indices })
    }

    /// The parts of a ghost member, as opposed to a struct's real one.
    pub(super) fn ghost_member(
        &mut self,
        expr: &'a syntax::Expr,
    ) -> Outcome<Option<(&'a syntax::Expr, &'a str, &'a [syntax::Expr])>> {
        let Some(parts @ (receiver, ..)) = member_parts(expr) else { return Ok(None) };
        if self.is_sequence(receiver)? {
            return Ok(Some(parts));
        }
        let ty = self.type_of(receiver)?;
        if ty.is_opaque() {
            return self.unmodelled(expr.span, format!("a value of type `{ty}`"));
        }
        Ok(ty.record().is_none().then_some(parts))
    }

    /// Whether the expression is a collection that has no C type.
    pub(super) fn is_sequence(&mut self, expr: &'a syntax::Expr) -> Outcome<bool> {
        match Spec::of(expr) {
            Some(Spec::Range(..) | Spec::Bind { binder: Binder::Those | Binder::Yield, .. }) => Ok(true),
            Some(Spec::Old(operand) | Spec::Prev(operand)) => self.is_sequence(operand),
            Some(Spec::Let { name, value, body }) => {
                let binding = self.unevaluated(|this| this.meaning(value))?;
                self.with_binding(name, binding, |this| this.is_sequence(body))
            }
            _ if self.named_sequence(expr).is_some() => Ok(true),
            _ if self.function_on_sequences(expr).is_some_and(|(_, result)| result.is_sequence()) => Ok(true),
            _ if member_parts(expr).is_some_and(|(_, name, _)| SEQUENCES.contains(&name)) => {
                Ok(self.ghost_member(expr)?.is_some())
            }
            _ => Ok(false),
        }
    }

    fn named_sequence(&self, expr: &syntax::Expr) -> Option<Sequence> {
        let Expression::Identifier(name) = &expr.node else { return None };
        if let Binding::Sequence(sequence) = self.lookup(&name.node.name)? {
            Some(Sequence::clone(sequence))
        } else {
            None
        }
    }

    pub(super) fn extent(&mut self, operand: Operand, source: Source) -> Outcome<Extent> {
        let length = operand.ty().length();
        let (mut first, mut element) = self.indexable(operand, source)?;
        if element.is_void() {
            element = Integer::standard(self.target(), Rank::Char, false).into();
        }
        self.check_not_null(&mut first);
        let size = self.size_of(&element, source.whole)?;
        let measure = |op| fold::div(Expr::unary(op, first.pointer()), size.clone());
        let (lowest, limit) = match length {
            Some(Length::Fixed(length)) if length > 0 => (Expr::int(0), Expr::int(length)),
            Some(_) => (Expr::int(0), measure(Unary::BytesAfter)),
            None => (measure(Unary::BytesBefore), measure(Unary::BytesAfter)),
        };
        first.ty = element;
        Ok(Extent { first, lowest, limit })
    }

    /// An element that is known to be in bounds.
    fn element_of(&mut self, array: &Extent, index: Expr) -> Outcome<Value> {
        let first = &array.first;
        let mut element = self.element(first.clone(), first.ty.clone(), number(index), first.source)?;
        element.reach = Reach::Within;
        if element.ty.element().is_some() && (element.snapshot.is_some() || self.setting().within.is_some()) {
            return self.unmodelled(first.source, "an earlier state of a sequence of arrays");
        }
        self.load(element.into())
    }

    /// The elements from index `start` up to, but not including, `limit`.
    pub(super) fn elements(&mut self, array: &Extent, start: Expr, limit: Expr) -> Outcome<Sequence> {
        let indices = self.range(start, fold::sub(limit, one()));
        Ok(Sequence { element: self.element_of(array, Expr::Bound(indices.variable))?, ..indices })
    }

    pub(super) fn whole_array(&mut self, operand: Operand, source: Source) -> Outcome<Sequence> {
        let array = self.extent(operand, source)?;
        self.elements(&array, array.lowest.clone(), array.limit.clone())
    }

    pub(super) fn domain(&mut self, domain: Domain<'a>) -> Outcome<Sequence> {
        match domain {
            Domain::Collection(collection) => self.sequence(collection),
            Domain::Type(name) => {
                let ty = self.type_name(name)?;
                let (low, high) = self.limits_of_type(&ty, name)?;
                let values = self.range(Expr::Int(low), Expr::Int(high));
                let Some(invariant) = ty.qualifiers.invariant else { return Ok(values) };
                let holds = self.invariant_of(invariant, Binding::Value(values.element.clone()))?;
                Ok(values.filtered(holds))
            }
        }
    }

    pub(super) fn sequence(&mut self, expr: &'a syntax::Expr) -> Outcome<Sequence> {
        let source = Source::from(expr.span);
        match Spec::of(expr) {
            Some(Spec::Range(low, high)) => {
                let (low, high) = (self.integer_value(low)?.expr, self.integer_value(high)?.expr);
                return Ok(Sequence { may_be_reversed: true, ..self.range(low, high) });
            }
            Some(form @ (Spec::Old(operand) | Spec::Prev(operand))) => {
                let (snapshot, sequence) = self.earlier(form, operand, |this| this.sequence(operand))?;
                return Ok(sequence.at(snapshot));
            }
            Some(Spec::Let { name, value, body }) => {
                let binding = self.meaning(value)?;
                return self.with_binding(name, binding, |this| this.sequence(body));
            }
            Some(Spec::Bind { binder: binder @ (Binder::Those | Binder::Yield), name, domain, body }) => {
                let mut sequence = self.domain(domain)?;
                if binder == Binder::Yield && matches!(sequence.order, Order::Sorted { .. }) {
                    sequence = self.by_position(sequence, source)?;
                }
                let (defined, body) =
                    self.with_name(name, sequence.element.clone(), |this| this.guarded(|this| this.value(body)))?;
                self.require(sequence.fold(FoldOp::All, defined));
                return Ok(match binder {
                    Binder::Yield => Sequence { element: body, ..sequence },
                    _ => sequence.filtered(self.condition(body, source)?),
                });
            }
            _ => {}
        }
        if let Some(named) = self.named_sequence(expr) {
            return Ok(self.renamed(&named));
        }
        if let Some((symbol, _)) = self.function_on_sequences(expr) {
            return self.expand(symbol, expr, Self::sequence);
        }
        if self.is_sequence(expr)?
            && let Some((receiver, name, arguments)) = member_parts(expr)
        {
            return self.derived_sequence(receiver, name, arguments, source);
        }
        match self.operand(expr)? {
            array if array.ty().element().is_some() => self.whole_array(array, source),
            other if other.ty().is_opaque() => self.unmodelled(source, format!("a value of type `{}`", other.ty())),
            other if other.ty().is_pointer() => {
                let name = self.text(source);
                self.invalid(
                    source,
                    format!("a collection is needed here, not a pointer; write `{name}.all` or `{name}.indices`"),
                )
            }
            other => self.invalid(source, format!("a range or an array is needed here, not `{}`", other.ty())),
        }
    }

    /// A sequence whose elements can be counted off one by one.
    fn indexable_sequence(&mut self, expr: &'a syntax::Expr) -> Outcome<Sequence> {
        let sequence = self.sequence(expr)?;
        self.by_position(sequence, expr.span.into())
    }

    fn derived_sequence(
        &mut self,
        receiver: &'a syntax::Expr,
        name: &str,
        arguments: &'a [syntax::Expr],
        source: Source,
    ) -> Outcome<Sequence> {
        if matches!(name, "indices" | "all") && !self.is_sequence(receiver)? {
            let operand = self.operand(receiver)?;
            if name == "all" {
                return self.whole_array(operand, source);
            }
            let array = self.extent(operand, source)?;
            return Ok(self.range(array.lowest, fold::sub(array.limit, one())));
        }
        let order = match (name, arguments) {
            ("ran", []) => Some(Order::Set),
            ("ranb", []) => Some(Order::Bag),
            ("permndec" | "permninc", []) => Some(Order::Sorted { rising: name == "permndec" }),
            _ => None,
        };
        if let Some(order) = order {
            let elements = self.sequence(receiver)?;
            return Ok(Sequence {
                order,
                ..if order == Order::Set { elements } else { self.without_repeats(elements, source)? }
            });
        }
        let whole = self.indexable_sequence(receiver)?;
        let count = whole.count();
        let (start, length) = match (name, arguments) {
            ("all", []) => return Ok(whole),
            ("indices", []) => return Ok(self.range(Expr::int(0), fold::sub(count, one()))),
            ("rev", []) => {
                let last = fold::sub(count.clone(), one());
                return self.tabulate(count, |this, index| this.nth(&whole, fold::sub(last, index), source));
            }
            ("concat", [other]) => {
                return self.indexable_sequence(other).and_then(|other| self.joined(&whole, &other, source));
            }
            ("append" | "prepend", [element]) => {
                let element = self.value(element)?;
                let single = self.tabulate(one(), |_, _| Ok(element))?;
                return if name == "append" {
                    self.joined(&whole, &single, source)
                } else {
                    self.joined(&single, &whole, source)
                };
            }
            ("take", [length]) => (Expr::int(0), self.integer_value(length)?.expr),
            ("drop", [start]) => {
                self.integer_value(start).map(|start| (start.expr.clone(), fold::sub(count.clone(), start.expr)))?
            }
            ("slice", [start, length]) => (self.integer_value(start)?.expr, self.integer_value(length)?.expr),
            ("tail", []) => (one(), fold::sub(count.clone(), one())),
            ("front", []) => (Expr::int(0), fold::sub(count.clone(), one())),
            _ => return self.invalid(source, format!("`{name}` does not take {} arguments", arguments.len())),
        };
        self.require(fold::less_equal(Expr::int(0), start.clone()));
        self.require(fold::less_equal(Expr::int(0), length.clone()));
        self.require(fold::less_equal(fold::add(start.clone(), length.clone()), count));
        let low = fold::add(whole.low.clone(), start);
        Ok(Sequence { high: fold::sub(fold::add(low.clone(), length), one()), low, may_be_reversed: false, ..whole })
    }

    fn joined(&mut self, front: &Sequence, back: &Sequence, source: Source) -> Outcome<Sequence> {
        let split = front.count();
        self.tabulate(fold::add(split.clone(), back.count()), |this, index| {
            let (a, b) = (
                this.nth(front, index.clone(), source)?,
                this.nth(back, fold::sub(index.clone(), split.clone()), source)?,
            );
            let ty = this.type_of_either(&a, &b, source)?;
            let (a, b) = (this.cast(a, &ty, source)?.expr, this.cast(b, &ty, source)?.expr);
            Ok(Value::new(fold::select(fold::less(index, split), a, b), ty))
        })
    }

    pub(super) fn contains(&mut self, sequence: &Sequence, element: Value, source: Source) -> Outcome<Expr> {
        if sequence.is_range() && element.ty.integer().is_some() {
            return Ok(fold::between(sequence.low.clone(), element.expr, sequence.high.clone()));
        }
        Ok(sequence.fold(FoldOp::Any, self.values_equal(sequence.element.clone(), element, source)?))
    }

    pub(super) fn sequences_equal(&mut self, a: &Sequence, b: &Sequence, source: Source) -> Outcome<Expr> {
        let (count, other_count) = (a.count(), b.count());
        let pairs = self.tabulate(count.clone(), |this, index| {
            let (a, b) = (this.nth(a, index.clone(), source)?, this.nth(b, index, source)?);
            Ok(number(this.values_equal(a, b, source)?))
        })?;
        let same_count = if count == other_count { fold::boolean(true) } else { fold::equal(count, other_count) };
        Ok(fold::and(same_count, pairs.fold(FoldOp::All, pairs.element.expr.clone())))
    }

    /// A ghost member with a C value, or an element of a sequence.
    pub(super) fn sequence_query(&mut self, expr: &'a syntax::Expr) -> Outcome<Option<Operand>> {
        let source = Source::from(expr.span);
        if let Some(index) = binary_parts(expr).filter(|binary| binary.operator.node == C::Index)
            && self.is_sequence(&index.lhs)?
        {
            let (sequence, index) = (self.indexable_sequence(&index.lhs)?, self.integer_value(&index.rhs)?.expr);
            return Ok(Some(self.checked_element(&sequence, index, source)?.into()));
        }
        let Some((receiver, name, _)) = self.ghost_member(expr)? else { return Ok(None) };
        if matches!(name, "lwb" | "upb" | "lim" | "count" | "offset" | "base") && !self.is_sequence(receiver)? {
            let operand = self.operand(receiver)?;
            if !operand.ty().is_pointer() && operand.ty().element().is_none() {
                return self.invalid(source, format!("`{}` has no member `{name}`", operand.ty()));
            }
            let Extent { first, lowest, limit } = self.extent(operand, source)?;
            return Ok(Some(Operand::Value(match name {
                "lwb" => number(lowest),
                "upb" => number(fold::sub(limit, one())),
                "lim" => number(limit),
                "count" => number(fold::sub(limit, lowest)),
                "offset" => number(fold::sub(Expr::int(0), lowest)),
                _ => {
                    let bytes = fold::mul(lowest, self.size_of(&first.ty, source.whole)?);
                    Value::new(fold::offset(first.pointer(), bytes), self.address_type(first.ty))
                }
            })));
        }
        let value = match name {
            "lwb" | "offset" => number(Expr::int(0)),
            "count" | "lim" => {
                let elements = self.sequence(receiver)?;
                number(self.without_repeats(elements, source)?.count())
            }
            "upb" => number(fold::sub(self.sequence(receiver)?.count(), one())),
            "head" | "last" => {
                let sequence = self.indexable_sequence(receiver)?;
                let index = if name == "head" { Expr::int(0) } else { fold::sub(sequence.count(), one()) };
                self.checked_element(&sequence, index, source)?
            }
            "isndec" | "isninc" => {
                let sequence = self.sequence(receiver)?;
                let sorted = self.is_sorted(&sequence, name == "isndec", source)?;
                self.truth_value(sorted)
            }
            "min" | "max" => {
                let sequence = self.sequence(receiver)?;
                self.require(match sequence.filter {
                    Some(_) => sequence.fold(FoldOp::Any, fold::boolean(true)),
                    None => fold::less_equal(sequence.low.clone(), sequence.high.clone()),
                });
                self.extreme(&sequence, name == "min", source)?
            }
            _ if SEQUENCES.contains(&name) => return self.unmodelled(source, "a collection used as a value"),
            _ => {
                let known = SEQUENCES.iter().chain(VALUES).copied();
                return self.invalid(source, crate::text::unknown_name("ghost member", name, known));
            }
        };
        Ok(Some(value.into()))
    }

    fn checked_element(&mut self, sequence: &Sequence, index: Expr, source: Source) -> Outcome<Value> {
        self.require(fold::less_equal(Expr::int(0), index.clone()));
        self.require(fold::less(index.clone(), sequence.count()));
        self.nth(sequence, index, source)
    }
}
