//! `switch`, as a tree of branches.

use lang_c::ast::{Label, SwitchStatement};
use lang_c::span::{Node, Span};

use super::context::{Lowerer, Outcome};
use super::fold;
use super::jump::{Depth, Destination};
use crate::frontend::syntax;
use crate::ir::{BlockId, Exit, Expr, Int, IntType};

/// The labels of one `switch`.
pub struct Cases {
    range: IntType,
    depth: Depth,
    arms: Vec<Arm>,
    default: Option<BlockId>,
}

struct Arm {
    low: Int,
    high: Int,
    block: BlockId,
}

/// Up to this many arms are tested one after another.
const LONGEST_CHAIN: usize = 8;

impl<'a> Lowerer<'a> {
    pub fn switch(&mut self, switch: &'a Node<SwitchStatement>) -> Outcome<()> {
        let value = self.integer_value(&switch.node.expression)?;
        self.at(switch.node.expression.span);
        let value = self.share(self.promote(value));
        let range = value.ty.integer().unwrap_or(self.int()).range();
        let (dispatch, end) = (self.code.new_block(), self.destination());
        self.code.leave(Exit::Goto(dispatch));

        self.code.jumps.switches.push(Cases { range, depth: end.depth, arms: Vec::new(), default: None });
        self.code.jumps.breaks.push(end);
        self.statement(&switch.node.statement)?;
        self.code.flow_into(end.block);
        self.code.jumps.breaks.pop();
        let Some(Cases { mut arms, default, .. }) = self.code.jumps.switches.pop() else { return Ok(()) };

        arms.sort_by_key(|arm| arm.low);
        if let Some(pair) = arms.windows(2).find(|pair| pair[1].low <= pair[0].high) {
            return self
                .invalid(switch.node.expression.span, format!("this `switch` has two cases for {}", pair[1].low));
        }
        arms.dedup_by(|next, arm| {
            let continues = arm.block == next.block && arm.high + 1 == next.low;
            arm.high = if continues { next.high } else { arm.high };
            continues
        });
        self.code.current = dispatch;
        self.at(switch.node.expression.span);
        let mut ways = Vec::new();
        self.dispatch(&value.expr, &arms, default.unwrap_or(end.block), &mut ways);
        self.mark_condition(switch.node.expression.span, &ways);
        self.code.current = end.block;
        Ok(())
    }

    /// Adds to `ways` the block in which each outcome is first known.
    fn dispatch(&mut self, value: &Expr, arms: &[Arm], default: BlockId, ways: &mut Vec<BlockId>) {
        if arms.len() > LONGEST_CHAIN {
            let (lower, upper) = arms.split_at(arms.len() / 2);
            let (below, above) = self.fork(fold::less(value.clone(), Expr::Int(upper[0].low)));
            for (block, half) in [(below, lower), (above, upper)] {
                self.code.current = block;
                self.dispatch(value, half, default, ways);
            }
            return;
        }
        for &Arm { low, high, block } in arms {
            let (matched, rest) = self.fork(match low == high {
                true => fold::equal(value.clone(), Expr::Int(low)),
                false => fold::between(Expr::Int(low), value.clone(), Expr::Int(high)),
            });
            self.join(matched, block);
            ways.push(matched);
            self.code.current = rest;
        }
        ways.push(self.code.current);
        self.join(self.code.current, default);
    }

    /// The block through which the innermost `switch` enters the current scope at `here`.
    pub fn case_entry(&mut self, here: Destination, span: Span) -> Outcome<BlockId> {
        let Some(depth) = self.code.jumps.switches.last().map(|cases| cases.depth) else {
            return self.invalid(span, "this label is outside any `switch`");
        };
        if depth == here.depth {
            return Ok(here.block);
        }
        let entry = self.code.new_block();
        self.code.current = entry;
        self.cross(depth, here.depth, span)?;
        self.code.flow_into(here.block);
        Ok(entry)
    }

    pub fn define_case(&mut self, label: &'a Label, block: BlockId) -> Outcome<()> {
        let mut constant = |expr: &'a syntax::Expr| self.integer_constant(expr);
        let limits = match label {
            Label::Case(value) => Some(constant(value).map(|value| (value, value))?),
            Label::CaseRange(range) => Some((constant(&range.node.low)?, constant(&range.node.high)?)),
            _ => None,
        };
        let Some(cases) = self.code.jumps.switches.last_mut() else { return Ok(()) };
        match limits.map(|(low, high)| (cases.range.wrap(low), cases.range.wrap(high))) {
            Some((low, high)) if low <= high => cases.arms.push(Arm { low, high, block }),
            Some(_) => {}
            None => cases.default = Some(block),
        }
        Ok(())
    }
}
