//! A unit as preprocessed tokens, for the commands that print C. A [`crate::source::Loc`] says which it covers.

use std::borrow::Cow;
use std::ops::Range;

use lang_c::span::Span;

use super::Unit;
use super::lexer::{Kind, Lexer};
use super::words::{Word, vendor_attribute, word};
use crate::source::{FileId, Tokens};

#[derive(Clone, Copy, Debug)]
pub struct Listed<'a> {
    pub text: &'a str,
    pub spaced: bool,
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    /// The bytes of the file that hold it, or the whole use of the macro that made it, if they are known.
    pub bytes: Option<(usize, usize)>,
    /// Whether it is the last token that those bytes give.
    pub last: bool,
}

/// A top-level declaration.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub tokens: Range<usize>,
    /// The tokens that name its objects, functions and typedefs.
    pub declarators: Vec<usize>,
    /// The tokens that name its tags and enumerators.
    pub inner_names: Vec<usize>,
    pub typedef: bool,
    pub ghost: bool,
    pub has_body: bool,
    pub system: bool,
    pub broken: bool,
    /// The `#pragma pack` in force.
    pub pack: Option<u32>,
}

impl Unit {
    pub fn token(&self, index: usize) -> Listed<'_> {
        self.map.token(index)
    }

    pub fn token_count(&self) -> usize {
        self.map.token_count()
    }

    pub fn extent(&self, span: Span) -> Tokens {
        self.map.tokens(span)
    }

    /// The tokens of a node.
    pub fn tokens(&self, span: Span) -> Range<usize> {
        self.map.tokens(span).range()
    }

    /// A file as it was read, without its byte order mark. Empty for a system header.
    pub fn source(&self, file: FileId) -> &[u8] {
        self.map.files.iter().position(|&own| own == file).and_then(|at| self.map.sources.get(at)).map_or(&[], |it| it)
    }

    /// The files whose text is not kept, which are the system headers.
    pub fn unread_files(&self) -> impl Iterator<Item = FileId> {
        self.map.files.iter().copied().filter(|&file| self.source(file).is_empty())
    }

    /// The index after a token, or after all that it encloses.
    pub fn after_group(&self, opener: usize) -> usize {
        let mut depth = 0;
        let closes = |&at: &usize| {
            match self.token(at).text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            depth <= 0
        };
        (opener..self.token_count()).find(closes).map_or(self.token_count(), |closer| closer + 1)
    }

    /// The first of `ends` from `at` on that no bracket encloses.
    pub fn find_token(&self, mut at: usize, ends: &[&str]) -> usize {
        while at < self.token_count() && !ends.contains(&self.token(at).text) {
            at = self.after_group(at);
        }
        at
    }

    /// Each token as gcc or clang is to read it. Annotations and vendors' keywords are empty.
    pub fn plain_tokens(&self) -> Vec<Cow<'_, str>> {
        let mut plain = vec![Cow::Borrowed(""); self.token_count()];
        for declaration in self.declarations.iter().filter(|it| !it.ghost) {
            let Range { start: mut at, end } = declaration.tokens;
            let is_claim = at < end && matches!(self.token(at).text, "_ecv_assert" | "_ecv_assume" | "_surec_assert");
            while at < end && !is_claim {
                let text = self.token(at).text;
                let has_operand = at + 1 < end && self.token(at + 1).text == "(";
                let (spelling, next) = match (text, word(text)) {
                    ("_ecv_assert", _) => ("((void)0)", self.after_group(at + 1)),
                    ("_ecv_ghost" | "__at", _) | (_, Some(Word::Clause)) if has_operand => {
                        ("", self.after_group(at + 1))
                    }
                    ("_ecv_ghost", _) => ("", self.find_token(at, &[";"]) + 1),
                    ("@", _) => ("", self.find_token(at, &[";", ",", "=", "{"])),
                    ("__packed", _) => ("__attribute__((packed))", at + 1),
                    ("_ecv_not_null" | "_ecv_pass" | "_ecv_restrict" | "_ecv_interrupt", _)
                    | (_, Some(Word::EcvQualifier)) => ("", at + 1),
                    _ if !declaration.system && vendor_attribute(text).is_some() && !self.is_member(at) => ("", at + 1),
                    _ => (text, at + 1),
                };
                (plain[at], at) = (spelling.into(), next);
            }
        }
        plain
    }

    pub fn is_member(&self, at: usize) -> bool {
        at > 0 && matches!(self.token(at - 1).text, "." | "->")
    }
}

/// Where the line ends, if only comments follow `offset` on it.
pub fn end_of_bare_line(source: &[u8], offset: usize) -> Option<usize> {
    let next = Lexer::new(&source[offset..]).find(|lexeme| lexeme.kind != Kind::Comment)?;
    (next.kind == Kind::Newline).then_some(offset + next.start)
}

/// The start of the first line that holds more than comments.
pub fn start_of_code(source: &[u8]) -> usize {
    let leading = Lexer::new(source).take_while(|lexeme| matches!(lexeme.kind, Kind::Comment | Kind::Newline));
    leading.filter(|lexeme| lexeme.kind == Kind::Newline).last().map_or(0, |lexeme| lexeme.end)
}
