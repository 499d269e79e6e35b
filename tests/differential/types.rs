//! The types of a generated program.

use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
    pub signed: bool,
}

const fn integer(name: &'static str, bits: u32, signed: bool) -> Integer {
    Integer { name, bits, signed }
}

pub const BOOL: Integer = integer("_Bool", 1, false);
pub const BYTE: Integer = integer("unsigned char", 8, false);
pub const INT: Integer = integer("int", 32, true);
pub const UNSIGNED: Integer = integer("unsigned", 32, false);
pub const LONG_LONG: Integer = integer("long long", 64, true);
pub const WORD: Integer = integer("unsigned long long", 64, false);

pub const INTEGERS: &[Integer] = &[
    BOOL,
    BYTE,
    INT,
    UNSIGNED,
    LONG_LONG,
    WORD,
    integer("char", 8, std::ffi::c_char::MIN != 0),
    integer("signed char", 8, true),
    integer("short", 16, true),
    integer("unsigned short", 16, false),
    integer("long", std::ffi::c_long::BITS, true),
    integer("unsigned long", std::ffi::c_long::BITS, false),
    #[cfg(target_pointer_width = "64")]
    integer("__int128", 128, true),
    #[cfg(target_pointer_width = "64")]
    integer("unsigned __int128", 128, false),
];

impl Integer {
    pub fn promoted(self) -> Integer {
        if self.bits < INT.bits { INT } else { self }
    }

    /// By the usual arithmetic conversions, up to the name.
    pub fn common(self, other: Integer) -> Integer {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |ty| (ty.bits, !ty.signed))
    }

    pub fn unsigned(self) -> Integer {
        *INTEGERS.iter().find(|ty| ty.bits == self.bits && !ty.signed).unwrap()
    }
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(Integer),
    BitField(Integer, u32),
    Array(Box<Type>, usize),
    Record(Rc<Record>),
}

/// Its members are `m0`, `m1` and so on. A union's first member covers the others.
#[derive(PartialEq)]
pub struct Record {
    /// With its keyword.
    pub name: String,
    pub union: bool,
    pub members: Vec<Type>,
}

impl Type {
    pub fn declare(&self, declarator: &str) -> String {
        match self {
            Type::Integer(ty) => format!("{} {declarator}", ty.name),
            Type::BitField(ty, width) => format!("{} {declarator} : {width}", ty.name),
            Type::Array(element, length) => element.declare(&format!("{declarator}[{length}]")),
            Type::Record(record) => format!("{} {declarator}", record.name),
        }
    }

    /// An lvalue for each integer in `name`, which is of this type.
    pub fn scalars(&self, name: &str) -> Vec<String> {
        match self {
            Type::Integer(_) | Type::BitField(..) => vec![name.to_owned()],
            Type::Array(element, length) => {
                (0..*length).flat_map(|i| element.scalars(&format!("{name}[{i}]"))).collect()
            }
            Type::Record(record) => {
                record.members.iter().enumerate().flat_map(|(i, ty)| ty.scalars(&format!("{name}.m{i}"))).collect()
            }
        }
    }
}
