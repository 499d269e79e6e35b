//! Who may call whom, and the cycles among them.

use crate::ir::{Callee, Expr, Function, FunctionId, Op, Program};
use petgraph::graph::{DiGraph, NodeIndex};

pub struct CallGraph {
    pub callees: Vec<Vec<FunctionId>>,
    pub callers: Vec<Vec<FunctionId>>,
    /// Each after all that it calls. A function outside any cycle is a group by itself.
    pub groups: Vec<Vec<FunctionId>>,
}

fn direct_callees(function: &Function) -> Vec<FunctionId> {
    let mut callees = Vec::new();
    for block in function.body.iter().flat_map(|body| &body.blocks) {
        for statement in &block.statements {
            if let Op::Call(call) = &statement.op {
                match &call.callee {
                    Callee::Direct(callee) => callees.push(*callee),
                    Callee::Indirect { candidates, .. } => callees.extend(candidates),
                }
            }
        }
    }
    let has_claims = function.contract.written || function.sites.iter().any(|site| site.written);
    for expr in has_claims.then(|| function.expressions()).into_iter().flatten() {
        expr.walk(&mut |part| {
            if let Expr::Call(callee, _) = part {
                callees.push(*callee);
            }
        });
    }
    callees.sort_unstable();
    callees.dedup();
    callees
}

impl CallGraph {
    pub fn new(program: &Program) -> CallGraph {
        let callees: Vec<Vec<FunctionId>> = program.functions.iter().map(direct_callees).collect();
        let mut callers = vec![Vec::new(); callees.len()];
        let mut graph = DiGraph::<(), ()>::new();
        callees.iter().for_each(|_| _ = graph.add_node(()));
        for (caller, called) in program.function_ids().zip(&callees) {
            for callee in called {
                callers[callee.index()].push(caller);
                graph.add_edge(caller.0.into(), callee.0.into(), ());
            }
        }
        let group = |nodes: Vec<NodeIndex>| {
            let mut group: Vec<FunctionId> = nodes.into_iter().map(|node| FunctionId(node.index() as u32)).collect();
            group.sort_unstable();
            group
        };
        CallGraph { callees, callers, groups: petgraph::algo::kosaraju_scc(&graph).into_iter().map(group).collect() }
    }

    /// The cycle that the function is in; empty if it is in none.
    pub fn cycle_of(&self, function: FunctionId) -> &[FunctionId] {
        let group = self.groups.iter().find(|group| group.contains(&function));
        group.filter(|group| self.is_cycle(group)).map_or(&[], Vec::as_slice)
    }

    pub fn is_cycle(&self, group: &[FunctionId]) -> bool {
        group.len() > 1 || self.callees[group[0].index()].contains(&group[0])
    }
}
