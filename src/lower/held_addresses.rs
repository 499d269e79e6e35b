//! Which variables and functions the program itself makes each variable lead to. No caller could keep those apart.
//!
//! Addresses are followed through registers, variables and calls, in any order of the statements. A link that this
//! misses is left to the ambient conditions.

use super::fold;
use crate::ir::{Access, Call, Exit, Expr, FunctionId, GlobalId, Links, LocalId, Op, Program, Provenance, RegId};
use crate::ir::{TypeId, TypeKind, Unary};
use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How many addresses are followed from one place to the next.
const MOST: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Object {
    Global(GlobalId),
    Local(FunctionId, LocalId),
    Function(FunctionId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Register(FunctionId, RegId),
    Result(FunctionId),
    Within(Object),
}

/// In memory it comes with what its pointer is declared to point to, which tells a struct's members apart.
type Address = (Option<TypeId>, Object);

#[derive(Clone, Copy)]
enum Step<'p> {
    Run(&'p Op),
    Return(&'p Expr),
}

struct Flow<'p> {
    program: &'p Program,
    addresses: FxHashMap<Place, BTreeSet<Address>>,
    /// The variables whose address is stored as a number, which may be handed anywhere.
    numbered: BTreeSet<GlobalId>,
    /// By their indices, the steps that have read each place, those to be taken again, and the present one.
    readers: FxHashMap<Place, IndexSet<usize>>,
    pending: BTreeSet<usize>,
    present: usize,
}

pub fn note_links(program: &mut Program) {
    let has_variables = program.globals.iter().any(|global| !global.read_only && global.address_escapes);
    if !has_variables && !program.functions.iter().any(|function| function.address_taken) {
        return;
    }
    let flow = Flow::through(program);
    let (stored, numbered, count) = (flow.stored(), flow.numbered, program.globals.len());
    let mut sets = UnionFind::<u32>::new(count);
    for &(holder, _, target) in &stored {
        if let Object::Global(target) = target {
            sets.union(holder.0, target.0);
        }
    }
    let mut groups: FxHashMap<u32, Links> = FxHashMap::default();
    for (id, global) in (0..).map(GlobalId).zip(&program.globals) {
        let (held_as, leads_to, functions) = Default::default();
        let empty = Links { group: id, is_external: false, held_as, leads_to, functions };
        groups.entry(sets.find_mut(id.0)).or_insert(empty).is_external |= !global.is_static || numbered.contains(&id);
    }
    let (mut held_as, mut is_holder) = (vec![Vec::new(); count], vec![false; count]);
    numbered.iter().for_each(|id| held_as[id.index()].push(program.global(*id).ty));
    for (holder, pointee, target) in stored {
        is_holder[holder.index()] = true;
        groups.entry(sets.find_mut(holder.0)).and_modify(|group| match target {
            Object::Function(id) if group.functions.len() < MOST => add_new(&mut group.functions, id),
            Object::Global(id) if !program.global(id).read_only => {
                [&mut group.leads_to, &mut held_as[id.index()]].into_iter().for_each(|all| add_new(all, pointee));
            }
            _ => {}
        });
    }
    for (at, held_as) in held_as.into_iter().enumerate().filter(|(at, held_as)| is_holder[*at] || !held_as.is_empty()) {
        let mut links = Links { held_as, ..groups[&sets.find_mut(at as u32)].clone() };
        if !is_holder[at] {
            (links.leads_to, links.functions) = Default::default();
        }
        program.globals[at].links = Some(links);
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl<'p> Flow<'p> {
    fn through(program: &'p Program) -> Flow<'p> {
        let mut steps = Vec::new();
        for id in program.function_ids().filter(|&id| program.function(id).provenance != Provenance::Library) {
            for block in program.function(id).body.iter().flat_map(|body| &body.blocks) {
                let ops = block.statements.iter().map(|it| &it.op).filter(|op| !matches!(op, Op::Check(..)));
                steps.extend(ops.map(|op| (id, Step::Run(op))));
                if let Exit::Return(Some(value)) = &block.exit {
                    steps.push((id, Step::Return(value)));
                }
            }
        }
        let (addresses, numbered, readers) = Default::default();
        let mut flow = Flow { program, addresses, numbered, readers, pending: (0..steps.len()).collect(), present: 0 };
        for (id, global) in (0..).map(GlobalId).zip(&program.globals) {
            for initial in global.initialiser.iter().flatten() {
                flow.note_numbers(&initial.value, |flow, pointer| {
                    flow.named(fold::root(pointer)).into_iter().collect()
                });
                let address = flow.pointee(initial.ty).zip(flow.named(fold::root(&initial.value)));
                flow.add(Place::Within(Object::Global(id)), address.map(|(pointee, target)| (Some(pointee), target)));
            }
        }
        while let Some(&next) = flow.pending.range(flow.present..).next().or(flow.pending.first()) {
            flow.pending.remove(&next);
            flow.present = next;
            flow.take(steps[next].0, steps[next].1);
        }
        flow
    }

    fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        if let TypeKind::Pointer(pointer) = self.program.ty(ty).kind { Some(pointer.target) } else { None }
    }

    /// The variable or function with this address. A constant matters only for the addresses in it.
    fn named(&self, address: &Expr) -> Option<Object> {
        match *address {
            Expr::Global(id) => {
                let global = self.program.global(id);
                (!global.read_only || self.program.may_hold_pointers(global.ty)).then_some(Object::Global(id))
            }
            Expr::Function(id) => {
                (self.program.function(id).provenance == Provenance::User).then_some(Object::Function(id))
            }
            _ => None,
        }
    }

    fn add(&mut self, place: Place, more: impl IntoIterator<Item = Address>) {
        for address in more {
            let known = self.addresses.entry(place).or_default();
            if (known.len() < MOST || matches!(place, Place::Within(_))) && known.insert(address) {
                self.pending.extend(self.readers.get(&place).into_iter().flatten());
            }
        }
    }

    fn read(&mut self, place: Place) -> Vec<Address> {
        self.readers.entry(place).or_default().insert(self.present);
        self.addresses.get(&place).into_iter().flatten().copied().take(MOST).collect()
    }

    fn contents(&mut self, function: FunctionId, pointer: &Expr) -> Vec<Address> {
        let holders = self.targets(function, pointer).into_iter();
        holders
            .flat_map(|holder| self.read(Place::Within(holder)))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .take(MOST)
            .collect()
    }

    fn load(&mut self, function: FunctionId, access: &Access) -> Vec<Object> {
        let Some(pointee) = self.pointee(access.ty) else { return Vec::new() };
        let found = self.contents(function, &access.pointer).into_iter().filter(|it| it.0 == Some(pointee));
        found.map(|it| it.1).collect()
    }

    fn targets(&mut self, function: FunctionId, pointer: &Expr) -> Vec<Object> {
        let own = self.program.function(function);
        match fold::root(pointer) {
            &Expr::Local(id) => {
                let holds = own.body.iter().any(|body| self.program.may_hold_pointers(body.locals[id.index()].ty));
                Vec::from_iter(holds.then_some(Object::Local(function, id)))
            }
            &Expr::Reg(id) if self.pointee(own.register(id).ty).is_some() => {
                self.read(Place::Register(function, id)).into_iter().map(|it| it.1).collect()
            }
            Expr::Load(access) => self.load(function, access),
            Expr::Select(_, a, b) => [self.targets(function, a), self.targets(function, b)].concat(),
            other => self.named(other).into_iter().collect(),
        }
    }

    fn note_numbers(&mut self, value: &Expr, targets: impl Fn(&mut Self, &Expr) -> Vec<Object>) {
        value.walk(&mut |part| {
            let Expr::Unary(Unary::Address, pointer) = part else { return };
            for target in targets(self, pointer) {
                if let Object::Global(id) = target {
                    self.numbered.insert(id);
                }
            }
        });
    }

    fn assign(&mut self, place: Place, targets: Vec<Object>) {
        self.add(place, targets.into_iter().map(|target| (None, target)));
    }

    fn put(&mut self, function: FunctionId, pointer: &Expr, addresses: Vec<Address>) {
        if !addresses.is_empty() {
            let holders = self.targets(function, pointer);
            holders.into_iter().for_each(|holder| self.add(Place::Within(holder), addresses.iter().copied()));
        }
    }

    fn take(&mut self, function: FunctionId, step: Step) {
        let (place, targets) = match step {
            Step::Return(value) => (Place::Result(function), self.targets(function, value)),
            Step::Run(Op::Assign(id, value)) => (Place::Register(function, *id), self.targets(function, value)),
            Step::Run(Op::VolatileLoad(id, access)) => (Place::Register(function, *id), self.load(function, access)),
            Step::Run(Op::Store(access, value)) => {
                let Some(pointee) = self.pointee(access.ty) else {
                    return self.note_numbers(value, |flow, pointer| flow.targets(function, pointer));
                };
                let stored = self.targets(function, value).into_iter().map(|it| (Some(pointee), it)).collect();
                return self.put(function, &access.pointer, stored);
            }
            Step::Run(Op::Copy { to, from, .. }) => return self.copy(function, to, from),
            Step::Run(Op::Call(call)) => return self.call(function, call),
            Step::Run(_) => return,
        };
        self.assign(place, targets);
    }

    fn copy(&mut self, function: FunctionId, to: &Expr, from: &Expr) {
        let copied = self.contents(function, from);
        self.put(function, to, copied);
    }

    /// Following the library's models would mix all their calls. They copy to their first argument, and point into it.
    fn call(&mut self, function: FunctionId, call: &Call) {
        for &id in call.callee.functions() {
            let (callee, mut results) = (self.program.function(id), Vec::new());
            if callee.provenance != Provenance::Library {
                for (register, argument) in (0..callee.parameters.len() as u32).map(RegId).zip(&call.arguments) {
                    let given = self.targets(function, &argument.value);
                    self.assign(Place::Register(id, register), given);
                }
                results.extend(self.read(Place::Result(id)).into_iter().map(|it| it.1));
            } else if let [first, rest @ ..] = &call.arguments[..] {
                if callee.statements().any(|statement| matches!(statement.op, Op::Copy { .. })) {
                    rest.iter().for_each(|source| self.copy(function, &first.value, &source.value));
                }
                results = self.targets(function, &first.value);
            }
            if let Some(register) = call.result {
                self.assign(Place::Register(function, register), results);
            }
        }
    }

    /// Each address that a variable may hold, with its pointer's type. One of a local counts as those in that local.
    fn stored(&self) -> Vec<(GlobalId, TypeId, Object)> {
        let within = |object| self.addresses.get(&Place::Within(object)).into_iter().flatten().copied();
        let mut stored = Vec::new();
        for holder in (0..self.program.globals.len() as u32).map(GlobalId) {
            let (mut reached, mut at): (IndexSet<Address>, _) = (within(Object::Global(holder)).collect(), 0);
            while let Some(&(pointee, target)) = reached.get_index(at) {
                match target {
                    Object::Local(..) => reached.extend(within(target)),
                    _ => stored.extend(pointee.map(|pointee| (holder, pointee, target))),
                }
                at += 1;
            }
        }
        stored
    }
}
