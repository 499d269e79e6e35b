//! Calls of functions.

use std::rc::Rc;

use lang_c::ast::{CallExpression, Expression};
use lang_c::span::Node;

use super::context::{Binding, Lowerer, Outcome, Source, Value};
use super::expression::Operand;
use super::fold;
use super::link::SymbolId;
use super::types::{Kind, Parameter, Signature, Ty};
use crate::checks::Check;
use crate::frontend::syntax::{self, Marker};
use crate::ir::{Argument, Call, Callee, Exit, Expr, FunctionId, LocalId, Op, Provenance};

/// A value, and the expression that it comes from.
pub type Sourced = (Value, Source);

/// What is called.
pub struct Called {
    callee: Callee,
    /// The callee's own, where it is known.
    pub signature: Rc<Signature>,
    /// The type that the caller expects back.
    result: Ty,
    check: Check,
    noreturn: bool,
    /// The name of a system function of which nothing is known.
    unknown_system: Option<String>,
    has_users_contract: bool,
}

/// They return more than once, or go to such a return.
const NON_LOCAL_JUMPS: &[&str] =
    &["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "__builtin_setjmp", "vfork", "getcontext"];
/// What `assert` expands to, in code that was preprocessed without us.
const ASSERTION_FAILURES: &[&str] = &["__assert_fail", "__assert_func", "__assert_rtn", "__assert"];

pub fn callee_name(call: &CallExpression) -> Option<&str> {
    if let Expression::Identifier(name) = &call.callee.node { Some(&name.node.name) } else { None }
}

/// Whether a value of one type can arrive where the other is expected.
fn is_passable(from: &Ty, to: &Ty) -> bool {
    match (&from.kind, &to.kind) {
        (Kind::Record(_), Kind::Record(_)) => from.size() == to.size(),
        (Kind::Float(_), Kind::Pointer(..)) | (Kind::Pointer(..), Kind::Float(_)) => false,
        (_, Kind::Record(record)) => record.union,
        _ => from.is_scalar() && to.is_scalar(),
    }
}

impl<'a> Lowerer<'a> {
    pub fn call_operand(&mut self, expr: &'a syntax::Expr, call: &'a Node<CallExpression>) -> Outcome<Operand> {
        let source = Source { whole: call.span, operator: call.node.callee.span };
        if let Some(marker) = Marker::of(expr) {
            return self.marker(marker, expr).map(Operand::from);
        }
        let (name, arguments) = (callee_name(&call.node), &call.node.arguments[..]);
        if let Some(name) = name.filter(|name| !self.is_users_own(name)) {
            if let ("__builtin_choose_expr", [choice, a, b]) = (name, arguments) {
                let chosen = if self.integer_constant(choice)? != 0 { a } else { b };
                return self.operand(chosen);
            }
            if NON_LOCAL_JUMPS.contains(&name) {
                return self.unmodelled(source, format!("`{name}`"));
            }
            if name == "__builtin_unreachable" || (ASSERTION_FAILURES.contains(&name) && arguments.len() >= 3) {
                let site = self.site(Check::Assertion, source);
                self.fail(site);
                return Ok(Value::void().into());
            }
            if let Some(value) = self.special_call(name, arguments, source)? {
                return Ok(value.into());
            }
        }
        let (mut called, mark) = (self.called(&call.node.callee, source)?, self.code.mark());
        let (written, arguments) = (arguments, self.arguments_for(&called.signature.clone().parameters, arguments)?);
        if let Some(name) = name.filter(|name| !self.is_users_own(name) && !called.has_users_contract) {
            let name = name.strip_prefix("__builtin_").unwrap_or(name);
            return self.library_call(name, called, (written, arguments), source).map(Operand::from);
        }
        if let Callee::Indirect { pointer, .. } = &mut called.callee {
            let ty = Ty::from(Kind::Function(called.signature.clone())).pointer(self.target());
            *pointer = self.pin(mark, Value::new(pointer.clone(), ty)).expr;
        }
        self.call(called, arguments, source).map(Operand::from)
    }

    /// Whether the name is a variable, or a function that the user defines.
    fn is_users_own(&mut self, name: &str) -> bool {
        match self.lookup(name) {
            Some(&Binding::Symbol(symbol, _)) => {
                let resolved = self.linker.resolve(symbol);
                let symbol = &self.linker[resolved];
                !symbol.is_function() || (symbol.definition.is_some() && !symbol.system)
            }
            other => other.is_some(),
        }
    }

    fn special_call(&mut self, name: &str, arguments: &'a [syntax::Expr], source: Source) -> Outcome<Option<Value>> {
        if let Some(intrinsic) = name.strip_prefix("__surec_") {
            return self.intrinsic(intrinsic, arguments, source);
        }
        if ["__atomic_", "__sync_", "__c11_atomic_"].iter().any(|prefix| name.starts_with(prefix)) {
            return self.atomic(name, arguments, source);
        }
        let Some(builtin) = name.strip_prefix("__builtin_").or((name == "alloca").then_some(name)) else {
            return Ok(None);
        };
        if let Some(value) = self.builtin(builtin, arguments, source)? {
            return Ok(Some(value));
        }
        if self.linker.in_library(name).is_some() || self.callee_binding(name).is_some() {
            return Ok(None);
        }
        let arguments = self.arguments(arguments)?;
        let result = if builtin.ends_with("_address") { self.void_pointer() } else { self.int().into() };
        self.unsupported_call(arguments, &result, source, format!("`{name}`")).map(Some)
    }

    fn marker(&mut self, marker: Marker<'a>, expr: &'a syntax::Expr) -> Outcome<Value> {
        let source = Source::from(expr.span);
        match marker {
            Marker::CAssert(condition) => self.assertion(expr, condition)?,
            Marker::Assert(claims) => self.written_assertion(claims)?,
            Marker::Assume(claims) => self.written_assumption(claims)?,
            Marker::ComputedGoto(target) => self.computed_goto(target, source)?,
            Marker::NotNull(pointer) => {
                let pointer = self.value(pointer)?;
                if !pointer.ty.is_pointer() {
                    return self.invalid(source, format!("`not_null` needs a pointer, not `{}`", pointer.ty));
                }
                return Ok(self.require_non_null(pointer, source));
            }
            Marker::GhostArgument(argument) => return self.ghost_value(argument),
            Marker::LabelAddress(label) => return self.label_address(label, source),
            Marker::AsmGoto => return self.any_value(&self.int().into(), source, None),
            Marker::TypesCompatible(a, b) => {
                let compatible = self.type_name(a)?.is_compatible(&self.type_name(b)?);
                return Ok(self.truth_value(fold::boolean(compatible)));
            }
            Marker::Unsupported(what) => return self.unmodelled(source, what),
            Marker::OmittedOperand => return self.invalid(source, "an operand is missing"),
        }
        Ok(Value::void())
    }

    /// Evaluates from left to right.
    pub fn arguments(&mut self, arguments: &'a [syntax::Expr]) -> Outcome<Vec<Sourced>> {
        self.arguments_for(&[], arguments)
    }

    fn arguments_for(&mut self, parameters: &[Parameter], arguments: &'a [syntax::Expr]) -> Outcome<Vec<Sourced>> {
        let mut evaluated = Vec::with_capacity(arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            let rows = parameters.get(index).map_or(Ok(None), |it| self.all_rows(argument, &it.ty, arguments))?;
            evaluated.push((
                rows.map_or_else(|| self.value(argument), Ok)?,
                self.code.mark(),
                Source::from(argument.span),
            ));
        }
        let pinned = evaluated.into_iter().rev().map(|(value, mark, source)| (self.pin(mark, value), source));
        let mut pinned: Vec<_> = pinned.collect();
        pinned.reverse();
        Ok(pinned)
    }

    /// A `__builtin_X` that the library lacks is the `X` of a system header.
    fn callee_binding(&self, name: &str) -> Option<&Binding> {
        self.lookup(name).or_else(|| {
            let plain = name.strip_prefix("__builtin_").filter(|_| self.linker.in_library(name).is_none())?;
            self.lookup(plain).filter(|it| matches!(it, Binding::Symbol(symbol, _) if self.linker[*symbol].system))
        })
    }

    pub fn called(&mut self, callee: &'a syntax::Expr, source: Source) -> Outcome<Called> {
        if let Expression::Identifier(name) = &callee.node {
            let name = name.node.name.as_str();
            match self.callee_binding(name) {
                Some(Binding::Symbol(symbol, ty)) if ty.signature().is_some() => {
                    let (symbol, result) = (*symbol, ty.signature().map(|signature| signature.result.clone()));
                    return self.direct(symbol, result, source);
                }
                None if self.in_spec() && self.linker.in_library(name).is_none() => {
                    return self.undeclared(name, callee.span);
                }
                None => {
                    let symbol = self.declare_implicitly(name, self.loc(callee.span));
                    return self.direct(symbol, None, source);
                }
                Some(_) => {}
            }
        }
        let pointer = self.value(callee)?;
        let Some(signature) = pointer.ty.pointee().and_then(Ty::signature).cloned() else {
            return self.invalid(callee.span, format!("`{}` cannot be called", pointer.ty));
        };
        let callee = Callee::Indirect { pointer: self.require_non_null(pointer, source).expr, candidates: Vec::new() };
        let result = signature.result.clone();
        Ok(Called {
            callee,
            signature,
            result,
            check: Check::Precondition,
            noreturn: false,
            unknown_system: None,
            has_users_contract: false,
        })
    }

    pub fn direct(&mut self, symbol: SymbolId, declared_result: Option<Ty>, source: Source) -> Outcome<Called> {
        let resolved = if self.keeps_names() { self.resolve(symbol) } else { self.linker.resolve(symbol) };
        let model = self.linker.in_library(&self.linker[symbol].name).filter(|_| declared_result.is_none());
        let id = if self.keeps_names() { self.function_id(resolved) } else { FunctionId(u32::MAX) };
        let (declared, target) = (&self.linker[symbol], &self.linker[resolved]);
        let Some(signature) = target.ty.signature().cloned() else {
            return self.invalid(source, format!("`{}` is not a function", target.name));
        };
        if declared.returns_twice {
            return self.unmodelled(source, format!("`{}`, which returns twice", declared.name));
        }
        let provenance = self.linker.provenance(resolved);
        let check = match target.name.as_str() {
            "free" | "realloc" if provenance == Provenance::Library => Check::Lifetime,
            "reach_error" => Check::Assertion,
            _ => Check::Precondition,
        };
        // Before linking, a builtin is still a bare name.
        let unlinked = model.filter(|_| !self.linker.linked).and_then(|model| self.linker[model].ty.signature());
        Ok(Called {
            callee: Callee::Direct(id),
            result: declared_result.unwrap_or_else(|| unlinked.unwrap_or(&signature).result.clone()),
            signature,
            check,
            noreturn: declared.noreturn || target.noreturn,
            unknown_system: (provenance == Provenance::System && target.definition.is_none())
                .then(|| target.name.clone()),
            has_users_contract: provenance == Provenance::User && !target.contracts.is_empty(),
        })
    }

    pub fn call(&mut self, called: Called, arguments: Vec<Sourced>, source: Source) -> Outcome<Value> {
        let Called { callee, signature, result: expected, check, noreturn, unknown_system, .. } = called;
        let parameters = &signature.parameters;
        let count_fits = arguments.len() == parameters.len()
            || (arguments.len() > parameters.len() && (signature.variadic || !signature.prototyped));
        let types_fit = arguments.iter().zip(parameters).all(|((value, _), parameter)| {
            is_passable(&value.ty, &parameter.ty) || value.ty.is_opaque() || parameter.ty.is_opaque()
        });
        let result_fits = expected.is_void() || is_passable(&signature.result, &expected);
        let is_pointer = |(value, _): &Sourced| value.ty.is_pointer() && value.expr != Expr::Null;
        let value = match unknown_system.filter(|_| arguments.iter().any(is_pointer)) {
            _ if !count_fits || !types_fit || !(result_fits || signature.result.is_void()) => {
                let what = "a call that does not match its function's definition".to_owned();
                self.unsupported_call(arguments, &expected, source, what)?
            }
            Some(name) => self.unsupported_call(
                arguments,
                &expected,
                source,
                format!("passing a pointer to `{name}`, which has no contract"),
            )?,
            None if self.in_spec() => self.call_in_spec(callee, &signature, arguments, source)?,
            None => {
                let value = self.emit_call(callee, &signature, arguments, check, source)?;
                match &value.ty.kind {
                    Kind::Void => value,
                    Kind::Record(_) if result_fits => Value::new(value.expr, expected.unqualified()),
                    _ => self.cast(value, &expected, source)?,
                }
            }
        };
        if noreturn && !self.in_spec() {
            self.code.leave(Exit::Stop);
        }
        Ok(value)
    }

    fn emit_call(
        &mut self,
        callee: Callee,
        signature: &Signature,
        given: Vec<Sourced>,
        check: Check,
        source: Source,
    ) -> Outcome<Value> {
        let (mut arguments, mut copies, mut as_bytes) = (Vec::with_capacity(given.len()), Vec::new(), Vec::new());
        let called = if let Callee::Direct(id) = callee { self.functions.get(id.index()) } else { None };
        let model = called.filter(|it| self.has_annotated_types && it.provenance == Provenance::Library);
        let model = model.map(|it| it.name.clone());
        for (index, (mut value, at)) in given.into_iter().enumerate() {
            // A library function takes the object as bytes, and its invariants are checked afterwards.
            let takes_bytes = model.is_some()
                && signature.parameters.get(index).is_none_or(|it| it.ty.pointee().is_some_and(|ty| !ty.is_constant()))
                && value.ty.pointee().is_some_and(|ty| self.has_invariant(ty) && !ty.has_hidden_part());
            self.rely_on_argument(&value, takes_bytes, at)?;
            if takes_bytes {
                value = self.latch(value);
                as_bytes.extend((model.as_deref() != Some("free")).then(|| value.clone()));
                value.ty = self.void_pointer();
            }
            let (value, ty) = match signature.parameters.get(index) {
                // The same struct in the callee's unit is another type to this one.
                Some(parameter)
                    if parameter.ty.record().is_some() && value.ty.record().is_some() && !value.ty.is_opaque() =>
                {
                    (value, parameter.ty.clone())
                }
                Some(parameter) => {
                    let value = self.convert(value, &parameter.ty, at)?;
                    self.probe_argument(parameter, &value, at);
                    (value, parameter.ty.unqualified())
                }
                None if model.is_none()
                    && !self.may_convert_pointer(&value, &self.void_pointer())
                    && !value.ty.pointee().is_some_and(Ty::is_constant) =>
                {
                    self.note_lost_annotation(
                        at,
                        "a pointer to a type with an invariant or a ghost part, as an untyped argument",
                    )?;
                    (value.clone(), value.ty)
                }
                None => self.promote_argument(value, at).map(|value| (value.clone(), value.ty))?,
            };
            arguments.push(match ty.is_scalar() {
                true => Argument { value: value.expr, ty: self.type_id(&ty) },
                false => {
                    let (local, size) = self.begin_argument(&ty, at)?;
                    self.code.emit(Op::Copy { to: Expr::Local(local), from: value.expr, size });
                    copies.push(local);
                    self.by_address(Expr::Local(local), &ty)
                }
            });
        }
        let ty = signature.result.unqualified();
        let result = ty.is_scalar().then(|| self.temporary(&ty));
        let mut value = result.map_or(Expr::int(0), Expr::Reg);
        if ty.record().is_some() {
            value = self.temporary_object(&ty, source)?.base;
            let argument = self.by_address(value.clone(), &ty);
            let knows_parameters = signature.prototyped || matches!(callee, Callee::Direct(_));
            arguments.insert(if knows_parameters { signature.parameters.len() } else { arguments.len() }, argument);
        }
        let site = self.site(check, source);
        self.emit_writing(
            Op::Call(Box::new(Call { callee, arguments, result, site, termination: None })),
            None,
            source,
        );
        copies.into_iter().for_each(|local| self.code.emit(Op::End(local)));
        as_bytes.iter().try_for_each(|pointer| self.check_bytes_written(pointer, source))?;
        self.rely_on_type(&value, &signature.result)?;
        self.code.upkeep.new_block = (model.as_deref() == Some("malloc")).then(|| value.clone());
        Ok(Value::new(value, ty))
    }

    fn begin_argument(&mut self, ty: &Ty, source: Source) -> Outcome<(LocalId, Expr)> {
        if ty.is_void() {
            return self.invalid(source, "this argument has no value");
        }
        let size = self.size_of(ty, source.whole)?;
        let local = self.new_local("", &ty.unqualified());
        self.at(source);
        self.code.emit(Op::Begin { local, size: size.clone() });
        Ok((local, size))
    }

    fn by_address(&mut self, value: Expr, object: &Ty) -> Argument {
        Argument { value, ty: self.type_id(&self.address_type(object.unqualified())) }
    }

    fn unsupported_call(
        &mut self,
        arguments: Vec<Sourced>,
        result: &Ty,
        source: Source,
        what: String,
    ) -> Outcome<Value> {
        if self.in_spec() {
            return self.unmodelled(source, what);
        }
        let reaches_memory = |value: &Value| value.ty.is_pointer() || value.ty.record().is_some();
        let pointers = arguments.into_iter().map(|(value, _)| value).filter(reaches_memory).map(|value| value.expr);
        self.at(source);
        let site = Some(self.site_at(Check::Unsupported, self.code.loc, what));
        self.code.emit(Op::Unsupported {
            site,
            results: Vec::new(),
            pointers: pointers.collect(),
            clobbers_memory: true,
        });
        if result.is_void() { Ok(Value::void()) } else { self.any_value(result, source, site) }
    }
}
