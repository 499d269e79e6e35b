//! What each pointer of a function may point into, whatever the order of its statements.

use super::summaries::{self, Summary};
use crate::ir::{Binary, Call, Callee, Expr, FunctionId, Op, Parameter, Program, RegId, TypeId, TypeKind, Unary};
use crate::lower::outline::Slot;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Null, a function, or a number.
    Nothing,
    Automatic(Slot),
    /// What the parameter with this index points into.
    Parameter(usize),
    /// All that can be reached from there.
    Beyond(usize),
    Static,
    /// The storage that this library function returns.
    Library(&'static str),
    Unknown,
}

pub type Set = BTreeSet<Origin>;

/// What a statement does to memory, or to the world.
pub enum Action {
    /// `is_certain` says that it does write one of them.
    Write { targets: Set, is_certain: bool },
    /// Puts pointers there. `is_direct` says that this function does so, by plain assignment.
    Store { targets: Set, values: Set, is_direct: bool },
}

pub struct Origins<'a> {
    program: &'a Program,
    summaries: &'a [Summary],
    registers: Vec<Set>,
    contents: FxHashMap<Slot, Set>,
}

pub fn is_pointer(program: &Program, ty: TypeId) -> bool {
    matches!(program.ty(ty).kind, TypeKind::Pointer(_))
}

impl<'a> Origins<'a> {
    pub fn new(program: &'a Program, summaries: &'a [Summary], id: FunctionId) -> Origins<'a> {
        let function = program.function(id);
        let registers = vec![Set::new(); function.registers.len()];
        let mut this = Origins { program, summaries, registers, contents: FxHashMap::default() };
        for (index, (&kind, register)) in function.parameters.iter().zip(&function.registers).enumerate() {
            let slot = Slot::Register(RegId(index as u32));
            if kind == Parameter::StructCopy {
                this.registers[index].insert(Origin::Automatic(slot));
                this.contents.insert(slot, [Origin::Beyond(index)].into());
            } else if is_pointer(program, register.ty) {
                this.registers[index].insert(Origin::Parameter(index));
            }
        }
        let Some(body) = &function.body else { return this };
        let blocks = body.blocks_of(&body.order);
        let ops = || blocks.iter().flat_map(|block| &body.blocks[block.index()].statements).map(|each| &each.op);
        while ops().filter(|op| this.follow(op)).count() > 0 {}
        this
    }

    /// Gives whether anything was learnt.
    fn follow(&mut self, op: &Op) -> bool {
        let add = |set: &mut Set, values: &Set| values.iter().filter(|&&value| set.insert(value)).count() > 0;
        let results = match op {
            Op::Assign(_, value) => self.of(value),
            Op::Unset(_) => Set::new(),
            Op::VolatileLoad(_, access) if is_pointer(self.program, access.ty) => self.load(&self.of(&access.pointer)),
            Op::Call(call) => self.of_callees(call).iter().flat_map(|it| self.translate(call, &it.results)).collect(),
            Op::Unsupported { pointers, .. } => {
                pointers.iter().flat_map(|pointer| self.of(pointer)).chain([Origin::Unknown]).collect()
            }
            _ => [Origin::Unknown].into(),
        };
        let mut learnt = false;
        op.assigned().iter().for_each(|register| learnt |= add(&mut self.registers[register.index()], &results));
        for action in self.actions(op) {
            let Action::Store { targets, values, .. } = action else { continue };
            for target in targets {
                let Origin::Automatic(slot) = target else { continue };
                learnt |= add(self.contents.entry(slot).or_default(), &values);
            }
        }
        learnt
    }

    /// An integer has the origins of the addresses that it was made from.
    pub fn of(&self, expr: &Expr) -> Set {
        let with = |expr, other| self.of(expr).into_iter().chain([other]).collect();
        match expr {
            Expr::Null | Expr::Function(_) => [Origin::Nothing].into(),
            Expr::Reg(register) => self.registers[register.index()].clone(),
            Expr::Local(local) => [Origin::Automatic(Slot::Local(*local))].into(),
            Expr::Global(_) => [Origin::Static].into(),
            Expr::Load(access) if is_pointer(self.program, access.ty) => self.load(&self.of(&access.pointer)),
            Expr::Binary(Binary::Offset | Binary::Narrow, base, _) | Expr::Unary(Unary::Tail, base) => self.of(base),
            Expr::Wrap(_, number) => self.of(number),
            Expr::Unary(Unary::Address, pointer) => with(pointer, Origin::Nothing),
            Expr::Unary(Unary::FromAddress, number) => with(number, Origin::Unknown),
            Expr::Binary(Binary::Add | Binary::Sub | Binary::BitAnd | Binary::BitOr | Binary::BitXor, a, b)
            | Expr::Select(_, a, b) => &self.of(a) | &self.of(b),
            _ => Set::new(),
        }
    }

    fn load(&self, pointers: &Set) -> Set {
        let mut values = Set::new();
        for &pointer in pointers {
            match pointer {
                Origin::Nothing => {}
                Origin::Automatic(slot) => values.extend(self.contents.get(&slot).into_iter().flatten()),
                Origin::Parameter(index) | Origin::Beyond(index) => values.extend([Origin::Beyond(index)]),
                Origin::Library("localeconv") => values.extend([pointer]),
                Origin::Static | Origin::Library(_) | Origin::Unknown => values.extend([Origin::Unknown]),
            }
        }
        values
    }

    fn beyond(&self, pointers: &Set) -> Set {
        let mut all = self.load(pointers);
        loop {
            let more = &all | &self.load(&all);
            if more.len() == all.len() {
                return all;
            }
            all = more;
        }
    }

    pub fn actions(&self, op: &Op) -> Vec<Action> {
        let write = |targets, is_certain| Action::Write { targets, is_certain };
        let put = |to, values, is_direct| {
            vec![write(self.of(to), true), Action::Store { targets: self.of(to), values, is_direct }]
        };
        match op {
            Op::Store(access, value) => put(&access.pointer, self.of(value), true),
            Op::Copy { to, from, .. } => put(to, self.load(&self.of(from)), false),
            Op::Fill { span, .. } => put(&span.pointer, [Origin::Nothing].into(), true),
            Op::VolatileLoad(..) | Op::Allocate { .. } | Op::Free(_) => vec![write([Origin::Static].into(), true)],
            Op::Unsupported { pointers, clobbers_memory: true, .. } => {
                let values: Set = pointers.iter().flat_map(|pointer| self.of(pointer)).collect();
                let (values, outside) = (&values | &self.beyond(&values), Set::from([Origin::Unknown]));
                vec![write(&values | &outside, false), Action::Store { targets: outside, values, is_direct: false }]
            }
            Op::Call(call) => self.call_actions(call),
            _ => Vec::new(),
        }
    }

    fn call_actions(&self, call: &Call) -> Vec<Action> {
        let (callees, mut actions) = (self.of_callees(call), Vec::new());
        let one = |origin| self.translate(call, &[origin].into());
        for summary in &callees {
            for &(target, is_certain) in &summary.writes {
                let is_certain = is_certain && callees.len() == 1 && !matches!(target, Origin::Beyond(_));
                actions.push(Action::Write { targets: one(target), is_certain });
            }
            for &(target, value) in &summary.stores {
                actions.push(Action::Store { targets: one(target), values: one(value), is_direct: false });
            }
        }
        actions
    }

    fn of_callees(&self, call: &Call) -> Vec<std::borrow::Cow<'a, Summary>> {
        let one = |&callee| summaries::at_call(self.program, self.summaries, callee, call);
        match &call.callee {
            Callee::Direct(callee) => vec![one(callee)],
            Callee::Indirect { candidates, .. } => candidates
                .iter()
                .map(one)
                .chain([std::borrow::Cow::Owned(Summary::unknown(self.program, call))])
                .collect(),
        }
    }

    /// From the callee's terms to ours.
    fn translate(&self, call: &Call, origins: &Set) -> Set {
        let argument = |index: usize| call.arguments.get(index).map(|it| self.of(&it.value)).unwrap_or_default();
        let one = |&origin| match origin {
            Origin::Parameter(index) => argument(index),
            Origin::Beyond(index) => self.beyond(&argument(index)),
            other => [other].into(),
        };
        origins.iter().flat_map(one).collect()
    }
}
