//! `check`: the verdicts on a program.

use super::analysis::Loaded;
use super::jobs::Jobserver;
use super::options::{CheckOptions, Stage};
use super::output::{command_line, note, print, print_report_errors, save, use_colour};
use super::session::Session;
use super::{Outcome, Status, analysis, working_directory};
use crate::ir;
use crate::project::Threshold;
use crate::report::assemble::remark;
use crate::report::formats::summary_line;
use crate::report::{Detail, Report, Verdict, baseline};
use crate::text::counted;
use crate::verify::{Scope, Shard};
use std::path::Path;

pub fn check(options: CheckOptions, jobserver: &Jobserver) -> Outcome {
    // `--staged` may move the working directory.
    let launched_in = working_directory()?;
    let session = Session::start(&options.analysis, options.staged, jobserver)?;
    let emit = |bytes: &[u8]| match &options.output {
        Some(file) => save(&launched_in.join(file), bytes),
        None => print(bytes),
    };
    if let Some(stage) = options.dump {
        let (text, report) = dump(&session, stage);
        emit(text.as_bytes())?;
        return Ok(print_report_errors(&report));
    }

    if let Some(shard) = options.shard {
        return verify_shard(&session, shard);
    }

    let detail = options.format.detail();
    let report = match &options.write_baseline {
        Some(file) => write_baseline(&session, &launched_in, file, detail)?,
        None => session.report(session.baseline(&options.baseline)?, detail),
    };
    let colour = use_colour(options.color, options.output.is_some());
    session.timings.stage("output", || {
        emit(&options.format.render(&report, &session.project, colour).map_err(|error| error.to_string())?)
    })?;
    if options.output.is_some() {
        print_report_errors(&report);
        note(&summary_line(&report));
    }

    let mildest = match options.fail_on.or(session.project.config.fail_on).unwrap_or_default() {
        Threshold::Violated => Verdict::Violated,
        Threshold::Unproved => Verdict::Unproved,
    };
    Ok(match report.findings().first() {
        _ if !report.errors.is_empty() => Status::Trouble,
        Some(worst) if worst.verdict >= mildest => Status::Findings,
        _ => Status::Clean,
    })
}

fn verify_shard(session: &Session, shard: Shard) -> Outcome {
    session.store.as_ref().ok_or("`--shard` leaves its results in the cache, which is off")?;
    let (verified, mut report) = session.workers.pool.install(|| {
        let Loaded { program, report, .. } = analysis::load(session);
        (analysis::verify(session, &program, Scope::Shard(shard)).len(), report)
    });
    report.errors.extend(session.plan.errors.iter().map(|error| remark(&session.project.working_directory, error)));
    note(&format!(
        "Shard {}/{}: {} verified into the cache.",
        shard.index + 1,
        shard.count,
        counted(verified, "function")
    ));
    Ok(print_report_errors(&report))
}

fn write_baseline(session: &Session, directory: &Path, file: &Path, detail: Detail) -> Result<Report, String> {
    let mut report = session.report(None, detail);
    if !report.errors.is_empty() {
        note(&format!("Did not write {}: it would lack the code that could not be read.", file.display()));
        return Ok(report);
    }
    save(&directory.join(file), baseline::record(&report, &session.project).as_bytes())?;
    note(&format!("Recorded {} in {}.", counted(report.findings().len(), "finding"), file.display()));
    report.obligations.iter_mut().filter(|each| each.is_finding()).for_each(|finding| finding.baselined = true);
    Ok(report)
}

fn dump(session: &Session, stage: Stage) -> (String, Report) {
    let (commands, directory) = (&session.plan.commands, &session.project.working_directory);
    let (text, mut report) = match stage {
        Stage::Commands => (commands.iter().map(|command| command_line(command) + "\n").collect(), Report::default()),
        Stage::Ir => session.workers.pool.install(|| {
            let loaded = analysis::load(session);
            (ir::print::program(&loaded.program), loaded.report)
        }),
    };
    report.errors.extend(session.plan.errors.iter().map(|error| remark(directory, error)));
    (text, report)
}
