//! Reads specifiers and declarators into types.

use std::rc::Rc;

use lang_c::ast::{
    ArraySize, Attribute, DeclarationSpecifier, Declarator, DeclaratorKind, DerivedDeclarator, Ellipsis, Expression,
    FunctionDeclarator, FunctionSpecifier, Identifier, ParameterDeclaration, PointerQualifier, SpecifierQualifier,
    StorageClassSpecifier, TS18661FloatFormat, TS18661FloatType, TypeName, TypeOf, TypeQualifier, TypeSpecifier,
};
use lang_c::span::{Node, Span};

use super::builder::Evaluation;
use super::context::{Binding, Lowerer, Outcome, Value};
use super::fold;
use super::types::{Integer, Kind, Length, Parameter, Precision, Qualifiers, Real, Signature, Ty};
use crate::checks::Check;
use crate::frontend::syntax::{self, AUTO_TYPE, Clause, ClauseKind, INTEGER_TYPE, Spec, attribute};
use crate::frontend::{Layout, Rank};
use crate::ir::{Expr, Op};

#[derive(Clone, Default)]
pub struct Attributes<'a>(pub Vec<&'a Attribute>);

impl<'a> Attributes<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Attribute> {
        self.0.iter().copied().find(|attribute| attribute.name.node == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn argument(&self, name: &str) -> Option<&'a syntax::Expr> {
        self.get(name)?.arguments.first()
    }

    pub fn clauses(&self) -> impl Iterator<Item = Clause<'a>> {
        self.0.iter().filter_map(|attribute| Clause::of(attribute))
    }
}

/// Each step makes a type whose name holds all the earlier ones. C asks for 12.
const MOST_DERIVATIONS: usize = 256;
const MOST_PARTS: u64 = 200_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Unstated,
    Typedef,
    Extern,
    Static,
}

/// What the declarators of one declaration share.
pub struct Specifiers<'a> {
    pub ty: Ty,
    /// `__auto_type`: the initialiser gives the type, and `ty` only its qualifiers.
    pub inferred: bool,
    /// An integer type with `signed` spelt out, or under a typedef name.
    pub explicit_sign: bool,
    pub storage: Storage,
    pub noreturn: bool,
    pub attributes: Attributes<'a>,
}

pub struct Declared<'a> {
    pub name: Option<&'a Node<Identifier>>,
    pub ty: Ty,
    /// Those among the specifiers too.
    pub attributes: Attributes<'a>,
}

#[derive(Default)]
struct Words<'a> {
    types: Vec<&'a Node<TypeSpecifier>>,
    qualifiers: Vec<&'a TypeQualifier>,
    attributes: Attributes<'a>,
}

fn qualify(qualifiers: &mut Qualifiers, qualifier: &TypeQualifier) {
    match qualifier {
        TypeQualifier::Const => qualifiers.constant = true,
        TypeQualifier::Volatile => qualifiers.volatile = true,
        TypeQualifier::Atomic => qualifiers.atomic = true,
        TypeQualifier::Restrict => qualifiers.restrict = true,
        TypeQualifier::Nonnull | TypeQualifier::NullUnspecified | TypeQualifier::Nullable => {}
    }
}

fn mark_pointer(ty: &mut Ty, attributes: &Attributes) {
    if ty.is_pointer() {
        ty.qualifiers.array |= attributes.has(attribute::ARRAY);
        ty.qualifiers.non_null &= !attributes.has(attribute::NULL);
    }
}

pub fn declared_name(declarator: &Declarator) -> Option<&Node<Identifier>> {
    match &declarator.kind.node {
        DeclaratorKind::Abstract => None,
        DeclaratorKind::Identifier(name) => Some(name),
        DeclaratorKind::Declarator(inner) => declared_name(&inner.node),
    }
}

/// The name in `asm("name")`.
pub fn assembler_name(declarator: &Declarator) -> Option<String> {
    declarator.extensions.iter().find_map(|extension| match &extension.node {
        lang_c::ast::Extension::AsmLabel(label) => Some(label.node.concat().replace('"', "")),
        _ => None,
    })
}

/// The parameter list that belongs to the function which a declarator names.
pub fn own_parameter_list(declarator: &Declarator) -> Option<&DerivedDeclarator> {
    let inner = match &declarator.kind.node {
        DeclaratorKind::Declarator(inner) => own_parameter_list(&inner.node),
        _ => None,
    };
    let mut derived = declarator.derived.iter().map(|derived| &derived.node);
    inner.or_else(|| derived.find(|it| matches!(it, DerivedDeclarator::Function(_) | DerivedDeclarator::KRFunction(_))))
}

impl<'a> Lowerer<'a> {
    pub fn specifiers(&mut self, list: &'a [Node<DeclarationSpecifier>]) -> Outcome<Specifiers<'a>> {
        let (mut words, mut storage, mut noreturn) = (Words::default(), Storage::Unstated, false);
        for specifier in list {
            match &specifier.node {
                DeclarationSpecifier::StorageClass(class) => match class.node {
                    StorageClassSpecifier::Typedef => storage = Storage::Typedef,
                    StorageClassSpecifier::Extern => storage = Storage::Extern,
                    StorageClassSpecifier::Static => storage = Storage::Static,
                    _ => {}
                },
                DeclarationSpecifier::TypeSpecifier(word) => words.types.push(word),
                DeclarationSpecifier::TypeQualifier(qualifier) => words.qualifiers.push(&qualifier.node),
                DeclarationSpecifier::Function(word) => noreturn |= word.node == FunctionSpecifier::Noreturn,
                // Nothing depends on where a variable lies.
                DeclarationSpecifier::Alignment(_) => {}
                DeclarationSpecifier::Extension(list) => words.attributes.0.extend(syntax::attributes(list)),
            }
        }
        Ok(Specifiers { storage, noreturn, ..self.read_words(words)? })
    }

    pub fn member_specifiers(&mut self, list: &'a [Node<SpecifierQualifier>]) -> Outcome<Specifiers<'a>> {
        let mut words = Words::default();
        for specifier in list {
            match &specifier.node {
                SpecifierQualifier::TypeSpecifier(word) => words.types.push(word),
                SpecifierQualifier::TypeQualifier(qualifier) => words.qualifiers.push(&qualifier.node),
                SpecifierQualifier::Extension(list) => words.attributes.0.extend(syntax::attributes(list)),
            }
        }
        self.read_words(words)
    }

    fn read_words(&mut self, words: Words<'a>) -> Outcome<Specifiers<'a>> {
        let Words { types, qualifiers, attributes } = words;
        let has = |test: &dyn Fn(&TypeSpecifier) -> bool| types.iter().any(|word| test(&word.node));
        let inferred = has(&|word| matches!(word, TypeSpecifier::TypedefName(name) if name.node.name == AUTO_TYPE));
        let explicit_sign = has(&|word| matches!(word, TypeSpecifier::Signed | TypeSpecifier::TypedefName(_)));
        let mut ty = if inferred { Ty::void() } else { self.base_type(&types)? };
        if attributes.has(attribute::UNQUALIFIED) {
            ty = ty.unqualified();
        }
        if !qualifiers.is_empty() {
            ty = ty.qualified(|all| qualifiers.iter().for_each(|qualifier| qualify(all, qualifier)));
        }
        mark_pointer(&mut ty, &attributes);
        let storage = Storage::Unstated;
        Ok(Specifiers { ty, inferred, explicit_sign, storage, noreturn: false, attributes })
    }

    fn base_type(&mut self, words: &[&'a Node<TypeSpecifier>]) -> Outcome<Ty> {
        let target = self.target();
        let (mut longs, mut signed, mut rank, mut complex, mut named) = (0, None, None, false, None);
        let is_long = words.iter().any(|word| word.node == TypeSpecifier::Long);
        for word in words {
            match &word.node {
                TypeSpecifier::Int => {}
                TypeSpecifier::Long => longs += 1,
                TypeSpecifier::Char => rank = Some(Rank::Char),
                TypeSpecifier::Short => rank = Some(Rank::Short),
                TypeSpecifier::Signed => signed = Some(true),
                TypeSpecifier::Unsigned => signed = Some(false),
                TypeSpecifier::Complex => complex = true,
                TypeSpecifier::Void => named = Some(Ty::void()),
                TypeSpecifier::Bool => named = Some(Integer::BOOL.into()),
                TypeSpecifier::Float => named = Some(Real::new(target, Precision::Float).into()),
                TypeSpecifier::Double => {
                    let precision = if is_long { Precision::LongDouble } else { Precision::Double };
                    named = Some(Real::new(target, precision).into());
                }
                TypeSpecifier::TS18661Float(format) => named = Some(self.interchange_type(format)),
                TypeSpecifier::Atomic(name) => named = Some(self.type_name(name)?.qualified(|all| all.atomic = true)),
                TypeSpecifier::Struct(record) => named = Some(self.record_type(record)?),
                TypeSpecifier::Enum(enumeration) => named = Some(self.enum_type(enumeration)?),
                TypeSpecifier::TypedefName(name) => named = Some(self.typedef(name)?),
                TypeSpecifier::TypeOf(operand) => named = Some(self.type_of_operand(&operand.node)?),
            }
        }
        let ty = named.unwrap_or_else(|| match rank {
            _ if complex && words.len() == 1 => Real::new(target, Precision::Double).into(),
            Some(Rank::Char) if signed.is_none() => Integer::plain_char(target).into(),
            _ => {
                let by_length = [Rank::Int, Rank::Long, Rank::LongLong, Rank::Int128][longs.min(3)];
                Integer::standard(target, rank.unwrap_or(by_length), signed.unwrap_or(true)).into()
            }
        });
        Ok(if complex { complex_type(&ty) } else { ty })
    }

    pub fn interchange_type(&self, format: &TS18661FloatType) -> Ty {
        use TS18661FloatFormat::{BinaryExtended, BinaryInterchange};
        let precision = match (&format.format, format.width) {
            (BinaryInterchange, 32) => Precision::Float,
            (BinaryInterchange, 64) | (BinaryExtended, 32) => Precision::Double,
            (BinaryExtended, 64) => Precision::LongDouble,
            (BinaryInterchange, 128) => Precision::Quad,
            (kind, bits) => {
                let family = if matches!(kind, BinaryInterchange | BinaryExtended) { "_Float" } else { "_Decimal" };
                let size = bits as u64 / 8;
                return Ty::opaque(format!("{family}{bits}"), Layout { size, align: size });
            }
        };
        Real::new(self.target(), precision).into()
    }

    fn typedef(&mut self, name: &Node<Identifier>) -> Outcome<Ty> {
        match (name.node.name.as_str(), self.lookup(&name.node.name)) {
            ("__builtin_va_list", _) => Ok(Ty::opaque("va_list".to_owned(), self.target().va_list)),
            (INTEGER_TYPE, _) => Ok(Integer::UNBOUNDED.into()),
            (_, Some(Binding::Typedef(ty))) => Ok(ty.clone()),
            (other, _) => self.invalid(name.span, format!("unknown type `{other}`")),
        }
    }

    fn type_of_operand(&mut self, operand: &'a TypeOf) -> Outcome<Ty> {
        match operand {
            TypeOf::Type(name) => self.type_name(name),
            TypeOf::Expression(expr) => match Spec::of(expr) {
                Some(Spec::SequenceType(element)) => {
                    Ok(Ty::opaque(format!("_ecv_seq<{}>", self.type_name(element)?), self.target().pointer))
                }
                _ => self.type_of(expr),
            },
        }
    }

    pub fn type_name(&mut self, name: &'a Node<TypeName>) -> Outcome<Ty> {
        let specifiers = self.member_specifiers(&name.node.specifiers)?;
        Ok(self.declared(&specifiers, name.node.declarator.as_ref())?.ty)
    }

    /// A type can double with each line that nests it twice.
    pub fn limit_parts(&self, parts: u64, span: Span) -> Outcome<()> {
        if parts > MOST_PARTS {
            return self.invalid(span, format!("a type has more than {MOST_PARTS} nested members and parameters"));
        }
        Ok(())
    }

    pub fn declared(
        &mut self,
        specifiers: &Specifiers<'a>,
        declarator: Option<&'a Node<Declarator>>,
    ) -> Outcome<Declared<'a>> {
        let mut attributes = specifiers.attributes.clone();
        let mut levels = Vec::new();
        let mut next = declarator;
        while let Some(level) = next {
            attributes.0.extend(syntax::attributes(&level.node.extensions));
            levels.push(&level.node.derived);
            next = if let DeclaratorKind::Declarator(inner) = &level.node.kind.node { Some(inner) } else { None };
        }
        let steps: usize = levels.iter().map(|level| level.len()).sum();
        if let Some(declarator) = declarator.filter(|_| steps > MOST_DERIVATIONS) {
            let message = format!("a declarator has more than {MOST_DERIVATIONS} pointers, arrays and functions");
            return self.invalid(declarator.span, message);
        }
        let mut ty = self.resized(specifiers.ty.clone(), &attributes)?;
        for derived in levels {
            let is_pointer =
                |it: &Node<_>| matches!(it.node, DerivedDeclarator::Pointer(_) | DerivedDeclarator::Block(_));
            let (pointers, suffixes) = derived.split_at(derived.iter().take_while(|it| is_pointer(it)).count());
            for step in pointers.iter().chain(suffixes.iter().rev()) {
                ty = self.derive(ty, step, &mut attributes)?;
            }
        }
        if let Some(declarator) = declarator {
            self.limit_parts(ty.parts(), declarator.span)?;
        }
        if attributes.has(attribute::GHOST) {
            ty = ty.qualified(|all| all.ghost = true);
        }
        let is_function = ty.signature().is_some();
        ty.qualifiers.constrained |= !is_function && attributes.clauses().any(|it| it.kind != ClauseKind::Invariant);
        if attributes.clauses().any(|clause| clause.kind == ClauseKind::Invariant) {
            self.has_annotated_types = true;
            let is_new =
                |record: &&Rc<_>| self.invariants.just_defined.as_ref().is_some_and(|it| Rc::ptr_eq(it, record));
            if let Some(record) = ty.record().filter(is_new) {
                record.invariant.set(self.add_invariants(attributes.clauses(), record.invariant.get()));
            } else if ty.is_scalar() {
                ty.qualifiers.invariant = self.add_invariants(attributes.clauses(), ty.qualifiers.invariant);
            } else {
                ty = ty.qualified(|all| all.constrained = true);
            }
        }
        Ok(Declared { name: declarator.and_then(|declarator| declared_name(&declarator.node)), ty, attributes })
    }

    /// Applies `mode` and the vector attributes.
    fn resized(&mut self, ty: Ty, attributes: &Attributes<'a>) -> Outcome<Ty> {
        let vector = |size: u64| {
            Ty::opaque(format!("{ty} __attribute__((vector_size({size})))"), Layout { size, align: size.clamp(1, 16) })
        };
        if let Some(bytes) = attributes.argument("vector_size") {
            return Ok(vector(self.count(bytes)?));
        }
        if let Some(lanes) = attributes.argument("ext_vector_type") {
            return Ok(vector(self.count(lanes)?.next_power_of_two() * ty.size().unwrap_or(1)));
        }
        let Some(mode) = attributes.argument("mode") else { return Ok(ty) };
        let name = if let Expression::Identifier(name) = &mode.node { name.node.name.trim_matches('_') } else { "" };
        let size = match name {
            "QI" | "byte" => 1,
            "HI" => 2,
            "SI" => 4,
            "DI" => 8,
            "TI" => 16,
            "word" | "pointer" | "unwind_word" => self.target().pointer.size,
            _ => return self.unmodelled(mode.span, format!("the machine mode `{name}`")),
        };
        let signed = ty.integer().is_some_and(|integer| integer.signed);
        Ok(Ty { kind: Kind::Int(Integer::of_size(self.target(), size, signed)), ..ty })
    }

    fn derive(&mut self, ty: Ty, step: &'a Node<DerivedDeclarator>, declared: &mut Attributes<'a>) -> Outcome<Ty> {
        let function = |parameters, variadic, prototyped| {
            Kind::Function(Rc::new(Signature { result: ty.clone(), parameters, variadic, prototyped })).into()
        };
        Ok(match &step.node {
            DerivedDeclarator::Pointer(words) | DerivedDeclarator::Block(words) => {
                let (mut pointer, mut own) = (ty.pointer(self.target()), Attributes::default());
                pointer.qualifiers.non_null = self.position.ecv_pointers;
                for word in words {
                    match &word.node {
                        PointerQualifier::TypeQualifier(qualifier) => qualify(&mut pointer.qualifiers, &qualifier.node),
                        PointerQualifier::Extension(list) => own.0.extend(syntax::attributes(list)),
                    }
                }
                mark_pointer(&mut pointer, &own);
                own.0.retain(|it| it.name.node != attribute::ARRAY && it.name.node != attribute::NULL);
                declared.0.append(&mut own.0);
                pointer
            }
            DerivedDeclarator::Array(array) => {
                let length = match &array.node.size {
                    ArraySize::Unknown => Length::Unknown,
                    ArraySize::VariableUnknown => Length::Unevaluated,
                    ArraySize::VariableExpression(size) | ArraySize::StaticExpression(size) => self.length(size)?,
                };
                let mut array_type = ty.array(length);
                // They matter only to a parameter, which becomes a pointer with these qualifiers.
                array.node.qualifiers.iter().for_each(|word| qualify(&mut array_type.qualifiers, &word.node));
                array_type
            }
            DerivedDeclarator::Function(list) => {
                let parameters = self.scoped(|this| this.unevaluated(|this| this.parameters(&list.node)))?;
                function(parameters, list.node.ellipsis == Ellipsis::Some, true)
            }
            DerivedDeclarator::KRFunction(_) => function(Vec::new(), false, false),
        })
    }

    fn length(&mut self, size: &'a syntax::Expr) -> Outcome<Length> {
        if let Some(value) = self.try_integer_constant(size)? {
            return match u64::try_from(value) {
                Ok(length) => Ok(Length::Fixed(length)),
                Err(_) => self.invalid(size.span, "the size of this array is negative"),
            };
        }
        if self.code.evaluation != Evaluation::Run || self.in_spec() {
            return Ok(Length::Unevaluated);
        }
        if self.scopes.is_empty() {
            return self.invalid(size.span, "the size of this array is not constant");
        }
        let count = self.integer_value(size)?;
        let register = self.temporary(&count.ty);
        self.code.emit(Op::Assign(register, count.expr));
        self.check(Check::Bounds, size.span.into(), fold::less(Expr::int(0), Expr::Reg(register)));
        Ok(Length::Variable(register))
    }

    fn parameters(&mut self, list: &'a FunctionDeclarator) -> Outcome<Vec<Parameter>> {
        let mut parameters = Vec::new();
        for declaration in &list.parameters {
            let parameter = self.parameter(declaration)?;
            if !parameter.ty.is_void() {
                // Later parameters may name it in their sizes, which are not evaluated here.
                self.bind(&parameter.name, Binding::Value(Value::new(Expr::Result, parameter.ty.clone())));
                parameters.push(parameter);
            }
        }
        Ok(parameters)
    }

    pub fn parameter(&mut self, declaration: &'a Node<ParameterDeclaration>) -> Outcome<Parameter> {
        let mut specifiers = self.specifiers(&declaration.node.specifiers)?;
        specifiers.attributes.0.extend(syntax::attributes(&declaration.node.extensions));
        let declared = self.declared(&specifiers, declaration.node.declarator.as_ref())?;
        Ok(self.adjusted(declared, declaration.span))
    }

    /// A parameter that is declared as an array or a function is a pointer.
    pub fn adjusted(&self, declared: Declared<'a>, span: Span) -> Parameter {
        let Declared { name, mut ty, attributes } = declared;
        let array_size = ty.element().and(ty.size()).filter(|&size| size > 0);
        if ty.element().is_some() || ty.signature().is_some() {
            let array = ty.element().is_some();
            let qualifiers = Qualifiers { array, non_null: self.position.ecv_pointers, ..ty.qualifiers };
            ty = Ty { qualifiers, ..ty.element().unwrap_or(&ty).clone().pointer(self.target()) };
        }
        mark_pointer(&mut ty, &attributes);
        Parameter {
            name: name.map(|name| name.node.name.clone()).unwrap_or_default(),
            position: name.map_or(span, |name| name.span).start,
            ty,
            array_size,
            out: attributes.has(attribute::OUT),
        }
    }

    /// What `aligned` asks for.
    pub fn asked_alignment(&mut self, attributes: &Attributes<'a>) -> Outcome<Option<u64>> {
        let mut asked = None;
        for attribute in attributes.0.iter().filter(|attribute| attribute.name.node == "aligned") {
            asked = asked.max(Some(match attribute.arguments.first() {
                Some(bytes) => self.count(bytes)?.max(1),
                None => self.target().biggest_align,
            }));
        }
        Ok(asked)
    }

    /// The size of a type in bytes, which may depend on registers.
    pub fn size_of(&self, ty: &Ty, span: Span) -> Outcome<Expr> {
        match (&ty.kind, ty.size()) {
            (_, Some(size)) => Ok(Expr::int(size)),
            (Kind::Array(element, length), _) if *length != Length::Unknown => {
                let count = match *length {
                    Length::Fixed(count) => Expr::int(count),
                    Length::Variable(register) => Expr::Reg(register),
                    _ if self.code.evaluation != Evaluation::Run => Expr::Result,
                    _ => return self.unmodelled(span, "an array whose length is given in a prototype"),
                };
                Ok(fold::mul(count, self.size_of(element, span)?))
            }
            _ => self.invalid(span, format!("the type `{ty}` is incomplete")),
        }
    }
}

pub fn complex_type(part: &Ty) -> Ty {
    Ty::opaque(format!("_Complex {part}"), Layout { size: 2 * part.size().unwrap_or(0), align: part.align() })
}
