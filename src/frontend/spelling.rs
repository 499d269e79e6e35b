//! Respells tokens in the ASCII subset of C that lang-c reads.

use std::fmt::Write;

use bumpalo::Bump;

use super::lexer::Kind;

pub fn spell<'a>(kind: Kind, bytes: &'a [u8], arena: &'a Bump) -> &'a str {
    let odd = |byte: &u8| match kind {
        Kind::Name => matches!(byte, b'$' | b'\\' | 0x80..),
        Kind::Number => matches!(byte, b'\'' | 0x80..),
        _ => matches!(byte, b'\\' | 0x80..),
    };
    match (kind, bytes) {
        (Kind::Punctuator, b"<%") => "{",
        (Kind::Punctuator, b"%>") => "}",
        (Kind::Punctuator, b"<:") => "[",
        (Kind::Punctuator, b":>") => "]",
        (Kind::Literal, [b'u', b'8', b'\'', ..]) => spell(kind, &bytes[2..], arena),
        _ if kind == Kind::Punctuator || !bytes.iter().any(odd) => str::from_utf8(bytes).unwrap_or("?"),
        (Kind::Name, _) => arena.alloc_str(&name(bytes)),
        (Kind::Number, _) => arena.alloc_str(&String::from_utf8_lossy(bytes).replace('\'', "")),
        _ => arena.alloc_str(&literal(bytes)),
    }
}

/// Respells a floating constant that has one of GNU's suffixes `q`, `w` and `d`. Any other literal is unchanged.
pub fn standard_float<'a>(text: &'a str, arena: &'a Bump) -> &'a str {
    let suffix = match text.as_bytes() {
        [.., b'0'..=b'9' | b'.', b'q' | b'Q'] => "f128",
        [.., b'0'..=b'9' | b'.', b'w' | b'W'] => "L",
        [.., b'0'..=b'9' | b'.', b'd' | b'D'] => "",
        _ => return text,
    };
    let marks: &[char] = if text.contains(['x', 'X']) { &['p', 'P'] } else { &['.', 'e', 'E'] };
    if text.contains(marks) { arena.alloc_str(&[&text[..text.len() - 1], suffix].concat()) } else { text }
}

/// The character that `\u` or `\U` names at the start of `bytes`, and the length of the escape.
fn universal_character(bytes: &[u8]) -> Option<(char, usize)> {
    let length = match bytes {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code = u32::from_str_radix(str::from_utf8(bytes.get(2..length)?).ok()?, 16).ok()?;
    Some((char::from_u32(code)?, length))
}

/// gcc prints a non-ASCII name with escapes and clang in UTF-8. Both give the same spelling here.
fn name(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut rest = &*text;
    let mut spelt = String::new();
    while let Some(first) = rest.chars().next() {
        let (character, length) = universal_character(rest.as_bytes()).unwrap_or((first, first.len_utf8()));
        if character.is_ascii_alphanumeric() || character == '_' {
            spelt.push(character);
        } else {
            let _ = write!(spelt, "_u{:04x}", u32::from(character));
        }
        rest = &rest[length..];
    }
    spelt
}

fn literal(bytes: &[u8]) -> String {
    let prefix = &bytes[..bytes.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or(0)];
    let wide = !matches!(prefix, b"" | b"u8");
    let decoded = if wide { String::from_utf8_lossy(bytes) } else { "".into() };
    let mut rest = if wide { decoded.as_bytes() } else { bytes };
    let mut spelt = String::new();
    let mut after_hex_escape = false;
    while let Some(&first) = rest.first() {
        let character = match rest {
            [b'\\', ..] => universal_character(rest),
            // A digit would otherwise lengthen the escape before it.
            _ if after_hex_escape && first.is_ascii_hexdigit() => Some((char::from(first), 1)),
            [0x80..=0xff, ..] if wide => {
                decoded[decoded.len() - rest.len()..].chars().next().map(|c| (c, c.len_utf8()))
            }
            _ => None,
        };
        after_hex_escape = wide && character.is_some();
        let length = match character {
            Some((character, length)) => {
                push_code_units(&mut spelt, character, prefix);
                length
            }
            None => push_plain(&mut spelt, rest),
        };
        rest = &rest[length..];
    }
    spelt
}

fn push_code_units(spelt: &mut String, character: char, prefix: &[u8]) {
    let _ = match prefix {
        b"" | b"u8" => character.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| write!(spelt, "\\{byte:03o}")),
        b"u" => character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(spelt, "\\x{unit:x}")),
        _ => write!(spelt, "\\x{:x}", u32::from(character)),
    };
}

/// Copies one byte or escape from `rest`, and returns its length.
fn push_plain(spelt: &mut String, rest: &[u8]) -> usize {
    match *rest {
        [b'\\', b'e' | b'E', ..] => {
            spelt.push_str("\\033");
            2
        }
        [b'\\', known, ..] if b"'\"?\\abfnrtvx01234567".contains(&known) => {
            spelt.extend(['\\', char::from(known)]);
            2
        }
        [b'\\', b'\r', b'\n', ..] => 3,
        [b'\\', b'\r' | b'\n', ..] => 2,
        // Compilers read an unknown escape as the character itself.
        [b'\\', ..] | [] => 1,
        [byte @ 0x80..=0xff, ..] => {
            let _ = write!(spelt, "\\{byte:03o}");
            1
        }
        [byte, ..] => {
            spelt.push(char::from(byte));
            1
        }
    }
}
