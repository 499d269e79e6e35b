//! Struct, union and enum types. lang-c has no place for their attributes, so a first member carries them.

use super::declaration::Context;
use super::scope::Meaning;
use super::{Mode, Piece, Rewriter, Step};
use crate::frontend::syntax::{ENUM_CARRIER, RECORD_CARRIER, attribute};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn tagged_type(&mut self) -> Step {
        let (keyword, is_enum) = (self.at, self.peek() == "enum");
        self.copy();
        let mut attributes = self.capture(Self::type_attributes)?;
        if keyword > 0 && self.text(keyword - 1) == "__packed" {
            attributes.extend(self.capture(|this| this.emit_attribute(keyword, "packed", |_| Ok(())))?);
        }
        if self.is_identifier(self.at) {
            self.copy();
        } else if !matches!(self.peek(), "{" | ":") {
            return self.expected("a tag or `{`");
        }
        if is_enum && self.peek() == ":" && self.starts_type(self.at + 1) {
            attributes.extend(self.capture(Self::underlying_type)?);
        }
        if !self.copy_if("{") {
            return Ok(());
        }
        let start = self.out.len();
        self.nested(|this| if is_enum { this.enumerators() } else { this.members(&mut attributes, false) })?;
        self.expect("}")?;
        if let Some(Some(pack)) = self.pragmas.pack.at(self.at - 1).filter(|_| !is_enum) {
            let text = self.arena.alloc_str(&format!("__attribute__(({}({pack})))", attribute::PACK));
            attributes.push(Piece { text, origin: keyword });
        }
        attributes.extend(self.capture(Self::type_attributes)?);
        if !attributes.is_empty() {
            let (head, end): (&[_], _) = if is_enum { (&[ENUM_CARRIER], ",") } else { (&[RECORD_CARRIER, "_"], ";") };
            let piece = |text| Piece { text, origin: keyword };
            self.insert(start, head.iter().copied().map(piece).chain(attributes).chain([piece(end)]));
        }
        Ok(())
    }

    fn type_attributes(&mut self) -> Step {
        self.attribute_lists()?;
        if self.peek() == "__packed" {
            self.vendor_keyword()?;
        }
        self.attribute_lists()
    }

    fn underlying_type(&mut self) -> Step {
        self.at += 1;
        self.emit_attribute(self.at, attribute::UNDERLYING, |this| {
            this.open("(sizeof(");
            this.specifiers(Context::TypeName)?;
            this.close("))");
            Ok(())
        })
    }

    fn enumerators(&mut self) -> Step {
        while self.is_identifier(self.at) {
            let name = self.peek();
            self.copy();
            self.capture(Self::attribute_lists)?;
            if self.copy_if("=") {
                self.c_expression()?;
            }
            self.scopes.declare(name, Meaning::Value);
            if !self.copy_if(",") {
                break;
            }
        }
        Ok(())
    }

    /// Reads members up to a closing bracket. Invariants go to `attributes`.
    fn members(&mut self, attributes: &mut Vec<Piece<'a>>, ghost: bool) -> Step {
        loop {
            match self.peek() {
                "}" | ")" | "" => return Ok(()),
                ";" | "__extension__" => self.at += 1,
                "_ecv_invariant" => attributes.extend(self.capture(|this| this.type_invariant(false))?),
                "_ecv_ghost" => {
                    self.at += 1;
                    self.in_mode(Mode { spec: true, ..self.mode }, |this| match this.skip_if("(") {
                        true => this.nested(|this| this.members(attributes, true)).and_then(|()| this.require(")")),
                        false => this.member(true),
                    })?;
                }
                _ if self.at_static_assert() => self.static_assert()?,
                _ => self.member(ghost)?,
            }
        }
    }

    fn member(&mut self, ghost: bool) -> Step {
        if !self.starts_declaration(self.at) && !self.is_identifier(self.at) {
            return self.expected("a member");
        }
        self.specifiers(Context::Member)?;
        if ghost {
            self.emit_flag(self.at - 1, attribute::GHOST);
        }
        while self.peek() != ";" {
            let mut declarator = self.declarator(Context::Member)?;
            if self.copy_if(":") {
                self.c_expression()?;
            }
            self.declarator_tail(&mut declarator)?;
            self.out.append(&mut declarator.trailing);
            if !self.copy_if(",") {
                break;
            }
        }
        // gcc lets the last member go without its semicolon.
        if !matches!(self.peek(), "}" | ")") {
            self.require(";")?;
        }
        self.close(";");
        Ok(())
    }
}
