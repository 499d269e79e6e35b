//! A function's control-flow graph.

use super::{
    Access, BlockId, Claim, Expr, FrameId, FunctionId, LocalId, LoopId, RegId, SiteId, SnapshotId, Span, TypeId,
};
use crate::source::Loc;
use serde::Serialize;

/// Block 0 is the entry. The graph is reducible: every cycle belongs to one of `loops`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Body {
    pub blocks: Vec<Block>,
    pub locals: Vec<Local>,
    pub loops: Vec<Loop>,
    /// The reachable blocks and outermost loops, each before its successors.
    pub order: Vec<Node>,
    /// The snapshots that ghost sequences are read at.
    pub ghost_snapshots: Vec<SnapshotId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Node {
    Block(BlockId),
    Loop(LoopId),
}

#[derive(Clone, Debug, Serialize)]
pub struct Local {
    pub name: String,
    pub ty: TypeId,
    /// Whether it was declared `const`; its initialiser stores to it with no `read-only` check.
    pub read_only: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub exit: Exit,
    /// Of the exit.
    #[serde(skip)]
    pub loc: Loc,
}

#[derive(Clone, Debug, Serialize)]
pub enum Exit {
    Goto(BlockId),
    Branch {
        condition: Expr,
        then: BlockId,
        otherwise: BlockId,
    },
    /// No value where the function has none, or falls off its end.
    Return(Option<Expr>),
    /// The run ends here and owes nothing, as after a call that does not return.
    Stop,
}

impl Exit {
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let pair = match *self {
            Exit::Goto(next) => [Some(next), None],
            Exit::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Exit::Return(_) | Exit::Stop => [None, None],
        };
        pair.into_iter().flatten()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Statement {
    pub op: Op,
    #[serde(skip)]
    pub loc: Loc,
    /// On a statement that may write memory while a `writes` clause is in force.
    pub frame: Option<FrameCheck>,
    /// Whether it writes through a `volatile` or atomic lvalue.
    pub volatile: bool,
}

/// Every byte written, by callees too, is in each of `frames` or in an object made since it opened.
#[derive(Clone, Debug, Serialize)]
pub struct FrameCheck {
    pub site: SiteId,
    pub frames: Vec<FrameId>,
    /// Those of `frames` that list `volatile`, and so allow a callee's volatile writes.
    pub allowing_volatile: Vec<FrameId>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Op {
    Assign(RegId, Expr),
    /// A declaration with no initialiser: the register is not set, and holds any value of its type.
    /// Registers other than parameters also start like this.
    Unset(RegId),
    /// Gives the register any value of its type that the environment chooses.
    Choose(RegId),
    /// An obligation: the condition holds here.
    Check(SiteId, Expr),
    /// Runs on which the condition is false are not considered.
    Assume(Expr),
    Store(Access, Expr),
    /// A read of a `volatile` or atomic scalar.
    VolatileLoad(RegId, Access),
    /// Copies bytes, and whether they are initialised, as `memmove` does.
    Copy {
        to: Expr,
        from: Expr,
        size: Expr,
    },
    /// Sets each byte of the span to `byte`, which is in `0..=255`.
    Fill {
        span: Span,
        byte: Expr,
    },
    /// Makes a new, uninitialised object of `size` bytes for the local. Every use comes after one.
    Begin {
        local: LocalId,
        size: Expr,
    },
    /// Ends the local's object, if it has one. Returning ends them all.
    End(LocalId),
    /// Makes an uninitialised heap block. It does not fail: `malloc`'s model chooses that.
    Allocate {
        result: RegId,
        size: Expr,
    },
    /// Ends a heap block; does nothing to null.
    Free(Expr),
    Call(Box<Call>),
    Snapshot(SnapshotId),
    /// Evaluates a `writes` clause.
    OpenFrame(FrameId, Vec<Span>),
    /// Code that is not modelled. It leaves unknown values in `results` and, if it
    /// `clobbers_memory`, in all that a function with no body could write given `pointers`.
    /// `site` is `None` only in a library model, for a value that the model does not compute.
    Unsupported {
        site: Option<SiteId>,
        results: Vec<RegId>,
        pointers: Vec<Expr>,
        clobbers_memory: bool,
    },
}

/// A struct argument is a pointer to a copy that the caller makes. A struct result is stored
/// through a further pointer, which follows the declared parameters.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub callee: Callee,
    /// Converted to the parameters' types; variadic ones follow, promoted.
    pub arguments: Vec<Argument>,
    pub result: Option<RegId>,
    /// The callee's precondition. A library model can stand under another check, as `free` does.
    pub site: SiteId,
    /// Where the call may come back to its caller, and the caller has no `decrease`.
    pub termination: Option<SiteId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Argument {
    pub value: Expr,
    pub ty: TypeId,
}

#[derive(Clone, Debug, Serialize)]
pub enum Callee {
    Direct(FunctionId),
    /// `candidates` are the functions whose address is taken and whose signature fits the call.
    Indirect {
        pointer: Expr,
        candidates: Vec<FunctionId>,
    },
}

impl Callee {
    /// The functions of the program that it may be.
    pub fn functions(&self) -> &[FunctionId] {
        match self {
            Callee::Direct(callee) => std::slice::from_ref(callee),
            Callee::Indirect { candidates, .. } => candidates,
        }
    }
}

/// A loop of the graph, written with a keyword or made of `goto`. An iteration ends on coming back
/// to `head`.
#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    pub head: BlockId,
    /// Its blocks and inner loops, `head` first and each before its other successors.
    pub order: Vec<Node>,
    /// The registers that it assigns, inner loops included, whose values at `head` can be read.
    pub carried: Vec<RegId>,
    /// The keyword or label.
    #[serde(skip)]
    pub loc: Loc,
    /// `None` where it has a variant, or no exit at all.
    pub termination: Option<SiteId>,
    pub clauses: LoopClauses,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct LoopClauses {
    /// They hold at each arrival at the head.
    pub keeps: Vec<Claim>,
    pub variant: Option<Variant>,
    /// They hold at the end of each iteration.
    pub relations: Vec<Claim>,
    /// Taken at each arrival at the head, after the clauses are checked: `prev` in `relations`.
    pub previous: Option<SnapshotId>,
    /// The block that starts an iteration once the condition has passed; the head of a `do` loop.
    pub body: Option<BlockId>,
}

/// A `decrease` clause, with each component shifted so that its lower bound is 0.
#[derive(Clone, Debug, Serialize)]
pub struct Variant {
    pub site: SiteId,
    pub components: Vec<Expr>,
}
