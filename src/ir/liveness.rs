//! Which registers each loop carries from one iteration to the next.

use super::{BlockId, Body, Expr, Op, RegId, SnapshotId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Where one register is mentioned.
#[derive(Default)]
struct Mentions {
    /// The blocks that read it before they assign it.
    exposed: Vec<BlockId>,
    assigned: Vec<BlockId>,
}

/// Walks back from each register's reads, so the work is the size of the live ranges.
pub(super) fn fill_carried(body: &mut Body) {
    if body.loops.is_empty() {
        return;
    }
    let order = body.blocks_of(&body.order);
    let count = body.blocks.len();
    let (mut position, mut predecessors) = (vec![0; count], vec![Vec::new(); count]);
    for (index, &block) in order.iter().enumerate() {
        position[block.index()] = index;
        body.blocks[block.index()].exit.successors().for_each(|next| predecessors[next.index()].push(block));
    }
    // A loop's blocks are one stretch of the order.
    let mut headed = vec![None; count];
    let mut in_loop = vec![false; order.len()];
    for (index, found) in body.loops.iter().enumerate() {
        let start = position[found.head.index()];
        let stretch = start..start + body.blocks_of(&found.order).len();
        in_loop[stretch.clone()].fill(true);
        headed[found.head.index()] = Some((index, stretch));
    }

    let (mut live, mut killed) = (vec![None; count], vec![None; count]);
    for (register, Mentions { mut exposed, assigned }) in mentions(body, &order) {
        let places: Vec<usize> = assigned.iter().map(|block| position[block.index()]).collect();
        if !places.iter().any(|&place| in_loop[place]) {
            continue;
        }
        assigned.iter().for_each(|block| killed[block.index()] = Some(register));
        while let Some(block) = exposed.pop() {
            if live[block.index()].replace(register) == Some(register) {
                continue;
            }
            if let Some((index, stretch)) = &headed[block.index()]
                && places.get(places.partition_point(|&place| place < stretch.start)).is_some_and(|&p| p < stretch.end)
            {
                body.loops[*index].carried.push(register);
            }
            exposed.extend(predecessors[block.index()].iter().filter(|from| killed[from.index()] != Some(register)));
        }
    }
}

fn mentions(body: &Body, order: &[BlockId]) -> BTreeMap<RegId, Mentions> {
    let saved = read_from_snapshots(body, order);
    let saved_by = |snapshot| saved.get(&snapshot).into_iter().flatten().copied();
    let mut on_arrival: FxHashMap<BlockId, Vec<&Expr>> = FxHashMap::default();
    for found in &body.loops {
        for block in [Some(found.head), found.clauses.body].into_iter().flatten() {
            on_arrival.entry(block).or_default().extend(found.clauses.expressions());
        }
        on_arrival.entry(found.head).or_default().extend(found.clauses.previous.into_iter().flat_map(saved_by));
    }

    let mut all: BTreeMap<RegId, Mentions> = BTreeMap::new();
    for &id in order {
        let read = |all: &mut BTreeMap<RegId, Mentions>, expr: &Expr| {
            expr.walk(&mut |part| {
                if let Expr::Reg(register) | Expr::IsSet(register) = *part {
                    let Mentions { exposed, assigned } = all.entry(register).or_default();
                    if assigned.last() != Some(&id) && exposed.last() != Some(&id) {
                        exposed.push(id);
                    }
                }
            });
        };
        let block = &body.blocks[id.index()];
        on_arrival.get(&id).into_iter().flatten().for_each(|expr| read(&mut all, expr));
        for statement in &block.statements {
            statement.op.expressions().for_each(|expr| read(&mut all, expr));
            if let Op::Snapshot(snapshot) = statement.op {
                saved_by(snapshot).for_each(|expr| read(&mut all, expr));
            }
            statement.op.assigned().iter().for_each(|&register| all.entry(register).or_default().assigned.push(id));
        }
        block.exit.expression().into_iter().for_each(|expr| read(&mut all, expr));
    }
    all
}

/// Taking a snapshot reads whatever is later evaluated at it.
fn read_from_snapshots<'a>(body: &'a Body, order: &[BlockId]) -> FxHashMap<SnapshotId, Vec<&'a Expr>> {
    let code = order.iter().map(|id| &body.blocks[id.index()]).flat_map(|block| {
        block.statements.iter().flat_map(|statement| statement.op.expressions()).chain(block.exit.expression())
    });
    let mut saved: FxHashMap<SnapshotId, Vec<&Expr>> = FxHashMap::default();
    for expr in code.chain(body.loops.iter().flat_map(|found| found.clauses.expressions())) {
        expr.walk(&mut |part| {
            if let Expr::At(snapshot, operand) = part {
                saved.entry(*snapshot).or_default().push(operand);
            }
        });
    }
    saved
}
