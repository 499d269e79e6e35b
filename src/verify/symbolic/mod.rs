//! Runs a function on symbols, and gathers what must be proved about it.
//!
//! Paths that meet are joined. A loop is either cut at its head, with a place left for invariants,
//! or unrolled. A call either uses its callee's summary or goes into its body.

mod apply;
mod calls;
mod clauses;
mod contents;
mod cut;
mod definitions;
mod environment;
mod eval;
mod floats;
mod log;
mod needs;
mod nodes;
mod objects;
mod queries;
mod read;
mod separation;
mod shared;
mod start;
mod state;
mod step;
mod strings;
mod tables;
mod targets;
mod unroll;
mod validity;
mod value;
mod variables;
mod views;
mod vouch;
mod walks;
mod zone;

pub use cut::{CutLoop, Variable};
pub use floats::{ALL_FLOATS, float_of};
pub use log::{Definedness, Event, Memory};
pub use needs::{OVER_BUDGET, UNKNOWN_POINTER};
pub use objects::{FIRST_FUNCTION, HARDWARE, Kind, Meaning, Named, Object, Part, Reach, Run};
pub use read::Probe;
pub use shared::Sighting;
pub use state::State;
pub use value::{Pointer, Scalar, Shape, Value};
pub use vouch::{Leftover, Vouching};
pub use zone::Zone;

use super::Context;
use crate::ir::RegId;
use crate::ir::{BlockId, BoundId, FrameId, Function, FunctionId, Program, SiteId, SiteRef, SnapshotId};
use crate::logic::{Path, Prover, Term};
use crate::source::Loc;
use crate::witness::Point;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How loops and calls are taken.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    /// Unrolls every loop and call this far, instead of cutting and summarising them.
    pub depth: Option<u32>,
    /// Unrolls the loops whose number of iterations is a small constant.
    pub unroll_constant_loops: bool,
    /// Calls to go into, and through how many levels.
    pub inlined: BTreeSet<SiteId>,
    pub inline_all: bool,
    /// Static functions that are always gone into, and whose stores are on trial there.
    pub entered: BTreeSet<FunctionId>,
    pub inline_depth: usize,
    /// Sites that fail whenever they are reached, after which nothing would be left to analyse.
    pub unassumed: BTreeSet<SiteId>,
    /// Gathers the goals of this callee, and no others.
    pub target: Option<FunctionId>,

    /// The run is given up after this many of the prover's steps.
    pub steps: u64,
}

/// One formula to prove. A site holds if all of its goals do.
#[derive(Clone, Debug)]
pub struct Goal {
    pub site: SiteRef,
    pub path: Path,
    pub formula: Term,
    /// For a call, the operation or clause behind it.
    pub origin: Option<SiteRef>,
    pub note: Option<&'static str>,
}

/// Who answers for the checks of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Itself,
    Call(SiteRef),
    Nobody,
}

/// One activation of a function, or one reading of a contract.
struct Activation {
    function: FunctionId,
    owner: Owner,
    snapshots: FxHashMap<SnapshotId, State>,
    bound: FxHashMap<BoundId, Value>,
    result: Option<Value>,
    frames: FxHashMap<FrameId, Frame>,
    arrivals: FxHashMap<BlockId, Vec<State>>,
    returns: Vec<State>,
}

/// A `writes` clause, evaluated.
#[derive(Clone)]
struct Frame {
    spans: Vec<(Pointer, Term)>,
    /// Objects from this number on are newer than the frame.
    first_new: i128,
    allows_volatile: bool,
}

/// A value that the environment chose, or that memory gives if no interrupt comes.
#[derive(Clone, Copy)]
pub struct Choice {
    pub point: Point,
    pub path: Path,
    pub value: Term,
    pub undisturbed: Option<Term>,
}

/// A call that may come back to the function.
#[derive(Clone)]
pub struct RecursiveCall {
    pub site: SiteId,
    pub callee: FunctionId,
    pub path: Path,
    pub arguments: Vec<Value>,
}

/// What a run has gathered. An attempt that is taken back cuts each list to its old length.
#[derive(Default)]
pub struct Trace {
    pub goals: Vec<Goal>,
    pub loops: Vec<CutLoop>,
    /// The conditions tested and checked, as hints for invariants.
    pub conditions: Vec<Term>,
    /// Places that hold code, each with the choice that leads to it.
    pub branches: Vec<Path>,
    /// The same in the user's functions that are gone into.
    pub callee_branches: Vec<Path>,
    pub choices: Vec<Choice>,
    /// Where unrolling stopped short, and the termination site that this leaves open.
    pub cutoffs: Vec<Path>,
    /// States at the heads of unrolled loops, each of which would make a cycle by repeating another.
    pub repetitions: Vec<Goal>,
    pub recursive_calls: Vec<RecursiveCall>,
    pub reliances: Vec<validity::Reliance>,
    /// The reads and stores that bear on the limits on trial.
    pub sightings: Vec<Sighting>,
}

/// Why something is known.
#[derive(Clone, Copy, Debug)]
pub enum Remark {
    Guard,
    Checked,
    Assumed,
    Returned(FunctionId),
    /// Written on the loop that has this head.
    Invariant(Path),
}

pub struct Executor<'a> {
    /// Where facts and values come from, if a line is being explained.
    pub remarks: FxHashMap<Path, (Loc, Remark)>,
    pub assignments: Vec<(Term, RegId, Loc)>,
    pub program: &'a Program,
    pub context: &'a Context<'a>,
    pub function: FunctionId,
    pub mode: Mode,
    pub prover: Prover,
    pub objects: objects::Objects,
    pub log: log::Log,
    pub trace: Trace,
    pub assumptions: BTreeSet<String>,
    /// The state on entry, after the written precondition; the inferred one attaches to its path.
    pub entry: State,
    /// The state on return, if there is one.
    pub exit: Option<State>,
    /// The conjuncts of the written precondition.
    pub declared: Vec<Term>,

    /// What annotations say, and callees with findings. Unlike code, they can speak of arrays' bounds.
    pub claims: Vec<Term>,
    /// Each written `pre` and `assume` of the function, with where it was last taken to hold.
    pub supposed: std::collections::BTreeMap<SiteId, (Path, Term)>,
    /// The inferred clauses, once they are settled.
    pub precondition: Vec<Term>,
    /// The functions that each of the function's own calls can reach.
    pub called: std::collections::BTreeMap<SiteId, Vec<FunctionId>>,
    /// The ages of the unknowns that each of them brought in.
    pub call_ages: Vec<(SiteId, std::ops::Range<u32>)>,
    /// The recursive calls that end only under the inferred precondition.
    pub rests_on_precondition: BTreeSet<SiteId>,
    /// The negations of formulas that read best as the conclusion of an implication.
    pub conclusions: Vec<Term>,
    /// Whether the run was given up, so that its goals are not all there are.
    pub abandoned: bool,
    /// See [`super::summary::Summary::may_stop`].
    pub may_stop: bool,
    /// Pairs of a callee's needs that callers must keep apart, each with the object that its area starts from.
    pub passed_on: Vec<[(super::summary::Need, Option<Term>); 2]>,
    queries: Vec<queries::Query>,
    /// By their formulas, the goals that come from inferred preconditions.
    inherited: FxHashMap<Term, needs::Inherited>,
    /// Whether an inferred precondition is being read.
    requiring: bool,
    /// Whether it calls through a pointer that may lead to a function that it does not know.
    pub calls_from_outside: bool,
    pub statements: u64,
    /// How many checks have failed outright, so that the run went on without them.
    failed_checks: u32,
    stack: Vec<Activation>,
    definitions: definitions::Definitions,
    /// The variables of the quantifiers being evaluated.
    pub binders: Vec<Term>,
    /// Whether a summary's outcome is being read, which asks nothing of callers.
    describing: bool,
    point: Point,
    /// Whether the present statement or effect writes through a volatile lvalue.
    writing_volatile: bool,
    /// The site that the present statement's writes answer to, and the frames that they must lie in.
    frame_check: Option<(SiteId, Vec<Frame>)>,
}

impl<'a> Executor<'a> {
    fn activation(&mut self) -> &mut Activation {
        let top = self.stack.len() - 1;
        &mut self.stack[top]
    }

    fn current(&self) -> &'a Function {
        self.program.function(self.stack[self.stack.len() - 1].function)
    }

    fn open(&mut self, function: FunctionId, owner: Owner, entry: &State) {
        self.stack.push(Activation {
            function,
            owner,
            snapshots: FxHashMap::from_iter([(SnapshotId::ENTRY, entry.clone())]),
            bound: FxHashMap::default(),
            result: None,
            frames: FxHashMap::default(),
            arrivals: FxHashMap::default(),
            returns: Vec::new(),
        });
    }

    /// Does `work` in a new activation of `function`, whose state on entry is `entry`.
    fn within<T>(&mut self, function: FunctionId, owner: Owner, entry: &State, work: impl FnOnce(&mut Self) -> T) -> T {
        self.open(function, owner, entry);
        let result = work(self);
        self.stack.pop();
        result
    }
}

impl Trace {
    fn lengths(&self) -> [usize; 11] {
        [
            self.goals.len(),
            self.loops.len(),
            self.conditions.len(),
            self.branches.len(),
            self.choices.len(),
            self.cutoffs.len(),
            self.repetitions.len(),
            self.recursive_calls.len(),
            self.sightings.len(),
            self.reliances.len(),
            self.callee_branches.len(),
        ]
    }

    fn truncate(&mut self, lengths: [usize; 11]) {
        self.goals.truncate(lengths[0]);
        self.loops.truncate(lengths[1]);
        self.conditions.truncate(lengths[2]);
        self.branches.truncate(lengths[3]);
        self.choices.truncate(lengths[4]);
        self.cutoffs.truncate(lengths[5]);
        self.repetitions.truncate(lengths[6]);
        self.recursive_calls.truncate(lengths[7]);
        self.sightings.truncate(lengths[8]);
        self.reliances.truncate(lengths[9]);
        self.callee_branches.truncate(lengths[10]);
    }
}
