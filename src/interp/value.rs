//! What an expression evaluates to.

use super::object::Byte;
use crate::ir::{FloatType, FunctionId, Int};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Int(Int),
    /// The bits of the `f64` with this value.
    Float(u64),
    Pointer(Pointer),
    /// One byte of a stored pointer. It can be stored again, and is otherwise unknown.
    Fragment(Byte),
    Unknown,
}

impl Value {
    #[inline]
    pub(super) fn truth(holds: bool) -> Value {
        Value::Int(Int::new(holds.into()))
    }

    pub(super) fn float(ty: FloatType, value: f64) -> Value {
        match ty {
            FloatType::Single => Value::Float(f64::from(value as f32).to_bits()),
            FloatType::Double => Value::Float(value.to_bits()),
            FloatType::Extended => Value::Unknown,
        }
    }

    #[inline]
    pub fn as_int(self) -> Option<Int> {
        if let Value::Int(value) = self { Some(value) } else { None }
    }

    pub fn as_float(self) -> Option<f64> {
        if let Value::Float(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }

    #[inline]
    pub(super) fn as_pointer(self) -> Option<Pointer> {
        if let Value::Pointer(pointer) = self { Some(pointer) } else { None }
    }

    #[inline]
    pub(super) fn as_bool(self) -> Option<bool> {
        self.as_int().map(|value| value != Int::ZERO)
    }
}

impl From<Option<Value>> for Value {
    #[inline]
    fn from(value: Option<Value>) -> Value {
        value.unwrap_or(Value::Unknown)
    }
}

/// An offset that would overflow stops at the limit of its type, which is outside every object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub(super) base: Base,
    pub(super) offset: i64,
    pub(super) lower: i64,
    pub(super) upper: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    Null,
    /// The register blocks; the offset is the address.
    Hardware,
    Function(FunctionId),
    UnknownFunction,
    Object(ObjectId),
}

/// Slots are used again, so an object is live only while its slot holds its serial number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ObjectId {
    pub slot: u32,
    /// Rises with each object made; 0 for a global.
    pub serial: u32,
}

impl Pointer {
    pub const NULL: Pointer = Pointer::whole(Base::Null, 0);

    pub(super) const fn whole(base: Base, size: i64) -> Pointer {
        Pointer { base, offset: 0, lower: 0, upper: size }
    }

    pub(super) fn unbounded(base: Base, offset: i64) -> Pointer {
        Pointer { base, offset, lower: i64::MIN, upper: i64::MAX }
    }

    pub(super) fn from_address(address: u64) -> Pointer {
        if address == 0 { Pointer::NULL } else { Pointer::unbounded(Base::Hardware, address as i64) }
    }

    /// The offset, unless it has overflowed.
    #[inline]
    pub(super) fn exact_offset(self) -> Option<i64> {
        (self.offset != i64::MIN && self.offset != i64::MAX).then_some(self.offset)
    }

    /// The offset that lies `bytes` further on.
    #[inline]
    pub(super) fn ahead(self, bytes: Int) -> Option<i64> {
        let sum = bytes.saturating_add(self.exact_offset()?.into());
        Some(i64::try_from(sum).unwrap_or(if sum < 0 { i64::MIN } else { i64::MAX }))
    }
}
