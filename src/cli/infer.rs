//! `infer`: inferred contracts, printed or put into the source.

use super::jobs::Jobserver;
use super::options::AnalysisOptions;
use super::output::{note, print, print_report_errors, save};
use super::session::Session;
use super::trial::{print_errors, read};
use super::{Outcome, analysis};
use crate::annotate::{self, Purpose, Trial};
use crate::cache::Store;
use crate::disk::resolve;
use crate::report::Detail;
use crate::report::assemble::file_name;
use crate::report::formats::contracts;
use crate::settings::Settings;
use crate::text::{counted, printable};
use crate::verify::Scope;
use std::path::Path;

pub fn infer(options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let mut session = Session::start(&options, false, jobserver)?;
    session.settings.describe_loops = true;
    let report = session.report(None, Detail::Findings);
    print(contracts::render(&report).as_bytes())?;
    if let findings @ 1.. = report.findings().len() {
        note(&format!("These contracts leave {}; `surec check` has the details.", counted(findings, "finding")));
    }
    Ok(print_report_errors(&report))
}

pub fn annotate(write: bool, options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let mut session = Session::start(&options, false, jobserver)?;
    session.settings.describe_loops = true;
    // Each round verifies again only what the one before it changed, with the user's cache or without.
    let scratch = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    session.store = session.store.take().or_else(|| Store::open(scratch.path(), u64::MAX));
    let trial = read(&session, &[]);
    let status = print_errors(&session, &trial);
    let verify = |Trial { program, .. }: &Trial, purpose, scope: Scope| {
        let require_contracts = session.settings.require_contracts || purpose == Purpose::ContractsAlone;
        let settings =
            Settings { drafting: purpose == Purpose::Drafting, require_contracts, ..session.settings.clone() };
        session
            .workers
            .pool
            .install(|| analysis::with_job(&session, program, scope, |job| job.verify(program, &settings)))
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
