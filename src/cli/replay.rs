//! `replay`: a C program that makes a violation happen.

use super::Outcome;
use super::jobs::Jobserver;
use super::options::{AnalysisOptions, SourceLine};
use super::output::print;
use super::trial::{is_file, print_errors, read_line, verify, with_sources};
use crate::checks::Check;
use crate::ir::SiteRef;
use crate::runnable::{self, Violation};
use crate::verdict::Verdict;
use crate::verify::Scope;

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
