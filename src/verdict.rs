//! What verification concludes, before it is put into any format.

use crate::ir::{FunctionId, LoopId, SiteId, SiteRef};
use crate::witness::Inputs;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionResult {
    pub function: FunctionId,
    /// Written clauses and inferred ones, without the ambient conditions.
    pub pre: Vec<Clause>,
    pub post: Vec<Clause>,
    /// The inferred frame, as the items of a `writes` clause, where it can be put so.
    pub writes: Option<Vec<String>>,
    /// The inferred measure of a recursive function.
    pub decrease: Vec<String>,
    pub loops: Vec<LoopResult>,
    /// In the order of their sites. Sites whose check is off have none.
    pub obligations: Vec<Obligation>,
    pub assumptions: Vec<String>,
    pub suspicions: Vec<Suspicion>,
    /// Whether some call is not shown to meet the precondition, so that nobody has vouched for it.
    pub has_unproved_calls: bool,
    /// Why the analysis of this function broke down, if it did.
    pub internal_error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clause {
    /// In the annotation language, with short keywords.
    pub text: String,
    pub inferred: bool,
}

/// The annotations inferred for a loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoopResult {
    pub id: LoopId,
    pub keep: Vec<String>,
    pub decrease: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obligation {
    pub site: SiteId,
    pub verdict: Verdict,
    /// For a call, the operation or clause behind the precondition.
    pub origin: Option<SiteRef>,
    /// The condition at stake, in the user's names.
    pub condition: Option<String>,
    /// More on how it fails, or why it stays open: "on entry to the loop".
    pub reason: Option<String>,
    /// An annotation that would help: `pre(n <= a.lim)`.
    pub suggestion: Option<String>,
    /// Whether the function's budget ran out before it was tried.
    pub over_budget: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Verdict {
    Proved,
    Required,
    Violated(Box<Counterexample>),
    /// No counterexample exists up to `depth`.
    Unproved {
        depth: Option<u32>,
    },
}

/// Inputs on which the interpreter saw an obligation fail.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    /// Where the run starts: the function itself, or an external caller of a static one.
    pub entry: FunctionId,
    pub inputs: Inputs,
    /// The calls under way, outermost first, and then the check that failed.
    pub path: Vec<SiteRef>,
}

/// A part of an inferred precondition that looks like a bug of the function's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspicion {
    /// The operation, which may lie in a static callee.
    pub site: SiteRef,
    pub clauses: String,
    pub reason: String,
    /// The function whose precondition it is.
    pub entry: FunctionId,
    /// It fails on inputs that look legal. One that lies too deep for the search is missing.
    pub run: Option<Counterexample>,
}

impl Obligation {
    /// One that no search was made for.
    pub fn unproved(site: SiteId, reason: &str) -> Obligation {
        Obligation {
            site,
            verdict: Verdict::Unproved { depth: None },
            origin: None,
            condition: None,
            reason: Some(reason.into()),
            suggestion: None,
            over_budget: false,
        }
    }
}
