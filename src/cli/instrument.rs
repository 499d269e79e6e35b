//! `instrument`: a file with its contracts as run-time checks.

use super::Outcome;
use super::jobs::Jobserver;
use super::options::AnalysisOptions;
use super::output::{note, print};
use super::session::Session;
use super::trial::{is_file, print_errors, read, verify, with_sources};
use crate::annotate::{self, Kind, Proposal, faulty_addition};
use crate::runnable::{self};
use crate::text::printable;
use crate::verify::Scope;
use std::path::Path;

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
