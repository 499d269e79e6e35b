//! C expressions. They are copied token by token, apart from the extensions that lang-c lacks.

use super::scope::Meaning;
use super::{Mode, Rewriter, Step, as_written};
use crate::frontend::lexer::Kind;
use crate::frontend::spelling::standard_float;
use crate::frontend::words::{Word, word};

impl<'a> Rewriter<'_, 'a> {
    /// Reads an expression with its commas, if one is there.
    pub(super) fn expression(&mut self) -> Step {
        while !matches!(self.peek(), ";" | ")") {
            self.assignment_expression()?;
            if !self.copy_if(",") {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn assignment_expression(&mut self) -> Step {
        if self.mode.ghost { self.spec() } else { self.c_expression() }
    }

    /// Reads up to the first token that cannot be part of an assignment expression.
    pub(super) fn c_expression(&mut self) -> Step {
        let (mut open_conditions, mut after_operand) = (0, false);
        while let Some(token) = self.token(self.at) {
            after_operand = match token.text {
                ";" | ")" | "]" | "}" | "..." => break,
                "," | ":" if open_conditions == 0 => break,
                "{" if after_operand => break,
                "?" | ":" => {
                    open_conditions += if token.text == "?" { 1 } else { -1 };
                    self.copy();
                    if token.text == "?" && self.peek() == ":" {
                        self.close("_surec_omitted()");
                    }
                    false
                }
                "(" if after_operand => self.call_arguments(Self::group).map(|()| true)?,
                "(" => {
                    let is_cast = self.starts_type(self.at + 1);
                    self.group()?;
                    !is_cast
                }
                "[" | "{" => self.group().map(|()| true)?,
                "." | "->" => {
                    self.copy();
                    self.member_name().map(|()| true)?
                }
                "&&" if !after_operand => {
                    self.replace("_surec_label(");
                    self.quote(self.label_name()?);
                    self.close(")");
                    true
                }
                "__extension__" => {
                    self.at += 1;
                    after_operand
                }
                text if token.kind == Kind::Punctuator => {
                    self.copy();
                    after_operand && matches!(text, "++" | "--")
                }
                text if token.kind != Kind::Name => {
                    self.replace(standard_float(text, self.arena));
                    true
                }
                // Two operands in a row: a `;` or an operator is missing, or an attribute follows.
                _ if after_operand => break,
                _ if self.starts_type(self.at) => self.type_name().map(|()| true)?,
                text if word(text).is_some() && text != "_ecv_assume" => return self.reserved_word_in_expression(),
                _ => self.named_operand()?,
            };
        }
        Ok(())
    }

    pub(super) fn reserved_word_in_expression(&self) -> Step {
        match word(self.peek()) {
            Some(Word::Clause) => self.misplaced_clause(),
            Some(Word::EcvQualifier) => {
                let name = as_written(self.peek());
                self.fail(format!("`{name}` is a keyword of ecv.h; write `#undef {name}` to use it as a name"))
            }
            _ => self.expected("an expression"),
        }
    }

    pub(super) fn member_name(&mut self) -> Step {
        if !self.is_identifier(self.at) {
            return self.expected("the name of a member");
        }
        self.copy();
        Ok(())
    }

    /// Reads a bracket and all that it encloses: expressions, type names or a statement expression.
    pub(super) fn group(&mut self) -> Step {
        let closer = match self.peek() {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            _ => return self.expected("`(`"),
        };
        self.copy();
        self.nested(|this| {
            if (closer, this.peek()) == (")", "{") {
                return this.block();
            }
            // lang-c takes an empty initialiser, but not in a compound literal.
            if (this.text(this.at.saturating_sub(2)), closer, this.peek()) == (")", "}", "}") {
                this.close("0");
            }
            loop {
                // In GNU's old designator `member: value`, the name may be that of a typedef.
                if closer == "}" && this.ahead(1) == ":" {
                    this.copy();
                }
                this.c_expression()?;
                if !(this.copy_if(",") || this.copy_if(":") || this.copy_if("...")) {
                    return Ok(());
                }
            }
        })?;
        self.expect(closer)
    }

    /// Reads a call's arguments with `list`, then any ghost arguments.
    pub(super) fn call_arguments(&mut self, list: impl FnOnce(&mut Self) -> Step) -> Step {
        let mut is_first = self.ahead(1) == ")";
        list(self)?;
        if (self.peek(), self.ahead(1)) != ("_ecv_ghost", "(") {
            return Ok(());
        }
        self.out.pop();
        self.at += 2;
        loop {
            if !std::mem::take(&mut is_first) {
                self.open(",");
            }
            self.open("_ecv_ghost(");
            self.in_mode(Mode { spec: true, ghost: false, ..self.mode }, Self::spec)?;
            self.close(")");
            if !self.skip_if(",") && !self.skip_if(";") {
                return self.expect(")");
            }
        }
    }

    /// Reads a name, and the operands of a built-in that it names. Returns false after a prefix operator.
    pub(super) fn named_operand(&mut self) -> Step<bool> {
        let name = self.peek();
        match name {
            _ if self.scopes.hides_typedef(name) && self.scopes.meaning(name) != Some(Meaning::Type) => {
                // lang-c forgets parameters, and would read `(name) - 1` as a cast.
                self.open("((");
                self.copy();
                self.close("))");
            }
            _ if self.scopes.meaning(name).is_some() => self.copy(),
            "sizeof" => return self.size_of(),
            "_Alignof" | "__alignof" | "__alignof__" | "alignof" => self.align_of()?,
            "__FUNCTION__" | "__PRETTY_FUNCTION__" => self.replace("__func__"),
            "true" | "_ecv_true" => self.replace("((_Bool)1)"),
            "false" | "_ecv_false" => self.replace("((_Bool)0)"),
            "nullptr" | "_ecv_nullptr" | "NULL" => self.replace("((void *)0)"),
            "_ecv_assert" | "_ecv_assume" => self.claim()?,
            "__builtin_offsetof" => self.offset_of()?,
            "__builtin_types_compatible_p" => {
                self.copy();
                self.expect("(")?;
                self.type_argument()?;
                self.expect(",")?;
                self.type_argument()?;
                self.expect(")")?;
            }
            "__real__" | "__real" | "__imag__" | "__imag" => self.skip_unsupported(1, "a part of a complex number"),
            "__builtin_convertvector" | "__builtin_bit_cast" | "__builtin_has_attribute" => {
                self.skip_unsupported(0, name)
            }
            "_ecv_vol_ops" => self.skip_unsupported(0, "eCv's log of volatile accesses"),
            _ => self.copy(),
        }
        Ok(true)
    }

    /// Reads `sizeof`, with its operand if that is a type. Returns whether it was.
    pub(super) fn size_of(&mut self) -> Step<bool> {
        if !(self.ahead(1) == "(" && self.starts_type(self.at + 2)) {
            self.replace("sizeof");
            return Ok(false);
        }
        // lang-c reads each operand twice unless it is in parentheses, which nesting would make exponential.
        // It also takes `sizeof (T){0}` for the size of a type.
        let is_literal = self.text(self.brackets.after(self.at + 1)) == "{";
        let enclose = self.mode.in_sizeof;
        self.open(if enclose { "(sizeof" } else { "sizeof" });
        self.at += 1;
        if is_literal {
            self.open("(");
        }
        self.in_mode(Mode { in_sizeof: true, ..self.mode }, Self::group)?;
        if is_literal {
            self.group()?;
            self.postfix_operators()?;
            self.close(")");
        }
        if enclose {
            self.close(")");
        }
        Ok(true)
    }

    fn postfix_operators(&mut self) -> Step {
        loop {
            if self.peek() == "[" {
                self.group()?;
            } else if self.copy_if(".") || self.copy_if("->") {
                self.member_name()?;
            } else {
                return Ok(());
            }
        }
    }

    fn align_of(&mut self) -> Step {
        // The outer parentheses keep nesting from taking exponential time, as for `sizeof`.
        self.replace("(_Alignof");
        if self.peek() == "(" && self.starts_type(self.at + 1) {
            self.group()?;
            self.close(")");
            return Ok(());
        }
        self.open("(typeof(");
        if self.peek() == "(" { self.group() } else { self.member_name() }?;
        self.postfix_operators()?;
        self.close(")))");
        Ok(())
    }

    fn offset_of(&mut self) -> Step {
        self.copy();
        self.expect("(")?;
        self.type_name()?;
        self.expect(",")?;
        self.member_name()?;
        self.postfix_operators()?;
        self.expect(")")
    }

    /// Passes over `keywords` tokens and the unary expression after them.
    fn skip_unsupported(&mut self, keywords: usize, what: &str) {
        self.unsupported(self.at, what);
        self.at += keywords;
        while matches!(self.peek(), "*" | "-" | "+" | "~") {
            self.at += 1;
        }
        self.at = self.brackets.after(self.at);
        while matches!(self.peek(), "(" | "[" | "." | "->") {
            self.at = self.brackets.after(self.at) + usize::from(matches!(self.peek(), "." | "->"));
        }
        self.at = self.at.min(self.end);
    }
}
