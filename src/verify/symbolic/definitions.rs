//! What a specification means by a call.

use super::{Executor, Meaning, Memory, Owner, Pointer, Scalar, Shape, State, Value, Zone};
use crate::checks::Check;
use crate::ir::{Callee, Claim, Expr, Function, FunctionId, Op, Program, RegId, SiteMode, TypeKind, Unary};
use crate::logic::{Interval, Node, Path, Recursion, Symbol, Term, Terms};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Definitions {
    /// The functions whose meaning is being worked out.
    unfolding: Vec<FunctionId>,
    /// Whether a claim is being read without the conditions of its being defined.
    pub(super) is_lenient: bool,
    /// For a recursive function, by the memory that it reads and the arrays that it is given.
    recursive: FxHashMap<(FunctionId, Memory, Vec<Term>), Recursive>,
}

#[derive(Clone)]
enum Recursive {
    Unfolded(Symbol),
    /// It only adds up: its parameters, and its value as a sum.
    Summed(Vec<Term>, Term),
}

impl Recursive {
    fn at(&self, terms: &mut Terms, arguments: &[Term]) -> Term {
        match self {
            Recursive::Unfolded(symbol) => terms.unfolding(*symbol, arguments),
            Recursive::Summed(parameters, sum) => {
                terms.substitute(*sum, &mut parameters.iter().copied().zip(arguments.iter().copied()).collect())
            }
        }
    }
}

impl Executor<'_> {
    pub(super) fn specified_value(&mut self, state: &State, id: FunctionId, arguments: &[Value]) -> Value {
        let function = self.program.function(id);
        if let Some(ty) = function.result.filter(|_| self.gives_up()) {
            return self.any_value(ty, Zone::ANYWHERE, false);
        }
        let entry = State::entering(state.path, state.memory, arguments);
        if self.requiring
            && let Some(answer) = self.answer_of(id, &entry, arguments)
        {
            self.name_queries(|_, callee, _| callee == id);
            return Value::Number(answer);
        }
        let reentered = self.definitions.unfolding.contains(&id);
        if let Some(term) = function.abbreviated().filter(|_| !reentered) {
            return self.unfold(id, &entry, |this| this.value(&entry, term));
        }
        let simple_body =
            function.contract.post.is_empty() && function.body.as_ref().is_some_and(|body| body.loops.is_empty());
        if let Some(value) = (simple_body && !reentered).then(|| self.value_of_body(id, &entry)).flatten() {
            return value;
        }
        let Some(ty) = function.result else { return Value::Number(Term::ZERO) };
        let shape = Shape::of(self.program, ty, None);
        if shape.scalar == Scalar::Pointer {
            return self.any_value(ty, Zone::ANYWHERE, false);
        }
        let memory = self.memory_read_by(id, state.memory, arguments);
        let cycle = self.context.graph.cycle_of(id);
        if !cycle.is_empty()
            && cycle.iter().all(|&member| self.is_well_founded(member))
            && let Some(result) = self.recursive_value(id, memory, arguments, shape.range())
        {
            return Value::Number(result);
        }
        let flat: Vec<Term> = arguments
            .iter()
            .flat_map(|value| match *value {
                Value::Number(term) => vec![term],
                Value::Pointer(pointer) => pointer.parts().to_vec(),
            })
            .collect();
        let result = self.apply(Meaning::Value(id, memory), shape.range(), self.log.entry(memory).age, &flat);
        // A contract that leads back to itself could be contradictory, as could one that is still being proved.
        let mut circular = reentered || self.context.in_cycle(id);
        for claim in function.contract.post.iter().filter(|_| !cycle.is_empty()) {
            claim
                .condition
                .walk(&mut |part| circular |= matches!(part, Expr::Call(callee, _) if cycle.contains(callee)));
        }
        if !circular && self.prover.terms.definition(result).is_none() {
            let definition = self.promise(id, memory, arguments, result);
            self.prover.terms.define(result, definition);
        }
        Value::Number(result)
    }

    /// Whether a specification may make the call.
    pub(super) fn is_defined(&mut self, state: &State, id: FunctionId, arguments: &[Value]) -> Term {
        let function = self.program.function(id);
        let mut entry = State::entering(state.path, state.memory, arguments);
        // A function that is being unfolded is on the stack once more for each test of its precondition.
        let nesting = self.definitions.unfolding.iter().filter(|&&other| other == id).count();
        if nesting > if function.abbreviated().is_some() { 0 } else { 2 } || self.gives_up() {
            return Term::FALSE;
        }
        self.unfold(id, &entry.clone(), |this| {
            let pre = this.precondition_of(id, &entry);
            let (Some(term), Some(ty)) = (function.abbreviated(), function.result) else { return pre };
            entry.path = this.prover.assume(entry.path, pre);
            let result = this.value(&entry, term);
            this.activation().result = Some(result);
            let mut parts = vec![pre];
            parts.extend(function.contract.post[0].condition.side_conditions().iter().map(|it| this.truth(&entry, it)));
            if let (TypeKind::Int(ty), Value::Number(result)) = (&this.program.ty(ty).kind, result) {
                parts.extend((*ty != crate::ir::IntType::UNBOUNDED).then(|| this.fits(*ty, result)));
            }
            this.prover.terms.all(parts)
        })
    }

    /// What is recorded of a function must be what its contract says.
    pub(super) fn is_lenient(&self) -> bool {
        let is_abbreviation = |&id: &FunctionId| self.program.function(id).abbreviated().is_some();
        self.definitions.is_lenient && self.definitions.unfolding.iter().all(is_abbreviation)
    }

    fn unfold<T>(&mut self, id: FunctionId, entry: &State, work: impl FnOnce(&mut Self) -> T) -> T {
        self.definitions.unfolding.push(id);
        let result = self.within(id, Owner::Nobody, entry, work);
        self.definitions.unfolding.pop();
        result
    }

    fn claimed(&mut self, state: &State, claims: &[Claim]) -> Term {
        let each: Vec<Term> = claims.iter().map(|claim| self.truth(state, &claim.condition)).collect();
        self.prover.terms.all(each)
    }

    /// The written clauses and the inferred ones.
    fn precondition_of(&mut self, id: FunctionId, entry: &State) -> Term {
        let summary = self.context.summary(id).filter(|_| !self.context.in_cycle(id));
        let inferred = summary.iter().flat_map(|summary| &summary.pre);
        let mut parts: Vec<Term> = inferred.map(|clause| self.truth(entry, &clause.words.condition)).collect();
        parts.push(self.claimed(entry, &self.program.function(id).contract.pre));
        self.prover.terms.all(parts)
    }

    /// That `result` meets the postcondition, if the arguments are such as the function was verified for.
    fn promise(&mut self, id: FunctionId, memory: Memory, arguments: &[Value], result: Term) -> Term {
        let (function, mut entry) = (self.program.function(id), State::entering(Path::ROOT, memory, arguments));
        self.unfold(id, &entry.clone(), |this| {
            let mut given = vec![this.precondition_of(id, &entry), this.claimed(&entry, &function.contract.assumed)];
            for (register, argument) in (0..).map(RegId).zip(arguments) {
                match (&this.program.ty(function.register(register).ty).kind, *argument) {
                    (&TypeKind::Int(ty), Value::Number(number)) if ty != crate::ir::IntType::UNBOUNDED => {
                        given.push(this.fits(ty, number));
                    }
                    (TypeKind::Pointer(ty), Value::Pointer(at)) => {
                        given.push(this.prover.terms.between(at.low, at.offset, at.high));
                        given.extend(ty.non_null.then(|| this.prover.terms.nonzero(at.object)));
                    }
                    _ => {}
                }
            }
            let given = this.prover.terms.all(given);
            entry.path = this.prover.assume(entry.path, given);
            this.activation().result = Some(Value::Number(result));
            let post = this.claimed(&entry, &function.contract.post);
            this.prover.terms.implies(given, post)
        })
    }

    fn value_of_body(&mut self, id: FunctionId, entry: &State) -> Option<Value> {
        let (lengths, age, cutoffs) = (self.trace.lengths(), self.prover.terms.now(), self.trace.cutoffs.len());
        let exit = self.unfold(id, entry, |this| this.run_body(entry.clone()));
        // The runs that unrolling cut short would give other values.
        let exit = exit.filter(|_| self.trace.cutoffs.len() == cutoffs);
        self.trace.truncate(lengths);
        self.objects.shown_initialised.clear();
        // A new unknown would have to vary with the quantifiers around the call.
        let settled = |value: &Value| {
            self.binders.is_empty() || matches!(*value, Value::Number(term) if self.prover.terms.age(term) < age)
        };
        exit.and_then(|exit| exit.result).filter(settled)
    }

    /// Whether a ghost function is proved to be defined, to end, and to meet its postcondition.
    fn is_well_founded(&self, id: FunctionId) -> bool {
        let function = self.program.function(id);
        let is_checked = function.sites.iter().all(|site| {
            site.mode == SiteMode::Checked
                || !matches!(site.check, Check::Variant | Check::Termination | Check::Postcondition)
        });
        function.contract.is_ghost
            && is_checked
            && !self.context.in_cycle(id)
            && self.context.summary(id).is_some_and(|summary| summary.open.is_empty())
    }

    /// The earliest memory in which the call has the same value.
    fn memory_read_by(&mut self, id: FunctionId, memory: Memory, arguments: &[Value]) -> Memory {
        if !reads_only_arguments(self.program, id, &mut Vec::new()) {
            return memory;
        }
        let mut zone = Zone::default();
        for argument in arguments {
            let Value::Pointer(pointer) = *argument else { continue };
            let own = self.zone_of(pointer);
            zone = zone.union(own).union(self.log.reach(own));
            for (_, at) in self.targets(pointer) {
                let size = self.prover.terms.sub(at.high, at.low);
                self.touch(Pointer { offset: at.low, ..at }, size, false);
            }
        }
        self.log.last_in(memory, zone)
    }

    /// An application that the prover unfolds as far as it needs to. Its arguments are the numbers and the offsets.
    fn recursive_value(&mut self, id: FunctionId, memory: Memory, given: &[Value], range: Interval) -> Option<Term> {
        let (mut arrays, mut arguments) = (Vec::new(), Vec::new());
        for value in given {
            match *value {
                Value::Number(number) => arguments.push(number),
                Value::Pointer(pointer) => {
                    self.objects.find(pointer.object)?;
                    arrays.extend([pointer.object, pointer.low, pointer.high]);
                    arguments.push(pointer.offset);
                }
            }
        }
        let terms = &mut self.prover.terms;
        let key = (id, memory, arrays);
        if let Some(known) = self.definitions.recursive.get(&key) {
            return Some(known.at(terms, &arguments));
        }
        let varies = |&part: &Term| self.binders.iter().any(|&variable| terms.mentions(part, variable));
        (!key.2.iter().any(varies) && !self.definitions.unfolding.contains(&id)).then_some(())?;
        let age = key.2.iter().map(|&part| terms.age(part)).fold(self.log.entry(memory).age, u32::max);
        let symbol = terms.symbol_aged(range, age);
        self.definitions.recursive.insert(key.clone(), Recursive::Unfolded(symbol));

        let parameters: Vec<Term> = given.iter().map(|_| terms.bound_variable()).collect();
        let general = |(value, &parameter): (&Value, &Term)| match *value {
            Value::Number(_) => Value::Number(parameter),
            Value::Pointer(pointer) => Value::Pointer(Pointer { offset: parameter, ..pointer }),
        };
        let general: Vec<Value> = given.iter().zip(&parameters).map(general).collect();
        let (call, outer) = (terms.unfolding(symbol, &parameters), self.binders.len());
        self.binders.extend(&parameters);
        let definition = self.promise(id, memory, &general, call);
        let entry = State::entering(Path::ROOT, memory, &general);
        let descent = self.descent(id, &entry, call, definition);
        let sum = descent.as_ref().and_then(|(steps, _)| self.as_sum(id, &entry, call, steps));
        self.binders.truncate(outer);
        let terms = &mut self.prover.terms;
        let meaning = match sum {
            Some(sum) if self.program.function(id).contract.post.len() == 1 => {
                Recursive::Summed(parameters.clone(), sum)
            }
            _ => Recursive::Unfolded(symbol),
        };
        terms.define_recursion(symbol, Recursion { parameters, definition, family: id.0, descent });
        let value = meaning.at(terms, &arguments);
        self.definitions.recursive.insert(key, meaning);
        Some(value)
    }

    /// As a sum, the function gets all that is known of sums.
    fn as_sum(&mut self, id: FunctionId, entry: &State, call: Term, steps: &[i128]) -> Option<Term> {
        let term = self.program.function(id).contract.post.first()?.condition.defining_term()?;
        (self.context.graph.cycle_of(id).len() == 1).then_some(())?;
        let value = self.unfold(id, entry, |this| this.number(entry, term));
        self.prover.terms.closed_form(call, steps, value)
    }

    /// Where there is one recursive call, a fixed step away: that step, and the variant.
    fn descent(&mut self, id: FunctionId, entry: &State, call: Term, definition: Term) -> Option<(Vec<i128>, Term)> {
        let terms = &mut self.prover.terms;
        let leaves = terms.leaves(definition);
        let Node::Apply(symbol, own) = terms.node(call).clone() else { return None };
        let is_inner =
            |leaf: &&Term| **leaf != call && matches!(terms.node(**leaf), Node::Apply(it, _) if *it == symbol);
        let [&inner] = leaves.iter().filter(is_inner).collect::<Vec<_>>()[..] else { return None };
        let steps =
            terms.children(inner).iter().zip(&own).map(|(&a, &b)| terms.gap(a, b)).collect::<Option<Vec<_>>>()?;
        let measure = match &self.program.function(id).contract.variant {
            Some(variant) => self.unfold(id, entry, |this| Some(this.number(entry, variant.components.first()?)))?,
            None => own[steps.iter().position(|&step| step < 0)?],
        };
        Some((steps, measure))
    }
}

/// Whether the function's value depends on nothing but its arguments and what they lead to.
fn reads_only_arguments(program: &Program, id: FunctionId, seen: &mut Vec<FunctionId>) -> bool {
    if seen.contains(&id) {
        return true;
    }
    seen.push(id);
    let function: &Function = program.function(id);
    let (mut closed, mut callees) = (function.contract.is_ghost || function.body.is_some(), Vec::new());
    for statement in function.statements() {
        match &statement.op {
            Op::Call(call) => match call.callee {
                Callee::Direct(callee) => callees.push(callee),
                Callee::Indirect { .. } => closed = false,
            },
            Op::VolatileLoad(..) | Op::Unsupported { .. } => closed = false,
            _ => {}
        }
    }
    for expr in function.expressions() {
        expr.walk(&mut |part| match part {
            Expr::Global(global) => closed &= program.global(*global).read_only && !holds_addresses(program, *global),
            Expr::Unary(Unary::FromAddress, _) => closed = false,
            Expr::Call(callee, _) => callees.push(*callee),
            _ => {}
        });
    }
    closed && callees.into_iter().all(|callee| reads_only_arguments(program, callee, seen))
}

fn holds_addresses(program: &Program, id: crate::ir::GlobalId) -> bool {
    let values = program.global(id).initialiser.as_ref();
    values.is_none_or(|values| values.iter().any(|it| !matches!(it.value, Expr::Int(_) | Expr::Float(..))))
}
