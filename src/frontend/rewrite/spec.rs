//! A Pratt parser for specification expressions.
//!
//! C's operators keep their order of precedence in eCv, so they are copied. Each further form becomes a marker call.

use super::scope::Meaning;
use super::{Piece, Rewriter, Step};
use crate::frontend::lexer::Kind;

/// Loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Implies,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Range,
    Shift,
    Sum,
    Product,
    Power,
    Unary,
}

impl Level {
    /// The loosest level that an operator's right operand takes in.
    fn of_right_operand(self) -> Level {
        use Level::*;
        match self {
            Implies => Implies,
            Or => And,
            And => BitOr,
            BitOr => BitXor,
            BitXor => BitAnd,
            BitAnd => Equality,
            Equality => Relation,
            Relation => Range,
            Range => Shift,
            Shift => Sum,
            Sum => Product,
            Product | Power => Power,
            Unary => Unary,
        }
    }
}

fn short(text: &str) -> &str {
    text.strip_prefix("_ecv_").unwrap_or(text)
}

fn is_ordering(text: &str) -> bool {
    matches!(text, "<" | "<=" | ">" | ">=")
}

fn is_infix_word(text: &str) -> bool {
    matches!(short(text), "in" | "holds" | "idiv" | "imod" | "yield") || text == "_ecv_pow"
}

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn spec(&mut self) -> Step {
        self.nested(|this| {
            this.binary(Level::Implies)?;
            while this.copy_if("?") {
                if this.peek() == ":" {
                    this.close("_surec_omitted()");
                } else {
                    this.spec()?;
                }
                this.expect(":")?;
                this.binary(Level::Implies)?;
            }
            match this.peek() {
                "=" if !this.mode.ghost => this.fail("a specification cannot assign; to compare, write `==`"),
                "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" => {
                    this.side_effect()?;
                    this.spec()
                }
                _ => Ok(()),
            }
        })
    }

    fn side_effect(&mut self) -> Step {
        if !self.mode.ghost {
            return self.fail(format!("a specification cannot have side effects, as `{}` has", self.peek()));
        }
        self.copy();
        Ok(())
    }

    /// The level of the binary operator that is next, and its marker if it is not one of C's.
    fn binary_operator(&self) -> Option<(Level, Option<&'static str>)> {
        let c = |level| Some((level, None));
        match short(self.peek()) {
            "=" if self.ahead(1) == ">" => Some((Level::Implies, Some("_ecv_implies("))),
            "||" => c(Level::Or),
            "&&" => c(Level::And),
            "|" => c(Level::BitOr),
            "^" => c(Level::BitXor),
            "&" => c(Level::BitAnd),
            "==" | "!=" => c(Level::Equality),
            "<" | "<=" | ">" | ">=" => c(Level::Relation),
            "in" => Some((Level::Relation, Some("_ecv_in("))),
            "holds" => Some((Level::Relation, Some("_ecv_holds("))),
            ".." => Some((Level::Range, Some("_ecv_range("))),
            "<<" | ">>" => c(Level::Shift),
            "+" | "-" => c(Level::Sum),
            "*" | "/" | "%" => c(Level::Product),
            "idiv" => Some((Level::Product, Some("_ecv_idiv("))),
            "imod" => Some((Level::Product, Some("_ecv_imod("))),
            "pow" => Some((Level::Power, Some("_ecv_pow("))),
            _ => None,
        }
    }

    fn binary(&mut self, loosest: Level) -> Step {
        let start = self.out.len();
        self.unary()?;
        while let Some((level, marker)) = self.binary_operator().filter(|(level, _)| *level >= loosest) {
            let operator = self.peek();
            if (operator, self.ahead(1)) == ("==", ">") {
                return self.fail("implication is written `=>`");
            }
            let Some(marker) = marker else {
                self.copy();
                let right = self.out.len();
                self.binary(level.of_right_operand())?;
                if is_ordering(operator) && is_ordering(self.peek()) {
                    self.comparison_chain(start, right)?;
                }
                continue;
            };
            self.prefix(start, marker);
            self.at += usize::from(operator == "=");
            self.replace(",");
            if short(operator) == "holds" {
                self.bound_name("the name of a member")?;
            } else {
                self.binary(level.of_right_operand())?;
            }
            self.close(")");
        }
        Ok(())
    }

    /// Continues `a <= b` as `(a <= b && b < c)`. `a` starts at `start` in the output, and `b` at `middle`.
    fn comparison_chain(&mut self, start: usize, mut middle: usize) -> Step {
        while is_ordering(self.peek()) {
            let end = self.out.len();
            self.open("&&");
            self.out.extend_from_within(middle..end);
            self.copy();
            middle = self.out.len();
            self.binary(Level::Range)?;
        }
        self.prefix(start, "(");
        self.close(")");
        Ok(())
    }

    /// The keyword at `at` without its prefix, unless it is a short one that a declaration hides.
    fn visible_keyword(&self, at: usize) -> Option<&'a str> {
        let text = self.text(at);
        text.strip_prefix("_ecv_").or(self.scopes.meaning(text).is_none().then_some(text))
    }

    /// Whether the token at `at` is a name that starts an operand, which no plain name can stand before.
    fn is_operand_name(&self, at: usize) -> bool {
        self.token(at).is_some_and(|token| token.kind == Kind::Name)
            && (!is_infix_word(self.text(at)) || short(self.text(at + 1)) == "in")
    }

    /// Whether the word at `at` is a prefix operator here, rather than a variable of the same name.
    fn is_prefix_word(&self, at: usize) -> bool {
        match self.text(at + 1) {
            "(" => self.scopes.meaning(self.text(at)) != Some(Meaning::Function),
            "*" | "-" | "+" | "&" | "!" | "~" => self.visible_keyword(at).is_some(),
            _ => self.is_operand_name(at + 1) || self.token(at + 1).is_some_and(|next| next.kind == Kind::Number),
        }
    }

    fn fold_marker(&self) -> Option<&'static str> {
        let marker = match self.peek() {
            "+" => "_ecv_over_sum(",
            "*" => "_ecv_over_product(",
            "&&" => "_ecv_over_all(",
            "||" => "_ecv_over_any(",
            "&" => "_ecv_over_and(",
            "|" => "_ecv_over_or(",
            "^" => "_ecv_over_xor(",
            _ => return None,
        };
        (short(self.ahead(1)) == "over" && self.is_prefix_word(self.at + 1)).then_some(marker)
    }

    /// Takes `keywords` tokens, and makes the operand after them the argument of `marker`.
    fn prefix_operator(&mut self, marker: &'static str, keywords: usize) -> Step {
        self.open(marker);
        self.at += keywords;
        self.binary(Level::Unary)?;
        self.close(")");
        Ok(())
    }

    fn unary(&mut self) -> Step {
        if let Some(marker) = self.fold_marker() {
            return self.prefix_operator(marker, 2);
        }
        match short(self.peek()) {
            "+" | "-" | "!" | "~" | "*" | "&" => self.copy(),
            "++" | "--" => self.side_effect()?,
            "__extension__" => self.at += 1,
            "old" if self.is_prefix_word(self.at) => return self.prefix_operator("_ecv_old(", 1),
            "prev" if self.is_prefix_word(self.at) => return self.prefix_operator("_ecv_prev(", 1),
            "sizeof" | "min_sizeof" => {
                if self.size_of()? {
                    return Ok(());
                }
            }
            "(" if self.starts_type(self.at + 1) => {
                self.group()?;
                if self.peek() == "{" {
                    return self.group().and_then(|()| self.postfix());
                }
            }
            "forall" | "exists" | "those" | "that" | "any" if self.is_operand_name(self.at + 1) => {
                return self.binder();
            }
            "for" => return self.scoped(Self::comprehension),
            _ => return self.primary().and_then(|()| self.postfix()),
        }
        self.unary()
    }

    fn primary(&mut self) -> Step {
        let Some(token) = self.token(self.at) else { return self.expected("an expression") };
        match token.kind {
            Kind::Number => self.copy(),
            Kind::Literal => {
                while self.token(self.at).is_some_and(|next| next.kind == Kind::Literal) {
                    self.copy();
                }
            }
            Kind::Name if self.is_identifier(self.at) => return self.name_or_form(),
            _ if token.text == "(" && self.ahead(1) == "{" => return self.group(),
            _ if self.copy_if("(") => {
                self.scoped(Self::let_or_spec)?;
                while self.copy_if(",") {
                    self.spec()?;
                }
                return self.expect(")");
            }
            _ => return self.reserved_word_in_expression(),
        }
        Ok(())
    }

    fn name_or_form(&mut self) -> Step {
        let (text, is_call) = (self.peek(), self.ahead(1) == "(");
        let is_keyword = |enabled| text.starts_with("_ecv_") || (enabled && self.scopes.local_meaning(text).is_none());
        match short(text) {
            "result" if is_keyword(self.mode.result) => self.replace("_ecv_result()"),
            "value" if is_keyword(self.mode.value) => self.replace("_ecv_value()"),
            "strlen" if is_call && is_keyword(true) => self.function_form("strlen", 1..=1, "one argument")?,
            _ if self.starts_type(self.at) => {
                return self.fail(format!("expected an expression, but `{text}` is a type"));
            }
            _ => match self.visible_keyword(self.at).filter(|_| is_call) {
                Some(form @ ("minof" | "maxof" | "zero_init" | "some")) => {
                    self.replace(self.arena.alloc_str(&format!("_ecv_{form}")));
                    self.copy();
                    self.type_argument()?;
                    self.expect(")")?;
                }
                Some(form @ "disjoint") => self.function_form(form, 2..=usize::MAX, "two or more arguments")?,
                Some(form @ ("isNullTerminated" | "isHeapBlock" | "not_null")) => {
                    self.function_form(form, 1..=1, "one argument")?
                }
                Some(form @ ("allBytesAre" | "equalBytes")) => self.function_form(form, 3..=3, "three arguments")?,
                Some("_Generic") => {
                    self.copy();
                    self.group()?;
                }
                _ => drop(self.named_operand()?),
            },
        }
        Ok(())
    }

    fn function_form(&mut self, form: &str, counts: std::ops::RangeInclusive<usize>, needs: &str) -> Step {
        let keyword = self.at;
        self.replace(self.arena.alloc_str(&format!("_ecv_{form}")));
        if !counts.contains(&self.arguments()?) {
            self.at = keyword;
            return self.fail(format!("`{form}` takes {needs}"));
        }
        Ok(())
    }

    /// Reads a list in parentheses, and returns its length.
    fn arguments(&mut self) -> Step<usize> {
        self.copy();
        let mut count = 0;
        while count > 0 || self.peek() != ")" {
            self.spec()?;
            count += 1;
            if !self.copy_if(",") {
                break;
            }
        }
        self.expect(")").map(|()| count)
    }

    fn postfix(&mut self) -> Step {
        loop {
            match self.peek() {
                "(" => self.call_arguments(|this| this.arguments().map(drop))?,
                "[" => {
                    self.copy();
                    self.spec()?;
                    self.expect("]")?;
                }
                "." | "->" => {
                    self.copy();
                    self.member_name()?;
                }
                "++" | "--" => self.side_effect()?,
                _ => return Ok(()),
            }
        }
    }

    /// Reads a name, as a marker's argument.
    fn bound_name(&mut self, what: &str) -> Step<&'a str> {
        let name = self.peek();
        if !self.is_identifier(self.at) {
            return self.expected(what);
        }
        self.quote(name);
        Ok(name)
    }

    fn let_or_spec(&mut self) -> Step {
        if !(short(self.peek()) == "let" && self.is_operand_name(self.at + 1)) {
            return self.spec();
        }
        self.replace("_ecv_let(");
        let name = self.bound_name("a name")?;
        self.require("=")?;
        self.close(",");
        self.spec()?;
        self.require(";")?;
        self.close(",");
        self.scopes.declare(name, Meaning::Value);
        self.let_or_spec()?;
        self.close(")");
        Ok(())
    }

    fn binder(&mut self) -> Step {
        let keyword = short(self.peek());
        let marker = &*self.arena.alloc_str(&format!("_ecv_{keyword}("));
        self.scoped(|this| {
            let mut variables = 0;
            while variables == 0 || (this.peek() == ";" && matches!(keyword, "forall" | "exists")) {
                this.replace(marker);
                let name = this.bound_variable()?;
                this.scopes.declare(name, Meaning::Value);
                variables += 1;
            }
            this.such_that()?;
            (0..variables).for_each(|_| this.close(")"));
            Ok(())
        })
    }

    /// Reads `:- P`.
    fn such_that(&mut self) -> Step {
        if (self.peek(), self.ahead(1)) != (":", "-") {
            return self.expected("`:-`");
        }
        self.at += 2;
        self.spec()
    }

    /// Reads `x in C` or `T x`, as the first two arguments of a binder. Returns the name.
    fn bound_variable(&mut self) -> Step<&'a str> {
        if self.starts_type(self.at) && short(self.ahead(1)) != "in" {
            return self.typed_variable();
        }
        let name = self.bound_name("the name of a variable")?;
        if short(self.peek()) != "in" {
            return self.expected("`in`");
        }
        self.replace(",");
        self.binary(Level::Range)?;
        self.close(",");
        Ok(name)
    }

    pub(super) fn typed_variable(&mut self) -> Step<&'a str> {
        let origin = self.at;
        let ty = self.capture(Self::type_argument)?;
        let name = self.bound_name("the name of a variable")?;
        self.out.push(Piece { text: ", _ecv_type(", origin });
        self.out.extend(ty);
        self.close("),");
        Ok(name)
    }

    /// Reads `for x in C yield E` or `for those x in C :- P yield E`.
    fn comprehension(&mut self) -> Step {
        self.replace("_ecv_yield(");
        let filtered = short(self.peek()) == "those" && short(self.ahead(1)) != "in";
        if filtered {
            self.open(self.arena.alloc_str(&format!("\"{}\",", self.ahead(1))));
            self.replace("_ecv_those(");
        }
        let name = self.bound_variable()?;
        self.scopes.declare(name, Meaning::Value);
        if filtered {
            self.such_that()?;
            self.close("),");
        }
        if short(self.peek()) != "yield" {
            return self.expected("`yield`");
        }
        self.at += 1;
        self.spec()?;
        self.close(")");
        Ok(())
    }
}
