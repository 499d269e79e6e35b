//! Annotations that are read as if they stood in the source, which is left as it is.

use std::path::PathBuf;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::scan::{File, Stream};
use super::token::{Place, Token, tokenize};
use crate::source::ADDED_FILE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Addition {
    /// As [`super::Parsed::files`] has it.
    pub file: PathBuf,
    /// The end of the token that it follows, in bytes after any byte order mark.
    pub offset: u32,
    pub text: String,
}

/// Puts the additions among the tokens, with their macros expanded. Adds a file to the stream if any belongs there.
pub fn splice<'a>(stream: &mut Stream<'a>, additions: &'a [Addition], arena: &'a Bump) {
    let mut by_place: FxHashMap<(u32, u32), Vec<(u32, &str)>> = FxHashMap::default();
    let files: FxHashMap<&PathBuf, u32> = stream.files.iter().map(|file| &file.path).zip(0..).collect();
    for (addition, line) in additions.iter().zip(1..) {
        if let Some(&file) = files.get(&addition.file) {
            by_place.entry((file, addition.offset)).or_default().push((line, &addition.text));
        }
    }
    if by_place.is_empty() {
        return;
    }
    let file = stream.files.len() as u32;
    stream.files.push(File::user(ADDED_FILE.into()));
    let (mut output, mut new_index) = (Vec::with_capacity(stream.tokens.len()), Vec::new());
    for (index, token) in stream.tokens.iter().enumerate() {
        new_index.push(output.len());
        output.push(*token);
        let Place { file: own, end, written, last, .. } = token.place;
        for &(line, text) in by_place.get(&(own, end)).filter(|_| written && last).into_iter().flatten() {
            let tokens: Vec<_> = tokenize(text.as_bytes(), arena).collect();
            let expanded = stream.macros.expander(index, arena).expand_all(&tokens);
            let place = |column| Place { file, line, column, ..Place::default() };
            output.extend(expanded.into_iter().zip(1..).map(|(token, column)| Token { place: place(column), ..token }));
        }
    }
    new_index.push(output.len());
    stream.tokens = output;
    stream.pragmas.renumber(|index| new_index[index]);
    stream.macros.renumber(|index| new_index[index]);
}
