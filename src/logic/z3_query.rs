//! Z3, for what the small solver gives up on. Each query has a context of its own, so that no
//! answer depends on an earlier one.

use super::term::MAX_EXPONENT;
use super::{Answer, Interval, Model, Node, Operator, Term, Terms};
use crate::ir::Int;
use std::fmt::Write;

/// What making a context costs, in the small solver's steps.
const SETUP_STEPS: u64 = 150_000;
/// Over integers, each unit of Z3's `rlimit` takes about as long as this many steps; over bit-vectors, one.
const STEPS_PER_UNIT: u64 = 8;
/// On larger queries Z3 does much work that it does not count.
const MAX_TERMS: usize = 1500;

pub(super) fn ask(terms: &Terms, formulas: &[Term], budget: u64) -> (Answer, u64) {
    let script = Script::new(terms, formulas);
    if script.size > MAX_TERMS {
        return (Answer::Unknown, script.size as u64);
    }
    let names: Vec<String> = script.opaque.iter().map(|term| format!("k{}", term.index())).collect();
    let per_unit = if script.width.is_some() { 1 } else { STEPS_PER_UNIT };
    let limit = u32::try_from(budget / per_unit).unwrap_or(u32::MAX).max(1);
    let (text, width) = (&script.text, script.width);
    let (result, values, used) = z3::with_z3_config(&z3::Config::new(), || {
        let steps = ["solve-eqs", if width.is_some() { "qfufbv" } else { "smt" }].map(z3::Tactic::new);
        let solver = steps.iter().fold(z3::Tactic::new("simplify"), |all, step| all.and_then(step)).solver();
        let mut parameters = z3::Params::new();
        parameters.set_u32("rlimit", limit);
        // Otherwise Z3 takes Ctrl-C for itself, and answers "unknown" to a run that goes on and caches that.
        parameters.set_bool("ctrl_c", false);
        if width.is_none() {
            // The newer arithmetic solver of Z3 4.8 can run on without counting its work.
            parameters.set_u32("arith.solver", 2);
        }
        solver.set_params(&parameters);
        solver.from_string(text.as_str());
        let result = solver.check();
        let model = (result == z3::SatResult::Sat).then(|| solver.get_model()).flatten();
        let value = |name: &String| model.as_ref()?.eval(&z3::ast::Int::new_const(name.as_str()), true)?.as_i128();
        let bits = |name: &String, width| {
            let pattern = model.as_ref()?.eval(&z3::ast::BV::new_const(name.as_str(), width), true)?;
            model.as_ref()?.eval(&pattern.to_int(true), true)?.as_i128()
        };
        let values: Option<Vec<i128>> =
            names.iter().map(|name| width.map_or_else(|| value(name), |width| bits(name, width))).collect();
        let used = match solver.get_statistics().value("rlimit count") {
            Some(z3::StatisticsValue::UInt(used)) => u64::from(used),
            _ => u64::from(limit),
        };
        (result, values, used)
    });
    let answer = match (result, values) {
        (z3::SatResult::Unsat, _) => Answer::Impossible,
        (z3::SatResult::Sat, Some(values)) => {
            Answer::Possible(Model::of(terms, &script.opaque.iter().copied().zip(values).collect::<Vec<_>>()).0)
        }
        _ => Answer::Unknown,
    };
    // Z3 does not count the circuits that it builds. Charging for those that were in vain keeps them few.
    let wasted = width.filter(|_| matches!(answer, Answer::Unknown)).map_or(0, |width| width.pow(2) / 2);
    (answer, SETUP_STEPS + used * per_unit + text.len() as u64 + script.size as u64 * u64::from(wasted))
}

/// A query in SMT-LIB, over integers, or over bit-vectors so wide that nothing overflows.
struct Script<'a> {
    terms: &'a Terms,
    width: Option<u32>,
    size: usize,
    text: String,
    /// The terms whose values make the model; `kN` holds that of term N.
    opaque: Vec<Term>,
}

impl<'a> Script<'a> {
    fn new(terms: &'a Terms, formulas: &[Term]) -> Script<'a> {
        let (mut all, mut roots) = (Vec::new(), formulas.to_vec());
        let mut seen = rustc_hash::FxHashSet::default();
        let mut asserted = formulas.to_vec();
        while !roots.is_empty() {
            let start = all.len();
            terms.walk(std::mem::take(&mut roots), |term| {
                let new = seen.insert(term);
                all.extend(new.then_some(term));
                new && !matches!(terms.node(term), Node::Forall { .. })
            });
            roots.extend(all[start..].iter().filter_map(|&term| terms.definition(term)));
            asserted.extend(&roots);
        }
        all.sort_unstable();
        let needs_bits = all.iter().any(|&term| is_bitwise(terms, term) && terms.definition(term).is_none());
        let bits = all
            .iter()
            .map(|&term| terms.range(term))
            .map(|range| if range.is_finite() { range.bits() } else { 200 })
            .max();
        let width = bits.filter(|&bits| needs_bits && bits < 100).map(|bits| bits + 2);
        let mut script = Script { terms, width, size: all.len(), text: String::new(), opaque: Vec::new() };
        let mut declared = rustc_hash::FxHashSet::default();
        for &term in &all {
            if let Node::Apply(symbol, arguments) = terms.node(term)
                && declared.insert(*symbol)
            {
                let sort = script.sort();
                _ = writeln!(
                    script.text,
                    "(declare-fun {} ({}) {sort})",
                    function_name(*symbol),
                    format!("{sort} ").repeat(arguments.len())
                );
            }
            script.define(term);
        }
        asserted.iter().for_each(|formula| _ = writeln!(script.text, "(assert t{})", formula.index()));
        script
    }

    fn sort(&self) -> String {
        self.width.map_or("Int".into(), |width| format!("(_ BitVec {width})"))
    }

    fn number(&self, value: impl Into<Int>) -> String {
        let value: Int = value.into();
        match self.width {
            Some(width) => format!("(_ bv{} {width})", value & ((Int::ONE << width) - 1)),
            None if value < 0 => format!("(- {})", value.unsigned_abs()),
            None => value.to_string(),
        }
    }

    fn op(&self, integers: &'static str, vectors: &'static str) -> &'static str {
        if self.width.is_some() { vectors } else { integers }
    }

    fn define(&mut self, term: Term) {
        let (id, sort) = (term.index(), self.sort());
        let meaning = self.meaning(term);
        if self.terms.is_formula(term) && meaning.is_some() {
            _ = writeln!(self.text, "(declare-const t{id} Bool) (assert (= t{id} {}))", meaning.unwrap_or_default());
            return;
        }
        match meaning {
            Some(meaning) if !matches!(self.terms.node(term), Node::Apply(..)) => {
                _ = writeln!(self.text, "(declare-const t{id} {sort}) (assert (= t{id} {meaning}))");
            }
            _ => {
                self.opaque.push(term);
                _ = writeln!(self.text, "(declare-const k{id} {sort})");
                _ = if self.terms.is_formula(term) {
                    writeln!(self.text, "(declare-const t{id} Bool) (assert (= t{id} (= k{id} {})))", self.number(1))
                } else {
                    writeln!(self.text, "(declare-const t{id} {sort}) (assert (= t{id} k{id}))")
                };
                meaning.into_iter().for_each(|meaning| _ = writeln!(self.text, "(assert (= k{id} {meaning}))"));
                self.limit(id, self.terms.range(term));
            }
        }
    }

    fn limit(&mut self, id: usize, range: Interval) {
        let at_most = self.op("<=", "bvsle");
        if range.low != i128::MIN {
            _ = writeln!(self.text, "(assert ({at_most} {} k{id}))", self.number(range.low));
        }
        if range.high != i128::MAX {
            _ = writeln!(self.text, "(assert ({at_most} k{id} {}))", self.number(range.high));
        }
    }

    /// `None` for a term that is only known by its range.
    fn meaning(&self, term: Term) -> Option<String> {
        let names: Vec<String> = self.terms.children(term).iter().map(|child| format!("t{}", child.index())).collect();
        let (list, zero) = (names.join(" "), self.number(0));
        let (add, sub, mul) = (self.op("+", "bvadd"), self.op("-", "bvsub"), self.op("*", "bvmul"));
        Some(match *self.terms.node(term) {
            Node::Linear(ref linear) => {
                linear.parts.iter().fold(self.number(linear.constant), |sum, &(atom, factor)| {
                    format!("({add} {sum} ({mul} {} t{}))", self.number(factor), atom.index())
                })
            }
            Node::Big(ref value) => self.number(**value),
            Node::Apply(symbol, _) if names.is_empty() => function_name(symbol),
            Node::Apply(symbol, _) => format!("({} {list})", function_name(symbol)),
            Node::Select(..) => format!("(ite {list})"),
            Node::Binary(Operator::Add, ..) => format!("({add} {list})"),
            Node::Binary(Operator::Mul, ..) => format!("({mul} {list})"),
            Node::Binary(operator @ (Operator::Div | Operator::Rem), ..) => {
                let (a, b) = (&names[0], &names[1]);
                let quotient = match self.width {
                    Some(_) => format!("(ite (= {b} {zero}) {zero} (bvsdiv {list}))"),
                    None => format!("(ite (= {b} 0) 0 (ite (>= {a} 0) (div {list}) (- (div (- {a}) {b}))))"),
                };
                if operator == Operator::Div { quotient } else { format!("({sub} {a} ({mul} {b} {quotient}))") }
            }
            Node::Binary(operator, ..) => {
                self.width?;
                format!("(bv{} {list})", format!("{operator:?}").to_lowercase())
            }
            Node::Quotient(_, divisor) => self.quotient(&list, divisor.into())?,
            Node::Modulo(_, modulus) => self.modulo(&list, modulus.into())?,
            Node::Wrap(ty, _) => {
                let least = self.number(ty.min());
                format!("({add} {least} {})", self.modulo(&format!("({sub} {list} {least})"), Int::ONE << ty.bits)?)
            }
            Node::PowerOfTwo(exponent) => {
                let range = self.terms.range(exponent);
                let (first, last) = (range.low.clamp(0, MAX_EXPONENT), range.high.clamp(0, MAX_EXPONENT));
                (first..last).rev().fold(self.number(Int::ONE << last as u32), |rest, step| {
                    let at_most = self.op("<=", "bvsle");
                    format!(
                        "(ite ({at_most} {list} {}) {} {rest})",
                        self.number(step),
                        self.number(Int::ONE << step as u32)
                    )
                })
            }
            Node::Bool(holds) => holds.to_string(),
            Node::AtMostZero(_) => format!("({} {list} {zero})", self.op("<=", "bvsle")),
            Node::IsZero(_) => format!("(= {list} {zero})"),
            Node::Not(_) => format!("(not {list})"),
            Node::And(_) => format!("(and {list})"),
            Node::Forall { .. } => return None,
        })
    }

    /// Whether the number is positive at this width.
    fn fits(&self, value: Int) -> Option<()> {
        self.width.is_none_or(|width| value < Int::ONE << (width - 1)).then_some(())
    }

    fn quotient(&self, operand: &str, divisor: Int) -> Option<String> {
        self.fits(divisor)?;
        Some(match self.width {
            None => format!("(div {operand} {divisor})"),
            Some(_) if divisor.count_ones() == 1 => {
                format!("(bvashr {operand} {})", self.number(divisor.trailing_zeros()))
            }
            Some(_) => {
                format!("(bvsdiv (bvsub {operand} {}) {})", self.modulo(operand, divisor)?, self.number(divisor))
            }
        })
    }

    fn modulo(&self, operand: &str, modulus: Int) -> Option<String> {
        self.fits(modulus)?;
        Some(match self.width {
            Some(_) if modulus.count_ones() == 1 => format!("(bvand {operand} {})", self.number(modulus - 1)),
            _ => format!("({} {operand} {})", self.op("mod", "bvsmod"), self.number(modulus)),
        })
    }
}

fn function_name(symbol: super::Symbol) -> String {
    format!("f{}", symbol.index())
}

fn is_bitwise(terms: &Terms, term: Term) -> bool {
    matches!(terms.node(term), Node::Binary(Operator::And | Operator::Or | Operator::Xor, ..))
}
