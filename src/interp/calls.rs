//! Entering and leaving functions, and what their contracts ask at those moments.

use super::arithmetic::fits;
use super::loops::{Outline, lowers, show_measure};
use super::machine::{Activation, Arguments, Machine, Register};
use super::object::{Byte, Storage};
use super::scalars::Shape;
use super::value::{Base, Pointer, Value};
use super::{Flow, Outcome};
use crate::ir::{
    Call, Callee, Expr, FunctionId, LocalId, Op, Parameter, PointerType, Provenance, RegId, SiteMode, SiteRef,
    SnapshotId, Statement, TypeKind,
};
use crate::witness::Inputs;
use std::rc::Rc;

/// Bounds the memory of a deep recursion, counted in registers.
const STACK_LIMIT: usize = 1 << 22;
/// What an activation takes apart from its registers, in the same unit.
const ACTIVATION_SIZE: usize = 8;
/// Calls from specifications recurse on our own stack.
const SPECIFICATION_DEPTH_LIMIT: u32 = 100;

impl<'a> Machine<'a> {
    /// Enters the function that the run is of.
    pub fn start(&mut self, inputs: &Inputs) -> Flow {
        self.memory.create_inputs()?;
        let arguments: Arguments = inputs.arguments.iter().map(|scalar| self.memory.input_value(scalar)).collect();
        self.bind(&arguments);
        for (&parameter, register) in self.frame.function.parameters.iter().zip((0..).map(RegId)) {
            self.prepare_input(parameter, register)?;
        }
        if self.null_parameter().is_some() {
            return Err(Box::new(Outcome::Rejected));
        }
        self.frame.function.contract.pre.iter().try_for_each(|claim| self.assume(&claim.condition))?;
        self.enter()?;
        self.start_body()
    }

    fn prepare_input(&mut self, parameter: Parameter, register: RegId) -> Flow {
        let value = self.register(register).value;
        if let (Shape::Int(ty, _), Value::Int(value)) = (self.register_shape(register), value)
            && !fits(ty, value)
        {
            return Err(Box::new(Outcome::Rejected));
        }
        let (Parameter::Out | Parameter::StructResult, Some(ty)) = (parameter, self.pointer_type(register)) else {
            return Ok(());
        };
        let size = self.program.ty(ty.target).size;
        match value {
            Value::Pointer(pointer) if parameter == Parameter::Out || pointer != Pointer::NULL => {
                let end = if ty.array { pointer.upper } else { pointer.offset.saturating_add_unsigned(size) };
                self.memory.fill_within(pointer, pointer.offset, end, Byte::UNINITIALISED)?;
            }
            _ if parameter == Parameter::StructResult => {
                let pointer = self.memory.create_uninitialised(size, Storage::Input, false)?;
                self.assign(register, Value::Pointer(pointer));
            }
            _ => {}
        }
        Ok(())
    }

    fn pointer_type(&self, register: RegId) -> Option<PointerType> {
        let ty = self.program.ty(self.frame.function.register(register).ty);
        if let TypeKind::Pointer(pointer) = ty.kind { Some(pointer) } else { None }
    }

    /// A parameter that is null and may not be.
    fn null_parameter(&self) -> Option<RegId> {
        (0..self.frame.function.parameters.len() as u32).map(RegId).find(|&register| {
            matches!(self.register(register).value, Value::Pointer(Pointer { base: Base::Null, .. }))
                && self.pointer_type(register).is_some_and(|ty| ty.non_null)
        })
    }

    /// Gives the current activation its registers.
    fn bind(&mut self, arguments: &[Value]) {
        let function = self.frame.function;
        let argument = |index| Register { value: arguments.get(index).copied().into(), set: true };
        self.registers.extend((0..function.parameters.len()).map(argument));
        let unset = Register { value: Value::Unknown, set: false };
        self.registers.resize(self.frame.base + function.registers.len(), unset);
        self.budget.charge(function.registers.len() as u64 / 8);
    }

    fn push(&mut self, id: FunctionId, arguments: &[Value]) {
        let function = self.program.function(id);
        let outline = self.outlines.entry(id).or_insert_with(|| Rc::new(Outline::of(function))).clone();
        let callee = Activation::new(id, function, outline, self.registers.len());
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        self.bind(arguments);
    }

    /// Goes back to the activation that has `depth` callers.
    fn pop_to(&mut self, depth: usize) {
        self.registers.truncate(self.activation(depth + 1).base);
        self.callers.truncate(depth + 1);
        if let Some(caller) = self.callers.pop() {
            self.frame = caller;
        }
    }

    /// Takes what the callee's contract needs of the state on entry.
    fn enter(&mut self) -> Flow {
        let contract = &self.frame.function.contract;
        if self.frame.outline.needs_entry_state {
            self.take_snapshot(SnapshotId::ENTRY);
        }
        contract.assumed.iter().try_for_each(|claim| self.assume(&claim.condition))?;
        if let Some(variant) = &contract.variant {
            self.frame.measure = variant.components.iter().map(|component| self.eval(component)).collect();
        }
        Ok(())
    }

    /// Leaves the machine at the callee's first statement, or after the call if there is no body.
    pub fn call(&mut self, call: &'a Call, statement: &'a Statement) -> Flow {
        let callee = self.callee(call)?;
        let arguments: Arguments = call.arguments.iter().map(|argument| self.eval(&argument.value)).collect();
        let is_described = |&id: &FunctionId| {
            let function = self.program.function(id);
            function.body.is_some() || function.contract.written || function.provenance == Provenance::Library
        };
        let Some(id) = callee.filter(is_described) else {
            self.call_unknown(call, &arguments)?;
            self.complete_call(call, Value::Unknown);
            return Ok(());
        };
        if self.registers.len() + ACTIVATION_SIZE * self.callers.len() > STACK_LIMIT {
            return Err(Box::new(Outcome::OutOfSteps));
        }
        let (depth, point) = (self.callers.len(), self.frame.point());
        self.frame.call = Some(call);
        let watch = self.watch_call(call, id, &arguments)?;
        self.guard_call(statement);
        self.push(id, &arguments);
        self.frame.watch = watch;
        self.check_precondition(depth, call)?;
        self.enter()?;
        self.check_recursion_variant(depth)?;
        if self.frame.function.body.is_some() {
            return self.start_body();
        }
        let result = self.follow_contract(point)?;
        self.resume_caller(result);
        Ok(())
    }

    /// `None` for a function from outside.
    fn callee(&mut self, call: &'a Call) -> Flow<Option<FunctionId>> {
        match &call.callee {
            Callee::Direct(id) => Ok(Some(*id)),
            Callee::Indirect { pointer, candidates } => match self.address(pointer)?.base {
                Base::Function(id) if candidates.contains(&id) => Ok(Some(id)),
                Base::UnknownFunction | Base::Hardware => Ok(None),
                _ => Err(self.unknown("the effect of a call")),
            },
        }
    }

    fn check_precondition(&mut self, caller: usize, call: &Call) -> Flow {
        if self.callers[caller].mode(call.site) == SiteMode::Ignored {
            return Ok(());
        }
        if let Some(register) = self.null_parameter() {
            let detail = format!("`{}` is null", self.frame.function.register(register).name);
            return self.fail(caller, call.site, Some(detail));
        }
        for claim in &self.frame.function.contract.pre {
            if !self.decide(&claim.condition, "the precondition")? {
                return self.fail(caller, call.site, None).map_err(|mut outcome| {
                    if let Outcome::Failed { path, .. } = &mut *outcome {
                        path.push(SiteRef { function: self.frame.id, site: claim.site });
                    }
                    outcome
                });
            }
        }
        Ok(())
    }

    fn check_recursion_variant(&mut self, depth: usize) -> Flow {
        let Activation { id, function, .. } = self.callers[depth];
        let Some(variant) = &function.contract.variant else { return Ok(()) };
        let is_ignored = self.callers[depth].mode(variant.site) == SiteMode::Ignored;
        if is_ignored || self.frame.measure.is_empty() || !self.can_reach(self.frame.id, id) {
            return Ok(());
        }
        let (before, after) = (&self.callers[depth].measure, &self.frame.measure);
        if lowers(before, after).ok_or_else(|| self.unknown("the variant"))? {
            return Ok(());
        }
        let name = &self.frame.function.name;
        let detail =
            format!("it goes from {} to {} at the call of `{name}`", show_measure(before), show_measure(after));
        self.fail(depth, variant.site, Some(detail))
    }

    fn can_reach(&mut self, from: FunctionId, to: FunctionId) -> bool {
        let program = self.program;
        *self.reaches.entry((from, to)).or_insert_with(|| {
            let (mut seen, mut rest) = (vec![false; program.functions.len()], vec![from]);
            while let Some(id) = rest.pop().filter(|_| !seen[to.index()]) {
                let is_new = !std::mem::replace(&mut seen[id.index()], true);
                let Some(body) = program.function(id).body.as_ref().filter(|_| is_new) else { continue };
                for statement in body.blocks_of(&body.order).iter().flat_map(|id| &body.blocks[id.index()].statements) {
                    if let Op::Call(call) = &statement.op {
                        rest.extend(call.callee.functions());
                    }
                }
            }
            seen[to.index()]
        })
    }

    /// Ends the current activation's objects and checks its postcondition.
    pub fn finish(&mut self, result: Option<Value>) -> Flow {
        (0..self.frame.locals.len() as u32).for_each(|local| self.end(LocalId(local)));
        let function = self.frame.function;
        let Some(Some(entry)) = self.frame.snapshots.first() else { return Ok(()) };
        let parameters = &entry.registers[..function.parameters.len()];
        self.registers[self.frame.base..][..parameters.len()].copy_from_slice(parameters);
        self.frame.result = result;
        let detail = |_: &Self| result?.as_int().map(|value| format!("with result = {value}"));
        function.contract.post.iter().try_for_each(|claim| self.check(claim.site, &claim.condition, detail))
    }

    pub fn resume_caller(&mut self, result: Value) {
        let depth = self.callers.len() - 1;
        self.pop_to(depth);
        self.guards.pop_if(|guard| guard.depth == depth);
        if let Some(call) = self.frame.call.take() {
            self.complete_call(call, result);
        }
    }

    fn complete_call(&mut self, call: &Call, result: Value) {
        if let Some(register) = call.result {
            self.assign(register, result);
        }
        self.frame.statement += 1;
    }

    /// Unknown where the call is undefined or fails. It leaves no trace in memory.
    pub fn call_in_specification(
        &mut self,
        id: FunctionId,
        arguments: &'a [Expr],
        ask: fn(&mut Self) -> Flow<Option<Value>>,
    ) -> Value {
        if self.specification_depth == SPECIFICATION_DEPTH_LIMIT || self.budget.spend(1).is_err() {
            return Value::Unknown;
        }
        let arguments: Arguments = arguments.iter().map(|argument| self.eval(argument)).collect();
        let (depth, state, guards) = (self.callers.len(), self.memory.state.clone(), std::mem::take(&mut self.guards));
        // A slot that is free now may be in use in the snapshot that this is evaluated at.
        let free_slots = std::mem::take(&mut self.memory.free_slots);
        self.specification_depth += 1;
        self.push(id, &arguments);
        let value = ask(self).unwrap_or(None);
        self.pop_to(depth);
        self.specification_depth -= 1;
        (self.memory.state, self.memory.free_slots, self.guards) = (state, free_slots, guards);
        value.into()
    }

    pub fn is_defined(&mut self) -> Flow<Option<Value>> {
        let function = self.frame.function;
        let mut defined = true;
        for claim in &function.contract.pre {
            defined = defined && self.decide(&claim.condition, "the precondition")?;
        }
        if let (true, Some(term), Some(ty)) = (defined, function.abbreviated(), function.result) {
            self.enter()?;
            let result = self.eval(term);
            self.frame.result = Some(result);
            defined = self.decide(&function.contract.post[0].condition, "a ghost function")?;
            if let (TypeKind::Int(ty), Value::Int(value)) = (&self.program.ty(ty).kind, result) {
                defined &= fits(*ty, value);
            }
        }
        Ok(Some(Value::truth(defined)))
    }

    pub fn value_of_call(&mut self) -> Flow<Option<Value>> {
        self.frame.function.contract.pre.iter().try_for_each(|claim| self.assume(&claim.condition))?;
        self.enter()?;
        if let Some(value) = self.promised_result() {
            return Ok(Some(value));
        }
        self.start_body()?;
        self.execute()
    }
}
