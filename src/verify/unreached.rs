//! In a whole program, a static function that nothing leads to cannot fail, whatever is wrong with it.

use super::context::Shared;
use crate::ir::Function;
use crate::verdict::{FunctionResult, Verdict};
use std::cell::LazyCell;

/// Whether a run may start in it. A written contract speaks of all calls, even those that are not made.
fn is_entry(function: &Function) -> bool {
    !function.is_private() || function.contract.written
}

/// Makes `unproved` each violation whose run starts in such a function.
pub fn withdraw_violations(shared: &Shared, results: &mut [FunctionResult]) {
    let program = shared.program;
    if !program.functions.iter().any(|function| function.is_main() && function.body.is_some()) {
        return;
    }
    let entries = || program.function_ids().filter(|&id| is_entry(program.function(id)));
    let reached = LazyCell::new(|| shared.graph.reached(entries(), |_| true));
    for obligation in results.iter_mut().flat_map(|result| &mut result.obligations) {
        if let Verdict::Violated(example) = &obligation.verdict
            && !reached.contains(&example.entry)
        {
            let name = &program.function(example.entry).name;
            obligation.reason = Some(format!("it would fail in a call of `{name}`, which the program never makes"));
            obligation.verdict = Verdict::Unproved { depth: None };
        }
    }
}
