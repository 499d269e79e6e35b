//! Finds the loops of a control-flow graph, and copies blocks until each has one way in.

use super::{Binary, Block, BlockId, Body, Exit, Expr, Loop, LoopClauses, LoopId, Node, Op, SiteId, Statement};
use crate::source::Loc;
use rustc_hash::FxHashMap;

/// A loop that the source writes with `for`, `while` or `do`.
#[derive(Clone, Debug)]
pub struct KeywordLoop {
    pub loc: Loc,
    pub clauses: LoopClauses,
}

/// Why a body has no structure. Its blocks are then of no use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unstructured {
    pub loc: Loc,
    /// What is not modelled, as the text of an `unsupported` site.
    pub what: &'static str,
}

/// Copying may add this many statements and blocks, and a few times the body's own size.
const COPY_ALLOWANCE: usize = 20_000;

/// Fills `order` and `loops` from `blocks`, and turns branches on constants into jumps.
///
/// `keywords` are by head block. `termination` makes the site of a loop that has an exit and no
/// variant, given its head and place; copies of a loop share it. A loop made of `goto` is placed at
/// its head's first statement. The clauses of a keyword loop that never comes round become checks.
pub fn structure(
    body: &mut Body,
    keywords: &FxHashMap<BlockId, KeywordLoop>,
    mut termination: impl FnMut(BlockId, Loc) -> SiteId,
) -> Result<(), Unstructured> {
    body.blocks.iter_mut().for_each(fold_constant_branch);
    body.loops.clear();
    let count = body.blocks.len();
    let mut nest = Nest {
        allowance: COPY_ALLOWANCE + 4 * body.blocks.iter().map(weight).sum::<usize>(),
        origin: (0..count as u32).map(BlockId).collect(),
        marks: vec![Mark::default(); count],
        pending: Vec::new(),
        body,
        keywords,
    };
    nest.body.order = nest.order_region(BlockId(0), None)?;
    let mut sites = FxHashMap::default();
    while let Some((id, members)) = nest.pending.pop() {
        let head = nest.body.loops[id.index()].head;
        let has_exit = nest.has_exit(id, &members);
        nest.body.loops[id.index()].order = nest.order_region(head, Some(id))?;
        let (origin, found) = (nest.origin[head.index()], &mut nest.body.loops[id.index()]);
        if has_exit && found.clauses.variant.is_none() {
            found.termination = Some(*sites.entry(origin).or_insert_with(|| termination(origin, found.loc)));
        }
    }
    nest.check_clauses_of_straight_loops()?;
    super::liveness::fill_carried(body);
    Ok(())
}

fn fold_constant_branch(block: &mut Block) {
    if let Exit::Branch { condition: Expr::Int(value), then, otherwise } = block.exit {
        block.exit = Exit::Goto(if value != 0 { then } else { otherwise });
    }
}

fn weight(block: &Block) -> usize {
    block.statements.len() + 1
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The innermost loop found so far that holds the block.
    within: Option<LoopId>,
    /// Tarjan's numbers, from 1; 0 outside a search.
    number: u32,
    low: u32,
    /// Its index in the latest search, once it is complete.
    component: Option<u32>,
}

struct Nest<'a> {
    body: &'a mut Body,
    keywords: &'a FxHashMap<BlockId, KeywordLoop>,
    /// The block that each is a copy of, or itself.
    origin: Vec<BlockId>,
    marks: Vec<Mark>,
    /// Loops whose insides are yet to be ordered, with their blocks.
    pending: Vec<(LoopId, Vec<BlockId>)>,
    allowance: usize,
}

impl Nest<'_> {
    /// Orders the whole body, or the inside of one loop, and queues the loops directly within it.
    fn order_region(&mut self, start: BlockId, region: Option<LoopId>) -> Result<Vec<Node>, Unstructured> {
        loop {
            let components = self.components(start, region);
            let mut entries = vec![Vec::new(); components.len()];
            for (index, component) in components.iter().enumerate() {
                for &from in component {
                    for to in self.edges(from, start, region) {
                        let target = self.marks[to.index()].component.map_or(index, |target| target as usize);
                        if target != index {
                            entries[target].push((from, to));
                        }
                    }
                }
            }
            let mut peeled = false;
            // Later components come first, so that copies inherit edges that are already redirected.
            for edges in &entries {
                if edges.iter().any(|&(_, to)| to != edges[0].1) {
                    self.peel(edges)?;
                    peeled = true;
                }
            }
            for block in components.iter().flatten() {
                self.marks[block.index()] = Mark { within: region, ..Mark::default() };
            }
            if !peeled {
                let heads = entries.iter().map(|edges| edges.first().map_or(start, |&(_, to)| to));
                let nodes = components.into_iter().zip(heads).rev();
                return Ok(nodes.map(|(members, head)| self.node(members, head, start, region)).collect());
            }
        }
    }

    /// The successors within the region, apart from a loop's own head.
    fn edges(&self, from: BlockId, start: BlockId, region: Option<LoopId>) -> impl Iterator<Item = BlockId> {
        let inside = move |to: &BlockId| self.marks[to.index()].within == region && (region.is_none() || *to != start);
        self.body.blocks[from.index()].exit.successors().filter(inside)
    }

    /// The strongly connected components, each after its successors.
    fn components(&mut self, start: BlockId, region: Option<LoopId>) -> Vec<Vec<BlockId>> {
        let (mut components, mut open, mut path, mut count) = (Vec::new(), Vec::new(), vec![start], 0);
        while let Some(&block) = path.last() {
            if self.marks[block.index()].number == 0 {
                count += 1;
                self.marks[block.index()] = Mark { within: region, number: count, low: count, component: None };
                open.push(block);
            }
            // The last successor is searched first, which puts `then` before `otherwise`.
            if let Some(next) = self.edges(block, start, region).filter(|to| self.marks[to.index()].number == 0).last()
            {
                path.push(next);
                continue;
            }
            path.pop();
            let Mark { number, .. } = self.marks[block.index()];
            let successors = self.edges(block, start, region).map(|to| self.marks[to.index()]);
            let low = successors.filter(|mark| mark.component.is_none()).fold(number, |low, mark| low.min(mark.low));
            self.marks[block.index()].low = low;
            if low == number {
                let members = open.split_off(open.iter().rposition(|&other| other == block).unwrap_or(0));
                for member in &members {
                    self.marks[member.index()].component = Some(components.len() as u32);
                }
                components.push(members);
            }
        }
        components
    }

    fn keyword(&self, block: BlockId) -> Option<&KeywordLoop> {
        self.keywords.get(&self.origin[block.index()])
    }

    fn loc(&self, head: BlockId) -> Loc {
        let block = &self.body.blocks[head.index()];
        let first = block.statements.first().map_or(block.loc, |statement| statement.loc);
        self.keyword(head).map_or(first, |keyword| keyword.loc)
    }

    /// Leaves one of the `entries` into a cycle, and leads the others through copies up to it.
    fn peel(&mut self, entries: &[(BlockId, BlockId)]) -> Result<(), Unstructured> {
        let rank = |&block: &BlockId| (self.keyword(block).is_none(), self.loc(block), block);
        let Some(head) = entries.iter().map(|&(_, to)| to).min_by_key(rank) else { return Ok(()) };
        let Mark { within, component, .. } = self.marks[head.index()];
        let first_copy = self.body.blocks.len();
        let mut copies = FxHashMap::default();
        let mut wanted: Vec<BlockId> = entries.iter().map(|&(_, to)| to).collect();
        while let Some(block) = wanted.pop() {
            if block == head || self.marks[block.index()].component != component || copies.contains_key(&block) {
                continue;
            }
            let copy = self.body.blocks[block.index()].clone();
            let too_large = Unstructured { loc: self.loc(head), what: "a loop with this many ways into it" };
            self.allowance = self.allowance.checked_sub(weight(&copy)).ok_or(too_large)?;
            copies.insert(block, BlockId(self.body.blocks.len() as u32));
            wanted.extend(copy.exit.successors());
            self.body.blocks.push(copy);
            self.origin.push(self.origin[block.index()]);
            self.marks.push(Mark { within, ..Mark::default() });
        }
        let sources = entries.iter().map(|(from, _)| from.index());
        for source in sources.chain(first_copy..self.body.blocks.len()) {
            let redirect = |target: &mut BlockId| *target = copies.get(target).copied().unwrap_or(*target);
            match &mut self.body.blocks[source].exit {
                Exit::Goto(next) => redirect(next),
                Exit::Branch { then, otherwise, .. } => [then, otherwise].into_iter().for_each(redirect),
                Exit::Return(_) | Exit::Stop => {}
            }
        }
        Ok(())
    }

    fn node(&mut self, members: Vec<BlockId>, head: BlockId, start: BlockId, region: Option<LoopId>) -> Node {
        if members.len() == 1 && !self.edges(head, start, region).any(|to| to == head) {
            return Node::Block(head);
        }
        let id = LoopId(self.body.loops.len() as u32);
        members.iter().for_each(|member| self.marks[member.index()].within = Some(id));
        let mut clauses = self.keyword(head).map(|keyword| keyword.clauses.clone()).unwrap_or_default();
        let copy_of = |original| members.iter().copied().find(|member| self.origin[member.index()] == original);
        clauses.body = clauses.body.map(|original| copy_of(original).unwrap_or(head));
        let loc = self.loc(head);
        self.body.loops.push(Loop { head, order: Vec::new(), carried: Vec::new(), loc, termination: None, clauses });
        self.pending.push((id, members));
        Node::Loop(id)
    }

    fn has_exit(&self, id: LoopId, members: &[BlockId]) -> bool {
        let within = |block: &BlockId| self.marks[block.index()].within;
        let targets = members.iter().flat_map(|member| self.body.blocks[member.index()].exit.successors());
        targets.filter(|to| within(to) != Some(id)).any(|to| !self.fails_at_once(to))
    }

    fn fails_at_once(&self, block: BlockId) -> bool {
        let block = &self.body.blocks[block.index()];
        let fails = |statement: &Statement| matches!(&statement.op, Op::Check(_, Expr::Int(value)) if *value == 0);
        matches!(block.exit, Exit::Stop) && block.statements.iter().any(fails)
    }

    /// A keyword loop that never comes round still owes its clauses on entry.
    fn check_clauses_of_straight_loops(&mut self) -> Result<(), Unstructured> {
        for index in 0..self.body.blocks.len() {
            let (block, keywords) = (BlockId(index as u32), self.keywords);
            let Some(KeywordLoop { loc, clauses }) = keywords.get(&self.origin[index]) else { continue };
            let around = self.marks[index].within.map(|id| self.body.loops[id.index()].head);
            if around == Some(block) {
                continue;
            }
            let spans_iterations = clauses.variant.is_some() || !clauses.relations.is_empty();
            if spans_iterations && around.is_some_and(|head| self.keyword(head).is_none()) {
                return Err(Unstructured { loc: *loc, what: "`decrease` or `relate` on a loop that `goto` enters" });
            }
            let check =
                |site, condition| Statement { op: Op::Check(site, condition), loc: *loc, frame: None, volatile: false };
            if let (Some(variant), Some(start)) = (&clauses.variant, clauses.body)
                && let [component] = &variant.components[..]
                && self.origin[index] == block
            {
                let bounded = Expr::binary(Binary::LessEqual, Expr::int(0), component.clone());
                self.body.blocks[start.index()].statements.insert(0, check(variant.site, bounded));
            }
            let keeps = clauses.keeps.iter().map(|keep| check(keep.site, keep.condition.clone()));
            self.body.blocks[index].statements.splice(0..0, keeps);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block lists its successors; none means a return.
    fn structured(graph: &[Vec<u32>]) -> Result<Body, Unstructured> {
        let exit = |successors: &[u32]| match *successors {
            [next] => Exit::Goto(BlockId(next)),
            [a, b] => Exit::Branch { condition: Expr::Null, then: BlockId(a), otherwise: BlockId(b) },
            _ => Exit::Return(None),
        };
        let blocks = graph.iter().zip(0..).map(|(successors, line)| Block {
            statements: Vec::new(),
            exit: exit(successors),
            loc: Loc { line, ..Loc::default() },
        });
        let mut body = Body { blocks: blocks.collect(), ..Body::default() };
        structure(&mut body, &FxHashMap::default(), |head, _| SiteId(head.0)).map(|()| body)
    }

    #[test]
    fn only_a_loop_with_an_exit_owes_termination() {
        let body = structured(&[vec![1], vec![2, 3], vec![1], vec![3], vec![]]).unwrap();
        assert_eq!(body.order, [Node::Block(BlockId(0)), Node::Loop(LoopId(0)), Node::Loop(LoopId(1))]);
        assert_eq!(body.loops[0].termination, Some(SiteId(1)));
        assert_eq!(body.loops[1].termination, None);
    }

    #[test]
    fn every_small_graph_keeps_its_paths_and_enters_loops_at_their_heads() {
        for code in 0..5u32.pow(8) / 7 {
            let digit = |place: u32| code * 7 / 5u32.pow(place) % 5;
            let mut graph: Vec<_> = (0..4).map(|block| vec![digit(2 * block), digit(2 * block + 1)]).collect();
            graph.push(Vec::new());
            let body = structured(&graph).unwrap();
            let order = body.blocks_of(&body.order);
            let position = |block| order.iter().position(|&other| other == block).unwrap();
            for &from in &order {
                let block = &body.blocks[from.index()];
                let lines: Vec<_> = block.exit.successors().map(|to| body.blocks[to.index()].loc.line).collect();
                assert_eq!(lines, graph[block.loc.line as usize]);
                for to in block.exit.successors() {
                    let holds = |found: &Loop, block| body.blocks_of(&found.order).contains(&block);
                    let comes_round = body.loops.iter().any(|found| found.head == to && holds(found, from));
                    assert_eq!(position(to) <= position(from), comes_round, "{graph:?}");
                    assert!(body.loops.iter().all(|found| found.head == to || !holds(found, to) || holds(found, from)));
                }
            }
        }
    }
}
