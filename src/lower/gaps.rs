//! Calls that rest on something which no verdict covers. Each gets an `unsupported` obligation.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Lowerer;
use super::fold;
use crate::checks::Check;
use crate::ir::{self, Call, Callee, Expr, Function, FunctionId, Op, Provenance, TypeKind};

struct Gap {
    what: String,
    /// Whether it is an annotation, which may rule out a run.
    written: bool,
}

impl Lowerer<'_> {
    /// For each function, what its callers must be told is not modelled: a contract that was lost, or
    /// something in a system header's body, on which nothing is reported.
    fn hidden_gaps(&self) -> FxHashMap<FunctionId, String> {
        let name = |id: FunctionId| &self.functions[id.index()].name;
        let lost = self.lost_contracts.iter().map(|&id| (id, format!("the contract of `{}`", name(id))));
        let mut gaps: FxHashMap<_, _> = lost.collect();
        let system = self.linker.function_ids.iter().filter(|(symbol, _)| self.linker[**symbol].system);
        let system: Vec<_> = system.map(|(_, &id)| (id, &self.functions[id.index()])).collect();
        loop {
            let has_gap = |function: &Function| {
                function.sites.iter().any(|site| site.check == Check::Unsupported && site.mode != ir::SiteMode::Ignored)
                    || function.callees().any(|callee| gaps.contains_key(&callee))
            };
            let found: Vec<_> = system.iter().filter(|(id, it)| !gaps.contains_key(id) && has_gap(it)).collect();
            if found.is_empty() {
                return gaps;
            }
            gaps.extend(found.into_iter().map(|&(id, _)| (id, format!("the body of `{}`", name(id)))));
        }
    }

    /// The user's functions whose address is taken and whose written `pre` can be false, with the spelling of their types.
    fn demanding_functions(&self) -> FxHashMap<FunctionId, String> {
        let demands = |function: &Function| {
            let can_fail = |claim: &ir::Claim| fold::constant_truth(&claim.condition) != Some(true);
            function.provenance == Provenance::User
                && function.address_taken
                && function.body.is_some()
                && function.contract.pre.iter().any(can_fail)
        };
        let ids = self.linker.function_ids.iter().filter(|(_, id)| demands(&self.functions[id.index()]));
        ids.map(|(&symbol, &id)| (id, self.linker[symbol].ty.to_string())).collect()
    }

    /// Those of the `demanding` that the arguments name, that their tables start with, or that one of them may point to.
    fn handed_over(&self, call: &Call, demanding: &FxHashMap<FunctionId, String>) -> BTreeSet<FunctionId> {
        let (mut handed, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let mut pending = Vec::new();
        for argument in &call.arguments {
            let TypeKind::Pointer(pointer) = self.types.types[argument.ty.index()].kind else { continue };
            let target = &self.types.types[pointer.target.index()];
            if target.kind == TypeKind::Function && !fold::is_constant(&argument.value) {
                handed.extend(demanding.iter().filter(|(_, ty)| **ty == target.name).map(|entry| entry.0));
            }
            pending.push(&argument.value);
        }
        while let Some(value) = pending.pop() {
            match *fold::root(value) {
                Expr::Function(id) if demanding.contains_key(&id) => _ = handed.insert(id),
                Expr::Global(id) if seen.insert(id) => {
                    pending.extend(self.globals[id.index()].initialiser.iter().flatten().map(|it| &it.value));
                }
                _ => {}
            }
        }
        handed
    }

    pub fn mark_gaps_at_calls(&mut self) {
        let (hidden, demanding) = (self.hidden_gaps(), self.demanding_functions());
        if hidden.is_empty() && demanding.is_empty() {
            return;
        }
        let gap_at = |this: &Self, call: &Call| {
            let Callee::Direct(id) = call.callee else { return None };
            if let Some(what) = hidden.get(&id) {
                return Some(Gap { what: what.clone(), written: this.lost_contracts.contains(&id) });
            }
            let callee = Some(&this.functions[id.index()]).filter(|callee| callee.body.is_none())?;
            let callback = &this.functions[this.handed_over(call, &demanding).first()?.index()];
            let what = format!("checking the precondition of `{}` where `{}` calls it", callback.name, callee.name);
            Some(Gap { what, written: false })
        };
        for index in (0..self.functions.len())
            .filter(|&it| self.functions[it].provenance == Provenance::User)
            .collect::<Vec<_>>()
        {
            let gaps: Vec<_> = self.functions[index].calls().map(|call| gap_at(self, call)).collect();
            let (Function { body, sites, .. }, mut gaps) = (&mut self.functions[index], gaps.into_iter());
            for block in body.iter_mut().flat_map(|body| &mut body.blocks) {
                for statement in std::mem::take(&mut block.statements) {
                    if matches!(statement.op, Op::Call(_))
                        && let Some(Gap { what, written }) = gaps.next().flatten()
                    {
                        let (site, loc) = (Some(ir::SiteId(sites.len() as u32)), statement.loc);
                        sites.push(ir::Site {
                            written,
                            ..self.policy.site(Check::Unsupported, loc, what, Provenance::User)
                        });
                        let op =
                            Op::Unsupported { site, results: Vec::new(), pointers: Vec::new(), clobbers_memory: false };
                        block.statements.push(ir::Statement { op, loc, frame: None, volatile: false });
                    }
                    block.statements.push(statement);
                }
            }
        }
    }
}
