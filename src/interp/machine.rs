//! The state of a run, and the execution of statements.

use super::budget::Budget;
use super::environment::Choices;
use super::frames::{Guard, OpenFrame};
use super::loops::{LoopState, Outline};
use super::memory::{Memory, State};
use super::object::{Byte, Storage};
use super::repetition::CallWatch;
use super::scalars::Shape;
use super::value::{Pointer, Value};
use super::{Flow, Outcome};
use crate::checks::Check;
use crate::ir::{
    BlockId, BoundId, Call, Exit, Expr, Function, FunctionId, Int, LocalId, Op, Program, Provenance, RegId, SiteId,
    SiteMode, SiteRef, SnapshotId, Statement, TypeId,
};
use crate::witness::{Inputs, Point};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register {
    pub value: Value,
    pub set: bool,
}

pub struct Snapshot {
    pub registers: Vec<Register>,
    pub locals: Vec<Option<Pointer>>,
    pub memory: State,
}

pub type Arguments = SmallVec<[Value; 4]>;

/// One call under way.
pub struct Activation<'a> {
    pub id: FunctionId,
    pub function: &'a Function,
    pub outline: Rc<Outline>,
    /// Where its registers start.
    pub base: usize,
    pub block: BlockId,
    /// The statement being run; one past the last for the block's exit.
    pub statement: usize,
    pub locals: Vec<Option<Pointer>>,
    pub snapshots: Vec<Option<Rc<Snapshot>>>,
    /// The snapshot that expressions are being evaluated at.
    pub past: Option<Rc<Snapshot>>,
    pub result: Option<Value>,
    pub open_frames: Vec<Option<Rc<OpenFrame>>>,
    pub loops: Vec<LoopState>,
    /// Its `decrease` on entry.
    pub measure: Vec<Value>,
    pub watch: CallWatch,
    /// The call that it is making.
    pub call: Option<&'a Call>,
}

impl<'a> Activation<'a> {
    pub fn new(id: FunctionId, function: &'a Function, outline: Rc<Outline>, base: usize) -> Self {
        let (locals, loops) = function.body.as_ref().map_or((0, 0), |body| (body.locals.len(), body.loops.len()));
        Activation {
            id,
            function,
            outline,
            base,
            block: BlockId(0),
            statement: 0,
            locals: vec![None; locals],
            snapshots: Vec::new(),
            past: None,
            result: None,
            open_frames: Vec::new(),
            loops: (0..loops).map(|_| LoopState::default()).collect(),
            measure: Vec::new(),
            watch: CallWatch::default(),
            call: None,
        }
    }

    pub fn point(&self) -> Point {
        Point { function: self.id, block: self.block, statement: self.statement as u32 }
    }

    /// A library model is trusted: its precondition stands for its own checks.
    #[inline]
    pub fn mode(&self, site: SiteId) -> SiteMode {
        if self.function.provenance == Provenance::Library { SiteMode::Ignored } else { self.function.site(site).mode }
    }
}

/// Stores `value` at `index`, lengthening the list if need be.
pub fn put<T>(list: &mut Vec<Option<T>>, index: usize, value: T) {
    if list.len() <= index {
        list.resize_with(index + 1, || None);
    }
    list[index] = Some(value);
}

pub struct Machine<'a> {
    pub program: &'a Program,
    pub budget: &'a Budget,
    pub memory: Memory<'a>,
    pub choices: Choices<'a>,
    /// Of all activations, end to end.
    pub registers: Vec<Register>,
    pub frame: Activation<'a>,
    pub callers: Vec<Activation<'a>>,
    pub guards: Vec<Guard>,
    pub bound: Vec<(BoundId, Int)>,
    /// How many calls from specifications are under way.
    pub specification_depth: u32,
    pub outlines: FxHashMap<FunctionId, Rc<Outline>>,
    /// Whether the first function can lead to a call of the second.
    pub reaches: FxHashMap<(FunctionId, FunctionId), bool>,
    /// The gaps between the members of each struct that has been written.
    pub padding: FxHashMap<TypeId, Vec<Range<u64>>>,
    /// The assumptions that the run has come to, if they are wanted.
    pub passed: Option<BTreeSet<Point>>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, id: FunctionId, inputs: &'a Inputs, budget: &'a Budget) -> Self {
        let function = program.function(id);
        Machine {
            program,
            budget,
            memory: Memory::new(program, inputs, budget, function.is_main()),
            choices: Choices::new(inputs),
            registers: Vec::new(),
            frame: Activation::new(id, function, Rc::new(Outline::of(function)), 0),
            callers: Vec::new(),
            guards: Vec::new(),
            bound: Vec::new(),
            specification_depth: 0,
            outlines: FxHashMap::default(),
            reaches: FxHashMap::default(),
            padding: FxHashMap::default(),
            passed: None,
        }
    }

    /// Runs the current activation, which has just been entered, until it returns.
    pub fn execute(&mut self) -> Flow<Option<Value>> {
        let floor = self.callers.len();
        'blocks: loop {
            let Some(body) = &self.frame.function.body else { return Err(self.unknown("the result")) };
            let block = &body.blocks[self.frame.block.index()];
            while let Some(statement) = block.statements.get(self.frame.statement) {
                self.budget.spend(1)?;
                if let Op::Call(call) = &statement.op {
                    self.call(call, statement)?;
                    continue 'blocks;
                }
                self.step(statement)?;
                self.frame.statement += 1;
            }
            self.budget.spend(1)?;
            match &block.exit {
                Exit::Goto(next) => self.jump(*next)?,
                Exit::Branch { condition, then, otherwise } => {
                    let holds = self.decide(condition, "a branch")?;
                    self.jump(if holds { *then } else { *otherwise })?;
                }
                Exit::Return(value) => {
                    let value = value.as_ref().map(|value| self.eval(value));
                    self.finish(value)?;
                    if self.callers.len() == floor {
                        return Ok(value);
                    }
                    self.resume_caller(value.into());
                }
                Exit::Stop => return Err(Box::new(Outcome::Stopped)),
            }
        }
    }

    #[inline]
    fn step(&mut self, statement: &'a Statement) -> Flow {
        match &statement.op {
            Op::Assign(register, value) => {
                let value = self.eval(value);
                self.assign(*register, value);
            }
            Op::Check(site, condition) => self.check(*site, condition, |_| None)?,
            Op::Store(access, value) => {
                let (pointer, shape, value) = (self.address(&access.pointer)?, self.shape(access), self.eval(value));
                self.check_write(statement, pointer, shape.length() as u64)?;
                self.mark_padding(access, pointer, shape.length() as u64)?;
                self.memory.store(pointer, shape, value)?;
            }
            _ => self.rare_step(statement)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn rare_step(&mut self, statement: &'a Statement) -> Flow {
        match &statement.op {
            Op::Assign(..) | Op::Check(..) | Op::Store(..) | Op::Call(_) => unreachable!("run by the callers"),
            Op::Unset(register) => {
                let value = self.register_shape(*register).chosen(self.choices.next(self.frame.point()));
                self.registers[self.frame.base + register.index()] = Register { value, set: false };
            }
            Op::Choose(register) => {
                let value = self.choices.take(self.frame.point(), self.register_shape(*register));
                self.assign(*register, value);
            }
            Op::Assume(condition) => {
                self.passed.iter_mut().for_each(|passed| _ = passed.insert(self.frame.point()));
                self.assume(condition)?;
            }
            Op::VolatileLoad(register, access) => {
                let pointer = self.address(&access.pointer)?;
                let value = self.read_volatile(pointer, self.shape(access));
                self.assign(*register, value);
            }
            Op::Copy { to, from, size } => {
                let (to, from, size) = (self.address(to)?, self.address(from)?, self.size(size)?);
                self.check_write(statement, to, size)?;
                self.memory.copy(to, from, size)?;
            }
            Op::Fill { span, byte } => {
                let (to, size) = (self.address(&span.pointer)?, self.size(&span.size)?);
                let byte = self.eval(byte).as_int().map_or(Byte::UNKNOWN, |byte| Byte::known(byte.as_u8()));
                self.check_write(statement, to, size)?;
                self.memory.fill(to, size, byte)?;
            }
            Op::Begin { local, size } => self.begin(*local, size)?,
            Op::End(local) => self.end(*local),
            Op::Allocate { result, size } => {
                let size = self.size(size)?;
                let pointer = self.memory.create_uninitialised(size, Storage::Heap, false)?;
                self.assign(*result, Value::Pointer(pointer));
            }
            Op::Free(pointer) => {
                let pointer = self.address(pointer)?;
                if !self.memory.is_freeable(pointer) {
                    return Err(self.unknown("the effect of `free`"));
                }
                self.memory.end(pointer);
            }
            Op::Snapshot(snapshot) => self.take_snapshot(*snapshot),
            Op::OpenFrame(frame, spans) => self.open_frame(*frame, spans),
            // An annotation that is not modelled may rule this run out.
            Op::Unsupported { site: Some(site), .. } if self.frame.function.site(*site).written => {
                return Err(self.unknown("an annotation"));
            }
            Op::Unsupported { results, pointers, clobbers_memory, .. } => {
                if *clobbers_memory {
                    let pointers = pointers.iter().map(|pointer| (self.eval(pointer), true)).collect();
                    self.scramble(pointers)?;
                }
                results.iter().for_each(|&register| self.assign(register, Value::Unknown));
            }
        }
        Ok(())
    }

    #[inline]
    pub fn assign(&mut self, register: RegId, value: Value) {
        self.registers[self.frame.base + register.index()] = Register { value, set: true };
    }

    pub fn register_shape(&self, register: RegId) -> Shape {
        Shape::of(self.program, self.frame.function.register(register).ty, None)
    }

    fn begin(&mut self, local: LocalId, size: &'a Expr) -> Flow {
        self.end(local);
        let size = self.size(size)?;
        let read_only = self.frame.function.body.as_ref().is_some_and(|body| body.locals[local.index()].read_only);
        self.frame.locals[local.index()] =
            Some(self.memory.create_uninitialised(size, Storage::Automatic, read_only)?);
        Ok(())
    }

    pub fn end(&mut self, local: LocalId) {
        if let Some(pointer) = self.frame.locals[local.index()] {
            self.memory.end(pointer);
        }
    }

    pub fn take_snapshot(&mut self, id: SnapshotId) {
        let registers = self.registers[self.frame.base..].to_vec();
        self.budget.charge(registers.len() as u64 / 4);
        let snapshot = Snapshot { registers, locals: self.frame.locals.clone(), memory: self.memory.state.clone() };
        put(&mut self.frame.snapshots, id.index(), Rc::new(snapshot));
    }

    #[inline]
    pub fn address(&mut self, expr: &'a Expr) -> Flow<Pointer> {
        self.eval(expr).as_pointer().ok_or_else(|| self.unknown("an address"))
    }

    /// No positive size is 0.
    fn size(&mut self, expr: &'a Expr) -> Flow<u64> {
        let size = self.eval(expr).as_int().and_then(|size| u64::try_from(size.max(Int::ZERO)).ok());
        size.ok_or_else(|| self.unknown("a size"))
    }

    #[inline]
    pub fn decide(&mut self, condition: &'a Expr, what: &str) -> Flow<bool> {
        self.eval(condition).as_bool().ok_or_else(|| self.unknown(what))
    }

    pub fn assume(&mut self, condition: &'a Expr) -> Flow {
        if self.decide(condition, "an assumption")? { Ok(()) } else { Err(Box::new(Outcome::Rejected)) }
    }

    #[inline]
    pub fn check(&mut self, site: SiteId, condition: &'a Expr, detail: impl FnOnce(&Self) -> Option<String>) -> Flow {
        if self.frame.mode(site) == SiteMode::Ignored {
            // What is not set then holds any value.
            if self.frame.function.site(site).check == Check::Uninit
                && self.frame.function.provenance != Provenance::Library
            {
                self.choices.used |= self.eval(condition).as_bool() != Some(true);
            }
            return Ok(());
        }
        if self.decide(condition, "a check")? {
            return Ok(());
        }
        self.fail(self.callers.len(), site, detail(self))
    }

    /// The activation that has `depth` callers.
    pub fn activation(&self, depth: usize) -> &Activation<'a> {
        self.callers.get(depth).unwrap_or(&self.frame)
    }

    /// What becomes of the run when a site of the activation at `depth` fails.
    #[cold]
    pub fn fail(&self, depth: usize, site: SiteId, detail: Option<String>) -> Flow {
        let activation = self.activation(depth);
        let calls = self.callers[..depth]
            .iter()
            .filter_map(|caller| caller.call.map(|call| SiteRef { function: caller.id, site: call.site }));
        match activation.mode(site) {
            SiteMode::Ignored => Ok(()),
            SiteMode::Assumed => Err(Box::new(Outcome::Rejected)),
            SiteMode::Checked => {
                let path = calls.chain([SiteRef { function: activation.id, site }]).collect();
                Err(Box::new(Outcome::Failed { path, detail }))
            }
        }
    }

    #[cold]
    pub fn unknown(&self, what: &str) -> Box<Outcome> {
        let Activation { function, block, statement, .. } = self.frame;
        let block = function.body.as_ref().map(|body| &body.blocks[block.index()]);
        let loc = block.map(|block| block.statements.get(statement).map_or(block.loc, |statement| statement.loc));
        let line = loc.filter(|_| function.provenance == Provenance::User).map(|loc| format!(" on line {}", loc.line));
        let (name, line) = (&function.name, line.unwrap_or_default());
        let reason = format!("{what} in `{name}`{line} depends on a value that is not known");
        self.budget.spend(0).err().unwrap_or_else(|| Box::new(Outcome::Inconclusive(reason)))
    }
}
