//! Lvalues, and the checks that guard reading, writing and taking their address.

use lang_c::span::Span;

use super::builder::Evaluation;
use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::types::{Field, Integer, Length, Ty};
use crate::checks::Check;
use crate::frontend::Rank;
use crate::ir::{Access, Binary, Bits, Expr, IntType, Member, Op, RegId, SnapshotId, Unary};

/// A scalar that lives in a register.
#[derive(Clone, Debug)]
pub struct Variable {
    pub register: RegId,
    pub ty: Ty,
    pub may_be_unset: bool,
    /// The constant that initialised it, if it is `const`.
    pub known: Option<Expr>,
}

/// How far an lvalue can stray from what its base is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Within,
    /// `*p` and `p->f`.
    Single,
    Indexed,
}

/// The way from the outermost struct to an lvalue.
#[derive(Clone, Copy, Debug)]
enum Path {
    Start,
    Following(Member),
    /// It has entered an array, or a union.
    Ended(Option<Member>),
}

/// A struct or union on the way to an lvalue, where an annotation may speak of it.
#[derive(Clone, Debug)]
pub struct Step {
    pub record: Ty,
    pub pointer: Expr,
    pub field: usize,
    /// Whether the record's invariant speaks of that field.
    pub is_constrained: bool,
}

/// An lvalue in memory, with the checks that an access to it still needs.
#[derive(Clone, Debug)]
pub struct Memory {
    pub base: Expr,
    /// In bytes.
    pub offset: Expr,
    pub ty: Ty,
    pub bits: Option<Bits>,
    pub reach: Reach,
    /// The bytes that `base` is bounded to, where they are known and start at it.
    pub extent: Option<u64>,
    pub may_be_null: bool,
    /// Reached through a pointer, so it may be dead or read-only.
    pub indirect: bool,
    pub is_read_only: bool,
    pub may_be_unset: bool,
    /// The state in which a specification reads it, if not the current one.
    pub snapshot: Option<SnapshotId>,
    pub source: Source,
    pub trail: Vec<Step>,
    path: Path,
    /// Whether the last step to it was to a member.
    is_member: bool,
}

#[derive(Clone)]
pub enum Place {
    Register(Variable, Span),
    Memory(Box<Memory>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    Update,
}

impl Memory {
    /// A whole object, all of it initialised and writable.
    pub fn named(base: Expr, ty: Ty, source: impl Into<Source>) -> Memory {
        Memory {
            base,
            offset: Expr::int(0),
            extent: ty.size(),
            ty,
            bits: None,
            reach: Reach::Within,
            may_be_null: false,
            indirect: false,
            is_read_only: false,
            may_be_unset: false,
            snapshot: None,
            source: source.into(),
            trail: Vec::new(),
            path: Path::Start,
            is_member: false,
        }
    }

    /// A part of an automatic object, or of a struct value.
    pub fn automatic(base: Expr, ty: Ty, source: impl Into<Source>) -> Memory {
        let whole = matches!(base, Expr::Local(_));
        let named = Memory::named(base, ty, source);
        Memory { may_be_unset: true, extent: named.extent.filter(|_| whole), ..named }
    }

    pub fn read_only(self, is_read_only: bool) -> Memory {
        Memory { is_read_only, ..self }
    }

    pub fn pointer(&self) -> Expr {
        fold::offset(self.base.clone(), self.offset.clone())
    }

    pub fn member(&self) -> Option<Member> {
        match self.path {
            Path::Start => None,
            Path::Following(member) => Some(member),
            Path::Ended(member) => member,
        }
    }

    fn bounds(&self, size: Expr) -> Expr {
        match (fold::constant(&self.offset), fold::constant(&size), self.extent) {
            (Some(offset), Some(size), Some(extent)) => fold::boolean(offset >= 0 && offset + size <= extent as i128),
            _ => fold::in_bounds(self.pointer(), size, self.reach == Reach::Single),
        }
    }
}

impl From<Memory> for Place {
    fn from(memory: Memory) -> Place {
        Place::Memory(Box::new(memory))
    }
}

impl Place {
    pub fn ty(&self) -> &Ty {
        match self {
            Place::Register(variable, _) => &variable.ty,
            Place::Memory(memory) => &memory.ty,
        }
    }
}

impl Lowerer<'_> {
    /// `*pointer`.
    pub fn pointee(&mut self, pointer: Value, source: Source) -> Outcome<Memory> {
        let Some(ty) = pointer.ty.pointee().cloned() else {
            return self.invalid(source, format!("`{}` is not a pointer", pointer.ty));
        };
        if self.is_outlined_stream(&pointer.ty) {
            self.record_breach(Check::FileContents, source, true);
        }
        let may_be_null = !(self.in_spec() && pointer.ty.qualifiers.non_null);
        let named = Memory::named(self.share(pointer).expr, ty, source);
        Ok(Memory { reach: Reach::Single, extent: None, may_be_null, indirect: true, may_be_unset: true, ..named })
    }

    pub fn select_member(&mut self, mut memory: Memory, name: &str, source: Source) -> Outcome<Memory> {
        let record = memory.ty.record().cloned();
        let Some(path) = record.as_ref().and_then(|record| record.find(name)) else {
            if memory.ty.is_opaque() {
                return self.unmodelled(source, format!("a member of `{}`", memory.ty));
            }
            let is_extent =
                self.in_spec() && memory.indirect && ["lwb", "upb", "lim", "all", "indices"].contains(&name);
            let hint = if is_extent { format!("; write `.{name}` on the pointer") } else { String::new() };
            return self.invalid(source, format!("`{}` has no member `{name}`{hint}", memory.ty));
        };
        for index in path {
            if let Some(record) = memory.ty.record().cloned() {
                memory = self.field(memory, &record.fields()[index]);
            }
        }
        self.forbid_ghost_in_code(Some(&memory.ty), name, source.whole)?;
        memory.source = source;
        Ok(memory)
    }

    pub fn field(&mut self, mut memory: Memory, field: &Field) -> Memory {
        self.note_constraint(&memory.ty, memory.source);
        let union = memory.ty.record().is_some_and(|record| record.union);
        if union {
            self.note_reinterpreted(&field.ty);
        }
        if let Some(record) = memory.ty.record().filter(|_| self.has_annotated_types || self.has_kinds_in_force()) {
            let index =
                record.fields().iter().position(|other| (&other.name, other.offset) == (&field.name, field.offset));
            let is_constrained = self.is_constrained_member(record, &field.name);
            let (record, pointer) = (memory.ty.clone(), memory.pointer());
            memory.trail.extend(index.map(|field| Step { record, pointer, field, is_constrained }));
            if union && self.has_invariant(&field.ty) {
                self.note_constraint(&field.ty.clone().qualified(|all| all.constrained = true), memory.source);
            }
        }
        let within = |record, start: u64| {
            Path::Following(Member { record, start: start + field.offset, end: start + field.offset + field.size() })
        };
        memory.path = match memory.path {
            _ if union || field.size() == 0 || !self.keeps_names() => Path::Ended(None),
            Path::Start => within(self.types.intern(&memory.ty), 0),
            Path::Following(outer) => within(outer.record, outer.start),
            ended => ended,
        };
        let outer = memory.ty.qualifiers;
        memory.ty = field.ty.clone();
        if outer.constant || outer.volatile || outer.ghost {
            memory.ty = memory.ty.qualified(|own| {
                own.constant |= outer.constant;
                own.volatile |= outer.volatile;
                own.ghost |= outer.ghost;
            });
        }
        memory.offset = fold::add(memory.offset, Expr::int(field.offset));
        memory.bits = field.bits;
        memory.is_member = true;
        memory
    }

    /// Bounds the base to the array itself, where that is a member or a row.
    pub fn narrowed(&mut self, mut array: Memory) -> Outcome<Memory> {
        let is_member = !matches!(array.path, Path::Start);
        let is_whole = !is_member && array.reach == Reach::Within && array.extent == array.ty.size();
        // Through a constant null it is part of an `offsetof`; any access still fails its null check.
        if is_whole || array.base == Expr::Null || (!is_member && array.ty.length() == Some(Length::Unknown)) {
            return Ok(array);
        }
        let flexible = matches!(array.ty.length(), Some(Length::Unknown | Length::Fixed(0)));
        let size = if flexible { Expr::int(0) } else { self.size_of(&array.ty, array.source.whole)? };
        self.check_not_null(&mut array);
        self.check_bounds(&array, size.clone());
        let bounded = match flexible {
            true => Expr::unary(Unary::Tail, array.pointer()),
            false => Expr::binary(Binary::Narrow, array.pointer(), size),
        };
        let base = if array.indirect {
            self.share(Value::new(bounded, self.address_type(array.ty.element().unwrap_or(&array.ty).clone()))).expr
        } else {
            bounded
        };
        let extent = array.ty.size().filter(|_| !flexible);
        Ok(Memory { base, offset: Expr::int(0), extent, reach: Reach::Within, ..array })
    }

    /// Moves on by `index` elements of type `element`.
    pub fn element(&mut self, mut memory: Memory, element: Ty, index: Value, source: Source) -> Outcome<Memory> {
        let step = fold::mul(self.share(index).expr, self.size_of(&element, source.whole)?);
        if let Path::Following(member) = memory.path {
            memory.path = Path::Ended(Some(member));
        }
        let offset = fold::add(memory.offset, step);
        Ok(Memory { offset, ty: element, reach: Reach::Indexed, source, is_member: false, ..memory })
    }

    pub fn check_not_null(&mut self, memory: &mut Memory) {
        if std::mem::take(&mut memory.may_be_null) {
            self.check(Check::Null, memory.source, fold::not(fold::is_null(memory.base.clone())));
        }
    }

    fn check_bounds(&mut self, memory: &Memory, size: Expr) {
        if memory.reach != Reach::Within {
            self.check(Check::Bounds, memory.source, memory.bounds(size));
        }
    }

    /// Checks all that must hold for the memory to be used, and describes a scalar access to it.
    pub fn access(&mut self, memory: &mut Memory, usage: Use) -> Outcome<Access> {
        self.note_constraint(&memory.ty, memory.source);
        let size = match memory.bits {
            Some(_) => Expr::int(memory.ty.bytes_touched(memory.bits)),
            None => self.size_of(&memory.ty, memory.source.whole)?,
        };
        self.check_not_null(memory);
        if memory.indirect {
            self.check(Check::Lifetime, memory.source, Expr::unary(Unary::Live, memory.base.clone()));
        }
        self.check_bounds(memory, size);
        if usage != Use::Read && memory.indirect {
            self.check(Check::ReadOnly, memory.source, Expr::unary(Unary::Writable, memory.base.clone()));
        } else if usage != Use::Read && memory.is_read_only {
            self.check(Check::ReadOnly, memory.source, fold::boolean(false));
        }
        let ty = self.type_id(&memory.ty);
        let access = Access { pointer: memory.pointer(), ty, bits: memory.bits, member: memory.member() };
        // Hardware sets what a `volatile` pointer reaches.
        let is_device = memory.indirect && memory.ty.qualifiers.volatile;
        if usage != Use::Write && memory.may_be_unset && memory.ty.is_scalar() && !is_device {
            self.check(Check::Uninit, memory.source, Expr::Initialised(Box::new(access.clone())));
            self.owe_element(memory, &access);
        }
        self.keep_invariants(memory, &access, usage)?;
        Ok(access)
    }

    pub fn load(&mut self, place: Place) -> Outcome<Value> {
        let mut memory = match place {
            Place::Register(variable, span) => return self.read_register(&variable, span),
            Place::Memory(memory) => *memory,
        };
        if let Some(element) = memory.ty.element().cloned() {
            if memory.snapshot.is_some() && memory.snapshot != self.earlier_state() {
                return self
                    .unmodelled(memory.source, "a pointer to an array of an earlier state; put `old` around its use");
            }
            let array = self.narrowed(memory)?;
            let mut pointer = self.address(Memory { ty: element, reach: Reach::Within, ..array });
            pointer.ty.qualifiers.array = true;
            return Ok(pointer);
        }
        if memory.ty.signature().is_some() {
            return Ok(self.address(memory));
        }
        if memory.ty.is_void() {
            return Ok(Value::void());
        }
        if self.code.evaluation == Evaluation::Skipped {
            return Ok(Value::new(Expr::Result, self.loaded_type(&memory.ty, memory.bits)));
        }
        let access = self.access(&mut memory, Use::Read)?;
        self.read(&memory, access)
    }

    pub fn read_register(&mut self, variable: &Variable, span: Span) -> Outcome<Value> {
        self.note_constraint(&variable.ty, span.into());
        if variable.may_be_unset {
            self.check(Check::Uninit, span.into(), Expr::IsSet(variable.register));
        }
        let known = variable.known.clone().filter(|_| self.code.evaluation == Evaluation::Constant);
        self.rely_on_type(&Expr::Reg(variable.register), &variable.ty)?;
        Ok(Value::new(known.unwrap_or(Expr::Reg(variable.register)), variable.ty.unqualified()))
    }

    /// Reads memory whose checks have been made.
    pub fn read(&mut self, memory: &Memory, access: Access) -> Outcome<Value> {
        let mut ty = self.loaded_type(&memory.ty, memory.bits);
        let expr = if !ty.is_scalar() {
            if memory.ty.has_shared_part() && !self.in_spec() {
                return self.snapshot_of_shared(memory);
            }
            ty.qualifiers.as_of = memory.snapshot;
            access.pointer
        } else if memory.ty.qualifiers.volatile || (memory.ty.is_shared() && !self.in_precondition()) {
            if self.in_spec() {
                return self.invalid(
                    memory.source,
                    "a specification cannot read a volatile object, and only `pre` can read an atomic one",
                );
            }
            let register = self.temporary(&ty);
            self.at(memory.source);
            self.code.emit(Op::VolatileLoad(register, access));
            Expr::Reg(register)
        } else if let Some(known) = self.known_contents(memory) {
            known
        } else if let Some(snapshot) = memory.snapshot {
            return self.read_earlier(snapshot, memory, access, ty);
        } else {
            Expr::Load(Box::new(access))
        };
        Ok(Value::new(expr, ty))
    }

    fn known_contents(&mut self, memory: &Memory) -> Option<Expr> {
        let wanted = self.code.evaluation == Evaluation::Constant && memory.bits.is_none();
        wanted.then(|| self.constant_contents(&memory.pointer(), &memory.ty))?
    }

    /// Reading a whole struct reads each of its `volatile` scalars afresh.
    fn snapshot_of_shared(&mut self, memory: &Memory) -> Outcome<Value> {
        const MOST_PARTS: u64 = 4096;
        let ty = memory.ty.unqualified();
        let copy = self.temporary_object(&ty, memory.source)?;
        let size = self.size_of(&ty, memory.source.whole)?;
        self.code.emit(Op::Copy { to: copy.pointer(), from: memory.pointer(), size });
        let checked = Memory { extent: None, ..Memory::named(memory.pointer(), memory.ty.clone(), memory.source) };
        let (mut rest, mut parts) = (vec![(checked, copy.clone())], 0);
        while let Some((mut from, mut to)) = rest.pop() {
            let length = if let Some(Length::Fixed(length)) = from.ty.length() { length } else { 0 };
            if !from.ty.has_shared_part() {
                continue;
            }
            parts += length + 1;
            if parts > MOST_PARTS {
                return self.unmodelled(memory.source, "a copy of so large a volatile struct");
            }
            if let Some(record) = from.ty.record().cloned() {
                from.ty.qualifiers.volatile = from.ty.is_shared();
                for field in record.fields().iter().rev() {
                    rest.push((self.field(from.clone(), field), self.field(to.clone(), field)));
                }
            } else if let Some(element) = from.ty.element() {
                for index in (0..length).rev() {
                    let mut part = |array: &Memory| -> Outcome<Memory> {
                        let index = Value::new(Expr::int(index), self.size_t());
                        let part = self.element(array.clone(), element.clone(), index, array.source)?;
                        Ok(Memory { reach: Reach::Within, ..part })
                    };
                    rest.push((part(&from)?, part(&to)?));
                }
            } else {
                let access = self.access(&mut from, Use::Read)?;
                let value = self.read(&from, access)?;
                let access = self.access(&mut to, Use::Write)?;
                self.code.emit(Op::Store(access, value.expr));
            }
        }
        Ok(Value::new(copy.base, ty))
    }

    /// A narrow bit-field is promoted as it is read. Whether memory holds null is left to be proved.
    pub fn loaded_type(&self, ty: &Ty, bits: Option<Bits>) -> Ty {
        let int = self.int();
        match (ty.integer(), bits) {
            (Some(integer), Some(Bits { width, .. })) if width <= int.range().bits && !ty.is_bool() => {
                Integer::standard(self.target(), Rank::Int, integer.signed || width < int.range().bits).into()
            }
            _ => ty.unqualified().qualified(|all| all.non_null &= self.in_spec()),
        }
    }

    /// `&memory`.
    pub fn address(&mut self, mut memory: Memory) -> Value {
        self.note_address_of_member(&memory);
        let displaced = fold::constant_truth(&memory.offset) != Some(false);
        let non_null = !memory.may_be_null;
        let ty = memory.ty.clone().pointer(self.target());
        if memory.base == Expr::Null && (memory.reach != Reach::Indexed || fold::constant(&memory.offset).is_some()) {
            return Value::new(fold::unary(Unary::FromAddress, memory.offset), ty);
        }
        if memory.reach == Reach::Single && displaced {
            self.check_not_null(&mut memory);
        }
        if memory.reach == Reach::Indexed || displaced {
            // `&a[n]` may lie just past the end, but there is no element there to have members.
            let is_of_element = memory.reach == Reach::Indexed && memory.is_member;
            self.check_bounds(&memory, Expr::int(memory.ty.size().filter(|_| is_of_element).unwrap_or(0)));
        }
        let array = memory.reach == Reach::Indexed;
        Value::new(memory.pointer(), ty.qualified(|all| (all.non_null, all.array) = (non_null, array)))
    }

    /// The value that a bit-field holds once it is given this one.
    pub fn narrow_to_field(&mut self, value: Value, bits: Option<Bits>, source: Source) -> Value {
        let (Some(integer), Some(Bits { width, .. })) = (value.ty.integer(), bits) else { return value };
        let ty = self.loaded_type(&value.ty, bits);
        Value::new(self.narrow(value, IntType { bits: width, signed: integer.signed }, Some(source)), ty)
    }

    /// Says once in each function that a type's invariant is neither proved nor known.
    pub fn note_constraint(&mut self, ty: &Ty, source: Source) {
        const WHAT: &str = "a contract on a function pointer, or an `invariant` in such a place";
        let runs = self.code.evaluation == Evaluation::Run && !self.in_spec();
        if ty.qualifiers.constrained && runs && self.code.noted.insert(WHAT) {
            self.note_unsupported(self.loc(source), WHAT.to_owned());
        }
    }
}
