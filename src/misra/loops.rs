//! Loop counters: their types, and the shape of `for` loops.

use super::effects::side_effect;
use super::origins::{Action, Origin};
use super::{Finding, Subject, violated_if};
use crate::checks::Check;
use crate::ir::{Binary, Body, Exit, Expr, FloatOp, Loop, Op, RegId, TypeId, TypeKind, Unary};
use crate::lower::outline::{ForLoop, Slot, Stretch};
use crate::report::Verdict;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// A variable in a register, or a scalar in memory by the expression of its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scalar<'a> {
    Register(RegId),
    Memory(&'a Expr, TypeId),
}

type Scalars<'a> = IndexSet<Scalar<'a>>;

struct Loops<'a> {
    subject: &'a Subject<'a>,
    /// What each temporary was computed from.
    temporaries: FxHashMap<RegId, Scalars<'a>>,
}

pub fn check<'a>(subject: &'a Subject<'a>, found: &mut Vec<Finding>) {
    let Some(body) = &subject.function.body else { return };
    let mut loops = Loops { subject, temporaries: FxHashMap::default() };
    if !body.loops.is_empty() || !subject.outline.for_loops.is_empty() {
        for statement in &subject.outline.trace {
            let read = loops.read_by(&statement.op);
            for &register in statement.op.assigned().iter().filter(|&&it| !loops.is_named(it)).collect::<Vec<_>>() {
                loops.temporaries.entry(register).or_default().extend(&read);
            }
        }
    }
    body.loops.iter().for_each(|each| loops.float_counters(body, each, found));
    for each in &subject.outline.for_loops {
        if let Some((verdict, reason)) = loops.flaw(&each.what) {
            found.push(Finding { reason: Some(reason), ..Finding::new(Check::ForLoop, each.loc, &each.text, verdict) });
        }
    }
}

impl<'a> Loops<'a> {
    fn is_named(&self, register: RegId) -> bool {
        self.subject.named(Slot::Register(register)).is_some()
    }

    fn kind(&self, scalar: Scalar) -> &TypeKind {
        let ty = match scalar {
            Scalar::Register(register) => self.subject.function.register(register).ty,
            Scalar::Memory(_, ty) => ty,
        };
        &self.subject.program.ty(ty).kind
    }

    fn read_in(&self, expr: &'a Expr) -> Scalars<'a> {
        let mut read = Scalars::new();
        expr.walk(&mut |part| match part {
            Expr::Reg(register) if self.is_named(*register) => read.extend([Scalar::Register(*register)]),
            Expr::Reg(register) => read.extend(self.temporaries.get(register).into_iter().flatten()),
            Expr::Load(access) => read.extend([Scalar::Memory(&access.pointer, access.ty)]),
            _ => {}
        });
        read
    }

    fn read_by(&self, op: &'a Op) -> Scalars<'a> {
        let mut read: Scalars = op.expressions().flat_map(|expr| self.read_in(expr)).collect();
        if let Op::VolatileLoad(_, access) = op {
            read.insert(Scalar::Memory(&access.pointer, access.ty));
        }
        read
    }

    fn assignment(&self, op: &'a Op) -> Option<(Scalar<'a>, &'a Expr)> {
        match op {
            Op::Assign(register, value) if self.is_named(*register) => Some((Scalar::Register(*register), value)),
            Op::Store(access, value) => Some((Scalar::Memory(&access.pointer, access.ty), value)),
            _ => None,
        }
    }

    /// Whether the statement may change the scalar without naming it.
    fn may_disturb(&self, op: &'a Op, scalar: Scalar<'a>) -> bool {
        let Scalar::Memory(pointer, ty) = scalar else { return false };
        if let Op::Store(access, _) = op {
            let is_whole = |pointer: &Expr| matches!(pointer, Expr::Global(_) | Expr::Local(_));
            if access.ty != ty || access.pointer == *pointer || (is_whole(pointer) && is_whole(&access.pointer)) {
                return false;
            }
        }
        let origins = self.subject.origins.of(pointer);
        let is_outside = |origin: &Origin| !matches!(origin, Origin::Automatic(_) | Origin::Nothing);
        self.subject.origins.actions(op).iter().any(|action| {
            matches!(action, Action::Write { targets, .. } if !matches!(op, Op::VolatileLoad(..))
                && (!targets.is_disjoint(&origins) || (targets.iter().any(is_outside) && origins.iter().any(is_outside))))
        })
    }

    fn float_counters(&self, body: &'a Body, each: &Loop, found: &mut Vec<Finding>) {
        let ids = body.blocks_of(&each.order);
        let inside: FxHashSet<_> = ids.iter().collect();
        let blocks = || ids.iter().map(|block| &body.blocks[block.index()]);
        let leaves = |exit: &Exit| exit.successors().any(|next| !inside.contains(&next));
        let tests = blocks().filter(|block| leaves(&block.exit)).filter_map(|block| block.exit.expression());
        let tested: Scalars = tests.flat_map(|test| self.read_in(test)).collect();
        for scalar in tested.into_iter().filter(|&scalar| matches!(self.kind(scalar), TypeKind::Float(_))) {
            let verdicts = blocks().flat_map(|block| {
                // Every iteration passes a block that ends or starts one.
                let is_passed = leaves(&block.exit) || block.exit.successors().any(|next| next == each.head);
                block.statements.iter().filter_map(move |statement| match self.assignment(&statement.op) {
                    Some((target, value)) if target == scalar && self.read_in(value).contains(&scalar) => {
                        Some(violated_if(is_passed && is_sum(value)))
                    }
                    _ => self.may_disturb(&statement.op, scalar).then_some(Verdict::Unproved),
                })
            });
            let name = match scalar {
                Scalar::Register(register) => &self.subject.function.register(register).name,
                Scalar::Memory(Expr::Global(id), _) => &self.subject.program.global(*id).name,
                Scalar::Memory(Expr::Local(id), _) => &body.locals[id.index()].name,
                Scalar::Memory(..) => "value in memory",
            };
            found.extend(verdicts.max().map(|verdict| Finding::new(Check::FloatCounter, each.loc, name, verdict)));
        }
    }

    fn flaw(&self, parts: &ForLoop) -> Option<(Verdict, &'static str)> {
        let ops = |stretch: &Stretch| self.subject.outline.trace[stretch.clone()].iter().map(|statement| &statement.op);
        let read = |stretch| ops(stretch).flat_map(|op| self.read_by(op)).collect::<Scalars>();
        let set = |stretch| ops(stretch).filter_map(|op| Some(self.assignment(op)?.0)).collect::<Scalars>();
        let (Some(condition), Some(step)) = (&parts.condition, &parts.step) else {
            let is_endless = parts.start.is_empty() && parts.condition.is_none() && parts.step.is_none();
            return (!is_endless).then_some((Verdict::Violated, "it lacks a condition or a step"));
        };
        let (tested, stepped, changed) = (read(condition), set(step), set(&parts.body));
        let has_effect_by_call = |stretch: &Stretch| {
            let calls = stretch.clone().filter(|&at| matches!(self.subject.outline.trace[at].op, Op::Call(_)));
            calls.into_iter().any(|at| side_effect(self.subject, &(at..at + 1)).is_some())
        };
        let Some(&counter) = stepped.intersection(&tested).next() else {
            let is_certain = !has_effect_by_call(step) && stepped.iter().all(|it| matches!(it, Scalar::Register(_)));
            return Some((violated_if(is_certain), "the step changes nothing that the condition tests"));
        };
        let is_flag = |scalar| matches!(self.kind(scalar), TypeKind::Int(ty) if ty.bits == 1);
        let mut relied_on: Scalars = tested.iter().copied().filter(|&it| it == counter || !is_flag(it)).collect();
        relied_on.extend(read(step));

        let violated = |is_so: bool| is_so.then_some(Verdict::Violated);
        let unproved = |is_so: bool| is_so.then_some(Verdict::Unproved);
        let is_disturbed = ops(&parts.body).any(|op| relied_on.iter().any(|&scalar| self.may_disturb(op, scalar)));
        let flaws = [
            (unproved(is_disturbed), "the body may change what the condition or the step reads"),
            (
                unproved(has_effect_by_call(&parts.start) || has_effect_by_call(step)),
                "a call in a clause may change more",
            ),
            (violated(!changed.is_disjoint(&relied_on)), "the body changes what the condition or the step reads"),
            (
                violated(set(&parts.start).iter().any(|&it| it != counter)),
                "the first clause sets more than the counter",
            ),
            (violated(stepped.len() > 1), "the step changes more than the counter"),
            (side_effect(self.subject, condition), "the condition must have no side effect"),
            (violated(changed.contains(&counter)), "the body changes the counter"),
        ];
        flaws.into_iter().filter_map(|(verdict, reason)| Some((verdict?, reason))).max_by_key(|flaw| flaw.0)
    }
}

fn is_sum(value: &Expr) -> bool {
    match value {
        Expr::Unary(Unary::FloatConvert { .. }, inner) => is_sum(inner),
        other => matches!(other, Expr::Binary(Binary::Float(_, FloatOp::Add | FloatOp::Sub), ..)),
    }
}
