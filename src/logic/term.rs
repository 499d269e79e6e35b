//! Hash-consed terms, and what is known of each in every context.

use super::{Interval, Linear};
use crate::ir::{Int, IntType};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use num_integer::Integer;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
    pub const ZERO: Term = Term(2);
    pub const ONE: Term = Term(3);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An unknown integer, or an unknown function of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Only where a linear form would overflow.
    Add,
    Mul,
    /// Rounds towards zero. Division by zero gives 0, and leaves the dividend as its remainder.
    Div,
    Rem,
    And,
    Or,
    Xor,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Linear(Linear),
    /// A constant too large for a linear form.
    Big(Box<Int>),
    Apply(Symbol, SmallVec<[Term; 3]>),
    Select(Term, Term, Term),
    Binary(Operator, Term, Term),
    /// By a constant above 1, rounding down.
    Quotient(Term, i128),
    Modulo(Term, i128),
    Wrap(IntType, Term),
    /// The exponent is clamped to `0..=MAX_EXPONENT`.
    PowerOfTwo(Term),

    Bool(bool),
    AtMostZero(Term),
    IsZero(Term),
    Not(Term),
    /// Sorted, of two or more.
    And(Rc<[Term]>),
    Forall {
        variable: Term,
        low: Term,
        high: Term,
        body: Term,
    },
}

pub(super) const MAX_EXPONENT: i128 = 127;

struct Info {
    range: Interval,
    /// Every value is a multiple of this.
    stride: i128,
    /// That of the newest symbol in it.
    age: u32,
    size: u32,
    negation: Option<Term>,
}

/// A use of one of the commonest constructors.
pub(super) enum Key {
    Sum(Term, Term, i16),
    Constant(i64),
    Both(Term, Term),
    AtMostZero(Term),
    IsZero(Term),
}

struct SymbolInfo {
    range: Interval,
    age: u32,
}

pub struct Terms {
    nodes: Vec<Node>,
    /// Each term with its hash, so that growing reads no node.
    interned: HashTable<(u32, Term)>,
    info: Vec<Info>,
    symbols: Vec<SymbolInfo>,
    recent: super::table::Recent,
    /// Terms built or visited, and not yet counted among a prover's steps.
    pub(super) work: std::cell::Cell<u64>,
    pub(super) definitions: FxHashMap<Term, Term>,
    pub(super) lemmas: FxHashMap<Term, Rc<[Term]>>,
    pub(super) leaves: FxHashMap<Term, Rc<[Term]>>,
    pub(super) consequences: FxHashMap<Term, Rc<[(Term, Term)]>>,
    pub(super) folds: super::folds::Folds,
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms = Terms {
            nodes: Vec::new(),
            interned: HashTable::with_capacity(1 << 10),
            info: Vec::new(),
            symbols: Vec::new(),
            recent: Default::default(),
            consequences: FxHashMap::default(),
            work: Default::default(),
            definitions: FxHashMap::default(),
            lemmas: FxHashMap::default(),
            leaves: FxHashMap::default(),
            folds: Default::default(),
        };
        let (zero, one) = (Node::Linear(Linear::constant(0)), Node::Linear(Linear::constant(1)));
        for node in [Node::Bool(false), Node::Bool(true), zero, one] {
            terms.intern(node);
        }
        terms
    }
}

impl Terms {
    #[inline]
    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }

    #[inline]
    pub fn range(&self, term: Term) -> Interval {
        self.info[term.index()].range
    }

    pub fn stride(&self, term: Term) -> i128 {
        self.info[term.index()].stride
    }

    /// 0 for a term made only of timeless symbols.
    #[inline]
    pub fn age(&self, term: Term) -> u32 {
        self.info[term.index()].age
    }

    /// For an application, the age of its symbol whatever its arguments.
    pub fn symbol_age(&self, term: Term) -> u32 {
        match self.node(term) {
            Node::Apply(symbol, _) => self.symbols[symbol.index()].age,
            _ => self.age(term),
        }
    }

    /// Its size as a tree.
    #[inline]
    pub fn size(&self, term: Term) -> u32 {
        self.info[term.index()].size
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Above the age of every symbol so far, and at most that of every later one.
    pub fn now(&self) -> u32 {
        self.symbols.len() as u32 + 1
    }

    pub fn symbol(&mut self, range: Interval) -> Symbol {
        self.symbol_aged(range, self.now())
    }

    /// A symbol that counts as made at `age`.
    pub fn symbol_aged(&mut self, range: Interval, age: u32) -> Symbol {
        self.symbols.push(SymbolInfo { range, age });
        Symbol(self.symbols.len() as u32 - 1)
    }

    pub fn apply(&mut self, symbol: Symbol, arguments: &[Term]) -> Term {
        let range = self.symbols[symbol.0 as usize].range;
        if range.low == range.high {
            return self.int(range.low);
        }
        self.intern(Node::Apply(symbol, arguments.into()))
    }

    pub fn fresh(&mut self, range: Interval) -> Term {
        let symbol = self.symbol(range);
        self.apply(symbol, &[])
    }

    /// Records a formula that some value of `atom` satisfies, whatever the other symbols are.
    pub fn define(&mut self, atom: Term, definition: Term) {
        let both = self.and(self.definition(atom).unwrap_or(Term::TRUE), definition);
        self.definitions.insert(atom, both);
        self.lemmas.remove(&atom);
    }

    pub fn definition(&self, atom: Term) -> Option<Term> {
        self.definitions.get(&atom).copied()
    }

    #[inline]
    pub fn value(&self, term: Term) -> Option<i128> {
        match self.node(term) {
            Node::Linear(linear) if linear.parts.is_empty() => Some(linear.constant),
            _ => None,
        }
    }

    /// The constant and the parts of the term as a sum, handed to `work` without a copy.
    #[inline]
    pub(super) fn with_linear<T>(&self, term: Term, work: impl FnOnce(&Linear) -> T) -> T {
        match self.node(term) {
            Node::Linear(linear) => work(linear),
            _ => work(&Linear::atom(term)),
        }
    }

    pub fn linear(&self, term: Term) -> Linear {
        match self.node(term) {
            Node::Linear(linear) => Linear { constant: linear.constant, parts: SmallVec::from_slice(&linear.parts) },
            _ => Linear::atom(term),
        }
    }

    pub fn range_of(&self, linear: &Linear) -> Interval {
        // Nearly all forms are small enough to need no care for overflow.
        let modest = |value: i128, bits: u32| value.unsigned_abs() < 1 << bits;
        let (mut low, mut high, mut quick) = (linear.constant, linear.constant, linear.parts.len() < 64);
        for &(atom, factor) in &linear.parts {
            let range = self.range(atom);
            quick &= modest(range.low, 70) && modest(range.high, 70) && modest(factor, 48);
            let (a, b) = (range.low.wrapping_mul(factor), range.high.wrapping_mul(factor));
            (low, high) = (low.wrapping_add(a.min(b)), high.wrapping_add(a.max(b)));
        }
        if quick {
            return Interval { low, high };
        }
        let start = Interval::exactly(linear.constant);
        linear.parts.iter().fold(start, |sum, &(atom, factor)| sum.plus(self.range(atom).scaled(factor)))
    }

    /// The number of which the form, less its constant, is always a multiple.
    pub fn stride_of(&self, linear: &Linear) -> i128 {
        let mut stride = 0;
        for &(atom, factor) in &linear.parts {
            stride = stride.gcd(&factor.checked_mul(self.stride(atom)).unwrap_or(factor));
            if stride == 1 {
                break;
            }
        }
        stride
    }

    pub fn children(&self, term: Term) -> SmallVec<[Term; 4]> {
        let mut children = SmallVec::new();
        self.node(term).for_each_child(|child| children.push(child));
        children
    }

    /// The result of `build`, which depends on `key` alone.
    #[inline]
    pub(super) fn remembered(&mut self, key: Key, build: impl FnOnce(&mut Terms) -> Term) -> Term {
        const OTHER: u32 = 1 << 31;
        let key = match key {
            Key::Sum(a, b, factor) => [a.0, b.0, factor as u32 & 0xffff],
            Key::Constant(value) => [value as u32, (value >> 32) as u32, OTHER],
            Key::Both(a, b) => [a.0, b.0, OTHER + 1],
            Key::AtMostZero(a) => [a.0, 0, OTHER + 2],
            Key::IsZero(a) => [a.0, 0, OTHER + 3],
        };
        if let Some(known) = self.recent.get(key) {
            *self.work.get_mut() += 1;
            return known;
        }
        let built = build(self);
        self.recent.put(key, built);
        built
    }

    pub(super) fn cached_negation(&self, term: Term) -> Option<Term> {
        self.info[term.index()].negation
    }

    pub(super) fn link_negations(&mut self, a: Term, b: Term) {
        self.info[a.index()].negation = Some(b);
        self.info[b.index()].negation.get_or_insert(a);
    }

    pub(super) fn intern(&mut self, node: Node) -> Term {
        let length = match &node {
            Node::Linear(linear) => linear.parts.len(),
            Node::And(parts) => parts.len(),
            _ => 0,
        };
        *self.work.get_mut() += length as u64 / 2;
        let hash = (FxBuildHasher.hash_one(&node) >> 16) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |known: &(u32, Term)| known.0 == hash && self.nodes[known.1.index()] == node;
        let term = Term(self.nodes.len() as u32);
        match self.interned.entry(spread(hash), is_same, |known| spread(known.0)) {
            Entry::Occupied(known) => {
                *self.work.get_mut() += 1;
                return known.get().1;
            }
            Entry::Vacant(place) => _ = place.insert((hash, term)),
        }
        *self.work.get_mut() += 3;
        self.info.push(self.describe(&node));
        self.nodes.push(node);
        term
    }

    fn describe(&self, node: &Node) -> Info {
        let (mut age, mut size) =
            (if let Node::Apply(symbol, _) = node { self.symbols[symbol.index()].age } else { 0 }, 1u32);
        node.for_each_child(|child| (age, size) = (age.max(self.age(child)), size.saturating_add(self.size(child))));
        let stride = match *node {
            Node::Linear(ref linear) => match self.stride_of(linear) {
                1 => 1,
                stride => stride.gcd(&linear.constant),
            },
            Node::Select(_, a, b) => self.stride(a).gcd(&self.stride(b)),
            Node::Modulo(a, modulus) => self.stride(a).gcd(&modulus),
            Node::Wrap(ty, a) => 1 << self.stride(a).trailing_zeros().min(u32::from(ty.bits) - 1).min(64),
            Node::Binary(Operator::Mul, a, b) => self.stride(a).max(self.stride(b)),
            _ => 1,
        };
        Info { range: self.range_of_node(node), stride, age, size, negation: None }
    }

    fn range_of_node(&self, node: &Node) -> Interval {
        match *node {
            Node::Linear(ref linear) => self.range_of(linear),
            Node::Big(ref value) => Interval::between(**value, **value),
            Node::Apply(symbol, _) => self.symbols[symbol.0 as usize].range,
            Node::Select(condition, a, b) => match *self.node(condition) {
                Node::AtMostZero(test) => {
                    let holds = self.linear(test);
                    let mut fails = holds.negated();
                    fails.constant += 1;
                    self.range_given(a, &holds).join(self.range_given(b, &fails))
                }
                _ => self.range(a).join(self.range(b)),
            },
            Node::Binary(operator, a, b) => binary_range(operator, self.range(a), self.range(b)),
            Node::Quotient(a, divisor) => self.range(a).quotient(divisor),
            Node::Modulo(a, modulus) => Interval::new(0, modulus - self.stride(a).gcd(&modulus)),
            Node::Wrap(ty, _) => Interval::of(ty),
            Node::PowerOfTwo(exponent) => {
                let power = |bound: i128| Int::ONE << bound.clamp(0, MAX_EXPONENT) as u32;
                Interval::between(power(self.range(exponent).low), power(self.range(exponent).high))
            }
            _ => Interval::BIT,
        }
    }

    /// The range of `term` where `fact <= 0`, which makes minima and maxima exact.
    fn range_given(&self, term: Term, fact: &Linear) -> Interval {
        let (own, linear) = (self.range(term), self.linear(term));
        let shifted = |sign| linear.combine(1, fact, sign).map_or(Interval::ALL, |sum| self.range_of(&sum));
        let (low, high) = (own.low.max(shifted(1).low), own.high.min(shifted(-1).high));
        if low <= high { Interval::new(low, high) } else { own }
    }
}

fn binary_range(operator: Operator, a: Interval, b: Interval) -> Interval {
    let bits = a.bits().max(b.bits());
    let full = if bits >= 126 { i128::MAX } else { (1 << bits) - 1 };
    let signed_like = |a: Interval, magnitude: i128| {
        let below = if magnitude == i128::MAX { i128::MIN } else { -magnitude };
        Interval::new(if a.low < 0 { below } else { 0 }, if a.high > 0 { magnitude } else { 0 })
    };
    match operator {
        Operator::Add => a.plus(b),
        Operator::Mul => a.times(b),
        Operator::Div if b.low > 1 && a.low >= 0 => Interval::new(0, a.quotient(b.low).high),
        Operator::Div if b.low >= 0 => signed_like(a, a.magnitude()),
        Operator::Div => signed_like(Interval::ALL, a.magnitude()),
        Operator::Rem if b.contains(0) || !b.is_finite() => signed_like(a, a.magnitude()),
        Operator::Rem => signed_like(a, a.magnitude().min(b.magnitude() - 1)),
        Operator::And if a.low >= 0 && b.low >= 0 => Interval::new(0, a.high.min(b.high)),
        Operator::And if a.low >= 0 => Interval::new(0, a.high),
        Operator::And if b.low >= 0 => Interval::new(0, b.high),
        Operator::Or if a.low >= 0 && b.low >= 0 => Interval::new(a.low.max(b.low), full),
        Operator::Xor if a.low >= 0 && b.low >= 0 => Interval::new(0, full),
        Operator::And | Operator::Or | Operator::Xor => Interval::new(!full, full),
    }
}

impl Node {
    #[inline]
    pub(super) fn for_each_child(&self, mut visit: impl FnMut(Term)) {
        match *self {
            Node::Linear(ref linear) => linear.parts.iter().for_each(|part| visit(part.0)),
            Node::Big(_) | Node::Bool(_) => {}
            Node::Apply(_, ref arguments) => arguments.iter().copied().for_each(visit),
            Node::Select(a, b, c) | Node::Forall { low: a, high: b, body: c, .. } => {
                [a, b, c].into_iter().for_each(visit)
            }
            Node::Binary(_, a, b) => [a, b].into_iter().for_each(visit),
            Node::Quotient(a, _)
            | Node::Modulo(a, _)
            | Node::Wrap(_, a)
            | Node::PowerOfTwo(a)
            | Node::AtMostZero(a)
            | Node::IsZero(a)
            | Node::Not(a) => visit(a),
            Node::And(ref items) => items.iter().copied().for_each(visit),
        }
    }
}

impl Symbol {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
