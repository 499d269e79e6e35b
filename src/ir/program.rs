//! A linked program: its functions, their contracts and obligations, and its static objects.

use super::watch::Watched;
use super::{Bits, Body, Expr, FunctionId, GlobalId, RegId, SiteId, Span, Target, Type, TypeId, Variant};
use crate::checks::Check;
use crate::source::{Files, Loc};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    pub files: Files,
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
}

impl Program {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    pub fn ty(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }

    /// Whether the byte at this offset in a value of the type is anything but padding.
    pub fn has_scalar_at(&self, ty: TypeId, offset: u64) -> bool {
        match &self.ty(ty).kind {
            super::TypeKind::Array { element, .. } => {
                offset.checked_rem(self.ty(*element).size).is_none_or(|offset| self.has_scalar_at(*element, offset))
            }
            super::TypeKind::Record { fields, .. } => fields.iter().any(|field| {
                offset
                    .checked_sub(field.offset)
                    .is_some_and(|within| within < self.ty(field.ty).size && self.has_scalar_at(field.ty, within))
            }),
            _ => true,
        }
    }

    pub fn may_hold_pointers(&self, ty: TypeId) -> bool {
        match &self.ty(ty).kind {
            super::TypeKind::Void | super::TypeKind::Pointer(_) => true,
            super::TypeKind::Int(_) | super::TypeKind::Float(_) | super::TypeKind::Function => false,
            super::TypeKind::Array { element, .. } => self.may_hold_pointers(*element),
            super::TypeKind::Record { fields, .. } => {
                fields.is_empty() || fields.iter().any(|field| self.may_hold_pointers(field.ty))
            }
        }
    }

    pub fn site(&self, site: SiteRef) -> &Site {
        self.function(site.function).site(site.site)
    }

    /// Whether the place is in an annotation that is being tried, and that no file holds.
    pub fn is_added(&self, loc: Loc) -> bool {
        self.files.path(loc.file).as_os_str() == crate::source::ADDED_FILE
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Provenance {
    /// From the user's files. One with a body is verified and listed.
    User,
    /// From a system header, with no contract of ours. A body is used but not reported on.
    System,
    /// From our library headers. A body is a trusted model, whose own checks are never reported.
    Library,
}

#[derive(Clone, Debug, Serialize)]
pub struct Function {
    pub name: String,
    /// Of the name, in the definition if there is one.
    #[serde(skip)]
    pub loc: Loc,
    pub provenance: Provenance,
    pub is_static: bool,
    pub address_taken: bool,
    /// An attribute says that hardware, assembly or the runtime may call it.
    pub has_unseen_callers: bool,
    pub variadic: bool,
    /// Parameter `n` arrives in register `n`.
    pub parameters: Vec<Parameter>,
    /// `None` for `void` and for a struct.
    pub result: Option<TypeId>,
    pub registers: Vec<Register>,
    pub contract: Contract,
    pub sites: Watched<Vec<Site>>,
    pub body: Option<Watched<Body>>,
    /// From `#pragma surec unroll`.
    pub unroll: Option<u32>,
}

impl Function {
    pub fn register(&self, id: RegId) -> &Register {
        &self.registers[id.index()]
    }

    /// The expression for which a ghost function is only a name.
    pub fn abbreviated(&self) -> Option<&Expr> {
        let (true, None, [returns]) = (self.contract.is_ghost, &self.body, &self.contract.post[..]) else {
            return None;
        };
        let mut is_closed = true;
        let term = returns.condition.defining_term()?;
        term.walk(&mut |part| is_closed &= *part != Expr::Result);
        is_closed.then_some(term)
    }

    /// Those of every block, reachable or not.
    pub fn statements(&self) -> impl Iterator<Item = &super::Statement> {
        self.body.iter().flat_map(|body| &body.blocks).flat_map(|block| &block.statements)
    }

    pub fn calls(&self) -> impl Iterator<Item = &super::Call> {
        self.statements().filter_map(|it| if let super::Op::Call(call) = &it.op { Some(&**call) } else { None })
    }

    /// Those that its code may call, once for each call.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.calls().flat_map(|call| call.callee.functions()).copied()
    }

    /// Whether only calls by name from its own file can run it.
    pub fn is_private(&self) -> bool {
        self.is_static && !self.address_taken && !self.has_unseen_callers
    }

    pub fn is_main(&self) -> bool {
        self.name == "main" && !self.is_static
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Parameter {
    Plain,
    /// eCv's `out`: its target starts uninitialised.
    Out,
    /// A pointer to the callee's own copy of a struct; the register has the struct's name.
    StructCopy,
    /// A pointer to the uninitialised struct that the function returns.
    StructResult,
}

#[derive(Clone, Debug, Serialize)]
pub struct Register {
    /// Empty for a temporary.
    pub name: String,
    /// An integer, float or pointer type.
    pub ty: TypeId,
}

/// Its expressions read parameters from their registers as they were on entry. They include their
/// own definedness: a claim that indexes out of bounds or divides by zero is false.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Contract {
    /// Whether any clause is written.
    pub written: bool,
    /// Whether only specifications can call the function.
    pub is_ghost: bool,
    /// Whether a `pre` is written, so that none is inferred.
    pub has_pre: bool,
    /// Whether a system header writes one, as `svcomp.h` forbids all calls of `reach_error`.
    pub has_system_pre: bool,
    /// One for each item of a list. Their sites are never obligations of this function.
    pub pre: Vec<Claim>,
    /// Known in the body, and not checked at calls.
    pub assumed: Vec<Claim>,
    pub post: Vec<Claim>,
    /// Evaluated on entry. With no body, a written contract always has this.
    pub writes: Option<Vec<Span>>,
    /// Whether it also lists `some`, which no span stands for.
    pub writes_anywhere: bool,
    pub variant: Option<Variant>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    pub site: SiteId,
    pub condition: Expr,
}

/// One obligation. Several [`super::Op::Check`]s may share it; it holds if they all do.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    pub check: Check,
    #[serde(skip)]
    pub loc: Loc,
    /// The source text of the operation or claim; for `unsupported`, what is not modelled.
    pub text: String,
    /// A claim in an annotation, which never becomes a precondition.
    pub written: bool,
    pub mode: SiteMode,
    /// The reason given by an `allow` comment.
    pub allowed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum SiteMode {
    Checked,
    /// Its check is off or allowed; analysis goes on as if it held.
    Assumed,
    /// Its check is off or allowed; analysis goes on whether it holds or not.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SiteRef {
    pub function: FunctionId,
    pub site: SiteId,
}

/// An object of static storage: a variable, a `static` local or a literal.
#[derive(Clone, Debug, Serialize)]
pub struct Global {
    /// The quoted text, for a string literal.
    pub name: String,
    #[serde(skip)]
    pub loc: Loc,
    pub ty: TypeId,
    /// `None` for an `extern` array of unknown extent, which may share an object with another.
    pub size: Option<u64>,
    pub is_static: bool,
    pub read_only: bool,
    /// Whether its address is used for anything but an access to it.
    pub address_escapes: bool,
    /// Whether some function names it as the target of a store, copy or fill.
    pub stored_to: bool,
    /// Where the program stores its address in a variable, or an address in it.
    pub links: Option<Links>,
    /// Whether it is placed at an address or in a section.
    pub placed: bool,
    /// `None` where no analysed file defines it. Sorted, not overlapping; other bytes are zero.
    pub initialiser: Option<Vec<InitialValue>>,
}

/// A variable's part in a group of variables that hold one another's addresses. Types are those that pointers point to.
#[derive(Clone, Debug, Serialize)]
pub struct Links {
    /// The first variable of the group.
    pub group: GlobalId,
    /// Whether one of the group is not static, or has its address stored as a number.
    pub is_external: bool,
    /// The types under which its own address is held.
    pub held_as: Vec<TypeId>,
    /// If it holds any address: the types under which variables of the group are held, and the functions that are.
    pub leads_to: Vec<TypeId>,
    pub functions: Vec<FunctionId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct InitialValue {
    pub offset: u64,
    pub ty: TypeId,
    pub bits: Option<Bits>,
    /// Reads no register and no memory.
    pub value: Expr,
}
