//! With `SUREC_SELF_CHECK=N`, Z3 is asked about every Nth claim of our own provers.

use super::{Answer, Node, Path, Prover, Term, z3_query};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BUDGET: u64 = 1_000_000;

static PERIOD: LazyLock<u64> =
    LazyLock::new(|| std::env::var("SUREC_SELF_CHECK").ok().and_then(|text| text.parse().ok()).unwrap_or(0));
static CLAIMS: AtomicU64 = AtomicU64::new(0);
static CONFIRMED: AtomicU64 = AtomicU64::new(0);
static UNDECIDED: AtomicU64 = AtomicU64::new(0);
static REFUTED: AtomicU64 = AtomicU64::new(0);

pub(super) fn is_due() -> bool {
    *PERIOD != 0 && CLAIMS.fetch_add(1, Relaxed).is_multiple_of(*PERIOD)
}

/// The claim is that `formula` always has the value `holds` at `path`.
///
/// # Panics
/// If it is wrong, which the function under analysis then reports as a breakdown.
pub(super) fn confirm(prover: &mut Prover, path: Path, formula: Term, holds: bool) {
    let (work, terms) = (prover.terms.work.get(), &mut prover.terms);
    let hypotheses = prover.facts.hypotheses(terms, path);
    let mut formulas: Vec<Term> = hypotheses.into_iter().map(|(when, fact)| terms.implies(when, fact)).collect();
    formulas.push(if holds { terms.not(formula) } else { formula });
    terms.work.set(work);
    let counter = match z3_query::ask(terms, &formulas, BUDGET).0 {
        Answer::Impossible => &CONFIRMED,
        Answer::Possible(mut model) => {
            // Z3 is not told what quantifiers, folds, recursive functions and the widest bit operations mean.
            let mut is_exact = true;
            let mut roots = formulas;
            let mut seen = rustc_hash::FxHashSet::default();
            while !roots.is_empty() {
                terms.walk(std::mem::take(&mut roots), |term| {
                    let is_new = seen.insert(term);
                    roots.extend(terms.definition(term).filter(|_| is_new));
                    is_exact &= match terms.node(term) {
                        Node::Forall { .. } => false,
                        Node::Apply(symbol, _) => !terms.is_unfolded(*symbol),
                        _ => model.computed(terms, term).is_some_and(|value| model.value(terms, term) == Some(value)),
                    };
                    is_new && is_exact
                });
            }
            if is_exact {
                REFUTED.fetch_add(1, Relaxed);
                panic!("self-check: Z3 refutes that {} is always {holds}", terms.show(formula));
            }
            &UNDECIDED
        }
        Answer::Unknown => &UNDECIDED,
    };
    counter.fetch_add(1, Relaxed);
}

/// What Z3 has said so far, if the check is on.
pub fn summary() -> Option<String> {
    let [claims, confirmed, undecided, refuted] =
        [&CLAIMS, &CONFIRMED, &UNDECIDED, &REFUTED].map(|it| it.load(Relaxed));
    (*PERIOD != 0).then(|| {
        format!(
            "self-check: of {claims} claims, Z3 confirmed {confirmed}, left {undecided} undecided and refuted {refuted}"
        )
    })
}
