//! What a function with no body does.

use super::{Definedness, Executor, Meaning, Owner, Pointer, Scalar, Shape, State, Value, Zone};
use crate::ir::{Call, Expr, Function, FunctionId, Int, Parameter, PointerType, Program, Provenance, Span, TypeKind};
use crate::logic::Term;
use crate::lower::root;
use crate::verify::summary::Scrambling;

/// Whether the span is the target of an `out` parameter. Of a user's array, only the postcondition says what is set.
fn initialises(program: &Program, function: &Function, span: &Span) -> bool {
    let &Expr::Reg(register) = root(&span.pointer) else { return false };
    let TypeKind::Pointer(ty) = program.ty(function.register(register).ty).kind else { return false };
    let is_single = !ty.array && matches!(span.size, Expr::Int(size) if size <= Int::from(program.ty(ty.target).size));
    matches!(function.parameters.get(register.index()), Some(Parameter::Out | Parameter::StructResult))
        && (is_single || function.provenance == Provenance::Library)
}

impl Executor<'_> {
    pub(super) fn unknown_call(&mut self, state: &mut State, call: &Call, arguments: &[Value]) -> Option<Value> {
        let typed = call.arguments.iter().zip(arguments).filter_map(|(argument, value)| {
            match (&self.program.ty(argument.ty).kind, value) {
                (&TypeKind::Pointer(ty), &Value::Pointer(pointer)) => Some((pointer, Some(ty))),
                _ => None,
            }
        });
        let reached = self.let_loose(state, &typed.collect::<Vec<_>>(), true);
        call.result.map(|register| self.any_value(self.current().register(register).ty, reached, true))
    }

    /// Scrambles what can be written through the pointers, and the non-static globals if `outside`
    /// code does it. Gives all that was within reach.
    pub(super) fn let_loose(
        &mut self,
        state: &mut State,
        pointers: &[(Pointer, Option<PointerType>)],
        outside: bool,
    ) -> Zone {
        let how = Scrambling { external: outside, ..Scrambling::PLAIN };
        let mut beyond = if outside { self.log.kept_reach(Zone::EXTERNALS) } else { Zone::default() };
        let (mut handed, mut scrambled) = (Zone::default(), Zone::default());
        for &(pointer, ty) in pointers {
            let zone = self.zone_of(pointer);
            handed = handed.union(zone);
            let target = ty.map(|ty| &self.program.ty(ty.target).kind);
            if matches!(target, Some(TypeKind::Function)) {
                beyond = beyond.union(self.log.kept_reach(zone));
                continue;
            }
            if outside && ty.is_none_or(|ty| self.program.may_hold_pointers(ty.target)) {
                let holders = self.pointer_holders(pointer);
                beyond = beyond.union(self.log.kept_reach(holders));
            }
            if !ty.is_some_and(|ty| ty.target_const) {
                let size = self.prover.terms.sub(pointer.high, pointer.low);
                self.scramble(state, Term::TRUE, Pointer { offset: pointer.low, ..pointer }, size, how);
                let is_whole = |object: &super::Object| object.pointer == pointer && self.can_have_pointers(object);
                if self.objects.find(pointer.object).is_some_and(is_whole) {
                    scrambled = scrambled.union(zone);
                }
            }
        }
        if beyond != Zone::default() {
            // What is scrambled at the same time need not be apart.
            let zone = beyond.union(scrambled);
            self.objects.use_zone(zone, None, true, false);
            self.scramble_zone(state, Term::TRUE, zone, how);
        }
        if outside && handed.union(beyond).meets(Zone::CODE) && self.knows_freeing_function() {
            self.record(state, handed.union(beyond), Term::TRUE, super::Event::FreeSome(None));
        }
        self.log.handed_out = self.log.handed_out.union(handed).union(beyond);
        handed.union(beyond)
    }

    /// An address that is stored, passed or returned as a number may get to any function with no body, as for DMA.
    pub(super) fn note_leaked_addresses(&mut self, value: Value) {
        /// A narrower number holds only a part of an address, such as its alignment.
        const LEAST_RANGE: i128 = 0x7fff;
        let (Value::Number(number), true) = (value, self.objects.has_addresses) else { return };
        let range = self.prover.terms.range(number);
        if range.high.saturating_sub(range.low) < LEAST_RANGE {
            return;
        }
        for leaf in self.prover.terms.leaves(number).to_vec() {
            if let Some(Meaning::Address | Meaning::AddressOf(_)) = self.meaning(leaf)
                && let Some(object) = self.objects.find(self.prover.terms.children(leaf)[0])
                && object.zone != Zone::CONSTANTS
                && !object.declared.is_some_and(|ty| ty.target_const)
            {
                self.log.link(Zone::EXTERNALS.further(), object.zone);
            }
        }
    }

    /// Whether a function that could be handed out, and so called back, frees anything.
    fn knows_freeing_function(&self) -> bool {
        let function =
            |object: &super::Object| if let super::Kind::Function(id) = object.kind { Some(id) } else { None };
        crate::verify::blind::any_may_free(self.context, self.objects.iter().filter_map(function))
    }

    /// The zone of those of the pointer's targets that can have pointers in them.
    pub(super) fn pointer_holders(&mut self, pointer: Pointer) -> Zone {
        let targets = self.targets(pointer);
        let objects = targets.iter().map(|target| self.objects.get(target.1.object));
        objects
            .filter(|object| self.can_have_pointers(object))
            .fold(Zone::default(), |zone, object| zone.union(object.zone))
    }

    pub fn can_have_pointers(&self, object: &super::Object) -> bool {
        object.recast
            || !object.holds_data()
            || object.view.or(object.element).is_none_or(|ty| self.program.may_hold_pointers(ty))
    }

    /// The state after a call that does whatever its `writes` allows.
    pub(super) fn contract_call(&mut self, entry: &State, id: FunctionId, arguments: &[Value]) -> State {
        let function = self.program.function(id);
        // By the convention that verifiers share, these stand for inputs and not for a device to wait on.
        let external = !function.name.starts_with("__VERIFIER_nondet")
            && (function.provenance != Provenance::Library || function.body.is_none());
        let mut within_reach = self.log.reach(Zone::EXTERNALS);
        for argument in arguments {
            if let Value::Pointer(pointer) = *argument {
                let zone = self.zone_of(pointer);
                within_reach = within_reach.union(zone).union(self.log.reach(zone));
            }
        }
        let mut exit = entry.leaving(None);
        let spans = function.contract.writes.iter().flatten();
        let spans: Vec<_> =
            self.within(id, Owner::Nobody, entry, |this| spans.map(|span| (span, this.span(entry, span))).collect());
        for (span, (to, size)) in spans {
            let definedness =
                if initialises(self.program, function, span) { Definedness::Set } else { Definedness::Kept };
            self.scramble(&mut exit, Term::TRUE, to, size, Scrambling { definedness, external, ..Scrambling::PLAIN });
            if function.provenance != Provenance::Library {
                let zone = self.zone_of(to);
                self.log.link(zone, within_reach);
            }
        }
        if function.contract.writes_anywhere {
            let how = Scrambling { external, ..Scrambling::PLAIN };
            self.objects.use_zone(within_reach, None, true, false);
            self.scramble_zone(&mut exit, Term::TRUE, within_reach, how);
            self.log.link(within_reach, within_reach);
        }
        if function.provenance == Provenance::User {
            self.log.handed_out = self.log.handed_out.union(within_reach);
        }
        exit.result = function.result.map(|ty| match (Shape::of(self.program, ty, None), &self.program.ty(ty).kind) {
            (Shape { scalar: Scalar::Pointer, .. }, TypeKind::Pointer(ty)) => {
                let pointer = self.unknown_pointer(within_reach, true, Some(ty.target));
                self.objects.get_mut(pointer.object).declared = Some(*ty);
                let non_null = if ty.non_null { self.prover.terms.nonzero(pointer.object) } else { Term::TRUE };
                exit.path = self.prover.assume(exit.path, non_null);
                self.set_external(pointer.object, external);
                Value::Pointer(pointer)
            }
            (shape, _) => self.choose(exit.path, shape, external),
        });
        exit
    }
}
