//! What can be told only from the whole program: which addresses escape, where indirect calls may
//! go, which calls recurse, and what the run assumes.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Lowerer, Policy};
use super::fold;
use super::types::{Signature, Ty};
use crate::checks::Check;
use crate::ir::watch::Watched;
use crate::ir::{
    Binary, Body, Call, Callee, Expr, Function, FunctionId, Global, Op, Program, Provenance, SiteId, SiteMode,
    Statement, Type, TypeId, TypeKind, Unary,
};

/// The types of the result and the arguments that a call passes, without qualifiers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape(Vec<String>);

impl Shape {
    fn new(types: &[Type], result: Option<TypeId>, parameters: impl Iterator<Item = TypeId>) -> Shape {
        let name = |id: TypeId| types[id.index()].name.clone();
        Shape([result.map(name).unwrap_or_default()].into_iter().chain(parameters.map(name)).collect())
    }
}

impl Lowerer<'_> {
    pub fn shape(&self, signature: &Signature) -> Shape {
        let passed =
            |ty: &Ty| if ty.is_scalar() { ty.to_string() } else { ty.clone().pointer(self.target()).to_string() };
        let result = &signature.result;
        let first = if result.is_scalar() { result.to_string() } else { String::new() };
        let parameters = signature.parameters.iter().map(|parameter| &parameter.ty);
        Shape([first].into_iter().chain(parameters.chain(result.record().map(|_| result)).map(passed)).collect())
    }
}

fn statements_mut(body: &mut Option<Watched<Body>>) -> impl Iterator<Item = &mut Statement> {
    body.iter_mut().flat_map(|body| &mut body.blocks).flat_map(|block| &mut block.statements)
}

struct Uses {
    taken: Vec<bool>,
    escapes: Vec<bool>,
    stored: Vec<bool>,
}

impl Uses {
    /// An expression whose value may go anywhere.
    fn value(&mut self, expr: &Expr) {
        match expr {
            Expr::Function(id) => self.taken[id.index()] = true,
            Expr::Global(id) => self.escapes[id.index()] = true,
            Expr::Load(access) | Expr::Initialised(access) => self.place(&access.pointer),
            Expr::InBounds { pointer, size, .. } => {
                self.place(pointer);
                self.value(size);
            }
            Expr::Unary(Unary::IsNull | Unary::Live | Unary::Writable, pointer) => self.place(pointer),
            other => other.for_each_operand(|operand| self.value(operand)),
        }
    }

    /// A pointer that is only accessed through.
    fn place(&mut self, pointer: &Expr) {
        match pointer {
            Expr::Global(_) => {}
            Expr::Unary(Unary::Tail, base) => self.place(base),
            Expr::Binary(Binary::Offset | Binary::Narrow, base, bytes) => {
                self.place(base);
                self.value(bytes);
            }
            other => self.value(other),
        }
    }

    fn written(&mut self, pointer: &Expr) {
        self.place(pointer);
        if let Expr::Global(id) = fold::root(pointer) {
            self.stored[id.index()] = true;
        }
    }

    fn statement(&mut self, op: &Op) {
        match op {
            Op::Store(access, value) => {
                self.written(&access.pointer);
                self.value(value);
            }
            Op::Copy { to, from, size } => {
                self.written(to);
                self.place(from);
                self.value(size);
            }
            Op::Fill { span, byte } => {
                self.written(&span.pointer);
                [&span.size, byte].into_iter().for_each(|operand| self.value(operand));
            }
            Op::VolatileLoad(_, access) => self.place(&access.pointer),
            // What is only asked about goes nowhere.
            Op::Check(..) | Op::Assume(_) | Op::OpenFrame(..) => {}
            other => other.expressions().for_each(|expr| self.value(expr)),
        }
    }
}

pub fn note_uses(functions: &mut [Function], globals: &mut [Global]) {
    let unused = vec![false; globals.len()];
    let mut uses = Uses { taken: vec![false; functions.len()], escapes: unused.clone(), stored: unused };
    for block in functions.iter().flat_map(|function| &function.body).flat_map(|body| &body.blocks) {
        block.statements.iter().for_each(|statement| uses.statement(&statement.op));
        block.exit.expression().into_iter().for_each(|expr| uses.value(expr));
    }
    globals.iter().flat_map(|global| global.initialiser.iter().flatten()).for_each(|it| uses.value(&it.value));
    functions.iter_mut().zip(uses.taken).for_each(|(function, taken)| function.address_taken = taken);
    for (index, global) in globals.iter_mut().enumerate() {
        (global.address_escapes, global.stored_to) = (uses.escapes[index], uses.stored[index]);
    }
}

/// A function fits a call of its own type. One whose type is converted anywhere also fits each call
/// that passes values of the same kinds and sizes, and perhaps more.
pub fn find_candidates(program: &mut Program, converted: &FxHashSet<Shape>) {
    let types = &program.types;
    let taken: Vec<_> = (0..)
        .map(FunctionId)
        .zip(&program.functions)
        .filter(|(_, it)| it.address_taken)
        .map(|(id, function)| {
            let parameters: Vec<_> = function.registers[..function.parameters.len()].iter().map(|it| it.ty).collect();
            let shape = Shape::new(types, function.result, parameters.iter().copied());
            (id, converted.contains(&shape), shape, function.result, parameters, function.variadic)
        })
        .collect();
    let alike = |a: TypeId, b: TypeId| {
        let (a, b) = (&types[a.index()], &types[b.index()]);
        a.kind == b.kind || matches!((&a.kind, &b.kind), (TypeKind::Pointer(_), TypeKind::Pointer(_)))
    };
    let mut known: FxHashMap<Shape, Vec<FunctionId>> = FxHashMap::default();
    for Function { body, registers, .. } in &mut program.functions {
        for statement in statements_mut(body) {
            let Op::Call(call) = &mut statement.op else { continue };
            let Call { callee: Callee::Indirect { candidates, .. }, arguments, result, .. } = &mut **call else {
                continue;
            };
            let result = result.map(|register| registers[register.index()].ty);
            let shape = Shape::new(types, result, arguments.iter().map(|argument| argument.ty));
            let fitting = known.entry(shape).or_insert_with_key(|shape| {
                let fits = taken.iter().filter(|(_, converted, own, own_result, parameters, variadic)| {
                    let same_results = result.is_none_or(|result| own_result.is_some_and(|own| alike(own, result)));
                    let same_kinds = parameters.iter().zip(&*arguments).all(|(&own, given)| alike(own, given.ty));
                    (parameters.len() == arguments.len()
                        || ((*variadic || *converted) && parameters.len() < arguments.len()))
                        && (shape.0.starts_with(&own.0) || (*converted && same_results && same_kinds))
                });
                fits.map(|candidate| candidate.0).collect()
            });
            candidates.clone_from(fitting);
        }
    }
}

pub fn mark_recursion(program: &mut Program, policy: &Policy) {
    let mut graph = DiGraph::<(), ()>::new();
    program.functions.iter().for_each(|_| _ = graph.add_node(()));
    for (caller, function) in (0..).zip(&program.functions) {
        graph.extend_with_edges(function.callees().map(|callee| (caller, callee.0)));
    }
    let mut component = vec![0; program.functions.len()];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| component[member.index()] = number);
    }
    for (index, function) in program.functions.iter_mut().enumerate().filter(|(_, it)| it.contract.variant.is_none()) {
        // Copies of a call share their sites.
        let mut made: FxHashMap<SiteId, SiteId> = FxHashMap::default();
        for statement in statements_mut(&mut function.body) {
            if let Op::Call(call) = &mut statement.op
                && call.callee.functions().iter().any(|callee| component[callee.index()] == component[index])
            {
                call.termination = Some(*made.entry(call.site).or_insert_with(|| {
                    let own = &function.sites[call.site.index()];
                    let site = policy.site(Check::Termination, own.loc, own.text.clone(), function.provenance);
                    function.sites.push(site);
                    SiteId(function.sites.len() as u32 - 1)
                }));
            }
        }
    }
}

pub fn assumptions(program: &Program) -> Vec<String> {
    let (mut assumptions, mut disabled) = (Vec::new(), FxHashSet::default());
    for function in program.functions.iter().filter(|it| it.provenance == Provenance::User && it.body.is_some()) {
        for site in function.sites.iter().filter(|site| site.mode == SiteMode::Assumed) {
            let (name, check, line) = (&function.name, site.check.name(), site.loc.line);
            match &site.allowed {
                Some(reason) if reason.is_empty() => {
                    assumptions.push(format!("{name} meets the {check} check allowed on line {line}"))
                }
                Some(reason) => {
                    assumptions.push(format!("{name} meets the {check} check allowed on line {line}: {reason}"))
                }
                None if disabled.insert(check) => {
                    assumptions.push(format!("the disabled {check} check holds everywhere"))
                }
                None => {}
            }
        }
        let called = function
            .calls()
            .flat_map(|call| call.callee.functions().iter().map(move |&id| (call, program.function(id))));
        for (call, callee) in called.filter(|it| it.1.body.is_none()) {
            if callee.provenance == Provenance::Library {
                let has_format = callee.name.ends_with("printf") && matches!(call.callee, Callee::Direct(_));
                let unchecked = || format!("{} is passed the variadic arguments that it expects", callee.name);
                assumptions.extend((callee.variadic && !has_format).then(unchecked));
                continue;
            }
            let lacks = if callee.contract.written {
                "no body, and is taken to meet its contract"
            } else {
                "no body or contract"
            };
            if callee.provenance == Provenance::User || !callee.contract.written {
                assumptions.push(format!("{} has {lacks}", callee.name));
            }
        }
    }
    assumptions
}
