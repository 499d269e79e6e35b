//! Expressions with no effects, shared by code and specifications.
//!
//! A value is an integer, a float or a pointer. A condition is an integer: zero is false, and
//! comparisons give 0 or 1. A pointer is an object, a byte offset, and the bounds of the array
//! that it was derived from.

use super::{Bits, BoundId, FloatType, FunctionId, GlobalId, Int, IntType, LocalId, RegId, SnapshotId, TypeId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    Int(Int),
    /// The bits of the `f64` with this value.
    Float(FloatType, u64),
    Null,
    Reg(RegId),
    /// Whether the register was assigned since its last [`super::Op::Unset`].
    IsSet(RegId),
    /// Addresses, bounded by their whole object.
    Global(GlobalId),
    Local(LocalId),
    Function(FunctionId),
    /// Checks nothing: the checks that guard it come before.
    Load(Box<Access>),
    /// Whether all that the access would read has been written.
    Initialised(Box<Access>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// Evaluates only the operand that it selects.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    /// The value of the type that is congruent to the operand.
    Wrap(IntType, Box<Expr>),
    /// Whether the type holds the operand.
    Fits(IntType, Box<Expr>),
    /// Whether `size` bytes from `pointer` lie within its bounds. A size of 0 admits the end.
    /// Null has empty bounds. `single` marks `*p` and `p->f`, as opposed to `p[i]`.
    InBounds {
        pointer: Box<Expr>,
        size: Box<Expr>,
        single: bool,
    },

    // Specifications only.
    /// What the function returns.
    Result,
    Bound(BoundId),
    /// The operand, with registers and memory as they were at the snapshot.
    At(SnapshotId, Box<Expr>),
    Fold(Box<Fold>),
    /// Whether the spans share no byte.
    Disjoint(Box<Span>, Box<Span>),
    /// What a function with no effects returns: its `returns` or `post`, or else its body's value.
    Call(FunctionId, Vec<Expr>),
}

/// A scalar in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub pointer: Expr,
    /// An integer, float or pointer type.
    pub ty: TypeId,
    pub bits: Option<Bits>,
    /// Where the lvalue is `p->a.b`, `p[i].a.b` or `s.a.b`, with no union on the way.
    pub member: Option<Member>,
}

/// The outermost struct of an access, and the bytes of it within which the access lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member {
    pub record: TypeId,
    pub start: u64,
    pub end: u64,
}

/// `size` bytes from `pointer`. Through null, or with no positive size, it names nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub pointer: Expr,
    pub size: Expr,
}

/// `body` for each `variable` from `low` to `high`, both included, combined by `op`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fold {
    pub op: FoldOp,
    pub variable: BoundId,
    pub low: Expr,
    pub high: Expr,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FoldOp {
    All,
    Any,
    Sum,
    Product,
    BitAnd,
    BitOr,
    BitXor,
    /// The least value of the body. The range is not empty.
    Least,
    /// A value of the variable at which the body holds: a fixed but unknown one.
    Choice,
}

impl FoldOp {
    /// The value over an empty range, if there is one.
    pub fn identity(self) -> Option<i128> {
        match self {
            FoldOp::Any | FoldOp::Sum | FoldOp::BitOr | FoldOp::BitXor => Some(0),
            FoldOp::All | FoldOp::Product => Some(1),
            FoldOp::BitAnd => Some(-1),
            FoldOp::Least | FoldOp::Choice => None,
        }
    }

    pub fn is_quantifier(self) -> bool {
        matches!(self, FoldOp::All | FoldOp::Any)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    /// 1 for zero, else 0.
    Not,
    /// Of an [`Expr::Call`]: whether a specification may make it.
    Defined,
    /// A condition that the program keeps true. A run that cannot evaluate it takes it to hold.
    Granted,

    IsNull,
    /// Whether the object has been neither freed nor left by its scope. True of null.
    Live,
    /// Whether the object is no literal and not `const`. True of null.
    Writable,
    /// Whether this is null, or the start of a live heap block.
    Freeable,
    /// The lower bound less the offset, in bytes: at most 0 for a pointer in bounds.
    BytesBefore,
    /// The upper bound less the offset, in bytes.
    BytesAfter,
    /// The number of bytes before the first zero byte; at least `BytesAfter` if none is in bounds.
    StringLength,
    /// The address as an unsigned integer; 0 for null alone.
    Address,
    /// Null for 0, and a register block for any other constant.
    FromAddress,
    /// The same place, with the lower bound moved up to it: a flexible array member.
    Tail,

    FloatNegate(FloatType),
    FloatFromInt(FloatType),
    FloatConvert {
        from: FloatType,
        to: FloatType,
    },
    /// Rounds towards zero.
    FloatToInt(FloatType, IntType),
    /// Whether the value rounded towards zero is one of the integer type.
    FloatFits(FloatType, IntType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Rounds towards zero.
    Div,
    /// Has the sign of the dividend.
    Rem,
    /// Multiplies by a power of two.
    Shl,
    /// Divides by a power of two, rounding down.
    Shr,
    /// On two's complement integers of unlimited width. `~x` is `-1 - x`.
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessEqual,
    Equal,
    /// These evaluate their right operand only where it matters, and give 0 or 1.
    And,
    Or,
    /// Two ways of saying one thing. The left one suits a proof, and the right one can be run.
    Restated,

    /// Moves a pointer by a number of bytes, and keeps its bounds.
    Offset,
    /// The same place, bounded to this many bytes from it: a member array or a row.
    Narrow,
    /// The left offset less the right one, in bytes.
    Distance,
    PointerEqual,
    /// Whether both point into one object, or both are null.
    SameObject,

    Float(FloatType, FloatOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Less,
    LessEqual,
    Equal,
}

impl Expr {
    pub fn int(value: impl Into<Int>) -> Expr {
        Expr::Int(value.into())
    }

    pub fn unary(op: Unary, operand: Expr) -> Expr {
        Expr::Unary(op, Box::new(operand))
    }

    pub fn binary(op: Binary, left: Expr, right: Expr) -> Expr {
        Expr::Binary(op, Box::new(left), Box::new(right))
    }

    /// The `E` of a conjunct `result == E`.
    pub fn defining_term(&self) -> Option<&Expr> {
        let Expr::Binary(op, left, right) = self else { return None };
        match (op, &**left, &**right) {
            (Binary::And, ..) => left.defining_term().or_else(|| right.defining_term()),
            (Binary::Equal | Binary::PointerEqual | Binary::Float(_, FloatOp::Equal), a, b) => match (a, b) {
                (Expr::Result, term) | (term, Expr::Result) => Some(term),
                _ => None,
            },
            _ => None,
        }
    }

    /// The conjuncts beside the one that [`Self::defining_term`] reads.
    pub fn side_conditions(&self) -> Vec<&Expr> {
        match self {
            Expr::Binary(Binary::And, a, b) if a.defining_term().is_some() => [a.side_conditions(), vec![b]].concat(),
            Expr::Binary(Binary::And, a, b) => [vec![&**a], b.side_conditions()].concat(),
            _ => Vec::from_iter(self.defining_term().is_none().then_some(self)),
        }
    }

    /// Calls `visit` on each direct operand.
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match self {
            Expr::Int(_)
            | Expr::Float(..)
            | Expr::Null
            | Expr::Reg(_)
            | Expr::IsSet(_)
            | Expr::Global(_)
            | Expr::Local(_)
            | Expr::Function(_)
            | Expr::Result
            | Expr::Bound(_) => {}
            Expr::Load(access) | Expr::Initialised(access) => visit(&access.pointer),
            Expr::Unary(_, a) | Expr::Wrap(_, a) | Expr::Fits(_, a) | Expr::At(_, a) => visit(a),
            Expr::Binary(_, a, b) | Expr::InBounds { pointer: a, size: b, .. } => {
                visit(a);
                visit(b);
            }
            Expr::Select(a, b, c) => [a, b, c].into_iter().for_each(|operand| visit(operand)),
            Expr::Fold(fold) => [&fold.low, &fold.high, &fold.body].into_iter().for_each(visit),
            Expr::Disjoint(a, b) => [&a.pointer, &a.size, &b.pointer, &b.size].into_iter().for_each(visit),
            Expr::Call(_, arguments) => arguments.iter().for_each(visit),
        }
    }

    /// Calls `visit` on this expression and all within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_operand(|operand| operand.walk(visit));
    }
}
