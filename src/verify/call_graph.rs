//! Who may call whom, and the cycles among them.

use crate::ir::{Expr, Function, FunctionId, Program};
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};

pub struct CallGraph {
    pub callees: Vec<Vec<FunctionId>>,
    pub callers: Vec<Vec<FunctionId>>,
    /// Each after all that it calls. A function outside any cycle is a group by itself.
    pub groups: Vec<Vec<FunctionId>>,
}

fn direct_callees(function: &Function) -> Vec<FunctionId> {
    let mut callees: Vec<FunctionId> = function.callees().collect();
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

    /// The roots, and then all that they reach by way of the callees that are `followed`.
    pub fn reached(
        &self,
        roots: impl IntoIterator<Item = FunctionId>,
        followed: impl Fn(FunctionId) -> bool,
    ) -> IndexSet<FunctionId> {
        let (mut reached, mut at) = (IndexSet::from_iter(roots), 0);
        while let Some(&next) = reached.get_index(at) {
            reached.extend(self.callees[next.index()].iter().copied().filter(|&callee| followed(callee)));
            at += 1;
        }
        reached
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
