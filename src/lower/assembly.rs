//! Inline assembly. What it says that it may change becomes unknown, and it is reported as not modelled
//! unless its instructions are known to do no more.

use lang_c::ast::{AsmStatement, StringLiteral};
use lang_c::span::Node;

use super::context::{Lowerer, Outcome, Value};
use super::expression::Operand;
use super::place::Place;
use crate::checks::Check;
use crate::ir::{Expr, Op, SiteMode};

/// Barriers, sleeps and interrupt masks of Arm and AVR.
const HARMLESS: &[&str] = &["dmb", "dsb", "isb", "wfi", "wfe", "sev", "cpsid", "cpsie", "cli", "sei", "sleep", "wdr"];
/// The special registers of a Cortex-M that C cannot see.
const MASK_REGISTERS: &[&str] = &["primask", "basepri", "basepri_max", "faultmask", "ipsr"];

fn is_harmless(template: &str) -> bool {
    let template = template.to_lowercase();
    template.split(['\n', ';']).all(|instruction| {
        let words: Vec<&str> = instruction.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [] => true,
            ["mrs", "%0", register] | ["msr", register, "%0"] => MASK_REGISTERS.contains(&register),
            [name, ..] => HARMLESS.contains(&name),
        }
    })
}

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
        // A system header is trusted where it says that it works on numbers alone.
        let is_plain = pointers.is_empty() && stores.iter().all(|store| !store.2.is_pointer());
        let is_known = is_harmless(&self.asm_text(template)) && !is_empty;
        let is_modelled = is_plain && (is_known || !self.is_reported() && !clobbers_memory);
        let mut site =
            self.policy.site(Check::Unsupported, self.code.loc, "inline assembly".into(), self.code.provenance);
        if is_modelled {
            (site.mode, site.allowed) = (SiteMode::Ignored, None);
        }
        if is_modelled && names_memory {
            self.assumptions.push("a static that an interrupt changes is volatile, even behind a barrier".to_owned());
        }
        let site = Some(self.code.add_site(site));
        let results = stores.iter().map(|&(_, register, _)| register).collect();
        self.code.emit(Op::Unsupported { site, results, pointers, clobbers_memory });
        for (place, register, ty) in stores {
            self.store(place, Value::new(Expr::Reg(register), ty), statement.span.into(), false)?;
        }
        Ok(())
    }
}
