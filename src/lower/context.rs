//! The state that all of lowering shares: scopes, the program so far, and how failures are told.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lang_c::span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::facts::Shape;
use super::intern::TypeTable;
use super::link::{Linker, SymbolId};
use super::outline::Outline;
use super::place::{Memory, Variable};
use super::types::{Integer, Ty};
use crate::checks::{Check, WhenOff};
use crate::frontend::{Parsed, Rank, Target, Unit};
use crate::ir::{Expr, Function, FunctionId, Global, GlobalId, Provenance, Site, SiteMode};
use crate::settings::Settings;
use crate::source::{FileId, InputError, Loc};

/// Why something could not be lowered.
#[derive(Debug)]
pub struct Fault {
    /// The input is wrong, as opposed to valid but not modelled.
    pub invalid: bool,
    pub loc: Loc,
    pub message: String,
}

pub type Outcome<T> = Result<T, Box<Fault>>;

/// The value of an expression. That of a struct is a pointer to its bytes, which may be read.
#[derive(Clone, Debug)]
pub struct Value {
    pub expr: Expr,
    pub ty: Ty,
}

impl Value {
    pub fn new(expr: Expr, ty: impl Into<Ty>) -> Value {
        Value { expr, ty: ty.into() }
    }

    pub fn void() -> Value {
        Value::new(Expr::int(0), Ty::void())
    }
}

/// An operation in the source.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub whole: Span,
    /// It decides the line.
    pub operator: Span,
}

impl From<Span> for Source {
    fn from(span: Span) -> Source {
        Source { whole: span, operator: span }
    }
}

#[derive(Clone, Debug)]
pub enum Binding {
    Typedef(Ty),
    /// An enumerator, or a name that a specification binds.
    Value(Value),
    /// A collection that a specification names.
    Sequence(std::rc::Rc<super::spec::Sequence>),
    Register(Variable),
    Object(Box<Memory>),
    /// With the type that the declaration in scope gives it.
    Symbol(SymbolId, Ty),
}

#[derive(Default)]
pub struct Scope {
    pub names: FxHashMap<String, Binding>,
    pub tags: FxHashMap<String, Ty>,
}

/// Where declarations are being read.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// An index into the units, of which the library is the last.
    pub unit: usize,
    pub ecv_pointers: bool,
}

/// Which obligations count.
pub struct Policy<'a> {
    pub settings: &'a Settings,
    allows: FxHashMap<(FileId, u32, Check), &'a str>,
}

impl Policy<'_> {
    pub fn site(&self, check: Check, loc: Loc, text: String, provenance: Provenance) -> Site {
        let allowed = self.allows.get(&(loc.file, loc.line, check)).filter(|_| provenance == Provenance::User);
        let on = self.settings.checks.contains(check) || check == Check::Unsupported;
        let mode = match check.info().when_off {
            _ if on && allowed.is_none() => SiteMode::Checked,
            WhenOff::Assumed => SiteMode::Assumed,
            WhenOff::Ignored => SiteMode::Ignored,
        };
        Site { check, loc, text, written: false, mode, allowed: allowed.map(|reason| (*reason).to_owned()) }
    }
}

pub struct Lowerer<'a> {
    pub parsed: &'a Parsed,
    pub policy: Policy<'a>,
    pub position: Position,
    pub file_scopes: Vec<Scope>,
    /// Block and prototype scopes, innermost last.
    pub scopes: Vec<Scope>,
    pub linker: Linker<'a>,
    /// The function being lowered; an empty one at file scope.
    pub code: Builder,
    pub types: TypeTable,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// String literals, by the size and values of their elements.
    pub literals: FxHashMap<(u8, Vec<u32>), GlobalId>,
    /// The function types from which some pointer is converted to another type.
    pub converted_signatures: FxHashSet<Shape>,
    /// The structs and unions whose function pointers are among them.
    pub reinterpreted_records: FxHashSet<*const super::types::Record>,
    /// Functions whose `pre` or `writes` could not be lowered.
    pub lost_contracts: FxHashSet<FunctionId>,
    pub invariants: super::spec::Invariants<'a>,
    /// The union members that `holds` asks about.
    pub held_names: FxHashSet<String>,
    /// Whether any type has an invariant or a ghost part.
    pub has_annotated_types: bool,
    /// The calls that specifications make.
    pub specified_calls: Vec<(FunctionId, Loc)>,
    pub errors: Vec<InputError>,
    pub assumptions: Vec<String>,
    /// `None` where they are not wanted.
    pub outlines: Option<Vec<(FunctionId, Outline)>>,
}

/// Longer stretches of source are not quoted whole, which keeps a long expression linear.
const LONGEST_QUOTE: usize = 2000;

impl<'a> Lowerer<'a> {
    pub fn new(parsed: &'a Parsed, settings: &'a Settings) -> Self {
        let allows = parsed.allows.iter().filter_map(|allow| {
            Check::named(&allow.check).map(|check| ((allow.file, allow.line, check), allow.reason.as_str()))
        });
        Lowerer {
            parsed,
            policy: Policy { settings, allows: allows.collect() },
            position: Position::default(),
            file_scopes: (0..=parsed.units.len()).map(|_| Scope::default()).collect(),
            scopes: Vec::new(),
            linker: Linker::new(parsed.units.len()),
            code: Builder::default(),
            types: TypeTable::default(),
            functions: Vec::new(),
            globals: Vec::new(),
            literals: FxHashMap::default(),
            converted_signatures: FxHashSet::default(),
            reinterpreted_records: FxHashSet::default(),
            lost_contracts: FxHashSet::default(),
            invariants: Default::default(),
            held_names: super::spec::held_names(parsed),
            has_annotated_types: false,
            specified_calls: Vec::new(),
            errors: Vec::new(),
            assumptions: Vec::new(),
            outlines: None,
        }
    }

    pub fn unit(&self) -> &'a Unit {
        self.parsed.units.get(self.position.unit).unwrap_or(&self.parsed.library)
    }

    pub fn target(&self) -> &'a Target {
        &self.unit().target
    }

    pub fn int(&self) -> Integer {
        Integer::standard(self.target(), Rank::Int, true)
    }

    pub fn size_t(&self) -> Integer {
        Integer::standard(self.target(), self.target().size_t, false)
    }

    pub fn void_pointer(&self) -> Ty {
        Ty::void().pointer(self.target())
    }

    /// The type of an object's address.
    pub fn address_type(&self, object: Ty) -> Ty {
        object.pointer(self.target()).qualified(|qualifiers| qualifiers.non_null = true)
    }

    pub fn loc(&self, source: impl Into<Source>) -> Loc {
        let Source { whole, operator } = source.into();
        let loc = Loc { tokens: self.unit().extent(whole), ..self.unit().loc(operator) };
        if whole == operator || whole.end.saturating_sub(whole.start) > LONGEST_QUOTE {
            return loc;
        }
        Some(self.unit().loc(whole)).filter(|whole| (whole.file, whole.line) == (loc.file, loc.line)).unwrap_or(loc)
    }

    pub fn text(&self, source: Source) -> String {
        let Source { whole, operator } = source;
        self.unit().text(if whole.end.saturating_sub(whole.start) > LONGEST_QUOTE { operator } else { whole })
    }

    pub fn invalid<T>(&self, source: impl Into<Source>, message: impl Into<String>) -> Outcome<T> {
        Err(Box::new(Fault { invalid: true, loc: self.loc(source), message: message.into() }))
    }

    /// Gives up on the function, or on the clause, because of `what`.
    pub fn unmodelled<T>(&self, source: impl Into<Source>, what: impl Into<String>) -> Outcome<T> {
        Err(Box::new(Fault { invalid: false, loc: self.loc(source), message: what.into() }))
    }

    pub fn report(&mut self, fault: &Fault) {
        let Loc { file, line, column, .. } = fault.loc;
        let file = self.parsed.files.path(file).to_owned();
        self.errors.push(InputError { file, line, column, message: fault.message.clone() });
    }

    /// Runs `work` at the file scope of another place. A panic costs only that work.
    pub fn isolated<T>(&mut self, at: Position, loc: Loc, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let saved = (std::mem::replace(&mut self.position, at), std::mem::take(&mut self.scopes));
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        (self.position, self.scopes) = saved;
        outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let message = format!("internal error: {}", text.unwrap_or("unknown cause"));
            Err(Box::new(Fault { invalid: true, loc, message }))
        })
    }

    /// Runs `work` in a new scope for names.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.scopes.push(Scope::default());
        let outcome = work(self);
        self.scopes.pop();
        outcome
    }

    pub fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().unwrap_or(&mut self.file_scopes[self.position.unit])
    }

    pub fn visible_scopes(&self) -> impl Iterator<Item = &Scope> {
        self.scopes.iter().rev().chain([&self.file_scopes[self.position.unit]])
    }

    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.scope().names.insert(name.to_owned(), binding);
    }

    pub fn lookup(&self, name: &str) -> Option<&Binding> {
        self.visible_scopes().find_map(|scope| scope.names.get(name))
    }
}
