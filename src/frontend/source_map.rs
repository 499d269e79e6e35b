//! From offsets in the text that lang-c parsed back to the user's files.

use std::ops::Range;

use lang_c::span::Span;

use super::lexer::{Kind, Lexer};
use super::listing::Listed;
use super::token::{Place, Token};
use crate::source::{FileId, Loc, Tokens};

#[derive(Debug, Default)]
pub struct SourceMap {
    /// For each piece of the parsed text: its offset, and the index in `origins` of the token that it stands for.
    pieces: Vec<(u32, u32)>,
    origins: Vec<Origin>,
    /// The tokens of `origins` as the preprocessor gave them.
    expanded: String,
    /// By the unit's own file index. A file that was not read has no bytes.
    pub(super) sources: Vec<Vec<u8>>,
    pub(super) files: Vec<FileId>,
    /// The index of its unit; the library comes last.
    pub(super) unit: u32,
}

#[derive(Debug)]
struct Origin {
    place: Place,
    spaced: bool,
    /// In `expanded`.
    text: Range<u32>,
}

impl SourceMap {
    /// Adds tokens that pieces may stand for, and returns the index of the first.
    pub(super) fn add_tokens(&mut self, tokens: &[Token]) -> usize {
        let first = self.origins.len();
        for token in tokens {
            self.expanded.extend(token.spaced.then_some(' '));
            let start = self.expanded.len() as u32;
            self.expanded.push_str(token.text);
            self.origins.push(Origin {
                place: token.place,
                spaced: token.spaced,
                text: start..self.expanded.len() as u32,
            });
        }
        first
    }

    pub(super) fn add_piece(&mut self, offset: usize, origin: usize) {
        self.pieces.push((offset as u32, origin as u32));
    }

    pub(super) fn shrink(&mut self) {
        self.pieces.shrink_to_fit();
        self.origins.shrink_to_fit();
    }

    /// The pieces that a span covers; the nearest one if it is empty.
    fn covered(&self, span: Span) -> &[(u32, u32)] {
        let before = |offset: usize| self.pieces.partition_point(|&(start, _)| (start as usize) < offset);
        let start = before(span.start).min(self.pieces.len().saturating_sub(1));
        self.pieces.get(start..before(span.end).max(start + 1)).unwrap_or_default()
    }

    /// From the start of `place` to byte `end`, or to the end of its line.
    fn stretch(&self, place: Place, end: u32) -> Loc {
        let bytes = self.sources[place.file as usize].get(place.start as usize..end as usize).filter(|_| place.written);
        let line_end = bytes.and_then(|bytes| memchr::memchr2(b'\n', b'\r', bytes));
        let length = line_end.map_or(end - place.start, |length| length as u32);
        Loc {
            file: self.files[place.file as usize],
            line: place.line,
            column: place.column,
            length,
            tokens: Tokens::default(),
        }
    }

    pub fn loc(&self, span: Span) -> Loc {
        let pieces = self.covered(span);
        let (Some(&(_, first)), Some(&(_, last))) = (pieces.first(), pieces.last()) else { return Loc::default() };
        let origins = &self.origins[first as usize..=last.max(first) as usize];
        let place = origins[0].place;
        let on_line = origins.partition_point(|next| (next.place.file, next.place.line) == (place.file, place.line));
        Loc { tokens: self.tokens(span), ..self.stretch(place, origins[on_line.max(1) - 1].place.end.max(place.end)) }
    }

    pub fn tokens(&self, span: Span) -> Tokens {
        let pieces = self.covered(span);
        let (Some(&(_, first)), Some(&(_, last))) = (pieces.first(), pieces.last()) else { return Tokens::default() };
        Tokens { unit: self.unit, start: first, end: last.max(first) + 1 }
    }

    pub fn token_count(&self) -> usize {
        self.origins.len()
    }

    pub fn token(&self, index: usize) -> Listed<'_> {
        let Origin { place, spaced, text } = &self.origins[index];
        Listed {
            text: &self.expanded[text.start as usize..text.end as usize],
            spaced: *spaced,
            file: self.files[place.file as usize],
            line: place.line,
            column: place.column,
            bytes: place.written.then_some((place.start as usize, place.end as usize)),
            last: place.last,
        }
    }

    pub fn end_loc(&self, span: Span) -> Loc {
        let Some(&(offset, _)) = self.covered(span).last() else { return Loc::default() };
        self.loc(Span::span(offset as usize, offset as usize + 1))
    }

    pub fn text(&self, span: Span) -> String {
        let origins = self.covered(span).iter().map(|&(_, origin)| origin as usize);
        let (Some(first), Some(last)) = (origins.clone().min(), origins.max()) else { return String::new() };
        let (first, last) = (&self.origins[first], &self.origins[last]);
        let whole = first.place.first && last.place.last && first.place.file == last.place.file;
        match self.sources[first.place.file as usize].get(first.place.start as usize..last.place.end as usize) {
            Some(bytes) if whole => on_one_line(bytes),
            _ => self.expanded[first.text.start as usize..last.text.end as usize].to_owned(),
        }
    }
}

fn on_one_line(bytes: &[u8]) -> String {
    let (mut text, mut end) = (Vec::with_capacity(bytes.len()), 0);
    for lexeme in Lexer::new(bytes).filter(|lexeme| !matches!(lexeme.kind, Kind::Comment | Kind::Newline)) {
        text.extend((lexeme.start > end).then_some(b' '));
        text.extend(&bytes[lexeme.start..lexeme.end]);
        end = lexeme.end;
    }
    String::from_utf8_lossy(&text).into()
}
