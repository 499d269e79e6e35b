//! The pipeline from compiler commands to a report. It runs on the current rayon pool.

use super::session::Session;
use crate::cache::{self, RunCache};
use crate::checks::Check;
use crate::disk::resolve;
use crate::frontend::{Addition, Parsed};
use crate::ir::Program;
use crate::lower;
use crate::misra;
use crate::report::assemble::{assemble, file_name, remark};
use crate::report::{AllowComment, Detail, Place, Report};
use crate::text::counted;
use crate::verdict::FunctionResult;
use crate::verify::{Finished, Job, Scope, is_listed};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A program that is ready to be verified.
pub struct Loaded {
    pub program: Program,
    pub parsed: Parsed,
    /// What reading it had to say: errors, warnings, assumptions and `allow` comments.
    pub report: Report,
    /// Every file that was read.
    pub inputs: BTreeSet<PathBuf>,
}

pub fn parse(session: &Session, additions: &[Addition]) -> Parsed {
    cache::parse(session.store.as_ref(), &session.plan.commands, additions, &session.project.working_directory)
}

pub fn load(session: &Session) -> Loaded {
    let (commands, directory) = (&session.plan.commands, &session.project.working_directory);
    let bar = bar("{msg}");
    bar.set_message(format!("Reading {}", counted(commands.len(), "file")));
    let parsed = session.timings.stage("preprocessing and parsing", || parse(session, &[]));
    let lowered = session.timings.stage("lowering", || lower::lower(&parsed, &session.settings));
    let report = Report {
        errors: parsed.errors.iter().chain(&lowered.errors).map(|error| remark(directory, error)).collect(),
        warnings: parsed.warnings.iter().map(|warning| remark(directory, warning)).collect(),
        assumptions: lowered.assumptions,
        allow_comments: allow_comments(&parsed, directory),
        ..Report::default()
    };
    let inputs = parsed.units.iter().flat_map(|unit| &unit.inputs).map(|file| resolve(directory, file)).collect();
    Loaded { program: lowered.program, parsed, report, inputs }
}

/// Does `work` with a job that uses the session's cache and shows its progress.
pub fn with_job<T>(session: &Session, program: &Program, scope: Scope, work: impl FnOnce(Job) -> T) -> T {
    let bar = bar(match scope {
        Scope::All => "Verifying [{bar:30}] {pos}/{len} {wide_msg}",
        _ => "Verifying {pos} {wide_msg}",
    });
    bar.set_length(program.functions.iter().filter(|function| is_listed(function)).count() as u64);
    let progress = |finished: Finished| {
        session.timings.function(program, &finished);
        bar.set_message(program.function(finished.function).name.clone());
        bar.inc(1);
    };
    session.timings.stage("verifying", || work(Job { scope, store: session.store.as_ref(), progress: &progress }))
}

pub fn verify(session: &Session, program: &Program, scope: Scope) -> Vec<FunctionResult> {
    with_job(session, program, scope, |job| job.verify(program, &session.settings))
}

pub fn run(session: &Session, detail: Detail) -> Report {
    let Session { plan, settings, store, timings, .. } = session;
    let directory = &session.project.working_directory;
    if plan.commands.is_empty() {
        return Report::default();
    }
    let open = |store| RunCache::new(store, &plan.commands, &(settings, detail), directory);
    let cache = timings.stage("cache", || store.as_ref().map(open));
    if let Some(report) = timings.stage("cache", || cache.as_ref().and_then(RunCache::get)) {
        return report;
    }

    let Loaded { program, parsed, mut report, inputs } = load(session);
    let by_rules =
        timings.stage("MISRA rules", || misra::obligations(&parsed, settings, &report.allow_comments, directory));
    // The trees take more memory than anything after them.
    let ((), results) = rayon::join(|| drop(parsed), || verify(session, &program, Scope::All));
    timings.stage("assembling", || {
        assemble(&mut report, &program, results, directory, detail);
        report.add(by_rules, detail);
        report.sort();
    });

    timings.stage("cache", || {
        // An error may come from a file that is missing, which `inputs` cannot show.
        if let Some(cache) = cache.filter(|_| report.errors.is_empty()) {
            cache.put(inputs, &report);
        }
    });
    // Freeing it piece by piece would only delay the exit.
    std::mem::forget(program);
    report
}

/// It is drawn on a terminal only.
fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed").progress_chars("=> ");
    ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
}

fn allow_comments(parsed: &Parsed, directory: &Path) -> Vec<AllowComment> {
    let comments = parsed.allows.iter().filter_map(|allow| {
        let file = file_name(directory, parsed.files.path(allow.file));
        let place = Place { file, line: allow.line, ..Place::default() };
        Some(AllowComment { place, check: Check::named(&allow.check)?, reason: allow.reason.clone() })
    });
    comments.collect()
}
