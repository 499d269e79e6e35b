//! `instance`: inputs that make a claim true on return.

use super::jobs::Jobserver;
use super::options::AnalysisOptions;
use super::output::print;
use super::session::Session;
use super::trial::{is_file, print_errors, read, verify};
use super::{Outcome, Status};
use crate::annotate::{self, Trial, function_anchor};
use crate::instance::{self, Answer};
use crate::ir::{Function, FunctionId};
use crate::text::{printable, unknown_name};
use crate::verify::{Scope, is_listed};
use std::path::Path;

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
