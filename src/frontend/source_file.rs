//! A file as its author wrote it: its tokens with their places, and its `allow` comments.

use bumpalo::Bump;

use super::lexer::{Kind, Lexer};
use super::token::{Place, Token};
use crate::checks::Check;

pub struct SourceFile<'a> {
    /// Directives are left out.
    pub tokens: Vec<Token<'a>>,
    /// For each token, whether it is the first on its line once splices and comments are gone.
    pub starts_line: Vec<bool>,
    pub deviations: Vec<Deviation>,
    /// Malformed `surec:` comments.
    pub errors: Vec<(Place, String)>,
}

/// One check of an `allow` comment.
pub struct Deviation {
    pub line: u32,
    pub check: String,
    pub reason: String,
}

/// Turns rising byte offsets into lines and columns.
struct LineCounter<'a> {
    bytes: &'a [u8],
    counted: usize,
    line: u32,
    line_start: usize,
}

impl LineCounter<'_> {
    fn locate(&mut self, offset: usize) -> (u32, u32) {
        for at in memchr::memchr2_iter(b'\n', b'\r', &self.bytes[self.counted..offset]) {
            self.line_start = self.counted + at + 1;
            self.line += u32::from(!self.bytes[self.line_start - 1..].starts_with(b"\r\n"));
        }
        self.counted = offset;
        (self.line, (offset - self.line_start) as u32 + 1)
    }
}

impl<'a> SourceFile<'a> {
    /// `bytes` has no byte order mark.
    pub fn read(file: u32, bytes: &'a [u8], arena: &'a Bump) -> Self {
        let mut source =
            SourceFile { tokens: Vec::new(), starts_line: Vec::new(), deviations: Vec::new(), errors: Vec::new() };
        let mut counter = LineCounter { bytes, counted: 0, line: 1, line_start: 0 };
        let (mut at_line_start, mut in_directive) = (true, false);
        // Deviations from this index on stand alone, and wait for the next line of code.
        let mut waiting = 0;
        for lexeme in Lexer::new(bytes) {
            if lexeme.kind == Kind::Newline {
                (at_line_start, in_directive) = (true, false);
                continue;
            }
            let (line, column) = counter.locate(lexeme.start);
            let (start, end) = (lexeme.start as u32, lexeme.end as u32);
            let place = Place { file, line, column, start, end, written: true, first: true, last: true };
            if lexeme.kind == Kind::Comment {
                source.read_comment(&bytes[lexeme.start + 2..lexeme.end], place);
                if in_directive || source.tokens.last().is_some_and(|token| token.place.line == line) {
                    waiting = source.deviations.len();
                }
                continue;
            }
            in_directive |= at_line_start && bytes[lexeme.start] == b'#';
            if !in_directive {
                source.deviations[waiting..].iter_mut().for_each(|deviation| deviation.line = line);
                waiting = source.deviations.len();
                source.tokens.push(Token { place, ..Token::new(lexeme, bytes, arena) });
                source.starts_line.push(at_line_start);
            }
            at_line_start = false;
        }
        source
    }

    fn read_comment(&mut self, comment: &[u8], place: Place) {
        // It may follow another remark, as in `// see above // surec: allow(...)`.
        let opens = |at: &usize| matches!(comment[..*at].trim_ascii_end(), [] | [.., b'/'] | [b'*' | b'!']);
        let Some(at) = memchr::memmem::find_iter(comment, b"surec:").find(opens) else { return };
        let text = String::from_utf8_lossy(&comment[at + "surec:".len()..]);
        let Some(rest) = text.trim_start().strip_prefix("allow") else { return };
        let Some((checks, reason)) = rest.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')')) else {
            return self.errors.push((place, "expected `surec: allow(CHECK) reason`".into()));
        };
        let reason = reason.trim_end_matches("*/").split_whitespace().collect::<Vec<_>>().join(" ");
        for check in checks.split(',').map(str::trim) {
            match Check::named(check) {
                Some(_) => {
                    self.deviations.push(Deviation { line: place.line, check: check.into(), reason: reason.clone() })
                }
                None => self.errors.push((place, format!("`{check}` is not the name of a check"))),
            }
        }
    }
}
