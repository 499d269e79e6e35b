//! Judges one program for each seed, and prints what `tests/soak.py` adds up.

use crate::random::seeds;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::panic::{RefUnwindSafe, catch_unwind};

/// The product's own, so that the campaign spends its time as users do.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const STACK_BYTES: usize = 256 << 20;

pub const WRONG_PROVED: &str = "wrong proved";
pub const WRONG_VIOLATED: &str = "wrong violated";
pub const CRASH: &str = "crashes";
pub const UNLIKE_GCC: &str = "runs unlike gcc's";

/// Counts by name.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    pub fn of(name: &'static str) -> Tally {
        Tally([(name, 1)].into())
    }

    pub fn add(&mut self, name: &'static str, count: usize) {
        *self.0.entry(name).or_default() += count;
    }

    pub fn count(&self, name: &str) -> usize {
        self.0.get(name).copied().unwrap_or(0)
    }

    fn plus(mut self, other: Tally) -> Tally {
        other.0.into_iter().for_each(|(name, count)| self.add(name, count));
        self
    }
}

/// Judges every seed, and only then fails if any showed a fault. `SUREC_PROGRAMS` replaces their number.
pub fn judge_all(count: u64, judge: impl Fn(u64) -> Tally + Sync + RefUnwindSafe) -> Tally {
    let mut seeds = seeds(count);
    if let Ok(wanted) = std::env::var("SUREC_PROGRAMS") {
        seeds.end = seeds.start + wanted.parse::<u64>().expect("SUREC_PROGRAMS");
    }
    let judge_one = |seed| {
        let mut tally = catch_unwind(|| judge(seed)).unwrap_or_else(|_| Tally::of(CRASH));
        tally.add("programs", 1);
        println!("\ntally {seed} {}", serde_json::json!(tally.0));
        tally
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().unwrap();
    let tally = pool.install(|| seeds.into_par_iter().map(judge_one).reduce(Tally::default, Tally::plus));
    for fault in [WRONG_PROVED, WRONG_VIOLATED, CRASH, UNLIKE_GCC] {
        assert_eq!(tally.count(fault), 0, "{fault}: each is described above");
    }
    tally
}
