//! The invariants of types.
//!
//! A scalar's is checked where a value is given the type, and known where one is read. A struct's is known of every
//! struct except the one whose members were last written. A register points to that one, and the invariant is checked
//! there before other code can see it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Setting;
use crate::checks::Check;
use crate::frontend::syntax::{self, Clause, ClauseKind};
use crate::ir::{
    Access, Binary, Callee, Exit, Expr, Fold, FoldOp, Global, GlobalId, Op, Provenance, RegId, SnapshotId, Statement,
    Unary,
};
use crate::lower::builder::Evaluation;
use crate::lower::context::{Binding, Lowerer, Outcome, Position, Source, Value};
use crate::lower::fold;
use crate::lower::place::{Memory, Step, Use};
use crate::lower::survey::{names_in, operands_in};
use crate::lower::types::{InvariantId, Kind, Length, Record, Ty};
use crate::source::Loc;

/// What `value` is bound to. No C name has a space.
pub const VALUE: &str = " value";

struct Invariant<'a> {
    position: Position,
    loc: Loc,
    items: &'a [syntax::Expr],
    text: String,
    /// That of the type which this one narrows.
    outer: Option<InvariantId>,
    names: FxHashSet<&'a str>,
}

#[derive(Default)]
pub struct Invariants<'a> {
    all: Vec<Invariant<'a>>,
    /// The struct that the latest specifiers defined, whose typedef may give it an invariant.
    pub just_defined: Option<Rc<Record>>,
    /// The static objects whose first values are yet to be checked.
    pub statics: Vec<(GlobalId, Ty, Position)>,
}

/// The struct of one type whose invariant may be broken.
struct Open {
    invariant: InvariantId,
    /// Of its type.
    name: String,
    register: RegId,
    /// That there is none, or that its invariant holds.
    intact: Expr,
    is_written: bool,
}

/// What one function has to do with invariants.
#[derive(Default)]
pub struct Upkeep {
    open: Vec<Open>,
    /// What is known of the places that specifications read.
    known: FxHashMap<Access, Expr>,
    /// How many writes so far may be to another struct each time.
    pub roaming_writes: usize,
    /// The result of the latest `malloc`, which holds no values yet.
    pub new_block: Option<Expr>,
    is_reading: bool,
}

impl<'a> Lowerer<'a> {
    /// Adds the `invariant`s among the clauses to those of `outer`. A header gives each unit the same ones.
    pub fn add_invariants(
        &mut self,
        clauses: impl Iterator<Item = Clause<'a>>,
        outer: Option<InvariantId>,
    ) -> Option<InvariantId> {
        clauses.filter(|clause| clause.kind == ClauseKind::Invariant).fold(
            outer,
            |outer, Clause { keyword, items, .. }| {
                let loc = self.loc(keyword);
                let text = items.iter().map(|item| self.unit().text(item.span)).collect::<Vec<_>>().join("; ");
                let place = |loc: Loc| (loc.file, loc.line, loc.column);
                let all = &mut self.invariants.all;
                let known = all.iter().position(|it| (place(it.loc), &it.text, it.outer) == (place(loc), &text, outer));
                Some(InvariantId(known.unwrap_or_else(|| {
                    let names = items.iter().flat_map(names_in).collect();
                    all.push(Invariant { position: self.position, loc, items, text, outer, names });
                    all.len() - 1
                }) as u32))
            },
        )
    }

    fn chain(&self, id: InvariantId) -> impl Iterator<Item = &Invariant<'a>> {
        let at = |id: InvariantId| &self.invariants.all[id.0 as usize];
        std::iter::successors(Some(at(id)), move |it| it.outer.map(at))
    }

    fn invariant_text(&self, id: InvariantId) -> String {
        self.chain(id).map(|it| it.text.as_str()).collect::<Vec<_>>().join("; ")
    }

    /// Whether a write to the member can break the struct's invariant.
    pub fn is_constrained_member(&self, record: &Record, name: &str) -> bool {
        let concerns = |it: &Invariant| it.names.contains(name) || it.names.contains("_ecv_value") || name.is_empty();
        record.invariant.get().is_some_and(|id| self.chain(id).any(concerns))
    }

    fn keeps_invariants(&self) -> bool {
        !self.invariants.all.is_empty()
            && self.code.evaluation == Evaluation::Run
            && self.linker.linked
            && self.outlines.is_none()
            && !self.code.upkeep.is_reading
    }

    pub fn has_invariant(&self, ty: &Ty) -> bool {
        !self.invariants.all.is_empty() && !ty.invariants().is_empty()
    }

    /// That the invariant holds of a value, or of a struct.
    pub(super) fn invariant_of(&mut self, id: InvariantId, subject: Binding) -> Outcome<Expr> {
        let parts: Vec<_> = self.chain(id).map(|it| (it.position, it.loc, it.items)).collect();
        let (was_reading, mut all) = (std::mem::replace(&mut self.code.upkeep.is_reading, true), Vec::new());
        let outcome = parts.into_iter().rev().try_for_each(|(position, loc, items)| {
            self.isolated(position, loc, |this| {
                this.scoped(|this| {
                    this.bind_subject(&subject);
                    for item in items {
                        this.require_closed(item, &mut Vec::new())?;
                        all.push(this.specified(Setting::PLAIN, |this| this.holds(item))?.1);
                        if reads_elsewhere(&all[all.len() - 1], &subject) {
                            return this.unmodelled(item.span, "an invariant that reads through a pointer");
                        }
                    }
                    Ok(())
                })
            })
        });
        self.code.upkeep.is_reading = was_reading;
        outcome.map(|()| fold::all(all))
    }

    fn bind_subject(&mut self, subject: &Binding) {
        self.bind(VALUE, subject.clone());
        let Binding::Object(whole) = subject else { return };
        let mut records = vec![Memory::clone(whole)];
        while let Some(memory) = records.pop() {
            for field in memory.ty.record().cloned().iter().flat_map(|record| record.fields()) {
                let member = self.field(memory.clone(), field);
                match field.name.as_str() {
                    "" => records.push(member),
                    name => self.bind(name, Binding::Object(Box::new(member))),
                }
            }
        }
    }

    /// An invariant may name no variable, nor a function that could read one.
    pub(super) fn require_closed(&mut self, item: &'a syntax::Expr, seen: &mut Vec<&'a str>) -> Outcome<()> {
        for name in operands_in(item) {
            let Some(Binding::Symbol(symbol, ty)) = self.lookup(name).cloned() else { continue };
            if ty.signature().is_none() && !ty.is_constant() {
                return self.invalid(item.span, format!("an invariant cannot depend on the variable `{name}`"));
            }
            if ty.signature().is_some() && !seen.contains(&name) {
                if !ty.qualifiers.ghost || self.linker[symbol].definition.is_some() {
                    return self.unmodelled(item.span, "an invariant that calls a function with a body");
                }
                seen.push(name);
                for contract in self.linker[symbol].contracts.clone() {
                    self.scoped(|this| {
                        for parameter in &contract.signature.parameters {
                            this.bind(&parameter.name, Binding::Value(Value::void()));
                        }
                        let mut items = contract.clauses.iter().flat_map(|clause| clause.items);
                        items.try_for_each(|item| this.require_closed(item, seen))
                    })?;
                }
            }
        }
        Ok(())
    }

    fn struct_invariant(&mut self, id: InvariantId, ty: &Ty, pointer: Expr, source: Source) -> Outcome<Expr> {
        let mut whole = Memory::named(pointer, ty.unqualified(), source);
        whole.extent = None;
        self.invariant_of(id, Binding::Object(Box::new(whole)))
    }

    fn open_struct(&mut self, id: InvariantId, ty: &Ty, source: Source) -> Outcome<usize> {
        if let Some(index) = self.code.upkeep.open.iter().position(|open| open.invariant == id) {
            return Ok(index);
        }
        let register = self.temporary(&ty.unqualified().pointer(self.target()));
        let (pointer, holds) = (Expr::Reg(register), self.struct_invariant(id, ty, Expr::Reg(register), source)?);
        let gone = fold::or(fold::is_null(pointer.clone()), fold::not(Expr::unary(Unary::Live, pointer)));
        self.code.upkeep.open.push(Open {
            invariant: id,
            name: ty.to_string(),
            register,
            intact: fold::or(gone, holds),
            is_written: false,
        });
        Ok(self.code.upkeep.open.len() - 1)
    }

    /// What may be taken for granted of the struct.
    fn known_of_struct(&mut self, id: InvariantId, ty: &Ty, pointer: Expr, source: Source) -> Outcome<Expr> {
        let index = self.open_struct(id, ty, source)?;
        let is_open =
            fold::binary(Binary::PointerEqual, Expr::Reg(self.code.upkeep.open[index].register), pointer.clone());
        Ok(fold::or(is_open, self.struct_invariant(id, ty, pointer, source)?))
    }

    /// That the invariants hold throughout an object. Where that is to be `known`, an open struct is left out.
    fn validity(&mut self, ty: &Ty, pointer: Expr, known: bool, source: Source) -> Outcome<Expr> {
        if !self.has_invariant(ty) || (known && ty.is_shared()) {
            return Ok(fold::boolean(true));
        }
        match (&ty.kind, ty.qualifiers.invariant) {
            (Kind::Array(element, Length::Fixed(length)), _) => {
                self.validity_of_elements(element, pointer, (Expr::int(0), Expr::int(*length)), known, source)
            }
            (Kind::Record(record), _) if !record.union => {
                let mut parts = Vec::new();
                for field in record.fields() {
                    let place = fold::offset(pointer.clone(), Expr::int(field.offset));
                    parts.push(self.validity(&field.ty, place, known, source)?);
                }
                parts.extend(match record.invariant.get() {
                    Some(id) if known => Some(self.known_of_struct(id, ty, pointer, source)?),
                    Some(id) => Some(self.struct_invariant(id, ty, pointer, source)?),
                    None => None,
                });
                Ok(fold::all(parts))
            }
            (_, Some(id)) => {
                let read = Expr::Load(Box::new(Access { pointer, ty: self.type_id(ty), bits: None, member: None }));
                self.invariant_of(id, Binding::Value(Value::new(read, ty.unqualified())))
            }
            _ => Ok(fold::boolean(true)),
        }
    }

    fn validity_of_elements(
        &mut self,
        element: &Ty,
        first: Expr,
        (low, limit): (Expr, Expr),
        known: bool,
        source: Source,
    ) -> Outcome<Expr> {
        let variable = self.new_bound();
        let place = fold::offset(first, fold::mul(Expr::Bound(variable), Expr::int(element.size().unwrap_or(1))));
        let body = self.validity(element, place, known, source)?;
        Ok(fold::over(Fold { op: FoldOp::All, variable, low, high: fold::sub(limit, Expr::int(1)), body }))
    }

    /// That the invariants hold of what a pointer leads to: one object, or all of its array.
    fn validity_through(&mut self, pointer: &Value, whole: bool, known: bool, source: Source) -> Outcome<Expr> {
        let Some((target, size)) = pointer.ty.pointee().and_then(|ty| Some((ty, Expr::int(ty.size()?.max(1))))) else {
            return Ok(fold::boolean(true));
        };
        let measure = |op| fold::div(Expr::unary(op, pointer.expr.clone()), size.clone());
        let valid = if whole {
            let ends = (measure(Unary::BytesBefore), measure(Unary::BytesAfter));
            self.validity_of_elements(target, pointer.expr.clone(), ends, known, source)?
        } else {
            let valid = self.validity(target, pointer.expr.clone(), known, source)?;
            fold::implies(fold::in_bounds(pointer.expr.clone(), size, false), valid)
        };
        Ok(fold::or(fold::is_null(pointer.expr.clone()), valid))
    }

    fn grant(&mut self, fact: Expr) {
        if fold::constant_truth(&fact) != Some(true) {
            self.code.emit(Op::Assume(Expr::unary(Unary::Granted, fact)));
        }
    }

    fn check_invariant(&mut self, id: Option<InvariantId>, holds: Expr, source: Source) {
        let site = self.site(Check::Constraint, source);
        if let Some(id) = id {
            let text = format!("{} ({})", self.code.sites[site.index()].text, self.invariant_text(id));
            self.code.sites[site.index()].text = text;
        }
        self.code.emit(Op::Check(site, holds));
    }

    /// Where a value is given a scalar type. In a specification, that is defined only if the invariant holds.
    pub fn constrain(&mut self, value: Value, ty: &Ty, source: Source) -> Outcome<Value> {
        let Some(id) = ty.qualifiers.invariant.filter(|_| self.keeps_invariants()) else { return Ok(value) };
        let value = self.share(value);
        let holds = self.invariant_of(id, Binding::Value(value.clone()))?;
        if self.in_spec() {
            self.require(holds)
        } else {
            self.check_invariant(Some(id), holds, source)
        }
        Ok(value)
    }

    /// What its type says of a scalar.
    pub fn known_of_value(&mut self, value: &Expr, ty: &Ty) -> Outcome<Expr> {
        match ty.qualifiers.invariant.filter(|_| self.keeps_invariants() && !ty.is_shared()) {
            Some(id) => self.invariant_of(id, Binding::Value(Value::new(value.clone(), ty.unqualified()))),
            None => Ok(fold::boolean(true)),
        }
    }

    /// Where code reads a scalar.
    pub fn rely_on_type(&mut self, value: &Expr, ty: &Ty) -> Outcome<()> {
        if !self.in_spec() {
            let fact = self.known_of_value(value, ty)?;
            self.grant(fact);
        }
        Ok(())
    }

    /// Where memory is used, once that has been checked.
    pub fn keep_invariants(&mut self, memory: &Memory, access: &Access, usage: Use) -> Outcome<()> {
        if !self.keeps_invariants() {
            return Ok(());
        }
        let (source, mut facts) = (memory.source, Vec::new());
        let owners = memory.trail.iter().filter_map(|step| Some((step.record.record()?.invariant.get()?, step)));
        for (id, step) in owners.clone().filter(|(_, step)| !step.record.is_shared()) {
            facts.push(self.known_of_struct(id, &step.record, step.pointer.clone(), source)?);
        }
        if usage != Use::Write && memory.ty.is_scalar() {
            facts.push(self.known_of_value(&Expr::Load(Box::new(access.clone())), &memory.ty)?);
        } else if usage != Use::Write {
            facts.push(self.validity(&memory.ty, access.pointer.clone(), true, source)?);
        }
        let facts = fold::all(facts);
        if self.in_spec() {
            if fold::constant_truth(&facts).is_none() {
                let readable = fold::in_bounds(access.pointer.clone(), Expr::int(memory.ty.size().unwrap_or(1)), false);
                self.code.upkeep.known.insert(access.clone(), fold::implies(readable, facts));
            }
            return Ok(());
        }
        self.grant(facts);
        if usage == Use::Read && !memory.ty.is_scalar() && self.has_invariant(&memory.ty) {
            let valid = self.validity(&memory.ty, access.pointer.clone(), false, source)?;
            self.check_invariant(None, valid, source);
        }
        for (id, step) in owners.filter(|(_, step)| usage != Use::Read && step.is_constrained) {
            self.start_changing(id, step, source)?;
        }
        Ok(())
    }

    fn start_changing(&mut self, id: InvariantId, step: &Step, source: Source) -> Outcome<()> {
        let index = self.open_struct(id, &step.record, source)?;
        let open = &mut self.code.upkeep.open[index];
        open.is_written = true;
        let (register, intact) = (open.register, open.intact.clone());
        let same = fold::binary(Binary::PointerEqual, Expr::Reg(register), step.pointer.clone());
        let what = "changing a struct while the invariant of another of its type is broken";
        let site = self.site_at(Check::Unsupported, self.loc(source), what.to_owned());
        self.code.emit(Op::Check(site, fold::or(same, intact)));
        self.code.emit(Op::Assign(register, step.pointer.clone()));
        let is_parameter = |register: &RegId| register.index() < self.code.parameter_count;
        let is_fixed = match fold::displacement(&step.pointer) {
            Some((Expr::Reg(register), _)) => is_parameter(register),
            other => matches!(other, Some((Expr::Global(_) | Expr::Local(_), _))),
        };
        self.code.upkeep.roaming_writes += usize::from(!is_fixed);
        Ok(())
    }

    /// The end of an iteration that may have changed another struct than the next will.
    pub fn close_structs(&mut self, loc: Loc) {
        let written = self.code.upkeep.open.iter().filter(|open| open.is_written);
        for (register, intact) in written.map(|open| (open.register, open.intact.clone())).collect::<Vec<_>>() {
            let what = "leaving the invariant of a struct broken at the end of an iteration";
            let site = self.site_at(Check::Unsupported, loc, what.to_owned());
            self.code.emit(Op::Check(site, intact));
            self.code.emit(Op::Assign(register, Expr::Null));
        }
    }

    /// Writes through the address would go unchecked.
    pub fn note_address_of_member(&mut self, memory: &Memory) {
        let is_constrained = memory.trail.iter().any(|step| step.is_constrained);
        if is_constrained && !memory.ty.is_constant() && self.keeps_invariants() && !self.in_spec() {
            let what = "the address of a member that an invariant speaks of".to_owned();
            self.note_unsupported(self.loc(memory.source), what);
        }
    }

    /// After an initialiser list, whose zeroes count too.
    pub fn check_initialised(&mut self, object: &Expr, ty: &Ty, source: Source) -> Outcome<()> {
        if self.keeps_invariants() && self.has_invariant(ty) {
            let valid = self.validity(ty, object.clone(), false, source)?;
            self.check_invariant(None, valid, source);
        }
        Ok(())
    }

    /// Whether a pointer of one type can stand for the other with no invariant or ghost member lost from sight.
    pub fn may_convert_pointer(&self, value: &Value, to: &Ty) -> bool {
        let rules = |ty: &Ty| ty.pointee().map(Ty::rules).unwrap_or_default();
        if !self.has_annotated_types
            || to.is_bool()
            || !to.is_scalar()
            || self.in_spec()
            || self.code.evaluation == Evaluation::Skipped
        {
            return true;
        }
        let (given, wanted) = (rules(&value.ty), rules(to));
        let only_reads = wanted.is_empty() && to.pointee().is_some_and(Ty::is_constant) && !given.contains(&None);
        let is_new = self.code.upkeep.new_block.as_ref() == Some(&value.expr) && !wanted.contains(&None);
        given == wanted || only_reads || is_new || value.expr == Expr::Null || value.expr == Expr::int(0)
    }

    /// Before a call, whose precondition may rest on the invariants of its arguments.
    pub fn rely_on_argument(&mut self, argument: &Value, whole: bool, source: Source) -> Outcome<()> {
        if self.keeps_invariants() && argument.ty.pointee().is_some_and(|ty| self.has_invariant(ty)) {
            let fact = self.validity_through(argument, whole || argument.ty.qualifiers.array, true, source)?;
            self.grant(fact);
        }
        Ok(())
    }

    /// After a library function has written to an object as bytes.
    pub fn check_bytes_written(&mut self, argument: &Value, source: Source) -> Outcome<()> {
        if self.keeps_invariants() {
            let valid = self.validity_through(argument, true, false, source)?;
            let what = "a library call that may break the invariant of a type".to_owned();
            let site = self.site_at(Check::Unsupported, self.loc(source), what);
            self.code.emit(Op::Check(site, valid));
        }
        Ok(())
    }

    /// What types say of all that the specification reads.
    fn facts_for(&self, expr: &Expr) -> Expr {
        let mut facts = Vec::new();
        match expr {
            Expr::Fold(each) => {
                facts.push(fold::over(Fold { op: FoldOp::All, body: self.facts_for(&each.body), ..Fold::clone(each) }))
            }
            Expr::Binary(Binary::Restated, provable, _) => return self.facts_for(provable),
            Expr::At(snapshot, inner) => {
                let mut fact = self.facts_for(inner);
                for open in self.code.upkeep.open.iter().filter(|_| *snapshot == SnapshotId::ENTRY) {
                    fact = fold::substitute(&fact, &Expr::Reg(open.register), &Expr::Null);
                }
                return fold::at(*snapshot, fact);
            }
            Expr::Load(access) => facts.extend(self.code.upkeep.known.get(access).cloned()),
            _ => {}
        }
        let is_body = |operand: &Expr| matches!(expr, Expr::Fold(each) if std::ptr::eq(operand, &each.body));
        expr.for_each_operand(|operand| {
            let fact = (!is_body(operand)).then(|| self.facts_for(operand));
            facts.extend(fact.filter(|fact| !facts.contains(fact)));
        });
        fold::all(facts)
    }

    /// Before claims are evaluated.
    pub fn rely_on_types_in<'e>(&mut self, claims: impl IntoIterator<Item = &'e Expr>) {
        for claim in claims.into_iter().filter(|_| !self.invariants.all.is_empty()).collect::<Vec<_>>() {
            let fact = self.facts_for(claim);
            self.grant(fact);
        }
    }

    pub fn rely_on_types_at_returns(&mut self, contract: &crate::ir::Contract) {
        for block in (0..self.code.blocks.len()).filter(|_| !contract.post.is_empty()) {
            let Exit::Return(result) = self.code.blocks[block].exit.clone() else { continue };
            self.code.current = crate::ir::BlockId(block as u32);
            for claim in contract.post.iter().filter(|_| !self.invariants.all.is_empty()).collect::<Vec<_>>() {
                let fact = self.facts_for(&claim.condition);
                match &result {
                    _ if !fold::mentions(&fact, |part| *part == Expr::Result) => self.grant(fact),
                    Some(result)
                        if !fold::mentions(
                            &fact,
                            |part| matches!(part, Expr::At(_, inner) if fold::mentions(inner, |it| *it == Expr::Result)),
                        ) =>
                    {
                        self.grant(fold::substitute(&fact, &Expr::Result, result));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Once a body is complete: has it check the open structs at each call and return.
    pub fn check_open_structs(&mut self) {
        let open = std::mem::take(&mut self.code.upkeep.open);
        let plain = |op, loc| Statement { op, loc, frame: None, volatile: false };
        for Open { invariant, name, register, intact, is_written } in open {
            let (pointer, text) = (Expr::Reg(register), self.invariant_text(invariant));
            for block in (0..self.code.blocks.len()).filter(|_| is_written) {
                let mut statements = Vec::new();
                for statement in std::mem::take(&mut self.code.blocks[block].statements) {
                    let loc = statement.loc;
                    let Some(arguments) = self.arguments_seen_by_users(&statement.op) else {
                        statements.push(statement);
                        continue;
                    };
                    let is_handed = |argument: Expr| fold::binary(Binary::SameObject, argument, pointer.clone());
                    let handed = arguments.into_iter().map(is_handed).fold(fold::boolean(false), fold::or);
                    let site = self.site_at(Check::Constraint, loc, format!("{name} at a call ({text})"));
                    statements.push(plain(Op::Check(site, fold::implies(handed, intact.clone())), loc));
                    let site = self.site_at(Check::Unsupported, loc, "a call while an invariant is broken".to_owned());
                    statements.push(plain(Op::Check(site, intact.clone()), loc));
                    statements.extend([plain(Op::Assign(register, Expr::Null), loc), statement]);
                }
                let loc = self.code.blocks[block].loc;
                if matches!(self.code.blocks[block].exit, Exit::Return(_)) {
                    let site = self.site_at(Check::Constraint, loc, format!("{name} on return ({text})"));
                    statements.push(plain(Op::Check(site, intact.clone()), loc));
                }
                self.code.blocks[block].statements = statements;
            }
            let loc = self.code.blocks[0].loc;
            self.code.blocks[0].statements.insert(0, plain(Op::Assign(register, Expr::Null), loc));
        }
    }

    /// The pointers that a call passes, unless it is of a library function that calls nothing back.
    fn arguments_seen_by_users(&self, op: &Op) -> Option<Vec<Expr>> {
        let Op::Call(call) = op else { return None };
        let target = |ty: crate::ir::TypeId| match self.types.types[ty.index()].kind {
            crate::ir::TypeKind::Pointer(pointer) => Some(&self.types.types[pointer.target.index()].kind),
            _ => None,
        };
        let calls_back = call.arguments.iter().any(|it| target(it.ty) == Some(&crate::ir::TypeKind::Function));
        let is_library =
            matches!(call.callee, Callee::Direct(id) if self.functions[id.index()].provenance == Provenance::Library);
        let pointers = call.arguments.iter().filter(|it| target(it.ty).is_some()).map(|it| it.value.clone());
        (calls_back || !is_library).then(|| pointers.collect())
    }

    /// The first value of each static object is checked on a constant copy, in a function of its own.
    pub fn check_static_invariants(&mut self) {
        while let Some((id, ty, position)) = self.invariants.statics.pop() {
            let global = self.globals[id.index()].clone();
            if global.initialiser.is_none() || self.outlines.is_some() {
                continue;
            }
            let (loc, text) = (global.loc, format!("the first value of {}", global.name));
            self.globals.push(Global { read_only: true, is_static: true, ..global });
            let copy = Expr::Global(GlobalId(self.globals.len() as u32 - 1));
            let outcome = self.file_scope_function(position, loc, |this| {
                let start = this.unit().items.first().map(|item| item.declaration.span);
                let valid = this.validity(&ty, copy, false, start.unwrap_or_else(lang_c::span::Span::none).into())?;
                let site = this.site_at(Check::Constraint, loc, text);
                this.code.loc = loc;
                this.code.emit(Op::Check(site, valid));
                Ok(())
            });
            outcome.unwrap_or_else(|fault| self.report(&fault));
        }
    }
}

/// Whether the condition depends on memory outside its subject, which could change with no check.
fn reads_elsewhere(condition: &Expr, subject: &Binding) -> bool {
    let (own, whole) = match subject {
        Binding::Object(memory) => (Some(fold::root(&memory.base)), Some(&memory.base)),
        Binding::Value(value) => (None, Some(&value.expr)),
        _ => (None, None),
    };
    let is_own = |pointer: &Expr| Some(fold::root(pointer)) == own || matches!(fold::root(pointer), Expr::Global(_));
    let mut elsewhere = false;
    let mut pending = vec![condition];
    while let Some(part) = pending.pop() {
        match part {
            _ if Some(part) == whole => continue,
            Expr::Load(access) => elsewhere |= !is_own(&access.pointer),
            Expr::Unary(Unary::StringLength | Unary::Freeable, pointer) => elsewhere |= !is_own(pointer),
            Expr::Call(..) => elsewhere |= subject_holds_pointers(subject),
            _ => {}
        }
        part.for_each_operand(|operand| pending.push(operand));
    }
    elsewhere
}

fn subject_holds_pointers(subject: &Binding) -> bool {
    fn holds(ty: &Ty) -> bool {
        ty.is_pointer()
            || ty.element().is_some_and(holds)
            || ty.record().is_some_and(|record| record.fields().iter().any(|field| holds(&field.ty)))
    }
    match subject {
        Binding::Object(memory) => holds(&memory.ty),
        Binding::Value(value) => holds(&value.ty),
        _ => false,
    }
}
