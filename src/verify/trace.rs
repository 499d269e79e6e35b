//! `SUREC_TRACE=FUNCTION` prints each attempt on that function, for those who work on the guessers.

use super::attempt::Attempt;
use super::print::Printer;
use super::symbolic::Executor;
use crate::ir::SiteRef;
use crate::logic::Term;
use std::sync::LazyLock;

static TRACED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("SUREC_TRACE").ok());

pub fn is_on(run: &Executor) -> bool {
    TRACED.as_ref() == Some(&run.program.function(run.function).name)
}

fn shown(run: &mut Executor, formula: Term) -> String {
    let text = Printer::new(run).print(formula).unwrap_or_else(|| run.prover.terms.show(formula));
    text.chars().take(400).collect()
}

fn place(run: &Executor, site: SiteRef) -> String {
    let site = run.program.site(site);
    format!("{} {}", site.loc.line, site.check.name())
}

pub fn attempt(attempt: &mut Attempt) {
    let Attempt { run, invariants, precondition, open, .. } = attempt;
    if !is_on(run) {
        return;
    }
    eprintln!("attempt: {} steps, abandoned: {}, {:?}", run.prover.spent(), run.abandoned, run.mode);
    for clause in &precondition.clauses {
        eprintln!("  pre [{}] {}", place(run, clause.origin), shown(run, clause.formula));
    }
    for (found, proved) in run.trace.loops.clone().iter().zip(&invariants.proved) {
        let line = run.program.function(found.function).body.as_ref().map(|body| body.loops[found.id.index()].loc.line);
        let keep: Vec<String> = proved.iter().map(|&invariant| shown(run, invariant)).collect();
        eprintln!("  loop {}: {} invariants: {}", line.unwrap_or(0), proved.len(), keep.join("; "));
    }
    for goal in open.iter() {
        let origin = goal.origin.map(|origin| place(run, origin)).or(goal.note.map(str::to_owned)).unwrap_or_default();
        eprintln!("  open [{}] [{origin}] {}", place(run, goal.site), shown(run, goal.formula));
    }
}
