//! Objects of static storage and their initial values.

use std::collections::BTreeMap;

use lang_c::ast::Expression;

use super::builder::{Builder, Evaluation};
use super::context::{Lowerer, Outcome};
use super::fold;
use super::initialiser::{Entry, Plan};
use super::link::{Definition, SymbolId};
use super::types::{Kind, Length, Ty};
use crate::ir::{Expr, Global, GlobalId, InitialValue};
use crate::source::Loc;

/// Stands for an object where no code is kept. Each symbol gets its own, counting down from here.
pub const PLACEHOLDER: u32 = u32::MAX;

fn is_zero(value: &Expr) -> bool {
    matches!(value, Expr::Null | Expr::Float(_, 0)) || fold::constant(value).is_some_and(|value| value == 0)
}

impl<'a> Lowerer<'a> {
    /// Whether the objects and functions that are named now must exist in the program.
    pub fn keeps_names(&self) -> bool {
        self.linker.linked && self.code.evaluation != Evaluation::Skipped
    }

    /// A new object with no linkage, all zero.
    pub fn add_global(&mut self, name: String, loc: Loc, ty: &Ty) -> GlobalId {
        let global = Global {
            name,
            loc,
            ty: self.types.intern(ty),
            size: ty.size(),
            is_static: true,
            read_only: ty.is_constant(),
            address_escapes: false,
            stored_to: false,
            links: None,
            placed: false,
            initialiser: Some(Vec::new()),
        };
        self.globals.push(global);
        GlobalId(self.globals.len() as u32 - 1)
    }

    /// The object of a resolved symbol, made and initialised on first use.
    pub fn global_id(&mut self, symbol_id: SymbolId) -> GlobalId {
        if let Some(&id) = self.linker.global_ids.get(&symbol_id) {
            return id;
        }
        let symbol = &self.linker[symbol_id];
        let (definition, position, loc, mut ty) =
            (symbol.definition.clone(), symbol.position, symbol.loc, symbol.ty.clone());
        if let (Some(Definition::Tentative), Kind::Array(_, length @ Length::Unknown)) = (&definition, &mut ty.kind) {
            *length = Length::Fixed(1);
        }
        let id = self.add_global(symbol.name.clone(), loc, &ty);
        self.linker.global_ids.insert(symbol_id, id);
        let (symbol, global) = (&self.linker[symbol_id], &mut self.globals[id.index()]);
        (global.is_static, global.placed) = (self.linker.is_private(symbol_id), symbol.placed);
        match definition {
            Some(Definition::Initialised(plan)) => {
                let code = std::mem::take::<Builder>(&mut self.code);
                let outcome = self.isolated(position, loc, |this| this.initialise_global(id, &plan));
                self.code = code;
                outcome.unwrap_or_else(|fault| self.report(&fault));
            }
            Some(Definition::Tentative) if !symbol.uninitialised => {}
            None if ty.has_flexible_member() => (global.size, global.initialiser) = (None, None),
            _ => global.initialiser = None,
        }
        self.note_static(id, &ty, position);
        id
    }

    pub fn note_static(&mut self, id: GlobalId, ty: &Ty, position: super::context::Position) {
        let mut ty = ty.clone();
        if let (Kind::Array(element, length), Some(size)) = (&mut ty.kind, self.globals[id.index()].size) {
            *length = Length::Fixed(size / element.size().unwrap_or(1).max(1));
        }
        if self.has_invariant(&ty) {
            self.invariants.statics.push((id, ty, position));
        }
    }

    /// An initialiser that is not modelled leaves the contents unknown.
    pub fn initialise_global(&mut self, id: GlobalId, plan: &Plan<'a>) -> Outcome<()> {
        let ty = self.types.intern(&plan.ty);
        let global = &mut self.globals[id.index()];
        (global.ty, global.size, global.initialiser) = (ty, Some(plan.size), None);
        let outer = std::mem::replace(&mut self.code.initialises_static, true);
        let outcome = self.aside(Evaluation::Constant, |this| this.initial_values(plan));
        self.code.initialises_static = outer;
        match outcome {
            Ok((values, _)) => self.globals[id.index()].initialiser = Some(values),
            Err(fault) if fault.invalid => return Err(fault),
            Err(fault) => {
                let name = &self.globals[id.index()].name;
                self.assumptions
                    .push(format!("{name} may start with any value: its initialiser uses {}", fault.message));
            }
        }
        Ok(())
    }

    fn initial_values(&mut self, plan: &Plan<'a>) -> Outcome<Vec<InitialValue>> {
        let (mut values, mut reached, mut overlaps) = (Vec::new(), 0, false);
        for entry in &plan.entries {
            overlaps |= entry.slot.first_bit() < reached;
            reached = reached.max(entry.slot.first_bit() + entry.slot.bit_count());
            self.entry_values(entry, &mut values)?;
        }
        for (slot, index) in &plan.tags {
            let ty = self.types.intern(&slot.ty);
            values.push(InitialValue { offset: slot.offset, ty, bits: None, value: Expr::int(*index) });
        }
        if overlaps || !plan.tags.is_empty() {
            let place = |value: &InitialValue| (value.offset, value.bits.map_or(0, |bits| bits.start));
            let mut latest = BTreeMap::new();
            latest.extend(values.into_iter().map(|value| (place(&value), value)));
            values = latest.into_values().collect();
        }
        values.retain(|initial| !is_zero(&initial.value));
        Ok(values)
    }

    fn entry_values(&mut self, entry: &Entry<'a>, values: &mut Vec<InitialValue>) -> Outcome<()> {
        let Entry { slot, value: source } = entry;
        if let (Some(element), Expression::StringLiteral(text)) = (slot.ty.element(), &source.node) {
            let units = self.decode_string(text).1;
            values.extend(self.text_values(&slot.ty, element, slot.offset, &units));
            return Ok(());
        }
        let value = self.value(source)?;
        let value = self.convert(value, &slot.ty, source.span.into())?;
        if !fold::is_constant(&value.expr) {
            return self.unmodelled(source.span, "a value that is not constant");
        }
        if slot.ty.is_scalar() {
            let value = self.narrow_to_field(value, slot.bits, source.span.into()).expr;
            values.push(InitialValue { offset: slot.offset, ty: self.types.intern(&slot.ty), bits: slot.bits, value });
            return Ok(());
        }
        let Some((start, copied)) = self.initial_values_at(&value.expr, slot.ty.size().unwrap_or(0)) else {
            return self.unmodelled(source.span, "a struct that is not constant");
        };
        values.extend(copied.iter().map(|it| InitialValue { offset: it.offset - start + slot.offset, ..it.clone() }));
        Ok(())
    }

    /// As much of a string as the array holds, without the terminator.
    pub fn text_values(&mut self, array: &Ty, element: &Ty, offset: u64, units: &[u32]) -> Vec<InitialValue> {
        let (Some(integer), Some(Length::Fixed(length))) = (element.integer(), array.length()) else {
            return Vec::new();
        };
        let ty = self.types.intern(element);
        let value = |(index, &unit): (u64, &u32)| InitialValue {
            offset: offset + index * u64::from(integer.size),
            ty,
            bits: None,
            value: fold::wrap(integer.range(), Expr::int(unit)),
        };
        (0..length).zip(units).map(value).collect()
    }

    /// The offset of a constant pointer in its object, and the initial values of `size` bytes there.
    fn initial_values_at(&self, pointer: &Expr, size: u64) -> Option<(u64, &[InitialValue])> {
        let (Expr::Global(id), start) = fold::displacement(pointer)? else { return None };
        let (global, start) = (self.globals.get(id.index())?, u64::try_from(start).ok()?);
        let values = global.initialiser.as_ref().filter(|_| global.size >= start.checked_add(size))?;
        let from = |offset| values.partition_point(|value| value.offset < offset);
        Some((start, &values[from(start)..from(start + size)]))
    }

    /// What a scalar of a `const` object holds, which compilers accept as a constant.
    pub fn constant_contents(&mut self, pointer: &Expr, ty: &Ty) -> Option<Expr> {
        let Expr::Global(id) = fold::root(pointer) else { return None };
        let object_type = self.globals.get(id.index()).filter(|global| global.read_only)?.ty;
        let id = self.types.intern(ty);
        match self.initial_values_at(pointer, ty.size()?)? {
            (start, [only]) if (only.offset, only.ty, only.bits) == (start, id, None) => Some(only.value.clone()),
            (_, []) if object_type == id => Some(super::convert::zero(ty)),
            _ => None,
        }
    }
}
