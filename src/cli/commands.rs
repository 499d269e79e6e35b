//! `check`, `infer`, `report` and `headers`.

use super::analysis::Loaded;
use super::jobs::Jobserver;
use super::options::{AnalysisOptions, BaselineOptions, CheckOptions, Stage, VERSIONS};
use super::output::{note, print, save, use_colour};
use super::session::Session;
use super::{Outcome, Status, analysis, working_directory};
use crate::checks::CheckGroup;
use crate::frontend::{self, Command};
use crate::ir;
use crate::project::Threshold;
use crate::report::assemble::remark;
use crate::report::compliance::{self, Run};
use crate::report::formats::{contracts, render_errors, summary_line};
use crate::report::{Detail, Report, Verdict, baseline};
use crate::text::counted;
use crate::verify::{Scope, Shard};
use std::collections::BTreeSet;
use std::ffi::OsString;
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
        return Ok(print_errors(&report));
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
        print_errors(&report);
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
    Ok(print_errors(&report))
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

fn command_line(command: &Command) -> String {
    let words = command.compiler.iter().chain(&command.flags).cloned().chain([command.file.clone().into()]);
    format!("cd {} && {}", shell_words([command.directory.clone().into()]), shell_words(words))
}

/// The words, quoted for a shell.
pub fn shell_words(words: impl IntoIterator<Item = OsString>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| word.to_string_lossy().into_owned()).collect();
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// Prints the errors to standard error, and gives the status of a command that has no findings.
fn print_errors(report: &Report) -> Status {
    render_errors(report, &mut std::io::stderr()).ok();
    if report.errors.is_empty() { Status::Clean } else { Status::Trouble }
}

pub fn infer(options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let mut session = Session::start(&options, false, jobserver)?;
    session.settings.describe_loops = true;
    let report = session.report(None, Detail::Findings);
    print(contracts::render(&report).as_bytes())?;
    if let findings @ 1.. = report.findings().len() {
        note(&format!("These contracts leave {}; `surec check` has the details.", counted(findings, "finding")));
    }
    Ok(print_errors(&report))
}

pub fn report(folder: &Path, baseline: &BaselineOptions, options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let mut session = Session::start(&options, false, jobserver)?;
    session.settings.checks = options.checks(&session.project.config, &[CheckGroup::misra()])?;
    let guidelines = compliance::guidelines(&session.project.config)?;
    let report = session.report(session.baseline(baseline)?, Detail::Everything);
    let commands = &session.plan.commands;
    let compilers: BTreeSet<_> = commands.iter().map(|command| (&command.compiler, &command.directory)).collect();
    let run = Run {
        version: VERSIONS.clone(),
        invocation: shell_words(["surec".into()].into_iter().chain(std::env::args_os().skip(1))),
        compilers: compilers.into_iter().map(|(words, directory)| compiler_version(words, directory)).collect(),
        commands: commands.iter().map(command_line).collect(),
        settings: &session.settings,
        project: &session.project,
    };
    for (name, contents) in session.timings.stage("output", || compliance::documents(&report, &guidelines, &run)) {
        save(&folder.join(name), &contents)?;
    }
    print(format!("{}\nWrote {}\n", summary_line(&report), folder.join("index.html").display()).as_bytes())?;
    Ok(print_errors(&report))
}

fn compiler_version(compiler: &[OsString], directory: &Path) -> String {
    let output = std::process::Command::new(&compiler[0]).arg("--version").current_dir(directory).output();
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    format!("{}: {}", shell_words(compiler.iter().cloned()), text.lines().next().unwrap_or("unknown version"))
}

pub fn headers(destination: Option<&Path>) -> Outcome {
    match destination {
        Some(folder) => {
            for (name, text) in frontend::HEADERS {
                save(&folder.join(name), text.as_bytes())?;
                print(format!("Wrote {}\n", folder.join(name).display()).as_bytes())?;
            }
        }
        None => {
            let folder = frontend::headers_folder().map_err(|error| format!("cannot write the headers: {error}"))?;
            print(&[folder.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        }
    }
    Ok(Status::Clean)
}
