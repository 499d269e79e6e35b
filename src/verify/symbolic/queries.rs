//! Calls of functions that only compute an answer, such as the checks that assertions make.
//!
//! The answer is a function of the arguments and of the memory that the callee uses. A
//! precondition can therefore ask for it by naming the call.

use super::{Executor, Kind, Meaning, Memory, Owner, Scalar, Shape, State, Value, Zone};
use crate::ir::{Expr, FunctionId, TypeKind, Unary};
use crate::logic::{Path, Term};

#[derive(Clone)]
pub struct Query {
    callee: FunctionId,
    entry: State,
    arguments: Vec<Value>,
    result: Term,
    after: Path,
}

impl Executor<'_> {
    /// `entry` is the state in which the call starts.
    pub(super) fn answer_of(&mut self, id: FunctionId, entry: &State, arguments: &[Value]) -> Option<Term> {
        let summary = self.context.summary(id).filter(|summary| summary.is_query && !self.context.in_cycle(id))?;
        let shape = Shape::of(self.program, self.program.function(id).result?, None);
        // The two zeros of a floating type are one term, and can give different answers.
        let function = self.program.function(id);
        let is_float =
            |it: &crate::ir::Register| matches!(Shape::of(self.program, it.ty, None).scalar, Scalar::Float(_));
        let takes_floats = function.registers[..function.parameters.len()].iter().any(is_float);
        (matches!(shape.scalar, Scalar::Int(_)) && !takes_floats).then_some(())?;
        let zone = self.within(id, Owner::Nobody, entry, |this| {
            summary.needs.iter().fold(Zone::default(), |zone, need| zone.union(this.area_zone(entry, &need.area)))
        });
        let memory = self.log.last_in(entry.memory, zone);
        let parts = |value: &Value| match *value {
            Value::Number(term) => vec![term],
            Value::Pointer(pointer) => pointer.parts().to_vec(),
        };
        let age = if memory == Memory::ENTRY { 0 } else { self.log.entry(memory).age };
        let arguments: Vec<Term> = arguments.iter().flat_map(parts).collect();
        Some(self.apply(Meaning::Answer(id, memory), shape.range(), age, &arguments))
    }

    /// A clause of an inferred precondition, in which calls stand for their answers.
    pub fn required(&mut self, state: &State, clause: &crate::ir::Expr) -> Term {
        self.requiring = true;
        let formula = self.truth(state, clause);
        self.requiring = false;
        formula
    }

    /// The arguments that an answer's terms stand for.
    pub fn arguments_of(&self, id: FunctionId, mut terms: &[Term]) -> Vec<Value> {
        let function = self.program.function(id);
        let argument = |register: &crate::ir::Register| match (Shape::of(self.program, register.ty, None).scalar, terms)
        {
            (Scalar::Pointer, &[object, offset, low, high, ref rest @ ..]) => {
                terms = rest;
                Some(Value::Pointer(super::Pointer { object, offset, low, high }))
            }
            _ => terms.split_off_first().map(|&number| Value::Number(number)),
        };
        function.registers[..function.parameters.len()].iter().filter_map(argument).collect()
    }

    /// Keeps a call whose summary does not say what its result is, in case it has to be named.
    pub(super) fn note_query(&mut self, id: FunctionId, entry: &State, arguments: &[Value], exit: &mut State) {
        if let Some(Value::Number(result)) = exit.result
            && !self.on_entry(result)
            && self.context.summary(id).is_some_and(|summary| summary.is_query)
        {
            exit.path = self.prover.facts.mark(exit.path);
            self.queries.push(Query {
                callee: id,
                entry: entry.clone(),
                arguments: arguments.to_vec(),
                result,
                after: exit.path,
            });
        }
    }

    /// Says of the chosen calls that their results are the answers, and gives those.
    pub fn name_queries(&mut self, chosen: impl Fn(&Self, FunctionId, Term) -> bool) -> Vec<Term> {
        let calls: Vec<Query> =
            self.queries.iter().filter(|call| chosen(self, call.callee, call.result)).cloned().collect();
        let mut names = Vec::new();
        for call in calls {
            if let Some(answer) = self.answer_of(call.callee, &call.entry, &call.arguments) {
                let same = self.prover.terms.equal(call.result, answer);
                self.prover.facts.attach(&mut self.prover.terms, call.after, same);
                names.push(answer);
            }
        }
        names
    }

    /// Where its own objects lie, and what their padding holds, can differ from call to call. Neither shows in a lone
    /// scalar whose address is not converted or handed on.
    fn may_see_own_layout(&self) -> bool {
        let mut own = self.objects.iter().filter(|object| matches!(object.kind, Kind::Made { .. }));
        let Some(first) = own.next() else { return false };
        let declared = self.objects.declared_types.get(&first.pointer.object).map(|&ty| &self.program.ty(ty).kind);
        let mut converts = false;
        for expr in self.program.function(self.function).expressions() {
            expr.walk(&mut |part| converts |= matches!(part, Expr::Unary(Unary::Address, _)));
        }
        own.next().is_some()
            || !matches!(declared, Some(TypeKind::Int(_) | TypeKind::Pointer(_)))
            || first.recast
            || converts
            || !self.called.is_empty()
    }

    /// Whether the run gives the same result whenever it starts from the same state, and changes nothing.
    pub fn is_query(&self) -> bool {
        let is_query = |callee: &FunctionId| self.context.summary(*callee).is_none_or(|summary| summary.is_query);
        !self.may_see_own_layout()
            && self.trace.choices.is_empty()
            && self.objects.external.is_empty()
            && !self.calls_from_outside
            && !self.program.function(self.function).variadic
            && self.log.handed_out == Zone::default()
            && self.called.values().flatten().all(is_query)
    }
}
