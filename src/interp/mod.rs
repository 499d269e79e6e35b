//! Runs a function on concrete inputs. Only a failure seen here makes a verdict `violated`.
//!
//! What the inputs do not fix is [`Value::Unknown`], and a run that would have to decide on such a
//! value is inconclusive. So every failure that is reported happens whatever those values are.

mod arithmetic;
mod budget;
mod calls;
mod environment;
mod eval;
mod frames;
mod loops;
mod machine;
mod memory;
mod object;
mod padding;
mod repetition;
mod scalars;
mod sparse;
mod value;

pub use value::{Pointer, Value};

use crate::ir::{FunctionId, Int, Program, SiteRef};
use crate::witness::{Inputs, Point};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A statement is one step. Bulk work counts in proportion, so this bounds time and memory.
    pub steps: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub outcome: Outcome,
    pub steps: u64,
    /// Whether the environment had a part in the run, so that other runs on the same arguments may differ.
    pub depends_on_choices: bool,
    /// The choices between 0 and 1, as of whether an allocation fails, in order. They do not count above.
    pub flips: Vec<(Point, Int)>,
    /// How often each point was asked for a choice.
    pub choices_taken: BTreeMap<Point, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Returned(Option<Value>),
    /// The program ended, as by `exit`.
    Stopped,
    Failed {
        /// The calls under way, outermost first, and then the site that failed.
        path: Vec<SiteRef>,
        /// More on how it failed: "after an iteration, with x = 12".
        detail: Option<String>,
    },
    /// The inputs break the entry's precondition, an assumption or a promise of the environment.
    Rejected,
    Inconclusive(String),
    /// The run is longer than the limit, or never ends and owes no end.
    OutOfSteps,
}

pub struct Coverage {
    /// Each [`crate::ir::Op::Assume`] that the run came to.
    pub passed: BTreeSet<Point>,
    /// The points that were asked for a choice.
    pub choices: Vec<Point>,
    pub steps: u64,
}

/// Runs up to the first checked site that fails.
pub fn run(program: &Program, function: FunctionId, inputs: &Inputs, limits: Limits) -> Run {
    let budget = budget::Budget::new(limits.steps);
    let mut machine = machine::Machine::new(program, function, inputs, &budget);
    let outcome = match machine.start(inputs).and_then(|()| machine.execute()) {
        Ok(value) => Outcome::Returned(value),
        Err(outcome) => *outcome,
    };
    let choices = machine.choices;
    Run {
        outcome,
        steps: budget.used(),
        depends_on_choices: choices.used,
        flips: choices.flips,
        choices_taken: choices.taken,
    }
}

/// An error ends the run. It is boxed to keep the common result small.
type Flow<T = ()> = Result<T, Box<Outcome>>;

/// Runs to see where the run goes, however it ends.
pub fn cover(program: &Program, function: FunctionId, inputs: &Inputs, limits: Limits) -> Coverage {
    let budget = budget::Budget::new(limits.steps);
    let mut machine = machine::Machine::new(program, function, inputs, &budget);
    machine.passed = Some(BTreeSet::new());
    _ = machine.start(inputs).and_then(|()| machine.execute());
    let choices = machine.choices.taken.into_keys().collect();
    Coverage { passed: machine.passed.unwrap_or_default(), choices, steps: budget.used() }
}
