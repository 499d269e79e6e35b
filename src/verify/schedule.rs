//! Verifies each function as soon as all that it calls is done.

use super::context::{Context, Shared};
use super::function::{self, Verified};
use super::recursion;
use super::reuse::Reuse;
use crate::cache::Store;
use crate::ir::{FunctionId, Program, Provenance};
use crate::settings::Settings;
use crate::verdict::FunctionResult;
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

struct Schedule<'a> {
    shared: &'a Shared<'a>,
    reuse: &'a Reuse<'a>,
    /// For each group, how many others it still waits for, and those that wait for it.
    waiting: Vec<AtomicUsize>,
    dependents: Vec<Vec<usize>>,
    done: Mutex<Vec<Verified>>,
    progress: &'a (dyn Fn(FunctionId) + Sync),
}

/// Gives a result for each of the user's functions that has a body. It runs on the current rayon pool.
pub fn verify(
    program: &Program,
    settings: &Settings,
    store: Option<&Store>,
    progress: &(dyn Fn(FunctionId) + Sync),
) -> Vec<FunctionResult> {
    verify_all(&Shared::new(program, settings), store, progress)
}

/// The results of [`verify`], and how each obligation on one line holds or fails.
pub fn explain(
    program: &Program,
    settings: &Settings,
    store: Option<&Store>,
    line: crate::source::Loc,
) -> (Vec<FunctionResult>, Vec<super::Explanation>) {
    let shared = Shared::new(program, settings);
    (verify_all(&shared, store, &|_| {}), super::explain::explain(&shared, line))
}

fn verify_all(shared: &Shared, store: Option<&Store>, progress: &(dyn Fn(FunctionId) + Sync)) -> Vec<FunctionResult> {
    let (program, reuse) = (shared.program, Reuse::new(shared, store));
    let groups = &shared.graph.groups;
    let mut group_of = vec![0; program.functions.len()];
    groups.iter().enumerate().for_each(|(index, group)| group.iter().for_each(|id| group_of[id.index()] = index));
    let (mut waiting, mut dependents) = (Vec::new(), vec![Vec::new(); groups.len()]);
    for (index, group) in groups.iter().enumerate() {
        let callees = group.iter().flat_map(|id| &shared.graph.callees[id.index()]);
        let needed: std::collections::BTreeSet<usize> =
            callees.map(|id| group_of[id.index()]).filter(|&other| other != index).collect();
        needed.iter().for_each(|&other| dependents[other].push(index));
        waiting.push(needed.len());
    }
    let ready: Vec<usize> = (0..groups.len()).filter(|&index| waiting[index] == 0).collect();
    let waiting = waiting.into_iter().map(AtomicUsize::new).collect();
    let schedule = Schedule { shared, reuse: &reuse, waiting, dependents, done: Mutex::default(), progress };
    rayon::scope(|scope| ready.into_iter().for_each(|group| schedule.start(scope, group)));
    let mut done = schedule.done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_by_key(|verified| verified.result.function);
    done.par_iter_mut().filter(|verified| !verified.suspects.is_empty()).for_each(|verified| {
        // A breakdown here only leaves unproved what already was.
        _ = catch_unwind(AssertUnwindSafe(|| reuse.search_from_callers(verified)));
    });
    done.into_iter().map(|verified| verified.result).collect()
}

impl<'a> Schedule<'a> {
    fn start<'s>(&'s self, scope: &rayon::Scope<'s>, group: usize) {
        scope.spawn(move |scope| {
            self.verify_group(&self.shared.graph.groups[group]);
            for &dependent in &self.dependents[group] {
                if self.waiting[dependent].fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.start(scope, dependent);
                }
            }
        });
    }

    fn verify_group(&self, group: &[FunctionId]) {
        let shared = self.shared;
        let listed = |id: &FunctionId| {
            let function = shared.program.function(*id);
            function.provenance == Provenance::User && function.body.is_some()
        };
        let functions: Vec<FunctionId> = group.iter().copied().filter(listed).collect();
        if functions.is_empty() {
            return;
        }
        let work = || match functions[..] {
            [only] if !shared.graph.is_cycle(group) => vec![function::verify(&Context::new(shared), only)],
            _ => recursion::verify(shared, &functions),
        };
        let verified = catch_unwind(AssertUnwindSafe(|| self.reuse.group(group, work))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            functions
                .iter()
                .map(|&id| function::broken_down(shared.program, id, message.unwrap_or("unknown cause")))
                .collect()
        });
        for each in verified {
            shared.summaries[each.result.function.index()].get_or_init(|| Arc::clone(&each.summary));
            (self.progress)(each.result.function);
            self.done.lock().unwrap_or_else(PoisonError::into_inner).push(each);
        }
    }
}
