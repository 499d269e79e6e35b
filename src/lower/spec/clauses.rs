//! The clauses of functions and loops.

use super::Setting;
use super::frame::{Storage, whole_array};
use crate::checks::Check;
use crate::frontend::syntax::{self, Binder, Clause, ClauseKind, Domain, Spec};
use crate::ir::{
    self, Claim, Contract, Exit, Expr, FunctionId, LoopClauses, Op, Provenance, RegId, Span, Unary, Variant,
};
use crate::lower::builder::Builder;
use crate::lower::context::{Fault, Lowerer, Outcome, Position, Value};
use crate::lower::fold;
use crate::lower::function::blank_function;
use crate::lower::link::{FileAssumption, SymbolId, WrittenContract};
use crate::lower::types::{Integer, Parameter, Signature};
use crate::source::Loc;

const PRE: Setting = Setting { is_pre: true, ..Setting::PLAIN };
const POST: Setting = Setting { is_post: true, ..Setting::PLAIN };

impl<'a> Lowerer<'a> {
    /// All that the declarations of a function say, conjoined.
    pub fn contract(&mut self, symbol: SymbolId, signature: &Signature, has_body: bool) -> Outcome<Contract> {
        let is_ghost = self.linker[symbol].ty.qualifiers.ghost;
        // A ghost function's precondition is never inferred.
        let mut contract = Contract { is_ghost, has_pre: is_ghost, ..Contract::default() };
        for written in self.linker.contracts(symbol) {
            contract.written = true;
            self.isolated(written.position, written.loc, |this| {
                this.scoped(|this| this.add_clauses(&written, signature, has_body, &mut contract))
            })?;
        }
        let (position, loc) = (self.linker[symbol].position, self.linker[symbol].loc);
        if has_body && self.is_reported() {
            self.add_file_facts(position, loc, &mut contract)?;
        }
        for (register, parameter) in (0..).map(RegId).zip(&signature.parameters).filter(|_| has_body) {
            let condition = self.known_of_value(&Expr::Reg(register), &parameter.ty)?;
            if fold::constant_truth(&condition) != Some(true) {
                let site = self.site_at(Check::Constraint, loc, parameter.name.clone());
                contract.assumed.push(Claim { site, condition });
            }
        }
        if (position.ecv_pointers || contract.has_pre) && self.is_reported() {
            self.separate_restrict_pointers(signature, &mut contract);
        }
        let is_strict = self.policy.settings.require_contracts && self.is_reported();
        if contract.writes.is_none() && (is_ghost || (contract.written && !has_body) || (is_strict && has_body)) {
            contract.writes = Some(if is_ghost { Vec::new() } else { default_frame(signature, &contract) });
        }
        Ok(contract)
    }

    /// The file-scope claims that come before a function.
    fn add_file_facts(&mut self, position: Position, loc: Loc, contract: &mut Contract) -> Outcome<()> {
        let precedes = |this: &Self, fact: &FileAssumption| {
            fact.position.unit == position.unit && this.loc(fact.claim.span).tokens.start < loc.tokens.start
        };
        for fact in self.linker.file_assumptions.clone() {
            if precedes(self, &fact) {
                contract.assumed.push(self.isolated(fact.position, loc, |this| this.assumption(fact.claim))?);
            }
        }
        for fact in self.linker.file_assertions.clone() {
            // What rests on a function's contract must not help to prove that contract.
            if precedes(self, &fact) && !contract.is_ghost && self.require_closed(fact.claim, &mut Vec::new()).is_ok() {
                let claim =
                    self.isolated(fact.position, loc, |this| this.claim(Check::Assertion, Setting::PLAIN, fact.claim));
                let granted =
                    |Claim { site, condition }| Claim { site, condition: Expr::unary(Unary::Granted, condition) };
                contract.assumed.extend(claim.ok().map(granted));
            }
        }
        Ok(())
    }

    fn add_clauses(
        &mut self,
        written: &WrittenContract<'a>,
        own: &Signature,
        has_body: bool,
        contract: &mut Contract,
    ) -> Outcome<()> {
        let parameters = &written.signature.parameters;
        let same_kind = |(a, b): (&Parameter, &Parameter)| a.ty.is_same_kind(&b.ty);
        if parameters.len() > own.parameters.len() || !parameters.iter().zip(&own.parameters).all(same_kind) {
            let message = format!("this contract's parameters are not those of {}", self.code.name);
            return Err(Box::new(Fault { invalid: true, loc: written.loc, message }));
        }
        parameters.iter().enumerate().for_each(|(index, parameter)| self.bind_parameter(index, parameter));
        for &Clause { kind, keyword, items } in &written.clauses {
            match kind {
                ClauseKind::Pre => {
                    contract.has_pre = true;
                    contract.has_system_pre |= written.system;
                    for item in items {
                        contract.pre.push(self.claim(Check::Precondition, PRE, item)?);
                    }
                }
                ClauseKind::Assume => {
                    for item in items {
                        contract.assumed.push(self.assumption(item)?);
                    }
                }
                ClauseKind::Post | ClauseKind::Returns => {
                    for item in items {
                        let claim = if kind == ClauseKind::Post {
                            self.claim(Check::Postcondition, POST, item)
                        } else {
                            self.returns(item)
                        };
                        // Without the claim, a run could choose a result that it rules out.
                        contract.post.extend(if has_body { self.unless_unmodelled(claim)? } else { Some(claim?) });
                    }
                }
                ClauseKind::Writes => {
                    let mut storage = Storage::default();
                    self.storage(items, &mut storage)?;
                    self.code.writes_volatile |= storage.volatile;
                    contract.writes_anywhere |= !storage.kinds.is_empty();
                    self.code.writes_kinds.append(&mut storage.kinds);
                    contract.writes.get_or_insert_default().append(&mut storage.spans);
                }
                // A definition may repeat its prototype's variant.
                ClauseKind::Decrease if contract.variant.is_some() => {}
                ClauseKind::Decrease => {
                    let variant = self.variant(Setting::PLAIN, items);
                    contract.variant = self.unless_unmodelled(variant)?.flatten();
                }
                ClauseKind::Change => return self.unmodelled(keyword, "`change`"),
                _ => return self.invalid(keyword, "this clause does not belong on a function"),
            }
        }
        Ok(())
    }

    fn returns(&mut self, item: &'a syntax::Expr) -> Outcome<Claim> {
        let source = item.span.into();
        let (defined, equal) = self.specified(POST, |this| {
            let (result, mut value) = (this.result(source)?, this.operand(item)?);
            if result.ty().is_bool() {
                value = this.read_operand(value).and_then(|value| this.cast(value, result.ty(), source))?.into();
            }
            this.operands_equal(result, value, source)
        })?;
        let site = self.written_site(Check::Postcondition, item);
        let text = &mut self.code.sites[site.index()].text;
        let is_simple = text.chars().all(|letter| letter.is_alphanumeric() || " _+-*/%.[](),".contains(letter));
        *text = if is_simple { format!("result == {text}") } else { format!("result == ({text})") };
        Ok(Claim { site, condition: fold::and(defined, equal) })
    }

    /// A component that is not defined is out of its bound.
    fn variant(&mut self, setting: Setting, items: &'a [syntax::Expr]) -> Outcome<Option<Variant>> {
        let (Some(first), mut components) = (items.first(), Vec::new()) else { return Ok(None) };
        for item in items {
            let (defined, value) = self.specified(setting, |this| this.integer_value(item))?;
            let bound =
                value.ty.integer().and_then(|Integer { enumeration, .. }| enumeration).map_or(0, |(low, _)| low);
            components.push(fold::select(defined, fold::sub(value.expr, Expr::int(bound)), Expr::int(-1)));
        }
        let site = self.written_site(Check::Variant, first);
        self.code.sites[site.index()].text =
            items.iter().map(|item| self.unit().text(item.span)).collect::<Vec<_>>().join("; ");
        Ok(Some(Variant { site, components }))
    }

    /// What a `restrict` parameter reaches is apart from what the other pointers do, unless neither is written.
    fn separate_restrict_pointers(&mut self, signature: &Signature, contract: &mut Contract) {
        let pointers: Vec<_> =
            (0..).map(RegId).zip(&signature.parameters).filter(|(_, it)| it.ty.is_pointer()).collect();
        for (index, &(a_register, a)) in pointers.iter().enumerate() {
            for &(b_register, b) in &pointers[index + 1..] {
                let is_read =
                    |it: &Parameter| it.ty.pointee().is_some_and(|ty| ty.is_constant() || ty.signature().is_some());
                if (a.ty.qualifiers.restrict || b.ty.qualifiers.restrict) && !(is_read(a) && is_read(b)) {
                    let [(a, a_text), (b, b_text)] = [(a_register, a), (b_register, b)].map(|(register, it)| {
                        let span = reached(register, it, contract);
                        let is_single = fold::constant(&span.size).is_some();
                        (Box::new(span), if is_single { format!("*{}", it.name) } else { format!("{}.all", it.name) })
                    });
                    let site =
                        self.site_at(Check::Precondition, self.code.loc, format!("disjoint({a_text}, {b_text})"));
                    self.code.sites[site.index()].written = true;
                    contract.pre.push(Claim { site, condition: Expr::Disjoint(a, b) });
                }
            }
        }
    }

    /// Emits what must happen just before the loop, and opens its frame if it has one.
    pub fn loop_clauses(&mut self, written: &[Clause<'a>]) -> Outcome<LoopClauses> {
        let mut clauses = LoopClauses::default();
        if written.is_empty() {
            return Ok(clauses);
        }
        let (old, mut storage) = (self.code.new_snapshot(), None);
        let setting = Setting { old, ..Setting::PLAIN };
        for &Clause { kind, keyword, items } in written {
            match kind {
                ClauseKind::Keep => {
                    for item in items {
                        let claim = self.claim(Check::Invariant, setting, item);
                        clauses.keeps.extend(self.unless_unmodelled(claim)?);
                    }
                }
                ClauseKind::Relate => {
                    let previous = Some(*clauses.previous.get_or_insert_with(|| self.code.new_snapshot()));
                    for item in items {
                        let claim = self.claim(Check::Relation, Setting { previous, ..setting }, item);
                        clauses.relations.extend(self.unless_unmodelled(claim)?);
                    }
                }
                ClauseKind::Decrease if clauses.variant.is_some() => {
                    return self.invalid(keyword, "a loop has one `decrease`; list its components with `;`");
                }
                ClauseKind::Decrease => {
                    let variant = self.variant(setting, items);
                    clauses.variant = self.unless_unmodelled(variant)?.flatten();
                }
                ClauseKind::Writes => self.storage(items, storage.get_or_insert_default())?,
                ClauseKind::Change => self.note_unsupported(self.loc(keyword), "`change`".to_owned()),
                _ => return self.invalid(keyword, "this clause does not belong on a loop"),
            }
        }
        if clauses.expressions().any(|expr| fold::mentions(expr, |part| matches!(part, Expr::At(at, _) if *at == old)))
        {
            self.code.emit(Op::Snapshot(old));
        }
        storage.into_iter().for_each(|storage| self.open_loop_frame(storage));
        Ok(clauses)
    }

    /// Each file-scope `assert` is checked as a function of its own.
    pub fn lower_file_assertions(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        for assertion in self.linker.file_assertions.clone() {
            self.position = assertion.position;
            let loc = self.loc(assertion.claim.span);
            if seen.insert(loc)
                && let Err(fault) = self.file_assertion(assertion.position, assertion.claim)
            {
                self.report(&fault);
            }
        }
        self.code = Builder::default();
    }

    fn file_assertion(&mut self, position: Position, claim: &'a syntax::Expr) -> Outcome<()> {
        self.position = position;
        self.file_scope_function(position, self.loc(claim.span), |this| this.assert_for_any_values(claim, claim))
    }

    /// The variables of the outermost quantifiers over types become parameters, so that a run can show a failure.
    fn assert_for_any_values(&mut self, claim: &'a syntax::Expr, whole: &'a syntax::Expr) -> Outcome<()> {
        let Some(Spec::Bind { binder: Binder::Forall, name, domain: Domain::Type(type_name), body }) = Spec::of(claim)
        else {
            return self.written_assertion(std::slice::from_ref(claim));
        };
        let ty = self.type_name(type_name)?;
        if ty.is_pointer() || !ty.is_scalar() {
            return self.unmodelled(whole.span, format!("all the values of `{ty}`"));
        }
        let register = self.register(name, &ty);
        if register.index() == self.code.parameter_count {
            self.code.parameter_count += 1;
        } else {
            self.code.emit(Op::Choose(register));
        }
        let value = Value::new(Expr::Reg(register), ty.unqualified());
        self.rely_on_type(&value.expr, &ty)?;
        if let Some((low, high)) = ty.integer().and_then(|integer| integer.enumeration) {
            self.code.emit(Op::Assume(fold::between(Expr::int(low), value.expr.clone(), Expr::int(high))));
        }
        self.with_name(name, value, |this| this.assert_for_any_values(body, whole))
    }

    /// Makes a function of the checks that `work` emits.
    pub(super) fn file_scope_function(
        &mut self,
        position: Position,
        loc: Loc,
        work: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let name = "(file scope)".to_owned();
        (self.code, self.position) = (Builder::new(name.clone(), Provenance::User, loc), position);
        let mut contract = Contract { written: true, has_pre: true, ..Contract::default() };
        let body = self.isolated(position, loc, |this| {
            work(this)?;
            this.scoped(|this| this.add_file_facts(position, loc, &mut contract))?;
            this.code.leave(Exit::Return(None));
            this.check_open_structs();
            this.finish_body()
        })?;
        let parameters = vec![ir::Parameter::Plain; self.code.parameter_count];
        self.functions.push(ir::Function { parameters, ..blank_function(name, loc, Provenance::User) });
        self.finish_function(FunctionId(self.functions.len() as u32 - 1), contract, Some(body));
        Ok(())
    }
}

/// Whether the expression speaks of the extent of the array that the parameter points into.
pub(super) fn measures(expr: &Expr, parameter: RegId) -> bool {
    let is_own = |other: &Expr| match fold::root(other) {
        Expr::At(_, inner) => **inner == Expr::Reg(parameter),
        other => *other == Expr::Reg(parameter),
    };
    fold::mentions(expr, |part| match part {
        Expr::Unary(Unary::BytesAfter, other) | Expr::InBounds { pointer: other, single: false, .. } => is_own(other),
        _ => false,
    })
}

/// `*p`, or `p.all` for an array. A pointer whose extent the contract speaks of is an array too.
fn reached(register: RegId, parameter: &Parameter, contract: &Contract) -> Span {
    let pointer = Expr::Reg(register);
    let is_measured = || contract.pre.iter().chain(&contract.post).any(|it| measures(&it.condition, register));
    let target = parameter.ty.pointee().filter(|target| !target.is_void() && !target.has_flexible_member());
    let single =
        target.filter(|target| !parameter.ty.qualifiers.array && (target.record().is_some() || !is_measured()));
    match single.and_then(|target| target.size()) {
        Some(size) => Span { pointer, size: Expr::int(size) },
        None => whole_array(&pointer),
    }
}

/// What each pointer to non-`const` reaches.
fn default_frame(signature: &Signature, contract: &Contract) -> Vec<Span> {
    let is_writable = |it: &Parameter| it.ty.pointee().is_some_and(|ty| !ty.is_constant() && ty.signature().is_none());
    let writable = (0..).map(RegId).zip(&signature.parameters).filter(|(_, parameter)| is_writable(parameter));
    writable.map(|(register, parameter)| reached(register, parameter, contract)).collect()
}
