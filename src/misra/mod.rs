//! The MISRA rules about how code is written and where runs can go, which need no prover.
//!
//! They work on a second lowering, which has an [`Outline`] of each function. The rules about
//! values are obligations of the verifier, made in `lower::probes`.

mod effects;
mod explore;
mod inputs;
mod loops;
mod origins;
mod pointers;
mod reach;
mod recursion;
mod summaries;

use crate::checks::{Check, CheckSet};
use crate::frontend::Parsed;
use crate::ir::{Function, FunctionId, Program, Provenance};
use crate::lower::outline::{Outline, Slot, Variable};
use crate::lower::{self, Lowered};
use crate::report::assemble::file_name;
use crate::report::{AllowComment, Obligation, Operation, Place, Verdict};
use crate::settings::Settings;
use crate::source::Loc;
use crate::verify::CallGraph;
use indexmap::IndexMap;
use origins::Origins;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// The checks that runs decide. Code in a header meets them if any unit's copy does.
const BY_RUNS: [Check; 3] = [Check::Unreachable, Check::FixedCondition, Check::MissingNoreturn];

struct Finding {
    check: Check,
    loc: Loc,
    text: String,
    verdict: Verdict,
    reason: Option<&'static str>,
}

impl Finding {
    fn new(check: Check, loc: Loc, text: &str, verdict: Verdict) -> Finding {
        Finding { check, loc, text: text.to_owned(), verdict, reason: None }
    }
}

fn violated_if(is_certain: bool) -> Verdict {
    if is_certain { Verdict::Violated } else { Verdict::Unproved }
}

/// One of the user's functions, with all that is known of it.
struct Subject<'a> {
    program: &'a Program,
    id: FunctionId,
    function: &'a Function,
    outline: &'a Outline,
    origins: Origins<'a>,
    variables: FxHashMap<Slot, &'a Variable>,
}

impl Subject<'_> {
    fn named(&self, slot: Slot) -> Option<&Variable> {
        self.variables.get(&slot).copied().filter(|variable| !variable.name.is_empty())
    }
}

pub fn obligations(parsed: &Parsed, settings: &Settings, allows: &[AllowComment], directory: &Path) -> Vec<Obligation> {
    // Some breaches of a probe's rule are seen at once.
    let is_ours = |check: &Check| settings.checks.contains(*check) && (check.needs_no_prover() || check.is_probe());
    let wanted: Vec<Check> = Check::ALL.iter().copied().filter(is_ours).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    // A run goes on through whatever C defines, and stops at the rest.
    let checks = CheckSet::from_iter([Check::Uninit]);
    let Lowered { program, outlines, .. } = &lower::outline(parsed, &Settings { checks, ..settings.clone() });
    let graph = CallGraph::new(program);
    let (summaries, cycles) = (summaries::of_all(program, &graph), recursion::Cycles::new(program));
    let reach = wanted.iter().any(|check| BY_RUNS.contains(check)).then(|| reach::Reach::new(program, &graph));

    let judge = |(id, outline): &(FunctionId, Outline)| {
        let (function, origins) = (program.function(*id), Origins::new(program, &summaries, *id));
        let variables = outline.variables.iter().map(|variable| (variable.slot, variable)).collect();
        let subject = Subject { program, id: *id, function, outline, origins, variables };
        let breaches = outline.breaches.iter();
        let mut found: Vec<_> =
            breaches.map(|it| Finding::new(it.what.0, it.loc, &it.text, violated_if(it.what.1))).collect();
        effects::check(&subject, &mut found);
        loops::check(&subject, &mut found);
        pointers::check(&subject, &mut found);
        cycles.check(&subject, &mut found);
        reach.iter().for_each(|reach| reach.check(&subject, &mut found));
        found.retain(|finding| wanted.contains(&finding.check));
        (function, found)
    };
    let mut findings: Vec<_> = outlines.par_iter().map(judge).collect();
    findings.extend(lost_bodies(program, outlines).map(|function| {
        let unproved = |&check| Finding::new(check, function.loc, &function.name, Verdict::Unproved);
        let reason = Some("the function's body is not modelled");
        (function, wanted.iter().map(|check| Finding { reason, ..unproved(check) }).collect())
    }));

    let files: Vec<String> = program.files.iter().map(|(_, path)| file_name(directory, path)).collect();
    let allows: FxHashMap<_, _> = allows.iter().map(|it| ((&it.place.file, it.place.line, it.check), it)).collect();
    let obligation = |(function, Finding { check, loc, text, verdict, reason }): (&Function, Finding)| {
        let (file, function) = (&files[loc.file.0 as usize], function.name.clone());
        let allowed = allows.get(&(file, loc.line, check)).map(|comment| comment.reason.clone());
        let place = Place { file: file.clone(), line: loc.line, column: loc.column, length: loc.length };
        let operation =
            Operation { place, function, check, text, callee: None, calls_library: false, in_library: false };
        Obligation { reason: reason.map(str::to_owned), allowed, ..Obligation::new(operation, verdict) }
    };
    merge(findings).into_iter().map(obligation).collect()
}

/// Allowing their `unsupported` obligation must not make them pass every rule.
fn lost_bodies<'a>(program: &'a Program, outlines: &[(FunctionId, Outline)]) -> impl Iterator<Item = &'a Function> {
    let outlined: FxHashSet<FunctionId> = outlines.iter().map(|(id, _)| *id).collect();
    let rest = program.function_ids().filter(move |id| !outlined.contains(id)).map(|id| program.function(id));
    rest.filter(|function| {
        function.provenance == Provenance::User && function.sites.iter().any(|site| site.check == Check::Unsupported)
    })
}

/// Lists a header's function once, and a row of statements with one verdict by its first.
fn merge(all: Vec<(&Function, Vec<Finding>)>) -> Vec<(&Function, Finding)> {
    let mut merged: IndexMap<_, (&Function, Finding)> = IndexMap::new();
    for (function, findings) in all {
        let mut counts = FxHashMap::<(Check, Loc), u32>::default();
        for finding in findings {
            // All that a macro holds has one place, and runs may reach only some of it.
            let (spot, is_by_runs) = ((finding.check, finding.loc), BY_RUNS.contains(&finding.check));
            let ordinal = *counts.entry(spot).and_modify(|count| *count += u32::from(is_by_runs)).or_default();
            let key = (function.loc, &function.name, spot, ordinal, finding.text.clone());
            let Some((_, first)) = merged.get_mut(&key) else {
                merged.insert(key, (function, finding));
                continue;
            };
            if if is_by_runs { finding.verdict < first.verdict } else { finding.verdict > first.verdict } {
                *first = finding;
            }
        }
    }
    let mut findings: Vec<_> = merged.into_values().collect();
    findings.dedup_by(|(function, next), (earlier, first)| {
        std::ptr::eq(*function, *earlier)
            && [next.check, first.check] == [Check::Unreachable; 2]
            && next.verdict == first.verdict
    });
    findings
}
