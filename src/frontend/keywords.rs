//! Token passes that turn eCv's keywords and its `..` into single, unmistakable tokens.

use bumpalo::Bump;

use super::align::put;
use super::lexer::Kind;
use super::macros::{Macros, is_range};
use super::token::{Place, Token, tokenize};

const PREFIX: &str = "_ecv_";

/// The keywords that an ordinary build erases.
const QUALIFIERS: [&str; 4] = ["_ecv_array", "_ecv_null", "_ecv_out", "_ecv_spec"];

/// The keywords that an ordinary build erases only before a parenthesis.
const WITH_ARGUMENT: [&str; 12] = [
    "_ecv_pre",
    "_ecv_post",
    "_ecv_returns",
    "_ecv_writes",
    "_ecv_keep",
    "_ecv_decrease",
    "_ecv_relate",
    "_ecv_assume",
    "_ecv_assert",
    "_ecv_ghost",
    "_ecv_invariant",
    "_ecv_not_null",
];

/// Records the macros of `ecv.h` as if it came before token `from`, in text that was preprocessed without it.
pub fn define_keywords(macros: &mut Macros, from: usize) {
    for keyword in QUALIFIERS.iter().chain(&WITH_ARGUMENT) {
        macros.define(from, &keyword.as_bytes()[PREFIX.len()..], Some(keyword.as_bytes()));
    }
}

/// Expands the macros of [`define_keywords`], where they are still in force.
pub fn prefix_keywords<'a>(tokens: &mut [Token<'a>], macros: &Macros<'a>) {
    for (index, token) in tokens.iter_mut().enumerate().filter(|(_, token)| token.kind == Kind::Name) {
        let short = if token.text == "_surec_assert" { "assert" } else { token.text };
        if let Some(keyword) = macros.text(short, index).filter(|text| text.strip_prefix(PREFIX) == Some(short)) {
            token.text = keyword;
        }
    }
}

/// Makes a plain name again of each keyword that lacks its argument, as it is in an ordinary build.
///
/// Under analysis the keywords are macros without arguments, because a compiler joins the lines of an argument.
pub fn restore_names(tokens: &mut [Token]) {
    for index in 0..tokens.len() {
        let short = match tokens[index].text {
            "_surec_assert" => "assert",
            text if text.starts_with(PREFIX) && WITH_ARGUMENT.contains(&text) => &text[PREFIX.len()..],
            _ => continue,
        };
        let next = tokens.get(index + 1);
        if !next.is_some_and(|next| next.text == "(" || (short == "ghost" && next.kind == Kind::Name)) {
            tokens[index].text = short;
        }
    }
}

/// The part of a token from byte `from` to byte `to`.
fn part(whole: &Token, from: usize, to: usize) -> Place {
    let place = whole.place;
    if !(place.first && place.last) || (place.end - place.start) as usize != whole.text.len() {
        return Place { first: place.first && from == 0, last: place.last && to == whole.text.len(), ..place };
    }
    Place {
        column: place.column + from as u32,
        start: place.start + from as u32,
        end: place.start + to as u32,
        ..place
    }
}

/// Finds each `..`, which a preprocessor reads as two dots or as part of a number. `None` if there is none.
/// Otherwise the new tokens, and for each old index (and the end) its new one.
pub fn split_ranges<'a>(
    tokens: &[Token<'a>],
    macros: &Macros<'a>,
    arena: &'a Bump,
) -> Option<(Vec<Token<'a>>, Vec<usize>)> {
    let dots_at = |index: usize| match tokens[index] {
        token if is_range(&token) => token.text.find(".."),
        Token { text: ".", .. } => tokens.get(index + 1).filter(|next| next.text.starts_with('.')).map(|_| 0),
        _ => None,
    };
    (0..tokens.len()).find_map(dots_at)?;
    let (mut output, mut new_index) = (Vec::with_capacity(tokens.len()), Vec::with_capacity(tokens.len() + 1));
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let start = output.len();
        let range = |place| Token { text: "..", kind: Kind::Punctuator, place, spaced: false };
        at += match dots_at(at) {
            None => {
                output.push(*token);
                1
            }
            Some(_) if token.text == "." => {
                output.push(range(token.place));
                1 + push_swallowed(&mut output, tokens, at + 1, 1, macros, arena)
            }
            Some(dots) => {
                output.push(Token { text: &token.text[..dots], place: part(token, 0, dots), ..*token });
                output.push(range(part(token, dots, dots + 2)));
                push_swallowed(&mut output, tokens, at, dots + 2, macros, arena)
            }
        };
        new_index.resize(at, start);
    }
    new_index.push(output.len());
    Some((output, new_index))
}

/// Pushes token `index` from byte `from` on, with the macros in it expanded. Returns how many tokens that takes:
/// more than one if a macro's arguments follow.
fn push_swallowed<'a>(
    output: &mut Vec<Token<'a>>,
    tokens: &[Token<'a>],
    index: usize,
    from: usize,
    macros: &Macros<'a>,
    arena: &'a Bump,
) -> usize {
    let whole = &tokens[index];
    let mut input: Vec<_> = tokenize(&whole.text.as_bytes()[from..], arena).collect();
    for token in &mut input {
        token.place = part(whole, from + token.place.start as usize, from + token.place.end as usize);
        token.spaced = false;
    }
    let swallowed = input.len();
    let mut depth = 0;
    input.extend(tokens[index + 1..].iter().take_while(|token| {
        let inside = depth > 0 || token.text == "(";
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        inside
    }));
    let mut at = 0;
    while at < swallowed {
        let (mut expansion, used) =
            macros.expander(index, arena).expand_first(&input[at..]).unwrap_or((vec![input[at]], 1));
        let last = input[at + used - 1].place;
        put(&mut expansion, Place { end: last.end, last: last.last, ..input[at].place });
        output.extend(expansion);
        at += used;
    }
    1 + at - swallowed
}
