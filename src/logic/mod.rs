//! Terms over the integers, and the means to decide them. Nothing here knows about C.

mod arithmetic;
mod bitwise;
mod boolean;
mod bounds;
mod facts;
mod folds;
mod interval;
mod lemmas;
mod linear;
mod model;
mod prover;
mod quantifiers;
mod query;
mod relevance;
mod rewrite;
pub mod self_check;
mod solver;
mod table;
mod term;
#[cfg(test)]
mod tests;
mod unfolding;
mod z3_query;

pub use facts::{Bound, Facts, Path, Switch};
pub use folds::Recursion;
pub use interval::Interval;
pub use linear::Linear;
pub use model::Model;
pub use prover::Prover;
pub use query::{Answer, Effort};
pub use rewrite::Memo;
pub use term::{Node, Operator, Symbol, Term, Terms};
