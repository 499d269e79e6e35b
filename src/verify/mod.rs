//! From a program to its verdicts: each function is run on symbols, its annotations are guessed
//! and proved, and what stays open is searched for a failing input.

mod attempt;
mod audit;
mod blind;
mod call_graph;
mod callbacks;
mod context;
mod exhaust;
mod explain;
mod express;
mod function;
mod infer;
mod inputs;
mod kept;
mod print;
mod recursion;
mod reuse;
mod schedule;
mod scope;
mod search;
mod summary;
mod suspect;
mod symbolic;
mod trace;
mod unreached;
mod vacuity;

pub use call_graph::CallGraph;
use context::Context;
pub use explain::{Explanation, Step};
pub use schedule::{Finished, Job, verify};
pub use scope::{Scope, Shard, is_listed};
