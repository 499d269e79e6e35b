//! A run that starts in what no build has: a ghost function, or the claims at file scope.

use super::Replay;
use super::failure::with_arguments;
use crate::ir::{Binary, BlockId, Call, Callee, Exit, Expr, Op, SiteId, SnapshotId, TypeKind, Variant};
use crate::lower::substitute;
use crate::runnable::claims::Translator;
use crate::runnable::contracts::{message, stand_in_head};
use crate::runnable::spelling::{integer, scalar_type};
use crate::witness::Point;

pub const ENTRY: &str = "surec_entry";

/// That the first component which changes at a recursive call goes down, and stays within its bound.
fn lowers(variant: &Variant, call: &Call) -> Expr {
    variant.components.iter().rfold(Expr::int(0), |later, before| {
        let after = with_arguments(before, call);
        let compared = |op, a: &Expr, b: &Expr| Expr::binary(op, a.clone(), b.clone());
        let goes_down = Expr::binary(
            Binary::And,
            compared(Binary::Less, &after, before),
            compared(Binary::LessEqual, &Expr::int(0), &after),
        );
        Expr::binary(Binary::Or, goes_down, Expr::binary(Binary::And, compared(Binary::Equal, &after, before), later))
    })
}

impl Replay<'_> {
    /// A function with the entry's choices, assignments and branches, and the check that fails.
    pub fn unbuilt_entry(&mut self) -> Option<String> {
        let (sources, program, id) = (self.sources, self.sources.program, self.run.entry);
        let (function, failure) = (program.function(id), self.failure);
        let body = function.body.as_ref().filter(|_| !self.outlines.contains_key(&id))?;
        let mut translator = Translator::new(sources, &mut self.shared, function, true);
        translator.now = Some(SnapshotId::ENTRY);
        let check = |translator: &mut Translator, site: SiteId, claim: &Expr| {
            ((id, site) == (failure.function, failure.site))
                .then(|| format!("SUREC_CHECK({}, {});", translator.claim(claim), message(sources, function, site)))
        };

        let locals = function.registers.iter().enumerate().skip(function.parameters.len());
        let mut lines: Vec<String> =
            locals.map(|(index, it)| format!("{} surec_parameter{index} = 0;", scalar_type(program, it.ty))).collect();
        for (block, number) in body.blocks.iter().zip(0..) {
            lines.push(format!("block{number}:;"));
            for (statement, index) in block.statements.iter().zip(0..) {
                lines.extend(match &statement.op {
                    Op::Check(site, claim) => check(&mut translator, *site, claim),
                    Op::Choose(register) => {
                        let point = Point { function: id, block: BlockId(number), statement: index };
                        let value = self.run.inputs.choices.get(&point).and_then(|values| integer(*values.first()?));
                        value.map(|value| format!("surec_parameter{} = {value};", register.0))
                    }
                    Op::Assign(register, value) => {
                        let is_pointer =
                            matches!(program.ty(function.register(*register).ty).kind, TypeKind::Pointer(_));
                        let value = if is_pointer { translator.bytes(value) } else { translator.number(value) };
                        value.ok().map(|value| format!("surec_parameter{} = {value};", register.0))
                    }
                    Op::Call(call) if matches!(call.callee, Callee::Direct(callee) if callee == id) => function
                        .contract
                        .variant
                        .as_ref()
                        .and_then(|variant| check(&mut translator, variant.site, &lowers(variant, call))),
                    _ => None,
                });
            }
            match &block.exit {
                // One pass is enough for a claim, and a loop whose steps were left out might not end.
                Exit::Goto(next) if next.0 > number => lines.push(format!("goto block{};", next.0)),
                Exit::Branch { condition, then, otherwise } if then.0.min(otherwise.0) > number => {
                    let condition = translator.claim(condition);
                    lines.push(format!("if ({condition}) goto block{}; else goto block{};", then.0, otherwise.0));
                }
                exit => {
                    for claim in function.contract.post.iter().filter(|_| matches!(exit, Exit::Return(_))) {
                        let value = exit.expression().unwrap_or(&Expr::Result);
                        lines.extend(check(
                            &mut translator,
                            claim.site,
                            &substitute(&claim.condition, &Expr::Result, value),
                        ));
                    }
                    lines.push("return 0;".to_owned());
                }
            }
        }
        let lines: String = lines.into_iter().map(|line| format!("    {line}\n")).collect();
        Some(format!("static {}\n{{\n{lines}}}\n", stand_in_head(program, function, ENTRY)))
    }
}
