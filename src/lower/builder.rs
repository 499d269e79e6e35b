//! The function under construction: its blocks, registers and sites, and the temporaries that keep
//! expressions small and their values fixed.

use std::mem::{replace, take};

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::jump::Jumps;
use super::outline::Outline;
use super::spec::{Frame, SpecState};
use super::survey::Survey;
use super::types::Ty;
use crate::checks::Check;
use crate::ir::structure::KeywordLoop;
use crate::ir::{
    Block, BlockId, Exit, Expr, Local, LocalId, Op, Provenance, RegId, Register, Site, SiteId, SnapshotId, Statement,
    TypeId,
};
use crate::source::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluation {
    Run,
    /// Only a constant is of use, so nothing is checked and literals have static storage.
    Constant,
    /// Only the type is of use.
    Skipped,
}

pub struct Builder {
    pub name: String,
    pub provenance: Provenance,
    pub result: Ty,
    pub is_noreturn: bool,
    pub outline: Option<Outline>,
    /// Where a struct result goes.
    pub result_pointer: Option<RegId>,
    /// The `out` parameters.
    pub outputs: Vec<(RegId, Ty)>,
    pub blocks: Vec<Block>,
    pub current: BlockId,
    /// Of the latest operation.
    pub loc: Loc,
    pub registers: Vec<Register>,
    pub locals: Vec<Local>,
    /// The registers in which parameters that live in memory arrived.
    pub arrivals: FxHashMap<LocalId, RegId>,
    pub sites: Vec<Site>,
    pub evaluation: Evaluation,
    pub survey: Survey,
    pub jumps: Jumps,
    pub keyword_loops: FxHashMap<BlockId, KeywordLoop>,
    /// The `writes` clauses in force, outermost first.
    pub frames: Vec<Frame>,
    /// Whether the function's `writes` lists `volatile`.
    pub writes_volatile: bool,
    pub frame_count: u32,
    pub snapshot_count: u32,
    pub bound_count: u32,
    /// Present while a specification is lowered.
    pub spec: Option<SpecState>,
    pub in_ghost_code: bool,
    /// Whether the whole function is ghost code.
    pub is_ghost: bool,
    pub initialises_static: bool,
    pub parameter_count: usize,
    pub ghost_snapshots: Vec<SnapshotId>,
    pub upkeep: super::spec::Upkeep,
    /// The `some` items of the function's `writes`.
    pub writes_kinds: super::spec::Kinds,
    /// The functions on sequences that are being written out.
    pub expanding: Vec<super::link::SymbolId>,
    /// What has been reported as unsupported once for the whole function.
    pub noted: FxHashSet<&'static str>,
    /// Every assignment to a named register so far.
    assigned: Vec<RegId>,
    /// How many statements so far may change memory.
    memory_changes: usize,
}

impl Default for Builder {
    fn default() -> Builder {
        Builder {
            name: String::new(),
            provenance: Provenance::User,
            result: Ty::void(),
            is_noreturn: false,
            outline: None,
            result_pointer: None,
            outputs: Vec::new(),
            writes_volatile: false,
            blocks: vec![Block { statements: Vec::new(), exit: Exit::Stop, loc: Loc::default() }],
            current: BlockId(0),
            loc: Loc::default(),
            registers: Vec::new(),
            locals: Vec::new(),
            arrivals: FxHashMap::default(),
            sites: Vec::new(),
            evaluation: Evaluation::Run,
            survey: Survey::default(),
            jumps: Jumps::default(),
            keyword_loops: FxHashMap::default(),
            frames: Vec::new(),
            frame_count: 0,
            snapshot_count: 1,
            bound_count: 0,
            spec: None,
            in_ghost_code: false,
            is_ghost: false,
            initialises_static: false,
            parameter_count: 0,
            ghost_snapshots: Vec::new(),
            upkeep: Default::default(),
            writes_kinds: Default::default(),
            expanding: Vec::new(),
            noted: FxHashSet::default(),
            assigned: Vec::new(),
            memory_changes: 0,
        }
    }
}

/// A point in the code, to which a value's evaluation can be pinned afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    block: BlockId,
    index: usize,
    assigned: usize,
    memory_changes: usize,
}

/// A tree of up to this many nodes may be repeated.
const SHARED_SIZE: usize = 5;
/// A larger operand goes into a temporary, which bounds the depth of every tree.
pub const LARGEST_OPERAND: usize = 40;

impl Builder {
    pub fn new(name: String, provenance: Provenance, loc: Loc) -> Builder {
        Builder { name, provenance, loc, ..Builder::default() }
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block { statements: Vec::new(), exit: Exit::Stop, loc: self.loc });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Ends the current block, and goes on in `next`.
    pub fn close(&mut self, exit: Exit, next: BlockId) {
        let block = &mut self.blocks[replace(&mut self.current, next).index()];
        (block.exit, block.loc) = (exit, self.loc);
    }

    /// Ends the current block. What follows is unreachable, up to the next label.
    pub fn leave(&mut self, exit: Exit) {
        let next = self.new_block();
        self.close(exit, next);
    }

    pub fn flow_into(&mut self, next: BlockId) {
        self.close(Exit::Goto(next), next);
    }

    /// Whether nothing was emitted since `block` was started.
    pub fn is_untouched(&self, block: BlockId) -> bool {
        self.current == block && self.blocks[block.index()].statements.is_empty()
    }

    pub fn push(&mut self, statement: Statement) {
        let named = statement.op.assigned().iter().filter(|register| !self.registers[register.index()].name.is_empty());
        self.assigned.extend(named);
        let harmless = matches!(statement.op, Op::Assign(..) | Op::Check(..) | Op::VolatileLoad(..) | Op::Begin { .. });
        self.memory_changes += usize::from(!harmless);
        self.trace(&statement.op);
        self.blocks[self.current.index()].statements.push(statement);
    }

    pub fn trace(&mut self, op: &Op) {
        if let Some(outline) = &mut self.outline {
            outline.trace.push(Statement { op: op.clone(), loc: self.loc, frame: None, volatile: false });
        }
    }

    pub fn emit(&mut self, op: Op) {
        self.push(Statement { op, loc: self.loc, frame: None, volatile: false });
    }

    pub fn mark(&self) -> Mark {
        let index = self.blocks[self.current.index()].statements.len();
        Mark { block: self.current, index, assigned: self.assigned.len(), memory_changes: self.memory_changes }
    }

    pub fn add_site(&mut self, site: Site) -> SiteId {
        self.sites.push(site);
        SiteId(self.sites.len() as u32 - 1)
    }

    pub fn new_snapshot(&mut self) -> SnapshotId {
        self.snapshot_count += 1;
        SnapshotId(self.snapshot_count - 1)
    }

    fn has_effects_since(&self, mark: Mark) -> bool {
        self.assigned.len() != mark.assigned || self.memory_changes != mark.memory_changes
    }
}

impl<'a> Lowerer<'a> {
    /// Places the statements that follow.
    pub fn at(&mut self, source: impl Into<Source>) {
        if self.code.evaluation == Evaluation::Run {
            self.code.loc = self.loc(source);
        }
    }

    pub fn in_spec(&self) -> bool {
        self.code.spec.is_some()
    }

    /// Before linking a struct may yet be completed or named, and no code is kept.
    pub fn type_id(&mut self, ty: &Ty) -> TypeId {
        if self.linker.linked { self.types.intern(ty) } else { TypeId(0) }
    }

    pub fn register(&mut self, name: &str, ty: &Ty) -> RegId {
        let held = if ty.is_scalar() { ty.clone() } else { self.address_type(ty.clone()) };
        let ty = self.type_id(&held);
        self.code.registers.push(Register { name: name.to_owned(), ty });
        RegId(self.code.registers.len() as u32 - 1)
    }

    pub fn temporary(&mut self, ty: &Ty) -> RegId {
        self.register("", ty)
    }

    pub fn site_at(&mut self, check: Check, loc: Loc, text: String) -> SiteId {
        let site = self.policy.site(check, loc, text, self.code.provenance);
        self.code.add_site(site)
    }

    pub fn site(&mut self, check: Check, source: Source) -> SiteId {
        self.at(source);
        let text = if self.code.evaluation == Evaluation::Run { self.text(source) } else { String::new() };
        self.site_at(check, self.code.loc, text)
    }

    /// An obligation of the code; in a specification, a condition of its being defined.
    pub fn check(&mut self, check: Check, source: Source, condition: Expr) {
        if let Some(spec) = &mut self.code.spec {
            spec.require(check, condition);
        } else if self.code.evaluation == Evaluation::Run {
            let site = self.site(check, source);
            self.code.emit(Op::Check(site, condition));
        }
    }

    /// Whether an optional check is wanted here.
    pub fn wants(&self, check: Check) -> bool {
        self.policy.settings.checks.contains(check) && !self.in_spec()
    }

    /// Says that something is not modelled, with no effect on the state.
    pub fn note_unsupported(&mut self, loc: Loc, what: String) {
        self.code.loc = loc;
        let site = Some(self.site_at(Check::Unsupported, loc, what));
        self.code.emit(Op::Unsupported { site, results: Vec::new(), pointers: Vec::new(), clobbers_memory: false });
    }

    /// As [`Self::note_unsupported`], where no run that goes on from here can be trusted.
    pub fn note_lost_annotation(&mut self, source: Source, what: &str) -> Outcome<()> {
        if self.code.evaluation != Evaluation::Run {
            let refusal = || self.invalid(source, format!("{what} is not supported in a static initialiser"));
            return if self.code.initialises_static { refusal() } else { Ok(()) };
        }
        self.note_unsupported(self.loc(source), what.to_owned());
        self.code.sites.last_mut().into_iter().for_each(|site| site.written = true);
        Ok(())
    }

    /// Evaluates a value here, once.
    pub fn latch(&mut self, value: Value) -> Value {
        let fixed = match &value.expr {
            Expr::Reg(register) => self.code.registers[register.index()].name.is_empty(),
            other => fold::displacement(other).is_some_and(|(root, _)| matches!(root, Expr::Local(_))),
        };
        if fixed || self.in_spec() || fold::is_constant(&value.expr) {
            return value;
        }
        let register = self.temporary(&value.ty);
        self.code.emit(Op::Assign(register, value.expr));
        Value { expr: Expr::Reg(register), ty: value.ty }
    }

    /// Makes a value cheap to repeat.
    pub fn share(&mut self, value: Value) -> Value {
        let loaded_pointer = value.ty.is_pointer() && matches!(value.expr, Expr::Load(_));
        if loaded_pointer || fold::size(&value.expr) > SHARED_SIZE { self.latch(value) } else { value }
    }

    pub fn limit_size(&mut self, value: Value) -> Value {
        if fold::size(&value.expr) > LARGEST_OPERAND { self.latch(value) } else { value }
    }

    /// Evaluates a value at `mark` if what came since may have changed it. Later marks go first.
    pub fn pin(&mut self, mark: Mark, value: Value) -> Value {
        if !self.code.has_effects_since(mark) {
            return value;
        }
        let disturbed = fold::mentions(&value.expr, |part| match part {
            Expr::Reg(register) => self.code.assigned[mark.assigned..].contains(register),
            Expr::Load(_) => self.code.memory_changes != mark.memory_changes,
            _ => false,
        });
        if !disturbed {
            return value;
        }
        let register = self.temporary(&value.ty);
        let statement =
            Statement { op: Op::Assign(register, value.expr), loc: self.code.loc, frame: None, volatile: false };
        self.code.trace(&statement.op);
        self.code.blocks[mark.block.index()].statements.insert(mark.index, statement);
        Value { expr: Expr::Reg(register), ty: value.ty }
    }

    /// Runs `work` and drops the code that it made. Also says whether that code had any effect.
    pub fn aside<T>(&mut self, mode: Evaluation, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(T, bool)> {
        let code = &mut self.code;
        let (mark, loc) = (code.mark(), code.loc);
        let counts = (code.blocks.len(), code.registers.len(), code.locals.len(), code.sites.len());
        let evaluation = replace(&mut code.evaluation, mode);
        let saved = (take(&mut code.jumps), take(&mut code.keyword_loops), take(&mut code.frames), code.outline.take());
        let definedness = code.spec.as_mut().map(|spec| take(&mut spec.conditions));
        code.current = code.new_block();

        let outcome = work(self);

        let code = &mut self.code;
        let effects = code.has_effects_since(mark);
        code.blocks.truncate(counts.0);
        code.registers.truncate(counts.1);
        code.locals.truncate(counts.2);
        code.sites.truncate(counts.3);
        code.assigned.truncate(mark.assigned);
        (code.current, code.loc, code.memory_changes, code.evaluation) =
            (mark.block, loc, mark.memory_changes, evaluation);
        (code.jumps, code.keyword_loops, code.frames, code.outline) = saved;
        if let (Some(spec), Some(conditions)) = (&mut code.spec, definedness) {
            spec.conditions = conditions;
        }
        Ok((outcome?, effects))
    }

    pub fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        Ok(self.aside(Evaluation::Skipped, work)?.0)
    }
}
