//! What a project decides about findings: whose code is reported, and which findings it accepts.

use super::{Obligation, Remark, Report, Verdict};
use crate::checks::{Check, CheckSet};
use crate::project::{Deviation, Project};
use crate::text::counted;
use rustc_hash::FxHashMap;

pub fn apply(report: &mut Report, project: &Project, checks: CheckSet) {
    hide_third_party(report, project);
    review_allow_comments(report, checks);
    for obligation in report.obligations.iter_mut().filter(|each| each.verdict.is_open() && each.allowed.is_none()) {
        obligation.allowed = deviation_for(project, obligation).map(|deviation| deviation.reason.clone());
    }
    report.sort();
}

/// The first record in `surec.toml` that covers the obligation.
pub fn deviation_for<'a>(project: &'a Project, obligation: &Obligation) -> Option<&'a Deviation> {
    let operation = &obligation.operation;
    project.config.deviations.iter().find(|deviation| {
        deviation.check == operation.check
            && (deviation.functions.is_empty() || deviation.functions.contains(&operation.function))
            && (deviation.files.is_empty() || project.matches(&deviation.files, &operation.place.file))
    })
}

fn hide_third_party(report: &mut Report, project: &Project) {
    let mut known = FxHashMap::default();
    let mut is_ours = |file: &String| {
        known.get(file).copied().unwrap_or_else(|| {
            *known.entry(file.clone()).or_insert(!project.matches(&project.config.third_party, file))
        })
    };
    let before = report.functions.len();
    report.functions.retain(|function| is_ours(&function.place.file));
    report.obligations.retain(|obligation| is_ours(&obligation.operation.place.file));
    report.unlisted.retain(|file, _| is_ours(file));
    report.allow_comments.retain(|comment| is_ours(&comment.place.file));
    report.warnings.retain(|warning| is_ours(&warning.place.file));
    if let hidden @ 1.. = before - report.functions.len() {
        let functions = counted(hidden, "function");
        report.assumptions.push(format!("third-party code ({functions}) is correct: its findings are not reported"));
    }
}

fn review_allow_comments(report: &mut Report, checks: CheckSet) {
    let mut worst: FxHashMap<(&str, u32, Check), Verdict> = FxHashMap::default();
    for Obligation { operation, verdict, .. } in report.obligations.iter().filter(|each| each.allowed.is_some()) {
        let entry = worst.entry((&operation.place.file, operation.place.line, operation.check)).or_insert(*verdict);
        *entry = (*entry).max(*verdict);
    }
    for comment in &report.allow_comments {
        let name = comment.check.name();
        let mut warn = |problem: &str| {
            report.warnings.push(Remark { place: comment.place.clone(), message: format!("`allow({name})` {problem}") })
        };
        if comment.reason.trim().is_empty() {
            warn("gives no reason");
        }
        // A function that could not be read has no obligations to match, and drift needs a baseline.
        let can_tell = checks.contains(comment.check) && comment.check != Check::ContractDrift;
        match worst.get(&(&comment.place.file, comment.place.line, comment.check)) {
            Some(Verdict::Proved) => warn("is not needed: the obligation is proved"),
            None if can_tell && report.errors.is_empty() => {
                warn("is not needed: this line has no such obligation in this build");
            }
            _ => {}
        }
    }
}
