//! Blocks and statements.

use super::Remark;
use super::objects::FIRST_MADE;
use super::state::Slot;
use super::{Event, Executor, Frame, Goal, Owner, Probe, Scalar, Shape, State, Value, Zone};
use crate::checks::Check;
use crate::ir::Callee;
use crate::ir::{BlockId, Body, Exit, Expr, LocalId, Node, Op, RegId, SiteId, SiteMode, SiteRef, Statement, TypeKind};
use crate::logic::{Path, Term};
use crate::source::{Loc, Tokens};
use crate::witness::Point;

/// The run has no way on from here.
pub(super) struct Ended;

pub(super) type Flow<T = ()> = Result<T, Ended>;

fn always_fails(statement: &Statement) -> bool {
    matches!(statement.op, Op::Check(_, Expr::Int(value)) if value == 0)
}

impl<'a> Executor<'a> {
    pub(super) fn body(&self) -> &'a Body {
        self.current().body.as_ref().expect("only a function with a body is run")
    }

    /// The state on return from the present activation.
    pub(super) fn run_body(&mut self, entry: State) -> Option<State> {
        self.arrive(BlockId(0), entry);
        self.run_nodes(&self.body().order);
        let returns = std::mem::take(&mut self.activation().returns);
        self.join_all(returns)
    }

    pub(super) fn arrive(&mut self, block: BlockId, state: State) {
        self.activation().arrivals.entry(block).or_default().push(state);
    }

    pub(super) fn take_arrivals(&mut self, block: BlockId) -> Option<State> {
        let states = self.activation().arrivals.remove(&block)?;
        self.join_all(states)
    }

    pub(super) fn is_over_budget(&mut self) -> bool {
        self.abandoned |= self.prover.spent() + self.statements * 10 > self.mode.steps;
        self.abandoned
    }

    /// Whether the code is still being run. Only then has the prover no budget of its own.
    pub(super) fn is_running(&self) -> bool {
        self.prover.budget == 0
    }

    /// For use within a claim, where nested definitions and folds multiply the work. Any value will do then, because a
    /// run that is given up proves nothing.
    pub(super) fn gives_up(&mut self) -> bool {
        self.is_running() && self.is_over_budget()
    }

    /// Whether so much of the budget is gone that precision must give way.
    pub(super) fn is_strained(&mut self) -> bool {
        self.mode.depth.is_none() && self.prover.spent() > self.mode.steps / 3 && self.is_running()
    }

    pub(super) fn run_nodes(&mut self, nodes: &[Node]) {
        for &node in nodes {
            let first = match node {
                Node::Block(block) => block,
                Node::Loop(id) => self.body().loops[id.index()].head,
            };
            self.is_over_budget();
            match (self.take_arrivals(first).filter(|_| !self.abandoned), node) {
                (Some(state), Node::Block(block)) => _ = self.run_block(block, state),
                (Some(state), Node::Loop(id)) => {
                    let found = &self.body().loops[id.index()];
                    self.may_stop |= found.termination.is_none() && found.clauses.variant.is_none();
                    self.run_loop(id, state)
                }
                (None, _) => {}
            }
        }
    }

    fn run_block(&mut self, id: BlockId, mut state: State) -> Flow {
        let (block, function) = (&self.body().blocks[id.index()], self.activation().function);
        let has_code = !block.statements.is_empty() || matches!(block.exit, Exit::Return(_));
        if self.prover.facts.is_choice(state.path)
            && has_code
            && !block.statements.iter().any(always_fails)
            && !matches!(block.exit, Exit::Stop)
        {
            match self.activation().owner {
                Owner::Itself => self.trace.branches.push(state.path),
                Owner::Call(_) => self.trace.callee_branches.push(state.path),
                Owner::Nobody => {}
            }
        }
        self.statements += block.statements.len() as u64 + 1;
        let mut failed = None;
        for (index, statement) in (0..).zip(&block.statements) {
            self.point = Point { function, block: id, statement: index };
            let outer = self.enter_frames(statement);
            self.writing_volatile = statement.volatile;
            let before = state.path;
            let flow = self.step(&mut state, &statement.op, &mut failed);
            if self.context.explained.is_some() {
                self.remark_on(statement, before, &state);
            }
            if matches!(statement.op, Op::Store(..) | Op::Copy { .. } | Op::Fill { .. }) {
                self.sight_variables(&state, true);
            }
            self.writing_volatile = false;
            outer.into_iter().for_each(|outer| self.frame_check = outer);
            flow?;
            if self.is_over_budget() {
                return Err(Ended);
            }
        }
        self.point = Point { function, block: id, statement: block.statements.len() as u32 };
        match &block.exit {
            Exit::Goto(next) => self.arrive(*next, state),
            Exit::Branch { condition, then, otherwise } => {
                let condition = self.truth(&state, condition);
                let condition = self.named_if_long(&mut state, condition);
                self.trace.conditions.push(condition);
                for (state, next) in self.fork(&state, condition).into_iter().zip([then, otherwise]) {
                    let Some(state) = state else { continue };
                    if self.prover.facts.is_choice(state.path) {
                        self.remark(state.path, block.loc, Remark::Guard);
                        self.note_null_side(state.path, *next);
                    }
                    self.arrive(*next, state);
                }
            }
            Exit::Return(value) => self.leave(state, value.as_ref())?,
            Exit::Stop => self.may_stop = true,
        }
        Ok(())
    }

    /// A function that tests a parameter for null expects null, even if all that it then does is skip something.
    fn note_null_side(&mut self, path: Path, next: BlockId) {
        let Some((guard, _)) = self.prover.facts.last_choice(path) else { return };
        let (block, terms) = (&self.body().blocks[next.index()], &mut self.prover.terms);
        let &[object] = &terms.leaves(guard)[..] else { return };
        let gives_up = matches!(block.exit, Exit::Stop) || block.statements.iter().any(always_fails);
        if terms.is_zero(object) == guard
            && !gives_up
            && self.objects.find(object).is_some_and(|it| it.kind == super::Kind::Entry && it.depth == 0)
            && self.activation().owner == Owner::Itself
        {
            self.trace.branches.push(path);
        }
    }

    pub(super) fn remark(&mut self, path: Path, loc: Loc, remark: Remark) {
        if self.context.explained.is_some() && path > self.entry.path {
            self.remarks.entry(path).or_insert((loc, remark));
        }
    }

    fn remark_on(&mut self, statement: &Statement, before: Path, state: &State) {
        let remark = match &statement.op {
            Op::Assume(_) => Remark::Assumed,
            Op::Call(call) => match call.callee {
                Callee::Direct(callee) => Remark::Returned(callee),
                Callee::Indirect { .. } => Remark::Assumed,
            },
            _ => Remark::Checked,
        };
        for path in self.prover.facts.between(before, state.path).collect::<Vec<_>>() {
            self.remark(path, statement.loc, remark);
        }
        for &register in statement.op.assigned().iter().filter(|_| self.stack.len() == 2) {
            if let Some(Slot { value: Value::Number(value), .. }) = state.register(register) {
                self.assignments.push((value, register, statement.loc));
            }
        }
    }

    /// The states in which the condition holds and fails, unless one plainly cannot be.
    pub(super) fn fork(&mut self, state: &State, condition: Term) -> [Option<State>; 2] {
        let condition = self.prover.decided(state.path, condition);
        [condition, self.prover.terms.not(condition)].map(|guard| {
            let mut next = state.clone();
            match guard {
                Term::FALSE => return None,
                Term::TRUE => {}
                _ => next.path = self.prover.facts.branch(&mut self.prover.terms, state.path, guard),
            }
            Some(next)
        })
    }

    /// Puts the statement's frames in force, and gives what to put back after it.
    fn enter_frames(&mut self, statement: &Statement) -> Option<Option<(SiteId, Vec<Frame>)>> {
        let check = statement.frame.as_ref().filter(|_| self.stack.len() == 2)?;
        let frames = check.frames.iter().filter_map(|id| {
            Some(Frame {
                allows_volatile: check.allowing_volatile.contains(id),
                ..self.activation().frames.get(id)?.clone()
            })
        });
        let frames = frames.collect();
        Some(self.frame_check.replace((check.site, frames)))
    }

    fn leave(&mut self, mut state: State, value: Option<&Expr>) -> Flow {
        let function = self.current();
        let result = match (value, function.result) {
            (Some(value), _) => Some(self.value(&state, value)),
            (None, ty) => ty.map(|ty| self.any_value(ty, Zone::default(), false)),
        };
        result.into_iter().for_each(|result| self.note_leaked_addresses(result));
        self.sight_variables(&state, false);
        self.activation().result = result;
        for claim in &function.contract.post {
            let formula = self.truth(&state, &claim.condition);
            self.require(&mut state, claim.site, formula, None, None)?;
        }
        if self.stack.len() > 2 {
            (0..self.body().locals.len() as u32).for_each(|local| self.end_local(&mut state, LocalId(local)));
        }
        let leaving = state.leaving(result);
        self.activation().returns.push(leaving);
        Ok(())
    }

    /// The obligation under which a site of the present function is reported, if any.
    pub(super) fn blame(&mut self, site: SiteId) -> Option<SiteRef> {
        let (function, owner) = (self.activation().function, self.activation().owner);
        let own = SiteRef { function, site };
        let blamed = match owner {
            _ if self.mode.target.is_some() => return (self.mode.target == Some(function)).then_some(own),
            Owner::Itself => own,
            Owner::Call(call) if self.program.site(own).mode == SiteMode::Checked && !self.context.is_open(own) => call,
            Owner::Call(_) | Owner::Nobody => return None,
        };
        let site = self.program.site(blamed);
        (site.mode == SiteMode::Checked || site.allowed.is_some()).then_some(blamed)
    }

    /// Makes a goal of the formula, unless it is evident; says whether it was not.
    pub(super) fn oblige(
        &mut self,
        path: Path,
        site: SiteId,
        formula: Term,
        origin: Option<SiteRef>,
        note: Option<&'static str>,
    ) -> bool {
        if !self.context.explains(self.current().site(site).loc) && self.prover.evident(path, formula) {
            return false;
        }
        if let Some(blamed) = self.blame(site) {
            let own = SiteRef { function: self.activation().function, site };
            let origin = origin.or((blamed != own).then_some(own));
            self.trace.goals.push(Goal { site: blamed, path, formula, origin, note });
            self.trace.conditions.push(formula);
        }
        true
    }

    /// Makes a goal of the formula, and goes on as if it held. So it must be able to hold in every run that passes the
    /// check: what is not known has to be a symbol in it, not `false`. Says whether it evidently fails.
    pub(super) fn require(
        &mut self,
        state: &mut State,
        site: SiteId,
        formula: Term,
        origin: Option<SiteRef>,
        note: Option<&'static str>,
    ) -> Flow<bool> {
        let declared = self.current().site(site);
        if !self.oblige(state.path, site, formula, origin, note)
            || declared.mode == SiteMode::Ignored
            || declared.check.is_probe()
            || matches!(declared.check, Check::Frame | Check::Variant | Check::Termination | Check::Unsupported)
        {
            return Ok(false);
        }
        let blamed = self.blame(site);
        let unassumed = blamed.is_some_and(|it| it.function == self.function && self.mode.unassumed.contains(&it.site));
        let failure = self.prover.terms.not(formula);
        let fails = self.prover.evident(state.path, failure);
        match (fails, declared.check == Check::Assertion && !declared.written) {
            (true, true) => return Err(Ended),
            (false, aborts) if aborts || !unassumed => state.path = self.prover.assume(state.path, formula),
            _ => self.failed_checks += 1,
        }
        Ok(fails)
    }

    pub(super) fn frame_goal(&mut self, path: Path, site: SiteId, formula: Term) {
        let site = SiteRef { function: self.function, site };
        let wanted = self.program.site(site).mode == SiteMode::Checked || self.program.site(site).allowed.is_some();
        if wanted && self.mode.target.is_none() && !self.prover.evident(path, formula) {
            self.trace.goals.push(Goal { site, path, formula, origin: None, note: None });
        }
    }

    pub(super) fn assume(&mut self, state: &mut State, formula: Term) -> Flow {
        self.trace.conditions.push(formula);
        state.path = self.prover.assume(state.path, formula);
        if formula == Term::FALSE { Err(Ended) } else { Ok(()) }
    }

    /// `failed` is the operation that has just failed outright. No run gets to the checks of what is made of it.
    fn check(&mut self, state: &mut State, site: SiteId, condition: &Expr, failed: &mut Option<Tokens>) -> Flow {
        let declared = self.current().site(site);
        let is_moot = !declared.written && failed.is_some_and(|operand| declared.loc.tokens.include(operand));
        if is_moot || declared.mode == SiteMode::Ignored && declared.allowed.is_none() {
            return Ok(());
        }
        let formula = self.truth(state, condition);
        self.claims.extend(declared.written.then_some(formula));
        if self.require(state, site, formula, None, None)? && !declared.written && declared.mode == SiteMode::Checked {
            *failed = Some(declared.loc.tokens);
        }
        Ok(())
    }

    fn step(&mut self, state: &mut State, op: &Op, failed: &mut Option<Tokens>) -> Flow {
        *failed = failed.filter(|_| matches!(op, Op::Check(..)));
        match op {
            Op::Assign(register, value) => {
                let value = self.value_to_keep(state, value);
                if let (Value::Pointer(pointer), TypeKind::Pointer(ty)) =
                    (value, &self.program.ty(self.current().register(*register).ty).kind)
                {
                    self.type_block(pointer, ty.target);
                }
                state.assign(*register, value);
            }
            Op::Unset(register) => {
                let shape = self.shape_of(*register);
                let value = match shape.scalar {
                    Scalar::Pointer if self.context.settings.checks.contains(Check::Uninit) => {
                        Value::Pointer(super::Pointer::NULL)
                    }
                    _ => self.choose(state.path, shape, false),
                };
                state.put(*register, Slot { value, set: Term::FALSE });
            }
            Op::Choose(register) => {
                let value = self.choose(state.path, self.shape_of(*register), false);
                state.assign(*register, value);
            }
            Op::Check(site, condition) => self.check(state, *site, condition, failed)?,
            Op::Assume(condition) => {
                let formula = self.truth(state, condition);
                self.claims.push(formula);
                let Point { block, statement, .. } = self.point;
                if let [.., before] = &self.body().blocks[block.index()].statements[..statement as usize]
                    && let Op::Check(site, Expr::Int(_)) = before.op
                    && self.stack.len() == 2
                    && self.current().site(site).written
                    && before.loc == self.body().blocks[block.index()].statements[statement as usize].loc
                {
                    self.supposed.insert(site, (state.path, formula));
                }
                self.assume(state, formula)?;
            }
            Op::Store(access, value) => {
                let (place, value) = (self.probe(state, access), self.value_to_keep(state, value));
                self.sight_store(state, place, value);
                self.store(state, Term::TRUE, place, value, (Term::TRUE, true));
            }
            Op::VolatileLoad(register, access) => {
                let place = self.probe(state, access);
                let value = self.volatile_load(state, place);
                state.assign(*register, value);
            }
            Op::Copy { to, from, size } => {
                let (to, from, size) = (self.pointer(state, to), self.pointer(state, from), self.number(state, size));
                self.copy(state, Term::TRUE, to, from, size, state.memory);
            }
            Op::Fill { span, byte } => {
                let ((to, size), byte) = (self.span(state, span), self.number(state, byte));
                self.write(state, Term::TRUE, to, size, |to| Event::Fill { to, size, byte });
            }
            Op::Begin { local, size } => {
                let (size, declared) = (self.number(state, size), &self.body().locals[local.index()]);
                let mut element = declared.ty;
                while let TypeKind::Array { element: inner, .. } = self.program.ty(element).kind {
                    element = inner;
                }
                let object = self.make_object(size, Some(element), false, declared.read_only);
                self.objects.names.insert(object.object, declared.name.clone());
                self.objects.declared_types.insert(object.object, declared.ty);
                state.set_local(*local, Some(object));
            }
            Op::End(local) => self.end_local(state, *local),
            Op::Allocate { result, size } => {
                let size = self.number(state, size);
                state.assign(*result, Value::Pointer(self.make_object(size, None, true, false)));
            }
            Op::Free(pointer) => {
                let pointer = self.pointer(state, pointer);
                self.free(state, Term::TRUE, pointer);
            }
            Op::Call(call) => self.call(state, call)?,
            Op::Snapshot(id) => _ = self.activation().snapshots.insert(*id, state.clone()),
            Op::OpenFrame(id, spans) => {
                let spans = spans.iter().map(|span| self.span(state, span)).collect();
                let first_new = FIRST_MADE + self.objects.made;
                self.activation().frames.insert(*id, Frame { spans, first_new, allows_volatile: false });
            }
            Op::Unsupported { site, results, pointers, clobbers_memory } => {
                if let Some(site) = site {
                    self.require(state, *site, Term::FALSE, None, None)?;
                }
                let handed: Vec<_> = pointers.iter().map(|pointer| (self.pointer(state, pointer), None)).collect();
                if *clobbers_memory {
                    self.let_loose(state, &handed, site.is_some());
                }
                for &register in results {
                    let value = self.any_value(self.current().register(register).ty, Zone::ANYWHERE, site.is_some());
                    state.assign(register, value);
                }
            }
        }
        Ok(())
    }

    fn value_to_keep(&mut self, state: &mut State, expr: &Expr) -> Value {
        match self.value(state, expr) {
            Value::Number(number) => Value::Number(self.named_if_long(state, number)),
            pointer => pointer,
        }
    }

    /// A long sum or conjunction gets a name, or each further part would copy all of it.
    fn named_if_long(&mut self, state: &mut State, term: Term) -> Term {
        const MOST_PARTS: usize = 64;
        let terms = &mut self.prover.terms;
        if terms.breadth(term) <= MOST_PARTS {
            return term;
        }
        let is_formula = terms.is_formula(term);
        let number = if is_formula { terms.select(term, Term::ONE, Term::ZERO) } else { term };
        let name = terms.fresh(terms.range(number));
        let meaning = terms.equal(name, number);
        state.path = self.prover.assume(state.path, meaning);
        if is_formula { self.prover.terms.nonzero(name) } else { name }
    }

    pub(super) fn shape_of(&self, register: RegId) -> Shape {
        Shape::of(self.program, self.current().register(register).ty, None)
    }

    pub(super) fn store(
        &mut self,
        state: &mut State,
        when: Term,
        place: Probe,
        value: Value,
        (set, keeps_set): (Term, bool),
    ) {
        let Probe { at, shape, member, .. } = place;
        let value = match (value, shape.scalar) {
            (Value::Number(number), Scalar::Int(ty)) if shape.bits().is_some() => {
                Value::Number(self.prover.terms.wrap(ty, number))
            }
            (_, Scalar::Pointer) => Value::Pointer(value.pointer()),
            _ => value,
        };
        self.note_pointer_store(place, value);
        self.note_leaked_addresses(value);
        let size = self.prover.terms.int(shape.size());
        self.write(state, when, at, size, |to| Event::Store { to, shape, member, value, set, keeps_set });
    }

    fn end_local(&mut self, state: &mut State, local: LocalId) {
        if let Some(object) = state.local(local) {
            self.free(state, Term::TRUE, object);
            state.set_local(local, None);
        }
    }
}
