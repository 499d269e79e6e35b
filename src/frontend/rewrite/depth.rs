//! Bounds the depth of syntax trees, which every later pass walks by recursion.

use crate::frontend::lexer::Kind;
use crate::frontend::token::Token;

pub const LIMIT: usize = 50_000;

/// The first token that may lie too deep in its tree.
///
/// Each token since the last `,` or the end of the last statement counts as a level, at every open bracket.
/// Literals are leaves, and an `else` continues its statement.
pub fn excess(tokens: &[Token]) -> Option<usize> {
    if tokens.len() <= LIMIT {
        return None;
    }
    let (mut depth, mut floors) = (0, Vec::new());
    (0..tokens.len()).find(|&at| {
        let next = tokens.get(at + 1);
        let continues = next.is_some_and(|next| next.text == "else");
        let text = tokens[at].text;
        match text {
            "(" | "[" | "{" => {
                depth += 1;
                floors.push(depth);
            }
            ")" | "]" | "}" => depth = floors.pop().unwrap_or(0),
            _ => depth += usize::from(tokens[at].kind != Kind::Literal),
        }
        let starts_statement = next.is_some_and(|next| next.kind == Kind::Name || matches!(next.text, "{" | "}"));
        if !continues && (matches!(text, "," | ";") || (text == "}" && starts_statement)) {
            depth = floors.last().copied().unwrap_or(0);
        }
        depth > LIMIT
    })
}
