//! `surec report`: the documents that an assessor asks for under MISRA Compliance:2020.

mod guidelines;
mod html;
mod listing;
mod status;
mod table;
mod tables;

pub use guidelines::guidelines;

use super::Report;
use crate::project::Project;
use crate::settings::Settings;
use guidelines::Guideline;
use std::collections::BTreeSet;

/// How the report was made.
pub struct Run<'a> {
    pub version: String,
    pub invocation: String,
    pub compilers: BTreeSet<String>,
    pub commands: Vec<String>,
    pub settings: &'a Settings,
    pub project: &'a Project,
}

impl Run<'_> {
    fn title(&self) -> String {
        format!("Verification report: {}", self.project.root.file_name().unwrap_or_default().to_string_lossy())
    }
}

/// Each file's name and contents.
pub fn documents(report: &Report, guidelines: &[Guideline], run: &Run) -> Vec<(String, Vec<u8>)> {
    let assessments = status::assess(report, guidelines, run);
    let tables = tables::all(report, &assessments, run);
    let mut documents: Vec<_> = tables.iter().map(|table| (format!("{}.csv", table.slug), table.csv())).collect();
    let title = format!("# {}\n\n{}\n", table::markdown_text(&run.title()), super::formats::summary_line(report));
    let markdown = tables.iter().fold(title, |text, table| text + &table.markdown());
    documents.push(("report.md".to_owned(), markdown.into_bytes()));
    documents.push(("index.html".to_owned(), html::page(report, &assessments, &tables, run).into_bytes()));
    documents
}
