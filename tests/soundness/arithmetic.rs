//! Each operation of the simplifier, with its range and stride, against plain arithmetic on all 8-bit values.

use rayon::prelude::*;
use surec::ir::IntType;
use surec::logic::{Interval, Memo, Node, Operator, Term, Terms};

type Operation = (&'static str, fn(&mut Terms, Term, Term) -> Term, fn(i128, i128) -> i128);

const RANGES: [(i128, i128); 2] = [(-128, 127), (0, 255)];
const SIGNED: IntType = IntType { bits: 8, signed: true };
const UNSIGNED: IntType = IntType { bits: 8, signed: false };

/// Division by zero has the values that the terms give it, which the `div-zero` check keeps from mattering.
const OPERATIONS: [Operation; 17] = [
    ("+", Terms::add, |a, b| a + b),
    ("-", Terms::sub, |a, b| a - b),
    ("*", Terms::mul, |a, b| a * b),
    ("/", Terms::div, |a, b| a.checked_div(b).unwrap_or(0)),
    ("%", Terms::rem, |a, b| a.checked_rem(b).unwrap_or(a)),
    ("&", |terms, a, b| terms.binary(Operator::And, a, b), |a, b| a & b),
    ("|", |terms, a, b| terms.binary(Operator::Or, a, b), |a, b| a | b),
    ("^", |terms, a, b| terms.binary(Operator::Xor, a, b), |a, b| a ^ b),
    ("<<", |terms, a, b| with_count(terms, b, |terms, count| shift_left(terms, a, count)), |a, b| a << (b & 7)),
    (">>", |terms, a, b| with_count(terms, b, |terms, count| terms.shift_right(a, count)), |a, b| a >> (b & 7)),
    ("min", Terms::min, i128::min),
    ("max", Terms::max, i128::max),
    ("<", Terms::less, |a, b| (a < b).into()),
    ("<=", Terms::at_most, |a, b| (a <= b).into()),
    ("==", Terms::equal, |a, b| (a == b).into()),
    ("signed *", |terms, a, b| wrapped_product(terms, SIGNED, a, b), |a, b| ((a * b) as i8).into()),
    ("unsigned *", |terms, a, b| wrapped_product(terms, UNSIGNED, a, b), |a, b| ((a * b) as u8).into()),
];

fn with_count(terms: &mut Terms, count: Term, shift: impl FnOnce(&mut Terms, Term) -> Term) -> Term {
    let count = terms.modulo(count, 8);
    shift(terms, count)
}

fn shift_left(terms: &mut Terms, a: Term, count: Term) -> Term {
    let factor = terms.power_of_two(count);
    terms.mul(a, factor)
}

fn wrapped_product(terms: &mut Terms, ty: IntType, a: Term, b: Term) -> Term {
    let product = terms.mul(a, b);
    terms.wrap(ty, product)
}

fn compare((name, build, plain): Operation, left: (i128, i128), right: (i128, i128)) {
    let mut terms = Terms::default();
    let [x, y] = [left, right].map(|(low, high)| terms.fresh(Interval::new(low, high)));
    let both = build(&mut terms, x, y);
    // Most rules apply only where an operand is constant.
    let mut with_left = Vec::new();
    for a in left.0..=left.1 {
        let constant = terms.int(a);
        with_left.push(build(&mut terms, constant, y));
    }
    for b in right.0..=right.1 {
        let right_value = terms.int(b);
        let with_right = build(&mut terms, x, right_value);
        for (a, &with_left) in (left.0..=left.1).zip(&with_left) {
            let mut point: Memo = [(x, terms.int(a)), (y, right_value)].into_iter().collect();
            for term in [both, with_left, with_right] {
                let (folded, expected) = (terms.substitute(term, &mut point), plain(a, b));
                let found =
                    if let Node::Bool(holds) = *terms.node(folded) { Some(holds.into()) } else { terms.value(folded) };
                let is_covered = terms.is_formula(term)
                    || (terms.range(term).contains(expected) && expected % terms.stride(term).max(1) == 0);
                assert!(found == Some(expected) && is_covered, "{a} {name} {b} as {}", terms.show(term));
            }
        }
    }
}

#[test]
fn every_operation_is_exact_on_all_bytes() {
    OPERATIONS.into_par_iter().for_each(|operation| {
        RANGES.into_iter().for_each(|left| RANGES.into_iter().for_each(|right| compare(operation, left, right)));
    });
}
