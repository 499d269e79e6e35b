//! SplitMix64, so that a seed means the same program on every machine and with every release of a crate.

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

/// `count` seeds, or `SUREC_SOAK` times as many, from `SUREC_FIRST_SEED` on.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("SUREC_FIRST_SEED", 0);
    first..first + count * setting("SUREC_SOAK", 1)
}
