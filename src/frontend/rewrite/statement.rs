//! Blocks and statements.

use super::{Mode, Rewriter, Step};
use crate::frontend::words::{Word, word};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn block(&mut self) -> Step {
        self.expect("{")?;
        let labels = self.local_labels.len();
        self.nested(|this| this.scoped(|this| this.block_items(false)))?;
        self.local_labels.truncate(labels);
        self.expect("}")
    }

    /// Reads up to a closing bracket. `mark_ghost` is set directly inside `ghost(...)`.
    fn block_items(&mut self, mark_ghost: bool) -> Step {
        while !matches!(self.peek(), "}" | ")" | "") {
            self.block_item(mark_ghost)?;
        }
        Ok(())
    }

    fn block_item(&mut self, mark_ghost: bool) -> Step {
        match self.peek() {
            "__label__" => self.local_label_declaration(),
            "_ecv_ghost" => self.ghost_items(),
            _ if self.at_static_assert() => self.static_assert(),
            _ if self.at_declaration() => self.declaration(),
            _ => {
                if mark_ghost {
                    self.open("if (_ecv_ghost_statement()) ; else");
                }
                self.statement()
            }
        }
    }

    fn at_declaration(&self) -> bool {
        let two_names = self.is_identifier(self.at) && self.is_identifier(self.at + 1);
        let unknown_type = two_names && self.scopes.meaning(self.peek()).is_none() && !is_operator_word(self.peek());
        !self.at_label() && (unknown_type || self.starts_declaration(self.at))
    }

    fn at_label(&self) -> bool {
        self.is_identifier(self.at) && self.ahead(1) == ":"
    }

    fn ghost_items(&mut self) -> Step {
        self.at += 1;
        self.in_mode(Mode { spec: true, ghost: true, ..self.mode }, |this| match this.skip_if("(") {
            true => this.nested(|this| this.block_items(true)).and_then(|()| this.require(")")),
            false => this.block_item(true),
        })
    }

    fn local_label_declaration(&mut self) -> Step {
        self.at += 1;
        while self.is_identifier(self.at) {
            self.local_labels.push((self.peek(), self.arena.alloc_str(&format!("{}_{}", self.peek(), self.at))));
            self.at += 1;
            self.skip_if(",");
        }
        self.require(";")
    }

    /// The name in the output of the label that is next.
    pub(super) fn label_name(&self) -> Step<&'a str> {
        if !self.is_identifier(self.at) {
            return self.expected("a label");
        }
        let local = self.local_labels.iter().rfind(|(name, _)| *name == self.peek());
        Ok(local.map_or(self.peek(), |(_, renamed)| renamed))
    }

    fn statement(&mut self) -> Step {
        if self.labels()?
            && (matches!(self.peek(), "}" | "_ecv_ghost") || self.at_static_assert() || self.at_declaration())
        {
            self.close(";");
            return Ok(());
        }
        match self.peek() {
            "{" => self.block(),
            "if" => self.if_statement(),
            "switch" => self.head().and_then(|()| self.statement()),
            "while" => self.head().and_then(|()| self.loop_body()),
            "do" => self.do_statement(),
            "for" => self.scoped(Self::for_statement),
            "goto" => self.goto_statement(),
            "return" | "break" | "continue" => {
                self.copy();
                self.expression_statement()
            }
            "_ecv_pass" => {
                self.at += 1;
                self.expect(";")
            }
            "_ecv_assume" => {
                self.claim()?;
                self.skip_if(";");
                self.close(";");
                Ok(())
            }
            // An ordinary compiler sees only the statement that follows.
            "_ecv_ghost" => {
                self.open("{");
                self.ghost_items()?;
                self.statement()?;
                self.close("}");
                Ok(())
            }
            text => match word(text) {
                Some(Word::Asm) => self.asm_statement(),
                Some(Word::Clause) => self.misplaced_clause(),
                _ if self.at_declaration() || text == "else" => self.expected("a statement"),
                _ => self.expression_statement(),
            },
        }
    }

    /// Reads any labels and statement attributes. Returns whether there was a label.
    fn labels(&mut self) -> Step<bool> {
        let mut found = false;
        loop {
            if self.after_attribute_list(self.at).is_some() && !self.starts_declaration(self.at) {
                self.capture(Self::attribute_lists)?;
                continue;
            } else if self.copy_if("case") {
                self.c_expression()?;
                if self.copy_if("...") {
                    self.c_expression()?;
                }
            } else if self.at_label() {
                self.replace(self.label_name()?);
            } else {
                return Ok(found);
            }
            self.expect(":")?;
            found = true;
        }
    }

    fn expression_statement(&mut self) -> Step {
        self.expression()?;
        // The last statement in `ghost(...)` may go without its semicolon.
        if !(self.mode.ghost && self.peek() == ")") {
            self.require(";")?;
        }
        self.close(";");
        Ok(())
    }

    /// Reads a keyword and its condition.
    fn head(&mut self) -> Step {
        self.copy();
        self.expect("(")?;
        self.expression()?;
        self.expect(")")
    }

    fn if_statement(&mut self) -> Step {
        loop {
            self.head()?;
            self.statement()?;
            if !self.copy_if("else") {
                return Ok(());
            }
            if self.peek() != "if" {
                return self.statement();
            }
        }
    }

    fn loop_body(&mut self) -> Step {
        let clauses = self.capture(Self::loop_clauses)?;
        self.wrap_loop_body(self.out.len(), clauses);
        self.statement()
    }

    fn do_statement(&mut self) -> Step {
        self.copy();
        let mut clauses = self.capture(Self::loop_clauses)?;
        let body = self.out.len();
        self.statement()?;
        if self.peek() != "while" {
            return self.expected("`while`");
        }
        self.head()?;
        clauses.extend(self.capture(Self::loop_clauses)?);
        self.wrap_loop_body(body, clauses);
        self.expect(";")
    }

    fn for_statement(&mut self) -> Step {
        self.copy();
        self.expect("(")?;
        if self.at_declaration() { self.declaration() } else { self.expression_statement() }?;
        self.expression_statement()?;
        self.expression()?;
        self.expect(")")?;
        self.loop_body()
    }

    fn goto_statement(&mut self) -> Step {
        if self.ahead(1) == "*" {
            self.replace("_surec_goto");
            self.replace("((");
            self.expression()?;
            self.close("))");
        } else {
            self.copy();
            self.replace(self.label_name()?);
        }
        self.expect(";")
    }

    fn asm_statement(&mut self) -> Step {
        let (start, keyword) = (self.out.len(), self.at);
        self.at += 1;
        if self.peek() == "{" {
            self.at = self.brackets.after(self.at);
            self.unsupported(keyword, "inline assembly");
            self.close(";");
            return Ok(());
        }
        self.close("__asm__");
        let mut volatile = false;
        while let text = self.peek()
            && (text == "goto" || matches!(word(text), Some(Word::Qualifier(_) | Word::Storage("inline"))))
        {
            volatile |= word(text) == Some(Word::Qualifier("volatile"));
            self.at += 1;
        }
        if volatile {
            self.close("volatile");
        }
        self.expect("(")?;
        // The template, the outputs, the inputs and the clobbers.
        for section in 0..4 {
            if section > 0 && !self.copy_if(":") {
                break;
            }
            self.expression()?;
        }
        let jumps = self.capture(Self::asm_jumps)?;
        self.expect(")")?;
        self.expect(";")?;
        if !jumps.is_empty() {
            self.prefix(start, "{");
            self.out.extend(jumps);
            self.close("}");
        }
        Ok(())
    }

    fn asm_jumps(&mut self) -> Step {
        while (self.skip_if(":") || self.skip_if(",")) && self.peek() != ")" {
            self.open("if (_surec_asm_goto()) goto");
            self.replace(self.label_name()?);
            self.close(";");
        }
        Ok(())
    }
}

/// A word that is spelt like a name but takes an operand.
fn is_operator_word(text: &str) -> bool {
    matches!(text, "sizeof" | "__real__" | "__imag__" | "__real" | "__imag")
}
