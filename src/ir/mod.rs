//! The one form of a program that the prover and the interpreter both work from.
//!
//! The IR knows no C operators. Its arithmetic is that of the mathematical integers, wrap-around
//! is an explicit [`Expr::Wrap`], and everything that can go wrong is an explicit [`Op::Check`].

mod body;
mod expr;
mod liveness;
pub mod portable;
pub mod print;
mod program;
pub mod structure;
mod types;
mod visit;
pub mod watch;

pub use body::*;
pub use expr::*;
pub use program::*;
pub use types::*;

/// Wide enough for every C integer type, and for sums and products on the way to a wrap.
pub type Int = ethnum::I256;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $(via $mention:literal)?),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        $(#[serde(into = $mention, try_from = $mention)])?
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    FunctionId via "portable::Mention",
    GlobalId via "portable::Mention",
    TypeId via "portable::Mention",
    /// A scalar of one function whose address is never taken.
    RegId,
    /// An automatic object of one function that lives in memory.
    LocalId,
    BlockId,
    LoopId,
    /// An obligation of one function.
    SiteId,
    /// A saved state of one function, for `old` and `prev`.
    SnapshotId,
    /// A `writes` clause of one function or of one of its loops.
    FrameId,
    /// A variable that a specification binds, unique within its function.
    BoundId,
}

impl SnapshotId {
    /// Taken on entry, with no [`Op::Snapshot`].
    pub const ENTRY: SnapshotId = SnapshotId(0);
}
