//! Inline assembly, which is not modelled: what it says that it may change becomes unknown.

use lang_c::ast::{AsmStatement, StringLiteral};
use lang_c::span::Node;

use super::context::{Lowerer, Outcome, Value};
use super::expression::Operand;
use super::place::Place;
use crate::checks::Check;
use crate::ir::{Expr, Op};

impl<'a> Lowerer<'a> {
    fn asm_text(&self, literal: &Node<StringLiteral>) -> String {
        self.decode_string(literal).1.into_iter().filter_map(char::from_u32).collect()
    }

    pub fn assembly(&mut self, statement: &'a Node<AsmStatement>) -> Outcome<()> {
        let (template, outputs, inputs, names_memory) = match &statement.node {
            AsmStatement::GnuBasic(template) => (template, &[][..], &[][..], true),
            AsmStatement::GnuExtended(asm) => {
                let names_memory = asm.clobbers.iter().any(|clobber| self.asm_text(clobber) == "memory");
                (&asm.template, &asm.outputs[..], &asm.inputs[..], names_memory)
            }
        };
        let is_empty = self.asm_text(template).trim().is_empty();
        let mut clobbers_memory = names_memory && !is_empty;
        let (mut pointers, mut stores) = (Vec::new(), Vec::new());
        for input in inputs {
            let value = match self.operand(&input.node.variable_name)? {
                Operand::Place(Place::Memory(memory)) if self.asm_text(&input.node.constraints).contains('m') => {
                    self.address(*memory)
                }
                operand => self.read_operand(operand)?,
            };
            if value.ty.is_pointer() {
                pointers.push(self.latch(value).expr);
            }
        }
        for output in outputs {
            match self.place(&output.node.variable_name)? {
                Place::Memory(memory) if !memory.ty.is_scalar() => {
                    clobbers_memory = true;
                    pointers.push(self.address(*memory).expr);
                }
                place => {
                    let ty = place.ty().unqualified().qualified(|all| all.non_null = false);
                    if self.asm_text(&output.node.constraints).contains('+') && ty.is_pointer() {
                        pointers.push(self.load(place.clone())?.expr);
                    }
                    stores.push((place, self.temporary(&ty), ty));
                }
            }
        }
        self.at(statement.span);
        let site = Some(self.site_at(Check::Unsupported, self.code.loc, "inline assembly".to_owned()));
        let results = stores.iter().map(|&(_, register, _)| register).collect();
        self.code.emit(Op::Unsupported { site, results, pointers, clobbers_memory });
        for (place, register, ty) in stores {
            self.store(place, Value::new(Expr::Reg(register), ty), statement.span.into(), false)?;
        }
        Ok(())
    }
}
