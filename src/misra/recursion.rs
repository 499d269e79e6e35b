//! Calls that lead back to their caller.

use super::{Finding, Subject, violated_if};
use crate::checks::Check;
use crate::ir::{Call, Callee, Function, FunctionId, Program, TypeKind};
use petgraph::graph::{DiGraph, NodeIndex};

/// The strongly connected component of each function.
pub struct Cycles {
    /// By the calls that name their callee.
    certain: Vec<usize>,
    possible: Vec<usize>,
}

fn calls(function: &Function) -> impl Iterator<Item = &Call> {
    function.calls().filter(|_| !function.contract.is_ghost)
}

fn named(call: &Call) -> Vec<usize> {
    if let Callee::Direct(callee) = call.callee { vec![callee.index()] } else { Vec::new() }
}

/// The node after the functions stands for code outside, which may call whatever has its address taken.
fn possible(program: &Program, call: &Call) -> Vec<usize> {
    let is_callback =
        |ty| matches!(program.ty(ty).kind, TypeKind::Pointer(it) if program.ty(it.target).kind == TypeKind::Function);
    match &call.callee {
        Callee::Indirect { candidates, .. } => candidates.iter().copied().map(FunctionId::index).collect(),
        Callee::Direct(callee)
            if program.function(*callee).body.is_none() && call.arguments.iter().any(|it| is_callback(it.ty)) =>
        {
            vec![program.functions.len()]
        }
        Callee::Direct(_) => named(call),
    }
}

fn components(program: &Program, targets: impl Fn(&Call) -> Vec<usize>) -> Vec<usize> {
    let (mut graph, outside) = (DiGraph::<(), ()>::new(), program.functions.len());
    (0..=outside).for_each(|_| _ = graph.add_node(()));
    for (index, function) in program.functions.iter().enumerate() {
        let edges = calls(function).flat_map(&targets).map(|target| (index, target));
        let edges = edges.chain(function.address_taken.then_some((outside, index)));
        graph.extend_with_edges(edges.map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    }
    let mut components = vec![0; outside + 1];
    for (number, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| components[member.index()] = number);
    }
    components
}

impl Cycles {
    pub fn new(program: &Program) -> Cycles {
        Cycles { certain: components(program, named), possible: components(program, |call| possible(program, call)) }
    }

    pub fn check(&self, subject: &Subject, found: &mut Vec<Finding>) {
        let returns = |components: &[usize], targets: Vec<usize>| {
            targets.into_iter().any(|target| components[target] == components[subject.id.index()])
        };
        for call in calls(subject.function).filter(|call| returns(&self.possible, possible(subject.program, call))) {
            let (site, is_certain) = (subject.function.site(call.site), returns(&self.certain, named(call)));
            found.push(Finding::new(Check::Recursion, site.loc, &site.text, violated_if(is_certain)));
        }
    }
}
