//! The lifetimes of variables, and the jumps that leave and enter their scopes.

use lang_c::span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::link::SymbolId;
use super::switch::Cases;
use super::types::Ty;
use crate::checks::Check;
use crate::frontend::syntax;
use crate::ir::{BlockId, Exit, Expr, LocalId, Op, RegId, Unary};

/// Something that entering or leaving a scope has to act on.
#[derive(Clone)]
pub enum Resident {
    Local {
        local: LocalId,
        size: Expr,
    },
    /// A register whose declaration a jump can skip.
    Register(RegId),
    /// From the `cleanup` attribute: the function, and the address that it is passed.
    Cleanup(SymbolId, Value, Span),
    /// A loop whose clauses need its entry to have run.
    AnnotatedLoop,
}

/// The latest resident in scope. Its index exceeds those of all the others in scope.
pub type Depth = Option<usize>;

#[derive(Clone, Copy)]
pub struct Destination {
    pub block: BlockId,
    pub depth: Depth,
}

#[derive(Default)]
pub struct Jumps {
    residents: Vec<(Resident, Depth)>,
    pub depth: Depth,
    /// Whether any variable so far has a `cleanup`, which a `return` must then run.
    pub has_cleanups: bool,
    pub breaks: Vec<Destination>,
    pub continues: Vec<Destination>,
    pub switches: Vec<Cases>,
    labels: FxHashMap<String, Destination>,
    /// The block that leads from a scope to a destination, where an earlier jump has made it.
    ways: FxHashMap<(Depth, BlockId), BlockId>,
    /// Each `goto` waits in an open block for its label.
    gotos: Vec<(String, Destination, Span)>,
    /// By the offset of its name, the object that began with a variable's block.
    pub reserved: FxHashMap<usize, LocalId>,
    /// The sizes of those objects, which only their declarations give.
    pub reserved_sizes: FxHashMap<LocalId, Expr>,
}

impl Jumps {
    pub fn admit(&mut self, resident: Resident) {
        self.has_cleanups |= matches!(resident, Resident::Cleanup(..));
        self.residents.push((resident, self.depth));
        self.depth = Some(self.residents.len() - 1);
    }

    /// The scopes that a jump passes through on its way out and then in. The way out stops early
    /// at a scope from which the rest is known.
    fn route(&self, mut from: Depth, to: Destination) -> (Vec<Depth>, Vec<Depth>) {
        let (mut outward, mut inward, mut target) = (Vec::new(), Vec::new(), to.depth);
        while let Some(index) = from.max(target).filter(|_| from != target) {
            if self.ways.contains_key(&(from, to.block)) {
                return (outward, Vec::new());
            }
            if from == Some(index) {
                from = self.residents[index].1;
                outward.push(from);
            } else {
                inward.push(std::mem::replace(&mut target, self.residents[index].1));
            }
        }
        inward.reverse();
        (outward, inward)
    }

    /// The residents that a jump leaves, innermost first, and those that it enters, outermost first.
    fn crossed(&self, mut from: Depth, mut to: Depth) -> (Vec<Resident>, Vec<Resident>) {
        let (mut left, mut entered) = (Vec::new(), Vec::new());
        while let Some(index) = from.max(to).filter(|_| from != to) {
            let (side, crossed) = if from == Some(index) { (&mut from, &mut left) } else { (&mut to, &mut entered) };
            crossed.push(self.residents[index].0.clone());
            *side = self.residents[index].1;
        }
        entered.reverse();
        (left, entered)
    }
}

impl<'a> Lowerer<'a> {
    /// A new block, in the current scope.
    pub fn destination(&mut self) -> Destination {
        Destination { block: self.code.new_block(), depth: self.code.jumps.depth }
    }

    /// Ends and begins what lies between two scopes.
    pub fn cross(&mut self, from: Depth, to: Depth, span: Span) -> Outcome<()> {
        let (left, entered) = self.code.jumps.crossed(from, to);
        for resident in left {
            match resident {
                Resident::Local { local, .. } => self.code.emit(Op::End(local)),
                Resident::Cleanup(function, address, span) => {
                    let called = self.direct(function, None, span.into())?;
                    self.call(called, vec![(address, span.into())], span.into())?;
                }
                Resident::Register(_) | Resident::AnnotatedLoop => {}
            }
        }
        for resident in entered {
            match resident {
                Resident::Local { local, size } if fold::is_constant(&size) => {
                    self.code.emit(Op::Begin { local, size })
                }
                Resident::Local { .. } => {
                    return self.invalid(span, "this jumps into the scope of a variable-length array");
                }
                Resident::Register(register) => self.code.emit(Op::Unset(register)),
                Resident::Cleanup(..) => {}
                Resident::AnnotatedLoop => return self.unmodelled(span, "a jump into a loop that has clauses"),
            }
        }
        Ok(())
    }

    /// An object lives as long as its block, so one that a jump can go back past begins with the block.
    pub fn reserve_objects(&mut self, block: Span) {
        for position in self.code.survey.after_label.get(&block.start).cloned().unwrap_or_default() {
            let (local, size) = (self.new_local("", &self.int().into()), Expr::int(0));
            self.code.emit(Op::Begin { local, size: size.clone() });
            self.code.jumps.admit(Resident::Local { local, size });
            self.code.jumps.reserved.insert(position, local);
        }
    }

    /// Gives the reserved objects their sizes, and drops those that no declaration took.
    fn settle_reserved_objects(&mut self) {
        let Jumps { reserved, reserved_sizes, .. } = &self.code.jumps;
        let unused: FxHashSet<_> = reserved.values().filter(|local| !reserved_sizes.contains_key(local)).collect();
        for block in self.code.blocks.iter_mut().filter(|_| !reserved.is_empty()) {
            block.statements.retain_mut(|statement| match &mut statement.op {
                Op::Begin { local, size } if reserved_sizes.contains_key(local) => {
                    size.clone_from(&reserved_sizes[local]);
                    true
                }
                Op::Begin { local, .. } | Op::End(local) => !unused.contains(local),
                _ => true,
            });
        }
    }

    /// Runs `work` in a block's scope, and ends what it declared at the block's last token.
    pub fn in_block<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = self.code.jumps.depth;
        self.reserve_objects(span);
        let result = self.scoped(work)?;
        let inner = std::mem::replace(&mut self.code.jumps.depth, outer);
        if inner != outer {
            self.code.loc = self.unit().end_loc(span);
            self.cross(inner, outer, span)?;
        }
        Ok(result)
    }

    /// Jumps to one place share the blocks that end and begin variables on the way, one block a variable.
    pub fn jump(&mut self, to: Destination, span: Span) -> Outcome<()> {
        self.at(span);
        let mut depth = self.code.jumps.depth;
        let (left, entered) = self.code.jumps.route(depth, to);
        for next in left.into_iter().chain(entered) {
            if self.code.jumps.ways.contains_key(&(depth, to.block)) {
                break;
            }
            let way = self.code.new_block();
            self.code.jumps.ways.insert((depth, to.block), way);
            self.code.flow_into(way);
            self.cross(std::mem::replace(&mut depth, next), next, span)?;
        }
        let rest = self.code.jumps.ways.get(&(depth, to.block)).copied();
        self.code.leave(Exit::Goto(rest.unwrap_or(to.block)));
        Ok(())
    }

    pub fn define_label(&mut self, name: &str, here: Destination, span: Span) -> Outcome<()> {
        match self.code.jumps.labels.insert(name.to_owned(), here) {
            Some(_) => self.invalid(span, format!("the label `{name}` is defined twice")),
            None => Ok(()),
        }
    }

    pub fn goto(&mut self, label: &str, span: Span) {
        self.at(span);
        let waiting = self.destination();
        self.code.leave(Exit::Goto(waiting.block));
        self.code.jumps.gotos.push((label.to_owned(), waiting, span));
    }

    pub fn resolve_gotos(&mut self) -> Outcome<()> {
        for (label, from, span) in std::mem::take(&mut self.code.jumps.gotos) {
            let Some(&to) = self.code.jumps.labels.get(&label) else {
                return self.invalid(span, format!("there is no label `{label}`"));
            };
            (self.code.current, self.code.jumps.depth) = (from.block, from.depth);
            self.jump(to, span)?;
        }
        self.settle_reserved_objects();
        Ok(())
    }

    /// A label's address is its number among those whose address is taken, from 1.
    pub fn label_address(&mut self, label: &str, source: Source) -> Outcome<Value> {
        let number = self.code.survey.label_values.iter().position(|known| known == label);
        let address = match number {
            Some(index) => fold::unary(Unary::FromAddress, Expr::int(index as u64 + 1)),
            None if !self.keeps_names() => Expr::Result,
            None => return self.invalid(source, format!("there is no label `{label}`")),
        };
        Ok(Value::new(address, self.address_type(Ty::void())))
    }

    pub fn computed_goto(&mut self, target: &'a syntax::Expr, source: Source) -> Outcome<()> {
        let target = self.value(target)?;
        let target = self.cast(target, &self.size_t().into(), source)?;
        let number = self.latch(target).expr;
        for (label, index) in self.code.survey.label_values.clone().into_iter().zip(1u64..) {
            let (chosen, other) = self.fork(fold::equal(number.clone(), Expr::int(index)));
            self.code.current = chosen;
            self.goto(&label, source.whole);
            self.code.current = other;
        }
        let site = self.site(Check::Bounds, source);
        self.fail(site);
        Ok(())
    }
}
