//! Constants, types and text as C spells them.

use crate::ir::{FloatType, Int, IntType, Program, TypeId, TypeKind};
use std::fmt::Write;

/// An `int`, or else a `surec_int`.
pub fn integer(value: Int) -> Option<String> {
    match (i32::try_from(value), i64::try_from(value)) {
        (Ok(small @ 0..), _) => Some(small.to_string()),
        (Ok(small), _) if small != i32::MIN => Some(format!("({small})")),
        (_, Ok(long)) if long != i64::MIN => Some(format!("(surec_int){long}LL")),
        _ => {
            i128::try_from(value).ok()?;
            Some(format!("({} * (surec_int)4294967296LL + {})", integer(value >> 32)?, integer(value & 0xffff_ffff)?))
        }
    }
}

pub fn float(value: f64) -> String {
    match value {
        _ if value.is_nan() => "__builtin_nan(\"\")".to_owned(),
        _ if value.is_infinite() => format!("({}__builtin_inf())", if value < 0.0 { "-" } else { "" }),
        _ => format!("({value:?})"),
    }
}

pub fn float_type(ty: FloatType) -> &'static str {
    match ty {
        FloatType::Single => "float",
        FloatType::Double => "double",
        FloatType::Extended => "long double",
    }
}

/// A type with the same representation that needs no declaration. Anything but a number is a pointer.
pub fn scalar_type(program: &Program, ty: TypeId) -> String {
    match program.ty(ty).kind {
        TypeKind::Int(IntType::UNBOUNDED) => "surec_int".to_owned(),
        TypeKind::Int(IntType { bits: 1, .. }) => "_Bool".to_owned(),
        TypeKind::Int(IntType { signed, .. }) => {
            let name = match program.ty(ty).size {
                1 => "char",
                2 => "short",
                4 => "int",
                8 => "long long",
                _ => "__int128",
            };
            format!("{} {name}", if signed { "signed" } else { "unsigned" })
        }
        TypeKind::Float(float) => float_type(float).to_owned(),
        _ => "void *".to_owned(),
    }
}

pub fn string(text: &str) -> String {
    let (mut literal, mut last) = (String::from('"'), 0);
    for byte in text.bytes() {
        let _ = match (last, byte) {
            (_, b'"' | b'\\') | (b'?', b'?') => write!(literal, "\\{}", char::from(byte)),
            (_, b' '..=b'~') => write!(literal, "{}", char::from(byte)),
            _ => write!(literal, "\\{byte:03o}"),
        };
        last = byte;
    }
    literal + "\""
}

/// Text that can neither end a comment nor leave its line.
pub fn in_comment(text: &str) -> String {
    crate::text::printable(text).replace("*/", "*\\/").replace("/*", "/\\*")
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
