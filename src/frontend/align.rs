//! Gives each preprocessed token its line and column in the user's file.
//!
//! The preprocessor reports only lines. So each line of its output is laid beside the line that was written, in
//! which every macro's use stands for as many tokens as its expansion has.

use bumpalo::Bump;

use super::lexer::Kind;
use super::macros::{Expander, Macros, is_range};
use super::source_file::SourceFile;
use super::token::{Place, Token};

/// A written token or a macro's use.
struct Element<'a> {
    place: Place,
    /// `None` for a macro's use.
    token: Option<Token<'a>>,
    /// How many preprocessed tokens it gives.
    count: usize,
    /// The ranges among them, as they should have been expanded.
    ranges: Vec<&'a str>,
}

impl Element<'_> {
    fn fits(&self, output: &[Token]) -> bool {
        self.token.is_none_or(|token| {
            // `__LINE__` and its like are macros that the compiler does not list.
            token.text == output[0].text || (token.text.starts_with("__") && output[0].kind != Kind::Punctuator)
        })
    }
}

/// `sources` has an entry for each file of the unit; tokens from one that was not read keep their places.
pub fn align<'a>(tokens: &mut [Token<'a>], sources: &[Option<SourceFile<'a>>], macros: &Macros<'a>, arena: &'a Bump) {
    let mut start = 0;
    while let Some(first) = tokens.get(start) {
        let Place { file, line, .. } = first.place;
        let Some(source) = &sources[file as usize] else {
            start += 1;
            continue;
        };
        let (elements, last_line) = written_line(source, line, macros.expander(start, arena));
        let on_line = |token: &&Token| token.place.file == file && (line..=last_line).contains(&token.place.line);
        let end = start + tokens[start..].iter().take_while(on_line).count();
        lay_beside(&mut tokens[start..end], &elements);
        start = end;
    }
}

/// The elements of the logical line that covers `line`, and the last physical line that it reaches.
fn written_line<'a>(source: &SourceFile<'a>, line: u32, mut expander: Expander<'_, 'a>) -> (Vec<Element<'a>>, u32) {
    let tokens = &source.tokens;
    let mut at = tokens.partition_point(|token| token.place.line < line);
    if tokens.get(at).is_none_or(|token| token.place.line != line && source.starts_line[at]) {
        return (Vec::new(), line);
    }
    let mut elements = Vec::new();
    loop {
        let token = tokens[at];
        elements.push(match expander.expand_first(&tokens[at..]) {
            Some((expansion, used)) => {
                at += used;
                let place = Place { end: tokens[at - 1].place.end, ..token.place };
                let ranges = expansion.iter().filter(|token| is_range(token)).map(|token| token.text).collect();
                Element { place, token: None, count: expansion.len(), ranges }
            }
            None => {
                at += 1;
                Element { place: token.place, token: Some(token), count: 1, ranges: Vec::new() }
            }
        });
        if source.starts_line.get(at).is_none_or(|&starts| starts) {
            return (elements, tokens[at - 1].place.line);
        }
    }
}

/// Matches from both ends. What is left between, if the count was wrong, goes to the first element in doubt.
fn lay_beside<'a>(mut output: &mut [Token<'a>], mut elements: &[Element<'a>]) {
    let measured = elements.iter().map(|element| element.count).sum::<usize>() == output.len();
    let fits_in = |element: &Element, room| element.count <= room && (measured || element.token.is_some());
    while let [element, rest @ ..] = elements
        && fits_in(element, output.len())
        && element.fits(output)
    {
        let (head, tail) = output.split_at_mut(element.count);
        put(head, element.place);
        for (token, text) in head.iter_mut().filter(|token| is_range(token)).zip(&element.ranges) {
            token.text = text;
        }
        (output, elements) = (tail, rest);
    }
    while let [rest @ .., element] = elements
        && !rest.is_empty()
        && fits_in(element, output.len())
        && element.fits(&output[output.len() - element.count..])
    {
        let (head, tail) = output.split_at_mut(output.len() - element.count);
        put(tail, element.place);
        (output, elements) = (head, rest);
    }
    if let (Some(first), Some(last)) = (elements.first(), elements.last())
        && elements.iter().any(|element| element.token.is_none())
    {
        put(output, Place { end: last.place.end, ..first.place });
    }
}

pub fn put(tokens: &mut [Token], place: Place) {
    let count = tokens.len();
    for (index, token) in tokens.iter_mut().enumerate() {
        token.place = Place { first: place.first && index == 0, last: place.last && index + 1 == count, ..place };
    }
}
