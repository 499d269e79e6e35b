//! How a scalar is laid out in bytes on the target.

use super::budget::Budget;
use super::object::{Byte, Object};
use super::value::{Base, Pointer, Value};
use crate::ir::{Bits, FloatType, Int, IntType, Program, Target, TypeId, TypeKind};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::num::NonZeroU32;

/// A 128-bit field that starts within a byte.
pub const MAX_SCALAR: usize = 17;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// With its size in bytes, like the next two.
    Int(IntType, u8),
    Float(FloatType, u8),
    Pointer(u8),
    /// With its first bit.
    Field(IntType, u8),
}

impl Shape {
    #[inline]
    pub fn of(program: &Program, ty: TypeId, bits: Option<Bits>) -> Shape {
        let ty = program.ty(ty);
        let size = ty.size.min(16) as u8;
        match (&ty.kind, bits) {
            (TypeKind::Int(int), Some(bits)) => Shape::Field(IntType { bits: bits.width, ..*int }, bits.start),
            (TypeKind::Int(int), None) => Shape::Int(*int, size),
            (TypeKind::Float(float), _) => Shape::Float(*float, size),
            _ => Shape::Pointer(size),
        }
    }

    /// The bytes that it touches.
    #[inline]
    pub fn length(self) -> usize {
        match self {
            Shape::Int(_, size) | Shape::Float(_, size) | Shape::Pointer(size) => size.into(),
            Shape::Field(ty, start) => (usize::from(start) + usize::from(ty.bits)).div_ceil(8),
        }
    }

    /// The value that a choice of the environment stands for. Of pointers, only null can be chosen.
    pub fn chosen(self, choice: Int) -> Value {
        match self {
            Shape::Int(ty, _) | Shape::Field(ty, _) => Value::Int(ty.wrap(choice)),
            Shape::Float(ty, _) => Value::float(ty, choice.as_f64()),
            Shape::Pointer(_) if choice == 0 => Value::Pointer(Pointer::NULL),
            Shape::Pointer(_) => Value::Unknown,
        }
    }
}

pub struct Codec {
    big_endian: bool,
    tags: RefCell<Tags>,
}

/// Numbers for what a stored pointer's own bytes leave out: its object, its bounds, and the bits of
/// its offset above the target's width.
#[derive(Default)]
struct Tags {
    pointers: Vec<Pointer>,
    numbers: FxHashMap<Pointer, NonZeroU32>,
}

impl Codec {
    pub fn new(target: Target) -> Codec {
        Codec { big_endian: target.big_endian, tags: RefCell::default() }
    }

    pub fn tagged(&self, tag: NonZeroU32) -> Pointer {
        self.tags.borrow().pointers[tag.get() as usize - 1]
    }

    fn tag(&self, pointer: Pointer, budget: &Budget) -> NonZeroU32 {
        let Tags { pointers, numbers } = &mut *self.tags.borrow_mut();
        *numbers.entry(pointer).or_insert_with(|| {
            budget.charge(4);
            pointers.push(pointer);
            NonZeroU32::MIN.saturating_add(pointers.len() as u32 - 1)
        })
    }

    /// The place in memory of the byte of this significance.
    #[inline]
    fn place(&self, significance: usize, length: usize) -> usize {
        if self.big_endian { length - 1 - significance } else { significance }
    }

    /// One part of each byte, as a number.
    #[inline]
    fn number(&self, bytes: &[Byte], part: impl Fn(&Byte) -> u8) -> u128 {
        let append = |number: u128, byte: &Byte| number << 8 | u128::from(part(byte));
        if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }

    /// Each byte of a bit-field: its place, the field's bits in it, and its bit 0's place in the field.
    fn field_parts(&self, ty: IntType, start: u8) -> impl Iterator<Item = (usize, u8, i32)> {
        let (width, length) = (i32::from(ty.bits), Shape::Field(ty, start).length());
        let below = if self.big_endian { 8 * length as i32 - i32::from(start) - width } else { start.into() };
        (0..length).map(move |significance| {
            let position = 8 * significance as i32 - below;
            let (low, high) = ((-position).max(0), (width - position).min(8));
            (self.place(significance, length), ((1u32 << high) - (1 << low)) as u8, position)
        })
    }

    #[inline]
    pub fn is_set(&self, shape: Shape, bytes: &[Byte]) -> bool {
        match shape {
            Shape::Field(ty, start) => self.field_parts(ty, start).all(|(at, mask, _)| bytes[at].set & mask == mask),
            _ => bytes.iter().all(|byte| byte.set == !0),
        }
    }

    #[inline]
    pub fn decode(&self, shape: Shape, bytes: &[Byte]) -> Value {
        if let Shape::Field(ty, start) = shape {
            return self.decode_field(ty, start, bytes).into();
        }
        let number = self.number(bytes, |byte| byte.value);
        if bytes.iter().any(|byte| byte.known != !0) {
            return self.decode_pointer(shape, bytes, number).into();
        }
        match shape {
            // Other bytes are no value of `_Bool`.
            Shape::Int(IntType { bits: 1, .. }, _) if number > 1 => Value::Unknown,
            Shape::Int(ty, _) | Shape::Field(ty, _) => Value::Int(super::arithmetic::wrap(ty, number.into())),
            Shape::Float(FloatType::Single, _) => Value::float(FloatType::Single, f32::from_bits(number as u32).into()),
            Shape::Float(ty, _) => Value::float(ty, f64::from_bits(number as u64)),
            Shape::Pointer(_) => Value::Pointer(Pointer::from_address(number as u64)),
        }
    }

    fn decode_field(&self, ty: IntType, start: u8, bytes: &[Byte]) -> Option<Value> {
        let mut number = 0u128;
        for (at, mask, position) in self.field_parts(ty, start) {
            let bits = u128::from((bytes[at].known & mask == mask).then_some(bytes[at].value & mask)?);
            number |= if position < 0 { bits >> -position } else { bits << position };
        }
        Some(Value::Int(ty.wrap(number.into())))
    }

    fn decode_pointer(&self, shape: Shape, bytes: &[Byte], low_offset: u128) -> Option<Value> {
        let tag = bytes[0].tag?;
        match shape {
            Shape::Int(_, 1) => Some(Value::Fragment(bytes[0])),
            Shape::Pointer(_)
                if bytes.iter().zip(0..).all(|(byte, part)| (byte.tag, byte.part) == (Some(tag), part)) =>
            {
                let pointer = self.tagged(tag);
                Some(Value::Pointer(Pointer { offset: pointer.offset | low_offset as i64, ..pointer }))
            }
            _ => None,
        }
    }

    /// Does nothing where the object has no room.
    #[inline]
    pub fn store(&self, object: &mut Object, offset: i64, shape: Shape, value: Value, budget: &Budget) {
        let bytes = &mut [Byte::UNKNOWN; MAX_SCALAR][..shape.length()];
        if !object.holds(offset, bytes.len() as u64) {
            return;
        }
        match (shape, value) {
            (Shape::Field(ty, start), _) => {
                object.read(offset as u64, bytes);
                self.encode_field(ty, start, value.as_int().map(Int::as_u128), bytes);
            }
            (Shape::Int(..), Value::Int(number)) => self.encode(number.as_u128(), bytes),
            (Shape::Int(_, 1), Value::Fragment(byte)) => bytes[0] = byte,
            (Shape::Float(FloatType::Single, _), Value::Float(bits)) => {
                self.encode((f64::from_bits(bits) as f32).to_bits().into(), bytes);
            }
            (Shape::Float(FloatType::Double, _), Value::Float(bits)) => self.encode(bits.into(), bytes),
            (Shape::Pointer(_), Value::Pointer(pointer)) => self.encode_pointer(pointer, bytes, budget),
            _ => {}
        }
        object.write(offset as u64, bytes, budget);
    }

    #[inline]
    fn encode(&self, mut number: u128, bytes: &mut [Byte]) {
        for significance in 0..bytes.len() {
            bytes[self.place(significance, bytes.len())] = Byte::known(number as u8);
            number >>= 8;
        }
    }

    fn encode_field(&self, ty: IntType, start: u8, number: Option<u128>, bytes: &mut [Byte]) {
        for (at, mask, position) in self.field_parts(ty, start) {
            let bits = number.map(|number| if position < 0 { number << -position } else { number >> position } as u8);
            let Byte { value, set, known, .. } = bytes[at];
            let known = if bits.is_some() { known | mask } else { known & !mask };
            let value = (value & !mask | bits.unwrap_or(0) & mask) & known;
            bytes[at] = Byte { value, set: set | mask, known, ..Byte::UNKNOWN };
        }
    }

    fn encode_pointer(&self, pointer: Pointer, bytes: &mut [Byte], budget: &Budget) {
        self.encode(pointer.offset as u128, bytes);
        if pointer == Pointer::NULL || pointer == Pointer::unbounded(Base::Hardware, pointer.offset) {
            return;
        }
        let high = (i128::from(pointer.offset) >> (8 * bytes.len().min(8)) << (8 * bytes.len().min(8))) as i64;
        let tag = Some(self.tag(Pointer { offset: high, ..pointer }, budget));
        for (byte, part) in bytes.iter_mut().zip(0..) {
            *byte = Byte { known: 0, part, tag, ..*byte };
        }
    }
}
