//! The state in which a function starts.

use super::objects::FIRST_MADE;
use super::{Executor, Meaning, Memory, Mode, Owner, Pointer, Probe, Shape, State, Trace, Value};
use crate::ir::{BlockId, Expr, FunctionId, Parameter, RegId, TypeKind};
use crate::logic::{Interval, Path, Prover, Term};
use crate::verify::Context;
use crate::witness::Point;

impl<'a> Executor<'a> {
    /// Runs the function from the most general state that its written precondition allows.
    pub fn run(context: &'a Context<'a>, function: FunctionId, mode: Mode) -> Executor<'a> {
        let nothing = State::entering(Path::ROOT, Memory::ENTRY, &[]);
        let mut this = Executor {
            program: context.program,
            context,
            function,
            mode,
            prover: Prover::default(),
            objects: Default::default(),
            log: Default::default(),
            trace: Trace::default(),
            assumptions: Default::default(),
            entry: nothing.clone(),
            exit: None,
            declared: Vec::new(),

            remarks: Default::default(),
            assignments: Vec::new(),
            claims: Vec::new(),
            supposed: Default::default(),
            precondition: Vec::new(),
            called: Default::default(),
            call_ages: Vec::new(),
            rests_on_precondition: Default::default(),
            conclusions: Vec::new(),
            abandoned: false,
            may_stop: false,
            queries: Vec::new(),
            passed_on: Vec::new(),
            inherited: Default::default(),
            requiring: false,
            calls_from_outside: false,
            statements: 0,
            failed_checks: 0,
            stack: Vec::new(),
            definitions: Default::default(),
            binders: Vec::new(),
            describing: false,
            point: Point { function, block: BlockId(0), statement: 0 },
            writing_volatile: false,
            frame_check: None,
        };
        this.objects.add(super::Object::new(super::Kind::Null, Pointer::NULL, super::Zone::default(), None));
        // This activation stays, so that expressions can be read after the run.
        this.open(function, Owner::Nobody, &nothing);
        this.entry = this.general_state();
        let entry = this.entry.clone();
        this.exit = this.within(function, Owner::Itself, &entry, |this| this.run_body(entry.clone()));
        this
    }

    fn general_state(&mut self) -> State {
        let function = self.current();
        let arguments: Vec<Value> = (0..)
            .map(RegId)
            .zip(&function.parameters)
            .map(|(register, &kind)| self.parameter(register, kind))
            .collect();
        let mut state = State::entering(Path::ROOT, Memory::ENTRY, &arguments);
        if self.context.starts_program(self.function) {
            self.start_program(&mut state, &arguments);
        }
        self.activation().snapshots.insert(crate::ir::SnapshotId::ENTRY, state.clone());
        for claim in function.contract.pre.iter().chain(&function.contract.assumed) {
            let formula = self.truth(&state, &claim.condition);
            self.declared.extend(self.prover.terms.conjuncts(formula));
            if !matches!(claim.condition, Expr::Unary(crate::ir::Unary::Granted, _)) {
                self.supposed.insert(claim.site, (state.path, formula));
            }
            self.trace.conditions.push(formula);
            state.path = self.prover.assume(state.path, formula);
        }
        self.rely_on_statics(&mut state, None);
        state.path = self.prover.facts.mark(state.path);
        state
    }

    fn parameter(&mut self, register: RegId, kind: Parameter) -> Value {
        let declared = self.current().register(register);
        let TypeKind::Pointer(ty) = self.program.ty(declared.ty).kind else {
            return Value::Number(self.apply(
                Meaning::Parameter(register),
                Shape::of(self.program, declared.ty, None).range(),
                0,
                &[],
            ));
        };
        let private = matches!(kind, Parameter::StructCopy | Parameter::StructResult);
        let range = Interval::new(i128::from(ty.non_null || private), FIRST_MADE - 1);
        let object = self.apply(Meaning::Parameter(register), range, 0, &[]);
        let pointer = self.entry_pointer(object, Some(ty).filter(|_| !private), None);
        let found = self.objects.get_mut(object);
        (found.private, found.element) = (private, Some(ty.target));
        found.starts_unset = matches!(kind, Parameter::Out | Parameter::StructResult);
        Value::Pointer(pointer)
    }

    /// The pointers in initialisers are known from the start, and `argv` is as the C standard has it.
    fn start_program(&mut self, state: &mut State, arguments: &[Value]) {
        for (id, global) in self.program.all_globals() {
            if global
                .initialiser
                .iter()
                .flatten()
                .any(|initial| !matches!(initial.value, Expr::Int(_) | Expr::Float(..)))
            {
                self.global(id);
            }
        }
        let [Value::Number(count), rest @ ..] = arguments else { return };
        let natural = self.prover.terms.at_most(Term::ZERO, *count);
        state.path = self.prover.assume(state.path, natural);
        let [Value::Pointer(list), ..] = rest else { return };
        self.objects.argument_list = Some((*list, *count));
        let terms = &mut self.prover.terms;
        let size = i128::from(self.program.target.pointer_bits / 8);
        let (slots, room) = (terms.plus(*count, 1), list.bytes_after(terms));
        let needed = terms.scale(slots, size);
        let exact = terms.equal(needed, room);
        let non_null = terms.nonzero(list.object);
        let valid = terms.and(exact, non_null);
        self.declared.push(valid);
        state.path = self.prover.assume(state.path, valid);
    }

    /// What the C standard says of a pointer read from `argv`.
    pub(super) fn describe_argument(&mut self, probe: Probe, argument: Pointer) {
        let Some((list, count)) = self.objects.argument_list.filter(|entry| entry.0.object == probe.at.object) else {
            return;
        };
        if self.prover.terms.definition(argument.object).is_some() {
            return;
        }
        self.objects.get_mut(argument.object).kind = super::Kind::Unknown { valid: true };
        self.prover.terms.define(argument.object, Term::TRUE);
        let length = self.string_length(Path::ROOT, Memory::ENTRY, argument);
        let terms = &mut self.prover.terms;
        let (bytes, room) = (terms.scale(count, probe.shape.size()), argument.bytes_after(terms));
        let end = terms.add(list.offset, bytes);
        let (given, ended, null) =
            (terms.less(probe.at.offset, end), terms.less(length, room), argument.is_null(terms));
        let definition = terms.choose(given, ended, null);
        terms.define(argument.object, definition);
        terms.define(room, definition);
    }
}
