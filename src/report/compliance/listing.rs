//! The page's source view: each line's verdicts, each function's contract and each counterexample.

use super::html::{badge, prose};
use crate::report::formats::contracts::annotations;
use crate::report::sources::Sources;
use crate::report::{Function, Obligation, Report, Verdict};
use crate::text::{counted, printable};
use html_escape::encode_quoted_attribute as escape;
use std::collections::BTreeMap;

#[derive(Default)]
struct Line<'a> {
    functions: Vec<&'a Function>,
    obligations: Vec<&'a Obligation>,
}

#[derive(Default)]
struct Listing<'a> {
    number: usize,
    lines: BTreeMap<u32, Line<'a>>,
}

pub struct Listings<'a>(BTreeMap<&'a str, Listing<'a>>);

impl<'a> Listings<'a> {
    pub fn new(report: &'a Report) -> Listings<'a> {
        let mut files: BTreeMap<&str, Listing> = BTreeMap::new();
        for function in &report.functions {
            let place = &function.place;
            files.entry(&place.file).or_default().lines.entry(place.line).or_default().functions.push(function);
        }
        for obligation in &report.obligations {
            let place = &obligation.operation.place;
            files.entry(&place.file).or_default().lines.entry(place.line).or_default().obligations.push(obligation);
        }
        files.values_mut().enumerate().for_each(|(number, listing)| listing.number = number);
        Listings(files)
    }

    /// `text`, as a link to a file or one of its lines where that file is listed.
    pub fn link(&self, file: &str, line: Option<&str>, text: &str) -> String {
        let line = line.map(|line| format!("-{line}")).unwrap_or_default();
        match self.0.get(file) {
            Some(listing) => format!("<a href='#f{}{line}'>{}</a>", listing.number, escape(text)),
            None => escape(text).into_owned(),
        }
    }

    pub fn section(&self) -> String {
        let files: String = self.0.iter().map(|(file, listing)| self.file(file, listing)).collect();
        format!(
            "<section id='source'><h2>Source</h2><p>A line has the colour of its worst verdict. Open a marked line to \
             see all its obligations.</p>{files}</section>\n"
        )
    }

    fn file(&self, file: &str, listing: &Listing) -> String {
        let obligations = || listing.lines.values().flat_map(|line| &line.obligations);
        let open = obligations().filter(|obligation| obligation.verdict.is_open()).count();
        let mut html = format!(
            "<details class='file' id='f{}'><summary>{} <small>{}, {open} violated or unproved</small></summary>\n",
            listing.number,
            escape(file),
            counted(obligations().count(), "obligation"),
        );
        let plain = Line::default();
        for (number, text) in (1..).zip(Sources::default().get(file).lines()) {
            let line = listing.lines.get(&number).unwrap_or(&plain);
            html.extend(line.functions.iter().map(|function| contract(function)));
            let id = format!("f{}-{number}", listing.number);
            let code = format!("<b>{number}</b>{}", escape(&printable(&text)));
            html += &match line.obligations.iter().map(|obligation| obligation.verdict).max() {
                None => format!("<div class='line' id='{id}'>{code}</div>\n"),
                Some(worst) => format!(
                    "<details id='{id}'{}><summary class='line {}'>{code}</summary><ul>{}</ul></details>\n",
                    if worst.is_open() { " open" } else { "" },
                    worst.name(),
                    line.obligations.iter().map(|obligation| self.item(obligation)).collect::<String>(),
                ),
            };
        }
        html + "</details>\n"
    }

    fn item(&self, obligation: &Obligation) -> String {
        let mut notes = Vec::new();
        if obligation.verdict != Verdict::Proved {
            notes.extend(obligation.need().into_iter().chain(obligation.notes()).map(|note| prose(&note)));
            for (step, words) in obligation.trail().iter().filter(|(step, _)| step.place != obligation.operation.place)
            {
                let link = self.link(&step.place.file, Some(&step.place.line.to_string()), &step.place.to_string());
                notes.push(format!("{link}: {}", prose(words)));
            }
            notes.extend(obligation.allowed.as_ref().map(|reason| format!("allowed: {}", escape(reason))));
        }
        let notes: String = notes.iter().map(|note| format!("<p>{note}</p>")).collect();
        let check = obligation.operation.check.name();
        format!(
            "<li>{} <small>{check}</small> {}{notes}",
            badge(obligation.verdict.name()),
            prose(&obligation.message())
        )
    }
}

fn contract(function: &Function) -> String {
    match annotations(function, |_| true).join("\n") {
        text if text.is_empty() => text,
        text => format!(
            "<pre class='contract'><small>Contract of {}</small>\n{}</pre>",
            escape(&function.name),
            escape(&text)
        ),
    }
}
