//! Turns the verifier's results into a [`Report`].

use super::{Clause, Counterexample, Function, Loop, Obligation, Operation, Ordinals, Place, Remark, Report, Verdict};
use crate::disk::{resolve, shorten};
use crate::ir::{self, Callee, FunctionId, Op, Program, Provenance, SiteRef};
use crate::source::{InputError, Loc};
use crate::verdict::{self, FunctionResult};
use crate::witness;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::path::Path;

/// How a report spells a path, given the working directory.
pub fn file_name(directory: &Path, path: &Path) -> String {
    shorten(directory, &resolve(directory, path)).to_string_lossy().into_owned()
}

pub fn remark(directory: &Path, error: &InputError) -> Remark {
    let place = Place { file: file_name(directory, &error.file), line: error.line, column: error.column, length: 0 };
    Remark { place, message: error.message.clone() }
}

/// Adds the results to a report that has none yet.
pub fn assemble(report: &mut Report, program: &Program, results: &[FunctionResult], directory: &Path) {
    let names = Names::new(program, directory);
    // A header's function comes once from each unit that includes it, and is listed once.
    let mut functions = FxHashMap::default();
    let mut obligations = FxHashMap::default();
    for result in results {
        let function = names.function(result);
        if let Some(error) = &result.internal_error {
            let message = format!("internal error while verifying `{}`: {error}", function.name);
            report.errors.push(Remark { place: function.place.clone(), message });
        }
        report.assumptions.extend_from_slice(&result.assumptions);

        let index = match functions.entry((function.place.clone(), function.name.clone())) {
            Entry::Occupied(first) => {
                merge_contracts(&mut report.functions[*first.get()], function);
                *first.get()
            }
            Entry::Vacant(slot) => {
                report.functions.push(function);
                *slot.insert(report.functions.len() - 1)
            }
        };
        let mut ordinals = Ordinals::new();
        for raw in &result.obligations {
            let site = program.function(result.function).site(raw.site);
            let key = (index, &names.files[site.loc.file.0 as usize], site.loc.line, site.loc.column, site.check);
            let obligation = names.obligation(result.function, raw);
            let position = *obligations.entry((key, ordinals.next(key))).or_insert(report.obligations.len());
            match report.obligations.get_mut(position) {
                Some(first) if first.verdict < obligation.verdict => *first = obligation,
                Some(_) => {}
                None => report.obligations.push(obligation),
            }
        }
    }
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
            let blocks = program.function(caller).body.iter().flat_map(|body| &body.blocks);
            for statement in blocks.flat_map(|block| &block.statements) {
                let Op::Call(call) = &statement.op else { continue };
                let targets = match &call.callee {
                    Callee::Direct(callee) => {
                        names.callees.insert(SiteRef { function: caller, site: call.site }, *callee);
                        std::slice::from_ref(callee)
                    }
                    Callee::Indirect { candidates, .. } => candidates,
                };
                names.called.extend(targets.iter().filter(|&&target| target != caller));
            }
        }
        names
    }

    fn place(&self, loc: Loc) -> Place {
        Place { file: self.files[loc.file.0 as usize].clone(), line: loc.line, column: loc.column, length: loc.length }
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
            is_static: function.is_static,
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
            callee: callee.map(|callee| callee.name.clone()),
            calls_library: callee.is_some_and(|callee| callee.provenance != Provenance::User),
            in_library: function.provenance != Provenance::User,
        }
    }

    fn obligation(&self, function: FunctionId, raw: &verdict::Obligation) -> Obligation {
        let site = SiteRef { function, site: raw.site };
        let (verdict, depth, counterexample) = match &raw.verdict {
            verdict::Verdict::Proved => (Verdict::Proved, None, None),
            verdict::Verdict::Required => (Verdict::Required, None, None),
            verdict::Verdict::Unproved { depth } => (Verdict::Unproved, *depth, None),
            verdict::Verdict::Violated(run) => (Verdict::Violated, None, Some(self.counterexample(run))),
        };
        Obligation {
            origin: raw.origin.map(|origin| self.operation(origin)),
            condition: raw.condition.clone(),
            reason: raw.reason.clone(),
            suggestion: raw.suggestion.clone(),
            counterexample,
            depth,
            allowed: self.program.site(site).allowed.clone(),
            ..Obligation::new(self.operation(site), verdict)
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
