//! Random terms over small ranges, against plain arithmetic at every point.

use super::{Answer, Effort, Interval, Model, Operator, Path, Prover, Term, Terms, z3_query};
use crate::ir::IntType;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> i128 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        i128::from((self.0 >> 33) % bound)
    }
}

const RANGES: [(i128, i128); 3] = [(-8, 7), (0, 15), (-2, 3)];

fn points() -> Vec<[i128; 3]> {
    let axis = |at: usize| RANGES[at].0..=RANGES[at].1;
    axis(0).flat_map(|x| axis(1).flat_map(move |y| axis(2).map(move |z| [x, y, z]))).collect()
}

/// A term, and its value at each point as plain arithmetic gives it.
type Sample = (Term, Vec<i128>);

struct Generator<'a> {
    terms: &'a mut Terms,
    variables: [Term; 3],
    random: Random,
}

fn zip(a: &Sample, b: &Sample, op: impl Fn(i128, i128) -> i128) -> Vec<i128> {
    a.1.iter().zip(&b.1).map(|(&a, &b)| op(a, b)).collect()
}

impl<'a> Generator<'a> {
    fn new(terms: &'a mut Terms, seed: u64) -> Self {
        let variables = RANGES.map(|(low, high)| terms.fresh(Interval::new(low, high)));
        Generator { terms, variables, random: Random(seed) }
    }

    fn integer(&mut self, depth: u32) -> Sample {
        if depth == 0 || self.random.below(6) == 0 {
            let (at, constant) = (self.random.below(5) as usize, self.random.below(25) - 8);
            let term = self.variables.get(at).copied().unwrap_or(self.terms.int(constant));
            return (term, points().iter().map(|point| point.get(at).copied().unwrap_or(constant)).collect());
        }
        let (a, b) = (self.integer(depth - 1), self.integer(depth - 1));
        let k = self.random.below(8) + 1;
        let choice = self.random.below(15);
        let terms = &mut *self.terms;
        match choice {
            0 | 1 => (terms.add(a.0, b.0), zip(&a, &b, |a, b| a + b)),
            2 => (terms.add_scaled(a.0, b.0, -k), zip(&a, &b, |a, b| a - k * b)),
            3 => (terms.mul(a.0, b.0), zip(&a, &b, |a, b| a * b)),
            4 => (terms.div(a.0, b.0), zip(&a, &b, |a, b| a.checked_div(b).unwrap_or(0))),
            5 => (terms.rem(a.0, b.0), zip(&a, &b, |a, b| a.checked_rem(b).unwrap_or(a))),
            6 => (terms.binary(Operator::And, a.0, b.0), zip(&a, &b, |a, b| a & b)),
            7 => (terms.binary(Operator::Or, a.0, b.0), zip(&a, &b, |a, b| a | b)),
            8 => (terms.binary(Operator::Xor, a.0, b.0), zip(&a, &b, |a, b| a ^ b)),
            9 => (terms.quotient(a.0, k), zip(&a, &b, |a, _| a.div_euclid(k))),
            10 => (terms.modulo(a.0, k), zip(&a, &b, |a, _| a.rem_euclid(k))),
            11 => {
                let ty = IntType { bits: k as u8 / 2 + 2, signed: k % 2 == 0 };
                (terms.wrap(ty, a.0), zip(&a, &b, |a, _| ty.wrap(a.into()).as_i128()))
            }
            12 => {
                let count = terms.modulo(b.0, 5);
                (terms.shift_right(a.0, count), zip(&a, &b, |a, b| a >> b.rem_euclid(5)))
            }
            _ => {
                let condition = self.formula(depth - 1);
                let values = (0..a.1.len()).map(|at| if condition.1[at] != 0 { a.1[at] } else { b.1[at] }).collect();
                (self.terms.select(condition.0, a.0, b.0), values)
            }
        }
    }

    fn formula(&mut self, depth: u32) -> Sample {
        let choice = self.random.below(if depth == 0 { 5 } else { 8 });
        let (a, b) = if choice < 5 {
            (self.integer(depth), self.integer(depth / 2))
        } else {
            (self.formula(depth - 1), self.formula(depth - 1))
        };
        match choice {
            0..=2 => (self.terms.at_most(a.0, b.0), zip(&a, &b, |a, b| (a <= b).into())),
            3 => (self.terms.equal(a.0, b.0), zip(&a, &b, |a, b| (a == b).into())),
            4 => {
                let difference = self.terms.sub(a.0, b.0);
                (self.terms.nonzero(difference), zip(&a, &b, |a, b| (a != b).into()))
            }
            5 => (self.terms.and(a.0, b.0), zip(&a, &b, |a, b| a & b)),
            6 => (self.terms.or(a.0, b.0), zip(&a, &b, |a, b| a | b)),
            _ => (self.terms.implies(a.0, b.0), zip(&a, &b, |a, b| (1 - a) | b)),
        }
    }
}

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SUREC_SOAK").ok().and_then(|factor| factor.parse().ok()).unwrap_or(1)
}

#[test]
fn simplified_terms_keep_their_values_ranges_strides_and_lemmas() {
    for seed in seeds(400) {
        let mut terms = Terms::default();
        let mut generator = Generator::new(&mut terms, seed);
        let ((term, values), variables) = (generator.integer(3), generator.variables);
        let mut atoms = Vec::new();
        terms.walk([term], |atom| {
            atoms.push(atom);
            true
        });
        let mut lemmas: Vec<Term> = atoms.iter().flat_map(|&atom| terms.lemmas(atom).to_vec()).collect();
        lemmas.extend(
            atoms.iter().flat_map(|&a| atoms.iter().map(move |&b| (a, b))).flat_map(|(a, b)| terms.monotonicity(a, b)),
        );
        for (point, &value) in points().iter().zip(&values).step_by(7) {
            let mut model = Model::of(&terms, &[0, 1, 2].map(|at| (variables[at], point[at]))).0;
            assert_eq!(model.value(&terms, term), Some(value), "seed {seed}: {} at {point:?}", terms.show(term));
            assert!(terms.range(term).contains(value) && value % terms.stride(term).max(1) == 0, "seed {seed}");
            for &lemma in &lemmas {
                assert_eq!(model.holds(&terms, lemma), Some(true), "seed {seed}: {} at {point:?}", terms.show(lemma));
            }
        }
    }
}

#[test]
fn every_tier_agrees_with_enumeration() {
    let (mut fast, mut settled, mut total) = (0, 0, 0);
    for seed in seeds(250) {
        let mut prover = Prover { budget: u64::MAX, z3_allowance: 1, ..Prover::default() };
        let mut generator = Generator::new(&mut prover.terms, seed);
        let samples: Vec<Sample> = (0..4).map(|at| generator.formula(1 + at % 2)).collect();
        let variables = generator.variables;
        let failures: Vec<_> = points()
            .into_iter()
            .enumerate()
            .filter(|&(at, _)| samples.iter().all(|sample| sample.1[at] != 0))
            .collect();
        let path = samples[..3].iter().fold(Path::ROOT, |path, sample| prover.assume(path, sample.0));
        let goal = prover.terms.not(samples[3].0);
        if prover.follows(path, goal) {
            assert!(failures.is_empty(), "seed {seed}: the fast prover is wrong");
            fast += 1;
        }
        let mut answers = vec![prover.satisfy(path, samples[3].0, Effort::Exact)];
        if seed % 5 == 0 {
            answers.push(
                z3_query::ask(&prover.terms, &samples.iter().map(|sample| sample.0).collect::<Vec<_>>(), 3_000_000).0,
            );
        }
        for answer in answers {
            total += 1;
            match answer {
                Answer::Impossible => assert!(failures.is_empty(), "seed {seed}: wrongly impossible"),
                Answer::Possible(mut model) => {
                    let point = variables.map(|variable| model.value(&prover.terms, variable).unwrap());
                    assert!(failures.iter().any(|failure| failure.1 == point), "seed {seed}: wrong model {point:?}");
                }
                Answer::Unknown => continue,
            }
            settled += 1;
        }
    }
    assert!(fast > 10 && settled * 100 > total * 95, "{fast} by the fast prover, {settled} of {total} settled");
}

/// `step * blocks < length` puts the end of that block within `length` rounded up, and no closer.
#[test]
fn divisibility_is_settled_without_z3() {
    for step in [3, 8, 16] {
        let mut prover = Prover { budget: u64::MAX, ..Prover::default() };
        let terms = &mut prover.terms;
        let [blocks, length, size] = [(); 3].map(|()| terms.fresh(Interval::new(0, 1 << 40)));
        let zero = terms.int(0);
        let (start, padded) = (terms.add_scaled(zero, blocks, step), terms.plus(length, step - 1));
        let whole = terms.quotient(padded, step);
        let (rounded, first) = (terms.add_scaled(zero, whole, step), terms.plus(start, 1));
        let known = [terms.at_most(first, length), terms.at_most(rounded, size)];
        let ends = [step, step + 1].map(|span| terms.plus(start, span));
        let [within, past] = ends.map(|end| terms.at_most(end, size));
        let path = known.into_iter().fold(Path::ROOT, |path, fact| prover.assume(path, fact));
        assert!(prover.proves(path, within, Effort::Full));
        assert!(matches!(prover.refute(path, past, Effort::Full), Answer::Possible(_)));
    }
}
