//! Verifies each function as soon as all that it calls is done.

use super::context::{Context, Shared};
use super::function::{self, Verified};
use super::reuse::Reuse;
use super::scope::{Groups, Scope, is_listed};
use super::{Explanation, recursion, search};
use crate::cache::Store;
use crate::ir::{FunctionId, Program};
use crate::settings::Settings;
use crate::source::Loc;
use crate::verdict::FunctionResult;
use rayon::prelude::*;
use std::collections::BinaryHeap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A function that is done, with its share of the time that its group took.
pub struct Finished {
    pub function: FunctionId,
    pub took: Duration,
    pub from_cache: bool,
}

/// How much of a program is verified, and where results come from and go.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub scope: Scope<'a>,
    pub store: Option<&'a Store>,
    pub progress: &'a (dyn Fn(Finished) + Sync),
}

/// Gives a result for each of the user's functions that has a body. It runs on the current rayon pool.
pub fn verify(
    program: &Program,
    settings: &Settings,
    store: Option<&Store>,
    progress: &(dyn Fn(Finished) + Sync),
) -> Vec<FunctionResult> {
    Job { scope: Scope::All, store, progress }.verify(program, settings)
}

impl Job<'_> {
    /// Gives a result for each function in the scope. It runs on the current rayon pool.
    pub fn verify(self, program: &Program, settings: &Settings) -> Vec<FunctionResult> {
        self.run(&Shared::new(program, settings))
    }

    /// Also gives how each obligation on the line holds or fails.
    pub fn explain(self, program: &Program, settings: &Settings, line: Loc) -> (Vec<FunctionResult>, Vec<Explanation>) {
        let shared = Shared::new(program, settings);
        let results = self.run(&shared);
        let explanations = super::explain::explain(&shared, &results, line);
        (results, explanations)
    }

    fn run(self, shared: &Shared) -> Vec<FunctionResult> {
        let (groups, reuse) = (Groups::new(shared), Reuse::new(shared, self.store));
        reuse.publish_limits(super::kept::find(shared, &reuse));
        let schedule = Schedule { shared, groups: &groups, reuse: &reuse, progress: self.progress };
        let wanted = groups.in_scope(self.scope);
        let mut chosen = groups.with_callees(&wanted);
        let mut done = schedule.run(&chosen);
        done.sort_by_key(|verified| verified.result.function);
        super::suspect::judge(shared, &reuse, &mut done);
        done.retain(|verified| wanted[groups.of(verified.result.function)]);

        // A static function's failure counts only on a run from an external function, which needs that one's summary.
        let entries = |verified: &Verified| search::entries(&Context::new(shared), verified.result.function);
        let mut suspects: Vec<_> = done.iter_mut().filter(|verified| !verified.suspects.is_empty()).collect();
        if let Scope::Shard(_) = self.scope {
            // The last run has every summary, and does the rest.
            suspects.retain(|verified| entries(verified).iter().all(|&entry| chosen[groups.of(entry)]));
        }
        let callers: Vec<FunctionId> = suspects.iter().flat_map(|verified| entries(verified)).collect();
        let needed = groups.with_callees(&groups.in_scope(Scope::Functions(&callers)));
        chosen.iter_mut().zip(needed).for_each(|(is_chosen, is_needed)| *is_chosen = is_needed && !*is_chosen);
        schedule.run(&chosen);
        suspects.into_par_iter().with_max_len(1).for_each(|verified| {
            // A breakdown here only leaves unproved what already was.
            _ = catch_unwind(AssertUnwindSafe(|| reuse.search_from_callers(verified)));
        });
        let mut results: Vec<_> = done.into_iter().map(|verified| verified.result).collect();
        super::unreached::withdraw_violations(shared, &mut results);
        results
    }
}

struct Schedule<'a> {
    shared: &'a Shared<'a>,
    groups: &'a Groups,
    reuse: &'a Reuse<'a>,
    progress: &'a (dyn Fn(Finished) + Sync),
}

struct Queue {
    /// For each group, how many others it still waits for, and those that wait for it.
    waiting: Vec<usize>,
    dependents: Vec<Vec<usize>>,
    /// The cost of each group and of the dearest chain of its callers. Starting on the highest keeps threads busy.
    urgency: Vec<u64>,
    ready: BinaryHeap<(u64, usize)>,
    done: Vec<Verified>,
}

impl Queue {
    fn new(groups: &Groups, chosen: &[bool]) -> Queue {
        let (mut waiting, mut dependents) = (vec![0; chosen.len()], vec![Vec::new(); chosen.len()]);
        let (mut urgency, mut ready) = (vec![0; chosen.len()], BinaryHeap::new());
        for group in (0..chosen.len()).rev().filter(|&group| chosen[group]) {
            urgency[group] += groups.costs[group];
            for &callee in groups.callees[group].iter().filter(|&&callee| chosen[callee]) {
                waiting[group] += 1;
                dependents[callee].push(group);
                urgency[callee] = urgency[callee].max(urgency[group]);
            }
            ready.extend((waiting[group] == 0).then_some((urgency[group], group)));
        }
        Queue { waiting, dependents, urgency, ready, done: Vec::new() }
    }

    /// Gives how many groups this makes ready.
    fn finish(&mut self, group: usize, results: Vec<Verified>) -> usize {
        self.done.extend(results);
        let before = self.ready.len();
        for &dependent in &self.dependents[group] {
            self.waiting[dependent] -= 1;
            self.ready.extend((self.waiting[dependent] == 0).then_some((self.urgency[dependent], dependent)));
        }
        self.ready.len() - before
    }
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Schedule<'_> {
    /// What the chosen groups call must be chosen too, or done.
    fn run(&self, chosen: &[bool]) -> Vec<Verified> {
        let queue = Mutex::new(Queue::new(self.groups, chosen));
        let ready = lock(&queue).ready.len();
        rayon::scope(|scope| self.start(scope, &queue, ready));
        std::mem::take(&mut lock(&queue).done)
    }

    /// Each task takes the group that is most urgent when it begins.
    fn start<'s>(&'s self, scope: &rayon::Scope<'s>, queue: &'s Mutex<Queue>, tasks: usize) {
        for _ in 0..tasks {
            scope.spawn(move |scope| {
                let (_, group) = lock(queue).ready.pop().expect("there is a task for each ready group");
                let results = self.verify_group(&self.shared.graph.groups[group]);
                let ready = lock(queue).finish(group, results);
                self.start(scope, queue, ready);
            });
        }
    }

    fn verify_group(&self, group: &[FunctionId]) -> Vec<Verified> {
        let (shared, started) = (self.shared, Instant::now());
        let functions: Vec<FunctionId> =
            group.iter().copied().filter(|&id| is_listed(shared.program.function(id))).collect();
        if functions.is_empty() {
            return Vec::new();
        }
        let mut from_cache = true;
        let work = |context: &Context| {
            from_cache = false;
            match functions[..] {
                [only] if !shared.graph.is_cycle(group) => vec![function::verify(context, only)],
                _ => recursion::verify(shared, &functions),
            }
        };
        let verified = catch_unwind(AssertUnwindSafe(|| self.reuse.group(group, work))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            functions
                .iter()
                .map(|&id| function::broken_down(shared.program, id, message.unwrap_or("unknown cause")))
                .collect()
        });
        let took = started.elapsed() / functions.len() as u32;
        for each in &verified {
            self.reuse.publish(each);
            (self.progress)(Finished { function: each.result.function, took, from_cache });
        }
        verified
    }
}
