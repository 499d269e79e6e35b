//! The first pass: file-scope declarations become types and symbols.

use std::rc::Rc;

use lang_c::ast::{
    Declaration, DerivedDeclarator, Expression, ExternalDeclaration, FunctionDefinition, Identifier, Initializer,
    StaticAssert,
};
use lang_c::span::{Node, Span};

use super::builder::Builder;
use super::context::{Binding, Fault, Lowerer, Outcome, Position};
use super::declarator::{Declared, Specifiers, Storage, assembler_name, declared_name, own_parameter_list};
use super::link::{Definition, FileAssumption, SymbolId, WrittenContract};
use super::types::{Kind, Parameter, Signature, Ty};
use crate::frontend::Item;
use crate::frontend::syntax::{Marker, attribute};
use crate::source::{InputError, Loc};

impl<'a> Lowerer<'a> {
    pub fn declare_units(&mut self) {
        for unit in 0..=self.parsed.units.len() {
            self.position = Position { unit, ecv_pointers: false };
            if !self.has_the_first_target() {
                continue;
            }
            for item in &self.unit().items {
                let position = Position { unit, ecv_pointers: item.ecv_pointers };
                let loc = self.loc(item.declaration.span);
                if let Err(fault) = self.isolated(position, loc, |this| this.declare_item(item)) {
                    self.code = Builder::default();
                    self.lose_item(item, &fault);
                }
            }
            for broken in &self.unit().broken {
                self.declare_broken(&broken.name, broken.loc);
            }
        }
        self.linker.linked = true;
    }

    /// A program has one size of pointer and one byte order.
    fn has_the_first_target(&mut self) -> bool {
        let (unit, Some(first)) = (self.unit(), self.parsed.units.first()) else { return true };
        let same = (unit.target.pointer, unit.target.big_endian) == (first.target.pointer, first.target.big_endian);
        if !same && !unit.items.is_empty() {
            let first = self.parsed.files.path(first.file).display();
            let message = format!("compiled for another target than {first}; check the two separately");
            let file = self.parsed.files.path(unit.file).to_owned();
            self.errors.push(InputError { file, line: 0, column: 0, message });
        }
        same
    }

    /// A system header's failure shows where its names are used.
    fn lose_item(&mut self, item: &'a Item, fault: &Fault) {
        if item.system {
            return;
        }
        let message = if fault.invalid { fault.message.clone() } else { format!("{} is not supported", fault.message) };
        self.report(&Fault { message, ..*fault });
        if let ExternalDeclaration::FunctionDefinition(definition) = &item.declaration.node
            && let Some(name) = declared_name(&definition.node.declarator.node)
        {
            self.declare_broken(&name.node.name, self.loc(name.span));
        }
    }

    fn declare_broken(&mut self, name: &str, loc: Loc) {
        let id = self.declare_implicitly(name, loc);
        if self.linker[id].is_function() && self.linker[id].definition.is_none() {
            let symbol = &mut self.linker[id];
            (symbol.definition, symbol.loc, symbol.system) = (Some(Definition::Broken), loc, false);
            self.linker.roots.push(id);
        }
    }

    /// `int name();`
    pub fn declare_implicitly(&mut self, name: &str, loc: Loc) -> SymbolId {
        let signature =
            Signature { result: self.int().into(), parameters: Vec::new(), variadic: false, prototyped: false };
        self.linker.declare(name, self.position, loc, &Kind::Function(Rc::new(signature)).into(), false)
    }

    fn declare_item(&mut self, item: &'a Item) -> Outcome<()> {
        match &item.declaration.node {
            ExternalDeclaration::Declaration(declaration) => self.file_declaration(&declaration.node, item),
            ExternalDeclaration::FunctionDefinition(definition) => self.declare_function(definition, item),
            ExternalDeclaration::StaticAssert(assertion) => {
                let position = self.position;
                let (list, claims) = match Marker::of(&assertion.node.expression) {
                    Some(Marker::Assume(claims)) => (&mut self.linker.file_assumptions, claims),
                    Some(Marker::Assert(claims)) => (&mut self.linker.file_assertions, claims),
                    _ => return self.static_assert(assertion),
                };
                list.extend(claims.iter().map(|claim| FileAssumption { position, claim }));
                Ok(())
            }
        }
    }

    pub fn static_assert(&mut self, assertion: &'a Node<StaticAssert>) -> Outcome<()> {
        let condition = &assertion.node.expression;
        if self.try_integer_constant(condition)?.is_some_and(|value| value == 0) {
            return self
                .invalid(condition.span, format!("static assertion failed: {}", self.unit().text(condition.span)));
        }
        Ok(())
    }

    fn file_declaration(&mut self, declaration: &'a Declaration, item: &'a Item) -> Outcome<()> {
        let specifiers = self.specifiers(&declaration.specifiers)?;
        for declarator in &declaration.declarators {
            let mut declared = self.declared(&specifiers, Some(&declarator.node.declarator))?;
            let initialiser = declarator.node.initializer.as_ref();
            self.infer_type(&specifiers, &mut declared, initialiser)?;
            let Some(name) = declared.name else { continue };
            if specifiers.storage == Storage::Typedef {
                self.define_typedef(name, declared)?;
                continue;
            }
            let id = self.declare_symbol(name, &specifiers, &declared, item.system)?;
            // A system header's label picks a variant of a function that the library describes by its C name.
            if let Some(label) = assembler_name(&declarator.node.declarator.node)
                && !item.system
                && !self.linker[id].internal
            {
                self.linker.relabel(id, label);
            }
            if let Some(initialiser) = initialiser {
                let plan = self.plan(&self.linker[id].ty.clone(), initialiser)?;
                self.bind(&name.node.name, Binding::Symbol(id, plan.ty.clone()));
                self.linker[id].ty = plan.ty.clone();
                self.define(id, name.span, Definition::Initialised(Rc::new(plan)), item);
            } else if let Some(target) =
                declared.attributes.argument("alias").or(declared.attributes.argument("weakref"))
                && let Expression::StringLiteral(target) = &target.node
            {
                let target = target.node.concat().replace('"', "");
                if !self.linker[id].internal {
                    self.linker.exported.insert((self.position.unit, target.clone()));
                }
                self.linker[id].definition = Some(Definition::Alias(target));
            } else if specifiers.storage != Storage::Extern
                && !self.linker[id].is_function()
                && self.linker[id].definition.is_none()
            {
                self.define(id, name.span, Definition::Tentative, item);
            }
        }
        Ok(())
    }

    /// Gives an `__auto_type` variable the type of its initialiser.
    pub fn infer_type(
        &mut self,
        specifiers: &Specifiers,
        declared: &mut Declared,
        initialiser: Option<&'a Node<Initializer>>,
    ) -> Outcome<()> {
        if specifiers.inferred
            && let Some(Node { node: Initializer::Expression(expr), .. }) = initialiser
        {
            declared.ty.kind = self.unevaluated(|this| this.value(expr))?.ty.kind;
        }
        Ok(())
    }

    pub fn define_typedef(&mut self, name: &Node<Identifier>, declared: Declared<'a>) -> Outcome<()> {
        let (name, mut ty) = (&name.node.name, declared.ty);
        if let Some(record) = ty.record() {
            record.name.get_or_init(|| name.clone());
        }
        if let Some(align) = self.asked_alignment(&declared.attributes)? {
            ty.qualifiers.align = align as u32;
        }
        ty.qualifiers.wrapping |= self.policy.settings.wrapping_types.contains(name);
        self.invariants.just_defined = None;
        self.bind(name, Binding::Typedef(ty));
        Ok(())
    }

    /// Declares a name with linkage, at file scope or in a block.
    pub fn declare_symbol(
        &mut self,
        name: &Node<Identifier>,
        specifiers: &Specifiers<'a>,
        declared: &Declared<'a>,
        system: bool,
    ) -> Outcome<SymbolId> {
        let (Declared { ty, attributes, .. }, position) = (declared, self.position);
        let loc = self.loc(name.span);
        let id = self.linker.declare(&name.node.name, position, loc, ty, specifiers.storage == Storage::Static);
        if self.linker[id].is_function() != ty.signature().is_some() {
            return self.invalid(name.span, format!("`{}` is both a function and a variable", name.node.name));
        }
        if attributes.has("constructor") && !system {
            let priority = attributes.argument("constructor").map_or(Ok(u64::MAX), |priority| self.count(priority))?;
            self.linker.constructors.push((priority, id));
        }
        self.linker.destructors.extend((attributes.has("destructor") && !system).then_some(id));
        let clauses: Vec<_> = attributes.clauses().collect();
        let contract =
            ty.signature().zip(clauses.first()).map(|(signature, first)| (signature, self.loc(first.keyword)));

        let symbol = &mut self.linker[id];
        if symbol.definition.is_none() {
            symbol.system |= system;
        }
        symbol.is_disputed |= self.has_annotated_types && ty.differs_in_rules(&symbol.ty);
        if ty.refines(&symbol.ty) && !matches!(symbol.definition, Some(Definition::Function(..))) {
            symbol.ty = ty.clone();
        }
        symbol.weak |= attributes.has("weak") || attributes.has("weakref");
        symbol.noreturn |= specifiers.noreturn || attributes.has("noreturn");
        symbol.returns_twice |= attributes.has("returns_twice");
        symbol.uninitialised |= attributes.has(attribute::AT) || attributes.has("noinit");
        symbol.placed |= symbol.uninitialised || attributes.has("section");
        symbol.has_unseen_callers |= ["interrupt", "signal", "used", "destructor"].iter().any(|it| attributes.has(it));
        if let Some((signature, loc)) = contract {
            symbol.contracts.push(WrittenContract { position, loc, system, signature: signature.clone(), clauses });
        }
        let binding = Binding::Symbol(id, symbol.ty.clone());
        if ty.qualifiers.ghost && ty.signature().is_some() && !system {
            self.linker.ghost_functions.push(id);
        }
        self.bind(&name.node.name, binding);
        Ok(id)
    }

    fn define(&mut self, id: SymbolId, name: Span, definition: Definition<'a>, item: &Item) {
        let (loc, position) = (self.loc(name), self.position);
        let symbol = &mut self.linker[id];
        let first = symbol.definition.replace(definition).is_none() || symbol.system;
        (symbol.loc, symbol.position, symbol.system) = (loc, position, item.system);
        if first && !item.system {
            self.linker.roots.push(id);
        }
    }

    fn declare_function(&mut self, definition: &'a Node<FunctionDefinition>, item: &'a Item) -> Outcome<()> {
        let specifiers = self.specifiers(&definition.node.specifiers)?;
        let mut declared = self.declared(&specifiers, Some(&definition.node.declarator))?;
        let (Some(name), Some(signature)) = (declared.name, declared.ty.signature()) else {
            return self.invalid(definition.node.declarator.span, "this is not a function, but has a body");
        };
        if let Some(DerivedDeclarator::KRFunction(names)) = own_parameter_list(&definition.node.declarator.node) {
            let parameters = self.old_style_parameters(names, &definition.node.declarations)?;
            let signature =
                Signature { result: signature.result.clone(), parameters, variadic: false, prototyped: true };
            declared.ty = Kind::Function(Rc::new(signature)).into();
        }
        let id = self.declare_symbol(name, &specifiers, &declared, item.system)?;
        self.linker[id].ty = declared.ty;
        self.define(id, name.span, Definition::Function(definition, item), item);
        Ok(())
    }

    fn old_style_parameters(
        &mut self,
        names: &[Node<Identifier>],
        declarations: &'a [Node<Declaration>],
    ) -> Outcome<Vec<Parameter>> {
        let int = Ty::from(self.int());
        let undeclared = |name: &Node<Identifier>| Parameter {
            name: name.node.name.clone(),
            position: name.span.start,
            ty: int.clone(),
            out: false,
            array_size: None,
        };
        let mut parameters: Vec<_> = names.iter().map(undeclared).collect();
        for declaration in declarations {
            let specifiers = self.specifiers(&declaration.node.specifiers)?;
            for declarator in &declaration.node.declarators {
                let declared = self.declared(&specifiers, Some(&declarator.node.declarator))?;
                let parameter = self.adjusted(declared, declarator.span);
                match parameters.iter_mut().find(|listed| listed.name == parameter.name) {
                    Some(listed) => *listed = parameter,
                    None => return self.invalid(declarator.span, format!("`{}` is not a parameter", parameter.name)),
                }
            }
        }
        Ok(parameters)
    }
}
