//! What the commands share that work on the program itself, and not on a report.

use super::jobs::Jobserver;
use super::options::{AnalysisOptions, SourceLine};
use super::output::{note, print_report_errors};
use super::session::Session;
use super::{Status, analysis};
use crate::annotate::Trial;
use crate::disk::{identity, resolve};
use crate::frontend::{Addition, on_deep_stack};
use crate::ir::{Function, FunctionId, Provenance, Site};
use crate::report::Report;
use crate::report::assemble::{file_name, remark};
use crate::runnable::Sources;
use crate::verdict::FunctionResult;
use crate::verify::{CallGraph, Scope};
use std::path::Path;

pub fn read(session: &Session, additions: &[Addition]) -> Trial {
    let read = || Trial::new(analysis::parse(session, additions), &session.settings);
    session.timings.stage("reading", || session.workers.pool.install(read))
}

pub fn verify(session: &Session, trial: &Trial, scope: Scope) -> Vec<FunctionResult> {
    session.workers.pool.install(|| analysis::verify(session, &trial.program, scope))
}

/// Starts a command about one line, and gives the functions that have an obligation there.
pub fn read_line(
    place: &SourceLine,
    mut options: AnalysisOptions,
    jobserver: &Jobserver,
) -> Result<(Session, Trial, Vec<FunctionId>), String> {
    let is_alone = options.default_to(&place.file, &super::working_directory()?)?;
    let session = Session::start(&options, false, jobserver)?;
    let trial = read(&session, &[]);
    let (program, is_sought) = (&trial.program, is_file(&session, &place.file));
    let is_there = |site: &Site| site.loc.line == place.line && is_sought(program.files.path(site.loc.file));
    let functions: Vec<_> =
        program.function_ids().filter(|&id| program.function(id).sites.iter().any(is_there)).collect();
    let is_missing = |it: &&Function| it.provenance == Provenance::User && it.body.is_none() && !it.contract.written;
    let graph = CallGraph::new(program);
    let mut callees = functions.iter().flat_map(|id| &graph.callees[id.index()]).map(|&id| program.function(id));
    if let Some(missing) = callees.find(is_missing).filter(|_| is_alone) {
        let file = place.file.display();
        note(&format!(
            "Read only {file}, where `{}` has no body. Other files can follow {file}:{}.",
            missing.name, place.line
        ));
    }
    Ok((session, trial, functions))
}

/// Prints the errors in the input, and gives the status of a command that has otherwise succeeded.
pub fn print_errors(session: &Session, trial: &Trial) -> Status {
    let errors = session.plan.errors.iter().chain(&trial.errors);
    let errors = errors.map(|error| remark(&session.project.working_directory, error)).collect();
    print_report_errors(&Report { errors, ..Report::default() })
}

pub fn with_sources<T: Send>(
    session: &Session,
    trial: &Trial,
    work: impl FnOnce(&Sources) -> T + Send,
) -> Result<T, String> {
    let directory = &session.project.working_directory;
    on_deep_stack(|| work(&Sources::new(&trial.parsed, &trial.program, |path| file_name(directory, path))))
}

/// A test for any path that leads to the file.
pub fn is_file(session: &Session, sought: &Path) -> impl Fn(&Path) -> bool + use<> {
    let directory = session.project.working_directory.clone();
    let sought = identity(&resolve(&directory, sought));
    move |path| identity(&resolve(&directory, path)) == sought
}
