//! GNU and C23 attributes, and vendors' keywords. Each one that matters becomes a GNU attribute of its own.

use super::{Rewriter, Step};
use crate::frontend::lexer::Kind;
use crate::frontend::syntax::attribute::AT;
use crate::frontend::words::{Word, vendor_attribute, word};

fn meaningful(name: &str) -> Option<&str> {
    let name = name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name);
    match name {
        "align" => Some("aligned"),
        "_Noreturn" => Some("noreturn"),
        "at" | "address" => Some(AT),
        "aligned"
        | "alias"
        | "cleanup"
        | "const"
        | "constructor"
        | "destructor"
        | "gnu_inline"
        | "ifunc"
        | "interrupt"
        | "malloc"
        | "mode"
        | "naked"
        | "noinit"
        | "nonnull"
        | "noreturn"
        | "packed"
        | "pure"
        | "returns_nonnull"
        | "returns_twice"
        | "scalar_storage_order"
        | "section"
        | "signal"
        | "transparent_union"
        | "used"
        | "vector_size"
        | "ext_vector_type"
        | "weak"
        | "weakref" => Some(name),
        _ => None,
    }
}

impl<'a> Rewriter<'_, 'a> {
    /// Emits an attribute for the token at `origin`. `arguments` emits its list, if any, with the parentheses.
    pub(super) fn emit_attribute(
        &mut self,
        origin: usize,
        name: &'a str,
        arguments: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        self.emit_for(origin, "__attribute__((");
        self.emit_for(origin, name);
        arguments(self)?;
        self.emit_for(origin.max(self.at.saturating_sub(1)), "))");
        Ok(())
    }

    pub(super) fn emit_flag(&mut self, origin: usize, name: &'a str) {
        for text in ["__attribute__((", name, "))"] {
            self.emit_for(origin, text);
        }
    }

    /// The index after the GNU or C23 attribute list at `at`, if one is there.
    pub(super) fn after_attribute_list(&self, at: usize) -> Option<usize> {
        match self.text(at) {
            "[" if self.text(at + 1) == "[" => Some(self.brackets.after(at)),
            text if word(text) == Some(Word::Attribute) => Some(self.brackets.after(at + 1)),
            _ => None,
        }
    }

    /// Reads any GNU and C23 attribute lists.
    pub(super) fn attribute_lists(&mut self) -> Step {
        while self.after_attribute_list(self.at).is_some() {
            let (opener, closer) = if self.peek() == "[" { ("[", "]") } else { ("(", ")") };
            let layers = if self.peek() == "__declspec" { 1 } else { 2 };
            self.at += usize::from(opener == "(");
            (0..layers).try_for_each(|_| self.require(opener))?;
            while self.peek() != closer {
                if !self.skip_if(",") {
                    self.attribute()?;
                }
            }
            (0..layers).try_for_each(|_| self.require(closer))?;
        }
        Ok(())
    }

    fn attribute(&mut self) -> Step {
        if (self.ahead(1), self.ahead(2)) == (":", ":") {
            self.at += 3;
        }
        let origin = self.at;
        if self.token(origin).is_none_or(|name| name.kind != Kind::Name) {
            return self.expected("the name of an attribute");
        }
        self.at += 1;
        let has_arguments = self.peek() == "(";
        match meaningful(self.text(origin)) {
            Some(name) if has_arguments => self.emit_attribute(origin, name, Self::group)?,
            Some(name) => self.emit_flag(origin, name),
            None if has_arguments => self.at = self.brackets.after(self.at),
            None => {}
        }
        Ok(())
    }

    /// Whether the token at `at` is a vendor's keyword among specifiers. System headers use some as plain names.
    pub(super) fn is_vendor_specifier(&self, at: usize) -> bool {
        let (text, next) = (self.text(at), self.text(at + 1));
        vendor_attribute(text).is_some()
            && self.scopes.meaning(text).is_none()
            && (matches!(text, "__at" | "__interrupt")
                || next == "*"
                || (next == "(" && self.text(at + 2) == "*")
                || (self.token(at + 1).is_some_and(|next| next.kind == Kind::Name)
                    && word(next) != Some(Word::Attribute)))
    }

    /// Reads a vendor's keyword, which is next.
    pub(super) fn vendor_keyword(&mut self) -> Step {
        let (origin, text) = (self.at, self.peek());
        if text == "__at" {
            return self.placement();
        }
        self.at += 1;
        // A vector or register bank: `__interrupt(3)`, `__using 1`.
        let number = self.token(self.at).is_some_and(|next| next.kind == Kind::Number);
        if matches!(text, "__interrupt" | "__using") && (number || (self.peek() == "(" && self.ahead(1) != "*")) {
            self.at = self.brackets.after(self.at);
        }
        if let Some(name) = vendor_attribute(text).filter(|name| !name.is_empty()) {
            self.emit_flag(origin, name);
        }
        Ok(())
    }

    /// Reads `__at(address)`, `__at address`, `@ address` or `@ "section"`.
    pub(super) fn placement(&mut self) -> Step {
        let (origin, is_operator) = (self.at, self.peek() == "@");
        self.at += 1;
        let Some(first) = self.token(self.at) else { return self.expected("an address") };
        let mut end = self.brackets.after(self.at);
        while is_operator && !matches!(self.text(end), "" | "=" | ";" | "," | "{") && word(self.text(end)).is_none() {
            end = self.brackets.after(end);
        }
        self.emit_attribute(origin, if first.kind == Kind::Literal { "section" } else { AT }, |this| {
            this.open("(");
            let inner_end = end.min(this.end);
            let outer_end = std::mem::replace(&mut this.end, inner_end);
            let outcome = this.c_expression();
            this.end = outer_end;
            this.close(")");
            outcome
        })
    }
}
