//! Where eCv's clauses may stand, and the lists that they hold.

use super::declaration::Declarator;
use super::scope::Meaning;
use super::{Mode, Piece, Rewriter, Step, as_written};
use crate::frontend::words::{Word, word};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn misplaced_clause<T>(&self) -> Step<T> {
        let place = match as_written(self.peek()) {
            "keep" | "relate" => "between the head of a loop and its body",
            "writes" | "decrease" | "change" => "after a function's parameters or the head of a loop",
            "invariant" => "in a typedef or among the members of a struct; a loop has `keep`",
            "assume" => "after a function's parameters, or in a statement of its own",
            _ => "after a function's parameters",
        };
        self.fail(format!("`{}` belongs {place}", as_written(self.peek())))
    }

    /// Reads a clause that follows a declarator, as an attribute.
    pub(super) fn declarator_clause(&mut self, declarator: &Declarator<'a>) -> Step {
        let keyword = self.peek();
        if keyword == "_ecv_invariant" {
            return self.type_invariant(true);
        }
        if declarator.parameters.is_none() || matches!(keyword, "_ecv_keep" | "_ecv_relate") {
            return self.misplaced_clause();
        }
        self.scoped(|this| {
            this.declare_parameters(declarator.parameters.as_deref());
            this.clause_attribute(Mode { result: matches!(keyword, "_ecv_post" | "_ecv_returns"), ..Mode::default() })
        })
    }

    /// Reads `invariant(...)`, as an attribute. That of a typedef speaks of `value`.
    pub(super) fn type_invariant(&mut self, of_typedef: bool) -> Step {
        self.scoped(|this| this.clause_attribute(Mode { value: of_typedef, ..Mode::default() }))
    }

    fn clause_attribute(&mut self, mode: Mode) -> Step {
        let keyword = self.peek();
        self.at += 1;
        self.emit_attribute(self.at - 1, keyword, |this| this.clause_list(keyword, mode))
    }

    /// Reads `assert(...)` or `assume(...)`, as a call.
    pub(super) fn claim(&mut self) -> Step {
        let keyword = self.peek();
        self.copy();
        self.clause_list(keyword, Mode::default())
    }

    /// Reads any loop clauses, as calls that each have a comma before them.
    pub(super) fn loop_clauses(&mut self) -> Step {
        loop {
            match self.peek() {
                "_ecv_keep" | "_ecv_relate" | "_ecv_writes" | "_ecv_decrease" | "_ecv_change" => {
                    self.open(",");
                    self.claim()?;
                }
                text if word(text) == Some(Word::Clause) && text != "_ecv_assume" => return self.misplaced_clause(),
                _ => return Ok(()),
            }
        }
    }

    /// Puts the output of [`Self::loop_clauses`] before the body that starts at `body` in the output.
    pub(super) fn wrap_loop_body(&mut self, body: usize, mut clauses: Vec<Piece<'a>>) {
        let Some(&Piece { origin, .. }) = clauses.last() else { return };
        clauses[0].text = "if (_ecv_loop(";
        clauses.push(Piece { text: ")) ; else", origin });
        self.insert(body, clauses);
    }

    fn clause_list(&mut self, keyword: &str, mode: Mode) -> Step {
        if keyword == "_ecv_change" && self.peek() == "(" {
            self.open("()");
            self.at = self.brackets.after(self.at);
            return Ok(());
        }
        self.expect("(")?;
        if !(keyword == "_ecv_writes" && self.peek() == ")") {
            self.in_mode(Mode { spec: true, ..mode }, |this| this.list_items(keyword, ","))?;
        }
        self.end_list()
    }

    fn list_items(&mut self, keyword: &str, separator: &'a str) -> Step {
        loop {
            if keyword == "_ecv_writes" && self.peek() == "volatile" {
                self.replace("_ecv_volatile()");
            } else {
                self.spec()?;
            }
            if !self.skip_if(";") || self.peek() == ")" {
                return Ok(());
            }
            if keyword == "_ecv_returns" {
                return self.fail("`returns` takes one expression; use `post` for more");
            }
            self.close(separator);
        }
    }

    fn end_list(&mut self) -> Step {
        match self.peek() {
            "," => self.fail("the items of a clause are separated by `;`, not `,`"),
            ")" | "{" | "" => self.expect(")"),
            _ => self.expected("an operator, `;` or `)`"),
        }
    }

    /// Reads an `assert` or `assume` at file scope, as a static assertion.
    pub(super) fn file_scope_claim(&mut self) -> Step {
        let keyword = if self.peek() == "_ecv_assume" { "_ecv_assume" } else { "_ecv_assert" };
        self.open("_Static_assert(");
        self.replace(keyword);
        if self.ahead(1) == "("
            && self.starts_declaration_in_spec(self.at + 2)
            && self.text(self.brackets.after(self.at + 1)) == ":"
        {
            self.copy();
            self.in_mode(Mode { spec: true, ..Mode::default() }, |this| this.scoped(Self::claim_for_all))?;
            self.end_list()?;
        } else {
            self.clause_list(keyword, Mode::default())?;
        }
        self.close(", \"\");");
        Ok(())
    }

    fn starts_declaration_in_spec(&self, at: usize) -> bool {
        self.starts_type(at) || self.text(at) == "integer"
    }

    /// Reads `(T x, U y) : E; F`.
    fn claim_for_all(&mut self) -> Step {
        let mut parameters = 0;
        while self.skip_if("(") || self.skip_if(",") {
            self.open("_ecv_forall(");
            let name = self.typed_variable()?;
            self.scopes.declare(name, Meaning::Value);
            parameters += 1;
        }
        self.require(")")?;
        self.require(":")?;
        self.open("(");
        self.list_items("", ") && (")?;
        (0..=parameters).for_each(|_| self.close(")"));
        Ok(())
    }
}
