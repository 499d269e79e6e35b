//! Evaluates expressions. One that is undefined, or runs out of steps, is unknown.

use super::arithmetic::{binary, constant, fits, in_bounds, same_object, unary, wrapped};
use super::machine::{Machine, Register};
use super::scalars::Shape;
use super::value::{Base, Pointer, Value};
use crate::ir::{Access, Binary, Expr, Fold, FoldOp, Int, LocalId, Provenance, RegId, SnapshotId, Span, Unary};

/// The bytes that a span names.
#[derive(Clone, Copy)]
pub struct Extent {
    pub pointer: Pointer,
    pub end: i64,
}

impl Extent {
    pub fn is_empty(self) -> bool {
        self.end <= self.pointer.offset
    }
}

impl<'a> Machine<'a> {
    /// Leaves are read in place, as most operands are leaves.
    #[inline]
    pub fn eval(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::Int(value) => Value::Int(*value),
            Expr::Reg(id) => {
                let &Register { value, set } = self.register(*id);
                self.choices.used |= !set;
                value
            }
            _ => self.eval_compound(expr),
        }
    }

    fn eval_compound(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::Binary(Binary::Restated, _, runnable) => self.eval(runnable),
            Expr::Unary(Unary::Granted, fact) => Value::truth(self.eval(fact).as_bool() != Some(false)),
            Expr::Unary(Unary::Defined, call) => match &**call {
                Expr::Call(function, arguments) => self.call_in_specification(*function, arguments, Self::is_defined),
                _ => Value::Unknown,
            },
            Expr::Binary(op, left, right) => {
                let left = self.eval(left);
                if matches!(op, Binary::And | Binary::Or) && left.as_bool() == Some(*op == Binary::Or) {
                    return Value::truth(*op == Binary::Or);
                }
                let right = self.eval(right);
                binary(self.program, *op, left, right).into()
            }
            Expr::Unary(op, operand) => {
                let operand = self.eval(operand);
                self.unary(*op, operand).into()
            }
            Expr::Wrap(ty, operand) => match &**operand {
                // A product of two 128-bit values may overflow even `Int`.
                Expr::Binary(Binary::Mul, a, b) => {
                    let factors = self.eval(a).as_int().zip(self.eval(b).as_int());
                    wrapped(*ty, factors.map(|(a, b)| Value::Int(a.wrapping_mul(b))).into())
                }
                _ => wrapped(*ty, self.eval(operand)),
            },
            Expr::Fits(ty, operand) => self.eval(operand).as_int().map(|value| Value::truth(fits(*ty, value))).into(),
            Expr::Select(test, a, b) => match self.eval(test).as_bool() {
                Some(holds) => self.eval(if holds { a } else { b }),
                None => Value::Unknown,
            },
            Expr::Load(access) => self.load(access).into(),
            Expr::Initialised(access) => self.is_initialised(access).map(Value::truth).into(),
            Expr::InBounds { pointer, size, .. } => self.is_in_bounds(pointer, size).map(Value::truth).into(),
            Expr::IsSet(id) => Value::truth(self.register(*id).set),
            Expr::Local(id) => self.local(*id).map(Value::Pointer).into(),
            Expr::Result => self.frame.result.into(),
            Expr::Bound(id) => self.bound.iter().rfind(|(bound, _)| bound == id).map(|&(_, at)| Value::Int(at)).into(),
            Expr::At(snapshot, operand) => self.eval_at(*snapshot, operand).into(),
            Expr::Fold(fold) => self.fold(fold).into(),
            Expr::Disjoint(a, b) => self.are_disjoint(a, b).map(Value::truth).into(),
            Expr::Call(function, arguments) => self.call_in_specification(*function, arguments, Self::value_of_call),
            Expr::Int(_) | Expr::Reg(_) => self.eval(expr),
            Expr::Float(..) | Expr::Null | Expr::Global(_) | Expr::Function(_) => constant(self.program, expr),
        }
    }

    #[inline]
    pub fn register(&self, id: RegId) -> &Register {
        match &self.frame.past {
            None => &self.registers[self.frame.base + id.index()],
            Some(snapshot) => &snapshot.registers[id.index()],
        }
    }

    /// A local that began after a snapshot has an address there too, though no live object.
    fn local(&self, id: LocalId) -> Option<Pointer> {
        self.frame.past.as_ref().and_then(|snapshot| snapshot.locals[id.index()]).or(self.frame.locals[id.index()])
    }

    #[inline]
    fn unary(&self, op: Unary, operand: Value) -> Option<Value> {
        let (Value::Pointer(pointer), Unary::Live | Unary::Writable | Unary::Freeable | Unary::StringLength) =
            (operand, op)
        else {
            return unary(self.program, op, operand);
        };
        let object = || self.memory.object(pointer);
        Some(match op {
            Unary::Live => Value::truth(!matches!(pointer.base, Base::Object(_)) || object().is_some()),
            Unary::Writable => Value::truth(!object().is_some_and(|object| object.read_only)),
            Unary::Freeable => Value::truth(self.memory.is_freeable(pointer)),
            _ => {
                let is_read = self.frame.function.provenance == Provenance::Library;
                Value::Int(self.memory.string_length(pointer, is_read)?.into())
            }
        })
    }

    #[inline]
    pub fn shape(&self, access: &Access) -> Shape {
        Shape::of(self.program, access.ty, access.bits)
    }

    fn load(&mut self, access: &'a Access) -> Option<Value> {
        let pointer = self.eval(&access.pointer).as_pointer()?;
        if pointer.base == Base::Hardware {
            return Some(self.read_hardware(self.shape(access)));
        }
        self.memory.load(pointer, self.shape(access))
    }

    fn is_initialised(&mut self, access: &'a Access) -> Option<bool> {
        let pointer = self.eval(&access.pointer).as_pointer()?;
        let set = self.memory.is_initialised(pointer, self.shape(access))?;
        (set || self.program.ty(access.ty).size > 1 || !self.is_padding(pointer)).then_some(set)
    }

    fn is_in_bounds(&mut self, pointer: &'a Expr, size: &'a Expr) -> Option<bool> {
        in_bounds(self.program, self.eval(pointer).as_pointer()?, self.eval(size).as_int()?)
    }

    fn eval_at(&mut self, id: SnapshotId, operand: &'a Expr) -> Option<Value> {
        let snapshot = self.frame.snapshots.get(id.index())?.clone()?;
        let state = std::mem::replace(&mut self.memory.state, snapshot.memory.clone());
        let past = self.frame.past.replace(snapshot);
        let value = self.eval(operand);
        (self.memory.state, self.frame.past) = (state, past);
        Some(value)
    }

    fn fold(&mut self, fold: &'a Fold) -> Option<Value> {
        let (mut at, high) = (self.eval(&fold.low).as_int()?, self.eval(&fold.high).as_int()?);
        let decisive = fold.op.is_quantifier().then(|| Value::truth(fold.op == FoldOp::Any));
        let mut total = fold.op.identity().map(|identity| Value::Int(identity.into()));
        // A range that no run could finish is only sampled.
        let is_endless = high.checked_sub(at).is_none_or(|span| span >= 1 << 24);
        let given_up = is_endless.then(|| at + 256);
        while at <= high && (decisive.is_none() || total != decisive) {
            (Some(at) != given_up).then_some(())?;
            self.budget.spend(1).ok()?;
            self.bound.push((fold.variable, at));
            let term = self.eval(&fold.body);
            self.bound.pop();
            let combined = |op| Some(total.and_then(|total| binary(self.program, op, total, term)).into());
            total = match fold.op {
                FoldOp::All => combined(Binary::And),
                FoldOp::Any => combined(Binary::Or),
                FoldOp::Sum => combined(Binary::Add),
                FoldOp::Product => combined(Binary::Mul),
                FoldOp::BitAnd => combined(Binary::BitAnd),
                FoldOp::BitOr => combined(Binary::BitOr),
                FoldOp::BitXor => combined(Binary::BitXor),
                FoldOp::Least => Some(Value::Int(term.as_int()?.min(total.unwrap_or(term).as_int()?))),
                FoldOp::Choice if !term.as_bool()? => total,
                // Which of several it is, no run can tell.
                FoldOp::Choice => Some(total.is_none().then_some(Value::Int(at))?),
            };
            at = at.checked_add(Int::ONE)?;
        }
        total
    }

    pub fn extent(&mut self, span: &'a Span) -> Option<Extent> {
        let pointer = self.eval(&span.pointer).as_pointer()?;
        let size = if pointer.base == Base::Null { Int::ZERO } else { self.eval(&span.size).as_int()? };
        Some(Extent { pointer, end: pointer.ahead(size)? })
    }

    fn are_disjoint(&mut self, a: &'a Span, b: &'a Span) -> Option<bool> {
        let (a, b) = (self.extent(a)?, self.extent(b)?);
        let apart = a.end <= b.pointer.offset || b.end <= a.pointer.offset;
        Some(a.is_empty() || b.is_empty() || !same_object(self.program, a.pointer, b.pointer)? || apart)
    }
}
