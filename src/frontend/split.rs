//! Cuts a unit's tokens into top-level declarations without parsing them, and finds the names that each declares.
//!
//! A syntax error then costs one declaration, and those of system headers need parsing only when they are named.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::Kind;
use super::token::Token;
use super::words::{Word, is_identifier, optional_word, vendor_attribute, word};

/// For each opening bracket, the bracket that closes it.
pub struct Brackets(Vec<u32>);

impl Brackets {
    pub fn new(tokens: &[Token]) -> Self {
        let mut closers = vec![0; tokens.len()];
        let mut open: Vec<usize> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let opener = match token.text {
                "(" | "[" | "{" => {
                    open.push(index);
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            // A brace abandons the parentheses left open inside it, so that they do not spoil later declarations.
            while opener == "{" && open.pop_if(|at| tokens[*at].text != "{").is_some() {}
            if let Some(at) = open.pop_if(|at| tokens[*at].text == opener) {
                closers[at] = index as u32;
            }
        }
        Brackets(closers)
    }

    pub fn closer(&self, opener: usize) -> Option<usize> {
        self.0.get(opener).filter(|&&closer| closer != 0).map(|&closer| closer as usize)
    }

    /// The index after a token, or after all that it encloses.
    pub fn after(&self, token: usize) -> usize {
        self.closer(token).unwrap_or(token) + 1
    }
}

#[derive(Clone, Debug, Default)]
pub struct Chunk {
    pub tokens: Range<usize>,
    /// The tokens that name its objects, functions and typedefs.
    pub declarators: Vec<usize>,
    /// The tokens that name its tags and enumerators.
    pub inner_names: Vec<usize>,
    pub typedef: bool,
    /// It stands inside `ghost(...)`.
    pub ghost: bool,
    /// It is a function definition.
    pub has_body: bool,
}

struct Splitter<'t, 'a> {
    tokens: &'t [Token<'a>],
    brackets: &'t Brackets,
    typedefs: FxHashSet<&'a str>,
    chunks: Vec<Chunk>,
}

pub fn split(tokens: &[Token], brackets: &Brackets) -> Vec<Chunk> {
    let mut splitter = Splitter { tokens, brackets, typedefs: FxHashSet::default(), chunks: Vec::new() };
    splitter.split(0..tokens.len(), false);
    splitter.chunks
}

impl<'a> Splitter<'_, 'a> {
    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn split(&mut self, Range { start: mut at, end }: Range<usize>, ghost: bool) {
        while at < end {
            match (self.text(at), self.brackets.closer(at + 1)) {
                (";", _) => at += 1,
                ("_ecv_ghost", Some(closer)) if !ghost => {
                    self.split(at + 2..closer, true);
                    at = closer + 1;
                }
                ("_ecv_assert" | "_ecv_assume" | "_surec_assert", Some(closer)) => {
                    self.chunks.push(Chunk { tokens: at..closer + 1, ..Chunk::default() });
                    at = closer + 1;
                }
                _ => {
                    let chunk = Chunk { ghost, ..self.declaration(at, end) };
                    if chunk.typedef {
                        self.typedefs.extend(chunk.declarators.iter().map(|&name| self.tokens[name].text));
                    }
                    at = chunk.tokens.end;
                    self.chunks.push(chunk);
                }
            }
        }
    }

    fn declaration(&self, start: usize, end: usize) -> Chunk {
        let mut chunk = Chunk::default();
        let (mut at, mut in_initializer, mut old_style) = (start, false, false);
        // Whether the current declarator has shown its name, so that a parenthesis opens its parameters.
        let (mut named, mut after_parameters) = (false, false);
        while at < end {
            let text = self.text(at);
            let mut next = self.brackets.after(at);
            match (text, word(text)) {
                (";", _) if old_style && self.continues_old_style(next) => {}
                (";" | "}", _) => {
                    at += 1;
                    break;
                }
                ("{", _) if !in_initializer || self.brackets.closer(at).is_none() => {
                    chunk.has_body = !in_initializer && named;
                    at = self.end_of_braces(at, end);
                    break;
                }
                (_, Some(Word::Tag)) => next = self.tagged_type(at, end, &mut chunk),
                (",", _) if !old_style => (in_initializer, named, after_parameters) = (false, false, false),
                _ if in_initializer || old_style => {}
                ("=", _) => in_initializer = true,
                ("typedef", _) => chunk.typedef = true,
                ("(", _) if named => {
                    old_style = self.is_name_list(at) && self.continues_old_style(next);
                    after_parameters = true;
                }
                (_, Some(Word::Type(_))) => after_parameters = false,
                ("(", _) => next = at + 1,
                ("_Atomic" | "_Static_assert" | "__at" | "_ecv_ghost", _)
                | (_, Some(Word::TypeOf | Word::AlignAs | Word::Attribute | Word::Clause | Word::Asm))
                    if self.text(next) == "(" =>
                {
                    next = self.brackets.after(next);
                }
                _ if !after_parameters && self.is_declarator_name(at) => {
                    // Of two names in a row, the first is a type that this scan does not know.
                    if named {
                        chunk.declarators.pop();
                    }
                    chunk.declarators.push(at);
                    named = true;
                }
                _ => {}
            }
            at = next;
        }
        Chunk { tokens: start..at.min(end), ..chunk }
    }

    fn is_declarator_name(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        is_identifier(token)
            && !self.typedefs.contains(token.text)
            && vendor_attribute(token.text).is_none()
            && (optional_word(token.text).is_none() || self.text(at + 1) == ";")
    }

    /// Whether the parenthesis at `at` opens the parameter names of a K&R definition.
    fn is_name_list(&self, at: usize) -> bool {
        self.text(at + 1) != ")"
            && self.brackets.closer(at).is_some_and(|closer| {
                (at + 1..closer)
                    .all(|i| if (i - at) % 2 == 1 { self.is_declarator_name(i) } else { self.text(i) == "," })
            })
    }

    fn continues_old_style(&self, at: usize) -> bool {
        let text = self.text(at);
        matches!(text, "{" | "register")
            || matches!(word(text), Some(Word::Type(_) | Word::Qualifier(_) | Word::Tag))
            || self.typedefs.contains(text)
    }

    /// If a brace is never closed, the next one at the start of a line is taken to end the declaration.
    fn end_of_braces(&self, opener: usize, end: usize) -> usize {
        let at_margin = |&at: &usize| self.tokens[at].text == "}" && self.tokens[at].place.column == 1;
        self.brackets.closer(opener).or_else(|| (opener..end).find(at_margin)).map_or(end, |closer| closer + 1)
    }

    /// Passes over the struct, union or enum type that starts at `keyword`.
    fn tagged_type(&self, keyword: usize, end: usize, chunk: &mut Chunk) -> usize {
        let (body, after_tag) = self.tag_head(keyword);
        let Some(opener) = body else { return after_tag };
        let after = self.end_of_braces(opener, end);
        for inner in (keyword..after).filter(|&at| matches!(self.text(at), "struct" | "union" | "enum")) {
            let (Some(opener), after_tag) = self.tag_head(inner) else { continue };
            chunk.inner_names.extend(Some(after_tag - 1).filter(|&tag| is_identifier(&self.tokens[tag])));
            if self.text(inner) == "enum" {
                let enumerators = opener + 1..self.brackets.closer(opener).unwrap_or(opener);
                chunk.inner_names.extend(enumerators.filter(|&at| matches!(self.text(at - 1), "{" | ",")));
            }
        }
        after
    }

    /// The brace that opens a type's body, if it has one, and the index after its tag.
    fn tag_head(&self, keyword: usize) -> (Option<usize>, usize) {
        let mut at = keyword + 1;
        loop {
            at = match self.text(at) {
                "[" => self.brackets.after(at),
                "__packed" => at + 1,
                text if word(text) == Some(Word::Attribute) => self.brackets.after(at + 1),
                _ => break,
            };
        }
        let after_tag = at + usize::from(self.tokens.get(at).is_some_and(is_identifier));
        at = after_tag;
        if self.text(keyword) == "enum" && self.text(at) == ":" {
            at += 1;
            while self.tokens.get(at).is_some_and(|token| token.kind == Kind::Name) {
                at += 1;
            }
        }
        ((self.text(at) == "{").then_some(at), after_tag)
    }
}

/// Which chunks are needed: the `roots`, those that declare one of `names`, and all that these name in turn.
pub fn needed<'a>(
    tokens: &[Token<'a>],
    chunks: &[Chunk],
    is_root: impl Fn(&Chunk) -> bool,
    names: impl IntoIterator<Item = &'a str>,
) -> Vec<bool> {
    let mut needed: Vec<bool> = chunks.iter().map(is_root).collect();
    let mut declared_by: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, chunk) in chunks.iter().enumerate().filter(|(index, _)| !needed[*index]) {
        for &name in chunk.declarators.iter().chain(&chunk.inner_names) {
            declared_by.entry(tokens[name].text).or_default().push(index);
        }
    }
    let mut work: Vec<usize> = (0..chunks.len()).filter(|&index| needed[index]).collect();
    let mut request = |name: &str, work: &mut Vec<usize>| {
        let declarers = declared_by.remove(name).unwrap_or_default();
        work.extend(declarers.into_iter().filter(|&index| !std::mem::replace(&mut needed[index], true)));
    };
    names.into_iter().for_each(|name| request(name, &mut work));
    while let Some(index) = work.pop() {
        mentions(&tokens[chunks[index].tokens.clone()]).for_each(|name| request(name, &mut work));
    }
    needed
}

/// The names in some tokens, other than those of members. `__builtin_x` also mentions `x`.
pub fn mentions<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'a str> + 't {
    let after_dot = |index: usize| index > 0 && matches!(tokens[index - 1].text, "." | "->");
    (tokens.iter().enumerate())
        .filter(move |(index, token)| token.kind == Kind::Name && !after_dot(*index))
        .flat_map(|(_, token)| [Some(token.text), token.text.strip_prefix("__builtin_")].into_iter().flatten())
}
