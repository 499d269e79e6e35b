//! One renderer for each output format.

pub mod contracts;
mod gcc;
mod gitlab;
mod human;
mod json;
mod sarif;

pub use human::summary_line;

use super::baseline::Identity;
use super::{Detail, Obligation, Ordinals, Remark, Report, Verdict};
use crate::project::Project;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Source excerpts and a summary
    #[default]
    Human,
    /// FILE:LINE:COLUMN lines, for editors
    Gcc,
    /// Every function and obligation
    Json,
    /// SARIF 2.1.0, for GitHub code scanning
    Sarif,
    /// A GitLab Code Quality report
    Gitlab,
}

impl Format {
    /// How much of a report it shows.
    pub fn detail(self) -> Detail {
        if self == Format::Json { Detail::Everything } else { Detail::Findings }
    }

    pub fn render(self, report: &Report, project: &Project, colour: bool) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        match self {
            Format::Human => human::render(report, colour, &mut out)?,
            Format::Gcc => gcc::render(report, &mut out)?,
            Format::Json => json::render(report, &mut out)?,
            Format::Sarif => sarif::render(report, project, &mut out)?,
            Format::Gitlab => gitlab::render(report, project, &mut out)?,
        }
        Ok(out)
    }
}

/// A report's errors alone, as compiler-style lines.
pub fn render_errors(report: &Report, out: &mut impl Write) -> io::Result<()> {
    report.errors.iter().try_for_each(|error| gcc::line(out, &error.place, "error", &error.message))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Error,
    Warning,
}

impl Level {
    fn of(finding: &Obligation) -> Level {
        if finding.verdict == Verdict::Violated { Level::Error } else { Level::Warning }
    }

    fn name(self) -> &'static str {
        match self {
            Level::Error => "error",
            Level::Warning => "warning",
        }
    }
}

fn remarks(report: &Report) -> impl Iterator<Item = (Level, &Remark)> {
    let errors = report.errors.iter().map(|error| (Level::Error, error));
    errors.chain(report.warnings.iter().map(|warning| (Level::Warning, warning)))
}

fn fingerprint(value: &impl serde::Serialize) -> String {
    let bytes = serde_json::to_vec(value).expect("fingerprints are made of strings and numbers");
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&bytes))
}

/// The findings in source order, each with a name that no other has and that survives moved lines.
fn fingerprinted<'a>(report: &'a Report, project: &Project) -> Vec<(&'a Obligation, String)> {
    let mut ordinals = Ordinals::new();
    let open = report.obligations.iter().filter(|obligation| obligation.verdict.is_open());
    open.filter_map(|obligation| {
        let identity = Identity::of(&obligation.operation, project);
        let ordinal = ordinals.next(identity.clone());
        obligation.is_finding().then(|| (obligation, fingerprint(&(identity, ordinal))))
    })
    .collect()
}

fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
