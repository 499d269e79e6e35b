//! What the analysis of one function may know of the rest of the program.

use super::call_graph::CallGraph;
use super::callbacks::function_parameters;
use super::kept::{Kept, Subject};
use super::summary::Summary;
use super::symbolic::{Scalar, Shape};
use crate::ir::RegId;
use crate::ir::watch::Read;
use crate::ir::{FunctionId, PointerType, Program, SiteRef, TypeId, TypeKind};
use crate::settings::Settings;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub struct Shared<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub graph: CallGraph,
    /// The structs that can lead to another of their own type.
    pub linked_types: FxHashSet<TypeId>,
    summaries: Vec<OnceLock<Arc<Summary>>>,
    /// The limits that the program keeps, once they are proved.
    pub kept: OnceLock<FxHashMap<Read, Vec<Kept>>>,
    /// For the function pointers among parameters, all that they are given where that is known.
    callbacks: FxHashMap<(FunctionId, RegId), BTreeSet<FunctionId>>,
    scalar_types: FxHashMap<(Scalar, u16), TypeId>,
    pointer_types: FxHashMap<PointerType, TypeId>,
}

impl Subject {
    /// What a look at its limits counts as.
    pub fn owner(self) -> Read {
        match self {
            Subject::Global(id, _) => Read::LimitsOfGlobal(id),
            Subject::Member(record, _) => Read::LimitsOfType(record),
        }
    }
}

pub struct Context<'a> {
    shared: &'a Shared<'a>,
    /// The summaries being tried for the cycle under analysis.
    pub cycle: FxHashMap<FunctionId, Arc<Summary>>,
    /// The line whose proofs are to be told, so that runs keep where each fact comes from.
    pub explained: Option<crate::source::Loc>,
    /// The limits on trial, before any function has a summary.
    pub tried: Option<Vec<Kept>>,
    /// Whether the cache will check a fruitless unrolling itself, so that what that reads goes unnoted.
    pub keeps_unrolling_apart: bool,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Shared<'a>;

    fn deref(&self) -> &Shared<'a> {
        self.shared
    }
}

impl<'a> Context<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Context<'a> {
        Context { shared, cycle: FxHashMap::default(), explained: None, tried: None, keeps_unrolling_apart: false }
    }

    pub fn explains(&self, loc: crate::source::Loc) -> bool {
        self.explained.is_some_and(|line| (line.file, line.line) == (loc.file, loc.line))
    }

    /// The limits of the subject and of the rest of its variable or struct; or all that are on trial.
    pub fn kept(&self, subject: Subject) -> &[Kept] {
        subject.owner().note();
        self.tried.as_ref().or_else(|| self.kept.get()?.get(&subject.owner())).map_or(&[], Vec::as_slice)
    }

    pub fn in_cycle(&self, function: FunctionId) -> bool {
        self.cycle.contains_key(&function)
    }

    pub fn summary(&self, function: FunctionId) -> Option<Arc<Summary>> {
        self.cycle.get(&function).or(self.published(function)).cloned()
    }

    /// Whether the site is a finding of its own function.
    pub fn is_open(&self, site: SiteRef) -> bool {
        self.summary(site.function).is_some_and(|summary| summary.open.contains(&site.site))
    }
}

impl<'a> Shared<'a> {
    pub fn new(program: &'a Program, settings: &'a Settings) -> Shared<'a> {
        let (mut scalar_types, mut pointer_types) = (FxHashMap::default(), FxHashMap::default());
        for (id, ty) in (0..).map(TypeId).zip(&program.types) {
            if let TypeKind::Pointer(pointer) = ty.kind {
                pointer_types.entry(pointer).or_insert(id);
            }
            if matches!(ty.kind, TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_)) {
                let shape = Shape::of(program, id, None);
                scalar_types.entry((shape.scalar, shape.width)).or_insert(id);
            }
        }
        let mut shared = Shared {
            program,
            settings,
            graph: CallGraph::new(program),
            linked_types: linked_types(program),
            summaries: program.functions.iter().map(|_| OnceLock::new()).collect(),
            callbacks: FxHashMap::default(),
            kept: OnceLock::new(),
            scalar_types,
            pointer_types,
        };
        for id in program.function_ids() {
            for parameter in function_parameters(program, id) {
                let passed = super::callbacks::passed_to(&shared, id, parameter);
                shared.callbacks.extend(passed.map(|passed| ((id, parameter), passed)));
            }
        }
        shared
    }

    pub fn publish(&self, function: FunctionId, summary: Arc<Summary>) {
        self.summaries[function.index()].get_or_init(|| summary);
    }

    /// The summary of a function that is done.
    pub fn published(&self, function: FunctionId) -> Option<&Arc<Summary>> {
        Read::Summary(function).note();
        self.summaries[function.index()].get()
    }

    pub fn passed_to(&self, function: FunctionId, parameter: RegId) -> Option<&BTreeSet<FunctionId>> {
        self.callbacks.get(&(function, parameter))
    }

    pub fn is_called(&self, function: FunctionId) -> bool {
        !self.graph.callers[function.index()].is_empty()
    }

    pub fn starts_program(&self, function: FunctionId) -> bool {
        self.program.function(function).is_main() && !self.is_called(function)
    }

    pub fn infers_precondition(&self, function: FunctionId) -> bool {
        !(self.settings.require_contracts
            || self.program.function(function).contract.has_pre
            || self.starts_program(function))
    }

    /// Whether the function says all that it asks of its inputs, so that a hard search is worth its cost.
    pub fn is_closed(&self, id: FunctionId) -> bool {
        let function = self.program.function(id);
        !self.infers_precondition(id)
            || function.contract.written
            || (function.parameters.is_empty()
                && self.graph.callees[id.index()].iter().all(|callee| {
                    self.published(*callee).is_none_or(|summary| summary.open.len() < 2 && summary.needs.len() < 8)
                }))
    }

    /// Whether all of the function's calls are in the program.
    pub fn has_only_known_callers(&self, id: FunctionId) -> bool {
        self.program.function(id).is_private() && self.graph.callers[id.index()].iter().any(|&caller| caller != id)
    }

    /// The types that [`Self::type_of`] gives for a shape alone, in an order that no id affects.
    pub fn stand_in_types(&self) -> Vec<TypeId> {
        let mut types: Vec<TypeId> = self.scalar_types.values().copied().collect();
        types.sort_by_key(|&ty| &self.program.ty(ty).name);
        types
    }

    /// A type through which memory of this shape can be accessed.
    pub fn type_of(&self, shape: Shape, pointer: Option<PointerType>) -> Option<TypeId> {
        let find = |scalar, width| self.scalar_types.get(&(scalar, width)).copied();
        match (shape.scalar, shape.bits()) {
            (Scalar::Int(ty), Some(_)) => [32, 64, 16, 8]
                .into_iter()
                .find_map(|bits| find(Scalar::Int(crate::ir::IntType { bits, ..ty }), bits.into())),
            _ => pointer
                .and_then(|pointer| self.pointer_types.get(&pointer).copied())
                .or(find(shape.scalar, shape.width)),
        }
    }

    /// Whether the struct has a link to another of its type.
    pub fn is_node(&self, ty: TypeId) -> bool {
        let TypeKind::Record { fields, .. } = &self.program.ty(ty).kind else { return false };
        fields
            .iter()
            .any(|field| matches!(self.program.ty(field.ty).kind, TypeKind::Pointer(link) if link.target == ty))
    }
}

fn linked_types(program: &Program) -> FxHashSet<TypeId> {
    let mut graph = petgraph::graphmap::DiGraphMap::<TypeId, ()>::new();
    for (id, ty) in (0..).map(TypeId).zip(&program.types) {
        let mut add = |inner: TypeId| _ = graph.add_edge(id, inner, ());
        match &ty.kind {
            TypeKind::Pointer(pointer) => add(pointer.target),
            TypeKind::Array { element, .. } => add(*element),
            TypeKind::Record { fields, .. } => fields.iter().for_each(|field| add(field.ty)),
            _ => {}
        }
    }
    let cycles = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|group| group.len() > 1);
    cycles.flatten().filter(|&ty| matches!(program.ty(ty).kind, TypeKind::Record { .. })).collect()
}
