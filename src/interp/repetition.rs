//! Sees that a run never ends, because a state comes again.
//!
//! By Brent's method, a state is saved whenever a count reaches a power of two, and compared with
//! each later one. Unknown values count as equal: none has decided a branch, or the run would be over.

use super::environment::Activity;
use super::machine::{Arguments, Machine, Register};
use super::memory::State;
use super::value::{Pointer, Value};
use super::{Flow, Outcome};
use crate::ir::{Call, FunctionId, Loop, LoopId, SiteId};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// Shorter loops and recursions save nothing.
const FIRST_SAVE: u64 = 8;

fn is_time_to_save(count: u64) -> bool {
    count >= FIRST_SAVE && count.is_power_of_two()
}

struct Moment {
    memory: State,
    activity: Activity,
}

#[derive(Default)]
pub struct LoopWatch {
    iterations: u64,
    saved: Option<Box<SavedIteration>>,
}

struct SavedIteration {
    carried: Vec<Register>,
    /// Of the locals that are live.
    locals: Vec<Pointer>,
    moment: Moment,
}

/// Follows the chain of recursive calls that leads to an activation.
#[derive(Clone, Default)]
pub struct CallWatch {
    depth: u64,
    saved: Option<Rc<SavedCall>>,
}

struct SavedCall {
    /// Of the activation that made it.
    callers: usize,
    callee: FunctionId,
    arguments: Arguments,
    moment: Moment,
}

impl Machine<'_> {
    fn moment(&self) -> Moment {
        Moment { memory: self.memory.state.clone(), activity: self.choices.activity }
    }

    fn live_locals(&self) -> impl Iterator<Item = Pointer> {
        self.frame.locals.iter().flatten().copied().filter(|&local| self.memory.object(local).is_some())
    }

    /// To be called at the end of each iteration.
    #[inline]
    pub fn watch_loop(&mut self, id: LoopId, found: &Loop) -> Flow {
        if let Some(saved) = &self.frame.loops[id.index()].watch.saved
            && found.carried.iter().map(|&register| self.register(register)).eq(&saved.carried)
            && self.memory.is_unchanged_from(&saved.moment.memory)
            && self.live_locals().eq(saved.locals.iter().copied())
        {
            let site = found.termination.map(|site| (self.callers.len(), site));
            self.repeats(saved.moment.activity, site, "the loop comes back to the same state")?;
        }
        self.frame.loops[id.index()].watch.iterations += 1;
        if is_time_to_save(self.frame.loops[id.index()].watch.iterations) {
            let carried = found.carried.iter().map(|&register| *self.register(register)).collect();
            let saved = SavedIteration { carried, locals: self.live_locals().collect(), moment: self.moment() };
            self.frame.loops[id.index()].watch.saved = Some(Box::new(saved));
        }
        Ok(())
    }

    /// Gives the watch for the callee.
    pub fn watch_call(&mut self, call: &Call, callee: FunctionId, arguments: &[Value]) -> Flow<CallWatch> {
        if call.termination.is_none() {
            return Ok(CallWatch::default());
        }
        let CallWatch { depth, mut saved } = self.frame.watch.clone();
        if let Some(saved) = &saved
            && (saved.callee, &saved.arguments[..]) == (callee, arguments)
            && self.memory.is_unchanged_from(&saved.moment.memory)
        {
            let site = self.outermost_of_cycle(saved.callers);
            self.repeats(saved.moment.activity, site, "the call comes again with the same state")?;
        }
        if is_time_to_save(depth + 1) {
            let callers = self.callers.len();
            saved = Some(Rc::new(SavedCall { callers, callee, arguments: arguments.into(), moment: self.moment() }));
        }
        Ok(CallWatch { depth: depth + 1, saved })
    }

    /// The first use of any call that is made again below the activation at `depth`.
    fn outermost_of_cycle(&self, depth: usize) -> Option<(usize, SiteId)> {
        let site = |depth| {
            let activation = self.activation(depth);
            Some((activation.id, activation.call?.termination?))
        };
        let cycle: FxHashSet<_> = (depth + 1..=self.callers.len()).filter_map(site).collect();
        (0..=self.callers.len()).find_map(|depth| Some((depth, site(depth).filter(|site| cycle.contains(site))?.1)))
    }

    /// The state is the one saved when the environment had done `then`. `site` has its activation's depth.
    fn repeats(&mut self, then: Activity, site: Option<(usize, SiteId)>, detail: &str) -> Flow {
        let now = self.choices.activity;
        let is_settled = now.advances == then.advances;
        match site {
            // The environment is free to make the same choices for ever.
            Some((depth, site)) if now.volatile_reads == then.volatile_reads => {
                self.fail(depth, site, Some(detail.to_owned()))?;
            }
            // Waiting on a volatile is no fault, so the cycle must come again without its values.
            Some(_) => {
                self.choices.blind |= is_settled;
                return Ok(());
            }
            None => {}
        }
        if is_settled { Err(Box::new(Outcome::OutOfSteps)) } else { Ok(()) }
    }
}
