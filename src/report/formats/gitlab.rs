//! GitLab's Code Quality report.

use super::{Level, fingerprint, fingerprinted, remarks, write_json};
use crate::project::Project;
use crate::report::{Ordinals, Place, Report};
use serde_json::json;
use std::io::{self, Write};

pub fn render(report: &Report, project: &Project, out: &mut impl Write) -> io::Result<()> {
    let item = |place: &Place, check: &str, severity: &str, description: &str, fingerprint: String| {
        json!({
            "description": description,
            "check_name": check,
            "fingerprint": fingerprint,
            "severity": severity,
            "location": {"path": project.path_in_repository(&place.file), "lines": {"begin": place.line.max(1)}},
        })
    };
    let mut items = Vec::new();
    for (finding, fingerprint) in fingerprinted(report, project) {
        let severity = if Level::of(finding) == Level::Error { "critical" } else { "minor" };
        let operation = &finding.operation;
        items.push(item(&operation.place, operation.check.name(), severity, &finding.full_message(), fingerprint));
    }
    let mut ordinals = Ordinals::new();
    for (level, remark) in remarks(report) {
        let key = (project.path_from_root(&remark.place.file), &remark.message);
        let fingerprint = fingerprint(&(&key, ordinals.next(key.clone())));
        let (check, severity) =
            if level == Level::Error { ("input-error", "blocker") } else { ("input-warning", "info") };
        items.push(item(&remark.place, check, severity, &remark.message, fingerprint));
    }
    write_json(out, &items)
}
