//! What the verifier's results depend on, as the cache needs to know it.
//!
//! The cache sees for itself which bodies, sites, summaries and limits an analysis reads, and follows what these mention:
//! contracts, globals with their initialisers, and types. Whatever else an analysis reads must be listed here.

use super::context::{Context, Shared};
use super::function::Verified;
use super::kept::Kept;
use super::search::{self, Fruitless};
use crate::cache::{FunctionCache, Key, Store};
use crate::checks::Check;
use crate::ir::FunctionId;
use crate::ir::watch::Read;
use crate::settings::Settings;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;

pub struct Reuse<'a> {
    shared: &'a Shared<'a>,
    cache: Option<FunctionCache<'a>>,
}

impl<'a> Reuse<'a> {
    pub fn new(shared: &'a Shared<'a>, store: Option<&'a Store>) -> Reuse<'a> {
        let circumstances = |id| {
            let names = |passed: &std::collections::BTreeSet<FunctionId>| {
                passed.iter().map(|&target| &shared.program.function(target).name).collect::<Vec<_>>()
            };
            let callbacks: Vec<_> = super::callbacks::function_parameters(shared.program, id)
                .map(|parameter| shared.passed_to(id, parameter).map(names))
                .collect();
            Key::of(&(shared.has_only_known_callers(id), shared.is_called(id), callbacks))
        };
        // MISRA's checks show in the IR or nowhere, so a report can use what `check` has verified.
        let matters =
            |check: &Check| shared.settings.checks.contains(*check) && !check.needs_no_prover() && !check.is_probe();
        let settings =
            Settings { checks: Check::ALL.iter().copied().filter(matters).collect(), ..shared.settings.clone() };
        let open =
            |store| FunctionCache::new(store, shared.program, &settings, &shared.stand_in_types(), circumstances);
        Reuse { shared, cache: store.map(open) }
    }

    /// The results for one group of the call graph.
    pub fn group(&self, group: &[FunctionId], work: impl FnOnce(&Context) -> Vec<Verified>) -> Vec<Verified> {
        let mut context = Context::new(self.shared);
        let Some(cache) = &self.cache else { return work(&context) };
        context.keeps_unrolling_apart = true;
        let comes_to_the_same = |Fruitless { unrolling, depths, .. }: &Fruitless| {
            cache.answer(&("unrolling", unrolling), || unrolling.repeat(&context)).as_ref() == Some(depths)
        };
        let holds = |all: &Vec<Verified>| all.iter().filter_map(|it| it.fruitless.as_deref()).all(comes_to_the_same);
        let mut all = cache.answer_that(&("group", group), holds, || work(&context));
        for fruitless in all.iter_mut().filter_map(|verified| verified.fruitless.take()) {
            if let Fruitless { unrolling, depths, reads: Some(reads) } = *fruitless {
                cache.answer(&("unrolling", &unrolling), || {
                    reads.into_iter().for_each(Read::note);
                    Some(depths)
                });
            }
        }
        all
    }

    /// `work` must stay on this thread, and depend only on `question`, the program and what is published.
    pub fn answer<T: Serialize + DeserializeOwned>(&self, question: &impl Serialize, work: impl FnOnce() -> T) -> T {
        match &self.cache {
            Some(cache) => cache.answer(question, work),
            None => work(),
        }
    }

    /// Makes the program's limits known to every function.
    pub fn publish_limits(&self, limits: Vec<Kept>) {
        let mut by_owner = FxHashMap::<Read, Vec<Kept>>::default();
        limits.into_iter().for_each(|kept| by_owner.entry(kept.subject.owner()).or_default().push(kept));
        for (owner, limits) in &by_owner {
            self.cache.iter().for_each(|cache| cache.publish(*owner, limits));
        }
        self.shared.kept.get_or_init(|| by_owner);
    }

    /// Makes the function's summary known to its callers.
    pub fn publish(&self, verified: &Verified) {
        let function = verified.result.function;
        self.cache.iter().for_each(|cache| cache.publish(Read::Summary(function), &verified.summary));
        self.shared.publish(function, Arc::clone(&verified.summary));
    }

    pub fn search_from_callers(&self, verified: &mut Verified) {
        let context = Context::new(self.shared);
        let Some(cache) = &self.cache else { return search::from_callers(&context, verified) };
        let subject = verified.result.function;
        let question =
            ("from callers", verified.result.clone(), verified.suspects.clone(), search::entries(&context, subject));
        verified.result = cache.answer(&question, || {
            search::from_callers(&context, verified);
            verified.result.clone()
        });
    }
}
