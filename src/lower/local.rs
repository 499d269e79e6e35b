//! Declarations in a block, and the other objects that live as long as one.

use lang_c::ast::{CompoundLiteral, Declaration, Expression, Identifier, Initializer};
use lang_c::span::Node;

use super::builder::Evaluation;
use super::context::{Binding, Lowerer, Outcome, Source, Value};
use super::convert::zero;
use super::declarator::{Declared, Storage};
use super::fold;
use super::initialiser::{Entry, Plan, Slot};
use super::jump::Resident;
use super::outline;
use super::place::{Memory, Variable};
use super::types::{Kind, Ty};
use crate::checks::Check;
use crate::frontend::syntax::{self, attribute};
use crate::ir::{Access, Expr, Local, LocalId, Member, Op, Span};

/// A longer string is copied from its literal instead of being stored element by element.
const LONGEST_SPELLED_TEXT: usize = 64;

fn is_list(initialiser: &Node<Initializer>) -> bool {
    matches!(initialiser.node, Initializer::List(_))
}

impl<'a> Lowerer<'a> {
    pub fn local_declaration(&mut self, declaration: &'a Declaration) -> Outcome<()> {
        let specifiers = self.specifiers(&declaration.specifiers)?;
        for declarator in &declaration.declarators {
            let mut declared = self.declared(&specifiers, Some(&declarator.node.declarator))?;
            let initialiser = declarator.node.initializer.as_ref();
            self.infer_type(&specifiers, &mut declared, initialiser)?;
            // Reading it again only for its type would double the work at each level of nested macros.
            let initialiser =
                initialiser.filter(|_| !specifiers.inferred || self.code.evaluation != Evaluation::Skipped);
            let Some(name) = declared.name else { continue };
            if self.code.in_ghost_code {
                declared.ty = declared.ty.qualified(|all| all.ghost = true);
            }
            self.at(name.span);
            match specifiers.storage {
                Storage::Typedef => self.define_typedef(name, declared)?,
                storage if storage == Storage::Extern || declared.ty.signature().is_some() => {
                    self.declare_symbol(name, &specifiers, &declared, !self.is_reported())?;
                }
                _ if declared.ty.is_sequence() => match initialiser.map(|it| &it.node) {
                    Some(Initializer::Expression(value)) => self.sequence_variable(&name.node.name, value)?,
                    _ => return self.unmodelled(name.span, "a sequence with no initialiser"),
                },
                Storage::Static => self.static_variable(name, &declared, initialiser)?,
                _ if declared.attributes.has(attribute::GHOST) => {
                    self.in_ghost_code(|this| this.automatic_variable(name, declared, initialiser))?;
                }
                _ => self.automatic_variable(name, declared, initialiser)?,
            }
        }
        Ok(())
    }

    fn static_variable(
        &mut self,
        name: &Node<Identifier>,
        declared: &Declared<'a>,
        initialiser: Option<&'a Node<Initializer>>,
    ) -> Outcome<()> {
        let id = self.add_global(name.node.name.clone(), self.loc(name.span), &declared.ty);
        let object = |ty: &Ty, size| {
            let mut memory = Memory::named(Expr::Global(id), ty.clone(), name.span).read_only(ty.is_constant());
            memory.extent = size;
            Binding::Object(Box::new(memory))
        };
        self.bind(&name.node.name, object(&declared.ty, declared.ty.size()));
        let left_alone = declared.attributes.has(attribute::AT) || declared.attributes.has("noinit");
        self.globals[id.index()].placed = left_alone || declared.attributes.has("section");
        if let Some(initialiser) = initialiser {
            let plan = self.plan(&declared.ty, initialiser)?;
            self.bind(&name.node.name, object(&plan.ty, Some(plan.size)));
            self.initialise_global(id, &plan)?;
        } else if left_alone {
            self.globals[id.index()].initialiser = None;
        }
        self.note_static(id, &declared.ty, self.position);
        Ok(())
    }

    /// Whether a variable that is declared at this offset can be a register.
    pub fn fits_register(&self, ty: &Ty, position: usize) -> bool {
        ty.is_scalar() && !ty.is_shared() && !self.code.survey.addressed.contains(&position)
    }

    fn automatic_variable(
        &mut self,
        name: &Node<Identifier>,
        declared: Declared<'a>,
        initialiser: Option<&'a Node<Initializer>>,
    ) -> Outcome<()> {
        if initialiser.is_some() {
            self.mark_code(name.span);
        }
        let cleanup = declared.attributes.argument("cleanup");
        if cleanup.is_none() && self.fits_register(&declared.ty, name.span.start) {
            return self.register_variable(name, declared.ty, initialiser);
        }
        // The initialiser may mention the variable, if only for its type.
        self.bind(
            &name.node.name,
            Binding::Object(Box::new(Memory::automatic(Expr::Result, declared.ty.clone(), name.span))),
        );
        let plan = initialiser.map(|initialiser| self.plan(&declared.ty, initialiser)).transpose()?;
        let ty = plan.as_ref().map_or(&declared.ty, |plan| &plan.ty);
        let memory = match self.code.jumps.reserved.get(&name.span.start).copied().zip(ty.size()) {
            Some((local, size)) => self.take_reserved(local, name, ty, size, plan.is_none()),
            None => self.begin_object(&name.node.name, ty, name.span.into())?,
        };
        self.bind(&name.node.name, Binding::Object(Box::new(memory.clone())));
        if let Some(plan) = plan {
            self.initialise_object(&memory.base, &plan, initialiser.is_some_and(is_list))?;
        }
        if let Some(function) = cleanup {
            let binding =
                if let Expression::Identifier(it) = &function.node { self.lookup(&it.node.name) } else { None };
            let Some(&Binding::Symbol(symbol, _)) = binding else {
                return self.invalid(function.span, "`cleanup` needs the name of a function");
            };
            let address = self.address(memory);
            self.code.jumps.admit(Resident::Cleanup(symbol, address, function.span));
        }
        Ok(())
    }

    /// Each time that a declaration with no initialiser is reached, its object loses its value.
    fn take_reserved(&mut self, local: LocalId, name: &Node<Identifier>, ty: &Ty, size: u64, unset: bool) -> Memory {
        let (size, blank) = (Expr::int(size), self.new_local(&name.node.name, ty));
        self.code.locals[local.index()] = self.code.locals[blank.index()].clone();
        self.code.jumps.reserved_sizes.insert(local, size.clone());
        self.record_variable(outline::Slot::Local(local), &name.node.name, name.span);
        if unset {
            self.code.emit(Op::Begin { local: blank, size: size.clone() });
            self.code.emit(Op::Copy { to: Expr::Local(local), from: Expr::Local(blank), size });
            self.code.emit(Op::End(blank));
        }
        Memory::automatic(Expr::Local(local), ty.clone(), name.span).read_only(ty.is_constant())
    }

    fn register_variable(
        &mut self,
        name: &Node<Identifier>,
        ty: Ty,
        initialiser: Option<&'a Node<Initializer>>,
    ) -> Outcome<()> {
        let (register, bypassed) =
            (self.register(&name.node.name, &ty), self.code.survey.bypassed.contains(&name.span.start));
        self.record_variable(outline::Slot::Register(register), &name.node.name, name.span);
        let mut variable = Variable { register, ty, may_be_unset: bypassed || initialiser.is_none(), known: None };
        self.bind(&name.node.name, Binding::Register(variable.clone()));
        if variable.may_be_unset {
            self.code.emit(Op::Unset(register));
        }
        if bypassed {
            self.code.jumps.admit(Resident::Register(register));
        }
        let Some(initialiser) = initialiser else { return Ok(()) };
        let value = match self.plan(&variable.ty, initialiser)?.entries.first() {
            Some(entry) => {
                let value = self.initial_value(entry.value, is_list(initialiser))?;
                self.convert(value, &variable.ty, entry.value.span.into())?.expr
            }
            None => zero(&variable.ty),
        };
        if variable.ty.is_constant() && !bypassed && fold::is_constant(&value) {
            variable.known = Some(value.clone());
            self.bind(&name.node.name, Binding::Register(variable));
        }
        self.at(name.span);
        self.code.emit(Op::Assign(register, value));
        Ok(())
    }

    fn initial_value(&mut self, expr: &'a syntax::Expr, is_listed: bool) -> Outcome<Value> {
        if is_listed {
            self.quietly(Check::InitialiserEffect, expr.span, |this| this.value(expr))
        } else {
            self.value(expr)
        }
    }

    pub fn new_local(&mut self, name: &str, ty: &Ty) -> LocalId {
        let local = Local { name: name.to_owned(), ty: self.type_id(ty), read_only: ty.is_constant() };
        self.code.locals.push(local);
        LocalId(self.code.locals.len() as u32 - 1)
    }

    /// An uninitialised object that lasts until the end of the current block.
    pub fn begin_object(&mut self, name: &str, ty: &Ty, source: Source) -> Outcome<Memory> {
        if ty.is_void() {
            return self.invalid(source, "an object cannot be `void`");
        }
        let (size, local) = (self.size_of(ty, source.whole)?, self.new_local(name, ty));
        self.record_variable(outline::Slot::Local(local), name, source.operator);
        self.at(source);
        self.code.emit(Op::Begin { local, size: size.clone() });
        self.code.jumps.admit(Resident::Local { local, size });
        Ok(Memory::automatic(Expr::Local(local), ty.clone(), source).read_only(ty.is_constant()))
    }

    pub fn temporary_object(&mut self, ty: &Ty, source: Source) -> Outcome<Memory> {
        self.begin_object("", &ty.unqualified(), source)
    }

    pub fn compound_literal(&mut self, literal: &'a Node<CompoundLiteral>) -> Outcome<Memory> {
        let ty = self.type_name(&literal.node.type_name)?;
        let plan = self.plan_list(&ty, &literal.node.initializer_list, literal.span)?;
        if !self.keeps_names() {
            return Ok(Memory::automatic(Expr::Result, plan.ty, literal.span));
        }
        if self.code.evaluation == Evaluation::Constant || self.in_spec() {
            let id = self.add_global(self.text(literal.span.into()), self.loc(literal.span), &plan.ty);
            self.initialise_global(id, &plan)?;
            return Ok(Memory::named(Expr::Global(id), plan.ty, literal.span).read_only(ty.is_constant()));
        }
        let memory = self.begin_object("", &plan.ty, literal.span.into())?;
        self.initialise_object(&memory.base, &plan, true)?;
        Ok(memory)
    }

    fn initialise_object(&mut self, object: &Expr, plan: &Plan<'a>, is_list: bool) -> Outcome<()> {
        let end = |covered: u128, entry: &Entry| {
            let adjoins = entry.slot.first_bit() == covered && entry.slot.ty.element().is_none();
            if adjoins { covered + entry.slot.bit_count() } else { covered }
        };
        let size = plan.ty.size().unwrap_or(0);
        if plan.entries.iter().fold(0, end) < u128::from(size) * 8 {
            let span = Span { pointer: object.clone(), size: Expr::int(size) };
            self.code.emit(Op::Fill { span, byte: Expr::int(0) });
        }
        for Entry { slot, value: source } in &plan.entries {
            if slot.offset + slot.ty.bytes_touched(slot.bits) > size {
                return self
                    .invalid(source.span, "only a static object can have its flexible array member initialised");
            }
            let to = fold::offset(object.clone(), Expr::int(slot.offset));
            let member = self.member_holding(&plan.ty, slot);
            if let (Some(element), Expression::StringLiteral(text)) = (slot.ty.element(), &source.node) {
                let units = self.decode_string(text).1;
                let values = self.text_values(&slot.ty, element, 0, &units);
                if values.len() > LONGEST_SPELLED_TEXT {
                    let (from, size) = (self.string(text).base, values.len() as u64 * element.size().unwrap_or(1));
                    self.code.emit(Op::Copy { to, from, size: Expr::int(size) });
                    continue;
                }
                for unit in values {
                    let pointer = fold::offset(to.clone(), Expr::int(unit.offset));
                    self.code.emit(Op::Store(Access { pointer, ty: unit.ty, bits: None, member }, unit.value));
                }
                continue;
            }
            let value = self.initial_value(source, is_list)?;
            let value = self.convert(value, &slot.ty, source.span.into())?;
            let value = self.narrow_to_field(value, slot.bits, source.span.into()).expr;
            self.at(source.span);
            let op = match slot.ty.is_scalar() {
                true => Op::Store(Access { pointer: to, ty: self.type_id(&slot.ty), bits: slot.bits, member }, value),
                false => Op::Copy { to, from: value, size: self.size_of(&slot.ty, source.span)? },
            };
            self.code.emit(op);
        }
        for (slot, index) in &plan.tags {
            let (pointer, ty) = (fold::offset(object.clone(), Expr::int(slot.offset)), self.type_id(&slot.ty));
            self.code.emit(Op::Store(Access { pointer, ty, bits: None, member: None }, Expr::int(*index)));
        }
        match plan.entries.first() {
            Some(first) if is_list || plan.ty.element().is_some() => {
                self.check_initialised(object, &plan.ty, first.value.span.into())
            }
            _ => Ok(()),
        }
    }

    /// What the lvalue that names a slot would give as [`Access::member`].
    fn member_holding(&mut self, object: &Ty, slot: &Slot) -> Option<Member> {
        let (mut ty, mut bit) = (object, slot.first_bit());
        let (mut member, mut in_array): (Option<Member>, bool) = (None, false);
        loop {
            match &ty.kind {
                Kind::Array(element, _) => {
                    bit = bit.checked_rem(u128::from(element.size()?) * 8)?;
                    (ty, in_array) = (element, member.is_some());
                }
                Kind::Record(record) if record.union || record.opaque => return None,
                Kind::Record(record) => {
                    let first_bit = |offset: u64, start: u8| u128::from(offset) * 8 + u128::from(start);
                    let before = record
                        .fields()
                        .partition_point(|it| first_bit(it.offset, it.bits.map_or(0, |bits| bits.start)) <= bit);
                    let field = record.fields().get(before.checked_sub(1)?)?;
                    if !in_array {
                        let (record, base) = member.map_or_else(|| (self.type_id(ty), 0), |it| (it.record, it.start));
                        let start = base + field.offset;
                        member = Some(Member { record, start, end: start + field.size() });
                    }
                    (ty, bit) = (&field.ty, bit - first_bit(field.offset, 0));
                }
                _ => return member,
            }
        }
    }
}
