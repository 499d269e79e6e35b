//! Removes what lowering leaves behind: empty and unreachable blocks, and sites that nothing checks.

use rustc_hash::FxHashMap;

use crate::ir::structure::KeywordLoop;
use crate::ir::{Block, BlockId, Exit, Function, Op, SiteId};

fn targets(exit: &mut Exit) -> impl Iterator<Item = &mut BlockId> {
    let pair = match exit {
        Exit::Goto(next) => [Some(next), None],
        Exit::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
        Exit::Return(_) | Exit::Stop => [None, None],
    };
    pair.into_iter().flatten()
}

/// How many edges from reachable blocks lead to each block. The entry counts one more.
fn arrivals(blocks: &[Block]) -> Vec<u32> {
    let (mut counts, mut rest) = (vec![0; blocks.len()], vec![BlockId(0)]);
    while let Some(block) = rest.pop() {
        counts[block.index()] += 1;
        if counts[block.index()] == 1 {
            rest.extend(blocks[block.index()].exit.successors());
        }
    }
    counts
}

pub fn simplify(mut blocks: Vec<Block>, keywords: &mut FxHashMap<BlockId, KeywordLoop>) -> Vec<Block> {
    // A `do ... while (0)` with no clauses is not a loop at all.
    let counts = arrivals(&blocks);
    keywords.retain(|head, it| counts[head.index()] > u32::from(it.clauses.expressions().next().is_none()));
    let mut pinned = vec![false; blocks.len()];
    pinned[0] = true;
    for (head, keyword) in keywords.iter() {
        [Some(*head), keyword.clauses.body].into_iter().flatten().for_each(|block| pinned[block.index()] = true);
    }
    skip_empty_blocks(&mut blocks, &pinned);

    let mut counts = arrivals(&blocks);
    for index in 0..blocks.len() {
        while let Exit::Goto(next) = blocks[index].exit
            && counts[index] > 0
            && counts[next.index()] == 1
            && !pinned[next.index()]
            && next.index() != index
        {
            counts[next.index()] = 0;
            let Block { statements, exit, loc } = &mut blocks[next.index()];
            let (mut statements, exit, loc) = (std::mem::take(statements), std::mem::replace(exit, Exit::Stop), *loc);
            blocks[index].statements.append(&mut statements);
            (blocks[index].exit, blocks[index].loc) = (exit, loc);
        }
    }

    let mut next = 0;
    let numbers: Vec<_> =
        counts.iter().map(|&count| (count > 0).then_some(BlockId(next)).inspect(|_| next += 1)).collect();
    *keywords = std::mem::take(keywords)
        .into_iter()
        .filter_map(|(head, mut keyword)| {
            keyword.clauses.body = keyword.clauses.body.and_then(|body| numbers[body.index()]);
            Some((numbers[head.index()]?, keyword))
        })
        .collect();
    let mut kept: Vec<_> =
        blocks.into_iter().zip(&numbers).filter_map(|(block, number)| number.map(|_| block)).collect();
    for target in kept.iter_mut().flat_map(|block| targets(&mut block.exit)) {
        *target = numbers[target.index()].unwrap_or(*target);
    }
    kept
}

fn skip_empty_blocks(blocks: &mut [Block], pinned: &[bool]) {
    let mut ends: Vec<Option<BlockId>> = vec![None; blocks.len()];
    let mut chain = Vec::new();
    for start in 0..blocks.len() {
        let mut block = BlockId(start as u32);
        // Each block first stands for itself, which also ends a cycle of empty ones.
        while ends[block.index()].is_none() {
            ends[block.index()] = Some(block);
            chain.push(block);
            match &blocks[block.index()] {
                Block { statements, exit: Exit::Goto(next), .. } if statements.is_empty() && !pinned[block.index()] => {
                    block = *next;
                }
                _ => break,
            }
        }
        let end = ends[block.index()];
        chain.drain(..).for_each(|skipped| ends[skipped.index()] = end);
    }
    for block in blocks {
        targets(&mut block.exit).for_each(|target| *target = ends[target.index()].unwrap_or(*target));
        if let Exit::Branch { then, otherwise, .. } = block.exit
            && then == otherwise
        {
            block.exit = Exit::Goto(then);
        }
    }
}

fn for_each_site(function: &mut Function, mut visit: impl FnMut(&mut SiteId)) {
    let contract = &mut function.contract;
    contract.pre.iter_mut().chain(&mut contract.assumed).chain(&mut contract.post).for_each(|it| visit(&mut it.site));
    contract.variant.iter_mut().for_each(|variant| visit(&mut variant.site));
    let Some(body) = &mut function.body else { return };
    for statement in body.blocks.iter_mut().flat_map(|block| &mut block.statements) {
        statement.frame.iter_mut().for_each(|frame| visit(&mut frame.site));
        match &mut statement.op {
            Op::Check(site, _) | Op::Unsupported { site: Some(site), .. } => visit(site),
            Op::Call(call) => [&mut call.site].into_iter().chain(&mut call.termination).for_each(&mut visit),
            _ => {}
        }
    }
    for found in &mut body.loops {
        found.termination.iter_mut().for_each(&mut visit);
        found.clauses.keeps.iter_mut().chain(&mut found.clauses.relations).for_each(|claim| visit(&mut claim.site));
        found.clauses.variant.iter_mut().for_each(|variant| visit(&mut variant.site));
    }
}

pub fn drop_unused_sites(function: &mut Function) {
    let mut used = vec![false; function.sites.len()];
    for_each_site(function, |site| used[site.index()] = true);
    let numbers: Vec<u32> =
        used.iter().scan(0, |next, &used| Some(std::mem::replace(next, *next + u32::from(used)))).collect();
    for_each_site(function, |site| *site = SiteId(numbers[site.index()]));
    let mut used = used.into_iter();
    function.sites.retain(|_| used.next() == Some(true));
}
