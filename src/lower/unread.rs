//! Drops the `unsigned-sub` check where the wrapped value is never read, as in `while (n--)`.

use rustc_hash::FxHashSet;

use super::fold;
use crate::checks::Check;
use crate::ir::{Binary, Block, BlockId, Body, Exit, Expr, Op, RegId, Site, Statement};

pub fn exempt_unread_differences(body: &mut Body, sites: &[Site]) {
    for id in 0..body.blocks.len() {
        let block = &body.blocks[id];
        let is_exempt = |index: usize| match &block.statements[index].op {
            Op::Check(site, Expr::Binary(Binary::LessEqual, b, a))
                if sites[site.index()].check == Check::UnsignedSub =>
            {
                is_unread(body, block, index, a, b)
            }
            _ => false,
        };
        let mut exempt = (0..block.statements.len()).map(is_exempt).collect::<Vec<_>>().into_iter();
        body.blocks[id].statements.retain(|_| exempt.next() == Some(false));
    }
}

/// Whether `a - b`, checked at `index`, goes straight into a register that nothing reads once it has wrapped.
fn is_unread(body: &Body, block: &Block, index: usize, a: &Expr, b: &Expr) -> bool {
    let mut rest = block.statements[index..].iter().skip_while(|statement| matches!(statement.op, Op::Check(..)));
    let Some(Statement { op: Op::Assign(register, Expr::Wrap(_, difference)), .. }) = rest.next() else { return false };
    if **difference != fold::sub(a.clone(), b.clone()) {
        return false;
    }
    if let Some(is_read) = first_use(rest.clone(), &block.exit, *register) {
        return !is_read;
    }
    // A decrement wraps only from zero, which may decide the branch that tests the old value.
    let from_zero = matches!(a, Expr::Reg(old) if old != register && rest.all(|it| !it.op.assigned().contains(old)));
    let mut pending: Vec<BlockId> = match &block.exit {
        Exit::Branch { condition, then, otherwise } if from_zero && *b == Expr::int(1) => {
            match fold::constant_truth(&fold::substitute(condition, a, &Expr::int(0))) {
                Some(taken) => vec![if taken { *then } else { *otherwise }],
                None => vec![*then, *otherwise],
            }
        }
        exit => exit.successors().collect(),
    };
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        let block = &body.blocks[id.index()];
        if seen.insert(id) {
            match first_use(block.statements.iter(), &block.exit, *register) {
                Some(true) => return false,
                Some(false) => {}
                None => pending.extend(block.exit.successors()),
            }
        }
    }
    true
}

/// Whether the register is read before it is assigned, if either happens here.
fn first_use<'a>(statements: impl Iterator<Item = &'a Statement>, exit: &Exit, register: RegId) -> Option<bool> {
    let reads = |expr: &Expr| fold::mentions(expr, |part| *part == Expr::Reg(register));
    for Statement { op, .. } in statements {
        if op.expressions().any(reads) {
            return Some(true);
        }
        if op.assigned().contains(&register) {
            return Some(false);
        }
    }
    exit.expression().is_some_and(reads).then_some(true)
}
