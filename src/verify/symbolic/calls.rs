//! Calls: which function is meant, and whether its body, its summary or its contract stands for it.

use super::step::{Ended, Flow};
use super::{Executor, Kind, Owner, Pointer, RecursiveCall, Scalar, Shape, State, Value, Zone};
use crate::ir::{Call, Callee, FunctionId, Provenance, RegId, SiteRef, SnapshotId};
use crate::logic::Term;
use crate::verify::blind;

/// Models and system headers' inline functions are gone into this deep.
const MAX_NESTING: usize = 40;

/// The statements of a callee that is gone into while limits are on trial.
const MAX_TRIED_SIZE: usize = 120;

/// A model is trusted with its own checks, but not with those of a function that it is handed.
fn calls_back(function: &crate::ir::Function) -> bool {
    function.calls().any(|call| matches!(call.callee, Callee::Indirect { .. }))
}

impl Executor<'_> {
    pub(super) fn call(&mut self, state: &mut State, call: &Call) -> Flow {
        let arguments: Vec<Value> = call.arguments.iter().map(|argument| self.value(state, &argument.value)).collect();
        if !matches!(call.callee, Callee::Direct(id) if self.program.function(id).provenance == Provenance::Library) {
            arguments.iter().for_each(|&argument| self.note_leaked_addresses(argument));
        }
        let age = self.prover.terms.now();
        let (before, comes_back) = (state.memory, self.may_come_back(call));
        if comes_back {
            self.sight_variables(state, false);
        }
        let result = match &call.callee {
            Callee::Direct(callee) => self.invoke(state, call, Some(*callee), &arguments)?,
            Callee::Indirect { pointer, candidates } => {
                let pointer = self.pointer(state, pointer);
                self.dispatch(state, call, pointer, candidates, &arguments)?
            }
        };
        if self.stack.len() == 2 {
            self.call_ages.push((call.site, age..self.prover.terms.now()));
        }
        if comes_back && self.stack.len() == 2 {
            self.rely_on_statics(state, Some(before));
        }
        if let Some(register) = call.result {
            let value = self.as_register(self.activation_function(), register, result);
            state.assign(register, value);
        }
        Ok(())
    }

    /// Whether the call can run one of the user's functions.
    fn may_come_back(&self, call: &Call) -> bool {
        let Callee::Direct(callee) = call.callee else { return true };
        let callee = self.program.function(callee);
        let leads_to_code = |argument: &crate::ir::Argument| match self.program.ty(argument.ty).kind {
            crate::ir::TypeKind::Pointer(ty) => {
                self.program.ty(ty.target).kind == crate::ir::TypeKind::Function
                    || callee.provenance != Provenance::Library && self.program.may_hold_pointers(ty.target)
            }
            _ => false,
        };
        let runs_handlers = ["exit", "quick_exit", "raise"].contains(&callee.name.as_str());
        runs_handlers
            || callee.provenance != Provenance::Library && callee.body.is_some()
            || call.arguments.iter().any(leads_to_code)
    }

    fn activation_function(&self) -> FunctionId {
        self.stack[self.stack.len() - 1].function
    }

    /// The value, if it is of the register's kind; a call with no prototype can get that wrong.
    fn as_register(&mut self, function: FunctionId, register: RegId, value: Option<Value>) -> Value {
        let ty = self.program.function(function).register(register).ty;
        match (value, Shape::of(self.program, ty, None).scalar) {
            (Some(Value::Pointer(pointer)), Scalar::Pointer) => Value::Pointer(pointer),
            (Some(Value::Number(Term::ZERO)), Scalar::Pointer) => Value::Pointer(Pointer::NULL),
            (Some(Value::Number(number)), Scalar::Int(_) | Scalar::Float(_)) => Value::Number(number),
            _ => self.any_value(ty, Zone::ANYWHERE, false),
        }
    }

    fn dispatch(
        &mut self,
        state: &mut State,
        call: &Call,
        pointer: Pointer,
        candidates: &[FunctionId],
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let mut ways: Vec<(Term, Option<FunctionId>)> = Vec::new();
        for (guard, target) in self.targets_at(state.path, pointer) {
            match self.objects.get(target.object).kind {
                Kind::Null => {}
                Kind::Function(callee) => ways.push((guard, Some(callee))),
                _ => {
                    let passed = match self.meaning(target.object) {
                        Some(super::Meaning::Parameter(parameter)) => self.context.passed_to(self.function, parameter),
                        _ => None,
                    }
                    .filter(|passed| passed.iter().all(|function| candidates.contains(function)));
                    for &candidate in
                        candidates.iter().filter(|candidate| passed.is_none_or(|passed| passed.contains(candidate)))
                    {
                        let named = self.function_pointer(candidate);
                        let same = self.prover.terms.equal(target.object, named.object);
                        ways.push((self.prover.terms.and(guard, same), Some(candidate)));
                    }
                    if passed.is_none() && self.is_allocator_hook(target, candidates) {
                        let known = self.prover.terms.any(ways.iter().map(|way| way.0));
                        let known = self.prover.terms.implies(guard, known);
                        self.require(state, call.site, known, None, None)?;
                    } else if passed.is_none() {
                        ways.push((guard, None));
                    }
                }
            }
        }
        let (mut rest, mut outcomes, last) = (Some(state.clone()), Vec::new(), ways.len().saturating_sub(1));
        for (index, (guard, callee)) in ways.into_iter().enumerate() {
            let Some(undecided) = rest.take() else { break };
            let taken;
            [taken, rest] = self
                .fork(&undecided, if index == last && (callee.is_none() || last == 0) { Term::TRUE } else { guard });
            if let Some(mut taken) = taken
                && let Ok(result) = self.invoke(&mut taken, call, callee, arguments)
            {
                taken.result =
                    call.result.map(|register| self.as_register(self.activation_function(), register, result));
                outcomes.push(taken);
            }
        }
        *state = self.join_all(outcomes).ok_or(Ended)?;
        Ok(state.result.take())
    }

    /// A function from outside is assumed neither to allocate nor to free, so it cannot stand in for one that does.
    fn is_allocator_hook(&self, target: Pointer, candidates: &[FunctionId]) -> bool {
        matches!(self.meaning(target.object), Some(super::Meaning::Content(..)))
            && self.on_entry(target.object)
            && self.context.infers_precondition(self.function)
            && self.context.tried.is_none()
            && candidates.iter().any(|&candidate| crate::verify::callbacks::is_allocator(self.program, candidate, 2))
    }

    fn invoke(
        &mut self,
        state: &mut State,
        call: &Call,
        callee: Option<FunctionId>,
        given: &[Value],
    ) -> Flow<Option<Value>> {
        let Some(id) = callee else {
            self.calls_from_outside = true;
            self.assumptions.insert(
                "a function pointer that comes from outside leads to a function with no body or contract".into(),
            );
            return Ok(self.unknown_call(state, call, given));
        };
        let function = self.program.function(id);
        let arguments: Vec<Value> = (0..function.parameters.len())
            .map(|at| self.as_register(id, RegId(at as u32), given.get(at).copied()))
            .collect();
        if self.stack.len() == 2 {
            self.called.entry(call.site).or_default().push(id);
        }
        let failed_before = self.failed_checks;
        let mut entry = State::entering(state.path, state.memory, &arguments);
        for claim in &function.contract.pre {
            let formula = self.within(id, Owner::Nobody, &entry, |this| this.truth(&entry, &claim.condition));
            self.require(&mut entry, call.site, formula, Some(SiteRef { function: id, site: claim.site }), None)?;
        }
        if self.context.in_cycle(id) || id == self.function {
            self.recursive_call(&mut entry, call, id, &arguments)?;
        }
        let exit = if self.goes_into(id, call) {
            self.run_callee(entry, call, id)?
        } else if let Some(summary) = self.context.summary(id) {
            self.meet_requirements(&mut entry, call.site, id, &summary)?;
            // Whether a cycle's own calls return is known only once it is done.
            if self.context.in_cycle(id) || summary.may_not_return() {
                self.may_stop |= !self.context.in_cycle(id);
                self.check_unfinished_writes(&entry, id, &arguments);
            }
            let mut exit = self.apply_outcome(&entry, id, &summary.outcome, self.failed_checks == failed_before)?;
            self.note_query(id, &entry, &arguments, &mut exit);
            self.assume_post(&entry, &mut exit, id, self.failed_checks == failed_before)?;
            exit
        } else if self.context.tried.is_some() && function.body.is_some() {
            self.apply_outcome(&entry, id, &blind::outcome(self.context, id, false), true)?
        } else if function.contract.written && function.contract.writes.is_some() {
            // A postcondition that cannot hold says that the call does not return.
            self.may_stop |= function.provenance != Provenance::Library && !function.contract.post.is_empty();
            let mut exit = self.contract_call(&entry, id, &arguments);
            self.assume_post(&entry, &mut exit, id, self.failed_checks == failed_before)?;
            exit
        } else {
            if function.body.is_some() {
                // Only a call through a pointer of another type gets here.
                self.require(&mut entry, call.site, Term::FALSE, None, Some("the callee has not been analysed"))?;
            }
            entry.result = self.unknown_call(&mut entry, call, given);
            entry
        };
        (state.path, state.memory) = (exit.path, exit.memory);
        Ok(exit.result)
    }

    /// A summary speaks of the runs that return. Only the body shows whether the others keep to the frames in force.
    /// For a recursive call, the callee's own frame stands in for it, or else all that it can reach.
    fn check_unfinished_writes(&mut self, entry: &State, id: FunctionId, arguments: &[Value]) {
        let function = self.program.function(id);
        if self.frame_check.is_none() || function.body.is_none() {
            return;
        }
        let before = (self.point, self.failed_checks);
        if (self.context.in_cycle(id) || self.is_active(id)) && function.contract.writes.is_some() {
            self.contract_call(entry, id, arguments);
        } else if self.is_active(id) {
            _ = self.apply_outcome(entry, id, &blind::outcome(self.context, id, false), true);
        } else {
            self.within(id, Owner::Nobody, entry, |this| this.run_body(entry.clone()));
        }
        (self.point, self.failed_checks) = before;
    }

    fn is_active(&self, id: FunctionId) -> bool {
        self.stack.iter().any(|active| active.function == id)
    }

    fn goes_into(&mut self, id: FunctionId, call: &Call) -> bool {
        let function = self.program.function(id);
        let Some(body) = &function.body else { return false };
        if self.mode.depth.is_some() || self.mode.entered.contains(&id) {
            return true;
        }
        if self.stack.len() > MAX_NESTING || self.context.in_cycle(id) || self.is_active(id) {
            return false;
        }
        let top_site = match self.activation().owner {
            Owner::Itself => Some(call.site),
            Owner::Call(site) => Some(site.site),
            Owner::Nobody => None,
        };
        match function.provenance {
            Provenance::Library => body.loops.is_empty() || function.contract.writes.is_none(),
            Provenance::System => true,
            Provenance::User => {
                (self.mode.inline_all
                    && body.blocks.iter().map(|block| block.statements.len()).sum::<usize>() <= MAX_TRIED_SIZE
                    || top_site.is_some_and(|site| self.mode.inlined.contains(&site)))
                    && self.stack.len() - 2 < self.mode.inline_depth
            }
        }
    }

    fn run_callee(&mut self, mut entry: State, call: &Call, id: FunctionId) -> Flow<State> {
        let function = self.program.function(id);
        let nested = self.stack[1..].iter().filter(|active| active.function == id).count();
        if self.mode.depth.is_some_and(|depth| nested > depth as usize) {
            self.trace.cutoffs.push(entry.path);
            return Err(Ended);
        }
        let owner = match self.blame(call.site) {
            _ if id == self.function && self.stack[1..].iter().all(|active| active.owner != Owner::Nobody) => {
                Owner::Itself
            }
            Some(site) if function.provenance != Provenance::Library || calls_back(function) => Owner::Call(site),
            _ => Owner::Nobody,
        };
        let point = self.point;
        let exit = self.within(id, owner, &entry.clone(), |this| {
            for claim in &function.contract.assumed {
                let formula = this.truth(&entry, &claim.condition);
                this.assume(&mut entry, formula)?;
            }
            this.run_body(entry).ok_or(Ended)
        });
        self.point = point;
        exit
    }

    /// A call whose precondition failed outright gives unknown values, not contradictory ones.
    fn assume_post(&mut self, entry: &State, exit: &mut State, id: FunctionId, trusted: bool) -> Flow {
        let posts = &self.program.function(id).contract.post;
        let mut after = entry.clone();
        (after.path, after.memory) = (exit.path, exit.memory);
        self.within(id, Owner::Nobody, entry, |this| {
            this.activation().result = exit.result;
            posts.iter().filter(|_| trusted).try_for_each(|claim| {
                let formula = this.describe(|this| this.truth(&after, &claim.condition));
                this.assume(&mut after, formula)
            })
        })?;
        exit.path = after.path;
        Ok(())
    }

    fn recursive_call(&mut self, entry: &mut State, call: &Call, id: FunctionId, arguments: &[Value]) -> Flow {
        let caller = self.current();
        if let (Some(site), 2) = (call.termination, self.stack.len()) {
            self.trace.recursive_calls.push(RecursiveCall {
                site,
                callee: id,
                path: entry.path,
                arguments: arguments.to_vec(),
            });
        }
        if let Some(site) = call.termination.and_then(|site| self.blame(site)).filter(|_| self.mode.depth.is_some()) {
            self.note_repeated_call(entry, site, id, arguments);
        }
        let Some(variant) = &caller.contract.variant else { return Ok(()) };
        let mut start = self.activation().snapshots[&SnapshotId::ENTRY].clone();
        start.path = entry.path;
        let before: Vec<Term> = variant.components.iter().map(|component| self.number(&start, component)).collect();
        let components = self.program.function(id).contract.variant.iter().flat_map(|variant| &variant.components);
        let after: Vec<Term> = self.within(id, Owner::Nobody, entry, |this| {
            components.map(|component| this.number(entry, component)).collect()
        });
        let lowered = self.lowered(&before, &after);
        self.require(entry, variant.site, lowered, None, Some("at a recursive call")).map(drop)
    }
}
