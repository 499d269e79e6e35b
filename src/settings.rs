//! The options that change verdicts.

use crate::checks::CheckSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    pub checks: CheckSet,
    /// How deep loops and recursion are unrolled.
    pub unroll: u32,
    /// Bounds the sizes of input arrays in a search for counterexamples.
    pub max_size: Option<u64>,
    pub require_contracts: bool,
    pub malloc_never_fails: bool,
    /// Whether loops' invariants and variants are put into words.
    pub describe_loops: bool,
    /// Whether clauses are only being tried, so that one that fails needs no counterexample.
    pub drafting: bool,
    /// Typedef names whose subtraction wraps on purpose.
    pub wrapping_types: Vec<String>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            checks: CheckSet::default(),
            unroll: 100,
            max_size: None,
            require_contracts: false,
            malloc_never_fails: false,
            describe_loops: false,
            drafting: false,
            wrapping_types: Vec::new(),
        }
    }
}
