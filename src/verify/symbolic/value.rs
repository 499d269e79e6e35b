//! Symbolic values, and the shapes in which memory holds them.

use crate::ir::{Bits, FloatType, IntType, Program, TypeId, TypeKind};
use crate::logic::{Interval, Term, Terms};
use serde::{Deserialize, Serialize};

/// `low` and `high` are offsets in the object, as `offset` is. Object 0 is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub object: Term,
    pub offset: Term,
    pub low: Term,
    pub high: Term,
}

impl Pointer {
    pub const NULL: Pointer = Pointer { object: Term::ZERO, offset: Term::ZERO, low: Term::ZERO, high: Term::ZERO };

    pub fn moved(self, terms: &mut Terms, bytes: Term) -> Pointer {
        Pointer { offset: terms.add(self.offset, bytes), ..self }
    }

    pub fn plus(self, terms: &mut Terms, bytes: i128) -> Pointer {
        Pointer { offset: terms.plus(self.offset, bytes), ..self }
    }

    pub fn map(self, mut change: impl FnMut(Term) -> Term) -> Pointer {
        Pointer {
            object: change(self.object),
            offset: change(self.offset),
            low: change(self.low),
            high: change(self.high),
        }
    }

    pub fn parts(self) -> [Term; 4] {
        [self.object, self.offset, self.low, self.high]
    }

    pub fn is_null(self, terms: &mut Terms) -> Term {
        terms.is_zero(self.object)
    }

    pub fn bytes_after(self, terms: &mut Terms) -> Term {
        terms.sub(self.high, self.offset)
    }

    pub fn bytes_before(self, terms: &mut Terms) -> Term {
        terms.sub(self.low, self.offset)
    }
}

/// A float is the integer that gives its place among all floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Number(Term),
    Pointer(Pointer),
}

impl Value {
    pub fn select(terms: &mut Terms, condition: Term, a: Value, b: Value) -> Value {
        match (a, b) {
            _ if a == b => a,
            (Value::Number(a), Value::Number(b)) if terms.is_formula(a) => Value::Number(terms.choose(condition, a, b)),
            (Value::Number(a), Value::Number(b)) => Value::Number(terms.select(condition, a, b)),
            _ => {
                let (a, b) = (a.pointer().parts(), b.pointer().parts());
                let [object, offset, low, high] = [0, 1, 2, 3].map(|part| terms.select(condition, a[part], b[part]));
                Value::Pointer(Pointer { object, offset, low, high })
            }
        }
    }

    /// The IR is typed, and calls convert their arguments, so the other kind never comes.
    pub fn number(self) -> Term {
        match self {
            Value::Number(term) => term,
            Value::Pointer(_) => unreachable!("a pointer where a number is due"),
        }
    }

    pub fn pointer(self) -> Pointer {
        match self {
            Value::Pointer(pointer) => pointer,
            Value::Number(Term::ZERO) => Pointer::NULL,
            Value::Number(_) => unreachable!("a number where a pointer is due"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Int(IntType),
    Float(FloatType),
    Pointer,
}

/// `width` bits, from `start` bits into a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub scalar: Scalar,
    pub start: u8,
    pub width: u16,
}

impl Shape {
    pub const BYTE: Shape = Shape::unsigned(0, 8);

    pub const fn unsigned(start: u8, width: u16) -> Shape {
        Shape { scalar: Scalar::Int(IntType { bits: width as u8, signed: false }), start, width }
    }

    pub fn of(program: &Program, ty: TypeId, bits: Option<Bits>) -> Shape {
        let ty = program.ty(ty);
        let scalar = match (&ty.kind, bits) {
            (&TypeKind::Int(int), Some(bits)) => Scalar::Int(IntType { bits: bits.width, ..int }),
            (&TypeKind::Int(int), None) => Scalar::Int(int),
            (&TypeKind::Float(float), _) => Scalar::Float(float),
            _ => Scalar::Pointer,
        };
        bits.map_or(Shape { scalar, start: 0, width: ty.size as u16 * 8 }, |bits| Shape {
            scalar,
            start: bits.start,
            width: bits.width.into(),
        })
    }

    /// The bytes that it touches.
    pub fn size(self) -> i128 {
        (i128::from(self.start) + i128::from(self.width) + 7) / 8
    }

    pub fn bits(self) -> Option<Bits> {
        (self.start != 0 || self.width < 8 || !self.width.is_power_of_two())
            .then_some(Bits { start: self.start, width: self.width as u8 })
    }

    pub fn same_place(self, other: Shape) -> bool {
        (self.start, self.width) == (other.start, other.width)
    }

    pub fn range(self) -> Interval {
        match self.scalar {
            Scalar::Int(int) => Interval::of(int),
            _ => super::floats::ALL_FLOATS,
        }
    }
}
