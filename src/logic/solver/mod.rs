//! A small solver for linear integer arithmetic with Boolean structure.
//!
//! Most queries have a few dozen atoms, and are answered before Z3 would have set itself up.
//! Whatever this gives up on goes to Z3.

mod agenda;
mod encode;
mod sat;
mod simplex;

pub use encode::Solver;

/// The step budget ran out, or a number got too large.
#[derive(Clone, Copy, Debug)]
pub struct GaveUp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Literal(u32);

impl Literal {
    const TRUE: Literal = Literal(0);

    #[inline]
    fn new(variable: usize, positive: bool) -> Literal {
        Literal(variable as u32 * 2 + u32::from(!positive))
    }

    #[inline]
    fn variable(self) -> usize {
        self.0 as usize / 2
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn is_positive(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

impl std::ops::Not for Literal {
    type Output = Literal;

    #[inline]
    fn not(self) -> Literal {
        Literal(self.0 ^ 1)
    }
}
