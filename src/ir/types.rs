//! Types, laid out for the target and shared by all units of a program.

use super::{Int, TypeId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct IntType {
    /// 1 for `_Bool`, the width for a bit-field.
    pub bits: u8,
    pub signed: bool,
}

impl IntType {
    /// eCv's `integer`. It has no limits: nothing wraps to it, and its range must not be assumed.
    pub const UNBOUNDED: IntType = IntType { bits: 255, signed: true };

    pub fn min(self) -> Int {
        if self.signed { -(Int::ONE << (self.bits - 1)) } else { Int::ZERO }
    }

    pub fn max(self) -> Int {
        (Int::ONE << (self.bits - u8::from(self.signed))) - 1
    }

    /// The value of this type that is congruent to `value`.
    pub fn wrap(self, value: Int) -> Int {
        let spare = 256 - u32::from(self.bits);
        if self.signed { (value << spare) >> spare } else { value & self.max() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FloatType {
    Single,
    Double,
    /// Wider than `double`. Nothing computes its values.
    Extended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PointerType {
    pub target: TypeId,
    pub target_const: bool,
    /// Declared `array`, or as `T p[]`.
    pub array: bool,
    /// An eCv pointer that is not marked `null`.
    pub non_null: bool,
    pub restrict: bool,
}

/// A bit-field's place after its first byte, counted in the order in which the target allocates
/// bits: from the least significant on a little-endian target, from the most on a big-endian one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bits {
    /// Below 8.
    pub start: u8,
    pub width: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Whether only specifications have it.
    pub hidden: bool,
    /// Empty for an anonymous struct or union. Unnamed bit-fields are left out.
    pub name: String,
    /// In bytes; of the byte that holds the first bit, for a bit-field.
    pub offset: u64,
    pub ty: TypeId,
    pub bits: Option<Bits>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeKind {
    Void,
    Int(IntType),
    Float(FloatType),
    Pointer(PointerType),
    /// `length` is `None` for a flexible, incomplete or variable-length array.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    /// An incomplete one has no fields and size 0.
    Record {
        union: bool,
        fields: Vec<Field>,
    },
    Function,
}

/// A type without its qualifiers and typedef names. The same struct in two units is one type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    /// As a cast spells it: `unsigned int`, `struct ring`, or the typedef of an unnamed struct.
    pub name: String,
    /// In bytes; 1 for `void`.
    pub size: u64,
    pub kind: TypeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub pointer_bits: u8,
    pub big_endian: bool,
    pub char_signed: bool,
}
