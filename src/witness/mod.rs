//! Concrete inputs of a function: what a search proposes and the interpreter runs.

mod describe;

pub use describe::describe;

use crate::ir::{Bits, BlockId, FunctionId, GlobalId, Int, TypeId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub arguments: Vec<Scalar>,
    /// The objects that the arguments and globals reach.
    pub objects: Vec<InputObject>,
    /// Stored over the static initialisers. An undefined global is otherwise zero.
    pub globals: BTreeMap<GlobalId, Vec<Cell>>,
    /// What the environment gives, in turn, at an `Unset`, a `Choose`, a read of hardware or a call
    /// of a contract with no body. The last value repeats, and a point with none gives 0.
    pub choices: BTreeMap<Point, Vec<Int>>,
}

/// A statement of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    pub function: FunctionId,
    pub block: BlockId,
    pub statement: u32,
}

/// Live, writable, and zero apart from `cells`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputObject {
    /// The type of its elements.
    pub element: TypeId,
    pub size: u64,
    /// Whether it came from `malloc`.
    pub heap: bool,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub offset: u64,
    pub ty: TypeId,
    pub bits: Option<Bits>,
    pub value: Scalar,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scalar {
    Int(Int),
    Float(f64),
    Null,
    /// Bounded by its whole object.
    Pointer {
        object: ObjectRef,
        offset: u64,
    },
    Function(FunctionId),
    /// A callback from outside: a function with no body.
    UnknownFunction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObjectRef {
    /// An index into [`Inputs::objects`].
    Input(usize),
    Global(GlobalId),
}
