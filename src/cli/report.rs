//! `report`: the compliance documents.

use super::Outcome;
use super::jobs::Jobserver;
use super::options::{AnalysisOptions, BaselineOptions, VERSIONS};
use super::output::{command_line, print, print_report_errors, save, shell_words};
use super::session::Session;
use crate::checks::CheckGroup;
use crate::report::Detail;
use crate::report::compliance::{self, Run};
use crate::report::formats::summary_line;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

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
    Ok(print_report_errors(&report))
}

fn compiler_version(compiler: &[OsString], directory: &Path) -> String {
    let output = std::process::Command::new(&compiler[0]).arg("--version").current_dir(directory).output();
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    format!("{}: {}", shell_words(compiler.iter().cloned()), text.lines().next().unwrap_or("unknown version"))
}
