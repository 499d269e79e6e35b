//! The pipeline from compiler commands to a report. It runs on the current rayon pool.

use crate::cache::{RunCache, Store};
use crate::checks::Check;
use crate::disk::resolve;
use crate::frontend::{self, Command, Parsed};
use crate::ir::{Program, Provenance};
use crate::lower;
use crate::misra;
use crate::report::assemble::{assemble, file_name, remark};
use crate::report::{AllowComment, Place, Report};
use crate::settings::Settings;
use crate::text::counted;
use crate::verify;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A program that is ready to be verified.
pub struct Loaded {
    pub program: Program,
    pub parsed: Parsed,
    /// What reading it had to say: errors, warnings, assumptions and `allow` comments.
    pub report: Report,
    /// Every file that was read.
    pub inputs: BTreeSet<PathBuf>,
}

pub fn load(commands: &[Command], settings: &Settings, directory: &Path) -> Loaded {
    let parsed = frontend::parse_all(commands);
    let lowered = lower::lower(&parsed, settings);
    let report = Report {
        errors: parsed.errors.iter().chain(&lowered.errors).map(|error| remark(directory, error)).collect(),
        warnings: parsed.warnings.iter().map(|warning| remark(directory, warning)).collect(),
        assumptions: lowered.assumptions,
        allow_comments: allow_comments(&parsed, directory),
        ..Report::default()
    };
    let inputs = parsed.units.iter().flat_map(|unit| &unit.inputs).map(|file| resolve(directory, file)).collect();
    Loaded { program: lowered.program, parsed, report, inputs }
}

pub fn run(commands: &[Command], settings: &Settings, directory: &Path, store: Option<&Store>) -> Report {
    if commands.is_empty() {
        return Report::default();
    }
    let cache = store.map(|store| RunCache::new(store, commands, settings, directory));
    if let Some(report) = cache.as_ref().and_then(RunCache::get) {
        return report;
    }

    // The bar is drawn on a terminal only.
    let bar = ProgressBar::new(0).with_style(style("{msg}")).with_finish(ProgressFinish::AndClear);
    bar.set_message(format!("Reading {}", counted(commands.len(), "file")));
    let Loaded { program, parsed, mut report, inputs } = load(commands, settings, directory);

    let listed = program.functions.iter().filter(|each| each.provenance == Provenance::User && each.body.is_some());
    bar.set_length(listed.count() as u64);
    bar.set_style(style("Verifying [{bar:30}] {pos}/{len} {wide_msg}"));
    bar.set_message("");
    let results = verify::verify(&program, settings, store, &|finished| {
        bar.set_message(program.function(finished).name.clone());
        bar.inc(1);
    });
    assemble(&mut report, &program, &results, directory);
    report.obligations.extend(misra::obligations(&parsed, settings, &report.allow_comments, directory));
    drop(bar);

    // An error may come from a file that is missing, which `inputs` cannot show.
    if let Some(cache) = cache.filter(|_| report.errors.is_empty()) {
        cache.put(inputs, &report);
    }
    store.inspect(|store| store.trim());
    report
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is well formed").progress_chars("=> ")
}

fn allow_comments(parsed: &Parsed, directory: &Path) -> Vec<AllowComment> {
    let comments = parsed.allows.iter().filter_map(|allow| {
        let file = file_name(directory, parsed.files.path(allow.file));
        let place = Place { file, line: allow.line, ..Place::default() };
        Some(AllowComment { place, check: Check::named(&allow.check)?, reason: allow.reason.clone() })
    });
    comments.collect()
}
