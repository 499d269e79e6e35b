//! `writes` clauses and `disjoint`: the storage that their items name, and the checks on each write.

use lang_c::ast::{BinaryOperator as C, Expression};

use crate::checks::Check;
use crate::frontend::syntax::{self, ClauseKind, Spec};
use crate::ir::{Binary, Callee, Contract, Expr, FrameCheck, FrameId, Op, RegId, SiteId, Span, Statement, Unary};
use crate::lower::builder::Evaluation;
use crate::lower::context::{Lowerer, Outcome, Source, Value};
use crate::lower::expression::{Operand, binary_parts};
use crate::lower::fold;
use crate::lower::place::{Memory, Place, Step};
use crate::lower::types::{Signature, Ty};

/// A `writes` clause that is in force.
pub struct Frame {
    id: FrameId,
    /// The registers and locals that existed when it opened; later ones need no item.
    registers: usize,
    locals: usize,
    listed_registers: Vec<RegId>,
    lists_volatile: bool,
    kinds: Kinds,
}

/// What the `some` items name: any object of a type, or one member of each. The text is the item's.
pub type Kinds = Vec<(Ty, Option<String>, String)>;

/// What the items of a clause name.
#[derive(Default)]
pub struct Storage {
    pub spans: Vec<Span>,
    registers: Vec<RegId>,
    pub volatile: bool,
    pub kinds: Kinds,
}

/// All of the array that a pointer lies in.
pub fn whole_array(pointer: &Expr) -> Span {
    let [before, after] = [Unary::BytesBefore, Unary::BytesAfter].map(|op| Expr::unary(op, pointer.clone()));
    Span { pointer: fold::offset(pointer.clone(), before.clone()), size: fold::sub(after, before) }
}

fn is_of_kind(memory: &Memory, ty: &Ty, member: Option<&str>) -> bool {
    let is_listed = |step: &Step| {
        let field = member.and_then(|name| step.record.record()?.find(name)).map(|path| path[0]);
        step.record.is_compatible(ty) && field.is_none_or(|field| field == step.field)
    };
    (member.is_none() && memory.ty.is_compatible(ty)) || memory.trail.iter().any(is_listed)
}

impl<'a> Lowerer<'a> {
    /// An item through null names nothing, so being defined is not asked of it.
    pub(super) fn storage(&mut self, items: &'a [syntax::Expr], storage: &mut Storage) -> Outcome<()> {
        self.guarded(|this| items.iter().try_for_each(|item| this.storage_item(item, storage))).map(drop)
    }

    fn storage_item(&mut self, item: &'a syntax::Expr, storage: &mut Storage) -> Outcome<()> {
        let source = Source::from(item.span);
        let innermost = if let Expression::Member(member) = &item.node { &member.node.expression } else { item };
        match Spec::of(innermost) {
            Some(Spec::Some(name)) => {
                let ty = self.type_name(name)?;
                let member =
                    if let Expression::Member(it) = &item.node { Some(&it.node.identifier.node.name) } else { None };
                if let Some(member) = member.filter(|it| ty.record().is_none_or(|record| record.find(it).is_none())) {
                    return self.invalid(source, format!("`{ty}` has no member `{member}`"));
                }
                storage.kinds.push((ty, member.cloned(), self.text(source)));
                return Ok(());
            }
            Some(Spec::Volatile) => {
                storage.volatile = true;
                let variables = self.linker.volatile_variables(self.position.unit).into_iter();
                for symbol in variables {
                    let resolved = self.linker.resolve(symbol);
                    storage.spans.push(whole_array(&Expr::Global(self.global_id(resolved))));
                }
                return Ok(());
            }
            _ => {}
        }
        if let Some(index) = binary_parts(item).filter(|binary| binary.operator.node == C::Index)
            && let Some(Spec::Range(low, high)) = Spec::of(&index.rhs)
        {
            let array = self.operand(&index.lhs)?;
            let first = self.extent(array, source)?.first;
            let (low, high) = (self.integer_value(low)?.expr, self.integer_value(high)?.expr);
            let size = self.size_of(&first.ty, item.span)?;
            let count = match fold::sub(high, low.clone()) {
                Expr::Binary(Binary::Sub, count, step) if *step == Expr::int(1) => *count,
                difference => fold::add(difference, Expr::int(1)),
            };
            let pointer = fold::offset(first.pointer(), fold::mul(low, size.clone()));
            storage.spans.push(Span { pointer, size: fold::mul(count, size) });
            return Ok(());
        }
        let (operand, is_all) = match self.ghost_member(item)? {
            Some((receiver, "all", [])) => (self.operand(receiver)?, true),
            Some(_) => return self.unmodelled(source, "this ghost member as storage"),
            None => (self.operand(item)?, false),
        };
        match operand {
            pointer if is_all && pointer.ty().is_pointer() => {
                let Value { expr, .. } = self.read_operand(pointer)?;
                storage.spans.push(whole_array(&expr));
            }
            Operand::Place(Place::Register(variable, _)) => storage.registers.push(variable.register),
            Operand::Place(Place::Memory(memory)) => {
                storage.spans.push(self.span(&memory)?);
                let size = Expr::int(self.target().integer(crate::frontend::Rank::Short).size);
                let tags = self.tags_for(&memory).into_iter();
                storage.spans.extend(tags.map(|(tag, _)| Span { pointer: tag.pointer, size: size.clone() }));
            }
            Operand::Value(_) => return self.invalid(source, "this names no storage"),
        }
        Ok(())
    }

    fn span(&self, memory: &Memory) -> Outcome<Span> {
        let size = match (memory.bits, self.size_of(&memory.ty, memory.source.whole)) {
            (Some(_), _) => Expr::int(memory.ty.bytes_touched(memory.bits)),
            _ if memory.ty.is_void() || (memory.ty.element().is_some() && memory.ty.size().unwrap_or(0) == 0) => {
                Expr::unary(Unary::BytesAfter, memory.pointer())
            }
            (None, size) => size?,
        };
        Ok(Span { pointer: memory.pointer(), size })
    }

    pub(super) fn disjoint(&mut self, items: &'a [syntax::Expr]) -> Outcome<Expr> {
        let mut storage = Storage::default();
        self.storage(items, &mut storage)?;
        if let (Some(item), false) = (items.first(), storage.kinds.is_empty()) {
            return self.unmodelled(item.span, "`some` in `disjoint`");
        }
        let spans = &storage.spans;
        let pairs = spans.iter().enumerate().flat_map(|(index, a)| spans[index + 1..].iter().map(move |b| (a, b)));
        Ok(fold::all(pairs.map(|(a, b)| Expr::Disjoint(Box::new(a.clone()), Box::new(b.clone())))))
    }

    fn open_frame(&mut self, storage: Storage, registers: usize) {
        let id = FrameId(self.code.frame_count);
        self.code.frame_count += 1;
        self.code.emit(Op::OpenFrame(id, storage.spans));
        let locals = self.code.locals.len();
        self.code.frames.push(Frame {
            id,
            registers,
            locals,
            listed_registers: storage.registers,
            lists_volatile: storage.volatile,
            kinds: storage.kinds,
        });
    }

    pub(super) fn open_loop_frame(&mut self, storage: Storage) {
        self.open_frame(storage, self.code.registers.len());
    }

    /// A function may always write its own copies of structs. Our library's clauses are trusted.
    pub fn open_function_frame(&mut self, contract: &Contract, signature: &Signature) {
        let Some(mut spans) = contract.writes.clone().filter(|_| self.is_reported()) else { return };
        let types = signature.parameters.iter().map(|parameter| &parameter.ty).chain([&signature.result]);
        for (register, ty) in (0..).map(RegId).zip(types).filter(|(_, ty)| ty.record().is_some()) {
            spans.push(Span { pointer: Expr::Reg(register), size: Expr::int(ty.size().unwrap_or(0)) });
        }
        let (volatile, kinds) = (self.code.writes_volatile, self.code.writes_kinds.clone());
        self.open_frame(Storage { spans, registers: Vec::new(), volatile, kinds }, 0);
    }

    pub fn has_kinds_in_force(&self) -> bool {
        self.code.frames.iter().any(|frame| !frame.kinds.is_empty())
    }

    /// The items of the `writes` of what is called, if it has that clause.
    fn written_by_callee(&mut self, op: &Op) -> Option<Vec<String>> {
        let Op::Call(call) = op else { return None };
        let Callee::Direct(callee) = call.callee else { return None };
        let symbol = self.symbol_of(callee)?;
        let mut items = None;
        for contract in self.linker.contracts(symbol) {
            let unit = self.parsed.units.get(contract.position.unit)?;
            for clause in contract.clauses.iter().filter(|clause| clause.kind == ClauseKind::Writes) {
                items.get_or_insert_with(Vec::new).extend(clause.items.iter().map(|item| unit.text(item.span)));
            }
        }
        items
    }

    /// Emits a statement that may write memory: `target`, where that is known.
    pub fn emit_writing(&mut self, op: Op, target: Option<&Memory>, source: Source) {
        let by_callee = if self.has_kinds_in_force() { self.written_by_callee(&op) } else { None };
        let applies = |frame: &&Frame| match target {
            // `some(void)` is any object at all.
            _ if frame.kinds.iter().any(|(ty, ..)| ty.is_void()) => false,
            Some(memory) if frame.kinds.iter().any(|(ty, member, _)| is_of_kind(memory, ty, member.as_deref())) => {
                false
            }
            None if by_callee
                .as_ref()
                .is_some_and(|all| all.iter().all(|it| frame.kinds.iter().any(|kind| kind.2 == *it))) =>
            {
                false
            }
            Some(memory) if memory.ty.is_shared() && frame.lists_volatile => false,
            Some(memory) => !matches!(fold::root(&memory.base), Expr::Local(local) if local.index() >= frame.locals),
            None => true,
        };
        let frames: Vec<_> = self.code.frames.iter().filter(applies).map(|frame| frame.id).collect();
        let allowing_volatile = self.code.frames.iter().filter(|it| it.lists_volatile).map(|it| it.id).collect();
        let frame =
            (!frames.is_empty()).then(|| FrameCheck { site: self.frame_site(source), frames, allowing_volatile });
        // What a callee writes is known by its place, not by its type.
        if let (Some(check), None, true) = (&frame, target, self.has_kinds_in_force()) {
            let (loc, what) = (self.code.loc, "a call that writes more than the spans of a `writes` with `some`");
            self.code.sites[check.site.index()] =
                self.policy.site(Check::Unsupported, loc, what.to_owned(), self.code.provenance);
        }
        let volatile = target.is_some_and(|memory| memory.ty.is_shared());
        self.code.push(Statement { op, loc: self.code.loc, frame, volatile });
    }

    pub fn check_register_in_frames(&mut self, register: RegId, source: Source) {
        let mut older = self.code.frames.iter().filter(|frame| register.index() < frame.registers).peekable();
        if older.peek().is_some() && self.code.evaluation == Evaluation::Run && !self.code.in_ghost_code {
            let listed = older.all(|frame| frame.listed_registers.contains(&register));
            let site = self.frame_site(source);
            self.code.emit(Op::Check(site, fold::boolean(listed)));
        }
    }

    fn frame_site(&mut self, source: Source) -> SiteId {
        let site = self.site(Check::Frame, source);
        self.code.sites[site.index()].written = true;
        site
    }
}
