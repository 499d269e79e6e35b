//! The operators that read no memory. `None` is an unknown result.

use super::memory::global_pointer;
use super::value::{Base, Pointer, Value};
use crate::ir::{Binary, Expr, FloatOp, FloatType, Int, IntType, Program, Unary};

/// The value as a machine integer, on which arithmetic is far quicker.
#[inline]
fn small(value: Int) -> Option<i64> {
    let low = value.as_i64();
    (Int::from(low) == value).then_some(low)
}

#[inline]
pub fn wrap(ty: IntType, value: Int) -> Int {
    let (low, Some(spare)) = (value.as_u64(), 64u8.checked_sub(ty.bits)) else { return ty.wrap(value) };
    if ty.signed { ((low << spare) as i64 >> spare).into() } else { (low << spare >> spare).into() }
}

#[inline]
pub fn wrapped(ty: IntType, value: Value) -> Value {
    match value {
        Value::Int(value) => Value::Int(wrap(ty, value)),
        Value::Fragment(_) if ty.bits >= 8 => value,
        _ => Value::Unknown,
    }
}

#[inline]
pub fn fits(ty: IntType, value: Int) -> bool {
    wrap(ty, value) == value
}

/// The value of an expression that reads no register and no memory.
pub fn constant(program: &Program, expr: &Expr) -> Value {
    let operand = |expr| constant(program, expr);
    match expr {
        Expr::Int(value) => Value::Int(*value),
        Expr::Float(ty, bits) => Value::float(*ty, f64::from_bits(*bits)),
        Expr::Null => Value::Pointer(Pointer::NULL),
        Expr::Global(global) => Value::Pointer(global_pointer(program, *global)),
        Expr::Function(function) => Value::Pointer(Pointer::whole(Base::Function(*function), 0)),
        Expr::Unary(op, a) => unary(program, *op, operand(a)).into(),
        Expr::Binary(op, a, b) => binary(program, *op, operand(a), operand(b)).into(),
        Expr::Wrap(ty, a) => wrapped(*ty, operand(a)),
        Expr::Select(test, a, b) => operand(test).as_bool().map(|test| operand(if test { a } else { b })).into(),
        _ => Value::Unknown,
    }
}

/// Whether the pointer is into an `extern` array whose size no file gives.
fn has_unknown_extent(program: &Program, pointer: Pointer) -> bool {
    let Base::Object(id) = pointer.base else { return false };
    program.globals.get(id.slot as usize).is_some_and(|global| global.size.is_none())
}

/// The bytes from the pointer to one of its bounds.
#[inline]
fn bytes_to(program: &Program, pointer: Pointer, bound: i64) -> Option<i128> {
    let is_open = bound == i64::MIN || bound == i64::MAX;
    if is_open && pointer.base == Base::Hardware {
        return Some(bound.into());
    }
    let is_unknown = is_open && has_unknown_extent(program, pointer);
    (!is_unknown).then_some(i128::from(bound) - i128::from(pointer.offset))
}

#[inline]
pub fn in_bounds(program: &Program, pointer: Pointer, size: Int) -> Option<bool> {
    Some(bytes_to(program, pointer, pointer.lower)? <= 0 && size <= bytes_to(program, pointer, pointer.upper)?)
}

#[inline]
pub fn unary(program: &Program, op: Unary, operand: Value) -> Option<Value> {
    let address_type = IntType { bits: program.target.pointer_bits, signed: false };
    Some(match (op, operand) {
        (Unary::Not, Value::Int(value)) => Value::truth(value == Int::ZERO),
        (Unary::IsNull, Value::Pointer(pointer)) => Value::truth(pointer.base == Base::Null),
        (Unary::BytesBefore, Value::Pointer(p)) => Value::Int(bytes_to(program, p, p.lower)?.into()),
        (Unary::BytesAfter, Value::Pointer(p)) => Value::Int(bytes_to(program, p, p.upper)?.into()),
        (Unary::Address, Value::Pointer(pointer @ Pointer { base: Base::Null | Base::Hardware, .. })) => {
            Value::Int(wrap(address_type, pointer.exact_offset()?.into()))
        }
        (Unary::FromAddress, Value::Int(address)) => {
            Value::Pointer(Pointer::from_address(wrap(address_type, address).as_u64()))
        }
        (Unary::Tail, Value::Pointer(pointer)) => Value::Pointer(Pointer { lower: pointer.offset, ..pointer }),
        (Unary::FloatFromInt(ty), Value::Int(value)) => float_from_int(ty, value)?,
        (_, Value::Float(bits)) => float_unary(op, f64::from_bits(bits))?,
        _ => return None,
    })
}

fn float_from_int(ty: FloatType, value: Int) -> Option<Value> {
    let magnitude = u128::try_from(value.unsigned_abs()).ok()?;
    // Going through `f64` would round twice.
    let rounded = if ty == FloatType::Single { f64::from(magnitude as f32) } else { magnitude as f64 };
    Some(Value::float(ty, if value < 0 { -rounded } else { rounded }))
}

fn truncated(value: f64, ty: IntType) -> Option<Int> {
    let magnitude = (value.abs() < 2f64.powi(128)).then(|| Int::from(value.abs() as u128))?;
    Some(if value < 0.0 { -magnitude } else { magnitude }).filter(|&whole| fits(ty, whole))
}

fn float_unary(op: Unary, value: f64) -> Option<Value> {
    Some(match op {
        Unary::FloatNegate(ty) => Value::float(ty, -value),
        Unary::FloatConvert { to, .. } => Value::float(to, value),
        Unary::FloatToInt(_, ty) => Value::Int(truncated(value, ty)?),
        Unary::FloatFits(_, ty) => Value::truth(truncated(value, ty).is_some()),
        _ => return None,
    })
}

#[inline]
pub fn binary(program: &Program, op: Binary, left: Value, right: Value) -> Option<Value> {
    match (op, left, right) {
        (_, Value::Int(a), Value::Int(b)) => integers(op, a, b).map(Value::Int),
        (Binary::Offset, Value::Pointer(pointer), Value::Int(bytes)) => {
            Some(Value::Pointer(Pointer { offset: pointer.ahead(bytes)?, ..pointer }))
        }
        (Binary::Narrow, Value::Pointer(pointer), Value::Int(bytes)) => narrowed(pointer, bytes).map(Value::Pointer),
        (_, Value::Pointer(a), Value::Pointer(b)) => pointers(program, op, a, b),
        (Binary::Float(ty, op), Value::Float(a), Value::Float(b)) => {
            Some(floats(ty, op, f64::from_bits(a), f64::from_bits(b)))
        }
        // One operand can settle these.
        (Binary::And | Binary::Or, Value::Int(known), _) | (Binary::And | Binary::Or, _, Value::Int(known)) => {
            ((known != 0) == (op == Binary::Or)).then_some(Value::truth(known != 0))
        }
        _ => None,
    }
}

fn narrowed(pointer: Pointer, bytes: Int) -> Option<Pointer> {
    if pointer.base == Base::Null {
        return Some(pointer);
    }
    Some(Pointer { lower: pointer.offset, upper: pointer.ahead(bytes)?, ..pointer })
}

#[inline]
fn integers(op: Binary, a: Int, b: Int) -> Option<Int> {
    let truth = |holds: bool| Some(Int::new(holds.into()));
    let quick = || small(a).zip(small(b));
    match op {
        Binary::Add => a.checked_add(b),
        Binary::Sub => a.checked_sub(b),
        Binary::Mul => quick().map(|(a, b)| Int::new(i128::from(a) * i128::from(b))).or_else(|| a.checked_mul(b)),
        Binary::Div => quick().and_then(|(a, b)| a.checked_div(b)).map(Int::from).or_else(|| a.checked_div(b)),
        Binary::Rem => quick().and_then(|(a, b)| a.checked_rem(b)).map(Int::from).or_else(|| a.checked_rem(b)),
        Binary::Shl => {
            let count = u8::try_from(b).ok()?;
            Some(a << count).filter(|&shifted| shifted >> count == a)
        }
        Binary::Shr => (b >= 0).then(|| a >> u8::try_from(b).unwrap_or(u8::MAX)),
        Binary::BitAnd => Some(a & b),
        Binary::BitOr => Some(a | b),
        Binary::BitXor => Some(a ^ b),
        Binary::Less => truth(a < b),
        Binary::LessEqual => truth(a <= b),
        Binary::Equal => truth(a == b),
        Binary::And => truth(a != 0 && b != 0),
        Binary::Or => truth(a != 0 || b != 0),
        _ => None,
    }
}

/// An array of unknown extent may be part of any other global.
pub fn same_object(program: &Program, a: Pointer, b: Pointer) -> Option<bool> {
    let is_global = |pointer: Pointer| matches!(pointer.base, Base::Object(id) if id.serial == 0);
    let may_share = |a, b| has_unknown_extent(program, a) && is_global(b);
    if a.base == b.base { Some(true) } else { (!may_share(a, b) && !may_share(b, a)).then_some(false) }
}

fn pointers(program: &Program, op: Binary, a: Pointer, b: Pointer) -> Option<Value> {
    let same = same_object(program, a, b)?;
    let distance = || Some(Int::from(a.exact_offset()?) - Int::from(b.exact_offset()?));
    Some(match op {
        Binary::SameObject => Value::truth(same),
        Binary::PointerEqual => Value::truth(same && distance()? == 0),
        Binary::Distance if same => Value::Int(distance()?),
        _ => return None,
    })
}

/// A `double` has enough digits that rounding its result to `float` is exact.
fn floats(ty: FloatType, op: FloatOp, a: f64, b: f64) -> Value {
    match op {
        FloatOp::Add => Value::float(ty, a + b),
        FloatOp::Sub => Value::float(ty, a - b),
        FloatOp::Mul => Value::float(ty, a * b),
        FloatOp::Div => Value::float(ty, a / b),
        FloatOp::Less => Value::truth(a < b),
        FloatOp::LessEqual => Value::truth(a <= b),
        FloatOp::Equal => Value::truth(a == b),
    }
}
