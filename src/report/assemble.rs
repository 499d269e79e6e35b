//! Turns the verifier's results into a [`Report`].

use super::{
    AllowComment, Clause, Counterexample, Detail, Function, Loop, Obligation, Operation, Ordinals, Place, Remark,
    Report, Verdict,
};
use crate::checks::Check;
use crate::disk::{resolve, shorten};
use crate::frontend::library::LITERAL_PREFIX;
use crate::ir::{self, Callee, FunctionId, Program, Provenance, SiteRef};
use crate::source::{InputError, Loc};
use crate::text::counted;
use crate::verdict::{self, FunctionResult};
use crate::witness;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::path::Path;

/// How a report spells a path, given the working directory.
pub fn file_name(directory: &Path, path: &Path) -> String {
    shorten(directory, &resolve(directory, path)).to_string_lossy().into_owned()
}

pub fn remark(directory: &Path, error: &InputError) -> Remark {
    let place = Place { file: file_name(directory, &error.file), line: error.line, column: error.column, length: 0 };
    Remark { place, message: error.message.clone() }
}

/// How many functions' obligations are spelt out at a time.
const BATCH: usize = 256;

/// Adds the results to a report that has none yet.
pub fn assemble(
    report: &mut Report,
    program: &Program,
    results: Vec<FunctionResult>,
    directory: &Path,
    detail: Detail,
) {
    let names = Names::new(program, directory);
    // A header's function comes once from each unit that includes it, and is listed once.
    let mut copies: IndexMap<_, Vec<FunctionResult>> = IndexMap::new();
    let mut suspected = FxHashSet::default();
    for mut result in results {
        for suspicion in &result.suspicions {
            let finding = names.suspicion(suspicion, &report.allow_comments);
            report.add(suspected.insert(finding.operation.place.clone()).then_some(finding), detail);
        }
        let function = program.function(result.function);
        if let Some(error) = &result.internal_error {
            let message = format!("internal error while verifying `{}`: {error}", function.name);
            report.errors.push(Remark { place: names.place(function.loc), message });
        }
        report.assumptions.append(&mut result.assumptions);
        copies.entry((names.place(function.loc), &function.name)).or_default().push(result);
    }
    let allows =
        report.allow_comments.iter().filter(|comment| comment.check == Check::Budget).cloned().collect::<Vec<_>>();
    let mut copies = copies.into_values();
    while let batch @ [_, ..] = &copies.by_ref().take(BATCH).collect::<Vec<_>>()[..] {
        let listed: Vec<_> = batch.par_iter().map(|copies| names.merged(copies)).collect();
        for (function, obligations) in listed {
            report.add(budget_finding(&function, &obligations, &allows).into_iter().chain(obligations), detail);
            report.functions.push(function);
        }
    }
}

/// The one finding for all of a function's obligations that were never tried.
fn budget_finding(function: &Function, obligations: &[Obligation], allows: &[AllowComment]) -> Option<Obligation> {
    let untried = || obligations.iter().filter(|obligation| obligation.over_budget);
    let first = untried().map(|obligation| obligation.operation.place.line).min()?;
    let (stands_for, place) = (untried().count(), &function.place);
    let allow = allows.iter().find(|allow| (&allow.place.file, allow.place.line) == (&place.file, place.line));
    Some(Obligation {
        reason: Some(format!("that leaves {} unproved, from line {first} on", counted(stands_for, "obligation"))),
        suggestion: Some("split the function, or write its `pre` and its loops' `keep`".to_owned()),
        allowed: allow.map(|allow| allow.reason.clone()),
        stands_for,
        ..Obligation::new(Operation::on(function, Check::Budget, function.name.clone()), Verdict::Unproved)
    })
}

/// Leaves what is true of both copies: all that either needs, and only what both give.
fn merge_contracts(first: &mut Function, other: Function) {
    first.called |= other.called;
    for clause in other.pre {
        if !first.pre.contains(&clause) {
            first.pre.push(clause);
        }
    }
    first.post.retain(|clause| other.post.contains(clause));
    first.loops.retain(|annotations| other.loops.contains(annotations));
    first.writes.take_if(|writes| other.writes.as_ref() != Some(writes));
    if first.decrease != other.decrease {
        first.decrease.clear();
    }
}

fn verdict_of(raw: &verdict::Obligation) -> Verdict {
    match raw.verdict {
        verdict::Verdict::Proved => Verdict::Proved,
        verdict::Verdict::Required => Verdict::Required,
        verdict::Verdict::Unproved { .. } => Verdict::Unproved,
        verdict::Verdict::Violated(_) => Verdict::Violated,
    }
}

struct Names<'a> {
    program: &'a Program,
    files: Vec<String>,
    callees: FxHashMap<SiteRef, FunctionId>,
    called: FxHashSet<FunctionId>,
}

impl<'a> Names<'a> {
    fn new(program: &'a Program, directory: &Path) -> Names<'a> {
        let files = program.files.iter().map(|(_, path)| file_name(directory, path)).collect();
        let mut names = Names { program, files, callees: FxHashMap::default(), called: FxHashSet::default() };
        for caller in program.function_ids() {
            for call in program.function(caller).calls() {
                if let Callee::Direct(callee) = call.callee {
                    names.callees.insert(SiteRef { function: caller, site: call.site }, callee);
                }
                names.called.extend(call.callee.functions().iter().filter(|&&target| target != caller));
            }
        }
        names
    }

    fn place(&self, loc: Loc) -> Place {
        Place { file: self.files[loc.file.0 as usize].clone(), line: loc.line, column: loc.column, length: loc.length }
    }

    /// One function from its copies, each obligation with the worst verdict that any of them gives.
    fn merged(&self, copies: &[FunctionResult]) -> (Function, Vec<Obligation>) {
        let mut function = self.function(&copies[0]);
        copies[1..].iter().for_each(|other| merge_contracts(&mut function, self.function(other)));
        let mut worst = IndexMap::<_, _, FxBuildHasher>::default();
        for result in copies {
            let mut ordinals = Ordinals::new();
            for raw in &result.obligations {
                let site = self.program.function(result.function).site(raw.site);
                let key = (&self.files[site.loc.file.0 as usize], site.loc.line, site.loc.column, site.check);
                let kept = worst.entry((key, ordinals.next(key))).or_insert((result.function, raw));
                if verdict_of(kept.1) < verdict_of(raw) {
                    *kept = (result.function, raw);
                }
            }
        }
        (function, worst.into_values().map(|(id, raw)| self.obligation(id, raw)).collect())
    }

    fn function(&self, result: &FunctionResult) -> Function {
        let function = self.program.function(result.function);
        let clauses = |clauses: &[verdict::Clause]| {
            clauses.iter().map(|clause| Clause { text: clause.text.clone(), inferred: clause.inferred }).collect()
        };
        let parameters = function.parameters.iter().zip(&function.registers);
        let loops = result.loops.iter().filter_map(|inferred| {
            let line = function.body.as_ref()?.loops[inferred.id.index()].loc.line;
            Some(Loop { line, keep: inferred.keep.clone(), decrease: inferred.decrease.clone() })
        });
        let mut loops: Vec<_> = loops.collect();
        loops.sort_by_key(|annotations| annotations.line);
        Function {
            name: function.name.clone(),
            place: self.place(function.loc),
            parameters: parameters
                .filter(|(kind, _)| **kind != ir::Parameter::StructResult)
                .map(|(_, register)| register.name.clone())
                .collect(),
            is_exposed: !function.is_static || result.has_unproved_calls,
            called: self.called.contains(&result.function),
            pre: clauses(&result.pre),
            post: clauses(&result.post),
            writes: result.writes.clone(),
            decrease: result.decrease.clone(),
            loops,
        }
    }

    fn operation(&self, at: SiteRef) -> Operation {
        let (function, site) = (self.program.function(at.function), self.program.site(at));
        let callee = self.callees.get(&at).map(|&callee| self.program.function(callee));
        Operation {
            place: self.place(site.loc),
            function: function.name.clone(),
            check: site.check,
            text: site.text.clone(),
            callee: callee.map(|callee| callee.name.trim_start_matches(LITERAL_PREFIX).to_owned()),
            calls_library: callee.is_some_and(|callee| callee.provenance != Provenance::User),
            in_library: function.provenance != Provenance::User,
        }
    }

    fn obligation(&self, function: FunctionId, raw: &verdict::Obligation) -> Obligation {
        let site = SiteRef { function, site: raw.site };
        let (depth, counterexample) = match &raw.verdict {
            verdict::Verdict::Proved | verdict::Verdict::Required => (None, None),
            verdict::Verdict::Unproved { depth } => (*depth, None),
            verdict::Verdict::Violated(run) => (None, Some(self.counterexample(run))),
        };
        let (verdict, allowed) = (verdict_of(raw), self.program.site(site).allowed.clone());
        Obligation {
            origin: raw.origin.map(|origin| self.operation(origin)),
            condition: raw.condition.clone(),
            reason: raw.reason.clone(),
            // No invariant mends what fails on a real run.
            suggestion: raw
                .suggestion
                .clone()
                .filter(|text| verdict != Verdict::Violated || !text.starts_with("keep(")),
            counterexample,
            depth,
            over_budget: raw.over_budget && verdict == Verdict::Unproved && allowed.is_none(),
            allowed,
            ..Obligation::new(self.operation(site), verdict)
        }
    }

    fn suspicion(&self, raw: &verdict::Suspicion, allows: &[AllowComment]) -> Obligation {
        let operation = Operation { check: Check::SuspectContract, callee: None, ..self.operation(raw.site) };
        let Place { file, line, .. } = &operation.place;
        let allow =
            allows.iter().find(|it| (it.check, &it.place.file, it.place.line) == (operation.check, file, *line));
        let entry = &self.program.function(raw.entry).name;
        Obligation {
            origin: raw.run.as_ref().and_then(|run| run.path.last()).map(|&last| self.operation(last)),
            condition: Some(raw.clauses.clone()),
            reason: Some(raw.reason.clone()),
            suggestion: Some(format!("if this is meant, write the `pre` of `{entry}`")),
            counterexample: raw.run.as_ref().map(|run| self.counterexample(run)),
            allowed: allow.map(|comment| comment.reason.clone()),
            ..Obligation::new(operation, Verdict::Unproved)
        }
    }

    fn counterexample(&self, run: &verdict::Counterexample) -> Counterexample {
        Counterexample {
            entry: self.program.function(run.entry).name.clone(),
            inputs: witness::describe(self.program, run.entry, &run.inputs),
            path: run.path.iter().map(|&step| self.operation(step)).collect(),
        }
    }
}
