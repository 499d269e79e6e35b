//! In a whole program, a static function that nothing leads to cannot fail, whatever is wrong with it.

use super::context::Shared;
use crate::ir::Function;
use crate::verdict::{FunctionResult, Verdict};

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
    let mut is_reached = vec![false; program.functions.len()];
    let mut pending: Vec<_> = program.function_ids().filter(|&id| is_entry(program.function(id))).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id.index()], true) {
            pending.extend(&shared.graph.callees[id.index()]);
        }
    }
    for obligation in results.iter_mut().flat_map(|result| &mut result.obligations) {
        if let Verdict::Violated(example) = &obligation.verdict
            && !is_reached[example.entry.index()]
        {
            let name = &program.function(example.entry).name;
            obligation.reason = Some(format!("it would fail in a call of `{name}`, which the program never makes"));
            obligation.verdict = Verdict::Unproved { depth: None };
        }
    }
}
