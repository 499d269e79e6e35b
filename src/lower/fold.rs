//! Builds expressions, computing what is constant.

use crate::ir::{Binary, Expr, FloatOp, FloatType, Fold, FoldOp, Int, IntType, SnapshotId, Unary};

pub fn constant(expr: &Expr) -> Option<Int> {
    if let Expr::Int(value) = expr { Some(*value) } else { None }
}

pub fn constant_truth(expr: &Expr) -> Option<bool> {
    constant(expr).map(|value| value != 0)
}

pub fn boolean(value: bool) -> Expr {
    Expr::int(u8::from(value))
}

pub fn float(format: FloatType, value: f64) -> Expr {
    let rounded = if format == FloatType::Single { f64::from(value as f32) } else { value };
    Expr::Float(format, rounded.to_bits())
}

/// Whether it reads no register and no memory.
pub fn is_constant(expr: &Expr) -> bool {
    !mentions(expr, |part| {
        matches!(part, Expr::Reg(_) | Expr::IsSet(_) | Expr::Local(_) | Expr::Load(_) | Expr::Initialised(_))
            || matches!(part, Expr::Result | Expr::Bound(_) | Expr::Call(..))
    })
}

/// Whether it has the same value under any [`Expr::At`].
pub fn is_timeless(expr: &Expr) -> bool {
    match expr {
        Expr::At(..) => true,
        Expr::Reg(_) | Expr::IsSet(_) | Expr::Load(_) | Expr::Initialised(_) | Expr::Call(..) => false,
        Expr::Unary(Unary::StringLength | Unary::Live | Unary::Freeable, _) => false,
        other => {
            let mut timeless = true;
            other.for_each_operand(|operand| timeless = timeless && is_timeless(operand));
            timeless
        }
    }
}

pub fn mentions(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found = found || test(part));
    found
}

pub fn size(expr: &Expr) -> usize {
    let mut count = 0;
    expr.walk(&mut |_| count += 1);
    count
}

/// Whether its value is always 0 or 1.
pub fn is_boolean(expr: &Expr) -> bool {
    use {Binary::*, Unary::*};
    match expr {
        Expr::Int(value) => *value == 0 || *value == 1,
        Expr::Unary(op, _) => {
            matches!(op, Not | Defined | Granted | IsNull | Live | Writable | Freeable | FloatFits(..))
        }
        Expr::Binary(Restated, a, _) => is_boolean(a),
        Expr::Binary(Float(_, op), ..) => matches!(op, FloatOp::Less | FloatOp::LessEqual | FloatOp::Equal),
        Expr::Binary(op, ..) => matches!(op, Less | LessEqual | Equal | And | Or | PointerEqual | SameObject),
        Expr::Fold(fold) => fold.op.is_quantifier(),
        Expr::At(_, operand) => is_boolean(operand),
        Expr::IsSet(_) | Expr::Initialised(_) | Expr::Fits(..) | Expr::InBounds { .. } | Expr::Disjoint(..) => true,
        _ => false,
    }
}

pub fn not(expr: Expr) -> Expr {
    match expr {
        Expr::Int(value) => boolean(value == 0),
        Expr::Unary(Unary::Not, operand) if is_boolean(&operand) => *operand,
        Expr::Binary(Binary::Less, a, b) => Expr::Binary(Binary::LessEqual, b, a),
        Expr::Binary(Binary::LessEqual, a, b) => Expr::Binary(Binary::Less, b, a),
        other => Expr::unary(Unary::Not, other),
    }
}

/// 0 or 1.
pub fn truth(expr: Expr) -> Expr {
    if is_boolean(&expr) { expr } else { not(equal(expr, Expr::int(0))) }
}

pub fn and(a: Expr, b: Expr) -> Expr {
    match (constant_truth(&a), constant_truth(&b)) {
        (Some(false), _) | (_, Some(false)) => boolean(false),
        (Some(true), _) => truth(b),
        (_, Some(true)) => truth(a),
        _ => Expr::binary(Binary::And, a, b),
    }
}

pub fn or(a: Expr, b: Expr) -> Expr {
    match (constant_truth(&a), constant_truth(&b)) {
        (Some(true), _) | (_, Some(true)) => boolean(true),
        (Some(false), _) => truth(b),
        (_, Some(false)) => truth(a),
        _ => Expr::binary(Binary::Or, a, b),
    }
}

pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(boolean(true), and)
}

pub fn implies(a: Expr, b: Expr) -> Expr {
    or(not(a), b)
}

pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    match constant_truth(&condition) {
        Some(true) => then,
        Some(false) => otherwise,
        None if then == otherwise => then,
        None => Expr::Select(Box::new(condition), Box::new(then), Box::new(otherwise)),
    }
}

macro_rules! operators {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(a: Expr, b: Expr) -> Expr {
            binary(Binary::$op, a, b)
        }
    )*};
}

operators!(add Add, sub Sub, mul Mul, div Div, less Less, less_equal LessEqual, equal Equal, offset Offset);

pub fn between(low: Expr, value: Expr, high: Expr) -> Expr {
    and(less_equal(low, value.clone()), less_equal(value, high))
}

pub fn wrap(ty: IntType, expr: Expr) -> Expr {
    match expr {
        _ if ty == IntType::UNBOUNDED => expr,
        Expr::Int(value) => Expr::Int(ty.wrap(value)),
        Expr::Wrap(inner, operand) if inner.bits >= ty.bits => Expr::Wrap(ty, operand),
        other => Expr::Wrap(ty, Box::new(other)),
    }
}

pub fn fits(ty: IntType, expr: Expr) -> Expr {
    match expr {
        _ if ty == IntType::UNBOUNDED => boolean(true),
        Expr::Int(value) => boolean(ty.wrap(value) == value),
        other => Expr::Fits(ty, Box::new(other)),
    }
}

pub fn at(snapshot: SnapshotId, expr: Expr) -> Expr {
    if is_constant(&expr) || matches!(expr, Expr::At(..)) { expr } else { Expr::At(snapshot, Box::new(expr)) }
}

pub fn in_bounds(pointer: Expr, size: Expr, single: bool) -> Expr {
    Expr::InBounds { pointer: Box::new(pointer), size: Box::new(size), single }
}

pub fn over(fold: Fold) -> Expr {
    match (fold.op, constant_truth(&fold.body)) {
        (FoldOp::All, Some(true)) => boolean(true),
        (FoldOp::Any | FoldOp::Sum, Some(false)) => boolean(false),
        _ => Expr::Fold(Box::new(fold)),
    }
}

pub fn is_null(pointer: Expr) -> Expr {
    match root(&pointer) {
        Expr::Global(_) | Expr::Local(_) | Expr::Function(_) => boolean(false),
        Expr::Unary(Unary::FromAddress, address) if constant(address).is_some() => boolean(false),
        _ if pointer == Expr::Null => boolean(true),
        _ => Expr::unary(Unary::IsNull, pointer),
    }
}

/// The pointer from which this one is derived.
pub fn root(pointer: &Expr) -> &Expr {
    match pointer {
        Expr::Binary(Binary::Offset | Binary::Narrow, base, _) | Expr::Unary(Unary::Tail, base) => root(base),
        _ => pointer,
    }
}

/// A pointer as its root and a constant number of bytes from there.
pub fn displacement(pointer: &Expr) -> Option<(&Expr, Int)> {
    match pointer {
        Expr::Binary(Binary::Offset, base, bytes) => {
            displacement(base).zip(constant(bytes)).map(|((root, so_far), bytes)| (root, so_far + bytes))
        }
        Expr::Binary(Binary::Narrow, base, _) | Expr::Unary(Unary::Tail, base) => displacement(base),
        _ => Some((pointer, Int::ZERO)),
    }
}

fn constant_address(pointer: &Expr) -> Option<Int> {
    match displacement(pointer)? {
        (Expr::Null, bytes) => Some(bytes),
        (Expr::Unary(Unary::FromAddress, address), bytes) => Some(constant(address)? + bytes),
        _ => None,
    }
}

fn constant_distance(a: &Expr, b: &Expr) -> Option<Int> {
    if let (Some(a), Some(b)) = (constant_address(a), constant_address(b)) {
        return Some(a - b);
    }
    let ((a, from_a), (b, from_b)) = (displacement(a)?, displacement(b)?);
    (a == b && matches!(a, Expr::Global(_) | Expr::Local(_) | Expr::Function(_))).then(|| from_a - from_b)
}

pub fn unary(op: Unary, operand: Expr) -> Expr {
    let folded = match (op, &operand) {
        (Unary::Not, _) => return not(operand),
        (Unary::IsNull, _) => return is_null(operand),
        (Unary::Address, _) => constant_address(&operand).map(Expr::Int),
        (Unary::FromAddress, Expr::Int(address)) if *address == 0 => Some(Expr::Null),
        (Unary::FromAddress, Expr::Unary(Unary::Address, pointer)) => Some((**pointer).clone()),
        (Unary::FloatFromInt(FloatType::Single), Expr::Int(value)) => {
            Some(float(FloatType::Single, value.as_f32().into()))
        }
        (Unary::FloatFromInt(FloatType::Double), Expr::Int(value)) => Some(float(FloatType::Double, value.as_f64())),
        (_, &Expr::Float(_, bits)) => unary_on_float(op, f64::from_bits(bits)),
        _ => None,
    };
    folded.unwrap_or_else(|| Expr::unary(op, operand))
}

fn unary_on_float(op: Unary, value: f64) -> Option<Expr> {
    use ethnum::AsI256;
    let whole = |ty: IntType| value.is_finite().then(|| value.as_i256()).filter(|&whole| ty.wrap(whole) == whole);
    match op {
        // A `long double` literal is held only to the precision of a `double`.
        Unary::FloatToInt(FloatType::Extended, _) | Unary::FloatFits(FloatType::Extended, _)
            if value.abs() >= 2f64.powi(53) =>
        {
            None
        }
        Unary::FloatNegate(format) => Some(float(format, -value)),
        Unary::FloatConvert { to, .. } => Some(float(to, value)),
        Unary::FloatToInt(_, ty) => whole(ty).map(Expr::Int),
        Unary::FloatFits(_, ty) => Some(boolean(whole(ty).is_some())),
        _ => None,
    }
}

pub fn binary(op: Binary, a: Expr, b: Expr) -> Expr {
    use Binary::*;
    let is = |expr: &Expr, value: i32| constant(expr) == Some(value.into());
    let folded = match (op, &a, &b) {
        (And, ..) => return and(a, b),
        (Or, ..) => return or(a, b),
        (_, Expr::Int(a), Expr::Int(b)) => on_integers(op, *a, *b).map(Expr::Int),
        (Float(format, op), &Expr::Float(_, a), &Expr::Float(_, b)) if format != FloatType::Extended => {
            Some(on_floats(format, op, f64::from_bits(a), f64::from_bits(b)))
        }
        (Add | Sub | Shl | Shr | BitOr | BitXor | Offset, ..) if is(&b, 0) => return a,
        (Add | BitOr | BitXor, ..) if is(&a, 0) => return b,
        (Mul | Div, ..) if is(&b, 1) => return a,
        (Mul, ..) if is(&a, 1) => return b,
        (Mul | BitAnd, ..) if is(&a, 0) || is(&b, 0) => Some(Expr::int(0)),
        (Equal, ..) if is(&b, 0) && is_boolean(&a) => return not(a),
        (Offset, Expr::Binary(Offset, base, first), Expr::Int(second)) => {
            constant(first).map(|first| offset((**base).clone(), Expr::Int(first + second)))
        }
        (PointerEqual, _, Expr::Null) => return is_null(a),
        (PointerEqual, Expr::Null, _) => return is_null(b),
        (PointerEqual, ..) => constant_distance(&a, &b).map(|bytes| boolean(bytes == 0)),
        (Distance, ..) => constant_distance(&a, &b).map(Expr::Int),
        (SameObject, ..) => constant_distance(&a, &b).map(|_| boolean(true)),
        _ => None,
    };
    folded.unwrap_or_else(|| Expr::binary(op, a, b))
}

fn on_integers(op: Binary, a: Int, b: Int) -> Option<Int> {
    let count = || u32::try_from(b).ok().filter(|&count| count < 255);
    match op {
        Binary::Add => a.checked_add(b),
        Binary::Sub => a.checked_sub(b),
        Binary::Mul => a.checked_mul(b),
        Binary::Div => a.checked_div(b),
        Binary::Rem => a.checked_rem(b),
        Binary::Shl => a.checked_mul(Int::ONE << count()?),
        Binary::Shr => Some(a >> count()?),
        Binary::BitAnd => Some(a & b),
        Binary::BitOr => Some(a | b),
        Binary::BitXor => Some(a ^ b),
        Binary::Less => Some((a < b).into()),
        Binary::LessEqual => Some((a <= b).into()),
        Binary::Equal => Some((a == b).into()),
        _ => None,
    }
}

/// A `double` holds enough bits that rounding its result again gives the `float` one.
fn on_floats(format: FloatType, op: FloatOp, a: f64, b: f64) -> Expr {
    match op {
        FloatOp::Add => float(format, a + b),
        FloatOp::Sub => float(format, a - b),
        FloatOp::Mul => float(format, a * b),
        FloatOp::Div => float(format, a / b),
        FloatOp::Less => boolean(a < b),
        FloatOp::LessEqual => boolean(a <= b),
        FloatOp::Equal => boolean(a == b),
    }
}

/// Puts `value` for each `variable`, and folds what becomes constant.
pub fn substitute(expr: &Expr, variable: &Expr, value: &Expr) -> Expr {
    let inner = |operand: &Expr| substitute(operand, variable, value);
    let mut copy = match expr {
        _ if expr == variable => return value.clone(),
        Expr::Unary(op, a) => return unary(*op, inner(a)),
        Expr::Binary(op, a, b) => return binary(*op, inner(a), inner(b)),
        Expr::Select(a, b, c) => return select(inner(a), inner(b), inner(c)),
        Expr::Wrap(ty, a) => return wrap(*ty, inner(a)),
        Expr::Fits(ty, a) => return fits(*ty, inner(a)),
        Expr::Fold(fold) if Expr::Bound(fold.variable) == *variable => {
            return over(Fold { low: inner(&fold.low), high: inner(&fold.high), ..Fold::clone(fold) });
        }
        other => other.clone(),
    };
    let operands: Vec<&mut Expr> = match &mut copy {
        Expr::Load(access) | Expr::Initialised(access) => vec![&mut access.pointer],
        Expr::At(_, a) => vec![a],
        Expr::InBounds { pointer, size, .. } => vec![pointer, size],
        Expr::Fold(fold) => vec![&mut fold.low, &mut fold.high, &mut fold.body],
        Expr::Disjoint(a, b) => vec![&mut a.pointer, &mut a.size, &mut b.pointer, &mut b.size],
        Expr::Call(_, arguments) => arguments.iter_mut().collect(),
        _ => Vec::new(),
    };
    operands.into_iter().for_each(|operand| *operand = inner(operand));
    copy
}
