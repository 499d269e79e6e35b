//! The IR's conditions and numbers as C expressions.

use super::Sources;
use super::places::{RESULT, Root};
use super::spelling::{float, float_type, integer};
use crate::ir::{
    Binary, BoundId, Expr, FloatOp, Fold, FoldOp, Function, FunctionId, Parameter, Provenance, RegId, SnapshotId,
    TypeKind, Unary,
};
use crate::source::Loc;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// An error names what cannot be run.
pub type Printed<T> = Result<T, &'static str>;

/// What the functions of one output file share.
#[derive(Default)]
pub struct Shared {
    /// Whether AddressSanitizer is there to ask for the extents of objects.
    pub has_extents: bool,
    /// By unit, the names that are spelt in another way.
    pub renamed: FxHashMap<u32, FxHashMap<String, String>>,
    /// The ghost functions that are called.
    pub ghosts: BTreeSet<FunctionId>,
}

/// A value that is saved for `old` or `prev`.
pub struct Saved {
    pub snapshot: SnapshotId,
    name: String,
    value: String,
    pub declaration: String,
    pub assignment: String,
}

pub struct Translator<'a> {
    pub sources: &'a Sources<'a>,
    pub shared: &'a mut Shared,
    pub function: &'a Function,
    /// In a function of ours, whose pointers are `void *`.
    pub stands_in: bool,
    /// The snapshot that is the current state, if one is.
    pub now: Option<SnapshotId>,
    pub saved: Vec<Saved>,
    /// What the claim has that was left out.
    pub omitted: Option<&'static str>,
    /// The names in the function's real code.
    names: FxHashSet<&'a str>,
    binders: Vec<Fold>,
    /// The conditions under which the current operand is evaluated, and the truth that each must have.
    guards: Vec<(Expr, bool)>,
    /// While a value is being saved.
    saving: Option<Saving>,
}

struct Saving {
    /// The pointers that must not be null.
    read_through: Vec<String>,
    /// Whether a condition that guards it is not known yet, so that an index may be out of range.
    is_unguarded: bool,
    variable: Option<BoundId>,
}

impl<'a> Translator<'a> {
    pub fn new(sources: &'a Sources<'a>, shared: &'a mut Shared, function: &'a Function, stands_in: bool) -> Self {
        let plain = sources.plain.get(function.loc.tokens.unit as usize).filter(|_| !stands_in);
        let names =
            plain.into_iter().flat_map(|plain| &plain[sources.declaration_of(function)]).map(|it| &**it).collect();
        let (saved, binders, guards) = Default::default();
        let (now, omitted, saving) = (None, None, None);
        Translator { sources, shared, function, stands_in, now, saved, omitted, names, binders, guards, saving }
    }

    pub fn is_now(&self, snapshot: SnapshotId) -> bool {
        self.now == Some(snapshot)
    }

    pub fn linked_name(&self, name: &str, loc: Loc) -> String {
        let renamed = self.shared.renamed.get(&loc.tokens.unit).and_then(|names| names.get(name));
        renamed.map_or(name, String::as_str).to_owned()
    }

    pub fn variable(&self, name: &str) -> Printed<String> {
        match name {
            "" => Err("a side effect"),
            _ if self.names.contains(name) => Ok(self.linked_name(name, self.function.loc)),
            _ => Err("a ghost variable"),
        }
    }

    pub fn register(&self, id: RegId) -> Printed<String> {
        match self.stands_in {
            true if self.function.parameters.contains(&Parameter::StructCopy) => Err("a struct parameter"),
            true => Ok(format!("surec_parameter{}", id.0)),
            false => self.variable(&self.function.register(id).name),
        }
    }

    pub fn result(&self) -> Printed<String> {
        if self.saving.is_some() || self.stands_in {
            Err("the result in an earlier state")
        } else {
            Ok(RESULT.to_owned())
        }
    }

    /// A condition that is true wherever the claim is. What cannot be run is left out, and named in `omitted`.
    pub fn claim(&mut self, claim: &Expr) -> String {
        self.weakened(claim, true)
    }

    /// `lenient` is the value to take for what cannot be run.
    fn weakened(&mut self, expr: &Expr, lenient: bool) -> String {
        let (saved, constant) = (self.saved.len(), |holds: bool| u8::from(holds).to_string());
        let printed = match expr {
            Expr::Binary(op @ (Binary::And | Binary::Or), a, b) => {
                let is_and = *op == Binary::And;
                let left = self.weakened(a, lenient);
                // Where a conjunct fails, so does the claim, and what was read for the rest of it may be wrong.
                let guard = (is_and != lenient).then(|| ((**a).clone(), is_and));
                let right = self.guarded(guard, |this| this.weakened(b, lenient));
                Ok(match (left, right) {
                    (left, right) if left == constant(is_and) => right,
                    (left, right) if right == constant(is_and) => left,
                    (left, right) if left == constant(!is_and) || right == constant(!is_and) => constant(!is_and),
                    (left, right) => format!("({left} {} {right})", if is_and { "&&" } else { "||" }),
                })
            }
            Expr::Unary(Unary::Not, inner) => Ok(match self.weakened(inner, !lenient).as_str() {
                known @ ("0" | "1") => constant(known == "0"),
                other => format!("!{other}"),
            }),
            Expr::Fold(fold) if fold.op.is_quantifier() => {
                self.fold(fold, |this| Ok(this.weakened(&fold.body, lenient)))
            }
            Expr::At(snapshot, inner) if self.is_now(*snapshot) => Ok(self.weakened(inner, lenient)),
            Expr::Binary(Binary::Restated, _, runnable) => Ok(self.weakened(runnable, lenient)),
            _ => self.number(expr),
        };
        printed.unwrap_or_else(|why| {
            self.saved.truncate(saved);
            self.omitted.get_or_insert(why);
            constant(lenient)
        })
    }

    fn guarded<T>(&mut self, guard: Option<(Expr, bool)>, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.guards.len();
        self.guards.extend(guard);
        let outcome = work(self);
        self.guards.truncate(depth);
        outcome
    }

    pub fn choice(
        &mut self,
        condition: &Expr,
        mut arm: impl FnMut(&mut Self, bool) -> Printed<String>,
    ) -> Printed<String> {
        let test = self.number(condition)?;
        let [a, b] = [true, false].map(|taken| self.guarded(Some((condition.clone(), taken)), |this| arm(this, taken)));
        Ok(format!("({test} ? {} : {})", a?, b?))
    }

    fn fold(&mut self, fold: &Fold, body: impl FnOnce(&mut Self) -> Printed<String>) -> Printed<String> {
        const LONGEST_RANGE: i128 = 1 << 24;
        if matches!((&fold.low, &fold.high), (Expr::Int(low), Expr::Int(high)) if high - low > LONGEST_RANGE) {
            return Err("a quantifier over a huge range");
        }
        let (low, high) = (self.number(&fold.low)?, self.number(&fold.high)?);
        self.binders.push(Fold { body: Expr::Null, low: fold.low.clone(), high: fold.high.clone(), ..*fold });
        let body = body(self);
        self.binders.pop();
        let name = match (fold.op, body.as_deref()) {
            (FoldOp::All, Ok("1")) => return body,
            (FoldOp::All, _) => "FORALL",
            (FoldOp::Any, _) => "EXISTS",
            (FoldOp::Sum, _) => "SUM",
            (FoldOp::Product, _) => "PRODUCT",
            (FoldOp::BitAnd, _) => "AND",
            (FoldOp::BitOr, _) => "OR",
            (FoldOp::BitXor, _) => "XOR",
            (FoldOp::Least, _) => "LEAST",
            (FoldOp::Choice, _) => "CHOICE",
        };
        Ok(format!("SUREC_{name}({}, {low}, {high}, {})", bound_name(fold.variable), body?))
    }

    fn is_float(&self, expr: &Expr) -> bool {
        self.kind(expr).is_some_and(|kind| matches!(kind, TypeKind::Float(_)))
    }

    /// The type of a variable, a read or a call.
    fn kind(&self, expr: &Expr) -> Option<&'a TypeKind> {
        let program = self.sources.program;
        let ty = match expr {
            Expr::Reg(id) => self.function.register(*id).ty,
            Expr::Load(access) => access.ty,
            Expr::Result => self.function.result?,
            Expr::Call(function, _) => program.function(*function).result?,
            _ => return None,
        };
        Some(&program.ty(ty).kind)
    }

    /// An operand of type `surec_int`, a floating type, or `int` for a small constant or a truth value.
    pub fn number(&mut self, expr: &Expr) -> Printed<String> {
        let cast = if self.is_float(expr) { "" } else { "(surec_int)" };
        Ok(match expr {
            Expr::Int(value) => integer(*value).ok_or("a huge constant")?,
            Expr::Float(ty, bits) => format!("({}){}", float_type(*ty), float(f64::from_bits(*bits))),
            Expr::Reg(id) => format!("{cast}{}", self.register(*id)?),
            Expr::Result => format!("{cast}{}", self.result()?),
            Expr::Load(access) => format!("{cast}{}", self.place(access)?.0),
            Expr::Call(function, arguments) => format!("{cast}{}", self.call(*function, arguments)?),
            Expr::Bound(variable) if self.is_bound(*variable) => bound_name(*variable),
            Expr::At(snapshot, inner) if self.is_now(*snapshot) => self.number(inner)?,
            Expr::At(snapshot, inner) => self.earlier(*snapshot, inner, |this| this.number(inner))?,
            Expr::Select(condition, a, b) => self.choice(condition, |this, is_first| {
                Ok(format!("(surec_int)0 + {}", this.number(if is_first { a } else { b })?))
            })?,
            Expr::Wrap(ty, inner) => {
                format!("surec_wrap({}, {}, {})", self.number(inner)?, ty.bits, u8::from(ty.signed))
            }
            Expr::Fits(ty, inner) => {
                format!("({0} == surec_wrap({0}, {1}, {2}))", self.number(inner)?, ty.bits, u8::from(ty.signed))
            }
            Expr::Fold(fold) => self.fold(fold, |this| this.number(&fold.body))?,
            Expr::InBounds { pointer, size, .. } if self.shared.has_extents => {
                let (root, distance) = self.address(pointer)?;
                format!("surec_within({}, {}, {})", root.pointer(), distance.text(), self.number(size)?)
            }
            Expr::Initialised(access) if self.shared.has_extents && access.bits.is_none() => {
                let size = self.sources.program.ty(access.ty).size;
                format!("surec_is_written((const void *){}, {size})", self.pointer(&access.pointer)?)
            }
            // These only say that a claim is defined, which reading it puts to the test.
            Expr::InBounds { .. } | Expr::IsSet(_) | Expr::Initialised(_) => "1".to_owned(),
            Expr::Disjoint(a, b) => {
                let (p, m) = (self.pointer(&a.pointer)?, self.number(&a.size)?);
                format!("surec_disjoint({p}, {m}, {}, {})", self.pointer(&b.pointer)?, self.number(&b.size)?)
            }
            Expr::Unary(op, operand) => self.unary(*op, operand)?,
            Expr::Binary(op, a, b) => self.binary(*op, a, b)?,
            _ => return Err("an earlier state under two quantifiers"),
        })
    }

    fn is_bound(&self, variable: BoundId) -> bool {
        self.binders.iter().any(|fold| fold.variable == variable)
            || self.saving.as_ref().is_some_and(|saving| saving.variable == Some(variable))
    }

    fn measure(&mut self, function: &str, pointer: &Expr) -> Printed<String> {
        if self.shared.has_extents {
            Ok(format!("surec_{function}({})", self.pointer(pointer)?))
        } else {
            Err("an extent")
        }
    }

    fn unary(&mut self, op: Unary, operand: &Expr) -> Printed<String> {
        Ok(match op {
            Unary::Not => format!("!{}", self.number(operand)?),
            Unary::IsNull => format!("!{}", self.pointer(operand)?),
            Unary::Live | Unary::Writable | Unary::Granted => "1".to_owned(),
            Unary::Defined => match operand {
                Expr::Call(id, arguments) if self.sources.is_ghost(self.sources.program.function(*id).loc) => {
                    format!("SUREC_DEFINED({})", self.call(*id, arguments)?)
                }
                _ => "1".to_owned(),
            },
            Unary::BytesBefore => self.measure("before", operand)?,
            Unary::BytesAfter => self.measure("after", operand)?,
            Unary::StringLength => self.measure("strlen", operand).or_else(|_| {
                let (root, _) = self.address(operand)?;
                self.note_read(&root, false)?;
                Printed::Ok(format!("(surec_int)__builtin_strlen({})", self.bytes(operand)?))
            })?,
            Unary::Address => format!("surec_address({})", self.pointer(operand)?),
            Unary::FloatNegate(_) => format!("(-{})", self.number(operand)?),
            Unary::FloatFromInt(to) | Unary::FloatConvert { to, .. } => {
                format!("({}){}", float_type(to), self.number(operand)?)
            }
            Unary::FloatToInt(..) => format!("(surec_int){}", self.number(operand)?),
            Unary::FloatFits(_, ty) => {
                format!("({0} > {1}.0L && {0} < {2}.0L)", self.number(operand)?, ty.min() - 1, ty.max() + 1)
            }
            Unary::Freeable | Unary::FromAddress | Unary::Tail => return Err("where a block was allocated"),
        })
    }

    fn binary(&mut self, op: Binary, a: &Expr, b: &Expr) -> Printed<String> {
        let by_constant = matches!(b, Expr::Int(value) if *value != 0 && i32::try_from(*value).is_ok());
        let symbol = match op {
            Binary::PointerEqual => return Ok(format!("({} == {})", self.bytes(a)?, self.bytes(b)?)),
            Binary::Distance => {
                return Ok(format!("(surec_address({}) - surec_address({}))", self.pointer(a)?, self.pointer(b)?));
            }
            Binary::SameObject => {
                let mut start =
                    |it| Printed::Ok(format!("surec_address({}) + {}", self.pointer(it)?, self.measure("before", it)?));
                return Ok(format!("({} == {})", start(a)?, start(b)?));
            }
            Binary::Restated => return self.number(b),
            Binary::Offset | Binary::Narrow => return Err("a pointer as a number"),
            Binary::Add | Binary::Float(_, FloatOp::Add) => "+",
            Binary::Sub | Binary::Float(_, FloatOp::Sub) => "-",
            Binary::Less | Binary::Float(_, FloatOp::Less) => "<",
            Binary::LessEqual | Binary::Float(_, FloatOp::LessEqual) => "<=",
            Binary::Equal | Binary::Float(_, FloatOp::Equal) => "==",
            Binary::Float(_, FloatOp::Mul) => "*",
            Binary::Float(_, FloatOp::Div) => "/",
            Binary::Div if by_constant => "/",
            Binary::Rem if by_constant => "%",
            Binary::BitAnd => "&",
            Binary::BitOr => "|",
            Binary::BitXor => "^",
            Binary::And => "&&",
            Binary::Or => "||",
            Binary::Mul => "surec_mul",
            Binary::Div => "surec_div",
            Binary::Rem => "surec_rem",
            Binary::Shl => "surec_shl",
            Binary::Shr => "surec_shr",
        };
        let guard = matches!(op, Binary::And | Binary::Or).then(|| (a.clone(), op == Binary::And));
        let (a, b) = (self.number(a)?, self.guarded(guard, |this| this.number(b))?);
        Ok(if symbol.starts_with("surec") { format!("{symbol}({a}, {b})") } else { format!("({a} {symbol} {b})") })
    }

    pub fn call(&mut self, id: FunctionId, arguments: &[Expr]) -> Printed<String> {
        let (program, callee) = (self.sources.program, self.sources.program.function(id));
        if callee.parameters.contains(&Parameter::StructCopy) {
            return Err("a call with a struct argument");
        }
        let mut texts = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&callee.registers) {
            let is_pointer = matches!(program.ty(parameter.ty).kind, TypeKind::Pointer(_));
            texts.push(if is_pointer { self.bytes(argument) } else { self.number(argument) }?);
        }
        let name = if callee.provenance == Provenance::User && self.sources.is_ghost(callee.loc) {
            if promised_result(callee).is_none() {
                return Err("a ghost function with no `returns`");
            }
            self.shared.ghosts.insert(id);
            format!("surec_ghost_{}_{}", callee.name, id.0)
        } else {
            self.linked_name(&callee.name, callee.loc)
        };
        Ok(format!("{name}({})", texts.join(", ")))
    }

    /// Called for each read, so that a value is saved only where that is safe.
    pub fn note_read(&mut self, root: &Root, is_indexed: bool) -> Printed<()> {
        let Some(saving) = &mut self.saving else { return Ok(()) };
        if saving.is_unguarded && is_indexed && saving.variable.is_none() {
            return Err("an earlier element under a later condition");
        }
        if let Root::Pointer(text, _) = root
            && !saving.read_through.contains(text)
        {
            saving.read_through.push(text.clone());
        }
        Ok(())
    }

    pub fn earlier_pointer(&mut self, snapshot: SnapshotId, pointer: &Expr) -> Printed<Root> {
        if !self.free_variables(pointer).is_empty() {
            return Err("an earlier pointer under a quantifier");
        }
        let mut target = None;
        let name = self.earlier(snapshot, pointer, |this| {
            let (text, ty) = this.typed_pointer(pointer)?;
            target = ty;
            Ok(text)
        })?;
        Ok(Root::Pointer(name, target))
    }

    fn free_variables(&self, expr: &Expr) -> Vec<Fold> {
        let is_used = |fold: &&Fold| mentions(expr, |part| *part == Expr::Bound(fold.variable));
        self.binders.iter().filter(is_used).cloned().collect()
    }

    /// Saves a value when the snapshot is taken, and gives the expression that recalls it. Under a quantifier it is
    /// saved for each value that the variable's range has then.
    fn earlier(
        &mut self,
        snapshot: SnapshotId,
        expr: &Expr,
        print: impl FnOnce(&mut Self) -> Printed<String>,
    ) -> Printed<String> {
        if self.function.body.as_ref().is_some_and(|body| body.ghost_snapshots.contains(&snapshot)) {
            return Err("a ghost variable");
        }
        let free = self.free_variables(expr);
        if self.saving.is_some() || free.len() > 1 {
            return Err("nested earlier states");
        }
        let variable = free.first().map(|fold| fold.variable);
        let outer = (self.now.replace(snapshot), std::mem::take(&mut self.binders), std::mem::take(&mut self.guards));
        self.saving = Some(Saving { read_through: Vec::new(), is_unguarded: false, variable });
        let printed = self.value_to_save(snapshot, free.first(), &outer.2, print);
        ((self.now, self.binders, self.guards), self.saving) = (outer, None);
        let (range, value) = printed?;
        if value == "1" {
            return Ok(value);
        }
        let (key, index) = (format!("{range}{value}"), variable.map(bound_name));
        let known = self.saved.iter().find(|saved| saved.snapshot == snapshot && saved.value == key);
        let name = known.map_or_else(|| format!("surec_old{}", self.saved.len() + 1), |saved| saved.name.clone());
        if known.is_none() {
            let (declaration, assignment) = match &index {
                Some(index) => {
                    (format!("SUREC_TABLE({name});"), format!("SUREC_RECORD({name}, {index}, {range}, {value});"))
                }
                None => (
                    format!("__typeof__(1 ? {value} : 0) {name} __attribute__((unused)) = 0;"),
                    format!("{name} = {value};"),
                ),
            };
            self.saved.push(Saved { snapshot, name: name.clone(), value: key, declaration, assignment });
        }
        Ok(index.map_or(name.clone(), |index| format!("surec_at(&{name}, {index})")))
    }

    /// The range of `binder`, and the value under those of its guards that can be tested at the snapshot.
    fn value_to_save(
        &mut self,
        snapshot: SnapshotId,
        binder: Option<&Fold>,
        guards: &[(Expr, bool)],
        print: impl FnOnce(&mut Self) -> Printed<String>,
    ) -> Printed<(String, String)> {
        let mut range = String::new();
        if let Some(Fold { low, high, .. }) = binder {
            range = format!("{}, {}", self.number(low)?, self.number(high)?);
        }
        let mut tests = Vec::new();
        for (guard, truth) in guards {
            let test = Some(guard).filter(|guard| is_fixed_at(guard, snapshot)).and_then(|it| self.number(it).ok());
            let Some(saving) = &mut self.saving else { continue };
            saving.is_unguarded |= test.is_none();
            tests.append(&mut saving.read_through);
            tests.extend(test.map(|test| if *truth { test } else { format!("!{test}") }));
        }
        let value = print(self)?;
        tests.extend(self.saving.iter_mut().flat_map(|saving| saving.read_through.drain(..)));
        tests.retain(|test| test != "1");
        Ok((
            range,
            if tests.is_empty() || value == "1" { value } else { format!("({} ? {value} : 0)", tests.join(" && ")) },
        ))
    }
}

fn bound_name(variable: BoundId) -> String {
    format!("surec_k{}", variable.0)
}

fn mentions(expr: &Expr, is_sought: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= is_sought(part));
    found
}

/// Whether its value is settled once the snapshot is taken.
fn is_fixed_at(expr: &Expr, snapshot: SnapshotId) -> bool {
    let mut fixed = true;
    match expr {
        Expr::At(own, _) => return *own == snapshot,
        Expr::Reg(_) | Expr::Load(_) | Expr::Result | Expr::Call(..) | Expr::Unary(Unary::StringLength, _) => {
            return false;
        }
        _ => expr.for_each_operand(|operand| fixed &= is_fixed_at(operand, snapshot)),
    }
    fixed
}

/// What `returns` makes of a function's result.
pub fn promised_result(function: &Function) -> Option<&Expr> {
    function.contract.post.iter().find_map(|claim| claim.condition.defining_term())
}
