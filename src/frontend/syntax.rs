//! What the front end hands on: lang-c trees, in which annotations and extensions appear as markers.
//!
//! An annotation's expressions are ordinary lang-c expressions, so one piece of code types both C and
//! specifications. Markers are calls and attributes with reserved names. Read them with [`Marker::of`],
//! [`Spec::of`], [`Clause::of`], [`loop_body`], [`record_parts`] and [`enum_parts`].
//!
//! # Attributes
//!
//! Names have no surrounding `__`. `[[gnu::x]]` and `__declspec(x)` arrive as `x`. Only these reach the tree:
//! `aligned alias cleanup const constructor destructor gnu_inline ifunc interrupt malloc mode naked noinit nonnull
//! noreturn packed pure returns_nonnull returns_twice scalar_storage_order section signal transparent_union used
//! vector_size ext_vector_type weak weakref`, and those in [`attribute`]. One that concerns a declared name is among
//! its specifiers, its declarator's `extensions` (at any depth), a pointer's qualifiers or a parameter's `extensions`.
//! The clauses of a function *definition* are among its specifiers; a prototype's are in its declarator's `extensions`.
//! `#pragma weak f` gives `weak` to each declaration of `f`.
//!
//! # Rewritten constructs
//!
//! | written | in the tree |
//! | --- | --- |
//! | `__int128`, `__int128_t`, `__uint128_t` | three `Long` specifiers, with `Signed` or `Unsigned` as usual |
//! | `__auto_type`, C23 `auto x = e` | `TypedefName` [`AUTO_TYPE`] |
//! | `__builtin_va_list` | `TypedefName` of that name |
//! | `integer` | `TypedefName` [`INTEGER_TYPE`] |
//! | `_ecv_seq<T>` | `typeof` of [`Spec::SequenceType`] |
//! | undeclared `bool`; `true`, `false`; `nullptr` | `_Bool`; `(_Bool)1`, `(_Bool)0`; `(void *)0` |
//! | `__float128`, `__float80`; `__fp16`, `__bf16` | `_Float128`, `long double`; `_Float16` |
//! | `_Float32`; `_Float64`, `_Float32x`; `_Float64x` | `float`; `double`; `long double` |
//! | `(T){}` | `(T){0}` |
//! | `typeof(T)` | `TypeOf::Type`, with an attribute `_surec_type` that means nothing |
//! | `_Alignas` on a member | the attribute `aligned` |
//! | `__thread` | `_Thread_local` |
//! | `__alignof__(e)` | `_Alignof(typeof(e))` |
//! | `typeof_unqual(x)` | `typeof(x)` and the attribute [`attribute::UNQUALIFIED`] |
//! | `__FUNCTION__`, `__PRETTY_FUNCTION__`, `__func__` | the identifier `__func__` |
//! | implicit `int` | `int` |
//! | K&R definition | as lang-c has it: `KRFunction` and `declarations`; an undeclared parameter is an `int` |
//! | a label before a declaration or `}` | a label on an empty statement |
//! | statement attributes, top-level `asm`, `__extension__`, `__flash` and other memory qualifiers | nothing |
//! | `__label__ a;` | nothing; each local label gets a name of its own |
//! | `asm inline`, `asm goto` | a plain `asm`; for `goto`, in a block with `if (`[`Marker::AsmGoto`]`) goto l;` per label |
//! | `__interrupt`, `__no_init`, `__weak`, `__packed`, `__noreturn` | `interrupt`, `noinit`, `weak`, `packed`, `noreturn` |
//! | `$` and non-ASCII characters in names | `_u` and four or more hex digits |
//! | non-ASCII bytes in literals | octal escapes of the bytes; in `L`, `u` and `U` literals, `\x` of each code unit |
//! | `\u`, `\U`, `\e` in literals; digit separators; `u8'a'` | escapes as above, `\033`; removed; `'a'` |
//! | `_ecv_restrict` | `restrict` |
//! | `pass;` | an empty statement |
//!
//! # Specification expressions
//!
//! Besides [`Spec`]: `a <= b < c` arrives as `a <= b && b < c`, and `min_sizeof` as `sizeof`. Ghost members and sequence
//! operations (`p.lwb`, `p.all`, `s.take(n)`) are plain `Member` and `Call` nodes. A bound name is a plain `Identifier`.
//! `isNullTerminated` and `isHeapBlock` are [`Spec`]s unless the unit declares a function of that name.

use std::path::PathBuf;

use lang_c::ast::{
    Attribute, EnumType, Enumerator, Expression, Extension, ExternalDeclaration, SpecifierQualifier, Statement,
    StructDeclaration, StructType, TypeName,
};
use lang_c::span::{Node, Span};

use super::Target;
use super::listing::Declaration;
use super::source_map::SourceMap;
use crate::source::{FileId, Files, InputError, Loc};

pub type Expr = Node<Expression>;

#[derive(Debug, Default)]
pub struct Parsed {
    /// What every [`Loc`] refers to. A path is the compiler's, joined to the command's directory.
    pub files: Files,
    /// One for each command, in order. A file that could not be preprocessed has no items.
    pub units: Vec<Unit>,
    /// The declarations of `c-headers/library` that the units name, for the first unit's target. All are `system`.
    /// It starts with typedefs of `size_t`, `ptrdiff_t` and `wchar_t` where they are used.
    pub library: Unit,
    /// Sorted, without repeats.
    pub errors: Vec<InputError>,
    /// Remarks that do not change the exit status, such as an unknown `ECV` pragma.
    pub warnings: Vec<InputError>,
    /// From all files that were read, sorted, without repeats.
    pub allows: Vec<Allow>,
}

#[derive(Debug, Default)]
pub struct Unit {
    pub file: FileId,
    pub target: Target,
    /// In source order. A system header's declaration is here only if other items name it.
    pub items: Vec<Item>,
    /// Function definitions that were lost to an error in [`Parsed::errors`]. Where the head could be read, `items`
    /// has it as a prototype.
    pub broken: Vec<BrokenFunction>,
    /// Every file that the preprocessor read.
    pub inputs: Vec<PathBuf>,
    /// Those that were parsed, in order. Their tokens follow one another.
    pub declarations: Vec<Declaration>,
    /// The user's includes of system headers, and what the user's files and flags do to macros before the last one.
    pub system_directives: Vec<Directive>,
    pub(super) map: SourceMap,
}

#[derive(Debug)]
pub struct Directive {
    /// Without its `#`.
    pub text: String,
    /// Of a `#define` or an `#undef`.
    pub macro_name: Option<String>,
}

impl Unit {
    /// Where a node starts. The length reaches to its end, or to the end of what it covers on that line.
    pub fn loc(&self, span: Span) -> Loc {
        self.map.loc(span)
    }

    /// Where a node's last token is, such as the brace that closes a body.
    pub fn end_loc(&self, span: Span) -> Loc {
        self.map.end_loc(span)
    }

    /// A node as the user wrote it, on one line and without comments. Part of a macro's expansion is given expanded.
    pub fn text(&self, span: Span) -> String {
        self.map.text(span)
    }
}

/// A top-level declaration.
///
/// A file-scope `assert` or `assume` is a `StaticAssert` whose expression is [`Marker::Assert`] or [`Marker::Assume`].
/// Its parameters, if any, have become [`Spec::Bind`]s over their types.
#[derive(Debug)]
pub struct Item {
    pub declaration: Node<ExternalDeclaration>,
    /// It is in a system header, or one of ours.
    pub system: bool,
    /// Its file includes `ecv.h`, so pointer types written in it are never null unless marked.
    pub ecv_pointers: bool,
    /// False under `#pragma ECV noverify` and `noverifyincludefiles`.
    pub verify: bool,
    /// From `#pragma surec unroll N`, on the function definition that follows it.
    pub unroll: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenFunction {
    pub name: String,
    pub loc: Loc,
}

/// `// surec: allow(CHECK) reason`. A comment that lists several checks gives one of these for each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Allow {
    pub file: FileId,
    /// The line that it governs: its own, or the next line of code if it stands alone.
    pub line: u32,
    /// The name of a check. An unknown one is an error instead.
    pub check: String,
    pub reason: String,
}

pub const AUTO_TYPE: &str = "__auto_type";
pub const INTEGER_TYPE: &str = "_ecv_integer";

/// Names of the attributes that the front end makes, other than [`Clause`]s.
pub mod attribute {
    /// Among a pointer's qualifiers; or, for a pointer typedef's name, among the specifiers.
    pub const ARRAY: &str = "_ecv_array";
    /// Placed as [`ARRAY`] is. On a parameter `T p[]` it is among the specifiers.
    pub const NULL: &str = "_ecv_null";
    /// Among a parameter's specifiers.
    pub const OUT: &str = "_ecv_out";
    /// Among the specifiers of a ghost type, variable, function, member or parameter. Ghost parameters come last.
    pub const GHOST: &str = "_ecv_ghost";
    /// `@ address` or `__at(address)`, with the address as its argument. `@ "name"` is `section`.
    pub const AT: &str = "_surec_at";
    /// On a record: the `#pragma pack` or `-fpack-struct` in force, with an integer constant as its argument.
    pub const PACK: &str = "_surec_pack";
    /// On an enumeration: the `T` of `enum E : T`, as the argument `sizeof(T)`. See [`super::type_argument`].
    pub const UNDERLYING: &str = "_surec_underlying";
    /// Among specifiers, beside a `typeof` whose qualifiers are to be dropped.
    pub const UNQUALIFIED: &str = "_surec_unqualified";
}

/// The attributes in a list of extensions.
pub fn attributes(extensions: &[Node<Extension>]) -> impl Iterator<Item = &Attribute> {
    extensions.iter().filter_map(|extension| match &extension.node {
        Extension::Attribute(attribute) => Some(attribute),
        _ => None,
    })
}

/// A marker takes a type `T` as the argument `sizeof(T)`.
pub fn type_argument(argument: &Expr) -> Option<&Node<TypeName>> {
    match &argument.node {
        Expression::SizeOfTy(size) => Some(&size.node.0),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    Pre,
    Post,
    Returns,
    /// Items are lvalues, `p.all`, `p[a..b]` (an index that is a [`Spec::Range`]), [`Spec::Some`], [`Spec::Volatile`].
    Writes,
    Decrease,
    Assume,
    Keep,
    Relate,
    /// Among a typedef's specifiers or in its declarator's extensions, about [`Spec::Value`]; or an attribute of a
    /// record, about its members by name.
    Invariant,
    /// eCv's `change`, which is not modelled. It has no items.
    Change,
}

/// `pre(a; b)` and its like, on a function, a loop or a type.
#[derive(Clone, Copy, Debug)]
pub struct Clause<'a> {
    pub kind: ClauseKind,
    pub keyword: Span,
    pub items: &'a [Expr],
}

impl<'a> Clause<'a> {
    pub fn of(attribute: &'a Attribute) -> Option<Self> {
        Self::named(&attribute.name.node, attribute.name.span, &attribute.arguments)
    }

    fn named(name: &str, keyword: Span, items: &'a [Expr]) -> Option<Self> {
        let kind = match name.strip_prefix("_ecv_")? {
            "pre" => ClauseKind::Pre,
            "post" => ClauseKind::Post,
            "returns" => ClauseKind::Returns,
            "writes" => ClauseKind::Writes,
            "decrease" => ClauseKind::Decrease,
            "assume" => ClauseKind::Assume,
            "keep" => ClauseKind::Keep,
            "relate" => ClauseKind::Relate,
            "invariant" => ClauseKind::Invariant,
            "change" => ClauseKind::Change,
            _ => return None,
        };
        Some(Clause { kind, keyword, items })
    }
}

/// Splits the `statement` of any `while`, `for` or `do` into the loop's clauses and its real body.
pub fn loop_body(statement: &Node<Statement>) -> (Vec<Clause<'_>>, &Node<Statement>) {
    let Some((clauses, body)) = wrapped(statement, "_ecv_loop") else { return (Vec::new(), statement) };
    let clause = |expr| call(expr).and_then(|(name, keyword, items)| Clause::named(name, keyword, items));
    (clauses.iter().filter_map(clause).collect(), body)
}

/// The statement inside `ghost(...)`, if this is one. Test each `If` with it.
pub fn ghost_statement(statement: &Node<Statement>) -> Option<&Node<Statement>> {
    wrapped(statement, "_ecv_ghost_statement").map(|(_, inner)| inner)
}

/// Reads `if (marker(arguments)); else inner`.
fn wrapped<'a>(statement: &'a Node<Statement>, marker: &str) -> Option<(&'a [Expr], &'a Node<Statement>)> {
    let Statement::If(test) = &statement.node else { return None };
    let (_, _, arguments) = call(&test.node.condition).filter(|(name, ..)| *name == marker)?;
    Some((arguments, test.node.else_statement.as_deref()?))
}

/// The type of a first member that only carries the attributes of its record.
pub(super) const RECORD_CARRIER: &str = "_surec_record";
/// The name of a first enumerator that only carries the attributes of its enumeration.
pub(super) const ENUM_CARRIER: &str = "_surec_enum";

/// A struct or union definition's own attributes, wherever they were written, and its real members.
pub fn record_parts(record: &StructType) -> Option<(Vec<&Attribute>, &[Node<StructDeclaration>])> {
    let members = record.declarations.as_deref()?;
    if let Some((Node { node: StructDeclaration::Field(field), .. }, rest)) = members.split_first()
        && let [Node { node: SpecifierQualifier::TypeSpecifier(carrier), .. }] = &field.node.specifiers[..]
        && matches!(&carrier.node, lang_c::ast::TypeSpecifier::TypedefName(name) if name.node.name == RECORD_CARRIER)
    {
        let declarators = field.node.declarators.iter().filter_map(|member| member.node.declarator.as_ref());
        return Some((declarators.flat_map(|declarator| attributes(&declarator.node.extensions)).collect(), rest));
    }
    Some((Vec::new(), members))
}

/// An enumeration's own attributes and its real enumerators, of which a mere mention has none.
pub fn enum_parts(enumeration: &EnumType) -> (Vec<&Attribute>, &[Node<Enumerator>]) {
    match enumeration.enumerators.split_first() {
        Some((first, rest)) if first.node.identifier.node.name == ENUM_CARRIER => {
            (attributes(&first.node.extensions).collect(), rest)
        }
        _ => (Vec::new(), &enumeration.enumerators),
    }
}

/// A call in C code that stands for something else. Test each `Call` with [`Marker::of`].
#[derive(Clone, Copy, Debug)]
pub enum Marker<'a> {
    /// `<assert.h>`'s `assert`, a void expression. Its argument is C code; [`Unit::text`] gives its text.
    CAssert(&'a Expr),
    /// eCv's `assert`, a void expression. Its items are specifications.
    Assert(&'a [Expr]),
    /// The `assume` statement.
    Assume(&'a [Expr]),
    /// In code or in a specification.
    NotNull(&'a Expr),
    /// An argument from `f(1) ghost(7)`: a specification, after the real arguments.
    GhostArgument(&'a Expr),
    /// The middle operand of `a ?: b`.
    OmittedOperand,
    /// `&&label`.
    LabelAddress(&'a str),
    /// `goto *target;`, as an expression statement.
    ComputedGoto(&'a Expr),
    /// An unknown `int`: whether the `asm goto` before it jumps to a label.
    AsmGoto,
    /// `__builtin_types_compatible_p`.
    TypesCompatible(&'a Node<TypeName>, &'a Node<TypeName>),
    /// An expression or statement that is not modelled, such as `__real__ z` or a nested function. It says what.
    Unsupported(&'a str),
}

impl<'a> Marker<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (name, _, arguments) = call(expr)?;
        Some(match (name, arguments) {
            ("_surec_assert", [condition]) => Marker::CAssert(condition),
            ("_ecv_assert", items) => Marker::Assert(items),
            ("_ecv_assume", items) => Marker::Assume(items),
            ("_ecv_not_null", [pointer]) => Marker::NotNull(pointer),
            ("_ecv_ghost", [argument]) => Marker::GhostArgument(argument),
            ("_surec_omitted", []) => Marker::OmittedOperand,
            ("_surec_label", [label]) => Marker::LabelAddress(word(label)?),
            ("_surec_goto", [target]) => Marker::ComputedGoto(target),
            ("_surec_asm_goto", []) => Marker::AsmGoto,
            ("__builtin_types_compatible_p", [a, b]) => Marker::TypesCompatible(type_argument(a)?, type_argument(b)?),
            ("_surec_unsupported", [what]) => Marker::Unsupported(word(what)?),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Forall,
    Exists,
    Those,
    That,
    Any,
    /// `for x in C yield body`. `for those x in C :- P yield E` is a `Yield` over a `Those`.
    Yield,
}

#[derive(Clone, Copy, Debug)]
pub enum Domain<'a> {
    Collection(&'a Expr),
    Type(&'a Node<TypeName>),
}

/// The operator of `OP over C`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Product,
    All,
    Any,
    BitAnd,
    BitOr,
    BitXor,
}

/// A form that only specifications have. Test each `Call` in one with [`Spec::of`], then [`Marker::of`].
#[derive(Clone, Copy, Debug)]
pub enum Spec<'a> {
    Result,
    /// In a typedef's invariant.
    Value,
    Old(&'a Expr),
    Prev(&'a Expr),
    Implies(&'a Expr, &'a Expr),
    /// Inclusive.
    Range(&'a Expr, &'a Expr),
    /// The element, then the collection.
    In(&'a Expr, &'a Expr),
    /// Chained binders are nested.
    Bind {
        binder: Binder,
        name: &'a str,
        domain: Domain<'a>,
        body: &'a Expr,
    },
    Over(Fold, &'a Expr),
    Let {
        name: &'a str,
        value: &'a Expr,
        body: &'a Expr,
    },
    MinOf(&'a Node<TypeName>),
    MaxOf(&'a Node<TypeName>),
    ZeroInit(&'a Node<TypeName>),
    /// Two or more of what `writes` takes.
    Disjoint(&'a [Expr]),
    Holds {
        union: &'a Expr,
        member: &'a str,
    },
    IsNullTerminated(&'a Expr),
    IsHeapBlock(&'a Expr),
    /// `strlen`, which always means the C library's.
    StringLength(&'a Expr),
    AllBytesAre {
        pointer: &'a Expr,
        value: &'a Expr,
        count: &'a Expr,
    },
    EqualBytes {
        left: &'a Expr,
        right: &'a Expr,
        count: &'a Expr,
    },
    Pow(&'a Expr, &'a Expr),
    IDiv(&'a Expr, &'a Expr),
    IMod(&'a Expr, &'a Expr),
    /// `some(T)` in `writes`. `some(T).f` is a `Member` of it.
    Some(&'a Node<TypeName>),
    /// `volatile` in `writes`.
    Volatile,
    /// `_ecv_seq<T>`, found only as the operand of a `typeof`.
    SequenceType(&'a Node<TypeName>),
}

impl<'a> Spec<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (name, _, arguments) = call(expr)?;
        let bind = |binder| {
            let [name, domain, body] = arguments else { return None };
            let domain = match call(domain) {
                Some(("_ecv_type", _, [ty])) => Domain::Type(type_argument(ty)?),
                _ => Domain::Collection(domain),
            };
            Some(Spec::Bind { binder, name: word(name)?, domain, body })
        };
        Some(match (name.strip_prefix("_ecv_")?, arguments) {
            ("result", []) => Spec::Result,
            ("value", []) => Spec::Value,
            ("old", [operand]) => Spec::Old(operand),
            ("prev", [operand]) => Spec::Prev(operand),
            ("implies", [a, b]) => Spec::Implies(a, b),
            ("range", [a, b]) => Spec::Range(a, b),
            ("in", [a, b]) => Spec::In(a, b),
            ("forall", _) => bind(Binder::Forall)?,
            ("exists", _) => bind(Binder::Exists)?,
            ("those", _) => bind(Binder::Those)?,
            ("that", _) => bind(Binder::That)?,
            ("any", _) => bind(Binder::Any)?,
            ("yield", _) => bind(Binder::Yield)?,
            ("over_sum", [c]) => Spec::Over(Fold::Sum, c),
            ("over_product", [c]) => Spec::Over(Fold::Product, c),
            ("over_all", [c]) => Spec::Over(Fold::All, c),
            ("over_any", [c]) => Spec::Over(Fold::Any, c),
            ("over_and", [c]) => Spec::Over(Fold::BitAnd, c),
            ("over_or", [c]) => Spec::Over(Fold::BitOr, c),
            ("over_xor", [c]) => Spec::Over(Fold::BitXor, c),
            ("let", [name, value, body]) => Spec::Let { name: word(name)?, value, body },
            ("minof", [ty]) => Spec::MinOf(type_argument(ty)?),
            ("maxof", [ty]) => Spec::MaxOf(type_argument(ty)?),
            ("zero_init", [ty]) => Spec::ZeroInit(type_argument(ty)?),
            ("disjoint", items) => Spec::Disjoint(items),
            ("holds", [union, member]) => Spec::Holds { union, member: word(member)? },
            ("isNullTerminated", [s]) => Spec::IsNullTerminated(s),
            ("isHeapBlock", [p]) => Spec::IsHeapBlock(p),
            ("strlen", [s]) => Spec::StringLength(s),
            ("allBytesAre", [pointer, value, count]) => Spec::AllBytesAre { pointer, value, count },
            ("equalBytes", [left, right, count]) => Spec::EqualBytes { left, right, count },
            ("pow", [a, b]) => Spec::Pow(a, b),
            ("idiv", [a, b]) => Spec::IDiv(a, b),
            ("imod", [a, b]) => Spec::IMod(a, b),
            ("some", [ty]) => Spec::Some(type_argument(ty)?),
            ("volatile", []) => Spec::Volatile,
            ("sequence", [ty]) => Spec::SequenceType(type_argument(ty)?),
            _ => return None,
        })
    }
}

/// The name, its span and the arguments of a call to a reserved name.
fn call(expr: &Expr) -> Option<(&str, Span, &[Expr])> {
    let Expression::Call(call) = &expr.node else { return None };
    let Expression::Identifier(callee) = &call.node.callee.node else { return None };
    callee.node.name.starts_with('_').then_some((&callee.node.name, callee.span, &call.node.arguments))
}

/// A marker takes a name as a string literal, which no typedef can hide.
fn word(expr: &Expr) -> Option<&str> {
    let Expression::StringLiteral(literal) = &expr.node else { return None };
    Some(literal.node.first()?.trim_matches('"'))
}
