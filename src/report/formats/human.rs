//! Findings for a terminal, with the source that they concern.

use super::{Level, remarks};
use crate::checks::Check;
use crate::report::sources::Sources;
use crate::report::{Obligation, Place, Report, Verdict};
use crate::text::{counted, printable};
use codespan_reporting::diagnostic::{Diagnostic, Label, LabelStyle, Severity};
use codespan_reporting::files::{Files, SimpleFiles};
use codespan_reporting::term::termcolor::{Ansi, NoColor, WriteColor};
use codespan_reporting::term::{self, Config};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::io::{self, Write};

/// A longer line, such as a generated table's, is named but not quoted.
const LONGEST_LINE: usize = 400;

pub fn render(report: &Report, colour: bool, out: &mut impl Write) -> io::Result<()> {
    if colour { write_all(report, &mut Ansi::new(out)) } else { write_all(report, &mut NoColor::new(out)) }
}

fn write_all(report: &Report, out: &mut impl WriteColor) -> io::Result<()> {
    let mut excerpts = Excerpts::default();
    let findings = report.findings();
    let mut diagnostics: Vec<_> =
        findings.chunk_by(|a, b| share_a_cause(a, b)).map(|group| excerpts.finding(group[0], &group[1..])).collect();
    for (level, remark) in remarks(report) {
        let mut lines = remark.message.lines().map(|line| printable(line).into_owned());
        let mut diagnostic = Diagnostic::new(severity(level)).with_message(lines.next().unwrap_or_default());
        excerpts.point(&mut diagnostic, LabelStyle::Primary, &remark.place, "");
        diagnostics.push(diagnostic.with_notes_iter(lines));
    }
    let config = Config::default();
    for diagnostic in &diagnostics {
        term::emit_to_write_style(out, &config, &excerpts.files, diagnostic).map_err(io::Error::other)?;
    }
    writeln!(out, "{}", summary_line(report))
}

/// Where too little is known of a pointer, every check of one access through it stays open.
fn share_a_cause(a: &Obligation, b: &Obligation) -> bool {
    let is_about_an_access = |finding: &Obligation| {
        finding.verdict == Verdict::Unproved
            && matches!(
                finding.operation.check,
                Check::Null | Check::Lifetime | Check::Bounds | Check::ReadOnly | Check::Uninit
            )
    };
    (&a.operation.place, &a.operation.text) == (&b.operation.place, &b.operation.text)
        && is_about_an_access(a)
        && is_about_an_access(b)
}

fn severity(level: Level) -> Severity {
    match level {
        Level::Error => Severity::Error,
        Level::Warning => Severity::Warning,
    }
}

pub fn summary_line(report: &Report) -> String {
    let summary = report.summary();
    let mut line = format!(
        "{}: {} violated, {} unproved, {} required, {} proved",
        counted(report.functions.len(), "function"),
        summary.violated,
        summary.unproved,
        summary.required,
        summary.proved
    );
    let unchecked = counted(summary.unchecked_preconditions, "inferred precondition");
    let extras = [
        (summary.allowed, format!(", {} allowed", summary.allowed)),
        (summary.baselined, format!(", {} in the baseline", summary.baselined)),
        (summary.unchecked_preconditions, format!("; {unchecked} that no analysed call checks")),
        (report.errors.len(), format!("; {}", counted(report.errors.len(), "error"))),
    ];
    line.extend(extras.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text));
    line
}

#[derive(Default)]
struct Excerpts {
    sources: Sources,
    files: SimpleFiles<String, String>,
    ids: FxHashMap<String, usize>,
}

impl Excerpts {
    fn finding(&mut self, finding: &Obligation, others: &[&Obligation]) -> Diagnostic<usize> {
        let operation = &finding.operation;
        let mut diagnostic = Diagnostic::new(severity(Level::of(finding)))
            .with_code(operation.check.name())
            .with_message(format!("{}: {}", finding.verdict.name(), finding.message()));
        self.point(&mut diagnostic, LabelStyle::Primary, &operation.place, &finding.need().unwrap_or_default());

        let trail = finding.trail();
        for (step, words) in trail.iter().filter(|(step, _)| step.place != operation.place) {
            self.point(&mut diagnostic, LabelStyle::Secondary, &step.place, words);
        }
        if trail.len() > 2 {
            let functions: Vec<_> = trail.iter().map(|(step, _)| step.function.as_str()).collect();
            diagnostic.notes.push(format!("path: {}", functions.join(" -> ")));
        }
        if !others.is_empty() {
            let checks: IndexSet<_> = others.iter().map(|other| other.operation.check.name()).collect();
            diagnostic.notes.push(format!("also unproved for this access: {}", Vec::from_iter(checks).join(", ")));
        }
        diagnostic.with_notes(finding.notes())
    }

    /// Underlines a place, or names it in a note where its line cannot be shown.
    fn point(&mut self, diagnostic: &mut Diagnostic<usize>, style: LabelStyle, place: &Place, words: &str) {
        match self.label(style, place) {
            Some(label) => diagnostic.labels.push(label.with_message(words)),
            None if place.file.is_empty() => {}
            None if words.is_empty() => diagnostic.notes.push(printable(&format!("at {place}")).into_owned()),
            None => diagnostic.notes.push(printable(&format!("at {place}: {words}")).into_owned()),
        }
    }

    fn label(&mut self, style: LabelStyle, place: &Place) -> Option<Label<usize>> {
        let source = self.sources.get(&place.file);
        source.line(place.line).filter(|line| line.len() <= LONGEST_LINE)?;
        let id = *self.ids.entry(place.file.clone()).or_insert_with(|| {
            let text = source.lines().map(|line| printable(&line).into_owned() + "\n").collect();
            self.files.add(printable(&place.file).into_owned(), text)
        });
        let (before, within) = source.split(place)?;
        let start = self.files.line_range(id, place.line as usize - 1).ok()?.start + printable(&before).len();
        let range = start..start + printable(&within).len();
        // A column inside a character, as after an edit during the run, has no range.
        self.files.source(id).ok()?.get(range.clone())?;
        Some(Label::new(style, id, range))
    }
}
