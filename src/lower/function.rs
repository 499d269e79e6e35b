//! Lowers each function that the program needs: its parameters, contract and body.

use std::rc::Rc;

use lang_c::ast::{DerivedDeclarator, FunctionDefinition, Statement};
use lang_c::span::{Node, Span};

use super::builder::Builder;
use super::context::{Binding, Fault, Lowerer, Outcome};
use super::declarator::own_parameter_list;
use super::link::{Definition, SymbolId};
use super::outline::{Outline, Slot};
use super::place::{Memory, Use, Variable};
use super::survey::{names_in_body, survey};
use super::types::{Parameter, Signature};
use super::{fold, tidy, unread};
use crate::checks::Check;
use crate::ir::structure::structure;
use crate::ir::{self, Body, Contract, Exit, Expr, Function, FunctionId, Op, Provenance, RegId};
use crate::source::Loc;

/// The search for each loop's invariants looks at the goals of all the others.
const MOST_LOOPS: usize = 2000;

impl<'a> Lowerer<'a> {
    /// Whether the function being lowered is the user's.
    pub fn is_reported(&self) -> bool {
        self.code.provenance == Provenance::User
    }

    pub fn lower_definitions(&mut self) {
        let roots = std::mem::take(&mut self.linker.roots);
        // A weak function that loses is still checked. Ids follow the order of the source.
        for &root in roots.iter().filter(|&&root| self.linker[root].is_function()).collect::<Vec<_>>() {
            self.function_id(root);
        }
        for root in roots {
            if !self.linker[root].is_function() && self.linker.resolve(root) == root {
                self.global_id(root);
            }
        }
        for ghost in std::mem::take(&mut self.linker.ghost_functions) {
            let resolved = self.linker.resolve(ghost);
            self.function_id(resolved);
        }
        self.lower_file_assertions();
        self.check_static_invariants();
        while let Some(symbol) = self.linker.waiting.pop_front() {
            self.lower_function(symbol);
            self.check_static_invariants();
        }
    }

    /// The function of a resolved symbol. It is lowered in its turn.
    pub fn function_id(&mut self, symbol_id: SymbolId) -> FunctionId {
        if let Some(&id) = self.linker.function_ids.get(&symbol_id) {
            return id;
        }
        let symbol = &self.linker[symbol_id];
        let mut function = blank_function(symbol.name.clone(), symbol.loc, self.linker.provenance(symbol_id));
        function.is_static = self.linker.is_private(symbol_id);
        function.has_unseen_callers = self.linker[symbol_id].has_unseen_callers;
        self.functions.push(function);
        let id = FunctionId(self.functions.len() as u32 - 1);
        self.linker.function_ids.insert(symbol_id, id);
        self.linker.waiting.push_back(symbol_id);
        id
    }

    fn lower_function(&mut self, symbol_id: SymbolId) {
        let (id, symbol) = (self.linker.function_ids[&symbol_id], &self.linker[symbol_id]);
        let (position, loc, mut definition) = (symbol.position, symbol.loc, symbol.definition.clone());
        let Some(signature) = symbol.ty.signature().cloned() else { return };
        match definition {
            Some(Definition::Function(_, item)) if !item.verify && !item.system => {
                self.assumptions.push(format!("{} is not verified, as a pragma asks", symbol.name));
                self.functions[id.index()].provenance = Provenance::System;
            }
            Some(Definition::Function(_, item)) => self.functions[id.index()].unroll = item.unroll,
            Some(Definition::Broken) => {}
            _ => definition = None,
        }

        let is_derived = self.needs_ghost_body(symbol_id);
        let has_body = definition.is_some() || is_derived;
        let head = |this: &mut Self| {
            this.start_function(id, symbol_id, &signature);
            this.isolated(position, loc, |this| this.contract(symbol_id, &signature, has_body))
        };
        let contract = head(self);
        self.lost_contracts.extend(contract.is_err().then_some(id));
        let outcome = contract.and_then(|contract| {
            let body = self.isolated(position, loc, |this| match definition {
                Some(Definition::Function(node, _)) => this.body(node, &signature, &contract).map(Some),
                Some(_) => {
                    Err(Box::new(Fault { invalid: false, loc, message: "a body that could not be read".into() }))
                }
                None if is_derived => this.ghost_body(&signature, &contract).map(Some),
                None => Ok(None),
            })?;
            Ok((contract, body))
        });
        let (contract, body) = outcome.unwrap_or_else(|fault| {
            if fault.invalid && (self.is_reported() || self.lost_contracts.contains(&id)) {
                self.report(&fault);
            }
            let contract = head(self).unwrap_or_else(|_| {
                self.start_function(id, symbol_id, &signature);
                Contract::default()
            });
            (contract, has_body.then(|| self.unsupported_body(symbol_id, &signature, &fault)))
        });
        self.finish_function(id, contract, body);
    }

    pub fn finish_function(&mut self, id: FunctionId, contract: Contract, body: Option<Body>) {
        let (code, function) = (std::mem::take(&mut self.code), &mut self.functions[id.index()]);
        if let (Some(outlines), Some(outline)) = (&mut self.outlines, code.outline) {
            outlines.push((id, outline));
        }
        (function.registers, function.sites) = (code.registers, code.sites.into());
        (function.contract, function.body) = (contract, body.map(Into::into));
        tidy::drop_unused_sites(function);
    }

    /// Starts afresh, with a register for each parameter.
    fn start_function(&mut self, id: FunctionId, symbol: SymbolId, signature: &Signature) {
        self.position = self.linker[symbol].position;
        let Function { name, provenance, loc, .. } = &self.functions[id.index()];
        self.code = Builder::new(name.clone(), *provenance, *loc);
        self.code.result = signature.result.clone();
        self.code.parameter_count = signature.parameters.len();
        let is_promised = |other: SymbolId| self.linker[other].noreturn;
        self.code.is_noreturn = self.linker.namesakes(symbol).into_iter().any(is_promised);
        let contracts = self.linker.contracts(symbol);
        let mut kinds = Vec::new();
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let declarations = contracts.iter().filter_map(|contract| contract.signature.parameters.get(index));
            let name = declarations
                .clone()
                .map(|other| &other.name)
                .fold(&parameter.name, |a, b| if a.is_empty() { b } else { a });
            let register = self.register(name, &parameter.ty);
            let is_out = parameter.out || declarations.clone().any(|other| other.out);
            self.code.outputs.extend(is_out.then(|| (register, parameter.ty.clone())));
            kinds.push(match parameter.ty.is_scalar() {
                false => ir::Parameter::StructCopy,
                true if is_out => ir::Parameter::Out,
                true => ir::Parameter::Plain,
            });
        }
        if signature.result.record().is_some() {
            self.code.result_pointer = Some(self.register("result", &signature.result.unqualified()));
            kinds.push(ir::Parameter::StructResult);
        }
        let result = signature.result.is_scalar().then(|| self.types.intern(&signature.result));
        let function = &mut self.functions[id.index()];
        (function.parameters, function.result) = (kinds, result);
        function.variadic = signature.variadic || !signature.prototyped;
    }

    /// Makes a parameter's name stand for its register, or for the struct that this points to.
    pub fn bind_parameter(&mut self, index: usize, parameter: &Parameter) {
        let (register, ty) = (RegId(index as u32), parameter.ty.clone());
        let binding = if ty.is_scalar() {
            Binding::Register(Variable { register, ty, may_be_unset: false, known: None })
        } else {
            let read_only = ty.is_constant();
            let span = Span::span(parameter.position, parameter.position);
            Binding::Object(Box::new(Memory::automatic(Expr::Reg(register), ty, span).read_only(read_only)))
        };
        self.bind(&parameter.name, binding);
    }

    fn body(
        &mut self,
        node: &'a Node<FunctionDefinition>,
        signature: &Rc<Signature>,
        contract: &Contract,
    ) -> Outcome<Body> {
        let (block, list) = (&node.node.statement, own_parameter_list(&node.node.declarator.node));
        let Statement::Compound(items) = &block.node else { return self.invalid(block.span, "a body needs braces") };
        if self.outlines.is_some() && self.is_reported() {
            self.code.outline = Some(Outline::new(self.code.is_noreturn));
        }
        self.code.survey = survey(&signature.parameters, block);
        self.open_function_frame(contract, signature);
        self.scoped(|this| {
            for (index, parameter) in signature.parameters.iter().enumerate() {
                let mut parameter = parameter.clone();
                // The lengths in `int rows[][n]` are evaluated on entry.
                if let (true, Some(DerivedDeclarator::Function(list))) = (parameter.ty.has_unevaluated_length(), list) {
                    parameter = this.parameter(&list.node.parameters[index])?;
                }
                this.receive(index, &parameter)?;
            }
            this.end_parameters();
            if this.code.name == "main" {
                this.start_program(node.node.declarator.span)?;
            }
            this.reserve_objects(block.span);
            (this.code.in_ghost_code, this.code.is_ghost) = (contract.is_ghost, contract.is_ghost);
            this.rely_on_types_in(contract.pre.iter().map(|claim| &claim.condition));
            this.block_items(items)?;
            let brace = this.unit().end_loc(block.span);
            this.code.loc = brace;
            if this.code.jumps.has_cleanups {
                this.cross(this.code.jumps.depth, None, block.span)?;
            }
            let result = this.missing_result(brace);
            this.probe_return();
            this.code.leave(Exit::Return(result));
            this.resolve_gotos()
        })?;
        self.rely_on_types_at_returns(contract);
        self.check_open_structs();
        self.check_outputs(contract);
        self.finish_body()
    }

    fn receive(&mut self, index: usize, parameter: &Parameter) -> Outcome<()> {
        let (register, name) =
            (RegId(index as u32), Span::span(parameter.position, parameter.position + parameter.name.len()));
        if !parameter.ty.is_scalar() || self.fits_register(&parameter.ty, parameter.position) {
            self.record_variable(Slot::Register(register), &parameter.name, name);
            self.bind_parameter(index, parameter);
            return Ok(());
        }
        let mut memory = self.begin_object(&parameter.name, &parameter.ty, name.into())?;
        let access = self.access(&mut memory.clone().read_only(false), Use::Write)?;
        self.code.emit(Op::Store(access, Expr::Reg(register)));
        if let Expr::Local(local) = memory.base {
            self.code.arrivals.insert(local, register);
        }
        memory.may_be_unset = false;
        self.bind(&parameter.name, Binding::Object(Box::new(memory)));
        Ok(())
    }

    /// What a function returns when it ends at `loc` with no value.
    pub fn missing_result(&mut self, loc: Loc) -> Option<Expr> {
        self.code.loc = loc;
        if self.code.name == "main" && self.code.result.integer().is_some() {
            return Some(Expr::int(0));
        }
        if !self.code.result.is_void() {
            let site = self.site_at(Check::Uninit, loc, format!("the result of {}", self.code.name));
            self.code.emit(Op::Check(site, fold::boolean(false)));
        }
        None
    }

    pub fn finish_body(&mut self) -> Outcome<Body> {
        let mut keywords = std::mem::take(&mut self.code.keyword_loops);
        let blocks = tidy::simplify(std::mem::take(&mut self.code.blocks), &mut keywords);
        let mut body = Body { blocks, locals: std::mem::take(&mut self.code.locals), ..Body::default() };
        body.ghost_snapshots = std::mem::take(&mut self.code.ghost_snapshots);
        unread::exempt_unread_differences(&mut body, &self.code.sites);
        structure(&mut body, &keywords, |_, loc| self.site_at(Check::Termination, loc, "the loop".to_owned()))
            .map_err(|failure| {
                Box::new(Fault { invalid: false, loc: failure.loc, message: failure.what.to_owned() })
            })?;
        if body.loops.len() > MOST_LOOPS {
            let (loc, message) = (self.code.loc, format!("a function with more than {MOST_LOOPS} loops"));
            return Err(Box::new(Fault { invalid: false, loc, message }));
        }
        Ok(body)
    }

    /// Stands for a body that could not be lowered. It may write or call any static that it names.
    fn unsupported_body(&mut self, symbol: SymbolId, signature: &Signature, fault: &Fault) -> Body {
        let count = signature.parameters.len() + usize::from(self.code.result_pointer.is_some());
        let is_pointer =
            |index: &usize| signature.parameters.get(*index).is_none_or(|it| it.ty.is_pointer() || !it.ty.is_scalar());
        let mut pointers: Vec<_> = (0..count).filter(is_pointer).map(|index| Expr::Reg(RegId(index as u32))).collect();
        let names = match self.linker[symbol].definition {
            Some(Definition::Function(node, _)) => Some(names_in_body(&node.node.statement)),
            _ => None,
        };
        for other in self.linker.statics(self.linker[symbol].position.unit) {
            let (name, ty) = (self.linker[other].name.as_str(), &self.linker[other].ty);
            if other != symbol && names.as_ref().is_none_or(|names| names.contains(name)) {
                let (is_function, other) = (ty.signature().is_some(), self.linker.resolve(other));
                pointers.push(if is_function {
                    Expr::Function(self.function_id(other))
                } else {
                    Expr::Global(self.global_id(other))
                });
            }
        }
        let result = signature.result.is_scalar().then(|| self.temporary(&signature.result));
        let what = if fault.invalid { "a function with an error in it" } else { &fault.message };
        self.code.loc = fault.loc;
        let site = Some(self.site_at(Check::Unsupported, fault.loc, what.to_owned()));
        self.code.emit(Op::Unsupported {
            site,
            results: result.into_iter().collect(),
            pointers,
            clobbers_memory: true,
        });
        self.code.leave(Exit::Return(result.map(Expr::Reg)));
        self.finish_body().unwrap_or_default()
    }
}

pub fn blank_function(name: String, loc: Loc, provenance: Provenance) -> Function {
    Function {
        name,
        loc,
        provenance,
        is_static: false,
        address_taken: false,
        has_unseen_callers: false,
        variadic: false,
        parameters: Vec::new(),
        result: None,
        registers: Vec::new(),
        contract: Contract::default(),
        sites: Vec::new().into(),
        body: None,
        unroll: None,
    }
}
