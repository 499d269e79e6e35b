//! The report as one page that needs no other file. Its script only filters what is there.

use super::Run;
use super::listing::Listings;
use super::status::{Assessment, Status};
use super::table::Table;
use crate::report::formats::summary_line;
use crate::report::{Obligation, Report, Verdict};
use html_escape::encode_quoted_attribute as escape;
use std::collections::BTreeMap;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const VERDICTS: [Verdict; 4] = [Verdict::Violated, Verdict::Unproved, Verdict::Required, Verdict::Proved];
/// A column with one of these names gets a menu that filters its table.
const FILTERED: [&str; 8] = ["File", "Check", "Verdict", "Standing", "Category", "Status", "Coverage", "Kind"];

pub fn page(report: &Report, assessments: &[Assessment], tables: &[Table], run: &Run) -> String {
    let listings = Listings::new(report);
    let title = run.title();
    let title = escape(&title);
    let links: String = tables.iter().map(|table| format!("<a href='#{}'>{}</a>", table.slug, table.title)).collect();
    let sections: String = tables.iter().map(|table| section(table, &listings)).collect();
    format!(
        "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\
         <title>{title}</title><style>\n{STYLE}</style></head><body>\n\
         <header><h1>{title}</h1><p>{summary}</p></header>\n\
         <nav><a href='#overview'>Overview</a>{links}<a href='#source'>Source</a></nav>\n\
         <main>{overview}{sections}{source}</main>\n<script>\n{SCRIPT}</script></body></html>\n",
        summary = summary_line(report),
        overview = overview(report, assessments, &listings),
        source = listings.section(),
    )
}

/// How many obligations have each of [`VERDICTS`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Tally([usize; 4]);

impl Tally {
    fn of<'a>(obligations: impl IntoIterator<Item = &'a Obligation>) -> Tally {
        obligations.into_iter().fold(Tally::default(), Tally::with)
    }

    fn with(mut self, obligation: &Obligation) -> Tally {
        self.0
            .iter_mut()
            .zip(VERDICTS)
            .for_each(|(count, verdict)| *count += usize::from(verdict == obligation.verdict));
        self
    }

    fn bar(self) -> String {
        let parts = VERDICTS.iter().zip(self.0).filter(|(_, count)| *count > 0).map(|(verdict, count)| {
            format!("<i class='{0}' style='flex-grow:{count}' title='{count} {0}'>{count}</i>", verdict.name())
        });
        format!("<span class='bar'>{}</span>", parts.collect::<String>())
    }
}

fn overview(report: &Report, assessments: &[Assessment], listings: &Listings) -> String {
    let meanings = [
        "fail on a known input, or break a rule as written",
        "are neither proved nor refuted",
        "hold given an inferred precondition",
        "always hold",
    ];
    let cards =
        VERDICTS.iter().zip(Tally::of(&report.obligations).0).zip(meanings).map(|((verdict, count), meaning)| {
            format!("<div class='card {0}'><b>{count}</b> {0}<small>{meaning}</small></div>", verdict.name())
        });
    let mut notices = String::new();
    if !report.errors.is_empty() {
        notices += "<p class='alert violated'>Some code could not be analysed. See <a href='#assumptions'>Assumptions</a>.</p>";
    }
    let accepted =
        report.obligations.iter().filter(|each| each.verdict.is_open() && !each.is_finding() && !each.over_budget);
    if let accepted @ 1.. = accepted.map(|each| 1 + each.stands_for).sum::<usize>() {
        notices += &format!("<p>These figures include {accepted} allowed or in the baseline.</p>");
    }

    let (mut by_file, mut by_check) = (BTreeMap::<&str, Tally>::new(), BTreeMap::<&str, Tally>::new());
    for obligation in &report.obligations {
        for (map, key) in
            [(&mut by_file, &*obligation.operation.place.file), (&mut by_check, obligation.operation.check.name())]
        {
            let tally = map.entry(key).or_default();
            *tally = tally.with(obligation);
        }
    }
    let by_file = chart("By file", by_file, |file| listings.link(file, None, file));
    let by_check = chart("By check", by_check, str::to_owned);

    let checked = assessments.iter().filter(|each| !matches!(each.status, Status::NotChecked | Status::Disapplied));
    let mut checked: Vec<_> = checked.collect();
    checked.sort_by_key(|assessment| assessment.status);
    let rows = checked.iter().map(|Assessment { guideline, obligations, status, .. }| {
        let bar = Tally::of(obligations.iter().copied()).bar();
        format!("<span title='{}'>{} {}</span>{bar}", escape(guideline.topic), guideline.name(), badge(status.name()))
    });
    format!(
        "<section id='overview'><div class='cards'>{}</div>{notices}<div class='charts'>{by_file}{by_check}\
         <div><h3>By guideline</h3><div class='chart'>{}</div><p>{} other guidelines are not checked.</p></div></div></section>\n",
        cards.collect::<String>(),
        rows.collect::<String>(),
        assessments.len() - checked.len(),
    )
}

/// A bar for each name, the worst first.
fn chart(title: &str, tallies: BTreeMap<&str, Tally>, label: impl Fn(&str) -> String) -> String {
    let mut tallies = Vec::from_iter(tallies);
    tallies.sort_by_key(|(_, tally)| std::cmp::Reverse(*tally));
    let rows: String =
        tallies.iter().map(|(name, tally)| format!("<span>{}</span>{}", label(name), tally.bar())).collect();
    format!("<div><h3>{title}</h3><div class='chart'>{rows}</div></div>")
}

/// For one of our own names of verdicts and statuses.
pub fn badge(name: &str) -> String {
    format!("<span class='badge {}'>{name}</span>", name.to_lowercase().replace(' ', "-"))
}

/// A message, with what it quotes in backticks set as code.
pub fn prose(text: &str) -> String {
    let parts = text.split('`').enumerate().map(|(index, part)| match index % 2 {
        0 => escape(part).into_owned(),
        _ => format!("<code>{}</code>", escape(part)),
    });
    parts.collect()
}

fn section(table: &Table, listings: &Listings) -> String {
    let Table { slug, title, introduction, columns, rows } = table;
    let mut html = format!("<section id='{slug}'><h2>{title}</h2><p>{introduction}</p>");
    if rows.is_empty() {
        return html + "<p>None.</p></section>\n";
    }
    html += "<div class='scroll'><table class='filtered'><thead><tr>";
    for column in *columns {
        html += &format!("<th{}>{column}</th>", if FILTERED.contains(column) { " data-menu" } else { "" });
    }
    html += "</tr></thead><tbody>\n";
    for row in rows {
        html += "<tr>";
        for (index, (column, cell)) in columns.iter().zip(row).enumerate() {
            html += &match *column {
                "Verdict" | "Status" => format!("<td>{}", badge(cell)),
                "Line" => format!("<td>{}", listings.link(&row[index - 1], Some(cell), cell)),
                "Details" => format!("<td class='long'>{}", prose(cell)),
                "Guideline" | "Check" => format!("<td class='whole'>{}", escape(cell)),
                _ => format!("<td>{}", escape(cell)),
            };
        }
        html += "\n";
    }
    html + "</tbody></table></div></section>\n"
}
