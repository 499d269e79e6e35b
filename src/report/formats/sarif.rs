//! SARIF 2.1.0, as GitHub's code scanning reads it.

use super::{Level, fingerprinted, remarks, write_json};
use crate::checks::Check;
use crate::project::Project;
use crate::report::sources::{Source, Sources};
use crate::report::{Obligation, Ordinals, Place, Report};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::io::{self, Write};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn render(report: &Report, project: &Project, out: &mut impl Write) -> io::Result<()> {
    let mut writer = Writer { project, sources: Sources::default(), line_hashes: FxHashMap::default() };
    let results: Vec<_> =
        fingerprinted(report, project).iter().map(|(finding, id)| writer.result(finding, id)).collect();
    let notifications: Vec<_> = remarks(report)
        .map(|(level, remark)| {
            let locations = Vec::from_iter((!remark.place.file.is_empty()).then(|| writer.location(&remark.place)));
            json!({"level": level.name(), "message": message(&remark.message), "locations": locations})
        })
        .collect();
    let rules: Vec<_> = Check::ALL.iter().map(|&check| rule(check)).collect();
    let run = json!({
        "tool": {"driver": {"name": "surec", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications}],
        "results": results,
    });
    write_json(out, &json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn rule(check: Check) -> Value {
    let info = check.info();
    let cwe = info.cwe.iter().map(|number| format!("external/cwe/cwe-{number}"));
    let cert = info.cert.iter().map(|id| format!("external/cert/{}-c", id.to_lowercase()));
    json!({
        "id": info.name,
        "shortDescription": {"text": info.help},
        "fullDescription": {"text": info.help},
        "help": {"text": format!("{} See `surec rules {}`.", info.help, info.name)},
        "properties": {"tags": cwe.chain(cert).collect::<Vec<_>>()},
    })
}

/// Braces would start a placeholder, and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

struct Writer<'a> {
    project: &'a Project,
    sources: Sources,
    line_hashes: FxHashMap<String, Vec<String>>,
}

impl Writer<'_> {
    fn result(&mut self, finding: &Obligation, fingerprint: &str) -> Value {
        let place = &finding.operation.place;
        let mut result = json!({
            "ruleId": finding.operation.check.name(),
            "level": Level::of(finding).name(),
            "message": message(&finding.full_message()),
            "locations": [self.location(place)],
            "partialFingerprints": {"surec/v1": fingerprint},
            "properties": {"verdict": finding.verdict, "function": finding.operation.function},
        });
        let source = self.sources.get(&place.file);
        let hashes = self.line_hashes.entry(place.file.clone()).or_insert_with(|| line_hashes(source));
        if let Some(hash) = hashes.get((place.line as usize).wrapping_sub(1)) {
            result["partialFingerprints"]["primaryLocationLineHash"] = json!(hash);
        }
        let trail = finding.trail();
        if trail.len() > 1 || finding.counterexample.is_some() {
            let steps = trail.iter().map(|(step, words)| {
                let mut location = self.location(&step.place);
                location["message"] = message(words);
                json!({"location": location})
            });
            result["codeFlows"] = json!([{"threadFlows": [{"locations": steps.collect::<Vec<_>>()}]}]);
        }
        result
    }

    fn location(&mut self, place: &Place) -> Value {
        let path = self.project.path_in_repository(&place.file);
        let scheme = if path.starts_with('/') { "file://" } else { "" };
        let (before, within) = self.sources.get(&place.file).split(place).unwrap_or_default();
        let (line, start) = (place.line.max(1), before.encode_utf16().count() + 1);
        let end = start + within.encode_utf16().count().max(1);
        json!({"physicalLocation": {
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&path, RESERVED))},
            "region": {"startLine": line, "startColumn": start, "endLine": line, "endColumn": end},
        }})
    }
}

/// GitHub's fingerprint of each line: a hash of the 100 UTF-16 units from its start, blanks aside.
fn line_hashes(source: &Source) -> Vec<String> {
    let mut units = Vec::new();
    let mut starts = Vec::new();
    for line in source.lines() {
        starts.push(units.len());
        units.extend(line.encode_utf16().filter(|&unit| unit != u16::from(b' ') && unit != u16::from(b'\t')));
        units.push(u16::from(b'\n'));
    }
    if !source.ends_in_newline() {
        units.pop();
    }
    units.push(u16::MAX);

    let mut ordinals = Ordinals::new();
    let hash_from = |start: usize| {
        let window = units[start..].iter().chain(std::iter::repeat(&0)).take(100);
        let hash = window.fold(0u64, |hash, &unit| hash.wrapping_mul(37).wrapping_add(unit.into()));
        format!("{hash:x}:{}", ordinals.next(hash) + 1)
    };
    starts.into_iter().map(hash_from).collect()
}
