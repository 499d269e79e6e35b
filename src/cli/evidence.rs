//! `replay`, `instrument`, `instance`, and the forms of `infer` that change the source.

use super::jobs::Jobserver;
use super::options::{AnalysisOptions, SourceLine};
use super::output::{note, print, save};
use super::session::Session;
use super::{Outcome, Status, analysis};
use crate::annotate::{self, Kind, Proposal, Trial, faulty_addition, function_anchor};
use crate::cache::Store;
use crate::checks::Check;
use crate::disk::{identity, resolve};
use crate::frontend::{Addition, on_deep_stack};
use crate::instance::{self, Answer};
use crate::ir::{Function, FunctionId, Provenance, Site, SiteRef};
use crate::report::Report;
use crate::report::assemble::{file_name, remark};
use crate::report::formats::render_errors;
use crate::runnable::{self, Sources, Violation};
use crate::settings::Settings;
use crate::text::{counted, printable, unknown_name};
use crate::verdict::{FunctionResult, Verdict};
use crate::verify::{CallGraph, Scope, is_listed};
use std::path::Path;

pub fn read(session: &Session, additions: &[Addition]) -> Trial {
    let read = || Trial::new(analysis::parse(session, additions), &session.settings);
    session.timings.stage("reading", || session.workers.pool.install(read))
}

fn verify(session: &Session, trial: &Trial, scope: Scope) -> Vec<FunctionResult> {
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
    let report = Report { errors, ..Report::default() };
    render_errors(&report, &mut std::io::stderr()).ok();
    if report.errors.is_empty() { Status::Clean } else { Status::Trouble }
}

fn with_sources<T: Send>(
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

pub fn replay(place: &SourceLine, check: Option<Check>, options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let (session, trial, functions) = read_line(place, options, jobserver)?;
    let (status, results, is_sought) = (
        print_errors(&session, &trial),
        verify(&session, &trial, Scope::Functions(&functions)),
        is_file(&session, &place.file),
    );
    let program = &trial.program;
    let obligations = results.iter().flat_map(|result| {
        result.obligations.iter().map(|it| (SiteRef { function: result.function, site: it.site }, &it.verdict))
    });
    let on_line: Vec<_> = obligations
        .filter(|&(site, _)| {
            let site = program.site(site);
            site.loc.line == place.line
                && check.is_none_or(|check| check == site.check)
                && is_sought(program.files.path(site.loc.file))
        })
        .collect();
    let violations = on_line.iter().filter_map(|&(site, verdict)| match verdict {
        Verdict::Violated(counterexample) => Some(Violation { site, counterexample }),
        _ => None,
    });
    let Some(violation) = violations.min_by_key(|it| program.site(it.site).check == Check::Termination) else {
        let is_open = on_line.iter().any(|(_, verdict)| matches!(verdict, Verdict::Unproved { .. }));
        let reason = match (on_line.len(), is_open) {
            (0, _) => "it has no obligation",
            (_, true) => "no failing input was found for what is unproved there",
            (_, false) => "its obligations are proved or required",
        };
        return Err(format!("nothing to replay at {}:{}: {reason}", place.file.display(), place.line));
    };
    let commands = &session.plan.commands;
    print(with_sources(&session, &trial, |sources| runnable::replay(sources, commands, &violation))?.as_bytes())?;
    Ok(status)
}

pub fn instrument(file: &Path, inferred: bool, mut options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    options.include_path(file);
    let session = Session::start(&options, false, jobserver)?;
    let mut trial = read(&session, &[]);
    let status = print_errors(&session, &trial);
    if inferred {
        let proposals = annotate::proposals(&trial, &verify(&session, &trial, Scope::All));
        let mut additions: Vec<_> =
            proposals.iter().filter(|it| it.kind == Kind::Pre).map(Proposal::addition).collect();
        loop {
            trial = read(&session, &additions);
            let Some(faulty) = trial.errors.iter().find_map(faulty_addition) else { break };
            note(&format!("Left out {}, which cannot be read back.", printable(&additions.remove(faulty).text)));
        }
    }
    let is_sought = is_file(&session, file);
    let is_readable = |unit: &crate::frontend::Unit| !unit.inputs.is_empty();
    let unit =
        trial.parsed.units.iter().position(|unit| is_readable(unit) && is_sought(trial.parsed.files.path(unit.file)));
    let unit = unit.ok_or_else(|| format!("cannot instrument {}", file.display()))?;
    print(&with_sources(&session, &trial, |sources| runnable::instrument(sources, unit))?)?;
    Ok(status)
}

pub fn annotate(write: bool, options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let mut session = Session::start(&options, false, jobserver)?;
    session.settings.describe_loops = true;
    // Each round verifies again only what the one before it changed, with the user's cache or without.
    let scratch = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    session.store = session.store.take().or_else(|| Store::open(scratch.path(), u64::MAX));
    let trial = read(&session, &[]);
    let status = print_errors(&session, &trial);
    let verify = |Trial { program, .. }: &Trial, drafting| {
        let settings = Settings { drafting, ..session.settings.clone() };
        session
            .workers
            .pool
            .install(|| analysis::with_job(&session, program, Scope::All, |job| job.verify(program, &settings)))
    };
    let (mut kept, withheld) = annotate::settle(&trial, |additions| read(&session, additions), verify);
    // A header outside the project is somebody else's.
    let (directory, root) = (&session.project.working_directory, &session.project.root);
    let is_named = |file: &Path| trial.parsed.units.iter().any(|unit| trial.parsed.files.path(unit.file) == file);
    kept.retain(|it| resolve(directory, &it.anchor.file).starts_with(root) || is_named(&it.anchor.file));
    let changes = annotate::changes(&trial, &kept)?;
    for change in &changes {
        if write {
            save(&change.file, &change.after)
        } else {
            print(&change.diff(&file_name(directory, &change.file)))
        }?;
    }
    for proposal in withheld {
        note(&format!(
            "Left out of {}, as it does not verify: {}",
            proposal.owner.0,
            printable(&proposal.addition().text)
        ));
    }
    if write {
        note(&format!("Wrote {} in {}.", counted(kept.len(), "clause"), counted(changes.len(), "file")));
    }
    if kept.iter().any(|proposal| !proposal.anchor.short_keywords) {
        note("The build needs surec.h: add -I\"$(surec headers)\", or copy it with `surec headers --write DIR`.");
    }
    Ok(status)
}

/// `name` is that of a function, or `FILE:NAME`.
fn function_named(session: &Session, trial: &Trial, name: &str) -> Result<FunctionId, String> {
    let program = &trial.program;
    let (file, name) =
        name.rsplit_once(':').map_or((None, name), |(file, name)| (Some(is_file(session, Path::new(file))), name));
    let is_candidate =
        |it: &Function| is_listed(it) && file.as_ref().is_none_or(|is| is(program.files.path(it.loc.file)));
    let listed: Vec<_> = program.function_ids().filter(|&id| is_candidate(program.function(id))).collect();
    let mut named = listed.iter().copied().filter(|&id| program.function(id).name == name);
    let first = named
        .next()
        .ok_or_else(|| unknown_name("function", name, listed.iter().map(|&id| &*program.function(id).name)))?;
    if named.any(|other| program.function(other).loc != program.function(first).loc) {
        return Err(format!("several files define `{name}`; choose one as FILE:{name}"));
    }
    Ok(first)
}

pub fn instance(name: &str, condition: &str, options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let session = Session::start(&options, false, jobserver)?;
    let plain = read(&session, &[]);
    let status = print_errors(&session, &plain);
    let function = plain.program.function(function_named(&session, &plain, name)?);
    let anchor = function_anchor(&plain.parsed, function)
        .ok_or_else(|| format!("a macro defines `{name}`, so it can take no claim"))?;
    let addition = annotate::Anchor { short_keywords: false, ..anchor }.addition("post", &format!("({condition})"));
    let mut trial = read(&session, &[addition]);
    if let Some(error) = trial.errors.iter().find(|error| !plain.errors.contains(error)) {
        return Err(format!("in `{}`: {}", printable(condition), error.message));
    }
    let id = function_named(&session, &trial, name)?;
    let answer = session
        .workers
        .pool
        .install(|| instance::search(&mut trial, id, |trial, copy| verify(&session, trial, Scope::Functions(&[copy]))));
    let (claim, inputs) = (format!("`{}` true when {name} returns", printable(condition)), "No inputs");
    let (text, outcome) = match answer.ok_or_else(|| format!("`{}` is not modelled", printable(condition)))? {
        Answer::Found(values) => {
            let rows: String =
                values.iter().map(|(name, value)| format!("\n    {} = {value}", printable(name))).collect();
            (format!("These inputs make {claim}:{rows}"), Status::Clean)
        }
        Answer::Impossible(pre) if pre.is_empty() => (format!("{inputs} make {claim}: none exist."), Status::Findings),
        Answer::Impossible(pre) => (
            format!("{inputs} make {claim}: none exist that meet the inferred pre({}).", pre.join("; ")),
            Status::Findings,
        ),
        Answer::NotFound { depth } => {
            let reach = depth.map_or("the search was inconclusive".to_owned(), |depth| {
                format!("there are none up to depth {depth}")
            });
            (format!("{inputs} were found that make {claim}: {reach}."), Status::Findings)
        }
    };
    print(format!("{text}\n").as_bytes())?;
    Ok(if status == Status::Trouble { status } else { outcome })
}
