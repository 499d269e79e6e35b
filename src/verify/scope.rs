//! Which groups of the call graph a run verifies.

use super::context::Shared;
use crate::ir::{Function, FunctionId, Provenance};
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    All,
    /// These get the results that they have in a whole run. So do the others in their cycles.
    Functions(&'a [FunctionId]),
    /// One part of the work, to be left in the cache for a whole run. Its results are not final.
    Shard(Shard),
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// Counted from 0.
    pub index: usize,
    pub count: usize,
}

/// Whether the function gets verdicts of its own.
pub fn is_listed(function: &Function) -> bool {
    function.provenance == Provenance::User && function.body.is_some()
}

/// The call graph's groups, by their index. Each comes after all that it calls.
pub struct Groups {
    by_function: Vec<usize>,
    pub callees: Vec<Vec<usize>>,
    /// A guess at the work that each needs.
    pub costs: Vec<u64>,
}

fn cost(function: &Function) -> u64 {
    let Some(body) = function.body.as_ref().filter(|_| is_listed(function)) else { return 0 };
    let statements: usize = body.blocks.iter().map(|block| block.statements.len() + 1).sum();
    (statements * (1 + body.loops.len().min(3))) as u64
}

impl Groups {
    pub fn new(shared: &Shared) -> Groups {
        let (graph, mut by_function) = (&shared.graph, vec![0; shared.program.functions.len()]);
        for (index, group) in graph.groups.iter().enumerate() {
            group.iter().for_each(|id| by_function[id.index()] = index);
        }
        let callees = graph.groups.iter().enumerate().map(|(index, group)| {
            let called = group.iter().flat_map(|id| &graph.callees[id.index()]).map(|id| by_function[id.index()]);
            let mut called: Vec<usize> = called.filter(|&other| other != index).collect();
            called.sort_unstable();
            called.dedup();
            called
        });
        let costs = graph.groups.iter().map(|group| group.iter().map(|&id| cost(shared.program.function(id))).sum());
        Groups { callees: callees.collect(), costs: costs.collect(), by_function }
    }

    pub fn of(&self, function: FunctionId) -> usize {
        self.by_function[function.index()]
    }

    pub fn in_scope(&self, scope: Scope) -> Vec<bool> {
        match scope {
            Scope::All => vec![true; self.costs.len()],
            Scope::Functions(functions) => {
                let mut wanted = vec![false; self.costs.len()];
                functions.iter().for_each(|&id| wanted[self.of(id)] = true);
                wanted
            }
            Scope::Shard(shard) => self.share(shard),
        }
    }

    pub fn with_callees(&self, wanted: &[bool]) -> Vec<bool> {
        let mut all = wanted.to_vec();
        for group in (0..all.len()).rev() {
            if all[group] {
                self.callees[group].iter().for_each(|&callee| all[callee] = true);
            }
        }
        all
    }

    /// Deals out the groups that nothing calls, each with all that it leads to, so that no shard waits for another.
    /// The dearest go first, to the shard that then has least to do.
    fn share(&self, shard: Shard) -> Vec<bool> {
        let mut is_called = vec![false; self.costs.len()];
        self.callees.iter().flatten().for_each(|&callee| is_called[callee] = true);
        let mut roots: Vec<usize> = (0..is_called.len()).filter(|&group| !is_called[group]).collect();
        let empty = Share { held: vec![false; is_called.len()], load: 0 };
        let mut shares = vec![empty.clone(); shard.count.min(roots.len())];
        let mut unheld = empty;
        roots.sort_by_cached_key(|&root| Reverse(unheld.load_with(self, root)));
        for root in roots {
            let lightest = (0..shares.len()).min_by_key(|&index| shares[index].load_with(self, root));
            shares[lightest.expect("there is a share if there is a root")].add(self, root);
        }
        shares.into_iter().nth(shard.index).unwrap_or(unheld).held
    }
}

#[derive(Clone)]
struct Share {
    held: Vec<bool>,
    load: u64,
}

impl Share {
    /// Gives the groups that are new to it.
    fn add(&mut self, groups: &Groups, root: usize) -> Vec<usize> {
        let (mut added, mut pending) = (Vec::new(), vec![root]);
        while let Some(group) = pending.pop() {
            if !std::mem::replace(&mut self.held[group], true) {
                self.load += groups.costs[group];
                added.push(group);
                pending.extend(&groups.callees[group]);
            }
        }
        added
    }

    fn load_with(&mut self, groups: &Groups, root: usize) -> u64 {
        let before = self.load;
        self.add(groups, root).into_iter().for_each(|group| self.held[group] = false);
        std::mem::replace(&mut self.load, before)
    }
}
