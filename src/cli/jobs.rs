//! How many threads work, within what make allows.

use jobserver::{Acquired, Client, FromEnvErrorKind};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::num::NonZeroUsize;

/// Deep expressions are walked by recursion. Only the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

pub enum Jobserver {
    Absent,
    /// make runs jobs in parallel but keeps its slots from us, as it does for a recipe with no `+`.
    Withheld,
    Shared(Client),
}

pub struct Workers {
    pub pool: ThreadPool,
    /// Each goes back to make when it is dropped.
    _slots: Vec<Acquired>,
}

impl Jobserver {
    pub(super) fn inherit() -> Jobserver {
        // SAFETY: no file has been opened yet, so the descriptors that MAKEFLAGS names are make's or closed.
        match unsafe { Client::from_env_ext(true) }.client.map_err(|error| error.kind()) {
            Ok(client) => Jobserver::Shared(client),
            Err(FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => Jobserver::Absent,
            Err(_) => Jobserver::Withheld,
        }
    }

    pub fn workers(&self, requested: Option<NonZeroUsize>) -> Result<Workers, String> {
        let wanted = requested.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let mut slots = Vec::new();
        let threads = match self {
            _ if requested.is_some() => wanted,
            Jobserver::Absent => wanted,
            Jobserver::Withheld => 1,
            Jobserver::Shared(client) => {
                slots.extend((1..wanted).map_while(|_| client.try_acquire().ok().flatten()));
                1 + slots.len()
            }
        };
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        Ok(Workers { pool: pool.map_err(|error| format!("cannot start {threads} threads: {error}"))?, _slots: slots })
    }
}
