//! What statements read and assign, and which blocks a loop holds.

use super::{BlockId, Body, Callee, Exit, Expr, Function, LoopClauses, Node, Op, RegId};
use smallvec::{SmallVec, smallvec};

impl Op {
    /// The expressions that it evaluates, without those within them.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let all: SmallVec<[&Expr; 4]> = match self {
            Op::Unset(_) | Op::Choose(_) | Op::End(_) | Op::Snapshot(_) => smallvec![],
            Op::Assign(_, a) | Op::Check(_, a) | Op::Assume(a) | Op::Free(a) => smallvec![a],
            Op::Begin { size, .. } | Op::Allocate { size, .. } => smallvec![size],
            Op::Store(access, value) => smallvec![&access.pointer, value],
            Op::VolatileLoad(_, access) => smallvec![&access.pointer],
            Op::Copy { to, from, size } => smallvec![to, from, size],
            Op::Fill { span, byte } => smallvec![&span.pointer, &span.size, byte],
            Op::Call(call) => {
                let pointer = match &call.callee {
                    Callee::Direct(_) => None,
                    Callee::Indirect { pointer, .. } => Some(pointer),
                };
                pointer.into_iter().chain(call.arguments.iter().map(|argument| &argument.value)).collect()
            }
            Op::OpenFrame(_, spans) => spans.iter().flat_map(|span| [&span.pointer, &span.size]).collect(),
            Op::Unsupported { pointers, .. } => pointers.iter().collect(),
        };
        all.into_iter()
    }

    /// The registers that it assigns or unsets.
    pub fn assigned(&self) -> &[RegId] {
        match self {
            Op::Assign(register, _)
            | Op::Unset(register)
            | Op::Choose(register)
            | Op::VolatileLoad(register, _)
            | Op::Allocate { result: register, .. } => std::slice::from_ref(register),
            Op::Call(call) => call.result.as_slice(),
            Op::Unsupported { results, .. } => results,
            Op::Check(..)
            | Op::Assume(_)
            | Op::Store(..)
            | Op::Copy { .. }
            | Op::Fill { .. }
            | Op::Begin { .. }
            | Op::End(_)
            | Op::Free(_)
            | Op::Snapshot(_)
            | Op::OpenFrame(..) => &[],
        }
    }
}

impl Exit {
    pub fn expression(&self) -> Option<&Expr> {
        match self {
            Exit::Branch { condition, .. } => Some(condition),
            Exit::Return(value) => value.as_ref(),
            Exit::Goto(_) | Exit::Stop => None,
        }
    }
}

impl LoopClauses {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let claims = self.keeps.iter().chain(&self.relations).map(|claim| &claim.condition);
        claims.chain(self.variant.iter().flat_map(|variant| &variant.components))
    }
}

impl Function {
    /// The expressions of its contract and body, without those within them.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let contract = &self.contract;
        let claims = contract.pre.iter().chain(&contract.assumed).chain(&contract.post).map(|claim| &claim.condition);
        let spans = contract.writes.iter().flatten().flat_map(|span| [&span.pointer, &span.size]);
        let blocks = self.body.iter().flat_map(|body| &body.blocks);
        let code =
            blocks.flat_map(|it| it.statements.iter().flat_map(|it| it.op.expressions()).chain(it.exit.expression()));
        let loops = self.body.iter().flat_map(|body| &body.loops).flat_map(|found| found.clauses.expressions());
        claims.chain(spans).chain(contract.variant.iter().flat_map(|it| &it.components)).chain(code).chain(loops)
    }
}

impl Body {
    /// The blocks of `nodes` in order, those of inner loops included.
    pub fn blocks_of(&self, nodes: &[Node]) -> Vec<BlockId> {
        let mut blocks = Vec::new();
        let mut rest: Vec<&Node> = nodes.iter().rev().collect();
        while let Some(node) = rest.pop() {
            match *node {
                Node::Block(block) => blocks.push(block),
                Node::Loop(inner) => rest.extend(self.loops[inner.index()].order.iter().rev()),
            }
        }
        blocks
    }
}
