//! The contents of each document.

use super::Run;
use super::status::Assessment;
use super::table::Table;
use crate::checks::Check;
use crate::project::Deviation;
use crate::report::policy::deviation_for;
use crate::report::{Obligation, Report, Verdict};
use std::collections::BTreeMap;

const NOT_RECORDED: &str = "not recorded";

pub fn all(report: &Report, assessments: &[Assessment], run: &Run) -> Vec<Table> {
    vec![
        findings(report, assessments),
        summary(assessments),
        deviations(report, assessments, run),
        plan(assessments, run),
        assumptions(report),
        options(run),
    ]
}

fn joined<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

fn guidelines_of(obligations: &[&Obligation], assessments: &[Assessment]) -> String {
    let attached = assessments.iter().map(|each| each.guideline).filter(|guideline| !guideline.checks.is_empty());
    let concerned = attached.filter(|guideline| obligations.iter().any(|obligation| guideline.concerns(obligation)));
    joined(concerned.map(|guideline| guideline.name()))
}

fn findings(report: &Report, assessments: &[Assessment]) -> Table {
    let mut open: Vec<_> =
        report.obligations.iter().filter(|each| each.verdict.is_open() && !each.over_budget).collect();
    open.sort_by_key(|obligation| (!obligation.is_finding(), std::cmp::Reverse(obligation.verdict)));
    let row = |obligation: &Obligation| {
        let operation = &obligation.operation;
        let standing = match obligation.allowed {
            Some(_) => "allowed",
            None if obligation.baselined => "baseline",
            None => "open",
        };
        vec![
            operation.place.file.clone(),
            operation.place.line.to_string(),
            operation.function.clone(),
            operation.check.name().to_owned(),
            obligation.verdict.name().to_owned(),
            standing.to_owned(),
            guidelines_of(&[obligation], assessments),
            obligation.full_message(),
        ]
    };
    Table {
        slug: "findings",
        title: "Findings",
        introduction: "Every obligation that is violated or unproved, with one row for all that a function's budget left untried. A violation was confirmed by running its input, unless the rule is about how code is written.",
        columns: &["File", "Line", "Function", "Check", "Verdict", "Standing", "Guidelines", "Details"],
        rows: open.into_iter().map(row).collect(),
    }
}

fn summary(assessments: &[Assessment]) -> Table {
    let row = |Assessment { guideline, obligations, status, explanation }: &Assessment| {
        let count = |verdict| match obligations.iter().filter(|obligation| obligation.verdict == verdict).count() {
            _ if guideline.checks.is_empty() => String::new(),
            count => count.to_string(),
        };
        let mut row = vec![guideline.name(), guideline.topic.to_owned(), format!("{:?}", guideline.category)];
        row.push(status.name().to_owned());
        row.extend([Verdict::Violated, Verdict::Unproved, Verdict::Required, Verdict::Proved].map(count));
        row.push(explanation.clone());
        row
    };
    let mut ordered: Vec<_> = assessments.iter().collect();
    ordered.sort_by_key(|assessment| assessment.status);
    Table {
        slug: "compliance-summary",
        title: "Compliance summary",
        introduction: "The status of each guideline of MISRA C:2012, as amended to 2023. Only Compliant and Deviations \
                       claim compliance. The topics are our own words, not MISRA's text.",
        columns: &["Guideline", "Topic", "Category", "Status", "Violated", "Unproved", "Required", "Proved", "Basis"],
        rows: ordered.into_iter().map(row).collect(),
    }
}

fn deviations(report: &Report, assessments: &[Assessment], run: &Run) -> Table {
    let records = &run.project.config.deviations;
    let mut recorded = vec![Vec::new(); records.len()];
    let mut comments: BTreeMap<_, Vec<&Obligation>> = BTreeMap::new();
    for obligation in report.obligations.iter().filter(|obligation| obligation.verdict != Verdict::Proved) {
        let Some(reason) = &obligation.allowed else { continue };
        let record = deviation_for(run.project, obligation);
        match record.and_then(|record| records.iter().position(|each| std::ptr::eq(each, record))) {
            Some(index) => recorded[index].push(obligation),
            None => comments.entry((obligation.operation.check, reason)).or_default().push(obligation),
        }
    }

    let row = |check: Check, reason: &str, record: Option<&Deviation>, obligations: &[&Obligation]| {
        let mut places: Vec<_> =
            obligations.iter().map(|each| &each.operation.place).map(|at| format!("{}:{}", at.file, at.line)).collect();
        places.dedup();
        let given = |text: Option<&str>| text.filter(|text| !text.is_empty()).unwrap_or(NOT_RECORDED).to_owned();
        let scope = |record: &Deviation| match joined(
            record.files.texts().chain(record.functions.iter().map(String::as_str)),
        ) {
            scope if scope.is_empty() => "surec.toml: everywhere".to_owned(),
            scope => format!("surec.toml: {scope}"),
        };
        vec![
            check.name().to_owned(),
            guidelines_of(obligations, assessments),
            record.map_or("allow comment".to_owned(), scope),
            given(Some(reason)),
            given(record.and_then(|record| record.background.as_deref())),
            given(record.and_then(|record| record.risks.as_deref())),
            given(record.and_then(|record| record.approved_by.as_deref())),
            if places.is_empty() { "none: it is not needed".to_owned() } else { joined(places) },
        ]
    };
    let recorded =
        records.iter().zip(&recorded).map(|(record, uses)| row(record.check, &record.reason, Some(record), uses));
    let comments = comments.iter().map(|((check, reason), uses)| row(*check, reason, None, uses));
    Table {
        slug: "deviations",
        title: "Deviation records",
        introduction: "From surec.toml and from allow comments. A deviation counts only once it is approved.",
        columns: &[
            "Check",
            "Guidelines",
            "Scope",
            "Reason",
            "Background",
            "Risks and precautions",
            "Approved by",
            "Locations",
        ],
        rows: recorded.chain(comments).collect(),
    }
}

fn plan(assessments: &[Assessment], run: &Run) -> Table {
    let row = |Assessment { guideline, .. }: &Assessment| {
        let name = |&check: &Check| {
            format!("{}{}", check.name(), if run.settings.checks.contains(check) { "" } else { " (off)" })
        };
        let coverage = match (guideline.checks.is_empty(), guideline.is_decided) {
            (true, _) => "none",
            (false, false) => "in part",
            (false, true) => "in full",
        };
        let other = guideline.configured.and_then(|each| each.enforced_by.clone());
        vec![
            guideline.name(),
            guideline.topic.to_owned(),
            format!("{:?}", guideline.original_category),
            if guideline.category == guideline.original_category {
                String::new()
            } else {
                format!("{:?}", guideline.category)
            },
            joined(guideline.checks.iter().map(name)),
            coverage.to_owned(),
            other.unwrap_or_else(|| if guideline.is_decided { "" } else { "to be assigned" }.to_owned()),
        ]
    };
    Table {
        slug: "enforcement-plan",
        title: "Enforcement plan",
        introduction: "What covers each guideline, and the project's recategorisations. A guideline that surec does \
                       not cover in full needs another tool or a review.",
        columns: &["Guideline", "Topic", "Category", "Recategorised", "surec checks", "Coverage", "Other enforcement"],
        rows: assessments.iter().map(row).collect(),
    }
}

fn assumptions(report: &Report) -> Table {
    let row = |kind: &str, text: String| vec![kind.to_owned(), text];
    let errors = report.errors.iter().map(|error| row("not analysed", format!("{}: {}", error.place, error.message)));
    let warnings = report.warnings.iter().map(|each| row("warning", format!("{}: {}", each.place, each.message)));
    let assumed = report.assumptions.iter().map(|text| row("assumption", text.clone()));
    let unchecked = report.functions.iter().filter(|function| function.has_unchecked_pre()).map(|function| {
        let clauses: Vec<_> = function.inferred_pre().collect();
        row("unchecked precondition", format!("{} needs {}", function.name, clauses.join("; ")))
    });
    Table {
        slug: "assumptions",
        title: "Assumptions",
        introduction: "What the verdicts rest on, and what could not be analysed.",
        columns: &["Kind", "Details"],
        rows: errors.chain(warnings).chain(assumed).chain(unchecked).collect(),
    }
}

fn options(run: &Run) -> Table {
    let (settings, config) = (run.settings, &run.project.config);
    let checks = |on| {
        joined(Check::ALL.iter().filter(|&&check| settings.checks.contains(check) == on).map(|check| check.name()))
    };
    let mut items = vec![
        ("surec", run.version.clone()),
        ("Command", run.invocation.clone()),
        ("Checks on", checks(true)),
        ("Checks off", checks(false)),
        ("unroll", settings.unroll.to_string()),
        ("max-size", settings.max_size.map(|size| size.to_string()).unwrap_or_default()),
        ("require-contracts", settings.require_contracts.to_string()),
        ("malloc-never-fails", settings.malloc_never_fails.to_string()),
        ("wrapping-types", joined(&settings.wrapping_types)),
        ("exclude", joined(config.exclude.texts())),
        ("third-party", joined(config.third_party.texts())),
    ];
    items.extend(run.compilers.iter().map(|compiler| ("Compiler", compiler.clone())));
    items.extend(run.commands.iter().map(|command| ("File", command.clone())));
    Table {
        slug: "run",
        title: "Versions and options",
        introduction: "How this report was made.",
        columns: &["Item", "Value"],
        rows: items
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(item, value)| vec![item.to_owned(), value])
            .collect(),
    }
}
