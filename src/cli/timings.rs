//! Where a run's time went, for `--timings`.

use crate::ir::Program;
use crate::text::printable;
use crate::verify::Finished;
use indexmap::IndexMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const DEAREST_FUNCTIONS: usize = 15;

pub struct Timings {
    started: Instant,
    spent: Mutex<Spent>,
}

/// What is done twice, as `infer --write` does, adds up.
#[derive(Default)]
struct Spent {
    stages: IndexMap<&'static str, Duration>,
    functions: IndexMap<String, Duration>,
    from_cache: usize,
}

impl Timings {
    pub fn start() -> Timings {
        Timings { started: Instant::now(), spent: Mutex::default() }
    }

    fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stage<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        *self.spent().stages.entry(name).or_default() += started.elapsed();
        result
    }

    pub fn function(&self, program: &Program, finished: &Finished) {
        if finished.from_cache {
            return self.spent().from_cache += 1;
        }
        let function = program.function(finished.function);
        let name = format!("{} ({})", function.name, program.files.path(function.loc.file).display());
        *self.spent().functions.entry(name).or_default() += finished.took;
    }

    pub fn table(&self) -> String {
        let spent = self.spent();
        let row = |name: &str, took: Duration| format!("\n{:10.1} ms  {}", took.as_secs_f64() * 1e3, printable(name));
        let mut text = "Stages, in wall time:".to_owned();
        text.extend(spent.stages.iter().map(|(name, &took)| row(name, took)));
        text += &row("in all", self.started.elapsed());
        let mut functions = Vec::from_iter(&spent.functions);
        functions.sort_by_key(|&(_, took)| std::cmp::Reverse(took));
        text += &format!("\nFunctions: {} verified, {} from the cache", functions.len(), spent.from_cache);
        text.extend(functions.into_iter().take(DEAREST_FUNCTIONS).map(|(name, &took)| row(name, took)));
        text
    }
}
