//! Hands rewritten declarations to lang-c, and drops those that it rejects.

use lang_c::ast::ExternalDeclaration;
use lang_c::driver::{self, Config, Flavor};
use lang_c::span::Node;

use super::rewrite::{Piece, Rewriter, SyntaxError, as_written};
use super::source_map::SourceMap;
use super::split::Chunk;
use super::syntax::{AUTO_TYPE, INTEGER_TYPE, RECORD_CARRIER};
use super::token::Token;

/// A top-level declaration on its way through lang-c.
pub struct Draft<'c, 'a> {
    pub chunk: &'c Chunk,
    pieces: Vec<Piece<'a>>,
    /// What stands in for a function definition that is rejected.
    prototype: Option<Vec<Piece<'a>>>,
    /// The typedefs of the file that it mentions.
    typedefs: Vec<&'a str>,
    /// Its first error. What is left of it is at most a prototype.
    pub error: Option<SyntaxError>,
    pub declarations: Vec<Node<ExternalDeclaration>>,
}

impl<'c, 'a> Draft<'c, 'a> {
    pub fn new(chunk: &'c Chunk, tokens: &[Token<'a>], rewriter: &mut Rewriter<'_, 'a>) -> Self {
        let names = tokens[chunk.tokens.clone()].iter().map(|token| token.text);
        let typedefs = names.filter(|name| !name.starts_with("_Float") && rewriter.is_typedef(name)).collect();
        let rewritten = rewriter.rewrite(chunk);
        let (prototype, declarations) = (rewritten.prototype, Vec::new());
        let mut draft = Draft { chunk, pieces: Vec::new(), prototype, typedefs, error: None, declarations };
        match rewritten.pieces {
            Ok(pieces) => draft.pieces = pieces,
            Err(error) => draft.reject(error),
        }
        draft
    }

    fn reject(&mut self, error: SyntaxError) {
        self.error.get_or_insert(error);
        self.pieces = self.prototype.take().unwrap_or_default();
    }

    /// Parses it alone, and rejects it until what is left is accepted.
    fn check(&mut self, tokens: &[Token]) {
        while !self.pieces.is_empty() {
            let mut text = Text::new();
            self.typedefs.iter().for_each(|name| text.declare_typedef(name));
            let offsets: Vec<_> = self.pieces.iter().map(|piece| text.push(piece.text)).collect();
            let Err(error) = text.parse() else { return };
            let piece = offsets.partition_point(|&offset| offset <= error.offset).saturating_sub(1);
            self.reject(describe(&error, self.pieces[piece].origin, tokens));
        }
    }
}

/// Input for lang-c.
struct Text(String);

impl Text {
    fn new() -> Self {
        Text(format!("typedef int {AUTO_TYPE}, {INTEGER_TYPE}, {RECORD_CARRIER};"))
    }

    fn declare_typedef(&mut self, name: &str) {
        self.0.extend(["typedef int ", name, ";"]);
    }

    /// Returns the offset of `piece`.
    fn push(&mut self, piece: &str) -> usize {
        self.0.extend([" ", piece]);
        self.0.len() - piece.len()
    }

    fn parse(self) -> Result<Vec<Node<ExternalDeclaration>>, driver::SyntaxError> {
        let config = Config { cpp_command: String::new(), cpp_options: Vec::new(), flavor: Flavor::ClangC11 };
        driver::parse_preprocessed(&config, self.0).map(|parse| parse.unit.0)
    }
}

fn describe(error: &driver::SyntaxError, token: usize, tokens: &[Token]) -> SyntaxError {
    let found = as_written(tokens[token].text);
    let expects = |text| error.expected.contains(text);
    let message = match found {
        ".." => "`..` is an operator only in a specification".into(),
        "\"" | "'" => format!("this {found} is never closed"),
        _ if expects("~") && !expects(";") => format!("expected an expression before `{found}`"),
        _ => format!("syntax error at `{found}`"),
    };
    SyntaxError { token, message }
}

/// Fills in the drafts' declarations and errors, and returns the map for their spans.
///
/// They are parsed as one text, so that one map serves all. Only if that fails is each tried alone.
pub fn parse(drafts: &mut [Draft], tokens: &[Token]) -> SourceMap {
    let mut checked = false;
    loop {
        let (mut text, mut map) = (Text::new(), SourceMap::default());
        let mut extents = Vec::with_capacity(drafts.len());
        for draft in drafts.iter() {
            let Chunk { tokens: range, typedef, declarators, .. } = draft.chunk;
            // Later declarations must still parse, though their types will be unknown.
            if *typedef && draft.error.is_some() {
                declarators.iter().for_each(|&name| text.declare_typedef(tokens[name].text));
            }
            let (start, first_origin) = (text.0.len(), map.add_tokens(&tokens[range.clone()]));
            for piece in &draft.pieces {
                map.add_piece(text.push(piece.text), first_origin + piece.origin - range.start);
            }
            extents.push(start..text.0.len());
        }
        let draft_at = |offset| extents.partition_point(|extent| extent.end <= offset);
        match text.parse() {
            Ok(declarations) => {
                for declaration in declarations {
                    let index = draft_at(declaration.span.start);
                    if extents.get(index).is_some_and(|extent| extent.contains(&declaration.span.start)) {
                        // The parser's lists have spare room, which a copy leaves out. That halves the tree.
                        drafts[index].declarations.push(declaration.clone());
                    }
                }
                map.shrink();
                return map;
            }
            Err(error) if checked => {
                let index = draft_at(error.offset).min(drafts.len() - 1);
                let Some(draft) = drafts[..=index].iter_mut().rfind(|draft| !draft.pieces.is_empty()) else {
                    return map;
                };
                draft.reject(describe(&error, draft.chunk.tokens.start, tokens));
            }
            Err(_) => {
                drafts.iter_mut().for_each(|draft| draft.check(tokens));
                checked = true;
            }
        }
    }
}
