//! Statements that no run reaches, conditions that go one way, and functions that never return.
//!
//! What is dead once constants are folded is violated, and what a run was seen to reach is proved.
//! The rest is unproved.

use super::{Finding, Subject, explore};
use crate::checks::Check;
use crate::ir::{FunctionId, Program};
use crate::lower::outline::{Mark, mark_of};
use crate::report::Verdict;
use crate::verify::{CallGraph, is_listed};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub struct Reach {
    seen: FxHashSet<(FunctionId, Mark)>,
}

impl Reach {
    pub fn new(program: &Program, graph: &CallGraph) -> Reach {
        let is_entry = |&id: &FunctionId| {
            let function = program.function(id);
            is_listed(function) && !function.is_private()
        };
        let entries: Vec<FunctionId> = program.function_ids().filter(is_entry).collect();
        Reach { seen: entries.par_iter().flat_map_iter(|&entry| explore::marks_from(program, graph, entry)).collect() }
    }

    pub fn check(&self, subject: &Subject, found: &mut Vec<Finding>) {
        let Subject { id, function, outline, .. } = *subject;
        let statements = function.statements();
        let live: FxHashSet<Mark> = statements.filter_map(|statement| mark_of(&statement.op)).collect();
        // The verdict on the claim that runs reach `least` of the marks.
        let reaches = |marks: &mut dyn Iterator<Item = Mark>, least| {
            let marks: Vec<Mark> = marks.filter(|mark| live.contains(mark)).collect();
            match marks.iter().filter(|&&mark| self.seen.contains(&(id, mark))).count() {
                _ if marks.len() < least => Verdict::Violated,
                seen if seen < least => Verdict::Unproved,
                _ => Verdict::Proved,
            }
        };
        let mut note = |check, loc, text: &str, verdict| {
            let reason = (verdict == Verdict::Unproved).then_some("no run that was tried shows otherwise");
            found.push(Finding { reason, ..Finding::new(check, loc, text, verdict) });
        };

        for each in &outline.statements {
            note(Check::Unreachable, each.loc, &each.text, reaches(&mut [each.what].into_iter(), 1));
        }
        for each in &outline.conditions {
            let is_dead = !each.what.is_empty() && !each.what.clone().any(|mark| live.contains(&mark));
            let verdict = if is_dead { Verdict::Unproved } else { reaches(&mut each.what.clone(), 2) };
            note(Check::FixedCondition, each.loc, &each.text, verdict);
        }
        if !outline.is_noreturn && !function.is_main() {
            let verdict = reaches(&mut outline.returns.iter().copied(), 1);
            note(Check::MissingNoreturn, function.loc, &function.name, verdict);
        }
    }
}
