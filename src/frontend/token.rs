//! Tokens, and where they come from.

use bumpalo::Bump;

use super::lexer::{Kind, Lexeme, Lexer};
use super::spelling::spell;

/// The stretch of a file that a token stands for: itself, or the whole use of the macro that made it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// An index into the unit's own files.
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Byte offsets in the file. Only their difference has a meaning unless `written` is set.
    pub start: u32,
    pub end: u32,
    /// The stretch was found in the file. If not, the column is that of the preprocessor's output.
    pub written: bool,
    /// The token is the first that the stretch gives.
    pub first: bool,
    /// The token is the last that the stretch gives.
    pub last: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// White space comes before it.
    pub spaced: bool,
    pub place: Place,
}

impl<'a> Token<'a> {
    /// The caller fills in the file, the line and the column.
    pub fn new(lexeme: Lexeme, bytes: &'a [u8], arena: &'a Bump) -> Self {
        let Lexeme { kind, start, end } = lexeme;
        Token {
            text: spell(kind, &bytes[start..end], arena),
            kind,
            spaced: start == 0 || bytes[start - 1].is_ascii_whitespace(),
            place: Place { start: start as u32, end: end as u32, column: start as u32 + 1, ..Place::default() },
        }
    }
}

/// The tokens of a text whose lines do not matter.
pub fn tokenize<'a>(bytes: &'a [u8], arena: &'a Bump) -> impl Iterator<Item = Token<'a>> {
    Lexer::new(bytes)
        .filter(|lexeme| !matches!(lexeme.kind, Kind::Comment | Kind::Newline))
        .map(move |lexeme| Token::new(lexeme, bytes, arena))
}

/// A value that changes along a unit's tokens.
#[derive(Clone, Debug)]
pub struct Timeline<T>(Vec<(usize, T)>);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Timeline(Vec::new())
    }
}

impl<T> Timeline<T> {
    /// Sets the value from token `from` on. Calls come in the order of the tokens.
    pub fn set(&mut self, from: usize, value: T) {
        self.0.push((from, value));
    }

    /// The value at a token, and the token from which it holds.
    pub fn entry(&self, token: usize) -> Option<&(usize, T)> {
        self.0[..self.0.partition_point(|(from, _)| *from <= token)].last()
    }

    pub fn at(&self, token: usize) -> Option<&T> {
        self.entry(token).map(|(_, value)| value)
    }

    pub fn renumber(&mut self, new_index: impl Fn(usize) -> usize) {
        self.0.iter_mut().for_each(|(from, _)| *from = new_index(*from));
    }
}
