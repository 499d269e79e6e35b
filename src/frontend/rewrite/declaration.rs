//! Specifiers, declarators and function definitions.

use super::scope::Meaning;
use super::{Mode, Piece, Rewriter, Step, as_written};
use crate::frontend::syntax::{AUTO_TYPE, INTEGER_TYPE, attribute};
use crate::frontend::words::{Word, optional_word, vendor_attribute, word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Declaration,
    Member,
    Parameter,
    TypeName,
}

#[derive(Default)]
pub struct Declarator<'a> {
    /// The token of its name.
    pub name: Option<usize>,
    /// Those of the parameter list nearest to the name.
    pub parameters: Option<Vec<&'a str>>,
    /// Whether the name itself is a function, once that is known.
    is_function: Option<bool>,
    /// Attributes and clauses, which lang-c takes only after the whole declarator.
    pub trailing: Vec<Piece<'a>>,
}

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn external_declaration(&mut self) -> Step {
        while self.skip_if("__extension__") {}
        match self.peek() {
            "_ecv_assert" | "_ecv_assume" | "_surec_assert" => self.file_scope_claim(),
            "_ecv_ghost" => {
                self.at += 1;
                self.in_mode(Mode { spec: true, ghost: true, ..self.mode }, Self::declaration)
            }
            _ if self.at_static_assert() => self.static_assert(),
            text if word(text) == Some(Word::Asm) => {
                self.at = self.end;
                Ok(())
            }
            _ if self.starts_declaration(self.at)
                || self.is_identifier(self.at)
                || matches!(self.peek(), "*" | "(") =>
            {
                self.declaration()
            }
            _ => self.expected("a declaration"),
        }
    }

    pub(super) fn at_static_assert(&self) -> bool {
        matches!(self.peek(), "_Static_assert" | "static_assert") && self.scopes.meaning(self.peek()).is_none()
    }

    pub(super) fn static_assert(&mut self) -> Step {
        self.replace("_Static_assert");
        self.expect("(")?;
        self.c_expression()?;
        if self.copy_if(",") {
            self.c_expression()?;
        } else {
            self.close(", \"\"");
        }
        self.expect(")")?;
        self.expect(";")
    }

    /// The part that the token at `at` plays here, where a program may have declared some words for itself.
    fn word_at(&self, at: usize) -> Option<Word> {
        let text = self.text(at);
        word(text).or_else(|| {
            let optional =
                if self.mode.spec && text == "integer" { Word::Type(INTEGER_TYPE) } else { optional_word(text)? };
            self.scopes.meaning(text).is_none().then_some(optional)
        })
    }

    pub(super) fn starts_type(&self, at: usize) -> bool {
        match self.word_at(at) {
            Some(Word::Type(_) | Word::Tag | Word::TypeOf) => true,
            Some(Word::Qualifier(spelling)) => !spelling.is_empty() || self.starts_type(at + 1),
            Some(Word::Attribute) => self.starts_type(self.brackets.after(at + 1)),
            Some(_) => false,
            None => {
                let text = self.text(at);
                self.scopes.meaning(text) == Some(Meaning::Type) || text == "_ecv_seq" || self.is_vendor_specifier(at)
            }
        }
    }

    pub(super) fn starts_declaration(&self, at: usize) -> bool {
        match self.after_attribute_list(at) {
            Some(after) => self.starts_declaration(after) || (self.scopes.at_file_scope() && self.is_identifier(after)),
            None if self.text(at) == "__extension__" => self.starts_declaration(at + 1),
            None => {
                matches!(self.word_at(at), Some(Word::Storage(_) | Word::AlignAs | Word::EcvQualifier))
                    || self.starts_type(at)
            }
        }
    }

    /// Reads a declaration with its `;`, or a function definition.
    pub(super) fn declaration(&mut self) -> Step {
        let (start, first_token) = (self.out.len(), self.at);
        let is_typedef = self.specifiers(Context::Declaration)?;
        if self.mode.ghost {
            self.emit_flag(first_token, attribute::GHOST);
        }
        let after_specifiers = self.out.len();
        while self.peek() != ";" {
            let mut declarator = self.declarator(Context::Declaration)?;
            let Some(name) = declarator.name else { return self.expected("a name") };
            let is_function = declarator.is_function == Some(true);
            let meaning = if is_function { Meaning::Function } else { Meaning::Value };
            self.scopes.declare(self.text(name), if is_typedef { Meaning::Type } else { meaning });
            if is_function && self.scopes.at_file_scope() && self.prototype.is_none() {
                self.keep_prototype(start, &[]);
            }
            self.declarator_tail(&mut declarator)?;
            if self.scopes.at_file_scope() && self.pragmas.weak.contains(self.text(name)) {
                declarator.trailing.extend(self.capture(|this| this.emit_attribute(name, "weak", |_| Ok(())))?);
            }
            if is_function && !is_typedef && self.at_function_body() {
                return self.function_body(start, after_specifiers, declarator);
            }
            self.out.append(&mut declarator.trailing);
            if self.copy_if("=") {
                self.initializer()?;
            }
            if !self.copy_if(",") {
                break;
            }
        }
        self.expect(";")
    }

    /// Notes the output from `start` on as the prototype that callers get if the rest cannot be read.
    fn keep_prototype(&mut self, start: usize, trailing: &[Piece<'a>]) {
        let end = Piece { text: ";", origin: self.at - 1 };
        self.prototype = Some([&self.out[start..], trailing, &[end]].concat());
    }

    /// A K&R definition declares its parameters first. A prototype that lacks its `;` must not pass for one.
    fn at_function_body(&self) -> bool {
        let old_style = || {
            let list = self.out.iter().rev().skip(1).take_while(|piece| piece.text != "(");
            let mut names = list.filter(|piece| piece.text != ",").peekable();
            names.peek().is_some()
                && names.all(|name| self.is_identifier(name.origin) && !self.starts_type(name.origin))
        };
        self.peek() == "{" || (self.starts_declaration(self.at) && old_style())
    }

    fn function_body(&mut self, start: usize, after_specifiers: usize, declarator: Declarator<'a>) -> Step {
        if !self.scopes.at_file_scope() {
            self.out.truncate(start);
            self.unsupported(declarator.name.unwrap_or(self.at), "a nested function");
            while !matches!(self.peek(), "{" | "") {
                self.at += 1;
            }
            self.at = self.brackets.after(self.at);
            self.close(";");
            return Ok(());
        }
        self.keep_prototype(start, &declarator.trailing);
        self.insert(after_specifiers, declarator.trailing);
        self.scoped(|this| {
            this.declare_parameters(declarator.parameters.as_deref());
            while this.starts_declaration(this.at) {
                this.declaration()?;
            }
            this.block()
        })
    }

    pub(super) fn declare_parameters(&mut self, names: Option<&[&'a str]>) {
        names.unwrap_or_default().iter().for_each(|name| self.scopes.declare(name, Meaning::Value));
    }

    fn initializer(&mut self) -> Step {
        if self.peek() == "{" { self.group() } else { self.assignment_expression() }
    }

    /// Returns whether they include `typedef`.
    pub(super) fn specifiers(&mut self, context: Context) -> Step<bool> {
        let (mut has_type, mut is_typedef, mut auto) = (false, false, None);
        loop {
            let text = self.peek();
            // In `typedef int bool;` the word is the name being declared.
            let is_declared_name = has_type && word(text).is_none() && !self.is_identifier(self.at + 1);
            match self.word_at(self.at) {
                Some(Word::Type(_)) if is_declared_name && matches!(self.ahead(1), ";" | "," | "=" | "[") => break,
                Some(Word::Storage(spelling)) if matches!(context, Context::Declaration | Context::Parameter) => {
                    is_typedef |= spelling == "typedef";
                    auto = auto.or((spelling == "auto").then_some(self.out.len()));
                    self.replace(spelling);
                    continue;
                }
                Some(Word::Type(spelling)) => self.replace(spelling),
                Some(Word::Tag) => self.tagged_type()?,
                Some(Word::TypeOf) => self.type_of()?,
                Some(Word::Qualifier("_Atomic")) if self.ahead(1) == "(" => {
                    self.copy();
                    self.group()?;
                }
                Some(Word::AlignAs) => {
                    self.align_as(context)?;
                    continue;
                }
                Some(Word::Clause) if text == "_ecv_invariant" && context != Context::TypeName => {
                    self.type_invariant(true)?;
                    continue;
                }
                None if text == "_ecv_seq" => self.sequence_type()?,
                None if !has_type && self.scopes.meaning(text) == Some(Meaning::Type) => self.typedef_name(),
                _ if self.qualifier()? => continue,
                _ => break,
            }
            has_type = true;
        }
        match auto {
            _ if has_type => {}
            _ if self.is_identifier(self.at) && self.is_unknown_type(context) => {
                return self.fail(format!("unknown type name `{}`", self.peek()));
            }
            Some(piece) if self.c23 => self.out[piece].text = AUTO_TYPE,
            _ => self.open("int"),
        }
        Ok(is_typedef)
    }

    /// lang-c reserves the `_FloatN` names, which the C library declares as typedefs for clang.
    fn typedef_name(&mut self) {
        match optional_word(self.peek()) {
            Some(Word::Type(spelling)) if self.peek().starts_with("_Float") => self.replace(spelling),
            _ => self.copy(),
        }
    }

    /// Whether the name that is next was meant as a type, not as a name with implicit `int`.
    fn is_unknown_type(&self, context: Context) -> bool {
        context == Context::TypeName
            || self.ahead(1) == "*"
            || self.is_identifier(self.at + 1)
            || matches!(word(self.ahead(1)), Some(Word::Type(_) | Word::Qualifier(_) | Word::Storage(_) | Word::Tag))
    }

    /// Reads a qualifier or anything like an attribute, if one is next.
    fn qualifier(&mut self) -> Step<bool> {
        match self.word_at(self.at) {
            Some(Word::Qualifier("")) => self.at += 1,
            Some(Word::Qualifier(spelling)) => self.replace(spelling),
            Some(Word::EcvQualifier) => {
                self.emit_flag(self.at, self.peek());
                self.at += 1;
            }
            _ if self.after_attribute_list(self.at).is_some() => self.attribute_lists()?,
            None if self.is_vendor_specifier(self.at) => self.vendor_keyword()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn type_of(&mut self) -> Step {
        if self.peek().contains("unqual") {
            self.emit_flag(self.at, attribute::UNQUALIFIED);
        }
        self.replace("typeof");
        // lang-c tries an expression first, and would take a typedef's name for one.
        if self.starts_type(self.at + 1) {
            self.require("(")?;
            self.close("(");
            self.emit_flag(self.at, "_surec_type");
            self.type_name()?;
            return self.expect(")");
        }
        self.group()
    }

    /// lang-c has no `_Alignas` on members, so there it becomes an attribute.
    fn align_as(&mut self, context: Context) -> Step {
        if context != Context::Member {
            self.replace("_Alignas");
            return self.group();
        }
        self.at += 1;
        self.emit_attribute(self.at - 1, "aligned", |this| {
            this.open(if this.starts_type(this.at + 1) { "(_Alignof" } else { "(" });
            this.group()?;
            this.close(")");
            Ok(())
        })
    }

    fn sequence_type(&mut self) -> Step {
        self.replace("typeof(_ecv_sequence(");
        self.require("<")?;
        self.nested(Self::type_argument)?;
        if self.peek() == ">>" {
            self.at += usize::from(self.half_closed);
            self.half_closed = !self.half_closed;
        } else {
            self.require(">")?;
        }
        self.close("))");
        Ok(())
    }

    pub(super) fn type_name(&mut self) -> Step {
        if !self.starts_type(self.at) && !self.is_identifier(self.at) {
            return self.expected("a type");
        }
        self.specifiers(Context::TypeName)?;
        self.declarator(Context::TypeName).map(drop)
    }

    /// Reads a type name, and emits it as a marker's argument.
    pub(super) fn type_argument(&mut self) -> Step {
        self.open("sizeof(");
        self.type_name()?;
        self.close(")");
        Ok(())
    }

    pub(super) fn declarator(&mut self, context: Context) -> Step<Declarator<'a>> {
        let mut declarator = Declarator::default();
        self.declarator_part(context, &mut declarator)?;
        Ok(declarator)
    }

    fn declarator_part(&mut self, context: Context, declarator: &mut Declarator<'a>) -> Step {
        declarator.trailing.extend(self.capture(Self::misplaced_attributes)?);
        let mut is_pointer = false;
        while self.copy_if("*") || self.copy_if("^") {
            is_pointer = true;
            while self.qualifier()? {}
        }
        if context != Context::TypeName && self.is_identifier(self.at) {
            declarator.name = Some(self.at);
            self.replace(if self.peek().starts_with("_Float") { "_surec_float" } else { self.peek() });
        } else if self.peek() == "(" && self.opens_inner_declarator(context) {
            self.copy();
            self.nested(|this| this.declarator_part(context, declarator))?;
            self.expect(")")?;
        }
        loop {
            if self.peek() == "(" {
                let names = self.nested(|this| this.scoped(Self::parameter_list))?;
                declarator.parameters.get_or_insert(names);
                declarator.is_function.get_or_insert(true);
            } else if self.after_attribute_list(self.at).is_some() {
                declarator.trailing.extend(self.capture(Self::attribute_lists)?);
            } else if self.peek() == "[" {
                self.array_suffix(declarator)?;
                declarator.is_function.get_or_insert(false);
            } else {
                break;
            }
        }
        if is_pointer {
            declarator.is_function.get_or_insert(false);
        }
        Ok(())
    }

    fn misplaced_attributes(&mut self) -> Step {
        self.attribute_lists()?;
        while self.is_vendor_specifier(self.at) {
            self.vendor_keyword()?;
        }
        Ok(())
    }

    /// Whether the `(` that is next groups a declarator, rather than opening the parameters of an unnamed one.
    fn opens_inner_declarator(&self, context: Context) -> bool {
        let mut at = self.at + 1;
        while let Some(after) = self.after_attribute_list(at).or(self.is_vendor_specifier(at).then_some(at + 1)) {
            at = after;
        }
        matches!(context, Context::Declaration | Context::Member)
            || matches!(self.text(at), "*" | "^" | "(" | "[")
            || (self.is_identifier(at) && !self.starts_type(at))
    }

    fn array_suffix(&mut self, declarator: &mut Declarator<'a>) -> Step {
        self.copy();
        loop {
            if word(self.peek()) == Some(Word::EcvQualifier) {
                declarator.trailing.extend(self.capture(|this| this.qualifier().map(drop))?);
            } else if !self.copy_if("static") && !self.qualifier()? {
                break;
            }
        }
        self.nested(Self::c_expression)?;
        self.expect("]")
    }

    /// Reads a parameter list and any ghost parameters after it. Returns the names.
    fn parameter_list(&mut self) -> Step<Vec<&'a str>> {
        self.copy();
        let (start, mut names) = (self.out.len(), Vec::new());
        if self.is_identifier(self.at) && !self.starts_type(self.at) && matches!(self.ahead(1), "," | ")") {
            while self.is_identifier(self.at) && matches!(self.ahead(1), "," | ")") {
                names.push(self.peek());
                self.copy();
                self.copy_if(",");
            }
        } else if !self.skip_if("...") && self.peek() != ")" {
            self.parameters(&mut names, false)?;
        }
        self.require(")")?;
        if (self.peek(), self.ahead(1)) == ("_ecv_ghost", "(") {
            match &self.out[start..] {
                [] | [Piece { text: "void", .. }] => self.out.truncate(start),
                _ => self.close(","),
            }
            self.at += 2;
            self.in_mode(Mode { spec: true, ..self.mode }, |this| this.parameters(&mut names, true))?;
            self.require(")")?;
        }
        self.close(")");
        Ok(names)
    }

    fn parameters(&mut self, names: &mut Vec<&'a str>, ghost: bool) -> Step {
        while !self.copy_if("...") {
            if ghost {
                self.emit_flag(self.at, attribute::GHOST);
            }
            if !self.starts_declaration(self.at) {
                return match self.is_identifier(self.at) {
                    true => self.fail(format!("unknown type name `{}`", as_written(self.peek()))),
                    false => self.expected("a parameter"),
                };
            }
            self.specifiers(Context::Parameter)?;
            let mut declarator = self.declarator(Context::Parameter)?;
            self.declarator_tail(&mut declarator)?;
            self.out.append(&mut declarator.trailing);
            if let Some(name) = declarator.name.map(|name| self.text(name)) {
                self.scopes.declare(name, Meaning::Value);
                names.push(name);
            }
            if !(self.skip_if(",") || (ghost && self.skip_if(";"))) {
                break;
            }
            self.close(",");
        }
        Ok(())
    }

    /// Reads what may follow a declarator: an assembler name, attributes, a placement and clauses.
    pub(super) fn declarator_tail(&mut self, declarator: &mut Declarator<'a>) -> Step {
        loop {
            let text = self.peek();
            let pieces = match word(text) {
                Some(Word::Asm) => {
                    self.replace("__asm__");
                    self.group()?;
                    continue;
                }
                Some(Word::Clause) => self.capture(|this| this.declarator_clause(declarator))?,
                Some(Word::EcvQualifier | Word::Qualifier("")) => self.capture(|this| this.qualifier().map(drop))?,
                _ if self.after_attribute_list(self.at).is_some() => self.capture(Self::attribute_lists)?,
                _ if text == "@" => self.capture(Self::placement)?,
                _ if vendor_attribute(text).is_some() => self.capture(Self::vendor_keyword)?,
                _ if declarator.parameters.is_some()
                    && self.is_identifier(self.at)
                    && self.ahead(1) == "("
                    && !self.starts_type(self.at) =>
                {
                    return self.fail(unknown_annotation(text));
                }
                _ => return Ok(()),
            };
            declarator.trailing.extend(pieces);
        }
    }
}

fn unknown_annotation(name: &str) -> String {
    match word(&format!("_ecv_{name}")) {
        Some(Word::Clause) => format!("`{name}` needs `#include <ecv.h>`; with surec.h, write `_ecv_{name}`"),
        _ => {
            let synonyms = [("requires", "pre"), ("ensures", "post"), ("assigns", "writes"), ("variant", "decrease")];
            let clauses = ["pre", "post", "returns", "writes", "decrease", "assume"];
            let meant = synonyms.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
            let hint = meant.or_else(|| crate::text::nearest(name, clauses)).map(|it| format!("; write `{it}`"));
            format!("unknown annotation or attribute `{name}`{}", hint.unwrap_or_default())
        }
    }
}
