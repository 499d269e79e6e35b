//! `explain`: the reasoning behind the verdicts on one line, as tables.

use super::jobs::Jobserver;
use super::options::{AnalysisOptions, SourceLine};
use super::output::print;
use super::trial::{is_file, print_errors, read_line};
use super::{Outcome, Status, analysis};
use crate::report::assemble::assemble;
use crate::report::{Detail, Obligation, Report, Verdict};
use crate::source::Loc;
use crate::text::printable;
use crate::verify::{Job, Scope, Step};
use indexmap::IndexSet;

pub fn explain(place: &SourceLine, options: AnalysisOptions, jobserver: &Jobserver) -> Outcome {
    let (session, trial, functions) = read_line(place, options, jobserver)?;
    let (status, program, is_sought) = (print_errors(&session, &trial), &trial.program, is_file(&session, &place.file));
    let nothing = || format!("nothing to explain at {}:{}: it has no obligation", place.file.display(), place.line);
    let (file, _) = program.files.iter().find(|(_, path)| is_sought(path)).ok_or_else(nothing)?;
    let line = Loc { file, line: place.line, ..Loc::default() };
    let explain = |job: Job| job.explain(program, &session.settings, line);
    let (results, explanations) =
        session.workers.pool.install(|| analysis::with_job(&session, program, Scope::Functions(&functions), explain));

    let mut explained = Vec::new();
    for explanation in explanations {
        let Some(mut result) = results.iter().find(|result| result.function == explanation.function).cloned() else {
            continue;
        };
        result.obligations.retain(|obligation| obligation.site == explanation.site);
        result.suspicions.clear();
        let mut report = Report::default();
        assemble(&mut report, program, vec![result], &session.project.working_directory, Detail::Everything);
        explained.extend(report.obligations.pop().map(|obligation| (obligation, explanation.steps)));
    }
    if explained.is_empty() {
        return Err(nothing());
    }
    explained.sort_by_key(|(obligation, _)| std::cmp::Reverse(obligation.verdict));
    let has_findings = explained.iter().any(|(it, _)| it.verdict.is_open() && it.allowed.is_none());
    let is_plain =
        |(obligation, steps): &(Obligation, Vec<Step>)| steps.is_empty() && obligation.verdict == Verdict::Proved;
    let (plain, reasoned): (Vec<_>, Vec<_>) = explained.into_iter().partition(is_plain);
    let mut sections: IndexSet<String> =
        reasoned.iter().map(|(obligation, steps)| section(obligation, steps)).collect();
    if !plain.is_empty() {
        let list: IndexSet<String> = plain.iter().map(|(obligation, _)| format!("  {}", heading(obligation))).collect();
        sections.insert(format!(
            "The types, the constants or the ambient conditions decide these:\n{}",
            String::from_iter(list)
        ));
    }
    print(Vec::from_iter(sections).join("\n").as_bytes())?;
    Ok(if has_findings && status == Status::Clean { Status::Findings } else { status })
}

fn heading(obligation: &Obligation) -> String {
    format!("{} ({}): {}\n", obligation.verdict.name(), obligation.operation.check.name(), obligation.message())
}

fn section(obligation: &Obligation, steps: &[Step]) -> String {
    let titles = ["line", "variables", "known", "why", "left to prove"].map(String::from);
    let row = |step: &Step| {
        [&step.line.to_string(), &step.variables, &step.known, &step.why, &step.left]
            .map(|text| printable(text).to_string())
    };
    let rows: Vec<[String; 5]> = [titles].into_iter().chain(steps.iter().map(row)).collect();
    let widths: [usize; 5] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut text = heading(obligation);
    for row in rows.iter().filter(|_| !steps.is_empty()) {
        let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        text += &format!("  {}\n", cells.join(" | ").trim_end());
    }
    obligation.notes().iter().fold(text, |text, note| format!("{text}  = {note}\n"))
}
