//! The macros that the preprocessor reported, and their expansion.
//!
//! The compiler expands the program. This only measures a macro's use, to place the tokens around it, and expands
//! a macro that the compiler missed inside a range such as `0..N`.

use std::cell::OnceCell;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::lexer::Kind;
use super::token::{Timeline, Token, tokenize};

/// Whether a number has swallowed eCv's `..` and what follows.
pub fn is_range(token: &Token) -> bool {
    token.kind == Kind::Number && token.text.contains("..") && !token.text.contains("...")
}

#[derive(Default)]
pub struct Macros<'a> {
    /// `None` after an `#undef`.
    history: FxHashMap<&'a [u8], Timeline<Option<Macro<'a>>>>,
}

struct Macro<'a> {
    /// All that follows the name.
    text: &'a [u8],
    definition: OnceCell<Definition<'a>>,
}

struct Definition<'a> {
    parameters: Option<Vec<&'a str>>,
    variadic: bool,
    body: Vec<Token<'a>>,
}

impl<'a> Definition<'a> {
    fn read(text: &'a [u8], arena: &'a Bump) -> Self {
        let mut tokens = tokenize(text, arena);
        let mut variadic = false;
        let parameters = text.starts_with(b"(").then(|| {
            let list: Vec<_> = tokens.by_ref().take_while(|token| token.text != ")").collect();
            let mut names: Vec<_> =
                list.iter().filter(|token| token.kind == Kind::Name).map(|name| name.text).collect();
            if let [.., before, Token { text: "...", .. }] = list[..] {
                variadic = true;
                names.extend((before.kind != Kind::Name).then_some("__VA_ARGS__"));
            }
            names
        });
        Definition { parameters, variadic, body: tokens.collect() }
    }
}

impl<'a> Macros<'a> {
    /// Records a `#define`, or with no text an `#undef`, that comes before token `from`.
    pub fn define(&mut self, from: usize, name: &'a [u8], text: Option<&'a [u8]>) {
        self.history.entry(name).or_default().set(from, text.map(|text| Macro { text, definition: OnceCell::new() }));
    }

    fn get(&self, name: &str, token: usize) -> Option<&Macro<'a>> {
        self.history.get(name.as_bytes())?.at(token)?.as_ref()
    }

    /// The replacement text in force at a token.
    pub fn text(&self, name: &str, token: usize) -> Option<&'a str> {
        str::from_utf8(self.get(name, token)?.text).ok().map(str::trim)
    }

    pub fn renumber(&mut self, new_index: impl Fn(usize) -> usize) {
        self.history.values_mut().for_each(|timeline| timeline.renumber(&new_index));
    }

    /// Expands with the macros in force at a token.
    pub fn expander(&self, token: usize, arena: &'a Bump) -> Expander<'_, 'a> {
        Expander { macros: self, token, arena, active: Vec::new() }
    }
}

pub struct Expander<'m, 'a> {
    macros: &'m Macros<'a>,
    token: usize,
    arena: &'a Bump,
    /// The macros being expanded, which do not expand again.
    active: Vec<&'a str>,
}

/// What is left to read: replacement tokens in reverse order, then the input.
struct Input<'t, 'a> {
    /// `None` ends a macro's replacement.
    pending: Vec<Option<Token<'a>>>,
    rest: &'t [Token<'a>],
}

impl Input<'_, '_> {
    fn opens_arguments(&self) -> bool {
        self.pending.iter().rev().flatten().chain(self.rest).next().is_some_and(|token| token.text == "(")
    }
}

/// A name that met itself in its own expansion takes this kind while expansion lasts, so that it is left alone.
const PAINTED: Kind = Kind::Comment;

impl<'a> Expander<'_, 'a> {
    /// If `tokens` start with a macro's use: its expansion, and the number of tokens that the use takes.
    pub fn expand_first(&mut self, tokens: &[Token<'a>]) -> Option<(Vec<Token<'a>>, usize)> {
        let (name, rest) = tokens.split_first()?;
        let mut input = Input { pending: Vec::new(), rest };
        if !self.replace(name, &mut input) {
            return None;
        }
        let mut output = Vec::new();
        while input.pending.iter().any(Option::is_some) {
            self.step(&mut input, &mut output);
        }
        self.active.clear();
        output.iter_mut().filter(|token| token.kind == PAINTED).for_each(|token| token.kind = Kind::Name);
        Some((output, tokens.len() - input.rest.len()))
    }

    pub fn expand_all(&mut self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut output = self.expand_argument(tokens);
        output.iter_mut().filter(|token| token.kind == PAINTED).for_each(|token| token.kind = Kind::Name);
        output
    }

    fn expand_argument(&mut self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut input = Input { pending: Vec::new(), rest: tokens };
        let mut output = Vec::new();
        while self.step(&mut input, &mut output) {}
        output
    }

    fn step(&mut self, input: &mut Input<'_, 'a>, output: &mut Vec<Token<'a>>) -> bool {
        let Some(token) = self.next(input) else { return false };
        if !self.replace(&token, input) {
            output.push(token);
        }
        true
    }

    fn next(&mut self, input: &mut Input<'_, 'a>) -> Option<Token<'a>> {
        let mut token = loop {
            match input.pending.pop() {
                Some(Some(token)) => break token,
                Some(None) => self.active.pop(),
                None => break *input.rest.split_off_first()?,
            };
        };
        if token.kind == Kind::Name && self.active.contains(&token.text) {
            token.kind = PAINTED;
        }
        Some(token)
    }

    /// If `name` starts a macro's use, takes its arguments from the input and puts its replacement there.
    fn replace(&mut self, name: &Token<'a>, input: &mut Input<'_, 'a>) -> bool {
        if name.kind != Kind::Name {
            return false;
        }
        if name.text == "_Pragma" && input.opens_arguments() {
            self.arguments(input, 1);
            return true;
        }
        let Some(found) = self.macros.get(name.text, self.token) else { return false };
        let definition = found.definition.get_or_init(|| Definition::read(found.text, self.arena));
        let arguments = match &definition.parameters {
            None => Vec::new(),
            Some(_) if !input.opens_arguments() => return false,
            Some(names) => self.arguments(input, if definition.variadic { names.len() } else { usize::MAX }),
        };
        let replacement = self.substitute(definition, &definition.body, &arguments);
        self.active.push(name.text);
        input.pending.push(None);
        input.pending.extend(replacement.into_iter().rev().map(Some));
        true
    }

    /// Reads a list in parentheses. Argument number `most` takes any further commas.
    fn arguments(&mut self, input: &mut Input<'_, 'a>, most: usize) -> Vec<Vec<Token<'a>>> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        self.next(input);
        while let Some(token) = self.next(input) {
            match token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && arguments.len() + 1 < most => arguments.push(std::mem::take(&mut current)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
        arguments.push(current);
        arguments
    }

    fn substitute(
        &mut self,
        definition: &Definition<'a>,
        mut body: &[Token<'a>],
        arguments: &[Vec<Token<'a>>],
    ) -> Vec<Token<'a>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let argument = |index: usize| arguments.get(index).map_or(&[][..], Vec::as_slice);
        let mut expanded = vec![None; parameters.len()];
        let mut output: Vec<Token<'a>> = Vec::new();
        let (mut pasting, mut left_is_empty) = (false, true);
        while let Some(&token) = body.split_off_first() {
            let operand = match parameters.iter().position(|name| *name == token.text) {
                Some(index) if pasting || body.first().is_some_and(|next| next.text == "##") => {
                    argument(index).to_vec()
                }
                Some(index) => expanded[index].get_or_insert_with(|| self.expand_argument(argument(index))).clone(),
                None if token.text == "##" => {
                    pasting = true;
                    continue;
                }
                None if token.text == "#" && definition.parameters.is_some() => {
                    body.split_off_first();
                    vec![Token { text: "\"\"", kind: Kind::Literal, ..token }]
                }
                None if token.text == "__VA_OPT__" && definition.variadic => {
                    let mut input = Input { pending: Vec::new(), rest: body };
                    let optional = self.arguments(&mut input, 1).concat();
                    body = input.rest;
                    let present = !argument(parameters.len() - 1).is_empty();
                    if present { self.substitute(definition, &optional, arguments) } else { Vec::new() }
                }
                None if is_range(&token) => vec![self.substitute_in_range(token, definition, arguments)],
                None => vec![token],
            };
            let joined = pasting && !left_is_empty;
            left_is_empty = operand.is_empty() && !joined;
            pasting = false;
            if joined { self.paste(&mut output, &operand) } else { output.extend(operand) }
        }
        output
    }

    /// Replaces the parameter in `0..n`, which the compiler takes for part of a number.
    fn substitute_in_range(
        &mut self,
        range: Token<'a>,
        definition: &Definition<'a>,
        arguments: &[Vec<Token<'a>>],
    ) -> Token<'a> {
        let Some((low, high)) = range.text.split_once("..") else { return range };
        let high: Vec<_> = tokenize(high.as_bytes(), self.arena).collect();
        let high: Vec<_> = self.substitute(definition, &high, arguments).iter().map(|token| token.text).collect();
        Token { text: self.arena.alloc_str(&format!("{low}..{}", high.join(" "))), ..range }
    }

    fn paste(&self, output: &mut Vec<Token<'a>>, right: &[Token<'a>]) {
        let Some(left) = output.pop() else { return };
        match right.split_first() {
            // GNU's `, ## __VA_ARGS__` drops the comma before an empty list.
            None if left.text == "," => {}
            None => output.push(left),
            Some((first, rest)) => {
                let text = self.arena.alloc_str(&[left.text, first.text].concat());
                output.extend(tokenize(text.as_bytes(), self.arena).chain(rest.iter().copied()));
            }
        }
    }
}
