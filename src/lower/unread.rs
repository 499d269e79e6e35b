//! Drops the `unsigned-sub` check where the wrapped value is never read, as in `while (n--)`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold;
use crate::checks::Check;
use crate::ir::{Binary, Block, BlockId, Body, Exit, Expr, Op, RegId, Site, Statement};

/// A checked difference that goes straight into a register, which its own block does not read.
struct Candidate {
    block: usize,
    statement: usize,
    /// Where control may go once the value has wrapped.
    next: Vec<BlockId>,
}

pub fn exempt_unread_differences(body: &mut Body, sites: &[Site]) {
    let mut candidates: FxHashMap<RegId, Vec<Candidate>> = FxHashMap::default();
    for (id, block) in body.blocks.iter().enumerate() {
        for (index, statement) in block.statements.iter().enumerate() {
            if let Op::Check(site, Expr::Binary(Binary::LessEqual, b, a)) = &statement.op
                && sites[site.index()].check == Check::UnsignedSub
                && let Some((register, next)) = wrapped_into(block, index, a, b)
            {
                candidates.entry(register).or_default().push(Candidate { block: id, statement: index, next });
            }
        }
    }
    if candidates.is_empty() {
        return;
    }
    let (liveness, mut exempt) = (Liveness::new(body), FxHashSet::default());
    for (register, candidates) in candidates {
        let live = liveness.live_on_entry(register);
        let unread = candidates.iter().filter(|it| !it.next.iter().any(|block| live.contains(block)));
        exempt.extend(unread.map(|it| (it.block, it.statement)));
    }
    for (id, block) in body.blocks.iter_mut().enumerate() {
        let mut places = (0..).map(|index| (id, index));
        block.statements.retain(|_| places.next().is_some_and(|place| !exempt.contains(&place)));
    }
}

/// The register that takes `a - b`, checked at `index`, and the blocks that may see it wrapped.
fn wrapped_into(block: &Block, index: usize, a: &Expr, b: &Expr) -> Option<(RegId, Vec<BlockId>)> {
    let mut rest = block.statements[index..].iter().skip_while(|statement| matches!(statement.op, Op::Check(..)));
    let Statement { op: Op::Assign(register, Expr::Wrap(_, difference)), .. } = rest.next()? else { return None };
    if **difference != fold::sub(a.clone(), b.clone()) {
        return None;
    }
    let reads = |expr: &Expr| fold::mentions(expr, |part| *part == Expr::Reg(*register));
    // A decrement wraps only from zero, which may decide the branch that tests the old value.
    let mut old = Some(a).filter(|a| matches!(a, Expr::Reg(old) if old != register) && *b == Expr::int(1));
    for Statement { op, .. } in rest {
        if op.expressions().any(reads) {
            return None;
        }
        if op.assigned().contains(register) {
            return Some((*register, Vec::new()));
        }
        old = old.filter(|old| op.assigned().iter().all(|&assigned| **old != Expr::Reg(assigned)));
    }
    if block.exit.expression().is_some_and(reads) {
        return None;
    }
    if let (Exit::Branch { condition, then, otherwise }, Some(old)) = (&block.exit, old)
        && let Some(taken) = fold::constant_truth(&fold::substitute(condition, old, &Expr::int(0)))
    {
        return Some((*register, vec![if taken { *then } else { *otherwise }]));
    }
    Some((*register, block.exit.successors().collect()))
}

/// Loop clauses are left out: a `keep` that mentions a register does not read it.
struct Liveness {
    predecessors: Vec<Vec<BlockId>>,
    /// The blocks that read a register before they assign it.
    readers: FxHashMap<RegId, Vec<BlockId>>,
    assigns: FxHashSet<(BlockId, RegId)>,
}

impl Liveness {
    fn new(body: &Body) -> Liveness {
        let predecessors = vec![Vec::new(); body.blocks.len()];
        let mut all = Liveness { predecessors, readers: FxHashMap::default(), assigns: FxHashSet::default() };
        for (id, block) in (0..).map(BlockId).zip(&body.blocks) {
            for Statement { op, .. } in &block.statements {
                op.expressions().for_each(|expr| all.read(id, expr));
                all.assigns.extend(op.assigned().iter().map(|&register| (id, register)));
            }
            block.exit.expression().into_iter().for_each(|expr| all.read(id, expr));
            block.exit.successors().for_each(|next| all.predecessors[next.index()].push(id));
        }
        all
    }

    fn read(&mut self, block: BlockId, expr: &Expr) {
        expr.walk(&mut |part| {
            if let Expr::Reg(register) = *part
                && !self.assigns.contains(&(block, register))
            {
                self.readers.entry(register).or_default().push(block);
            }
        });
    }

    /// Walks back from the reads, so the work is the size of the live range.
    fn live_on_entry(&self, register: RegId) -> FxHashSet<BlockId> {
        let (mut live, mut rest) = (FxHashSet::default(), self.readers.get(&register).cloned().unwrap_or_default());
        while let Some(block) = rest.pop() {
            if live.insert(block) {
                let earlier = self.predecessors[block.index()].iter();
                rest.extend(earlier.filter(|&&from| !self.assigns.contains(&(from, register))));
            }
        }
        live
    }
}
