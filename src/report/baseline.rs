//! The findings and preconditions that a project has accepted, so that only new ones fail.
//!
//! The file has a header and then one sorted JSON record a line, with no line numbers, so that it
//! merges well and survives edits.

use super::implication::{Facts, rename};
use super::{Function, Obligation, Operation, Report, Verdict};
use crate::checks::{Check, CheckSet};
use crate::project::Project;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const HEADER: &str = "surec-baseline";
const VERSION: &str = "1";

/// What a finding is known by when its line moves or is reformatted.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    file: String,
    function: String,
    check: String,
    text: String,
}

impl Identity {
    pub fn of(operation: &Operation, project: &Project) -> Identity {
        Identity {
            file: project.path_from_root(&operation.place.file),
            function: operation.function.clone(),
            check: operation.check.name().to_owned(),
            text: operation.text.split_whitespace().collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Contract {
    file: String,
    function: String,
    parameters: Vec<String>,
    pre: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Record {
    Finding {
        #[serde(flatten)]
        identity: Identity,
        verdict: Verdict,
        /// How many obligations a `budget` finding stands for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        untried: Option<usize>,
    },
    Contract(Contract),
}

#[derive(Default)]
pub struct Baseline {
    findings: FxHashMap<Identity, Vec<(Verdict, usize)>>,
    /// By the function's name.
    contracts: FxHashMap<String, Vec<Contract>>,
}

/// The text of a baseline that accepts this report.
pub fn record(report: &Report, project: &Project) -> String {
    let findings = report.findings().into_iter().map(|finding| Record::Finding {
        identity: Identity::of(&finding.operation, project),
        verdict: finding.verdict,
        untried: Some(finding.stands_for).filter(|&count| count > 0),
    });
    let contracts = report.functions.iter().filter(|function| function.is_exposed).map(|function| {
        Record::Contract(Contract {
            file: project.path_from_root(&function.place.file),
            function: function.name.clone(),
            parameters: function.parameters.clone(),
            pre: function.pre.iter().map(|clause| clause.text.clone()).collect(),
        })
    });
    let line = |record| serde_json::to_string(&record).expect("a record holds only strings") + "\n";
    let mut lines: Vec<String> = findings.chain(contracts).map(line).collect();
    lines.sort();
    format!("{HEADER} {VERSION}\n{}", lines.concat())
}

impl Baseline {
    /// An error comes with its line.
    pub fn parse(text: &str) -> Result<Baseline, (usize, String)> {
        let mut lines = text.trim_start_matches('\u{feff}').lines();
        match lines.next().and_then(|header| header.trim_end().split_once(' ')) {
            Some((HEADER, VERSION)) => {}
            Some((HEADER, other)) => {
                return Err((1, format!("this baseline has format {other}, and this surec reads format {VERSION}")));
            }
            _ => return Err((1, "this is not a baseline; `--write-baseline` makes one".to_owned())),
        }
        let mut baseline = Baseline::default();
        for (number, line) in (2..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
            match serde_json::from_str(line).map_err(|_| (number, "this is not a baseline record".to_owned()))? {
                Record::Finding { identity, verdict, untried } => {
                    baseline.findings.entry(identity).or_default().push((verdict, untried.unwrap_or(0)))
                }
                Record::Contract(contract) => {
                    baseline.contracts.entry(contract.function.clone()).or_default().push(contract);
                }
            }
        }
        Ok(baseline)
    }

    /// Marks the findings that it records, and adds one for each precondition that has grown.
    pub fn apply(mut self, report: &mut Report, project: &Project, checks: CheckSet) {
        report.sort();
        // A record excuses one finding that is no worse. Violations choose first, as they have less choice.
        for verdict in [Verdict::Violated, Verdict::Unproved] {
            for finding in report.obligations.iter_mut().filter(|each| each.is_finding() && each.verdict == verdict) {
                let Some(records) = self.findings.get_mut(&Identity::of(&finding.operation, project)) else { continue };
                let excuses =
                    |&(recorded, untried): &(Verdict, usize)| recorded >= verdict && untried >= finding.stands_for;
                if let Some(index) = records.iter().position(excuses) {
                    records.swap_remove(index);
                    finding.baselined = true;
                }
            }
        }
        if checks.contains(Check::ContractDrift) {
            for function in report.functions.iter().filter(|function| function.is_exposed) {
                let comment = report.allow_comments.iter().find(|comment| {
                    let place = &function.place;
                    (comment.check, comment.place.line, &comment.place.file)
                        == (Check::ContractDrift, place.line, &place.file)
                });
                let allowed = comment.map(|comment| comment.reason.clone());
                report.obligations.extend(self.drift(function, project).map(|drift| Obligation { allowed, ..drift }));
            }
        }
    }

    fn drift(&self, function: &Function, project: &Project) -> Option<Obligation> {
        let file = project.path_from_root(&function.place.file);
        let recorded = match self.contracts.get(&function.name)?.as_slice() {
            [only] => only,
            several => several.iter().find(|contract| contract.file == file)?,
        };
        // Callers pass arguments by position, whatever the parameters are now called.
        let before: Vec<String> =
            recorded.pre.iter().map(|clause| rename(clause, &recorded.parameters, &function.parameters)).collect();
        let facts = Facts::new(&before);
        let added: Vec<&str> = function.inferred_pre().filter(|clause| !facts.imply(clause)).collect();
        if added.is_empty() {
            return None;
        }
        let operation = Operation::on(function, Check::ContractDrift, added.join("; "));
        let reason = match recorded.pre.join("; ") {
            clauses if clauses.is_empty() => "it records no precondition".to_owned(),
            clauses => format!("it records `{clauses}`"),
        };
        Some(Obligation {
            reason: Some(reason),
            suggestion: Some("if this is meant, write it as a `pre`, or write the baseline again".to_owned()),
            ..Obligation::new(operation, Verdict::Unproved)
        })
    }
}
