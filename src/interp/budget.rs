//! Counts the work of a run.

use super::{Flow, Outcome};
use std::cell::Cell;

pub struct Budget {
    used: Cell<u64>,
    limit: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Budget {
        Budget { used: Cell::new(0), limit }
    }

    pub fn used(&self) -> u64 {
        self.used.get().min(self.limit)
    }

    /// Counts work that is already done; the next [`Budget::spend`] notices any excess.
    #[inline]
    pub fn charge(&self, steps: u64) {
        self.used.set(self.used.get().saturating_add(steps));
    }

    #[inline]
    pub fn spend(&self, steps: u64) -> Flow {
        self.charge(steps);
        if self.used.get() > self.limit { Err(Box::new(Outcome::OutOfSteps)) } else { Ok(()) }
    }
}
