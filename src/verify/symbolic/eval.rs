//! Expressions as terms.

use super::read::Probe;
use super::{Choice, Executor, Kind, Meaning, Pointer, Scalar, Shape, State, Value, Zone};
use crate::ir::{
    Access, Binary, BoundId, Expr, Fold, FoldOp, IntType, Provenance, SnapshotId, Span, TypeId, TypeKind, Unary,
};
use crate::logic::{Interval, Node, Operator, Path, Term};
use std::borrow::Cow;

impl Executor<'_> {
    pub fn value(&mut self, state: &State, expr: &Expr) -> Value {
        match self.eval(state, expr) {
            Value::Number(formula) if self.prover.terms.is_formula(formula) => {
                Value::Number(self.prover.terms.select(formula, Term::ONE, Term::ZERO))
            }
            value => value,
        }
    }

    pub(super) fn number(&mut self, state: &State, expr: &Expr) -> Term {
        self.value(state, expr).number()
    }

    pub(super) fn pointer(&mut self, state: &State, expr: &Expr) -> Pointer {
        self.value(state, expr).pointer()
    }

    pub fn truth(&mut self, state: &State, expr: &Expr) -> Term {
        let term = self.eval(state, expr).number();
        if self.prover.terms.is_formula(term) { term } else { self.prover.terms.nonzero(term) }
    }

    /// A claim of the function under analysis without the conditions of its being defined, as a guess at an invariant.
    /// It is read as if the function had started in `start`.
    pub fn gist(
        &mut self,
        state: &State,
        claim: &Expr,
        start: State,
        result: Option<Value>,
        bound: Option<(BoundId, Value)>,
    ) -> Term {
        self.definitions.is_lenient = true;
        let formula = self.within(self.function, super::Owner::Nobody, &start, |this| {
            this.activation().result = result;
            this.activation().bound.extend(bound);
            this.describe(|this| this.truth(state, claim))
        });
        self.definitions.is_lenient = false;
        formula
    }

    pub fn span(&mut self, state: &State, span: &Span) -> (Pointer, Term) {
        (self.pointer(state, &span.pointer), self.number(state, &span.size))
    }

    pub(super) fn probe(&mut self, state: &State, access: &Access) -> Probe {
        let pointer_type = match self.program.ty(access.ty).kind {
            TypeKind::Pointer(pointer) => Some(pointer),
            _ => None,
        };
        let (at, shape) = (self.pointer(state, &access.pointer), Shape::of(self.program, access.ty, access.bits));
        self.objects.pointer_types.extend(pointer_type.map(|ty| ((at, shape), ty)));
        if let Some(member) = access.member {
            self.view_member(at, member);
        }
        Probe { at, shape, member: access.member, pointer_type, definedness: false }
    }

    /// Any value of the type; a pointer leads into `zone`.
    pub(super) fn any_value(&mut self, ty: TypeId, zone: Zone, external: bool) -> Value {
        let (value, first) = match self.program.ty(ty).kind {
            TypeKind::Pointer(pointer) => {
                let pointer = self.unknown_pointer(zone, false, Some(pointer.target));
                (Value::Pointer(pointer), pointer.object)
            }
            _ => {
                let number = self.prover.terms.fresh(Shape::of(self.program, ty, None).range());
                (Value::Number(number), number)
            }
        };
        self.set_external(first, external);
        value
    }

    pub(super) fn set_external(&mut self, term: Term, external: bool) {
        if let (true, Node::Apply(symbol, _)) = (external, self.prover.terms.node(term)) {
            self.objects.external.insert(*symbol);
        }
    }

    /// A value that the environment chooses at the present statement.
    pub(super) fn choose(&mut self, path: Path, shape: Shape, external: bool) -> Value {
        if shape.scalar == Scalar::Pointer {
            let pointer = self.unknown_pointer(Zone::ANYWHERE, false, None);
            self.set_external(pointer.object, external);
            return Value::Pointer(pointer);
        }
        let value = self.prover.terms.fresh(shape.range());
        self.set_external(value, external);
        if matches!(shape.scalar, Scalar::Int(_)) {
            self.trace.choices.push(Choice { point: self.point, path, value, undisturbed: None });
        }
        Value::Number(value)
    }

    /// A condition comes out as a formula.
    fn eval(&mut self, state: &State, expr: &Expr) -> Value {
        Value::Number(match expr {
            Expr::Int(value) => self.prover.terms.big(*value),
            Expr::Float(ty, bits) => self.float_constant(*ty, f64::from_bits(*bits)),
            Expr::Null => return Value::Pointer(Pointer::NULL),
            Expr::Reg(register) => {
                let ty = self.current().register(*register).ty;
                return state
                    .register(*register)
                    .map_or_else(|| self.any_value(ty, Zone::default(), false), |slot| slot.value);
            }
            Expr::IsSet(register) => state.register(*register).map_or(Term::FALSE, |slot| slot.set),
            Expr::Global(id) => return Value::Pointer(self.global(*id)),
            Expr::Local(id) => {
                return Value::Pointer(
                    state.local(*id).unwrap_or_else(|| self.unknown_pointer(Zone::ANYWHERE, false, None)),
                );
            }
            Expr::Function(id) => return Value::Pointer(self.function_pointer(*id)),
            Expr::Load(access) => {
                let probe = self.probe(state, access);
                return self.load(state, probe);
            }
            Expr::Initialised(access) => {
                let probe = self.probe(state, access);
                match self.describing {
                    true => self.read(state, Probe { definedness: true, ..probe }).number(),
                    false => self.initialised(state, probe),
                }
            }
            Expr::Unary(op, operand) => return self.unary(state, *op, operand),
            Expr::Binary(op, a, b) => return self.binary(state, *op, a, b),
            Expr::Select(condition, a, b) => {
                let condition = self.truth(state, condition);
                return match self.prover.decided(state.path, condition) {
                    Term::TRUE => self.eval(state, a),
                    Term::FALSE => self.eval(state, b),
                    _ => {
                        let (a, b) = (self.value(state, a), self.value(state, b));
                        Value::select(&mut self.prover.terms, condition, a, b)
                    }
                };
            }
            Expr::Wrap(ty, operand) => {
                self.note_square(state, *ty, operand);
                let operand = self.number(state, operand);
                let fits = self.fits(*ty, operand);
                if self.prover.evident(state.path, fits) { operand } else { self.prover.terms.wrap(*ty, operand) }
            }
            Expr::Fits(ty, operand) => {
                self.note_square(state, *ty, operand);
                let operand = self.number(state, operand);
                self.fits(*ty, operand)
            }
            Expr::InBounds { .. } if self.is_lenient() => Term::TRUE,
            Expr::InBounds { pointer, size, single } => {
                let (pointer, size) = (self.pointer(state, pointer), self.number(state, size));
                self.in_bounds(state.path, pointer, size, *single)
            }
            Expr::Result => {
                let ty = self.current().result;
                return self
                    .activation()
                    .result
                    .or_else(|| ty.map(|ty| self.any_value(ty, Zone::default(), false)))
                    .unwrap_or(Value::Number(Term::ZERO));
            }
            Expr::Bound(id) => return self.activation().bound[id],
            Expr::At(snapshot, operand) => {
                let snapshots = &self.activation().snapshots;
                let mut earlier = snapshots.get(snapshot).unwrap_or(&snapshots[&SnapshotId::ENTRY]).clone();
                earlier.path = state.path;
                return self.eval(&earlier, operand);
            }
            Expr::Fold(fold) => self.fold(state, fold),
            Expr::Disjoint(a, b) => {
                let (a, b) = (self.span(state, a), self.span(state, b));
                self.disjoint(state.path, a, b)
            }
            Expr::Call(function, arguments) => {
                let arguments: Vec<Value> = arguments.iter().map(|argument| self.value(state, argument)).collect();
                return self.specified_value(state, *function, &arguments);
            }
        })
    }

    fn note_square(&mut self, state: &State, ty: IntType, product: &Expr) {
        if let Expr::Binary(Binary::Mul, a, b) = product
            && a == b
            && let Ok(most) = u128::try_from(ty.max())
        {
            let base = self.number(state, a);
            self.prover.terms.note_square(base, most);
        }
    }

    /// Hardware gives a new value at each read, volatile or not.
    pub(super) fn load(&mut self, state: &State, probe: Probe) -> Value {
        if self.objects.find(probe.at.object).is_some_and(|object| object.kind == Kind::Hardware) {
            return self.choose(state.path, probe.shape, true);
        }
        self.read(state, probe)
    }

    pub fn fits(&mut self, ty: IntType, value: Term) -> Term {
        let terms = &mut self.prover.terms;
        if terms.range(value).within(Interval::of(ty)) {
            return Term::TRUE;
        }
        let (least, most) = (terms.big(ty.min()), terms.big(ty.max()));
        terms.between(least, value, most)
    }

    /// Spans in regions that are taken to be apart are apart, once both count as used.
    pub(super) fn disjoint(&mut self, path: Path, (a, a_size): (Pointer, Term), (b, b_size): (Pointer, Term)) -> Term {
        self.of_targets(path, a, |this, a| {
            this.of_targets(path, b, |this, b| {
                let (first, second) = (this.objects.get(a.object), this.objects.get(b.object));
                let unwritable = first.zone == Zone::CONSTANTS && second.zone == Zone::CONSTANTS;
                if !first.holds_data() || !second.holds_data() {
                    return Term::TRUE;
                }
                if !first.zone.meets(second.zone) && !unwritable {
                    this.touch(a, a_size, true);
                    this.touch(b, b_size, false);
                    return Term::TRUE;
                }
                this.apart((a, a_size), (b, b_size))
            })
        })
    }

    pub(super) fn apart(&mut self, (a, a_size): (Pointer, Term), (b, b_size): (Pointer, Term)) -> Term {
        let terms = &mut self.prover.terms;
        let (a_end, b_end, same) =
            (terms.add(a.offset, a_size), terms.add(b.offset, b_size), terms.equal(a.object, b.object));
        let ways = [
            terms.not(same),
            terms.at_most(a_end, b.offset),
            terms.at_most(b_end, a.offset),
            terms.at_most_zero(a_size),
            terms.at_most_zero(b_size),
            a.is_null(terms),
        ];
        terms.any(ways)
    }

    /// The state in which to read `operand`, which counts only where `guard` holds. Under a written quantifier,
    /// knowing the guard tells which writes an element can have met.
    fn guarded<'s>(&mut self, state: &'s State, guard: Term, operand: &Expr) -> Cow<'s, State> {
        let function = self.current();
        let mut quantified = !self.binders.is_empty();
        if function.contract.written && function.provenance == Provenance::User {
            operand.walk(&mut |part| quantified |= matches!(part, Expr::Fold(_) | Expr::Call(..)));
            if quantified && guard != Term::TRUE {
                let mut inner = state.clone();
                inner.path = self.prover.assume(state.path, guard);
                return Cow::Owned(inner);
            }
        }
        Cow::Borrowed(state)
    }

    fn as_met_before(&mut self, formula: Term) -> Term {
        if self.binders.is_empty() { self.prover.terms.representative(formula) } else { formula }
    }

    /// A linear bound holds over a range if it does at one end. Most such parts say that an index is in bounds.
    fn without_linear_parts(&mut self, path: Path, quantifier: Term) -> Term {
        let terms = &mut self.prover.terms;
        let Node::Forall { variable, low, high, body } = *terms.node(quantifier) else { return quantifier };
        let (mut at_ends, mut rest) = (Vec::new(), Vec::new());
        for part in terms.conjuncts(body) {
            let (stride, fixed) = match *terms.node(part) {
                Node::AtMostZero(excess) => {
                    let stride = terms.linear(excess).coefficient(variable);
                    (stride, terms.add_scaled(excess, variable, -stride))
                }
                _ => (0, part),
            };
            if terms.mentions(fixed, variable) || matches!(terms.node(high), Node::Big(_)) {
                rest.push(part);
            } else {
                at_ends.push(terms.replace(part, variable, if stride > 0 { high } else { low }));
            }
        }
        let (empty, at_ends, rest) = (terms.less(high, low), terms.all(at_ends), terms.all(rest));
        if at_ends == Term::TRUE && rest == body {
            return quantifier;
        }
        let rest = terms.forall(variable, low, high, rest);
        let empty = self.prover.decided(path, empty);
        let at_ends = self.prover.terms.or(empty, at_ends);
        self.prover.terms.and(at_ends, rest)
    }

    fn fold(&mut self, state: &State, fold: &Fold) -> Term {
        const MAX_SPELT_OUT: i128 = 64;
        let (low, high) = (self.number(state, &fold.low), self.number(state, &fold.high));
        let is_condition = fold.op.is_quantifier() || fold.op == FoldOp::Choice;
        let anything = if is_condition { Term::FALSE } else { Term::ZERO };
        let body_at = |this: &mut Self, index: Term| {
            if this.gives_up() {
                return anything;
            }
            let outer = this.activation().bound.insert(fold.variable, Value::Number(index));
            let is_unlimited = matches!(this.prover.terms.node(high), Node::Big(_));
            let inside = if is_unlimited { Term::TRUE } else { this.prover.terms.between(low, index, high) };
            let state = this.guarded(state, inside, &fold.body);
            let body = if is_condition { this.truth(&state, &fold.body) } else { this.number(&state, &fold.body) };
            this.activation().bound.extend(outer.map(|outer| (fold.variable, outer)));
            if this.gives_up() { anything } else { body }
        };
        match (fold.op, fold.op.identity(), self.prover.terms.gap(high, low)) {
            (FoldOp::All, ..) => {
                let whole = self.for_all(low, high, body_at);
                let whole = self.without_linear_parts(state.path, whole);
                self.as_met_before(whole)
            }
            (FoldOp::Any, ..) => {
                let none = self.for_all(low, high, |this, index| {
                    let body = body_at(this, index);
                    this.prover.terms.not(body)
                });
                let none = self.as_met_before(none);
                self.prover.terms.not(none)
            }
            (_, Some(identity), Some(gap @ ..MAX_SPELT_OUT)) => {
                (0..=gap).fold(self.prover.terms.int(identity), |total, step| {
                    let index = self.prover.terms.plus(low, step);
                    let element = body_at(self, index);
                    self.prover.terms.combine(fold.op, total, element)
                })
            }
            _ => {
                let variable = self.prover.terms.bound_variable();
                self.binders.push(variable);
                let body = body_at(self, variable);
                self.binders.pop();
                self.prover.terms.fold(fold.op, variable, (low, high), body)
            }
        }
    }

    fn unary(&mut self, state: &State, op: Unary, operand: &Expr) -> Value {
        match (op, operand) {
            (Unary::Not, _) => {
                let formula = self.truth(state, operand);
                return Value::Number(self.prover.terms.not(formula));
            }
            (Unary::Defined, _) if self.is_lenient() => return Value::Number(Term::TRUE),
            (Unary::Granted, _) => return self.eval(state, operand),
            (Unary::Defined, Expr::Call(function, arguments)) => {
                let arguments: Vec<Value> = arguments.iter().map(|argument| self.value(state, argument)).collect();
                return Value::Number(self.is_defined(state, *function, &arguments));
            }
            _ => {}
        }
        let value = self.value(state, operand);
        Value::Number(match op {
            Unary::IsNull => {
                self.of_targets(state.path, value.pointer(), |this, target| target.is_null(&mut this.prover.terms))
            }
            Unary::Live => self.live(state, value.pointer()),
            Unary::Writable => self.writable(state.path, value.pointer()),
            Unary::Freeable => self.freeable(state, value.pointer()),
            Unary::BytesBefore => value.pointer().bytes_before(&mut self.prover.terms),
            Unary::BytesAfter => value.pointer().bytes_after(&mut self.prover.terms),
            Unary::StringLength => self.checked_string_length(state, value.pointer()),
            Unary::Address => self.address(value.pointer()),
            Unary::FromAddress => return Value::Pointer(self.pointer_at(state.path, value.number())),
            Unary::Tail => return Value::Pointer(Pointer { low: value.pointer().offset, ..value.pointer() }),
            _ => self.float_unary(state.path, op, value.number()),
        })
    }

    fn address(&mut self, pointer: Pointer) -> Term {
        let mut address = Term::ZERO;
        self.objects.has_addresses = true;
        for (guard, target) in self.targets(pointer) {
            let own = match self.objects.get(target.object).kind {
                Kind::Null | Kind::Hardware => target.offset,
                kind => {
                    let most = 2 * self.max_size() + 1;
                    let (meaning, age) = match kind {
                        Kind::Made { age, .. } => (Meaning::AddressOf(target.object), age),
                        _ => (Meaning::Address, 1),
                    };
                    let base = self.apply(meaning, Interval::new(1, most), age.max(1), &[target.object]);
                    let terms = &mut self.prover.terms;
                    let (sum, most, null) = (terms.add(base, target.offset), terms.int(most), target.is_null(terms));
                    let capped = terms.min(sum, most);
                    terms.select(null, Term::ZERO, capped)
                }
            };
            address = self.prover.terms.select(guard, own, address);
        }
        address
    }

    fn pointer_at(&mut self, path: Path, address: Term) -> Pointer {
        /// A constant base with an index this small is still one block of registers.
        const MAX_BLOCK: i128 = 1 << 24;
        let range = self.prover.terms.range(address);
        if address == Term::ZERO {
            return Pointer::NULL;
        }
        if !range.contains(0) && range.high.saturating_sub(range.low) <= MAX_BLOCK {
            return self.hardware(address);
        }
        let unknown = Value::Pointer(self.unknown_pointer(Zone::ANYWHERE, false, None));
        let null = self.prover.terms.is_zero(address);
        let null = self.prover.decided(path, null);
        Value::select(&mut self.prover.terms, null, Value::Pointer(Pointer::NULL), unknown).pointer()
    }

    fn binary(&mut self, state: &State, op: Binary, a: &Expr, b: &Expr) -> Value {
        if op == Binary::Restated {
            return self.eval(state, if self.mode.depth.is_some() { b } else { a });
        }
        if let Binary::And | Binary::Or = op {
            let (first, decisive) = (self.truth(state, a), self.prover.terms.bool(op == Binary::Or));
            let guard = if op == Binary::And { first } else { self.prover.terms.not(first) };
            let state = self.guarded(state, guard, b);
            let second = if first == decisive { first } else { self.truth(&state, b) };
            let terms = &mut self.prover.terms;
            return Value::Number(if op == Binary::And { terms.and(first, second) } else { terms.or(first, second) });
        }
        let (a, b) = (self.value(state, a), self.value(state, b));
        let terms = &mut self.prover.terms;
        Value::Number(match op {
            Binary::Offset => return Value::Pointer(a.pointer().moved(terms, b.number())),
            Binary::Narrow => {
                let pointer = a.pointer();
                return Value::Pointer(Pointer {
                    low: pointer.offset,
                    high: terms.add(pointer.offset, b.number()),
                    ..pointer
                });
            }
            Binary::Distance | Binary::PointerEqual | Binary::SameObject => {
                self.compare_pointers(op, a.pointer(), b.pointer())
            }
            Binary::Float(ty, op) => self.float_binary(state.path, ty, op, a.number(), b.number()),
            _ => self.arithmetic(state.path, op, a.number(), b.number()),
        })
    }

    fn compare_pointers(&mut self, op: Binary, a: Pointer, b: Pointer) -> Term {
        let of_unknown_extent = |pointer: Pointer| matches!(self.objects.find(pointer.object).map(|object| object.kind), Some(Kind::Global(id)) if self.program.global(id).size.is_none());
        let linker_symbols = a.object != b.object && of_unknown_extent(a) && of_unknown_extent(b);
        let distances = Interval::new(-self.max_size(), self.max_size());
        let terms = &mut self.prover.terms;
        if linker_symbols {
            return terms.fresh(if op == Binary::Distance { distances } else { Interval::BIT });
        }
        let same = terms.equal(a.object, b.object);
        match op {
            Binary::Distance => terms.sub(a.offset, b.offset),
            Binary::SameObject => same,
            _ => {
                let (same_place, null) = (
                    terms.equal(a.offset, b.offset),
                    terms.is_zero(if b.object == Term::ZERO { b.object } else { a.object }),
                );
                let functions = [a, b].iter().any(|pointer| {
                    self.objects.find(pointer.object).is_some_and(|object| matches!(object.kind, Kind::Function(_)))
                });
                let same_place = if functions { Term::TRUE } else { terms.or(null, same_place) };
                terms.and(same, same_place)
            }
        }
    }

    fn arithmetic(&mut self, path: Path, op: Binary, a: Term, b: Term) -> Term {
        let natural = matches!(op, Binary::Div | Binary::Rem | Binary::Shr) && {
            let natural = self.prover.terms.at_most(Term::ZERO, a);
            self.prover.evident(path, natural)
        };
        let terms = &mut self.prover.terms;
        let divisor = terms.value(b).filter(|&divisor| natural && divisor > 0);
        match (op, divisor) {
            (Binary::Add, _) => terms.add(a, b),
            (Binary::Sub, _) => terms.sub(a, b),
            (Binary::Mul, _) => terms.mul(a, b),
            (Binary::Div, Some(divisor)) => terms.quotient(a, divisor),
            (Binary::Div, None) => terms.div(a, b),
            (Binary::Rem, Some(divisor)) => terms.modulo(a, divisor),
            (Binary::Rem, None) => terms.rem(a, b),
            (Binary::Shl, _) => {
                let power = terms.power_of_two(b);
                terms.mul(a, power)
            }
            (Binary::Shr, _) if natural && terms.value(b).is_none() => {
                let power = terms.power_of_two(b);
                terms.div(a, power)
            }
            (Binary::Shr, _) => terms.shift_right(a, b),
            (Binary::BitAnd, _) => terms.binary(Operator::And, a, b),
            (Binary::BitOr, _) => terms.binary(Operator::Or, a, b),
            (Binary::BitXor, _) => terms.binary(Operator::Xor, a, b),
            (Binary::Less, _) => terms.less(a, b),
            (Binary::LessEqual, _) => terms.at_most(a, b),
            (Binary::Equal, _) => terms.equal(a, b),
            _ => unreachable!("not an operation on integers"),
        }
    }
}
