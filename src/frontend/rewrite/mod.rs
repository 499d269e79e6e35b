//! Rewrites a top-level declaration as C that lang-c accepts, in the form that [`super::syntax`] describes.
//!
//! It follows declarations and statements closely enough to know which names are types and where an annotation
//! belongs. C expressions are only copied; lang-c finds the errors in them.

mod attribute;
mod clause;
mod declaration;
mod depth;
mod expression;
mod scope;
mod spec;
mod statement;
mod tagged;

use bumpalo::Bump;

use self::scope::{Meaning, Scopes};
use super::pragmas::Pragmas;
use super::split::{Brackets, Chunk};
use super::token::Token;
use super::words::is_identifier;

/// lang-c copies an expression once for each bracket around it. clang's own limit is 256.
const DEEPEST_NESTING: usize = 1024;

/// Output text, and the token that it stands for.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub origin: usize,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub token: usize,
    pub message: String,
}

type Step<T = ()> = Result<T, SyntaxError>;

/// What kind of text is being read.
#[derive(Clone, Copy, Default)]
struct Mode {
    /// In a specification or a ghost declaration, where expressions take eCv's forms.
    spec: bool,
    /// In ghost code, which may have side effects.
    ghost: bool,
    /// `result` is a keyword.
    result: bool,
    /// `value` is a keyword.
    value: bool,
    /// Inside `sizeof` of a type.
    in_sizeof: bool,
}

pub struct Rewriter<'t, 'a> {
    tokens: &'t [Token<'a>],
    brackets: &'t Brackets,
    pragmas: &'t Pragmas<'a>,
    arena: &'a Bump,
    /// C23 or later, where `auto` infers a type.
    c23: bool,
    at: usize,
    end: usize,
    out: Vec<Piece<'a>>,
    scopes: Scopes<'a>,
    mode: Mode,
    depth: usize,
    /// Labels declared with `__label__`, and their new names.
    local_labels: Vec<(&'a str, &'a str)>,
    /// The first half of a `>>` has closed an `_ecv_seq<`.
    half_closed: bool,
    /// The prototype of the function being defined, once its head has been read.
    prototype: Option<Vec<Piece<'a>>>,
}

pub struct Rewritten<'a> {
    pub pieces: Step<Vec<Piece<'a>>>,
    /// What is left of a function definition whose body is lost.
    pub prototype: Option<Vec<Piece<'a>>>,
}

impl<'t, 'a> Rewriter<'t, 'a> {
    pub fn new(
        tokens: &'t [Token<'a>],
        brackets: &'t Brackets,
        pragmas: &'t Pragmas<'a>,
        c23: bool,
        arena: &'a Bump,
    ) -> Self {
        Rewriter {
            tokens,
            brackets,
            pragmas,
            arena,
            c23,
            at: 0,
            end: 0,
            out: Vec::new(),
            scopes: Scopes::default(),
            mode: Mode::default(),
            depth: 0,
            local_labels: Vec::new(),
            half_closed: false,
            prototype: None,
        }
    }

    /// Chunks come in source order, since each may use the typedefs before it.
    pub fn rewrite(&mut self, chunk: &Chunk) -> Rewritten<'a> {
        (self.at, self.end, self.depth, self.half_closed) = (chunk.tokens.start, chunk.tokens.end, 0, false);
        self.mode = Mode { spec: chunk.ghost, ghost: chunk.ghost, ..Mode::default() };
        self.local_labels.clear();
        // Reading up to the limit still gives a function's prototype.
        let excess = depth::excess(&self.tokens[chunk.tokens.clone()]).map(|offset| self.at + offset);
        self.end = excess.unwrap_or(self.end);
        let mut outcome = self.external_declaration();
        if let Some(token) = excess {
            let message = format!("an expression or a chain of statements is more than {} tokens deep", depth::LIMIT);
            outcome = Err(SyntaxError { token, message });
        }
        if outcome.is_ok() && self.at < self.end {
            outcome = self.expected("a declaration");
        }
        self.scopes.leave_all();
        if outcome.is_err() && chunk.typedef {
            chunk.declarators.iter().for_each(|&name| self.scopes.declare(self.tokens[name].text, Meaning::Type));
        }
        // A declaration that is cut short can be read past its end.
        let outcome = outcome.map_err(|error| SyntaxError { token: error.token.min(self.end - 1), ..error });
        let pieces = std::mem::take(&mut self.out);
        Rewritten { pieces: outcome.map(|()| pieces), prototype: self.prototype.take() }
    }

    /// Whether a name is a typedef at file scope, after the chunks read so far.
    pub fn is_typedef(&self, name: &str) -> bool {
        self.scopes.meaning(name) == Some(Meaning::Type)
    }

    fn token(&self, at: usize) -> Option<&'t Token<'a>> {
        self.tokens[..self.end].get(at)
    }

    /// Empty past the end.
    fn text(&self, at: usize) -> &'a str {
        self.token(at).map_or("", |token| token.text)
    }

    fn peek(&self) -> &'a str {
        self.text(self.at)
    }

    fn ahead(&self, distance: usize) -> &'a str {
        self.text(self.at + distance)
    }

    fn is_identifier(&self, at: usize) -> bool {
        self.token(at).is_some_and(is_identifier)
    }

    fn emit_for(&mut self, origin: usize, text: &'a str) {
        self.out.push(Piece { text, origin: origin.min(self.end - 1) });
    }

    /// Emits text that opens what the next token starts.
    fn open(&mut self, text: &'a str) {
        self.emit_for(self.at, text);
    }

    /// Emits text that closes what the last token ended.
    fn close(&mut self, text: &'a str) {
        self.emit_for(self.at - 1, text);
    }

    /// Takes the next token, and emits `text` for it.
    fn replace(&mut self, text: &'a str) {
        self.open(text);
        self.at += 1;
    }

    fn copy(&mut self) {
        self.replace(self.peek());
    }

    /// Takes the next token, and emits it as a string literal.
    fn quote(&mut self, name: &str) {
        self.replace(self.arena.alloc_str(&format!("\"{name}\"")));
    }

    fn skip_if(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    fn copy_if(&mut self, text: &'a str) -> bool {
        let found = self.skip_if(text);
        if found {
            self.close(text);
        }
        found
    }

    /// Takes a token that must come next, and emits nothing.
    fn require(&mut self, text: &str) -> Step {
        if self.skip_if(text) {
            return Ok(());
        }
        let error = self.expected::<()>(&format!("`{text}`")).unwrap_err();
        // What lacks its end is the text before, which may be on an earlier line.
        let on_later_line =
            self.token(self.at).is_none_or(|next| next.place.line != self.tokens[self.at - 1].place.line);
        Err(SyntaxError { token: if on_later_line { self.at - 1 } else { error.token }, ..error })
    }

    fn expect(&mut self, text: &'a str) -> Step {
        self.require(text)?;
        self.close(text);
        Ok(())
    }

    fn fail<T>(&self, message: impl Into<String>) -> Step<T> {
        Err(SyntaxError { token: self.at.min(self.end - 1), message: message.into() })
    }

    fn expected<T>(&self, what: &str) -> Step<T> {
        match self.tokens.get(self.at) {
            Some(next) => self.fail(format!("expected {what} before `{}`", as_written(next.text))),
            None => self.fail(format!("expected {what} at the end of the file")),
        }
    }

    /// Runs a step, and returns its output instead of emitting it.
    fn capture(&mut self, step: impl FnOnce(&mut Self) -> Step) -> Step<Vec<Piece<'a>>> {
        let start = self.out.len();
        step(self)?;
        Ok(self.out.split_off(start))
    }

    fn insert(&mut self, at: usize, pieces: impl IntoIterator<Item = Piece<'a>>) {
        self.out.splice(at..at, pieces);
    }

    /// Puts text before the output from `start` on.
    fn prefix(&mut self, start: usize, text: &'a str) {
        let origin = self.out[start].origin;
        self.out.insert(start, Piece { text, origin });
    }

    fn in_mode<T>(&mut self, mode: Mode, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        let outer = std::mem::replace(&mut self.mode, mode);
        let outcome = step(self);
        self.mode = outer;
        outcome
    }

    fn scoped<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        self.scopes.enter();
        let outcome = step(self);
        self.scopes.leave();
        outcome
    }

    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if self.depth == DEEPEST_NESTING {
            return self.fail(format!("brackets are nested more than {DEEPEST_NESTING} deep"));
        }
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        outcome
    }

    /// Emits the marker for a construct that is not modelled.
    fn unsupported(&mut self, origin: usize, what: &str) {
        self.emit_for(origin, self.arena.alloc_str(&format!("_surec_unsupported(\"{what}\")")));
    }
}

/// A keyword in the short form that its user most likely wrote.
pub fn as_written(text: &str) -> &str {
    text.strip_prefix("_ecv_").or(text.strip_prefix("_surec_")).unwrap_or(text)
}
